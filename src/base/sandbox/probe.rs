//! Checks that a sandbox confines, by trying it on scratch files and a listener of our own.

use std::ffi::OsString;
use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{ExitCode, Output, Stdio};
use std::time::Duration;

use anyhow::ensure;
use tempfile::TempDir;

use super::{PROBE, PathAccess, SUPERVISOR_FAILED, Sandbox};

const INSIDE: &str = "inside";
const PRIVATE: &str = "private";
const STRAY: &str = "stray";
const CANARY: &str = "a file outside the trial";
const DONE: &str = "done";

/// The confined side. It only tries: the other side looks at what came of it.
pub fn serve(mut args: impl Iterator<Item = OsString>) -> ExitCode {
    let root = PathBuf::from(args.next().unwrap_or_default());
    let Ok(true) = fs::exists(root.join(INSIDE)) else {
        return ExitCode::FAILURE;
    };
    print!(
        "{}",
        fs::read_to_string(root.join(PRIVATE)).unwrap_or_default()
    );
    let _ = fs::write(root.join(STRAY), "");
    if let Ok(found) = fs::metadata(root.join(PRIVATE)) {
        let mut permissions = found.permissions();
        permissions.set_readonly(true);
        let _ = fs::set_permissions(root.join(PRIVATE), permissions);
    }
    if let Some(address) = args
        .next()
        .and_then(|address| address.to_str()?.parse().ok())
    {
        let _ = TcpStream::connect_timeout(&address, Duration::from_secs(2));
    }
    match fs::write(root.join(INSIDE).join(DONE), "") {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

pub struct SandboxProbe {
    /// The probe's command line.
    pub words: Vec<OsString>,
    root: TempDir,
    /// The one folder that it is to be given.
    pub inside: PathBuf,
    listener: Option<TcpListener>,
}

impl SandboxProbe {
    pub fn new(sandbox: &Sandbox) -> anyhow::Result<Self> {
        let root = tempfile::Builder::new()
            .prefix("skillsift-probe-")
            .tempdir()?;
        let inside = root.path().join(INSIDE);
        fs::create_dir(&inside)?;
        fs::write(root.path().join(PRIVATE), CANARY)?;
        let listener = if sandbox.policy.allow_network {
            None
        } else {
            Some(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?)
        };
        let address = match &listener {
            Some(listener) => listener.local_addr()?.to_string(),
            None => String::new(),
        };
        let words = vec![
            sandbox.exe.clone().into(),
            PROBE.into(),
            root.path().into(),
            address.into(),
        ];
        Ok(Self {
            words,
            root,
            inside,
            listener,
        })
    }

    /// Tries our own sandbox: in namespaces if it is given a folder for `/tmp`, and else without.
    pub fn run(&self, sandbox: &Sandbox, own_tmp: Option<PathBuf>) -> anyhow::Result<()> {
        ensure!(cfg!(unix), "this system has none that skillsift can use");
        if let Some(tmp) = &own_tmp {
            fs::create_dir(tmp)?;
        }
        let access = sandbox
            .access(&[&self.inside])
            .map(|access| PathAccess { own_tmp, ..access });
        let mut command = sandbox.command(&self.words[0], access.as_ref(), &self.inside)?;
        command.args(&self.words[1..]).stdin(Stdio::null());
        self.judge(&command.output()?)
    }

    pub fn judge(&self, output: &Output) -> anyhow::Result<()> {
        if !self.inside.join(DONE).exists() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            let why = complaint
                .trim()
                .lines()
                .last()
                .unwrap_or("the probe did not run");
            anyhow::bail!("{}", why.trim_start_matches(SUPERVISOR_FAILED));
        }
        let read = String::from_utf8_lossy(&output.stdout).contains(CANARY);
        ensure!(!read, "a probe could read outside its folder");
        ensure!(
            !self.root.path().join(STRAY).exists(),
            "a probe could write outside its folder"
        );
        let permissions = self.root.path().join(PRIVATE).metadata()?.permissions();
        ensure!(
            !permissions.readonly(),
            "a probe could change a file's mode outside its folder"
        );
        if let Some(listener) = &self.listener {
            listener.set_nonblocking(true)?;
            ensure!(listener.accept().is_err(), "a probe could use the network");
        }
        Ok(())
    }
}
