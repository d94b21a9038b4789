//! wav2vec 2.0 (Baevski et al. 2020) with its head for letters.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use burn::tensor::Tensor;
use phonara_tensor::{
    Checkpoint, Device, Downloads, Encoder, Engine, Epilogue, LayerBuilder, LayerNorm, Linear,
    NeuralError, Result, StackConfig, WEIGHTS, Windows, by_position, folder_of, read_config,
    read_json, values,
};
use serde::Deserialize;

/// The samples between one frame and the next: 20 ms.
pub(crate) const HOP: usize = 320;

#[derive(Deserialize)]
struct Config {
    conv_dim: Vec<usize>,
    conv_kernel: Vec<usize>,
    conv_stride: Vec<usize>,
    feat_extract_norm: String,
    do_stable_layer_norm: bool,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    num_conv_pos_embeddings: usize,
    num_conv_pos_embedding_groups: usize,
    vocab_size: usize,
    pad_token_id: usize,
}

enum Convolution {
    Bare(Linear),
    ThenNorm(Linear, Box<LayerNorm>),
    /// The base model's first, whose channels are each normalised over the whole sound.
    OverTime {
        weights: Vec<f32>,
        scale: Vec<f32>,
        shift: Vec<f32>,
    },
}

/// The network without its head.
pub struct Wav2Vec2Encoder {
    engine: Engine,
    convolutions: Vec<(Convolution, Windows)>,
    projection: (LayerNorm, Linear),
    /// One for each group of channels.
    positions: Vec<Linear>,
    position_size: usize,
    norm: LayerNorm,
    norm_first: bool,
    encoder: Encoder,
}

/// A wav2vec2 model that was fine-tuned with a CTC head for letters.
pub struct Wav2Vec2 {
    encoder: Wav2Vec2Encoder,
    head: Linear,
    /// Each letter's place among the logits, in lower case.
    pub(crate) letters: HashMap<char, usize>,
    pub(crate) blank: usize,
    pub(crate) symbols: usize,
}

impl Wav2Vec2 {
    /// Loads a model from a folder or a Hugging Face id.
    pub fn load(model: &str, device: Device, downloads: Downloads) -> Result<Self> {
        let engine = &Engine::on(device)?;
        let folder = &folder_of(model, &[&["config.json", "vocab.json", WEIGHTS]], downloads)?;
        let config: Config = read_config(folder, "wav2vec2")?;
        // In order, so that of `A` and `a` the same one always stands.
        let vocabulary: BTreeMap<String, usize> = read_json(folder, "vocab.json")?;
        let letter = |(text, place): (String, usize)| {
            (place < config.vocab_size).then_some((text.to_lowercase().parse().ok()?, place))
        };
        let builder = LayerBuilder::fixed(engine, Checkpoint::open(folder)?);
        Ok(Self {
            encoder: Wav2Vec2Encoder::load(engine, folder, &config, config.num_hidden_layers)?,
            head: builder.linear("lm_head", config.hidden_size, config.vocab_size)?,
            letters: vocabulary.into_iter().filter_map(letter).collect(),
            blank: config.pad_token_id,
            symbols: config.vocab_size,
        })
    }

    /// The logits of each 20 ms of samples at [`RATE`](crate::RATE), row after row.
    pub fn logits(&self, samples: &[f32]) -> Vec<f32> {
        values(self.head.apply(&self.encoder.states(samples), Epilogue::None))
    }
}

impl Wav2Vec2Encoder {
    /// The lower half of the layers. The upper half keeps little but which letter is being said.
    pub fn lower_half(engine: &Engine, folder: &Path) -> Result<Self> {
        let config: Config = read_config(folder, "wav2vec2")?;
        Self::load(engine, folder, &config, config.num_hidden_layers.div_ceil(2))
    }

