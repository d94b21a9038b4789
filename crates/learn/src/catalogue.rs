//! Every step and model by name. To add one, write its file and list it here.

use std::sync::Arc;

use crate::learners::{self, Learner};
use crate::options::{Options, Parsed};
use crate::steps::{self, Step};

/// Every step, then every model.
pub static CATALOGUE: &[Entry] = &[
    Entry::step("impute", steps::impute::parse),
    Entry::step("minmax", steps::scale::minmax),
    Entry::step("standard", steps::scale::standard),
    Entry::step("rank", steps::rank::parse),
    Entry::step("rbf", steps::rbf::parse),
    Entry::step("pca", steps::pca::parse),
    Entry::step("mrmr", steps::mrmr::parse),
    Entry::step("fisher", steps::fisher::parse),
    Entry::step("boruta", steps::boruta::parse),
    Entry::model("default", learners::blend::parse),
    Entry::model("logistic", learners::linear::logistic),
    Entry::model("ridge", learners::linear::ridge),
    Entry::model("gb", learners::boosters::gb),
    Entry::model("histgb", learners::boosters::histgb),
    Entry::model("xgboost", learners::boosters::xgboost),
    Entry::model("lightgbm", learners::boosters::lightgbm),
    Entry::model("catboost", learners::boosters::catboost),
    Entry::model("adaboost", learners::adaboost::parse),
];

type Parser<T> = fn(&mut Options) -> Parsed<Arc<T>>;

#[derive(Debug)]
pub(crate) enum Kind {
    Step(Parser<dyn Step>),
    Model(Parser<dyn Learner>),
}

/// A step or model that a pipeline can name.
#[derive(Debug)]
pub struct Entry {
    /// Its name in a pipeline.
    pub name: &'static str,
    pub(crate) kind: Kind,
}

impl Entry {
    const fn step(name: &'static str, parse: Parser<dyn Step>) -> Self {
        Self { name, kind: Kind::Step(parse) }
    }

    const fn model(name: &'static str, parse: Parser<dyn Learner>) -> Self {
        Self { name, kind: Kind::Model(parse) }
    }

    /// Whether it ends a pipeline.
    pub fn is_model(&self) -> bool {
        matches!(self.kind, Kind::Model(_))
    }
}
