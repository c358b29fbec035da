#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later

# What gst-enhance keeps of a video.

# shellcheck source=tests/support/command.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/command.sh"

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

test_odd_sizes_stay() {
  clip in.mkv -vf scale=45:31 -c:v ffv1 -pix_fmt yuv420p
  for out in out.{mp4,webm}; do
    "$program" in.mkv "$out"
    same "$(shape "$out")" "45 31 10"
  done
}

test_levels_are_the_same_in_every_output() {
  ramp grey.mkv -c:v ffv1
  ramp full.avi -c:v mjpeg -q 1 -pix_fmt yuvj420p
  ramp limited.mkv -c:v ffv1 -pix_fmt yuv420p
  for names in "grey.mkv out.mp4" "full.avi out.webm" "limited.mkv out.jpg"; do
    "$program" --overwrite "${names% *}" out.png
    "$program" "${names% *}" "${names#* }"
    near "$(brightness "${names#* }" 8:48:8:0)" "$(brightness out.png 8:48:8:0)"
  done
  for names in "grey.mkv both.mp4" "full.avi both.jpg"; do
    "$program" --compare "${names% *}" "${names#* }"
    near "$(brightness "${names#* }" 8:48:8:0)" 46
  done
}

test_colours_are_kept() {
  local in out got wanted

  ff -f lavfi -i color=0x30c060:s=64x48,format=rgb24 -frames 1 -pix_fmt rgb48be deep.png
  ff -i deep.png -vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 \
    -color_trc bt709 -pix_fmt yuv420p hd.mp4
  for in in deep.png hd.mp4; do
    read -ra wanted < <(colour "$in")
    for out in out.{png,webm}; do
      "$program" --overwrite --compare "$in" "$out"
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
  "$program" --overwrite steady.mp4 out.avi
  same "$(shape out.avi)" "64 48 5"
}

test_size_may_change_midway() {
  clip large.h264 -pix_fmt yuv420p
  clip small.h264 -pix_fmt yuv420p -s 32x24
  cat large.h264 small.h264 >in.h264
  "$program" in.h264 out.mkv
  same "$(shape out.mkv)" "64 48 20"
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

test_trimmed_mp4_keeps_its_end() {
  ff -f lavfi -i testsrc=s=64x48:d=5 -f lavfi -i sine=d=5 -g 60 -sc_threshold 0 whole.mp4
  ff -ss 2 -i whole.mp4 -c copy in.mp4
  "$program" in.mp4 out.mkv
  same "$(shape out.mkv)" "64 48 75"
  near "$(milliseconds out.mkv a)" 3000 50
}

test_channels_may_change_midway() {
  for channels in 2 6; do
    clip "$channels.ts" -f lavfi -i sine=d=0.4 -ac "$channels" -c:a ac3 -output_ts_offset "0.$((channels - 2))"
  done
  cat 2.ts 6.ts >in.ts
  "$program" in.ts out.mp4
  same "$(shape out.mp4)" "64 48 20"
  near "$(milliseconds out.mp4 a)" 800 100
}

test_video_outlasts_its_sound() {
  ff -f lavfi -i testsrc=s=64x48:r=5:d=60 -f lavfi -i sine=d=1 -pix_fmt yuv420p -c:a mp2 in.ts
  for out in out.{mp4,mkv,ts}; do
    "$program" --no-denoise in.ts "$out"
    [[ $(shape "$out") == "64 48 300"* ]]
  done
}

# fingerprint FILE STREAM: of its packets, as they are stored.
fingerprint() {
  ff -i "$1" -map "0:$2" -c copy -f data - | cksum
}

test_sound_subtitles_and_chapters_are_copied() {
  printf '1\n00:00:00,100 --> 00:00:00,300\nTom & Jerry'\''s\n' >words.srt
  printf ';FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=200\ntitle=One
[CHAPTER]\nTIMEBASE=1/1000\nSTART=200\nEND=400\ntitle=Two\n' >chapters
  clip in.mkv -f lavfi -i sine=d=0.4:r=48000 -i words.srt -i chapters -map 0 -map 1 -map 2 \
    -map_chapters 3 -c:a ac3 -metadata:s:a language=fra -metadata title=Cartoon
  ff -i in.mkv -map 0 -c copy -c:s mov_text in.mp4
  for names in "in.mkv a.mkv" "in.mkv b.mp4" "in.mp4 c.mkv" "in.mp4 d.mp4"; do
    out=${names#* }
    "$program" "${names% *}" "$out"
    same "$(fingerprint "$out" a)" "$(fingerprint in.mkv a)"
    [[ $(probe "$out" a stream_tags=language) == fr[ae] ]]
    ff -i "$out" -f srt - | grep "Tom & Jerry's"
    same "$(probe "$out" v chapter=start_time:chapter_tags=title)" "0.000000 One 0.200000 Two"
    same "$(probe "$out" v format_tags=title)" Cartoon
  done
}

test_date_and_place_are_kept() {
  clip in.mp4 -metadata creation_time=2020-05-06T07:08:09Z -metadata location=+48.8500+002.2900/
  ff -i in.mp4 -c copy -map_metadata 0 -movflags use_metadata_tags in.mov
  for names in "in.mp4 a.mp4" "in.mov b.mov" "in.mp4 c.mkv"; do
    "$program" "${names% *}" "${names#* }"
    [[ $(probe "${names#* }" v format_tags=creation_time) == 2020-05-06T07:08:09* ]]
  done
  [[ $(probe a.mp4 v format_tags=location) == +48.85*+002.29* ]]
  [[ $(probe b.mov v format_tags=location) == +48.85*+002.29* ]]
}

test_dark_full_range_video() {
  local dark=(-f lavfi -i 'testsrc=s=64x48:d=0.08,lutrgb=val/16:val/16:val/16' -crf 1)

  ff "${dark[@]}" -pix_fmt yuv420p limited.mp4
  ff "${dark[@]}" -pix_fmt yuvj420p bare.mp4
  ff "${dark[@]}" -pix_fmt yuvj420p -colorspace smpte170m -color_primaries bt709 -color_trc bt709 tagged.mp4
  ff -i bare.mp4 -c copy bare.ts
  for in in bare.mp4 tagged.mp4 bare.ts; do
    "$program" --no-tone "$in" "$in.mp4"
    near "$(brightness "$in.mp4")" "$(brightness limited.mp4)" 1
  done
}

test_hdr_stays_or_becomes_sdr() {
  local fields=stream=pix_fmt,color_transfer

  clip in.mkv -pix_fmt yuv420p10le -s 64x64 -c:v libx265 -colorspace bt2020nc -color_primaries bt2020 \
    -color_trc smpte2084 -x265-params log-level=none:max-cll=900,200
  "$program" in.mkv -o hdr.mp4 -o sdr.webm
  "$program" --sdr in.mkv sdr.mp4
  same "$(probe hdr.mp4 v "$fields,codec_name")" "hevc yuv420p10le smpte2084"
  [[ $(probe hdr.mp4 v frame_side_data=max_content) == 900* ]]
  same "$(probe sdr.mp4 v "$fields")" "yuv420p bt709"
  [[ $(probe sdr.webm v "$fields") != *smpte2084* ]]
  near "$(brightness sdr.webm)" "$(brightness sdr.mp4)"
}

test_fields_and_pixel_shape_are_kept() {
  for order in 1 0; do
    clip "$order.ts" -aspect 16:9 -flags +ilme+ildct -top "$order" -c:v mpeg2video -s 64x72
    for out in "$order"-out.{mp4,mkv}; do
      "$program" "$order.ts" "$out"
      same "$(probe "$out" v frame=interlaced_frame,top_field_first | cut -c 1-3)" "1 $order"
      same "$(probe "$out" v stream=sample_aspect_ratio)" 2:1
    done
  done
  "$program" 1.ts -o out.webm -o out.png
  same "$(shape out.webm)" "64 72 10"
  same "$(shape out.png)" "128 72 1"
}

test_largest_video_is_taken() {
  clip in.mkv -filter_complex 'split[a][b];[a]scale=16:12[small]' -map '[small]' -map '[b]'
  "$program" in.mkv out.mkv
  same "$(shape out.mkv)" "64 48 10"
}

run_tests
