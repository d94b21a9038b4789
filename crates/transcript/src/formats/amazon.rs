//! Amazon Transcribe's JSON: plain, with speakers, or with a channel for each speaker.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;

use super::json::{self, Items, NumberOrText};
use crate::builder::Builder;
use crate::error::TranscriptError;

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    results: Results<'a>,
}

#[derive(Deserialize)]
struct Results<'a> {
    #[serde(borrow)]
    items: Items<'a>,
    speaker_labels: Option<SpeakerLabels<'a>>,
    channel_labels: Option<ChannelLabels<'a>>,
    language_code: Option<String>,
}

#[derive(Deserialize)]
struct SpeakerLabels<'a> {
    #[serde(borrow)]
    segments: Vec<Segment<'a>>,
}

#[derive(Deserialize)]
struct Segment<'a> {
    #[serde(borrow, default)]
    items: Vec<Item<'a>>,
}

#[derive(Deserialize)]
struct ChannelLabels<'a> {
    #[serde(borrow)]
    channels: Vec<Channel<'a>>,
}

#[derive(Deserialize)]
struct Channel<'a> {
    channel_label: String,
    #[serde(borrow)]
    items: Items<'a>,
}

#[derive(Deserialize)]
struct Item<'a> {
    #[serde(borrow)]
    start_time: Option<NumberOrText<'a>>,
    end_time: Option<NumberOrText<'a>>,
    speaker_label: Option<NumberOrText<'a>>,
    #[serde(default)]
    alternatives: Vec<Alternative<'a>>,
}

#[derive(Deserialize)]
struct Alternative<'a> {
    #[serde(borrow)]
    content: Cow<'a, str>,
}

impl Item<'_> {
    fn moment(&self) -> Option<u64> {
        Some(self.start_time.as_ref()?.seconds()?.to_bits())
    }
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), TranscriptError> {
    let Document { results } = json::document(text, "Amazon Transcribe JSON")?;
    builder.recognised_by("Amazon Transcribe");
    builder.in_language(&results.language_code.unwrap_or_default());
    // Older jobs give a word's speaker only in a second list, under the word's start.
    let labelled = results.speaker_labels.into_iter().flat_map(|labels| labels.segments);
    let speakers: HashMap<u64, NumberOrText> = labelled
        .flat_map(|segment| segment.items)
        .filter_map(|item| item.moment().zip(item.speaker_label))
        .collect();
    let whole = || vec![Channel { channel_label: String::new(), items: results.items }];
    for channel in results.channel_labels.map_or_else(whole, |labels| labels.channels) {
        let mut last = None;
        for raw in channel.items {
            let Some(item): Option<Item> = json::item(raw, builder) else { continue };
            let label = item.speaker_label.as_ref().or_else(|| speakers.get(&item.moment()?));
            let speaker = match (label, last) {
                (Some(label), _) if channel.channel_label.is_empty() => {
                    builder.speaker(&label.name())
                }
                (_, Some(last)) => last,
                (_, None) => builder.speaker(&channel.channel_label),
            };
            last = Some(speaker);
            let span = json::span([&item.start_time, &item.end_time], raw, builder);
            match item.alternatives.first() {
                Some(best) => builder.word(speaker, span, &best.content),
                None => builder.unread(speaker, raw.get(), "the item has no text"),
            }
        }
    }
    Ok(())
}
