#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# gst-enhance on still pictures.

# shellcheck source=tests/support/command.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/command.sh"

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

test_photograph_keeps_its_metadata() {
  need exiftool vips
  clip flat.png -frames 1
  vips icc_transform flat.png in.jpg p3 --input-profile srgb
  exiftool -q -overwrite_original -Model=Brownie -DateTimeOriginal='2020:05:06 07:08:09' \
    -GPSLatitude=48.85 -Orientation#=6 in.jpg
  for out in out.{jpg,webp}; do
    "$program" in.jpg "$out"
    same "$(exiftool -T -n -Model -DateTimeOriginal -GPSLatitude -Orientation -ImageWidth "$out")" \
      $'Brownie\t2020:05:06 07:08:09\t48.85\t1\t48'
    same "$(exiftool -b -ICC_Profile "$out" | cksum)" "$(exiftool -b -ICC_Profile in.jpg | cksum)"
  done
  "$program" in.jpg out.heic
  "$program" out.heic again.jpg
  same "$(exiftool -T -Model -ImageWidth again.jpg)" $'Brownie\t48'
}

test_kinds_of_picture() {
  clip in.png -frames 1
  for kind in webp:WEBP tif:TIFF heic:HEIC avif:AVIF; do
    "$program" --strength 0 in.png "out.${kind%:*}"
    "$program" --strength 0 "out.${kind%:*}" "${kind%:*}.png"
    near "$(brightness "${kind%:*}.png")" "$(brightness in.png)" 2
    ! command -v exiftool >/dev/null || [[ $(exiftool -T -FileType "out.${kind%:*}") == *"${kind#*:}" ]]
  done
}

# samples FILE FORMAT: one on each line.
samples() {
  ff -i "$1" -pix_fmt "$2" -f rawvideo - | od -An -tu2 -v -w2
}

test_deep_pictures_keep_their_bits_and_alpha() {
  ff -f lavfi -i 'nullsrc=s=64x48,format=gbrap16le,geq=r=X*9+Y:g=X*Y/4:b=900-Y*7:a=X*1000' -frames 1 in.png
  ff -i in.png in.tif
  for in in in.{png,tif}; do
    "$program" --strength 0 "$in" "$in.png"
    paste <(samples in.png rgba64le) <(samples "$in.png" rgba64le) |
      awk '$1 - $2 > 2 || $2 - $1 > 2 { print; exit 1 }'
  done
}

test_cut_picture_is_an_error() {
  clip whole.jpg -frames 1 -s 320x240
  head -c $(($(stat -c %s whole.jpg) / 2)) whole.jpg >in.jpg
  fails "missing" in.jpg out.jpg
  same "$(shape out.jpg)" "320 240 1"
}

test_size_limit() {
  clip wide.jpg -frames 1 -s 16384x16
  clip wider.png -frames 1 -s 16385x16
  clip wider.mkv -frames 1 -s 16400x16 -c:v ffv1
  refused "16384 pixels at most" --compare wide.jpg out.jpg
  refused "16384 pixels at most" wider.png out.png
  refused "16384 pixels at most" wider.mkv out.mkv
}

run_tests
