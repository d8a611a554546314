//! Settings: a flag beats the environment, then `skillsift.yaml`, then the user's `config.yaml`.

mod homes;
#[cfg(test)]
mod schema;
mod setting;
mod values;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::base::text::yaml::YamlNode;
use crate::base::text::{self, Diagnostic, SizeLimit, yaml};

pub use homes::AgentHomes;
use setting::SettingGroup;
pub use setting::{Setting, WrittenSetting};
use values::SettingValues;

pub const WORKSPACE_FILE: &str = "skillsift.yaml";

pub struct Settings {
    /// The folder of the nearest `skillsift.yaml`, else the current one. Absolute.
    pub workspace: PathBuf,
    /// `$SKILLSIFT_HOME`, which may not exist yet: create its folders with `state::private_dir`.
    pub private: PathBuf,
    pub homes: AgentHomes,
    /// Whether `--json` was given.
    pub json: bool,
    /// The files that exist, strongest first.
    pub files: Vec<WrittenSetting>,
    pub values: SettingValues,
}

impl Settings {
    /// The settings that apply in the folder `here`.
    pub fn load(here: &Path) -> Result<Self> {
        let (settings, problems) = Self::load_leniently(here)?;
        match problems.into_iter().next() {
            Some(problem) => Err(problem.into()),
            None => Ok(settings),
        }
    }

    /// As `load`, leaving out each file that cannot be read, and saying why.
    pub fn load_leniently(here: &Path) -> Result<(Self, Vec<Diagnostic>)> {
        let here = std::path::absolute(here).context("cannot find the current folder")?;
        let workspace_file = here
            .ancestors()
            .find_map(|dir| yaml_file(&dir.join(WORKSPACE_FILE)));
        let workspace = workspace_file
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(&here)
            .to_owned();
        let private = match variable("SKILLSIFT_HOME") {
            Some(dir) => std::path::absolute(dir)?,
            None => etcetera::choose_base_strategy()
                .context("no home folder: set SKILLSIFT_HOME")?
                .data_dir()
                .join("skillsift"),
        };
        let mut readings = Vec::new();
        if let Some(path) = workspace_file {
            readings.push(read_workspace_file(path));
        }
        if let Some(path) = yaml_file(&private.join("config.yaml")) {
            readings.push(read_personal_file(path));
        }
        let (files, problems) = Diagnostic::sift(readings);
        let values = SettingValues::within(&files);
        let settings = Self {
            workspace,
            private,
            homes: AgentHomes::find(),
            json: false,
            files,
            values,
        };
        Ok((settings, problems))
    }

    /// A workspace in `dir`, with no settings files and no agent's home.
    #[cfg(test)]
    pub fn scratch(dir: &Path) -> Self {
        let homes = AgentHomes {
            user: None,
            claude: None,
            codex: None,
            gemini: None,
            hermes: None,
        };
        let workspace = dir.to_owned();
        let private = dir.join("private");
        let values = SettingValues::within(&[]);
        Self {
            workspace,
            private,
            homes,
            json: false,
            files: Vec::new(),
            values,
        }
    }

    /// Whether a `skillsift.yaml` marks the workspace.
    pub fn has_workspace_file(&self) -> bool {
        self.files.iter().any(|file| !file.personal)
    }

    /// The folder that `setting` names, by default the workspace's folder of that name.
    pub fn dir(&self, setting: &Setting<PathBuf>, flag: Option<&PathBuf>) -> Result<PathBuf> {
        Ok(setting
            .path(flag)?
            .unwrap_or_else(|| self.workspace.join(&setting.key)))
    }

    /// Where this workspace's private state goes. It may not exist yet.
    pub fn private_workspace(&self) -> PathBuf {
        let real = self
            .workspace
            .canonicalize()
            .unwrap_or_else(|_| self.workspace.clone());
        self.private
            .join("workspaces")
            .join(&text::digest(real.as_os_str().as_encoded_bytes())[..16])
    }
}

fn read_tree(path: &Path) -> Result<YamlNode, Diagnostic> {
    yaml::tree(path, &text::read(path, SizeLimit::SETTINGS)?)
}

fn read_personal_file(path: PathBuf) -> Result<WrittenSetting, Diagnostic> {
    let node = read_tree(&path)?;
    with_known_keys(WrittenSetting {
        path,
        node,
        personal: true,
    })
}

fn read_workspace_file(path: PathBuf) -> Result<WrittenSetting, Diagnostic> {
    let node = read_tree(&path)?;
    let known = SettingValues::keys();
    for (key, _) in node.entries() {
        let name = key.text().unwrap_or_default();
        let is_personal = known.iter().any(|key| key.name == name && key.is_personal);
        if is_personal || name.replace('_', "-").ends_with("api-key") {
            let message = format!(
                "{WORKSPACE_FILE} cannot set `{name}`: a cloned repository must not spend money, hold or redirect a key, or lift a protection"
            );
            return Err(key.problem(&path, message).fix(
                "pass it as a flag or in the environment, or set it in $SKILLSIFT_HOME/config.yaml",
            ));
        }
    }
    with_known_keys(WrittenSetting {
        path,
        node,
        personal: false,
    })
}

fn with_known_keys(file: WrittenSetting) -> Result<WrittenSetting, Diagnostic> {
    let unknown =
        |problem: Diagnostic| problem.fix("settings are named as the flags are, without `--`");
    file.expect_keys::<SettingValues>("setting")
        .map_err(unknown)?;
    Ok(file)
}

/// An environment variable, unless it is unset or blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

/// `path`, which ends in `.yaml`, or its `.yml` twin, whichever exists.
fn yaml_file(path: &Path) -> Option<PathBuf> {
    [path.to_owned(), path.with_extension("yml")]
        .into_iter()
        .find(|path| path.symlink_metadata().is_ok())
}
