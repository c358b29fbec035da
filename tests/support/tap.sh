# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash

# For test scripts. Each function named test_* is a test: it runs in an empty folder of its own,
# and fails at its first failing command.

SKIPPED=77

skip() {
  echo "$1"
  exit "$SKIPPED"
}

# need PROGRAM...
need() {
  local program

  for program; do
    command -v "$program" >/dev/null || skip "needs $program"
  done
}

# same ACTUAL EXPECTED
same() {
  [[ $1 == "$2" ]] || {
    echo "got '$1', expected '$2'"
    return 1
  }
}

run_tests() {
  local tests test number=0 status folder

  mapfile -t tests < <(compgen -A function test_)
  echo "1..${#tests[@]}"
  for test in "${tests[@]}"; do
    folder=$(mktemp -d)
    mkdir "$folder/work"
    (
      set -eEu
      trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
      trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true' EXIT
      cd "$folder/work"
      "$test"
    ) >"$folder/log" 2>&1
    status=$? number=$((number + 1))
    case $status in
    0) echo "ok $number ${test#test_}" ;;
    "$SKIPPED") echo "ok $number ${test#test_} # SKIP $(tail -n 1 "$folder/log")" ;;
    *)
      echo "not ok $number ${test#test_}"
      tail -n 30 "$folder/log" "$folder"/work/said 2>/dev/null | sed 's/^/# /'
      ;;
    esac
    rm -rf "$folder"
  done
}
