//! The thread that loads the model and serves every call to it.

use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::Result;
use tokio::sync::oneshot;

use super::chat::ChatTemplate;
use super::engine::{InferenceEngine, Sequence};
use super::source::WeightsSource;
use crate::base::record::{Spent, Tokens, TrialError};
use crate::model::ModelReply;

type GenerationResult = oneshot::Sender<Result<ModelReply, TrialError>>;

pub struct GenerationJob {
    pub turns: Vec<String>,
    pub max_tokens: usize,
    pub seed: u64,
    pub done: GenerationResult,
}

/// The thread ends when the sender is dropped.
pub fn spawn(source: WeightsSource, temperature: f32) -> Sender<GenerationJob> {
    let (sender, jobs) = mpsc::channel::<GenerationJob>();
    std::thread::spawn(move || {
        let mut active = Vec::new();
        if let Err(error) =
            Worker::load(&source, temperature).and_then(|worker| worker.serve(&jobs, &mut active))
        {
            for done in active
                .into_iter()
                .map(|(_, done)| done)
                .chain(jobs.iter().map(|job| job.done))
            {
                let _ = done.send(Err(TrialError::Stop(format!("{error:#}"))));
            }
        }
    });
    sender
}

struct Worker {
    chat: ChatTemplate,
    engine: InferenceEngine,
    context: usize,
}

impl Worker {
    fn load(source: &WeightsSource, temperature: f32) -> Result<Self> {
        let (chat, network) = source.load()?;
        let context = network.config.max_position_embeddings;
        Ok(Self {
            engine: InferenceEngine::new(network, chat.end_token, temperature),
            chat,
            context,
        })
    }

    /// A call joins the others at the next step, so none waits for a long answer to end.
    fn serve(
        mut self,
        jobs: &Receiver<GenerationJob>,
        active: &mut Vec<(Sequence, GenerationResult)>,
    ) -> Result<()> {
        loop {
            let first = if active.is_empty() {
                let Ok(job) = jobs.recv() else { return Ok(()) };
                Some(job)
            } else {
                None
            };
            for job in first.into_iter().chain(jobs.try_iter()) {
                match self.start(&job) {
                    Ok(sequence) => active.push((sequence, job.done)),
                    Err(failure) => drop(job.done.send(Err(failure))),
                }
            }
            active.retain(|(_, done)| !done.is_closed());
            for (sequence, _) in active.iter_mut() {
                self.engine.draw(sequence);
            }
            for (sequence, done) in active.extract_if(.., |(sequence, _)| sequence.is_done()) {
                let _ = done.send(self.reply(&sequence));
            }
            if !active.is_empty() {
                self.engine
                    .step(active.iter().map(|(sequence, _)| sequence))?;
            }
        }
    }

    fn start(&self, job: &GenerationJob) -> Result<Sequence, TrialError> {
        let prompt = self
            .chat
            .encode(&job.turns)
            .map_err(|error| TrialError::Error(error.to_string()))?;
        if prompt.len() >= self.context {
            return Err(TrialError::Error(format!(
                "the prompt has {} tokens and this model holds {}: shorten it, or use a larger model",
                prompt.len(),
                self.context
            )));
        }
        let max_tokens = job.max_tokens.min(self.context - prompt.len());
        Ok(Sequence::new(prompt, max_tokens, job.seed))
    }

    fn reply(&self, sequence: &Sequence) -> Result<ModelReply, TrialError> {
        let input = sequence.prompt_len() as u64;
        let output = sequence.answer().len() as u64;
        Ok(ModelReply {
            text: self
                .chat
                .decode(sequence.answer())
                .map_err(|error| TrialError::Error(error.to_string()))?,
            cut: sequence.is_cut(),
            spent: Spent::call(
                Tokens {
                    input,
                    output,
                    ..Tokens::default()
                },
                Some(0.0),
            ),
            ..ModelReply::default()
        })
    }
}
