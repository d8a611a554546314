//! Where each agent keeps its user's files.

use std::path::PathBuf;

use super::variable;

/// A folder here need not exist. It is `None` only when there is no home folder to hold it.
pub struct AgentHomes {
    pub user: Option<PathBuf>,
    pub claude: Option<PathBuf>,
    pub codex: Option<PathBuf>,
    pub gemini: Option<PathBuf>,
    pub hermes: Option<PathBuf>,
}

impl AgentHomes {
    pub fn find() -> Self {
        let user = std::env::home_dir();
        let named = |name| variable(name).map(PathBuf::from);
        let usual = |folder| user.as_ref().map(|home| home.join(folder));
        Self {
            claude: named("CLAUDE_CONFIG_DIR").or_else(|| usual(".claude")),
            codex: named("CODEX_HOME").or_else(|| usual(".codex")),
            gemini: named("GEMINI_CLI_HOME")
                .map(|home| home.join(".gemini"))
                .or_else(|| usual(".gemini")),
            hermes: named("HERMES_HOME").or_else(|| usual(".hermes")),
            user,
        }
    }
}
