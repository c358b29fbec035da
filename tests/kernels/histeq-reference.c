/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* histeq against the textbook, written out plainly, and against its own twins. */
#include "tests/support/rig.h"

#include <math.h>

#define TEXTBOOK "stretch=false max-gain=0 smoothing=0"

static Image *
reference_global (const Image *in)
{
  Image *out = image_copy (in);
  int pixels = in->width[0] * in->height[0], below[256] = {}, darkest = 255;

  for (int i = 0; i < pixels; i++) {
    below[in->samples[0][i]]++;
    darkest = MIN (darkest, in->samples[0][i]);
  }
  for (int level = 1; level < 256; level++)
    below[level] += below[level - 1];
  for (int i = 0; i < pixels && below[darkest] < pixels; i++)
    out->samples[0][i] = (int) lrintf ((float) (below[in->samples[0][i]] - below[darkest]) *
        (255.0f / (float) (pixels - below[darkest])));
  return out;
}

static void
reference_tile (const Image *in, GstVideoRectangle tile, double clip_limit, int *table)
{
  int pixels = tile.w * tile.h, counts[256] = {}, clipped = 0, sum = 0;
  int limit = clip_limit > 0 ? MAX ((int) (clip_limit * pixels / 256), 1) : pixels;

  for (int i = 0; i < pixels; i++) {
    int *count = &counts[*image_at (in, 0, tile.x + i % tile.w, tile.y + i / tile.w)];

    *(*count < limit ? count : &clipped) += 1;
  }
  for (int level = 0, left = clipped % 256; left > 0; level += 256 / (clipped % 256), left--)
    counts[level]++;
  for (int level = 0; level < 256; level++) {
    sum += counts[level] + clipped / 256;
    table[level] = (int) lrintf ((float) sum * (255.0f / (float) pixels));
  }
}

static Image *
reference_clahe (const Image *in, double clip_limit, int columns, int rows)
{
  g_autofree int *tables = g_new (int, (gsize) columns * rows * 256);
  int width = in->width[0], height = in->height[0];
  Image *out = image_copy (in);

  for (int i = 0; i < columns * rows; i++) {
    int x = width * (i % columns) / columns, y = height * (i / columns) / rows;
    GstVideoRectangle tile = { x, y, width * (i % columns + 1) / columns - x,
      height * (i / columns + 1) / rows - y };

    reference_tile (in, tile, clip_limit, &tables[(gsize) i * 256]);
  }
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      double u = (double) x * columns / width - 0.5, v = (double) y * rows / height - 0.5, sum = 0;

      for (int row = (int) floor (v); row <= floor (v) + 1; row++)
        for (int column = (int) floor (u); column <= floor (u) + 1; column++) {
          int tile = CLAMP (row, 0, rows - 1) * columns + CLAMP (column, 0, columns - 1);

          sum += (1 - fabs (u - column)) * (1 - fabs (v - row)) *
              tables[tile * 256 + *image_at (in, 0, x, y)];
        }
      *image_at (out, 0, x, y) = (int) lround (sum);
    }
  return out;
}

enum {
  SCENE,
  NOISE,
  CONSTANT,
  TWO_LEVELS,
  DIM,
  N_CONTENTS
};

static Colour
paint_content (int x, int y, gconstpointer data)
{
  Colour scene = paint_scene (x, y, NULL);

  switch (*(const int *) data) {
    case SCENE:
      return scene;
    case NOISE:
      return (Colour){ 128 + 60 * noise_at (x, y, 1), 40 * noise_at (x, y, 2), 0 };
    case CONSTANT:
      return (Colour){ 77, 10, -20 };
    case TWO_LEVELS:
      return (Colour){ scene.luma > 120 ? 200 : 30, 0, 0 };
    default:
      return (Colour){ scene.luma / 6 + noise_at (x, y, 3), scene.cb / 6, scene.cr / 6 };
  }
}

