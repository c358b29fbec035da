/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "decoder.h"

#include <string.h>

/* These state their duration, and each stream has one format throughout. */
#define INDEXED_CONTAINERS \
  " video/quicktime application/x-3gp video/x-matroska video/webm video/x-msvideo "

#define KEPT_TYPES "^(audio|text|subpicture|subtitle)/|^application/x-(ssa|ass|usf)$"

/* A container that knows nothing of full range says limited, and the parser then ignores what the
 * bitstream says. So the container's claim is set aside here, and merged in after decoding. */
static GstPadProbeReturn
set_aside_colours (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Decoder *decoder = data;
  GstCaps *stated;

  if (GST_EVENT_TYPE (info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (info->data, &stated);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&decoder->lock);
  g_autoptr (GstCaps) caps = gst_caps_copy (stated);
  GstStructure *fields = gst_caps_get_structure (caps, 0);
  const gchar *colours = gst_structure_get_string (fields, "colorimetry");

  /* A second parser may follow, which must not undo the first one's work. */
  if (!colours || gst_structure_has_field (fields, "parsed"))
    return GST_PAD_PROBE_OK;
  gst_video_colorimetry_from_string (&decoder->claimed, colours);
  gst_structure_remove_field (fields, "colorimetry");
  gst_event_take ((GstEvent **) &info->data, gst_event_new_caps (caps));
  return GST_PAD_PROBE_OK;
}

static void
on_element (GstBin *bin, GstBin *parent, GstElement *element, Decoder *decoder)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&decoder->lock);
  const gchar *role = gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS);

  decoder->decodes_sound |= role && strstr (role, "Decoder/Audio");
  decoder->adaptive |= role && strstr (role, "Adaptive");
  if (is_one_of (G_OBJECT_TYPE_NAME (element), " gsth264parse gsth265parse "))
    gst_pad_add_probe (element->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
        set_aside_colours, decoder, NULL);
  if (g_str_equal (G_OBJECT_TYPE_NAME (element), "GstMultipartDemux")) {
    /* Or the decoder would wait many seconds for a second stream. */
    g_object_set (element, "single-stream", TRUE, NULL);
    decoder->unstamped = TRUE;
  }
}

static const gchar *
media_type (const GstCaps *caps)
{
  return gst_caps_get_size (caps) ? gst_structure_get_name (gst_caps_get_structure (caps, 0)) : "";
}

static gboolean
can_keep (Decoder *decoder, GstCaps *caps)
{
  return decoder->container && g_regex_match_simple (KEPT_TYPES, media_type (caps), 0, 0) &&
      decoder->callbacks->can_keep (decoder->data, caps, decoder->container);
}

static gboolean
must_decode (GstElement *bin, GstPad *pad, GstCaps *caps, Decoder *decoder)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&decoder->lock);

  if (!decoder->container && is_one_of (media_type (caps), INDEXED_CONTAINERS "video/mpegts "))
    decoder->container = g_strdup (media_type (caps));
  return !can_keep (decoder, caps);
}

/* Fills in what the decoder left open, from the container or else from custom. */
static void
correct_colours (GstCaps *caps, GstVideoColorimetry claimed)
{
  const gchar *text = gst_structure_get_string (gst_caps_get_structure (caps, 0), "colorimetry");
  GstVideoColorimetry found = {};
  GstVideoInfo info;

  if (!gst_video_info_from_caps (&info, caps) || !GST_VIDEO_INFO_IS_YUV (&info))
    return;
  if (text)
    gst_video_colorimetry_from_string (&found, text);
  gst_video_info_set_format (&info, info.finfo->format, (guint) info.width, (guint) info.height);

  /* Large frames are no more BT.2020 than small ones, unless they say so. */
  GstVideoColorimetry usual = info.colorimetry;

  if (usual.matrix == GST_VIDEO_COLOR_MATRIX_BT2020)
    gst_video_colorimetry_from_string (&usual, GST_VIDEO_COLORIMETRY_BT709);

  GstVideoColorimetry colours = {
    claimed.range == GST_VIDEO_COLOR_RANGE_0_255 ? claimed.range : found.range ?: usual.range,
    claimed.matrix ?: found.matrix ?: usual.matrix,
    claimed.transfer ?: found.transfer ?: usual.transfer,
    claimed.primaries ?: found.primaries ?: usual.primaries,
  };
  g_autofree gchar *name = gst_video_colorimetry_to_string (&colours);

  gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, name, NULL);
}

