#!/usr/bin/env bash
# Builds and runs every test, or with `gpu` only those that need one, and counts the cases.
set -euo pipefail
cd "$(dirname "$0")/.."

BUILD=${BUILD:-build}
JOBS=${JOBS:-$(nproc)}
read -ra cmake_args <<<"${CMAKE_ARGS:-}"
logs=()
status=0

configure() {
    cmake -B "$1" --log-level=NOTICE "${cmake_args[@]}" -DL2CHASE_TESTS=ON "${@:2}"
}

run_tests() {
    logs+=("$1/Testing/Temporary/LastTest.log")
    rm -f "${logs[-1]}"
    ctest --test-dir "$1" --parallel "$JOBS" --output-on-failure --no-tests=error "${@:2}" ||
        status=1
}

has_sanitizers() {
    echo 'int main(void) { return 0; }' |
        "${CC:-cc}" -fsanitize=address,undefined -no-pie -x c - -o "$BUILD/sanitizer_probe" &&
        "$BUILD/sanitizer_probe"
}

configure "$BUILD"
if [[ ${1:-} == gpu ]]; then
    run_tests "$BUILD" --label-regex gpu --verbose
else
    cmake --build "$BUILD" --parallel "$JOBS"
    run_tests "$BUILD"
    if has_sanitizers 2>/dev/null; then
        echo "The host tests again, under ASan and UBSan:"
        configure "$BUILD-sanitize" -DL2CHASE_SANITIZE=ON -DCMAKE_CUDA_COMPILER=NOTFOUND \
            --log-level=WARNING
        cmake --build "$BUILD-sanitize" --parallel "$JOBS"
        run_tests "$BUILD-sanitize" --label-regex 'smoke|unit|fake_cuda|fake_driver|e2e'
    else
        logs+=("$BUILD/no_sanitizers.log")
        printf '%s\n' '1/1 Testing: sanitizers' 'skipped: ASan and UBSan do not work here' \
            '0 passed, 0 failed, 1 skipped' >"${logs[-1]}"
    fi
fi
awk -f scripts/count_tests.awk "${logs[@]}" || status=1
exit $status
