//! `local/`: a small open model that runs in this process.

mod catalog;
mod chat;
mod config;
mod download;
mod engine;
mod llama;
mod prefixes;
mod sampling;
mod source;
mod weights;
mod worker;

use std::cell::OnceCell;
use std::sync::mpsc;

use anyhow::Result;
use tokio::sync::oneshot;

use super::{CallOptions, ModelReply, ModelRequest};
use crate::base::record::TrialError;
use source::WeightsSource;
use worker::GenerationJob;

pub use source::identity;

pub struct LocalModel {
    source: WeightsSource,
    temperature: f32,
    jobs: OnceCell<mpsc::Sender<GenerationJob>>,
}

impl LocalModel {
    /// Checks the name and no more: a run that makes no call neither downloads nor loads the model.
    pub fn open(id: &str, options: &CallOptions) -> Result<Self> {
        let temperature = options
            .temperature
            .map_or(sampling::USUAL_TEMPERATURE, |asked| asked as f32);
        Ok(Self {
            source: WeightsSource::find(id, &options.private_dir)?,
            temperature,
            jobs: OnceCell::new(),
        })
    }

    pub async fn call(&self, request: &ModelRequest) -> Result<ModelReply, TrialError> {
        let (done, reply) = oneshot::channel();
        let job = GenerationJob {
            turns: chat::turns(request)?,
            max_tokens: request.max_tokens as usize,
            seed: request.seed,
            done,
        };
        let jobs = self
            .jobs
            .get_or_init(|| worker::spawn(self.source.clone(), self.temperature));
        let crashed = || TrialError::Stop("the local model crashed".to_owned());
        jobs.send(job).map_err(|_| crashed())?;
        reply.await.map_err(|_| crashed())?
    }
}
