#!/usr/bin/env bash
# Measures the reference plan, and rewrites the tracked results and REPORT.md.
# With --redraw, it only draws them again from what is stored.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --locked
stress=${CARGO_TARGET_DIR:-target}/release/stress

if [ "${1:-}" != --redraw ]; then
  rm -rf results/reference
  # A finding, or a cell without a verdict, belongs in the report.
  "$stress" run --plan results/reference.toml --out results/reference || [[ $? =~ ^[13]$ ]]
fi
rm -f results/*.svg results/reference/{*.svg,REPORT.md,report.html}
"$stress" report results/reference --validation results/validation --out results
sed -E 's#\]\(([^()]+\.svg)\)$#](results/\1)#' results/REPORT.md > REPORT.md
rm results/REPORT.md
