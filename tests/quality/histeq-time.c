/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How histeq's mapping moves from frame to frame, and what it reports. */
#include "tests/support/rig.h"

#include <math.h>
#include <string.h>

#define WIDTH 128
#define HEIGHT 72

/* A scene at some exposure, with a patch of @level over columns @left to @right of the upper
 * @rows. */
typedef struct {
  int scene;
  double gain, level;
  int left, right, rows;
} Shot;

static Colour
paint_shot (int x, int y, gconstpointer data)
{
  const Shot *shot = data;
  Colour lit = paint_scene (x, y, &shot->scene);

  if (x >= shot->left && x < shot->right && y < shot->rows)
    return (Colour){ shot->level + 6 * sin (x * 0.4) * cos (y * 0.3), 0, 0 };
  return (Colour){ lit.luma * shot->gain, lit.cb * shot->gain, lit.cr * shot->gain };
}

static const Shot dim = { .gain = 0.2 };
static const Shot lamp = { .gain = 0.2, .level = 220, .right = WIDTH / 4, .rows = HEIGHT / 4 };
/* Large enough to set another exposure, and too small for a cut. */
static const Shot window = { .gain = 0.2, .level = 180, .right = WIDTH, .rows = HEIGHT / 3 };
static const char *const modes[] = { "global", "clahe" };

static Image *
shoot (Rig *rig, Shot shot, int frames)
{
  g_autoptr (Image) in = image_paint (rig->info, paint_shot, &shot);

  for (int i = 1; i < frames; i++)
    image_free (rig_process (rig, in));
  return rig_process (rig, in);
}

/* The largest change in the lower third, which no patch covers, in 8-bit levels of the range. */
static double
change_below (const Image *a, const Image *b)
{
  gboolean full = a->info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  double worst = 0;

  for (int y = HEIGHT * 2 / 3; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++)
      worst = MAX (worst, fabs (image_colour (a, x, y).luma - image_colour (b, x, y).luma));
  return full ? worst : worst * 219 / 255;
}

static void
assert_steady (Rig *rig, const Shot *shots, int count)
{
  g_autoptr (Image) before = shoot (rig, dim, 1);

  for (int i = 0; i < count; i++) {
    Image *now = shoot (rig, shots[i], 1);

    /* RGB rounds once more. */
    g_assert_cmpfloat (
        change_below (before, now), <=, GST_VIDEO_INFO_IS_RGB (&rig->info) ? 2 : 1.1);
    image_free (before);
    before = now;
  }
}

static void
test_lamp_and_hand (const char *backend, const char *format)
{
  Shot blinking[] = { lamp, dim, lamp, lamp, dim, dim }, crossing[6];

  for (int i = 0; i < 6; i++)
    crossing[i] = (Shot){ 0, 0.2, 150, 32 * i - 48, 32 * i, HEIGHT * 2 / 3 };
  for (gsize m = 0; m < G_N_ELEMENTS (modes); m++) {
    g_autoptr (Rig) rig =
        rig_new (video_info (format, WIDTH, HEIGHT), "%shisteq mode=%s", backend, modes[m]);

    assert_steady (rig, blinking, G_N_ELEMENTS (blinking));
    assert_steady (rig, crossing, G_N_ELEMENTS (crossing));
  }
}

/* On for half a second and off for as long, which the limit on the mapping's speed would not hide.
 */
static void
test_slowly_blinking_lamp (const char *backend)
{
  g_autoptr (Rig) rig = rig_new (video_info ("GRAY8", WIDTH, HEIGHT), "%shisteq", backend);
  double low = 255, high = 0;

  for (int step = 0; step < 60; step++) {
    g_autoptr (Image) out = shoot (rig, step / 3 % 2 ? lamp : dim, 5);
    double mean = image_mean_luma (out, 0, HEIGHT / 2, WIDTH, HEIGHT / 2);

    low = step < 48 ? mean : MIN (low, mean);
    high = step < 48 ? mean : MAX (high, mean);
  }
  g_assert_cmpfloat (high - low, <, 2.5);
}

/* Too slow for a cut, but the whole picture changes. */
static void
test_rising_light (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%shisteq", backend);
  g_autoptr (Rig) alone = rig_new (info, "%shisteq", backend);

  for (int frame = 0; frame < 150; frame++)
    image_free (shoot (rig, (Shot){ 0, 0.15 * pow (6, frame / 150.0) }, 1));
  g_autoptr (Image) out = shoot (rig, (Shot){ 0, 0.9 }, 30);
  g_autoptr (Image) settled = shoot (alone, (Shot){ 0, 0.9 }, 1);

  g_assert_cmpfloat (change_below (out, settled), <, 8);
}

