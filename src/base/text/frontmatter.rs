//! The YAML header of a Markdown file, read as leniently as the agents read it.

use std::path::Path;

use super::yaml::{self, YamlFault, YamlNode, YamlValue};
use super::{Diagnostic, nfc};

#[derive(Clone, Debug, Default)]
pub struct Document {
    /// A map, whose lines are the file's; empty without a header.
    pub fields: YamlNode,
    pub body: String,
    /// The file's line on which the body starts.
    pub body_line: usize,
    /// The file's line of the opening `---`, if there is a header. Agents expect 1.
    pub header_line: Option<usize>,
    /// Why the header is not valid YAML. `fields` then comes from splitting lines at colons.
    pub sloppy: Option<Diagnostic>,
}

impl Document {
    /// Fails only when the header is over a limit.
    pub fn parse(path: &Path, source: &str) -> Result<Self, Diagnostic> {
        let whole = || Self {
            body: source.to_owned(),
            body_line: 1,
            ..Self::default()
        };
        let mut end = 0;
        let mut lines = source
            .split_inclusive('\n')
            .enumerate()
            .map(|(index, line)| {
                end += line.len();
                (index, line.trim_end(), end - line.len()..end)
            });
        let Some((open, "---", opening)) = lines.find(|(_, line, _)| !line.is_empty()) else {
            return Ok(whole());
        };
        let Some((close, _, closing)) = lines.find(|(_, line, _)| *line == "---") else {
            let problem = Diagnostic::new(path, "the frontmatter is never closed")
                .line(open + 1)
                .fix("end it with a `---` line");
            return Ok(Self {
                sloppy: Some(problem),
                ..whole()
            });
        };
        // Blank lines stand in for the top of the file, so that places need no adjusting.
        let header = "\n".repeat(open + 1) + &source[opening.end..closing.start];
        let (fields, sloppy) = match yaml::tree_or_fault(path, &header) {
            Ok(node) if matches!(node.value, YamlValue::Map(_) | YamlValue::Empty) => (node, None),
            Ok(node) => {
                let problem = node
                    .problem(path, "the frontmatter is not `key: value` lines")
                    .fix("put a space after each colon");
                (salvage(path, &header), Some(problem))
            }
            Err(YamlFault::OverLimit(problem)) => return Err(problem),
            Err(YamlFault::Invalid(problem)) => (salvage(path, &header), Some(problem)),
        };
        Ok(Self {
            fields,
            body: source[closing.end..].to_owned(),
            body_line: close + 2,
            header_line: Some(open + 1),
            sloppy,
        })
    }

    /// A field's text, trimmed, unless it is absent, blank or not a scalar.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields
            .get(key)?
            .text()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.fields.get(key)?.flag()
    }

    /// A field that is a list, or one text with commas.
    pub fn list(&self, key: &str) -> Vec<String> {
        let field = self.fields.get(key);
        field.map(YamlNode::names).unwrap_or_default()
    }

    /// The file's line of a field's key.
    pub fn line_of(&self, key: &str) -> Option<usize> {
        self.fields
            .entries()
            .iter()
            .find(|(name, _)| name.text() == Some(key))
            .map(|(name, _)| name.line)
    }
}

/// Reads each top-level field alone, so that one bad value does not cost the others.
fn salvage(path: &Path, header: &str) -> YamlNode {
    let mut blocks: Vec<(usize, String)> = Vec::new();
    for (index, line) in header.lines().enumerate() {
        let key = line.split_once(':').map_or("", |(key, _)| key);
        if key.starts_with(char::is_alphabetic)
            && key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        {
            blocks.push((index + 1, line.to_owned()));
        } else if let Some((_, block)) = blocks.last_mut() {
            block.push('\n');
            block.push_str(&line.replace('\t', "  "));
        }
    }
    let mut fields = Vec::new();
    for (line, block) in blocks {
        let (key, rest) = block.split_once(':').unwrap_or_default();
        let value = match parsed_alone(path, &block, key) {
            Some(value) => value,
            None => plain_scalar(&unquoted(rest)),
        };
        fields.push((at_line(line, plain_scalar(key)), at_line(line, value)));
    }
    at_line(1, YamlValue::Map(fields))
}

/// The value of `key`, if its own lines are valid YAML.
fn parsed_alone(path: &Path, block: &str, key: &str) -> Option<YamlValue> {
    let root = yaml::tree(path, block).ok()?;
    let node = root.get(key)?;
    // A description is prose, even where it happens to read as a list or a map.
    if key == "description" && node.text().is_none() {
        return None;
    }
    Some(node.value.clone())
}

fn plain_scalar(text: &str) -> YamlValue {
    YamlValue::Scalar {
        text: nfc(text),
        plain: true,
    }
}

fn at_line(line: usize, value: YamlValue) -> YamlNode {
    YamlNode {
        value,
        line,
        column: 1,
    }
}

fn unquoted(value: &str) -> String {
    let value = super::one_line(value);
    let value = [">- ", "> ", "|- ", "| "]
        .iter()
        .find_map(|mark| value.strip_prefix(mark))
        .unwrap_or(&value);
    ['"', '\'']
        .iter()
        .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(value)
        .to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_header_over_a_limit_is_refused_and_a_broken_one_is_salvaged() {
        let parse = |value: &str| {
            Document::parse(Path::new("x"), &format!("---\nname: x\nb: {value}\n---\n"))
        };
        let deep = "[".repeat(100) + &"]".repeat(100);
        assert!(parse(&deep).unwrap_err().message.contains("YAML depth"));

        let broken = parse("[").unwrap();
        assert!(broken.sloppy.is_some());
        assert_eq!(broken.text("name"), Some("x"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 1000, ..ProptestConfig::default() })]

        #[test]
        fn any_header_leaves_the_body_whole(header in "([a-c한:#&*!|>'\"{}\\[\\],? \t\n]|- |: |<<){0,40}", body in "[a-z\n-]{0,20}") {
            let document = Document::parse(Path::new("x"), &format!("---\n{header}\n---\n{body}"))?;
            prop_assert_eq!(document.body_line, header.matches('\n').count() + 4);
            prop_assert_eq!(document.body, body);
        }

        #[test]
        fn a_written_description_reads_back_as_it_was(description in "(no|007|1\\.10|~|---|[ -~가-힣\n]){1,30}") {
            let header = yaml::emit(&serde_json::json!({"description": description})).unwrap();
            let document = Document::parse(Path::new("x"), &format!("---\n{header}---\nBody"))?;
            prop_assert_eq!(document.fields.get("description").and_then(YamlNode::text), Some(description.as_str()));
        }

        #[test]
        fn an_unquoted_colon_costs_no_field(when in "[a-z]{1,8}( [a-z가-힣]{1,8}){0,3}") {
            let source = format!("---\nname: x\ndescription: Use when: {when}\nallowed-tools: [Read, Bash]\n---\n");
            let document = Document::parse(Path::new("x"), &source)?;
            prop_assert_eq!(document.text("description").map(str::to_owned), Some(format!("Use when: {when}")));
            prop_assert_eq!(document.list("allowed-tools"), ["Read", "Bash"]);
        }
    }
}
