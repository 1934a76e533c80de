//! The built-in peers, and the script that checks other versions of them.

use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, Scratch};

const PEERS: [&str; 6] = ["flume", "kanal", "crossfire", "async-channel", "std", "tokio"];

#[test]
fn list_shows_what_each_peer_claims() {
    let list = Scratch::new().stress("list --json").expect(0).json();
    let peers =
        Vec::from_iter(list["impls"].as_array().unwrap().iter().filter(|q| q["role"] == "peer"));
    let those_with = |has: &dyn Fn(&Value) -> bool| {
        Vec::from_iter(peers.iter().filter(|peer| has(peer)).map(|peer| peer["name"].clone()))
    };
    let offering =
        |what: &str| those_with(&|q| q["offers"].as_array().unwrap().contains(&what.into()));
    assert_eq!(offering("blocking"), PEERS);
    assert_eq!(offering("many consumers"), PEERS[..4]);
    assert_eq!(offering("close"), ["kanal", "async-channel", "tokio"]);
    assert_eq!(offering("timeouts"), ["flume", "kanal", "crossfire", "std"]);
    assert_eq!(those_with(&|peer| peer["exempt"][0].is_object()), ["kanal"]);
}

#[test]
fn every_peer_delivers_each_item_once() {
    let flags = "--scenario integrity --producers 2 --workers 1 --runs 1 --duration 30ms";
    let ran = Scratch::new().stress(&format!("run --impl {} {flags}", PEERS.join(","))).expect(0);
    PEERS.iter().for_each(|peer| assert!(ran.stdout.contains(peer), "{}", ran.stdout));
    assert!(!ran.stdout.contains("skipped"), "{}", ran.stdout);
}

#[test]
fn a_shape_that_a_peer_cannot_run_is_skipped_with_the_reason() {
    let flags = "--scenario throughput --producers 1 --workers 2 --runs 1 --duration 20ms";
    let ran = Scratch::new().stress(&format!("run --impl flume,std {flags}")).expect(0);
    assert!(ran.stdout.contains("only one consumer"), "{}", ran.stdout);
}

#[test]
fn check_crate_refuses_what_it_cannot_check() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/check-crate.sh");
    let run =
        |arguments: &[&str]| Ran::from(Command::new(script).args(arguments).output().unwrap());
    run(&["flume"]).refused(&["usage", "VERSION"]);
    run(&["floom", "0.11.1"]).refused(&["'floom'", "flume", "thingbuf"]);
    run(&["flume", "0.11"]).refused(&["'0.11'", "exact version"]);
    run(&["std", "1.0.0"]).refused(&["compiler"]);
}
