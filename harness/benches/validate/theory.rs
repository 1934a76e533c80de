//! The latency scenario against queueing theory, and `stress size` against a run of its answer.

use std::time::Instant;

use rand::Rng;
use serde_json::Value;
use stress_scenarios::seeded;
use stress_scenarios::work::Work;

use super::{Evidence, Target, outcome, stress};

pub fn measure() -> Vec<Evidence> {
    let mut targets = Evidence::new(
        "Load generation, traces and sizing",
        "The generator runs Poisson arrivals and empty jobs on ring. Memory is the peak of a \
         trial's process. The trace has four columns, semicolons and decimal commas. Sizing is \
         stress size --rate 2000 --work sleep:exp:2ms --p99 20ms --grace 5s, and then the command \
         that it prints, with another seed.",
        &["what", "target", "measured"],
    );
    generator(&mut targets);
    trace(&mut targets);
    sizing(&mut targets);
    vec![closed_forms(), targets]
}

fn cell(arguments: &str) -> Value {
    let (status, mut json) = outcome(&mut stress(arguments));
    assert_eq!(status, 0, "{arguments}: {json}");
    json["cells"][0].take()
}

fn median(cell: &Value, metric: &str) -> f64 {
    cell["metrics"][metric]["median"].as_f64().unwrap_or_else(|| panic!("no {metric} in {cell}"))
}

/// The rejected share of M/M/c/K, where K = c + `capacity`, and the mean wait of the accepted.
fn theory(rate: f64, job: f64, workers: usize, capacity: usize) -> (f64, f64) {
    let mut weights = vec![1.0];
    for inside in 1..=workers + capacity {
        weights.push(weights[inside - 1] * rate * job / inside.min(workers) as f64);
    }
    let total: f64 = weights.iter().sum();
    let rejected = weights[workers + capacity] / total;
    let queued: f64 = (1..=capacity).map(|length| length as f64 * weights[workers + length]).sum();
    (rejected, queued / total / (rate * (1.0 - rejected)))
}

fn closed_forms() -> Evidence {
    let mut table = Evidence::new(
        "Agreement with queueing theory",
        "Poisson arrivals and exponential sleeping jobs on ring, under the reject policy; one \
         run of 90 s for each case, side by side. A sleep runs long, so theory is given the model's mean plus the \
         measured overrun. Waits are in the queue. The target is a difference within 10%.",
        &[
            "model",
            "job",
            "load",
            "rejected: theory",
            "measured",
            "difference",
            "mean wait: theory",
            "measured",
            "difference",
        ],
    );
    // Short queues and long runs, so that half load rejects enough arrivals to count them to a few
    // percent. Sleeping jobs leave the cores free, so the cases can run side by side.
    let services = [(1, 2, 3.0), (4, 2, 3.0)];
    let cases =
        services.into_iter().flat_map(|service| [0.5, 1.0, 1.5].map(|load| (service, load)));
    let running = cases.map(|(service, load)| std::thread::spawn(move || compare(service, load)));
    for case in running.collect::<Vec<_>>() {
        table.row(case.join().unwrap());
    }
    table
}

fn compare((workers, capacity, job_ms): (usize, usize, f64), load: f64) -> Vec<String> {
    let rate = (load * workers as f64 * 1e3 / job_ms).round();
    let cell = cell(&format!(
        "run --scenario latency --impl ring --policy reject --runs 1 --duration 90s --seed 1 \
         --workers {workers} --capacity {capacity} --rate {rate} --work sleep:exp:{job_ms}ms"
    ));
    let job = (median(&cell, "job_mean_ns") + median(&cell, "overrun_mean_ns")) / 1e9;
    let (rejected, wait) = theory(rate, job, workers, capacity);
    let beside = |expected: f64, measured: f64, unit: &str| {
        let percent = 100.0 * (measured / expected - 1.0);
        let difference = format!("{percent:+.1}% {}", Target::AtMost(10.0).verdict(percent.abs()));
        [format!("{expected:.3}{unit}"), format!("{measured:.3}{unit}"), difference]
    };
    let case = [
        format!("M/M/{workers}/{}", workers + capacity),
        format!("{job_ms} ms"),
        format!("{:.2}", rate * job / workers as f64),
    ];
    let shares = beside(100.0 * rejected, 100.0 * median(&cell, "rejected_share"), "%");
    let waits = beside(1e3 * wait, median(&cell, "queued_mean_ns") / 1e6, " ms");
    [case, shares, waits].concat()
}

fn generator(table: &mut Evidence) {
    let run = |flags: &str| cell(&format!("run --scenario latency --impl ring {flags}"));
    let warning = |cell: &Value| cell["warning"].as_str().unwrap_or("no warning").to_owned();
    let short = run("--rate 500000 --runs 3 --duration 500ms");
    let long = run("--rate 500000 --runs 1 --duration 5s");
    let (offered, lag) = (median(&long, "offered_per_s"), median(&long, "generator_lag_ns") / 1e3);
    let held = format!("{offered:.0} a second, mean lag {lag:.1} µs, {}", warning(&long));
    table.row(["500,000 arrivals a second for 5 s", "held", &held]);
    let beyond = run("--rate 100000000 --runs 1 --duration 200ms");
    table.row(["100,000,000 arrivals a second", "says that it cannot keep up", &warning(&beyond)]);
    let [short, long] = [short, long].map(|cell| median(&cell, "peak_rss_bytes") / 1048576.0);
    table.row([
        "memory after 0.5 s and after 5 s",
        "flat",
        &format!("{short:.1} and {long:.1} MiB"),
    ]);
}

fn trace(table: &mut Evidence) {
    let (mut rng, file) = (seeded(1), tempfile::NamedTempFile::new().unwrap());
    let row = |id| {
        let (whole, part) = (rng.random_range(0..500), rng.random_range(0..100));
        format!("{id};2024-05-01T12:00:00Z;{whole},{part:02};ok\r\n")
    };
    let rows: String = (0..1_000_000).map(row).collect();
    std::fs::write(&file, format!("id;started;duration_ms;status\r\n{rows}")).unwrap();
    let began = Instant::now();
    format!("sleep:trace:{}", file.path().display()).parse::<Work>().unwrap();
    table.row(["loading a million rows", "under 1 s", &format!("{:.2?}", began.elapsed())]);
}

fn sizing(table: &mut Evidence) {
    let began = Instant::now();
    let (_, json) =
        outcome(&mut stress("size --rate 2000 --work sleep:exp:2ms --p99 20ms --grace 5s"));
    table.row(["time to an answer", "within 60 s", &format!("{:.0?}", began.elapsed())]);
    let choice = &json["choice"];
    let Some(command) = choice["command"].as_str() else {
        return table.row([
            "the answer",
            "a configuration",
            &format!("none: {}", json["unmet"]["reason"]),
        ]);
    };
    let queue = choice["impl"].as_str().unwrap();
    let answer = format!("{queue}, {} workers, capacity {}", choice["workers"], choice["capacity"]);
    table.row(["the answer", "a configuration", &answer]);
    let again = cell(command.strip_prefix("stress ").unwrap());
    let [low, middle, high] = ["low", "median", "high"]
        .map(|key| again["metrics"]["p99_ns"][key].as_f64().unwrap() / 1e6);
    let p99 = format!("{middle:.1} ms ({low:.1}–{high:.1})");
    table.row(["its p99 in an independent run", "at most 20 ms", &p99]);
    let rejected = 100.0 * again["metrics"]["rejected_share"]["max"].as_f64().unwrap();
    table.row(["its rejected share in the worst trial", "0%", &format!("{rejected:.2}%")]);
}
