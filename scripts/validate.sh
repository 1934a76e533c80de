#!/usr/bin/env bash
# Measures the harness itself into results/validation/. Arguments name the parts; none means all.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p results/validation
commit=$(git rev-parse --short HEAD)
git diff --quiet HEAD -- '*.rs' '*.toml' Cargo.lock || commit+=" with changes"
cargo bench --bench validate -- "$PWD/results/validation" "$commit" "$@"
