//! `stress report`, on the stored run that every release must open.

use std::path::Path;

use crate::support::Scratch;

/// Copies the run of format 1 to `name`, passing each file's text through `edit`.
fn stored(scratch: &Scratch, name: &str, edit: impl Fn(String) -> String) {
    std::fs::create_dir(scratch.path(name)).unwrap();
    for file in
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").read_dir().unwrap()
    {
        let file = file.unwrap();
        let text = edit(std::fs::read_to_string(file.path()).unwrap());
        scratch.write(&format!("{name}/{}", file.file_name().display()), text);
    }
}

#[test]
fn a_run_of_format_1_opens_whole() {
    let scratch = Scratch::new();
    stored(&scratch, "run", |text| text);
    let json = scratch.stress("report run --out report --json").expect(0).json();
    let cells = json["cells"].as_array().unwrap();
    let trials: u64 = cells.iter().map(|cell| cell["runs"].as_u64().unwrap()).sum();
    assert_eq!(trials as usize, scratch.read("run/trials.csv").lines().count() - 1);
    assert_eq!(cells[1]["metrics"]["items_per_s"]["max"], 48120116.70555536);
    assert_eq!(json["findings"][0]["rule"], "accounting");

    let (markdown, html) = (scratch.read("report/REPORT.md"), scratch.read("report/report.html"));
    assert!(
        markdown.contains("Which queue to pick") && markdown.contains("](latency-percentiles.svg)")
    );
    assert!(html.contains("stress run --scenario shutdown --impl faulty/uncounted-drops"));
    assert!(
        html.matches("src=").eq(html.matches("src=\"data:").map(|_| "src="))
            && !html.contains("<script")
    );
}

#[test]
fn a_newer_or_damaged_run_gets_a_clear_message() {
    let scratch = Scratch::new();
    for (name, good, bad, words) in [
        ("newer", "\"format\": 1", "\"format\": 2", ["format 2", "upgrade"]),
        ("manifest", "\"groups\": [", "\"groups\": ", ["run.json is damaged", "line"]),
        ("row", ",pass,", ",maybe,", ["trials.csv is damaged", "line 2: outcome is \"maybe\""]),
        ("times", "HIST", "HISS", ["times.hlog is damaged", ""]),
    ] {
        stored(&scratch, name, |text| text.replace(good, bad));
        scratch.stress(&format!("report {name} --out report")).refused(&words);
    }
    scratch.stress("report nowhere").refused(&["nowhere holds no run"]);
}

#[test]
fn machines_stand_side_by_side_and_are_never_pooled() {
    let scratch = Scratch::new();
    stored(&scratch, "here", |text| text);
    stored(&scratch, "there", |text| text.replace("\"id\": \"", "\"id\": \"other"));
    let alone = scratch.stress("report here --json").expect(0).json();
    let both = scratch.stress("report here there --out both --json").expect(0).json();
    assert_eq!(
        both["cells"].as_array().unwrap().len(),
        2 * alone["cells"].as_array().unwrap().len()
    );
    assert_eq!(both["cells"][0]["runs"], alone["cells"][0]["runs"]);
    assert!(
        ["machine 1 |", "machine 2 |"]
            .iter()
            .all(|name| scratch.read("both/REPORT.md").contains(name))
    );
    scratch.stress("run --resume there").refused(&["another machine"]);
}

#[test]
fn a_report_replaces_an_earlier_one_but_no_other_file() {
    let scratch = Scratch::new();
    stored(&scratch, "run", |text| text);
    scratch.stress("report run --out .").expect(0);
    scratch.stress("report run --out .").expect(0);
    scratch.write("REPORT.md", "My own notes");
    scratch.stress("report run --out .").refused(&["REPORT.md", "would be lost"]);
    scratch.stress("run --out .").refused(&["REPORT.md", "would be lost"]);
    assert_eq!(scratch.read("REPORT.md"), "My own notes");
    assert!(!scratch.path("trials.csv").exists());
    scratch.stress("report run run").refused(&["--out"]);
}

#[test]
fn picks_and_losses_follow_the_data() {
    let scratch = Scratch::new();
    let swapped = |text: String| {
        text.replace("mutex", "@")
            .replace("\"ring\"", "\"mutex\"")
            .replace(",ring,", ",mutex,")
            .replace('@', "ring")
    };
    stored(&scratch, "run", |text| text);
    stored(&scratch, "swapped", swapped);
    for (run, fastest, loses) in [("run", "ring", false), ("swapped", "mutex", true)] {
        scratch.stress(&format!("report {run}")).expect(0);
        let report = scratch.read(&format!("{run}/REPORT.md"));
        assert!(report.contains(&format!("| Small items, flat out | {fastest}")), "{report}");
        assert_eq!(report.contains("| items/s | mutex |"), loses, "{report}");
    }
}

#[test]
fn a_loss_in_paired_rounds_is_shown_even_with_the_best_median() {
    let scratch = Scratch::new();
    stored(&scratch, "run", |text| text);
    let mut trials = "group,impl,round,seed,outcome,rule,message,items_per_s,\
        cpu_ns_per_item,switches_per_item,fairness\n"
        .to_owned();
    let speeds = [(1, 2), (2, 4), (3, 6), (100, 50), (101, 202), (102, 204)];
    for (round, (ring, mutex)) in speeds.into_iter().enumerate() {
        for (queue, speed) in [("ring", ring), ("mutex", mutex)] {
            trials += &format!("0,{queue},{round},1,pass,,,{speed},1,1,1\n");
        }
    }
    scratch.write("run/trials.csv", trials);
    scratch.stress("report run").expect(0);
    let report = scratch.read("run/REPORT.md");
    assert!(report.contains("| items/s | mutex | unclear | 0.500×"), "{report}");
}

#[test]
fn a_name_stays_text_everywhere() {
    let scratch = Scratch::new();
    stored(&scratch, "run", |text| text.replace("mutex", "<b>x|*y*&"));
    scratch.stress("report run").expect(0);
    for file in ["report.html", "REPORT.md", "throughput.svg"] {
        let text = scratch.read(&format!("run/{file}"));
        assert!(text.contains("&lt;b&gt;x") && !text.contains("<b>"), "{file}");
    }
    assert!(scratch.read("run/REPORT.md").contains(r"x\|\*y\*&amp;"));
}
