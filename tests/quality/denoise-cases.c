/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The ways in which denoisers are known to go wrong. */
#include "tests/support/denoise-clip.h"

#include "core/denoise/state.h"

#define WIDTH 66
#define HEIGHT 38

static const Clip noisy_clip = { .sigma = 10, .pan_x = 1.5 };

static Colour
paint_flat (int x, int y, gconstpointer data)
{
  return *(const Colour *) data;
}

static void
test_flat_frames (const char *backend, const char *format)
{
  static const Colour colours[] = { { 0 }, { 255 }, { 101, 17, -23 } };

  for (int side = 1; side < 40; side += 34) {
    GstVideoInfo info = video_info (format, side, side);
    g_autoptr (Rig) measuring = rig_new (info, "%swavelet", backend);
    g_autoptr (Rig) told = rig_new (info, "%swavelet sigma=4 sharpen=1", backend);

    for (int frame = 0; frame < 6; frame++) {
      g_autoptr (Image) in = image_paint (info, paint_flat, &colours[frame / 2]);
      g_autoptr (Image) out = rig_process (measuring, in);

      g_assert_cmpint (image_distance (out, in), ==, 0);
      if (frame % 2 == 0)
        rig_flush (told);
      g_autoptr (Image) told_out = rig_process (told, in);

      g_assert_cmpint (image_distance (told_out, in), ==, 0);
    }
  }
}

static void
test_zero_is_off (const char *backend, const char *format)
{
  static const char *const settings[] = { "strength=0", "sigma=0",
    "strength=0 post-messages=true" };
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
  g_autoptr (Image) clean = clip_frame (&noisy_clip, info, 0);
  g_autoptr (Image) in = clip_spoil (&noisy_clip, clean, 0);

  for (int i = 0; i < 3; i++) {
    g_autoptr (Rig) rig = rig_new (info, "%swavelet %s", backend, settings[i]);
    g_autoptr (Image) out = rig_process (rig, in);

    g_assert_cmpint (image_distance (out, in), ==, 0);
    if (i == 2)
      g_assert_cmpfloat (last_report (rig, "sigma"), >, 4);
  }
}

/* Moving bars of the most extreme legal values, which make the interpolator overshoot. */
static Image *
saturated_bars (GstVideoInfo info, int frame, int *low, int high[3])
{
  gboolean limited = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235;
  int shift = GST_VIDEO_INFO_COMP_DEPTH (&info, 0) - 8;
  Image *image = image_new (info);

  *low = limited ? 16 << shift : 0;
  for (int c = 0; c < MIN (image->components, 3); c++) {
    high[c] = limited ? (c ? 240 : 235) << shift : (256 << shift) - 1;
    for (int y = 0; y < image->height[c]; y++)
      for (int x = 0; x < image->width[c]; x++)
        *image_at (image, c, x, y) = (x + y / 2 + frame * 3 / 2) / (7 + c) % 2 ? high[c] : *low;
  }
  return image;
}

static void
test_nothing_wraps (const char *backend, const char *format)
{
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet sigma=12", backend);

  for (int frame = 0; frame < 3; frame++) {
    int low, high[3];
    g_autoptr (Image) in = saturated_bars (info, frame, &low, high);
    g_autoptr (Image) out = rig_process (rig, in);

    g_assert_cmpint (image_distance (out, in), <, high[0] / 3);
    for (int c = 0; c < MIN (out->components, 3); c++)
      for (int i = 0; i < out->width[c] * out->height[c]; i++)
        g_assert_cmpint (out->samples[c][i], ==, CLAMP (out->samples[c][i], low, high[c]));
  }
}

static void
test_last_frames (const char *backend)
{
  GstVideoInfo info = video_info ("I420", WIDTH, HEIGHT);
  g_autoptr (Image) in = clip_frame (&noisy_clip, info, 0);

  for (int count = 1; count <= 7; count = 2 * count + 1) {
    g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);

    for (int frame = 0; frame < count; frame++)
      rig_push (rig, in);
    g_assert_true (gst_harness_push_event (rig->harness, gst_event_new_eos ()));
    for (int frame = 0; frame < count; frame++) {
      g_autoptr (GstBuffer) buffer = gst_harness_pull (rig->harness);

      g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, frame * (GST_SECOND / 30));
    }
    g_assert_cmpuint (gst_harness_buffers_received (rig->harness), ==, count);
  }
}

