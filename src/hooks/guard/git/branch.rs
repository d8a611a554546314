//! The git commands that change what a later push would update.

use std::path::Path;

use super::push::short;
use super::repo::GitRepo;
use crate::hooks::guard::args::{CommandArgs, is_known};

const CREATING: &str = "-b -B -c -C --create --force-create --orphan";

pub fn follow(command: &str, words: &[String], dir: &Path, repo: &mut GitRepo) {
    match command {
        "checkout" | "switch" => checkout(command, &CommandArgs::parse(words, CREATING), dir, repo),
        "branch" => branch(&CommandArgs::parse(words, "-u --set-upstream-to"), repo),
        "rebase" => {
            let args =
                CommandArgs::parse(words, "--onto -s --strategy -X --strategy-option -x --exec");
            if let [_, name] = args.operands[..] {
                repo.switch(Some(name));
            }
        }
        "symbolic-ref" => {
            if let ["HEAD", name] = CommandArgs::parse(words, "-m").operands[..] {
                repo.switch(Some(short(name)));
            }
        }
        "config" => {
            if let [key, value] | ["set", key, value] =
                CommandArgs::parse(words, "-f --file").operands[..]
            {
                repo.settings.set(key, value);
            }
        }
        _ => {}
    }
}

fn checkout(command: &str, args: &CommandArgs, dir: &Path, repo: &mut GitRepo) {
    if let Some(name) = args.value(CREATING) {
        if let Some(start) = args.operands.first()
            && !args.has("--no-track")
        {
            track(repo, name, start);
        }
        return repo.switch(Some(name));
    }
    if args.has("-d --detach") {
        return repo.switch(None);
    }
    let [name] = args.operands[..] else { return };
    if name == "-" || name == "@{-1}" {
        repo.switch(repo.previous_branch().as_deref());
    } else if args.has("-t --track") {
        repo.switch(name.split_once('/').map(|(_, local)| local));
    } else if command == "switch" || !restores_files(name, args, dir, repo) {
        repo.switch(Some(name).filter(|name| is_known(name)));
    }
}

/// `git checkout NAME` changes branch only if NAME is not a file.
fn restores_files(name: &str, args: &CommandArgs, dir: &Path, repo: &GitRepo) -> bool {
    let has_extension = Path::new(name).extension().is_some_and(|extension| {
        extension
            .as_encoded_bytes()
            .first()
            .is_some_and(u8::is_ascii_alphabetic)
    });
    let may_be_file = has_extension || name.contains('*') || dir.join(name).exists();
    args.dashes == Some(0)
        || args.has("-p --patch --ours --theirs")
        || matches!(name, "HEAD" | "@")
        || (may_be_file && !repo.branches().iter().any(|branch| branch == name))
}

fn branch(args: &CommandArgs, repo: &mut GitRepo) {
    let current = repo.branch.clone().unwrap_or_default();
    if let Some(upstream) = args.value("-u --set-upstream-to") {
        return track(
            repo,
            args.operands.first().unwrap_or(&current.as_str()),
            upstream,
        );
    }
    match args.operands[..] {
        [new] if args.has("-m -M --move") => repo.switch(Some(new)),
        [old, new] if args.has("-m -M --move") && old == current => repo.switch(Some(new)),
        [new, ..] if args.options.is_empty() => repo.created.push(new.to_owned()),
        _ => {}
    }
}

fn track(repo: &mut GitRepo, branch: &str, start: &str) {
    if let Some((_, theirs)) = start.split_once('/') {
        repo.settings.set(&format!("branch.{branch}.merge"), theirs);
    }
}

/// The folder that the command makes a work tree in, and the branch it is on.
pub fn new_work_tree<'a>(command: &str, words: &'a [String]) -> Option<(&'a str, Option<&'a str>)> {
    const NAMED: &str = "-b -B --branch --initial-branch";
    const VALUED: &str = "-b -B --branch --initial-branch -o --origin -c --config --depth \
                          --filter --reference --template --reason -j --jobs";
    let args = CommandArgs::parse(words, VALUED);
    let base = |path: &'a str| {
        path.trim_end_matches('/')
            .rsplit(['/', ':'])
            .next()
            .unwrap_or(path)
    };
    let (dir, branch) = match (command, &args.operands[..]) {
        // A new repository is on its default branch, which is nearly always this.
        ("clone", [url]) => (base(url).trim_end_matches(".git"), "main"),
        ("clone", [_, dir]) | ("init", [dir]) => (*dir, "main"),
        ("init", []) => (".", "main"),
        ("worktree", ["add", dir]) => (*dir, base(dir)),
        ("worktree", ["add", dir, branch]) => (*dir, *branch),
        _ => return None,
    };
    if args.has("-d --detach") {
        return Some((dir, None));
    }
    Some((dir, Some(args.value(NAMED).unwrap_or(branch))))
}
