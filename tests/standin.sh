#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# Runs the tests of frames in flight on the stand-in back end of tests/standin. No GPU is involved.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$GST_REGISTRY" "$scratch/registry.bin"
export GST_PLUGIN_PATH=$ENHANCE_BUILD/tests/standin GST_REGISTRY=$scratch/registry.bin

count=0
for suite in ${STANDIN_SUITES:-element neighbours stress}; do
  program=$ENHANCE_BUILD/tests/test-$suite
  for path in $("$program" -l | grep -o '/.*/cuda$'); do
    count=$((count + 1))
    if "$program" -p "$path" >"$scratch/log" 2>&1 && ! grep -q '# SKIP' "$scratch/log"; then
      echo "ok $count ${path%cuda}stand-in"
    else
      echo "not ok $count ${path%cuda}stand-in"
      sed 's/^/# /' "$scratch/log"
    fi
  done
done
echo "1..$count"
