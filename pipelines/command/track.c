/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "track.h"

#include <gst/app/gstappsrc.h>
#include <gst/audio/audio.h>

/* What is skipped at once, at least. */
#define LEAST_GAP (100 * GST_MSECOND)

Track *
track_new (StreamKind kind, GstCaps *caps)
{
  return g_memdup2 (&(Track){ kind, gst_caps_ref (caps) }, sizeof (Track));
}

void
track_free (gpointer data)
{
  Track *track = data;

  gst_caps_unref (track->caps);
  gst_clear_tag_list (&track->tags);
  gst_clear_object (&track->source);
  g_queue_clear_full (&track->early, (GDestroyNotify) gst_buffer_unref);
  g_free (track);
}

void
track_attach (Track *track, GstElement *source)
{
  g_autofree gchar *language = NULL;

  track->source = gst_object_ref (source);
  g_object_set (source, "caps", track->caps, NULL);
  if (track->tags && gst_tag_list_get_string (track->tags, GST_TAG_LANGUAGE_CODE, &language))
    gst_element_send_event (
        source, gst_event_new_tag (gst_tag_list_new (GST_TAG_LANGUAGE_CODE, language, NULL)));
  for (GstBuffer *buffer; (buffer = g_queue_pop_head (&track->early));)
    track_send (track, buffer);
  if (track->ended)
    track_end (track);
}

void
track_send (Track *track, GstBuffer *buffer)
{
  if (!track->source) {
    g_queue_push_tail (&track->early, buffer);
    return;
  }
  if (!GST_BUFFER_PTS_IS_VALID (buffer))
    GST_BUFFER_PTS (buffer) = track->end;
  /* An MP4 would hide a last packet of no duration. */
  if (track->kind == STREAM_KEPT_SOUND && !GST_BUFFER_DURATION_IS_VALID (buffer) &&
      GST_BUFFER_PTS (buffer) > track->start)
    GST_BUFFER_DURATION (buffer) = MIN (GST_BUFFER_PTS (buffer) - track->start, LEAST_GAP);
  track->start = GST_BUFFER_PTS (buffer);
  track->end = MAX (track->end,
      GST_BUFFER_PTS (buffer) +
          (GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer) : 0));

  g_autoptr (GstSample) sample = gst_sample_new (buffer, track->caps, NULL, NULL);

  gst_app_src_push_sample (GST_APP_SRC (track->source), sample);
  gst_buffer_unref (buffer);
}

/* Sound that is encoded anew gets a moment of silence, up to which audiorate then fills. */
void
track_skip_to (Track *track, GstClockTime time)
{
  GstAudioInfo info;

  if (track->ended || !track->source || time < track->end + LEAST_GAP)
    return;
  if (track->kind == STREAM_SOUND && gst_audio_info_from_caps (&info, track->caps)) {
    GstBuffer *silence = gst_buffer_new_wrapped (g_malloc0 ((gsize) info.bpf), (gsize) info.bpf);

    GST_BUFFER_PTS (silence) = time;
    track_send (track, silence);
  } else {
    gst_element_send_event (track->source, gst_event_new_gap (track->end, time - track->end));
    track->end = time;
  }
}

void
track_end (Track *track)
{
  track->ended = TRUE;
  if (track->source)
    gst_app_src_end_of_stream (GST_APP_SRC (track->source));
}

GstBuffer *
track_blank_frame (const Track *track)
{
  GstVideoInfo info;
  GstVideoFrame frame;

  if (!gst_video_info_from_caps (&info, track->caps))
    return NULL;

  const GstVideoFormatInfo *format = info.finfo;
  gboolean deep =
      GST_VIDEO_FORMAT_INFO_DEPTH (gst_video_format_get_info (format->unpack_format), 0) > 8;
  guint8 luma = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235 ? 16 : 0;
  guint8 chroma = GST_VIDEO_INFO_IS_YUV (&info) ? 128 : 0, pixel[] = { 255, luma, chroma, chroma };
  g_autofree guint16 *line = g_new (guint16, 4 * (gsize) info.width * format->pack_lines);
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, info.size, NULL);

  for (gint i = 0; i < 4 * info.width * format->pack_lines; i++)
    if (deep)
      line[i] = (guint16) (pixel[i % 4] << 8);
    else
      ((guint8 *) line)[i] = pixel[i % 4];
  if (gst_video_frame_map (&frame, &info, buffer, GST_MAP_WRITE)) {
    for (gint y = 0; y < info.height; y += format->pack_lines)
      format->pack_func (format, 0, line, 0, frame.data, frame.info.stride, 0, y, info.width);
    gst_video_frame_unmap (&frame);
  }
  return buffer;
}
