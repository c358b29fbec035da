/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The 2D denoiser against a plain one in doubles, and every way of running it against another. */
#include "tests/support/denoise-clip.h"

#include <math.h>

/* Values for every (x, y) from -MARGIN to MARGIN past the size. */
#define MARGIN 8

typedef struct {
  int width, height;
  double *values;
} Grid;

#define FOR_GRID(grid, margin, x, y)                         \
  for (int y = -(margin); y < (grid).height + (margin); y++) \
    for (int x = -(margin); x < (grid).width + (margin); x++)

static Grid
grid_new (int width, int height)
{
  return (Grid){ width, height, g_new0 (double, (width + 2 * MARGIN) * (height + 2 * MARGIN)) };
}

static double *
at (Grid grid, int x, int y)
{
  return &grid.values[(y + MARGIN) * (grid.width + 2 * MARGIN) + x + MARGIN];
}

static int
mirror (int index, int count)
{
  index = index < 0 ? -1 - index : index;
  return index < count ? index : MAX (2 * count - 1 - index, 0);
}

static double
mirrored (Grid grid, int x, int y)
{
  return *at (grid, mirror (x, grid.width), mirror (y, grid.height));
}

static double
mean_of_four (Grid grid, int x, int y)
{
  return (mirrored (grid, x, y) + mirrored (grid, x + 1, y) + mirrored (grid, x, y + 1) +
             mirrored (grid, x + 1, y + 1)) /
      4;
}

/* Band 0 is the mean; the others change sign across, down, or both. */
static double
sign_of (int band, int corner)
{
  return __builtin_parity (band & corner) ? -1 : 1;
}

/* The logarithm and the power that are straight between powers of 2. */
static double
rough_log2 (double value)
{
  int exponent;
  double fraction = frexp (value, &exponent);

  return value > 0 ? exponent + 2 * fraction - 2 : -1000;
}

static double
noise_share (double energy, double threshold)
{
  double power = MIN (rough_log2 (threshold) - rough_log2 (energy), 0);

  return pow (ldexp (1 + power - floor (power), (int) floor (power)), 2);
}

/* What one band of @level, counted from 1, takes from @picture at each place. */
static void
remove_band (Grid removed, Grid picture, int level, int band, double sigma)
{
  static const double thresholds[] = { 0, 2.8, 1.8, 1.7, 1.7 };
  /* The rough logarithm is exact only in powers of 2, so keep the filter's scale: a sum of 9. */
  double threshold =
      9 * thresholds[level] * (band == 3 ? 1.25 : 1) * sigma * sigma / pow (4, level);
  int spacing = level == 1 ? 1 : 2;
  Grid coefficients = grid_new (picture.width, picture.height);

  FOR_GRID (picture, 2 * spacing, x, y)
  for (int corner = 0; corner < 4; corner++)
    *at (coefficients, x, y) += sign_of (band, corner) / 4 *
        (level == 1 ? mirrored : mean_of_four) (
            picture, x + corner % 2 * spacing, y + corner / 2 * spacing);
  FOR_GRID (picture, spacing, x, y)
  {
    double energy = 0;

    for (int i = 0; i < 9; i++)
      energy += pow (*at (coefficients, x + (i % 3 - 1) * spacing, y + (i / 3 - 1) * spacing), 2);

    double noise = *at (coefficients, x, y) * noise_share (energy, threshold);

    for (int corner = 0; corner < 4; corner++)
      *at (removed, x + corner % 2 * spacing, y + corner / 2 * spacing) +=
          sign_of (band, corner) / 4 * noise;
  }
  g_free (coefficients.values);
}

/* What @level and the coarser ones up to @levels take from @picture. */
static Grid
removed_from (Grid picture, int level, int levels, double sigma)
{
  Grid removed = grid_new (picture.width, picture.height);
  int spacing = level == 1 ? 1 : 2;

  for (int band = 1; band < 4; band++)
    remove_band (removed, picture, level, band, sigma);
  if (level == levels)
    return removed;

  Grid next = grid_new (picture.width / spacing, picture.height / spacing);

  FOR_GRID (next, 0, x, y)
  *at (next, x, y) = level == 1 ? *at (picture, x, y) : mean_of_four (picture, 2 * x, 2 * y);

  Grid coarser = removed_from (next, level + 1, levels, sigma);

  FOR_GRID (picture, spacing, x, y)
  {
    double mean = level == 1 ? mirrored (coarser, x, y) : 0;

    for (int i = 0; level > 1 && i < 4; i++)
      mean += mirrored (coarser, (x + i % 2) >> 1, (y + i / 2) >> 1) / 4;
    for (int corner = 0; corner < 4; corner++)
      *at (removed, x + corner % 2 * spacing, y + corner / 2 * spacing) += mean / 4;
  }
  g_free (next.values);
  g_free (coarser.values);
  return removed;
}