static void
test_no_trail (const char *backend)
{
  static const int brightnesses[] = { 230, 150 };
  GstVideoInfo info = video_info ("GRAY8", 192, 96);
  Clip clip = { .sigma = 15 };

  for (int i = 0; i < 2; i++) {
    g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
    g_autoptr (Rig) flat_rig = rig_new (info, "%swavelet temporal=0", backend);
    double lead = 0;

    for (int frame = 0; frame < 16; frame++) {
      g_autoptr (Image) clean = clip_frame (&clip, info, 0);
      Box trail = { 8 * frame - 13, 30, 16, 32 };

      image_fill (clean, (Box){ 8 * frame + 3, 30, 32, 32 }, brightnesses[i]);
      g_autoptr (Image) in = clip_spoil (&clip, clean, frame);
      g_autoptr (Image) out = rig_process (rig, in);
      g_autoptr (Image) flat = rig_process (flat_rig, in);

      if (frame >= 6)
        lead += (psnr (out, clean, 0, &trail) - psnr (flat, clean, 0, &trail)) / 10;
    }
    g_test_message ("%.2f dB ahead of 2D", lead);
    g_assert_cmpfloat (lead, >, -0.75);
  }
}

static void
test_scene_cut (const char *backend, const char *format)
{
  GstVideoInfo info = video_info (format, 96, 64);
  Clip before = { .sigma = 10 }, after = { .sigma = 10, .scene = 3 };
  g_autoptr (Rig) rig = rig_new (info, "%swavelet post-messages=true", backend);
  g_autoptr (Rig) fresh = rig_new (info, "%swavelet temporal=0", backend);
  g_autoptr (Image) expected = clip_play (&after, fresh, 3, 3);
  g_autoptr (Image) clean = clip_frame (&after, info, 3);

  image_free (clip_play (&before, rig, 0, 2));
  g_assert_false (last_report (rig, "scene-cut"));
  g_autoptr (Image) out = clip_play (&after, rig, 3, 3);

  g_assert_true (last_report (rig, "scene-cut"));
  for (int c = 0; c < MIN (out->components, 3); c++)
    g_assert_cmpfloat (psnr (out, clean, c, NULL), >, psnr (expected, clean, c, NULL) - 0.3);
}

static void
test_flush_and_discont (const char *backend, const char *format)
{
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  g_autoptr (Image) first = clip_play (&noisy_clip, rig, 0, 2);

  rig_flush (rig);
  g_autoptr (Image) again = clip_play (&noisy_clip, rig, 0, 2);

  g_assert_cmpint (image_distance (again, first), ==, 0);

  /* A leaky queue marks the frame after those that it has dropped. The past still fits it. */
  g_autoptr (Rig) unmarked = rig_new (info, "%swavelet", backend);

  image_free (clip_play (&noisy_clip, unmarked, 0, 2));

  g_autoptr (Image) expected = rig_process (unmarked, first);
  GstBuffer *buffer = rig_buffer (rig, first);

  GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_DISCONT);
  g_assert_cmpint (gst_harness_push (rig->harness, buffer), ==, GST_FLOW_OK);
  g_autoptr (Image) out = rig_pull (rig);

  g_assert_cmpint (image_distance (out, expected), ==, 0);
}

static void
copy_odd_rows (const Image *from, Image *to)
{
  for (int c = 0; c < to->components; c++)
    for (int y = 1; y < to->height[c]; y += 2)
      for (int x = 0; x < to->width[c]; x++)
        *image_at (to, c, x, y) = *image_at (from, c, x, y);
}

static void
test_fields_stay_apart (const char *backend, const char *format)
{
  GstVideoInfo info = interlaced_info (format, WIDTH, 72);
  Clip other_clip = { .scene = 2, .sigma = 20 };
  g_autoptr (Image) other = clip_frame (&other_clip, info, 0);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  g_autoptr (Rig) mixed_rig = rig_new (info, "%swavelet", backend);

  for (int frame = 0; frame < 2; frame++) {
    g_autoptr (Image) clean = clip_frame (&noisy_clip, info, frame);
    g_autoptr (Image) in = clip_spoil (&noisy_clip, clean, frame);
    g_autoptr (Image) out = rig_process (rig, in);

    g_assert_cmpfloat (psnr (out, clean, 0, NULL), >, 28.1 + 2);
    copy_odd_rows (other, in);
    g_autoptr (Image) mixed = rig_process (mixed_rig, in);

    copy_odd_rows (out, mixed);
    g_assert_cmpint (image_distance (mixed, out), ==, 0);
  }
}

