//! What the judge sees of a trial, within limits.

use serde::Serialize;
use serde_json::Value;

use super::blind::Blindfold;
use crate::base::record::{FileContent, TranscriptStep};
use crate::base::text::document::{DocumentKind, FileFault};
use crate::base::text::{clip, clip_middle};
use crate::eval::checks::{StoredImage, TrialArtifacts};
use crate::library::cases::Case;

// The most characters that are shown of the answer, of one file, and of one tool's output.
const ANSWER: usize = 100_000;
const FILE: usize = 40_000;
const OUTPUT: usize = 4_000;
// The most characters that are shown of all of each kind together.
const CHANGED_FILES: usize = 160_000;
const GIVEN_FILES: usize = 60_000;
const MESSAGES: usize = 60_000;
const ARGUMENTS: usize = 100_000;
const OUTPUTS: usize = 30_000;

const MOST_FILES: usize = 200;
/// From this length on, an argument that is shown as a file is not paid for a second time.
const LONG_ARGUMENT: usize = 1_000;

#[derive(Serialize)]
struct ShownFile {
    path: String,
    content: String,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ShownStep<'a> {
    Said {
        assistant_said: String,
    },
    Replied {
        user_replied: String,
    },
    Call {
        tool: &'a str,
        input: String,
        output: String,
        failed: bool,
    },
}

#[derive(Serialize)]
pub struct ShownWork<'a> {
    request: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    given_files: Vec<ShownFile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<ShownStep<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed_files: Vec<ShownFile>,
    answer: String,
    #[serde(skip)]
    pub images: Vec<&'a StoredImage>,
    /// The files whose content is missing from all this.
    #[serde(skip)]
    pub unseen: Vec<String>,
    /// Whether it holds the text of a document, and so lacks the look.
    #[serde(skip)]
    pub has_documents: bool,
}

impl<'a> ShownWork<'a> {
    pub fn new(
        case: &'a Case,
        artifacts: &'a TrialArtifacts,
        blindfold: &Blindfold,
        with_images: bool,
    ) -> Self {
        let mut work = Self {
            request: &case.request,
            given_files: Vec::new(),
            steps: Vec::new(),
            changed_files: Vec::new(),
            answer: clip_middle(&blindfold.mask_message(&artifacts.answer.text), ANSWER),
            images: Vec::new(),
            unseen: Vec::new(),
            has_documents: false,
        };
        work.add_given_files(artifacts);
        work.add_images(artifacts, with_images);
        work.add_changed_files(artifacts, blindfold);
        work.add_steps(artifacts, blindfold);
        work
    }

    fn add_given_files(&mut self, artifacts: &TrialArtifacts) {
        let share = fair_share(artifacts.given.values(), GIVEN_FILES).min(FILE);
        for (path, content) in &artifacts.given {
            self.given_files.push(ShownFile {
                path: path.clone(),
                content: clip(content, share),
            });
        }
    }

    fn add_images(&mut self, artifacts: &'a TrialArtifacts, with_images: bool) {
        for (path, image) in &artifacts.images {
            let content = if with_images {
                self.images.push(image);
                format!("(image {})", self.images.len())
            } else {
                self.unseen.push(path.clone());
                "(an image, not shown)".to_owned()
            };
            let file = ShownFile {
                path: path.clone(),
                content,
            };
            if artifacts.answer.files.contains_key(path) {
                self.changed_files.push(file);
            } else {
                self.given_files.push(file);
            }
        }
    }

    fn add_changed_files(&mut self, artifacts: &TrialArtifacts, blindfold: &Blindfold) {
        let mut files = Vec::from_iter(&artifacts.answer.files);
        files.retain(|(path, _)| !artifacts.images.contains_key(*path));
        files.sort_by_key(|(path, _)| path.matches('/').count());
        for (path, _) in files.split_off(MOST_FILES.min(files.len())) {
            self.unseen.push(path.clone());
        }
        let texts = files.iter().filter_map(|(_, content)| match content {
            FileContent::Text(text) => Some(text),
            _ => None,
        });
        let share = fair_share(texts, CHANGED_FILES).min(FILE);
        for (path, content) in files {
            let content = match (content, artifacts.faults.get(path)) {
                (FileContent::Text(content), _) => {
                    self.has_documents |= DocumentKind::of(path).is_some();
                    clip_middle(&blindfold.mask_paths(content), share)
                }
                (FileContent::Deleted, _) => "(deleted)".to_owned(),
                (_, Some(FileFault::Broken(why))) => format!("({why})"),
                (FileContent::Opaque(bytes), _) => {
                    self.unseen.push(path.clone());
                    format!("({bytes} bytes, not shown)")
                }
            };
            self.changed_files.push(ShownFile {
                path: path.clone(),
                content,
            });
        }
    }

