#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# The ready pipelines, on files as FFmpeg writes and reads them.
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/support/tap.sh
source "$here/../support/tap.sh"
remove_background=$here/../../pipelines/remove-background

# make_clip FILE FRAMES FILTERS
make_clip() {
  ffmpeg -v error -f lavfi -i "$3" -frames:v "$2" -pix_fmt yuv420p -c:v ffv1 "file:$1"
}

# An orange box of 160x120 on blue, and a mask an eighth the size that is 2 and 3 pixels off.
make_clips() {
  need ffmpeg
  if ldd "$ENHANCE_BUILD/gst/libgstenhance.so" | grep -q libasan; then
    skip "gst-launch-1.0 cannot load a sanitised plugin"
  fi
  make_clip "$1" 5 color=navy:s=320x240,drawbox=82:66:160:120:orange:fill
  make_clip "$2" "${3:-5}" color=black:s=320x240,drawbox=80:63:160:120:white:fill,scale=40:30
}

# lay_down FILE PHONE_FILE: stores it on its side, with the tag that turns it back.
lay_down() {
  ffmpeg -v error -i "$1" -vf transpose=clock -c:v libx264 -qp 1 side.mp4
  # FFmpeg 6 renamed the option.
  ffmpeg -v error -display_rotation 90 -i side.mp4 -c copy "$2" 2>/dev/null ||
    ffmpeg -v error -i side.mp4 -c copy -metadata:s:v rotate=90 "$2"
}

# show PIPELINE ARGUMENT...: leaves its window's frames in the file "window".
show() {
  REAL_GST_LAUNCH=$(command -v gst-launch-1.0) PATH=$here/bin:$PATH LAST_WINDOW=window \
    "$here/../../pipelines/$1" "${@:2}"
}

# refuses MESSAGE ARGUMENT...
refuses() {
  local status=0

  "$remove_background" "${@:2}" 2>log || status=$?
  same "$status" 1
  grep -F "$1" log
}

# has_the_box_cut_out FILE
has_the_box_cut_out() {
  ffmpeg -v error -i "$1" -vf "alphaextract,lut=c0=255*gt(val\,127)" \
    -pix_fmt gray -f rawvideo alpha
  ffmpeg -v error -f lavfi \
    -i "nullsrc=s=320x240,format=gray,geq=255*between(X\,82\,241)*between(Y\,66\,185)" \
    -frames:v 5 -pix_fmt gray -f rawvideo expected
  same "$(wc -c <alpha)" "$(wc -c <expected)"
  # The mask is wrong on over 1,000 pixels of each frame.
  (($(cmp -l alpha expected | wc -l) <= 5 * 10))
}

test_cuts_out_the_subject() {
  local name='a "b" ! c\d é'

  make_clips "$name.mkv" "$name mask.mkv"
  "$remove_background" "$name.mkv" "$name mask.mkv" "$name out.mkv" iterations=4
  has_the_box_cut_out "$name out.mkv"
}

test_cuts_out_of_a_phone_video() {
  make_clips video.mkv mask.mkv
  lay_down video.mkv phone.mp4
  "$remove_background" phone.mp4 mask.mkv out.mkv iterations=4
  has_the_box_cut_out out.mkv
}

test_cuts_out_of_a_still_picture() {
  make_clips video.mkv mask.mkv
  ffmpeg -v error -i video.mkv -frames:v 1 still.png
  "$remove_background" still.png mask.mkv out.mkv
  same "$(ffprobe -v error -show_entries stream=pix_fmt -of csv=p=0 out.mkv 2>&1)" yuva420p
}

test_keeps_a_full_range_picture() {
  make_clips video.mkv mask.mkv
  ffmpeg -v error -i video.mkv -pix_fmt yuvj420p -c:v mjpeg camera.avi
  "$remove_background" camera.avi mask.mkv out.mkv
  gst-launch-1.0 -q filesrc location=camera.avi ! decodebin ! filesink location=expected
  ffmpeg -v error -i out.mkv -f rawvideo got
  cmp -n $((320 * 240 * 3 / 2)) got expected
}

test_refuses_a_short_mask() {
  make_clips video.mkv mask.mkv 3
  refuses "mask.mkv has 3 frames, but video.mkv has 5" video.mkv mask.mkv out.mkv
  [[ ! -e out.mkv ]]
}

test_refuses_bad_files() {
  make_clips video.mkv mask.mkv
  echo precious >text
  refuses "none: No such file" video.mkv none out.mkv
  refuses "text is not a video" text mask.mkv out.mkv
  refuses "text already exists" video.mkv mask.mkv text
  same "$(cat text)" precious
  refuses 'no property "size"' video.mkv mask.mkv out.mkv size=3
  [[ ! -e out.mkv ]]
}

test_removes_a_logo_by_any_mask() {
  make_clips video.mkv mask.mkv
  lay_down video.mkv phone.mp4
  for mask in mask.{png,bmp,tiff,gif}; do
    ffmpeg -v error -f lavfi -i color=black:s=320x240,drawbox=72:56:180:140:white:fill \
      -frames:v 1 "$mask"
    (unset DISPLAY WAYLAND_DISPLAY && PATH=$ENHANCE_BUILD/pipelines:$PATH "$here/../../pipelines/remove-logo" phone.mp4 "$mask")
    ffmpeg -v error -y -i enhanced.mp4 -f rawvideo window
    rm enhanced.mp4
    # All luma of the first frame is that of the background.
    same "$(head -c $((320 * 240)) window | od -An -v -tu1 -w1 | awk '$1 > 35' | wc -l)" 0
  done
}

test_wall_takes_any_video() {
  make_clips video.mkv mask.mkv
  ffmpeg -v error -i video.mkv -vf setfield=tff -flags +ilme+ildct -c:v mpeg2video interlaced.ts
  ffmpeg -v error -i video.mkv -pix_fmt yuv444p10le -c:v prores_ks deep.mov
  show camera-wall interlaced.ts deep.mov
}

run_tests
