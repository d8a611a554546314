//! Keeps the replies that could be used, so that the same prompt is paid for once.

use std::path::Path;

use anyhow::Result;

use super::{Asker, Prompt};
use crate::base::record::TrialError;
use crate::base::text;
use crate::eval::ModelSettings;
use crate::eval::results::Cache;

const SLOT: &str = "reply";

pub struct ReplyCache {
    cache: Cache,
    /// All that decides how the model answers.
    answerer: String,
}

impl ReplyCache {
    /// With `fresh`, no earlier command's reply is found. A dry run touches nothing on disk.
    pub fn open(model: &ModelSettings, private: &Path, fresh: bool) -> Result<Self> {
        let cache = Cache::new(private, fresh);
        if !model.dry_run {
            cache.prepare()?;
        }
        let answerer = match model.model {
            Some(_) => model.answerer(None)?.identity(),
            None => String::new(),
        };
        Ok(Self { cache, answerer })
    }

    pub fn has(&self, prompt: &Prompt) -> bool {
        self.find(prompt, |_| Ok(())).is_some()
    }

    /// What `read` makes of the reply that is kept. One that cannot be read is as good as none.
    pub fn find<T>(&self, prompt: &Prompt, read: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        let hit = self.cache.get::<String>(&self.key(prompt), SLOT).ok()??;
        read(&hit.value).ok()
    }

    /// As `Asker::ask`, unless the reply is kept.
    pub async fn ask<T>(
        &self,
        asker: &Asker,
        prompt: &Prompt,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, TrialError> {
        if let Some(value) = self.find(prompt, &read) {
            return Ok(value);
        }
        let with_text = |reply: &str| read(reply).map(|value| (value, reply.to_owned()));
        let (value, reply) = asker.ask(prompt, with_text).await?;
        match self.cache.put(&self.key(prompt), SLOT, &reply) {
            Ok(()) => Ok(value),
            Err(error) => Err(TrialError::Stop(format!("{error:#}"))),
        }
    }

    fn key(&self, prompt: &Prompt) -> String {
        text::digest(["asked", &self.answerer, &prompt.system, &prompt.user].join("\0"))
    }
}
