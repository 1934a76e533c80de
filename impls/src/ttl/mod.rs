//! A key-value store with deadlines.
