//! A tool call made general, so that the same step is known again in other work.
//!
//! Only words of a known shape are kept: a program, the bare words after it and the names of its flags.
//! A bare word may still be a password, so `mine` shows only those that it sees to be subcommands.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Tools that only look around or keep notes, whatever the agent calls them.
const LOOKING_TOOLS: [&str; 10] = [
    "read",
    "grep",
    "glob",
    "list",
    "ls",
    "toolsearch",
    "todo",
    "plan",
    "view",
    "ask",
];
/// What the shell itself does, and programs that only look at or filter text.
const LOOKING_PROGRAMS: &str = "cd ls cat head tail grep rg echo printf wc find sed awk sort uniq jq sleep true pwd \
    which xargs tr cut tee nl test for done fi while export set source";
/// Words that run the command after them.
const WRAPPERS: [&str; 7] = ["sudo", "env", "time", "do", "then", "else", "if"];
/// These take two words to say what they do, as in `gh pr view` and `npm run build`.
const TWO_LEVEL_PROGRAMS: [&str; 5] = ["gh", "glab", "aws", "gcloud", "az"];
const TWO_LEVEL_COMMANDS: [&str; 4] = ["run", "exec", "compose", "worktree"];
/// These say where a command runs, and stand with their value before its subcommand.
const PLACE_FLAGS: [&str; 3] = ["-C", "--filter", "--prefix"];
/// Subagents that every installation has, and that take any work.
const STOCK_AGENTS: [&str; 4] = ["", "Explore", "Plan", "general-purpose"];
/// Of a path outside the project, only this many of the last parts are kept.
const PATH_PARTS: usize = 3;
/// The commands of one call, or the details of one command, past which it is a script and no step.
const MOST: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ActionKind {
    Command,
    /// Of a file, or of any file in a folder if the name ends in `/`.
    Edit,
    Subagent,
    /// A tool that reaches outside the project, such as an MCP server's.
    Tool,
}

impl ActionKind {
    /// What a tool does, going by its name. `None` if it changes nothing and reaches nowhere.
    pub fn of_tool(tool: &str) -> Option<Self> {
        // An editor serves its own shell and file tools over MCP, under their usual names.
        let bare = tool.rsplit("__").next().unwrap_or(tool);
        if tool.contains("__") && !["Bash", "Edit", "Write", "Read"].contains(&bare)
            || tool.starts_with("Web")
        {
            return Some(Self::Tool);
        }
        let bare = bare.to_ascii_lowercase();
        let is = |kinds: &[&str]| kinds.iter().any(|kind| bare.contains(kind));
        match bare.as_str() {
            "task" | "agent" => Some(Self::Subagent),
            _ if is(&LOOKING_TOOLS) || is(&["stdin", "output"]) => None,
            _ if is(&["edit", "write", "patch", "replace"]) => Some(Self::Edit),
            // The oldest form of Codex's shell call has no name.
            _ if is(&["bash", "shell", "exec", "command", "terminal"]) || bare.is_empty() => {
                Some(Self::Command)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    pub kind: ActionKind,
    /// Such as `gh pr create`. With the kind, it tells one action from another.
    pub name: String,
    /// What followed the name on this occasion, such as `--draft`.
    pub details: Vec<String>,
}

/// The command or the file that a call is about.
pub fn target(arguments: &Value) -> Option<&str> {
    let named = ["command", "cmd", "file_path", "path", "pattern", "url"]
        .iter()
        .find_map(|key| arguments.get(key));
    match named.unwrap_or(arguments) {
        Value::Array(words) => words.last()?.as_str(),
        other => other.as_str(),
    }
}

/// `project` is the folder that the agent worked in, if the log says.
pub fn actions(tool: &str, project: &str, arguments: impl FnOnce() -> Value) -> Vec<Action> {
    let Some(kind) = ActionKind::of_tool(tool) else {
        return Vec::new();
    };
    let plain = |name: &str| Action {
        kind,
        name: name.to_owned(),
        details: Vec::new(),
    };
    if kind == ActionKind::Tool {
        return vec![plain(tool)];
    }
    let arguments = arguments();
    let target = target(&arguments).unwrap_or_default();
    match kind {
        ActionKind::Command => commands(target),
        ActionKind::Edit => edited(target, project)
            .iter()
            .map(|name| plain(name))
            .collect(),
        _ => Vec::from_iter(
            arguments["subagent_type"]
                .as_str()
                .filter(|name| !STOCK_AGENTS.contains(name))
                .map(plain),
        ),
    }
}

/// Each file that a path or a patch names, and its folder.
fn edited(target: &str, project: &str) -> Vec<String> {
    let is_patch = target.contains('\n');
    let files = target.lines().filter_map(|line| {
        if is_patch {
            Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1)
        } else {
            Some(line)
        }
    });
    let names = files.take(MOST).flat_map(|file| {
        let inside = file
            .strip_prefix(project)
            .filter(|rest| !project.is_empty() && rest.starts_with(['/', '\\']));
        let parts: Vec<&str> = inside
            .unwrap_or(file)
            .split(['/', '\\'])
            .filter(|part| !part.is_empty())
            .collect();
        let is_outside = inside.is_none() && (file.starts_with(['/', '~']) || file.contains(":\\"));
        // The first parts of a full path name the person.
        let from = if is_outside {
            parts
                .len()
                .saturating_sub(PATH_PARTS)
                .max(3)
                .min(parts.len().max(1) - 1)
        } else {
            0
        };
        let path = parts[from..].join("/");
        [
            path.rfind('/').map(|end| path[..=end].to_owned()),
            Some(path),
        ]
    });
    names.flatten().filter(|name| !name.is_empty()).collect()
}

fn commands(line: &str) -> Vec<Action> {
    // Quoted text, a comment or a URL's query.
    static UNREAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r##"(?s)"(?:[^"\\]|\\.)*"?|'[^']*'?|\\\n|(?m:^|[ \t])#[^\n]*|\?\S*=[^\s"';|)]*"##,
        )
        .expect("a built-in pattern")
    });
    let line = without_documents(line);
    let line = UNREAD.replace_all(&line, "_ ");
    line.split([';', '&', '|', '\n', '(', ')'])
        .filter_map(command)
        .take(MOST)
        .collect()
}

