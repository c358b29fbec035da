/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The kinds of output file, and the video that each can hold. */

#include "command.h"

#define H264 "x264enc speed-preset=veryfast pass=qual quantizer=18 bitrate=200000"
#define VP8 \
  "vp8enc deadline=1 cpu-used=4 end-usage=cq cq-level=8 max-quantizer=20 target-bitrate=50000000"
#define AAC "avenc_aac bitrate=192000"

/* Video without a steady rate claims none, or that of its clock. */
#define MAX_STEADY_RATE 240
#define DEFAULT_STEADY_RATE 30

/* The first takes every name that the others do not. */
static const Container containers[] = {
  { " mkv ", "matroskamux", H264, AAC },
  { " mp4 m4v ", "mp4mux", H264, AAC },
  { " mov ", "qtmux", H264, AAC },
  { " avi ", "avimux", H264, "audiorate ! lamemp3enc", .steady = TRUE },
  { " ts ", "mpegtsmux", H264, AAC },
  { " webm ", "webmmux", VP8, "opusenc bitrate=128000", .range = GST_VIDEO_COLOR_RANGE_16_235 },
  { " png ", NULL, "pngenc" },
  { " jpg jpeg ", NULL, "jpegenc quality=95", .range = GST_VIDEO_COLOR_RANGE_0_255 },
};

const Container *
container_choose (const gchar *path)
{
  for (guint i = 0; i < G_N_ELEMENTS (containers); i++)
    if (has_extension (path, containers[i].extensions))
      return &containers[i];
  g_printerr ("The output's name has no known extension, so it will hold Matroska.\n");
  return &containers[0];
}

gboolean
container_has_h264 (const Container *container)
{
  return g_str_equal (container->video, H264);
}

gboolean
container_has_yuv (const Container *container)
{
  return container->muxer || container->range;
}

GstCaps *
container_video_caps (const Container *container, const GstVideoInfo *source)
{
  GstCaps *caps = gst_caps_new_empty_simple ("video/x-raw");
  /* Every player has 4:2:0, but H.264 allows it no odd size. */
  gboolean full = container_has_h264 (container) && (source->width % 2 || source->height % 2);

  if (container_has_yuv (container))
    gst_caps_set_simple (caps, "format", G_TYPE_STRING, full ? "Y444" : "I420", NULL);
  if (container->range) {
    GstVideoColorimetry colours = { container->range, GST_VIDEO_COLOR_MATRIX_BT601,
      source->colorimetry.transfer, source->colorimetry.primaries };
    g_autofree gchar *text = gst_video_colorimetry_to_string (&colours);

    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, text, NULL);
  }
  if (container->steady) {
    gboolean own = source->fps_n > 0 && source->fps_n / source->fps_d <= MAX_STEADY_RATE;

    gst_caps_set_simple (caps, "framerate", GST_TYPE_FRACTION,
        own ? source->fps_n : DEFAULT_STEADY_RATE, own ? source->fps_d : 1, NULL);
  }
  return caps;
}
