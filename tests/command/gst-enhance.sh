#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# gst-enhance as its users run it. FFmpeg makes the inputs and judges the outputs.

# shellcheck source=tests/support/tap.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/tap.sh"

program=$ENHANCE_BUILD/pipelines/gst-enhance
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

test_containers_keep_frames_and_sound() {
  clip in.mkv -f lavfi -i sine=d=0.4 -c:v ffv1 -c:a flac
  for out in out.{mkv,MP4,mov,avi,ts,webm}; do
    "$program" in.mkv "$out" >said
    grep -Eq '^10 frames, [0-9.]+ frames per second, back end: (cpu|cuda)$' said
    [[ $(shape "$out") == "64 48 10"* ]]
    # The tone's mean level is -21 dB.
    ffmpeg -nostdin -i "$out" -af volumedetect -f null - 2>&1 | grep -q 'mean_volume: -2[0-3]'
  done
  (($(brightness out.mkv) > $(brightness in.mkv) + 10))
}

test_every_sound_track_is_kept() {
  clip in.mkv -f lavfi -i sine=d=0.4 -f lavfi -i anullsrc=cl=5.1:d=0.4 -map 0 -map 1 -map 2
  "$program" in.mkv out.mp4
  same "$(probe out.mp4 a stream=channels)" "1 6"
}

test_awkward_names() {
  # shellcheck disable=SC2016 # nothing here may be expanded
  for name in '-a b ! "c" $(d) `e` %d #?'\''\ é' $'rtsp:new\nline\xff' "$(printf %0247d 0)"; do
    clip "$name.mkv"
    "$program" -- "$name.mkv" "$name.mp4"
    same "$(shape "$name.mp4")" "64 48 10"
  done
}

test_uris_and_unknown_extensions() {
  clip 'a b.mkv'
  "$program" "file://$PWD/a%20b.mkv" "file://$PWD/c%20d"
  same "$(shape 'c d')" "64 48 10"
}

test_input_is_never_overwritten() {
  clip in.mkv
  ln -s in.mkv soft.mkv
  ln in.mkv hard.mkv
  for other in in.mkv "../work/in.mkv" soft.mkv hard.mkv "file://$PWD/%69n.mkv"; do
    refused "it is the input" in.mkv "$other"
    refused "it is the input" "$other" in.mkv
  done
}

test_bad_input_harms_nothing() {
  clip in.mkv
  ff -f lavfi -i sine=d=0.1 sound.wav
  echo precious | tee out.mkv >text.mkv
  touch empty.mkv
  clip in.gif
  refused "GIF" in.gif out.mkv
  refused "No such file" missing.mkv out.mkv
  refused "is a folder" . out.mkv
  refused "is empty" empty.mkv out.mkv
  refused "type of stream\|text" text.mkv out.mkv
  refused "no video" sound.wav out.mkv
  refused "nosuch" nosuch://thing out.mkv
  refused "/dev/null" /dev/null out.mkv
  refused "No such file" in.mkv missing/out.mkv
  refused "is a folder" in.mkv .
  refused "preset named 'nosuch'" --preset nosuch in.mkv out.mkv
  refused "3 names" in.mkv out.mkv more.mkv
  refused "Unknown option" --nosuch
}

test_full_disk_is_an_error() {
  clip in.mkv
  ln -s /dev/full out.mkv
  refused "No space" in.mkv out.mkv
}

test_existing_output_is_replaced_through_its_link() {
  clip in.mkv
  install -m 600 /dev/null old.mkv
  ln -s old.mkv out.mkv
  "$program" in.mkv out.mkv
  same "$(shape old.mkv) $(stat -c %a old.mkv)" "64 48 10 600"
}

test_odd_sizes_stay() {
  clip in.mkv -vf scale=45:31 -c:v ffv1 -pix_fmt yuv420p
  for out in out.{mp4,webm}; do
    "$program" in.mkv "$out"
    same "$(shape "$out")" "45 31 10"
  done
}

# ramp FILE [OPTION...]: three frames that run from black to white.
ramp() {
  ff -f lavfi -i 'nullsrc=s=64x48:d=0.12,format=gray,geq=X*4' "${@:2}" "$1"
}

