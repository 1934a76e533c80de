//! Bounded queues, a stop token and a worker service that shuts down on time.
//!
//! ```
//! use stress_impls::queue::Ring;
//! use stress_impls::service::{Config, Outcome, Service};
//!
//! let service = Service::start(Config::default(), Ring::new, |frame: String, _stop| {
//!     println!("{frame}");
//!     Outcome::Done
//! })?;
//! service.submit("hello".to_owned())?;
//! service.shutdown();
//! assert_eq!(service.counts().processed, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod adapter;
#[cfg(feature = "faults")]
pub mod faults;
pub mod group;
pub mod queue;
pub mod service;
pub mod stop;
mod sync;
pub mod ttl;
