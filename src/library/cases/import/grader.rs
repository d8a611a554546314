//! One grader of a `claude plugin eval` case.

use std::path::{Path, PathBuf};

use super::fields::filled;
use super::inputs::SCAFFOLD_DIR;
use super::suite::SuiteImport;
use super::{assertion, calls, js_regex};
use crate::base::text::folder::slashed;
use crate::base::text::yaml::YamlNode;
use crate::base::text::{self, Diagnostic};
use crate::library::cases::check::work_path;
use crate::library::cases::{Case, Check, CheckKind, CheckPattern};

const TYPES: [&str; 6] = [
    "regex",
    "tool_used",
    "tool_order",
    "file_exists",
    "llm",
    "baseline",
];

pub struct ImportedGrader {
    path: PathBuf,
    name: String,
    fields: YamlNode,
    /// The text under a grader file's frontmatter.
    body: String,
}

impl ImportedGrader {
    pub fn new(path: &Path, name: String, fields: YamlNode, body: &str) -> Self {
        Self {
            path: path.to_owned(),
            name,
            fields,
            body: text::nfc(body),
        }
    }

    pub fn load(&self) -> Result<Option<LoadExpectation>, Diagnostic> {
        if self.text("type") != Some("tool_used") || self.text("tool") != Some("Skill") {
            return Ok(None);
        }
        Ok(Some(LoadExpectation {
            wanted: self.text("max") != Some("0"),
            input: self.input()?,
        }))
    }

    pub fn add_to(&self, import: &mut SuiteImport, case: &mut Case) -> Result<(), Diagnostic> {
        let Some(weight) = assertion::weight(&self.fields, &self.path)? else {
            self.show_only(case, "its weight is 0");
            return Ok(());
        };
        let kind = self.text("type").unwrap_or_default();
        // Loading is measured apart, and never scored.
        if kind == "tool_used" && self.text("tool") == Some("Skill") {
            return Ok(());
        }
        if self.text("arm") == Some("with-only") {
            self.show_only(case, "it is marked `arm: with-only`");
            return Ok(());
        }
        let translation = match kind {
            "llm" => match self.target("focus")? {
                // The judge sees the calls, and both sides have the mocks.
                GraderTarget::Other("mock_calls") if case.tools.is_empty() => {
                    Translation::NoCounterpart("`llm` graders of `mock_calls`".to_owned())
                }
                target => return self.add_judged(import, case, target, weight),
            },
            "regex" => self.regex()?,
            "tool_used" => match self.wants_a_call() {
                Some(wanted) => {
                    let tool = self.required("tool", "")?;
                    calls::add(import, case, tool, wanted, self.input()?, weight);
                    return Ok(());
                }
                None => {
                    Translation::NoCounterpart("`tool_used` graders that count calls".to_owned())
                }
            },
            "file_exists" => self.file_exists(case)?,
            "tool_order" | "baseline" => Translation::NoCounterpart(format!("`{kind}` graders")),
            _ => return Err(self.unknown_type(kind)),
        };
        match translation {
            Translation::Check(check) => import.add_check(case, Check { weight, ..*check }, None),
            Translation::NoCounterpart(sort) => {
                self.show_only(case, &format!("{sort} are not carried over"));
                import.drop_field(self.problem(""), sort);
            }
        }
        Ok(())
    }

    fn show_only(&self, case: &mut Case, reason: &str) {
        case.show_only(&format!("grader `{}`", self.name), reason);
    }

    fn unknown_type(&self, kind: &str) -> Diagnostic {
        let message = format!(
            "unknown grader type `{}`{}",
            text::clip(kind, 40),
            text::did_you_mean(kind, TYPES)
        );
        self.problem(message)
            .fix(format!("set `type` to one of: {}", TYPES.join(", ")))
    }

    fn add_judged(
        &self,
        import: &mut SuiteImport,
        case: &mut Case,
        target: GraderTarget,
        weight: f64,
    ) -> Result<(), Diagnostic> {
        let criteria = self.required("criteria", &self.body)?;
        let place = match target {
            GraderTarget::File(file) => format!("In the file {file}: "),
            GraderTarget::Answer | GraderTarget::Other(_) => String::new(),
        };
        for text in assertion::fair(import, &[criteria], case) {
            let check = Check::from(CheckKind::Judge(format!("{place}{text}")));
            case.checks.push(Check { weight, ..check });
        }
        Ok(())
    }

    /// Whether the tool must be called, or must not be. `None` if the grader counts the calls.
    fn wants_a_call(&self) -> Option<bool> {
        let min = self.text("min").unwrap_or("1");
        match self.text("max") {
            Some("0") => Some(false),
            None if min == "1" => Some(true),
            _ => None,
        }
    }

    fn file_exists(&self, case: &Case) -> Result<Translation, Diagnostic> {
        let path = self.work_path(self.required("path", "")?)?;
        // For `claude plugin eval`, only the files that the agent creates count.
        if is_given(&path, case) {
            let sort = "`file_exists` graders that an input file matches";
            return Ok(Translation::NoCounterpart(sort.to_owned()));
        }
        let test = match self.fields.get("exists").and_then(YamlNode::flag) {
            Some(false) => CheckKind::FileAbsent(path),
            _ => CheckKind::FileExists(path),
        };
        Ok(Translation::Check(Box::new(test.into())))
    }

