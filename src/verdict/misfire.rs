//! Does the skill load on requests that it must leave alone?

use super::Design;
use super::evidence::{Cell, Reader, Waiting};
use crate::record::{Kind, Side};

const MOST_TRIES: usize = 15;
const EXTRA_TRIES: usize = 10;
/// Misfires beyond those allowed that make a verdict firm.
pub const FIRM: usize = 3;

/// Asks for the must-not tries, then for more of a case that misfired.
pub fn run(design: &Design, reader: &mut Reader) -> Result<(), Waiting> {
    reader.ask(first_tries(design))?;
    let misfires = |reader: &Reader| sides(design).iter().map(|&side| count(reader, side)).max().unwrap_or(0);
    if misfires(reader) <= design.rule.max_misfires {
        return Ok(());
    }
    for (case, tries) in shares(design) {
        let cells = sides(design).iter().map(|&side| Cell::must_not(side, case));
        if cells.clone().any(|cell| in_cell(reader, cell) > 0) {
            reader.ask(cells.map(|cell| (cell, tries + EXTRA_TRIES)))?;
            if misfires(reader) >= design.rule.max_misfires + FIRM {
                break;
            }
        }
    }
    Ok(())
}

/// The most tries that `run` can ask of each cell. Each extended case adds a misfire, so few are.
pub fn most(design: &Design) -> impl Iterator<Item = (Cell, usize)> {
    first_tries(design).map(|(cell, tries)| (cell, tries + if cell.case < FIRM - 1 { EXTRA_TRIES } else { 0 }))
}

pub fn count(reader: &Reader, side: Side) -> usize {
    reader.all(Kind::ShouldNotTrigger, side).flatten().filter(|seen| seen.loaded).count()
}

/// The profile's misfires on cases where the baseline's version of the skill had none.
pub fn new_ones(design: &Design, reader: &Reader) -> usize {
    let clean_before = (0..design.must_not).filter(|&case| in_cell(reader, Cell::must_not(Side::Baseline, case)) == 0);
    clean_before.map(|case| in_cell(reader, Cell::must_not(Side::Profile, case))).sum()
}

fn in_cell(reader: &Reader, cell: Cell) -> usize {
    reader.seen(cell).filter(|seen| seen.loaded).count()
}

fn sides(design: &Design) -> &'static [Side] {
    if design.offered_before { &[Side::Profile, Side::Baseline] } else { &[Side::Profile] }
}

fn first_tries(design: &Design) -> impl Iterator<Item = (Cell, usize)> {
    shares(design).flat_map(|(case, tries)| sides(design).iter().map(move |&side| (Cell::must_not(side, case), tries)))
}

/// Each case's share of the skill's tries.
fn shares(design: &Design) -> impl Iterator<Item = (usize, usize)> {
    let each = design.rule.misfire_tries;
    let cases = if design.offered && each > 0 { design.must_not } else { 0 };
    let total = (cases * each).min(MOST_TRIES.max(each)).max(cases);
    (0..cases).map(move |case| (case, (total - case).div_ceil(cases)))
}
