/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From the INPUT argument to decoded streams. */

#include "command.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define SCENE_SIZE "video/x-raw,width=640,height=360,framerate=30/1"
#define SCENE_SOURCE "videotestsrc num-buffers=150"

/* Colour bars, a wheel and a ball, at a fifth of their brightness and under snow. */
static const gchar scene[] =
    "compositor name=mix background=black sink_0::alpha=0.14 sink_1::alpha=0.04 "
    "sink_2::alpha=0.08 sink_3::alpha=0.04 ! " SCENE_SIZE ",format=I420 ! identity " //
    SCENE_SOURCE " pattern=smpte75 ! " SCENE_SIZE " ! mix.sink_0 "                   //
    SCENE_SOURCE " pattern=pinwheel ! " SCENE_SIZE " ! mix.sink_1 "                  //
    SCENE_SOURCE " pattern=ball ! " SCENE_SIZE " ! mix.sink_2 "                      //
    SCENE_SOURCE " pattern=snow ! " SCENE_SIZE " ! mix.sink_3";

static gboolean
parse_path (Input *input, GError **error)
{
  g_autofree gchar *name = g_filename_display_name (input->path);
  g_autofree gchar *here = g_get_current_dir ();
  /* Not canonical: "link/.." is for the kernel to resolve. */
  g_autofree gchar *absolute =
      g_build_filename (g_path_is_absolute (input->path) ? "/" : here, input->path, NULL);
  struct stat status;

  if (stat (input->path, &status) != 0)
    return FAIL (error, "Cannot read %s: %s", name, g_strerror (errno));
  if (S_ISDIR (status.st_mode))
    return FAIL (error, "Cannot read %s: it is a folder", name);
  if (S_ISREG (status.st_mode) && status.st_size == 0)
    return FAIL (error, "Cannot read %s: it is empty", name);

  if (has_extension (input->path, " png jpg jpeg webp bmp tif tiff pgm ppm "))
    input->picture_size = (guint) MIN (status.st_size, G_MAXINT);
  input->camera = S_ISCHR (status.st_mode);
  input->uri = input->camera ? g_strconcat ("v4l2://", absolute, NULL)
                             : g_filename_to_uri (absolute, NULL, error);
  return input->uri != NULL;
}

gboolean
input_parse (Input *input, const gchar *argument, GError **error)
{
  if (!argument)
    return TRUE;

  if (!strstr (argument, ":/") || !gst_uri_is_valid (argument) ||
      g_file_test (argument, G_FILE_TEST_EXISTS)) {
    input->path = g_strdup (argument);
  } else if (gst_uri_has_protocol (argument, "file")) {
    input->path = g_filename_from_uri (argument, NULL, error);
  } else {
    input->uri = g_strdup (argument);
    input->camera = gst_uri_has_protocol (argument, "v4l2");
    return TRUE;
  }
  return input->path && parse_path (input, error);
}

