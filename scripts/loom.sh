#!/usr/bin/env bash
# Model-checks the ring, the stop token and the task groups. Arguments go to the test binaries.
set -euo pipefail
cd "$(dirname "$0")/.."
export LOOM_MAX_PREEMPTIONS=${LOOM_MAX_PREEMPTIONS:-3} CARGO_TARGET_DIR=target/loom
RUSTFLAGS="--cfg stress_loom" cargo test --release -p stress-impls --features async --test 'loom*' -- "$@"