/* Demuxers escape plain subtitles for a renderer, and muxers want them as they were. */
static GstBuffer *
unescape (GstBuffer *buffer)
{
  static const gchar *const entities[][2] = { { "&apos;", "'" }, { "&#39;", "'" },
    { "&quot;", "\"" }, { "&lt;", "<" }, { "&gt;", ">" }, { "&amp;", "&" } };
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return buffer;

  GString *text = g_string_new_len ((const gchar *) map.data, (gssize) map.size);

  gst_buffer_unmap (buffer, &map);
  for (gsize i = 0; i < G_N_ELEMENTS (entities); i++)
    g_string_replace (text, entities[i][0], entities[i][1], 0);
  gst_buffer_replace_all_memory (buffer,
      gst_memory_new_wrapped (0, text->str, text->len + 1, 0, text->len, text->str, g_free));
  g_string_free (text, FALSE);
  return buffer;
}

static gboolean
is_markup (const GstCaps *caps)
{
  return !g_strcmp0 (
      gst_structure_get_string (gst_caps_get_structure (caps, 0), "format"), "pango-markup");
}

static void
take_caps (Stream *stream, GstCaps *offered)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&stream->decoder->lock);
  GstCaps *caps = gst_caps_copy (offered);

  if (stream->kind == STREAM_VIDEO)
    correct_colours (caps, stream->decoder->claimed);
  else if (is_markup (caps))
    gst_caps_set_simple (caps, "format", G_TYPE_STRING, "utf8", NULL);
  gst_caps_replace (&stream->offered, offered);
  gst_caps_take (&stream->caps, caps);
}

/* Returns NULL for a buffer that an edit has cut away, or that only repeats the caps' headers. */
static GstBuffer *
in_running_time (Stream *stream, GstBuffer *buffer)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (stream->pad, GST_EVENT_SEGMENT, 0);
  GstClockTime start = GST_BUFFER_PTS (buffer), duration = GST_BUFFER_DURATION (buffer), inside;
  const GstSegment *segment = NULL;

  if (event)
    gst_event_parse_segment (event, &segment);
  if (segment && segment->format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID (start)) {
    if (!gst_segment_clip (segment, GST_FORMAT_TIME, start,
            GST_CLOCK_TIME_IS_VALID (duration) ? start + duration : start, &inside, NULL))
      return NULL;
    start = gst_segment_to_running_time (segment, GST_FORMAT_TIME, inside);
    stream->origin = inside - MIN (start, inside);
  } else if (stream->kind == STREAM_KEPT_SOUND &&
      GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_HEADER)) {
    return NULL;
  }
  buffer = gst_buffer_copy (buffer);
  GST_BUFFER_PTS (buffer) = start;
  GST_BUFFER_DTS (buffer) = GST_CLOCK_TIME_NONE;
  return is_markup (stream->offered) ? unescape (buffer) : buffer;
}

static void
on_buffer (GstElement *sink, GstBuffer *buffer, GstPad *pad, Stream *stream)
{
  if ((buffer = in_running_time (stream, buffer)))
    stream->decoder->callbacks->buffer (stream->decoder->data, stream, buffer);
}

static GstPadProbeReturn
on_event (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stream *stream = data;
  GstCaps *caps;

  if (GST_EVENT_TYPE (info->data) == GST_EVENT_CAPS) {
    gst_event_parse_caps (info->data, &caps);
    take_caps (stream, caps);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_EOS) {
    stream->decoder->callbacks->buffer (stream->decoder->data, stream, NULL);
  }
  return GST_PAD_PROBE_OK;
}

/* So that a decoder hands over its own frames, whatever their strides. */
static GstPadProbeReturn
on_query (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta (info->data, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

static StreamKind
kind_of (Decoder *decoder, GstCaps *caps)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&decoder->lock);
  const gchar *type = media_type (caps);

  if (g_str_equal (type, "video/x-raw"))
    return STREAM_VIDEO;
  if (g_str_equal (type, "audio/x-raw") && (decoder->decodes_sound || !can_keep (decoder, caps)))
    return STREAM_SOUND;
  return g_str_has_prefix (type, "audio/") ? STREAM_KEPT_SOUND : STREAM_SUBTITLES;
}

/* Returns the first of the elements that lead to @sink. Video comes in system memory. Sound keeps
 * the rate and the channels of @stream's caps, whatever comes later. */
static GstElement *
add_converter (Stream *stream, GstElement *sink)
{
  GstBin *pipeline = GST_BIN (stream->decoder->pipeline);

  gst_bin_add (pipeline, sink);
  if (stream->kind != STREAM_VIDEO && stream->kind != STREAM_SOUND)
    return sink;

  g_autoptr (GstCaps) caps = stream->kind == STREAM_SOUND
      ? gst_caps_ref (stream->caps)
      : gst_caps_new_empty_simple ("video/x-raw");
  GstElement *filter = gst_element_factory_make_full ("capsfilter", "caps", caps, NULL);

  gst_bin_add (pipeline, filter);
  gst_element_link (filter, sink);
  gst_element_sync_state_with_parent (filter);
  if (stream->kind == STREAM_VIDEO)
    return filter;

  GstElement *converter =
      gst_parse_bin_from_description ("audioconvert ! audioresample", TRUE, NULL);

  gst_bin_add (pipeline, converter);
  gst_element_link (converter, filter);
  gst_element_sync_state_with_parent (converter);
  return converter;
}

