//! What the commands themselves cost, on small and large inputs.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use itertools::Itertools;
use stress_scenarios::os;

use super::{Evidence, stress};

/// The wall time in seconds, and the largest memory of any one of its processes in megabytes.
fn cost(command: &mut Command, folder: &Path) -> (f64, f64) {
    let (began, mut peak) = (Instant::now(), 0);
    let mut running =
        command.current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let status = loop {
        let children =
            std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", running.id()))
                .unwrap_or_default();
        let processes =
            children.split_whitespace().map(|pid| pid.parse().unwrap()).chain([running.id()]);
        peak = processes.filter_map(os::peak_memory_of).fold(peak, u64::max);
        if let Some(status) = running.try_wait().unwrap() {
            break status;
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    };
    assert!(matches!(status.code(), Some(0 | 1 | 3)), "{command:?}: {status}");
    (began.elapsed().as_secs_f64(), peak as f64 / 1e6)
}

/// Makes a stored run of 100,000 trials by repeating the one round of the run in `folder`.
fn multiply(folder: &Path) {
    let trials = std::fs::read_to_string(folder.join("trials.csv")).unwrap();
    let (header, rows) = trials.split_once('\n').unwrap();
    let (column, rounds) = (
        header.split(',').position(|name| name == "round").unwrap(),
        100_000 / rows.lines().count(),
    );
    let rows = (0..rounds).cartesian_product(rows.lines()).map(|(round, row)| {
        row.split(',')
            .enumerate()
            .map(|(at, field)| if at == column { round.to_string() } else { field.to_owned() })
            .join(",")
    });
    std::fs::write(folder.join("trials.csv"), format!("{header}\n{}\n", rows.format("\n")))
        .unwrap();
    let manifest = std::fs::read_to_string(folder.join("run.json")).unwrap();
    std::fs::write(
        folder.join("run.json"),
        manifest.replace("\"runs\": 1,", &format!("\"runs\": {rounds},")),
    )
    .unwrap();
}

pub fn measure() -> Vec<Evidence> {
    let mut table = Evidence::new(
        "The cost of the commands",
        "Wall time, and the peak memory of the largest process as sampled every 5 ms. The report's 100,000 trials are \
         one real round, repeated.",
        &["command", "target", "time", "memory"],
    );
    let scratch = tempfile::tempdir().unwrap();
    let mut row = |arguments: &str, target: &str, show: &dyn Fn(f64) -> String| {
        let (seconds, megabytes) = cost(&mut stress(arguments), scratch.path());
        table.row([arguments, target, &show(seconds), &format!("{megabytes:.0} MB")]);
    };
    let whole = &|seconds| format!("{seconds:.2} s");
    row("run --producers 16 --workers 1 --capacity 4", "15 s, 100 MB", whole);
    // The window and its warm-up take 1.1 ms.
    let overhead = &|seconds: f64| format!("{:.1} ms a trial beyond its window", seconds - 1.1);
    row(
        "run --scenario throughput --impl mutex --shape 1x1x4 --duration 1ms --runs 1000",
        "5 ms a trial",
        overhead,
    );
    row(
        "run --scenario throughput --capacity 1,2,4,8,16 --workers 1,2,3,4,5 --duration 1ms --runs 1 --out big",
        "",
        whole,
    );
    multiply(&scratch.path().join("big"));
    row("report big", "10 s, 500 MB", whole);
    row("run --scenario throughput --impl ring --runs 120", "", whole);
    for flags in [
        "--shape 1x1x1",
        "--shape 1024x1x4",
        "--shape 1x1024x4",
        "--shape 512x512x64",
        "--shape 4x4x1000000",
        "--shape 4x4x64 --payload 1048576",
    ] {
        row(&format!("run {flags} --runs 1"), "", whole);
    }
    for arguments in [
        "list",
        "check --impl ring --budget 1ms",
        "check --impl faulty --fail-fast",
        "size --rate 200000 --work sleep:1ms --p99 20ms --grace 5s",
    ] {
        row(arguments, "", whole);
    }
    vec![table]
}
