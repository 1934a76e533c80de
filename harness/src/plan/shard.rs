//! One machine's part of a plan.

use std::cmp::Reverse;
use std::str::FromStr;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Group, Plan};
use crate::store::fingerprint;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    /// From 1.
    pub(crate) index: usize,
    pub(crate) count: usize,
    /// The same in all shards of one plan.
    pub(crate) of_plan: String,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split('/').map(|number| number.trim().parse().ok()).collect_tuple();
        match numbers {
            Some((Some(index), Some(count))) if 1 <= index && index <= count && count <= 10_000 => {
                Ok(Self { index, count, of_plan: String::new() })
            }
            _ => Err("it takes I/N, such as 2/4, where I is from 1 to N and N is at most 10000"),
        }
    }
}

impl Plan {
    /// Keeps this shard's groups. Groups are never split, and the shards take about equally long.
    pub(crate) fn into_shard(mut self, shard: Shard) -> Self {
        // Nothing here may depend on the machine, as what is skipped does.
        let cost =
            |group: &Group| group.trial_time() * (group.runs * group.contenders.len()) as u32;
        let outline = self.groups.iter().map(|group| {
            let labels = group.contenders.iter().map(|contender| &contender.label).collect_vec();
            serde_json::json!([group.scenario, group.setup, group.runs, labels])
        });
        let of_plan = fingerprint(outline.format("").to_string().as_bytes());

        let (mut loads, mut mine) =
            (vec![Duration::ZERO; shard.count], vec![false; self.groups.len()]);
        for (index, group) in
            self.groups.iter().enumerate().sorted_by_key(|(_, group)| Reverse(cost(group)))
        {
            let lightest = loads.iter().position_min().expect("there is a shard");
            loads[lightest] += cost(group);
            mine[index] = lightest + 1 == shard.index;
        }
        let mut mine = mine.into_iter();
        self.groups.retain(|_| mine.next() == Some(true));
        Self { shard: Some(Shard { of_plan, ..shard }), ..self }
    }
}
