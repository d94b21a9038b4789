//! Results as they can be sent to anyone.

use std::sync::LazyLock;

use regex::Regex;

use super::Results;

/// The text with each absolute path cut down to its last name.
pub(crate) fn without_folders(text: &str) -> String {
    static FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[\s="(])(?:[A-Za-z]:|~)?[/\\](?:[^/\\:,"\n]*[/\\])+"#)
            .expect("a valid pattern")
    });
    FOLDERS.replace_all(text, "$1").into_owned()
}

impl Results {
    /// A copy that names no person and no folder. A recording that was left out keeps only its cause.
    pub fn shareable(&self) -> Self {
        let mut copy = Self { notes: self.shareable_notes.clone(), ..self.clone() };
        let results = &mut copy.evaluation;
        let of_test = results.external.iter_mut().flat_map(|test| &mut test.excluded);
        for exclusion in results.excluded.iter_mut().chain(of_test) {
            (exclusion.input, exclusion.reason) = Default::default();
        }
        // A pretrained model's name can be its folder.
        let mut texts = vec![&mut results.comparison.winner, &mut copy.methods];
        texts.extend(&mut results.inputs.names);
        texts.extend(results.audit.inflation.as_mut().map(|inflation| &mut inflation.recipe));
        texts.extend(results.cohort.characteristics.iter_mut().flat_map(|row| &mut row.level));
        texts.extend(results.audit.subgroups.iter_mut().map(|subgroup| &mut subgroup.group));
        let shifts = results.external.iter_mut().flat_map(|test| &mut test.differences);
        texts.extend(shifts.map(|shift| &mut shift.name));
        for recipe in &mut results.comparison.recipes {
            texts.extend([&mut recipe.name].into_iter().chain(&mut recipe.problem));
            texts.extend(recipe.losses.iter_mut().map(|loss| &mut loss.network));
        }
        texts.into_iter().for_each(|text| *text = without_folders(text));
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_go_and_models_names_stay() {
        assert_eq!(
            without_folders("bert:from=/home/a b/models/mine:frozen"),
            "bert:from=mine:frozen"
        );
        assert_eq!(without_folders(r"from C:\Users\a\whisper, timed"), "from whisper, timed");
        assert_eq!(
            without_folders("openai/whisper-base, 60/20/20"),
            "openai/whisper-base, 60/20/20"
        );
    }
}
