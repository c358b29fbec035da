/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* inpaint as an element: where holes come from, when the window restarts, and bad input. */
#include "tests/support/inpaint-clip.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define WIDTH 96
#define HEIGHT 64
#define BOX "20,10,40,30"

static gboolean
box (int x, int y, int t)
{
  return x >= 20 && x < 60 && y >= 10 && y < 40;
}

static gboolean
everywhere (int x, int y, int t)
{
  return TRUE;
}

static gboolean
drifting (int x, int y, int t)
{
  return box ((x + 5 * t) / 4, y / 4, t) || noise_at (x / 3, y / 3, t) > 1.5;
}

static Colour
paint_flat (int x, int y, gconstpointer data)
{
  return *(const Colour *) data;
}

static Colour
paint_fields (int x, int y, gconstpointer data)
{
  return (Colour){ y % 2 ? 200 : 30, y % 2 ? 40 : -40, 0 };
}

static void
assert_passes (Rig *rig, const Image *in)
{
  g_autoptr (Image) out = rig_process (rig, in);

  g_assert_cmpint (image_distance (out, in), ==, 0);
}

static void
test_nothing_to_do (const char *backend)
{
  GstVideoInfo info = video_info ("A420", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint regions=999,0,5,5", backend);

  for (int t = 0; t < 6; t++) {
    g_autoptr (Image) in =
        t < 3 ? clip_damaged (info, t, everywhere) : inpaint_clip_frame (info, t);

    assert_passes (rig, in);
  }
}

static void
test_passthrough (const char *backend)
{
  GstVideoInfo info = video_info ("NV12", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint", backend);
  g_autoptr (Image) image = inpaint_clip_frame (info, 0);
  g_autoptr (GstBuffer) in = rig_buffer (rig, image);
  g_autoptr (GstBuffer) out = gst_harness_push_and_pull (rig->harness, gst_buffer_ref (in));

  g_assert_true (out == in);
}

static void
test_flat_frames (const char *backend, const char *format)
{
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint regions=" BOX, backend);
  int depth = (int) GST_VIDEO_INFO_COMP_DEPTH (&info, 0);

  for (int t = 0; t < 4; t++) {
    g_autoptr (Image) in = image_paint (info, paint_flat, &(Colour){ t < 2 ? 0 : 255 });

    for (int i = 0; in->components == 4 && i < WIDTH * HEIGHT; i++)
      in->samples[3][i] = 255;
    g_autoptr (Image) out = rig_process (rig, in);

    g_assert_cmpint (image_distance (out, in), <, 1 << MIN (depth - 8, 4));
  }
}

static void
test_fields (const char *backend)
{
  GstVideoInfo info = interlaced_info ("YUY2", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint regions=" BOX, backend);
  g_autoptr (Image) in = image_paint (info, paint_fields, NULL);

  for (int t = 0; t < 3; t++)
    assert_passes (rig, in);
}

static void
test_flush (const char *backend)
{
  GstVideoInfo info = video_info ("A420", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint", backend);
  g_autoptr (Image) whole = inpaint_clip_frame (info, 0);
  g_autoptr (Image) damaged = clip_damaged (info, 1, box);

  assert_passes (rig, whole);
  rig_flush (rig);
  g_autoptr (Image) out = rig_process (rig, damaged);

  assert_solves (out, (Window){ info, box, 1, 1, 1 }, 1);
}

/* To another picture, and to another colour of the same brightness. */
static void
test_cut (const char *backend)
{
  GstVideoInfo info = video_info ("I420", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint regions=" BOX, backend);
  g_autoptr (Image) red = image_paint (info, paint_flat, &(Colour){ 90, 0, 40 });
  g_autoptr (Image) blue = image_paint (info, paint_flat, &(Colour){ 90, 40, 0 });
  g_autoptr (Image) other = image_paint (info, paint_scene, &(int){ 5 });
  g_autoptr (Image) damaged = clip_damaged (info, 0, box);

  assert_passes (rig, red);
  assert_passes (rig, blue);
  image_free (rig_process (rig, other));
  g_autoptr (Image) out = rig_process (rig, damaged);

  assert_solves (out, (Window){ info, box, 0, 0, 1 }, 1);
}

static void
test_cut_in_low_bits (const char *backend)
{
  static const int counts[] = { 200, 200, 900, 200, 3000, 40 };
  GstVideoInfo info = video_info ("GRAY16_LE", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint time-weight=20 regions=" BOX, backend);
  g_autoptr (Image) in = image_new (info);

  for (gsize frame = 0; frame < G_N_ELEMENTS (counts); frame++) {
    for (int i = 0; i < WIDTH * HEIGHT; i++)
      in->samples[0][i] = counts[frame];
    g_autoptr (Image) out = rig_process (rig, in);

    g_assert_cmpint (image_distance (out, in), <=, 2);
  }
}

static gboolean
late_box (int x, int y, int t)
{
  return t == 2 && (box (x, y, t) || (x < 4 && y < 6));
}

static void
test_rois (const char *backend)
{
  GstVideoInfo info = video_info ("NV12", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint roi-type=glint frames=4 time-weight=1", backend);

  for (int t = 0; t < 4; t++) {
    g_autoptr (Image) in = clip_damaged (info, t, late_box);
    GstBuffer *buffer = rig_buffer (rig, in);

    gst_buffer_add_video_region_of_interest_meta (buffer, "face", 70, 40, 10, 10);
    if (t == 2) {
      gst_buffer_add_video_region_of_interest_meta (buffer, "glint", 20, 10, 40, 30);
      gst_buffer_add_video_region_of_interest_meta (buffer, "glint", (guint) -4, 0, 8, 6);
      gst_buffer_add_video_region_of_interest_meta (buffer, "glint", 200, 9, G_MAXUINT, G_MAXUINT);
      gst_buffer_add_video_region_of_interest_meta (buffer, "glint", 9, 50, 0, 0);
    }
    g_assert_cmpint (gst_harness_push (rig->harness, buffer), ==, GST_FLOW_OK);
    g_autoptr (Image) out = rig_pull (rig);

    assert_solves (out, (Window){ info, late_box, 0, t, 1 }, 1);
  }
}

/* The box comes as 1200 ROIs of one pixel, which is more than are kept apart. */
static void
test_many_rois (const char *backend)
{
  GstVideoInfo info = video_info ("GRAY8", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint roi-type=dead frames=1", backend);
  g_autoptr (Image) in = clip_damaged (info, 0, box);
  GstBuffer *buffer = rig_buffer (rig, in);

  for (int i = 0; i < 40 * 30; i++)
    gst_buffer_add_video_region_of_interest_meta (buffer, "dead", 20 + i % 40, 10 + i / 40, 1, 1);
  g_assert_cmpint (gst_harness_push (rig->harness, buffer), ==, GST_FLOW_OK);
  g_autoptr (Image) out = rig_pull (rig);

  assert_solves (out, (Window){ info, box, 0, 0, 1 }, 1);
}

/* Whatever the threads and the instruction set, or however many share the GPU. */
static void
test_repeatable (const char *backend)
{
  GstVideoInfo info = video_info ("A420", 301, 203);
  gboolean on_cpu = g_str_equal (backend, "cpu");
  g_autoptr (Rig) twin = rig_new (info, "cpuinpaint n-threads=1");
  Rig *rigs[3];

  for (int i = 0; i < 3; i++) {
    g_setenv ("GST_ENHANCE_CPU", isa_names[i], TRUE);
    rigs[i] = rig_new (
        info, "%sinpaint %s=%d", backend, on_cpu ? "n-threads" : "frames-in-flight", 3 * i + 1);
  }
  for (int t = 0; t < 5; t++) {
    g_autoptr (Image) in = clip_damaged (info, t, drifting);
    g_autoptr (Image) expected = rig_process (twin, in);

    for (int i = 0; i < 3; i++)
      rig_push (rigs[i], in);
    g_autoptr (Image) first = rig_pull (rigs[0]);

    g_assert_cmpint (image_distance (first, expected), <=, on_cpu ? 0 : 1);
    for (int i = 1; i < 3; i++) {
      g_autoptr (Image) out = rig_pull (rigs[i]);

      g_assert_cmpint (image_distance (out, first), ==, 0);
    }
  }
  for (int i = 0; i < 3; i++)
    rig_free (rigs[i]);
}

static char *folder;

/* RGBA: in the box, and for even and odd pixels outside it. */
typedef struct {
  int inside[4], outside[2][4];
} Paints;

static char *
write_painted_mask (const char *name, GstVideoInfo info, const Paints *paints)
{
  g_autoptr (Image) image = image_new (info);
  g_autoptr (Rig) rig = rig_new (info, "pngenc");
  char *path = g_build_filename (folder, name, NULL);
  GstMapInfo map;

  for (int c = 0; c < image->components; c++)
    for (int i = 0; i < info.width * info.height; i++)
      image->samples[c][i] =
          box (i % info.width, i / info.width, 0) ? paints->inside[c] : paints->outside[i % 2][c];
  g_autoptr (GstBuffer) png = gst_harness_push_and_pull (rig->harness, rig_buffer (rig, image));

  g_assert_true (gst_buffer_map (png, &map, GST_MAP_READ));
  g_assert_true (g_file_set_contents (path, (const char *) map.data, (gssize) map.size, NULL));
  gst_buffer_unmap (png, &map);
  return path;
}

/* White in the box. Outside it, dark grey and transparent white take turns. */
static char *
write_mask (const char *name, int width, int height)
{
  static const Paints paints = { { 240, 240, 240, 240 },
    { { 240, 240, 240, 100 }, { 100, 100, 100, 240 } } };

  return write_painted_mask (name, video_info ("RGBA", width, height), &paints);
}

static void
test_masks_as_drawn (const char *backend)
{
  static const struct {
    const char *format;
    Paints paints;
    gboolean marks;
  } masks[] = {
    { "GRAY8", { { 1 } }, TRUE },
    { "RGB", { { 128, 0, 0 }, { {}, { 9, 3, 3 } } }, TRUE },
    { "RGBA", { { 0, 0, 0, 255 } }, TRUE },
    { "RGBA", { { 255, 0, 0, 255 }, { { 255, 255, 255, 0 } } }, TRUE },
    { "GRAY8" },
    { "GRAY8", { { 90 }, { { 60 }, { 70 } } } },
  };
  GstVideoInfo info = video_info ("I420", WIDTH, HEIGHT);
  g_autoptr (Image) in = clip_damaged (info, 0, box);

  for (gsize i = 0; i < G_N_ELEMENTS (masks); i++) {
    g_autofree char *path = write_painted_mask (
        "mask.png", video_info (masks[i].format, WIDTH, HEIGHT), &masks[i].paints);
    g_autoptr (Rig) rig = rig_new (info, "%sinpaint", backend);

    g_object_set (rig->element, "mask-location", path, NULL);
    g_autoptr (Image) out = rig_process (rig, in);

    if (masks[i].marks) {
      assert_solves (out, (Window){ info, box, 0, 0, 1 }, 1);
    } else {
      g_autofree char *warning = pop_complaint (rig->bus, GST_MESSAGE_WARNING);

      assert_contains (warning, "marks no hole");
      g_assert_cmpint (image_distance (out, in), ==, 0);
    }
    g_remove (path);
  }
}

static void
test_mask_file (const char *backend)
{
  static const char *const names[] = { "mask.png", "a ! \"b\" 'c' %d #?\\ é.png", "\xff\n" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    GstVideoInfo info = (i ? video_info : interlaced_info) ("I420", WIDTH, HEIGHT);
    g_autofree char *path = write_mask (names[i], WIDTH, HEIGHT);
    g_autoptr (Rig) rig = rig_new (info, "%sinpaint", backend);
    g_autoptr (Image) in = clip_damaged (info, 0, box);

    assert_passes (rig, in);
    g_object_set (rig->element, "mask-location", path, NULL);
    g_autoptr (Image) out = rig_process (rig, in);

    assert_solves (out, (Window){ info, box, 0, 0, 1 }, 1);
    g_object_set (rig->element, "mask-location", NULL, NULL);
    assert_passes (rig, in);
    g_remove (path);
  }
}

/* Runs a pipeline, in which @property of the element "it" is @value. Returns its error or NULL. */
static char *
error_of (const char *description, const char *property, const char *value)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_parse_launch (description, &error));
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), "it");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  g_assert_no_error (error);
  g_object_set (element, property, value, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (bus, 60 * GST_SECOND, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_assert_nonnull (message);
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    return NULL;
  gst_message_parse_error (message, &error, NULL);
  return g_strdup (error->message);
}

static void
assert_refused (const char *backend, const char *property, const char *value, const char *cause)
{
  g_autofree char *description = g_strdup_printf (
      "videotestsrc num-buffers=1 ! video/x-raw,width=96,height=64 ! %sinpaint name=it ! fakesink",
      backend);
  g_autofree char *text = error_of (description, property, value);

  g_assert_nonnull (text);
  assert_contains (text, value);
  assert_contains (text, cause);
}

static void
test_bad_mask_file (const char *backend)
{
  g_autofree char *path = write_mask ("mask.png", WIDTH, HEIGHT + 1);

  assert_refused (backend, "mask-location", path, "it is 96x65, but the video is 96x64");
  g_assert_cmpint (truncate (path, 60), ==, 0);
  assert_refused (backend, "mask-location", path, "not a picture");
  g_assert_true (
      g_file_set_contents (path, "These are only some words, and no picture.", -1, NULL));
  assert_refused (backend, "mask-location", path, "not a picture");
  g_assert_cmpint (truncate (path, 0), ==, 0);
  assert_refused (backend, "mask-location", path, "not a picture");
  g_remove (path);
  assert_refused (backend, "mask-location", path, g_strerror (ENOENT));
  assert_refused (backend, "mask-location", folder, "not a regular file");
}

/* As videoflip does for a phone's video. */
static void
test_caps_without_frames (const char *backend)
{
  GstVideoInfo info = video_info ("I420", WIDTH, HEIGHT);
  g_autofree char *path = write_mask ("mask.png", WIDTH, HEIGHT);
  g_autoptr (Rig) rig = rig_new (info, "%sinpaint", backend);
  g_autoptr (Image) in = clip_damaged (info, 0, box);

  g_object_set (rig->element, "mask-location", path, NULL);
  rig_set_info (rig, video_info ("I420", HEIGHT, WIDTH));
  rig_set_info (rig, info);
  g_autoptr (Image) out = rig_process (rig, in);

  assert_solves (out, (Window){ info, box, 0, 0, 1 }, 1);
  g_assert_null (gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));
  g_remove (path);
}

static void
test_bad_regions (const char *backend)
{
  static const char *const values[] = { "1,2,3", "1,2,3,4,5", "1,2,3,4;x", "1,2,0,4", "1,2,3,-4",
    "1.5,2,3,4", "1,2,3,99999999999", "1 2 3 4" };
  g_autoptr (GString) many = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    assert_refused (backend, "regions", values[i], "x,y,width,height");
  for (int i = 0; i <= 1024; i++)
    g_string_append (many, "1,2,3,4;");
  assert_refused (backend, "regions", many->str, "up to 1024 rectangles");
}

/* Without a query for them, masks come without a GstVideoMeta. */
static char *
combine (const char *backend, const char *format, int width, int height, gboolean with_meta)
{
  g_autofree char *description = g_strdup_printf (
      "videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=96,height=64,colorimetry=bt601 ! "
      "alphacombine name=c ! %sinpaint name=it ! fakesink "
      "videotestsrc num-buffers=2 ! video/x-raw,format=%s,width=%d,height=%d ! "
      "capssetter caps=video/x-raw,colorimetry=bt601 ! identity drop-allocation=%d ! c.alpha",
      backend, format, width, height, !with_meta);

  return error_of (description, "regions", NULL);
}

static void
test_alpha_size (const char *backend)
{
  static const int sizes[][2] = { { 48, 32 }, { 96, 60 }, { 192, 128 }, { 96, 70 }, { 100, 64 } };

  for (int variant = 0; variant < 4; variant++) {
    const char *format = variant / 2 ? "GRAY8" : "I420";

    g_assert_cmpstr (combine (backend, format, 96, 64, variant % 2), ==, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
      g_autofree char *text = combine (backend, format, sizes[i][0], sizes[i][1], variant % 2);

      g_assert_nonnull (text);
      assert_contains (text, "the alpha plane");
      assert_contains (text, "but the frame is 96x64");
    }
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/inpaint/nothing-to-do", test_nothing_to_do);
  test_add_twins ("/inpaint/passthrough", test_passthrough);
  test_add_formats ("/inpaint/flat-frames", test_flat_frames);
  test_add_twins ("/inpaint/fields", test_fields);
  test_add_twins ("/inpaint/flush", test_flush);
  test_add_twins ("/inpaint/cut", test_cut);
  test_add_twins ("/inpaint/cut-in-low-bits", test_cut_in_low_bits);
  test_add_twins ("/inpaint/rois", test_rois);
  test_add_twins ("/inpaint/many-rois", test_many_rois);
  test_add_twins ("/inpaint/repeatable", test_repeatable);
  test_add_twins ("/inpaint/mask-file", test_mask_file);
  test_add_twins ("/inpaint/masks-as-drawn", test_masks_as_drawn);
  test_add_twins ("/inpaint/bad-mask-file", test_bad_mask_file);
  test_add_twins ("/inpaint/caps-without-frames", test_caps_without_frames);
  test_add_twins ("/inpaint/bad-regions", test_bad_regions);
  test_add_twins ("/inpaint/alpha-size", test_alpha_size);
  folder = g_dir_make_tmp ("inpaint-XXXXXX", NULL);

  int status = test_run ();

  g_rmdir (folder);
  g_free (folder);
  return status;
}
