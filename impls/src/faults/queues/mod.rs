//! Mistakes in queues.
