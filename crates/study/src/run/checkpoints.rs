//! Finished folds kept on disk, so that a long run which was stopped can go on.

use std::path::{Path, PathBuf};

use phonara_evaluate::Fold;

use super::procedure::{FoldOutcome, Procedure};
use crate::output::write_atomically;
use crate::recipe::Failure;

/// Under this much [`Procedure::work`], starting again takes only moments.
const WORTH_KEEPING: f64 = 1e9;

pub(super) struct Checkpoints {
    /// The start of each file's path. It names everything that a fold's outcome depends on.
    stem: Option<PathBuf>,
}

impl Checkpoints {
    pub fn new(folder: Option<&Path>, procedure: &Procedure, folds: usize) -> Self {
        let folder = folder.filter(|folder| {
            procedure.work(folds) >= WORTH_KEEPING && std::fs::create_dir_all(folder).is_ok()
        });
        let stem = folder.map(|folder| {
            let Procedure { recipes, library, measures, adjusted, design, plan, .. } = procedure;
            let mut hasher = blake3::Hasher::new();
            let names: Vec<&String> = recipes.iter().map(|recipe| &recipe.name).collect();
            hasher.update(
                format!("{} {names:?} {adjusted} {plan:?} {design:?}", env!("CARGO_PKG_VERSION"))
                    .as_bytes(),
            );
            hasher.update(library.map_or("", |library| library.digest()).as_bytes());
            for column in measures.columns() {
                hasher.update(
                    &column.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
                );
            }
            folder.join(&hasher.finalize().to_hex()[..32])
        });
        Self { stem }
    }

    /// The fold's outcome, and whether it was already there. A file that cannot be read or
    /// written only costs the time that it would have saved.
    pub fn run(&self, procedure: &Procedure, fold: &Fold) -> Result<(FoldOutcome, bool), Failure> {
        let path = self
            .stem
            .as_ref()
            .map(|stem| stem.with_extension(format!("{}-{}.json", fold.repeat, fold.number)));
        let kept =
            path.as_ref().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        if let Some(outcome) = kept {
            return Ok((outcome, true));
        }
        let outcome = procedure.run_fold(fold)?;
        if let Some((path, bytes)) =
            path.and_then(|path| Some((path, serde_json::to_vec(&outcome).ok()?)))
        {
            write_atomically(&path, &bytes).ok();
        }
        Ok((outcome, false))
    }
}
