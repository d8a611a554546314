//! Claude Code's hook protocol: an event in, a block or a pass out. No async runtime, no network.

mod counts;
mod event;
mod gate;
pub mod guard;
mod pre_tool;
mod reading;
mod stop;

use std::io::Read;

use anyhow::Result;

pub use counts::GateCounts;

use crate::base::config::Settings;
use event::HookEvent;

#[derive(Clone, Copy)]
pub enum Hook {
    PreTool,
    SubagentStop,
    Stop,
}

/// Gives the errors in a workspace, each as text for an agent to act on.
type Verifier = fn(&Settings) -> Result<Vec<String>>;

/// What a hook has to say. Only `block` stops the agent.
#[derive(Default)]
pub struct HookAnswer {
    pub block: Option<String>,
    pub warnings: Vec<String>,
}

impl Hook {
    pub const ALL: [Self; 3] = [Self::PreTool, Self::SubagentStop, Self::Stop];

    /// The word after `skillsift hook`.
    pub fn command(self) -> &'static str {
        match self {
            Self::PreTool => "pre-tool",
            Self::SubagentStop => "subagent-stop",
            Self::Stop => "stop",
        }
    }

    /// Claude Code's name for the event.
    pub fn event(self) -> &'static str {
        match self {
            Self::PreTool => "PreToolUse",
            Self::SubagentStop => "SubagentStop",
            Self::Stop => "Stop",
        }
    }

    /// The tools that it needs to be called for, if not all.
    pub fn matcher(self) -> Option<&'static str> {
        matches!(self, Self::PreTool).then_some(pre_tool::TOOLS)
    }

    pub fn answer(self, input: impl Read, verify: Verifier) -> HookAnswer {
        let mut warnings = Vec::new();
        let block = self
            .decide(input, verify, &mut warnings)
            .unwrap_or_else(|error| {
                warnings.push(format!(
                    "`hook {}` checked nothing: {error:#}",
                    self.command()
                ));
                None
            });
        HookAnswer { block, warnings }
    }

    fn decide(
        self,
        input: impl Read,
        verify: Verifier,
        warnings: &mut Vec<String>,
    ) -> Result<Option<String>> {
        let event = HookEvent::read(input, self.event())?;
        let (settings, problems) = Settings::load_leniently(&event.project)?;
        warnings.extend(
            problems
                .iter()
                .map(|problem| format!("these settings are ignored: {problem}")),
        );
        match self {
            Self::PreTool => pre_tool::decide(&event, &settings, warnings),
            Self::SubagentStop => gate::decide(&event, &settings, warnings),
            // Without its settings, `verify` would hold the agent to the wrong caps.
            Self::Stop if !problems.is_empty() => Ok(None),
            Self::Stop => stop::decide(&event, &verify(&settings)?, &settings, warnings),
        }
    }
}
