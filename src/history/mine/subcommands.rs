//! Tells a program's subcommands from its arguments, of which one may be a password.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::history::logs::{ActionKind, History};

/// Programs that take a subcommand, a target or another program first, and never a value.
const WITH_SUBCOMMANDS: &str = "apt apt-get aws az brew bun bundle bunx cargo claude codex composer conda dart deno \
    docker docker-compose dotnet flutter gcloud gem gh git glab go gradle ./gradlew helm hg jj just kubectl make mix \
    mvn ./mvnw nix npm npx pip pip3 pnpm podman poetry pre-commit rails rake rustup skillsift svn swift systemctl \
    terraform uv uvx yarn";
/// Any other program has subcommands once the logs show this many different words after it.
const DIFFERENT_WORDS: usize = 3;

/// The words that the logs show after each start of a command.
pub struct Subcommands<'a>(FxHashMap<&'a str, FxHashSet<&'a str>>);

impl<'a> Subcommands<'a> {
    pub fn of(history: &'a History) -> Self {
        let mut following: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        for action in history.requests.iter().flat_map(|request| &request.actions) {
            if action.kind == ActionKind::Command {
                for (start, word) in starts_and_words(&action.name) {
                    following.entry(start).or_default().insert(word);
                }
            }
        }
        Self(following)
    }

    /// `command` up to its first bare word that is not seen to be a subcommand.
    pub fn seen_part<'c>(&self, command: &'c str) -> &'c str {
        let program = command.split(' ').next().unwrap_or_default();
        if WITH_SUBCOMMANDS
            .split_whitespace()
            .any(|known| known == program)
        {
            return command;
        }
        for (start, word) in starts_and_words(command) {
            let is_script = word.contains(['.', '/']);
            let different = self.0.get(start).map_or(0, |words| words.len());
            if !is_script && different < DIFFERENT_WORDS {
                return start;
            }
        }
        command
    }
}

/// Each word after the first, with all that comes before it.
fn starts_and_words(command: &str) -> impl Iterator<Item = (&str, &str)> {
    command.match_indices(' ').map(|(at, _)| {
        let word = command[at + 1..].split(' ').next().unwrap_or_default();
        (&command[..at], word)
    })
}
