#!/usr/bin/env bash
# Compares the TTL store's commands with those of a redis-server that this starts on loopback.
# Takes a seed (default 1). REDIS_PORT names another port than 16379.
set -euo pipefail
cd "$(dirname "$0")/.."
seed=${1:-1} port=${REDIS_PORT:-16379}
refuse() { echo "error: $1" >&2; exit 2; }
[[ $seed =~ ^[0-9]{1,18}$ && $# -le 1 ]] || refuse "this takes one seed, a whole number such as 7"
[[ $port =~ ^[1-9][0-9]{0,4}$ ]] && ((port < 65536)) || refuse "REDIS_PORT takes 1 to 65535"
command -v redis-server >/dev/null || refuse "no redis-server here; on Debian: apt install redis-server"

folder=$(mktemp -d)
redis-server --bind 127.0.0.1 --port "$port" --dir "$folder" --save '' >"$folder/log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"; rm -r "$folder"' EXIT

# Its own log, not the port, says when it is up: another server there must not get these commands.
until grep -qs 'Ready to accept connections' "$folder/log"; do
    if ! kill -0 "$server" 2>/dev/null || ((SECONDS > 60)); then
        cat "$folder/log" >&2
        echo "error: redis-server did not start; if port $port is taken, set REDIS_PORT" >&2
        exit 3
    fi
    sleep 0.05
done
redis-server --version
STRESS_REDIS_PORT=$port STRESS_SEED=$seed cargo test -p stress-impls --test redis -- --ignored
