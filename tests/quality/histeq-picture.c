/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What histeq makes of one picture, in every format. */
#include "tests/support/histeq-scene.h"

#include <math.h>

/* A clip-limit spreads the occupied range over all that the rest of the range can spare. */
static void
test_clip_limit_spreads (const char *backend, const char *format)
{
  static const Exposure scenes[] = { { 0.2, 0, 0 }, { 0.25, 150, 0 } };

  for (gsize i = 0; i < G_N_ELEMENTS (scenes); i++) {
    Statistics out = measure_equalised (backend, "clip-limit=1", format, scenes[i]);

    g_assert_cmpfloat (out.high - out.low, >, 170);
    g_assert_cmpfloat_with_epsilon (out.mean, 125, 35);
  }
}

static void
test_capped_lens (const char *backend, const char *format)
{
  Statistics out = measure_equalised (backend, "", format, (Exposure){ 0, 3, 1.1 });

  g_assert_cmpfloat (out.mean, <, 40);
  g_assert_cmpfloat (out.deviation, <, 10);
  g_assert_cmpfloat (out.colour, <, 0.01);
  out = measure_equalised (backend, "", format, (Exposure){ 0, 18, 1.1 });
  g_assert_cmpfloat (out.mean, <, 50);
}

static void
test_constant_frames (const char *backend, const char *format)
{
  for (int level = 0; level <= 255; level += 51) {
    g_autoptr (Image) in = exposed (format, (Exposure){ 0, level, 0 });
    g_autoptr (Image) out = equalised (backend, "tiles-x=7", in);
    /* Curves have 15 bits. */
    int slack = GST_VIDEO_INFO_COMP_DEPTH (&in->info, 0) == 16 && level % 255 ? 2 : 0;

    g_assert_cmpint (image_distance (in, out), <=, slack);
    g_assert_cmpfloat (measure (out).high, ==, measure (out).low);
  }
}

static void
test_max_gain (const char *backend, const char *format)
{
  g_autoptr (Image) in = exposed (format, (Exposure){ 0.2, 0, 0 });
  g_autoptr (Image) out = equalised (backend, "mode=global clip-limit=40 max-gain=2", in);
  Statistics before = measure (in), after = measure (out);

  g_assert_cmpfloat_with_epsilon (
      (after.high - after.low) / (before.high - before.low), 1.94, 0.12);
}

static void
test_colour_follows (const char *backend, const char *format)
{
  g_autoptr (Image) lit = exposed (format, (Exposure){ 1, 0, 0 });
  g_autoptr (Image) dim = exposed (format, (Exposure){ 0.25, 0, 0 });
  g_autoptr (Image) out = equalised (backend, "", dim);
  double colour = measure (out).colour, paler[2];

  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    Colour a = image_colour (dim, i % WIDTH, i / WIDTH),
           b = image_colour (out, i % WIDTH, i / WIDTH);

    /* The distance from the line of the input's hue. */
    g_assert_cmpfloat (fabs (a.cb * b.cr - a.cr * b.cb), <=, hypot (a.cb, a.cr));
    g_assert_cmpfloat (a.cb * b.cb + a.cr * b.cr, >=, -1e-6);
  }
  g_assert_cmpfloat_with_epsilon (colour, measure (lit).colour, 0.25 * measure (lit).colour + 0.01);
  paler[0] = measure_equalised (backend, "saturation=0", format, (Exposure){ 0.25, 0, 0 }).colour;
  paler[1] = measure_equalised (backend, "saturation=0.5", format, (Exposure){ 0.25, 0, 0 }).colour;
  g_assert_cmpfloat (paler[0], <, 0.01);
  g_assert_cmpfloat_with_epsilon (paler[1], colour / 2, 0.06 * colour + 0.01);
}

static Colour
paint_bars (int x, int y, gconstpointer data)
{
  int bar = x / 20;
  double level = y < HEIGHT / 2 ? 255 : 90;
  double red = level * (bar & 1), green = level * (bar >> 1 & 1), blue = level * (bar >> 2 & 1);
  double luma = 0.2126 * red + 0.7152 * green + 0.0722 * blue;

  return (Colour){ luma, (blue - luma) / 1.8556, (red - luma) / 1.5748 };
}

