//! Shows results as tables, Markdown and HTML. It computes no verdict.

pub mod advice;
pub mod grid;
pub mod html;
pub mod markdown;
pub mod quote;
pub mod table;
