/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How much noise goes, how well it is measured, and what the properties do. */
#include "tests/support/denoise-clip.h"

#include <gst/gstpreset.h>
#include <math.h>

#define WIDTH 192
#define HEIGHT 128

static GstVideoInfo
grey (void)
{
  return video_info ("GRAY8", WIDTH, HEIGHT);
}

/* The dB that @settings gain in frame @last. */
static double
gain (const char *backend, const char *settings, GstVideoInfo info, Clip clip, int last, int c)
{
  g_autoptr (Rig) rig = rig_new (info, "%swavelet %s", backend, settings);
  g_autoptr (Image) out = clip_play (&clip, rig, 0, last);
  g_autoptr (Image) clean = clip_frame (&clip, info, last);
  g_autoptr (Image) noisy = clip_spoil (&clip, clean, last);
  double gained = psnr (out, clean, c, NULL) - psnr (noisy, clean, c, NULL);

  g_test_message ("%s: %.2f dB", settings, gained);
  return gained;
}

static void
test_floors (const char *backend)
{
  static const struct {
    Clip clip;
    double flat, temporal; /* dB */
  } floors[] = {
    { { .sigma = 10 }, 6.5, 13.5 },
    { { .sigma = 25 }, 9.5, 15.5 },
    { { .sigma = 3 }, 3.3, 11 },
    { { .sigma = 16, .kind = NOISE_SHOT }, 6.8, 13.7 },
    { { .sigma = 8, .kind = NOISE_BLOTCHY }, 0.5, 9 },
    { { .sigma = 10, .pan_x = 2.5, .pan_y = -0.3 }, 6.5, 12 },
    { { .sigma = 10, .pan_x = -11.2, .pan_y = 4.6 }, 6.5, 10.2 },
    { { .sigma = 10, .turn = 0.008 }, 6.5, 11 },
    { { .sigma = 10, .zoom = 0.01 }, 6.5, 11.7 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (floors); i++) {
    g_assert_cmpfloat (
        gain (backend, "temporal=0", grey (), floors[i].clip, 1, 0), >, floors[i].flat);
    g_assert_cmpfloat (gain (backend, "", grey (), floors[i].clip, 11, 0), >, floors[i].temporal);
  }
}

static void
test_every_format (const char *backend, const char *format)
{
  GstVideoInfo info = video_info (format, 97, 67);
  Clip clip = { .sigma = 10, .pan_x = 1.5 };
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  g_autoptr (Image) out = clip_play (&clip, rig, 0, 4);
  g_autoptr (Image) clean = clip_frame (&clip, info, 4);

  for (int c = 0; c < MIN (out->components, 3); c++)
    g_assert_cmpfloat (psnr (out, clean, c, NULL), >, 28.1 + 7);
  if (out->components == 4)
    g_assert_cmpfloat (psnr (out, clean, 3, NULL), >, 150);
}

/* Half a pixel a frame is where an interpolator blurs or rings the most. */
static void
test_nothing_builds_up (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", 96, 64);
  Clip clip = { .sigma = 10, .pan_x = 0.5, .pan_y = 0.5 };

  g_assert_cmpfloat (gain (backend, "temporal=1", info, clip, 150, 0), >,
      gain (backend, "", info, clip, 15, 0) - 0.7);
}

static void
test_clean_is_left_alone (const char *backend)
{
  for (int temporal = 0; temporal < 2; temporal++) {
    Clip clip = { .pan_x = 1.3 };
    g_autoptr (Rig) rig = rig_new (grey (), "%swavelet temporal=%d", backend, temporal);
    g_autoptr (Image) out = clip_play (&clip, rig, 0, 4);
    g_autoptr (Image) clean = clip_frame (&clip, grey (), 4);

    g_assert_cmpfloat (psnr (out, clean, 0, NULL), >, 52);
  }
}

/* Half a pixel further on in each frame. */
static Colour
paint_gravel (int x, int y, gconstpointer frame)
{
  static const double lens[] = { 0.2, 0.6, 1, 1, 0.6, 0.2 };
  double sum = 0;

  for (int i = 0; i < 36; i++)
    sum += lens[i % 6] * lens[i / 6] *
        noise_at (2 * x + i % 6 + *(const int *) frame, 2 * y + i / 6, 0);
  return (Colour){ 128 + 10 * sum };
}

static void
test_texture_is_not_noise (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", 96, 64);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);

  for (int frame = 0; frame < 6; frame++) {
    g_autoptr (Image) in = image_paint (info, paint_gravel, &frame);
    g_autoptr (Image) out = rig_process (rig, in);

    /* In the first frame, nothing tells it from noise. */
    if (frame > 0)
      g_assert_cmpfloat (psnr (out, in, 0, NULL), >, 50);
  }
}

static void
test_follows_the_gain (const char *backend)
{
  static const double sigmas[] = { 4, 12, 3 };
  g_autoptr (Rig) rig =
      rig_new (video_info ("Y444", WIDTH, HEIGHT), "%swavelet post-messages=true", backend);

  for (int i = 0; i < 3; i++) {
    Clip clip = { .sigma = sigmas[i] };

    image_free (clip_play (&clip, rig, 10 * i, 10 * i + 3));
    g_assert_cmpfloat_with_epsilon (last_report (rig, "sigma-cr"), sigmas[i], 0.15 * sigmas[i]);
    image_free (clip_play (&clip, rig, 10 * i + 4, 10 * i + 4));

    double before = last_report (rig, "sigma");

    image_free (clip_play (&clip, rig, 10 * i + 5, 10 * i + 5));
    g_assert_cmpfloat_with_epsilon (before, sigmas[i], 0.15 * sigmas[i]);
    g_assert_cmpfloat_with_epsilon (last_report (rig, "sigma"), before, 0.03 * before);
  }
}

static void
add_bars (Image *image)
{
  image_fill (image, (Box){ 0, 0, WIDTH, 27 }, 0);
  image_fill (image, (Box){ 0, HEIGHT - 27, WIDTH, 27 }, 0);
}

static void
add_glare (Image *image)
{
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH / 2; x++)
      *image_at (image, 0, x, y) = MIN (*image_at (image, 0, x, y) / 4 + 222, 255);
}

