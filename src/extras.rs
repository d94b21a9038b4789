//! Files written for each recording of a batch, besides the table of measures.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::Error;
use crate::acoustics::{Overview, Request, Trace};
use crate::dataset::{
    Format, Progress, StudyError, require_replaceable, unique_names, write_atomically,
};
use crate::extract::{MeasuredInput, mfcc_sheet};

/// Where to write each recording's own files. They are named for it, with a number added where
/// two names are the same.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// The folder for `NAME.svg`: waveform, spectrogram, pitch and the span measured.
    pub plots: Option<PathBuf>,
    /// The folder for `NAME.mfcc.csv`: MFCCs and deltas, frame by frame.
    pub frames: Option<PathBuf>,
}

impl Extras {
    /// Writes the files of every input that can be decoded. One that was refused is still drawn.
    pub fn write(
        &self,
        inputs: &[MeasuredInput],
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        if self.plots.is_none() && self.frames.is_none() {
            return Ok(());
        }
        for folder in self.plots.iter().chain(&self.frames) {
            std::fs::create_dir_all(folder).map_err(|source| StudyError::Io {
                path: folder.clone(),
                action: "write there",
                source,
            })?;
        }
        let names = unique_names(
            inputs
                .iter()
                .map(|input| input.file.as_ref().map_or(Path::new(""), |file| &file.source.path)),
        );
        progress.begin("Drawing", inputs.len());
        inputs.par_iter().zip(names).try_for_each(|(input, name)| {
            self.write_one(input, &name, request).inspect(|()| progress.advance())
        })
    }

    fn write_one(&self, input: &MeasuredInput, name: &str, request: &Request) -> Result<(), Error> {
        let Some(decoded) = input.file.as_ref().and_then(|file| file.read().ok()) else {
            return Ok(());
        };
        let overview = self.plots.as_ref().map(|folder| (folder, Overview::of(&decoded.sound)));
        let request = match &input.outcome {
            Ok(measured) => Request { task: Some(measured.task), ..request.clone() },
            Err(_) => request.for_task(input.task.as_deref()),
        };
        let trace = Trace::of(decoded.sound, &request).map_err(|refusal| refusal.to_string());
        if let Some((folder, overview)) = overview {
            let svg = crate::report::draw_recording(
                name,
                &overview,
                trace.as_ref().map_err(String::as_str),
            )?;
            let path = folder.join(format!("{name}.svg"));
            require_replaceable(&path, crate::report::is_recording_plot)?;
            write_atomically(&path, svg.as_bytes())?;
        }
        if let (Some(folder), Ok(trace)) = (&self.frames, &trace) {
            let path = folder.join(format!("{name}.mfcc.csv"));
            require_replaceable(&path, |content| content.starts_with(b"time_s,mfcc0,"))?;
            write_atomically(&path, &mfcc_sheet(trace).to_bytes(Format::Csv))?;
        }
        Ok(())
    }
}
