/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The transform's numbers: against a textbook reference, there and back, and between back ends. */
#include "tests/support/rig.h"

#include <math.h>

#define WAVELETS 4
#define TOLERANCE 1e-5 /* of the largest coefficient */
#define R 0.7071067811865476

/* PyWavelets' dec_lo and dec_hi. */
static const struct {
  const char *name;
  int length;
  double filters[2][10];
} wavelets[WAVELETS] = {
  { "haar", 2, { { R, R }, { -R, R } } },
  { "db2", 4,
      { { -0.1294095226, 0.2241438680, 0.8365163037, 0.4829629131 },
          { -0.4829629131, 0.8365163037, -0.2241438680, -0.1294095226 } } },
  { "cdf53", 6, { { 0, -R / 4, R / 2, 1.5 * R, R / 2, -R / 4 }, { 0, R / 2, -R, R / 2 } } },
  { "cdf97", 10,
      { { 0, 0.0378284555, -0.0238494650, -0.1106244044, 0.3774028556, 0.8526986790, 0.3774028556,
            -0.1106244044, -0.0238494650, 0.0378284555 },
          { 0, -0.0645388826, 0.0406894176, 0.4180922732, -0.7884856164, 0.4180922732, 0.0406894176,
              -0.0645388826 } } },
};

typedef struct {
  const char *format;
  int width, height;
  int wavelet, levels, frames;
  int count; /* of input frames, at most @frames */
  int padding;
} Case;

static GPtrArray *
random_clip (Case c)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (c.width * 31 + c.height);
  GPtrArray *clip = g_ptr_array_new_with_free_func ((GDestroyNotify) image_free);

  for (int i = 0; i < c.count; i++)
    g_ptr_array_add (clip, image_random (video_info (c.format, c.width, c.height), random));
  return clip;
}

/* Sends the clip and EOS through a wavelet element in @mode, then @rest. */
static Rig *
run_clip (const char *backend, const char *mode, Case c, const GPtrArray *clip, const char *rest)
{
  Rig *rig = rig_new (video_info (c.format, c.width, c.height),
      "%swavelet mode=%s wavelet=%s levels=%d frames=%d %s", backend, mode,
      wavelets[c.wavelet].name, c.levels, c.frames, rest);

  g_test_message ("%s %dx%d, %s, %d levels, %d of %d frames, padding %d", c.format, c.width,
      c.height, wavelets[c.wavelet].name, c.levels, c.count, c.frames, c.padding);
  rig->padding = c.padding;
  for (guint i = 0; i < clip->len; i++)
    rig_push (rig, clip->pdata[i]);
  g_assert_true (gst_harness_push_event (rig->harness, gst_event_new_eos ()));
  return rig;
}

static GBytes *
coefficients_of (const char *backend, Case c, const GPtrArray *clip, const char *options)
{
  g_autoptr (Rig) rig = run_clip (backend, "forward", c, clip, options);

  g_assert_cmpint (gst_harness_buffers_in_queue (rig->harness), ==, c.frames);
  return gst_harness_take_all_data_as_bytes (rig->harness);
}

static void
split_line (int wavelet, double *line, int size, gssize stride)
{
  g_autofree double *bands = g_new0 (double, size);
  int length = wavelets[wavelet].length;

  for (int band = 0; band < 2; band++)
    for (int k = 0; k < size / 2; k++)
      for (int j = 0; j < length; j++)
        bands[band * size / 2 + k] += wavelets[wavelet].filters[band][j] *
            line[(2 * k + length / 2 - j + 8 * size) % size * stride];
  for (int i = 0; i < size; i++)
    line[i * stride] = bands[i];
}

/* In place, on a volume whose axes are x, y and time. */
static void
decompose (Case c, double *volume, const int *size, const gssize *stride)
{
  for (int level = 0; level < c.levels; level++) {
    int part[3] = { size[0] >> level, size[1] >> level, MAX (size[2] >> level, 1) };

    for (int axis = 0; axis < (c.frames > 1 ? 3 : 2); axis++) {
      int a = (axis + 1) % 3, b = (axis + 2) % 3;

      for (int i = 0; i < part[a]; i++)
        for (int j = 0; j < part[b]; j++)
          split_line (c.wavelet, volume + i * stride[a] + j * stride[b], part[axis], stride[axis]);
    }
  }
}

