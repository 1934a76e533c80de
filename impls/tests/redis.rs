//! The TTL store beside a real Redis server. `scripts/check-redis.sh` starts one and runs this.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use stress_impls::ttl::{Error, Store};

const KEYS: &[&str] = &["a", "b", "", "a key too long to be stored inline"];
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "0", "41", "-1", "", "text", "1.5", "+1", "01", "-0", " 1", "1 ", "1e3", "-",
    "9223372036854775806", "9223372036854775807", "9223372036854775808",
    "-9223372036854775808", "-9223372036854775809",
];
/// Each is past, refused, or too far off to come during a sequence.
#[rustfmt::skip]
const TIMEOUTS: &[i64] = &[
    0, -1, -1000, 600_000, 600_400, 600_600, 1 << 40, 9_000_000_000_000_000, i64::MAX / 2,
    i64::MAX / 1000, i64::MAX / 1000 + 1, i64::MAX - 1000, i64::MAX,
    i64::MIN / 1000, i64::MIN / 1000 - 1, i64::MIN,
];
const COMMANDS: &[&str] =
    &["GET", "SET", "PSETEX", "DEL", "INCR", "EXPIRE", "PEXPIRE", "TTL", "PTTL", "LAPSE"];

/// A command, with a key, a value and a timeout for it to use if it takes them.
type Step = (&'static str, &'static str, &'static str, i64);

#[derive(Debug, PartialEq)]
enum Reply {
    Ok,
    Number(i64),
    Value(Option<Vec<u8>>),
    Refused(String),
}

struct Redis(BufReader<TcpStream>);

impl Redis {
    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.strip_suffix("\r\n").expect("the server hung up").to_owned()
    }

    fn call(&mut self, words: &[&str]) -> Reply {
        let body: String =
            words.iter().map(|word| format!("${}\r\n{word}\r\n", word.len())).collect();
        self.0.get_mut().write_all(format!("*{}\r\n{body}", words.len()).as_bytes()).unwrap();
        match self.line().split_at(1) {
            ("+", "OK") => Reply::Ok,
            (":", number) => Reply::Number(number.parse().unwrap()),
            ("$", "-1") => Reply::Value(None),
            ("$", _) => Reply::Value(Some(self.line().into())),
            ("-", error) => {
                let without_command = error.split(" in '").next().unwrap();
                Reply::Refused(without_command.trim_start_matches("ERR ").into())
            }
            other => panic!("an unexpected reply: {other:?}"),
        }
    }

    fn run(&mut self, (command, key, value, timeout): Step) -> Reply {
        match command {
            "SET" => self.call(&[command, key, value]),
            "PSETEX" => self.call(&[command, key, &timeout.to_string(), value]),
            "EXPIRE" | "PEXPIRE" => self.call(&[command, key, &timeout.to_string()]),
            _ => self.call(&[command, key]),
        }
    }
}

fn run(store: &Store, (command, key, value, timeout): Step) -> Reply {
    let flag = |existed: bool| Reply::Number(existed.into());
    let reply: Result<Reply, Error> = match command {
        "GET" => Ok(Reply::Value(store.get(key).map(|value| value.to_vec()))),
        "SET" => {
            store.set(key, value);
            Ok(Reply::Ok)
        }
        "PSETEX" => store.psetex(key, timeout, value).map(|()| Reply::Ok),
        "DEL" => Ok(flag(store.del(key))),
        "INCR" => store.incr(key).map(Reply::Number),
        "EXPIRE" => store.expire(key, timeout).map(flag),
        "PEXPIRE" => store.pexpire(key, timeout).map(flag),
        "TTL" => Ok(Reply::Number(store.ttl(key))),
        "PTTL" => Ok(Reply::Number(store.pttl(key))),
        _ => unreachable!("{command}"),
    };
    reply.unwrap_or_else(|error| Reply::Refused(error.to_string()))
}

/// Runs `steps` on both from empty, and notes each kind of refusal that came up.
fn compare(redis: &mut Redis, steps: &[Step], refusals: &mut BTreeSet<String>) {
    let (store, began) = (Store::start().unwrap(), Instant::now());
    KEYS.iter().for_each(|key| _ = redis.call(&["DEL", key]));
    for (index, &step) in steps.iter().enumerate() {
        // No command of Redis's: the key gets a millisecond, and that passes.
        let lapses = step.0 == "LAPSE";
        let step = if lapses { ("PEXPIRE", step.1, "", 1) } else { step };
        let (theirs, ours) = (redis.run(step), run(&store, step));
        // The two read their clocks at different moments, but within this sequence.
        let drift = began.elapsed().as_millis() as u64 + 2;
        let agree = match (step.0, &theirs, &ours) {
            ("PTTL", Reply::Number(a @ 0..), Reply::Number(b @ 0..)) => a.abs_diff(*b) <= drift,
            ("TTL", Reply::Number(a @ 0..), Reply::Number(b @ 0..)) => {
                // No timeout is within 90 ms of rounding the other way.
                a.abs_diff(*b) <= (drift + 910) / 1000
            }
            _ => theirs == ours,
        };
        assert!(agree, "Redis: {theirs:?}; the store: {ours:?}; after {:?}", &steps[..=index]);
        if let Reply::Refused(message) = ours {
            refusals.insert(message);
        }
        if lapses {
            std::thread::sleep(Duration::from_millis(3));
        }
    }
}

#[test]
#[ignore = "needs a server: run scripts/check-redis.sh"]
fn seeded_sequences_get_the_same_replies() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let port = number("STRESS_REDIS_PORT").expect("scripts/check-redis.sh sets STRESS_REDIS_PORT");
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port.try_into().unwrap())).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let (mut redis, mut refusals) = (Redis(BufReader::new(socket)), BTreeSet::new());

    let rng_seed = RngSeed::Fixed(number("STRESS_SEED").unwrap_or(1));
    let mut runner = TestRunner::new(Config { rng_seed, ..Config::default() });
    let step = (select(COMMANDS), select(KEYS), select(VALUES), select(TIMEOUTS));
    let sequences = proptest::collection::vec(step, 100);
    for _ in 0..300 {
        compare(&mut redis, &sequences.new_tree(&mut runner).unwrap().current(), &mut refusals);
    }
    assert_eq!(refusals.len(), 3, "each kind of refusal should have come up: {refusals:?}");
}
