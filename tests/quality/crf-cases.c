/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What crf must do exactly: with odd input, over time, and on every back end. */
#include "tests/support/crf-scene.h"
#include "tests/support/rig.h"

static Scene
small_scene (const char *format)
{
  return (Scene){ video_info (format, 161, 121), shape_person, .noise = 2, .speed = 1,
    .coarseness = 6, .jitter = 2 };
}

static void
fill_alpha (Image *image, int alpha)
{
  for (int i = 0; i < image->info.width * image->info.height; i++)
    image->samples[3][i] = alpha;
}

static void
assert_same_colour (const Image *a, const Image *b)
{
  for (int c = 0; c < 3; c++) {
    gsize bytes = sizeof (int) * a->width[c] * a->height[c];

    g_assert_cmpmem (a->samples[c], bytes, b->samples[c], bytes);
  }
}

/* Uniform masks come out empty or full, whatever came before, and random ones keep the colour. */
static void
check_uniform_masks (const char *backend, GstVideoInfo info, GRand *random)
{
  static const int alphas[] = { 0, 255, 16, 235 };
  g_autoptr (Rig) rig = rig_new (info, "%scrf", backend);
  g_autoptr (Image) in = image_random (info, random);
  g_autoptr (Image) first = rig_process (rig, in);

  assert_same_colour (first, in);
  for (gsize i = 0; i < G_N_ELEMENTS (alphas); i++) {
    fill_alpha (in, alphas[i]);
    g_autoptr (Image) out = rig_process (rig, in);

    fill_alpha (in, alphas[i] > 127 ? 255 : 0);
    g_assert_cmpint (image_distance (out, in), ==, 0);
  }
}

static void
test_sizes (const char *backend)
{
  static const int sizes[][2] = { { 1, 1 }, { 2, 2 }, { 1, 37 }, { 37, 1 }, { 3, 6 }, { 32, 16 },
    { 33, 17 }, { 128, 126 } };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (const char *const *format = alpha_formats; *format; format++)
    for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
      check_uniform_masks (backend, video_info (*format, sizes[i][0], sizes[i][1]), random);
      check_uniform_masks (backend, interlaced_info (*format, sizes[i][0], sizes[i][1]), random);
    }
  check_uniform_masks (backend, video_info ("A420", 16384, 2), random);
  check_uniform_masks (backend, video_info ("RGBA", 1, 16384), random);
}

static Colour
paint_black (int x, int y, gconstpointer data)
{
  return (Colour){ 0, 0, 0 };
}

static Colour
paint_white (int x, int y, gconstpointer data)
{
  return (Colour){ 255, 0, 0 };
}

static gboolean
is_near_edge (const Image *mask, int x, int y, int distance)
{
  for (int v = MAX (y - distance, 0); v <= MIN (y + distance, mask->info.height - 1); v++)
    for (int u = MAX (x - distance, 0); u <= MIN (x + distance, mask->info.width - 1); u++)
      if (is_opaque (mask, u, v) != is_opaque (mask, x, y))
        return TRUE;
  return FALSE;
}

/* A mask of only 0 and 255 gets a soft edge and keeps the rest, also with no contrast at all. */
static void
test_hard_mask (const char *backend)
{
  static const Painter painters[][2] = { { paint_black, paint_black }, { paint_white, paint_white },
    { paint_white, paint_black } };

  for (gsize i = 0; i < G_N_ELEMENTS (painters); i++) {
    Scene scene = { video_info ("RGBA", 160, 120), shape_disc, painters[i][0], painters[i][1],
      .coarseness = 1 };
    g_autoptr (Rig) rig = rig_new (scene.info, "%scrf", backend);
    g_autoptr (Image) in = scene_frame (&scene, 0);
    g_autoptr (Image) out = rig_process (rig, in);
    int soft = 0;

    for (int y = 0; y < scene.info.height; y++)
      for (int x = 0; x < scene.info.width; x++) {
        int alpha = *image_at (out, 3, x, y);

        soft += alpha > 0 && alpha < 255;
        if (alpha != *image_at (in, 3, x, y))
          g_assert_true (is_near_edge (in, x, y, 2));
      }
    g_assert_cmpint (soft, >, 100);
  }
}

static void
test_zero_is_off (const char *backend)
{
  static const char *const names[] = { "iterations", "radius" };
  Scene scene = small_scene ("A420");
  g_autoptr (Image) in = scene_frame (&scene, 0);

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autoptr (Rig) rig = rig_new (scene.info, "%scrf %s=0", backend, names[i]);
    g_autoptr (Rig) always_on = rig_new (scene.info, "%scrf %s=5", backend, names[i]);
    g_autoptr (Image) off = rig_process (rig, in);

    g_object_set (rig->element, names[i], 5, NULL);
    g_autoptr (Image) on = rig_process (rig, in);
    g_autoptr (Image) expected = rig_process (always_on, in);

    g_assert_cmpint (image_distance (off, in), ==, 0);
    g_assert_cmpint (image_distance (on, in), >, 0);
    g_assert_cmpint (image_distance (on, expected), ==, 0);
  }
}

