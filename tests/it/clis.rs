//! clis