/* A lone progressive frame stays with the fields around it, but a long run of them does not. */
static void
test_mixed_scan (const char *backend)
{
  static const struct {
    int frames, flagged_every; /* 0 for never */
    gboolean as_fields;
  } spells[] = { { 3, 0, FALSE }, { 5, 2, TRUE }, { 59, 0, TRUE }, { 3, 0, FALSE } };
  GstVideoInfo mixed = video_info ("I420", WIDTH, 72);
  g_autoptr (Rig) plain = NULL;

  mixed.interlace_mode = GST_VIDEO_INTERLACE_MODE_MIXED;

  g_autoptr (Rig) rig = rig_new (mixed, "%swavelet", backend);
  g_autoptr (Image) clean = clip_frame (&noisy_clip, mixed, 0);

  for (gsize i = 0; i < G_N_ELEMENTS (spells); i++) {
    if (i == 0 || spells[i].as_fields != spells[i - 1].as_fields) {
      g_clear_pointer (&plain, rig_free);
      plain = rig_new ((spells[i].as_fields ? interlaced_info : video_info) ("I420", WIDTH, 72),
          "%swavelet", backend);
      plain->frames = rig->frames;
    }
    for (int frame = 0; frame < spells[i].frames; frame++) {
      g_autoptr (Image) in = clip_spoil (&noisy_clip, clean, rig->frames);
      g_autoptr (Image) expected = rig_process (plain, in);
      GstBuffer *buffer = rig_buffer (rig, in);

      if (spells[i].flagged_every && frame % spells[i].flagged_every == 0)
        GST_BUFFER_FLAG_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
      g_assert_cmpint (gst_harness_push (rig->harness, buffer), ==, GST_FLOW_OK);
      g_autoptr (Image) out = rig_pull (rig);

      g_assert_cmpint (image_distance (out, expected), ==, 0);
    }
  }
}

static Image *
scaled_copy (const Image *image, int multiplier, int divisor)
{
  Image *copy = image_copy (image);

  for (int i = 0; i < copy->width[0] * copy->height[0]; i++)
    copy->samples[0][i] = copy->samples[0][i] / divisor * multiplier;
  return copy;
}

static void
test_bits_at_either_end (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY16_LE", 128, 96);
  Clip clip = { .sigma = 12, .kind = NOISE_SHOT, .pan_x = 0.7 };

  for (int spare = 4; spare <= 64; spare *= 4) {
    g_autoptr (Rig) low_rig = rig_new (info, "%swavelet", backend);
    g_autoptr (Rig) high_rig = rig_new (info, "%swavelet", backend);

    for (int frame = 0; frame < 5; frame++) {
      g_autoptr (Image) clean = clip_frame (&clip, info, frame);
      g_autoptr (Image) noisy = clip_spoil (&clip, clean, frame);
      g_autoptr (Image) low = scaled_copy (noisy, 1, spare);
      g_autoptr (Image) high = scaled_copy (noisy, spare, spare);
      g_autoptr (Image) low_out = rig_process (low_rig, low);
      g_autoptr (Image) high_out = rig_process (high_rig, high);
      g_autoptr (Image) raised = scaled_copy (low_out, spare, 1);

      g_assert_cmpint (image_distance (raised, high_out), <=, 2 * 257);
      g_assert_cmpfloat (psnr (raised, clean, 0, NULL), >, psnr (noisy, clean, 0, NULL) + 3);
    }
  }
}

/* A stuck pixel or one white frame must not change how 12 bits at the bottom of a word are seen. */
static void
test_white_is_forgotten (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY16_LE", 320, 240);
  Clip clip = { .sigma = 12, .kind = NOISE_SHOT };
  g_autoptr (Image) clean = clip_frame (&clip, info, 0);
  g_autoptr (Image) truth = scaled_copy (clean, 1, 16);
  const Box rest = { 32, 32, 288, 208 }, whites[] = { {}, { 3, 3, 1, 1 }, { 0, 0, 320, 240 } };
  double undisturbed = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (whites); i++) {
    g_autoptr (Rig) rig = rig_new (info, "%swavelet temporal=0", backend);
    double quality = 0;

    for (int frame = 0; frame < 4; frame++) {
      g_autoptr (Image) noisy = clip_spoil (&clip, clean, frame);
      g_autoptr (Image) in = scaled_copy (noisy, 1, 16);

      if (frame == 1 || whites[i].width == 1)
        image_fill (in, whites[i], 65535);
      g_autoptr (Image) out = rig_process (rig, in);

      quality = psnr (out, truth, 0, &rest);
    }
    undisturbed = i ? undisturbed : quality;
    g_assert_cmpfloat_with_epsilon (quality, undisturbed, 0.15);
  }
}