    fn load(engine: &Engine, folder: &Path, config: &Config, layers: usize) -> Result<Self> {
        let builder = &LayerBuilder::fixed(engine, Checkpoint::open(folder)?.within("wav2vec2."));
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        let stack = StackConfig {
            norm_first: config.do_stable_layer_norm,
            attention: ("attention", StackConfig::PROJECTIONS, "layer_norm"),
            feed_forward: [
                "feed_forward.intermediate_dense",
                "feed_forward.output_dense",
                "final_layer_norm",
            ],
            ..StackConfig::new("encoder.layers", layers, width, heads, config.intermediate_size)
        };
        let (convolutions, channels) = convolutions(builder, config, folder)?;
        Ok(Self {
            engine: engine.clone(),
            convolutions,
            projection: (
                builder.norm("feature_projection.layer_norm", channels)?,
                builder.linear("feature_projection.projection", channels, width)?,
            ),
            positions: positions(builder, config)?,
            position_size: config.num_conv_pos_embeddings,
            norm: builder.norm("encoder.layer_norm", width)?,
            norm_first: stack.norm_first,
            encoder: Encoder::load(builder, &stack)?,
        })
    }

    /// A row for each 20 ms of samples.
    pub fn states(&self, samples: &[f32]) -> Tensor<2> {
        let shortest =
            self.convolutions.iter().rev().fold(1, |rows, (_, w)| (rows - 1) * w.stride + w.size);
        let mut samples = standardised(samples);
        samples.resize(samples.len().max(shortest), 0.0);
        let mut x = self.engine.matrix(samples.clone(), 1);
        for (convolution, windows) in &self.convolutions {
            x = match convolution {
                Convolution::Bare(linear) => linear.convolve(&x, *windows, Epilogue::GELU),
                Convolution::ThenNorm(linear, norm) => {
                    norm.apply(&linear.convolve(&x, *windows, Epilogue::None))
                }
                Convolution::OverTime { weights, scale, shift } => {
                    let (weights, bias) =
                        with_norm_folded_in(weights, scale, shift, &samples, *windows);
                    let linear = Linear::of_values(&self.engine, &weights, bias);
                    linear.convolve(&x, *windows, Epilogue::GELU)
                }
            };
        }
        let x = self.projection.1.apply(&self.projection.0.apply(&x), Epilogue::None);
        let (size, each) = (self.position_size, x.dims()[1] / self.positions.len());
        let of_group = |(group, linear): (usize, &Linear)| {
            let channels = x.clone().narrow(1, group * each, each);
            let channels = self.engine.padded(channels, size / 2, (size - 1) / 2);
            linear.convolve(&channels, Windows { size, stride: 1 }, Epilogue::GELU)
        };
        let x = Tensor::cat(self.positions.iter().enumerate().map(of_group).collect(), 1) + x;
        match self.norm_first {
            true => self.norm.apply(&self.encoder.apply_to_one(x)),
            false => self.encoder.apply_to_one(self.norm.apply(&x)),
        }
    }
}

fn standardised(samples: &[f32]) -> Vec<f32> {
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        phonara_acoustics::stats::mean(samples.iter().map(|&s| term(s.into())))
    };
    let mean = mean_of(&|sample| sample);
    let deviation = (mean_of(&|sample| (sample - mean).powi(2)) + 1e-7).sqrt();
    samples.iter().map(|&sample| ((f64::from(sample) - mean) / deviation) as f32).collect()
}

/// A channel's mean and variance follow from those of the few samples in a window, so normalising it
/// is only a change of its weights, and costs no pass over the largest matrix of the network.
fn with_norm_folded_in(
    weights: &[f32],
    scale: &[f32],
    shift: &[f32],
    samples: &[f32],
    Windows { size, stride }: Windows,
) -> (Vec<f32>, Vec<f32>) {
    let (mut sums, mut products, mut count) = (vec![0.0; size], vec![0.0; size * size], 0.0);
    for window in samples.windows(size).step_by(stride) {
        for ((sum, products), &a) in
            sums.iter_mut().zip(products.chunks_exact_mut(size)).zip(window)
        {
            *sum += f64::from(a);
            for (product, &b) in products.iter_mut().zip(window) {
                *product += f64::from(a) * f64::from(b);
            }
        }
        count += 1.0;
    }
    let (mut scaled, mut bias) = (Vec::new(), Vec::new());
    for (filter, (scale, shift)) in weights.chunks_exact(size).zip(scale.iter().zip(shift)) {
        let weighted = |values: &[f64]| {
            filter.iter().zip(values).map(|(&weight, value)| f64::from(weight) * value).sum::<f64>()
        };
        let mean = weighted(&sums) / count;
        let square =
            weighted(&products.chunks_exact(size).map(weighted).collect::<Vec<_>>()) / count;
        let gain = scale / (square - mean * mean + 1e-5).sqrt() as f32;
        scaled.extend(filter.iter().map(|weight| weight * gain));
        bias.push(shift - mean as f32 * gain);
    }
    (scaled, bias)
}

