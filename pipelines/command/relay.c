/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "relay.h"

#include <gst/app/gstappsrc.h>
#include <string.h>

/* The pace of the checks on a live input, and of the black frames while it is away. */
#define TICK_MS 200
#define RETRY_AFTER (500 * GST_MSECOND)
/* A live input is gone after so long without a frame: at first, and once frames have come. */
#define CONNECT_TIMEOUT (20 * GST_SECOND)
#define STALL_TIMEOUT (2 * GST_SECOND)
/* A camera may announce sound, and never send any. */
#define STREAMS_TIMEOUT GST_SECOND
/* Streams may end so much before a container's duration, which is often rounded. */
#define END_SLACK (500 * GST_MSECOND)

struct Relay {
  Input *input;
  gboolean reconnect;
  const RelayCallbacks *callbacks;
  gpointer data;
  GTimer *clock;

  /* The main thread's. */
  Decoder *decoder; /* NULL between connections */
  guint ticks;
  gboolean announced;
  GstClockTime lost_at; /* GST_CLOCK_TIME_NONE unless the input is away */
  GstClockTime retry_at, missing;
  guint outages;

  GMutex lock; /* for the rest */
  GCond changed;
  Programme programme;
  gboolean all_added, has_frame, started, stopped;
  gboolean flowing;           /* this connection has sent a frame */
  GstClockTime arrival, pace; /* of the latest frame, or of the connection; and between frames */
  GstClockTimeDiff offset;    /* from this connection's times to the tracks' */
  GstClockTime last_frame;    /* its start on the track */
  GstClockTime reached;       /* by any stream of the input */
  GstClockTime cut;
};

static GstClockTime
now (const Relay *relay)
{
  return (GstClockTime) (g_timer_elapsed (relay->clock, NULL) * GST_SECOND);
}

static Track *
video_track (const Relay *relay)
{
  return relay->programme.tracks->pdata[0];
}

static gint64
pixels (const GstCaps *caps)
{
  GstVideoInfo info;

  return gst_caps_is_fixed (caps) && gst_video_info_from_caps (&info, caps)
      ? (gint64) info.width * info.height
      : 0;
}

static void
wake_main_thread (const Decoder *decoder)
{
  gst_element_post_message (
      decoder->pipeline, gst_message_new_application (NULL, gst_structure_new_empty ("relay")));
}

static gboolean
can_keep (gpointer data, GstCaps *caps, const gchar *container)
{
  Relay *relay = data;

  return !input_is_live (relay->input) && relay->callbacks->can_keep (relay->data, caps, container);
}

/* The largest video is the main one; the others are thumbnails, or a camera's substream. */
static void
on_stream (gpointer data, Stream *stream)
{
  Relay *relay = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->lock);
  GPtrArray *tracks = relay->programme.tracks;
  Track *track = NULL;

  if (stream->kind == STREAM_VIDEO) {
    Stream *rival = video_track (relay)->stream;

    if (!rival || (!relay->has_frame && pixels (stream->caps) > pixels (rival->caps)))
      track = video_track (relay);
    if (rival)
      g_printerr ("Leaving out a video stream that is not the largest.\n");
  } else if (!relay->announced) {
    g_ptr_array_add (tracks, track = track_new (stream->kind, stream->caps));
  }
  /* A stream that comes later takes over a track that has lost its own. */
  for (guint i = 0; !track && i < tracks->len; i++)
    if (((Track *) tracks->pdata[i])->kind == stream->kind && !((Track *) tracks->pdata[i])->stream)
      track = tracks->pdata[i];
  if (!track)
    return;
  if (track->stream)
    track->stream->owner = NULL;
  if (stream->kind == STREAM_SOUND)
    gst_caps_replace (&stream->caps, track->caps);
  track->stream = stream;
  stream->owner = track;
}

static void
on_all_streams (gpointer data)
{
  Relay *relay = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->lock);

  relay->all_added = TRUE;
  wake_main_thread (relay->decoder);
}

/* Needs the lock. Muxers want times that rise, which still pictures, bare streams and cameras that
 * have just connected lack. */
