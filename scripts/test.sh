#!/usr/bin/env bash
# Builds and runs tests, and counts their cases.
#
#   test.sh            every test
#   test.sh gpu        those that need a GPU
#   test.sh sanitize   those of the host code, under ASan and UBSan, in a build folder of their own
set -euo pipefail
cd "$(dirname "$0")/.."

build=${BUILD:-build}
JOBS=${JOBS:-$(nproc)}
read -ra cmake_args <<<"${CMAKE_ARGS:-}"
targets=()
selection=()

case ${1:-} in
gpu)
    targets=(--target l2chase)
    selection=(--label-regex gpu --verbose)
    ;;
sanitize)
    build+=-sanitize
    cmake_args+=(-DL2CHASE_SANITIZE=ON -DCMAKE_CUDA_COMPILER=NOTFOUND)
    selection=(--label-regex 'smoke|unit|fake_cuda|fake_driver|e2e')
    ;;
esac

cmake -B "$build" --log-level=NOTICE "${cmake_args[@]}" -DL2CHASE_TESTS=ON
cmake --build "$build" --parallel "$JOBS" "${targets[@]}"

log=$build/Testing/Temporary/LastTest.log
rm -f "$log"
status=0
ctest --test-dir "$build" --parallel "$JOBS" --output-on-failure --no-tests=error \
    "${selection[@]}" || status=1
awk -f scripts/count_tests.awk "$log" || status=1
exit $status
