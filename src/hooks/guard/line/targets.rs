//! Which files a program writes or removes, by its arguments.

use super::output::inserted;
use crate::hooks::guard::args::{CommandArgs, UNKNOWN, among};

#[derive(Default)]
pub struct WriteTargets {
    pub written: Vec<String>,
    /// The folder that `written` are in, if it is not the current one.
    pub into: Option<String>,
    /// These go with everything beneath them.
    pub removed: Vec<String>,
    /// What is written, as far as the line shows it.
    pub text: String,
}

pub fn of(
    program: &str,
    words: &[String],
    input: &str,
    is_dir: impl Fn(&str) -> bool,
) -> WriteTargets {
    let parse = |valued| CommandArgs::parse(words, valued);
    let to = |names: &[&str], text: &str| WriteTargets {
        written: owned(names),
        text: text.into(),
        ..WriteTargets::default()
    };
    let option = |names| to(&parse(names).values(names), "");
    let has_word = |list| words.iter().any(|word| among(word, list));
    match program {
        "tee" | "sponge" => to(&parse("").operands, input),
        "touch" | "mkdir" | "truncate" => to(&parse("-r --reference -d -t -m -s").operands, ""),
        "chmod" | "chown" | "chgrp" => to(parse("").operands.get(1..).unwrap_or_default(), ""),
        "rm" | "rmdir" | "unlink" | "shred" | "trash" => WriteTargets {
            removed: owned(&parse("").operands),
            ..WriteTargets::default()
        },
        "cp" | "mv" | "install" | "ln" | "rsync" | "scp" => copied(program, words, input, is_dir),
        "dd" => to(
            &words
                .iter()
                .filter_map(|word| word.strip_prefix("of="))
                .collect::<Vec<_>>(),
            input,
        ),
        "curl" | "sort" => option("-o --output"),
        "wget" => option("-O --output-document -P --directory-prefix"),
        "unzip" => option("-d"),
        "tar"
            if parse("-C -f").has("-x --extract")
                || words.first().is_some_and(|mode| mode.starts_with('x')) =>
        {
            option("-C --directory")
        }
        "sqlite3" => sqlite(words, input),
        "patch" => {
            let added: Vec<_> = input.lines().filter(|line| line.starts_with('+')).collect();
            let headers = added
                .iter()
                .filter_map(|line| line.strip_prefix("+++ ")?.split('\t').next());
            let mut files: Vec<_> = headers
                .map(|name| name.strip_prefix("b/").unwrap_or(name))
                .collect();
            files.push(parse("-p -i -d").operands.first().unwrap_or(&UNKNOWN));
            to(&files, &added.join("\n"))
        }
        "awk"
            if words
                .iter()
                .any(|word| word.contains("> \"") || word.contains(">\"")) =>
        {
            to(&[UNKNOWN], &words.join(" "))
        }
        "sed" | "gsed" | "perl" | "yq" if parse("-e -M -I").has("-i --in-place --inplace") => {
            let args = parse("-e --expression -f");
            let mut files = args.operands.clone();
            // On macOS, `-i` is followed by an empty suffix.
            files.retain(|name| !name.is_empty());
            let script = usize::from(!args.has("-e --expression -f"));
            to(files.get(script..).unwrap_or_default(), &inserted(words))
        }
        // These keep a setting in a file of their own choosing.
        "aws" | "npm" | "pnpm" | "yarn" | "pip"
            if has_word("config configure") && has_word("set") =>
        {
            to(&[UNKNOWN], &words.join(" "))
        }
        _ if program.starts_with("python") || among(program, "node deno bun ruby perl php") => {
            let code = [&words.join(" "), input].join("\n");
            to(&opened_for_writing(&code), &code)
        }
        _ => WriteTargets::default(),
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

fn copied(
    program: &str,
    words: &[String],
    input: &str,
    is_dir: impl Fn(&str) -> bool,
) -> WriteTargets {
    const INTO: &str = "-t --target-directory";
    let args = match program {
        "rsync" | "scp" => CommandArgs::parse(words, "-e --exclude --include"),
        _ => CommandArgs::parse(words, "-t --target-directory -m --mode"),
    };
    let mut sources = args.operands.clone();
    let Some(target) = args.value(INTO).or_else(|| sources.pop()) else {
        return WriteTargets::default();
    };
    let name = |source: &&str| source.rsplit('/').next().unwrap_or(source).to_owned();
    let into_dir = !sources.is_empty() && is_dir(target);
    WriteTargets {
        written: if into_dir {
            sources.iter().map(name).collect()
        } else {
            vec![target.into()]
        },
        into: into_dir.then(|| target.into()),
        removed: if program == "mv" {
            owned(&sources)
        } else {
            Vec::new()
        },
        text: if sources.contains(&"/dev/stdin") {
            input.into()
        } else {
            String::new()
        },
    }
}

/// The database, if a statement on the line changes it. A query, even for a key, only reads.
fn sqlite(words: &[String], input: &str) -> WriteTargets {
    const VALUED: &str = "-cmd -init -newline -nullvalue -separator -vfs";
    const CHANGES: &str = "alter create delete drop insert replace update vacuum .import .restore";
    let is = |word: &str, options| {
        among(
            word.strip_prefix('-')
                .filter(|rest| rest.starts_with('-'))
                .unwrap_or(word),
            options,
        )
    };
    let is_operand =
        |at: &usize| !words[*at].starts_with('-') && (*at == 0 || !is(&words[at - 1], VALUED));
    let Some(database) = (0..words.len())
        .find(is_operand)
        .map(|at| words[at].as_str())
    else {
        return WriteTargets::default();
    };
    let statements = words
        .iter()
        .map(String::as_str)
        .chain([input])
        .flat_map(|sql| sql.split([';', '\n']));
    let mut verbs = statements.filter_map(|statement| statement.split_whitespace().next());
    let read_only = words.iter().any(|word| is(word, "-readonly")) || database.contains("mode=ro");
    if read_only
        || database == ":memory:"
        || !verbs.any(|verb| among(&verb.to_lowercase(), CHANGES))
    {
        return WriteTargets::default();
    }
    let file = database
        .strip_prefix("file:")
        .and_then(|uri| uri.split('?').next())
        .unwrap_or(database);
    WriteTargets {
        written: vec![file.into()],
        text: [&words.join(" "), input].join("\n"),
        ..WriteTargets::default()
    }
}

/// The files that inline code writes in the usual ways. A path that is not a
/// plain string is unknown, which still lets the text be checked.
fn opened_for_writing(code: &str) -> Vec<&str> {
    const CALLS: [&str; 5] = [
        "writeFileSync(",
        "writeFile(",
        "appendFileSync(",
        "File.write(",
        "file_put_contents(",
    ];
    const AFTER_PATH: [&str; 3] = [").write_text(", ").write_bytes(", ").unlink("];
    let pieces: Vec<_> = code.split(['\'', '"']).collect();
    let mut files = Vec::new();
    for (index, window) in pieces.windows(3).enumerate() {
        let [before, text, after] = [window[0], window[1], window[2]];
        let mode_follows = before.ends_with("open(") && matches!(after.trim(), "," | ", mode=");
        let mode = pieces.get(index + 3).copied().unwrap_or_default();
        if CALLS.iter().any(|call| before.ends_with(call))
            || AFTER_PATH.iter().any(|call| after.starts_with(call))
            || (mode_follows && mode.starts_with(['w', 'a', 'x']))
        {
            files.push(text);
        }
    }
    let opens = code.contains("open(") && pieces.iter().any(|mode| among(mode, "w a x wb ab w+"));
    if opens
        || CALLS
            .iter()
            .chain(&[".write_text(", ".write_bytes("])
            .any(|call| code.contains(call))
    {
        files.push(UNKNOWN);
    }
    files
}