static void
test_nothing_wraps (const char *backend, const char *format)
{
  g_autoptr (Image) in = image_paint (video_info (format, WIDTH, HEIGHT), paint_bars, NULL);
  g_autoptr (Image) out = equalised (backend, "mode=global saturation=4 clip-limit=40", in);

  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    Colour a = image_colour (in, i % WIDTH, i / WIDTH),
           b = image_colour (out, i % WIDTH, i / WIDTH);

    g_assert_cmpfloat_with_epsilon (b.luma, 127.5, 127.51);
    g_assert_cmpfloat (MAX (fabs (b.cb), fabs (b.cr)), <=, 128.01);
    g_assert_cmpfloat (MIN (a.cb * b.cb, a.cr * b.cr), >=, -1e-6);
  }
  if (in->components == 4)
    g_assert_cmpmem (in->samples[3], sizeof (int) * WIDTH * HEIGHT, out->samples[3],
        sizeof (int) * WIDTH * HEIGHT);
}

static void
test_strength_blends (const char *backend, const char *format)
{
  g_autoptr (Image) in = exposed (format, (Exposure){ 0.2, 0, 1 });
  g_autoptr (Image) none = equalised (backend, "strength=0 saturation=2", in);
  g_autoptr (Image) half = equalised (backend, "strength=0.5", in);
  g_autoptr (Image) full = equalised (backend, "", in);

  g_assert_cmpint (image_distance (in, none), ==, 0);
  g_assert_cmpfloat_with_epsilon (
      measure (half).mean, (measure (in).mean + measure (full).mean) / 2, 0.5);
}

static Colour
paint_with_surround (int x, int y, gconstpointer data)
{
  gboolean inside = x >= 40 && y >= 20 && y < 80;

  return inside ? paint_exposed (x, y, &(Exposure){ 0.3, 0, 0 })
                : (Colour){ *(const int *) data, 0, 0 };
}

/* The roi reaches past the right edge. */
static void
test_roi (const char *backend, const char *format)
{
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
  g_autoptr (Image) black = image_paint (info, paint_with_surround, &(int){});
  g_autoptr (Image) white = image_paint (info, paint_with_surround, &(int){ 255 });
  g_autoptr (Image) a = equalised (backend, "roi=40,20,5000,60", black);
  g_autoptr (Image) b = equalised (backend, "roi=\"40, 20, 120, 60\"", white);

  for (int y = 20; y < 80; y++)
    for (int x = 40; x < WIDTH; x++)
      g_assert_cmpfloat (image_colour (a, x, y).luma, ==, image_colour (b, x, y).luma);
  g_assert_cmpfloat (image_mean_luma (a, 40, 20, 120, 60), >, 100);
}

static Colour
paint_wall_beside_scene (int x, int y, gconstpointer data)
{
  return x < WIDTH / 2 ? paint_exposed (x, y, data) : (Colour){ 40, 0, 0 };
}

/* The curves of the roi's tiles do not run on across an even wall beside it. */
static void
test_roi_paints_no_stripes (const char *backend)
{
  static const char *const settings[] = { "", "clip-limit=4",
    "clip-limit=4 stretch=false max-gain=0" };
  g_autoptr (Image) in = image_paint (
      video_info ("GRAY8", WIDTH, HEIGHT), paint_wall_beside_scene, &(Exposure){ 0.3, 0, 0 });

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++) {
    g_autofree char *with_roi = g_strconcat ("roi=0,0,80,96 ", settings[i], NULL);
    g_autoptr (Image) out = equalised (backend, with_roi, in);
    Statistics wall = measure_part (out, (GstVideoRectangle){ 90, 0, WIDTH - 90, HEIGHT });

    g_assert_cmpfloat (wall.high, ==, wall.low);
    g_assert_cmpint (image_distance (in, out), >, 20);
  }
}

/* What a camera put above limited range's white stays apart. */
static void
test_superwhite (const char *backend)
{
  static const char *const formats[] = { "I420", "P010_10LE" };

  for (gsize f = 0; f < G_N_ELEMENTS (formats); f++) {
    g_autoptr (Image) in = exposed (formats[f], (Exposure){ 0.2, 0, 0 });
    int level = f ? 4 : 1;

    for (int x = 0; x < 20; x++)
      *image_at (in, 0, x, 0) = (235 + x) * level;
    g_autoptr (Image) out = equalised (backend, "", in);

    for (int x = 0; x < 20; x++)
      g_assert_cmpint (*image_at (out, 0, x, 0), ==, (235 + x) * level);
  }
}

static Colour
paint_hot_pixels (int x, int y, gconstpointer data)
{
  return (x * 7 + y * 131) % 257 == 0 ? (Colour){ 255, 0, 0 } : paint_exposed (x, y, data);
}

