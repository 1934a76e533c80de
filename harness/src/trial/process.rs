//! The parent's side of a trial: start the child, listen to it, and tell a hang from a slow machine.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
use stress_scenarios::os::{self, Activity};

use super::protocol::{CHILD_VARIABLE, GREETING, Reply, Request, send};
use crate::exit::interrupted;

/// How often a silent child is looked at.
const TICK: Duration = Duration::from_millis(50);
/// A child past its time is hung once it was asleep at this many looks in a row.
const LOOKS: u32 = 10;
/// One that keeps running, or waiting for a core, gets this many times as long.
const BUSY_FACTOR: u32 = 6;
/// How much of a child's standard error is kept.
const LAST_WORDS: usize = 400;

/// A program that serves trials, and the arguments that make it do so.
#[derive(Clone, Debug)]
pub(crate) struct Launcher {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
}

/// What a child did next.
#[derive(Debug)]
pub(crate) enum Event {
    Reply(Reply),
    Hung(String),
    Crashed(String),
    /// Something went wrong that says nothing about the queue.
    Broke(String),
    Interrupted,
}

/// A running child. Dropping it ends it.
pub(crate) struct Child {
    process: std::process::Child,
    socket: BufReader<UnixStream>,
    errors: UnixStream,
    last_words: Vec<u8>,
    greeted: bool,
}

impl Launcher {
    pub(crate) fn this_program() -> Self {
        // This link still leads to the running build after cargo has replaced its file.
        let running = Some(PathBuf::from("/proc/self/exe")).filter(|link| link.exists());
        let program = running.or_else(|| std::env::current_exe().ok()).unwrap_or_default();
        Self { program, args: Vec::new() }
    }

    /// The test binary, told to run only the test that this thread is named after.
    pub(crate) fn this_test() -> Self {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let args = [test, "--exact".into(), "--include-ignored".into(), "--nocapture".into()];
        Self { args: args.into(), ..Self::this_program() }
    }

    pub(crate) fn start(&self, request: &Request) -> Result<Child> {
        let ((socket, its_socket), (errors, its_errors)) =
            (UnixStream::pair()?, UnixStream::pair()?);
        socket.set_read_timeout(Some(TICK))?;
        socket.set_write_timeout(Some(Duration::from_secs(10)))?;
        errors.set_nonblocking(true)?;
        let process = Command::new(&self.program)
            .args(&self.args)
            .env(CHILD_VARIABLE, "1")
            .stdin(OwnedFd::from(its_socket))
            .stdout(Stdio::null())
            .stderr(OwnedFd::from(its_errors))
            // Out of the terminal's reach, so that Ctrl-C does not look like a crash.
            .process_group(0)
            .spawn()
            .with_context(|| format!("starting {}", self.program.display()))?;
        // A child that is gone already is explained by `next`.
        _ = send(&socket, request);
        Ok(Child {
            process,
            socket: BufReader::new(socket),
            errors,
            last_words: Vec::new(),
            greeted: false,
        })
    }
}

impl Child {
    /// Waits for the next reply. Time that either process spends paused does not count.
    pub(crate) fn next(&mut self, patience: Duration) -> Result<Event> {
        let (mut line, mut silent, mut asleep) = (Vec::new(), Duration::ZERO, 0);
        while !interrupted() {
            let began = Instant::now();
            match self.socket.read_until(b'\n', &mut line).map_err(|error| error.kind()) {
                Ok(_) if line.ends_with(b"\n") => match self.understand(&std::mem::take(&mut line))
                {
                    Some(event) => return Ok(event),
                    None => continue,
                },
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => self.keep_last_words(),
                _ => return self.autopsy(),
            }
            if silent + TICK * LOOKS < patience {
                silent += began.elapsed().min(2 * TICK);
                continue;
            }
            match os::activity(self.process.id()) {
                Some(Activity::Paused) => (silent, asleep) = (Duration::ZERO, 0),
                Some(Activity::Asleep) => (silent, asleep) = (silent + TICK, asleep + 1),
                Some(Activity::Busy) | None => (silent, asleep) = (silent + TICK, 0),
            }
            if asleep >= LOOKS || silent > patience * BUSY_FACTOR {
                let state = if asleep >= LOOKS {
                    "every thread was asleep"
                } else {
                    "threads were spinning"
                };
                let how = format!("it never finished: after {silent:.1?}, {state}");
                return Ok(if self.greeted {
                    Event::Hung(how)
                } else {
                    stranger("it never answered")
                });
            }
        }
        Ok(Event::Interrupted)
    }

    fn understand(&mut self, line: &[u8]) -> Option<Event> {
        if !self.greeted {
            let greeting = String::from_utf8_lossy(line.trim_ascii());
            self.greeted = greeting == GREETING;
            return (!self.greeted).then(|| stranger(&format!("it said {greeting:.60}")));
        }
        Some(match serde_json::from_slice(line) {
            Ok(Reply::Panicked(how)) => Event::Crashed(how),
            Ok(Reply::Broke(why)) => Event::Broke(why),
            Ok(reply) => Event::Reply(reply),
            Err(error) => Event::Broke(format!("its reply cannot be read: {error}")),
        })
    }

    fn keep_last_words(&mut self) {
        // Ends in an error as soon as there is no more for now.
        _ = (&self.errors).take(1 << 20).read_to_end(&mut self.last_words);
        self.last_words.drain(..self.last_words.len().saturating_sub(LAST_WORDS));
    }

    /// Explains a child whose socket closed without a reply.
    fn autopsy(&mut self) -> Result<Event> {
        if !self.greeted {
            return Ok(stranger("it left without a greeting"));
        }
        let status = self.process.wait()?;
        self.keep_last_words();
        let last_words = String::from_utf8_lossy(self.last_words.trim_ascii());
        let said = if last_words.is_empty() { String::new() } else { format!(": {last_words}") };
        Ok(match status.signal() {
            Some(SIGKILL | SIGTERM | SIGINT | SIGHUP) => Event::Broke(format!(
                "the trial was ended from outside ({status}); is memory short?"
            )),
            _ => Event::Crashed(format!("the process died ({status}){said}")),
        })
    }
}

fn stranger(what_it_did: &str) -> Event {
    Event::Broke(format!("the program does not speak {GREETING}: {what_it_did}"))
}

impl Drop for Child {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
