#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# standin.sh PROGRAM runs its CUDA tests on the back end of standin.c. No GPU is involved, so a test
# that skips for want of one has failed.
set -euo pipefail
mapfile -t paths < <("$1" -l | grep -o '/.*/cuda$' | sed 's/^/-p\n/')
echo "1..$((${#paths[@]} / 2))"
"$1" "${paths[@]}" | sed -E '/^(1\.\.|TAP version)/d; s/^ok (.*) # SKIP.*/not ok \1/'
