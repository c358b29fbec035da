/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How close crf comes to the true mask of generated scenes. */
#include "tests/support/crf-scene.h"
#include "tests/support/rig.h"

#include <math.h>

/* What is left, as shares of what the input has. */
typedef struct {
  double wrong, flips;
} Left;

static Left
measure (const char *backend, const char *settings, Scene scene, int frames)
{
  g_autoptr (Rig) rig = rig_new (scene.info, "%scrf %s", backend, settings);
  Image *last[2] = { NULL };
  double wrong[2] = {}, flips[2] = {};

  for (int n = 0; n < frames; n++) {
    Image *in = scene_frame (&scene, n), *now[2] = { in, rig_process (rig, in) };

    for (int i = 0; i < 2; i++) {
      wrong[i] += count_wrong (&scene, n, now[i]);
      flips[i] += last[i] ? count_flips (last[i], now[i]) : 0;
      g_clear_pointer (&last[i], image_free);
      last[i] = now[i];
    }
  }
  image_free (last[0]);
  image_free (last[1]);
  return (Left){ wrong[1] / wrong[0], flips[1] / MAX (flips[0], 1) };
}

/* Camouflage: the subject is the same kind of patchwork as the background. */
static Scene
usual_scene (const char *format, Shape shape)
{
  return (Scene){ video_info (format, 400, 300), shape, .noise = 2, .coarseness = 8, .jitter = 3 };
}

static Colour
paint_grey (int x, int y, gconstpointer data)
{
  return (Colour){ 110, 0, 0 };
}

static Colour
paint_faint (int x, int y, gconstpointer data)
{
  return (Colour){ 118, 0, 0 };
}

static Colour
paint_bright (int x, int y, gconstpointer data)
{
  return (Colour){ 170, 0, 0 };
}

static Colour
paint_red (int x, int y, gconstpointer data)
{
  return (Colour){ 110, -10, 25 };
}

static Colour
paint_warm (int x, int y, gconstpointer data)
{
  Colour colour = paint_scene (x, y, data);

  return (Colour){ colour.luma, colour.cb / 2 - 15, colour.cr / 2 + 20 };
}

static void
test_snaps (const char *backend)
{
  for (int i = 0; alpha_formats[i]; i++) {
    Scene scene = usual_scene (alpha_formats[i], i % 2 ? shape_disc : shape_person);

    scene.front = paint_warm;
    scene.seed = i;
    scene.coarseness = 4 + 2 * i;
    g_assert_cmpfloat (measure (backend, "", scene, 3).wrong, <, 0.25);
  }
}

static void
test_colour_alone (const char *backend)
{
  Scene scene = usual_scene ("RGBA", shape_person);

  scene.front = paint_red;
  scene.back = paint_grey;
  g_assert_cmpfloat (measure (backend, "", scene, 2).wrong, <, 0.05);
}

static Colour
paint_orange (int x, int y, gconstpointer data)
{
  return (Colour){ 170, -85, 50 };
}

static Colour
paint_navy (int x, int y, gconstpointer data)
{
  return (Colour){ 20, 55, -10 };
}

/* Blurred chroma, as most video has, draws a line of a third colour along a vivid edge. */
static void
test_smeared_chroma (const char *backend)
{
  Scene scene = { video_info ("A420", 240, 180), shape_disc, paint_orange, paint_navy,
    .coarseness = 8, .jitter = 3 };
  g_autoptr (Rig) rig = rig_new (scene.info, "%scrf", backend);
  g_autoptr (Image) sharp = scene_frame (&scene, 0);
  g_autoptr (Image) in = image_copy (sharp);

  for (int c = 1; c < 3; c++)
    for (int y = 1; y < in->height[c] - 1; y++)
      for (int x = 1; x < in->width[c] - 1; x++) {
        int around = *image_at (sharp, c, x - 1, y) + *image_at (sharp, c, x + 1, y) +
            *image_at (sharp, c, x, y - 1) + *image_at (sharp, c, x, y + 1);

        *image_at (in, c, x, y) = (2 * *image_at (sharp, c, x, y) + around) / 6;
      }
  g_autoptr (Image) out = rig_process (rig, in);

  g_assert_cmpfloat (count_wrong (&scene, 0, out), <, 0.03 * count_wrong (&scene, 0, in));
}

