//! Rev.ai's JSON, and Temi's, which adds a list of the speakers' names.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;

use super::json::{self, Items, NumberOrText};
use crate::builder::Builder;
use crate::error::TranscriptError;

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    monologues: Items<'a>,
    speakers: Option<Vec<Named<'a>>>,
}

#[derive(Deserialize)]
struct Named<'a> {
    #[serde(borrow)]
    id: NumberOrText<'a>,
    #[serde(alias = "display_name")]
    name: Option<String>,
}

#[derive(Deserialize)]
struct Monologue<'a> {
    #[serde(borrow)]
    speaker: Option<NumberOrText<'a>>,
    speaker_info: Option<Named<'a>>,
    elements: Items<'a>,
}

#[derive(Deserialize)]
struct Element<'a> {
    #[serde(borrow)]
    value: Cow<'a, str>,
    #[serde(alias = "timestamp")]
    ts: Option<NumberOrText<'a>>,
    #[serde(alias = "end_timestamp")]
    end_ts: Option<NumberOrText<'a>>,
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    let Document { monologues, speakers } = json::document(text, "Rev.ai or Temi JSON")?;
    builder.recognised_by(if speakers.is_some() { "Temi" } else { "Rev.ai" });
    let named = |speaker: Named| Some((speaker.id.name().into_owned(), speaker.name?));
    let names: HashMap<String, String> = speakers.into_iter().flatten().filter_map(named).collect();
    for raw in monologues {
        let Some(Monologue { speaker, speaker_info, elements }) = json::item(raw, builder) else {
            continue;
        };
        let id = speaker.as_ref().map(NumberOrText::name).unwrap_or_default();
        let name = speaker_info.and_then(|info| info.name).or_else(|| names.get(&*id).cloned());
        let speaker = builder.speaker(name.as_deref().unwrap_or(&id));
        builder.push(speaker, None, Vec::new());
        for raw in elements {
            if let Some(Element { value, ts, end_ts }) = json::item(raw, builder) {
                let span = json::span([&ts, &end_ts], raw, builder);
                builder.word(speaker, span, &value);
            }
        }
    }
    Ok(())
}
