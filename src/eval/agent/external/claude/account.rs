//! Whose account Claude Code runs on, and the settings that it would pass over in silence.

use anyhow::{Context, Result, bail, ensure};

use crate::base::config::{AgentHomes, variable};
use crate::base::text::{self, SizeLimit};
use crate::eval::agent::external::{BaseUrl, base_url, credential};
use crate::model::{CallOptions, ModelId};

const SUBSCRIPTION: &str = "CLAUDE_CODE_OAUTH_TOKEN";
/// In the order in which Claude Code prefers them.
const LOGINS: [&str; 3] = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", SUBSCRIPTION];
const HEADERS: &str = "ANTHROPIC_CUSTOM_HEADERS";
const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

/// What follows `CLAUDE_CODE_USE_`, and the address that takes a key in its place.
const CLOUDS: [(&str, Option<&str>); 6] = [
    (
        "BEDROCK",
        Some("https://bedrock-runtime.REGION.amazonaws.com/anthropic"),
    ),
    (
        "MANTLE",
        Some("https://bedrock-mantle.REGION.api.aws/anthropic"),
    ),
    (
        "ANTHROPIC_AWS",
        Some("https://aws-external-anthropic.REGION.api.aws"),
    ),
    (
        "FOUNDRY",
        Some("https://NAME.services.ai.azure.com/anthropic"),
    ),
    ("VERTEX", None),
    ("ANTHROPIC_GOOGLE_CLOUD", None),
];

pub fn uses_subscription() -> bool {
    credential(&LOGINS).is_some_and(|(name, _)| name == SUBSCRIPTION)
}

/// The variables that take Claude Code to the user's account.
pub fn variables(model: &ModelId, options: &CallOptions) -> Result<Vec<(&'static str, String)>> {
    refuse_clouds()?;
    let login = credential(&LOGINS).context(
        "Claude Code is not logged in for trials, which each get an empty config dir\n\
         With a subscription, run `claude setup-token` and set CLAUDE_CODE_OAUTH_TOKEN.\n\
         With an API key, set ANTHROPIC_API_KEY.",
    )?;
    let BaseUrl { address, query } = base_url(model, options, "/v1/messages")?;
    ensure!(
        query.is_empty(),
        "Claude Code cannot send a query in the base URL; leave it out, or use --agent builtin"
    );
    // Reading them checks them, and hides the keys among them.
    crate::model::account_headers(model.provider)?;
    let mut variables = vec![login, ("ANTHROPIC_BASE_URL", address)];
    if let Some(headers) = variable(HEADERS) {
        variables.push((HEADERS, headers));
    }
    Ok(variables)
}

/// Trials do not get these settings, so they would be billed to whichever other key is at hand.
fn refuse_clouds() -> Result<()> {
    let file = AgentHomes::find()
        .claude
        .map(|home| home.join("settings.json"));
    let saved = file.and_then(|file| text::read(&file, SizeLimit::SETTINGS).ok());
    let saved: serde_json::Value =
        serde_json::from_str(&saved.unwrap_or_default()).unwrap_or_default();
    for (cloud, address) in CLOUDS {
        let name = format!("CLAUDE_CODE_USE_{cloud}");
        let value = variable(&name).unwrap_or_else(|| saved["env"][&name].to_string());
        if is_switched_on(&value) {
            let way = match address {
                Some(address) => format!("put that cloud's API key in ANTHROPIC_API_KEY, and add --base-url {address}"),
                None => "use an Anthropic key or subscription, or --base-url with a gateway to that cloud".to_owned(),
            };
            bail!(
                "{name} is set, but trials cannot use that login, and another account would be billed\n fix: set {name}=0 for this command; then {way}"
            );
        }
    }
    Ok(())
}

/// `value` is that of a variable, or a setting in JSON's spelling.
fn is_switched_on(value: &str) -> bool {
    let word = value.trim_matches(['"', ' ']).to_lowercase();
    matches!(word.as_str(), "1" | "true" | "yes" | "on")
}

/// Claude Code runs a level that it or the model lacks at another, with no warning.
pub fn check_effort(model: &str, effort: &str) -> Result<()> {
    let levels = effort_levels(model);
    ensure!(
        !levels.is_empty(),
        "Claude Code would ignore --effort on {model}; leave it out"
    );
    ensure!(
        levels.contains(&effort),
        "Claude Code would ignore --effort {effort} on {model}; it takes {}",
        levels.join(", ")
    );
    Ok(())
}

fn effort_levels(model: &str) -> &'static [&'static str] {
    let is_among = |families: &[&str]| {
        families
            .iter()
            .any(|family| model.contains(&format!("claude-{family}")))
    };
    if is_among(&["opus-4-6", "sonnet-4-6"]) {
        &["low", "medium", "high", "max"]
    } else if is_among(&["opus-4-5"]) {
        &["low", "medium", "high"]
    } else if is_among(&[
        "3", "haiku-4", "sonnet-4", "opus-4-0", "opus-4-1", "opus-4-2",
    ]) {
        &[]
    } else {
        &EFFORTS
    }
}
