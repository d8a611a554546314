//! proposing
