//! A transcript laid against its recording: parts of it, and the time that is someone else's.

use std::ops::Range;

use crate::transcript::{Span, Transcript, Utterance, Word};

/// A silence must leave this much of a word, or the word's times are taken as they are.
const SHORTEST_WORD: f64 = 0.02;

impl Utterance {
    /// Each word's span: its own, or else an even share of the time between its neighbours.
    pub(crate) fn estimated_spans(&self) -> Option<Vec<Span>> {
        let whole = self.span?;
        let mut spans: Vec<Span> = Vec::with_capacity(self.words.len());
        for run in self.words.chunk_by(|a, b| a.span.is_none() && b.span.is_none()) {
            let start = spans.last().map_or(whole.start, |before| before.end);
            let next = self.words.get(spans.len() + run.len()).and_then(|word| word.span);
            let between = Span { start, end: next.map_or(whole.end, |n| n.start).max(start) };
            let span = run[0].span.unwrap_or(between);
            spans.extend((0..run.len()).map(|place| span.share(place, run.len())));
        }
        Some(spans)
    }
}

impl Transcript {
    /// A span for every word, where anything has a time. An utterance with none is put where the
    /// one before it ends.
    pub(crate) fn estimated_spans(&self) -> Option<Vec<Span>> {
        let mut reached = self.utterances.iter().find_map(|utterance| utterance.span)?.start;
        let mut spans = Vec::new();
        for utterance in &self.utterances {
            let moment = Span { start: reached, end: reached };
            let estimated = utterance.estimated_spans();
            spans.extend(estimated.unwrap_or_else(|| vec![moment; utterance.words.len()]));
            reached = utterance.span.map_or(reached, |span| span.end);
        }
        Some(spans)
    }

    /// The words whose middle lies between two times, with their times as they were; `None` where
    /// nothing has a time.
    pub fn between(&self, seconds: Range<f64>) -> Option<Self> {
        let spans = self.estimated_spans()?;
        Some(self.keeping(|place| seconds.contains(&spans[place].middle())))
    }

    /// The words at these places, counting every speaker's from 0.
    pub fn among(&self, places: Range<usize>) -> Self {
        self.keeping(|place| places.contains(&place))
    }

    fn keeping(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let (mut utterances, mut first) = (Vec::new(), 0);
        for utterance in &self.utterances {
            let all = 0..utterance.words.len();
            let kept: Vec<usize> = all.clone().filter(|place| is_kept(first + place)).collect();
            first += all.len();
            if kept.is_empty() {
                continue;
            }
            let narrowed = || {
                let spans = utterance.estimated_spans()?;
                Span::around(kept.iter().map(|&place| spans[place]))
            };
            let span = if kept.len() == all.len() { utterance.span } else { narrowed() };
            let words = kept.iter().map(|&place| utterance.words[place].clone()).collect();
            utterances.push(Utterance { speaker: utterance.speaker, span, words });
        }
        let (speakers, recogniser) = (self.speakers.clone(), self.recogniser.clone());
        // A part can be too short to tell its language by.
        Self { speakers, utterances, language: Some(self.spoken_language().into()), recogniser }
    }

    /// The time to leave out of one speaker's audio, in order: everyone else's speech and, if the
    /// speaker's task `is_speech`, the silence around it, which is waiting and not pausing. `None`
    /// where others speak but the speaker has no times to go by.
    pub fn time_of_others(&self, speaker: usize, is_speech: bool) -> Option<Vec<Span>> {
        if self.utterances.iter().all(|utterance| utterance.speaker == speaker) {
            return Some(Vec::new());
        }
        let (mut spoken, mut others): (Vec<Span>, Vec<Span>) = (Vec::new(), Vec::new());
        let has_times = self.words_of(speaker).next().is_none()
            || self.utterances.iter().any(|u| u.speaker == speaker && u.span.is_some());
        let spans = self.estimated_spans().filter(|_| has_times)?;
        for ((whose, _), span) in self.turns().zip(spans) {
            if whose == speaker { spoken.push(span) } else { others.push(span) }
        }
        let spoken = merged(spoken);
        let widened = |span: Span| {
            if spoken.is_empty() || !is_speech {
                return span;
            }
            let next = spoken.partition_point(|other| other.end <= span.start);
            let after = spoken.partition_point(|other| other.start < span.end);
            let overlapped = spoken.get(next..after).unwrap_or_default();
            let start = match overlapped.first() {
                Some(first) if first.start <= span.start => span.start,
                _ => next.checked_sub(1).map_or(0.0, |before| spoken[before].end),
            };
            let end = match overlapped.last() {
                Some(last) if last.end >= span.end => span.end,
                _ => spoken.get(after).map_or(f64::INFINITY, |next| next.start),
            };
            Span { start: start.min(end), end }
        };
        let mut spans = merged(others.into_iter().map(widened).collect());
        spans.retain(|span| span.seconds() > 0.0);
        Some(spans)
    }

    /// Tells whether nobody else speaks in a gap between this speaker's words.
    pub(crate) fn free_of_others(&self, speaker: usize) -> impl Fn(Span) -> bool + use<> {
        let all = self.turns().zip(self.estimated_spans().unwrap_or_default());
        let others =
            merged(all.filter(|((whose, _), _)| *whose != speaker).map(|(_, span)| span).collect());
        move |gap: Span| {
            let next = others.partition_point(|other| other.end < gap.start);
            // Another's word that only touches the gap is outside it, unless its time is unknown.
            let mut near = others[next..].iter().take_while(|other| other.start <= gap.end);
            near.all(|other| {
                other.seconds() > 0.0 && (other.end <= gap.start || other.start >= gap.end)
            })
        }
    }

    /// One speaker's words, each with the seconds until their next. That is 0 where either word has
    /// no time of its own, or someone else speaks between them.
    pub fn words_and_gaps(&self, speaker: usize) -> Vec<(&Word, f64)> {
        let (is_free, words) = (self.free_of_others(speaker), self.words_of(speaker));
        let gap = |word: &Word, next: Option<&Word>| {
            let gap = next.and_then(|next| Span::new(word.span?.end, next.span?.start));
            gap.filter(|&gap| is_free(gap)).map_or(0.0, Span::seconds)
        };
        let nexts = words.clone().skip(1).map(Some).chain([None]);
        words.zip(nexts).map(|(word, next)| (word, gap(word, next))).collect()
    }

    /// Whether its recogniser is known to stretch words over the pauses beside them.
    pub fn folds_pauses_into_words(&self) -> bool {
        self.recogniser.as_deref() == Some(crate::formats::WHISPER)
    }

    /// Shortens each word that holds a silence to its longest sounding part. The silences are in
    /// order.
    pub fn keep_words_out_of(&mut self, silences: &[Span]) {
        for word in self.utterances.iter_mut().flat_map(|utterance| &mut utterance.words) {
            let Some(span) = &mut word.span else { continue };
            let first = silences.partition_point(|silence| silence.end <= span.start);
            let inside = silences[first..].iter().take_while(|silence| silence.start < span.end);
            let starts = std::iter::once(span.start).chain(inside.clone().map(|s| s.end));
            let ends = inside.map(|silence| silence.start).chain([span.end]);
            let parts = starts.zip(ends).map(|(start, end)| Span { start, end });
            let longest = parts.max_by(|a, b| a.seconds().total_cmp(&b.seconds()));
            *span = longest.filter(|part| part.seconds() >= SHORTEST_WORD).unwrap_or(*span);
        }
    }
}

/// The same time, as spans in order that do not touch.
pub(crate) fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    spans
}
