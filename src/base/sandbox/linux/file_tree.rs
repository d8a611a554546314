//! The files that a program sees in its namespace: what it may touch, at the usual paths, and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::DEVICES;
use super::mounts::OwnMounts;
use crate::base::sandbox::{Layer, PathAccess};

/// While the tree is built, the machine's files are under `OLD` and the program's under `NEW`.
const OLD: &str = "/old";
const NEW: &str = "/new";
const FOLDER: &CStr = c"mode=755";
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
/// As many as the kernel follows in one path.
const MOST_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum Right {
    Read,
    Write,
}

/// No path in it passes through a link.
pub struct FileTree {
    /// In order, so that a folder is mounted before what it holds.
    shown: BTreeMap<PathBuf, Right>,
    /// Each link, and what it says.
    links: BTreeMap<PathBuf, PathBuf>,
    tmp: PathBuf,
    layer: Layer,
}

impl FileTree {
    /// Looks at the machine's files, and changes nothing.
    pub fn plan(program: &Path, access: &PathAccess, tmp: &Path) -> Result<Self> {
        let mut tree = Self {
            shown: BTreeMap::new(),
            links: BTreeMap::new(),
            tmp: tmp.canonicalize()?,
            layer: access.layer,
        };
        for path in &access.readable {
            tree.show(path, Right::Read);
        }
        for path in &access.writable {
            tree.show(path, Right::Write);
        }
        // It gets a new one.
        tree.shown.remove(Path::new("/proc"));
        for path in &access.linked {
            tree.keep_links_to(path);
        }
        tree.keep_links_to(program);
        Ok(tree)
    }

    fn show(&mut self, path: &Path, right: Right) {
        let Ok(resolved) = path.canonicalize() else {
            return;
        };
        if resolved != path {
            self.keep_links_to(path);
        }
        self.shown.insert(resolved, right);
    }

    /// Notes each link that the kernel follows on its way to `path`.
    fn keep_links_to(&mut self, path: &Path) {
        let mut pending = vec![path.to_owned()];
        for _ in 0..MOST_LINKS {
            let Some(path) = pending.pop() else { return };
            for step in path.ancestors() {
                if let Ok(target) = step.read_link()
                    && let Some(name) = step.file_name()
                    && let Some(Ok(folder)) = step.parent().map(Path::canonicalize)
                    && !folder.starts_with("/proc")
                {
                    pending.push(folder.join(&target));
                    self.links.insert(folder.join(name), target);
                }
            }
        }
    }

    /// Builds the tree, and makes it the only one that this process can reach.
    pub fn become_root(&self, mounts: &OwnMounts) -> Result<()> {
        // Any folder would do as the workbench, since the pivot uncovers it again.
        let workbench = Path::new("/tmp");
        mounts.create(c"tmpfs", workbench, FOLDER)?;
        fs::create_dir(under(workbench, OLD))?;
        fs::create_dir(under(workbench, NEW))?;
        mounts.pivot(workbench, &under(workbench, OLD))?;

        self.build(mounts)?;

        // Pivoting in place leaves the old root on top of the new one.
        let here = Path::new(".");
        std::env::set_current_dir(NEW)?;
        mounts.pivot(here, here)?;
        mounts.detach(here)?;
        Ok(std::env::set_current_dir("/")?)
    }

    fn build(&self, mounts: &OwnMounts) -> Result<()> {
        mounts.create(c"tmpfs", Path::new(NEW), FOLDER)?;
        mount_devices(mounts)?;
        self.mount_proc(mounts)?;
        mounts.bind(&under(OLD, &self.tmp), &new_folder("/tmp")?)?;
        let shelves = self.mount_shelves_in_tmp(mounts)?;

        for (link, target) in &self.links {
            new_link(link, target)?;
        }
        for (path, right) in &self.shown {
            let source = under(OLD, path);
            let target = mount_point(path, source.is_dir())
                .with_context(|| format!("cannot make a place for {}", path.display()))?;
            match right {
                Right::Read => mounts.bind_read_only(&source, &target)?,
                Right::Write => mounts.bind(&source, &target)?,
            }
        }
        new_link("/var/tmp", "/tmp")?;

        for shelf in shelves {
            mounts.seal(&shelf)?;
        }
        mounts.seal(Path::new(NEW))
    }

