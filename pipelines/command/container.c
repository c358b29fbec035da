/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "container.h"

#define AAC "avenc_aac bitrate=192000"
#define H26X " h264 h265 "
/* Fragments play up to the last one written, whatever stops the writing. */
#define FRAGMENTS "fragment-duration=1000"
#define LIMITED GST_VIDEO_COLOR_RANGE_16_235

static const Container containers[] = {
  { SINK_FILE, " mkv ", H26X "vp8 vp9 ", "matroskamux", AAC, "streamable=true", .keeps = TRUE,
      .hdr = TRUE, .fields = TRUE },
  { SINK_FILE, " mp4 m4v ", H26X, "mp4mux", AAC, FRAGMENTS " streamable=true", FRAGMENTS,
      .keeps = TRUE, .hdr = TRUE, .fields = TRUE },
  { SINK_FILE, " mov ", H26X, "qtmux", AAC, FRAGMENTS " streamable=true", FRAGMENTS, .keeps = TRUE,
      .hdr = TRUE, .fields = TRUE },
  { SINK_FILE, " ts ", H26X, "mpegtsmux", AAC, .keeps = TRUE, .hdr = TRUE, .fields = TRUE },
  { SINK_FILE, " avi ", " h264 ", "avimux", "lamemp3enc", .fields = TRUE, .steady = TRUE },
  { SINK_FILE, " webm ", " vp8 vp9 ", "webmmux", "opusenc bitrate=128000", "streamable=true",
      .keeps = TRUE, .range = LIMITED },
  { SINK_PICTURE, " png jpg jpeg webp tif tiff heic heif avif " },
  { SINK_HLS, " m3u8 ", H26X, .sound = AAC },
  { SINK_STANDARD_OUTPUT, "", H26X, "mpegtsmux", AAC, .keeps = TRUE, .hdr = TRUE, .fields = TRUE },
  { SINK_WINDOW, "", .sound = "autoaudiosink" },
  { SINK_V4L2, " v4l2: ", .range = LIMITED, .steady = TRUE },
  { SINK_PIPEWIRE, " pipewire: ", .range = LIMITED, .steady = TRUE },
  { SINK_RTSP, " rtsp: ", H26X, .sound = AAC },
  { SINK_SRT, " srt: ", H26X, "mpegtsmux", AAC, "alignment=7" },
  { SINK_RTMP, " rtmp: rtmps: ", " h264 ", "flvmux", AAC, "streamable=true" },
};

const Container *
container_for_path (const gchar *path)
{
  for (const Container *each = containers; each < containers + G_N_ELEMENTS (containers); each++)
    if (has_extension (path, each->names) && !g_str_has_suffix (path, ":"))
      return each;
  return NULL;
}

const Container *
container_for_scheme (const gchar *scheme)
{
  g_autofree gchar *name = g_strconcat (scheme, ":", NULL);

  for (const Container *each = containers; each < containers + G_N_ELEMENTS (containers); each++)
    if (is_one_of (name, each->names))
      return each;
  return NULL;
}

const Container *
container_for_sink (SinkKind sink)
{
  for (const Container *each = containers; each < containers + G_N_ELEMENTS (containers); each++)
    if (each->sink == sink)
      return each;
  return NULL;
}

gboolean
container_is_mp4 (const Container *container)
{
  return container->muxer && is_one_of (container->muxer, " mp4mux qtmux ");
}

gboolean
container_takes (const Container *container, const GstCaps *caps)
{
  g_autoptr (GstElementFactory) muxer =
      container->keeps ? gst_element_factory_find (container->muxer) : NULL;
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  /* The WebM muxer has a pad for subtitles, which the format has not. FLAC's headers are whole only
   * after its parser. */
  gboolean allowed = gst_structure_has_name (fields, "audio/x-flac")
      ? gst_structure_has_field (fields, "framed")
      : !g_str_equal (container->names, " webm ") ||
          g_str_has_prefix (gst_structure_get_name (fields), "audio/");

  return muxer && allowed && gst_element_factory_can_sink_all_caps (muxer, caps);
}
