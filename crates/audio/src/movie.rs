//! What Symphonia passes over in an MP4 or QuickTime file: the edit lists (ISO/IEC 14496-12,
//! 8.6.6), the byte order of wide samples, and an end that is lost.

use std::io::{Read, Seek, SeekFrom};

use mp4_atom::{Atom, Elst, FourCC, Header, Mdhd, Mvhd, ReadAtom, ReadFrom, Stsd, Tkhd};

use crate::AudioError;
use crate::timeline::{Edit, unsupported};

/// The boxes that are read whole are a few dozen bytes, or twenty for each edit.
const LARGEST_BOX: usize = 1 << 20;
const PARENTS: [&[u8; 4]; 5] = [b"moov", b"edts", b"mdia", b"minf", b"stbl"];
/// These are big-endian, unless an `enda` box says otherwise.
const WIDE_SAMPLES: [&[u8; 4]; 4] = [b"in24", b"in32", b"fl32", b"fl64"];

#[derive(Default)]
pub(crate) struct Movie {
    ticks_a_second: f64,
    tracks: Vec<Track>,
    pub is_cut_short: bool,
}

#[derive(Default)]
struct Track {
    id: u32,
    ticks_a_second: f64,
    list: Elst,
    is_big_endian: bool,
}

impl Movie {
    pub fn read(mut file: impl Read + Seek) -> Result<Self, AudioError> {
        Self::from_boxes(&mut file)
            .map_err(|error| AudioError::Malformed { seconds: 0.0, detail: error.to_string() })
    }

    fn from_boxes(file: &mut (impl Read + Seek)) -> mp4_atom::Result<Self> {
        let (mut movie, end) = (Self::default(), file.seek(SeekFrom::End(0))?);
        file.rewind()?;
        while let Ok(header @ Header { kind, size: Some(size) }) = Header::read_from(file) {
            let next = file.stream_position()?.saturating_add(size as u64);
            let is = |name: &[u8; 4]| kind == FourCC::new(name);
            if next > end {
                movie.is_cut_short = is(b"mdat") || is(b"moof");
                break;
            }
            if is(b"trak") {
                movie.tracks.push(Track::default());
                continue;
            }
            match (kind, movie.tracks.last_mut()) {
                _ if PARENTS.into_iter().any(is) => continue,
                _ if size > LARGEST_BOX => {}
                (Mvhd::KIND, _) => {
                    movie.ticks_a_second = Mvhd::read_atom(&header, file)?.timescale.into();
                }
                (Tkhd::KIND, Some(track)) => track.id = Tkhd::read_atom(&header, file)?.track_id,
                (Elst::KIND, Some(track)) => track.list = Elst::read_atom(&header, file)?,
                (Mdhd::KIND, Some(track)) => {
                    track.ticks_a_second = Mdhd::read_atom(&header, file)?.timescale.into();
                }
                (Stsd::KIND, Some(track)) => {
                    let mut body = vec![0; size];
                    file.read_exact(&mut body)?;
                    let has = |part: &[u8]| body.windows(part.len()).any(|bytes| bytes == part);
                    track.is_big_endian =
                        WIDE_SAMPLES.iter().any(|name| has(*name)) && !has(b"enda\0\x01");
                }
                _ => {}
            }
            file.seek(SeekFrom::Start(next))?;
        }
        Ok(movie)
    }

    fn track(&self, id: u32) -> Option<&Track> {
        self.tracks.iter().find(|track| track.id == id)
    }

    pub fn is_big_endian(&self, track: u32) -> bool {
        self.track(track).is_some_and(|track| track.is_big_endian)
    }

    /// A track's edits; none where it has no list.
    pub fn edits(&self, track: u32) -> Result<Vec<Edit>, AudioError> {
        let Some(track) = self.track(track) else { return Ok(Vec::new()) };
        if !track.list.entries.is_empty() && self.ticks_a_second * track.ticks_a_second == 0.0 {
            return Err(unsupported("has no time scale"));
        }
        let lead = |track: &Track| {
            let empty = track.list.entries.iter().take_while(|entry| entry.media_time.is_none());
            empty.map(|entry| entry.segment_duration as f64 / self.ticks_a_second).sum::<f64>()
        };
        // A player's clock starts with the track that starts first.
        let mut unplayed = self.tracks.iter().map(lead).fold(f64::INFINITY, f64::min);
        let mut edits = Vec::new();
        for entry in &track.list.entries {
            let seconds = entry.segment_duration as f64 / self.ticks_a_second;
            edits.push(match entry.media_time {
                None => {
                    let skipped = seconds.min(unplayed);
                    unplayed -= skipped;
                    Edit::Silence(seconds - skipped)
                }
                Some(_) if entry.media_rate.integer() != 1 || entry.media_rate.decimal() != 0 => {
                    return Err(unsupported("changes the speed"));
                }
                // A file that is written in fragments does not know its length beforehand.
                Some(start) => {
                    let start = start as f64 / track.ticks_a_second;
                    Edit::Play(start..if seconds > 0.0 { start + seconds } else { f64::INFINITY })
                }
            });
        }
        Ok(edits)
    }
}
