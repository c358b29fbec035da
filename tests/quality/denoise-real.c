/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Noise as cameras and pipelines leave it, and clean pictures that resemble it. */
#include "tests/support/denoise-clip.h"

#include <math.h>

#define WIDTH 256
#define HEIGHT 192

/* What is added to the luma at a place in a frame. */
typedef double (*Damage) (int x, int y, int frame);

typedef struct {
  Damage damage;
  int frame;
} Shot;

static Colour
paint_room (int x, int y, gconstpointer data)
{
  const Shot *shot = data;
  double doors = CLAMP (8 * sin (0.05 * x) * sin (0.04 * y + 1), -1, 1);

  return (Colour){ 90 + 25 * doors + 30 * sin (0.013 * (x + y)) +
        (shot ? shot->damage (x, y, shot->frame) : 0),
    10 * doors, 5 };
}

/* The dB that the defaults gain in frame @last. */
static double
gain (const char *backend, const char *format, Damage damage, int last)
{
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  g_autoptr (Image) clean = image_paint (info, paint_room, NULL);
  double gained = 0;

  for (int frame = 0; frame <= last; frame++) {
    g_autoptr (Image) in = image_paint (info, paint_room, &(Shot){ damage, frame });
    g_autoptr (Image) out = rig_process (rig, in);

    gained = psnr (out, clean, 0, NULL) - psnr (in, clean, 0, NULL);
  }
  g_test_message ("%s, frame %d: %.2f dB", format, last, gained);
  return gained;
}

static double
white (int x, int y, int frame)
{
  return 6 * noise_at (x, y, frame);
}

static double
upscaled (int x, int y, int frame)
{
  return (white (x / 2, y / 2, frame) + white ((x + 1) / 2, y / 2, frame) +
             white (x / 2, (y + 1) / 2, frame) + white ((x + 1) / 2, (y + 1) / 2, frame)) /
      4;
}

static double
shaded (int x, int y, int frame)
{
  return white (x, y, frame) * (0.5 + 1.5 * x / WIDTH);
}

/* A codec keeps the coarse part of the noise, and renews few blocks in each frame. */
static double
skipped (int x, int y, int frame)
{
  int age = (frame + x / 16 + 2 * (y / 16)) / 5;

  return (white (x / 4, y / 4, age) + white (x / 8, y / 8, age + 99)) / 7;
}

static void
test_kinds_of_noise (const char *backend)
{
  g_assert_cmpfloat (gain (backend, "I420", upscaled, 0), >, 4);
  g_assert_cmpfloat (gain (backend, "BGRx", upscaled, 0), >, 4);
  g_assert_cmpfloat (gain (backend, "I420", upscaled, 9), >, 11);
  g_assert_cmpfloat (gain (backend, "I420", shaded, 9), >, 14);
  g_assert_cmpfloat (gain (backend, "I420", skipped, 9), >, 1);
}

static Colour
paint_enlarged_chroma (int x, int y, gconstpointer frame)
{
  Colour colour = paint_room (x, y, NULL);

  colour.cb += 10 * noise_at (x / 2, y / 2, *(const int *) frame + 100);
  colour.cr += 10 * noise_at (x / 2, y / 2, *(const int *) frame + 200);
  colour.luma += 10 * noise_at (x, y, *(const int *) frame);
  return colour;
}

static void
test_rgb_from_420 (const char *backend)
{
  GstVideoInfo info = video_info ("BGRx", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  g_autoptr (Image) clean = image_paint (info, paint_room, NULL);
  double quality = 0;

  for (int frame = 0; frame < 10; frame++) {
    g_autoptr (Image) in = image_paint (info, paint_enlarged_chroma, &frame);
    g_autoptr (Image) out = rig_process (rig, in);

    quality = psnr (out, clean, 2, NULL);
  }
  g_assert_cmpfloat (quality, >, 39);
}

static double
struck (int x, int y, int frame)
{
  return white (x, y, frame) + (x < WIDTH * 3 / 4 && noise_at (y, x, frame) > 2.7 ? 120 : 0);
}

static double
flickering (int x, int y, int frame)
{
  return white (x, y, frame) + (frame < 9 ? 5 * sin (2.1 * frame + 0.03 * y) : 0);
}

static void
test_stays_on (const char *backend)
{
  static const Damage damages[] = { white, struck, flickering };
  const GstVideoInfo info = video_info ("I420", WIDTH, HEIGHT);
  const Box rest = { WIDTH * 3 / 4 + 16, 0, WIDTH / 4 - 16, HEIGHT };
  g_autoptr (Image) clean = image_paint (info, paint_room, NULL);
  double qualities[G_N_ELEMENTS (damages)];

  for (gsize i = 0; i < G_N_ELEMENTS (damages); i++) {
    g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);

    for (int frame = 0; frame < 10; frame++) {
      g_autoptr (Image) in = image_paint (info, paint_room, &(Shot){ damages[i], frame });
      g_autoptr (Image) out = rig_process (rig, in);

      qualities[i] = psnr (out, clean, 0, &rest);
    }
    g_test_message ("%.2f dB", qualities[i]);
    g_assert_cmpfloat (qualities[i], >, qualities[0] - 4);
  }
}

