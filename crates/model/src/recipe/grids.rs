//! Named lists of recipes, each from one of the two papers.

use phonara_dataset::{CaseUnit, Result, StudyError, listed, quoted};
use phonara_evaluate::Split;

/// A named list of recipes.
pub struct Grid {
    /// The name that selects it.
    pub name: &'static str,
    /// What its source scores, where that is not the subject.
    pub case: Option<CaseUnit>,
    /// The split to take unless another is asked for, where folds would take days.
    pub split: Option<Split>,
    pub(super) recipes: fn() -> Vec<String>,
}

/// Every grid.
pub static GRIDS: &[Grid] = &[
    Grid { name: "boosting", case: Some(CaseUnit::Recording), split: None, recipes: boosting },
    Grid { name: "text", case: None, split: Some(Split::Holdout), recipes: text },
    Grid { name: "speech", case: None, split: None, recipes: speech },
    Grid { name: "pauses", case: None, split: None, recipes: pauses },
];

impl Grid {
    /// The grid of this name, in any letter case.
    pub fn named(name: &str) -> Result<&'static Self> {
        GRIDS.iter().find(|grid| grid.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names = listed(GRIDS.iter().map(|grid| grid.name), 10);
            StudyError::Usage(format!("no grid is named {}; there are {names}", quoted(name)))
        })
    }
}

/// The comparison of Maddipatla and Athavale, in the order of their tables.
fn boosting() -> Vec<String> {
    let mut recipes = Vec::new();
    for scaler in ["minmax", "standard"] {
        for reduction in ["", ",pca:20", ",mrmr:20"] {
            let boosters = ["xgboost", "histgb", "gb", "lightgbm", "catboost"];
            recipes.extend(boosters.map(|booster| format!("{scaler}{reduction},{booster}")));
        }
    }
    recipes
}

/// A vote gives each task's own result too, which fills a row of the thesis's tables.
fn voting<T: std::fmt::Display>(networks: impl IntoIterator<Item = T>) -> Vec<String> {
    networks.into_iter().map(|network| format!("{network}:tasks=vote")).collect()
}

fn text() -> Vec<String> {
    let alone =
        voting(["bert", "albert", "roberta", "bert-large", "albert-large", "roberta-large"]);
    [alone, vec!["bert:tasks=joint".into()]].concat()
}

fn speech() -> Vec<String> {
    voting([
        "mlp",
        "mlp-attention",
        "cnn",
        "lstm",
        "cnn-lstm",
        "transformer",
        "whisper",
        "wav2vec2",
    ])
}

fn pauses() -> Vec<String> {
    voting(["none", "context", "concat", "token"].map(|way| format!("token-lstm:pauses={way}")))
}