static void
stamp_frame (Relay *relay, GstBuffer *frame, gboolean by_arrival)
{
  Programme *programme = &relay->programme;
  Track *video = video_track (relay);
  GstClockTime time = GST_BUFFER_PTS (frame);

  if (programme->live && (by_arrival || !GST_CLOCK_TIME_IS_VALID (time)))
    time = now (relay);
  else if (!GST_CLOCK_TIME_IS_VALID (time))
    time = video->end;
  else
    time = (GstClockTime) MAX ((GstClockTimeDiff) time + relay->offset, 0);
  if (GST_CLOCK_TIME_IS_VALID (relay->last_frame))
    time = MAX (time, relay->last_frame + GST_MSECOND);
  if (!GST_BUFFER_DURATION_IS_VALID (frame))
    GST_BUFFER_DURATION (frame) = DEFAULT_FRAME_DURATION;
  GST_BUFFER_PTS (frame) = relay->last_frame = time;
  video->end = time + GST_BUFFER_DURATION (frame);

  GstClockTime lag = programme->live ? RELAY_LIVE_LAG : RELAY_STORED_LAG;

  for (guint i = 1; time > lag && i < programme->tracks->len; i++)
    track_skip_to (programme->tracks->pdata[i], time - lag);
}

/* Takes @frame, and releases the lock, since a stored input waits here for the outputs. */
static void
send_frame (Relay *relay, GstBuffer *frame, gboolean by_arrival)
{
  Track *video = video_track (relay);

  stamp_frame (relay, frame, by_arrival);

  g_autoptr (GstSample) sample = gst_sample_new (frame, video->caps, NULL, NULL);

  gst_buffer_unref (frame);
  g_mutex_unlock (&relay->lock);
  gst_app_src_push_sample (GST_APP_SRC (video->source), sample);
}

/* Needs the lock. An encoder must choose, so a mixed stream counts as what its first frame is. */
static void
notice_first_frame (Relay *relay, GstCaps *caps, GstBuffer *frame, gboolean live)
{
  GstVideoInfo *info = &relay->programme.video;

  relay->has_frame = TRUE;
  relay->programme.live = live;
  gst_video_info_from_caps (info, caps);
  if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED)
    info->interlace_mode = GST_BUFFER_FLAG_IS_SET (frame, GST_VIDEO_BUFFER_FLAG_INTERLACED)
        ? GST_VIDEO_INTERLACE_MODE_INTERLEAVED
        : GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  if (GST_VIDEO_INFO_IS_INTERLACED (info) && !GST_VIDEO_INFO_FIELD_ORDER (info))
    GST_VIDEO_INFO_FIELD_ORDER (info) = GST_BUFFER_FLAG_IS_SET (frame, GST_VIDEO_BUFFER_FLAG_TFF)
        ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
        : GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
}

/* Needs the lock, and releases it. */
static void
take_frame (Relay *relay, Stream *stream, GstBuffer *frame)
{
  Decoder *decoder = stream->decoder;

  gst_caps_replace (&video_track (relay)->caps, stream->caps);
  if (!relay->has_frame) {
    notice_first_frame (relay, stream->caps, frame,
        input_is_live (relay->input) || (!relay->input->path && decoder_is_live (decoder, stream)));
    relay->arrival = now (relay);
    wake_main_thread (decoder);
  }
  while (!relay->programme.live && !relay->started && !relay->stopped)
    g_cond_wait (&relay->changed, &relay->lock);
  if (!relay->started || relay->stopped) {
    gst_buffer_unref (frame);
    g_mutex_unlock (&relay->lock);
    return;
  }
  if (!relay->flowing && relay->programme.live && GST_BUFFER_PTS_IS_VALID (frame)) {
    relay->offset =
        GST_CLOCK_DIFF (GST_BUFFER_PTS (frame), MAX (now (relay), video_track (relay)->end));
    /* HLS brings seconds at a time, which the decoder's sink then lets through at their pace. */
    if (!input_is_live (relay->input) && !decoder->unstamped)
      g_object_set (GST_OBJECT_PARENT (stream->pad), "sync", TRUE, NULL);
  }
  relay->pace = relay->flowing ? now (relay) - relay->arrival : 0;
  relay->arrival = now (relay);
  relay->flowing = TRUE;
  send_frame (relay, frame, decoder->unstamped);
}

static gboolean
is_before_start (const Relay *relay, GstBuffer *buffer)
{
  return GST_BUFFER_PTS_IS_VALID (buffer) &&
      (GstClockTimeDiff) GST_BUFFER_PTS (buffer) + relay->offset < 0;
}