static void
add_overlay (Image *image)
{
  for (int y = 0; y < HEIGHT / 2; y++)
    for (int x = 0; x < WIDTH; x++)
      *image_at (image, 0, x, y) = 60 + x / 2 + (x + y) % 2;
}

static void
test_is_not_fooled (const char *backend)
{
  static void (*const changes[]) (Image *) = { add_bars, add_glare, add_overlay };
  Clip clip = { .sigma = 10 };
  Box rest = { WIDTH / 2 + 8, HEIGHT / 2 + 4, WIDTH / 2 - 8, 28 };
  g_autoptr (Image) clean = clip_frame (&clip, grey (), 0);
  g_autoptr (Rig) plain = rig_new (grey (), "%swavelet", backend);
  g_autoptr (Image) undisturbed = clip_play (&clip, plain, 0, 9);

  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++) {
    g_autoptr (Rig) rig = rig_new (grey (), "%swavelet", backend);

    for (int frame = 0; frame < 10; frame++) {
      g_autoptr (Image) in = clip_spoil (&clip, clean, frame);

      changes[i](in);
      g_autoptr (Image) out = rig_process (rig, in);

      if (frame == 9)
        g_assert_cmpfloat (psnr (out, clean, 0, &rest), >, psnr (undisturbed, clean, 0, &rest) - 1);
    }
  }
}

/* As after videorate, and later with a clock drawn on top. A repeat must count neither as clean nor
 * as a second look. */
static void
test_repeated_frames (const char *backend)
{
  Clip clip = { .sigma = 10 };
  g_autoptr (Image) clean = clip_frame (&clip, grey (), 0);
  g_autoptr (Rig) once = rig_new (grey (), "%swavelet", backend);
  g_autoptr (Rig) rig = rig_new (grey (), "%swavelet post-messages=true", backend);

  for (int frame = 0; frame < 6; frame++) {
    g_autoptr (Image) in = clip_spoil (&clip, clean, frame);
    g_autoptr (Image) expected = rig_process (once, in);

    for (int repeat = 0; repeat < 4; repeat++) {
      *image_at (in, 0, 5, 5) += frame > 2;
      g_autoptr (Image) out = rig_process (rig, in);

      g_assert_cmpfloat_with_epsilon (
          psnr (out, clean, 0, NULL), psnr (expected, clean, 0, NULL), 0.3);
      g_assert_cmpfloat_with_epsilon (last_report (rig, "sigma"), 10, 1);
    }
  }
}

