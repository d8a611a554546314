//! Reads the text that a PDF's pages draw, and the values of its fields.

use lopdf::{DecompressError, Document, Error, LoadOptions, Object, dictionary};
use unicode_normalization::UnicodeNormalization;

use super::{FileFault, broken, check_length, over_limit};

/// For all pages together, since each may point at the same compressed stream.
const MOST_CONTENT: usize = 8 << 20;

pub fn text(bytes: &[u8]) -> Result<String, FileFault> {
    if memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").is_none() {
        return Err(broken("it does not start with %PDF"));
    }
    let too_large = || over_limit(MOST_CONTENT, "when unpacked");
    let is_limit = |error: &Error| {
        matches!(
            error,
            Error::Decompress(DecompressError::MemoryLimitExceeded { .. })
        )
    };
    let mut pdf = Document::load_mem_with_options(
        bytes,
        LoadOptions::with_max_decompressed_size(MOST_CONTENT),
    )
    .map_err(|error| {
        if is_limit(&error) {
            too_large()
        } else {
            broken(error)
        }
    })?;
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
    let unread = |error| match is_limit(&error) {
        true => too_large(),
        false => FileFault::Unread(format!("its text cannot be read: {error}")),
    };
    for page in pages.values() {
        room = room.saturating_sub(
            pdf.get_page_content_with_limit(*page, room)
                .map_err(unread)?
                .len(),
        );
    }
    let (real, forms): (Vec<_>, Vec<_>) =
        pages.into_keys().partition(|number| *number <= real_pages);
    let mut text = pdf
        .extract_text_with_limit(&real, MOST_CONTENT)
        .map_err(unread)?;
    text.extend(
        pdf.extract_text_chunks_with_limit(&forms, MOST_CONTENT)
            .into_iter()
            .flatten(),
    );
    for field in pdf
        .objects
        .values()
        .flat_map(Object::as_dict)
        .filter(|field| field.has(b"T"))
    {
        text.extend(
            field
                .get(b"V")
                .and_then(lopdf::decode_text_string)
                .map(|value| value + "\n"),
        );
    }
    check_length(&text)?;
    if text.trim().is_empty() {
        return Err(FileFault::Unread(
            "its pages hold no text that can be read, as in a scan".to_owned(),
        ));
    }
    // Typesetting joins letters, so that "office" is drawn with one glyph for "ffi".
    Ok(('ﬀ'..='ﬆ').fold(text, |text, joined| {
        text.replace(joined, &joined.nfkc().collect::<String>())
    }))
}

/// A form is a drawing that pages refer to, such as a letterhead or see-through text. The parser reads only pages.
fn add_forms_as_pages(pdf: &mut Document) -> lopdf::Result<()> {
    let root = pdf.catalog()?.get(b"Pages")?.as_reference()?;
    let first = pdf.page_iter().next();
    let forms = pdf.objects.iter().filter_map(|(id, object)| {
        let form = &object.as_stream().ok()?.dict;
        // With no fonts of its own, it has those of a page.
        let mut page = dictionary! {"Type" => "Page", "Contents" => *id, "Parent" => first?};
        page.set(
            "Resources",
            form.get(b"Resources").cloned().unwrap_or(Object::Null),
        );
        (form.get(b"Subtype").and_then(Object::as_name).ok()? == b"Form").then_some(page)
    });
    let pages = Vec::from_iter(forms)
        .into_iter()
        .map(|page| Object::Reference(pdf.add_object(page)));
    let kids = [Object::Reference(root)]
        .into_iter()
        .chain(pages)
        .collect::<Vec<_>>();
    let all = pdf.add_object(dictionary! {"Type" => "Pages", "Kids" => kids});
    pdf.catalog_mut()?.set("Pages", all);
    Ok(())
}
