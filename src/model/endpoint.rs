//! Where each provider is reached, and with which key.

use std::net::Ipv6Addr;

use anyhow::{Context, bail};
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

use super::{CallOptions, ModelId, Provider};
use crate::base::text::secrets;

/// Still served, and unlike its successor known to every gateway.
const ANTHROPIC_VERSION: &str = "2023-06-01";
const OLLAMA_PORT: u16 = 11434;
/// A header with one of these in its name holds a secret.
const SECRET_HEADER_WORDS: [&str; 4] = ["auth", "key", "token", "secret"];

fn variable(name: &str) -> Option<String> {
    crate::base::config::variable(name).map(|value| value.trim().to_owned())
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{model} needs a key: set {variable} in the environment\n\
     Without a key, --dry-run still shows the cost, and local/ models run."
)]
pub struct MissingKey {
    model: String,
    variable: &'static str,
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

/// The variable that holds a provider's key, or else the one that should.
pub fn key_variable(provider: Provider) -> Option<&'static str> {
    let names = key_variables(provider);
    names
        .iter()
        .find(|name| variable(name).is_some())
        .or(names.first())
        .copied()
}

/// The address that calls are posted to.
pub fn url(model: &ModelId, options: &CallOptions) -> anyhow::Result<Url> {
    const CHAT: &str = "/chat/completions";
    let path = match model.provider {
        Provider::Anthropic => "/v1/messages",
        Provider::OpenAi => "/responses",
        Provider::Ollama => "/api/chat",
        Provider::Gemini | Provider::OpenRouter | Provider::Compat => CHAT,
        Provider::Local => bail!("{model} has no address"),
    };
    let usual = usual_base(model.provider);
    let base = options.base_url.clone().or(usual).with_context(|| {
        format!("{model} needs its server's address, as in --base-url http://localhost:8080/v1")
    })?;
    // The text is not repeated, since it may hold a password.
    let mut url = Url::parse(base.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .with_context(|| {
            format!("the base URL for {model} must be a URL that starts with http:// or https://")
        })?;
    let given = url.path().trim_end_matches('/');
    let mut root = given.strip_suffix(path).unwrap_or(given);
    if model.provider == Provider::Ollama {
        root = root.strip_suffix(CHAT).unwrap_or(root);
    }
    if matches!(model.provider, Provider::Anthropic | Provider::Ollama) {
        root = root.strip_suffix("/v1").unwrap_or(root);
    }
    url.set_path(&format!("{root}{path}"));
    if let Some(password) = url.password() {
        secrets::remember(password);
    }
    Ok(url)
}

/// The base URL when `--base-url` gives none.
fn usual_base(provider: Provider) -> Option<String> {
    let variable_or = |name, default: &str| variable(name).unwrap_or_else(|| default.to_owned());
    let base = match provider {
        Provider::Anthropic => variable_or("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
        Provider::OpenAi => variable_or("OPENAI_BASE_URL", "https://api.openai.com/v1"),
        Provider::Gemini => "https://generativelanguage.googleapis.com/v1beta/openai".to_owned(),
        Provider::OpenRouter => variable_or("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"),
        Provider::Ollama => ollama_base(variable("OLLAMA_HOST").as_deref()),
        Provider::Compat | Provider::Local => return None,
    };
    Some(base)
}

/// The base URL for `OLLAMA_HOST`, which may leave out the scheme, the host or the port.
fn ollama_base(variable: Option<&str>) -> String {
    let given = variable
        .unwrap_or_default()
        .trim_matches(['"', '\''])
        .trim_end_matches('/')
        .trim_end_matches("/v1");
    let (scheme, rest) = match given.split_once("://") {
        Some((scheme, rest)) => (Some(scheme), rest),
        None => (None, given),
    };
    let (address, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let address = match address.parse::<Ipv6Addr>() {
        Ok(ip) => format!("[{ip}]"),
        Err(_) => address.to_owned(),
    };
    let (host, port) = match address.rsplit_once(':') {
        // A colon between brackets is part of an IPv6 address.
        Some((host, port)) if !address.ends_with(']') => (host, format!(":{port}")),
        _ if scheme.is_some() => (&*address, String::new()),
        _ => (&*address, format!(":{OLLAMA_PORT}")),
    };
    // The server reads the same variable, where these mean every interface.
    let host = match host {
        "" => "localhost",
        "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        host => host,
    };
    format!("{}://{host}{port}{path}", scheme.unwrap_or("http"))
}

/// The headers of every call. A missing key is an error where one is needed.
pub fn headers(model: &ModelId) -> anyhow::Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if model.provider == Provider::Anthropic {
        headers.insert(
            "anthropic-version",
            HeaderValue::from_static(ANTHROPIC_VERSION),
        );
    }
    if let Some(name) = key_variable(model.provider) {
        if let Some(key) = variable(name) {
            secrets::remember(&key);
            let (header, value) = match name {
                "ANTHROPIC_API_KEY" => ("x-api-key", key),
                _ => ("authorization", format!("Bearer {key}")),
            };
            headers.insert(header, header_value(name, &value)?);
        } else if model.provider != Provider::Compat {
            bail!(MissingKey {
                model: model.to_string(),
                variable: name
            });
        }
    }
    headers.extend(account_headers(model.provider)?);
    Ok(headers)
}

/// What an account or a gateway needs beside the key, from the variables that the vendors' SDKs read.
pub fn account_headers(provider: Provider) -> anyhow::Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    if provider == Provider::OpenAi {
        for (header, name) in [
            ("openai-organization", "OPENAI_ORG_ID"),
            ("openai-project", "OPENAI_PROJECT_ID"),
        ] {
            if let Some(value) = variable(name) {
                headers.insert(header, header_value(name, &value)?);
            }
        }
    }
    let name = match provider {
        Provider::Anthropic => "ANTHROPIC_CUSTOM_HEADERS",
        Provider::OpenAi => "OPENAI_CUSTOM_HEADERS",
        _ => return Ok(headers),
    };
    let custom = variable(name).unwrap_or_default();
    for (header, value) in custom.lines().filter_map(|line| line.split_once(':')) {
        let header = HeaderName::try_from(header.trim())
            .with_context(|| format!("{name} must have one `Name: value` on each line"))?;
        // Hiding every value would take a team's name out of the answers too.
        if SECRET_HEADER_WORDS
            .iter()
            .any(|word| header.as_str().contains(word))
        {
            secrets::remember(value.trim().trim_start_matches("Bearer "));
        }
        headers.insert(header, header_value(name, value.trim())?);
    }
    Ok(headers)
}

fn header_value(name: &str, text: &str) -> anyhow::Result<HeaderValue> {
    let mut value = match HeaderValue::from_str(text) {
        Ok(value) if text.is_ascii() => value,
        _ => bail!("{name} holds a line break or another character that no key has; copy it again"),
    };
    value.set_sensitive(true);
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::ollama_base;

    #[test]
    fn the_host_is_read_as_ollama_reads_it() {
        assert_eq!(ollama_base(None), "http://localhost:11434");
        for (host, url) in [
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":8080", "http://localhost:8080"),
            ("'box:8080'", "http://box:8080"),
            ("box/ollama", "http://box:11434/ollama"),
            ("https://box/v1/", "https://box"),
            ("http://10.0.0.0:11434", "http://10.0.0.0:11434"),
            ("::1", "http://[::1]:11434"),
            ("[::]:8080", "http://[::1]:8080"),
        ] {
            assert_eq!(ollama_base(Some(host)), url);
        }
    }
}
