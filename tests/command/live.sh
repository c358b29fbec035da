#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# gst-enhance on cameras and streams. Every server here is our own, on the loopback address.

# shellcheck source=tests/support/command.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/command.sh"

# chooses MODES PATTERN
chooses() {
  rm -f out.png
  CAMERA_MODES=$1 "$program" "$cameras" /dev/zero out.png 2>said
  sed 's/([a-z]*)//g' said | grep "Camera mode: $2"
  [[ -s out.png ]]
}

test_camera_modes() {
  local raw=video/x-raw,format=YUY2 small=width=64,height=48 large=width=128,height=96

  chooses "$raw,$large,framerate=5/1; $raw,$small,framerate=30/1;
    image/jpeg,$large,framerate={60/1,30/1,15/1}" "image/jpeg, width=128, height=96, framerate=30/1"
  chooses "video/mpegts,systemstream=true; $raw,$small,framerate=30/1" "video/x-raw"
  chooses "image/jpeg,$large,framerate=30/1; $raw,$large,framerate=30/1" "video/x-raw"
  chooses "video/x-h264,$large,framerate=30/1; $raw,$small,framerate=15/1" "video/x-raw"
  chooses "video/x-raw,format={UYVY,GRAY16_LE},$small,framerate=9/1" ".*GRAY16_LE"
  chooses "$raw,width=[2,64],height=[2,48],framerate=[1/1,90/1]" ".*64, height=48, framerate=30/1"
}

test_live_mjpeg_camera() {
  CAMERA_MODES=image/jpeg,width=64,height=48,framerate=30/1 \
    interrupt "$cameras" --compare /dev/zero out.mp4
  plays out.mp4
  [[ $(shape out.mp4) == "128 48 "* ]]
}

# The output is a pipe that nobody reads for a while.
test_camera_drops_frames_rather_than_lag() {
  mkfifo out.ts
  { until grep -qs frame said; do sleep 0.05; done && sleep 1 && cat >kept.ts; } <out.ts &
  CAMERA_MODES=video/x-raw,format=NV12,width=640,height=480,framerate=120/1 \
    interrupt "$cameras" /dev/zero out.ts
  grep -q "dropped to keep up" said
}

test_ip_camera_is_stamped_by_arrival() {
  enough='[6-9]' interrupt "$cameras" mjpeg://camera out.mkv
  plays out.mkv
  # Frames come at most ten a second, whatever rate a decoder would assume. On a busy machine
  # some arrive together, so only the longest gap is sure.
  probe out.mkv v packet=pts_time | tr ' ' '\n' | sort -g |
    awk 'NR > 1 && $1 - last > 0.06 { slow = 1 } { last = $1 } END { exit !slow }'
}

test_window() {
  need Xvfb
  clip in.mkv -f lavfi -i sine=d=0.4
  clip in.png -frames 1
  mkfifo number
  Xvfb -nolisten tcp -noreset -displayfd 3 -screen 0 128x48x24 3>number &
  DISPLAY=:$(<number)
  export DISPLAY
  "$program" in.mkv | grep "frames per second"

  # A still picture stays up.
  "$program" --compare in.png 2>said &
  until grep -q "Close the window" said; do
    kill -0 $!
    sleep 0.05
  done
  ff -f x11grab -draw_mouse 0 -i "$DISPLAY" -frames 1 screen.png
  kill -INT $!
  wait $!
  (($(brightness screen.png 64:48:64:0) > $(brightness screen.png 64:48:0:0) + 10))
  (($(brightness screen.png 64:48:0:0) > 10))
  same "$(echo enhanced*)" "enhanced*"
}

# start_camera: an RTSP server, whose address is $camera. It keeps its port when started again.
start_camera() {
  rm -f port
  "$support/rtsp-camera.py" "${port:-0}" "$@" >port &
  server=$!
  await test -s port
  port=$(<port)
  camera=rtsp://admin:s3cret@127.0.0.1:$port/live
}

# start ARGUMENT...: gst-enhance, as $job.
start() {
  "$program" "$@" >said 2>&1 &
  job=$!
  await grep -Eq "frame [1-9]" said
}

# stop STATUS
stop() {
  local status=0

  kill -INT "$job"
  wait "$job" || status=$?
  cat said
  same "$status" "$1"
}

# has_said COUNT PATTERN
has_said() {
  (($(grep -c "$2" said || true) >= $1))
}

# look OPTION...: the brightness of a frame that FFmpeg reads.
look() {
  timeout 60 ffmpeg -nostdin -v fatal -analyzeduration 500000 "$@" \
    -vf format=gray,scale=1:1:flags=area -frames 1 -f rawvideo - | od -An -tu1
}

