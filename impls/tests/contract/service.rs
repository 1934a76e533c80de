use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use stress_impls::adapter::Item;
use stress_impls::service::{
    Config, Counts, Frame, Outcome, Policy, Rejection, Service, StartError, SubmitError,
};
use stress_impls::stop::{StopSource, StopToken};

use crate::{GENEROUS, Queues, eventually, on_every_queue};

on_every_queue!(
    eight_jobs_add_up_to_forty_bytes,
    one_slot_passes_a_hundred_frames,
    a_frame_past_the_limit_is_refused,
    overload_keeps_seven_frames_alive,
    slow_jobs_are_dropped_after_the_drain_timeout,
    nobody_is_busy_while_the_queue_has_room,
    a_running_job_gets_the_whole_drain_timeout,
    a_zero_size_is_refused,
    the_policy_decides_on_overflow,
    a_waiting_submit_can_time_out_or_be_stopped,
    a_panic_counts_as_failed_and_the_worker_lives,
    counts_are_final_for_every_caller_of_shutdown,
    a_weak_handle_outlives_the_service,
    a_job_can_end_its_own_service,
    a_stop_callback_can_call_shutdown,
    an_ending_thread_can_submit_and_shut_down,
);

/// The defaults, with a drain timeout that a slow machine cannot run into.
fn patient() -> Config {
    Config { drain_timeout: GENEROUS, ..Config::default() }
}

fn start<F: Frame + Item>(
    queues: &impl Queues,
    config: Config,
    processor: impl Fn(F, &StopToken) -> Outcome + Send + Sync + 'static,
) -> Service<F> {
    Service::start(config, |capacity| queues.make(capacity), processor).unwrap()
}

fn done<F>(_: F, _: &StopToken) -> Outcome {
    Outcome::Done
}

/// A service whose one worker is stuck until the stop, with its queue full of `frame`s.
fn jammed<F: Frame + Item>(queues: &impl Queues, config: Config, frame: &F) -> Service<F> {
    let config = Config { workers: 1, drain_timeout: Duration::from_millis(100), ..config };
    let service = start(queues, config, |_held: F, stop| {
        stop.sleep(Duration::MAX).unwrap_err();
        Outcome::Cancelled
    });
    service.submit(frame.clone()).unwrap();
    eventually(|| service.queued() == 0);
    (0..config.capacity).for_each(|_| service.submit(frame.clone()).unwrap());
    service
}

fn reason<F>(answer: Result<(), SubmitError<F>>) -> Rejection {
    answer.unwrap_err().reason
}

fn eight_jobs_add_up_to_forty_bytes(queues: impl Queues) {
    let (lengths, added) = mpsc::channel();
    let service = start(&queues, Config::default(), move |frame: String, _| {
        lengths.send(frame.len()).unwrap();
        Outcome::Done
    });
    (0..8).for_each(|job| service.submit(format!("job-{job}")).unwrap());
    service.shutdown();
    assert_eq!(service.counts(), Counts { accepted: 8, processed: 8, ..Counts::default() });
    // This also ends only if shutdown freed the processor.
    assert_eq!(added.iter().sum::<usize>(), 40);
}

fn one_slot_passes_a_hundred_frames(queues: impl Queues) {
    let service = start(&queues, Config { workers: 1, capacity: 1, ..patient() }, done);
    (0..100u64).for_each(|frame| service.submit(frame).unwrap());
    service.shutdown();
    assert_eq!(service.counts(), Counts { accepted: 100, processed: 100, ..Counts::default() });
}

fn a_frame_past_the_limit_is_refused(queues: impl Queues) {
    let service = start(&queues, Config::default(), done);
    let frame = vec![0; 4097];
    assert_eq!(
        service.submit(frame.clone()),
        Err(SubmitError { frame, reason: Rejection::TooLarge })
    );
    assert_eq!(service.counts(), Counts { too_large: 1, ..Counts::default() });
    service.submit(vec![0; 4096]).unwrap();
}

#[derive(Clone, Default)]
struct Counted(Arc<()>);

impl Frame for Counted {
    fn size(&self) -> usize {
        1
    }
}

