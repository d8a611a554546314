//! Split a program's arguments into options and operands, as getopt does.

/// Stands for text that only running the command would tell. No real argument
/// can hold it.
pub const UNKNOWN: &str = "\0";

pub fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}

/// `git` for `/usr/bin/git` and `git.exe`.
pub fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// Whether `word` is one of the space-separated words of `list`.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

#[derive(Default)]
pub struct CommandArgs<'a> {
    /// Each option with its value. A cluster such as `-fu` is taken apart.
    pub options: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands came before a `--`, if there was one.
    pub dashes: Option<usize>,
}

impl<'a> CommandArgs<'a> {
    /// `valued` lists the options that take a value, separated by spaces.
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        let (mut args, mut rest) = Self::leading(words, valued);
        while let Some((operand, after)) = rest.split_first() {
            args.operands.push(operand);
            rest = if args.dashes.is_some() {
                after
            } else {
                args.read_options(after, valued)
            };
        }
        args
    }

    /// The options before the first operand, and the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Self::default();
        let rest = args.read_options(words, valued);
        (args, rest)
    }

    fn read_options(&mut self, words: &'a [String], valued: &str) -> &'a [String] {
        let mut words = words.iter();
        let is_option = |word: &&String| word.len() > 1 && word.starts_with('-');
        while let Some(word) = words.as_slice().first().filter(is_option) {
            words.next();
            let next = || words.next().map(String::as_str);
            if word == "--" {
                self.dashes = Some(self.operands.len());
                break;
            } else if !word.starts_with("--") {
                for (at, letter) in word.char_indices().skip(1) {
                    let name = format!("-{letter}");
                    let attached = &word[at + letter.len_utf8()..];
                    if among(&name, valued) {
                        let value = Some(attached).filter(|text| !text.is_empty());
                        self.options.push((name, value.or_else(next)));
                        break;
                    }
                    self.options.push((name, None));
                }
            } else if let Some((name, value)) = word.split_once('=') {
                self.options.push((name.into(), Some(value)));
            } else {
                self.options
                    .push((word.clone(), among(word, valued).then(next).flatten()));
            }
        }
        words.as_slice()
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| among(name, names))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        let named = self.options.iter().filter(|(name, _)| among(name, names));
        named.filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }
}
