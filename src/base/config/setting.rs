//! One setting: where it was written, and its value once a flag and the environment have had their say.

use std::fmt::Display;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, anyhow};

use super::variable;
use crate::base::text::Diagnostic;
use crate::base::text::yaml::{self, YamlNode};

pub struct WrittenSetting {
    pub path: PathBuf,
    pub node: YamlNode,
    /// In the user's own config, as opposed to a file that came with a repository.
    pub personal: bool,
}

impl WrittenSetting {
    pub(super) fn expect_keys<T: SettingGroup>(&self, what: &str) -> Result<(), Diagnostic> {
        let keys = T::keys();
        let names: Vec<&str> = keys.iter().map(|key| key.name.as_str()).collect();
        self.node.expect_keys(&self.path, what, &names)
    }
}

pub struct SettingKey {
    pub name: String,
    /// Only the user may set it, and no file that came with a repository.
    pub is_personal: bool,
}

/// A struct of settings, as `settings!` declares one.
pub trait SettingGroup {
    fn keys() -> Vec<SettingKey>;
    fn within(parents: &[WrittenSetting]) -> Self;
}

/// A value, or a list of them.
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(untagged))]
#[expect(dead_code, reason = "it only names a shape")]
pub enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

/// A value is parsed when it is read, so that a bad one stops only the commands that use it.
pub struct Setting<T> {
    pub key: String,
    /// In each file that has it, strongest first.
    pub written: Vec<WrittenSetting>,
    value: PhantomData<T>,
}

impl<T> Setting<T> {
    pub(super) fn within(parents: &[WrittenSetting], key: String) -> Self {
        let mut written = Vec::new();
        for parent in parents {
            if let Some(node) = parent.node.get(&key) {
                written.push(WrittenSetting {
                    path: parent.path.clone(),
                    node: node.clone(),
                    personal: parent.personal,
                });
            }
        }
        Self {
            written,
            key,
            value: PhantomData,
        }
    }

    /// `flag` if it was given, else the setting.
    pub fn get(&self, flag: Option<T>) -> Result<Option<T>>
    where
        T: FromStr<Err: Display>,
    {
        self.get_as(flag)
    }

    /// As `get`, into a type that `base` does not know.
    pub fn get_as<U: FromStr<Err: Display>>(&self, flag: Option<U>) -> Result<Option<U>> {
        if flag.is_some() {
            return Ok(flag);
        }
        self.parsed(|text| text.parse().map_err(|error: U::Err| error.to_string()))
    }

    /// The settings under this key.
    pub fn group(&self) -> T
    where
        T: SettingGroup,
    {
        T::within(&self.written)
    }

    /// A problem for each file with a key here that the group lacks, which it calls a `what`.
    pub fn unknown_keys(&self, what: &str) -> impl Iterator<Item = Diagnostic>
    where
        T: SettingGroup,
    {
        self.written
            .iter()
            .filter_map(move |written| written.expect_keys::<T>(what).err())
    }

    /// The name of its environment variable.
    fn variable(&self) -> String {
        format!("SKILLSIFT_{}", self.key.to_uppercase().replace('-', "_"))
    }

    fn strongest(&self) -> Option<&WrittenSetting> {
        self.written.iter().find(|written| !written.node.is_empty())
    }

    fn parsed<U>(&self, parse: impl Fn(&str) -> Result<U, String>) -> Result<Option<U>> {
        let name = self.variable();
        if let Some(value) = variable(&name) {
            return parse(value.trim())
                .map(Some)
                .map_err(|why| anyhow!("bad value in {name}: {why}"));
        }
        let Some(WrittenSetting { path, node, .. }) = self.strongest() else {
            return Ok(None);
        };
        self.parse_node(path, node, parse).map(Some)
    }

    fn parse_node<U>(
        &self,
        path: &Path,
        node: &YamlNode,
        parse: impl Fn(&str) -> Result<U, String>,
    ) -> Result<U> {
        let key = &self.key;
        let value = node.expect_text(path, &format!("`{key}`"))?;
        let bad = |why| {
            node.problem(path, format!("bad value for `{key}`: {why}"))
                .fix(format!("write it as you would after --{key}"))
        };
        Ok(parse(value.trim()).map_err(bad)?)
    }

