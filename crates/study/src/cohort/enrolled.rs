//! A study's recordings once its table has been checked, before any is measured.

use phonara_dataset::{CaseUnit, Cause, Exclusion, Manifest, Notes, Result, RowLabels, exclude};

use super::inputs::InputColumns;
use super::membership;
use crate::settings::CohortSettings;

pub(crate) struct Enrolled {
    pub manifest: Manifest,
    pub labels: RowLabels,
    pub unit: CaseUnit,
    pub(super) choice: InputColumns,
    pub excluded: Vec<Exclusion>,
}

impl Enrolled {
    /// Measuring can take an hour, so whatever can be found wrong without it is found here.
    pub fn read(settings: CohortSettings, notes: &mut Notes) -> Result<Self> {
        let CohortSettings { input, columns, label, case, used, adjust, plan } = settings;
        let mut manifest = Manifest::for_study(input, columns, label.column, notes)?;
        let (labels, mut excluded) = (RowLabels::read(&manifest, label, notes)?, Vec::new());
        exclude(&mut manifest.recordings, &mut excluded, Cause::NoLabel, |recording| {
            labels.values[recording.row].is_nan().then(|| "it has no label".into())
        });
        let unit = membership::case_unit(&manifest, &labels, case, notes)?;
        membership::design(&manifest, &labels, unit, plan, &excluded)?;
        manifest.require_files()?;
        let choice = InputColumns::new(&manifest, &labels, used, adjust)?;
        Ok(Self { manifest, labels, unit, choice, excluded })
    }
}
