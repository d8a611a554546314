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
use std::io::Write;
use std::rc::Rc;
use std::sync::mpsc;

use anyhow::Result;
use async_trait::async_trait;
use tokio::sync::oneshot;

use super::{Model, Options, Reply, Request};
use crate::record::Failure;
use crate::text::terminal::{BARS, safe, wrap};
use source::Source;
use worker::Job;

pub use source::identity;

/// Checks the name and no more. The first call downloads and loads the model, so a run that makes
/// no call does neither.
pub fn open(id: &str, options: &Options) -> Result<Rc<dyn Model>> {
    let temperature = options.temperature.map_or(sampling::USUAL_TEMPERATURE, |asked| asked as f32);
    Ok(Rc::new(Local { source: Source::find(id, &options.private_dir)?, temperature, jobs: OnceCell::new() }))
}

struct Local {
    source: Source,
    temperature: f32,
    jobs: OnceCell<mpsc::Sender<Job>>,
}

#[async_trait(?Send)]
impl Model for Local {
    async fn call(&self, request: &Request) -> Result<Reply, Failure> {
        let (done, reply) = oneshot::channel();
        let job =
            Job { turns: chat::turns(request)?, max_tokens: request.max_tokens as usize, seed: request.seed, done };
        let jobs = self.jobs.get_or_init(|| worker::spawn(self.source.clone(), self.temperature));
        let crashed = || Failure::Stop("the local model crashed".to_owned());
        jobs.send(job).map_err(|_| crashed())?;
        reply.await.map_err(|_| crashed())?
    }
}

/// Explains a long wait, on stderr.
fn note(text: &str) {
    let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{}", wrap(&safe(text))));
}
