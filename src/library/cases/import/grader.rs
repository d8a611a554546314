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

/// What a `tool_used: Skill` grader asks for.
pub struct LoadExpectation {
    pub wanted: bool,
    /// Which skill, as a pattern for the call's JSON.
    pub input: Option<CheckPattern>,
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
            case.show_only(&format!("grader `{}`", self.name), "its weight is 0");
            return Ok(());
        };
        let kind = self.text("type").unwrap_or_default();
        let check = match kind {
            "tool_used" if self.text("tool") == Some("Skill") => return Ok(()),
            _ if self.text("arm") == Some("with-only") => {
                case.show_only(
                    &format!("grader `{}`", self.name),
                    "it is marked `arm: with-only`",
                );
                return Ok(());
            }
            "llm" => match self.target("focus")? {
                // The judge sees the calls, and both sides have the mocks.
                GraderTarget::Other("mock_calls") if case.tools.is_empty() => {
                    Err("`llm` graders of `mock_calls`".to_owned())
                }
                target => {
                    let criteria = self.required("criteria", &self.body)?;
                    let place = if let GraderTarget::File(file) = target {
                        format!("In the file {file}: ")
                    } else {
                        String::new()
                    };
                    let fair = assertion::fair(import, &[criteria], case);
                    case.checks.extend(fair.iter().map(|text| Check {
                        weight,
                        ..CheckKind::Judge(format!("{place}{text}")).into()
                    }));
                    return Ok(());
                }
            },
            "regex" => self.regex()?,
            "tool_used" => match (self.text("min").unwrap_or("1"), self.text("max")) {
                (_, max @ Some("0")) | ("1", max @ None) => {
                    calls::add(
                        import,
                        case,
                        self.required("tool", "")?,
                        max.is_none(),
                        self.input()?,
                        weight,
                    );
                    return Ok(());
                }
                _ => Err("`tool_used` graders that count calls".to_owned()),
            },
            "file_exists" => {
                let path = self.work_path(self.required("path", "")?)?;
                let exists = self.fields.get("exists").and_then(YamlNode::flag) != Some(false);
                match exists {
                    // There, only the files that the agent creates count.
                    _ if is_given(&path, case) => {
                        Err("`file_exists` graders that an input file matches".to_owned())
                    }
                    true => Ok(CheckKind::FileExists(path).into()),
                    false => Ok(CheckKind::FileAbsent(path).into()),
                }
            }
            "tool_order" | "baseline" => Err(format!("`{kind}` graders")),
            _ => {
                let message = format!(
                    "unknown grader type `{}`{}",
                    text::clip(kind, 40),
                    text::did_you_mean(kind, TYPES)
                );
                return Err(self
                    .problem(message)
                    .fix(format!("set `type` to one of: {}", TYPES.join(", "))));
            }
        };
        match check {
            Ok(check) => import.add_check(case, Check { weight, ..check }, None),
            Err(what) => {
                case.show_only(
                    &format!("grader `{}`", self.name),
                    &format!("{what} are not carried over"),
                );
                import.drop_field(self.problem(""), what);
            }
        }
        Ok(())
    }

    /// The inner error names the sort of grader that has no counterpart.
    fn regex(&self) -> Result<Result<Check, String>, Diagnostic> {
        let file = match self.target("target")? {
            GraderTarget::Answer => None,
            GraderTarget::File(file) => Some(file),
            GraderTarget::Other(target) => {
                return Ok(Err(format!("`regex` graders of `{target}`")));
            }
        };
        let source = js_regex::translate(
            self.fields
                .get("pattern")
                .and_then(YamlNode::text)
                .map_or_else(|| self.required("pattern", &self.body), Ok)?,
        );
        let flags: String = self
            .text("flags")
            .unwrap_or_default()
            .matches(['i', 'm', 's'])
            .collect();
        let compile = |source: &str| {
            self.pattern(&if flags.is_empty() {
                source.to_owned()
            } else {
                format!("(?{flags}){source}")
            })
        };
        let mode = self.text("match").unwrap_or("contains");
        let test = match (
            mode,
            mode.strip_prefix("count:")
                .and_then(|count| count.trim().parse::<u16>().ok()),
        ) {
            ("contains", _) => CheckKind::Regex(compile(&source)?),
            ("not_contains", _) | (_, Some(0)) => CheckKind::NotRegex(compile(&source)?),
            // Written twice below, a pattern's groups would change their numbers.
            (_, Some(_)) if source.contains(r"\1") || source.contains(r"\k<") => {
                return Ok(Err("counts of a pattern with a backreference".to_owned()));
            }
            (_, Some(count)) => CheckKind::Regex(compile(&format!(
                r"\A(?>[\s\S]*?(?:{source})){{{count}}}(?![\s\S]*?(?:{source}))"
            ))?),
            _ => {
                return Err(self
                    .problem(format!("unknown `match: {mode}`"))
                    .fix("write `not_contains` or `count:N`"));
            }
        };
        Ok(Ok(Check {
            file,
            ..test.into()
        }))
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
        Ok(
            match (target.get("path").and_then(filled), filled(target)) {
                (Some(path), _) => GraderTarget::File(self.work_path(path)?),
                (_, None | Some("last_message")) => GraderTarget::Answer,
                (_, Some(other)) => GraderTarget::Other(other),
            },
        )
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

enum GraderTarget<'a> {
    Answer,
    File(String),
    Other(&'a str),
}