static void
test_hot_pixels (const char *backend, const char *format)
{
  Exposure dim = { 0.2, 0, 0 };
  g_autoptr (Image) hot = image_paint (video_info (format, WIDTH, HEIGHT), paint_hot_pixels, &dim);
  g_autoptr (Image) out = equalised (backend, "", hot);

  g_assert_cmpfloat_with_epsilon (
      measure (out).mean, measure_equalised (backend, "", format, dim).mean, 2);
}

static Colour
paint_fields (int x, int y, gconstpointer data)
{
  return (Colour){ y % 2 ? 100 : 60, 0, 0 };
}

/* Each field's chroma follows the gain of that field's luma. */
static void
test_fields (const char *backend)
{
  GstVideoInfo info = interlaced_info ("NV12", WIDTH, HEIGHT);
  g_autoptr (Image) in = image_paint (info, paint_fields, NULL);

  for (int i = 0; i < in->width[1] * in->height[1]; i++)
    in->samples[1][i] = 140;
  g_autoptr (Image) out = equalised (backend, "mode=global stretch=false max-gain=0", in);

  for (int y = 0; y < out->height[1]; y++) {
    double gain = (image_colour (out, 0, y).luma + 2) / (image_colour (in, 0, y).luma + 2);

    g_assert_cmpfloat_with_epsilon (*image_at (out, 1, 0, y), 128 + 12 * gain, 0.6);
  }
  g_assert_cmpint (*image_at (out, 1, 0, 0), !=, *image_at (out, 1, 0, 1));
}

static void
test_range_comes_from_caps (const char *backend)
{
  for (int full = 0; full <= 1; full++) {
    GstVideoInfo info = video_info ("I420", WIDTH, HEIGHT);

    info.colorimetry.range = full ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;
    g_autoptr (Image) in = image_paint (info, paint_exposed, &(Exposure){ 0.5, 40, 0 });
    g_autoptr (Image) out = equalised (backend, "mode=global stretch=false max-gain=0", in);

    g_assert_cmpfloat_with_epsilon (measure (out).low, 0, 0.01);
    g_assert_cmpfloat_with_epsilon (measure (out).high, 255, 0.01);
  }
}

static void
test_same_look_at_16_bits (const char *backend)
{
  static const char *const settings[] = { "", "clip-limit=2", "clip-limit=40",
    "clip-limit=2 stretch=false max-gain=0", "clip-limit=40 stretch=false max-gain=0",
    "mode=global stretch=false max-gain=0" };
  g_autoptr (Image) narrow = exposed ("GRAY8", (Exposure){ 0.4, 30, 1 });
  g_autoptr (Image) wide = image_new (video_info ("GRAY16_LE", WIDTH, HEIGHT));
  double deviations[G_N_ELEMENTS (settings)];

  for (int i = 0; i < WIDTH * HEIGHT; i++)
    wide->samples[0][i] = narrow->samples[0][i] * 257;
  for (gsize s = 0; s < G_N_ELEMENTS (settings); s++) {
    g_autoptr (Image) a = equalised (backend, settings[s], narrow);
    g_autoptr (Image) b = equalised (backend, settings[s], wide);

    for (int i = 0; i < WIDTH * HEIGHT; i++)
      g_assert_cmpfloat_with_epsilon (a->samples[0][i], b->samples[0][i] / 257.0, 1.5);
    deviations[s] = measure (b).deviation;
  }
  g_assert_cmpfloat (deviations[4], >, deviations[3] + 5);
}

static void
test_either_end_of_the_word (const char *backend)
{
  for (int bits = 10; bits <= 14; bits += 2) {
    g_autoptr (Image) low = exposed ("GRAY16_LE", (Exposure){ 0.5, 40, 1 });
    g_autoptr (Image) high = image_copy (low);

    for (int i = 0; i < WIDTH * HEIGHT; i++) {
      low->samples[0][i] >>= 16 - bits;
      high->samples[0][i] = low->samples[0][i] << (16 - bits);
    }
    g_autoptr (Image) a = equalised (backend, TO_GRAY8, low);
    g_autoptr (Image) b = equalised (backend, TO_GRAY8, high);

    g_assert_cmpint (image_distance (a, b), <=, 1);
    g_assert_cmpfloat (measure (a).deviation, >, 50);
  }
}

