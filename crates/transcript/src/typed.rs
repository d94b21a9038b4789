//! TOML that people have typed, perhaps in a word processor.

use serde::de::DeserializeOwned;

const SHOWN_CHARACTERS: usize = 60;

/// Reads TOML, or says on which line it is wrong, and why.
pub fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    toml::from_str(&text).map_err(|error| {
        let Some(before) = error.span().and_then(|span| text.get(..span.start)) else {
            return error.message().into();
        };
        let number = before.matches('\n').count();
        let line = text.lines().nth(number).unwrap_or_default().trim();
        let value =
            line.split_once('=').map_or("", |(_, value)| value.trim_start_matches([' ', '[']));
        let cause = match () {
            _ if value.starts_with(['“', '”', '„', '‘', '’', '«']) => {
                "its quotes are curly, and must be plain"
            }
            _ if line.contains('\\') && error.message().contains("escape") => {
                "write a path with forward slashes, or in single quotes"
            }
            _ => error.message(),
        };
        let shown = String::from_iter(line.chars().take(SHOWN_CHARACTERS));
        format!("line {} ({shown}): {cause}", number + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_and_spaces_do_not_matter_and_slips_are_named() {
        let read = from_toml::<toml::Table>;
        assert_eq!(read("a =\u{a0}1\rb = 2\r"), read("a = 1\nb = 2"));
        assert_eq!(
            read("a = 1\nb = “x”").unwrap_err(),
            "line 2 (b = “x”): its quotes are curly, and must be plain"
        );
        assert!(read(r#"input = "C:\data\study.csv""#).unwrap_err().contains("forward slashes"));
        assert!(read(&format!("a = {}", "[".repeat(100_000))).unwrap_err().len() < 200);
    }
}
