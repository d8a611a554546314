//! The parts of this machine that a trial may read: its installed software, and nobody's project.

use std::env;
use std::path::{Path, PathBuf};

const SYSTEM: &str = "/bin /sbin /usr /lib /lib32 /lib64 /libx32 /etc /etc/resolv.conf \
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

/// Variables that say where a toolchain, its libraries or its certificates are.
const NAMED_BY: &str =
    "RUSTUP_HOME JAVA_HOME GOROOT SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE";
/// These too, but they often name a project's folders, so they count only under `/opt`.
const NAMED_UNDER_OPT_BY: &str = "LD_LIBRARY_PATH NODE_PATH PLAYWRIGHT_BROWSERS_PATH PYENV_ROOT \
    RBENV_ROOT NODENV_ROOT ASDF_DATA_DIR NVM_DIR VOLTA_HOME MISE_DATA_DIR";

/// Packages and people's own projects lie side by side here.
const OPT: &str = "/opt";
/// Where containers keep their projects.
const SOURCES: [&str; 2] = ["/usr/src", "/usr/local/src"];
/// A folder with one of these is somebody's project, with cases or keys in it.
const PROJECT_MARKS: [&str; 3] = ["skillsift.yaml", "evals", ".env"];

#[derive(Clone)]
pub struct InstalledSoftware {
    /// With links resolved, and none beneath another.
    pub readable: Vec<PathBuf>,
    /// The paths through links by which programs know some of those.
    pub linked: Vec<PathBuf>,
}

impl InstalledSoftware {
    /// `path` holds the folders of the user's `PATH`.
    pub fn find(path: &[PathBuf], home: &Path) -> Self {
        let mut wanted: Vec<_> = SYSTEM.split_whitespace().map(PathBuf::from).collect();
        wanted.extend(IN_HOME.split_whitespace().map(|dir| home.join(dir)));
        wanted.extend(path.iter().flat_map(|dir| installation(dir)));
        wanted.extend(named_by(NAMED_BY));
        wanted.extend(packages_under(Path::new(OPT), path));
        let named = named_by(NAMED_UNDER_OPT_BY);
        wanted.extend(named.filter(|dir| is_a_package(Path::new(OPT), dir)));
        Self::without(wanted, &private_paths(home))
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|path| self.readable.iter().any(|root| path.starts_with(root)))
    }

    /// A wanted folder that holds something `private` is opened entry by entry, less that one.
    fn without(wanted: Vec<PathBuf>, private: &[PathBuf]) -> Self {
        let mut linked = Vec::new();
        let mut pending = Vec::new();
        for path in wanted {
            if let Ok(resolved) = path.canonicalize() {
                if resolved != path {
                    linked.push(path);
                }
                pending.push(resolved);
            }
        }
        let mut readable = Vec::new();
        while let Some(path) = pending.pop() {
            if !private.iter().any(|secret| secret.starts_with(&path)) {
                readable.push(path);
            } else if !private.contains(&path) {
                for entry in path.read_dir().into_iter().flatten().flatten() {
                    // A link is judged by its target, so it needs no rule of its own.
                    if entry.path().is_symlink() {
                        linked.push(entry.path());
                    } else {
                        pending.push(entry.path());
                    }
                }
            }
        }
        for paths in [&mut readable, &mut linked] {
            // The rules travel as JSON, which cannot hold every name.
            paths.retain(|path| path.to_str().is_some());
            paths.sort();
            paths.dedup();
        }
        readable.dedup_by(|later, earlier| later.starts_with(earlier));
        Self { readable, linked }
    }
}

fn named_by(variables: &str) -> impl Iterator<Item = PathBuf> {
    let values = variables.split_whitespace().filter_map(env::var_os);
    values.flat_map(|value| env::split_paths(&value).collect::<Vec<_>>())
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

/// The packages under `opt` that `path` leads to, by one of its folders or by a link to a program.
fn packages_under(opt: &Path, path: &[PathBuf]) -> Vec<PathBuf> {
    let mut packages = Vec::new();
    for dir in path {
        packages.extend(package_of(opt, dir));
        for entry in dir.read_dir().into_iter().flatten().flatten() {
            let link = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_symlink())
                && let Ok(program) = link.canonicalize()
                && program.starts_with(opt)
                && program.is_file()
            {
                packages.extend(program.parent().and_then(|dir| package_of(opt, dir)));
                packages.extend([program, link]);
            }
        }
    }
    packages
}

/// The package whose programs are in `dir`.
fn package_of(opt: &Path, dir: &Path) -> Option<PathBuf> {
    let is_a_part = ["bin", "sbin", "program"]
        .iter()
        .any(|name| dir.ends_with(name));
    let package = if is_a_part { dir.parent()? } else { dir };
    if is_a_package(opt, package) {
        Some(package.to_owned())
    } else {
        None
    }
}

fn is_a_package(opt: &Path, dir: &Path) -> bool {
    dir.starts_with(opt) && dir != opt && !is_a_project(dir)
}

fn is_a_project(dir: &Path) -> bool {
    PROJECT_MARKS.iter().any(|mark| dir.join(mark).exists())
}

/// What must stay closed even where it lies in a folder of software, with links resolved.
fn private_paths(home: &Path) -> Vec<PathBuf> {
    let mut private = vec![home.to_owned(), env::temp_dir()];
    if let Ok(here) = env::current_dir()
        && is_a_project(&here)
    {
        private.push(here);
    }
    // Each one costs a mount for every entry beside it, so an empty one is left alone.
    let holds_any = |dir: &PathBuf| {
        dir.read_dir()
            .is_ok_and(|mut inside| inside.next().is_some())
    };
    private.extend(SOURCES.into_iter().map(PathBuf::from).filter(holds_any));
    let is_root = cfg_select! { unix => rustix::process::geteuid().is_root(), _ => false };
    if is_root {
        private.extend(ROOTS_SECRETS.split_whitespace().map(PathBuf::from));
    }
    private
        .iter()
        .flat_map(|path| path.canonicalize())
        .collect()
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn under_opt_the_packages_that_path_leads_to_are_open_and_projects_are_not() {
        let top = tempfile::tempdir().unwrap();
        let top = top.path().canonicalize().unwrap();
        let opt = top.join("opt");
        let open = [
            "tool/bin/tool",
            "tool/share/data",
            "vendor/browser/browser",
            "vendor/browser/resources.pak",
            "shop/bin/serve",
        ];
        let closed = [
            "shop/.env",
            "shop/app.py",
            "blog/config/keys.yml",
            "vendor/site/.env",
        ];
        for file in open.iter().chain(&closed).map(|name| opt.join(name)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let links = top.join("bin");
        fs::create_dir(&links).unwrap();
        for (program, name) in [("vendor/browser/browser", "b"), ("shop/bin/serve", "s")] {
            std::os::unix::fs::symlink(opt.join(program), links.join(name)).unwrap();
        }

        let path = [opt.join("tool/bin"), opt.join("shop/bin"), links];
        let software = InstalledSoftware::without(packages_under(&opt, &path), &[]);
        for name in open {
            assert!(software.holds(&opt.join(name)), "{name}");
        }
        for name in closed {
            assert!(!software.holds(&opt.join(name)), "{name}");
        }
    }
}
