//! Mistakes in task groups and the TTL store.
