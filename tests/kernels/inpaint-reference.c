/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* inpaint against the exact solution, for every format and many shapes of hole. */
#include "tests/support/inpaint-clip.h"

static gboolean
large (int x, int y, int t)
{
  return (x >= 13 && x < 84 && y >= 7 && y < 58) || (x < 9 && y > 60);
}

static gboolean
moving_disc (int x, int y, int t)
{
  return (x - 30 - 3 * t) * (x - 30 - 3 * t) + (y - 33) * (y - 33) < 500;
}

static gboolean
scratches (int x, int y, int t)
{
  return y == 0 || y == 20 || x == 31 || x / 2 == 32 || (x + t) / 3 == y / 3;
}

static gboolean
dead_pixels (int x, int y, int t)
{
  return noise_at (x, y, 1000) > 1.5;
}

static gboolean
snow (int x, int y, int t)
{
  return noise_at (x, y, 1000 + t) > 0.5;
}

static gboolean
few_known (int x, int y, int t)
{
  return x / 2 % 21 != 10 || y / 2 % 15 != 4;
}

static gboolean
one_known_early (int x, int y, int t)
{
  return x / 2 != 40 || y / 2 != 3 || t % 3 != 0;
}

/* Corridors between known walls one pixel thick. */
static gboolean
maze (int x, int y, int t)
{
  return x % 14 != 7 || (y + x / 14 % 2 * 8) % 72 < 8;
}

/* Every other frame is lost whole. */
static gboolean
lost_frames (int x, int y, int t)
{
  return t % 2 == 1;
}

/* Holes that stay, move and stay again, and now and then are gone. */
static gboolean
restless (int x, int y, int t)
{
  return t % 11 != 7 && large (x + t / 5 * 3, y, t);
}

static void
check_clip (const char *backend, GstVideoInfo info, Shape shape, int frames, double time_weight)
{
  g_autoptr (Rig) rig =
      rig_new (info, "%sinpaint frames=%d time-weight=%g", backend, frames, time_weight);
  int last = frames + 1;

  g_test_message ("frames=%d time-weight=%g", frames, time_weight);
  for (int t = 0; t <= last; t++) {
    g_autoptr (Image) in = clip_damaged (info, t, shape);
    g_autoptr (Image) out = rig_process (rig, in);
    int first = time_weight > 0 ? MAX (t - frames + 1, 0) : t;

    if (t == 0 || t == last)
      assert_solves (out, (Window){ info, shape, first, t, time_weight }, 1);
  }
}

static void
test_shapes (const char *backend)
{
  static const Shape shapes[] = { large, moving_disc, scratches, dead_pixels, snow, few_known,
    one_known_early, maze, lost_frames };

  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++) {
    g_test_message ("shape %zu", i);
    check_clip (backend, video_info (shapes[i] == maze ? "RGBA" : "A420", 97, 67), shapes[i], 4, 1);
  }
}

static void
test_windows (const char *backend)
{
  static const struct {
    int frames;
    double time_weight;
  } cases[] = { { 1, 1 }, { 2, 100 }, { 3, 0.01 }, { 4, 0 }, { 7, 0.3 }, { 16, 8 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    check_clip (
        backend, video_info ("AV12", 80, 60), moving_disc, cases[i].frames, cases[i].time_weight);
}

/* Equations that are kept from frame to frame must go when the holes or the weight change. */
static void
test_changes (const char *backend)
{
  GstVideoInfo info = video_info ("A420", 48, 40);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint frames=2", backend);

  for (int t = 0; t < 20; t++) {
    double time_weight = t % 10 < 4 ? 1 : 20;
    g_autoptr (Image) in = clip_damaged (info, t, restless);

    g_object_set (rig->element, "time-weight", time_weight, NULL);
    g_autoptr (Image) out = rig_process (rig, in);

    assert_solves (out, (Window){ info, restless, MAX (t - 1, 0), t, time_weight }, 1);
  }
}

static gboolean
regions (int x, int y, int t)
{
  return (x >= 5 + t && x < 40 + t && y >= 3 && y < 20) || (x < 3 && y >= 21) ||
      (x == 64 && y == 1);
}

static void
test_format (const char *backend, const char *format)
{
  for (int interlaced = 0; interlaced < 2; interlaced++) {
    GstVideoInfo info = (interlaced ? interlaced_info : video_info) (format, 65, 27);
    int depth = (int) GST_VIDEO_INFO_COMP_DEPTH (&info, 0);
    g_autoptr (Rig) rig = rig_new (info, "%sinpaint time-weight=1", backend);

    rig->padding = 5;
    for (int t = 0; t < 2; t++) {
      g_autofree char *text = g_strdup_printf ("%d,3,35,17; -4,21,7,99; 64,1,1,1;", 5 + t);
      g_autoptr (Image) in = clip_damaged (info, t, regions);

      g_object_set (rig->element, "regions", text, NULL);
      g_autoptr (Image) out = rig_process (rig, in);

      assert_solves (out, (Window){ info, regions, 0, t, 1 }, 1 << MIN (depth - 8, 4));
    }
  }
}

static void
test_alpha_formats (const char *backend)
{
  static const char *const formats[] = { "A420", "AV12", "RGBA", "BGRA", "ARGB", "ABGR" };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    check_clip (backend, interlaced_info (formats[i], 71, 38), scratches, 2, 1);
}

static gboolean
all_but_ends (int x, int y, int t)
{
  return MAX (x, y) >= 2 && MAX (x, y) < 298;
}

static void
test_thin_frames (const char *backend)
{
  check_clip (backend, video_info ("RGBA", 300, 1), all_but_ends, 2, 1);
  check_clip (backend, video_info ("A420", 2, 300), all_but_ends, 1, 1);
}

/* Between two known sides, the solution is a ramp, however large the hole. */
static void
test_huge_hole (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", 1021, 700);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint regions=1,0,1019,700 time-weight=100", backend);
  g_autoptr (Image) in = image_new (info);

  for (int y = 0; y < info.height; y++)
    *image_at (in, 0, info.width - 1, y) = 255;
  for (int t = 0; t < 2; t++) {
    g_autoptr (Image) out = rig_process (rig, in);

    for (int i = 0; i < info.width * info.height; i++)
      g_assert_cmpfloat_with_epsilon (out->samples[0][i], i % info.width / 4.0, 1);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/inpaint/shapes", test_shapes);
  test_add_twins ("/inpaint/windows", test_windows);
  test_add_twins ("/inpaint/changes", test_changes);
  test_add_formats ("/inpaint/formats", test_format);
  test_add_twins ("/inpaint/alpha-formats", test_alpha_formats);
  test_add_twins ("/inpaint/thin-frames", test_thin_frames);
  test_add_twins ("/inpaint/huge-hole", test_huge_hole);
  return test_run ();
}
