//! Plan files, shards, and runs that are cut short.

use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::run::BRIEF;
use crate::support::{Ran, Scratch, eventually};

const PLAN: &str = r#"
seed = 7
runs = 1
duration = "1ms"
scenario = "throughput"
impl = ["mutex", "ring"]

[[run]]
capacity = [1, 2, 3]

[[run]]
shape = "3x2x5"
max_waiting = 2
"#;

fn cells(json: &Value) -> Vec<String> {
    let name = |cell: &Value| {
        format!("{} {}x{}x{}", cell["impl"], cell["producers"], cell["workers"], cell["capacity"])
    };
    json["cells"].as_array().unwrap().iter().map(name).collect()
}

fn run_plan(plan: impl AsRef<[u8]>) -> Ran {
    let scratch = Scratch::new();
    scratch.write("plan.toml", plan);
    scratch.stress("run --plan plan.toml --json")
}

#[test]
fn a_plan_gives_the_same_cells_however_it_was_saved() {
    let clean = run_plan(PLAN).expect(0);
    assert!(clean.stderr.contains("8 trials, which takes about"), "{}", clean.stderr);
    let expected = cells(&clean.json());
    assert_eq!(
        (expected.len(), &*expected[7], &clean.json()["seed"]),
        (8, "\"ring\" 3x2x5", &7.into())
    );
    for plan in [
        format!("\u{feff}{}", PLAN.replace('\n', "\r\n")),
        PLAN.to_uppercase().replace("1MS", "1 ms"),
        PLAN.replace("[1, 2, 3]", "\"1, 2, 3\"").replace("max_waiting", "max-waiting"),
    ] {
        assert_eq!(cells(&run_plan(&plan).expect(0).json()), expected, "{plan}");
    }
}

#[test]
fn a_bad_plan_is_refused_with_its_line() {
    for (good, bad, words) in [
        ("capacity =", "capacty =", ["line 9", "did you mean 'capacity'"]),
        ("[1, 2, 3]", "[1, 0]", ["line 9", "1 to"]),
        ("\"ring\"", "\"rnig\"", ["line 6", "did you mean 'ring'"]),
        ("runs = 1", "runs = true", ["line 3", "a number"]),
        ("seed = 7", "seed = -7", ["line 2", "seed"]),
        ("\"1ms\"", "1ms", ["line 4", "plan.toml"]),
    ] {
        run_plan(PLAN.replace(good, bad)).refused(&words);
    }
    run_plan("").refused(&["empty"]);
    Scratch::new().stress("run --plan plan.toml --runs 3").refused(&["--plan", "--runs"]);
}

#[test]
fn shards_split_a_plan_between_cells_and_a_missing_one_is_named() {
    let scratch = Scratch::new();
    scratch.write("plan.toml", PLAN);
    let shard = |index| {
        cells(
            &scratch
                .stress(&format!("run --plan plan.toml --shard {index}/3 --out {index} --json"))
                .json(),
        )
    };
    let shards = [1, 2, 3].map(shard);
    assert!(shards.iter().all(|cells| !cells.is_empty() && cells.len() % 2 == 0));
    let (mut together, mut whole) = (shards.concat(), cells(&run_plan(PLAN).json()));
    together.sort();
    whole.sort();
    assert_eq!(together, whole);

    assert!(
        scratch.stress("report 1 3 --out part").expect(0).stderr.contains("missing shards: 2/3")
    );
    assert!(scratch.read("part/REPORT.md").contains("Missing shards: 2/3"));
    assert_eq!(scratch.stress("report 1 2 3 --out all").expect(0).stderr, "");
}

fn rows(scratch: &Scratch) -> usize {
    std::fs::read_to_string(scratch.path("run/trials.csv"))
        .map_or(0, |rows| rows.lines().count().saturating_sub(1))
}

fn signal(name: &str, process: &Child) {
    assert!(
        Command::new("kill").args([name, &process.id().to_string()]).status().unwrap().success()
    );
}

