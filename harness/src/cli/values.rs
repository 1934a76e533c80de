//! What flags take. Each parser's error says what it wanted; clap adds the flag's name.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use stress_scenarios::work::{Arrivals, flag_time};
use stress_scenarios::{SCENARIOS, Scenario};

pub(crate) const MOST_THREADS: usize = 4096;
pub(crate) const LARGEST_CAPACITY: usize = 1 << 26;
pub(crate) const LARGEST_PAYLOAD: usize = 1 << 26;
pub(crate) const MICROSECOND: Duration = Duration::from_micros(1);
pub(crate) const MILLISECOND: Duration = Duration::from_millis(1);
pub(crate) const HOUR: Duration = Duration::from_secs(3600);

/// A parser that clap accepts.
pub(crate) trait Parse<T>:
    Fn(&str) -> Result<T, String> + Clone + Send + Sync + 'static
{
}
impl<T, F: Fn(&str) -> Result<T, String> + Clone + Send + Sync + 'static> Parse<T> for F {}

fn within<T>(kind: &'static str, least: T, most: T) -> impl Parse<T>
where
    T: FromStr + PartialOrd + Display + Copy + Send + Sync + 'static,
{
    move |text: &str| {
        let value = text.trim().replace('_', "").parse().ok();
        let value = value.filter(|value| (least..=most).contains(value));
        value.ok_or_else(|| format!("it takes {kind} from {least} to {most}"))
    }
}

pub(crate) fn count(most: usize) -> impl Parse<usize> {
    within("a whole number", 1, most)
}

pub(crate) fn seed() -> impl Parse<u64> {
    within("a whole number", 0, u64::MAX)
}

pub(crate) fn rate() -> impl Parse<f64> {
    within("a number of arrivals a second", 0.1, 1e9)
}

pub(crate) fn arrivals() -> impl Parse<Arrivals> {
    use Arrivals::{Bursty, Constant, Poisson};
    choice("pattern", &[("constant", Constant), ("poisson", Poisson), ("bursty", Bursty)])
}

/// A share below the whole, as `0.01` or `1%`.
pub(crate) fn share(text: &str) -> Result<f64, String> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |text| (text, 100.0));
    let share = number.trim().parse().ok().map(|number: f64| number / whole);
    let takes = "it takes a share from 0 to below 1, such as 0.01 or 1%";
    share.filter(|share| (0.0..1.0).contains(share)).ok_or_else(|| takes.into())
}

pub(crate) fn time(least: Duration, most: Duration) -> impl Parse<Duration> {
    move |text: &str| {
        let time = humantime::parse_duration(text.trim()).ok();
        time.filter(|time| (least..=most).contains(time)).ok_or_else(|| {
            let (least, most) = (flag_time(least), flag_time(most));
            format!("it takes a time with its unit, such as 250ms, from {least} to {most}")
        })
    }
}

pub(crate) fn budget() -> impl Parse<Duration> {
    time(MILLISECOND, 24 * HOUR)
}

pub(crate) fn scenario(name: &str) -> Result<&'static Scenario, String> {
    Scenario::named(&name.trim().to_lowercase()).ok_or_else(|| {
        unknown("scenario", name, &SCENARIOS.iter().map(|known| known.name).collect::<Vec<_>>())
    })
}

/// The value that `choices` gives this name.
pub(crate) fn choice<T>(kind: &'static str, choices: &'static [(&str, T)]) -> impl Parse<T>
where
    T: Clone + Sync,
{
    move |text: &str| {
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>();
        chosen.map(|(_, value)| value.clone()).ok_or_else(|| unknown(kind, text, &names()))
    }
}

/// Says that `name` is none of the `known` ones, and which of them it resembles.
pub(crate) fn unknown(kind: &str, name: &str, known: &[&str]) -> String {
    let likeness = |known: &&str| strsim::jaro_winkler(&name.to_lowercase(), known);
    let nearest = known.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let guess = nearest.filter(|nearest| likeness(nearest) > 0.8);
    let guess = guess.map_or(String::new(), |guess| format!(" (did you mean '{guess}'?)"));
    format!("no {kind} is called '{name}'{guess}; it takes {}", known.join(", "))
}
