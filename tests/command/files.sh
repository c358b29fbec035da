#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# gst-enhance's arguments, and its care of files.

# shellcheck source=tests/support/command.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/command.sh"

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
  "$program" "file://$PWD/a%20b.mkv" "file://$PWD/c%20d.ts"
  [[ $(shape 'c d.ts') == "64 48 10"* ]]
  refused "extension" 'a b.mkv' out.xyz
  refused "extension" 'a b.mkv' out
  refused "starts with ftp" 'a b.mkv' ftp://localhost/out.mkv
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

test_existing_file_stays() {
  clip a.jpg -frames 1
  clip b.jpg -frames 1 -vf negate
  refused "exists; --overwrite" ./*.jpg
  echo precious >live-0000.ts
  refused "segments exist" a.jpg live.m3u8
}

test_existing_output_is_replaced_through_its_link() {
  clip in.mkv
  install -m 600 /dev/null old.mkv
  ln -s old.mkv out.mkv
  "$program" --overwrite in.mkv out.mkv
  same "$(shape old.mkv) $(stat -c %a old.mkv)" "64 48 10 600"
}

test_bad_input_harms_nothing() {
  clip in.mkv
  ff -f lavfi -i sine=d=0.1 sound.wav
  echo precious | tee out.mkv text.png >text.mkv
  touch empty.mkv
  clip in.gif
  refused "GIF" in.gif out.mkv --overwrite
  refused "No such file" missing.mkv out.mkv --overwrite
  refused "is a folder" . out.mkv --overwrite
  refused "is empty" empty.mkv out.mkv --overwrite
  refused "type of stream\|text" text.mkv out.mkv --overwrite
  refused "no video" sound.wav out.mkv --overwrite
  refused "nosuch" nosuch://thing out.mkv --overwrite
  refused "/dev/null" /dev/null out.mkv --overwrite
  refused "No such file" in.mkv missing/out.mkv
  refused "is a folder" in.mkv .
  refused "preset named 'nosuch'" --preset nosuch in.mkv new.mkv
  refused "3 names" in.mkv out.mkv more.mkv
  refused "Cannot read text.png" text.png new.png
  refused "no property 'nosuch'" --set wavelet.nosuch=1 in.mkv new.mkv
  refused "cannot be '-9'" --set wavelet.strength=-9 in.mkv new.mkv
  refused "FILTER.PROPERTY" --set nosuch.strength=1 in.mkv new.mkv
  refused "switched off" --no-tone --set histeq.strength=1 in.mkv new.mkv
  refused "regions" --inpaint 1,2 in.mkv new.mkv
  refused "cannot hold the codec" --codec vp8 in.mkv new.mp4
  refused "Unknown option" --nosuch
}

test_full_disk_is_an_error() {
  clip in.mkv
  ln -s /dev/full out.mkv
  refused "No space" in.mkv out.mkv
}

# long FILE: more than a test has time for, with sound.
long() {
  clip short.mkv -f lavfi -i sine=d=0.4 -c:v mjpeg -s 320x240 -q 31 -c:a mp3 -ar 44100 -b:a 32k
  ff -stream_loop 500 -i short.mkv -c copy "$1"
}

test_ctrl_c_leaves_a_playable_file() {
  long in.mkv
  echo precious >out.mp4
  interrupt --overwrite in.mkv out.mp4
  grep -Eq '^ *[0-9]+%, frame' said
  same "$(<out.mp4)" precious
  plays out-2.mp4
  same "$(probe out-2.mp4 v stream=nb_read_frames)" "$(sed -n 's/ frames, .*//p' said)"
  near "$(milliseconds out-2.mp4 a)" "$(milliseconds out-2.mp4 v)" 200
}

draft_holds() {
  holds unfinished-*."$1" 25
}

test_killed_job_leaves_a_playable_file() {
  long in.mkv
  for kind in mp4 mkv; do
    "$program" in.mkv "out.$kind" &
    await draft_holds "$kind"
    kill -KILL $!
    draft_holds "$kind"
  done
}

# An MP4's index takes its room first.
test_full_disk_keeps_what_was_written() {
  long in.mkv
  (ulimit -f 2000 && fails "write" --quality 100 in.mkv out.mp4)
  (ulimit -f 200 && fails "write" --quality 100 in.mkv out.mkv)
  holds out.mp4 25
  holds out.mkv 25
}

test_late_start_is_no_error() {
  clip in.mkv -output_ts_offset 100
  "$program" in.mkv out.mp4
  same "$(shape out.mp4)" "64 48 10"
}

