# Reads ctest's logs and counts test cases, where ctest counts programs. Says why any was skipped.

function close_program() {
    # A program that crashed, or a script with no cases of its own, counts as one case.
    if (verdict == "Failed" && !failed)
        failed = 1
    if (verdict == "Passed" && !(passed + failed + skipped))
        passed = 1
    if (failed)
        failures = failures "failed: " program "\n"
    if (skipped && !explained)
        note_skip("its output says why")
    all_passed += passed
    all_failed += failed
    all_skipped += skipped
    passed = failed = skipped = explained = 0
    verdict = ""
}

function note_skip(reason,    folder, line) {
    folder = program
    sub(/\/.*/, "", folder)
    line = "skipped in " folder ": " reason "\n"
    if (!index(skips, line))
        skips = skips line
    explained = 1
}

function cmocka_count() {
    match($0, /[0-9]+ test\(s\)/)
    return substr($0, RSTART, RLENGTH) + 0
}

/^[0-9]+\/[0-9]+ Testing: / { close_program(); program = $3 }
/^Test Passed\.$/ { verdict = "Passed" }
/^Test (Failed\.|Fail Reason:)$/ { verdict = "Failed" }
/^skipped: / { note_skip(substr($0, 10)) }
/^\[  PASSED  \] .*test\(s\)/ { passed += cmocka_count() }
/^\[  FAILED  \] .*test\(s\)/ { failed += cmocka_count() }
/^\[  SKIPPED \] .*test\(s\)/ { skipped += cmocka_count() }
/^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$/ { passed = $1; failed = $3; skipped = $5 }

END {
    close_program()
    printf "\n%s%s%d passed, %d failed, %d skipped\n", skips, failures, all_passed, all_failed,
        all_skipped
    exit all_failed > 0
}
