//! What Symphonia must be told about a file: headers that it cannot use, and ends that are lost.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use infer::MatcherType;
use symphonia::core::io::{MediaSource, ReadOnlySource};

use crate::{AudioError, Source};

/// File endings taken for audio when a folder is searched. Formats that cannot be decoded are
/// here too, so that such a file is refused by name instead of being passed over.
pub const EXTENSIONS: &[&str] = &[
    "wav", "wave", "bwf", "flac", "mp3", "mp2", "mpga", "ogg", "oga", "opus", "m4a", "m4b", "mp4",
    "m4v", "mov", "qta", "aac", "aif", "aiff", "aifc", "caf", "webm", "weba", "mka", "mkv", "nsp",
    "3gp", "3g2", "3ga", "ogv", "amr", "awb", "sph", "wma", "wmv", "asf", "avi", "flv", "mpg",
    "mpeg", "mts", "m2ts", "dss", "ds2", "au", "snd", "w64", "rf64", "wv", "ape", "ac3", "spx",
    "gsm",
];

/// Formats met in this field that no kept library reads, by their first bytes.
const UNREAD_FORMATS: &[(&[u8], &str)] = &[
    (b"#!AMR", "AMR"),
    (b"NIST_1A", "NIST SPHERE"),
    (b"\x30\x26\xb2\x75", "Windows Media"),
    (b"FLV\x01", "Flash video"),
    (b"\x00\x00\x01\xba", "MPEG video"),
];
const NSP: &[u8] = b"FORMDS16";
/// Enough of a file's start to tell its format.
const TELLING_BYTES: u64 = 512;
const LARGEST_WAV_HEADER: u64 = 1 << 20;
/// Less than this after a WAV's data is padding or a tag.
const MOST_STRAY_BYTES: u64 = 16 << 10;
const LARGEST_OGG_PAGE: u64 = 27 + 255 + 255 * 255;

/// Whether a file's name ends in one of [`EXTENSIONS`], in any letter case.
pub fn is_audio_path(path: &Path) -> bool {
    path.extension().is_some_and(|ending| EXTENSIONS.iter().any(|e| ending.eq_ignore_ascii_case(e)))
}

/// Whether a file begins as audio or video does, whatever it is named.
pub fn holds_media(path: &Path) -> bool {
    let is_media =
        |kind: infer::Type| matches!(kind.matcher_type(), MatcherType::Audio | MatcherType::Video);
    let start = std::fs::File::open(path).and_then(|mut file| bytes(&mut file, 0, TELLING_BYTES));
    start.is_ok_and(|start| {
        start.starts_with(NSP)
            || unread_format(&start).is_some()
            || infer::get(&start).is_some_and(is_media)
    })
}

fn unread_format(start: &[u8]) -> Option<&'static str> {
    let is_in_packets = |first: usize, length: usize| {
        (0..3).all(|packet| start.get(first + packet * length) == Some(&0x47))
    };
    let known = UNREAD_FORMATS.iter().find(|(magic, _)| start.starts_with(magic));
    let is_transport_stream = start.get(3).is_some_and(|flags| !flags.is_ascii_alphabetic())
        && (is_in_packets(0, 188) || is_in_packets(4, 192));
    (known.map(|known| known.1))
        .or(infer::video::is_avi(start).then_some("AVI"))
        .or(is_transport_stream.then_some("MPEG video"))
}

