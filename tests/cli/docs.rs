//! The manual names everything that the code declares.

use phonara::dataset::all_families;
use phonara::learn::CATALOGUE;

#[test]
fn every_step_and_model_is_documented() {
    let page = include_str!("../../docs/recipes.md");
    for entry in CATALOGUE {
        assert!(
            page.contains(&format!("| `{}", entry.name)),
            "{} is not in docs/recipes.md",
            entry.name
        );
    }
}

#[cfg(feature = "neural")]
#[test]
fn every_network_is_documented() {
    let page = include_str!("../../docs/networks.md");
    for name in phonara::networks::network_names() {
        assert!(page.contains(&format!("`{name}`")), "{name} is not in docs/networks.md");
    }
}

/// Run with `PHONARA_UPDATE_DOCS=1` to rewrite the page's list.
#[test]
fn the_list_of_measures_is_the_declared_one() {
    const MARK: &str =
        "<!-- The rest of this page is written from the measures' declarations. -->\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/measures.md");
    let page = std::fs::read_to_string(path).unwrap();
    let mut expected = page.split_inclusive(MARK).next().unwrap().to_owned();
    for family in all_families() {
        let task = family.only_for.map_or(String::new(), |task| format!(", for the task `{task}`"));
        let method = textwrap::fill(family.method, 100);
        expected += &format!(
            "\n## `{}`{task}\n\n{method}\n\n| Measure | Unit | Meaning |\n|---|---|---|\n",
            family.name
        );
        expected.extend(
            family
                .measures
                .iter()
                .map(|m| format!("| `{}` | {} | {} |\n", m.name, m.unit, m.meaning)),
        );
    }
    if std::env::var_os("PHONARA_UPDATE_DOCS").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "docs/measures.md is out of date");
}
