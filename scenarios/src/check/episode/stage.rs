//! The part that each thread plays.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use rand::Rng;
use stress_impls::adapter::Rule;
use stress_impls::queue::Wait;
use stress_impls::stop::{StopSource, StopToken};

use super::judge::Log;
use super::{Actor, Ending, Episode, LANE, Placement};
use crate::check::call::{How, Side};
use crate::check::crew::{briefly, give_way};
use crate::check::hand::{Answer, Hand, WholeQueue};
use crate::check::probe::Id;
use crate::check::watch::{Blame, SEATS, WATCH};
use crate::seeded;
use crate::subject::Claims;

/// A thread that has retried for this long blocks instead, so that a hang can be proved.
const RETRY_FOR: Duration = Duration::from_millis(2);
/// How often a thread retries before it offers its core to another.
const SPINS: u32 = 48;
const AMBUSHED_SPINS: u32 = 200_000;

/// What is the same each time a script is played.
pub(super) struct Script {
    pub(super) episode: Episode,
    pub(super) claims: Claims,
    pub(super) room: usize,
    pub(super) first_leader: Thread,
}

/// What the threads of one episode share.
pub(super) struct Stage {
    script: Arc<Script>,
    whole: Option<WholeQueue>,
    prefilled: usize,
    epoch: Instant,
    stop: StopSource,
    quit: StopSource,
    arrived: AtomicUsize,
    leaders_busy: AtomicUsize,
    handles_left: AtomicUsize,
    /// Set before the queue can have been closed.
    closing: AtomicBool,
    /// Set once it certainly is.
    closed: AtomicBool,
}

/// What one thread did.
pub(in crate::check) struct Report {
    pub(super) side: Side,
    /// Its handle, unless it dropped that.
    pub(super) hand: Option<Hand>,
    /// The items that it pushed or popped, in order.
    pub(super) moved: Vec<Id>,
    pub(super) saw_closed: bool,
    pub(super) log: Log,
}

impl Report {
    pub(super) fn new(side: Side, log: Log) -> Self {
        Self { side, hand: None, moved: Vec::with_capacity(8), saw_closed: false, log }
    }
}

impl Stage {
    pub(super) fn new(
        script: Arc<Script>,
        whole: Option<WholeQueue>,
        prefilled: usize,
        epoch: Instant,
    ) -> Self {
        let Episode { settles, ending, .. } = script.episode;
        let (leaders, may_close) =
            (script.episode.leaders.len(), !settles && ending != Ending::Quota);
        WATCH.inside.store(prefilled as isize, SeqCst);
        Self {
            script,
            whole,
            prefilled,
            epoch,
            stop: StopSource::new(),
            quit: StopSource::new(),
            arrived: 0.into(),
            leaders_busy: leaders.into(),
            handles_left: leaders.into(),
            closing: may_close.into(),
            closed: false.into(),
        }
    }

    fn episode(&self) -> &Episode {
        &self.script.episode
    }

    pub(super) fn cast(&self, side: Side) -> &[Actor] {
        let episode = self.episode();
        if side == episode.leading { &episode.leaders } else { &episode.followers }
    }

    /// How many items a thread moves at most. The first of a side has the largest quota.
    pub(super) fn quota(&self, side: Side, at: usize) -> usize {
        let episode = self.episode();
        let led = episode.quota * episode.leaders.len();
        match episode.ending {
            _ if side == episode.leading => episode.quota,
            Ending::Quota => {
                let all = led + side.pick(0, self.prefilled);
                (all + episode.followers.len() - 1 - at) / episode.followers.len()
            }
            // More than the leaders will ever make possible.
            _ => led + episode.capacity + 1,
        }
    }

    /// The whole part of one thread.
    pub(super) fn act(&self, mut hand: Hand, at: usize, seed: u64) -> Report {
        let (episode, side) = (self.episode(), hand.side());
        let (actor, leads) = (&self.cast(side)[at], side == episode.leading);
        let mut rng = seeded(seed ^ (((side as usize * SEATS + at) as u64) << 56));
        let mut report = Report::new(side, Log::new(episode, self.epoch, side, at));
        let quota = self.quota(side, at).min(if actor.quits { 1 } else { LANE });
        if episode.placement == Placement::Duel {
            self.meet(&mut rng);
        }
        for (id, how) in (at * LANE..).zip(actor.calls.iter().cycle()).take(quota) {
            pause(&mut rng, actor.pause);
            if leads && episode.placement == Placement::Ambush {
                thread::sleep(Duration::from_nanos(rng.random_range(1..20_000)));
            }
            let first = leads && at == 0 && id == 0;
            if first && seed & 1 << 8 == 0 {
                self.quit.request_stop();
            }
            let answer = self.persist(&mut hand, &mut report.log, actor, *how, id);
            if first {
                self.quit.request_stop();
            }
            report.saw_closed = answer == Answer::Closed;
            let Answer::Moved(id) = answer else { break };
            report.moved.push(id);
            // Nothing slow may come between a leader's last item and an end in mid-flight.
            if episode.settles || !leads || report.moved.len() < quota {
                self.count_one(side);
            }
        }
        report.hand =
            if leads { self.lead_out(hand, at, &mut report.log, &mut rng) } else { Some(hand) };
        if leads && !episode.settles && quota > 0 && report.moved.len() == quota {
            self.count_one(side);
        }
        report
    }

    fn count_one(&self, side: Side) {
        WATCH.inside.fetch_add(side.pick(1, -1), SeqCst);
        self.tell_if_settled();
    }

