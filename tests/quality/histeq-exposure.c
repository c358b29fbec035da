/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the defaults make of the scenes that cameras and screens give, in every format. */
#include "tests/support/histeq-scene.h"

#include <math.h>

static const GstVideoRectangle whole = { 0, 0, WIDTH, HEIGHT };
static const GstVideoRectangle upper = { 0, 0, WIDTH, HEIGHT / 2 };
static const GstVideoRectangle lower = { 0, HEIGHT / 2, WIDTH, HEIGHT / 2 };

typedef struct {
  Image *in, *out;
} Pair;

static void
pair_clear (Pair *pair)
{
  image_free (pair->in);
  image_free (pair->out);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

static Pair
enhance (const char *backend, const char *format, Painter painter, gconstpointer data)
{
  Image *in = image_paint (video_info (format, WIDTH, HEIGHT), painter, data);

  round_deep_grey (in);
  return (Pair){ in, equalised (backend, "", in) };
}

static Colour
grey (double luma)
{
  return (Colour){ luma, 0, 0 };
}

/* The dim scene, with a ramp from black to white for a first row. */
static Colour
paint_under_ramp (int x, int y, gconstpointer data)
{
  return y == 0 ? grey (255.0 * x / (WIDTH - 1)) : paint_exposed (x, y, data);
}

static void
test_dark_scene (const char *backend, const char *format)
{
  g_auto (Pair) pair = enhance (backend, format, paint_under_ramp, &(Exposure){ 0.15, 0, 0.5 });
  double ramp[WIDTH];

  for (int x = 0; x < WIDTH; x++)
    ramp[x] = image_colour (pair.out, x, 0).luma;
  g_assert_cmpfloat_with_epsilon (measure (pair.out).mean, 110, 20);
  g_assert_cmpfloat_with_epsilon (ramp[0], 0, 0.01);
  g_assert_cmpfloat_with_epsilon (ramp[WIDTH - 1], 255, 0.01);
  /* As under a power law, the gain falls as the level rises. */
  g_assert_cmpfloat (ramp[6] / 6, >, 1.2 * ramp[18] / 18);
  for (int x = 20; x < WIDTH; x++)
    g_assert_cmpfloat (ramp[x] - ramp[x - 20], >, 0.33 * 20 * 255 / WIDTH);
}

static Colour
paint_asphalt (int x, int y, gconstpointer data)
{
  return grey (105 + x / 40.0 + noise_at (x / 8, y / 8, 0));
}

static void
test_good_footage (const char *backend, const char *format)
{
  g_autoptr (Image) lit = exposed (format, (Exposure){ 0.9, 25, 1 });
  g_autoptr (Image) out = equalised (backend, "", lit);
  g_auto (Pair) flat = enhance (backend, format, paint_asphalt, NULL);

  g_assert_cmpfloat_with_epsilon (measure (out).mean, measure (lit).mean, 5);
  g_assert_cmpfloat (luma_distance (lit, out, whole), <, 20);
  g_assert_cmpfloat_with_epsilon (measure (out).deviation / measure (lit).deviation, 1.07, 0.07);
  g_assert_cmpfloat (luma_distance (flat.in, flat.out, whole), <, 3);
}

/* Lines of strokes and a coloured box, over a background with the gradient that @data points to. */
static Colour
paint_slide (int x, int y, gconstpointer data)
{
  if (y % 16 < 9 && y < 64 && x > 10 && x < 130 && (x * 7 + y / 3 * 5) % 11 < 3)
    return y < 32 ? grey (220) : (Colour){ 170, -30, 20 };
  if (y >= 72 && y < 88 && x > 10 && x < 100)
    return (Colour){ 100, -20, 40 };
  return grey (30 + *(const double *) data * y / HEIGHT);
}

static void
test_slides (const char *backend, const char *format)
{
  for (int gradient = 0; gradient <= 20; gradient += 20) {
    g_auto (Pair) pair = enhance (backend, format, paint_slide, &(double){ gradient });

    g_assert_cmpfloat (luma_distance (pair.in, pair.out, whole), <, 3);
  }
}

/* A sky over shaded ground, and a post of the ground's shade that stands against the sky. */
static Colour
paint_backlit (int x, int y, gconstpointer data)
{
  if (x >= 76 && x < 84)
    return grey (30);
  if (y < HEIGHT / 2)
    return grey (200 + 0.8 * noise_at (x, y, 0));
  return paint_exposed (x, y, &(Exposure){ 0.25, 0, 0.8 });
}

static void
test_backlit (const char *backend, const char *format)
{
  g_auto (Pair) pair = enhance (backend, format, paint_backlit, NULL);
  Statistics post = measure_part (pair.out, (GstVideoRectangle){ 78, 0, 4, HEIGHT });
  double far = image_mean_luma (pair.out, 0, 0, 40, 8);

  g_assert_cmpfloat (
      measure_part (pair.out, lower).mean, >, 2 * measure_part (pair.in, lower).mean);
  g_assert_cmpfloat_with_epsilon (far, 203, 4);
  /* No halos: the sky is the same beside the ground and the post, and so is the post along it. */
  g_assert_cmpfloat_with_epsilon (image_mean_luma (pair.out, 0, HEIGHT / 2 - 4, 40, 4), far, 2);
  g_assert_cmpfloat_with_epsilon (image_mean_luma (pair.out, 70, 0, 4, HEIGHT / 2), far, 2);
  g_assert_cmpfloat (post.low, >, 60);
  g_assert_cmpfloat (post.high - post.low, <, 12);
}

typedef struct {
  double level, noise, cb, cr;
} Sky;

/* A chroma offset lies over everything. */
static Colour
paint_night (int x, int y, gconstpointer data)
{
  const Sky *sky = data;
  double luma = y < HEIGHT / 2 ? sky->level + sky->noise * noise_at (x, y, 0)
                               : 0.12 * paint_scene (x, y, NULL).luma;

  return (Colour){ luma, sky->cb, sky->cr };
}

static void
test_night_sky (const char *backend, const char *format)
{
  static const Sky skies[] = { { 3, 0, 2, 2 }, { 3, 0, -1, -2 }, { 4, 1, 1, 1 }, { 7, 1, -2, -2 } };

  for (gsize i = 0; i < G_N_ELEMENTS (skies); i++) {
    g_auto (Pair) pair = enhance (backend, format, paint_night, &skies[i]);
    Statistics before = measure_part (pair.in, upper), after = measure_part (pair.out, upper);

    g_assert_cmpfloat (after.colour, <=, before.colour + 1);
    g_assert_cmpfloat (measure_part (pair.out, lower).mean, >, 70);
    if (skies[i].noise == 0)
      g_assert_cmpfloat (after.mean, <, before.mean + 4);
  }
}

static Colour
paint_blue_floor (int x, int y, gconstpointer data)
{
  double luma = 0.08 * paint_scene (x, y, NULL).luma, shade = 3 + 5.0 * x / WIDTH;

  return y < HEIGHT / 2 ? grey (luma) : (Colour){ shade, 0.7 * shade, -0.55 * shade };
}

static void
test_dark_colour_is_kept (const char *backend)
{
  g_auto (Pair) pair = enhance (backend, "Y444_16LE", paint_blue_floor, NULL);
  Statistics before = measure_part (pair.in, lower), after = measure_part (pair.out, lower);

  g_assert_cmpfloat (after.cb, >, 2 * before.cb);
  g_assert_cmpfloat_with_epsilon (after.cr / after.cb, before.cr / before.cb, 0.05);
}

static Colour
paint_colour_noise (int x, int y, gconstpointer data)
{
  Colour night = paint_night (x, y, &(Sky){ 4, 1, 0, 0 });

  return (Colour){ night.luma, 2.5 * noise_at (x, y, 1) - 1, 2.5 * noise_at (x, y, 2) + 1 };
}

static void
test_night_twins (void)
{
  g_auto (Pair) cpu = enhance ("cpu", "Y444", paint_colour_noise, NULL);
  g_auto (Pair) cuda = enhance ("cuda", "Y444", paint_colour_noise, NULL);

  g_assert_cmpint (image_distance (cpu.out, cuda.out), ==, 0);
}

/* Flat blocks, on multiples of the step that @data points to. */
static Colour
paint_blocks (int x, int y, gconstpointer data)
{
  double step = *(const double *) data;

  return grey (step *
      round ((16 + 7 * sin (floor (x / 8.0) * 0.5) + 5 * cos (floor (y / 8.0) * 0.7)) / step));
}

static void
test_codec_blocks (const char *backend)
{
  for (int step = 2; step <= 4; step++) {
    g_auto (Pair) pair = enhance (backend, "GRAY8", paint_blocks, &(double){ step });
    double gain = measure (pair.out).deviation / measure (pair.in).deviation;

    g_assert_cmpfloat (gain, >, 1.3);
    g_assert_cmpfloat (gain * step, <, 10);
  }
}

static void
test_noise_limits_gain (const char *backend)
{
  Statistics clean = measure_equalised (backend, "", "GRAY8", (Exposure){ 0.12, 4, 0.5 });
  Statistics noisy = measure_equalised (backend, "", "GRAY8", (Exposure){ 0.12, 4, 6 });

  g_assert_cmpfloat (clean.mean, >, 90);
  g_assert_cmpfloat (noisy.mean, <, 55);
}

typedef enum {
  NOTHING,
  BARS,
  RING,
  NOISY_RING,
  TEXT,
  TELEMETRY,
  DEAD_PIXELS,
  N_INTRUDERS
} Intruder;

typedef struct {
  Intruder intruder;
  Exposure exposure;
} Intrusion;

static gboolean
intrudes (Intruder intruder, int x, int y)
{
  switch (intruder) {
    case BARS:
      return x < 24 || x >= WIDTH - 24;
    case RING:
    case NOISY_RING:
      return hypot (x - WIDTH / 2.0, y - HEIGHT / 2.0) > 56;
    case TEXT:
      return y >= 4 && y < 12 && x < 100 && (x * 7 + y / 3 * 5) % 11 < 4;
    case TELEMETRY:
      return y >= HEIGHT - 2;
    case DEAD_PIXELS:
      return (x * 7 + y * 131) % 83 == 0;
    default:
      return FALSE;
  }
}

/* The scene repeats, so that what an intruder hides is to be found elsewhere too. */
static Colour
paint_intrusion (int x, int y, gconstpointer data)
{
  const Intrusion *intrusion = data;
  const Exposure *exposure = &intrusion->exposure;
  double lit = 128 + 60 * sin (x * 0.29 + y * 0.11) + 50 * sin (y * 0.37 - x * 0.07);

  if (!intrudes (intrusion->intruder, x, y))
    return grey (lit * exposure->gain + exposure->offset + exposure->noise * noise_at (x, y, 0));
  if (intrusion->intruder == NOISY_RING)
    return grey (2 + exposure->noise * noise_at (x, y, 0));
  if (intrusion->intruder == TELEMETRY || intrusion->intruder == DEAD_PIXELS)
    return grey (128 + 200 * noise_at (x, y, 1));
  return grey (intrusion->intruder == TEXT ? 235 : 0);
}

static void
assert_intruders_change_nothing (
    const char *backend, const char *settings, const char *format, Exposure exposure)
{
  static const GstVideoRectangle middle = { 50, 28, 60, 40 };
  g_autoptr (Image) alone = NULL;

  for (Intruder intruder = NOTHING; intruder < N_INTRUDERS; intruder++) {
    g_autoptr (Image) in = image_paint (
        video_info (format, WIDTH, HEIGHT), paint_intrusion, &(Intrusion){ intruder, exposure });
    gboolean raw = exposure.noise < 0.1;
    double change = 0;

    if (raw && intruder == NOISY_RING)
      continue;
    if (!raw)
      round_deep_grey (in);
    g_autoptr (Image) out = equalised (backend, settings, in);

    if (intruder == NOTHING)
      alone = image_copy (out);
    for (int y = middle.y; y < middle.y + middle.h; y++)
      for (int x = middle.x; x < middle.x + middle.w; x++)
        if (!intrudes (intruder, x, y))
          change += fabs (image_colour (out, x, y).luma - image_colour (alone, x, y).luma);
    g_test_message ("intruder %d, gain %g, \"%s\"", intruder, exposure.gain, settings);
    /* Equalising amplifies the small differences between the histograms. */
    g_assert_cmpfloat (change / (middle.w * middle.h), <, *settings ? 4 : 3);
    if (intruder == BARS || intruder == RING)
      g_assert_cmpfloat (image_colour (out, 0, HEIGHT / 2).luma, <, 0.01);
  }
}

static void
test_only_the_picture_counts (const char *backend, const char *format)
{
  assert_intruders_change_nothing (backend, "", format, (Exposure){ 0.15, 8, 0.7 });
  assert_intruders_change_nothing (backend, "", format, (Exposure){ 0.7, 50, 0.7 });
  assert_intruders_change_nothing (backend, "clip-limit=2", format, (Exposure){ 0.3, 110, 0.7 });
  if (g_str_has_prefix (format, "GRAY16"))
    assert_intruders_change_nothing (backend, "", format, (Exposure){ 0.004, 12, 0.012 });
}

/* Ground of a few dozen counts, and an animal with a pattern, warmer by @warmth. */
static Image *
thermal_frame (int warmth, int frame)
{
  Image *image = image_new (video_info ("GRAY16_LE", WIDTH, HEIGHT));

  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      double animal =
          x >= 66 && x < 74 && y >= 38 && y < 46 ? warmth * (1 + 0.25 * sin (x + 2 * y)) : 0;

      *image_at (image, 0, x, y) = (int) (20000 + 0.4 * paint_scene (x, y, NULL).luma + animal +
          1.5 * noise_at (x, y, frame));
    }
  return image;
}

