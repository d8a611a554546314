//! One weight matrix, as published or rounded to four bits.

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{Module, Result, Tensor};

pub enum Matrix {
    Exact(Tensor),
    Rounded(QMatMul),
}

impl Matrix {
    /// Stays exact if its rows do not divide into four-bit blocks.
    pub fn new(weights: Tensor, round: bool) -> Result<Self> {
        let format = GgmlDType::Q4K;
        if round && weights.dim(1)?.is_multiple_of(format.block_size()) {
            QMatMul::from_qtensor(QTensor::quantize(&weights, format)?).map(Self::Rounded)
        } else {
            Ok(Self::Exact(weights))
        }
    }

    /// `rows × selfᵀ`.
    pub fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        match self {
            // Turned around because that is faster with few rows, as when writing.
            Self::Exact(weights) => weights.matmul(&rows.t()?)?.t()?.contiguous(),
            Self::Rounded(weights) => weights.forward(rows),
        }
    }
}
