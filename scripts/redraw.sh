#!/usr/bin/env bash
# Draws again, from the recordings, every page and drawing that results/ tracks. Needs no GPU.
set -euo pipefail
l2chase=$(realpath "${L2CHASE:-$(dirname "$0")/../${BUILD:-build}/l2chase}")
cd "$(dirname "$0")/../results"

for report in *-report; do
    "$l2chase" report --from "$report" --quiet >/dev/null
    rm "$report"/*.svg # the page holds its own pictures
done
for drawing in *.svg; do
    "$l2chase" plot "${drawing%.svg}.csv" -o "$drawing" --quiet
done