static void
on_buffer (gpointer data, Stream *stream, GstBuffer *buffer)
{
  Relay *relay = data;

  g_mutex_lock (&relay->lock);

  Track *track = stream->owner;
  gboolean live = relay->programme.live || input_is_live (relay->input);

  if (!stream->heard && !relay->announced)
    wake_main_thread (stream->decoder);
  stream->heard = TRUE;
  /* Matroska's duration may count from before its first frame. */
  if (buffer && GST_BUFFER_PTS_IS_VALID (buffer))
    relay->reached = MAX (relay->reached,
        (relay->input->mp4 ? 0 : stream->origin) + GST_BUFFER_PTS (buffer) +
            (GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer) : 0));
  if (track && buffer && stream->kind == STREAM_VIDEO) {
    take_frame (relay, stream, buffer);
    return;
  }
  if (track && !buffer && !live && stream->kind != STREAM_VIDEO) {
    track_end (track);
  } else if (track && buffer && !relay->stopped && (!live || relay->flowing) &&
      !is_before_start (relay, buffer)) {
    if (GST_BUFFER_PTS_IS_VALID (buffer))
      GST_BUFFER_PTS (buffer) += relay->offset;
    gst_caps_replace (&track->caps, stream->caps);
    track_send (track, g_steal_pointer (&buffer));
  }
  g_mutex_unlock (&relay->lock);
  gst_clear_buffer (&buffer);
}

static void
disconnect (Relay *relay)
{
  if (!relay->decoder)
    return;
  gst_bus_remove_watch (GST_ELEMENT_BUS (relay->decoder->pipeline));
  gst_element_set_state (relay->decoder->pipeline, GST_STATE_NULL);
  for (guint i = 0; i < relay->programme.tracks->len; i++)
    ((Track *) relay->programme.tracks->pdata[i])->stream = NULL;
  g_clear_pointer (&relay->decoder, decoder_free);
  /* A connection that has worked is tried again at once. */
  relay->retry_at = now (relay) + (relay->flowing ? 0 : RETRY_AFTER);
  relay->flowing = FALSE;
}

static void
end_tracks (Relay *relay, gboolean cut)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->lock);

  if (relay->stopped)
    return;
  relay->stopped = TRUE;
  relay->cut = cut ? video_track (relay)->end : GST_CLOCK_TIME_NONE;
  for (guint i = 0; i < relay->programme.tracks->len; i++)
    track_end (relay->programme.tracks->pdata[i]);
  g_cond_broadcast (&relay->changed);
}

void
relay_stop (Relay *relay)
{
  end_tracks (relay, TRUE);
}

/* Takes @error. */
static void
lose_input (Relay *relay, GError *error)
{
  if (relay->stopped) {
    g_error_free (error);
  } else if (relay->started && relay->programme.live && relay->reconnect) {
    if (!GST_CLOCK_TIME_IS_VALID (relay->lost_at)) {
      g_printerr ("The input has gone away, and is being connected again: %s\n", error->message);
      relay->lost_at = relay->arrival;
      relay->outages++;
    }
    g_error_free (error);
    disconnect (relay);
  } else {
    relay_stop (relay);
    relay->callbacks->failed (relay->data, error);
  }
}

static GstClockTime
duration (const Relay *relay, gboolean guess)
{
  const Mp4 *mp4 = relay->input->mp4;

  if (mp4 && mp4->duration > 0)
    return mp4->duration;
  return relay->decoder ? decoder_duration (relay->decoder, guess) : GST_CLOCK_TIME_NONE;
}

static void
on_end (Relay *relay)
{
  GstClockTime stated = duration (relay, relay->programme.live);
  GError *error = NULL;

  if (!relay->has_frame)
    g_set_error (&error, COMMAND_ERROR, 0, "The input has no frames");
  else if (GST_CLOCK_TIME_IS_VALID (stated) && stated > relay->reached + END_SLACK)
    g_set_error (&error, COMMAND_ERROR, 0, "The input ends after %.1f of its %.1f seconds",
        (gdouble) relay->reached / GST_SECOND, (gdouble) stated / GST_SECOND);
  else if (!GST_CLOCK_TIME_IS_VALID (stated) && relay->programme.live)
    g_set_error (&error, COMMAND_ERROR, 0, "The live input has ended");
  else
    error = g_steal_pointer (&relay->input->damage);

  if (error)
    lose_input (relay, error);
  else
    end_tracks (relay, FALSE);
}

/* Needs the lock. A stream's tags come on its own thread, before its first buffer if at all. */
static gboolean
knows_languages (const Relay *relay)
{
  for (guint i = 1; !relay->programme.live && i < relay->programme.tracks->len; i++) {
    const Stream *stream = ((Track *) relay->programme.tracks->pdata[i])->stream;
    g_autoptr (GstTagList) tags = stream ? stream_tags (stream, GST_TAG_SCOPE_STREAM) : NULL;

    if (stream && !stream->heard && !tags)
      return FALSE;
  }
  return TRUE;
}

