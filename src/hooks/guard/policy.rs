//! The `guard` settings. A repository may add protection; only its user may lift any.

use std::path::Path;

use crate::base::config::{Settings, WrittenSetting, variable};
use crate::base::text::{self, Diagnostic};

const OFF_VARIABLE: &str = "SKILLSIFT_GUARD_OFF";
const BRANCHES_VARIABLE: &str = "SKILLSIFT_GUARD_PROTECTED_BRANCHES";

#[derive(Clone, Copy, PartialEq)]
pub enum BuiltInGuard {
    ProtectedBranch,
    ForcePush,
    Stash,
    Secret,
    Consent,
    PrivateDir,
}

impl BuiltInGuard {
    const ALL: [Self; 6] = [
        Self::ProtectedBranch,
        Self::ForcePush,
        Self::Stash,
        Self::Secret,
        Self::Consent,
        Self::PrivateDir,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ProtectedBranch => "protected-branch",
            Self::ForcePush => "force-push",
            Self::Stash => "stash",
            Self::Secret => "secret",
            Self::Consent => "consent",
            Self::PrivateDir => "private-dir",
        }
    }

    fn named(name: &str, source: &Path) -> Result<Self, Diagnostic> {
        Self::ALL
            .into_iter()
            .find(|rule| rule.name() == name)
            .ok_or_else(|| {
                let names = Self::ALL.map(Self::name);
                let message = format!(
                    "unknown guard rule `{}`{}",
                    text::clip(name, 60),
                    text::did_you_mean(name, names)
                );
                Diagnostic::new(source, message).fix(format!("use one of: {}", names.join(", ")))
            })
    }
}

pub struct GuardPolicy {
    pub off: Vec<BuiltInGuard>,
    pub branches: Vec<String>,
}

impl Default for GuardPolicy {
    fn default() -> Self {
        Self {
            off: Vec::new(),
            branches: vec!["main".into(), "master".into()],
        }
    }
}

impl GuardPolicy {
    pub fn read(settings: &Settings) -> (Self, Vec<Diagnostic>) {
        let mut policy = Self::default();
        let mut added = Vec::new();
        let guard = settings.values.guard.group();
        let mut problems: Vec<_> = settings
            .values
            .guard
            .unknown_keys("guard setting")
            .collect();
        for written in &guard.protected_branches.written {
            match names(written) {
                Ok(branches) if written.personal => policy.branches = branches,
                Ok(branches) => added = branches,
                Err(problem) => problems.push(problem),
            }
        }
        for written in &guard.off.written {
            match turned_off(written) {
                Ok(off) => policy.off.extend(off),
                Err(problem) => problems.push(problem),
            }
        }
        if let Some(list) = variable(BRANCHES_VARIABLE) {
            policy.branches = split(&list).collect();
        }
        for name in split(&variable(OFF_VARIABLE).unwrap_or_default()) {
            match BuiltInGuard::named(&name, Path::new(OFF_VARIABLE)) {
                Ok(rule) => policy.off.push(rule),
                Err(problem) => problems.push(problem),
            }
        }
        policy.branches.extend(added);
        (policy, problems)
    }
}

fn split(list: &str) -> impl Iterator<Item = String> {
    list.split([',', ' '])
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
}

fn names(WrittenSetting { path, node, .. }: &WrittenSetting) -> Result<Vec<String>, Diagnostic> {
    let texts = node
        .items()
        .iter()
        .map(|item| item.expect_text(path, "a name"));
    Ok(texts
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flat_map(split)
        .collect())
}

fn turned_off(written: &WrittenSetting) -> Result<Vec<BuiltInGuard>, Diagnostic> {
    let names = names(written)?;
    let WrittenSetting {
        path,
        node,
        personal,
    } = written;
    if !personal && !names.is_empty() {
        return Err(node
            .problem(
                path,
                "`guard.off` is ignored here: a cloned repository must not lift a protection",
            )
            .fix(format!(
                "move it to $SKILLSIFT_HOME/config.yaml, or set {OFF_VARIABLE}"
            )));
    }
    names
        .iter()
        .map(|name| BuiltInGuard::named(name, path).map_err(|problem| problem.line(node.line)))
        .collect()
}