/// The convolutions over the samples, and the channels of the last.
fn convolutions(
    builder: &LayerBuilder,
    config: &Config,
    folder: &Path,
) -> Result<(Vec<(Convolution, Windows)>, usize)> {
    let Config { conv_dim, conv_kernel, conv_stride, .. } = config;
    let checkpoint = &builder.checkpoint;
    let fits = conv_stride.iter().try_fold(1_usize, |hop, &stride| hop.checked_mul(stride))
        == Some(HOP)
        && [conv_dim.len(), conv_kernel.len()] == [conv_stride.len(); 2]
        && config.hidden_size.checked_rem(config.num_conv_pos_embedding_groups) == Some(0)
        && config.pad_token_id < config.vocab_size;
    if !fits {
        let problem = "config.json does not describe a wav2vec2 with frames of 20 ms";
        return Err(NeuralError::in_file(folder, problem));
    }
    let (mut loaded, mut inputs) = (Vec::new(), 1);
    for (place, &outputs) in conv_dim.iter().enumerate() {
        let (size, stride) = (conv_kernel[place], conv_stride[place]);
        let [convolution, norm] = ["conv", "layer_norm"]
            .map(|part| format!("feature_extractor.conv_layers.{place}.{part}"));
        let linear = || builder.convolution(&convolution, inputs, outputs, size);
        let convolution = match (config.feat_extract_norm.as_str(), place) {
            ("layer", _) => Convolution::ThenNorm(
                linear()?,
                Box::new(builder.norm(&norm, outputs)?.with_gelu()),
            ),
            (_, 0) => Convolution::OverTime {
                weights: checkpoint
                    .values(&format!("{convolution}.weight"), &[outputs, 1, size])?,
                scale: checkpoint.values(&format!("{norm}.weight"), &[outputs])?,
                shift: checkpoint.bias(&norm, outputs)?,
            },
            _ => Convolution::Bare(linear()?),
        };
        loaded.push((convolution, Windows { size, stride }));
        inputs = outputs;
    }
    Ok((loaded, inputs))
}

/// The grouped convolution that tells each frame of its neighbours. It is stored as a direction, and
/// a length for each position.
fn positions(builder: &LayerBuilder, config: &Config) -> Result<Vec<Linear>> {
    const LAYER: &str = "encoder.pos_conv_embed.conv";
    let (width, size) = (config.hidden_size, config.num_conv_pos_embeddings);
    let checkpoint = &builder.checkpoint;
    let each = width / config.num_conv_pos_embedding_groups;
    let [length, direction] = match checkpoint.has(&format!("{LAYER}.weight_g")) {
        true => ["weight_g", "weight_v"],
        false => ["parametrizations.weight.original0", "parametrizations.weight.original1"],
    };
    let mut gains = checkpoint.values(&format!("{LAYER}.{length}"), &[1, 1, size])?;
    let mut weights = checkpoint.values(&format!("{LAYER}.{direction}"), &[width, each, size])?;
    let mut squares = vec![0.0; size];
    for row in weights.chunks_exact(size) {
        squares.iter_mut().zip(row).for_each(|(sum, &weight)| *sum += f64::from(weight).powi(2));
    }
    gains.iter_mut().zip(squares).for_each(|(gain, square)| *gain /= square.sqrt() as f32);
    for row in weights.chunks_exact_mut(size) {
        row.iter_mut().zip(&gains).for_each(|(weight, gain)| *weight *= gain);
    }
    let (weights, bias) = (by_position(&weights, each, size), checkpoint.bias(LAYER, width)?);
    let groups = weights.chunks_exact(each * each * size).zip(bias.chunks_exact(each));
    let linear =
        |(weights, bias): (_, &[f32])| Linear::of_values(&builder.engine, weights, bias.to_vec());
    Ok(groups.map(linear).collect())
}
