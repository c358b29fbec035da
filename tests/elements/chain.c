/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* wavelet ! histeq loses nothing between the two. */
#include "tests/support/histeq-scene.h"

#include <math.h>

#define FRAMES 6
#define DENOISE "wavelet sigma=3 strength=2 temporal=1"
/* Leaves the frames as they are, but hides from the denoiser what follows. */
#define BARRIER "identity drop-allocation=true"

/* A dark wall, under a strip of the scene that sets the exposure. */
static Colour
paint_wall (int x, int y, gconstpointer data)
{
  Colour wall = { 8 + 6.0 * x / WIDTH, 4 + 2.0 * x / WIDTH, 5 };
  Colour colour = y < HEIGHT / 3 ? paint_exposed (x, y, &(Exposure){ 0.1, 0, 0 }) : wall;
  int frame = *(const int *) data;

  return (Colour){ colour.luma + 0.7 * noise_at (x, y, 3 * frame),
    colour.cb + 0.7 * noise_at (x, y, 3 * frame + 1),
    colour.cr + 0.7 * noise_at (x, y, 3 * frame + 2) };
}

static Image *
last_frame (Rig *rig)
{
  Image *out = NULL;

  for (int frame = 0; frame < FRAMES; frame++) {
    g_autoptr (Image) in = image_paint (rig->info, paint_wall, &frame);

    g_clear_pointer (&out, image_free);
    out = rig_process (rig, in);
  }
  return out;
}

static Image *
through (GstVideoInfo info, const char *first, const char *between, const char *second)
{
  g_autoptr (Rig) rig = rig_new (info, "%s" DENOISE " ! %s ! %shisteq", first, between, second);

  return last_frame (rig);
}

/* The wall's mean difference from sample to sample, in the component's own values. */
static double
pattern (const Image *image, int c)
{
  double sum = 0;
  int top = image->height[c] / 2, count = 0;

  for (int y = top; y < image->height[c]; y++)
    for (int x = 1; x < image->width[c] - 1; x++, count++)
      sum += abs (2 * *image_at (image, c, x, y) - *image_at (image, c, x - 1, y) -
          *image_at (image, c, x + 1, y));
  return sum / count;
}

static void
test_no_crosshatch (const char *backend, const char *format)
{
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
  g_autoptr (Image) out = through (info, backend, "queue", backend);
  g_autoptr (Image) rounded = through (info, backend, BARRIER, backend);
  int depth = GST_VIDEO_INFO_COMP_DEPTH (&info, 0);

  g_assert_cmpstr (GST_VIDEO_INFO_NAME (&out->info), ==, format);
  g_assert_cmpfloat (measure (out).mean, >, 60);
  g_assert_cmpfloat_with_epsilon (measure (out).mean, measure (rounded).mean, 12);
  /* At 16 bits, rounding leaves nothing to see. */
  for (int c = 0; c < MIN (out->components, 3) && depth < 16; c++)
    g_assert_cmpfloat (pattern (out, c), <, (depth == 8 ? 0.3 : 0.6) * pattern (rounded, c));
}

static GstPadProbeReturn
make_writable (GstPad *pad, GstPadProbeInfo *probe, gpointer draws)
{
  GstBuffer *buffer = gst_buffer_copy (GST_PAD_PROBE_INFO_BUFFER (probe));
  GstMapInfo map;

  gst_buffer_unref (GST_PAD_PROBE_INFO_BUFFER (probe));
  GST_PAD_PROBE_INFO_DATA (probe) = buffer;
  if (draws) {
    g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_READWRITE));
    gst_buffer_unmap (buffer, &map);
  }
  return GST_PAD_PROBE_OK;
}

/* A copy of the buffer keeps its fractions. A frame that may have been drawn on does not, or what
 * was painted over would show through. */
static void
test_frames_changed_between (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", WIDTH, HEIGHT);

  for (int draws = 0; draws <= 1; draws++) {
    g_autoptr (Image) expected = through (info, backend, draws ? BARRIER : "identity", backend);
    g_autoptr (Rig) rig = rig_new (info, "%s" DENOISE " ! %shisteq", backend, backend);

    gst_pad_add_probe (rig->element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, make_writable,
        GINT_TO_POINTER (draws), NULL);
    g_autoptr (Image) out = last_frame (rig);

    g_assert_cmpint (image_distance (out, expected), ==, 0);
  }
}

/* Neither the denoiser's own picture nor the textbook's result for it depends on the fractions. */
static void
test_plain_video_between (const char *backend)
{
  static const char *const settings[] = { "strength=0", "mode=global stretch=false max-gain=0" };
  GstVideoInfo info = video_info ("NV12", WIDTH, HEIGHT);

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++) {
    g_autoptr (Rig) joined =
        rig_new (info, "%s" DENOISE " ! %shisteq %s", backend, backend, settings[i]);
    g_autoptr (Rig) apart =
        rig_new (info, "%s" DENOISE " ! " BARRIER " ! %shisteq %s", backend, backend, settings[i]);
    g_autoptr (Image) a = last_frame (joined);
    g_autoptr (Image) b = last_frame (apart);

    g_assert_cmpint (image_distance (a, b), ==, 0);
  }
}

static void
test_twins (void)
{
  static const char *const pairs[][2] = { { "cuda", "cuda" }, { "cpu", "cuda" },
    { "cuda", "cpu" } };
  int number = 0;

  for (const char *const *format = all_formats; *format; format++, number++) {
    GstVideoInfo info = number % 3 ? video_info (*format, 131, 70 + number % 2)
                                   : interlaced_info (*format, 131, 72);
    g_autoptr (Image) expected = through (info, "cpu", "queue", "cpu");

    for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++) {
      g_autoptr (Image) out = through (info, pairs[i][0], "queue", pairs[i][1]);

      g_assert_cmpint (image_distance (out, expected), ==, 0);
    }
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_formats ("/chain/no-crosshatch", test_no_crosshatch);
  test_add_twins ("/chain/changed-between", test_frames_changed_between);
  test_add_twins ("/chain/plain-between", test_plain_video_between);
  test_add_gpu ("/chain/twins", test_twins);
  return test_run ();
}
