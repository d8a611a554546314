//! A case's git history: a `repo` on the disk, or `commits` written in place.

use std::collections::HashMap;
use std::path::Path;

use super::values::{files, filled, optional};
use crate::base::paths::resolve;
use crate::base::text::Diagnostic;
use crate::base::text::yaml::YamlNode;
use crate::library::cases::CaseRepo;

/// The commits reach git in one argument of a shell, of which Linux allows 128 KiB.
const SCRIPT_BYTES: usize = 96 << 10;
/// A fixed author and dates give the commits the same ids in every trial.
const AUTHOR: [&str; 2] = ["Author", "author@example.com"];
const FIRST_DATE: usize = 1_767_268_800;

pub fn repo(path: &Path, node: &YamlNode) -> Result<CaseRepo, Diagnostic> {
    const FIX: &str =
        "write `repo: {path: ../app, commit: 3f2a9c1}`, with the path from the case file";
    if node.text().is_none() {
        node.expect_keys(path, "key", &["path", "commit"])?;
    }
    let place = node.get("path").or(node.text().map(|_| node));
    let place = place.ok_or_else(|| node.problem(path, "`repo` has no `path`").fix(FIX))?;
    let written = filled(path, place, "the path of `repo`")?;
    let written = written.trim();
    if written.contains("://") || written.starts_with("git@") {
        return Err(place
            .problem(path, "`repo` takes a folder, and no URL")
            .fix("clone it, and name the clone"));
    }
    let dir = match (written.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.with_file_name(".").join(written),
    };
    // A draft's case file may lie in a folder that is yet to be made.
    let dir = resolve(&dir).ok().filter(|dir| dir.is_dir());
    let dir = dir.ok_or_else(|| {
        place
            .problem(path, format!("the repository `{written}` is not a folder"))
            .fix(FIX)
    })?;
    let commit = optional(path, node, "commit")?.map(|commit| commit.trim().to_owned());
    if commit
        .as_ref()
        .is_some_and(|commit| commit.starts_with('-') || commit.contains(char::is_whitespace))
    {
        return Err(node
            .problem(path, "`commit` names no commit")
            .fix("write its hash, a tag or a branch"));
    }
    Ok(CaseRepo {
        path: dir,
        commit,
        place: node.problem(path, ""),
    })
}

/// A command that makes the work dir a repository with these commits. Nothing that the case wrote is run, and a
/// file that is there already stays, as an uncommitted change.
pub fn commits_command(path: &Path, list: &YamlNode) -> Result<String, Diagnostic> {
    let [name, email] = AUTHOR;
    let mut branch = "main".to_owned();
    let mut stream = String::new();
    let mut tips = HashMap::new();
    let data = |text: &str| format!("data {}\n{text}\n", text.len());
    for (commit, mark) in list.items().iter().zip(1..) {
        commit.expect_keys(path, "key", &["message", "files", "branch", "tag"])?;
        let message = optional(path, commit, "message")?.ok_or_else(|| {
            commit
                .problem(path, "the commit has no `message`")
                .fix("add `message: …`")
        })?;
        branch = reference(path, commit, "branch")?.unwrap_or(branch);
        let date = FIRST_DATE + mark * 86_400;
        stream += &format!(
            "commit refs/heads/{branch}\nmark :{mark}\ncommitter {name} <{email}> {date} +0000\n"
        );
        stream += &data(&format!("{}\n", message.trim()));
        // A new branch starts at the commit before it.
        let parent = tips.insert(branch.clone(), mark).unwrap_or(mark - 1);
        if parent > 0 {
            stream += &format!("from :{parent}\n");
        }
        for (file, content) in files(path, commit)? {
            if file
                .split('/')
                .any(|part| part.eq_ignore_ascii_case(".git"))
                || file.contains(['"', '\\', '\n'])
            {
                return Err(commit
                    .problem(path, format!("a commit cannot hold `{file}`"))
                    .fix("rename the file"));
            }
            stream += &format!("M 100644 inline {file}\n{}", data(&content));
        }
        if let Some(tag) = reference(path, commit, "tag")? {
            stream += &format!("reset refs/tags/{tag}\nfrom :{mark}\n");
        }
    }
    let stream = shlex::try_quote(&stream)
        .ok()
        .filter(|quoted| quoted.len() <= SCRIPT_BYTES)
        .ok_or_else(|| {
            list.problem(path, "`commits` must be text, of at most 96 KiB")
                .fix("put a large history in a `repo`")
        })?;
    Ok(format!(
        "git init -q && git config user.name {name} && git config user.email {email} \
         && git symbolic-ref HEAD refs/heads/{branch} && printf %s {stream} | git fast-import --quiet \
         && git reset -q && git ls-files -dz | git checkout-index -uz --stdin"
    ))
}

fn reference(path: &Path, commit: &YamlNode, key: &str) -> Result<Option<String>, Diagnostic> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    match optional(path, commit, key)? {
        Some(name) if !name.split(['/', '.']).all(is_word) => Err(commit
            .problem(path, format!("`{name}` cannot name a {key}"))
            .fix("use ASCII letters, digits, `_` and `-`, with `/` or `.` between words")),
        name => Ok(name),
    }
}
