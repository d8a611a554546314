//! What the judge sees of a trial, within limits.

use serde::Serialize;

use super::blind::{Blindfold, visible_steps};
use crate::base::record::{FileContent, TranscriptStep};
use crate::base::text::document::{DocumentKind, FileFault};
use crate::base::text::{clip, clip_middle};
use crate::eval::checks::{StoredImage, TrialArtifacts};
use crate::library::cases::Case;

/// In characters: for the answer, for one file, and for all of each kind.
const ANSWER: usize = 100_000;
const FILE: usize = 40_000;
const CHANGED_FILES: usize = 160_000;
const GIVEN_FILES: usize = 60_000;
const WORDS: usize = 60_000;
const CALLS: usize = 60_000;
const INPUT: usize = 1_000;
const OUTPUT: usize = 4_000;
const MOST_FILES: usize = 200;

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
    /// The changed files whose content is missing from all this.
    #[serde(skip)]
    pub unseen: Vec<String>,
    /// The changed documents, of which it holds the text and not the look.
    #[serde(skip)]
    pub text_only: Vec<String>,
}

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

impl<'a> ShownWork<'a> {
    pub fn new(
        case: &'a Case,
        artifacts: &'a TrialArtifacts,
        blindfold: &Blindfold,
        with_images: bool,
    ) -> Self {
        let answer = &artifacts.answer;
        let share = fair_share(artifacts.given.values(), GIVEN_FILES).min(FILE);
        let given = |(path, content): (&String, &String)| ShownFile {
            path: path.clone(),
            content: clip(content, share),
        };
        let mut work = Self {
            request: &case.request,
            given_files: artifacts.given.iter().map(given).collect(),
            steps: steps(artifacts, blindfold),
            changed_files: Vec::new(),
            answer: clip_middle(&blindfold.mask(&answer.text), ANSWER),
            images: Vec::new(),
            unseen: Vec::new(),
            text_only: Vec::new(),
        };
        for (path, image) in artifacts.images.iter().filter(|_| with_images) {
            work.images.push(image);
            let file = ShownFile {
                path: blindfold.mask(path),
                content: format!("(image {})", work.images.len()),
            };
            if answer.files.contains_key(path) {
                work.changed_files.push(file)
            } else {
                work.given_files.push(file)
            }
        }
        let mut files = Vec::from_iter(
            answer
                .files
                .iter()
                .filter(|(path, _)| !with_images || !artifacts.images.contains_key(*path)),
        );
        files.sort_by_key(|(path, _)| path.matches('/').count());
        work.unseen.extend(
            files
                .drain(MOST_FILES.min(files.len())..)
                .map(|(path, _)| path.clone()),
        );
        let texts = files.iter().filter_map(|(_, content)| {
            if let FileContent::Text(text) = content {
                Some(text)
            } else {
                None
            }
        });
        let share = fair_share(texts, CHANGED_FILES).min(FILE);
        for (path, content) in files {
            let content = match (content, artifacts.faults.get(path)) {
                (FileContent::Text(content), _) => {
                    work.text_only
                        .extend(DocumentKind::of(path).map(|_| path.clone()));
                    clip_middle(&blindfold.mask(content), share)
                }
                (FileContent::Deleted, _) => "(deleted)".to_owned(),
                (_, Some(FileFault::Broken(why))) => format!("({why})"),
                (FileContent::Opaque(bytes), _) => {
                    work.unseen.push(path.clone());
                    format!("({bytes} bytes, not shown)")
                }
            };
            work.changed_files.push(ShownFile {
                path: blindfold.mask(path),
                content,
            });
        }
        work
    }
}

fn steps<'a>(
    TrialArtifacts { answer, .. }: &'a TrialArtifacts,
    blindfold: &Blindfold,
) -> Vec<ShownStep<'a>> {
    let mut steps = visible_steps(&answer.transcript);
    steps.pop_if(|last| matches!(last, TranscriptStep::Assistant { text } if *text == answer.text));
    let said = steps.iter().filter_map(|step| {
        if let TranscriptStep::Assistant { text } = step {
            Some(text)
        } else {
            None
        }
    });
    let (words, call) = (fair_share(said, WORDS), CALLS / steps.len().max(1));
    let show = |step: &'a TranscriptStep| match step {
        TranscriptStep::Assistant { text } => Some(ShownStep::Said {
            assistant_said: clip_middle(&blindfold.mask(text), words),
        }),
        TranscriptStep::User { text } => Some(ShownStep::Replied {
            user_replied: clip(&blindfold.mask(text), OUTPUT),
        }),
        TranscriptStep::Tool {
            name,
            input,
            output,
            failed,
        } => Some(ShownStep::Call {
            tool: name,
            input: clip(&blindfold.mask(&input.to_string()), INPUT.min(call / 2)),
            output: clip_middle(&blindfold.mask_output(output), OUTPUT.min(call / 2)),
            failed: *failed,
        }),
        TranscriptStep::Load { .. } => None,
    };
    steps.into_iter().filter_map(show).collect()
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