static void
test_scales_with_frame (const char *backend)
{
  Scene scene = { video_info ("AV12", 1280, 720), shape_person, paint_warm, .coarseness = 16,
    .jitter = 6 };

  g_assert_cmpfloat (measure (backend, "", scene, 2).wrong, <, 0.2);
}

static void
test_radius (const char *backend)
{
  Scene scene = usual_scene ("A420", shape_disc);

  scene.front = paint_bright;
  scene.back = paint_grey;
  scene.jitter = 16;
  g_assert_cmpfloat (measure (backend, "radius=48", scene, 3).wrong, <, 0.05);
  g_assert_cmpfloat (measure (backend, "radius=2", scene, 3).wrong, >, 0.5);
}

static void
test_steady_when_still (const char *backend)
{
  Scene scene = usual_scene ("A420", shape_person);
  Left linked = measure (backend, "", scene, 8), alone = measure (backend, "temporal=0", scene, 8);

  g_assert_cmpfloat (linked.wrong, <, 0.15);
  g_assert_cmpfloat (linked.flips, <, 0.05);
  g_assert_cmpfloat (linked.flips, <, 0.25 * alone.flips);
  g_assert_cmpfloat (linked.wrong, <, alone.wrong);
}

static void
test_no_lag (const char *backend)
{
  for (int speed = 1; speed <= 16; speed *= 4) {
    Scene scene = usual_scene ("A420", shape_person);

    scene.speed = speed;
    Left linked = measure (backend, "", scene, 5);

    g_assert_cmpfloat (linked.wrong, <, 0.3);
    g_assert_cmpfloat (linked.wrong, <, measure (backend, "temporal=0", scene, 5).wrong);
  }
}

/* The most pixels by which the edge of a moving, flat disc is off. */
static double
worst_lag (const char *backend, Painter front, int speed)
{
  Scene scene = { video_info ("A420", 400, 160), shape_disc, front, paint_grey, .speed = speed,
    .coarseness = 8 };
  g_autoptr (Rig) rig = rig_new (scene.info, "%scrf", backend);
  int wrong = 0;

  for (int n = 0; n < 10; n++) {
    g_autoptr (Image) in = scene_frame (&scene, n);
    g_autoptr (Image) out = rig_process (rig, in);
    int count = count_wrong (&scene, n, out);

    wrong = MAX (wrong, count);
  }
  /* A lag of one pixel is wrong along the disc's height, on both sides. */
  return wrong / (2 * 0.6 * scene.info.height);
}

static void
test_no_lag_when_faint (const char *backend)
{
  for (int speed = 1; speed <= 16; speed *= 4) {
    g_assert_cmpfloat (worst_lag (backend, paint_faint, speed), <, 0.1);
    /* With no edge at all, slow motion cannot be told from jitter until it adds up. */
    g_assert_cmpfloat (worst_lag (backend, paint_grey, speed), <, 4);
  }
}

/* The share of the spokes that is opaque in the first frame. */
static double
spokes_kept (const char *backend, Scene scene)
{
  g_autoptr (Rig) rig = rig_new (scene.info, "%scrf", backend);
  g_autoptr (Image) in = scene_frame (&scene, 0);
  g_autoptr (Image) out = rig_process (rig, in);
  double spokes = 0, kept = 0;

  for (int y = 0; y < scene.info.height; y++)
    for (int x = 0; x < scene.info.width; x++) {
      double distance = hypot (x - 0.4 * scene.info.width, y - 0.5 * scene.info.height);

      if (fabs (distance / scene.info.height - 0.22) < 0.1 && scene_covers (&scene, 0, x, y)) {
        spokes++;
        kept += is_opaque (out, x, y);
      }
    }
  return kept / spokes;
}

static void
test_thin_parts (const char *backend)
{
  Scene scene = usual_scene ("A420", shape_wheel);

  g_assert_cmpfloat (spokes_kept (backend, scene), >, 0.9);

  /* Spokes of 3 pixels, which such a mask leaves below half. */
  scene.info = video_info ("A420", 240, 180);
  scene.front = paint_bright;
  scene.back = paint_grey;
  g_assert_cmpfloat (spokes_kept (backend, scene), >, 0.97);

  /* Only the mask shows them. */
  scene.front = paint_grey;
  scene.coarseness = 1;
  scene.jitter = 0;
  g_assert_cmpfloat (spokes_kept (backend, scene), >, 0.9);
}

