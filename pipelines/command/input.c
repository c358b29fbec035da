/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "input.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define LIVE_SCHEMES " rtsp rtsps rtspt rtspu rtsph rtmp rtmps srt udp rtp rist "
#define JITTER_BUFFER_MS 200
#define TRANSPORT_PACKET 188 /* bytes */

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

/* For the formats whose demuxers take what is there for the whole. */
static gboolean
is_cut_short (const gchar *path, guint64 size)
{
  /* Some transport streams have four bytes more in each packet, or sixteen. */
  if (has_extension (path, " ts m2ts mts "))
    return size % TRANSPORT_PACKET && size % (TRANSPORT_PACKET + 4) &&
        size % (TRANSPORT_PACKET + 16);

  g_autoptr (GMappedFile) mapped = g_mapped_file_new (path, FALSE, NULL);
  const gchar *file = mapped ? g_mapped_file_get_contents (mapped) : NULL;
  guint64 end = 0;

  /* An AVI is a series of RIFF chunks. */
  while (
      file && end + 8 <= g_mapped_file_get_length (mapped) && memcmp (file + end, "RIFF", 4) == 0)
    end += 8 + (guint64) GST_READ_UINT32_LE (file + end + 4);
  return end > size;
}

static gboolean
open_path (Input *input, GError **error)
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
    return FAIL (error, "Cannot read %s: it is a folder, which needs --output-dir", name);
  if (S_ISREG (status.st_mode) && status.st_size == 0)
    return FAIL (error, "Cannot read %s: it is empty", name);

  input->camera = S_ISCHR (status.st_mode);
  input->uri = input->camera ? g_strconcat ("v4l2://", absolute, NULL)
                             : g_filename_to_uri (absolute, NULL, error);
  if (!input->uri || !S_ISREG (status.st_mode))
    return input->uri != NULL;
  if (has_extension (input->path, PICTURE_INPUTS)) {
    input->picture = picture_read (input->path, &input->damage, error);
    g_prefix_error (error, "Cannot read %s: ", name);
    return input->picture != NULL;
  }
  input->mp4 = mp4_read (input->path);
  if (input->mp4 ? input->mp4->cut_short : is_cut_short (input->path, (guint64) status.st_size))
    g_set_error (
        &input->damage, COMMAND_ERROR, 0, "The input is cut short, and its end is missing");
  return TRUE;
}

gboolean
input_open (Input *input, const gchar *argument, GError **error)
{
  if (!argument)
    return TRUE;
  if (g_str_equal (argument, "-"))
    argument = "fd://0";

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
  return input->path && open_path (input, error);
}

void
input_clear (Input *input)
{
  g_free (input->uri);
  g_free (input->path);
  gst_clear_caps (&input->mode);
  g_clear_pointer (&input->picture, picture_free);
  g_clear_pointer (&input->mp4, mp4_free);
  g_clear_error (&input->damage);
}

gboolean
input_is_live (const Input *input)
{
  return input->camera || (input->uri && is_one_of (g_uri_peek_scheme (input->uri), LIVE_SCHEMES));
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
      g_propagate_error (error, error_from_message (message));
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

  if (!input->mode || !gst_caps_is_equal (mode, input->mode))
    g_printerr ("Camera mode: %s\n", text);
  gst_caps_replace (&input->mode, mode);
  gst_bin_add (pipeline, filter);
  gst_element_link (source, filter);
  return add_decoder (
      pipeline, filter, jpeg ? "queue leaky=downstream max-size-buffers=1" : "identity", error);
}

/* qtdemux 1.22 compares the movie's duration with times before the edit list is applied, and so
 * ends a trimmed file early. A duration of 0 counts as unknown. */
static GstPadProbeReturn
hide_duration (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  const Mp4 *mp4 = data;
  guint64 start = GST_BUFFER_OFFSET (info->data);
  guint64 first = MAX (start, mp4->duration_offset);
  guint64 end =
      MIN (start + gst_buffer_get_size (info->data), mp4->duration_offset + mp4->duration_bytes);

  if (first < end)
    gst_buffer_memset (
        info->data = gst_buffer_make_writable (info->data), first - start, 0, end - first);
  return GST_PAD_PROBE_OK;
}

static void
set_up_source (GstElement *decoder, GstElement *source, Input *input)
{
  if (input->mp4)
    gst_pad_add_probe (
        source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, hide_duration, input->mp4, NULL);
  if (!g_str_equal (G_OBJECT_TYPE_NAME (source), "GstRTSPSrc"))
    return;
  g_object_set (source, "latency", JITTER_BUFFER_MS, NULL);
  /* Over UDP a key frame's burst loses packets, and a camera that goes away is not noticed. */
  if (gst_uri_has_protocol (input->uri, "rtsp"))
    gst_util_set_object_arg (G_OBJECT (source), "protocols", "tcp");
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

  GstElement *decoder =
      gst_parse_launch_full ("uridecodebin", NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  if (decoder) {
    g_object_set (decoder, "uri", input->uri, NULL);
    g_signal_connect (decoder, "source-setup", G_CALLBACK (set_up_source), input);
    g_signal_connect (decoder, "deep-element-added", G_CALLBACK (refuse_gif), NULL);
    gst_bin_add (pipeline, decoder);
  }
  return decoder;
}

void
input_show (const Input *input, Plan *plan)
{
  if (!input->uri) {
    plan_show (plan, "%s ! decodebin", scene);
  } else if (input->camera) {
    g_autofree gchar *mode = gst_caps_to_string (input->mode);

    plan_show (plan, "v4l2src");
    plan_show_property (plan, "device", input->uri + strlen ("v4l2://"));
    plan_show (plan, "! capsfilter");
    plan_show_property (plan, "caps", mode);
    plan_show (plan, "! decodebin");
  } else {
    plan_show (plan, "uridecodebin");
    plan_show_property (plan, "uri", input->uri);
  }
  plan_show (plan, "name=input");
}
