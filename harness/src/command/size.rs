//! `stress size`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use stress_impls::adapter::Rule;
use stress_impls::service::Policy;
use stress_scenarios::work::{Arrivals, Work};
use stress_scenarios::{Setup, Subject};

use crate::Registry;
use crate::cli::values::{
    self, HOUR, LARGEST_PAYLOAD, MICROSECOND, MOST_THREADS, choice, count, time,
};
use crate::console::tell;
use crate::exit::{Status, catch_interrupts, interrupted, refuse};
use crate::host::Host;
use crate::plan::{POLICIES, seed_or_random};
use crate::size::{Lab, Target, Unmet, answer, search};
use crate::store::make_folder;
use crate::view::json::document;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  stress size --rate 2000 --work sleep:exp:2ms --p99 20ms --grace 5s
  stress size --rate 500 --work sleep:trace:jobs.csv --p99 100ms --grace 30s --max-rejected 1%")]
pub(crate) struct Flags {
    /// Arrivals a second over all producers
    #[arg(long, value_name = "N", value_parser = values::rate())]
    rate: f64,
    /// The job: spin:DIST or sleep:DIST, where DIST is like 10us, exp:2ms, lognormal:2ms:1.5 or
    /// trace:FILE.csv (then `:column=NAME` and `:unit=ms`, if needed)
    #[arg(long, value_name = "JOB")]
    work: Work,
    /// The time within which 99% of the jobs must be done, counted from their arrival
    #[arg(long, value_name = "TIME", value_parser = time(MICROSECOND, HOUR))]
    p99: Duration,
    /// How long a shutdown may take
    #[arg(long, value_name = "TIME", value_parser = time(MICROSECOND, 24 * HOUR))]
    grace: Duration,
    /// The share of the arrivals that may be rejected, as 0.01 or 1%
    #[arg(long, value_name = "SHARE", value_parser = values::share, default_value = "0")]
    max_rejected: f64,
    /// How the arrivals are spread: constant, poisson or bursty
    #[arg(long, value_name = "PATTERN", value_parser = values::arrivals(), default_value = "poisson")]
    arrivals: Arrivals,
    /// The queues to choose from, from `stress list`; also `all`. Of close ones, the first is taken
    #[arg(long = "impl", alias = "queue", value_name = "LIST", value_delimiter = ',')]
    #[arg(default_value = "mutex,crossbeam,ring")]
    impls: Vec<String>,
    /// What the service does when the queue is full: reject or block
    #[arg(long, value_name = "POLICY", value_parser = choice("policy here", &POLICIES[..2]),
          default_value = "reject")]
    policy: Policy,
    /// Threads that submit
    #[arg(long, value_name = "N", value_parser = count(MOST_THREADS), default_value = "4")]
    producers: usize,
    /// Frame size in bytes, for the memory bound
    #[arg(long, value_name = "N", value_parser = count(LARGEST_PAYLOAD))]
    payload: Option<usize>,
    /// The source of every random choice [default: a new one]
    #[arg(long, value_name = "N", value_parser = values::seed())]
    seed: Option<u64>,
    /// The folder for the evidence, one run in each subfolder [default: new, under results/runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

impl Flags {
    fn workload(&self) -> Setup {
        let Self { arrivals, policy, producers, payload, .. } = *self;
        let (rate, work) = (Some(self.rate), self.work.clone());
        Setup { rate, arrivals, work, policy, producers, payload, ..Setup::default() }
    }

    fn target(&self) -> Result<Target> {
        if self.policy == Policy::Block && self.max_rejected > 0.0 {
            refuse!("--max-rejected needs --policy reject: a service that blocks sheds no load");
        }
        Ok(Target { p99: self.p99, max_rejected: self.max_rejected, grace: self.grace })
    }

    /// The named queues that have a bound, without which there is nothing to size.
    fn queues<'a>(&self, registry: &'a Registry) -> Result<Vec<&'a Subject>> {
        let named = registry.select(&self.impls)?.into_iter().map(|(_, queue)| queue);
        let bounded = named.filter(|queue| queue.claims.exemption(Rule::MemoryBound).is_none());
        let bounded = bounded.unique_by(|queue| &queue.name).collect_vec();
        if bounded.is_empty() {
            refuse!("invalid value for '--impl': it takes at least one queue that has a capacity");
        }
        Ok(bounded)
    }
}

pub(crate) fn run(flags: &Flags, host: &mut Host<'_>) -> Result<Status> {
    let (target, queues) = (flags.target()?, flags.queues(host.registry)?);
    catch_interrupts()?;
    let (mean, longest) = (flags.work.mean(), flags.work.longest());
    tell(format_args!("Sizing for jobs that take {mean:.2?} on average and up to {longest:.2?}."));
    let folder = make_folder(flags.out.as_deref())?;
    let mut lab = Lab::new(&host.launcher, queues, folder, seed_or_random(flags.seed));
    let answer = match search(&flags.workload(), &target, &mut lab) {
        _ if interrupted() => {
            let out = lab.folder.to_string_lossy();
            let told = format!("No answer yet. What was measured is in {out}");
            host.print(if flags.json { document(json!({ "out": out })) } else { told })?;
            return Ok(Status::Interrupted);
        }
        Ok(choice) => Ok(choice),
        Err(error) => Err(error.downcast::<Unmet>()?),
    };
    if flags.out.is_none() {
        // It stays if anything was measured into it.
        _ = std::fs::remove_dir(&lab.folder);
    }
    let show = if flags.json { answer::json } else { answer::text };
    let shown = show(&answer, &lab);
    host.print(shown)?;
    Ok(answer::status(&answer))
}