static void
assert_matches_reference (const Image *in, const Image *out, int c, int levels, double sigma)
{
  static const int bayer[4][4] = { { 0, 8, 2, 10 }, { 12, 4, 14, 6 }, { 3, 11, 1, 9 },
    { 15, 7, 13, 5 } };
  int width = in->width[c], height = in->height[c];
  Grid picture = grid_new (GST_ROUND_UP_16 (in->width[0]) >> in->info.finfo->w_sub[c],
      GST_ROUND_UP_16 (in->height[0]) >> in->info.finfo->h_sub[c]);

  FOR_GRID (picture, 0, x, y)
  *at (picture, x, y) = *image_at (in, c, mirror (x, width), mirror (y, height));

  Grid removed = removed_from (picture, 1, levels, sigma);
  /* Rounding, and thresholds that have 8 bits of precision. */
  double tolerance = 0.52 + sigma / 128;

  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      g_assert_cmpfloat_with_epsilon (*image_at (out, c, x, y),
          *at (picture, x, y) - *at (removed, x, y) + (bayer[y % 4][x % 4] - 7.5) / 16, tolerance);
  g_free (picture.values);
  g_free (removed.values);
}

static void
test_reference (const char *backend)
{
  static const struct {
    const char *format;
    int width, height, levels;
    double level; /* sample values per 8-bit level */
  } cases[] = {
    { "GRAY8", 1, 1, 3, 1 },
    { "GRAY8", 37, 5, 1, 1 },
    { "I420", 51, 35, 2, 1 },
    { "NV12", 128, 126, 3, 1 },
    { "GRAY8", 1000, 9, 4, 1 },
    { "YUY2", 6, 270, 4, 1 },
    { "P010_10LE", 45, 33, 4, 4 },
    { "GRAY16_BE", 64, 48, 3, 257 },
  };
  Clip clip = { .sigma = 8 };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    GstVideoInfo info = video_info (cases[i].format, cases[i].width, cases[i].height);
    g_autoptr (Rig) rig =
        rig_new (info, "%swavelet temporal=0 sigma=8 levels=%d", backend, cases[i].levels);
    g_autoptr (Image) clean = clip_frame (&clip, info, 0);
    g_autoptr (Image) in = clip_spoil (&clip, clean, 0);
    g_autoptr (Image) out = rig_process (rig, in);

    for (int c = 0; c < in->components; c++)
      assert_matches_reference (in, out, c, cases[i].levels, 8 * cases[i].level);
  }
}

/* Sends the same frames through all @rigs, with a cut half way, and wants the same bytes. */
static void
assert_agree (Rig **rigs, int count, int frames)
{
  Clip clip = { .pan_x = 1.7, .pan_y = -0.6, .turn = 0.002, .sigma = 12, .kind = NOISE_SHOT };

  for (int frame = 0; frame < frames; frame++) {
    clip.scene = frames > 20 && frame >= frames / 2;
    g_autoptr (Image) clean = clip_frame (&clip, rigs[0]->info, frame);
    g_autoptr (Image) in = clip_spoil (&clip, clean, frame);
    g_autoptr (Image) expected = rig_process (rigs[0], in);

    for (int i = 1; i < count; i++) {
      g_autoptr (Image) out = rig_process (rigs[i], in);

      g_assert_cmpint (image_distance (out, expected), ==, 0);
    }
  }
  for (int i = 0; i < count; i++)
    rig_free (rigs[i]);
}

/* The sizes span more than one tile, and more than one piece of a row. */
static void
test_threads_and_instructions (void)
{
  GstVideoInfo infos[] = { video_info ("I420", 500, 70), video_info ("GRAY8", 2100, 18) };

  for (gsize i = 0; i < G_N_ELEMENTS (infos); i++) {
    Rig *rigs[3];

    for (int level = 0; level < 3; level++) {
      g_setenv ("GST_ENHANCE_CPU", isa_names[level], TRUE);
      rigs[level] = rig_new (infos[i], "cpuwavelet levels=4 n-threads=%d", 1 + 2 * level);
    }
    g_unsetenv ("GST_ENHANCE_CPU");
    assert_agree (rigs, 3, 5);
  }
}

static void
assert_twins_agree (GstVideoInfo info, const char *settings, int frames)
{
  Rig *rigs[] = { rig_new (info, "cpuwavelet %s", settings),
    rig_new (info, "cudawavelet %s", settings) };

  g_test_message ("%s %dx%d %s", GST_VIDEO_INFO_NAME (&info), info.width, info.height, settings);
  assert_agree (rigs, 2, frames);
}

static void
test_twins (void)
{
  for (const char *const *format = all_formats; *format; format++)
    assert_twins_agree (video_info (*format, 131, 75), "", 4);
  assert_twins_agree (video_info ("NV12", 1920, 1080), "", 3);
  assert_twins_agree (video_info ("I420", 2100, 301), "temporal=0 levels=4 sharpen=1", 2);
}

static void
test_twins_stay_together (void)
{
  assert_twins_agree (video_info ("NV12", 160, 120), "", 620);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/denoise/reference", test_reference);
  g_test_add_func ("/denoise/threads-and-instructions", test_threads_and_instructions);
  test_add_gpu ("/denoise/twins", test_twins);
  test_add_gpu ("/denoise/twins-stay-together", test_twins_stay_together);
  return test_run ();
}
