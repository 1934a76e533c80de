#!/usr/bin/env bash
# Runs the library's tests under ThreadSanitizer and AddressSanitizer, on stable Rust for x86-64 Linux.
#
# ThreadSanitizer needs the standard library built with it, and so its source: rustup's rust-src
# component, or else RUST_SRC set to a folder that holds lib/rustlib/src.
set -euo pipefail
cd "$(dirname "$0")/.."
library=${RUST_SRC:-$(rustc --print sysroot)}/lib/rustlib/src/rust/library
[ -d "$library" ] || { echo "no $library: run 'rustup component add rust-src' or set RUST_SRC" >&2; exit 2; }

export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library
for sanitizer in thread address; do
  RUSTFLAGS=-Zsanitizer=$sanitizer CARGO_TARGET_DIR=target/$sanitizer \
    cargo test -Zbuild-std --target x86_64-unknown-linux-gnu -p stress-impls --features async --tests -- "$@"
done
