//! What the guard forbids, and what it tells the agent to do instead.

use std::collections::HashSet;
use std::path::Path;

use super::args::UNKNOWN;
use super::git::GitPush;
use super::pattern::listed_branch;
use super::policy::BuiltInGuard;
use super::rule::GuardRule;
use super::{Guard, Objection, paths};
use crate::base::text::secrets;

/// An edit that carries over more different secrets than this is taken to write them.
const MAX_KEPT_SECRETS: usize = 200;

type CheckedCall = Result<(), Objection>;

impl Guard {
    fn block(&self, rule: BuiltInGuard, reason: &str, instead: &str) -> CheckedCall {
        if self.policy.off.contains(&rule) {
            return Ok(());
        }
        Err(Objection::Block {
            rule: rule.name().into(),
            reason: reason.into(),
            instead: instead.into(),
        })
    }

    pub(super) fn check_push(&self, push: &GitPush) -> CheckedCall {
        if push.forced {
            self.block(
                BuiltInGuard::ForcePush,
                "a force push can destroy other people's commits",
                "push your own branch by name with `--force-with-lease`, without `--force`, `--mirror` or a leading `+`",
            )?;
        }
        if let Some(branch) = listed_branch(&self.policy.branches, &push.branches) {
            self.block(
                BuiltInGuard::ProtectedBranch,
                &format!("this push would update the protected branch `{branch}`"),
                "push a topic branch (`git switch -c NAME && git push -u origin NAME`) and open a pull request",
            )?;
        }
        let denied = |rule: &GuardRule| {
            Some(rule.block(&format!(
                "a push to `{}`",
                rule.denies_push(&push.branches)?
            )))
        };
        self.rules.iter().find_map(denied).map_or(Ok(()), Err)
    }

    pub(super) fn check_stash(&self) -> CheckedCall {
        self.block(
            BuiltInGuard::Stash,
            "`git stash` moves or drops uncommitted work, which may not be yours",
            "commit to a temporary branch, or use `git worktree add` for a clean tree",
        )
    }

    pub(super) fn check_consent(&self, given: Option<&str>) -> CheckedCall {
        given.map_or(Ok(()), |word| {
            self.block(
                BuiltInGuard::Consent,
                &format!("`{word}` gives skillsift a consent that only a person can give"),
                "queue the proposal or show the `--dry-run` estimate, then ask the user to run this command",
            )
        })
    }

    /// `text` is about to be written in place of `replaced`.
    pub(super) fn check_text(&self, text: &str, replaced: &str) -> CheckedCall {
        let mut kept = HashSet::new();
        let is_new = |found: &secrets::FoundSecret| {
            let secret = &text[found.range.clone()];
            // Each search reads all of `replaced`, so only so many are made.
            kept.insert(secret) && (kept.len() > MAX_KEPT_SECRETS || !replaced.contains(secret))
        };
        let new = secrets::find(text).into_iter().find(is_new);
        new.map_or(Ok(()), |found| {
            self.block(
                BuiltInGuard::Secret,
                &format!("this would write {} to a file", found.kind),
                "read it from an environment variable, or write a placeholder and ask the user to fill it in",
            )
        })
    }

    /// `path` is about to change, and if `whole_tree`, so is everything beneath it.
    pub(super) fn check_path(&self, path: &Path, whole_tree: bool) -> CheckedCall {
        let real = paths::real(path);
        let spellings = [path, &real];
        let reaches = |private: &Path| {
            spellings
                .iter()
                .any(|path| path.starts_with(private) || (whole_tree && private.starts_with(path)))
        };
        if self
            .private
            .as_ref()
            .is_some_and(|private| reaches(private) || reaches(&paths::real(private)))
        {
            self.block(
                BuiltInGuard::PrivateDir,
                "skillsift's private folder holds the user's own settings and approvals",
                "queue a change with `skillsift propose PATH`, or ask the user to make it",
            )?;
        }
        for rule in &self.rules {
            if let Some(inside) = spellings
                .iter()
                .find_map(|path| rule.denies_write(path, whole_tree))
            {
                return Err(rule.block(&format!("writing to ./{}", inside.replace(UNKNOWN, "…"))));
            }
        }
        Ok(())
    }

    pub(super) fn check_command(&self, argv: &[String]) -> CheckedCall {
        let denied = self
            .rules
            .iter()
            .find_map(|rule| Some(rule.block(&format!("`{}`", rule.denies_command(argv)?))));
        denied.map_or(Ok(()), Err)
    }
}
