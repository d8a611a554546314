//! paid
