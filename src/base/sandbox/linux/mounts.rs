//! The mount calls, which can be made only from inside a new mount namespace.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use anyhow::{Context, Result};

use super::checked;

/// Proof that this process has a mount namespace of its own, so that no mount can reach the machine's.
pub struct OwnMounts(());

impl OwnMounts {
    /// Moves this process into a new mount namespace, from which nothing propagates.
    pub fn unshare() -> Result<Self> {
        // SAFETY: the call takes no pointer.
        checked(unsafe { libc::unshare(libc::CLONE_NEWNS) }).context("no mount namespace")?;
        let mounts = Self(());
        let private = libc::MS_REC | libc::MS_PRIVATE;
        mounts.mount(c"none", Path::new("/"), c"", private, c"")?;
        Ok(mounts)
    }

    /// Mounts a new, empty file system of this kind, such as `tmpfs`.
    pub fn create(&self, kind: &CStr, target: &Path, options: &CStr) -> Result<()> {
        self.mount(kind, target, kind, libc::MS_NOSUID, options)
    }

    /// Mounts a `/proc` that shows this PID namespace.
    pub fn create_proc(&self, target: &Path, is_writable: bool) -> Result<()> {
        let mut flags = libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC;
        if !is_writable {
            flags |= libc::MS_RDONLY;
        }
        self.mount(c"proc", target, c"proc", flags, c"")
    }

    /// Shows `source`, with the mounts beneath it, at `target` too.
    pub fn bind(&self, source: &Path, target: &Path) -> Result<()> {
        let flags = libc::MS_BIND | libc::MS_REC;
        self.mount(&c_path(source)?, target, c"", flags, c"")
    }

    /// As `bind`, but nothing there can be changed: no content, mode, owner or time.
    pub fn bind_read_only(&self, source: &Path, target: &Path) -> Result<()> {
        self.bind(source, target)?;
        self.set_read_only(target, libc::AT_RECURSIVE)
    }

    /// Makes the mount at `target` read-only, and leaves those beneath it as they are.
    pub fn seal(&self, target: &Path) -> Result<()> {
        self.set_read_only(target, 0)
    }

    /// Makes the mount at `root` the root, and moves the old root to `old`.
    pub fn pivot(&self, root: &Path, old: &Path) -> Result<()> {
        let root = c_path(root)?;
        let old = c_path(old)?;
        // SAFETY: both pointers are to live C strings.
        let result = unsafe { libc::syscall(libc::SYS_pivot_root, root.as_ptr(), old.as_ptr()) };
        checked(result).context("cannot change the root")?;
        Ok(())
    }

    /// Removes the topmost mount at `target`, with those beneath it.
    pub fn detach(&self, target: &Path) -> Result<()> {
        let target = c_path(target)?;
        // SAFETY: the pointer is to a live C string.
        checked(unsafe { libc::umount2(target.as_ptr(), libc::MNT_DETACH) })
            .context("cannot let go of the old root")?;
        Ok(())
    }

    fn mount(
        &self,
        source: &CStr,
        target: &Path,
        kind: &CStr,
        flags: libc::c_ulong,
        options: &CStr,
    ) -> Result<()> {
        let place = c_path(target)?;
        let options = if options.is_empty() {
            ptr::null()
        } else {
            options.as_ptr().cast()
        };
        // SAFETY: each pointer is to a live C string, or is null where that is allowed.
        let result = unsafe {
            libc::mount(
                source.as_ptr(),
                place.as_ptr(),
                kind.as_ptr(),
                flags,
                options,
            )
        };
        checked(result).with_context(|| format!("cannot mount {}", target.display()))?;
        Ok(())
    }

    fn set_read_only(&self, target: &Path, flags: libc::c_int) -> Result<()> {
        let place = c_path(target)?;
        // SAFETY: the struct is plain data, in which zero means no change.
        let mut change: libc::mount_attr = unsafe { std::mem::zeroed() };
        change.attr_set = libc::MOUNT_ATTR_RDONLY;
        // SAFETY: the pointers are to live values, and the size is that of the struct.
        let result = unsafe {
            libc::syscall(
                libc::SYS_mount_setattr,
                libc::AT_FDCWD,
                place.as_ptr(),
                flags,
                &raw const change,
                size_of_val(&change),
            )
        };
        checked(result).with_context(|| format!("cannot make {} read-only", target.display()))?;
        Ok(())
    }
}

fn c_path(path: &Path) -> Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}
