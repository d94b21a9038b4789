//! The flags that say how speech is recognised, which the commands share.

use phonara::extract::Recognition;

#[derive(clap::Args)]
#[command(next_help_heading = "Recognising speech")]
pub struct RecognitionArgs {
    /// A Whisper size (tiny, base, small, medium, large-v3; also base.en), a Hugging Face id or a folder [default: base]
    #[arg(long, value_name = "ID|DIR")]
    model: Option<String>,
    /// How many texts the search keeps [default: 1, which is greedy]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=10))]
    beam: Option<u8>,
    /// How many people speak in each recording [default: told from the sound]
    #[arg(long, value_name = "1|2", value_parser = clap::value_parser!(u8).range(1..=2))]
    speakers: Option<u8>,
    #[command(flatten)]
    pub device: DeviceArg,
}

#[derive(clap::Args)]
pub struct DeviceArg {
    /// What runs the network; cpu-portable does without AVX-512 and bf16, and cpu-plain is the slow reference [default: cpu]
    #[arg(long = "device", id = "device", value_parser = ["cpu", "cpu-portable", "cpu-plain", "cuda", "wgpu"])]
    pub name: Option<String>,
}

impl RecognitionArgs {
    pub fn recognition(&self) -> Recognition {
        Recognition {
            model: self.model.clone(),
            beam: self.beam.map(usize::from),
            speakers: self.speakers.map(usize::from),
        }
    }
}