    /// Waits a while for the other thread, and then for a random few nanoseconds.
    fn meet(&self, rng: &mut impl Rng) {
        let (end, longest) =
            (Instant::now() + Duration::from_micros(100), 64 << rng.random_range(0..5));
        let delay = rng.random_range(0..longest);
        self.arrived.fetch_add(1, SeqCst);
        while self.arrived.load(SeqCst) < 2 && Instant::now() < end {}
        (0..delay).for_each(|step| _ = std::hint::black_box(step));
    }

    /// Calls until the item has moved or never will.
    fn persist(
        &self,
        hand: &mut Hand,
        log: &mut Log,
        actor: &Actor,
        mut how: How,
        id: Id,
    ) -> Answer {
        let stop = if actor.quits { &self.quit } else { &self.stop }.token();
        let Episode { placement, leading, .. } = *self.episode();
        let ambushed = placement == Placement::Ambush && hand.side() != leading;
        let (spins, mut failures, mut since) =
            (if ambushed { AMBUSHED_SPINS } else { SPINS }, 0, None);
        loop {
            if self.episode().ending == Ending::Stop && matches!(how, How::Block | How::Forever) {
                how = How::Stoppable;
            }
            let answer = self.call(hand, log, how, id, &stop);
            if actor.quits || !matches!(answer, Answer::NotNow | Answer::TimedOut) {
                return answer;
            }
            if self.stop.stop_requested() {
                return Answer::Stopped;
            }
            failures += 1;
            if how != How::Try || failures % spins == 0 {
                let tired = since.get_or_insert_with(Instant::now).elapsed() > RETRY_FOR;
                let crowded = how == How::Try && !give_way();
                if (tired || crowded) && How::Block.is_offered(hand.side(), &self.script.claims) {
                    how = How::Block;
                } else if crowded {
                    thread::sleep(Duration::from_micros(1));
                }
            }
        }
    }

    /// One call, with the checks that need no history.
    fn call(&self, hand: &mut Hand, log: &mut Log, how: How, id: Id, stop: &StopToken) -> Answer {
        let (Episode { capacity, glances, .. }, side) = (self.episode(), hand.side());
        let bounded = self.script.claims.exemption(Rule::Capacity).is_none();
        if *glances
            && bounded
            && let Some(len) = hand.len().filter(|len| len > capacity)
        {
            let message = format_args!("a {side}'s len said {len}; the capacity is {capacity}");
            WATCH.violate(Rule::Length, message);
        }
        let was_closed = self.closed.load(Acquire);
        let answer = log.call(id, || hand.call(how, id, stop));
        let name = how.name(side);
        match answer {
            Answer::Moved(_) if was_closed && side == Side::Producer => WATCH.violate(
                Rule::CloseRefuses,
                format_args!("{name} began after the queue was closed, and succeeded"),
            ),
            Answer::Closed if !self.closing.load(SeqCst) => WATCH.violate(
                side.pick(Rule::HandBack, Rule::CloseDrains),
                format_args!("{name} said closed while the queue was open"),
            ),
            _ => {}
        }
        answer
    }

    /// Whether the leaders are done and every follower has a reason to wait.
    fn is_settled(&self) -> bool {
        self.leaders_busy.load(SeqCst) == 0 && {
            let inside = WATCH.inside.load(SeqCst);
            self.episode().leading.pick(inside <= 0, inside >= self.script.room as isize)
        }
    }

    fn tell_if_settled(&self) {
        if self.is_settled() {
            self.script.first_leader.unpark();
        }
    }

    fn settle(&self, hand: &Hand, rng: &mut impl Rng) {
        if let Some(queue) = self.whole.as_ref().filter(|_| hand.side() == Side::Producer) {
            hand.seat().during(&"wait_empty", false, || queue.wait_empty(Wait::Forever));
        }
        while briefly(|| self.is_settled().then_some(())).is_none() {
            thread::park();
        }
        self.closing.store(true, SeqCst);
        pause(rng, self.episode().leaders[0].pause);
    }

    /// A leader's part in the ending. Returns its handle if it keeps that.
    fn lead_out(
        &self,
        mut hand: Hand,
        at: usize,
        log: &mut Log,
        rng: &mut impl Rng,
    ) -> Option<Hand> {
        let Episode { ending, settles, .. } = *self.episode();
        if settles && ending != Ending::Quota {
            self.leaders_busy.fetch_sub(1, SeqCst);
            if at == 0 { self.settle(&hand, rng) } else { self.tell_if_settled() }
        }
        match ending {
            Ending::Drop => {
                log.close(|| hand.let_go());
                if self.handles_left.fetch_sub(1, SeqCst) == 1 {
                    self.note_closed(Blame::DROPPED);
                }
                return None;
            }
            Ending::Close if at == 0 => {
                log.close(|| _ = hand.close());
                self.note_closed(Blame::CLOSED);
            }
            Ending::Stop if at == 0 => {
                WATCH.blame(Blame::STOPPED);
                self.quit.request_stop();
                self.stop.request_stop();
            }
            _ => {}
        }
        Some(hand)
    }

    fn note_closed(&self, blame: Blame) {
        self.closed.store(true, SeqCst);
        WATCH.blame(blame);
    }
}

/// Waits for up to `longest` microseconds, spinning or letting others run.
fn pause(rng: &mut impl Rng, longest: u16) {
    if longest == 0 {
        return;
    }
    let time = Duration::from_nanos(rng.random_range(0..1000 * u64::from(longest)));
    let (end, polite) = (Instant::now() + time, longest >= 10);
    while Instant::now() < end {
        if polite && !give_way() {
            return thread::sleep(end.saturating_duration_since(Instant::now()));
        }
    }
}
