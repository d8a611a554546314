//! Paths without links in them, and the directory handles that keep them so.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cap_std::fs::{Dir, Metadata, OpenOptions};

use crate::base::paths::resolve;
use crate::base::text::folder::stays_inside;
use crate::base::text::shown;

/// Resolves `relative` below `root`, and refuses it if it leads elsewhere.
pub fn confine(root: &Path, relative: &Path) -> Result<PathBuf> {
    let name = relative.display();
    ensure!(
        stays_inside(relative),
        "`{name}` must be a path inside {}, with no `..`",
        root.display()
    );
    ensure!(
        relative
            .to_str()
            .is_some_and(|text| !text.contains(char::is_control)),
        "{relative:?} has a control character or is not UTF-8; choose a plain name"
    );
    let root = resolve(root)?;
    let path = resolve(&root.join(relative))?;
    ensure!(path != root, "`{name}` names no file");
    ensure!(
        path.starts_with(&root),
        "`{name}` leads through a link to {}, outside {}\n fix: change that file where it lies",
        shown(&path),
        root.display()
    );
    Ok(path)
}

/// A name in an open folder. Renaming or relinking the path cannot redirect it.
pub struct OpenEntry {
    pub dir: Dir,
    pub name: OsString,
}

impl OpenEntry {
    /// Opens the folder of a resolved path, or gives `None` if there is none yet.
    pub fn find(path: &Path) -> Result<Option<Self>> {
        let names_no_file = || format!("{} names no file", shown(path));
        let parent = path.parent().with_context(names_no_file)?;
        let name = path.file_name().with_context(names_no_file)?;
        let top = parent.ancestors().last().unwrap_or(parent);
        let mut dir = Dir::open_ambient_dir(top, cap_std::ambient_authority())?;
        let mut reached = top.to_owned();
        for part in parent.strip_prefix(top)? {
            reached.push(part);
            let place = Self {
                dir,
                name: part.to_owned(),
            };
            let opened = place
                .metadata()
                .and_then(|found| found.map(|_| place.open_dir()).transpose());
            match opened.with_context(|| format!("cannot open {}", shown(&reached)))? {
                Some(next) => dir = next,
                None => return Ok(None),
            }
        }
        Ok(Some(Self {
            dir,
            name: name.to_owned(),
        }))
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::find(path)?.with_context(|| format!("the folder of {} is gone", shown(path)))
    }

    /// The place of a path at which something exists.
    pub fn existing(path: &Path) -> Result<Option<Self>> {
        match Self::find(path)? {
            Some(place) if place.metadata()?.is_some() => Ok(Some(place)),
            _ => Ok(None),
        }
    }

    pub fn within(dir: &Dir, name: impl Into<OsString>) -> io::Result<Self> {
        Ok(Self {
            dir: dir.try_clone()?,
            name: name.into(),
        })
    }

    /// Describes the entry itself, never a link's target.
    pub fn metadata(&self) -> io::Result<Option<Metadata>> {
        match self.dir.symlink_metadata(&self.name) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn open_dir(&self) -> io::Result<Dir> {
        let seen = self.expect(Metadata::is_dir, "folder")?;
        let dir = self.dir.open_dir(&self.name)?;
        same_entry(&seen, &dir.dir_metadata()?)?;
        Ok(dir)
    }

    pub fn open_file(&self) -> io::Result<std::fs::File> {
        let seen = self.expect(Metadata::is_file, "regular file")?;
        let file = self.dir.open(&self.name)?;
        same_entry(&seen, &file.metadata()?)?;
        Ok(file.into_std())
    }

    fn expect(&self, is_kind: fn(&Metadata) -> bool, kind: &str) -> io::Result<Metadata> {
        let seen = self.dir.symlink_metadata(&self.name)?;
        if seen.is_symlink() {
            Err(io::Error::other(format!("it is now a link, not a {kind}")))
        } else if is_kind(&seen) {
            Ok(seen)
        } else {
            Err(io::Error::other(format!("it is not a {kind}")))
        }
    }

    pub fn create_file(&self, executable: bool) -> io::Result<std::fs::File> {
        let mut options = OpenOptions::new();
        if executable {
            #[cfg(unix)]
            cap_std::fs::OpenOptionsExt::mode(&mut options, 0o777);
        }
        Ok(self
            .dir
            .open_with(&self.name, options.write(true).create_new(true))?
            .into_std())
    }

    /// Writes a new file that is to replace `old`, so it takes on its permissions.
    pub fn stage(&self, bytes: &[u8], old: &Self, executable: bool) -> io::Result<()> {
        let mut file = self.create_file(executable)?;
        if let Some(old) = old.metadata()?.filter(Metadata::is_file) {
            file.set_permissions(old.permissions().into_std(&file)?)?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    }

    pub fn replace(&self, old: &Self) -> io::Result<()> {
        self.dir.rename(&self.name, &old.dir, &old.name)
    }

    pub fn move_to(&self, free: &Self) -> io::Result<()> {
        match free.metadata()? {
            Some(_) => Err(ErrorKind::AlreadyExists.into()),
            None => self.replace(free),
        }
    }

    /// Only for what skillsift wrote itself, or holds a checked copy of.
    pub fn discard(&self) -> io::Result<()> {
        match self.metadata()? {
            Some(found) if found.is_dir() => {
                // A read-only folder, as installers leave them, would not give up its files.
                #[cfg(unix)]
                self.dir
                    .set_permissions(&self.name, cap_std::fs::PermissionsExt::from_mode(0o700))?;
                let dir = self.open_dir()?;
                for entry in dir.entries()? {
                    Self::within(&dir, entry?.file_name())?.discard()?;
                }
                drop(dir);
                self.dir.remove_dir(&self.name)
            }
            Some(_) => self.dir.remove_file(&self.name),
            None => Ok(()),
        }
    }
}

/// cap-std follows a link that stays inside the folder, so a swap between the
/// look and the opening has to be caught afterwards.
#[cfg(unix)]
fn same_entry(seen: &Metadata, opened: &Metadata) -> io::Result<()> {
    use cap_std::fs::MetadataExt;
    if (seen.dev(), seen.ino()) == (opened.dev(), opened.ino()) {
        Ok(())
    } else {
        Err(io::Error::other("it was replaced while being opened"))
    }
}

#[cfg(not(unix))]
fn same_entry(_: &Metadata, _: &Metadata) -> io::Result<()> {
    Ok(())
}
