//! Where each provider is reached, and with which key.

use anyhow::{Context, bail};
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};

use super::{Options, Provider, Spec};
use crate::text::secrets;

/// Still served, and unlike its successor known to every gateway.
const ANTHROPIC_VERSION: &str = "2023-06-01";

fn variable(name: &str) -> Option<String> {
    crate::config::variable(name).map(|value| value.trim().to_owned())
}

/// The variables that may hold a provider's key, in the order they are tried.
pub fn key_variables(provider: Provider) -> &'static [&'static str] {
    match provider {
        Provider::Anthropic => &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        Provider::OpenAi => &["OPENAI_API_KEY"],
        Provider::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        Provider::OpenRouter => &["OPENROUTER_API_KEY"],
        Provider::Compat => &["SKILLSIFT_API_KEY"],
        Provider::Ollama | Provider::Local => &[],
    }
}

/// The address that calls are posted to.
pub fn url(spec: &Spec, options: &Options) -> anyhow::Result<Url> {
    const CHAT: &str = "/chat/completions";
    let from = |name, default: &str| Some(variable(name).unwrap_or_else(|| default.to_owned()));
    let (usual, path) = match spec.provider {
        Provider::Anthropic => (from("ANTHROPIC_BASE_URL", "https://api.anthropic.com"), "/v1/messages"),
        Provider::OpenAi => (from("OPENAI_BASE_URL", "https://api.openai.com/v1"), "/responses"),
        Provider::Gemini => (Some("https://generativelanguage.googleapis.com/v1beta/openai".into()), CHAT),
        Provider::OpenRouter => (from("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"), CHAT),
        Provider::Ollama => (Some(ollama_base(variable("OLLAMA_HOST").as_deref())), CHAT),
        Provider::Compat => (None, CHAT),
        Provider::Local => bail!("{spec} has no address"),
    };
    let base = options
        .base_url
        .clone()
        .or(usual)
        .with_context(|| format!("{spec} needs its server's address, as in --base-url http://localhost:8080/v1"))?;
    // The text is not repeated, since it may hold a password.
    let mut url = Url::parse(base.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .with_context(|| format!("the base URL for {spec} must be a URL that starts with http:// or https://"))?;
    let given = url.path().trim_end_matches('/');
    let mut root = given.strip_suffix(path).unwrap_or(given);
    if spec.provider == Provider::Anthropic {
        root = root.strip_suffix("/v1").unwrap_or(root);
    }
    url.set_path(&format!("{root}{path}"));
    if let Some(password) = url.password() {
        secrets::remember(password);
    }
    Ok(url)
}

/// Ollama's own variable may leave out the scheme, the port or both.
fn ollama_base(host: Option<&str>) -> String {
    let host = host.unwrap_or("localhost").trim_end_matches('/');
    let host = host.replace("0.0.0.0", "127.0.0.1");
    if host.contains("://") {
        format!("{}/v1", host.trim_end_matches("/v1"))
    } else if host.contains(':') && !host.ends_with(']') {
        format!("http://{host}/v1")
    } else {
        format!("http://{host}:11434/v1")
    }
}

/// The address without its user, password and query, which may be secret.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// The headers of every call. A missing key is an error where one is needed.
pub fn headers(spec: &Spec) -> anyhow::Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if spec.provider == Provider::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    if spec.provider == Provider::OpenAi {
        for (header, name) in [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")] {
            if let Some(value) = variable(name) {
                headers.insert(header, header_value(name, &value)?);
            }
        }
    }
    let names = key_variables(spec.provider);
    match names.iter().find_map(|name| Some((*name, variable(name)?))) {
        Some((name, key)) => {
            secrets::remember(&key);
            let (header, value) = match name {
                "ANTHROPIC_API_KEY" => ("x-api-key", key),
                _ => ("authorization", format!("Bearer {key}")),
            };
            headers.insert(header, header_value(name, &value)?);
        }
        None if names.is_empty() || spec.provider == Provider::Compat => {}
        None => bail!(
            "{spec} needs a key: set {} in the environment\n\
             Without a key, --dry-run still shows the cost, and local/ models run.",
            names[0]
        ),
    }
    Ok(headers)
}

fn header_value(name: &str, text: &str) -> anyhow::Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text)
        .ok()
        .filter(|_| text.is_ascii())
        .with_context(|| format!("{name} holds a line break or another character that no key has; copy it again"))?;
    value.set_sensitive(true);
    Ok(value)
}
