#!/usr/bin/env bash
# Stops after each pass, starts again from the printed IR, and compares the object and the metadata
# with those of a straight compile. It writes into the current folder.
# Usage: round-trip.sh SOURCE TARGET [OPTION...]
set -euo pipefail
source=$1 target=$2
shift 2

mkdir -p straight resumed
tilec "$source" -t "$target" "$@" -o straight/object
passes=$(tilec -t "$target" --print-pipeline | sed -E 's/builtin\.module|func\.func|\w+-kernels\{run=|[(),}]/ /g')
[[ $passes == *lower-abi* ]]
for pass in $passes; do
  echo "after $pass"
  tilec "$source" -t "$target" "$@" --stop-after "$pass" |
    tilec - --start-after "$pass" -o resumed/object
  diff -r straight resumed
done
