//! Drives headless Chromium over its DevTools pipe, which needs no port and no driver.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --disable-extensions --disable-dev-shm-usage --no-proxy-server";

/// Only so that a hung browser fails the test.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Browser {
    child: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    events: Vec<Value>,
    session: Option<Value>,
    sent: u64,
    _profile: TempDir,
}

fn executable() -> Option<PathBuf> {
    let named = std::env::var_os("SKILLSIFT_TEST_BROWSER").map(PathBuf::from);
    let usual = ["chromium", "chromium-browser", "google-chrome"];
    named.or_else(|| usual.iter().find_map(|name| which::which(name).ok()))
}

impl Browser {
    /// `None` without Chromium, or off Unix.
    pub fn start() -> Option<Self> {
        if !cfg!(unix) {
            return None;
        }
        let executable = executable()?;
        let profile = TempDir::new().unwrap();
        // Chromium reads descriptor 3 and writes 4, and will not sandbox itself as root.
        let script = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
            exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
        let mut child = Command::new("sh")
            .args(["-c", script, "sh"])
            .arg(executable)
            .args(FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", profile.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let commands = child.stdin.take().unwrap();
        let replies = child.stdout.take().unwrap();
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut replies = BufReader::new(replies).split(0).map_while(Result::ok);
            replies.try_for_each(|reply| sender.send(serde_json::from_slice(&reply).unwrap()).ok())
        });
        let mut browser = Self {
            child,
            commands,
            messages,
            events: Vec::new(),
            session: None,
            sent: 0,
            _profile: profile,
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call(
            "Emulation.setFocusEmulationEnabled",
            json!({"enabled": true}),
        );
        browser.resize(1280);
        Some(browser)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        let mut command = json!({"id": self.sent, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.commands, "{command}\0").unwrap();
        loop {
            let mut message = self.next_message();
            if message["id"] == self.sent {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn next_message(&self) -> Value {
        self.messages
            .recv_timeout(PATIENCE)
            .expect("the browser did not answer")
    }

    pub fn resize(&mut self, width: u32) {
        self.set_screen(width, 900);
    }

    pub fn set_screen(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    /// Returns once the page has loaded and been drawn.
    pub fn open(&mut self, page: &Path) {
        self.load(page);
        self.eval("new Promise(done => requestAnimationFrame(() => setTimeout(done)))");
    }

    pub fn load(&mut self, page: &Path) {
        self.events.clear();
        self.call(
            "Page.navigate",
            json!({"url": format!("file://{}", page.display())}),
        );
        while !self
            .events
            .iter()
            .any(|event| event["method"] == "Page.loadEventFired")
        {
            self.events.push(self.next_message());
        }
    }

    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    /// Console output, exceptions, dialogs, and every request but the one for the page.
    pub fn complaints(&mut self) -> Vec<String> {
        self.eval("0");
        let complains = |event: &&Value| match event["method"].as_str().unwrap_or_default() {
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded" => true,
            "Page.javascriptDialogOpening" => true,
            "Network.requestWillBeSent" => event["params"]["initiator"]["type"] != "other",
            _ => false,
        };
        self.events
            .iter()
            .filter(complains)
            .map(Value::to_string)
            .collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Asked to close, it ends its own child processes; killed, it would leave them.
        let close = json!({"id": 0, "method": "Browser.close"});
        if write!(self.commands, "{close}\0").is_ok() {
            while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