/* Needs the lock. */
static void
take_metadata (Programme *programme, const Stream *video)
{
  for (guint i = 0; i < programme->tracks->len; i++) {
    Track *track = programme->tracks->pdata[i];

    track->tags = stream_tags (track->stream, GST_TAG_SCOPE_STREAM);
  }
  programme->tags = stream_tags (video, GST_TAG_SCOPE_GLOBAL);
  if (!programme->chapters)
    programme->chapters = stream_chapters (video);
}

/* Tells the job what the input holds, as soon as that is known. */
static void
announce (Relay *relay)
{
  Programme *programme = &relay->programme;

  g_mutex_lock (&relay->lock);

  Stream *video = video_track (relay)->stream;
  gboolean lacks_video = relay->all_added && !video && !relay->has_frame;
  gboolean ready = relay->has_frame && !relay->announced && !relay->stopped &&
      ((relay->all_added && knows_languages (relay)) ||
          now (relay) > relay->arrival + STREAMS_TIMEOUT);

  relay->announced |= ready;
  if (ready && video)
    take_metadata (programme, video);
  g_mutex_unlock (&relay->lock);
  if (ready) {
    programme->duration = programme->live ? GST_CLOCK_TIME_NONE : duration (relay, FALSE);
    relay->callbacks->ready (relay->data, programme);
  }
  if (lacks_video)
    lose_input (
        relay, g_error_new (COMMAND_ERROR, 0, "The input has no video that can be decoded"));
}

static gboolean
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Relay *relay = data;
  g_autoptr (GError) warning = NULL;

  switch (GST_MESSAGE_TYPE (message)) {
    case GST_MESSAGE_APPLICATION:
      announce (relay);
      break;
    case GST_MESSAGE_WARNING:
      gst_message_parse_warning (message, &warning, NULL);
      /* A phone's video has tracks of its sensors' data, which nothing decodes. */
      if (!GST_CLOCK_TIME_IS_VALID (relay->lost_at) && !strstr (warning->message, "'meta/"))
        g_printerr ("Warning: %s\n", warning->message);
      break;
    case GST_MESSAGE_LATENCY:
      gst_bin_recalculate_latency (GST_BIN (relay->decoder->pipeline));
      break;
    case GST_MESSAGE_ERROR:
      lose_input (relay, error_from_message (message));
      break;
    case GST_MESSAGE_EOS:
      on_end (relay);
      break;
    default:
      break;
  }
  return G_SOURCE_CONTINUE;
}

static gboolean
connect_input (Relay *relay, GError **error)
{
  static const DecoderCallbacks callbacks = { can_keep, on_stream, on_all_streams, on_buffer };

  relay->arrival = now (relay);
  relay->decoder = decoder_new (relay->input, &callbacks, relay, error);
  if (!relay->decoder)
    return FALSE;
  gst_bus_add_watch (GST_ELEMENT_BUS (relay->decoder->pipeline), on_message, relay);
  /* A failure arrives as a message. */
  gst_element_set_state (relay->decoder->pipeline, GST_STATE_PLAYING);
  return TRUE;
}

static gboolean
on_tick (gpointer data)
{
  Relay *relay = data;

  announce (relay);
  g_mutex_lock (&relay->lock);

  gboolean flowing = relay->flowing, away = GST_CLOCK_TIME_IS_VALID (relay->lost_at);
  gboolean watched = !relay->stopped && (relay->programme.live || input_is_live (relay->input));
  GstClockTime quiet = now (relay) - relay->arrival;
  /* The pace is unknown after one frame, and a camera may send one every few seconds. HLS comes in
   * segments. */
  GstClockTime limit = flowing && relay->pace && !relay->decoder->adaptive
      ? MAX (STALL_TIMEOUT, 3 * relay->pace)
      : CONNECT_TIMEOUT;
  GstBuffer *blank = watched && away && !flowing ? track_blank_frame (video_track (relay)) : NULL;

  if (blank)
    send_frame (relay, blank, TRUE);
  else
    g_mutex_unlock (&relay->lock);
  if (away && flowing) {
    g_printerr ("The input is back after %.1f seconds.\n",
        (gdouble) (now (relay) - relay->lost_at) / GST_SECOND);
    relay->missing += now (relay) - relay->lost_at;
    relay->lost_at = GST_CLOCK_TIME_NONE;
  }
  if (watched && !relay->decoder && now (relay) >= relay->retry_at)
    connect_input (relay, NULL);
  else if (watched && relay->decoder && quiet > limit)
    lose_input (relay,
        g_error_new (COMMAND_ERROR, 0, "The live input has sent no frame for %.0f seconds",
            (gdouble) quiet / GST_SECOND));
  return G_SOURCE_CONTINUE;
}

