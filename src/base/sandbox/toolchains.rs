//! The shell of a trial, and the variables by which it finds the installed software.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::SandboxPolicy;
use super::software::InstalledSoftware;

/// The folder of a trial's home that serves as `TMPDIR`, where it has no `/tmp` of its own.
pub const TEMP: &str = "tmp";

/// Version managers look under `HOME`, which a trial replaces, unless told where.
const ROOTS: [(&str, &str); 10] = [
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("NODENV_ROOT", ".nodenv"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("NVM_DIR", ".nvm"),
    ("VOLTA_HOME", ".volta"),
    ("RUSTUP_HOME", ".rustup"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("PYTHONUSERBASE", ".local"),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright"),
];

const PASSED_ON: &str = "LANG LC_ALL LC_CTYPE TZ USER LOGNAME JAVA_HOME GOROOT VIRTUAL_ENV \
    CONDA_PREFIX PYENV_VERSION RUSTUP_TOOLCHAIN NODE_PATH LD_LIBRARY_PATH DEVELOPER_DIR \
    SystemRoot ComSpec PATHEXT";

const FOR_THE_NETWORK: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy \
    all_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE";

const FIXED: [(&str, &str); 7] = [
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    // Bytecode would count among the files that the agent changed.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // The user's git identity is out of reach, and a commit needs one.
    ("GIT_AUTHOR_NAME", "skillsift"),
    ("GIT_AUTHOR_EMAIL", "trial@skillsift.invalid"),
    ("GIT_COMMITTER_NAME", "skillsift"),
    ("GIT_COMMITTER_EMAIL", "trial@skillsift.invalid"),
];

#[derive(Clone)]
pub struct Toolchains {
    pub software: InstalledSoftware,
    pub shell: PathBuf,
    /// The user's `PATH`, less what a trial cannot read.
    path: OsString,
    /// A folder of programs that goes ahead of the rest of `PATH`.
    first_on_path: Option<PathBuf>,
    roots: Vec<(OsString, OsString)>,
}

impl Toolchains {
    pub fn find() -> Self {
        let home = env::home_dir().unwrap_or_default();
        let path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        let path: Vec<_> = env::split_paths(&path)
            .filter(|dir| dir.is_absolute())
            .collect();

        let software = InstalledSoftware::find(&path, &home);
        let path =
            env::join_paths(path.iter().filter(|dir| software.holds(dir))).unwrap_or_default();
        let mut roots = Vec::new();
        for (name, usual) in ROOTS {
            let root = match env::var_os(name) {
                Some(given) => PathBuf::from(given),
                None => home.join(usual),
            };
            if root.is_dir() {
                roots.push((name.into(), root.into()));
            }
        }
        let shell = ["bash", "/bin/bash", "sh"]
            .into_iter()
            .find_map(|name| which::which(name).ok());
        Self {
            shell: shell.unwrap_or_else(|| "/bin/sh".into()),
            roots,
            software,
            path,
            first_on_path: None,
        }
    }

    /// These and the programs in `folder`, which win over any of the same name.
    pub fn with_programs_in(&self, folder: &Path) -> Self {
        let mut toolchains = self.clone();
        toolchains.software.readable.push(folder.to_owned());
        toolchains.first_on_path = Some(folder.to_owned());
        toolchains
    }

    pub fn search_path(&self, policy: SandboxPolicy) -> OsString {
        let usual = match env::var_os("PATH") {
            Some(whole) if policy.no_sandbox => whole,
            _ => self.path.clone(),
        };
        let first = self.first_on_path.iter().cloned();
        env::join_paths(first.chain(env::split_paths(&usual))).unwrap_or(usual)
    }

    pub fn environment(&self, home: &Path, policy: SandboxPolicy) -> Vec<(OsString, OsString)> {
        let mut variables = vec![
            ("PATH".into(), self.search_path(policy)),
            ("HOME".into(), home.into()),
            ("TMPDIR".into(), home.join(TEMP).into()),
        ];
        if cfg!(windows) {
            variables.extend(["USERPROFILE", "TEMP", "TMP"].map(|name| (name.into(), home.into())));
        }
        variables.extend(FIXED.map(|(name, value)| (name.into(), value.into())));
        variables.extend(self.roots.iter().cloned());
        variables.extend(inherited(PASSED_ON));
        if policy.has_network() {
            variables.extend(network_environment());
        }
        variables
    }
}

/// The user's proxies and certificates.
pub fn network_environment() -> impl Iterator<Item = (OsString, OsString)> {
    inherited(FOR_THE_NETWORK)
}

fn inherited(names: &str) -> impl Iterator<Item = (OsString, OsString)> {
    names
        .split_whitespace()
        .filter_map(|name| Some((name.into(), env::var_os(name)?)))
}
