//! Whose account Codex runs on, and at which server.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::base::config::{AgentHomes, variable};
use crate::base::text::{self, SizeLimit};
use crate::eval::agent::TrialDirs;
use crate::eval::agent::external::{base_url, credential};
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

pub struct CodexAccount {
    /// Set where it is not OpenAI's own.
    server: Option<String>,
    query: Map<String, Value>,
    /// Each header, the variable that carries it so that it is in no file, and its value.
    headers: Vec<(String, String, String)>,
    login: Option<CodexLogin>,
}

enum CodexLogin {
    Key(String),
    Token(String),
    /// What `codex login` saved.
    Saved(PathBuf),
}

impl CodexAccount {
    pub fn find(model: &ModelId, options: &CallOptions) -> Result<Self> {
        let (address, query) = base_url(model, options, "/responses")?;
        let server = Some(address).filter(|address| address != OPENAI);
        let key = |name| credential(&[name]).map(|(_, key)| CodexLogin::Key(key));
        // A subscription comes before OPENAI_API_KEY, as in Codex, and goes to no other server.
        let subscription = || {
            let token = credential(&[TOKEN]).map(|(_, token)| CodexLogin::Token(token));
            token.or_else(|| {
                AgentHomes::find()
                    .codex?
                    .join(SAVED_LOGIN)
                    .canonicalize()
                    .ok()
                    .map(CodexLogin::Saved)
            })
        };
        let login = key(KEY)
            .or_else(|| server.is_none().then(subscription)?)
            .or_else(|| key("OPENAI_API_KEY"));
        ensure!(
            login.is_some() || server.is_some(),
            "Codex is not logged in\n\
             With a subscription, run `codex login` or set CODEX_ACCESS_TOKEN.\n\
             With an API key, set CODEX_API_KEY."
        );
        let mut given = account_headers(model.provider)?;
        for (header, name) in OWN_HEADERS {
            if let Some(value) = variable(name) {
                given.insert(header, value.trim().parse()?);
            }
        }
        let headers = given.iter().enumerate().map(|(index, (header, value))| {
            let own = OWN_HEADERS.iter().find(|(own, _)| header == own);
            let name = own.map_or_else(
                || format!("SKILLSIFT_HEADER_{index}"),
                |(_, name)| (*name).to_owned(),
            );
            Ok((header.to_string(), name, value.to_str()?.to_owned()))
        });
        Ok(Self {
            server,
            query,
            headers: headers.collect::<Result<_>>()?,
            login,
        })
    }

    pub fn is_subscription(&self) -> bool {
        match &self.login {
            Some(CodexLogin::Token(_)) => true,
            // `codex login` saves an API key in the same file.
            Some(CodexLogin::Saved(file)) => {
                let saved: Value = serde_json::from_str(
                    &text::read(file, SizeLimit::SETTINGS).unwrap_or_default(),
                )
                .unwrap_or_default();
                saved["tokens"].is_object()
                    && saved["auth_mode"]
                        .as_str()
                        .map_or(!saved["OPENAI_API_KEY"].is_string(), |mode| {
                            mode != "apikey"
                        })
            }
            _ => false,
        }
    }

    /// Its entry in `model_providers`, unless Codex's own will do.
    pub fn provider(&self) -> Option<Value> {
        let is_own = |name: &String| OWN_HEADERS.iter().any(|(_, own)| name == own);
        if self.server.is_none()
            && self.query.is_empty()
            && self.headers.iter().all(|(_, name, _)| is_own(name))
        {
            return None;
        }
        let has_key = matches!(self.login, Some(CodexLogin::Key(_)));
        let headers: Map<_, _> = self
            .headers
            .iter()
            .map(|(header, name, _)| (header.clone(), name.clone().into()))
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
        command.envs(self.headers.iter().map(|(_, name, value)| (name, value)));
        let linked = dirs.config.join(SAVED_LOGIN);
        match &self.login {
            Some(CodexLogin::Key(key)) => drop(command.env(KEY, key)),
            Some(CodexLogin::Token(token)) => drop(command.env(TOKEN, token)),
            Some(CodexLogin::Saved(file)) if !linked.exists() => link(file, &linked)?,
            _ => {}
        }
        Ok(())
    }
}

/// A refresh token works once, so a copy that refreshed it would log the user out.
fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(original, link),
        _ => std::fs::hard_link(original, link),
    }
}
