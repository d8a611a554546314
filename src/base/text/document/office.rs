//! Reads the zipped XML formats: .docx, .pptx, and the package of an .xlsx.

use std::collections::HashMap;
use std::io::{self, Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::{FileFault, broken, check_length, over_limit};

const MOST_UNPACKED: usize = 64 << 20;
// The roles of the linked parts whose text counts as a document's or a slide's.
const WORD_ROLES: &[&str] = &[
    "header",
    "footer",
    "footnotes",
    "endnotes",
    "comments",
    "chart",
    "diagramData",
];
const SLIDE_ROLES: &[&str] = &["notesSlide", "chart", "diagramData"];

struct OfficePackage<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl<'a> OfficePackage<'a> {
    /// Unpacks every part once without keeping it, because a zip bomb may lie about its sizes.
    fn open(bytes: &'a [u8]) -> Result<Self, FileFault> {
        if !bytes.starts_with(b"PK") {
            return Err(broken("it is not a zip archive"));
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
        let mut room = MOST_UNPACKED as u64;
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(broken)?;
            let size = match part.size() {
                declared if declared > room => declared,
                _ => io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(broken)?,
            };
            room = room
                .checked_sub(size)
                .ok_or_else(|| over_limit(MOST_UNPACKED, "when unpacked"))?;
        }
        Ok(Self(archive))
    }

    fn part(&mut self, name: &str) -> Result<String, FileFault> {
        let mut bytes = Vec::new();
        let mut part = self
            .0
            .by_name(name)
            .map_err(|_| broken(format!("it has no {name}")))?;
        part.read_to_end(&mut bytes).map_err(broken)?;
        crate::base::text::decode(name.as_ref(), &bytes).map_err(|fault| broken(fault.message))
    }

    /// The parts that `owner` refers to. The package's own are those of the owner "".
    fn links(&mut self, owner: &str) -> Result<Vec<PartLink>, FileFault> {
        let (folder, file) = owner.split_at(owner.rfind('/').map_or(0, |at| at + 1));
        let Ok(xml) = self.part(&format!("{folder}_rels/{file}.rels")) else {
            return Ok(Vec::new());
        };
        let link = |mut fields: HashMap<String, String>| {
            let target = fields.remove("Target")?;
            let role = fields.get("Type")?.rsplit('/').next()?.to_owned();
            Some(PartLink {
                id: fields.remove("Id")?,
                role,
                part: part_name(folder, &target),
            })
        };
        Ok(attributes(&xml, "Relationship")?
            .into_iter()
            .filter_map(link)
            .collect())
    }

    fn main_part(&mut self, usual: &str) -> Result<String, FileFault> {
        let links = self.links("")?;
        match links.into_iter().find(|link| link.role == "officeDocument") {
            // A workbook under a .docx name has a main part too, in another folder.
            Some(main) if main.part.split('/').next() == usual.split('/').next() => Ok(main.part),
            _ => Ok(usual.to_owned()),
        }
    }

    /// Adds the text of `owner`, and then that of the parts which it links to in one of `roles`.
    fn add_text(
        &mut self,
        owner: &str,
        roles: &[&str],
        text: &mut String,
    ) -> Result<(), FileFault> {
        let mut parts = vec![owner.to_owned()];
        for link in self.links(owner)? {
            if roles.contains(&link.role.as_str()) && !parts.contains(&link.part) {
                parts.push(link.part);
            }
        }
        for part in parts {
            add_paragraphs(&self.part(&part)?, text)?;
            check_length(text)?;
        }
        Ok(())
    }
}

struct PartLink {
    id: String,
    role: String,
    part: String,
}

/// The part that a link in `folder` means by `target`, which is relative unless it starts with a slash.
fn part_name(folder: &str, target: &str) -> String {
    let mut steps = Vec::new();
    if !target.starts_with('/') {
        steps.extend(folder.split_terminator('/'));
    }
    for step in target.split('/') {
        match step {
            "" | "." => {}
            ".." => {
                steps.pop();
            }
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

pub fn word(bytes: &[u8]) -> Result<String, FileFault> {
    let mut package = OfficePackage::open(bytes)?;
    let mut text = String::new();
    let main = package.main_part("word/document.xml")?;
    package.add_text(&main, WORD_ROLES, &mut text)?;
    Ok(text)
}

pub fn slides(bytes: &[u8]) -> Result<String, FileFault> {
    let mut package = OfficePackage::open(bytes)?;
    let mut text = String::new();
    let main = package.main_part("ppt/presentation.xml")?;
    let mut links = package.links(&main)?;
    for (slide, number) in attributes(&package.part(&main)?, "sldId")?.iter().zip(1..) {
        let id = slide
            .iter()
            .find(|(name, _)| name.ends_with(":id"))
            .map(|(_, id)| id);
        let link = links
            .iter()
            .position(|link| Some(&link.id) == id)
            .map(|at| links.swap_remove(at));
        let link = link.ok_or_else(|| broken(format!("slide {number} is missing")))?;
        text += &format!("# Slide {number}\n");
        package.add_text(&link.part, SLIDE_ROLES, &mut text)?;
    }
    Ok(text)
}

/// Whether a workbook asks to have its formulas computed when it is opened. It fails on an unsound package.
pub fn asks_for_computing(bytes: &[u8]) -> Result<bool, FileFault> {
    let mut package = OfficePackage::open(bytes)?;
    let main = package.main_part("xl/workbook.xml")?;
    let settings = attributes(&package.part(&main)?, "calcPr")?;
    let flag = settings
        .first()
        .and_then(|fields| fields.get("fullCalcOnLoad"));
    Ok(flag.is_some_and(|flag| flag == "1" || flag == "true"))
}

/// The attributes of each element with this local name.
fn attributes(xml: &str, element: &str) -> Result<Vec<HashMap<String, String>>, FileFault> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut found = Vec::new();
    let fields = |tag: &BytesStart| {
        tag.attributes()
            .flatten()
            .map(|field| (field.key.0.to_owned(), field.value.into_owned()))
            .collect()
    };
    loop {
        match reader.read_event().map_err(broken)? {
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().into_inner() == element => {
                found.push(fields(&tag))
            }
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}

/// A line for each paragraph or table row. Word and PowerPoint use the same local names for these, and a chart
/// keeps its labels and figures in `v`.
fn add_paragraphs(xml: &str, text: &mut String) -> Result<(), FileFault> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut depth = 0;
    let mut in_text = false;
    let end_with = |text: &mut String, end: char| {
        text.truncate(text.strip_suffix(['\n', '\t']).map_or(text.len(), str::len));
        text.push(end);
    };
    loop {
        match reader.read_event().map_err(broken)? {
            // `pPr` holds tab stops, and `Fallback` repeats a text box for older programs.
            Event::Start(tag) if matches!(tag.local_name().into_inner(), "pPr" | "Fallback") => {
                reader.read_to_end(tag.name()).map_err(broken)?;
            }
            Event::Start(tag) => {
                depth += 1;
                in_text = matches!(tag.local_name().into_inner(), "t" | "v");
            }
            Event::End(tag) => {
                depth -= 1;
                in_text = false;
                match tag.local_name().into_inner() {
                    "p" | "br" | "v" => text.push('\n'),
                    "tc" => end_with(text, '\t'),
                    "tr" => end_with(text, '\n'),
                    _ => {}
                }
            }
            Event::Empty(tag) => match tag.local_name().into_inner() {
                "p" | "br" | "cr" => text.push('\n'),
                "tab" => text.push('\t'),
                "noBreakHyphen" => text.push('-'),
                _ => {}
            },
            Event::Text(words) if in_text => text.push_str(&words),
            Event::CData(words) if in_text => text.push_str(&words),
            Event::GeneralRef(name) if in_text => {
                text.push_str(
                    &quick_xml::escape::unescape(&format!("&{};", &*name)).map_err(broken)?,
                );
            }
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => return Err(broken("its XML is cut off")),
            _ => {}
        }
    }
}
