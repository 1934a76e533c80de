//! The child's side of a trial.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::panic::panic_any;
use std::process::exit;
use std::sync::Arc;

use anyhow::{Context, Result};
use stress_scenarios::check::Step;
use stress_scenarios::{Breakdown, Scenario, Subject, Trial, os};

use super::protocol::{CHILD_VARIABLE, GREETING, Reply, Request, mark, send};
use crate::Registry;
use crate::console::tell;
use crate::exit::Status;
use crate::plan::Contender;

/// If this process was started as a trial, runs that trial and exits.
pub(crate) fn serve_if_child(registry: &Registry) {
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        let Err(error) = serve(registry) else { exit(0) };
        tell(format_args!(
            "error: {CHILD_VARIABLE} is set, which makes this process a trial: {error:#}"
        ));
        exit(Status::NoVerdict as i32);
    }
}

fn serve(registry: &Registry) -> Result<()> {
    let parent = Arc::new(UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?));
    parent.local_addr().context("no parent is on standard input")?;
    (&*parent).write_all(format!("{GREETING}\n").as_bytes())?;
    let mut lines = BufReader::new(parent.try_clone()?).lines();
    let request = lines.next().context("the parent left")??;
    // However the parent ends, its end of the socket closes.
    std::thread::Builder::new().spawn(move || exit(lines.count() as i32))?;

    let told = parent.clone();
    // Exit at once: the other threads would wait for the one that panicked for ever.
    std::panic::set_hook(Box::new(move |panic| {
        let reply = match panic.payload().downcast_ref::<Breakdown>() {
            Some(Breakdown(why)) => Reply::Broke(why.clone()),
            None => Reply::Panicked(panic.to_string()),
        };
        _ = send(&*told, &reply);
        exit(0);
    }));
    let reply = answer(&request, registry, &parent)
        .unwrap_or_else(|error| Reply::Broke(format!("{error:#}")));
    Ok(send(&*parent, &reply)?)
}

fn subject<'a>(registry: &'a Registry, name: &str) -> Result<&'a Subject> {
    registry.get(name).with_context(|| format!("this build has no queue called '{name}'"))
}

fn scenario_named(name: &str) -> Result<&'static Scenario> {
    Scenario::named(name).with_context(|| format!("this build has no scenario called '{name}'"))
}

fn answer(request: &str, registry: &Registry, parent: &Arc<UnixStream>) -> Result<Reply> {
    match serde_json::from_str(request)? {
        Request::Contenders { impls, cases } => {
            let selection = registry.select(&impls)?;
            let each = cases
                .iter()
                .map(|(name, setup)| Ok(Contender::all(&selection, scenario_named(name)?, setup)));
            Ok(Reply::Contenders(each.collect::<Result<_>>()?))
        }
        Request::Trial { scenario, queue, setup, seed } => {
            let scenario = scenario_named(&scenario)?;
            if let Some(count) = setup.cpus {
                let confined = os::allowed_cpus().and_then(|all| os::confine_to(all.get(..count)?));
                confined.with_context(|| format!("cannot confine the trial to {count} cores"))?;
            }
            let trial = Trial { subject: subject(registry, &queue)?, setup: &setup, seed };
            Ok(Reply::Record(Box::new(scenario.measure(trial))))
        }
        Request::Hunt { queue, hunt, marker } => {
            let file = File::options().write(true).open(&marker).context("opening the marker")?;
            // Both processes hold it open now, so nothing is left however they end.
            _ = std::fs::remove_file(marker);
            let parent = parent.clone();
            let tell = move |step| {
                let told = match step {
                    Step::Starting(at) => mark(&file, at),
                    Step::Finished(at) => send(&*parent, &Reply::LegDone(at)),
                };
                told.unwrap_or_else(|error| panic_any(Breakdown(format!("reporting: {error}"))));
            };
            let caught = hunt.run(subject(registry, &queue)?.clone(), tell);
            Ok(caught.map_or(Reply::HuntOver, Reply::Caught))
        }
    }
}