/* Letters of 5x7 dots, made of strokes. */
static gboolean
has_ink (int x, int y)
{
  int column = x % 7, row = y % 12, stroke = column % 4 == 0 ? column + row / 4 : 8 + row;

  return column < 5 && row < 7 && (column % 4 == 0 || row % 3 == 0) &&
      noise_at (x / 7, y / 12, stroke) > 0;
}

static Colour
paint_page (int x, int y, gconstpointer data)
{
  return (Colour){ has_ink (x, y) ? 20 : 240 };
}

static Colour
paint_slide (int x, int y, gconstpointer data)
{
  return y / 36 % 3 == 1 && x < 180 && has_ink (x / 3, y / 3) ? (Colour){ 180, -40, 20 }
                                                              : (Colour){ 30 };
}

static Colour
paint_rings (int x, int y, gconstpointer data)
{
  return (Colour){ 128 + 100 * sin (0.8 * hypot (x - 100, y - 80)) };
}

static void
test_graphics_stay (const char *backend)
{
  static const Painter painters[] = { paint_page, paint_slide, paint_rings };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (painters); i++) {
    GstVideoInfo info = video_info (i % 2 ? "BGRx" : "I420", WIDTH, HEIGHT);
    g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
    g_autoptr (Image) in = image_paint (info, painters[i / 2], NULL);

    for (int frame = 0; frame < 3; frame++) {
      g_autoptr (Image) out = rig_process (rig, in);

      g_assert_cmpfloat (psnr (out, in, 0, NULL), >, 50);
    }
  }
}

/* Letters of slanting strokes a pixel wide, which the motion search cannot follow exactly. */
static Colour
paint_terminal (int x, int y, gconstpointer frame)
{
  int down = y + 100 - 3 * *(const int *) frame;
  gboolean inked = FALSE;

  for (int stroke = 0; stroke < 6; stroke += 3) {
    double angle = 3 * noise_at (x / 8, down / 14, stroke);

    inked |= fabs ((x % 8 - 3.5) * cos (angle) + (down % 14 - 5) * sin (angle) +
                 noise_at (x / 8, down / 14, stroke + 1)) < 0.5;
  }
  return (Colour){ inked && down % 14 < 11 ? 190 : 16 };
}

static void
test_scrolling_text_stays (const char *backend)
{
  GstVideoInfo info = video_info ("I420", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);

  for (int frame = 0; frame < 6; frame++) {
    g_autoptr (Image) in = image_paint (info, paint_terminal, &frame);
    g_autoptr (Image) out = rig_process (rig, in);

    g_assert_cmpfloat (psnr (out, in, 0, NULL), >, 50);
  }
}

static Colour
paint_blinds (int x, int y, gconstpointer data)
{
  return (Colour){ 128 + 60 * sin (1.9 * (y + 0.2 * x)) };
}

static void
test_blinds_stay (const char *backend)
{
  GstVideoInfo info = video_info ("BGRx", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  g_autoptr (Image) in = image_paint (info, paint_blinds, NULL);
  g_autoptr (Image) out = rig_process (rig, in);

  g_assert_cmpfloat (psnr (out, in, 0, NULL), >, 35);
}

#define STAR_SPACING 32
#define STAR_HEIGHT 18

static Colour
paint_sky (int x, int y, gconstpointer frame)
{
  int across = (x + y / STAR_SPACING * 5) % STAR_SPACING - 16, down = y % STAR_SPACING - 16;

  return (Colour){ 40 + STAR_HEIGHT * exp (-0.5 * (across * across + down * down)) +
    white (x, y, *(const int *) frame) };
}

/* In an empty sky the motion search has only noise to follow, and must not. */
static void
test_stars_stay (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", WIDTH, HEIGHT / 2);
  g_autoptr (Rig) rig = rig_new (info, "%swavelet", backend);
  double heights = 0, stars = 0;

  for (int frame = 0; frame < 50; frame++) {
    g_autoptr (Image) in = image_paint (info, paint_sky, &frame);
    g_autoptr (Image) out = rig_process (rig, in);

    for (int y = 16; frame >= 40 && y < info.height; y += STAR_SPACING)
      for (int x = 16 - y / STAR_SPACING * 5; x < WIDTH; x += STAR_SPACING, stars++)
        heights += *image_at (out, 0, x, y) - 40;
  }
  g_assert_cmpfloat (heights / stars, >, 0.7 * STAR_HEIGHT);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/denoise/real/kinds-of-noise", test_kinds_of_noise);
  test_add_twins ("/denoise/real/rgb-from-420", test_rgb_from_420);
  test_add_twins ("/denoise/real/stays-on", test_stays_on);
  test_add_twins ("/denoise/real/graphics-stay", test_graphics_stay);
  test_add_twins ("/denoise/real/scrolling-text-stays", test_scrolling_text_stays);
  test_add_twins ("/denoise/real/blinds-stay", test_blinds_stay);
  test_add_twins ("/denoise/real/stars-stay", test_stars_stay);
  return test_run ();
}
