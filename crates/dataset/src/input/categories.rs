//! One spelling for every way of writing a category, and the sexes as their column codes them.

use super::covariates::Covariate;
use super::vocabulary::Vocabulary;
use crate::error::Result;
use crate::table::Table;
use crate::wording::{folded, quoted, unaccented};

const MALE: Vocabulary = Vocabulary(
    "male males man men h hombre* v varon* homem homme* mann maennlich mannlich masc* maschi* u uomo uomini",
);
const FEMALE: Vocabulary = Vocabulary(
    "female* f w woman women mujer* mulher* femme* fem femen* femin* femmin* frau weiblich donna donne",
);
const UNKNOWN: Vocabulary =
    Vocabulary("unknown unk desconocido unbekannt inconnu 9 99 999 -1 -4 -9 -99");
/// Beside these, and with no other code for women, M is "mujer" or "mulher".
const MALE_INITIALS: Vocabulary = Vocabulary("h v hombre* varon* homem");
/// What a model calls men where M stood for women, so that a table of only M is read as its study's was.
const MALE_WHERE_M_IS_FEMALE: &str = "h";

/// How one column's cells are read.
pub(crate) struct Categories {
    is_sex: bool,
    /// What M and D stand for. A lone M is as likely one as the other, and is read as a man's in English.
    m_is_female: bool,
    d_is_female: bool,
}

impl Categories {
    /// `known` is a category of this column from a model, which shows how its study was coded.
    pub fn of(table: &Table, column: usize, known: Option<&str>) -> Result<Self> {
        let source = &table.columns[column];
        let is_sex = Covariate::of_name(&source.name) == Some(Covariate::Sex);
        let codes = source.cells().filter(|_| is_sex).map(unaccented);
        let codes = Vec::from_iter(codes.collect::<std::collections::BTreeSet<_>>());
        let has = |code: &str| codes.iter().any(|known| known == code);
        let has_other_female = has("f") || has("w");
        if has("m") && has("h") && has_other_female {
            let (name, other) = (quoted(&source.name), if has("f") { "F" } else { "W" });
            let problem = format!("column {name} has H, M and {other}, so M could be men or women");
            return Err(table.error(problem, "write them all as male and female"));
        }
        let has_male_initial =
            MALE_INITIALS.has_any(&codes) || known == Some(MALE_WHERE_M_IS_FEMALE);
        Ok(Self {
            is_sex,
            m_is_female: has_male_initial && !has_other_female,
            d_is_female: has("u") && !has("m") && !has_other_female,
        })
    }

    /// `None` for a sex that is not known.
    pub fn level(&self, cell: &str) -> Option<String> {
        if !self.is_sex {
            return Some(folded(cell));
        }
        Some(match unaccented(cell).trim_end_matches('.') {
            "m" if self.m_is_female => "female".into(),
            "d" if self.d_is_female => "female".into(),
            "u" if !self.d_is_female => return None,
            code if code == "m" || MALE.has(code) => "male".into(),
            code if FEMALE.has(code) => "female".into(),
            code if UNKNOWN.has(code) => return None,
            _ => folded(cell),
        })
    }

    /// A level as a model keeps it.
    pub fn kept(&self, level: String) -> String {
        if self.m_is_female && level == "male" { MALE_WHERE_M_IS_FEMALE.into() } else { level }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sexes(cells: &[&str], known: Option<&str>) -> Result<String> {
        let table = Table::of_cells("t".as_ref(), &[("sexo", cells.to_vec())])?;
        let categories = Categories::of(&table, 0, known)?;
        let initial =
            |cell: &&str| categories.level(cell).map_or("?".into(), |level| level[..1].to_owned());
        Ok(cells.iter().map(initial).collect())
    }

    #[test]
    fn a_sex_code_is_read_by_the_rest_of_its_column() {
        for pair in [
            ["M", "F"],
            ["H", "M"],
            ["V", "M"],
            ["H", "F"],
            ["m", "w"],
            ["U", "D"],
            ["Männlich", "Weiblich"],
            ["Masculino", "Feminino"],
            ["maschio", "femmina"],
        ] {
            assert_eq!(sexes(&pair, None).unwrap(), "mf", "{pair:?}");
        }
        assert_eq!(sexes(&["m", "w", "d", "U", "9"], None).unwrap(), "mfd??");
        assert_eq!(sexes(&["M"], Some("h")).unwrap(), "f");
        assert!(sexes(&["H", "M", "F"], None).is_err());
    }
}
