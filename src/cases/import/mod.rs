//! Cases in other tools' formats, read where they lie.

use std::path::Path;

use super::{Owner, Suite};
use crate::text::Problem;

/// The skill's cases in other formats. `evals` is the workspace's folder of case files.
pub fn load(_owner: Owner, _evals: &Path) -> Result<Suite, Problem> {
    Ok(Suite::default())
}