static void
test_warm_subject (const char *backend)
{
  static const int warmths[] = { 250, 1500, 30000, -400 };
  static const GstVideoRectangle animal = { 66, 38, 8, 8 }, ground = { 0, 60, WIDTH, 36 };

  for (gsize i = 0; i < G_N_ELEMENTS (warmths); i++) {
    g_autoptr (Image) empty = thermal_frame (0, 0);
    g_autoptr (Image) in = thermal_frame (warmths[i], 0);
    g_autoptr (Rig) rig = rig_new (in->info, "%shisteq" TO_GRAY8, backend);
    g_autoptr (Image) before = rig_process (rig, empty);
    g_autoptr (Image) first = rig_process (rig, in);
    Statistics seen = measure_part (first, animal);

    g_assert_cmpfloat (seen.high - seen.low, >=, warmths[i] > 0 ? 12 : 3);
    g_assert_cmpfloat (luma_distance (before, first, ground), <=, 1);
    g_assert_cmpfloat (measure_part (first, ground).deviation, >, 35);
  }
}

/* Surfaces that are grey on the whole, under a light with the gains at @data. */
static Colour
paint_under_lamp (int x, int y, gconstpointer data)
{
  const double *gains = data;
  Colour lit = paint_scene (x, y, NULL);
  double cb = 0.15 * lit.luma * sin (x * 0.4), cr = 0.15 * lit.luma * sin (y * 0.5);
  double red = (lit.luma + 1.5748 * cr) * gains[0], blue = (lit.luma + 1.8556 * cb) * gains[2];
  double green = (lit.luma - 0.4681 * cr - 0.1873 * cb) * gains[1];
  double luma = 0.2126 * red + 0.7152 * green + 0.0722 * blue;

  return (Colour){ luma, (blue - luma) / 1.8556, (red - luma) / 1.5748 };
}

