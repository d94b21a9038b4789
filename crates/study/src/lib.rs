//! A study from its files to its results, its model, and the screening of the next person.
//!
//! Data flows one way: files, recordings, measures, cases, folds, scores. [`Study::run`] takes
//! [`Settings`] through all of it, and [`Model::screen`] takes new input through the same
//! measuring and predicting code.

mod cohort;
mod collection;
mod error;
mod export;
mod features;
mod input;
mod leaks;
mod loaded;
mod measuring;
mod model;
mod networks;
mod output;
#[cfg(feature = "neural")]
mod pretraining;
mod progress;
mod recipe;
mod recognition;
mod results;
mod run;
mod screen;
mod settings;
mod shard;
mod simulate;
mod table;
mod wording;
mod words;

pub use cohort::{ShardOutcome, measure_shard};
pub use collection::{Collection, Take};
pub use error::StudyError;
pub use export::{Cells, Format, Sheet, is_measures_sheet, measures_sheet, mfcc_sheet};
pub use input::{Cell, Frame, Input, Labels, Written, is_transcript_path};
pub use measuring::{
    AudioFile, MeasureOptions, Measured, MeasuredAudio, MeasuredInput, MeasuredWords, all_families,
    measure_inputs,
};
pub use model::{Model, Validation};
pub use output::{
    Keep, OutputFolder, is_same_file, remove_scratch, require_replaceable, unique_names,
    write_atomically,
};
#[cfg(feature = "neural")]
pub use pretraining::{Epoch, PretrainOptions, Pretrained, pretrain};
pub use progress::{Progress, Silent};
pub use recipe::{GRIDS, Grid};
pub use recognition::Recognition;
#[cfg(feature = "neural")]
pub use recognition::{TranscribeOptions, Transcribed, transcribe_inputs, words_sheet};
pub use results::{
    Baseline, Cause, Characteristic, ConditionResult, Contrast, Exclusion, External, Finding,
    FindingCode, Inflation, Influence, Learned, LossCurve, Matched, Modality, NotInput,
    PermutationMethod, RecipeResult, Results, Shift, Subgroup, Summary, WithVoice,
};
pub use run::{CaseScore, ConditionPlot, Curve, Study};
pub use screen::{Answer, Driver, NOT_A_DIAGNOSIS, ScreenOptions, Screening, Usual};
pub use settings::{CaseUnit, Columns, LabelKind, Settings};
pub use shard::Shard;
pub use simulate::SimulatedCohort;
pub use wording::{figure, listed, shortened, with_interval};
pub use words::{read_protocol, read_transcript};
