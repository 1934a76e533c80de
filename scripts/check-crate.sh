#!/usr/bin/env bash
# Checks a published version of a crate through its adapter in scripts/adapters/.
# Standard output and exit status are those of `stress check`; 2 if there is nothing to check.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

usage() {
    echo "usage: scripts/check-crate.sh NAME VERSION [flags of stress check]"
    echo "NAME is one of:" $(basename -s .rs "$root"/scripts/adapters/*.rs)
    echo "example: scripts/check-crate.sh flume 0.11.1 --budget 20s"
}

refuse() {
    echo "error: $1" >&2
    exit 2
}

case ${1-} in -h | --help) usage && exit ;; esac
(($# >= 2)) || refuse "a crate and a version are needed"$'\n'"$(usage)"
name=$1 version=$2
shift 2
adapter=$root/scripts/adapters/$name.rs
[[ $name =~ ^[a-z0-9_-]+$ && -f $adapter ]] || refuse "no adapter for '$name'"$'\n'"$(usage)"

if [[ $name == std ]]; then
    have=$(rustc --version | cut -d' ' -f2)
    [[ $have == "$version" || $have == "$version".* ]] ||
        refuse "std comes with the compiler, which is $have, not '$version'; set RUSTUP_TOOLCHAIN"
    version=$have dependency=
else
    [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$ ]] ||
        refuse "invalid VERSION '$version': it takes an exact version, such as 0.11.1"
    # An adapter asks for features in a line such as: // features = ["sync"]
    dependency="$name = { version = \"=$version\"$(sed -n 's|^// \(features = \)|, \1|p' "$adapter") }"
fi

# Generated, since `cargo install --git` refuses a repository with two packages that have a binary.
program=check-$name-${version//[.+]/-}
packages=$root/target/check-crate
manifest=$packages/$program/Cargo.toml
mkdir -p "$packages/$program"
cat >"$manifest" <<END
[package]
name = "$program"
description = "$name $version"
edition = "2024"

[workspace]

[[bin]]
name = "$program"
path = "../../../scripts/adapters/$name.rs"

[dependencies]
stress-harness = { path = "../../../harness", default-features = false }
$dependency
END
# Our lock file keeps everything else at the versions that we test with.
cp "$root/Cargo.lock" "$packages/$program/"

cargo fetch --manifest-path "$manifest" >&2 ||
    refuse "could not get $name $version: it does not exist, is yanked, or the registry is out of reach"
cargo build --release --manifest-path "$manifest" --target-dir "$packages/build" >&2 ||
    refuse "$name $version does not build with scripts/adapters/$name.rs: its API may not fit"
exec "$packages/build/release/$program" check "$@"