test_cut_input_is_an_error() {
  clip short.mkv -f lavfi -i sine=d=0.4 -c:a aac
  for kind in mkv mp4 avi ts; do
    ff -stream_loop 9 -i short.mkv -g 10 -movflags faststart "whole.$kind"
    head -c $(($(stat -c %s "whole.$kind") * 2 / 3 | 1)) "whole.$kind" >"in.$kind"
    echo precious >"$kind.mkv"
    fails "\(ends after\|cut short\|invalid\)" --overwrite "in.$kind" "$kind.mkv"
    same "$(<"$kind.mkv")" precious
    holds "$kind-2.mkv" 20
  done
}

test_no_arguments_and_no_display() {
  echo precious >enhanced.mp4
  interrupt
  grep -q "Wrote $(pwd -P)/enhanced-2.mp4" said
  same "$(<enhanced.mp4)" precious
  [[ $(shape enhanced-2.mp4) == "640 360 "* ]]
  plays enhanced-2.mp4
}

test_controls() {
  clip in.mkv -c:v ffv1 -pix_fmt yuv420p -vf drawbox=8:8:8:8:white:fill
  "$program" in.mkv full.mkv
  "$program" --strength 0.5 in.mkv half.mkv
  "$program" --no-tone --codec h265 --quality 90 in.mkv none.mkv
  "$program" --no-denoise --set histeq.strength=0 --inpaint 6,6,12,12 --codec vp9 in.mkv filled.webm
  near "$(brightness half.mkv)" $((($(brightness in.mkv) + $(brightness full.mkv)) / 2))
  near "$(brightness none.mkv)" "$(brightness in.mkv)" 1
  (($(brightness filled.webm 8:8:8:8) < 70))
  same "$(probe none.mkv v stream=codec_name) $(probe filled.webm v stream=codec_name)" "hevc vp9"
  "$program" --list-presets | grep -P '^low-light\thisteq$'
  "$program" --list-cameras
}

test_printed_pipeline_does_the_same() {
  local out='o "u" t\ !.mkv'

  ! is_sanitised || skip "gst-launch-1.0 cannot load a sanitised plugin"
  clip 'i n.mkv' -f lavfi -i sine=d=0.4 -c:a flac -pix_fmt yuv420p
  line=$("$program" --print-pipeline --preset low-light --inpaint 1,1,4,4 --inpaint 9,9,4,4 'i n.mkv' "$out")
  [[ ! -e $out ]]
  eval "$line"
  "$program" --preset low-light --inpaint 1,1,4,4 --inpaint 9,9,4,4 'i n.mkv' own.mkv
  same "$(ff -i "$out" -f md5 -)" "$(ff -i own.mkv -f md5 -)"
}

test_every_option_is_documented() {
  local option

  for option in $("$program" --help | sed -n '/^Application/,$p' | grep -o -- ' --[a-z-]*' | sort -u); do
    grep -qF -- "$option" "$support/../../docs/enhance.md"
    grep -qF -- "${option//-/\\-}" "$support/../../pipelines/command/gst-enhance.1"
  done
}

test_standard_streams() {
  clip in.mkv -f lavfi -i sine=d=0.4
  "$program" - - <in.mkv >out.ts 2>said
  grep -q "10 frames" said
  same "$(($(stat -c %s out.ts) % 188)) $(head -c 1 out.ts)" "0 G"
  [[ $(shape out.ts) == "64 48 10"* ]]
}

test_segments() {
  ff -f lavfi -i testsrc=s=64x48:d=3 -f lavfi -i sine=d=3 -pix_fmt yuv420p in.mp4
  "$program" --segment 1 in.mp4 100%.mp4
  same "$(for part in 100%-000?.mp4; do probe "$part" v stream=nb_read_frames; done | paste -sd ' ')" "25 25 25"
  plays 100%-0002.mp4
  same "$(probe 100%-0002.mp4 a stream=codec_name)" aac
}

test_batch_goes_on_past_a_bad_file() {
  mkdir in
  clip in/a.bmp -frames 1
  clip in/a.png -frames 1
  echo text | tee in/b.mkv >in/notes.txt
  clip in/c.mp4
  clip d.flv
  fails "1 of 5 files failed" --output-dir out in d.flv
  grep -q '^  in/b.mkv: ' said
  same "$(echo out/*)" "out/a-2.png out/a.png out/c.mp4 out/d.mkv"
  same "$(shape out/c.mp4)" "64 48 10"
  rm said
  refused "holds an input" --overwrite --output-dir in in
}

run_tests