static const double lamps[][3] = { { 0.85, 0.7, 0.5 }, { 0.6, 0.75, 0.85 }, { 0.1, 0.8, 0.7 } };

static double
cast_of (const Image *image)
{
  Statistics statistics = measure (image);

  return hypot (statistics.cb, statistics.cr) / statistics.mean;
}

static void
test_white_balance (const char *backend, const char *format)
{
  for (gsize i = 0; i < G_N_ELEMENTS (lamps); i++) {
    g_autoptr (Image) in =
        image_paint (video_info (format, WIDTH, HEIGHT), paint_under_lamp, lamps[i]);
    g_autoptr (Image) none = equalised (backend, "", in);
    g_autoptr (Image) half = equalised (backend, "white-balance=0.5", in);
    g_autoptr (Image) full = equalised (backend, "white-balance=1", in);

    if (is_grey (format)) {
      g_assert_cmpint (image_distance (none, full), ==, 0);
      continue;
    }
    g_assert_cmpfloat (cast_of (none), >, 0.8 * cast_of (in));
    g_assert_cmpfloat_with_epsilon (cast_of (half) / cast_of (none), 0.5, 0.1);
    g_assert_cmpfloat (cast_of (full), <, 0.1 * cast_of (none));
    /* The surfaces keep colours of their own. */
    g_assert_cmpfloat (measure (full).colour, >, 7);
  }
}

