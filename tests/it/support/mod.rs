//! What the tests share: a scratch workspace and home, and scripted model servers.

pub mod server;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use unicode_width::UnicodeWidthStr;

/// A scratch folder holding `work/` (the current folder), `home/`, `private/` and `tmp/`.
pub struct Scratch {
    _root: TempDir,
    pub work: PathBuf,
    pub home: PathBuf,
    /// `$SKILLSIFT_HOME`, which does not exist at first.
    pub private: PathBuf,
    pub tmp: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let [work, home, tmp, private] = ["work", "home", "tmp", "private"]
            .map(|name| root.path().canonicalize().unwrap().join(name));
        for dir in [&work, &home, &tmp] {
            std::fs::create_dir(dir).unwrap();
        }
        Self {
            _root: root,
            work,
            home,
            private,
            tmp,
        }
    }

    /// Writes a file under `work/`, or at an absolute path, making its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.work.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.work.join(path);
        std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Writes `skills/<name>/SKILL.md`.
    pub fn skill(&self, name: &str, description: &str, body: &str) -> PathBuf {
        let quoted = Value::from(description);
        self.write(
            format!("skills/{name}/SKILL.md"),
            format!("---\nname: {name}\ndescription: {quoted}\n---\n{body}\n"),
        )
    }

    /// The binary, with an environment that holds nothing of this machine's but `PATH`.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillsift"));
        command
            .args(args)
            .current_dir(&self.work)
            .stdin(Stdio::null())
            .env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
            .env("HOME", &self.home)
            .env("SKILLSIFT_HOME", &self.private)
            .env("TMPDIR", &self.tmp);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    pub fn run_with_stdin(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
        let mut child = self
            .command(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // The command may rightly stop reading.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
        child.wait_with_output().unwrap().into()
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    /// Every command of every test is held to 80 columns here.
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let ran = Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        assert_eq!(ran.wide_lines(), [""; 0], "these do not fit the screen");
        ran
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// The lines of text over 80 columns that could have been broken. One word, such as a path, cannot.
    fn wide_lines(&self) -> Vec<&str> {
        let is_a_document = self.stdout.starts_with('{') || self.stdout.starts_with("## ");
        let stdout = if is_a_document { "" } else { &self.stdout };
        let can_break = |line: &&str| {
            line.trim_start_matches(" --> ")
                .trim_end_matches(" \\")
                .trim()
                .contains(' ')
        };
        stdout
            .lines()
            .chain(self.stderr.lines())
            .filter(|line| line.width() > 80)
            .filter(can_break)
            .collect()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that either stream holds `words`, however the lines were wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let all = format!("{}\n{}", self.stdout, self.stderr);
        assert!(
            flat(&all).contains(&flat(words)),
            "`{words}` is not in:\n{all}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| {
            panic!(
                "{error}\nstdout:\n{}\nstderr:\n{}",
                self.stdout, self.stderr
            )
        })
    }
}

/// Says that a test is skipped, past the harness's capture so that it is seen. `.ci/run` installs
/// all that the tests need, so there a skip would only hide a broken setup.
pub fn skip(why: &str) {
    assert!(
        std::env::var_os("SKILLSIFT_TEST_NO_SKIPS").is_none(),
        "no test may skip under .ci/run: {why}"
    );
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    let _ = writeln!(std::io::stderr(), "skipped {test}: {why}");
}

/// A path in the outside data beside the checkout, or `None` after saying that the test is skipped.
pub fn shared(path: &str) -> Option<PathBuf> {
    let full = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared")
        .join(path)
        .canonicalize()
        .ok();
    if full.is_none() {
        skip(&format!("../shared/{path} is absent"));
    }
    full
}

/// Every file under `dir` with its bytes, by relative path. A link counts as its target's name.
pub fn files_under(dir: &Path) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(dir)
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    let content = |path: &Path| {
        std::fs::read_link(path).map_or_else(
            |_| std::fs::read(path).unwrap(),
            |target| target.into_os_string().into_encoded_bytes(),
        )
    };
    entries
        .map(|entry| {
            (
                entry.path().strip_prefix(dir).unwrap().to_owned(),
                content(entry.path()),
            )
        })
        .collect()
}
