//! What a Hermes session takes over from the one that it came from.

use serde_json::Value;

use super::copies::ReplayedRequests;
use crate::history::logs::event::EventOrigin;
use crate::history::logs::json;
use crate::library::AgentApp;

/// Where the "user" of a session is a program.
const UNATTENDED: [&str; 7] = [
    "cron", "subagent", "kanban", "tool", "batch", "curator", "webhook",
];

pub struct HermesSession {
    pub id: String,
    pub parent: Option<String>,
    pub source: String,
    pub config: String,
    pub end_reason: String,
    pub cwd: String,
    pub started: f64,
}

/// What a child session inherits.
#[derive(Clone)]
pub struct Lineage {
    pub origin: EventOrigin,
    pub end_reason: String,
    pub copies: ReplayedRequests,
}

/// A child is a continuation after compression, a branch, a fresh start or a subagent.
pub fn lineage(session: &HermesSession, parent: Option<&Lineage>) -> Lineage {
    let config: Value = serde_json::from_str(&session.config).unwrap_or_default();
    let marked = |key| !config[key].is_null();
    let after = |reason| parent.is_some_and(|parent| parent.end_reason == reason);
    let spawned = marked("_delegate_from") || session.source == "subagent";
    let branch = !spawned && (marked("_branched_from") || after("branched"));
    let fresh = session.parent.is_none() || marked("_reset_from");
    let continued = !spawned && !branch && !fresh && after("compression");
    let subagent = spawned || !(fresh || branch || continued);
    let own: &str = match parent {
        Some(parent) if continued || subagent => &parent.origin.session,
        _ => &session.id,
    };
    let delegated = subagent
        || UNATTENDED.contains(&session.source.as_str())
        || continued && parent.is_some_and(|parent| parent.origin.delegated);
    let origin = EventOrigin {
        session: own.into(),
        agent: AgentApp::Hermes,
        project: session.cwd.as_str().into(),
        time: json::epoch(session.started).unwrap_or_default(),
        delegated,
        ..EventOrigin::default()
    };
    let copies = match parent {
        Some(parent) if branch || continued => parent.copies.inherited(session.started),
        _ => ReplayedRequests::default(),
    };
    Lineage {
        origin,
        end_reason: session.end_reason.clone(),
        copies,
    }
}
