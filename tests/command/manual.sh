#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# Runs the manual's launch lines, the ready pipelines and the examples, and checks the manual's
# property tables against the plugin.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

if ldd "$ENHANCE_BUILD/gst/libgstenhance.so" | grep -q libasan; then
  echo "1..0 # SKIP GStreamer's own tools cannot load a sanitised plugin"
else
  exec /usr/bin/python3 "$here/manual.py"
fi
