//! Puts a case's scripted programs on a trial's `PATH`, answers their calls and records them.
//!
//! The replies and the record stay in this process, so an agent can neither read the replies that
//! it did not ask for nor erase a call.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use cap_std::fs::{Dir, OpenOptions};
use serde_json::Value;

use super::mailbox::{Mailbox, POLL, ProgramCall, ProgramOutput, ROLE};
use crate::base::record::TranscriptStep;
use crate::base::sandbox::{Sandbox, ScratchDir};
use crate::base::text::file_set::write_inside;
use crate::base::text::{self, secrets};
use crate::library::cases::ScriptedProgram;

/// The mailbox's folder in the trial's home.
const MAILBOX: &str = ".calls";
const NO_REPLY: &str = "Nothing was found for these arguments.";
/// A loop that waits for a reply to change would otherwise fill the transcript.
const MOST_REPEATS: usize = 20;
const RECORDED_OUTPUT_CHARS: usize = 30_000;

/// The scripted programs of one trial. By default there are none.
#[derive(Default)]
pub struct StandIns(Option<Running>);

struct Running {
    /// Holds a small script under each program's name. It lies apart from the trial's own folder,
    /// in which Codex's sandbox can show only what is writable.
    folder: ScratchDir,
    calls: Receiver<TranscriptStep>,
    /// Dropping it ends the thread that answers.
    _alive: Sender<()>,
}

impl StandIns {
    /// `home` is that of the trial's shell.
    pub fn start(programs: &[ScriptedProgram], home: &Path) -> anyhow::Result<Self> {
        if programs.is_empty() {
            return Ok(Self(None));
        }
        let folder = ScratchDir::new(false)?;
        for program in programs {
            let script = script(&program.name, &home.join(MAILBOX))?;
            write_inside(&folder.path, program.name.as_ref(), script.as_bytes(), true)?;
        }

        std::fs::create_dir_all(home)?;
        keep_on_a_login_path(&folder.path, home)?;
        let (record, calls) = mpsc::channel();
        let mut answerer = Answerer {
            programs: programs.to_vec(),
            mailbox: Mailbox::create(home, MAILBOX)?,
            record,
            repeats: HashMap::new(),
        };
        let (alive, dropped) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                answerer.answer_waiting();
            }
        })?;
        Ok(Self(Some(Running {
            folder,
            calls,
            _alive: alive,
        })))
    }

    /// Where the programs are, if there are any.
    pub fn folder(&self) -> Option<&Path> {
        Some(&self.0.as_ref()?.folder.path)
    }

    /// `sandbox`, with these programs ahead of the machine's own.
    pub fn added_to(&self, sandbox: &Sandbox) -> Sandbox {
        match self.folder() {
            Some(folder) => sandbox.with_programs_in(folder),
            None => sandbox.clone(),
        }
    }

    /// The calls since this was last asked. Each is a call of a tool with the program's name, whose
    /// input lists the arguments and then the texts that they name.
    pub fn take_calls(&self) -> Vec<TranscriptStep> {
        match &self.0 {
            Some(running) => running.calls.try_iter().collect(),
            None => Vec::new(),
        }
    }
}

/// A login shell gets a new `PATH` from the system's profile, and then reads the one in its home.
fn keep_on_a_login_path(folder: &Path, home: &Path) -> anyhow::Result<()> {
    let folder = folder.to_string_lossy();
    let line = format!("\nPATH={}:$PATH\n", shlex::try_quote(&folder)?);
    let home = Dir::open_ambient_dir(home, cap_std::ambient_authority())?;
    let mut profiles = vec![".profile", ".zprofile"];
    // If a case's setup has written this one, bash reads no other.
    if home.exists(".bash_profile") {
        profiles.push(".bash_profile");
    }
    for name in profiles {
        let mut profile = home.open_with(name, OpenOptions::new().create(true).append(true))?;
        profile.write_all(line.as_bytes())?;
    }
    Ok(())
}

fn script(program: &str, mailbox: &Path) -> anyhow::Result<String> {
    let exe = std::env::current_exe()?;
    let words = [
        &*exe.to_string_lossy(),
        ROLE,
        &*mailbox.to_string_lossy(),
        program,
    ];
    let command = shlex::try_join(words)?;
    Ok(format!("#!/bin/sh\nexec {command} \"$@\"\n"))
}

struct Answerer {
    programs: Vec<ScriptedProgram>,
    mailbox: Mailbox,
    record: Sender<TranscriptStep>,
    /// How often each call has been made, by its hash.
    repeats: HashMap<String, usize>,
}

impl Answerer {
    fn answer_waiting(&mut self) {
        for id in self.mailbox.waiting() {
            let output = match self.mailbox.take(&id) {
                Ok(call) => self.answer(call),
                Err(error) => ProgramOutput {
                    text: error.to_string(),
                    failed: true,
                },
            };
            if let Err(error) = self.mailbox.reply(&id, &output) {
                tracing::debug!("a scripted program's reply was not delivered: {error}");
            }
        }
    }

    /// Records the call first, so that it is there by the time that its command ends.
    fn answer(&mut self, call: ProgramCall) -> ProgramOutput {
        let mut programs = self.programs.iter();
        let program = programs.find(|program| program.name == call.program);
        let output = match program.and_then(|program| program.reply_to(&call.arguments)) {
            Some(reply) => ProgramOutput {
                text: reply.say.clone(),
                failed: reply.error,
            },
            None => ProgramOutput {
                text: NO_REPLY.to_owned(),
                failed: true,
            },
        };
        if program.is_some() {
            self.keep(call, &output);
        }
        output
    }

    fn keep(&mut self, call: ProgramCall, output: &ProgramOutput) {
        let texts = [call.arguments].into_iter().chain(call.inputs);
        let input: Value = texts
            .map(|text| secrets::scrub(&text).into_owned())
            .collect();
        let hash = text::digest(format!("{} {input}", call.program));
        let repeats = self.repeats.entry(hash).or_default();
        *repeats += 1;
        if *repeats > MOST_REPEATS {
            return;
        }
        // Nobody listens once the trial is over.
        let _ = self.record.send(TranscriptStep::Tool {
            name: call.program,
            input,
            output: text::clip(&output.text, RECORDED_OUTPUT_CHARS),
            failed: output.failed,
        });
    }
}
