//! The ring's speed targets, in three separate runs.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::busy::Busy;
use super::{Evidence, Target, median, outcome, stress};

const PEERS: [&str; 5] = ["crossbeam", "flume", "kanal", "crossfire", "async-channel"];
const RUNS: usize = 3;

type Row = HashMap<String, String>;

/// The trials of one shuffled run.
struct Run(Vec<Row>);

impl Run {
    fn of(flags: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (status, json) =
            outcome(stress(&format!("run {flags}")).arg("--out").arg(folder.path()));
        assert_eq!(status, 0, "{}", json["findings"]);
        let trials = csv::Reader::from_path(folder.path().join("trials.csv")).unwrap();
        Self(trials.into_deserialize().try_collect().unwrap())
    }

    fn against_peers(flags: &str) -> Self {
        Self::of(&format!("--scenario throughput --impl ring,{} {flags}", PEERS.join(",")))
    }

    /// Each group's number and its first row.
    fn groups(&self) -> BTreeMap<usize, &Row> {
        self.0.iter().map(|row| (row["group"].parse().unwrap(), row)).collect()
    }

    /// In order of round.
    fn values(&self, group: usize, queue: &str, metric: &str) -> Vec<f64> {
        let rows =
            self.0.iter().filter(|row| row["group"] == group.to_string() && row["impl"] == queue);
        rows.map(|row| row[metric].parse().unwrap()).collect()
    }

    /// The ring's throughput over that of the group's best peer, round by round.
    fn lead(&self, group: usize) -> Vec<f64> {
        let peers = PEERS.iter().map(|peer| self.values(group, peer, "items_per_s"));
        let best = peers.max_by(|a, b| median(a.clone()).total_cmp(&median(b.clone()))).unwrap();
        over(self.values(group, "ring", "items_per_s"), best)
    }

    fn ring_over_crossbeam(&self, group: usize, metric: &str) -> Vec<f64> {
        over(self.values(group, "ring", metric), self.values(group, "crossbeam", metric))
    }
}

fn over(these: Vec<f64>, those: Vec<f64>) -> Vec<f64> {
    these.into_iter().zip_eq(those).map(|(a, b)| a / b).collect()
}

fn shape(row: &Row) -> String {
    ["producers", "workers", "capacity"].map(|column| &row[column]).into_iter().join("×")
}

/// Each case with its target and its value in every round.
fn cases() -> Vec<(String, Target, Vec<f64>)> {
    use Target::{AtLeast, AtMost};
    let grid = Run::against_peers("--shape grid --duration 50ms");
    let leads =
        grid.groups().into_iter().map(|(group, row)| (shape(row), grid.lead(group))).collect_vec();
    let geometric = |round: usize| {
        (leads.iter().map(|(_, lead)| lead[round].ln()).sum::<f64>() / leads.len() as f64).exp()
    };
    let mut cases = vec![(
        "geometric mean over the grid".to_owned(),
        AtLeast(2.0),
        (0..leads[0].1.len()).map(geometric).collect(),
    )];
    cases.extend(leads.into_iter().map(|(shape, lead)| {
        let target = AtLeast(if shape == "16×1×4" { 3.0 } else { 0.95 });
        (shape, target, lead)
    }));
    for (flag, values) in [("work", "spin:1us,spin:10us"), ("payload", "256,4096"), ("cpus", "1")] {
        let run = Run::against_peers(&format!(
            "--shape 16x1x4,4x4x64 --duration 40ms --runs 9 --{flag} {values}"
        ));
        let name = |row: &Row| format!("{}, {flag} {}", shape(row), row[flag]);
        cases.extend(
            run.groups().into_iter().map(|(group, row)| (name(row), AtLeast(0.9), run.lead(group))),
        );
    }
    let fairness = Run::of("--scenario fairness --impl ring,crossbeam --shape 16x1x4 --runs 6");
    let idle = Run::of("--scenario idle --impl ring,crossbeam --shape 4x4x64");
    let service = Run::of(
        "--scenario service,throughput --impl ring,crossbeam --shape 16x1x4 --duration 50ms",
    );
    let [served, bare] = [0, 1].map(|group| service.values(group, "ring", "items_per_s"));
    let overshoot = Run::of("--scenario overshoot --impl ring --shape 16x1x4,16x16x4 --runs 24");
    let more = [
        ("Jain's index at 16×1×4", AtLeast(0.9), fairness.values(0, "ring", "fairness")),
        (
            "longest wait at 16×1×4, over crossbeam's",
            AtMost(0.1),
            fairness.ring_over_crossbeam(0, "longest_wait_ns"),
        ),
        (
            "percent of a core while blocked",
            AtMost(1.0),
            idle.values(0, "ring", "idle_cpu_share").iter().map(|share| share * 100.0).collect(),
        ),
        (
            "CPU for a sparse item, over crossbeam's",
            AtMost(1.25),
            idle.ring_over_crossbeam(0, "cpu_ns_per_item"),
        ),
        ("wake time, over crossbeam's", AtMost(1.25), idle.ring_over_crossbeam(0, "wake_ns")),
        ("service at 16×1×4, over the bare ring", AtLeast(0.6), over(served, bare)),
        (
            "service at 16×1×4, over that on crossbeam",
            AtLeast(2.0),
            service.ring_over_crossbeam(0, "items_per_s"),
        ),
        (
            "shutdown overshoot with 1 worker, over bare threads",
            AtMost(1.25),
            overshoot.values(0, "ring", "overshoot_ratio"),
        ),
        (
            "shutdown overshoot with 16 workers, over bare threads",
            AtMost(1.25),
            overshoot.values(1, "ring", "overshoot_ratio"),
        ),
    ];
    cases.extend(more.map(|(name, target, values)| (name.to_owned(), target, values)));
    cases
}

