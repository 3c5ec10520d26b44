#!/usr/bin/env bash
# Builds the libFuzzer harnesses with clang, and runs each from its seeds.
#
#   tests/fuzz/run.sh                     a short run with a fixed seed
#   RUNS=5000000 SEED=0 tests/fuzz/run.sh a long one; SEED=0 picks a new seed
#
# An input that fails is kept in $BUILD/fuzz; pass it to the harness there to repeat the failure.
set -euo pipefail
cd "$(dirname "$0")/../.."

out=${BUILD:-build}/fuzz

# fuzz NAME SOURCE...
fuzz() {
    local name=$1 log=$out/$1.log corpus=$out/corpus_$1
    shift
    rm -rf "$corpus"
    mkdir -p "$corpus"
    "${CLANG:-clang}" -std=c11 -g -O1 -D_GNU_SOURCE -DL2CHASE_VERSION='"fuzz"' -Isrc \
        -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all \
        "tests/fuzz/fuzz_$name.c" "$@" -lm -o "$out/fuzz_$name"
    if ! "$out/fuzz_$name" -seed="${SEED:-1}" -runs="${RUNS:-30000}" -max_len=4096 -timeout=20 \
        -artifact_prefix="$out/" "$corpus" "tests/fuzz/seeds/$name" 2>"$log"; then
        tail -n 60 "$log" >&2
        echo "fuzz: $name failed; the whole log is $log" >&2
        return 1
    fi
    echo "fuzz: $name: $(tail -n 1 "$log")"
}

{
    fuzz size src/cli/size.c src/base/text.c
    fuzz plan src/base/*.c src/results/{json_*,csv_write,table,columns}.c src/commands/tune/plan_file.c \
        src/experiments/tune/{plan,choice}.c src/experiments/profile/kernel_name.c
} &
other_job=$!
fuzz csv src/base/*.c src/analysis/*.c src/device/modes.c src/results/*.c src/results/csv_read/*.c \
    src/output/terminal_table.c src/output/levels_summary/*.c
wait $other_job