    fn add_steps(&mut self, artifacts: &'a TrialArtifacts, blindfold: &Blindfold) {
        let answer = &artifacts.answer;
        let mut steps = blindfold.visible_steps(&answer.transcript);
        steps.pop_if(
            |last| matches!(last, TranscriptStep::Assistant { text } if *text == answer.text),
        );
        for step in steps {
            let shown = match step {
                TranscriptStep::Assistant { text } => ShownStep::Said {
                    assistant_said: blindfold.mask_message(text),
                },
                TranscriptStep::User { text } => ShownStep::Replied {
                    user_replied: clip(&blindfold.mask_message(text), OUTPUT),
                },
                // What the other commands printed cannot be told from the skill's own text.
                TranscriptStep::Tool {
                    name,
                    input,
                    failed,
                    ..
                } if let Some(commands) = blindfold.other_commands(name, input) => {
                    ShownStep::Call {
                        tool: name,
                        input: serde_json::json!({"command": commands}).to_string(),
                        output: "(not shown)".to_owned(),
                        failed: *failed,
                    }
                }
                TranscriptStep::Tool {
                    name,
                    input,
                    output,
                    failed,
                } => ShownStep::Call {
                    tool: name,
                    input: self
                        .without_shown_files(blindfold.mask_arguments(input))
                        .to_string(),
                    output: clip_middle(&blindfold.mask_output(output), OUTPUT),
                    failed: *failed,
                },
                TranscriptStep::Load { .. } => continue,
            };
            self.steps.push(shown);
        }
        self.shorten_steps();
    }

    fn without_shown_files(&self, mut input: Value) -> Value {
        let arguments = input
            .as_object_mut()
            .into_iter()
            .flat_map(|fields| fields.values_mut());
        for argument in arguments {
            if let Some(file) = self
                .changed_files
                .iter()
                .find(|file| *argument == file.content)
                && file.content.len() >= LONG_ARGUMENT
            {
                *argument = format!("(the whole of {}, as in changed_files)", file.path).into();
            }
        }
        input
    }

    fn shorten_steps(&mut self) {
        let mut messages = Vec::new();
        let mut arguments = Vec::new();
        let mut outputs = Vec::new();
        for step in &mut self.steps {
            match step {
                ShownStep::Said { assistant_said } => messages.push(assistant_said),
                ShownStep::Call { input, output, .. } => {
                    arguments.push(input);
                    outputs.push(output);
                }
                ShownStep::Replied { .. } => {}
            }
        }
        shorten(messages, MESSAGES);
        shorten(arguments, ARGUMENTS);
        shorten(outputs, OUTPUTS);
    }
}

/// Cuts the longest of `texts` until all fit in `room`.
fn shorten(texts: Vec<&mut String>, room: usize) {
    let share = fair_share(texts.iter().map(|text| &**text), room);
    for text in texts {
        *text = clip_middle(text, share);
    }
}

/// The length to cut texts to so that all fit in `room`. Short ones stay whole, and none crowds out the rest.
fn fair_share<'a>(texts: impl Iterator<Item = &'a String>, mut room: usize) -> usize {
    let mut lengths = Vec::from_iter(texts.map(|text| text.chars().count()));
    lengths.sort_unstable();
    for (done, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - done);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(bodies: &[&str], file: Option<&str>) -> String {
        let mut artifacts = TrialArtifacts::default();
        let transcript = &mut artifacts.answer.transcript;
        transcript.push(TranscriptStep::User {
            text: "Go.".to_owned(),
        });
        for body in bodies {
            transcript.push(TranscriptStep::Tool {
                name: "Post".to_owned(),
                input: json!({"body": body}),
                output: String::new(),
                failed: false,
            });
        }
        if let Some(text) = file {
            let content = FileContent::Text(text.to_owned());
            artifacts.answer.files.insert("a.md".to_owned(), content);
        }
        let case = Case::default();
        let work = ShownWork::new(&case, &artifacts, &Blindfold::new(&[], ""), false);
        serde_json::to_string(&work).unwrap()
    }

    #[test]
    fn a_long_argument_is_shown_whole_among_many_short_ones() {
        let long = "ticket ".repeat(10_000);
        let mut bodies = vec!["ls"; 300];
        bodies.push(&long);
        assert!(shown(&bodies, None).contains(&long));
    }

    #[test]
    fn past_the_total_only_the_longest_argument_is_cut() {
        let huge = "x".repeat(3 * ARGUMENTS);
        let modest = "y".repeat(5_000);
        let work = shown(&[&huge, &modest], None);
        assert!(work.contains(&modest));
        assert!(work.len() < ARGUMENTS + 1_000);
    }

    #[test]
    fn a_written_file_is_shown_once() {
        let text = "line ".repeat(1_000);
        assert_eq!(shown(&[&text], Some(&text)).matches(&text).count(), 1);
    }
}