/// `line` less the bodies of its here-documents, which are text and not commands.
fn without_documents(line: &str) -> String {
    let mut kept = String::new();
    let mut end = None;
    for line in line.lines() {
        if end.is_some() {
            end = end.filter(|end| line.trim() != *end);
        } else {
            let opening = line
                .split_once("<<")
                .map(|(_, rest)| rest.trim_start_matches(['-', ' ', '\'', '"', '\\']));
            end = opening.and_then(|rest| {
                rest.split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
            });
            kept.extend([line, "\n"]);
        }
    }
    kept
}

fn command(text: &str) -> Option<Action> {
    let mut words = text
        .split_whitespace()
        .skip_while(|word| word.contains('=') || WRAPPERS.contains(word));
    let program = words.next().map(|word| {
        if is_script(word) {
            word
        } else {
            word.rsplit('/').next().unwrap_or(word)
        }
    });
    let program =
        program.filter(|word| is_script(word) || is_word(word.trim_end_matches(['2', '3'])))?;
    if only_looks(program) {
        return None;
    }
    // What follows such a word may be the credential itself, and spelt like any word.
    let mut is_open = !is_about_credentials(program);
    let mut words = words.peekable();
    if words.next_if(|word| PLACE_FLAGS.contains(word)).is_some() {
        words.next();
    }
    let mut name = vec![program];
    let depth = |name: &[&str]| {
        let is_nested = name
            .get(1)
            .is_some_and(|word| TWO_LEVEL_COMMANDS.contains(word));
        if is_nested || TWO_LEVEL_PROGRAMS.contains(&program) && name.get(1) != Some(&"api") {
            3
        } else {
            2
        }
    };
    while let Some(word) = words
        .next_if(|word| is_open && name.len() < depth(&name) && (is_word(word) || is_script(word)))
    {
        is_open &= !is_about_credentials(word);
        name.push(word);
    }
    let is_api = name.last() == Some(&"api");
    // Reading comments and replying to one are two steps. A field makes a call a POST, but GraphQL needs one to read.
    if is_api
        && !text.contains("graphql")
        && words
            .clone()
            .any(|word| ["POST", "-f", "-F"].contains(&word))
    {
        name.push("-X POST");
    }
    let details = words
        .filter(|word| !is_api || !["-X", "--method"].contains(word))
        .filter_map(|word| {
            match word.split('=').next()? {
                flag if flag.strip_prefix("--").is_some_and(is_word) => Some(flag.to_owned()),
                // A short flag can have its value attached, as in `-psecret`.
                flag if flag.len() <= 3 && flag.strip_prefix('-').is_some_and(is_word) => {
                    Some(flag.to_owned())
                }
                // Git's plain arguments are remotes and branches, and an API's path ends in what it is about.
                _ if program == "git"
                    && name.len() > 1
                    && ["origin", "main", "master"].contains(&word) =>
                {
                    Some(word.to_owned())
                }
                "graphql" => Some(word.to_owned()),
                path if is_api => Some(format!(
                    "…/{}",
                    path.rsplit_once('/').filter(|end| is_word(end.1))?.1
                )),
                _ => None,
            }
        });
    let details = details.take(MOST).collect();
    (name != ["git", "status"]).then(|| Action {
        kind: ActionKind::Command,
        name: name.join(" "),
        details,
    })
}