fn overload_keeps_seven_frames_alive(queues: impl Queues) {
    let frame = Counted::default();
    let alive = || Arc::strong_count(&frame.0) - 1;
    let service =
        jammed(&queues, Config { capacity: 4, max_waiting: 2, ..Config::default() }, &frame);
    thread::scope(|scope| {
        let producers = [(); 16].map(|()| scope.spawn(|| reason(service.submit(frame.clone()))));
        eventually(|| producers.iter().filter(|producer| producer.is_finished()).count() == 14);
        assert_eq!((service.counts().busy, service.waiting(), alive()), (14, 2, 7));
        assert_eq!(service.shutdown().unwrap().dropped.len(), 4);
    });
    let expected =
        Counts { accepted: 5, cancelled: 1, dropped: 4, busy: 14, closed: 2, ..Counts::default() };
    assert_eq!((service.counts(), alive()), (expected, 0));
}

fn slow_jobs_are_dropped_after_the_drain_timeout(queues: impl Queues) {
    let drain_timeout = Duration::from_millis(200);
    let (begun_after_stop, config) =
        (Arc::new(AtomicUsize::new(0)), Config { workers: 1, capacity: 64, ..patient() });
    let late = begun_after_stop.clone();
    let service = start(&queues, Config { drain_timeout, ..config }, move |_: u64, stop| {
        late.fetch_add(stop.stop_requested().into(), SeqCst);
        thread::sleep(Duration::from_millis(20));
        Outcome::Done
    });
    (0..50).for_each(|frame| service.submit(frame).unwrap());
    let began = Instant::now();
    let dropped = service.shutdown().unwrap().dropped;
    let counts = service.counts();
    assert!(began.elapsed() >= drain_timeout);
    assert!(counts.processed > 0 && counts.dropped > 0, "{counts:?}");
    assert_eq!((counts.accepted, counts.settled(), dropped.len() as u64), (50, 50, counts.dropped));
    // One job after D at the latest: only a frame that was already popped can still begin.
    assert!(begun_after_stop.load(SeqCst) <= 1);
}

fn nobody_is_busy_while_the_queue_has_room(queues: impl Queues) {
    let service = start(&queues, Config { capacity: 16_000, max_waiting: 1, ..patient() }, done);
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| (0..1000u64).for_each(|frame| service.submit(frame).unwrap()));
        }
    });
    assert_eq!((service.counts().accepted, service.counts().busy), (16_000, 0));
}

fn a_running_job_gets_the_whole_drain_timeout(queues: impl Queues) {
    for _ in 0..5 {
        let service = start(&queues, patient(), |_: u64, stop| {
            stop.sleep(Duration::from_millis(10)).map_or(Outcome::Cancelled, |()| Outcome::Done)
        });
        service.submit(0).unwrap();
        eventually(|| service.queued() == 0);
        assert!(service.shutdown().unwrap().phases.drain < GENEROUS, "it sat out D");
        assert_eq!((service.counts().processed, service.counts().cancelled), (1, 0));
    }
}

fn a_zero_size_is_refused(queues: impl Queues) {
    for (config, field) in [
        (Config { workers: 0, ..patient() }, "workers"),
        (Config { capacity: 0, ..patient() }, "capacity"),
        (Config { max_frame: 0, ..patient() }, "max_frame"),
        (Config { max_waiting: 0, ..patient() }, "max_waiting"),
    ] {
        let started = Service::start(config, |capacity| queues.make::<u64>(capacity), done);
        assert!(matches!(started, Err(StartError::Zero(named)) if named == field));
    }
}

fn the_policy_decides_on_overflow(queues: impl Queues) {
    for (policy, afterwards) in
        [(Policy::Reject, Rejection::Busy), (Policy::Close, Rejection::Closed)]
    {
        let service = jammed(&queues, Config { policy, ..patient() }, &0u64);
        assert_eq!(
            [1, 2].map(|frame| reason(service.submit(frame))),
            [Rejection::Busy, afterwards]
        );
    }
}

fn a_waiting_submit_can_time_out_or_be_stopped(queues: impl Queues) {
    let (service, source) = (jammed(&queues, patient(), &0u64), StopSource::new());
    assert_eq!(reason(service.submit_timeout(1, Duration::from_millis(1))), Rejection::TimedOut);
    thread::scope(|scope| {
        scope.spawn(|| {
            assert_eq!(reason(service.submit_until_stopped(2, &source.token())), Rejection::Stopped)
        });
        eventually(|| service.waiting() == 1);
        source.request_stop();
    });
    assert_eq!(
        (service.counts().timed_out, service.counts().stopped, service.waiting()),
        (1, 1, 0)
    );
}

