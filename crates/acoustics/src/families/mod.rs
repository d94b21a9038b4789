//! The measures, declared once each. To add a family, write its file and list it in [`FAMILIES`].

pub(crate) mod cepstrum;
mod dysphonia;
mod formants;
mod harmonics;
mod intensity;
mod mfcc;
pub(crate) mod noise;
mod nonlinear;
pub(crate) mod perturbation;
mod pitch;
mod prosody;
mod repetition;
mod spectrum;
mod timing;
mod tremor;

use crate::family::Family;

/// Every family that is measured on one recording, in the order of their columns. Families for
/// different tasks can share a name.
pub static FAMILIES: &[&Family] = &[
    &pitch::FAMILY,
    &perturbation::FAMILY,
    &noise::FAMILY,
    &cepstrum::FAMILY,
    &formants::FAMILY,
    &intensity::FAMILY,
    &spectrum::FAMILY,
    &harmonics::FAMILY,
    &tremor::FAMILY,
    &nonlinear::FAMILY,
    &timing::OF_VOWELS,
    &timing::OF_SPEECH,
    &repetition::FAMILY,
    &prosody::FAMILY,
    &dysphonia::FAMILY,
    &mfcc::FAMILY,
];
