//! Job models: what a worker does with each item, and for how long.

mod arrivals;
mod jobs;
mod trace;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

pub use arrivals::Arrivals;
pub(crate) use jobs::Jobs;
use rand::Rng;
use rand_distr::{Distribution, Exp1, StandardNormal};
use serde::{Deserialize, Serialize};
pub use trace::Trace;

/// The longest time that a job model may name.
const LONGEST_JOB: Duration = Duration::from_secs(60);

/// What `--work` names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// No job.
    #[default]
    None,
    /// A job that keeps a core busy.
    Spin(JobTime),
    /// A job that waits, as for I/O.
    Sleep(JobTime),
}

/// A distribution of job times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobTime {
    /// Always this long.
    Fixed(Duration),
    /// Exponential, with this mean.
    Exponential(Duration),
    /// Log-normal, which has a heavy tail.
    LogNormal {
        /// The mean.
        mean: Duration,
        /// The standard deviation of the logarithm.
        sigma: f64,
    },
    /// Drawn from the times in a user's file.
    Trace(Box<Trace>),
}

impl Work {
    /// The distribution of job times, if there is a job.
    fn time(&self) -> Option<&JobTime> {
        match self {
            Self::None => None,
            Self::Spin(time) | Self::Sleep(time) => Some(time),
        }
    }

    /// The mean job time.
    pub fn mean(&self) -> Duration {
        self.time().map_or(Duration::ZERO, JobTime::mean)
    }

    /// The longest job or, where the model has none, what one job in a million exceeds.
    pub fn longest(&self) -> Duration {
        const ONE_IN_A_MILLION_SIGMAS: f64 = 4.7534;
        match self.time() {
            None => Duration::ZERO,
            Some(JobTime::Fixed(time)) => *time,
            Some(JobTime::Exponential(mean)) => mean.mul_f64(1e6_f64.ln()),
            Some(JobTime::LogNormal { mean, sigma }) => {
                log_normal(*mean, *sigma, ONE_IN_A_MILLION_SIGMAS)
            }
            Some(JobTime::Trace(trace)) => trace.longest(),
        }
    }

    /// One job's time.
    pub fn draw(&self, rng: &mut impl Rng) -> Duration {
        self.time().map_or(Duration::ZERO, |time| time.draw(rng))
    }
}

impl JobTime {
    fn mean(&self) -> Duration {
        match self {
            Self::Fixed(mean) | Self::Exponential(mean) | Self::LogNormal { mean, .. } => *mean,
            Self::Trace(trace) => trace.mean(),
        }
    }

    fn draw(&self, rng: &mut impl Rng) -> Duration {
        match self {
            Self::Fixed(time) => *time,
            Self::Exponential(mean) => mean.mul_f64(Exp1.sample(rng)),
            Self::LogNormal { mean, sigma } => {
                log_normal(*mean, *sigma, StandardNormal.sample(rng))
            }
            Self::Trace(trace) => trace.draw(rng),
        }
    }
}

/// The log-normal time that goes with this value of a standard normal.
fn log_normal(mean: Duration, sigma: f64, normal: f64) -> Duration {
    mean.mul_f64((sigma * normal - sigma * sigma / 2.0).exp())
}

/// A job model that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadWork(String);

impl BadWork {
    fn misspelt(text: &str, expected: &str) -> Self {
        Self(format!(
            "{text:?} is no {expected}; it takes none, spin:DIST or sleep:DIST, where DIST is like \
             10us, exp:2ms, lognormal:2ms:1.5 (mean and sigma) or trace:FILE.csv"
        ))
    }
}

impl FromStr for Work {
    type Err = BadWork;

    fn from_str(text: &str) -> Result<Self, BadWork> {
        let (kind, time) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        match kind.to_lowercase().as_str() {
            "none" if time.is_empty() => Ok(Self::None),
            "spin" => time.parse().map(Self::Spin),
            "sleep" => time.parse().map(Self::Sleep),
            _ => Err(BadWork::misspelt(text, "kind of job")),
        }
    }
}

impl FromStr for JobTime {
    type Err = BadWork;

    fn from_str(text: &str) -> Result<Self, BadWork> {
        let time = |text: &str| {
            let time = humantime::parse_duration(text).ok();
            time.filter(|time| !time.is_zero() && *time <= LONGEST_JOB)
                .ok_or_else(|| BadWork::misspelt(text, "time from 1ns to 60s"))
        };
        let sigma = |text: &str| {
            let sigma = text.parse().ok().filter(|sigma| *sigma > 0.0 && *sigma <= 3.0);
            sigma.ok_or_else(|| BadWork::misspelt(text, "sigma above 0 and up to 3"))
        };
        match text.to_lowercase().split(':').collect::<Vec<_>>()[..] {
            ["trace", _, ..] => {
                let trace = Trace::load(&text["trace:".len()..]).map_err(BadWork)?;
                Ok(Self::Trace(Box::new(trace)))
            }
            [fixed] => time(fixed).map(Self::Fixed),
            ["exp", mean] => time(mean).map(Self::Exponential),
            ["lognormal", mean] => Ok(Self::LogNormal { mean: time(mean)?, sigma: 1.0 }),
            ["lognormal", mean, s] => Ok(Self::LogNormal { mean: time(mean)?, sigma: sigma(s)? }),
            _ => Err(BadWork::misspelt(text, "distribution")),
        }
    }
}

/// A duration as flags take it, such as `1.5ms`.
pub fn flag_time(time: Duration) -> String {
    format!("{time:?}").replace('µ', "u")
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => write!(f, "none"),
            Self::Spin(time) => write!(f, "spin:{time}"),
            Self::Sleep(time) => write!(f, "sleep:{time}"),
        }
    }
}

impl fmt::Display for JobTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mean = flag_time(self.mean());
        match self {
            Self::Fixed(_) => write!(f, "{mean}"),
            Self::Exponential(_) => write!(f, "exp:{mean}"),
            Self::LogNormal { sigma, .. } => write!(f, "lognormal:{mean}:{sigma}"),
            Self::Trace(trace) => write!(f, "trace:{}", trace.source()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_prints_as_it_is_typed() {
        for text in ["none", "spin:10us", "sleep:1.5ms", "sleep:exp:2ms", "spin:lognormal:1ms:1.5"]
        {
            assert_eq!(text.parse::<Work>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "nap:1ms", "spin", "spin:10", "spin:0s", "spin:-1ms", "spin:1h", "none:1s"]
        {
            assert!(text.parse::<Work>().is_err(), "{text}");
        }
    }

    #[test]
    fn draws_have_the_stated_mean() {
        for text in ["2ms", "exp:2ms", "lognormal:2ms:1"] {
            let (time, mut rng) = (text.parse::<JobTime>().unwrap(), crate::seeded(1));
            let total: Duration = (0..100_000).map(|_| time.draw(&mut rng)).sum();
            assert!((total.as_secs_f64() / 200.0 - 1.0).abs() < 0.02, "{text}: {total:?}");
        }
    }
}
