//! The patterns in a rule: for branches, commands and paths.

use std::cell::OnceCell;
use std::path::Path;

use globset::{Glob, GlobBuilder, GlobMatcher};

use super::args::{CommandArgs, program_name};
use crate::base::text::one_line;

/// Whether `text` is `pattern` with anything in place of each `*`.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

/// The first of `branches` that is among `patterns`. A branch with a `*` stands for many.
pub fn listed_branch<'a>(patterns: &'a [String], branches: &'a [String]) -> Option<&'a str> {
    let mut pairs = branches.iter().flat_map(|branch| {
        patterns
            .iter()
            .map(move |pattern| (pattern.as_str(), branch.as_str()))
    });
    pairs.find_map(|(pattern, branch)| {
        wildcard(pattern, branch)
            .then_some(branch)
            .or_else(|| wildcard(branch, pattern).then_some(pattern))
    })
}

/// A program, the operands that must come first, and options that may stand anywhere.
pub struct CommandPattern {
    pub written: String,
    words: Vec<String>,
}

impl CommandPattern {
    pub fn new(written: &str) -> Result<Self, String> {
        let words = shlex::split(&one_line(written))
            .filter(|words| !words.is_empty())
            .ok_or("it is empty, or a quote is not closed")?;
        if words
            .iter()
            .any(|word| word.starts_with(['|', '&', ';', '<', '>']))
        {
            return Err("it must be one command, without pipes or redirections".into());
        }
        Ok(Self {
            written: written.to_owned(),
            words,
        })
    }

    pub fn matches(&self, argv: &[String]) -> bool {
        let Some((program, wanted)) = self.words.split_first() else {
            return false;
        };
        let Some((name, words)) = argv.split_first() else {
            return false;
        };
        if !wildcard(program_name(program), program_name(name)) {
            return false;
        }
        let wanted = CommandArgs::parse(wanted, "");
        let given = CommandArgs::parse(words, "");
        let has_option = |(name, value): &(String, Option<&str>)| {
            let with_value = |wanted| {
                let mut apart = words
                    .windows(2)
                    .filter(|pair| pair[0] == *name)
                    .map(|pair| pair[1].as_str());
                apart.any(|value| wildcard(wanted, value))
                    || given
                        .values(name)
                        .iter()
                        .any(|value| wildcard(wanted, value))
            };
            value.map_or(given.has(name), with_value)
        };
        !given.has("--help")
            && wanted.options.iter().all(has_option)
            && leads(&wanted.operands, words)
    }
}

/// Whether the operands in `words` start with `wanted`. Which options take a value is not known,
/// so a word straight after an option may be passed over.
fn leads(wanted: &[&str], words: &[String]) -> bool {
    let mut wanted = wanted.iter().peekable();
    let mut after_option = false;
    for word in words {
        let is_option = word.starts_with(['-', '+']);
        // An option offers only the value that is attached to it.
        let offered = if is_option {
            word.split_once('=').map(|(_, value)| value)
        } else {
            Some(word.as_str())
        };
        let taken = wanted.next_if(|next| offered.is_some_and(|offered| wildcard(next, offered)));
        if taken.is_none() && !is_option && !after_option {
            break;
        }
        after_option = is_option && offered.is_none();
    }
    wanted.peek().is_none()
}

/// As in `.gitignore`: without a `/` it matches at any depth, and a folder covers what is in it.
pub struct PathPattern {
    glob: Glob,
    /// Compiling takes longer than the rest of a call, and most calls write nothing.
    matcher: OnceCell<GlobMatcher>,
}

impl PathPattern {
    pub fn new(written: &str) -> Result<Self, String> {
        let path = written.trim_end_matches('/');
        if path.is_empty()
            || path.starts_with("~/")
            || path.contains('\\')
            || path.split('/').any(|part| part == "..")
        {
            return Err("it must be a path inside the project, written with `/`".into());
        }
        let glob = if path.contains('/') {
            path.trim_start_matches("./").trim_start_matches('/').into()
        } else {
            format!("**/{path}")
        };
        let glob = GlobBuilder::new(&glob)
            .literal_separator(true)
            .case_insensitive(!cfg!(target_os = "linux"))
            .build();
        Ok(Self {
            glob: glob.map_err(|error| error.kind().to_string())?,
            matcher: OnceCell::new(),
        })
    }

    pub fn matches(&self, path: &Path, whole_tree: bool) -> bool {
        let matcher = self.matcher.get_or_init(|| self.glob.compile_matcher());
        path.ancestors().any(|path| matcher.is_match(path))
            || (whole_tree && Path::new(self.glob.glob()).starts_with(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn denies(pattern: &str, line: &str) -> bool {
        let pattern = CommandPattern::new(pattern).unwrap();
        pattern.matches(&shlex::split(line).unwrap())
    }

    #[test]
    fn options_may_stand_anywhere_and_in_any_form() {
        assert!(denies(
            "git commit --no-verify",
            "git -C a commit -m x --no-verify"
        ));
        assert!(denies("rm -rf /", "rm -f -r /"));
        assert!(denies(
            "helm --kube-context=prod",
            "helm upgrade --kube-context prod"
        ));
        assert!(denies(
            "kubectl delete ns prod*",
            "kubectl -n a delete ns production"
        ));
    }

    #[test]
    fn a_command_is_matched_by_its_words_and_not_its_text() {
        assert!(!denies("npm publish", "npm run publish"));
        assert!(!denies("npm publish", "npm publish --help"));
        assert!(!denies(
            "git commit --no-verify",
            "git commit -m 'never --no-verify'"
        ));
        assert!(!denies("rm -rf /", "rm -rf /tmp/build"));
        assert!(!denies(
            "helm --kube-context=prod",
            "helm upgrade --kube-context dev"
        ));
        assert!(!denies(
            "kubectl delete ns prod*",
            "kubectl delete ns staging"
        ));
    }

    #[test]
    fn a_path_without_a_slash_matches_at_any_depth() {
        let matches = |pattern, path| {
            PathPattern::new(pattern)
                .unwrap()
                .matches(Path::new(path), false)
        };
        assert!(matches("dist", "web/dist/app.js"));
        assert!(!matches("/dist", "web/dist/app.js"));
    }
}