static GBytes *
reference (Case c, const GPtrArray *clip)
{
  const Image *first = clip->pdata[0];
  int unit = 1 << c.levels, sizes[4][3], components = GST_VIDEO_INFO_N_COMPONENTS (&first->info);
  gssize offsets[5] = {};

  for (int k = 0; k < components; k++) {
    sizes[k][0] = GST_ROUND_UP_N (first->width[k], unit);
    sizes[k][1] = GST_ROUND_UP_N (first->height[k], unit);
    sizes[k][2] = c.frames;
    offsets[k + 1] = offsets[k] + sizes[k][0] * sizes[k][1];
  }

  gssize slice = offsets[components], total = slice * c.frames;
  g_autofree double *values = g_new0 (double, total);
  float *rounded = g_new (float, total);

  for (int k = 0; k < components; k++) {
    for (int t = 0; t < c.frames; t++)
      for (int y = 0; y < sizes[k][1]; y++)
        for (int x = 0; x < sizes[k][0]; x++)
          values[t * slice + offsets[k] + y * sizes[k][0] + x] =
              *image_at (clip->pdata[MIN (t, c.count - 1)], k, MIN (x, first->width[k] - 1),
                  MIN (y, first->height[k] - 1));
    decompose (c, values + offsets[k], sizes[k], (gssize[]){ 1, sizes[k][0], slice });
  }
  for (gssize i = 0; i < total; i++)
    rounded[i] = (float) values[i];
  return g_bytes_new_take (rounded, total * sizeof (float));
}

static void
assert_close (GBytes *actual, GBytes *expected)
{
  gsize size;
  const float *a = g_bytes_get_data (actual, NULL), *b = g_bytes_get_data (expected, &size);
  double largest = 0;

  g_assert_cmpuint (g_bytes_get_size (actual), ==, size);
  for (gsize i = 0; i < size / sizeof (float); i++)
    largest = MAX (largest, fabsf (b[i]));
  for (gsize i = 0; i < size / sizeof (float); i++)
    if (!(fabsf (a[i] - b[i]) <= TOLERANCE * largest))
      g_error ("coefficient %" G_GSIZE_FORMAT " is %g, not %g", i, a[i], b[i]);
}

static void
check_round_trip (const char *there, const char *back, Case c, const GPtrArray *clip)
{
  g_autofree char *inverse = g_strdup_printf ("! %swavelet mode=inverse", back);
  g_autoptr (Rig) rig = run_clip (there, "forward", c, clip, inverse);
  g_autoptr (GstCaps) in = gst_pad_get_current_caps (rig->harness->srcpad);
  g_autoptr (GstCaps) out = gst_pad_get_current_caps (rig->harness->sinkpad);

  g_assert_true (gst_caps_is_equal (in, out));
  g_assert_cmpuint (gst_harness_buffers_in_queue (rig->harness), ==, clip->len);
  for (guint i = 0; i < clip->len; i++) {
    g_autoptr (Image) restored = rig_pull (rig);
    Image *original = clip->pdata[i];

    /* A padding byte has no coefficients, and comes back as 255. */
    for (int k = GST_VIDEO_INFO_N_COMPONENTS (&rig->info); k < original->components; k++)
      for (int j = 0; j < c.width * c.height; j++)
        original->samples[k][j] = 255;
    g_assert_cmpint (image_distance (restored, original), ==, 0);
  }
}

static void
check (const char *backend, Case c)
{
  g_autoptr (GPtrArray) clip = random_clip (c);
  g_autoptr (GBytes) actual = coefficients_of (backend, c, clip, "");
  g_autoptr (GBytes) expected = reference (c, clip);

  assert_close (actual, expected);
  check_round_trip (backend, backend, c, clip);
}

static void
test_format (const char *backend, const char *format)
{
  check (backend, (Case){ format, 45, 31, 3, 2, 1, 1, 3 });
  check (backend, (Case){ format, 32, 8, 1, 2, 4, 3, 0 });
}

static void
test_random_cases (const char *backend)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  int formats = (int) g_strv_length ((char **) all_formats);

  for (int i = 0; i < (g_test_slow () ? 2000 : 60); i++) {
    Case c = {
      .format = all_formats[g_rand_int_range (random, 0, formats)],
      .width = g_rand_int_range (random, 1, i % 3 ? 50 : 4),
      .height = g_rand_int_range (random, 1, i % 5 ? 30 : 3),
      .wavelet = i % WAVELETS,
      .levels = g_rand_int_range (random, 1, 4),
      .padding = g_rand_int_range (random, 0, 9),
    };

    c.frames = g_rand_boolean (random) ? 1 : g_rand_int_range (random, 1, 4) << c.levels;
    c.count = g_rand_int_range (random, 1, c.frames + 1);
    g_setenv ("GST_ENHANCE_CPU", isa_names[i % 3], TRUE);
    check (backend, c);
  }
  g_unsetenv ("GST_ENHANCE_CPU");
}

/* Wider and taller than a tile of either back end. */
static void
test_tiles (const char *backend)
{
  check (backend, (Case){ "GRAY8", 2101, 22, 3, 2, 1, 1 });
  check (backend, (Case){ "NV12", 1056, 16, 1, 2, 4, 4 });
  check (backend, (Case){ "GRAY16_BE", 250, 270, 2, 8, 1, 1 });
  check (backend, (Case){ "I420", 451, 301, 1, 3, 1, 1 });
}

