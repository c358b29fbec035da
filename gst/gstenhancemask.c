/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstenhancemask.h"

#include "core/inpaint.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <gst/video/video.h>
#include <unistd.h>

#define DECODING_TIMEOUT (30 * GST_SECOND)

/* Keeps decodebin from opening what is not a picture, such as a playlist. */
static gboolean
is_picture (GstElement *decoder, GstPad *pad, GstCaps *caps, gpointer unused)
{
  return g_str_has_prefix (gst_structure_get_name (gst_caps_get_structure (caps, 0)), "image/");
}

static void
explain_failure (GstMessage *message, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (message)
    gst_message_parse_error (message, &cause, NULL);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE,
      "it is not a picture that GStreamer can decode here (%s)",
      cause ? cause->message : "no frame came out");
}

/* Returns the first frame, as RGBA. */
static GstSample *
decode (const char *location, GError **error)
{
  g_autoptr (GstElement) pipeline = gst_parse_launch_full (
      "filesrc name=file ! decodebin name=decoder ! videoconvert ! video/x-raw,format=RGBA ! "
      "fakesink name=sink",
      NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  if (!pipeline)
    return NULL;
  gst_object_ref_sink (pipeline);
  g_autoptr (GstElement) file = gst_bin_get_by_name (GST_BIN (pipeline), "file");
  g_autoptr (GstElement) decoder = gst_bin_get_by_name (GST_BIN (pipeline), "decoder");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  GstSample *sample = NULL;

  g_object_set (file, "location", location, NULL);
  g_signal_connect (decoder, "autoplug-continue", G_CALLBACK (is_picture), NULL);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      bus, DECODING_TIMEOUT, GST_MESSAGE_ASYNC_DONE | GST_MESSAGE_ERROR);

  g_object_get (sink, "last-sample", &sample, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  if (!sample)
    explain_failure (
        message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR ? message : NULL, error);
  return sample;
}

static GBytes *
threshold (const GstVideoFrame *frame)
{
  int width = frame->info.width, height = frame->info.height;
  gsize words = enhance_inpaint_words (width);
  guint32 *bits = g_new0 (guint32, words * height);

  for (int y = 0; y < height; y++) {
    const guint8 *pixel = (const guint8 *) frame->data[0] + (gssize) y * frame->info.stride[0];

    for (int x = 0; x < width; x++, pixel += 4)
      if (pixel[0] + pixel[1] + pixel[2] >= 3 * 128 && pixel[3] >= 128)
        bits[y * words + x / 32] |= 1u << x % 32;
  }
  return g_bytes_new_take (bits, words * height * sizeof *bits);
}

static GBytes *
load (const char *location, int width, int height, GError **error)
{
  GstVideoInfo info;
  GstVideoFrame frame;

  /* Opening a pipe could block for ever. */
  if (g_access (location, R_OK) != 0 || !g_file_test (location, G_FILE_TEST_IS_REGULAR)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ,
        g_access (location, R_OK) != 0 ? g_strerror (errno) : "it is not a regular file");
    return NULL;
  }
  g_autoptr (GstSample) sample = decode (location, error);

  if (!sample)
    return NULL;
  if (!gst_video_info_from_caps (&info, gst_sample_get_caps (sample)) ||
      !gst_video_frame_map (&frame, &info, gst_sample_get_buffer (sample), GST_MAP_READ)) {
    explain_failure (NULL, error);
    return NULL;
  }
  GBytes *bits = info.width == width && info.height == height ? threshold (&frame) : NULL;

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
