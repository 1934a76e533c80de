//! Tells the binary how it was built, for the record of each run.

use std::env::var;
use std::path::Path;
use std::process::Command;

const PEERS: [&str; 6] =
    ["async-channel", "crossbeam-channel", "crossfire", "flume", "kanal", "tokio"];

fn main() {
    let rustc = Command::new(var("RUSTC").unwrap()).arg("--version").output().unwrap();
    println!("cargo::rustc-env=STRESS_RUSTC={}", String::from_utf8_lossy(&rustc.stdout).trim());
    println!("cargo::rustc-env=STRESS_PROFILE={}", var("PROFILE").unwrap());
    println!("cargo::rustc-env=STRESS_OPT_LEVEL={}", var("OPT_LEVEL").unwrap());
    println!("cargo::rustc-env=STRESS_PEERS={}", peers().unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");
}

/// `name version` of each peer, from the lock file above the build's folder or above this crate.
fn peers() -> Option<String> {
    let starts = [var("OUT_DIR").ok()?, var("CARGO_MANIFEST_DIR").ok()?];
    let folders = starts.iter().flat_map(|start| Path::new(start).ancestors());
    let path = folders.map(|folder| folder.join("Cargo.lock")).find(|path| path.exists())?;
    println!("cargo::rerun-if-changed={}", path.display());
    let lock = std::fs::read_to_string(path).ok()?;
    let versions = PEERS.iter().filter_map(|name| {
        let rest = lock.split_once(&format!("name = \"{name}\"\nversion = \""))?.1;
        Some(format!("{name} {}", rest.split_once('"')?.0))
    });
    Some(versions.collect::<Vec<_>>().join(","))
}