static void
test_forgets (const char *backend)
{
  Scene scene = small_scene ("AV12");
  g_autoptr (Rig) rig = rig_new (scene.info, "%scrf", backend);
  g_autoptr (Image) in = scene_frame (&scene, 0);
  g_autoptr (Image) other = scene_frame (&scene, 1);
  g_autoptr (Image) first = rig_process (rig, in);

  image_free (rig_process (rig, other));
  g_autoptr (Image) remembering = rig_process (rig, in);

  rig_flush (rig);
  g_autoptr (Image) flushed = rig_process (rig, in);

  image_free (rig_process (rig, other));
  g_object_set (rig->element, "temporal", 0.0, NULL);
  g_autoptr (Image) alone = rig_process (rig, in);

  g_assert_cmpint (image_distance (remembering, first), >, 0);
  g_assert_cmpint (image_distance (flushed, first), ==, 0);
  g_assert_cmpint (image_distance (alone, first), ==, 0);
}

static Image *
weave (const Image *even, const Image *odd)
{
  const GstVideoInfo *field = &even->info;
  Image *frame =
      image_new (interlaced_info (GST_VIDEO_INFO_NAME (field), field->width, 2 * field->height));

  for (int c = 0; c < 4; c++)
    for (int y = 0; y < frame->height[c]; y++)
      for (int x = 0; x < frame->width[c]; x++)
        *image_at (frame, c, x, y) = *image_at (y % 2 ? odd : even, c, x, y / 2);
  return frame;
}

/* Each field comes out as if it were a video of its own. */
static void
test_fields (const char *backend)
{
  for (int i = 0; i < 3; i++) {
    Scene even = small_scene (alpha_formats[i]);

    even.info = video_info (alpha_formats[i], 160, 60);
    Scene odd = even;

    odd.shape = shape_disc;
    odd.seed = 1;
    g_autoptr (Rig) evens = rig_new (even.info, "%scrf radius=8", backend);
    g_autoptr (Rig) odds = rig_new (odd.info, "%scrf radius=8", backend);
    g_autoptr (Rig) both =
        rig_new (interlaced_info (alpha_formats[i], 160, 120), "%scrf radius=8", backend);

    for (int n = 0; n < 3; n++) {
      g_autoptr (Image) even_in = scene_frame (&even, n);
      g_autoptr (Image) odd_in = scene_frame (&odd, n);
      g_autoptr (Image) even_out = rig_process (evens, even_in);
      g_autoptr (Image) odd_out = rig_process (odds, odd_in);
      g_autoptr (Image) in = weave (even_in, odd_in);
      g_autoptr (Image) expected = weave (even_out, odd_out);
      g_autoptr (Image) out = rig_process (both, in);

      g_assert_cmpint (image_distance (out, expected), ==, 0);
    }
  }
}

/* Runs three instances, each with its own threads and strides, beside one plain CPU thread. */
static void
check_agreement (const char *backend, Scene scene, const char *settings, int frames)
{
  const char *count = g_str_equal (backend, "cpu") ? "n-threads" : "frames-in-flight";
  Image *inputs[3];
  Rig *rigs[3];

  g_setenv ("GST_ENHANCE_CPU", isa_names[0], TRUE);
  g_autoptr (Rig) plain = rig_new (scene.info, "cpucrf n-threads=1 %s", settings);

  for (int i = 0; i < 3; i++) {
    g_setenv ("GST_ENHANCE_CPU", isa_names[i], TRUE);
    rigs[i] = rig_new (scene.info, "%scrf %s=%d %s", backend, count, 3 - i, settings);
    rigs[i]->padding = 13 * i;
    inputs[i] = scene_frame (&scene, i);
  }
  for (int n = 0; n < frames; n++) {
    g_autoptr (Image) expected = rig_process (plain, inputs[n % 3]);

    assert_same_colour (expected, inputs[n % 3]);
    for (int i = 0; i < 3; i++) {
      g_autoptr (Image) out = rig_process (rigs[i], inputs[n % 3]);

      g_assert_cmpint (image_distance (out, expected), ==, 0);
    }
  }
  for (int i = 0; i < 3; i++) {
    rig_free (rigs[i]);
    image_free (inputs[i]);
  }
}

static void
test_agrees_over_time (const char *backend)
{
  check_agreement (backend, small_scene ("A420"), "temporal=1", 60);
}

/* Cells of 2, 3 and 5 pixels, none of which divides the frame. */
static void
test_agrees_on_cells (const char *backend)
{
  Scene large = { video_info ("AV12", 1001, 563), shape_wheel, .speed = 3, .coarseness = 12 };

  check_agreement (backend, large, "", 2);
  check_agreement (backend, small_scene ("A420"), "radius=90 iterations=2", 3);
  check_agreement (backend, small_scene ("ARGB"), "radius=150 color-sigma=3", 3);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/crf/sizes", test_sizes);
  test_add_twins ("/crf/hard-mask", test_hard_mask);
  test_add_twins ("/crf/zero-is-off", test_zero_is_off);
  test_add_twins ("/crf/forgets", test_forgets);
  test_add_twins ("/crf/fields", test_fields);
  test_add_twins ("/crf/agrees-over-time", test_agrees_over_time);
  test_add_twins ("/crf/agrees-on-cells", test_agrees_on_cells);
  return test_run ();
}
