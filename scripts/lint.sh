#!/usr/bin/env bash
# Runs every formatter and linter, and fails at the end if any found something or is missing.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

BUILD=${BUILD:-build}
read -ra cmake_args <<<"${CMAKE_ARGS:-}"
failed=()

# check NAMES COMMAND...: runs COMMAND on the project's files whose path matches NAMES.
check() {
    local names=$1
    shift
    echo "lint: $*"
    find . \( -path './build*' -o -name .git -o -name shared \) -prune -o -type f \
        -regextype posix-extended -regex "$names" -print0 |
        sort -z | xargs -0 --no-run-if-empty "${batches[@]}" "$@" || failed+=("$1")
}

cmake -B "$BUILD" --log-level=NOTICE "${cmake_args[@]}" -DL2CHASE_TESTS=ON >/dev/null || exit

batches=()
check '.*\.(c|h|cu|cuh)' clang-format --dry-run --Werror
check '.*\.py' ruff check --quiet
check '.*\.py' ruff format --check --quiet
echo "lint: mypy --strict"
mypy --strict --cache-dir "$BUILD/mypy" --exclude '^(tests|build[^/]*|shared)/' . || failed+=(mypy)
check '.*(\.sh|\.sbatch|/\.ci/run)' shellcheck --external-sources
batches=(--max-args 4 --max-procs "${JOBS:-$(nproc)}")
check '.*\.c' clang-tidy -p "$BUILD" --quiet --extra-arg=-fno-caret-diagnostics

if ((${#failed[@]})); then
    echo "lint: failed: ${failed[*]}" >&2
    exit 1
fi
echo "lint: clean"