static GstElement *
add_decoder (GstBin *pipeline, GstElement *source, const gchar *description, GError **error)
{
  GstElement *bin = gst_parse_bin_from_description_full (
      description, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  GstElement *decoder =
      bin ? gst_parse_launch_full ("decodebin", NULL, GST_PARSE_FLAG_FATAL_ERRORS, error) : NULL;

  if (!decoder) {
    gst_clear_object (&bin);
    return NULL;
  }
  gst_bin_add_many (pipeline, bin, decoder, NULL);
  if (source)
    gst_element_link (source, bin);
  gst_element_link (bin, decoder);
  return decoder;
}

static GstElement *
add_camera (Input *input, GstBin *pipeline, GError **error)
{
  GstElement *source = gst_element_make_from_uri (GST_URI_SRC, input->uri, NULL, error);

  if (!source)
    return NULL;
  gst_bin_add (pipeline, source);
  if (gst_element_set_state (source, GST_STATE_READY) == GST_STATE_CHANGE_FAILURE) {
    g_autoptr (GstBus) bus = gst_element_get_bus (GST_ELEMENT (pipeline));
    g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

    if (message)
      gst_message_parse_error (message, error, NULL);
    else
      g_set_error (error, COMMAND_ERROR, 0, "Cannot open the camera");
    return NULL;
  }

  g_autoptr (GstPad) pad = gst_element_get_static_pad (source, "src");
  g_autoptr (GstCaps) modes = gst_pad_query_caps (pad, NULL);
  g_autoptr (GstCaps) mode = camera_choose_mode (modes);

  if (!mode) {
    g_set_error (error, COMMAND_ERROR, 0, "%s offers no video", input->uri);
    return NULL;
  }

  g_autofree gchar *text = gst_caps_to_string (mode);
  GstElement *filter = gst_element_factory_make_full ("capsfilter", "caps", mode, NULL);
  /* JPEG frames stand alone, so a slow decoder can skip some. */
  gboolean jpeg = gst_structure_has_name (gst_caps_get_structure (mode, 0), "image/jpeg");

  g_printerr ("Camera mode: %s\n", text);
  gst_bin_add (pipeline, filter);
  gst_element_link (source, filter);
  input->unpaced = TRUE;
  return add_decoder (
      pipeline, filter, jpeg ? "queue leaky=downstream max-size-buffers=1" : "identity", error);
}

/* Before GStreamer 1.22.4, pngdec mixes up the channels of 16-bit colour. */
static gboolean
defeats_pngdec (const gchar *path)
{
  enum {
    DEPTH = 24,
    COLOUR_TYPE,
    HEADER_BYTES
  };
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);

  if (!file || g_mapped_file_get_length (file) < HEADER_BYTES)
    return FALSE;

  const gchar *header = g_mapped_file_get_contents (file);

  return memcmp (header, "\x89PNG", 4) == 0 && header[DEPTH] == 16 && header[COLOUR_TYPE] != 0 &&
      !gst_registry_check_feature_version (gst_registry_get (), "pngdec", 1, 22, 4);
}

/* In one piece, since the decoders of BMP and TIFF have no parser to gather it. */
static GstElement *
add_picture (const Input *input, GstBin *pipeline, GError **error)
{
  GstElement *source = gst_element_factory_make_full (
      "filesrc", "location", input->path, "blocksize", input->picture_size, NULL);
  g_autoptr (GstElementFactory) parser = gst_element_factory_find ("jpegparse");

  /* Only this reads which way up a photograph is, and older releases do not plug it. */
  if (parser)
    gst_plugin_feature_set_rank (GST_PLUGIN_FEATURE (parser), GST_RANK_PRIMARY + 1);
  gst_bin_add (pipeline, source);
  return add_decoder (
      pipeline, source, defeats_pngdec (input->path) ? "gdkpixbufdec" : "queue", error);
}

/* An IP camera's MJPEG comes over plain HTTP, so its source does not know that it is live. */
static void
spot_ip_camera (GstBin *decoder, GstBin *parent, GstElement *element, Input *input)
{
  if (!g_str_equal (G_OBJECT_TYPE_NAME (element), "GstMultipartDemux"))
    return;
  /* Or the decoder would wait many seconds for a second stream. */
  g_object_set (element, "single-stream", TRUE, NULL);
  g_atomic_int_set (&input->unpaced, input->path == NULL);
}

/* That demuxer gives every frame the same time, and never ends. */
static void
refuse_gif (GstBin *decoder, GstBin *parent, GstElement *element)
{
  if (g_str_equal (G_OBJECT_TYPE_NAME (element), "avdemux_gif"))
    GST_ELEMENT_ERROR (decoder, STREAM, WRONG_TYPE,
        ("GIF is not supported; convert it to a video file first"), (NULL));
}

GstElement *
input_add (Input *input, GstBin *pipeline, GError **error)
{
  if (!input->uri)
    return add_decoder (pipeline, NULL, scene, error);
  if (input->camera)
    return add_camera (input, pipeline, error);
  if (input->picture_size > 0)
    return add_picture (input, pipeline, error);

  GstElement *decoder =
      gst_parse_launch_full ("uridecodebin", NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  if (decoder) {
    g_object_set (decoder, "uri", input->uri, NULL);
    g_signal_connect (decoder, "deep-element-added", G_CALLBACK (spot_ip_camera), input);
    g_signal_connect (decoder, "deep-element-added", G_CALLBACK (refuse_gif), NULL);
    gst_bin_add (pipeline, decoder);
  }
  return decoder;
}

void
input_clear (Input *input)
{
  g_free (input->uri);
  g_free (input->path);
}
