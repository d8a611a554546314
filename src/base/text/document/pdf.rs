//! Reads the text that a PDF's pages draw, and the values of its fields.

use lopdf::{DecompressError, Document, Error, LoadOptions, Object, dictionary};
use unicode_normalization::UnicodeNormalization;

use super::{FileFault, broken, check_length, over_limit};

/// For all pages together, since each may point at the same compressed stream.
const MOST_CONTENT: usize = 8 << 20;
/// Readers look this far into a file for the mark of a PDF.
const HEADER_BYTES: usize = 1024;

fn too_large() -> FileFault {
    over_limit(MOST_CONTENT, "when unpacked")
}

fn is_limit(error: &Error) -> bool {
    matches!(
        error,
        Error::Decompress(DecompressError::MemoryLimitExceeded { .. })
    )
}

fn unread(error: Error) -> FileFault {
    if is_limit(&error) {
        too_large()
    } else {
        FileFault::Unread(format!("its text cannot be read: {error}"))
    }
}

fn load(bytes: &[u8]) -> Result<Document, FileFault> {
    let header = &bytes[..bytes.len().min(HEADER_BYTES)];
    if memchr::memmem::find(header, b"%PDF-").is_none() {
        return Err(broken("it does not start with %PDF"));
    }
    let options = LoadOptions::with_max_decompressed_size(MOST_CONTENT);
    match Document::load_mem_with_options(bytes, options) {
        Ok(pdf) => Ok(pdf),
        Err(error) if is_limit(&error) => Err(too_large()),
        Err(error) => Err(broken(error)),
    }
}

pub fn text(bytes: &[u8]) -> Result<String, FileFault> {
    let mut pdf = load(bytes)?;
    if pdf.is_encrypted() {
        return Err(FileFault::Unread("it is encrypted".to_owned()));
    }
    let real_pages = pdf.get_pages().len() as u32;
    if real_pages == 0 {
        return Err(broken("it has no page"));
    }
    add_forms_as_pages(&mut pdf).map_err(broken)?;
    let pages = pdf.get_pages();
    let mut room = MOST_CONTENT;
    for page in pages.values() {
        let content = pdf
            .get_page_content_with_limit(*page, room)
            .map_err(unread)?;
        room = room.saturating_sub(content.len());
    }
    let (real, forms): (Vec<_>, Vec<_>) =
        pages.into_keys().partition(|number| *number <= real_pages);
    let mut text = pdf
        .extract_text_with_limit(&real, MOST_CONTENT)
        .map_err(unread)?;
    let form_texts = pdf.extract_text_chunks_with_limit(&forms, MOST_CONTENT);
    text.extend(form_texts.into_iter().flatten());
    for field in pdf.objects.values().flat_map(Object::as_dict) {
        // A field has its name under `T`, and its value under `V`.
        if field.has(b"T")
            && let Ok(value) = field.get(b"V").and_then(lopdf::decode_text_string)
        {
            text += &value;
            text.push('\n');
        }
    }
    check_length(&text)?;
    if text.trim().is_empty() {
        return Err(FileFault::Unread(
            "its pages hold no text that can be read, as in a scan".to_owned(),
        ));
    }
    // Typesetting joins letters, so that "office" is drawn with one glyph for "ffi".
    for joined in 'ﬀ'..='ﬆ' {
        let letters: String = joined.nfkc().collect();
        text = text.replace(joined, &letters);
    }
    Ok(text)
}

/// A form is a drawing that pages refer to, such as a letterhead or see-through text. The parser reads only pages.
fn add_forms_as_pages(pdf: &mut Document) -> lopdf::Result<()> {
    let root = pdf.catalog()?.get(b"Pages")?.as_reference()?;
    let first = pdf.page_iter().next();
    let forms = pdf.objects.iter().filter_map(|(id, object)| {
        let form = &object.as_stream().ok()?.dict;
        if form.get(b"Subtype").and_then(Object::as_name).ok()? != b"Form" {
            return None;
        }
        // With no fonts of its own, it has those of a page.
        let mut page = dictionary! {"Type" => "Page", "Contents" => *id, "Parent" => first?};
        page.set(
            "Resources",
            form.get(b"Resources").cloned().unwrap_or(Object::Null),
        );
        Some(page)
    });
    let pages: Vec<_> = forms.collect();
    let mut kids = vec![Object::Reference(root)];
    for page in pages {
        kids.push(Object::Reference(pdf.add_object(page)));
    }
    let all = pdf.add_object(dictionary! {"Type" => "Pages", "Kids" => kids});
    pdf.catalog_mut()?.set("Pages", all);
    Ok(())
}