static Colour
paint_spotted (int x, int y, gconstpointer data)
{
  return x % 11 < 4 && y % 13 < 4 ? paint_grey (x, y, data) : paint_orange (x, y, data);
}

/* The subject has spots of the background's colour, and the mask is never quite sure. */
static void
test_no_holes (const char *backend)
{
  Scene scene = { video_info ("A420", 400, 300), shape_disc, paint_spotted, paint_grey,
    .coarseness = 8 };
  g_autoptr (Rig) rig = rig_new (scene.info, "%scrf", backend);
  g_autoptr (Image) in = scene_frame (&scene, 0);
  int width = scene.info.width, height = scene.info.height, strays = 0;

  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int *alpha = image_at (in, 3, x, y);

      *alpha = (int) CLAMP (20 + 0.84 * *alpha + 4 * noise_at (x / 8, y / 8, 0), 0, 255);
    }
  for (int n = 0; n < 8; n++)
    image_free (rig_process (rig, in));
  g_autoptr (Image) out = rig_process (rig, in);

  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      if (fabs (hypot (x - 0.4 * width, y - 0.5 * height) - 0.3 * height) > 16)
        strays += *image_at (out, 3, x, y) != 255 * scene_covers (&scene, 0, x, y);
  g_assert_cmpint (strays, ==, 0);
}

/* The result feeds back, so it could eat its way through the band. */
static void
test_does_not_creep (const char *backend)
{
  Scene scene = { video_info ("A420", 240, 180), shape_person, .coarseness = 1 };
  g_autoptr (Rig) rig = rig_new (scene.info, "%scrf", backend);
  g_autoptr (Image) exact = scene_frame (&scene, 0);
  int outline = 0;

  for (int y = 1; y < scene.info.height; y++)
    for (int x = 1; x < scene.info.width; x++)
      outline += is_opaque (exact, x, y) != is_opaque (exact, x - 1, y) ||
          is_opaque (exact, x, y) != is_opaque (exact, x, y - 1);
  for (int n = 0; n < 60; n++) {
    g_autoptr (Image) out = rig_process (rig, exact);

    g_assert_cmpint (count_flips (exact, out), <, outline / 5);
  }
}

static void
test_scene_cut (const char *backend)
{
  Scene before = usual_scene ("A420", shape_person), after = before;
  g_autoptr (Rig) rig = rig_new (before.info, "%scrf", backend);
  g_autoptr (Rig) fresh = rig_new (before.info, "%scrf", backend);

  after.seed = 7;
  after.speed = 5;
  for (int n = 0; n < 2; n++) {
    g_autoptr (Image) in = scene_frame (&before, n);

    image_free (rig_process (rig, in));
  }
  g_autoptr (Image) in = scene_frame (&after, 1);
  g_autoptr (Image) out = rig_process (rig, in);
  g_autoptr (Image) alone = rig_process (fresh, in);

  g_assert_cmpfloat (count_wrong (&after, 1, out), <, 1.25 * count_wrong (&after, 1, alone));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/crf/snaps", test_snaps);
  test_add_twins ("/crf/colour-alone", test_colour_alone);
  test_add_twins ("/crf/smeared-chroma", test_smeared_chroma);
  test_add_twins ("/crf/scales-with-frame", test_scales_with_frame);
  test_add_twins ("/crf/radius", test_radius);
  test_add_twins ("/crf/steady-when-still", test_steady_when_still);
  test_add_twins ("/crf/no-lag", test_no_lag);
  test_add_twins ("/crf/no-lag-when-faint", test_no_lag_when_faint);
  test_add_twins ("/crf/thin-parts", test_thin_parts);
  test_add_twins ("/crf/no-holes", test_no_holes);
  test_add_twins ("/crf/does-not-creep", test_does_not_creep);
  test_add_twins ("/crf/scene-cut", test_scene_cut);
  return test_run ();
}
