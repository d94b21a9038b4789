//! Packets to samples. Symphonia has every codec that Phonara reads, except Opus.

use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::{Error, Result};
use symphonia::core::packet::Packet;

const OPUS_HZ: u32 = 48_000;
/// 120 ms, the longest that an Opus packet can be.
const MOST_OPUS_FRAMES: usize = 5_760;

pub(crate) enum Codec {
    Symphonia(Box<dyn AudioDecoder>),
    Opus {
        decoder: Box<opus_pure::OpusDecoder>,
        interleaved: Vec<f32>,
        /// How much of the encoder's delay is still to be dropped.
        delay: usize,
    },
}

impl Codec {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self> {
        if parameters.codec != CODEC_ID_OPUS {
            return symphonia::default::get_codecs()
                .make_audio_decoder(parameters, &Default::default())
                .map(Self::Symphonia);
        }
        // The identification header of RFC 7845: a tag, a version, the channels, then the delay.
        let Some(&[channels, low, high]) =
            parameters.extra_data.as_ref().and_then(|header| header.get(9..12))
        else {
            return Err(Error::DecodeError("the Opus header is missing"));
        };
        let decoder = opus_pure::OpusDecoder::new(OPUS_HZ as i32, channels.into())
            .map_err(|_| Error::Unsupported("Opus with more than two channels"))?;
        let interleaved = vec![0.0; MOST_OPUS_FRAMES * usize::from(channels)];
        Ok(Self::Opus {
            decoder: Box::new(decoder),
            interleaved,
            delay: u16::from_le_bytes([low, high]).into(),
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Symphonia(decoder) => decoder.codec_info().short_name,
            Self::Opus { .. } => "opus",
        }
    }

    /// Replaces `block` with the packet's channels, and gives their rate in hertz.
    pub fn decode(&mut self, packet: &Packet, block: &mut Vec<Vec<f32>>) -> Result<u32> {
        match self {
            Self::Symphonia(decoder) => {
                let decoded = decoder.decode(packet)?;
                decoded.copy_to_vecs_planar(block);
                Ok(decoded.spec().rate())
            }
            Self::Opus { decoder, interleaved, delay } => {
                let channels = interleaved.len() / MOST_OPUS_FRAMES;
                let frames = decoder
                    .decode(&packet.data, MOST_OPUS_FRAMES, interleaved)
                    .map_err(|_| Error::DecodeError("a bad Opus packet"))?;
                let dropped = frames.min(*delay);
                *delay -= dropped;
                let end = frames.saturating_sub(packet.trim_end.get() as usize).max(dropped);
                let channel = |place: usize| {
                    (dropped..end).map(|frame| interleaved[frame * channels + place]).collect()
                };
                *block = (0..channels).map(channel).collect();
                Ok(OPUS_HZ)
            }
        }
    }
}
