/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/elements/mask.h"

#include "core/inpaint/state.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <gst/base/gsttypefindhelper.h>
#include <gst/video/video.h>
#include <unistd.h>

#define DECODING_TIMEOUT (30 * GST_SECOND)
#define HIGHEST_LABEL 32 /* of a segmentation tool's classes */
#define DECODER "decodebin ! videoconvert ! video/x-raw,format=RGBA ! fakesink name=sink"

static void
fail_to_decode (const char *cause, GError **error)
{
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE,
      "it is not a picture that GStreamer can decode here (%s)", cause);
}

/* Returns a pipeline that reads a picture's file. It refuses any other, such as a playlist, which
 * decodebin would follow. */
static GstElement *
open_picture (const char *location, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (location, FALSE, error);

  if (!file)
    return NULL;
  gsize size = g_mapped_file_get_length (file);
  const guint8 *data = (const guint8 *) g_mapped_file_get_contents (file);
  g_autoptr (GstCaps) caps = data ? gst_type_find_helper_for_data (NULL, data, size, NULL) : NULL;
  const char *type = caps ? gst_structure_get_name (gst_caps_get_structure (caps, 0)) : "unknown";

  if (!g_str_has_prefix (type, "image/")) {
    g_autofree char *cause = g_strconcat ("its type is ", type, NULL);

    fail_to_decode (cause, error);
    return NULL;
  }
  /* These have no parser, so they must be pushed in one piece. GIF's demuxer hangs that way. */
  gboolean whole = g_str_equal (type, "image/bmp") || g_str_equal (type, "image/tiff");
  GstElement *pipeline = gst_parse_launch_full (
      whole ? "filesrc name=file ! queue ! " DECODER : "filesrc name=file ! " DECODER, NULL,
      GST_PARSE_FLAG_FATAL_ERRORS, error);

  if (!pipeline)
    return NULL;
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "file");

  g_object_set (source, "location", location, "blocksize", (guint) MIN (size, G_MAXINT), NULL);
  return gst_object_ref_sink (pipeline);
}

/* Returns the first frame, as RGBA. */
static GstSample *
decode (const char *location, GError **error)
{
  g_autoptr (GstElement) pipeline = open_picture (location, error);

  if (!pipeline)
    return NULL;
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GError) cause = NULL;
  GstSample *sample = NULL;

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      bus, DECODING_TIMEOUT, GST_MESSAGE_ASYNC_DONE | GST_MESSAGE_ERROR);

  g_object_get (sink, "last-sample", &sample, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  if (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &cause, NULL);
  if (!sample)
    fail_to_decode (cause ? cause->message : "no frame came out", error);
  return sample;
}

static const guint8 *
pixel_at (const GstVideoFrame *frame, int x, int y)
{
  return (const guint8 *) frame->data[0] + (gssize) y * frame->info.stride[0] + (gssize) 4 * x;
}

static gboolean
is_opaque (const guint8 *pixel)
{
  return pixel[3] >= 128;
}

static gboolean
is_white (const guint8 *pixel)
{
  return is_opaque (pixel) && pixel[0] + pixel[1] + pixel[2] >= 3 * 128;
}

static int
brightness (const guint8 *pixel)
{
  return enhance_max (enhance_max (pixel[0], pixel[1]), pixel[2]);
}

/* What tells how a mask was drawn. */
typedef struct {
  gboolean has_white, has_clear;
  int darkest, brightest;
} Drawing;

static Drawing
examine (const GstVideoFrame *frame)
{
  Drawing drawing = { .darkest = 255 };

  for (int y = 0; y < frame->info.height; y++)
    for (int x = 0; x < frame->info.width; x++) {
      const guint8 *pixel = pixel_at (frame, x, y);

      drawing.has_white |= is_white (pixel);
      drawing.has_clear |= !is_opaque (pixel);
      drawing.darkest = enhance_min (drawing.darkest, brightness (pixel));
      drawing.brightest = enhance_max (drawing.brightest, brightness (pixel));
    }
  return drawing;
}

static gboolean
is_hole (const Drawing *drawing, const guint8 *pixel)
{
  if (drawing->has_white)
    return is_white (pixel);
  if (drawing->has_clear)
    return is_opaque (pixel);
  /* Labels are exact. Paint has soft edges, and may have been through JPEG. */
  return drawing->darkest == 0 &&
      brightness (pixel) > (drawing->brightest <= HIGHEST_LABEL ? 0 : drawing->brightest / 2);
}

static GBytes *
find_holes (const GstVideoFrame *frame)
{
  gsize words = enhance_inpaint_words (frame->info.width), all = words * frame->info.height;
  guint32 *bits = g_new0 (guint32, all);
  Drawing drawing = examine (frame);

  for (int y = 0; y < frame->info.height; y++)
    for (int x = 0; x < frame->info.width; x++)
      if (is_hole (&drawing, pixel_at (frame, x, y)))
        bits[y * words + x / 32] |= 1u << x % 32;
  return g_bytes_new_take (bits, all * sizeof *bits);
}

static GBytes *
load (const char *location, int width, int height, GError **error)
{
  GstVideoInfo info;
  GstVideoFrame frame;
  GStatBuf status;
  gboolean readable = g_stat (location, &status) == 0 && g_access (location, R_OK) == 0;

  /* Opening a pipe could block for ever. */
  if (!readable || !S_ISREG (status.st_mode)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ,
        readable ? "it is not a regular file" : g_strerror (errno));
    return NULL;
  }
  g_autoptr (GstSample) sample = decode (location, error);

  if (!sample)
    return NULL;
  if (!gst_video_info_from_caps (&info, gst_sample_get_caps (sample)) ||
      !gst_video_frame_map (&frame, &info, gst_sample_get_buffer (sample), GST_MAP_READ)) {
    fail_to_decode ("its frame cannot be read", error);
    return NULL;
  }
  GBytes *bits = info.width == width && info.height == height ? find_holes (&frame) : NULL;

  gst_video_frame_unmap (&frame);
  if (!bits)
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "it is %dx%d, but the video is %dx%d", info.width, info.height, width, height);
  return bits;
}

GBytes *
gst_enhance_mask_load (const char *location, int width, int height, GError **error)
{
  g_autofree char *name = g_filename_display_name (location);
  GBytes *bits = load (location, width, height, error);

  if (!bits)
    g_prefix_error (error, "the mask \"%s\" cannot be used: ", name);
  return bits;
}

gboolean
gst_enhance_mask_is_empty (GBytes *mask)
{
  gsize size;
  const guint8 *bits = g_bytes_get_data (mask, &size);

  while (size > 0 && bits[size - 1] == 0)
    size--;
  return size == 0;
}
