//! The parts of this machine that a trial may read, and the variables that find them.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::SandboxPolicy;

/// The folder of a trial's home that serves as `TMPDIR`.
pub const TEMP: &str = "tmp";

const SYSTEM: &str = "/bin /sbin /usr /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf /opt \
    /proc /sys /nix/store /gnu/store /snap /run/current-system /home/linuxbrew/.linuxbrew \
    /var/cache/fontconfig /var/lib/texmf /var/lib/ghostscript /var/lib/gems /var/lib/libreoffice \
    /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple \
    /Library/Developer /Library/Fonts /Library/Frameworks /Library/Java /Library/TeX \
    /Applications /private/var/db/timezone /private/var/select";

/// Closed to other users already, but root owns them.
const ROOTS_SECRETS: &str =
    "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private";

/// Programs and libraries only: `.cargo` and `.local/share` also hold credentials.
const IN_HOME: &str = ".pyenv .rbenv .nodenv .asdf .nvm .volta .rustup .cargo/bin .rvm/rubies \
    .rvm/gems .sdkman/candidates .deno/bin .bun/bin .bun/install/global .local/bin .local/lib \
    .local/pipx/venvs .local/share/pipx/venvs .local/share/uv/python .local/share/uv/tools \
    .local/share/mise/installs .local/share/mise/shims .local/share/fnm Library/Python \
    .cache/ms-playwright";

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
    pub readable: Vec<PathBuf>,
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

        let mut wanted: Vec<_> = SYSTEM.split_whitespace().map(PathBuf::from).collect();
        wanted.extend(IN_HOME.split_whitespace().map(|dir| home.join(dir)));
        wanted.extend(path.iter().flat_map(|dir| installation(dir)));
        let named = [
            "RUSTUP_HOME",
            "JAVA_HOME",
            "GOROOT",
            "SSL_CERT_FILE",
            "NODE_EXTRA_CA_CERTS",
            "REQUESTS_CA_BUNDLE",
        ];
        wanted.extend(named.into_iter().filter_map(env::var_os).map(PathBuf::from));
        let readable = without_private(wanted, &home);

        let is_readable = |dir: &&PathBuf| {
            dir.canonicalize()
                .is_ok_and(|dir| readable.iter().any(|root| dir.starts_with(root)))
        };
        let path = env::join_paths(path.iter().filter(is_readable)).unwrap_or_default();
        let roots = ROOTS.iter().filter_map(|(name, usual)| {
            let root = env::var_os(name).map_or_else(|| home.join(usual), PathBuf::from);
            root.is_dir().then(|| (name.into(), root.into()))
        });
        let shell = ["bash", "/bin/bash", "sh"]
            .into_iter()
            .find_map(|name| which::which(name).ok());
        Self {
            shell: shell.unwrap_or_else(|| "/bin/sh".into()),
            roots: roots.collect(),
            readable,
            path,
            first_on_path: None,
        }
    }

    /// These and the programs in `folder`, which win over any of the same name.
    pub fn with_programs_in(&self, folder: &Path) -> Self {
        let mut toolchains = self.clone();
        toolchains.readable.push(folder.to_owned());
        toolchains.first_on_path = Some(folder.to_owned());
        toolchains
    }

    fn search_path(&self, policy: SandboxPolicy) -> OsString {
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

/// What the programs in a `PATH` folder need. A project that is itself on `PATH` stays closed.
fn installation(dir: &Path) -> Vec<PathBuf> {
    let Some((name, prefix)) = dir.file_name().zip(dir.parent()) else {
        return vec![];
    };
    let has = |mark: &str| prefix.join(mark).exists();
    match name.to_str() {
        Some(".bin") if prefix.ends_with("node_modules") => vec![prefix.into()],
        Some("shims") if has("versions") || has("installs") => vec![prefix.into()],
        Some("bin") if has("conda-meta") => vec![prefix.into()],
        Some("bin" | "sbin" | "shims") => {
            let beside = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];
            beside
                .iter()
                .map(|name| prefix.join(name))
                .chain([dir.into()])
                .collect()
        }
        _ => vec![],
    }
}

/// Resolves the paths, and opens none that would show the home, the temp folder or the project.
fn without_private(wanted: Vec<PathBuf>, home: &Path) -> Vec<PathBuf> {
    let mut private = vec![home.to_owned(), env::temp_dir()];
    // In a container the project, with its cases and its `.env`, is often under /usr/src or /opt.
    let is_project = |dir: &PathBuf| {
        ["skillsift.yaml", "evals", ".env"]
            .iter()
            .any(|mark| dir.join(mark).exists())
    };
    private.extend(env::current_dir().ok().filter(is_project));
    let is_root = cfg_select! { unix => rustix::process::geteuid().is_root(), _ => false };
    if is_root {
        private.extend(ROOTS_SECRETS.split_whitespace().map(PathBuf::from));
    }
    let private: Vec<_> = private
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect();

    let mut pending: Vec<_> = wanted
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let mut readable = Vec::new();
    while let Some(path) = pending.pop() {
        if !private.iter().any(|secret| secret.starts_with(&path)) {
            // The rules travel as JSON, which cannot hold every name.
            readable.extend(path.to_str().map(PathBuf::from));
        } else if !private.contains(&path) {
            // A link is judged by its target, so it needs no rule of its own.
            let entries = path.read_dir().into_iter().flatten().flatten();
            pending.extend(
                entries
                    .map(|entry| entry.path())
                    .filter(|path| !path.is_symlink()),
            );
        }
    }
    readable.sort();
    readable.dedup_by(|later, earlier| later.starts_with(earlier));
    readable
}
