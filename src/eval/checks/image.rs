//! An image from a trial's work dir, kept for the judge.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::model::Image;

/// In Base64.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredImage(pub String);

impl StoredImage {
    /// `None` unless every API takes this kind.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        media_type(bytes).map(|_| Self(BASE64_STANDARD.encode(bytes)))
    }

    pub fn open(&self) -> Option<Image> {
        let bytes = BASE64_STANDARD.decode(&self.0).ok()?;
        Some(Image {
            media_type: media_type(&bytes)?,
            bytes,
        })
    }
}

/// By content, since an API refuses an image that is not of the type it is sent as.
fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, rest @ ..] if rest.starts_with(b"WEBP") => {
            Some("image/webp")
        }
        _ => None,
    }
}
