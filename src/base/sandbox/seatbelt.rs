//! Confinement on macOS, by a Seatbelt profile. Untested: the probe is its only check.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use super::PathAccess;

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read file-read-metadata ipc-posix-sem)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
"#;

const NETWORK: &str = r#"(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-inbound network-bind (local ip))
(allow mach-lookup
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

pub fn command(program: &OsStr, access: &PathAccess) -> anyhow::Result<Command> {
    let mut command = Command::new("/usr/bin/sandbox-exec");
    let mut profile = [BASE, if access.network { NETWORK } else { "" }].concat();
    let readable = access.readable.iter().map(|path| (path, ""));
    let writable = access.writable.iter().map(|path| (path, " file-write*"));
    for (index, (path, write)) in readable.chain(writable).enumerate() {
        // Seatbelt matches resolved paths, and /tmp and /var are links.
        let Ok(path) = path.canonicalize() else {
            continue;
        };
        // As a parameter, a path needs no quoting and cannot add a rule.
        let mut parameter = OsString::from(format!("P{index}="));
        parameter.push(path);
        command.arg("-D").arg(parameter);
        profile += &format!(
            "(allow file-read* file-map-executable{write} (subpath (param \"P{index}\")))\n"
        );
    }
    command.arg("-p").arg(profile).arg("--").arg(program);
    Ok(command)
}
