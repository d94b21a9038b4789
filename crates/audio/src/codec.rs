//! Packets to samples. Symphonia has every codec that Phonara reads, except Opus.

use symphonia::core::codecs::audio::well_known::{self as codecs, CODEC_ID_OPUS};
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
        /// The encoder's delay, in samples.
        pre_skip: u16,
        gain: f32,
    },
}

impl Codec {
    pub fn new(parameters: &AudioCodecParameters, is_big_endian: bool) -> Result<Self> {
        if parameters.codec != CODEC_ID_OPUS {
            let mut parameters = parameters.clone();
            parameters.codec = match parameters.codec {
                codecs::CODEC_ID_PCM_S24LE if is_big_endian => codecs::CODEC_ID_PCM_S24BE,
                codecs::CODEC_ID_PCM_S32LE if is_big_endian => codecs::CODEC_ID_PCM_S32BE,
                codecs::CODEC_ID_PCM_F32LE if is_big_endian => codecs::CODEC_ID_PCM_F32BE,
                codecs::CODEC_ID_PCM_F64LE if is_big_endian => codecs::CODEC_ID_PCM_F64BE,
                codec => codec,
            };
            return symphonia::default::get_codecs()
                .make_audio_decoder(&parameters, &Default::default())
                .map(Self::Symphonia);
        }
        // The identification header of RFC 7845: a tag, a version, the channels, the delay,
        // the original rate and a gain.
        let Some(&[version, channels, skip_0, skip_1, _, _, _, _, gain_0, gain_1]) =
            parameters.extra_data.as_ref().and_then(|header| header.get(8..18))
        else {
            return Err(Error::DecodeError("the Opus header is missing"));
        };
        let decoder = opus_pure::OpusDecoder::new(OPUS_HZ as i32, channels.into())
            .map_err(|_| Error::Unsupported("Opus with more than two channels"))?;
        let interleaved = vec![0.0; MOST_OPUS_FRAMES * usize::from(channels)];
        // MP4 has a header of its own, of version 0, with its numbers the other way round.
        let number = if version == 0 { u16::from_be_bytes } else { u16::from_le_bytes };
        let gain_db = f32::from(number([gain_0, gain_1]).cast_signed()) / 256.0;
        Ok(Self::Opus {
            decoder: Box::new(decoder),
            interleaved,
            pre_skip: number([skip_0, skip_1]),
            gain: 10_f32.powf(gain_db / 20.0),
        })
    }

    /// The encoder's delay, where the decoder does not drop it.
    pub fn delay_seconds(&self) -> f64 {
        match self {
            Self::Symphonia(_) => 0.0,
            Self::Opus { pre_skip, .. } => f64::from(*pre_skip) / f64::from(OPUS_HZ),
        }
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
            Self::Opus { decoder, interleaved, gain, .. } => {
                let channels = interleaved.len() / MOST_OPUS_FRAMES;
                let frames = decoder
                    .decode(&packet.data, MOST_OPUS_FRAMES, interleaved)
                    .map_err(|_| Error::DecodeError("a bad Opus packet"))?;
                let end = frames.saturating_sub(packet.trim_end.get() as usize);
                let channel = |place: usize| {
                    (0..end).map(|frame| *gain * interleaved[frame * channels + place]).collect()
                };
                *block = (0..channels).map(channel).collect();
                Ok(OPUS_HZ)
            }
        }
    }
}