/* A thermal core: a few hundred counts of scene, and noise far below one 8-bit level. */
static void
test_narrow_band (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY16_LE", 128, 96);
  Clip clip = { .sigma = 4.0 / 257 };
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  g_autoptr (Image) wide = clip_frame (&clip, info, 0);
  g_autoptr (Image) clean = scaled_copy (wide, 1, 257);

  for (int i = 0; i < info.width * info.height; i++)
    clean->samples[0][i] += 30000;
  for (int frame = 0; frame < 12; frame++) {
    g_autoptr (Image) in = clip_spoil (&clip, clean, frame);
    g_autoptr (Image) out = rig_process (rig, in);

    if (frame == 11)
      g_assert_cmpfloat (psnr (out, clean, 0, NULL), >, psnr (in, clean, 0, NULL) + 9);
  }
}

static void
test_instances (const char *backend)
{
  static const char *const settings[] = { "", "temporal=0", "sharpen=1 levels=4", "strength=0.5" };
  GstVideoInfo info = video_info ("NV12", WIDTH, HEIGHT);
  Rig *rigs[4];

  for (int i = 0; i < 4; i++)
    rigs[i] = rig_new (info, "%swavelet %s", backend, settings[i]);
  for (int turn = 0; turn < 4 * 3; turn++)
    image_free (clip_play (&(Clip){ turn % 4, .sigma = 9 }, rigs[turn % 4], turn / 4, turn / 4));
  for (int i = 0; i < 4; i++) {
    Clip clip = { i, .sigma = 9 };
    g_autoptr (Rig) solo = rig_new (info, "%swavelet %s", backend, settings[i]);
    g_autoptr (Image) expected = clip_play (&clip, solo, 0, 3);
    g_autoptr (Image) out = clip_play (&clip, rigs[i], 3, 3);

    g_assert_cmpint (image_distance (out, expected), ==, 0);
    rig_free (rigs[i]);
  }
}

static void
test_temporal_changes_while_playing (const char *backend)
{
  GstVideoInfo info = video_info ("I420", 128, 96);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  double results[3];

  for (int i = 0; i < 3; i++) {
    g_object_set (rig->element, "temporal", i == 1 ? 0.0 : 1.0, NULL);
    g_autoptr (Image) out = clip_play (&noisy_clip, rig, 5 * i, 5 * i + 4);
    g_autoptr (Image) clean = clip_frame (&noisy_clip, info, 5 * i + 4);

    results[i] = psnr (out, clean, 0, NULL);
  }
  g_assert_cmpfloat (results[1], >, 28.1 + 4);
  g_assert_cmpfloat (MIN (results[0], results[2]), >, results[1] + 2);
}

/* All memory is taken when the stream starts; three full planes need the most. */
static void
test_memory (void)
{
  static const int sizes[][2] = { { 640, 360 }, { 1920, 1080 }, { 3840, 2160 } };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    EnhancePlane plane = { .width = sizes[i][0], .height = sizes[i][1], .depth = 16 };
    EnhanceArena arena = {};
    EnhanceSetup setup = { .in = { { plane, plane, plane }, 3 }, .arena = &arena };
    EnhanceDenoiser denoiser = {};
    double per_pixel;

    enhance_denoiser_open (&denoiser, &setup, NULL);
    per_pixel = (double) arena.used / plane.width / plane.height;
    g_test_message ("%.1f bytes per pixel", per_pixel);
    g_assert_cmpfloat (per_pixel, <=, 44);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_formats ("/denoise/flat-frames", test_flat_frames);
  test_add_formats ("/denoise/zero-is-off", test_zero_is_off);
  test_add_formats ("/denoise/nothing-wraps", test_nothing_wraps);
  test_add_twins ("/denoise/last-frames", test_last_frames);
  test_add_twins ("/denoise/no-trail", test_no_trail);
  test_add_formats ("/denoise/scene-cut", test_scene_cut);
  test_add_formats ("/denoise/flush-and-discont", test_flush_and_discont);
  test_add_formats ("/denoise/fields-stay-apart", test_fields_stay_apart);
  test_add_twins ("/denoise/mixed-scan", test_mixed_scan);
  test_add_twins ("/denoise/bits-at-either-end", test_bits_at_either_end);
  test_add_twins ("/denoise/white-is-forgotten", test_white_is_forgotten);
  test_add_twins ("/denoise/narrow-band", test_narrow_band);
  test_add_twins ("/denoise/instances", test_instances);
  test_add_twins ("/denoise/temporal-changes", test_temporal_changes_while_playing);
  g_test_add_func ("/denoise/memory", test_memory);
  return test_run ();
}
