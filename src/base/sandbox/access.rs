//! What a confined program may touch, as it is told to the supervisor.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Anything not listed is denied. A path stands for all that is beneath it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PathAccess {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Paths that pass through links, as `/bin` does. The links are kept, which opens nothing more.
    pub linked: Vec<PathBuf>,
    pub network: bool,
    pub layer: Layer,
    /// The folder that it sees as `/tmp`, in namespaces of its own. With none, it gets no namespaces.
    pub own_tmp: Option<PathBuf>,
}

/// An agent CLI holds a key and needs the network, so its commands get a second sandbox inside its own.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Layer {
    /// A command that skillsift starts itself.
    Only,
    /// An agent CLI that takes our sandbox for its shell.
    Outer,
    /// A command that such a CLI starts.
    Inner,
    /// An agent CLI that confines its commands by a sandbox of its own.
    AroundAnother,
}

impl Layer {
    pub fn is_a_command(self) -> bool {
        matches!(self, Self::Only | Self::Inner)
    }
}

/// The folder that is `/tmp` to the trial with this home.
///
/// It lies beside the home, because in there a command could swap it for a link to any folder.
pub fn tmp_beside(home: &Path) -> PathBuf {
    home.with_file_name("tmp")
}
