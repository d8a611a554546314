//! Pages that are one file each, open from disk, and make no request.

mod cases;
mod graph;
mod library;
mod monthly;
mod pairs;
mod related;
mod removals;
mod routing;
mod run;
mod scatter;
mod setups;
mod spending;
mod trim;

use anyhow::Result;
use askama::Template;
use base64::Engine;
use sha2::{Digest, Sha256};

use crate::base::text::secrets::redact_html;
use crate::base::text::terminal::safe;

pub use library::{LibrarySurvey, library_page};
pub use monthly::MonthlyChange;
pub use run::{RUN_PAGE, run_page, write_run};
pub use setups::SetupRuns;
pub use spending::TestSpending;
pub use trim::trim_page;

const STYLE: &str = include_str!("../../../templates/page.css");
const SCRIPT: &str = include_str!("../../../templates/page.js");
/// How many items a list shows before it is folded away.
const UNFOLDED: usize = 8;

/// The page's policy lets this script run and no other, should escaping ever fail.
fn script_hash() -> String {
    base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT.replace("\r\n", "\n")))
}

/// The page without secrets, and with characters that would reorder its text made visible.
fn finish(page: &impl Template) -> Result<String> {
    Ok(safe(&redact_html(&page.render()?).replace("\r\n", "\n")))
}
