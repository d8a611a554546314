//! Reads a model's weights, as published or rounded to four bits.

use std::collections::HashMap;
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use candle_core::quantized::{GgmlDType, QMatMul, QTensor, gguf_file};
use candle_core::{DType, Device, Module, Result, Shape, Tensor};
use candle_nn::VarBuilder;

const ROUNDED: GgmlDType = GgmlDType::Q4K;

pub enum Matrix {
    Exact(Tensor),
    Rounded(QMatMul),
}

impl Matrix {
    /// `rows × selfᵀ`.
    pub fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        match self {
            // Turned around because that is faster with few rows, as when writing.
            Self::Exact(weights) => weights.matmul(&rows.t()?)?.t()?.contiguous(),
            Self::Rounded(weights) => weights.forward(rows),
        }
    }
}

pub struct Weights {
    file: VarBuilder<'static>,
    round: bool,
    /// The matrices rounded so far, by this run or an earlier one.
    rounded: Mutex<HashMap<String, Arc<QTensor>>>,
}

impl Weights {
    pub fn open(path: &Path, round: bool) -> Result<Self> {
        // SAFETY: the map lives only while the weights are copied out of it, and a download is
        // renamed into place, never written there.
        let file =
            unsafe { VarBuilder::from_mmaped_safetensors(&[path], DType::F32, &Device::Cpu)? };
        Ok(Self {
            file,
            round,
            rounded: Mutex::default(),
        })
    }

    pub fn exact(&self, shape: impl Into<Shape>, name: &str) -> Result<Tensor> {
        self.file.get(shape, name)
    }

    /// Stays exact if its rows do not divide into four-bit blocks.
    pub fn matrix(&self, shape: (usize, usize), name: &str) -> Result<Matrix> {
        if !self.round || !shape.1.is_multiple_of(ROUNDED.block_size()) {
            return self.exact(shape, name).map(Matrix::Exact);
        }
        let known = self.rounded().get(name).cloned();
        let matrix = match known {
            Some(matrix) => matrix,
            None => Arc::new(QTensor::quantize(&self.exact(shape, name)?, ROUNDED)?),
        };
        self.rounded().insert(name.to_owned(), matrix.clone());
        QMatMul::from_arc(matrix).map(Matrix::Rounded)
    }

    /// Takes up what `save_rounded` wrote: all of it, or on an error none.
    pub fn restore_rounded(&self, path: &Path) -> Result<()> {
        let mut file = BufReader::new(std::fs::File::open(path)?);
        let content = gguf_file::Content::read(&mut file)?;
        let read = |name: &String| {
            Ok((
                name.clone(),
                Arc::new(content.tensor(&mut file, name, &Device::Cpu)?),
            ))
        };
        *self.rounded() = content
            .tensor_infos
            .keys()
            .map(read)
            .collect::<Result<_>>()?;
        Ok(())
    }

    pub fn save_rounded(&self, path: &Path) -> anyhow::Result<()> {
        let rounded = self.rounded();
        let matrices: Vec<_> = rounded
            .iter()
            .map(|(name, matrix)| (name.as_str(), &**matrix))
            .collect();
        // One fixed name, so that killed runs do not pile up large files.
        let part = path.with_extension("part");
        let mut file = BufWriter::new(std::fs::File::create(&part)?);
        gguf_file::write(&mut file, &[], &matrices)?;
        file.flush()?;
        file.get_ref().sync_data()?;
        Ok(std::fs::rename(part, path)?)
    }

    fn rounded(&self) -> std::sync::MutexGuard<'_, HashMap<String, Arc<QTensor>>> {
        self.rounded
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_matrix_is_close_to_the_exact_one_and_comes_back_from_disk() {
        let dir = tempfile::tempdir().unwrap();
        let [real, zeros, saved] = ["real", "zeros", "saved"].map(|name| dir.path().join(name));
        let values = Tensor::arange(0f32, 8192.0, &Device::Cpu)
            .unwrap()
            .sin()
            .unwrap()
            .reshape((32, 256))
            .unwrap();
        values.save_safetensors("w", &real).unwrap();
        values
            .zeros_like()
            .unwrap()
            .save_safetensors("w", &zeros)
            .unwrap();
        let product = |weights: &Weights| {
            weights
                .matrix((32, 256), "w")
                .unwrap()
                .apply(&values.narrow(0, 0, 1).unwrap())
                .unwrap()
        };
        let product = |weights| product(weights).to_vec2::<f32>().unwrap().remove(0);

        let exact = Weights::open(&real, false).unwrap();
        let rounding = Weights::open(&real, true).unwrap();
        let exact = product(&exact);
        let rounded = product(&rounding);
        assert!(exact != rounded && exact.iter().zip(&rounded).all(|(a, b)| (a - b).abs() < 5.0));

        rounding.save_rounded(&saved).unwrap();
        let restored = Weights::open(&zeros, true).unwrap();
        restored.restore_rounded(&saved).unwrap();
        assert_eq!(product(&restored), rounded);

        std::fs::write(&saved, &std::fs::read(&saved).unwrap()[..1000]).unwrap();
        assert!(restored.restore_rounded(&saved).is_err());
    }
}