pub fn only_looks(program: &str) -> bool {
    LOOKING_PROGRAMS
        .split_whitespace()
        .any(|known| known == program)
}

/// Such as `build`, `rev-parse` or `test:e2e`.
fn is_word(word: &str) -> bool {
    let is_part = |part: &str| {
        let letters = part.bytes().filter(u8::is_ascii_lowercase).count();
        let is_numeronym = part.len() == 3 && letters == 2 && part.as_bytes()[1].is_ascii_digit();
        (1..=14).contains(&part.len()) && (letters == part.len() || is_numeronym)
    };
    word.len() <= 24 && word.split(['-', ':', '_']).all(is_part)
}

/// Such as `./gradlew` or `scripts/release.sh`.
fn is_script(word: &str) -> bool {
    let is_marked = word.starts_with("./")
        || [".sh", ".py", ".js", ".mjs", ".ts", ".rb"]
            .iter()
            .any(|end| word.ends_with(end));
    is_marked && word.trim_start_matches("./").split(['/', '.']).all(is_word)
}

fn is_about_credentials(word: &str) -> bool {
    ["auth", "login", "pass", "secret", "token", "key", "unlock"]
        .iter()
        .any(|part| word.contains(part))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::actions;

    fn seen(tool: &str, target: &str) -> String {
        let found = actions(tool, "/home/kim/app", || json!({ "command": target }));
        let lines = found
            .into_iter()
            .map(|action| [vec![action.name], action.details].concat().join(" "));
        lines.collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn a_command_keeps_its_subcommands_and_flags_and_loses_its_values() {
        for (line, general) in [
            (
                "cd /x && gh pr view 412 --json body | head -5",
                "gh pr view --json",
            ),
            (
                "git commit -m \"$(cat <<'EOF'\nrm it\nEOF\n)\" && git push origin fix/a",
                "git commit -m; git push origin",
            ),
            (
                "gh api repos/acme/app/pulls/4/comments --paginate",
                "gh api …/comments --paginate",
            ),
            (
                "gh api --method POST repos/a/b/pulls/4/comments/9/replies",
                "gh api -X POST …/replies",
            ),
            (
                "CI=1 sudo npm run test:e2e 2>&1; python3 scripts/tag.py v2",
                "npm run test:e2e; python3 scripts/tag.py",
            ),
            ("git -C ../app pull; git status; ls -la", "git pull"),
        ] {
            assert_eq!(seen("Bash", line), general);
        }
    }

    #[test]
    fn no_credential_is_kept_even_if_it_is_spelt_like_a_word() {
        for line in [
            "mysql -u root -phunter",
            "PGPASSWORD=hunter psql -h db",
            "curl -u kim:hunter -H 'X-Key: hunter' https://a.example/hunter",
            "sshpass -p hunter ssh db",
            "redis-cli auth hunter",
            "vault login hunter",
            "echo hunter | docker login --password-stdin",
            "deploy --token=hunter --key hunter",
            "# don't echo it\nexport DB_PW='a;hunter;1'",
            "psql <<\\EOF\n\nhunter\nEOF",
            "curl https://a.example/?a=1&hunter",
        ] {
            assert!(!seen("Bash", line).contains("hunter"), "{line}");
        }
    }

    #[test]
    fn an_edit_names_its_file_and_folder_without_the_home() {
        assert_eq!(seen("Edit", "/home/kim/app/docs/a.md"), "docs/; docs/a.md");
        assert_eq!(seen("Write", "/home/kim/notes.md"), "notes.md");
        assert_eq!(
            seen(
                "apply_patch",
                "*** Begin Patch\n*** Update File: CHANGELOG.md\n+x\n"
            ),
            "CHANGELOG.md"
        );
        assert_eq!(seen("TodoWrite", "a"), "");
    }
}
