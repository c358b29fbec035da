# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash

# Sourced by the ready pipelines beside it.

# shellcheck source=pipelines/setup.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/setup.sh"

# Turns a phone's video as players do. videoflip announces the unturned size first; funnel holds
# that back until a frame comes.
# shellcheck disable=SC2034 # for the scripts that source this
upright=(videoconvert ! videoflip video-direction=auto ! funnel ! videoconvert)

# usage ARGUMENTS
usage() {
  echo "Usage: $0 $1" >&2
  exit 2
}

# as_uri FILE_OR_URI: in characters that gst-launch-1.0 cannot take for its own syntax.
as_uri() {
  local LC_ALL=C text=$1 kept='[][A-Za-z0-9/._~:@?&=%+-]' uri='' i

  if [[ ! $text =~ ^[a-z][a-z0-9+.-]*:// ]]; then
    text=$(realpath -e -- "$text") || return
    kept='[A-Za-z0-9/._~-]' uri=file://
  fi
  for ((i = 0; i < ${#text}; i++)); do
    if [[ ${text:i:1} =~ $kept ]]; then
      uri+=${text:i:1}
    else
      uri+=$(printf '%%%02X' "'${text:i:1}")
    fi
  done
  echo "$uri"
}

# launch WORD...: runs the pipeline, building this checkout first unless GStreamer has the plugin.
launch() {
  if ! gst-inspect-1.0 cpuhisteq &>/dev/null; then
    # shellcheck disable=SC2119
    install_packages
    build "$root/build"
    use_build "$root/build"
  fi
  exec gst-launch-1.0 -e "$@"
}

# enhance ARGUMENT...: runs the installed gst-enhance, or else this checkout's.
enhance() {
  exec "$(command -v gst-enhance || echo "$root/pipelines/enhance")" "$@"
}