/// Up to `count` bytes from `start`.
fn bytes(file: &mut (impl Read + Seek), start: u64, count: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The file, or its samples behind a WAV header where its own cannot be used.
pub(crate) fn open(source: &Source) -> Result<Box<dyn MediaSource>, AudioError> {
    let mut file = source.open()?;
    let start = bytes(&mut file, 0, TELLING_BYTES)?;
    if start.is_empty() {
        return Err(AudioError::Empty);
    }
    if let Some(name) = unread_format(&start) {
        return Err(AudioError::Unsupported(format!("it is {name}")));
    }
    let replaced = match start.starts_with(NSP) {
        true => Some(header_for_nsp(&mut file)?),
        false if infer::audio::is_wav(&start) => header_for_unclosed_wav(&mut file)?,
        false => None,
    };
    let Some((header, samples)) = replaced else {
        file.rewind()?;
        return Ok(file);
    };
    file.seek(SeekFrom::Start(samples))?;
    Ok(Box::new(ReadOnlySource::new(Cursor::new(header).chain(file))))
}

/// A chunk of a WAV or NSP file, which both have a name, a length and padding to an even length.
struct Chunk {
    name: [u8; 4],
    start: u64,
    length: u32,
}

impl Chunk {
    const FIRST: u64 = 12;

    fn at(file: &mut (impl Read + Seek), place: u64) -> std::io::Result<Option<Self>> {
        Ok(match *bytes(file, place, 8)?.as_chunks().0 {
            [name, length] => {
                Some(Self { name, start: place + 8, length: u32::from_le_bytes(length) })
            }
            _ => None,
        })
    }

    fn end(&self) -> u64 {
        self.start + u64::from(self.length)
    }

    fn find(file: &mut (impl Read + Seek), prefix: &[u8]) -> std::io::Result<Option<Self>> {
        let mut place = Self::FIRST;
        while place < LARGEST_WAV_HEADER
            && let Some(chunk) = Self::at(file, place)?
        {
            if chunk.name.starts_with(prefix) {
                return Ok(Some(chunk));
            }
            place = chunk.end().next_multiple_of(2);
        }
        Ok(None)
    }
}

/// KayPENTAX's format: a date and a rate, then 16-bit samples. Gives a header and where they begin.
fn header_for_nsp(file: &mut (impl Read + Seek)) -> Result<(Vec<u8>, u64), AudioError> {
    const DATE_BYTES: u64 = 20;
    let damaged =
        || AudioError::Malformed { seconds: 0.0, detail: "its NSP header is incomplete".into() };
    let head = Chunk::find(file, b"H")?.ok_or_else(damaged)?;
    let rate = bytes(file, head.start + DATE_BYTES, 4)?.try_into().map_err(|_| damaged())?;
    let rate = crate::SampleRate::try_from(u32::from_le_bytes(rate))?;
    let data = Chunk::find(file, b"SD")?.ok_or_else(damaged)?;
    let mut header = hound::WavSpec {
        channels: if &data.name == b"SDAB" { 2 } else { 1 },
        sample_rate: rate.hz() as u32,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    }
    .into_header_for_infinite_file();
    *header.last_chunk_mut().expect("it ends in a length") = data.length.to_le_bytes();
    Ok((header, data.start))
}

/// A recorder that was cut off leaves the length at 0, or where it last wrote it. Gives the header
/// with its lengths unknown, and where the samples begin.
fn header_for_unclosed_wav(
    file: &mut (impl Read + Seek),
) -> std::io::Result<Option<(Vec<u8>, u64)>> {
    let Some(data) = Chunk::find(file, b"data")? else { return Ok(None) };
    let size = file.seek(SeekFrom::End(0))?;
    let rest = bytes(file, data.end(), MOST_STRAY_BYTES)?;
    // Not every writer pads a chunk.
    for place in [data.end(), data.end() + 1] {
        let is_named = |name: &[u8]| name.iter().all(|&byte| matches!(byte, b' '..=b'z'));
        let is_tag = |name: &[u8]| name.starts_with(b"ID3") || name.starts_with(b"LIST");
        let next = Chunk::at(file, place)?;
        if next.is_some_and(|next| is_tag(&next.name) || is_named(&next.name) && next.end() <= size)
        {
            return Ok(None);
        }
    }
    let is_sound = match data.length {
        0 => !rest.is_empty(),
        _ => rest.len() as u64 == MOST_STRAY_BYTES && rest.iter().any(|&byte| byte != 0),
    };
    if !is_sound {
        return Ok(None);
    }
    let mut header = bytes(file, 0, data.start)?;
    for length in [4, header.len() - 4] {
        header[length..][..4].fill(0xff);
    }
    Ok(Some((header, data.start)))
}

/// Whether an Ogg file ends inside a page (RFC 3533). Browsers and messengers do not all mark
/// their last page, so the mark is not required.
pub(crate) fn ends_inside_an_ogg_page(source: &Source) -> std::io::Result<bool> {
    const LAST_PAGE_FLAG: u8 = 4;
    let mut file = source.open()?;
    let start = file.seek(SeekFrom::End(0))?.saturating_sub(2 * LARGEST_OGG_PAGE);
    let tail = bytes(&mut file, start, u64::MAX)?;
    let Some(last) = tail.array_windows().rposition(|bytes| bytes == b"OggS\0") else {
        return Ok(false);
    };
    let is_whole = || {
        let (header, rest) = tail[last..].split_first_chunk::<27>()?;
        let (lengths, body) = rest.split_at_checked(header[26].into())?;
        let spare = body.len().checked_sub(lengths.iter().copied().map(usize::from).sum())?;
        Some(spare == 0 || header[5] & LAST_PAGE_FLAG != 0)
    };
    Ok(is_whole() != Some(true))
}