    /// A trial's folders usually lie under the machine's `/tmp`, and must keep their paths under its own.
    /// Each such top folder gets a file system to hold the mounts, so that no command can move them.
    fn mount_shelves_in_tmp(&self, mounts: &OwnMounts) -> Result<Vec<PathBuf>> {
        let mut tops = BTreeSet::new();
        for path in self.shown.keys().chain(self.links.keys()) {
            let is_top = |above: &&Path| above.parent() == Some(Path::new("/tmp"));
            tops.extend(path.ancestors().skip(1).find(is_top));
        }
        // One that is shown whole is a mount already.
        tops.retain(|top| !self.shown.contains_key(*top));
        let mut shelves = Vec::new();
        for top in tops {
            let shelf = new_folder(top)?;
            ensure!(!shelf.is_symlink(), "{} is a link", top.display());
            mounts.create(c"tmpfs", &shelf, FOLDER)?;
            shelves.push(shelf);
        }
        Ok(shelves)
    }

    fn mount_proc(&self, mounts: &OwnMounts) -> Result<()> {
        let proc = new_folder("/proc")?;
        match self.layer {
            // Root could change the kernel's settings through a writable one.
            Layer::Only | Layer::Inner => mounts.create_proc(&proc, false),
            Layer::Outer => mount_proc_for_nesting(mounts, &proc),
            // Its sandbox asks for a writable one, which the kernel grants only where there is one already.
            Layer::AroundAnother => mounts.create_proc(&proc, true),
        }
    }
}

/// Only the processes' own folders are writable, through which a nested user namespace is set up.
fn mount_proc_for_nesting(mounts: &OwnMounts, proc: &Path) -> Result<()> {
    mounts.create_proc(proc, true)?;
    for entry in fs::read_dir(proc)? {
        let path = entry?.path();
        let is_this_process = path.ends_with("1");
        if !is_this_process && !path.is_symlink() {
            mounts.bind_read_only(&path, &path)?;
        }
    }
    // The kernel grants a nested `/proc` only where one is in full view.
    mounts.create_proc(&new_folder("/run/proc")?, false)
}

fn mount_devices(mounts: &OwnMounts) -> Result<()> {
    for device in DEVICES.into_iter().chain(["/dev/tty"]) {
        let source = under(OLD, device);
        // A device can be written to on a read-only mount, but its mode cannot be changed.
        if source.exists() {
            mounts.bind_read_only(&source, &mount_point(device.as_ref(), false)?)?;
        }
    }
    for (link, target) in DEVICE_LINKS {
        new_link(link, target)?;
    }
    let terminals = c"newinstance,ptmxmode=0666,mode=620";
    mounts.create(c"devpts", &new_folder("/dev/pts")?, terminals)?;
    mounts.create(c"tmpfs", &new_folder("/dev/shm")?, c"mode=1777,size=1g")
}

/// The absolute `path`, as it is found below `root`.
fn under(root: impl AsRef<Path>, path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    root.as_ref().join(path.strip_prefix("/").unwrap_or(path))
}

fn new_folder(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let folder = under(NEW, path);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn new_link(link: impl AsRef<Path>, target: impl AsRef<Path>) -> io::Result<()> {
    let link = link.as_ref();
    new_folder(link.parent().unwrap_or(link))?;
    unless_there(symlink(target, under(NEW, link)))
}

/// An empty file or folder in the new tree, for a mount to cover.
fn mount_point(path: &Path, is_folder: bool) -> io::Result<PathBuf> {
    if is_folder {
        return new_folder(path);
    }
    new_folder(path.parent().unwrap_or(path))?;
    let file = under(NEW, path);
    unless_there(File::create_new(&file).map(drop))?;
    Ok(file)
}

fn unless_there(made: io::Result<()>) -> io::Result<()> {
    match made {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        made => made,
    }
}