    fn regex(&self) -> Result<Translation, Diagnostic> {
        let file = match self.target("target")? {
            GraderTarget::Answer => None,
            GraderTarget::File(file) => Some(file),
            GraderTarget::Other(target) => {
                return Ok(Translation::NoCounterpart(format!(
                    "`regex` graders of `{target}`"
                )));
            }
        };
        // It is not trimmed, since its spaces count.
        let written = match self.fields.get("pattern").and_then(YamlNode::text) {
            Some(written) => written,
            None => self.required("pattern", &self.body)?,
        };
        let source = js_regex::translate(written);
        let mode = self.text("match").unwrap_or("contains");
        let count = mode
            .strip_prefix("count:")
            .and_then(|count| count.trim().parse::<u16>().ok());
        let test = if mode == "contains" {
            CheckKind::Regex(self.pattern_with_flags(&source)?)
        } else if mode == "not_contains" || count == Some(0) {
            CheckKind::NotRegex(self.pattern_with_flags(&source)?)
        } else if let Some(count) = count {
            // Written twice below, a pattern's groups would change their numbers.
            if source.contains(r"\1") || source.contains(r"\k<") {
                let sort = "counts of a pattern with a backreference";
                return Ok(Translation::NoCounterpart(sort.to_owned()));
            }
            let exactly = format!(r"\A(?>[\s\S]*?(?:{source})){{{count}}}(?![\s\S]*?(?:{source}))");
            CheckKind::Regex(self.pattern_with_flags(&exactly)?)
        } else {
            let problem = self.problem(format!("unknown `match: {mode}`"));
            return Err(problem.fix("write `not_contains` or `count:N`"));
        };
        Ok(Translation::Check(Box::new(Check {
            file,
            ..test.into()
        })))
    }

    fn pattern_with_flags(&self, source: &str) -> Result<CheckPattern, Diagnostic> {
        let written = self.text("flags").unwrap_or_default();
        let flags: String = written.matches(['i', 'm', 's']).collect();
        if flags.is_empty() {
            self.pattern(source)
        } else {
            self.pattern(&format!("(?{flags}){source}"))
        }
    }

    /// A pattern for the JSON of a call.
    fn input(&self) -> Result<Option<CheckPattern>, Diagnostic> {
        self.text("input_match")
            .map(|source| self.pattern(&js_regex::translate(source)))
            .transpose()
    }

    fn target(&self, key: &str) -> Result<GraderTarget<'_>, Diagnostic> {
        let Some(target) = self.fields.get(key) else {
            return Ok(GraderTarget::Answer);
        };
        if let Some(path) = target.get("path").and_then(filled) {
            return Ok(GraderTarget::File(self.work_path(path)?));
        }
        Ok(match filled(target) {
            None | Some("last_message") => GraderTarget::Answer,
            Some(other) => GraderTarget::Other(other),
        })
    }

    fn work_path(&self, path: &str) -> Result<String, Diagnostic> {
        work_path(path, |why| self.problem(why))
    }

    fn pattern(&self, source: &str) -> Result<CheckPattern, Diagnostic> {
        CheckPattern::read(source, |why| self.problem(why))
    }

    fn text(&self, key: &str) -> Option<&str> {
        filled(self.fields.get(key)?)
    }

    fn required<'a>(&'a self, key: &str, otherwise: &'a str) -> Result<&'a str, Diagnostic> {
        let text = self
            .text(key)
            .or(Some(otherwise.trim()).filter(|text| !text.is_empty()));
        text.ok_or_else(|| {
            self.problem(format!("the grader has no `{key}`"))
                .fix("add it, or remove the grader")
        })
    }

    fn problem(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(&self.path, message).line(self.fields.line.max(1))
    }
}

/// Whether a file that is in the work dir from the start matches `glob`.
fn is_given(glob: &str, case: &Case) -> bool {
    let Ok(glob) = globset::GlobBuilder::new(glob)
        .literal_separator(true)
        .build()
    else {
        return false;
    };
    let glob = glob.compile_matcher();
    let places = case.fixture.files.iter().map(|(place, _)| place);
    places
        .filter(|place| !place.starts_with(SCAFFOLD_DIR))
        .any(|place| glob.is_match(slashed(place)))
}

/// What a `tool_used: Skill` grader asks for.
pub struct LoadExpectation {
    pub wanted: bool,
    /// Which skill, as a pattern for the call's JSON.
    pub input: Option<CheckPattern>,
}

/// What becomes of a grader that needs no judge.
enum Translation {
    Check(Box<Check>),
    /// Names the sort of grader, such as "`baseline` graders".
    NoCounterpart(String),
}

/// What a grader looks at.
enum GraderTarget<'a> {
    Answer,
    File(String),
    Other(&'a str),
}
