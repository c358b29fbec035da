/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds a branch from each decoded stream to the output. Once prepared, that happens on the
 * decoder's threads. */

#include "command.h"

#define DEFAULT_FRAME_DURATION (GST_SECOND / 25)

#define VIDEO_QUEUE "queue max-size-buffers=2 max-size-bytes=0 max-size-time=0"
#define CAMERA_QUEUE "queue leaky=downstream max-size-buffers=1 max-size-bytes=0 max-size-time=0"
/* A network delivers in bursts, and ahead of time. This holds a second. */
#define STREAM_QUEUE "queue leaky=downstream max-size-buffers=0 max-size-bytes=0"
/* Sound waits here for as long as the video encoder looks ahead. */
#define AUDIO_QUEUE "queue max-size-buffers=0 max-size-bytes=64000000 max-size-time=0"

/* videoconvert hands on untouched what the next element takes. */
#define FILTERS "videoconvert ! autowavelet name=denoiser ! autohisteq name=equaliser"
#define UPRIGHT "videoflip video-direction=auto ! videoconvert"
#define BEFORE "videoconvert ! capsfilter name=before ! " UPRIGHT
#define AFTER FILTERS " ! videoconvert ! capsfilter name=after ! " UPRIGHT
#define COMPARISON                                               \
  "tee name=both ! " VIDEO_QUEUE " ! " BEFORE " ! sides.before " \
  "both. ! " VIDEO_QUEUE " ! " AFTER " ! sides.after "           \
  "sidebyside name=sides ! videoconvert"
/* From grey or YUV to YUV, videoconvert copies luma even if the ranges differ. By way of RGB, it
 * does not. */
#define DETOUR "video/x-raw,format=RGB"
/* By default, a segment that ends a little late would repeat the last frame. */
#define STEADY_RATE "videorate max-closing-segment-duplication-duration=0"

typedef struct {
  Command *command;
  GstClockTime next;
} Stamper;

static GstElement *
parse (const gchar *description, GError **error)
{
  return gst_parse_bin_from_description_full (description, TRUE, NULL,
      GST_PARSE_FLAG_FATAL_ERRORS | GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS, error);
}

/* Appends @element to the branch that ends in *@tail. */
static gboolean
append (Command *command, GstElement **tail, GstElement *element, GError **error)
{
  gst_bin_add (GST_BIN (command->pipeline), element);
  if (*tail && !gst_element_link (*tail, element))
    return FAIL (error, "The output cannot take the input's streams");
  *tail = element;
  return TRUE;
}

static gboolean
extend (Command *command, GstElement **tail, const gchar *description, GError **error)
{
  GstElement *element = parse (description, error);

  return element && append (command, tail, element, error);
}

static void
add_probe (GstElement *element, GstPadProbeType type, GstPadProbeCallback probe, gpointer data)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "src");

  gst_pad_add_probe (pad, type, probe, data, NULL);
}

/* Muxers need times, which still pictures, bare streams and IP cameras lack. */
static GstPadProbeReturn
stamp_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stamper *stamper = data;
  Command *command = stamper->command;
  GstBuffer *frame = gst_buffer_make_writable (info->data);

  info->data = frame;
  if (!command->input.camera && g_atomic_int_get (&command->input.unpaced)) {
    GstClockTime now = gst_element_get_current_running_time (command->pipeline);

    GST_BUFFER_PTS (frame) = MAX (GST_CLOCK_TIME_IS_VALID (now) ? now : 0, stamper->next);
    stamper->next = GST_BUFFER_PTS (frame) + GST_MSECOND;
  } else {
    if (!GST_BUFFER_PTS_IS_VALID (frame))
      GST_BUFFER_PTS (frame) = stamper->next;
    if (!GST_BUFFER_DURATION_IS_VALID (frame))
      GST_BUFFER_DURATION (frame) = DEFAULT_FRAME_DURATION;
    stamper->next = GST_BUFFER_PTS (frame) + GST_BUFFER_DURATION (frame);
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
count_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Command *command = data;
  const Container *container = command->output.container;
  gint earlier = g_atomic_int_get (&command->frames);

  if (container && !container->muxer && earlier > 0) {
    g_printerr ("A picture file holds only the first frame.\n");
    gst_pad_push_event (pad, gst_event_new_eos ());
    return GST_PAD_PROBE_DROP;
  }
  g_atomic_int_inc (&command->frames);
  return GST_PAD_PROBE_OK;
}

static void
count_drop (Command *command)
{
  g_atomic_int_inc (&command->dropped);
}

/* The frames are upright by now, and players must not turn them again. */
static GstPadProbeReturn
forget_orientation (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstEvent *event = info->data;
  GstTagList *tags;

  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    gst_event_parse_tag (event, &tags);
    tags = gst_tag_list_copy (tags);
    gst_tag_list_remove_tag (tags, GST_TAG_IMAGE_ORIENTATION);
    info->data = gst_event_new_tag (tags);
    gst_event_unref (event);
  }
  return GST_PAD_PROBE_OK;
}

