//! Without namespaces, keeps a command from changing the mode, owner or times of a file outside its trial.
//!
//! Landlock has no rule for these, and `git init` or `chmod +x` would fail if all were refused. So seccomp hands
//! each such call to the supervisor, which opens the file, sees where it lies, and makes the change itself.

use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::{ptr, thread};

use anyhow::Context;
use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW};

use super::system_calls::X32;
use super::{checked, drop_capabilities};

const FCHMODAT2: libc::c_long = 452;
const GUARDED: &[libc::c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
];

/// Starts `command`, and answers its calls on a thread that ends with this process.
pub fn spawn(command: &mut Command, writable: &[PathBuf]) -> anyhow::Result<Child> {
    // A filter binds the thread that sets it and what that starts, so this one stays free.
    let start = || -> anyhow::Result<_> {
        let listener = listen().context("seccomp cannot guard the modes of files")?;
        Ok((listener, command.spawn()?))
    };
    let started = thread::scope(|scope| scope.spawn(start).join());
    let (listener, child) = started.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    let guard = AttributeGuard {
        listener,
        writable: writable.iter().flat_map(fs::canonicalize).collect(),
    };
    thread::spawn(move || guard.serve());
    Ok(child)
}

/// Has the guarded calls of this thread wait for an answer on the descriptor that is returned.
fn listen() -> io::Result<OwnedFd> {
    let step = |code: u32, k: u32, skipped_if_false: u8| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skipped_if_false,
        k,
    };
    let load_call_number = step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0);
    let refusal = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
    let mut steps = vec![
        load_call_number,
        step(libc::BPF_JMP | libc::BPF_JGE, X32 as u32, 1),
        step(libc::BPF_RET, refusal, 0),
    ];
    for call in GUARDED {
        steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, *call as u32, 1));
        steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0));
    }
    steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    let filter = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    // SAFETY: the filter outlives the call, and the descriptor that it returns is new.
    unsafe {
        checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))?;
        let listener = checked(libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
            &raw const filter,
        ))?;
        Ok(OwnedFd::from_raw_fd(listener as _))
    }
}

struct AttributeGuard {
    listener: OwnedFd,
    writable: Vec<PathBuf>,
}

impl AttributeGuard {
    /// If it returns, the listener closes and the kernel refuses every guarded call.
    fn serve(self) -> io::Result<()> {
        // It must do nothing for the command that the command's own user could not.
        drop_capabilities(0)?;
        let listener = self.listener.as_raw_fd();
        loop {
            // SAFETY: the struct is plain data, and the kernel wants it zeroed.
            let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: this request fills in that struct.
            let received =
                unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) };
            match checked(received) {
                Ok(_) => {}
                // The caller was interrupted or has ended.
                Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINTR)) => {
                    continue;
                }
                Err(error) => return Err(error),
            }
            let error = match self.carry_out(&call) {
                Ok(()) => 0,
                Err(error) => error.raw_os_error().unwrap_or(libc::EINVAL),
            };
            let answer = libc::seccomp_notif_resp {
                id: call.id,
                val: 0,
                error: -error,
                flags: 0,
            };
            // SAFETY: this request reads that struct. It fails only if the caller no longer waits.
            unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
        }
    }

    /// The check and the change are made on one open file, so a link that is swapped between them gains nothing.
    fn carry_out(&self, call: &libc::seccomp_notif) -> io::Result<()> {
        let caller = Caller(PathBuf::from(format!("/proc/{}", call.pid)));
        let (target, change) = decode(&call.data).ok_or(io::ErrorKind::InvalidInput)?;
        let file = caller.open(&target)?;
        let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
        let place = fs::read_link(&handle)?;
        if !self.writable.iter().any(|dir| place.starts_with(dir)) {
            return Err(io::Error::from_raw_os_error(libc::EROFS));
        }
        change.make(&CString::new(handle)?, &caller)
    }
}

/// A file, as a call names it.
struct Target {
    /// The descriptor from which a relative path starts.
    base: i32,
    /// Where the path is in the caller's memory. With none, the file is `base` itself.
    path_address: Option<u64>,
    flags: i32,
}