test_levels_are_the_same_in_every_output() {
  ramp grey.mkv -c:v ffv1
  ramp full.avi -c:v mjpeg -q 1 -pix_fmt yuvj420p
  ramp limited.mkv -c:v ffv1 -pix_fmt yuv420p
  for names in "grey.mkv out.mp4" "full.avi out.webm" "limited.mkv out.jpg"; do
    "$program" "${names% *}" out.png
    "$program" "${names% *}" "${names#* }"
    near "$(brightness "${names#* }" 8:48:8:0)" "$(brightness out.png 8:48:8:0)"
  done
  for names in "grey.mkv both.mp4" "full.avi both.jpg"; do
    "$program" --compare "${names% *}" "${names#* }"
    near "$(brightness "${names#* }" 8:48:8:0)" 46
  done
}

# colour FILE: red, green and blue of the first pixel.
colour() {
  ff -i "$1" -vf format=rgb24,crop=1:1:0:0 -frames 1 -f rawvideo - | od -An -tu1
}

test_colours_are_kept() {
  local in out got wanted

  ff -f lavfi -i color=0x30c060:s=64x48,format=rgb24 -frames 1 -pix_fmt rgb48be deep.png
  ff -i deep.png -vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 \
    -color_trc bt709 -pix_fmt yuv420p hd.mp4
  for in in deep.png hd.mp4; do
    read -ra wanted < <(colour "$in")
    for out in out.{png,webm}; do
      "$program" --compare "$in" "$out"
      read -ra got < <(colour "$out")
      for i in 0 1 2; do
        near "${got[i]}" "${wanted[i]}" 8
      done
    done
  done
}

# AVI stores no times, so gaps must be filled.
test_avi_keeps_time() {
  clip in.mkv -itsoffset 0.5 -f lavfi -i sine=d=0.5 -vf 'setpts=PTS+gte(N\,5)*0.6/TB' \
    -vsync passthrough -c:v ffv1 -c:a flac
  "$program" in.mkv out.avi
  same "$(shape out.avi)" "64 48 25"
  # A second of MP3 at 44.1 kHz.
  near "$(probe out.avi a stream=nb_read_frames)" 39
  clip steady.mp4 -r 30 -frames 5
  "$program" steady.mp4 out.avi
  same "$(shape out.avi)" "64 48 5"
}

test_size_may_change_midway() {
  clip large.h264 -pix_fmt yuv420p
  clip small.h264 -pix_fmt yuv420p -s 32x24
  cat large.h264 small.h264 >in.h264
  "$program" in.h264 out.mkv
  same "$(shape out.mkv)" "64 48 20"
}

test_still_pictures() {
  clip in.png -frames 1 -s 45x31
  clip in.jpg -frames 1 -s 45x31
  clip in.bmp -frames 1 -s 45x31
  for names in "in.png a.jpg" "in.jpg b.png" "in.jpg c.mp4" "in.bmp d.png" "in.png e.avi"; do
    "$program" "${names% *}" "${names#* }"
    same "$(shape "${names#* }")" "45 31 1"
  done
  "$program" --compare in.png
  same "$(shape enhanced.png)" "90 31 1"
}

test_picture_of_a_video_is_its_first_frame() {
  clip in.mkv -f lavfi -i sine=d=0.4
  "$program" in.mkv out.png 2>said
  grep -q "first frame" said
  same "$(shape out.png)" "64 48 1"
  "$program" in.mkv out.jpg
  near "$(brightness out.jpg 8:48:0:0)" "$(brightness out.png 8:48:0:0)" 2
}

test_phone_photograph_comes_out_upright() {
  clip flat.jpg -frames 1 -pix_fmt yuvj420p
  # An Exif segment whose one entry is orientation 6.
  printf '\xff\xd8\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01%b' >in.jpg \
    '\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00'
  tail -c +3 flat.jpg >>in.jpg
  "$program" in.jpg out.png
  same "$(shape out.png)" "48 64 1"
}

test_phone_video_comes_out_upright() {
  clip flat.mp4 -vf drawbox=w=32:c=white:t=fill -pix_fmt yuv420p
  # FFmpeg 6 renamed the option.
  ff -display_rotation 90 -i flat.mp4 -c copy in.mp4 2>/dev/null ||
    ff -i flat.mp4 -c copy -metadata:s:v rotate=90 in.mp4
  (($(brightness in.mp4 48:32:0:32) > 200))
  "$program" in.mp4 out.mp4
  same "$(shape out.mp4) $(probe out.mp4 v stream_side_data=rotation)" "48 64 10 "
  (($(brightness out.mp4 48:32:0:32) > 200))
  "$program" --compare in.mp4 both.mp4
  same "$(shape both.mp4) $(probe both.mp4 v stream=duration)" "96 64 10 0.400000"
}

test_compare_has_before_on_the_left() {
  clip in.mkv -c:v ffv1 -pix_fmt yuv420p
  "$program" --compare in.mkv out.mkv
  same "$(shape out.mkv)" "128 48 10"
  near "$(brightness out.mkv 64:48:0:0)" "$(brightness in.mkv)" 2
  (($(brightness out.mkv 64:48:64:0) > $(brightness in.mkv) + 10))
}

test_no_arguments_and_no_display() {
  echo precious >enhanced.mp4
  interrupt
  grep -q "Wrote $(pwd -P)/enhanced-2.mp4" said
  same "$(<enhanced.mp4)" precious
  [[ $(shape enhanced-2.mp4) == "640 360 "* ]]
  plays enhanced-2.mp4
}

test_ctrl_c_leaves_a_playable_file() {
  clip short.mkv -f lavfi -i sine=d=0.4 -c:v mjpeg -s 320x240 -q 31 -c:a pcm_s16le -ar 8000
  ff -stream_loop 1000 -i short.mkv -c copy in.mkv
  interrupt in.mkv out.mp4
  grep -Eq '^ *[0-9]+%, frame' said
  plays out.mp4
  same "$(probe out.mp4 v stream=nb_read_frames)" "$(sed -n 's/ frames, .*//p' said)"
  same "$(probe out.mp4 a stream=codec_name)" aac
}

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

run_tests