/* Rounding errors are largest where bright samples meet many levels. */
static void
test_deepest_round_trip (const char *backend)
{
  for (int i = 0; i < (g_test_slow () ? 2 * WAVELETS : WAVELETS + 1); i++) {
    int frames = i < WAVELETS ? 1 : 256;
    Case c = { "GRAY16_LE", 256, 256, WAVELETS - 1 - i % WAVELETS, 8, frames, MIN (frames, 8) };
    g_autoptr (GPtrArray) clip = random_clip (c);

    for (guint t = 0; t < clip->len; t++)
      for (int j = 0; j < c.width * c.height; j++)
        ((Image *) clip->pdata[t])->samples[0][j] |= 0xff00;
    check_round_trip (backend, backend, c, clip);
  }
}

static void
test_threads_change_nothing (void)
{
  Case c = { "YUY2", 1100, 200, 3, 1, 2, 2 };
  g_autoptr (GPtrArray) clip = random_clip (c);
  g_autoptr (GBytes) one = coefficients_of ("cpu", c, clip, "n-threads=1");
  g_autoptr (GBytes) five = coefficients_of ("cpu", c, clip, "n-threads=5");

  g_assert_true (g_bytes_equal (one, five));
}

static void
test_twins (void)
{
  for (int i = 0; i < 2 * WAVELETS; i++) {
    Case c = { i % 3 ? "NV12" : "P010_10LE", 640, 362, i % WAVELETS, 3, i < WAVELETS ? 1 : 8 };

    c.count = c.frames;
    g_autoptr (GPtrArray) clip = random_clip (c);
    g_autoptr (GBytes) cpu = coefficients_of ("cpu", c, clip, "");
    g_autoptr (GBytes) cuda = coefficients_of ("cuda", c, clip, "");
    g_autoptr (Rig) cpu_view = run_clip ("cpu", "subbands", c, clip, "");
    g_autoptr (Rig) cuda_view = run_clip ("cuda", "subbands", c, clip, "");

    assert_close (cuda, cpu);
    check_round_trip (i % 2 ? "cpu" : "cuda", i % 2 ? "cuda" : "cpu", c, clip);
    for (int t = 0; t < c.count; t++) {
      g_autoptr (Image) a = rig_pull (cpu_view), b = rig_pull (cuda_view);

      g_assert_cmpint (image_distance (a, b), <=, 1);
    }
  }
}

/* Stripes of 124 and 118 levels have a Haar detail of 3 in one band, which shows as 12. */
static int
expected_view (const Image *view, int k, int x, int y, int t)
{
  int width = view->width[k], height = view->height[k];

  if (t == 0 && x < (width + 3) / 4 && y < (height + 3) / 4)
    return 121;
  return t < 2 && x >= (width + 1) / 2 && y < (height + 1) / 2 ? 140 : 128;
}

static void
test_subbands (const char *backend, const char *format)
{
  for (int frames = 1; frames <= 4; frames += 3) {
    Case c = { format, 40, 13, 0, 2, frames, MIN (frames, 3) };
    g_autoptr (GPtrArray) clip = random_clip (c);
    const Image *shape = clip->pdata[0];
    int shift = (int) GST_VIDEO_INFO_COMP_DEPTH (&shape->info, 0) - 8;

    for (int t = 0; t < c.count; t++)
      for (int k = 0; k < MIN (shape->components, 3); k++)
        for (int j = 0; j < shape->width[k] * shape->height[k]; j++)
          ((Image *) clip->pdata[t])->samples[k][j] = (j % 2 ? 118 : 124) << shift;

    g_autoptr (Rig) rig = run_clip (backend, "subbands", c, clip, "");

    g_assert_cmpint (gst_harness_buffers_in_queue (rig->harness), ==, c.count);
    for (int t = 0; t < c.count; t++) {
      g_autoptr (Image) view = rig_pull (rig);

      for (int k = 0; k < view->components; k++)
        for (int y = 0; y < view->height[k]; y++)
          for (int x = 0; x < view->width[k]; x++)
            g_assert_cmpint (*image_at (view, k, x, y), ==,
                k < 3 ? expected_view (view, k, x, y, t) << shift : 255);
    }
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_formats ("/dwt/formats", test_format);
  test_add_twins ("/dwt/random-cases", test_random_cases);
  test_add_twins ("/dwt/tiles", test_tiles);
  test_add_twins ("/dwt/deepest-round-trip", test_deepest_round_trip);
  test_add_formats ("/dwt/subbands", test_subbands);
  g_test_add_func ("/dwt/threads", test_threads_change_nothing);
  test_add_gpu ("/dwt/twins", test_twins);
  return test_run ();
}