static void
test_global (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", 701, 380);
  g_autoptr (Rig) rig = rig_new (info, "%shisteq mode=global %s " TEXTBOOK, backend,
      g_str_equal (backend, "cpu") ? "n-threads=1" : "");

  for (int content = 0; content < N_CONTENTS; content++) {
    g_autoptr (Image) in = image_paint (info, paint_content, &content);
    g_autoptr (Image) out = rig_process (rig, in);
    g_autoptr (Image) expected = reference_global (in);

    g_assert_cmpint (image_distance (out, expected), ==, 0);
  }
}

static void
test_clahe (const char *backend)
{
  static const struct {
    int width, height, columns, rows, clip_limit;
  } cases[] = { { 320, 184, 8, 8, 2 }, { 128, 126, 8, 8, 5 }, { 128, 96, 8, 16, 40 },
    { 128, 96, 16, 8, 0 }, { 97, 61, 1, 4, 2 }, { 64, 64, 1, 1, 5 }, { 4500, 9, 3, 2, 3 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    GstVideoInfo info = video_info ("GRAY8", cases[i].width, cases[i].height);
    g_autoptr (Rig) rig = rig_new (info, "%shisteq tiles-x=%d tiles-y=%d clip-limit=%d " TEXTBOOK,
        backend, cases[i].columns, cases[i].rows, cases[i].clip_limit);

    for (int content = 0; content < N_CONTENTS; content++) {
      g_autoptr (Image) in = image_paint (info, paint_content, &content);
      g_autoptr (Image) out = rig_process (rig, in);
      g_autoptr (Image) expected =
          reference_clahe (in, cases[i].clip_limit, cases[i].columns, cases[i].rows);

      g_assert_cmpint (image_distance (out, expected), <=, 1);
    }
  }
}

static void
test_classic_preset (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", 160, 90);
  g_autoptr (Rig) rig = rig_new (info, "%shisteq", backend);
  g_autoptr (Image) in = image_paint (info, paint_scene, NULL);
  g_autoptr (Image) expected = reference_global (in);

  g_assert_true (gst_preset_load_preset (GST_PRESET (rig->element), "classic"));
  g_autoptr (Image) out = rig_process (rig, in);

  g_assert_cmpint (image_distance (out, expected), ==, 0);
}

static void
assert_twins_agree (GstVideoInfo info, const char *settings)
{
  g_autoptr (Rig) cpu = rig_new (info, "cpuhisteq %s", settings);
  g_autoptr (Rig) cuda = rig_new (info, "cudahisteq %s", settings);

  for (int content = 0; content < N_CONTENTS; content++) {
    g_autoptr (Image) in = image_paint (info, paint_content, &content);
    g_autoptr (Image) expected = rig_process (cpu, in);
    g_autoptr (Image) out = rig_process (cuda, in);

    g_assert_cmpint (image_distance (out, expected), ==, 0);
  }
}

static void
test_twins (void)
{
  static const char *const settings[] = { "", "mode=global", "clip-limit=0 " TEXTBOOK,
    "clip-limit=2 " TEXTBOOK, "clip-limit=5", "clip-limit=40 mode=global" };

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    for (const char *const *format = all_formats; *format; format++)
      assert_twins_agree (video_info (*format, 131, 70), settings[i]);
}

/* Large enough that several blocks share a tile, and several threads the staging. */
static void
test_large_twins (void)
{
  assert_twins_agree (video_info ("NV12", 1920, 1080), "");
  assert_twins_agree (video_info ("P010_10LE", 1366, 768), "mode=global");
  assert_twins_agree (video_info ("UYVY", 642, 361), "tiles-x=2 tiles-y=1 roi=7,3,601,350");
  assert_twins_agree (video_info ("RGB", 641, 361), "mode=global " TEXTBOOK);
  assert_twins_agree (video_info ("GRAY8", 16384, 9), "mode=global");
  assert_twins_agree (video_info ("GRAY8", 9, 16384), "tiles-x=1 tiles-y=2 " TEXTBOOK);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/histeq/reference/global", test_global);
  test_add_twins ("/histeq/reference/clahe", test_clahe);
  test_add_twins ("/histeq/reference/classic-preset", test_classic_preset);
  test_add_gpu ("/histeq/twins/formats", test_twins);
  test_add_gpu ("/histeq/twins/large", test_large_twins);
  return test_run ();
}