free_port() {
  /usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

test_outputs_stay_up_while_the_camera_is_away() {
  start_camera
  start "$camera" out.mp4 -o rtsp://:0/live
  served=$(sed -n 's/^Serving //p' said)
  ff -rtsp_transport tcp -i "$served" -c copy seen.mkv 2>/dev/null &
  viewer=$!

  kill -KILL "$server"
  await has_said 1 "gone away"
  (($(look -i "$served") < 3))
  start_camera
  await has_said 1 "is back"
  kill -STOP "$server"
  await has_said 1 "no frame for"
  kill -CONT "$server"
  await has_said 2 "is back"
  (($(look -rtsp_transport tcp -i "$served") > 20))

  kill -0 "$viewer"
  stop 1
  grep -q "away 2 times, and .* seconds are missing" said
  plays out.mp4
  near "$(milliseconds out.mp4 a)" "$(milliseconds out.mp4 v)" 800
  (($(milliseconds out.mp4 v) > 3000))
}

test_no_reconnect_keeps_the_recording() {
  start_camera
  start --no-reconnect "$camera" out.mkv
  kill -KILL "$server"
  wait "$job" && false
  grep -q "gst-enhance: " said
  holds out.mkv 2
}

test_video_goes_on_when_sound_stops() {
  start_camera
  start "$camera" -o out.mkv -o out.mp4
  kill -USR1 "$server"
  await holds out.mkv 70
  stop 0
  for out in out.{mkv,mp4}; do
    same "$(probe "$out" v stream=nb_read_frames)" "$(sed -n 's/ frames.*per second.*//p' said)"
  done
}

resident_kilobytes() {
  awk '/^RssAnon/ { print $2 }' "/proc/$job/status"
}

test_memory_is_flat_over_reconnections() {
  local rounds=100 before

  # The sanitizer finds leaks by itself, and holds freed memory back.
  ! is_sanitised || rounds=3
  start_camera --hang-up
  start "$camera" out.ts
  await has_said $((rounds / 5 + 1)) "is back"
  before=$(resident_kilobytes)
  await has_said $((rounds * 3 / 5)) "is back"
  await has_said "$rounds" "is back"
  is_sanitised || near "$(resident_kilobytes)" "$before" 4000
  stop 1
}

test_passwords_are_kept_secret() {
  start_camera
  GST_DEBUG=uridecodebin:5,rtspsrc:5 start "$camera" out.mkv -o rtsp://viewer:pa55word@:0/live
  served=$(sed -n 's/^Serving //p' said)
  [[ $served == rtsp://127.0.0.1:* ]]
  cp "/proc/$job/cmdline" arguments
  ff -i "$served" -frames 1 -f null - 2>&1 | grep 401
  (($(look -i "${served/\/\//\/\/viewer:pa55word@}") > 20))
  stop 0 >/dev/null
  "$program" --print-pipeline "$camera" new.mkv >printed
  "$program" "${camera/live/nosuch}" new.mkv 2>refusal && false
  same "$(grep -ral 's3cret\|pa55word' . || true)" ""
}

test_file_is_served_at_its_pace() {
  ff -f lavfi -i testsrc=s=64x48:r=5:d=100 -f lavfi -i sine=d=100:r=8000 -pix_fmt yuv420p in.mp4
  start in.mp4 rtsp://:0/film
  (($(look -i "$(sed -n 's/^Serving //p' said)") > 20))
  stop 0
}

test_streaming_outputs() {
  local srt rtmp

  srt=$(free_port) rtmp=$(free_port)
  ff -listen 1 -i "rtmp://127.0.0.1:$rtmp/live/key" -c copy -t 1 rtmp.mkv 2>/dev/null &
  await grep -qi ":$(printf %04x "$rtmp") 00000000:0000 0A" /proc/net/tcp
  start_camera
  start "$camera" -o live.m3u8 -o "srt://127.0.0.1:$srt?mode=listener" --segment 2 -o part.mp4
  (($(look -i "srt://127.0.0.1:$srt") > 20))
  await test -s live.m3u8
  (($(look -i live.m3u8) > 20))
  stop 0
  parts=(part-*-*.mp4)
  ((${#parts[@]} > 1))
  plays "${parts[0]}"

  # The receiver hangs up after a second. rtmp2sink finds a field missing in FFmpeg's replies.
  G_DEBUG='' "$program" "$camera" "rtmp://127.0.0.1:$rtmp/live/key" && false
  holds rtmp.mkv 10
  same "$(probe rtmp.mkv a stream=codec_name)" aac
}

run_tests
