//! Which remote branches a `git push` would update, and whether by force.

use super::repo::{GitConfig, GitRepo};
use crate::hooks::guard::args::{CommandArgs, is_known};

const VALUED: &str = "-o --push-option --repo --receive-pack --exec --recurse-submodules";

#[derive(Default)]
pub struct GitPush {
    pub forced: bool,
    /// A name with a `*` in it stands for branches that could not be listed.
    pub branches: Vec<String>,
}

pub fn resolve(words: &[String], repo: &GitRepo, overrides: &GitConfig) -> GitPush {
    let args = CommandArgs::parse(words, VALUED);
    if is_on(&args, "-n", "dry-run") || args.has("-h --help") {
        return GitPush::default();
    }
    let config = repo.config(overrides);
    let remote = args.operands.first().copied().or(args.value("--repo"));
    let remote = remote.unwrap_or_else(|| default_remote(repo, &config));
    let configured = config.all(&format!("remote.{remote}.push"));
    let mirror = is_on(&args, "", "mirror")
        || config.get(&format!("remote.{remote}.mirror")) == Some("true");
    let mode = config.get("push.default").unwrap_or("simple");
    let upstream = |branch: &str| match mode {
        "upstream" | "tracking" => config.get(&format!("branch.{branch}.merge")),
        _ => None,
    };

    let mut refspecs = Vec::new();
    let deletes = is_on(&args, "-d", "delete");
    let mut given = args.operands.iter().skip(1).copied();
    while let Some(refspec) = given.next() {
        let mapped = |spec: &&&str| {
            spec.split_once(':')
                .is_some_and(|(from, _)| short(from) == refspec)
        };
        refspecs.push(if refspec == "tag" {
            format!("refs/tags/{}", given.next().unwrap_or_default())
        } else if deletes {
            format!(":{refspec}")
        } else if let Some(spec) = configured.iter().find(mapped) {
            (*spec).to_owned()
        } else if let Some(merge) = upstream(refspec) {
            format!("{refspec}:{merge}")
        } else {
            refspec.to_owned()
        });
    }
    if mirror || is_on(&args, "", "all") || is_on(&args, "", "branches") {
        refspecs.push("refs/heads/*".into());
    } else if refspecs.is_empty() && !is_on(&args, "", "tags") {
        match (mode, repo.branch.as_deref().and_then(upstream)) {
            _ if !configured.is_empty() => {
                refspecs.extend(configured.iter().map(|&spec| spec.into()))
            }
            ("nothing", _) => {}
            ("matching", _) => refspecs.push(":".into()),
            (_, Some(merge)) => refspecs.push(format!("HEAD:{merge}")),
            (_, None) => refspecs.push("HEAD".into()),
        }
    }

    let excluded: Vec<_> = refspecs
        .iter()
        .filter_map(|spec| spec.strip_prefix('^'))
        .map(short)
        .collect();
    let mut branches: Vec<_> = refspecs
        .iter()
        .flat_map(|spec| destinations(spec, repo))
        .collect();
    branches.retain(|branch| is_known(branch) && !excluded.contains(&branch.as_str()));
    let plus = refspecs.iter().any(|spec| spec.starts_with('+'));
    GitPush {
        forced: mirror || plus || is_on(&args, "-f", "force"),
        branches,
    }
}

/// Git takes any unambiguous start of a long option, and the last of `--x` and
/// `--no-x` wins.
fn is_on(args: &CommandArgs, letter: &str, long: &str) -> bool {
    let abbreviates = |given: &str| given.len() > 1 && long.starts_with(given);
    let last = args.options.iter().rev().find_map(|(name, _)| {
        if name == letter || name.strip_prefix("--").is_some_and(abbreviates) {
            return Some(true);
        }
        name.strip_prefix("--no-")
            .is_some_and(abbreviates)
            .then_some(false)
    });
    last.unwrap_or(false)
}

fn default_remote<'a>(repo: &GitRepo, config: &'a GitConfig) -> &'a str {
    let of_branch = |key| config.get(&format!("branch.{}.{key}", repo.branch.as_deref()?));
    of_branch("pushRemote")
        .or_else(|| config.get("remote.pushDefault"))
        .or_else(|| of_branch("remote"))
        .unwrap_or("origin")
}

fn destinations(refspec: &str, repo: &GitRepo) -> Vec<String> {
    let (from, to) = match refspec.trim_start_matches('+') {
        ":" => ("*", "*"),
        "HEAD" | "@" => return repo.branch.iter().cloned().collect(),
        spec if spec.starts_with('^') => return Vec::new(),
        spec => spec.rsplit_once(':').unwrap_or((spec, spec)),
    };
    let from = short(from);
    let to = short(to);
    if to.starts_with("refs/") {
        return Vec::new();
    }
    let Some((before, after)) = from.split_once('*') else {
        return vec![to.to_owned()];
    };
    let local = repo.branches();
    if local.is_empty() || from.starts_with("refs/") {
        return vec![to.to_owned()];
    }
    let stems = local
        .iter()
        .filter_map(|name| name.strip_prefix(before)?.strip_suffix(after));
    stems.map(|stem| to.replacen('*', stem, 1)).collect()
}

/// `main` for each way to spell that branch.
pub fn short(name: &str) -> &str {
    let name = name.trim_start_matches('+');
    name.strip_prefix("refs/heads/")
        .or(name.strip_prefix("heads/"))
        .unwrap_or(name)
}
