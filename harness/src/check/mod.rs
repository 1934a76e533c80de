//! Running checks.
