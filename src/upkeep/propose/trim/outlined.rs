//! A text with its passages, those that earlier trims cut included.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::blocks::{BlockKind, BlockText, TextBlock};
use super::kept::KeptCuts;
use super::outline::{PassageLabel, TextPassage};

pub struct OutlinedText {
    pub text: BlockText,
    /// Those of the file, then those that were cut from it.
    pub passages: Vec<TextPassage>,
    /// For each block, the place of its passage.
    pub owners: Vec<Option<usize>>,
    passages_in_file: usize,
}

impl OutlinedText {
    /// Each earlier cut goes back beside the blocks that it stood among, however the file has changed since.
    pub fn new(file: &BlockText, mut passages: Vec<TextPassage>, earlier: &KeptCuts) -> Self {
        let passages_in_file = passages.len();
        let old_texts = Vec::from_iter(earlier.blocks.iter().map(|it| it.text.trim_end()));
        let new_texts = Vec::from_iter(file.blocks.iter().map(|it| it.text.trim_end()));
        let mut blocks = Vec::new();
        let mut owners = Vec::new();
        let mut last_cut = None;
        for change in capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
            for old in &earlier.blocks[change.old_range()] {
                let is_a_heading = matches!(old.kind, BlockKind::Heading(_));
                let copies = new_texts.iter().filter(|it| **it == old.text.trim_end());
                let was_put_back = !is_a_heading && copies.count() > earlier.copies_left(old);
                if change.tag() == DiffTag::Equal || was_put_back {
                    continue;
                }
                let Some(cut) = old.cut_with.and_then(|it| earlier.passages.get(it)) else {
                    continue;
                };
                if last_cut != old.cut_with {
                    last_cut = old.cut_with;
                    passages.push(cut.clone());
                }
                let text = format!("{}\n", old.text.trim_end_matches('\n'));
                blocks.push(TextBlock::cut_earlier(old.kind, text));
                owners.push(Some(passages.len() - 1));
            }
            for block in &file.blocks[change.new_range()] {
                let mut in_file = passages.iter().take(passages_in_file);
                owners.push(in_file.position(|passage| passage.holds(block)));
                blocks.push(block.clone());
            }
        }
        Self {
            text: BlockText {
                blocks,
                ..file.clone()
            },
            passages,
            owners,
            passages_in_file,
        }
    }

    pub fn was_cut(&self, passage: usize) -> bool {
        passage >= self.passages_in_file
    }

    pub fn is_candidate(&self, passage: usize) -> bool {
        self.passages[passage].label != PassageLabel::Own
    }

    /// The criteria of all the passages, in their order.
    pub fn criteria(&self) -> Vec<String> {
        let all = self.passages.iter().flat_map(|it| &it.criteria);
        all.cloned().collect()
    }

    /// For each block, whether it stays once the passages that `goes` picks are out.
    pub fn staying(&self, goes: impl Fn(usize) -> bool) -> Vec<bool> {
        let wanted = self.owners.iter().map(|owner| !owner.is_some_and(&goes));
        self.text.with_headings(&Vec::from_iter(wanted))
    }

    pub fn without(&self, goes: impl Fn(usize) -> bool) -> String {
        self.text.render(&self.staying(goes))
    }

    /// The places of a passage's blocks.
    pub fn blocks_of(&self, passage: usize) -> impl Iterator<Item = usize> {
        (0..self.owners.len()).filter(move |&block| self.owners[block] == Some(passage))
    }
}

#[cfg(test)]
mod tests {
    use super::super::kept::KeptBlock;
    use super::*;

    #[test]
    fn a_cut_block_comes_back_though_its_twin_never_left() {
        let whole = "# A\n\nBefore a commit:\n\nmake\n\n# B\n\nmake\n";
        let blocks = BlockText::parse(whole).blocks.into_iter().enumerate();
        let kept = |(place, block): (usize, TextBlock)| KeptBlock {
            kind: block.kind,
            text: block.text,
            cut_with: [1, 2].contains(&place).then_some(0),
        };
        let passage = TextPassage {
            from: 3,
            to: 5,
            label: PassageLabel::Filler,
            criteria: Vec::new(),
        };
        let earlier = KeptCuts {
            blocks: blocks.map(kept).collect(),
            passages: vec![passage],
            cases: Vec::new(),
        };
        let file = BlockText::parse("# A\n\n# B\n\nmake\n");
        let outlined = OutlinedText::new(&file, Vec::new(), &earlier);
        assert_eq!(outlined.without(|_| false), whole);
    }
}
