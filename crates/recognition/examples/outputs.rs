//! Writes a network's outputs as raw f32, for comparison with other implementations.
//!
//! `outputs DEVICE MODEL AUDIO [TOKEN...]`: with tokens, Whisper's encoder output and then its logits;
//! with none, wav2vec2's logits.

use std::error::Error;
use std::io::Write;

use phonara_recognition::{RATE, Wav2Vec2, Whisper};
use phonara_tensor::Device;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [device, model, audio, tokens @ ..] = &arguments[..] else {
        return Err("give a device, a model and an audio file".into());
    };
    let device: Device = serde_json::from_value(device.as_str().into())?;
    let sound = phonara_audio::read(&audio.into(), Default::default())?.sound.into_rate(RATE);
    let tokens: Vec<u32> = tokens.iter().map(|token| token.parse()).collect::<Result<_, _>>()?;
    let values = if tokens.is_empty() {
        Wav2Vec2::load(model, device, &|_, _, _| {})?.logits(sound.samples())
    } else {
        let (encoded, logits) =
            Whisper::load(model, device, &|_, _, _| {})?.outputs(&sound, &tokens);
        [encoded, logits].concat()
    };
    Ok(std::io::stdout().write_all(bytemuck::cast_slice(&values))?)
}
