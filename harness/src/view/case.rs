//! A contest as reports and plots name it.

use itertools::Itertools;
use serde_json::Value;

use super::conditions::{columns, in_short};
use super::units::listed;
use crate::store::Pooled;
use crate::summary::{Contest, Verdict};

/// A contest, with what is known of the run that it comes from.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub(super) contest: &'a Contest<'a>,
    /// Empty when all runs are from one machine.
    pub(super) machine: &'a str,
    pub(super) times: &'a Pooled,
    /// The parts of its name that all cases of its chapter have, and that the chapter gives once.
    pub(super) shared: &'a [String],
}

impl<'a> Case<'a> {
    fn parts(&self) -> Vec<String> {
        self.name().split(", ").map(String::from).collect()
    }

    pub(super) fn name(&self) -> String {
        listed([&in_short(&self.contest.group.setup), self.contest.variant(), self.machine])
    }

    /// What tells it from the other cases of its chapter. Empty if nothing does.
    pub(super) fn own_name(&self) -> String {
        listed(self.parts().iter().filter(|part| !self.shared.contains(part)))
    }

    /// The queues that passed and that someone could choose.
    pub(super) fn choices(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let passed = self.contest.cells.iter().filter(|cell| cell.verdict == Verdict::Pass);
        passed.filter(|cell| cell.contender.is_a_choice()).map(|cell| &*cell.contender.label)
    }
}

/// The parts of a name that all `cases` have.
pub(super) fn shared_parts(cases: &[Case<'_>]) -> Vec<String> {
    let in_both = |mut shared: Vec<_>, parts: Vec<_>| {
        shared.retain(|part| parts.contains(part));
        shared
    };
    cases.iter().map(Case::parts).reduce(in_both).unwrap_or_default()
}

/// Three or more cases that differ in one numeric setting only, by its value.
pub(super) type Series<'a> = Vec<(f64, &'a Case<'a>)>;

/// A numeric setting, and the cases sorted into series along it.
pub(super) fn sweep<'a>(cases: &'a [Case<'a>]) -> Option<(&'static str, Vec<Series<'a>>)> {
    let settings = columns(&cases[0].contest.group.setup).into_iter().enumerate();
    let candidates = settings.filter_map(|(index, (setting, _))| {
        let points = cases.iter().map(|case| {
            let mut others = columns(&case.contest.group.setup)
                .into_iter()
                .map(|(_, value)| value)
                .collect_vec();
            let value = others.remove(index).as_f64()?;
            Some(((case.machine, Value::from(others).to_string()), (value, case)))
        });
        let series = points.collect::<Option<Vec<_>>>()?.into_iter().into_group_map();
        let series = series.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, mut series)| {
            series.sort_by(|a, b| a.0.total_cmp(&b.0));
            let distinct = series.iter().tuple_windows().all(|(a, b)| a.0 < b.0);
            (distinct && series.len() >= 3).then_some(series)
        });
        Some((setting, series.collect::<Option<Vec<_>>>()?))
    });
    candidates.min_by_key(|(_, series)| series.len())
}