fn a_panic_counts_as_failed_and_the_worker_lives(queues: impl Queues) {
    let service = start(&queues, Config { workers: 1, ..patient() }, |frame: u64, _| match frame {
        0 => std::panic::resume_unwind(Box::new("a job's own bug")),
        1 => Outcome::Failed,
        _ => Outcome::Done,
    });
    (0..3).for_each(|frame| service.submit(frame).unwrap());
    service.shutdown();
    assert_eq!((service.counts().failed, service.counts().processed), (2, 1));
}

fn counts_are_final_for_every_caller_of_shutdown(queues: impl Queues) {
    for _ in 0..30 {
        let service = start(&queues, Config { drain_timeout: Duration::ZERO, ..patient() }, done);
        thread::scope(|scope| {
            let flood =
                || (0u64..).take_while(|&frame| service.submit(frame).is_ok()).count() as u64;
            let producers = [(); 4].map(|()| scope.spawn(flood));
            eventually(|| service.counts().accepted > 0);
            let callers =
                [(); 3].map(|()| scope.spawn(|| (service.shutdown().unwrap(), service.counts())));
            let submitted: u64 = producers.map(|producer| producer.join().unwrap()).iter().sum();
            let seen = callers.map(|caller| caller.join().unwrap());
            assert!(
                seen.iter().all(
                    |(_, counts)| counts.accepted == submitted && counts.settled() == submitted
                )
            );
            assert_eq!(
                seen.iter().map(|(done, _)| done.dropped.len() as u64).sum::<u64>(),
                seen[0].1.dropped
            );
        });
    }
}

fn a_weak_handle_outlives_the_service(queues: impl Queues) {
    let service = start(&queues, patient(), done);
    let weak = service.downgrade();
    weak.submit(1u64).unwrap();
    drop(service);
    assert_eq!(reason(weak.submit(2)), Rejection::Closed);
}

fn a_job_can_end_its_own_service(queues: impl Queues) {
    for calls_shutdown in [true, false] {
        let (own, (answer, answered)) =
            (Arc::new(Mutex::new(None::<Service<u64>>)), mpsc::channel());
        let held = own.clone();
        let service = start(&queues, patient(), move |_, _| {
            let last_handle = held.lock().unwrap().take().unwrap();
            answer.send(calls_shutdown.then(|| last_handle.shutdown().is_none())).unwrap();
            Outcome::Done
        });
        let weak = service.downgrade();
        *own.lock().unwrap() = Some(service);
        weak.submit(0).unwrap();
        // The channel ends when the last worker does.
        assert_eq!(answered.iter().collect::<Vec<_>>(), [calls_shutdown.then_some(true)]);
        assert_eq!(reason(weak.submit(1)), Rejection::Closed);
    }
}

fn a_stop_callback_can_call_shutdown(queues: impl Queues) {
    let (tokens, token) = mpsc::channel();
    let service = start(&queues, patient(), move |_: u64, stop| {
        tokens.send(stop.clone()).unwrap();
        Outcome::Done
    });
    service.submit(0).unwrap();
    let (again, (answer, answered)) = (service.clone(), mpsc::channel());
    let _registered =
        token.recv().unwrap().on_stop(move || answer.send(again.shutdown().is_none()).unwrap());
    assert!(service.shutdown().is_some());
    assert_eq!(answered.try_recv(), Ok(true));
}

fn an_ending_thread_can_submit_and_shut_down(queues: impl Queues) {
    struct Flush(Service<u64>);
    impl Drop for Flush {
        fn drop(&mut self) {
            self.0.submit(2).unwrap();
            self.0.shutdown();
        }
    }
    thread_local!(static AT_EXIT: RefCell<Option<Flush>> = const { RefCell::new(None) });
    let service = start(&queues, patient(), done);
    let handle = service.clone();
    let ending = thread::spawn(move || {
        AT_EXIT.set(Some(Flush(handle.clone())));
        handle.submit(1).unwrap();
    });
    ending.join().unwrap();
    assert_eq!(service.counts(), Counts { accepted: 2, processed: 2, ..Counts::default() });
}
