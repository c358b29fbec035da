# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash

# For the tests of gst-enhance as its users run it. FFmpeg makes the inputs and judges the outputs.

support=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=tests/support/tap.sh
source "$support/tap.sh"

program=$ENHANCE_BUILD/pipelines/gst-enhance
# shellcheck disable=SC2034 # for the scripts that source this
cameras=--gst-plugin-load=$ENHANCE_BUILD/tests/libgstcameras.so
# Keep off the screen and the speakers of whoever runs this.
unset DISPLAY WAYLAND_DISPLAY
export GST_PLUGIN_FEATURE_RANK=fakeaudiosink:max
export G_DEBUG=fatal-criticals LC_ALL=C.UTF-8

if [[ ! -x $program ]] || ! command -v ffmpeg >/dev/null; then
  echo "1..0 # SKIP needs gst-enhance and ffmpeg"
  exit
fi

ff() {
  ffmpeg -nostdin -v error "$@"
}

# clip FILE [OPTION...]: ten dim frames of 64x48.
clip() {
  ff -f lavfi -i testsrc=s=64x48:r=25:d=0.4,lutrgb=val/4:val/4:val/4 "${@:2}" "file:$1"
}

# probe FILE STREAMS FIELDS
probe() {
  ffprobe -v error -count_frames -select_streams "$2" -show_entries "$3" -of default=nw=1:nk=1 \
    "file:$1" | paste -sd ' '
}

# shape FILE: width, height and the number of frames.
shape() {
  probe "$1" v stream=width,height,nb_read_frames
}

# brightness FILE [CROP]: the mean of the first frame.
brightness() {
  ff -i "$1" -vf "crop=${2:-iw:ih:0:0},format=gray,scale=1:1:flags=area" -frames 1 -f rawvideo - |
    od -An -tu1
}

# near ACTUAL EXPECTED [TOLERANCE]
near() {
  (($1 - $2 <= ${3:-3} && $2 - $1 <= ${3:-3})) || same "$1" "$2"
}

plays() {
  same "$(ff -xerror -i "$1" -vsync passthrough -enc_time_base 1:90000 -f null - 2>&1)" ""
}

# refused PATTERN ARGUMENT...: it fails, says why, and changes no file.
refused() {
  local before message status=0

  before=$(find . -type f -exec cksum {} +)
  message=$("$program" "${@:2}" 2>&1) || status=$?
  echo "$message"
  same "$status" 1
  grep -aq "gst-enhance: .*$1" <<<"$message"
  same "$(find . -type f -exec cksum {} +)" "$before"
}

# interrupt ARGUMENT...: presses Ctrl-C once progress shows some frames.
interrupt() {
  "$program" "$@" >said 2>&1 &
  until grep -Eq "frame (${enough:-[2-9]}|[1-9][0-9])|Close the window" said; do
    kill -0 $! || break
    sleep 0.05
  done
  kill -INT $!
  wait $! || { cat said && false; }
  cat said
}

# ramp FILE [OPTION...]: three frames that run from black to white.
ramp() {
  ff -f lavfi -i 'nullsrc=s=64x48:d=0.12,format=gray,geq=X*4' "${@:2}" "$1"
}

# colour FILE: red, green and blue of the first pixel.
colour() {
  ff -i "$1" -vf format=rgb24,crop=1:1:0:0 -frames 1 -f rawvideo - | od -An -tu1
}

# milliseconds FILE STREAM: where its last packet ends.
milliseconds() {
  ffprobe -v quiet -select_streams "$2" -show_entries packet=pts_time,duration_time -of csv=p=0 \
    "file:$1" | awk -F , 'NR == 1 && $1 > 100 { first = $1 } $1 + $2 > end { end = $1 + $2 }
      END { printf "%d", 1000 * (end - first) }'
}

# fails PATTERN ARGUMENT...: it exits with 1, and says why.
fails() {
  local status=0

  "$program" "${@:2}" >said 2>&1 || status=$?
  cat said
  same "$status" 1
  grep -aq "gst-enhance: .*$1" said
}

# await COMMAND...: until it succeeds, or for a minute.
await() {
  local deadline=$((SECONDS + 60))

  until "$@"; do
    ((SECONDS < deadline))
    sleep 0.05
  done
}

# holds FILE FRAMES: at least so many can be decoded.
holds() {
  local frames

  frames=$(probe "$1" v stream=nb_read_frames 2>/dev/null) || return
  [[ ${frames%% *} =~ ^[0-9]+$ ]] && ((${frames%% *} >= $2))
}

is_sanitised() {
  [[ $(ldd "$program") == *libasan* ]]
}