/* A file keeps the caps of its first frame; later sizes are scaled to fit. */
static GstPadProbeReturn
hold_caps (GstPad *pad, GstPadProbeInfo *info, gpointer filter)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  g_object_set (filter, "caps", caps, NULL);
  return GST_PAD_PROBE_REMOVE;
}

static gboolean
is_live (Command *command, GstPad *stream)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = FALSE;

  if (gst_pad_query (stream, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  return live || g_atomic_int_get (&command->input.unpaced);
}

static void
divert (GstElement *filters, const gchar *side)
{
  g_autoptr (GstElement) filter = gst_bin_get_by_name (GST_BIN (filters), side);

  gst_util_set_object_arg (G_OBJECT (filter), "caps", DETOUR);
}

/* Puts a detour wherever video like @source may change its range. The comparison is in YUV. */
static gboolean
add_detours (Command *command, GstElement **tail, const GstVideoInfo *source, GError **error)
{
  const Container *container = command->output.container;
  gboolean grey = GST_VIDEO_INFO_IS_GRAY (source);

  if (grey && command->compare)
    divert (command->filters, "before");
  if (grey && (command->compare || !container || container_has_yuv (container)))
    divert (command->filters, "after");
  if (container && container->range &&
      (command->compare || container->range != source->colorimetry.range))
    return extend (command, tail, "capsfilter caps=" DETOUR " ! videoconvert", error);
  return TRUE;
}

/* From the filters to the window or the muxer. */
static gboolean
add_video_output (Command *command, GstElement **tail, GstPad *stream, GError **error)
{
  const Container *container = command->output.container;
  g_autoptr (GstCaps) decoded = gst_pad_get_current_caps (stream);
  GstVideoInfo source;

  if (!decoded || !gst_video_info_from_caps (&source, decoded))
    gst_video_info_set_format (&source, GST_VIDEO_FORMAT_I420, 2, 2);
  if (!add_detours (command, tail, &source, error) || !extend (command, tail, "videoscale", error))
    return FALSE;
  if (!container)
    return TRUE;
  if (container->steady && !extend (command, tail, STEADY_RATE, error))
    return FALSE;

  g_autoptr (GstCaps) caps = container_video_caps (container, &source);
  GstElement *filter = gst_element_factory_make_full ("capsfilter", "caps", caps, NULL);
  gboolean hurry = container_has_h264 (container) && is_live (command, stream);
  g_autofree gchar *encoder =
      g_strconcat (container->video, hurry ? " tune=zerolatency" : NULL, NULL);

  add_probe (filter, GST_PAD_PROBE_TYPE_BUFFER, hold_caps, filter);
  return append (command, tail, filter, error) && extend (command, tail, encoder, error);
}

static gboolean
attach (Command *command, GstPad *stream, GstElement *head, GstElement *tail, GstElement *end,
    GError **error)
{
  GstPad *pad = gst_element_get_static_pad (head, "sink");

  command->heads = g_list_append (command->heads, pad);
  if ((end && !gst_element_link (tail, end)) || GST_PAD_LINK_FAILED (gst_pad_link (stream, pad)))
    return FAIL (error, "The output cannot take the input's streams");
  return TRUE;
}

static gboolean
add_video (Command *command, GstPad *stream, GError **error)
{
  gboolean live = is_live (command, stream), unpaced = g_atomic_int_get (&command->input.unpaced);
  const gchar *live_queue = unpaced ? CAMERA_QUEUE : STREAM_QUEUE;
  GstElement *head = NULL, *tail = command->filters;
  Stamper *stamper = g_new0 (Stamper, 1);

  stamper->command = command;
  gst_pad_add_probe (stream, GST_PAD_PROBE_TYPE_BUFFER, stamp_frame, stamper, g_free);
  if (!extend (command, &head, live ? live_queue : VIDEO_QUEUE, error))
    return FALSE;
  if (live)
    g_signal_connect_swapped (head, "overrun", G_CALLBACK (count_drop), command);

  gst_bin_add_many (GST_BIN (command->pipeline), tail, command->output.sink, NULL);
  gst_element_link (head, tail);
  add_probe (tail, GST_PAD_PROBE_TYPE_BUFFER, count_frame, command);
  add_probe (tail, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, forget_orientation, NULL);

  if (!add_video_output (command, &tail, stream, error))
    return FALSE;
  if (command->muxer)
    gst_element_link (command->muxer, command->output.sink);
  if (unpaced)
    g_object_set (command->output.sink, "sync", FALSE, NULL);
  return attach (
      command, stream, head, tail, command->muxer ? command->muxer : command->output.sink, error);
}

static gboolean
add_audio (Command *command, GstPad *stream, GError **error)
{
  const Container *container = command->output.container;
  GstElement *head = NULL;

  if (!extend (command, &head, AUDIO_QUEUE " ! audioconvert ! audioresample", error))
    return FALSE;

  GstElement *tail = head;

  return extend (command, &tail, container ? container->audio : "autoaudiosink", error) &&
      attach (command, stream, head, tail, command->muxer, error);
}

static gboolean
carries (GstPad *stream, const gchar *media)
{
  g_autoptr (GstCaps) caps = gst_pad_query_caps (stream, NULL);

  return gst_caps_get_size (caps) > 0 &&
      gst_structure_has_name (gst_caps_get_structure (caps, 0), media);
}

static gboolean
add_branches (Command *command, GError **error)
{
  GList *video = command->streams;
  /* A file keeps every sound track, a window plays the first, and a picture has none. */
  guint tracks = command->muxer ? G_MAXUINT : !command->output.container;

  while (video && !carries (video->data, "video/x-raw"))
    video = video->next;
  if (!video)
    return FAIL (error, "The input has no video that can be decoded");
  if (!add_video (command, video->data, error))
    return FALSE;

  for (GList *stream = command->streams; stream; stream = stream->next) {
    if (tracks > 0 && carries (stream->data, "audio/x-raw")) {
      if (!add_audio (command, stream->data, error))
        return FALSE;
      tracks--;
    } else if (stream != video && command->muxer) {
      g_printerr ("Leaving out a stream that is neither the main video nor sound.\n");
    }
  }
  return TRUE;
}

static GstPadProbeReturn
wait_for_branches (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_PAD_PROBE_OK;
}

/* A muxer takes no stream after its first buffer, so each waits until all are known. */
static void
on_stream (GstElement *decoder, GstPad *stream, Command *command)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&command->lock);

  if (command->linked)
    return;

  gulong probe = gst_pad_add_probe (
      stream, GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM, wait_for_branches, NULL, NULL);

  g_object_set_data (G_OBJECT (stream), "probe", GSIZE_TO_POINTER (probe));
  command->streams = g_list_append (command->streams, gst_object_ref (stream));
}

