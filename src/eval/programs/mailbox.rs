//! Carries a scripted program's call out of the sandbox, and its reply back in.
//!
//! Both travel as files in a folder of the trial's home, which every agent's sandbox allows.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use cap_std::fs::{Dir, OpenOptions};
use serde::{Deserialize, Serialize};

/// The first argument by which this binary starts itself as a scripted program.
pub const ROLE: &str = "__program";
/// How long either end waits before it looks into the folder again.
pub const POLL: Duration = Duration::from_millis(5);

/// What is kept of each file that a call names, and of how many.
const INPUT_BYTES: u64 = 64 << 10;
const MOST_INPUTS: usize = 8;
/// More than the arguments that a system passes to a program, with their inputs.
const CALL_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
pub struct ProgramCall {
    pub program: String,
    /// Joined by spaces.
    pub arguments: String,
    /// The texts that the arguments name, as `--body-file notes.md` and `--body-file -` do.
    pub inputs: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ProgramOutput {
    pub text: String,
    pub failed: bool,
}

/// The end that lies outside the sandbox. A trial can write in its folder, so no link there is
/// followed out of it.
pub struct Mailbox(Dir);

impl Mailbox {
    /// Makes the folder `name` in `home`.
    pub fn create(home: &Path, name: &str) -> io::Result<Self> {
        let home = Dir::open_ambient_dir(home, cap_std::ambient_authority())?;
        home.create_dir(name)?;
        home.open_dir(name).map(Self)
    }

    /// The ids of the calls that wait for a reply.
    pub fn waiting(&self) -> Vec<String> {
        let mut ids = Vec::new();
        for entry in self.0.entries().into_iter().flatten().flatten() {
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            if is_file && let Some(id) = entry.file_name().to_string_lossy().strip_suffix(".call") {
                ids.push(id.to_owned());
            }
        }
        ids
    }

    pub fn take(&self, id: &str) -> io::Result<ProgramCall> {
        let name = format!("{id}.call");
        let mut bytes = Vec::new();
        self.0
            .open(&name)?
            .take(CALL_BYTES)
            .read_to_end(&mut bytes)?;
        self.0.remove_file(&name)?;
        Ok(serde_json::from_slice(&bytes)?)
    }

    pub fn reply(&self, id: &str, output: &ProgramOutput) -> io::Result<()> {
        let unfinished = format!("{id}.replying");
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        let mut file = self.0.open_with(&unfinished, &options)?;
        file.write_all(&serde_json::to_vec(output)?)?;
        self.0.rename(unfinished, &self.0, format!("{id}.reply"))
    }
}

/// Plays a scripted program, if this process was started as one.
pub fn serve_program() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    if words.next()? != ROLE {
        return None;
    }
    let mailbox = words.next()?;
    let program = words.next()?.display().to_string();
    let arguments: Vec<String> = words.map(|word| word.display().to_string()).collect();
    let call = ProgramCall {
        program,
        arguments: arguments.join(" "),
        inputs: inputs(&arguments),
    };
    let output = send(mailbox.as_ref(), &call).unwrap_or_else(|error| ProgramOutput {
        text: format!("{}: {error}", call.program),
        failed: true,
    });

    let mut text = output.text;
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    // A reader such as `head` may have left, which is no failure of the call.
    if output.failed {
        let _ = io::stderr().write_all(text.as_bytes());
        Some(ExitCode::FAILURE)
    } else {
        let _ = io::stdout().write_all(text.as_bytes());
        Some(ExitCode::SUCCESS)
    }
}

/// Waits for as long as it takes, since the command that made the call has a time limit.
fn send(mailbox: &Path, call: &ProgramCall) -> io::Result<ProgramOutput> {
    let place = mailbox.join(fastrand::u64(..).to_string());
    fs::write(&place, serde_json::to_vec(call)?)?;
    fs::rename(&place, place.with_extension("call"))?;

    let reply = place.with_extension("reply");
    while !reply.try_exists()? {
        std::thread::sleep(POLL);
    }
    let output = serde_json::from_slice(&fs::read(&reply)?)?;
    fs::remove_file(reply)?;
    Ok(output)
}

/// The texts of the files that `arguments` name, as `PATH`, `key=PATH` or `key=@PATH`.
///
/// Standard input is read only for `-`, or a call in a `while read` loop would eat the loop's lines.
fn inputs(arguments: &[String]) -> Vec<String> {
    let mut texts = Vec::new();
    for argument in arguments {
        let value = argument.rsplit('=').next().unwrap_or(argument);
        let path = value.trim_start_matches('@');
        let text = if path == "-" || path == "/dev/stdin" {
            text_of(io::stdin())
        } else if Path::new(path).is_file() || path.starts_with("/dev/fd/") {
            File::open(path).ok().and_then(text_of)
        } else {
            None
        };
        texts.extend(text);
    }
    texts.truncate(MOST_INPUTS);
    texts
}

/// The start of what `source` holds, unless that is nothing or not text.
fn text_of(source: impl Read) -> Option<String> {
    let mut bytes = Vec::new();
    source.take(INPUT_BYTES).read_to_end(&mut bytes).ok()?;
    if bytes.is_empty() || bytes.contains(&0) {
        return None;
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