pub fn measure() -> Vec<Evidence> {
    let mut table = Evidence::new(
        "Targets",
        "Three separate shuffled runs. Unless the row says otherwise, a figure is the ring's items/s over that of the \
         best of crossbeam, flume, kanal, crossfire and async-channel in that case: the median of the rounds, with \
         its 95% interval. It is unclear if the interval straddles the target.",
        &["case", "target", "run 1", "run 2", "run 3"],
    );
    let runs = [(); RUNS].map(|()| cases());
    for (index, (name, target, _)) in runs[0].iter().enumerate() {
        table.row(
            [name.clone(), target.to_string()]
                .into_iter()
                .chain(runs.iter().map(|run| target.judge(&run[index].2))),
        );
    }

    let mut odd = Evidence::new(
        "Other shapes",
        "One run, on shapes outside the grid.",
        &["case", "target", "ring over the best peer"],
    );
    let run = Run::against_peers(
        "--shape 3x5x7,7x2x3,5x3x100,2x2x2,1x3x3,9x1x100,33x7x19,2x1x50000 --duration 40ms --runs 9",
    );
    let target = Target::AtLeast(0.95);
    run.groups().into_iter().for_each(|(group, row)| {
        odd.row([shape(row), target.to_string(), target.judge(&run.lead(group))])
    });
    vec![table, odd, beside_busy_processes()]
}

fn beside_busy_processes() -> Evidence {
    let rivals = ["mutex"].into_iter().chain(PEERS).collect_vec();
    let mut table = Evidence::new(
        "Beside busy processes",
        "The ring's items/s over each other queue's while other processes spin: the median of 7 \
         shuffled rounds of 200 ms. Below 1, the ring loses.",
        &[&["busy processes", "case"], &rivals[..]].concat(),
    );
    for count in [1, 2].map(|each| each * stress_scenarios::os::cores()) {
        let _busy = (0..count).map(|_| Busy::start()).collect_vec();
        let run = Run::of(&format!(
            "--scenario throughput --impl ring,{} --shape 16x1x4,4x4x64 --work none,spin:10us \
             --duration 200ms --runs 7",
            rivals.join(",")
        ));
        for (group, row) in run.groups() {
            let speeds = |queue| run.values(group, queue, "items_per_s");
            let leads = rivals.iter().map(|rival| median(over(speeds("ring"), speeds(rival))));
            let case = [count.to_string(), format!("{}, work {}", shape(row), row["work"])];
            table.row(case.into_iter().chain(leads.map(|lead| format!("{lead:.2}"))));
        }
    }
    table
}