/* With the stretch, the ends of the output are kept for outliers. */
static void
test_narrow_band_uses_all_levels (const char *backend)
{
  static const struct {
    const char *settings;
    int first, last;
  } cases[] = { { TO_GRAY8, 8, 222 }, { "mode=global stretch=false max-gain=0" TO_GRAY8, 0, 255 } };
  g_autoptr (Image) in = exposed ("GRAY16_BE", (Exposure){ 0.05, 70, 0.02 });

  for (gsize s = 0; s < G_N_ELEMENTS (cases); s++) {
    g_autoptr (Image) out = equalised (backend, cases[s].settings, in);
    gboolean used[256] = {};

    for (int i = 0; i < WIDTH * HEIGHT; i++)
      used[out->samples[0][i]] = TRUE;
    for (int level = cases[s].first; level <= cases[s].last; level++)
      g_assert_true (used[level]);
  }
}

static void
test_deep_to_8_bits (const char *backend)
{
  static const char *const pairs[][2] = { { "GRAY16_LE", "GRAY8" }, { "P010_10LE", "NV12" },
    { "P016_LE", "NV12" }, { "I420_10LE", "I420" }, { "I422_10LE", "Y42B" },
    { "Y444_16LE", "Y444" } };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (pairs); i++) {
    const char *const *pair = pairs[i / 2], *strength = i % 2 ? "strength=0" : "";
    g_autofree char *narrowing =
        g_strdup_printf ("%s ! capsfilter caps=video/x-raw,format=%s", strength, pair[1]);
    g_autoptr (Image) in = exposed (pair[0], (Exposure){ 0.3, 0, 0 });
    g_autoptr (Image) deep = equalised (backend, strength, in);
    g_autoptr (Image) narrow = equalised (backend, narrowing, in);

    g_assert_cmpstr (GST_VIDEO_INFO_NAME (&deep->info), ==, pair[0]);
    g_assert_cmpstr (GST_VIDEO_INFO_NAME (&narrow->info), ==, pair[1]);
    for (int p = 0; p < WIDTH * HEIGHT; p++) {
      Colour a = image_colour (deep, p % WIDTH, p / WIDTH);
      Colour b = image_colour (narrow, p % WIDTH, p / WIDTH);

      g_assert_cmpfloat_with_epsilon (a.luma, b.luma, 0.8);
      g_assert_cmpfloat_with_epsilon (a.cb, b.cb, 1.2);
    }
  }
}

static void
test_presets (const char *backend)
{
  static const char *const names[] = { "low-light", "webcam", "cctv", "thermal", "haze",
    "underwater", "classic" };
  g_autoptr (Image) in = exposed ("I420", (Exposure){ 0.5, 20, 0 });
  g_autoptr (Image) plain = equalised (backend, "", in);

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autoptr (Rig) rig = rig_new (in->info, "%shisteq", backend);

    g_assert_true (gst_preset_load_preset (GST_PRESET (rig->element), names[i]));
    g_autoptr (Image) out = rig_process (rig, in);

    g_assert_cmpint (image_distance (out, plain), >, 2);
    g_assert_cmpfloat (measure (out).deviation, >, measure (in).deviation);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_formats ("/histeq/picture/clip-limit", test_clip_limit_spreads);
  test_add_formats ("/histeq/picture/capped-lens", test_capped_lens);
  test_add_formats ("/histeq/picture/constant", test_constant_frames);
  test_add_formats ("/histeq/picture/max-gain", test_max_gain);
  test_add_formats ("/histeq/picture/colour", test_colour_follows);
  test_add_formats ("/histeq/picture/nothing-wraps", test_nothing_wraps);
  test_add_formats ("/histeq/picture/strength", test_strength_blends);
  test_add_formats ("/histeq/picture/roi", test_roi);
  test_add_formats ("/histeq/picture/hot-pixels", test_hot_pixels);
  test_add_twins ("/histeq/picture/roi-stripes", test_roi_paints_no_stripes);
  test_add_twins ("/histeq/picture/superwhite", test_superwhite);
  test_add_twins ("/histeq/picture/fields", test_fields);
  test_add_twins ("/histeq/picture/range", test_range_comes_from_caps);
  test_add_twins ("/histeq/picture/presets", test_presets);
  test_add_twins ("/histeq/deep/same-look", test_same_look_at_16_bits);
  test_add_twins ("/histeq/deep/either-end", test_either_end_of_the_word);
  test_add_twins ("/histeq/deep/narrow-band", test_narrow_band_uses_all_levels);
  test_add_twins ("/histeq/deep/to-8-bits", test_deep_to_8_bits);
  return test_run ();
}
