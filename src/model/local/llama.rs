//! The Llama network, run over several sequences at once.

use candle_core::{Device, Result, Tensor};
use candle_nn::{ops, rotary_emb};
use rayon::prelude::*;

use super::config::LlamaConfig;
use super::weights::{Matrix, Weights};

/// Each layer's keys and values for the tokens read so far, as
/// `[head, token, size]`. Clones share their storage.
#[derive(Clone, Default)]
pub struct KvCache(Vec<(Tensor, Tensor)>);

/// A sequence to advance: `tokens` follow the first `known` of `memory`.
pub struct SequenceInput<'a> {
    pub memory: KvCache,
    pub known: usize,
    pub tokens: &'a [u32],
}

struct LlamaLayer {
    attention_norm: Tensor,
    query: Matrix,
    key: Matrix,
    value: Matrix,
    output: Matrix,
    mlp_norm: Tensor,
    gate: Matrix,
    up: Matrix,
    down: Matrix,
}

pub struct Llama {
    pub config: LlamaConfig,
    embedding: Tensor,
    layers: Vec<LlamaLayer>,
    norm: Tensor,
    head: Matrix,
}

impl Llama {
    pub fn load(config: LlamaConfig, weights: &Weights) -> Result<Self> {
        let width = config.hidden_size;
        let inner = config.intermediate_size;
        let shared = config.num_key_value_heads * config.head_size();
        let layer = |index| {
            let name = |part: &str| format!("model.layers.{index}.{part}.weight");
            let norm = |part| weights.exact(width, &name(part));
            let matrix = |shape, part| weights.matrix(shape, &name(part));
            Ok(LlamaLayer {
                attention_norm: norm("input_layernorm")?,
                query: matrix((width, width), "self_attn.q_proj")?,
                key: matrix((shared, width), "self_attn.k_proj")?,
                value: matrix((shared, width), "self_attn.v_proj")?,
                output: matrix((width, width), "self_attn.o_proj")?,
                mlp_norm: norm("post_attention_layernorm")?,
                gate: matrix((inner, width), "mlp.gate_proj")?,
                up: matrix((inner, width), "mlp.up_proj")?,
                down: matrix((width, inner), "mlp.down_proj")?,
            })
        };
        let embedding = weights.exact((config.vocab_size, width), "model.embed_tokens.weight")?;
        Ok(Self {
            layers: (0..config.num_hidden_layers)
                .into_par_iter()
                .map(layer)
                .collect::<Result<_>>()?,
            norm: weights.exact(width, "model.norm.weight")?,
            head: Matrix::Exact(if config.tie_word_embeddings {
                embedding.clone()
            } else {
                weights.exact((config.vocab_size, width), "lm_head.weight")?
            }),
            embedding,
            config,
        })
    }

