//! A setup as columns, as words and as the flags that repeat it.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};
use stress_scenarios::Setup;
use stress_scenarios::work::flag_time;

use super::units::plural;
use crate::host::program;
use crate::plan::{Group, POLICIES};

/// What tells one cell from another in CSV and JSON. Each name is also a flag of `run`.
pub(crate) fn columns(setup: &Setup) -> Vec<(&'static str, Value)> {
    let policy = POLICIES.iter().find(|(_, policy)| *policy == setup.policy).map(|(name, _)| name);
    vec![
        ("variant", json!(Some(&setup.variant).filter(|name| !name.is_empty()))),
        ("producers", json!(setup.producers)),
        ("workers", json!(setup.workers)),
        ("capacity", json!(setup.capacity)),
        ("work", json!(setup.work.to_string())),
        ("rate", setup.rate.map_or(Value::Null, number)),
        ("arrivals", json!(setup.rate.map(|_| setup.arrivals))),
        ("payload", json!(setup.payload)),
        ("policy", json!(policy)),
        ("cpus", json!(setup.cpus)),
    ]
}

/// `value`, without a fraction if it has none.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 { json!(value as u64) } else { json!(value) }
}

const SHAPE: [&str; 3] = ["producers", "workers", "capacity"];

/// The settings that are not the defaults, apart from the shape.
fn unusual(setup: &Setup) -> Vec<(&'static str, String)> {
    let all = |setup: &Setup| {
        let more = [
            ("max-waiting", json!(setup.max_waiting)),
            ("drain-timeout", json!(flag_time(setup.drain_timeout))),
            ("stop-allowance", json!(flag_time(setup.stop_allowance))),
            ("items", json!(setup.items)),
        ];
        columns(setup).into_iter().chain(more)
    };
    let usual = Setup::shaped(setup.producers, setup.workers, setup.capacity);
    let changed = all(setup).zip(all(&usual)).filter(|(own, usual)| own != usual);
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    changed.map(|((name, value), _)| (name, text(value))).collect()
}

/// The unusual settings in words, each after a comma. The variant is left to the caller.
fn extras(setup: &Setup) -> String {
    let named = unusual(setup).into_iter().filter(|(name, _)| *name != "variant");
    named.map(|(name, value)| format!(", {name} {value}")).collect()
}

/// As `16 producers, 1 worker, capacity 4, work spin:1us`.
pub(crate) fn in_words(setup: &Setup) -> String {
    let (producers, workers) =
        (plural(setup.producers, "producer"), plural(setup.workers, "worker"));
    format!("{producers}, {workers}, capacity {}{}", setup.capacity, extras(setup))
}

/// As `16×1×4, work spin:1us`.
pub(crate) fn in_short(setup: &Setup) -> String {
    format!("{}×{}×{}{}", setup.producers, setup.workers, setup.capacity, extras(setup))
}

/// `words` as a shell command in which each stays one word.
pub(crate) fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words).expect("only a NUL could be refused")
}

/// The command that replays the finding in `file`.
pub(crate) fn replay(file: &Path) -> String {
    let file = file.to_string_lossy();
    let dashes = file.starts_with('-').then_some("--");
    command([program(), "replay"].into_iter().chain(dashes).chain([&*file]))
}

/// The command that measures `queue` as `group` did.
pub(crate) fn repeat(group: &Group, queue: &str) -> String {
    let Setup { producers, workers, capacity, duration, .. } = group.setup;
    let mut flags = vec![("scenario", group.scenario.clone()), ("impl", queue.to_owned())];
    flags
        .extend(SHAPE.into_iter().zip([producers, workers, capacity].map(|size| size.to_string())));
    flags.extend(unusual(&group.setup));
    flags.extend([("duration", flag_time(duration)), ("runs", group.runs.to_string())]);
    let words =
        flags.into_iter().flat_map(|(name, value)| [format!("--{name}"), value]).collect_vec();
    command([program(), "run"].into_iter().chain(words.iter().map(String::as_str)))
}