static void
test_strength (const char *backend)
{
  GstVideoInfo info = video_info ("Y444", 96, 64);
  Clip clip = { .sigma = 10 };
  double little = gain (backend, "strength=0.2", info, clip, 5, 0);
  double half = gain (backend, "strength=0.5", info, clip, 5, 0);
  double full = gain (backend, "", info, clip, 5, 0);

  g_assert_cmpfloat (little, >, 1);
  g_assert_cmpfloat (half, >, little + 2);
  g_assert_cmpfloat (full, >, half + 1);
  g_assert_cmpfloat (gain (backend, "temporal=0.3", info, clip, 5, 0), <, full - 0.5);
  g_assert_cmpfloat (gain (backend, "sigma=2", info, clip, 5, 0), <, 1);
  g_assert_cmpfloat_with_epsilon (gain (backend, "chroma-strength=0", info, clip, 5, 0), full, 0.1);
  g_assert_cmpfloat (gain (backend, "chroma-strength=0", info, clip, 5, 1), ==, 0);
}

static Colour
paint_soft_edge (int x, int y, gconstpointer data)
{
  return (Colour){ 128 + 60 * tanh ((x - WIDTH / 2.0 + 0.5) / 2) };
}

static void
test_sharpen (const char *backend)
{
  Clip clip = { .sigma = 3 };
  Box flat = { 0, 0, WIDTH / 3, HEIGHT };
  g_autoptr (Image) clean = image_paint (grey (), paint_soft_edge, NULL);
  g_autoptr (Image) in = clip_spoil (&clip, clean, 0);
  g_autoptr (Rig) plain_rig = rig_new (grey (), "%swavelet", backend);
  g_autoptr (Rig) sharp_rig = rig_new (grey (), "%swavelet sharpen=2", backend);
  g_autoptr (Image) plain = rig_process (plain_rig, in);
  g_autoptr (Image) sharp = rig_process (sharp_rig, in);

  g_assert_cmpfloat (image_mean_luma (sharp, WIDTH / 2 + 1, 0, 1, HEIGHT), >,
      image_mean_luma (plain, WIDTH / 2 + 1, 0, 1, HEIGHT) + 6);
  for (int x = 0; x < WIDTH; x++)
    g_assert_cmpfloat_with_epsilon (image_mean_luma (sharp, x, 0, 1, HEIGHT), 128, 60 + 1.5);
  g_assert_cmpfloat (psnr (sharp, clean, 0, &flat), >, psnr (plain, clean, 0, &flat) - 0.5);
}

static void
test_presets (const char *backend)
{
  static const char *const names[] = { "light", "strong", "low-light" };
  Clip clip = { .sigma = 10 };
  g_autoptr (Image) flat = image_new (grey ());
  double last = 28.1 + 6;

  image_fill (flat, (Box){ 0, 0, WIDTH, HEIGHT }, 60);
  for (int i = 0; i < 3; i++) {
    g_autoptr (Rig) rig = rig_new (grey (), "%swavelet", backend);
    double smoothness = 0;

    g_assert_true (gst_preset_load_preset (GST_PRESET (rig->element), names[i]));
    for (int frame = 0; frame < 4; frame++) {
      g_autoptr (Image) in = clip_spoil (&clip, flat, frame);
      g_autoptr (Image) out = rig_process (rig, in);

      smoothness = psnr (out, flat, 0, NULL);
    }
    g_assert_cmpfloat (smoothness, >, last);
    last = i == 0 ? smoothness + 6 : last;
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/denoise/floors", test_floors);
  test_add_formats ("/denoise/every-format", test_every_format);
  test_add_twins ("/denoise/nothing-builds-up", test_nothing_builds_up);
  test_add_twins ("/denoise/clean", test_clean_is_left_alone);
  test_add_twins ("/denoise/noise/texture", test_texture_is_not_noise);
  test_add_twins ("/denoise/noise/follows-the-gain", test_follows_the_gain);
  test_add_twins ("/denoise/noise/not-fooled", test_is_not_fooled);
  test_add_twins ("/denoise/noise/repeated-frames", test_repeated_frames);
  test_add_twins ("/denoise/strength", test_strength);
  test_add_twins ("/denoise/sharpen", test_sharpen);
  test_add_twins ("/denoise/presets", test_presets);
  return test_run ();
}
