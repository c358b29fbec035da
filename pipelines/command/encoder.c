/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "encoder.h"

#include "picture.h"

#include <string.h>

/* A stream's quality is lower, since a camera runs all day and often over a network. */
#define FILE_QUALITY 80
#define STREAM_QUALITY 68
#define KEY_FRAME_SECONDS 2
/* Video without a steady rate claims none, or that of its clock. */
#define MAX_STEADY_RATE 240
#define DEFAULT_STEADY_RATE 30
/* sRGB in limited-range BT.601, which is all that v4l2loopback takes. */
#define WEBCAM_COLOURS "2:4:7:1"
#define TRIAL_TIMEOUT (5 * GST_SECOND)

/* In descriptions, {q} is H.264's quantiser, and {k} the frames from one key frame to the next. */
typedef struct {
  const gchar *codec, *parser;
  gboolean hardware;
  const gchar *description, *hurried;
} Encoder;

#define VPX \
  "end-usage=cq cq-level={q} max-quantizer=40 target-bitrate=50000000 deadline=1 cpu-used=4"

/* The best of each codec first. */
static const Encoder encoders[] = {
  { "h264", "h264parse", TRUE, "nvh264enc rc-mode=constqp qp-const={q}",
      "zerolatency=true gop-size={k}" },
  { "h264", "h264parse", TRUE, "vah264enc rate-control=cqp qpi={q} qpp={q} qpb={q}",
      "key-int-max={k}" },
  { "h264", "h264parse", FALSE,
      "x264enc speed-preset=veryfast pass=qual quantizer={q} bitrate=200000",
      "tune=zerolatency key-int-max={k}" },
  { "h265", "h265parse", TRUE, "nvh265enc rc-mode=constqp qp-const={q}",
      "zerolatency=true gop-size={k}" },
  { "h265", "h265parse", TRUE, "vah265enc rate-control=cqp qpi={q} qpp={q} qpb={q}",
      "key-int-max={k}" },
  { "h265", "h265parse", FALSE,
      "x265enc speed-preset=veryfast log-level=error option-string=crf={q}",
      "tune=zerolatency key-int-max={k}" },
  { "vp8", NULL, FALSE, "vp8enc " VPX, "lag-in-frames=0 keyframe-max-dist={k}" },
  { "vp9", NULL, FALSE, "vp9enc " VPX, "lag-in-frames=0 keyframe-max-dist={k}" },
};

gboolean
is_hdr (const GstVideoInfo *info)
{
  return info->colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
      info->colorimetry.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

gboolean
check_codec (const Container *container, const Options *options, GError **error)
{
  return !options->codec || !container->codecs || is_one_of (options->codec, container->codecs) ||
      FAIL (error, "An output cannot hold the codec '%s', but only:%s", options->codec,
          container->codecs);
}

static gint
steady_rate (const GstVideoInfo *source)
{
  return source->fps_n > 0 && source->fps_n / source->fps_d <= MAX_STEADY_RATE
      ? MAX ((source->fps_n + source->fps_d / 2) / source->fps_d, 1)
      : 0;
}

static void
set_colours (
    GstCaps *caps, const Container *container, const GstVideoInfo *source, gboolean tone_map)
{
  GstVideoColorimetry colours = source->colorimetry;

  if (tone_map || !GST_VIDEO_INFO_IS_YUV (source))
    gst_video_colorimetry_from_string (&colours, GST_VIDEO_COLORIMETRY_BT709);
  if (container->range) {
    colours.range = container->range;
    colours.matrix = GST_VIDEO_COLOR_MATRIX_BT601;
  }

  g_autofree gchar *text = gst_video_colorimetry_to_string (&colours);

  gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, text, NULL);
}

/* An output keeps the size of the first frame; later ones are scaled to fit. */
static GstCaps *
choose_caps (const Encoding *encoding, const Container *container, const GstVideoInfo *source)
{
  gboolean camera = container->sink == SINK_V4L2 || container->sink == SINK_PIPEWIRE;
  gboolean square = camera || container->sink == SINK_PICTURE;
  gint width = square
      ? (gint) gst_util_uint64_scale_int_round (source->width, source->par_n, source->par_d)
      : source->width;
  /* Every player has 4:2:0, but H.264 and H.265 allow it no odd size. */
  gboolean full = encoding->parser && (width % 2 || source->height % 2);
  const gchar *format = is_hdr (source) && !encoding->tone_map ? (full ? "Y444_10LE" : "I420_10LE")
                                                               : (full ? "Y444" : "I420");
  GstCaps *caps = gst_caps_new_empty_simple ("video/x-raw");

  if (container->sink == SINK_WINDOW)
    return caps;
  if (square)
    format = camera ? "YUY2" : picture_format (source);
  gst_caps_set_simple (caps, "format", G_TYPE_STRING, format, "width", G_TYPE_INT,
      camera ? GST_ROUND_UP_2 (width) : width, "height", G_TYPE_INT, source->height,
      "pixel-aspect-ratio", GST_TYPE_FRACTION, square ? 1 : source->par_n,
      square ? 1 : source->par_d, NULL);
  if (camera)
    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, WEBCAM_COLOURS, NULL);
  else if (container->sink != SINK_PICTURE)
    set_colours (caps, container, source, encoding->tone_map);
  else if (g_str_has_prefix (format, "Y"))
    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, PICTURE_DEEP_COLOURS, NULL);
  if (container->steady)
    gst_caps_set_simple (caps, "framerate", GST_TYPE_FRACTION,
        steady_rate (source) ? source->fps_n : DEFAULT_STEADY_RATE,
        steady_rate (source) ? source->fps_d : 1, NULL);
  return caps;
}