static void
start_element (const GValue *item, gpointer decoder)
{
  GstElement *element = g_value_get_object (item);

  if (element != decoder)
    gst_element_sync_state_with_parent (element);
}

static void
on_all_streams (GstElement *decoder, Command *command)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&command->lock);
  g_autoptr (GError) error = NULL;

  if (command->linked)
    return;
  command->linked = TRUE;
  if (!add_branches (command, &error)) {
    gst_element_post_message (decoder, gst_message_new_error (GST_OBJECT (decoder), error, NULL));
    return;
  }

  GstIterator *elements = gst_bin_iterate_sorted (GST_BIN (command->pipeline));

  gst_iterator_foreach (elements, start_element, decoder);
  gst_iterator_free (elements);
  for (GList *stream = command->streams; stream; stream = stream->next)
    gst_pad_remove_probe (
        stream->data, GPOINTER_TO_SIZE (g_object_get_data (stream->data, "probe")));
}

gboolean
branches_prepare (Command *command, GError **error)
{
  const Container *container = command->output.container;

  compare_register ();
  command->pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  command->filters = parse (command->compare ? COMPARISON : AFTER, error);
  if (!command->filters)
    return FALSE;
  gst_object_ref_sink (command->filters);

  g_autoptr (GstElement) denoiser = gst_bin_get_by_name (GST_BIN (command->filters), "denoiser");
  g_autoptr (GstElement) equaliser = gst_bin_get_by_name (GST_BIN (command->filters), "equaliser");

  if (command->preset &&
      !(gst_preset_load_preset (GST_PRESET (denoiser), command->preset) |
          gst_preset_load_preset (GST_PRESET (equaliser), command->preset)))
    return FAIL (error, "Neither filter has a preset named '%s'; gst-inspect-1.0 lists them",
        command->preset);
  if (container && container->muxer && !extend (command, &command->muxer, container->muxer, error))
    return FALSE;

  GstElement *decoder = input_add (&command->input, GST_BIN (command->pipeline), error);

  if (!decoder)
    return FALSE;
  g_signal_connect (decoder, "pad-added", G_CALLBACK (on_stream), command);
  g_signal_connect (decoder, "no-more-pads", G_CALLBACK (on_all_streams), command);
  return TRUE;
}

static void
send_eos (GstElement *pipeline, gpointer pad)
{
  gst_pad_send_event (pad, gst_event_new_eos ());
}

/* Not through the source: a demuxer would take that for a truncated file, and a stalled network
 * source would not pass it on. */
void
branches_finish (Command *command)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&command->lock);

  for (GList *head = command->heads; head; head = head->next)
    gst_element_call_async (
        command->pipeline, send_eos, gst_object_ref (head->data), gst_object_unref);
}

void
branches_clear (Command *command)
{
  if (command->pipeline)
    gst_element_set_state (command->pipeline, GST_STATE_NULL);
  g_list_free_full (command->streams, gst_object_unref);
  g_list_free_full (command->heads, gst_object_unref);
  gst_clear_object (&command->filters);
  gst_clear_object (&command->pipeline);
}