static void
test_cuts (const char *backend, const char *format)
{
  const Shot after_cuts[] = { { 0, 1 }, { 7, 0.9 }, dim };
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%shisteq", backend);
  g_autoptr (Rig) alone = rig_new (info, "%shisteq smoothing=0", backend);

  image_free (shoot (rig, dim, 2));
  for (gsize i = 0; i < G_N_ELEMENTS (after_cuts); i++) {
    g_autoptr (Image) out = shoot (rig, after_cuts[i], 2);
    g_autoptr (Image) settled = shoot (alone, after_cuts[i], 1);

    g_assert_cmpfloat (change_below (out, settled), <=, 2);
  }
}

static void
test_freeze (const char *backend, const char *format)
{
  g_autoptr (Rig) rig =
      rig_new (video_info (format, WIDTH, HEIGHT), "%shisteq smoothing=0.01", backend);
  g_autoptr (Image) before = shoot (rig, window, 1);

  g_object_set (rig->element, "freeze", TRUE, NULL);
  image_free (shoot (rig, (Shot){ 3, 1 }, 1));
  rig_flush (rig);
  g_autoptr (Image) frozen = shoot (rig, dim, 2);

  g_object_set (rig->element, "freeze", FALSE, NULL);
  g_autoptr (Image) thawed = shoot (rig, dim, 5);

  g_assert_cmpfloat (change_below (before, frozen), ==, 0);
  g_assert_cmpfloat (change_below (before, thawed), >, 20);
}

static void
test_same_at_any_rate (const char *backend)
{
  static const int rates[] = { 9, 30, 120 };
  double start = 0, means[G_N_ELEMENTS (rates)];

  for (gsize i = 0; i < G_N_ELEMENTS (rates); i++) {
    GstVideoInfo info = video_info ("GRAY8", WIDTH, HEIGHT);

    info.fps_n = rates[i];
    g_autoptr (Rig) rig = rig_new (info, "%shisteq", backend);
    g_autoptr (Image) before = shoot (rig, dim, 1);
    g_autoptr (Image) after = shoot (rig, window, 2 * rates[i]);

    start = image_mean_luma (before, 0, HEIGHT / 2, WIDTH, HEIGHT / 2);
    means[i] = image_mean_luma (after, 0, HEIGHT / 2, WIDTH, HEIGHT / 2);
  }
  g_assert_cmpfloat (fabs (means[0] - start), >, 4);
  g_assert_cmpfloat_with_epsilon (means[0], means[1], 1);
  g_assert_cmpfloat_with_epsilon (means[0], means[2], 1);
}

static void
test_settles (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY16_LE", WIDTH, HEIGHT);

  info.fps_n = 9;
  g_autoptr (Rig) rig = rig_new (info, "%shisteq", backend);
  g_autoptr (Image) expected = shoot (rig, dim, 1);

  image_free (shoot (rig, window, 90));
  g_autoptr (Image) out = shoot (rig, dim, 135);

  /* The bins may come to rest one count apart. */
  g_assert_cmpfloat (change_below (out, expected), <, 1.5);
}

static void
test_resets (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", WIDTH, HEIGHT), faster = info;
  g_autoptr (Rig) rig = rig_new (info, "%shisteq smoothing=10", backend);
  g_autoptr (Image) expected = shoot (rig, dim, 1);

  rig_flush (rig);
  g_autoptr (Image) with_window = shoot (rig, window, 1);

  faster.fps_n = 60;
  rig_set_info (rig, faster);
  g_autoptr (Image) after_caps = shoot (rig, dim, 1);

  g_assert_cmpfloat (change_below (with_window, expected), >, 20);
  g_assert_cmpint (image_distance (after_caps, expected), ==, 0);
}

static double
field (const GstStructure *structure, const char *name)
{
  double value;

  g_assert_true (gst_structure_get_double (structure, name, &value));
  return value;
}

static Colour
paint_ramp (int x, int y, gconstpointer data)
{
  return (Colour){ 60 + x * 100.0 / WIDTH + 2 * noise_at (x, y, 0), 0, 0 };
}