static Colour
paint_red_coat (int x, int y, gconstpointer data)
{
  return x < WIDTH / 3 && y < HEIGHT / 2 ? (Colour){ 150, -30, 60 } : paint_under_lamp (x, y, data);
}

static void
test_white_balance_is_steady (const char *backend)
{
  GstVideoInfo info = video_info ("Y444", WIDTH, HEIGHT);
  g_autoptr (Image) room = image_paint (info, paint_under_lamp, lamps[0]);
  g_autoptr (Image) coat = image_paint (info, paint_red_coat, lamps[0]);
  g_autoptr (Rig) rig = rig_new (info, "%shisteq white-balance=1", backend);
  Statistics before = {};

  for (int frame = 0; frame < 8; frame++) {
    g_autoptr (Image) out = rig_process (rig, frame % 4 < 2 ? room : coat);
    Statistics now = measure_part (out, lower);

    if (frame > 0)
      g_assert_cmpfloat (hypot (now.cb - before.cb, now.cr - before.cr), <, 0.5);
    before = now;
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_formats ("/histeq/exposure/dark", test_dark_scene);
  test_add_formats ("/histeq/exposure/good", test_good_footage);
  test_add_formats ("/histeq/exposure/slides", test_slides);
  test_add_formats ("/histeq/exposure/backlit", test_backlit);
  test_add_formats ("/histeq/exposure/night-sky", test_night_sky);
  test_add_twins ("/histeq/exposure/dark-colour", test_dark_colour_is_kept);
  test_add_gpu ("/histeq/exposure/night-twins", test_night_twins);
  test_add_formats ("/histeq/exposure/only-the-picture", test_only_the_picture_counts);
  test_add_twins ("/histeq/exposure/codec-blocks", test_codec_blocks);
  test_add_twins ("/histeq/exposure/noise", test_noise_limits_gain);
  test_add_twins ("/histeq/exposure/warm-subject", test_warm_subject);
  test_add_formats ("/histeq/white-balance/lamps", test_white_balance);
  test_add_twins ("/histeq/white-balance/steady", test_white_balance_is_steady);
  return test_run ();
}
