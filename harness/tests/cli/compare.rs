//! `stress compare`, mostly on stand-in builds that answer with set figures.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Ran, Scratch};

const STRESS: &str = env!("CARGO_BIN_EXE_stress");

/// A build that greets with `greeting`, has one queue, and ends each trial with `trial`.
fn build(scratch: &Scratch, name: &str, greeting: &str, trial: &str) {
    let contenders = r#"{"Contenders":[[{"label":"q","queue":"q","role":"default"}]]}"#;
    let script = format!(
        "#!/bin/sh\necho '{greeting}' >&0\nread -r request\n\
         case $request in *Contenders*) echo '{contenders}' >&0;; *) {trial};; esac\n"
    );
    // Written by another process: a file that this one has open can be inherited, and is then busy.
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", "printf %s \"$0\" > \"$1\"", &script])
        .arg(scratch.path(name))
        .status()
        .unwrap();
    std::fs::set_permissions(scratch.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

fn moving(items_per_s: u32) -> String {
    format!(
        r#"echo '{{"Record":{{"values":{{"items_per_s":{items_per_s}}},"times":{{}},"violations":[]}}}}' >&0"#
    )
}

fn against_a_hundred(trial: &str, flags: &str) -> Ran {
    let scratch = Scratch::new();
    build(&scratch, "base", "stress trial protocol 1", &moving(100));
    build(&scratch, "new", "stress trial protocol 1", trial);
    scratch.stress(&format!("compare --base base --new new {flags}"))
}

#[test]
fn the_threshold_decides_between_pass_and_regression() {
    for (speed, flags, status, verdict) in [
        (80, "", 1, "worse"),
        (95, "", 0, "same"),
        (95, "--threshold 3%", 1, "worse"),
        (150, "", 0, "better"),
    ] {
        let json =
            against_a_hundred(&moving(speed), &format!("--json {flags}")).expect(status).json();
        let comparison = &json["comparisons"][0];
        assert_eq!([&comparison["impl"], &comparison["verdict"]], ["q", verdict]);
        assert!((comparison["ratio"].as_f64().unwrap() * 100.0 - f64::from(speed)).abs() < 1e-6);
    }
}

#[test]
fn too_few_runs_give_no_verdict_and_say_how_many_would() {
    let output = against_a_hundred(&moving(80), "--runs 3 --markdown").expect(3).stdout;
    assert!(
        output.starts_with("**No verdict")
            && output.contains("| unclear |")
            && output.contains("10 more runs")
    );
}

#[test]
fn a_new_build_that_crashes_is_a_regression() {
    let output = against_a_hundred("kill -SEGV $$", "").expect(1).stdout;
    assert!(output.contains("BROKEN") && output.contains("SIGSEGV"), "{output}");
}

#[test]
fn a_broken_base_gives_no_verdict_and_is_named_first() {
    let scratch = Scratch::new();
    build(&scratch, "base", "stress trial protocol 1", "kill -SEGV $$");
    build(&scratch, "new", "stress trial protocol 1", &moving(100));
    let output = scratch.stress("compare --base base --new new").expect(3).stdout;
    assert!(output.starts_with("No verdict: the base build breaks a rule"), "{output}");
}

#[test]
fn real_builds_run_in_pairs() {
    let flags = "--impl ring --duration 1ms --runs 3 --json";
    let json = Scratch::new()
        .stress(&format!("compare --base {STRESS} --new {STRESS} {flags}"))
        .expect(3)
        .json();
    assert_eq!(
        [&json["cells"][0]["impl"], &json["cells"][1]["impl"]],
        ["ring (base)", "ring (new)"]
    );
    assert_eq!(json["comparisons"][0]["pairs"], 3);
}

#[test]
fn a_program_that_speaks_another_protocol_is_refused() {
    let scratch = Scratch::new();
    build(&scratch, "later", "stress trial protocol 99", "");
    let compare = |flags: &str| scratch.stress(&format!("compare --base {STRESS} {flags}"));
    compare("--new later").refused(&[
        "--new",
        "does not speak stress trial protocol 1",
        "protocol 99",
    ]);
    compare("--new true").refused(&["--new", "does not speak"]);
    compare("--new ./absent").refused(&["--new", "absent"]);
    compare(&format!("--new {STRESS} --impl rnig")).refused(&["--impl", "did you mean 'ring'"]);
    compare(&format!("--new {STRESS} --threshold 0")).refused(&["--threshold", "above 0"]);
    assert!(!scratch.path("results").exists());
}
