//! Whose account Codex runs on, and at which server.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::base::config::{AgentHomes, variable};
use crate::base::text::{self, SizeLimit};
use crate::eval::agent::TrialDirs;
use crate::eval::agent::external::{BaseUrl, base_url, credential};
use crate::model::{CallOptions, ModelId, account_headers};

const OPENAI: &str = "https://api.openai.com/v1";
const KEY: &str = "CODEX_API_KEY";
const TOKEN: &str = "CODEX_ACCESS_TOKEN";
const SAVED_LOGIN: &str = "auth.json";
/// Codex's own names for two headers, which the SDKs call OPENAI_ORG_ID and OPENAI_PROJECT_ID.
const OWN_HEADERS: [(&str, &str); 2] = [
    ("openai-organization", "OPENAI_ORGANIZATION"),
    ("openai-project", "OPENAI_PROJECT"),
];

/// Codex reads a header's value from a variable, so that it is in no file.
struct Header {
    name: String,
    variable: String,
    value: String,
}

enum CodexLogin {
    Key(String),
    Token(String),
    /// What `codex login` saved.
    Saved(PathBuf),
}

impl CodexLogin {
    fn key_in(variable: &'static str) -> Option<Self> {
        let (_, key) = credential(&[variable])?;
        Some(Self::Key(key))
    }

    fn subscription() -> Option<Self> {
        if let Some((_, token)) = credential(&[TOKEN]) {
            return Some(Self::Token(token));
        }
        let file = AgentHomes::find().codex?.join(SAVED_LOGIN);
        file.canonicalize().ok().map(Self::Saved)
    }
}

pub struct CodexAccount {
    /// Set where it is not OpenAI's own.
    server: Option<String>,
    query: Map<String, Value>,
    headers: Vec<Header>,
    login: Option<CodexLogin>,
}

impl CodexAccount {
    pub fn find(model: &ModelId, options: &CallOptions) -> Result<Self> {
        let BaseUrl { address, query } = base_url(model, options, "/responses")?;
        let server = if address == OPENAI {
            None
        } else {
            Some(address)
        };

        let mut login = CodexLogin::key_in(KEY);
        // A subscription comes before OPENAI_API_KEY, as in Codex, and goes to no other server.
        if login.is_none() && server.is_none() {
            login = CodexLogin::subscription();
        }
        if login.is_none() {
            login = CodexLogin::key_in("OPENAI_API_KEY");
        }
        ensure!(
            login.is_some() || server.is_some(),
            "Codex is not logged in\n\
             With a subscription, run `codex login` or set CODEX_ACCESS_TOKEN.\n\
             With an API key, set CODEX_API_KEY."
        );
        Ok(Self {
            server,
            query,
            headers: headers(model)?,
            login,
        })
    }

    pub fn is_subscription(&self) -> bool {
        match &self.login {
            Some(CodexLogin::Token(_)) => true,
            Some(CodexLogin::Saved(file)) => holds_subscription(file),
            _ => false,
        }
    }

    /// Its entry in `model_providers`, unless Codex's own will do.
    pub fn provider(&self) -> Option<Value> {
        let is_own = |name: &String| OWN_HEADERS.iter().any(|(_, own)| name == own);
        if self.server.is_none()
            && self.query.is_empty()
            && self.headers.iter().all(|header| is_own(&header.variable))
        {
            return None;
        }
        let has_key = matches!(self.login, Some(CodexLogin::Key(_)));
        let headers: Map<_, _> = self
            .headers
            .iter()
            .map(|header| (header.name.clone(), header.variable.clone().into()))
            .collect();
        Some(json!({
            "name": "given",
            "base_url": self.server,
            "query_params": Some(&self.query).filter(|query| !query.is_empty()),
            "env_http_headers": headers,
            "wire_api": "responses",
            "env_key": has_key.then_some(KEY),
            "requires_openai_auth": self.login.is_some() && !has_key,
            // Each stream retry makes its own request retries, so two of each would be nine tries.
            "request_max_retries": 0,
            "stream_max_retries": 2,
        }))
    }

    /// The user's own file, which Codex rewrites when it refreshes the login.
    pub fn saved_login(&self) -> Option<&Path> {
        match &self.login {
            Some(CodexLogin::Saved(file)) => Some(file),
            _ => None,
        }
    }

    pub fn log_in(&self, command: &mut Command, dirs: &TrialDirs) -> std::io::Result<()> {
        for header in &self.headers {
            command.env(&header.variable, &header.value);
        }
        let linked = dirs.config.join(SAVED_LOGIN);
        match &self.login {
            Some(CodexLogin::Key(key)) => {
                command.env(KEY, key);
            }
            Some(CodexLogin::Token(token)) => {
                command.env(TOKEN, token);
            }
            Some(CodexLogin::Saved(file)) if !linked.exists() => link(file, &linked)?,
            _ => {}
        }
        Ok(())
    }
}

fn headers(model: &ModelId) -> Result<Vec<Header>> {
    let mut given = account_headers(model.provider)?;
    for (header, name) in OWN_HEADERS {
        if let Some(value) = variable(name) {
            given.insert(header, value.trim().parse()?);
        }
    }
    let mut headers = Vec::new();
    for (index, (name, value)) in given.iter().enumerate() {
        let variable = match OWN_HEADERS.iter().find(|(own, _)| name == own) {
            Some((_, variable)) => (*variable).to_owned(),
            None => format!("SKILLSIFT_HEADER_{index}"),
        };
        headers.push(Header {
            name: name.to_string(),
            variable,
            value: value.to_str()?.to_owned(),
        });
    }
    Ok(headers)
}

/// `codex login` saves a subscription and an API key in the same file.
fn holds_subscription(file: &Path) -> bool {
    let source = text::read(file, SizeLimit::SETTINGS).unwrap_or_default();
    let saved: Value = serde_json::from_str(&source).unwrap_or_default();
    let uses_key = match saved["auth_mode"].as_str() {
        Some(mode) => mode == "apikey",
        None => saved["OPENAI_API_KEY"].is_string(),
    };
    saved["tokens"].is_object() && !uses_key
}

/// A refresh token works once, so a copy that refreshed it would log the user out.
fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(original, link),
        _ => std::fs::hard_link(original, link),
    }
}
