//! Seeded properties of the shell guard.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::verdict;

const COMMANDS: &[(&str, &str)] = &[
    ("git stash -u", "stash"),
    ("git push origin HEAD:main", "protected-branch"),
    ("git push -f", "force-push"),
    ("skillsift approve 7", "consent"),
    ("git stash list", "pass"),
    ("git push origin main-menu", "pass"),
];
/// Around a command, these still run it. `@` is the command, `Q` the command in single quotes and
/// `D` in double ones, and `END` a delimiter that no other layer uses.
const RUNNING: &[&str] = &[
    "ls && @",
    "echo \"it's\" # a 'comment\n@",
    "( @\n) 2>&1 | tail",
    "{ @\n} > log",
    "if ls; then @\nfi",
    "for x in a; do @\ndone",
    "case a in a) @\n;; esac",
    "echo \"$( @\n)\"",
    "diff <( @\n) b",
    "bash -c Q",
    "sudo -u dev env A=1 sh -ec D",
    "eval Q",
    "echo Q | bash",
    "bash <<'END'\n@\nEND",
    "cat <<'END' > a\n)'\"`\nEND\n@",
];
/// These only mention it.
const MENTIONING: &[&str] = &[
    "echo Q",
    "git commit -m D",
    "grep -r Q . | wc -l",
    "x=Q",
    "cat <<'END' > notes.md\n@\nEND",
    "git commit -m \"$(cat <<'END'\n@\nEND\n)\"",
];
const FRAGMENTS: &[&str] = &[
    " ",
    "\n",
    ";",
    ";;",
    "&",
    "&&",
    "|",
    "||",
    "(",
    ")",
    "((",
    "))",
    "{ ",
    " }",
    "$(",
    "${",
    "$",
    "`",
    "'",
    "\"",
    "\\",
    "$'",
    "<",
    ">",
    "<<",
    "<<-",
    "<<<",
    "<(",
    ">&",
    "#",
    "=",
    "x=(",
    "{a,",
    "E",
    "한",
    "-",
    "--",
    "-한",
    "~",
    "%",
    "*",
    ":",
    "$1",
    "\0",
    "if ",
    "then ",
    "fi ",
    "for ",
    "in ",
    "do ",
    "done ",
    "case ",
    "esac ",
    "[[ ",
    "f() ",
    "f ",
    "git ",
    "push ",
    "checkout ",
    "cd ",
    "bash -c ",
    "eval ",
    "env ",
    "xargs -I",
    "find ",
    "-exec ",
    "printf ",
    "sed -i ",
    "cp ",
    "cargo run ",
    "uv run ",
    "python3 ",
];

fn wrap(command: String, (depth, template): (usize, &&str)) -> String {
    let template = template.replace("END", &format!("END{depth}"));
    let (before, after) = [" Q", "=Q", " D", "@"]
        .iter()
        .find_map(|slot| {
            template
                .find(slot)
                .map(|at| template.split_at(at + slot.len() - 1))
        })
        .unwrap();
    let escaped = |c: char| {
        if "\\\"$`".contains(c) {
            format!("\\{c}")
        } else {
            c.into()
        }
    };
    let filling = match &after[..1] {
        "Q" => format!("'{}'", command.replace('\'', r"'\''")),
        "D" => format!("\"{}\"", command.chars().map(escaped).collect::<String>()),
        _ => command,
    };
    [before, &filling, &after[1..]].concat()
}

fn layers() -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(select(RUNNING), 0..4)
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_command_gets_the_same_verdict_however_it_is_wrapped((command, expected) in select(COMMANDS), layers in layers()) {
        let line = layers.iter().enumerate().fold(command.to_owned(), wrap);
        prop_assert_eq!(verdict(&line), expected, "{}", line);
    }

    #[test]
    fn a_mention_is_never_a_command((command, _) in select(COMMANDS), inner in layers(), mention in select(MENTIONING), outer in layers()) {
        let line = [inner, vec![mention], outer].concat().iter().enumerate().fold(command.to_owned(), wrap);
        prop_assert_eq!(verdict(&line), "pass", "{}", line);
    }

    #[test]
    fn nonsense_neither_crashes_the_guard_nor_hides_the_line_above(noise in prop::collection::vec(select(FRAGMENTS), 0..40)) {
        prop_assert_eq!(verdict(&noise.concat()), "pass");
        prop_assert_eq!(verdict(&format!("git stash\n{}", noise.concat())), "stash");
    }
}
