//! The latency and memory scenarios, traces, and `stress size`.

use serde_json::Value;

use crate::support::Scratch;

fn median(cell: &Value, metric: &str) -> f64 {
    cell["metrics"][metric]["median"].as_f64().unwrap_or_else(|| panic!("no {metric} in {cell}"))
}

#[test]
fn a_sweep_of_rates_says_which_cannot_be_sustained() {
    let json = Scratch::new()
        .stress(
            "run --scenario latency,idle --impl ring --runs 1 --duration 100ms --workers 1 \
             --work sleep:5ms --policy reject --capacity 2 --rate 0.5,2000 --arrivals bursty --json",
        )
        .expect(0)
        .json();
    let [light, heavy, idle] = &json["cells"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!(
        [&light["rate"], &heavy["rate"], &idle["rate"]].map(Value::to_string),
        ["0.5", "2000", "null"]
    );
    assert_eq!(heavy["arrivals"], "bursty");
    assert!(heavy["warning"].as_str().unwrap().contains("cannot be sustained"));
    assert!(!light["warning"].as_str().unwrap().contains("cannot be sustained"));
    assert!(median(heavy, "rejected_share") > 0.5 && median(heavy, "load") >= 10.0);
}

#[test]
fn the_default_trial_is_long_enough_for_a_p99() {
    let ran =
        Scratch::new().stress("run --scenario latency --impl mutex --runs 1 --rate 2500 --json");
    let cell = &ran.expect(0).json()["cells"][0];
    assert!(median(cell, "p99_ns") >= median(cell, "p50_ns"));
}

#[test]
fn a_trace_is_stored_with_its_run() {
    let scratch = Scratch::new();
    scratch.write("Jobs.csv", "\u{feff}Export\r\n\r\nId;Duration (ms)\r\n1;0,5\r\n;\r\n2;1,5\r\n");
    let run =
        "run --scenario latency --impl ring --runs 1 --duration 20ms --work sleep:trace:Jobs.csv";
    let cell = &scratch.stress(&format!("{run} --out out --json")).expect(0).json()["cells"][0];
    assert_eq!(cell["work"], "sleep:trace:Jobs.csv");
    assert_eq!(median(cell, "job_mean_ns"), 1e6);

    std::fs::remove_file(scratch.path("Jobs.csv")).unwrap();
    let again = scratch.stress("run --resume out --json").expect(0).json();
    assert_eq!(&again["cells"][0], cell);
    scratch.stress(run).refused(&["--work", "cannot read Jobs.csv"]);
    scratch.write("Jobs.csv", "duration_ms\n1\n\nsoon\n");
    scratch.stress(run).refused(&["Jobs.csv, line 4", "\"soon\"", "not a number"]);
}

#[test]
fn only_the_unbounded_queue_outgrows_the_bound() {
    let run = "run --scenario memory --impl mutex-held,ring,unbounded --capacity 4 --runs 1 --json \
               --work sleep:20ms --duration 300ms";
    for cell in Scratch::new().stress(run).expect(0).json()["cells"].as_array().unwrap() {
        let peak = median(cell, "peak_frames");
        assert_eq!(median(cell, "bound_frames"), 8.0);
        assert_eq!(peak > 8.0, cell["impl"] == "unbounded", "{cell}");
        assert!(
            median(cell, "frames_at_50") <= peak && median(cell, "peak_rss_bytes") > peak * 65536.0
        );
    }
}

#[test]
fn size_gives_a_configuration_and_a_command_that_repeats_its_evidence() {
    let scratch = Scratch::new();
    let size = "size --rate 6000 --work sleep:100us --p99 10s --grace 20s --max-rejected 50% \
                --impl mutex --payload 100 --json";
    let choice = &scratch.stress(size).expect(0).json()["choice"];
    let number = |name: &str| choice[name].as_u64().unwrap();
    assert_eq!(number("bound_bytes"), 100 * (number("capacity") + number("workers") + 4));
    assert!(number("drain_timeout_ns") + number("stop_time_ns") <= 20_000_000_000);
    assert!(choice["p99_ns"]["high"].as_f64().unwrap() <= 1e10);
    assert!(choice["rejected_share"].as_f64().unwrap() <= 0.5);
    assert!(scratch.path(choice["evidence"].as_str().unwrap()).join("trials.csv").exists());

    let command = choice["command"].as_str().unwrap().replace("--runs 9", "--runs 1 --json");
    let again = scratch.stress(command.strip_prefix("stress ").unwrap()).expect(0).json();
    for name in ["impl", "workers", "capacity", "rate", "policy", "work"] {
        assert_eq!(again["cells"][0][name], choice[name]);
    }
}

#[test]
fn size_names_the_constraint_that_fails() {
    for (flags, status, constraint) in [
        ("--rate 100 --work sleep:exp:10ms --p99 20ms --grace 5s", 1, "p99"),
        ("--rate 100 --work sleep:2s --p99 5s --grace 1s", 1, "grace"),
        ("--rate 100000 --work sleep:1s --p99 5s --grace 9s", 1, "rate"),
        ("--rate 2000 --work spin:1s --p99 5s --grace 9s", 3, "machine"),
    ] {
        let json = Scratch::new().stress(&format!("size {flags} --json")).expect(status).json();
        assert_eq!(json["unmet"]["constraint"], constraint);
        assert!(json["choice"].is_null());
    }
}

#[test]
fn bad_flags_are_refused() {
    let (scratch, size) = (Scratch::new(), "size --rate 10 --work sleep:1ms --p99 1s --grace 1s");
    for rate in ["0", "-5", "NaN", "fast"] {
        scratch.stress(&format!("run --rate {rate}")).refused(&["--rate", "arrivals a second"]);
    }
    scratch.stress("run --arrivals poison").refused(&["--arrivals", "'poisson'"]);
    scratch.stress(&format!("{size} --max-rejected 5")).refused(&["--max-rejected", "1%"]);
    scratch
        .stress(&format!("{size} --max-rejected 5% --policy block"))
        .refused(&["--policy reject"]);
    scratch.stress(&format!("{size} --impl unbounded")).refused(&["--impl", "capacity"]);
}