fn start(scratch: &Scratch, flags: &str) -> Child {
    let mut command =
        scratch.command(&format!("run --scenario throughput --impl ring --out run {flags}"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Resumes, and asserts that the finished rows are kept and only the rest is measured.
fn assert_resumes(scratch: &Scratch, runs: usize) -> Ran {
    let before = scratch.read("run/trials.csv");
    let resumed = scratch.stress("run --resume run --json").expect(0);
    assert!(scratch.read("run/trials.csv").starts_with(before.rsplit_once('\n').unwrap().0));
    assert_eq!((rows(scratch), &resumed.json()["cells"][0]["runs"]), (runs, &runs.into()));
    resumed
}

#[test]
fn ctrl_c_prints_what_was_learned_and_the_run_can_go_on() {
    let scratch = Scratch::new();
    let running = start(&scratch, "--runs 30 --duration 50ms");
    eventually(|| rows(&scratch) >= 1);
    signal("-STOP", &running);
    scratch.stress("run --resume run").refused(&["another stress"]);
    signal("-INT", &running);
    signal("-CONT", &running);
    let interrupted = Ran::from(running.wait_with_output().unwrap()).expect(130);
    assert!(interrupted.stdout.contains("items/s") && interrupted.stderr.contains("--resume run"));
    assert_resumes(&scratch, 30);
}

#[cfg(target_os = "linux")]
#[test]
fn no_trial_outlives_a_killed_parent() {
    use stress_scenarios::os::{Activity, activity};
    let scratch = Scratch::new();
    let mut running = start(&scratch, "--runs 1 --duration 1h");
    let children = format!("/proc/{0}/task/{0}/children", running.id());
    let child = || std::fs::read_to_string(&children).ok()?.trim().parse::<u32>().ok();
    let threads =
        |pid: u32| std::fs::read_dir(format!("/proc/{pid}/task")).map_or(0, Iterator::count);
    eventually(|| child().is_some_and(|pid| threads(pid) > 2));
    let trial = child().unwrap();
    running.kill().unwrap();
    running.wait().unwrap();
    // Where nothing reaps orphans, a zombie is left.
    eventually(|| threads(trial) <= 1 && activity(trial) != Some(Activity::Busy));
}

#[test]
fn a_full_disk_loses_no_finished_trial() {
    let scratch = Scratch::new();
    // With the signal ignored, a write past the size limit fails as on a full disk.
    let script = format!(
        "trap '' XFSZ; ulimit -f 8; exec \"$0\" run {BRIEF} --impl ring --runs 120 --out run"
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_stress")]).current_dir(scratch.path(""));
    let cut_short = Ran::from(shell.output().unwrap()).expect(3);
    assert!(
        cut_short.stderr.contains("cannot store a trial") && cut_short.stdout.contains("items/s")
    );
    assert!((1..120).contains(&rows(&scratch)));
    assert_resumes(&scratch, 120);
}

#[test]
fn a_torn_last_row_is_reported_and_measured_again() {
    let scratch = Scratch::new();
    scratch.stress(&format!("run {BRIEF} --impl ring --runs 3 --out run")).expect(0);
    let whole = scratch.read("run/trials.csv");
    scratch.write("run/trials.csv", &whole[..whole.len() - 3]);
    let report = scratch.stress("report run --json").expect(0);
    assert!(report.stderr.contains("torn") && report.json()["cells"][0]["runs"] == 2);
    assert!(assert_resumes(&scratch, 3).stderr.contains("1 trial,"));
}

#[test]
fn runs_that_start_together_get_folders_of_their_own() {
    let scratch = Scratch::new();
    let out = || {
        scratch.stress(&format!("run {BRIEF} --impl ring --runs 1 --json")).expect(0).json()["out"]
            .to_string()
    };
    let folders = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(out)).map(|run| run.join().unwrap())
    });
    assert_eq!(std::collections::HashSet::from(folders).len(), 4);
}
