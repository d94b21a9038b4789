//! What the audit could not look at.

use phonara_dataset::{Access, BACKGROUND, Condition, Covariate, DECAY, Manifest, listed};
use phonara_evaluate::Design;
use phonara_learn::Target;

/// Whether at least half of every class's cases have a value.
fn is_mostly_known(condition: &Condition, design: &Design) -> bool {
    let (labels, count) = match design.labels() {
        Target::Classes { labels, count } => (labels.clone(), *count),
        Target::Numbers(values) => (vec![0; values.len()], 1),
    };
    let mut surplus = vec![0; count];
    for (case, &class) in labels.iter().enumerate() {
        surplus[class] += if condition.values.is_known(case) { 1 } else { -1 };
    }
    surplus.iter().all(|&count| count >= 0)
}

/// Each thing that could not be checked, with the reason.
pub(super) fn of(manifest: &Manifest, conditions: &[Condition], design: &Design) -> Vec<String> {
    use Covariate::*;
    let has =
        |kinds: &[Covariate]| conditions.iter().any(|condition| kinds.contains(&condition.kind));
    let is_sparse = |condition: &&Condition| !is_mostly_known(condition, design);
    let mut unchecked = Vec::new();
    let mut add = |names: Vec<&str>, most: usize, why: &str| {
        unchecked.extend((!names.is_empty()).then(|| format!("{} ({why})", listed(names, most))));
    };
    let absent =
        [("age", &[Age, Birth][..]), ("sex", &[Sex])].into_iter().filter(|pair| !has(pair.1));
    add(absent.map(|pair| pair.0).collect(), 2, "not given");

    let is_a_column = |condition: &&Condition| {
        condition.access == Access::Exact
            && matches!(condition.kind, Age | Birth | Sex | Personal | Setting | Other)
    };
    let sparse = conditions.iter().filter(is_a_column).filter(is_sparse);
    let sparse = sparse.filter(|column| column.values.can_be_listed(design));
    add(sparse.map(|column| &*column.name).collect(), 4, "too often missing");

    let measured = || manifest.recordings.iter().filter_map(|take| take.measured.as_ref());
    if measured().any(|file| file.audio.is_some()) {
        let of_room = conditions.iter().filter(|room| [BACKGROUND, DECAY].contains(&&*room.name));
        let unheard = of_room.filter(is_sparse).map(|room| &*room.name);
        add(unheard.collect(), 2, "too few recordings have silence around the voice");
    } else if measured().next().is_none() {
        unchecked.push("the rooms and microphones (a table of measures has no audio)".into());
    }
    unchecked
}