    /// `flags` if any were given, else the setting's paths. Those in a file are relative to it.
    fn resolved(&self, flags: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let absolute = |paths: &[PathBuf]| {
            paths
                .iter()
                .map(|path| Ok(std::path::absolute(path)?))
                .collect()
        };
        if !flags.is_empty() {
            return absolute(flags);
        }
        if let Some(list) = variable(&self.variable()) {
            return absolute(&std::env::split_paths(&list).collect::<Vec<_>>());
        }
        let Some(WrittenSetting { path, node, .. }) = self.strongest() else {
            return Ok(Vec::new());
        };
        let resolve = |item: &YamlNode| {
            let written = item.expect_text(path, &format!("a path in `{}`", self.key))?;
            if let Some(in_home) = written.strip_prefix("~/")
                && let Some(home) = std::env::home_dir()
            {
                return Ok(home.join(in_home));
            }
            Ok(path.with_file_name("").join(written).components().collect())
        };
        node.items().iter().map(resolve).collect()
    }
}

impl Setting<bool> {
    /// Whether the switch was given, or the setting is true.
    pub fn is_on(&self, flag: bool) -> Result<bool> {
        if flag {
            return Ok(true);
        }
        let set = self.parsed(|text| yaml::flag(text).ok_or("expected true or false".into()))?;
        Ok(set.unwrap_or(false))
    }
}

impl Setting<PathBuf> {
    pub fn path(&self, flag: Option<&PathBuf>) -> Result<Option<PathBuf>> {
        let paths = self.resolved(flag.cloned().as_slice())?;
        Ok(paths.into_iter().next())
    }
}

impl Setting<OneOrMore<String>> {
    /// `flags` if any were given, else the setting's values. Its variable holds one.
    pub fn all_as<U: FromStr<Err: Display>>(&self, flags: Vec<U>) -> Result<Vec<U>> {
        if !flags.is_empty() {
            return Ok(flags);
        }
        let parse = |text: &str| text.parse().map_err(|error: U::Err| error.to_string());
        match self.strongest() {
            Some(WrittenSetting { path, node, .. }) if variable(&self.variable()).is_none() => {
                let items = node.items().iter();
                items
                    .map(|item| self.parse_node(path, item, parse))
                    .collect()
            }
            _ => Ok(Vec::from_iter(self.parsed(parse)?)),
        }
    }
}

impl Setting<OneOrMore<PathBuf>> {
    pub fn paths(&self, flags: &[PathBuf]) -> Result<Vec<PathBuf>> {
        self.resolved(flags)
    }
}

/// Declares a struct whose field `max_turns: u32` is a `Setting<u32>` with the key `max-turns`.
/// `min` and `one_of` are for the schema. Fields after `personal:` may not be set by `skillsift.yaml`.
macro_rules! settings {
    ($(#[$about:meta])* pub struct $name:ident {
        $($(#[doc = $doc:literal])* $(#[min = $min:literal])? $(#[one_of = $choices:tt])? pub $field:ident: $type:ty,)*
        $(personal: $($(#[doc = $own_doc:literal])* $(#[min = $own_min:literal])? pub $own:ident: $own_type:ty,)*)?
    }) => {
        $(#[$about])*
        #[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "kebab-case", deny_unknown_fields))]
        pub struct $name {
            $(
                $(#[doc = $doc])*
                $(#[cfg_attr(test, schemars(range(min = $min)))])?
                $(#[cfg_attr(test, schemars(extend("enum" = $choices)))])?
                pub $field: Setting<$type>,
            )*
            $($(
                $(#[doc = $own_doc])*
                /// Not allowed in skillsift.yaml.
                $(#[cfg_attr(test, schemars(range(min = $own_min)))])?
                pub $own: Setting<$own_type>,
            )*)?
        }

        impl SettingGroup for $name {
            fn keys() -> Vec<SettingKey> {
                [$((stringify!($field), false),)* $($((stringify!($own), true),)*)?]
                    .map(|(field, is_personal)| SettingKey { name: field.replace('_', "-"), is_personal })
                    .into()
            }

            fn within(parents: &[WrittenSetting]) -> Self {
                Self {
                    $($field: Setting::within(parents, stringify!($field).replace('_', "-")),)*
                    $($($own: Setting::within(parents, stringify!($own).replace('_', "-")),)*)?
                }
            }
        }
    };
}
pub(super) use settings;