enum Change {
    Mode(u64),
    Owner {
        user: u64,
        group: u64,
    },
    /// Where the two times are in the caller's memory, or 0 for now.
    Times {
        address: u64,
    },
}

impl Change {
    fn make(&self, file: &CStr, caller: &Caller) -> io::Result<()> {
        let file = file.as_ptr();
        // SAFETY: in each call `file` is a live C string, and the times are null or two whole structs.
        let result = match *self {
            Self::Mode(mode) => unsafe { libc::chmod(file, mode as _) },
            Self::Owner { user, group } => unsafe { libc::chown(file, user as _, group as _) },
            Self::Times { address: 0 } => unsafe {
                libc::utimensat(AT_FDCWD, file, ptr::null(), 0)
            },
            Self::Times { address } => {
                let mut bytes = [0; size_of::<[libc::timespec; 2]>()];
                caller.memory()?.read_exact_at(&mut bytes, address)?;
                unsafe {
                    let times: [libc::timespec; 2] = std::mem::transmute(bytes);
                    libc::utimensat(AT_FDCWD, file, times.as_ptr(), 0)
                }
            }
        };
        checked(result).map(drop)
    }
}

fn decode(call: &libc::seccomp_data) -> Option<(Target, Change)> {
    let [first, second, third, fourth, fifth, _] = call.args;
    let by_descriptor = Target {
        base: first as i32,
        path_address: None,
        flags: 0,
    };
    let by_both = |flags: u64| Target {
        base: first as i32,
        path_address: Some(second),
        flags: flags as i32,
    };
    #[cfg(target_arch = "x86_64")]
    let by_path = |flags: i32| Target {
        base: AT_FDCWD,
        path_address: Some(first),
        flags,
    };
    let owner = |user, group| Change::Owner { user, group };
    let times = Change::Times { address: third };
    Some(match libc::c_long::from(call.nr) {
        libc::SYS_fchmod => (by_descriptor, Change::Mode(second)),
        libc::SYS_fchmodat => (by_both(0), Change::Mode(third)),
        FCHMODAT2 => (by_both(fourth), Change::Mode(third)),
        libc::SYS_fchown => (by_descriptor, owner(second, third)),
        libc::SYS_fchownat => (by_both(fifth), owner(third, fourth)),
        libc::SYS_utimensat if second == 0 => (by_descriptor, times),
        libc::SYS_utimensat => (by_both(fourth), times),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => (by_path(0), Change::Mode(second)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => (by_path(0), owner(second, third)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => (by_path(AT_SYMLINK_NOFOLLOW), owner(second, third)),
        _ => return None,
    })
}

/// The folder in `/proc` of the thread that made a call.
struct Caller(PathBuf);

impl Caller {
    /// A handle on the file that the caller means, which allows neither reading nor writing.
    fn open(&self, target: &Target) -> io::Result<File> {
        let mut place = match target.base {
            AT_FDCWD => self.0.join("cwd"),
            descriptor => self.0.join(format!("fd/{descriptor}")),
        };
        let mut flags = libc::O_PATH;
        if let Some(address) = target.path_address {
            let path = self.path_at(address)?;
            if !path.as_os_str().is_empty() {
                place.push(path);
                if target.flags & AT_SYMLINK_NOFOLLOW != 0 {
                    flags |= libc::O_NOFOLLOW;
                }
            } else if target.flags & AT_EMPTY_PATH == 0 {
                return Err(io::Error::from_raw_os_error(libc::ENOENT));
            }
        }
        File::options().read(true).custom_flags(flags).open(place)
    }

    fn path_at(&self, address: u64) -> io::Result<PathBuf> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        // The read is short where the caller's memory ends.
        let count = self.memory()?.read_at(&mut bytes, address)?;
        let path = CStr::from_bytes_until_nul(&bytes[..count])
            .map_err(|_| io::Error::from_raw_os_error(libc::ENAMETOOLONG))?;
        let path = Path::new(OsStr::from_bytes(path.to_bytes()));
        // The C library names an open file so, and `self` is the caller.
        Ok(match path.strip_prefix("/proc/self") {
            Ok(rest) => self.0.join(rest),
            Err(_) => path.to_owned(),
        })
    }

    fn memory(&self) -> io::Result<File> {
        File::open(self.0.join("mem"))
    }
}