static gchar *
describe (const Encoder *encoder, const GstVideoInfo *source, gint quality, gboolean hurry)
{
  GString *text = g_string_new (encoder->description);
  g_autofree gchar *quantiser = g_strdup_printf ("%d", 51 - (quality * 33 + 40) / 80);
  g_autofree gchar *distance =
      g_strdup_printf ("%d", KEY_FRAME_SECONDS * (steady_rate (source) ?: DEFAULT_STEADY_RATE));

  if (hurry)
    g_string_append_printf (text, " %s", encoder->hurried);
  g_string_replace (text, "{q}", quantiser, 0);
  g_string_replace (text, "{k}", distance, 0);
  return g_string_free (text, FALSE);
}

/* An encoder may be listed, and yet lack a driver, a free session, or this size. */
static gboolean
works (const gchar *encoder, const GstCaps *caps)
{
  g_autofree gchar *text = gst_caps_to_string (caps);
  g_autofree gchar *description = g_strdup_printf (
      "videotestsrc num-buffers=1 ! %s ! videoconvert ! %s ! fakesink", text, encoder);
  g_autoptr (GstElement) trial =
      gst_parse_launch_full (description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, NULL);

  if (!trial)
    return FALSE;
  gst_element_set_state (gst_object_ref_sink (trial), GST_STATE_PLAYING);

  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (trial), TRIAL_TIMEOUT, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  gst_element_set_state (trial, GST_STATE_NULL);
  return end && GST_MESSAGE_TYPE (end) == GST_MESSAGE_EOS;
}

static gboolean
is_installed (const Encoder *encoder)
{
  g_autofree gchar *name = g_strndup (encoder->description, strcspn (encoder->description, " "));
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);

  return factory != NULL;
}

gboolean
encoding_choose (Encoding *encoding, const Container *container, const GstVideoInfo *source,
    const Options *options, gboolean hurry, GError **error)
{
  g_auto (GStrv) codecs = g_strsplit (container->codecs ?: " ", " ", -1);
  gboolean hdr =
      is_hdr (source) && container->hdr && !options->sdr && g_strcmp0 (options->codec, "vp8");
  /* Few players decode 10 bits of H.264. */
  const gchar *codec = options->codec && container->codecs ? options->codec
      : hdr                                                ? "h265"
                                                           : codecs[1];
  gboolean interlaced = GST_VIDEO_INFO_IS_INTERLACED (source);
  gboolean fields = interlaced && container->fields && g_str_equal (codec, "h264");

  *encoding =
      (Encoding){ .deinterlace = interlaced && !fields, .tone_map = is_hdr (source) && !hdr };
  for (const Encoder *encoder = encoders;
      !encoding->encoder && encoder < encoders + G_N_ELEMENTS (encoders); encoder++) {
    if (!g_str_equal (encoder->codec, codec) || !is_installed (encoder) ||
        (encoder->hardware &&
            (!options->hardware || fields || hdr || source->width % 2 || source->height % 2)))
      continue;
    encoding->codec = encoder->codec;
    encoding->parser = encoder->parser;
    gst_caps_take (&encoding->caps, choose_caps (encoding, container, source));

    g_autofree gchar *description = describe (encoder, source,
        options->quality
            ?: hurry ? STREAM_QUALITY
                     : FILE_QUALITY,
        hurry);

    if (!encoder->hardware || works (description, encoding->caps))
      encoding->encoder = g_strconcat (encoder->hardware ? "videoconvert ! " : "", description,
          fields ? " interlaced=true" : "", NULL);
  }
  if (!container->codecs)
    encoding->caps = choose_caps (encoding, container, source);
  return !container->codecs || encoding->encoder ||
      FAIL (error, "No encoder for %s is installed", codec);
}

void
encoding_clear (Encoding *encoding)
{
  gst_clear_caps (&encoding->caps);
  g_free (encoding->encoder);
}