static void
on_pad (GstElement *bin, GstPad *pad, Decoder *decoder)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad) ?: gst_pad_query_caps (pad, NULL);
  GstElement *sink = gst_element_factory_make_full (
      "fakesink", "async", FALSE, "signal-handoffs", TRUE, "enable-last-sample", FALSE, NULL);
  Stream *stream = g_new0 (Stream, 1);

  *stream = (Stream){ decoder, kind_of (decoder, caps), gst_element_get_static_pad (sink, "sink") };
  take_caps (stream, caps);
  if (stream->kind == STREAM_SOUND)
    gst_caps_set_simple (stream->caps, "format", G_TYPE_STRING, "F32LE", "layout", G_TYPE_STRING,
        "interleaved", NULL);
  g_mutex_lock (&decoder->lock);
  g_ptr_array_add (decoder->streams, stream);
  g_mutex_unlock (&decoder->lock);
  decoder->callbacks->stream_added (decoder->data, stream);

  g_signal_connect (sink, "handoff", G_CALLBACK (on_buffer), stream);
  gst_pad_add_probe (stream->pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_event, stream, NULL);
  if (stream->kind == STREAM_VIDEO)
    gst_pad_add_probe (stream->pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, on_query, NULL, NULL);

  g_autoptr (GstPad) head = gst_element_get_static_pad (add_converter (stream, sink), "sink");

  gst_element_sync_state_with_parent (sink);
  gst_pad_link (pad, head);
}

static void
on_all_pads (GstElement *bin, Decoder *decoder)
{
  decoder->callbacks->all_added (decoder->data);
}

static void
stream_free (gpointer data)
{
  Stream *stream = data;

  gst_object_unref (stream->pad);
  gst_caps_unref (stream->caps);
  gst_caps_unref (stream->offered);
  g_free (stream);
}

Decoder *
decoder_new (Input *input, const DecoderCallbacks *callbacks, gpointer data, GError **error)
{
  Decoder *decoder = g_new0 (Decoder, 1);

  *decoder = (Decoder){ gst_object_ref_sink (gst_pipeline_new (NULL)), callbacks, data,
    .streams = g_ptr_array_new_with_free_func (stream_free) };

  GstElement *bin = input_add (input, GST_BIN (decoder->pipeline), error);

  if (!bin) {
    decoder_free (decoder);
    return NULL;
  }
  g_signal_connect (bin, "deep-element-added", G_CALLBACK (on_element), decoder);
  g_signal_connect (bin, "autoplug-continue", G_CALLBACK (must_decode), decoder);
  g_signal_connect (bin, "pad-added", G_CALLBACK (on_pad), decoder);
  g_signal_connect (bin, "no-more-pads", G_CALLBACK (on_all_pads), decoder);
  return decoder;
}

void
decoder_free (Decoder *decoder)
{
  gst_element_set_state (decoder->pipeline, GST_STATE_NULL);
  gst_object_unref (decoder->pipeline);
  g_ptr_array_unref (decoder->streams);
  g_mutex_clear (&decoder->lock);
  g_free (decoder->container);
  g_free (decoder);
}

gboolean
decoder_is_live (Decoder *decoder, const Stream *stream)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = FALSE;

  if (gst_pad_peer_query (stream->pad, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  return live || decoder->unstamped ||
      (decoder->adaptive && !gst_pad_peer_query_duration (stream->pad, GST_FORMAT_TIME, NULL));
}

GstClockTime
decoder_duration (Decoder *decoder, gboolean guess)
{
  gint64 duration;

  if ((guess || (decoder->container && is_one_of (decoder->container, INDEXED_CONTAINERS))) &&
      gst_element_query_duration (decoder->pipeline, GST_FORMAT_TIME, &duration) && duration > 0)
    return (GstClockTime) duration;
  return GST_CLOCK_TIME_NONE;
}

GstTagList *
stream_tags (const Stream *stream, GstTagScope scope)
{
  for (guint i = 0;; i++) {
    g_autoptr (GstEvent) event = gst_pad_get_sticky_event (stream->pad, GST_EVENT_TAG, i);
    GstTagList *tags;

    if (!event)
      return NULL;
    gst_event_parse_tag (event, &tags);
    if (gst_tag_list_get_scope (tags) == scope)
      return gst_tag_list_ref (tags);
  }
}

GstToc *
stream_chapters (const Stream *stream)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (stream->pad, GST_EVENT_TOC, 0);
  GstToc *chapters = NULL;

  if (event)
    gst_event_parse_toc (event, &chapters, NULL);
  return chapters;
}
