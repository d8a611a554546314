//! The name of a model as users write it: `provider/id`.

use std::fmt;
use std::str::FromStr;

use anyhow::{anyhow, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    OpenAi,
    Gemini,
    OpenRouter,
    Ollama,
    Compat,
    Local,
}

impl Provider {
    const ALL: [Self; 7] = [
        Self::Anthropic,
        Self::OpenAi,
        Self::Gemini,
        Self::OpenRouter,
        Self::Ollama,
        Self::Compat,
        Self::Local,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Gemini => "gemini",
            Self::OpenRouter => "openrouter",
            Self::Ollama => "ollama",
            Self::Compat => "compat",
            Self::Local => "local",
        }
    }

    fn named(name: &str) -> Option<Self> {
        let mut all = Self::ALL.into_iter();
        all.find(|provider| provider.name().eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelId {
    pub provider: Provider,
    /// Sent as it is, so a new model needs no new release.
    pub id: String,
}

impl ModelId {
    /// For every error about a missing or misspelt `--model`.
    pub const CHOICES: &str = "The choices for --model:
  anthropic/ID    such as anthropic/claude-opus-5-5 (ANTHROPIC_API_KEY)
  openai/ID       such as openai/gpt-6.2-sol (OPENAI_API_KEY)
  gemini/ID       such as gemini/gemini-3.8-flash (GEMINI_API_KEY)
  openrouter/ID   any model on OpenRouter (OPENROUTER_API_KEY)
  ollama/ID       a model that Ollama serves; free, unless it is :cloud
  compat/ID       any Chat Completions server, with --base-url
  local/ID        a small model in this process; free, and needs no key";

    pub fn is_local(&self) -> bool {
        self.provider == Provider::Local
    }

    /// Whether it runs on the user's own hardware, and so needs no consent.
    pub fn is_free(&self) -> bool {
        match self.provider {
            Provider::Local => true,
            Provider::Ollama => !self.has_cloud_tag(),
            _ => false,
        }
    }

    /// Ollama passes such a model's calls on to its cloud, which charges for them.
    fn has_cloud_tag(&self) -> bool {
        let id = self.id.to_lowercase();
        id.rsplit_once(':')
            .is_some_and(|(_, tag)| tag == "cloud" || tag.ends_with("-cloud"))
    }

    /// Whether it is a model of this vendor's, reached through OpenRouter.
    pub(super) fn is_resold_from(&self, vendor: &str) -> bool {
        // An alias for a vendor's latest model starts with a tilde.
        let named = self.id.trim_start_matches('~').split('/').next();
        self.provider == Provider::OpenRouter && named == Some(vendor)
    }

    pub fn has_tools(&self) -> bool {
        !self.is_local()
    }
}

impl FromStr for ModelId {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let text = text.trim();
        let (name, id) = text.split_once('/').unwrap_or((text, ""));
        let provider = Provider::named(name).ok_or_else(|| unknown_provider(text, name, id))?;
        let id = id.trim();
        if id.is_empty() || id.contains(char::is_control) {
            bail!(
                "`{}` needs a model id after the slash\n{}",
                text.escape_debug(),
                Self::CHOICES
            );
        }
        if id.split(',').skip(1).any(starts_with_a_provider) {
            bail!(
                "`{text}` names more than one model\n fix: repeat --model for each, or give `model` a list in the settings"
            );
        }
        Ok(Self {
            provider,
            id: id.to_owned(),
        })
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider.name(), self.id)
    }
}

fn starts_with_a_provider(text: &str) -> bool {
    let parts = text.trim_start().split_once('/');
    parts.is_some_and(|(name, _)| Provider::named(name).is_some())
}

fn unknown_provider(text: &str, name: &str, id: &str) -> anyhow::Error {
    let guess = match likely_meant(text, name, id) {
        Some(guess) => format!(" (did you mean `{guess}`?)"),
        None => String::new(),
    };
    anyhow!(
        "`{text}` names no known provider{guess}\n{}",
        ModelId::CHOICES
    )
}

/// Adds the provider to a bare id of a well-known family, or mends the spelling of the provider `name`.
fn likely_meant(text: &str, name: &str, id: &str) -> Option<String> {
    const FAMILIES: [(&str, &str); 3] = [
        ("claude", "anthropic"),
        ("gpt", "openai"),
        ("gemini", "gemini"),
    ];
    const MOST_TYPOS: usize = 2;

    if id.is_empty() {
        let (_, provider) = FAMILIES
            .into_iter()
            .find(|(family, _)| name.starts_with(family))?;
        return Some(format!("{provider}/{text}"));
    }
    let provider = Provider::ALL
        .into_iter()
        .find(|provider| strsim::damerau_levenshtein(provider.name(), name) <= MOST_TYPOS)?;
    Some(format!("{}/{id}", provider.name()))
}
