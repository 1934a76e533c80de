//! Setting up an episode, starting its threads and clearing up.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use stress_impls::stop::StopToken;

use super::judge::{Log, judge};
use super::stage::{Report, Script, Stage};
use super::{Episode, LANE, Placement};
use crate::check::call::{How, Side};
use crate::check::crew::Crew;
use crate::check::hand::{Answer, Channel, Hand};
use crate::check::probe::audit_drops;
use crate::check::watch::{Blame, SEATS, WATCH};
use crate::{Breakdown, Subject};

impl Episode {
    /// Plays the script once for each of `seeds`, which decide the pauses.
    pub(in crate::check) fn run(
        &self,
        subject: &Subject,
        crew: &mut Crew<Report>,
        seeds: impl Iterator<Item = u64>,
    ) {
        let script = Arc::new(Script {
            episode: self.clone(),
            claims: self.layer.claims(subject),
            room: self.layer.room(subject, self.capacity),
            first_leader: thread::current(),
        });
        let play_all = |crew: &mut Crew<Report>| {
            for seed in seeds {
                WATCH.blame(Blame::OPEN);
                play(&script, self.layer.open(subject, self.capacity), crew, seed);
            }
        };
        match self.placement {
            Placement::Free => play_all(crew),
            placement => crew.pinned(placement == Placement::Ambush, play_all),
        }
    }
}

fn play(script: &Arc<Script>, channel: Channel, crew: &mut Crew<Report>, seed: u64) {
    let (episode, Channel { mut hands, whole }) = (&script.episode, channel);
    let epoch = Instant::now();
    let before = prefill(episode, &mut hands[0], epoch);
    let stage = Arc::new(Stage::new(script.clone(), whole, before.moved.len(), epoch));
    let mut roles = Vec::new();
    for hand in hands {
        let count = stage.cast(hand.side()).len();
        let clone = |at| Breakdown::unless("cloning a handle", hand.another(at).ok_or("no clone"));
        roles.extend((1..count).map(|at| (clone(at), at)));
        roles.push((hand, 0));
    }
    // Which thread is woken first decides who waits first.
    let turn = seed as usize % roles.len();
    roles.rotate_left(turn);
    let first = roles.iter().position(|(hand, at)| hand.side() == episode.leading && *at == 0);
    let (mine, _) = roles.remove(first.expect("there is a first leader"));
    let tasks = roles.into_iter().map(|(hand, at)| {
        let stage = stage.clone();
        move || stage.act(hand, at, seed)
    });
    let mut reports = crew.run(tasks, || stage.act(mine, 0, seed));
    reports.push(before);

    judge(episode, &script.claims, reports);
    let producers = stage.cast(Side::Producer).len();
    let made =
        [(0..producers, stage.quota(Side::Producer, 0)), (SEATS..SEATS + 1, episode.prefill)];
    drop(stage);
    audit_drops(
        made.into_iter().flat_map(|(lanes, count)| {
            lanes.flat_map(move |lane| lane * LANE..lane * LANE + count)
        }),
    );
}

fn prefill(episode: &Episode, hand: &mut Hand, epoch: Instant) -> Report {
    let mut report = Report::new(Side::Producer, Log::new(episode, epoch, Side::Producer, SEATS));
    for id in (SEATS * LANE..).take(episode.prefill) {
        let answer = report.log.call(id, || hand.call(How::Try, id, &StopToken::default()));
        report.moved.extend((answer == Answer::Moved(id)).then_some(id));
    }
    report
}