    /// Gives each input's longer memory and the logits of its next token.
    ///
    /// The inputs' tokens are stacked as rows of one matrix, because reading the
    /// weights is most of a step's cost and this reads them once for all.
    pub fn advance(&self, inputs: &[SequenceInput]) -> Result<Vec<(KvCache, Vec<f32>)>> {
        let eps = self.config.rms_norm_eps;
        let tokens = inputs.iter().flat_map(|input| input.tokens).copied();
        let mut rows = self
            .embedding
            .index_select(&Tensor::from_iter(tokens, &Device::Cpu)?, 0)?;
        let (cos, sin) = self.rotation(inputs)?;
        let masks = inputs.iter().map(causal_mask).collect::<Result<Vec<_>>>()?;
        let mut memories = vec![KvCache::default(); inputs.len()];

        for (depth, layer) in self.layers.iter().enumerate() {
            let normed = ops::rms_norm(&rows, &layer.attention_norm, eps)?;
            let heads = |matrix: &Matrix| {
                matrix
                    .apply(&normed)?
                    .reshape((1, rows.dim(0)?, (), self.config.head_size()))
            };
            let queries = rotary_emb::rope_thd(&heads(&layer.query)?, &cos, &sin)?;
            let keys = rotary_emb::rope_thd(&heads(&layer.key)?, &cos, &sin)?;
            let values = heads(&layer.value)?;

            let mut attended = Vec::new();
            let mut start = 0;
            for ((input, mask), memory) in inputs.iter().zip(&masks).zip(&mut memories) {
                let own = |all: &Tensor| {
                    let rows = all.squeeze(0)?.narrow(0, start, input.tokens.len())?;
                    rows.transpose(0, 1)?.contiguous()
                };
                let mut keys = own(&keys)?;
                let mut values = own(&values)?;
                if let Some((old_keys, old_values)) = input.memory.0.get(depth) {
                    keys = append(old_keys, input.known, &keys)?;
                    values = append(old_values, input.known, &values)?;
                }
                attended.push(attend(&own(&queries)?, &keys, &values, mask)?);
                memory.0.push((keys, values));
                start += input.tokens.len();
            }
            rows = (&rows + layer.output.apply(&Tensor::cat(&attended, 0)?)?)?;

            let normed = ops::rms_norm(&rows, &layer.mlp_norm, eps)?;
            let inner = (layer.gate.apply(&normed)?.silu()? * layer.up.apply(&normed)?)?;
            rows = (rows + layer.down.apply(&inner)?)?;
        }

        let lasts = inputs.iter().scan(0, |end, input| {
            *end += input.tokens.len() as u32;
            Some(*end - 1)
        });
        let lasts = rows.index_select(&Tensor::from_iter(lasts, &Device::Cpu)?, 0)?;
        let logits = self.head.apply(&ops::rms_norm(&lasts, &self.norm, eps)?)?;
        Ok(memories.into_iter().zip(logits.to_vec2()?).collect())
    }

    /// The cosines and sines that mark each row's place in its own sequence.
    fn rotation(&self, inputs: &[SequenceInput]) -> Result<(Tensor, Tensor)> {
        let pairs = self.config.head_size() / 2;
        let speeds = (0..pairs).map(|n| self.config.rope_theta.powf(-(n as f32) / pairs as f32));
        let places = inputs
            .iter()
            .flat_map(|input| input.known..input.known + input.tokens.len());
        let angles = Tensor::from_iter(places.map(|place| place as f32), &Device::Cpu)?
            .unsqueeze(1)?
            .broadcast_mul(&Tensor::from_iter(speeds, &Device::Cpu)?)?;
        Ok((angles.cos()?, angles.sin()?))
    }
}

fn append(old: &Tensor, keep: usize, new: &Tensor) -> Result<Tensor> {
    Tensor::cat(&[&old.narrow(1, 0, keep)?.contiguous()?, new], 1)
}

/// Hides from each new token the tokens after it.
fn causal_mask(input: &SequenceInput) -> Result<Tensor> {
    let new = input.tokens.len();
    let all = input.known + input.tokens.len();
    let mut mask = vec![0f32; new * all];
    for (index, row) in mask.chunks_mut(all).enumerate() {
        row[input.known + index + 1..].fill(f32::NEG_INFINITY);
    }
    Tensor::from_vec(mask, (new, all), &Device::Cpu)
}

/// Query heads that share a key head are stacked, so that no key is copied.
fn attend(queries: &Tensor, keys: &Tensor, values: &Tensor, mask: &Tensor) -> Result<Tensor> {
    let (heads, new, size) = queries.dims3()?;
    let (groups, all, _) = keys.dims3()?;
    let stacked = (queries.reshape((groups, (), size))? / (size as f64).sqrt())?;
    let scores = stacked.matmul(&keys.t()?)?.reshape((heads, new, all))?;
    let weights = ops::softmax_last_dim(&scores.broadcast_add(mask)?)?;
    let mixed = weights.reshape((groups, (), all))?.matmul(values)?;
    mixed
        .reshape((heads, new, size))?
        .transpose(0, 1)?
        .reshape((new, heads * size))
}