static void
assert_report (const GstStructure *report, const Image *in, int frame)
{
  const GValue *histogram = gst_structure_get_value (report, "histogram");
  GstClockTime timestamp, running_time, duration;
  double pixels = 0, mean = 0;

  g_assert_cmpstr (gst_structure_get_name (report), ==, "histeq");
  g_assert_true (gst_structure_get (report, "timestamp", G_TYPE_UINT64, &timestamp, "running-time",
      G_TYPE_UINT64, &running_time, "duration", G_TYPE_UINT64, &duration, NULL));
  g_assert_cmpuint (duration, ==, GST_SECOND / 30);
  g_assert_cmpuint (timestamp, ==, frame * duration);
  g_assert_cmpuint (running_time, ==, timestamp);
  for (guint k = 0; k < gst_value_array_get_size (histogram); k++) {
    guint count = g_value_get_uint (gst_value_array_get_value (histogram, k));

    pixels += count;
    mean += count * (field (report, "first-bin") + k * field (report, "bin-width"));
  }
  g_assert_cmpfloat (pixels, ==, WIDTH * HEIGHT);
  g_assert_cmpfloat_with_epsilon (mean / pixels, image_mean_luma (in, 0, 0, WIDTH, HEIGHT), 0.1);
  g_assert_cmpfloat_with_epsilon (field (report, "low"), 59, 3);
  g_assert_cmpfloat_with_epsilon (field (report, "high"), 160, 3);
  g_assert_cmpfloat_with_epsilon (field (report, "noise"), 2, 0.15);
  g_assert_cmpfloat_with_epsilon (field (report, "gain"), 2.05, 0.15);
}

static void
test_messages (const char *backend)
{
  for (int i = 0; i < 4; i++) {
    GstVideoInfo info = video_info (i % 2 ? "GRAY16_LE" : "GRAY8", WIDTH, HEIGHT);
    g_autoptr (Image) in = image_paint (info, paint_ramp, NULL);
    g_autoptr (Rig) rig = rig_new (info, "%shisteq clip-limit=1 strength=%d", backend, i / 2);

    image_free (rig_process (rig, in));
    g_object_set (rig->element, "post-messages", TRUE, NULL);
    for (int frame = 1; frame < 9; frame++)
      rig_push (rig, in);
    for (int frame = 1; frame < 9; frame++) {
      g_autoptr (Image) out = rig_pull (rig);
      g_autoptr (GstMessage) message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT);

      assert_report (gst_message_get_structure (message), in, frame);
      g_assert_cmpint (image_distance (in, out) > 0, ==, i / 2);
    }
  }
}

static void
test_bad_roi (const char *backend)
{
  static const char *const bad[] = { "10,10", "a,b,c,d", "0,0,0,5", "0,0,10,-5", "1,2,3,4,5",
    "0,0,1.5,2", "0,0,99999999999,1" };
  g_autoptr (Rig) rig =
      rig_new (video_info ("GRAY8", WIDTH, HEIGHT), "%shisteq roi=1,2,3,4", backend);

  for (gsize i = 0; i < G_N_ELEMENTS (bad); i++) {
    g_autofree char *kept = NULL;

    g_object_set (rig->element, "roi", bad[i], NULL);
    g_object_get (rig->element, "roi", &kept, NULL);
    g_autofree char *warning = pop_complaint (rig->bus, GST_MESSAGE_WARNING);

    assert_contains (warning, "roi=");
    assert_contains (warning, "x,y,width,height");
    g_assert_cmpstr (kept, ==, "1,2,3,4");
  }

  gst_element_set_state (rig->element, GST_STATE_NULL);
  g_object_set (rig->element, "roi", bad[0], NULL);
  g_assert_cmpint (
      gst_element_set_state (rig->element, GST_STATE_PAUSED), ==, GST_STATE_CHANGE_FAILURE);
  g_autofree char *error = pop_complaint (rig->bus, GST_MESSAGE_ERROR);

  assert_contains (error, "roi=\"10,10\"");
  g_object_set (rig->element, "roi", "", NULL);
  g_assert_cmpint (
      gst_element_set_state (rig->element, GST_STATE_PLAYING), ==, GST_STATE_CHANGE_SUCCESS);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_formats ("/histeq/time/lamp-and-hand", test_lamp_and_hand);
  test_add_formats ("/histeq/time/cuts", test_cuts);
  test_add_formats ("/histeq/time/freeze", test_freeze);
  test_add_twins ("/histeq/time/slow-lamp", test_slowly_blinking_lamp);
  test_add_twins ("/histeq/time/rising-light", test_rising_light);
  test_add_twins ("/histeq/time/any-rate", test_same_at_any_rate);
  test_add_twins ("/histeq/time/settles", test_settles);
  test_add_twins ("/histeq/time/resets", test_resets);
  test_add_twins ("/histeq/messages", test_messages);
  test_add_twins ("/histeq/bad-roi", test_bad_roi);
  return test_run ();
}