static void
announce_picture (gpointer data)
{
  Relay *relay = data;
  GstSample *sample = picture_sample (relay->input->picture);

  gst_caps_replace (&video_track (relay)->caps, gst_sample_get_caps (sample));
  notice_first_frame (relay, gst_sample_get_caps (sample), gst_sample_get_buffer (sample), FALSE);
  relay->ticks = 0;
  relay->all_added = TRUE;
  announce (relay);
}

Relay *
relay_new (Input *input, gboolean reconnect, const RelayCallbacks *callbacks, gpointer data,
    GError **error)
{
  g_autoptr (GstCaps) unknown = gst_caps_new_empty ();
  Relay *relay = g_new0 (Relay, 1);

  *relay = (Relay){ input, reconnect, callbacks, data, g_timer_new (),
    .lost_at = GST_CLOCK_TIME_NONE, .programme = { g_ptr_array_new_with_free_func (track_free) },
    .last_frame = GST_CLOCK_TIME_NONE, .cut = GST_CLOCK_TIME_NONE };
  g_ptr_array_add (relay->programme.tracks, track_new (STREAM_VIDEO, unknown));
  if (input->mp4 && input->mp4->chapters)
    relay->programme.chapters = gst_toc_ref (input->mp4->chapters);
  relay->ticks = input->picture ? g_idle_add_once (announce_picture, relay)
                                : g_timeout_add (TICK_MS, on_tick, relay);
  if (!input->picture && !connect_input (relay, error))
    g_clear_pointer (&relay, relay_free);
  return relay;
}

void
relay_free (Relay *relay)
{
  relay_stop (relay);
  g_clear_handle_id (&relay->ticks, g_source_remove);
  disconnect (relay);
  g_ptr_array_unref (relay->programme.tracks);
  gst_clear_tag_list (&relay->programme.tags);
  gst_clear_mini_object ((GstMiniObject **) &relay->programme.chapters);
  g_timer_destroy (relay->clock);
  g_mutex_clear (&relay->lock);
  g_cond_clear (&relay->changed);
  g_free (relay);
}

void
relay_start (Relay *relay, GstBin *pipeline)
{
  g_mutex_lock (&relay->lock);
  for (guint i = 0; i < relay->programme.tracks->len; i++) {
    g_autofree gchar *name = g_strdup_printf ("track%u", i);
    g_autoptr (GstElement) source = gst_bin_get_by_name (pipeline, name);

    if (source)
      track_attach (relay->programme.tracks->pdata[i], source);
  }
  /* The outputs' time begins here. */
  g_timer_start (relay->clock);
  relay->arrival = 0;
  relay->started = TRUE;
  g_cond_broadcast (&relay->changed);
  if (!relay->input->picture) {
    g_mutex_unlock (&relay->lock);
    return;
  }
  send_frame (relay,
      gst_buffer_copy (gst_sample_get_buffer (picture_sample (relay->input->picture))), FALSE);
  on_end (relay);
}

GstClockTime
relay_cut (Relay *relay)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->lock);

  return relay->cut;
}

gdouble
relay_progress (Relay *relay)
{
  GstClockTime length = relay->programme.live ? GST_CLOCK_TIME_NONE : duration (relay, TRUE);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&relay->lock);

  return GST_CLOCK_TIME_IS_VALID (length) ? MIN ((gdouble) video_track (relay)->end / length, 1)
                                          : -1;
}

gboolean
relay_check_outages (Relay *relay, GError **error)
{
  GstClockTime missing = relay->missing +
      (GST_CLOCK_TIME_IS_VALID (relay->lost_at) ? now (relay) - relay->lost_at : 0);

  return relay->outages == 0 ||
      FAIL (error, "The input was away %u time%s, and %.1f seconds are missing", relay->outages,
          relay->outages == 1 ? "" : "s", (gdouble) missing / GST_SECOND);
}

GDateTime *
programme_date (const Programme *programme)
{
  g_autoptr (GstDateTime) date = NULL;

  return programme->tags &&
          gst_tag_list_get_date_time (programme->tags, GST_TAG_DATE_TIME, &date) &&
          gst_date_time_has_second (date)
      ? gst_date_time_to_g_date_time (date)
      : NULL;
}
