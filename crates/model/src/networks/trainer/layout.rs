//! Which networks an ensemble has for a study's tasks, and what each of them learns from.

use indexmap::{IndexMap, IndexSet};
use phonara_dataset::{folded, listed, quoted};
use phonara_evaluate::{Design, Plan};
use phonara_extract::{EncoderSlot, is_empty};
use phonara_networks::{Example, Label, Prepared, Tasks};

use super::super::ensemble::Ensemble;
use super::super::scores::Outputs;
use super::NetworkTrainer;
use crate::estimator::Failure;
use crate::training_set::TrainingSet;

/// One of this many parts of the training subjects decides when to stop.
const HELD_OUT_PARTS: usize = 5;
/// With fewer subjects in a class, none can be spared for that, and every epoch is run.
const FEWEST_TO_HOLD_OUT: usize = 4;

/// One network.
pub(super) struct NetworkLayout<'a> {
    /// The task that it is for alone.
    pub task: Option<&'a str>,
    pub encoders: Vec<&'a Prepared>,
    pub slots: Vec<EncoderSlot<'a>>,
}

impl NetworkTrainer<'_> {
    /// The tasks that this input has, each with its number of subjects.
    fn tasks_of(&self, key: &str) -> IndexMap<&str, usize> {
        let read = self
            .inputs
            .reading
            .recordings
            .iter()
            .zip(&self.inputs.all[key])
            .filter(|(_, input)| input.is_ok());
        let pairs: IndexSet<_> = read
            .filter_map(|(recording, _)| Some((recording.task.as_deref()?, recording.subject)))
            .collect();
        let mut counts = IndexMap::new();
        pairs.into_iter().for_each(|(task, _)| *counts.entry(task).or_default() += 1);
        counts.sort_by_cached_key(|task, _| task.to_lowercase());
        counts
    }

    pub(super) fn layouts<'a>(
        &'a self,
        ensemble: &Ensemble,
    ) -> Result<Vec<NetworkLayout<'a>>, Failure> {
        let mut layouts: IndexMap<Option<&str>, NetworkLayout> = IndexMap::new();
        for member in &ensemble.members {
            let encoder = self.encoders.prepared[&member.text].as_ref().map_err(Clone::clone)?;
            let key = self.keys[&member.text].as_str();
            let counts = self.tasks_of(key);
            let Some(&most) = counts.values().max() else {
                let reason = self.inputs.all[key]
                    .iter()
                    .find_map(|input| input.clone().err())
                    .unwrap_or_default();
                return Err(format!(
                    "{} can read no recording; of the first, {reason}",
                    member.text
                ));
            };
            let tasks: Vec<Option<&str>> = match ensemble.tasks() {
                Tasks::Shared => vec![None],
                // A task that few people did is too little to train a network of its own on.
                Tasks::Vote | Tasks::Joint => counts
                    .iter()
                    .filter(|count| 2 * count.1 >= most)
                    .map(|count| Some(*count.0))
                    .collect(),
                Tasks::Only(name) => {
                    match counts.keys().find(|task| folded(task) == folded(name)) {
                        Some(task) => vec![Some(task)],
                        None => {
                            let known = listed(counts.keys(), 8);
                            return Err(format!(
                                "tasks is shared, vote, joint or a task's name; {} is none of {known}",
                                quoted(name)
                            ));
                        }
                    }
                }
            };
            for read in tasks {
                let task = read.filter(|_| *ensemble.tasks() != Tasks::Joint);
                let layout = layouts.entry(task).or_insert(NetworkLayout {
                    task,
                    encoders: Vec::new(),
                    slots: Vec::new(),
                });
                layout.encoders.push(encoder);
                layout.slots.push((key, read));
            }
        }
        Ok(layouts.into_values().collect())
    }

    /// The places in the set of the cases that it can read: those to learn from, and those of other subjects that are held out.
    pub(super) fn sides(
        &self,
        layout: &NetworkLayout,
        set: &TrainingSet,
        seed: u64,
    ) -> [Vec<usize>; 2] {
        let can_read = |&place: &usize| {
            !is_empty(
                &self.inputs.case(&layout.slots, &self.inputs.reading.cases[set.members[place]]),
            )
        };
        let read: Vec<usize> = (0..set.members.len()).filter(can_read).collect();
        let stops_early = layout.encoders.iter().any(|encoder| encoder.stops_early());
        divided(&set.design.take(&read), stops_early, seed)
            .map(|side| side.into_iter().map(|place| read[place]).collect())
    }

    /// The examples of both sides. Each recording is one, unless a case's tasks are read `together`.
    pub(super) fn examples(
        &self,
        layout: &NetworkLayout,
        set: &TrainingSet,
        together: bool,
        seed: u64,
    ) -> Result<[Vec<Example<'_>>; 2], Failure> {
        let outputs = Outputs::of(set.design.labels());
        let parts_of = |case: usize| {
            let recordings = &self.inputs.reading.cases[case];
            let parts = recordings.chunks(if together { recordings.len() } else { 1 });
            Vec::from_iter(
                parts
                    .map(|part| self.inputs.case(&layout.slots, part))
                    .filter(|part| !is_empty(part)),
            )
        };
        let examples_of = |side: Vec<usize>| {
            let (design, mut examples) = (set.design.take(&side), Vec::new());
            for (place, weight) in design.balanced_weights().into_iter().enumerate() {
                let (parts, label) =
                    (parts_of(set.members[side[place]]), outputs.label(design.labels(), place));
                let weight = weight as f32 / parts.len() as f32;
                examples.extend(parts.into_iter().map(|case| Example { case, label, weight }));
            }
            let gain =
                examples.len() as f32 / examples.iter().map(|example| example.weight).sum::<f32>();
            examples.iter_mut().for_each(|example| example.weight *= gain);
            examples
        };
        let sides = self.sides(layout, set, seed).map(examples_of);
        let has_example = |class| {
            sides[0]
                .iter()
                .any(|example| !matches!(example.label, Label::Class(other) if other != class))
        };
        match (0..outputs.count()).all(has_example) {
            true => Ok(sides),
            false => Err("it can read no training recording of one of the classes".into()),
        }
    }
}

fn divided(design: &Design, stops_early: bool, seed: u64) -> [Vec<usize>; 2] {
    let fewest = design
        .subjects_per_class()
        .into_iter()
        .min()
        .unwrap_or_else(|| design.cases_by_subject().len());
    let folds = (stops_early && fewest >= FEWEST_TO_HOLD_OUT)
        .then(|| Plan::single_cv(design, HELD_OUT_PARTS, seed).folds(design));
    match folds.and_then(|folds| folds.ok()?.into_iter().next()) {
        Some(fold) => [fold.train, fold.test],
        None => [(0..design.subjects().len()).collect(), Vec::new()],
    }
}
