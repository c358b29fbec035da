/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "branches.h"

#include "encoder.h"
#include "filters.h"

#include <string.h>

#define VIDEO_QUEUE "queue max-size-buffers=2 max-size-bytes=0 max-size-time=0"
#define CAMERA_QUEUE "queue leaky=downstream max-size-buffers=2 max-size-bytes=0 max-size-time=0"
/* A network delivers in bursts, and ahead of time. This holds a second. */
#define STREAM_QUEUE "queue leaky=downstream max-size-buffers=0 max-size-bytes=0"
/* Sound waits here for as long as the video encoder looks ahead. */
#define SOUND_QUEUE "queue max-size-buffers=0 max-size-bytes=64000000 max-size-time=0"
/* By default, a segment that ends a little late would repeat the last frame. */
#define STEADY_RATE "videorate skip-to-first=true max-closing-segment-duplication-duration=0"
#define HLS_SECONDS 2

/* An MP4's index: the most bytes that a sample takes, the samples a second that each track is
 * reckoned to have, and how often at most it is written. The muxer takes 10,000 bytes a second. */
#define INDEX_SAMPLE_BYTES 32
#define INDEX_LEAST_RATE 60
#define INDEX_MOST_RATE 300
#define INDEX_SPARE_SECONDS 5
#define INDEX_CHAPTER_BYTES 8192
#define INDEX_UPDATES 200

typedef struct {
  Plan *plan;
  const Input *input;
  const Programme *programme;
  const Options *options;
  GstVideoInfo video;   /* after the filters */
  GPtrArray *encodings; /* the descriptions of those planned, each of which ends in a tee codedN */
  guint outputs, hubs;
} Branches;

static gboolean
is_timed (const Output *output)
{
  return output->container->sink >= SINK_WINDOW;
}

/* A live input has set the pace. A stored one is played at its own to whoever is watching. */
static const gchar *
timing (const Branches *branches, const Output *output)
{
  if (branches->programme->live)
    return "sync=false async=false";
  return is_timed (output) ? "sync=true" : "sync=false";
}

static void
add_source (Branches *branches, guint index)
{
  const Track *track = branches->programme->tracks->pdata[index];
  const GstStructure *fields = gst_caps_get_structure (track->caps, 0);
  gboolean is_video = track->kind == STREAM_VIDEO;

  plan_run (branches->plan, "appsrc name=track%u format=time %s", index,
      is_video ? "block=true max-bytes=0 max-buffers=2" : "max-bytes=0");
  plan_show (branches->plan, "input. ! %s", gst_structure_get_name (fields));
  if (is_video && branches->programme->live)
    plan_add (
        branches->plan, "! %s name=backlog", branches->input->camera ? CAMERA_QUEUE : STREAM_QUEUE);
  else
    plan_show (branches->plan, "! queue");
  if (track->kind == STREAM_SOUND)
    plan_add (branches->plan, "! audiorate tolerance=%" G_GUINT64_FORMAT, 60 * GST_MSECOND);
  if (!is_video)
    plan_add (branches->plan, "! tee name=stream%u allow-not-linked=true", index);
}

static void
add_conversion (Branches *branches, const Container *container, const Encoding *encoding)
{
  Plan *plan = branches->plan;
  const GstVideoInfo *video = &branches->video;
  gboolean changes_range = container->range && container->range != video->colorimetry.range;

  plan_add (plan, "enhanced. ! " VIDEO_QUEUE);
  /* A picture ends the job after a frame, unless another output goes on. */
  if (container->sink == SINK_PICTURE)
    plan_add (plan, "%s ! identity eos-after=2",
        branches->outputs > 1 ? "! errorignore ignore-eos=true convert-to=ok" : "");
  if (encoding->tone_map)
    filters_add_tone_map (plan);
  if (encoding->deinterlace)
    plan_add (plan, "! videoconvert ! deinterlace fields=top");
  if (container->sink != SINK_PICTURE &&
      (GST_VIDEO_INFO_IS_GRAY (video) || (changes_range && GST_VIDEO_INFO_IS_YUV (video))))
    filters_add_detour (plan);
  plan_add (plan, "! videoconvert ! videoscale");
  if (container->steady)
    plan_add (plan, "! " STEADY_RATE);
  plan_filter (plan, gst_caps_ref (encoding->caps));
}

/* Outputs that want the same share an encoder. Leaves the plan at the end of this one's queue. */
static void
add_encoded (Branches *branches, const Output *output, const Encoding *encoding)
{
  Plan *plan = branches->plan;
  g_autofree gchar *caps = gst_caps_to_string (encoding->caps);
  g_autofree gchar *key =
      g_strdup_printf ("%s %s %d", caps, encoding->encoder, encoding->deinterlace);
  gboolean live = branches->programme->live;
  guint index = branches->encodings->len;

  if (!g_ptr_array_find_with_equal_func (branches->encodings, key, g_str_equal, &index)) {
    add_conversion (branches, output->container, encoding);
    if (GST_VIDEO_INFO_IS_INTERLACED (&branches->video) && !encoding->deinterlace)
      plan_add (plan, "! capssetter caps=video/x-raw,interlace-mode=interleaved,field-order=%s",
          gst_video_field_order_to_string (
              GST_VIDEO_INFO_FIELD_ORDER (&branches->programme->video)));
    plan_add (plan, "! %s", encoding->encoder);
    /* Each output's parser makes of this the form that its muxer wants. */
    if (encoding->parser)
      plan_add (plan, "! video/x-%s,stream-format=byte-stream", encoding->codec);
    plan_add (plan, "! tee name=coded%u", index);
    g_ptr_array_add (branches->encodings, g_steal_pointer (&key));
  }
  /* A muxer holds video back until the other tracks catch up. A slow network must not hold up a
   * recording beside it. */
  plan_add (plan,
      "coded%u. ! queue max-size-buffers=0 max-size-bytes=0 max-size-time=%" G_GUINT64_FORMAT " %s",
      index, 3 * (live ? RELAY_LIVE_LAG : RELAY_STORED_LAG),
      live && is_timed (output) ? "leaky=downstream" : "");
  if (!encoding->parser)
    return;
  plan_add (plan, "! %s %s", encoding->parser,
      output->container->muxer && !is_timed (output) ? "" : "config-interval=-1");
  plan_name (plan, "parser");
}

static void
name_sink (Plan *plan, gchar **name)
{
  *name = g_strdup (plan_name (plan, "sink"));
}

/* A pattern for printf that gives @path with a number, and then @extension in place of its own. */
static gchar *
number_path (const gchar *path, const gchar *extension)
{
  GString *pattern = g_string_new_len (path, find_extension (path) - path);

  g_string_replace (pattern, "%", "%%", 0);
  g_string_append_printf (pattern, "-%%04d%s", extension);
  return g_string_free (pattern, FALSE);
}

/* A bin that has its own muxer and sink. */
static void
add_splitter (Branches *branches, Output *output, guint hub)
{
  Plan *plan = branches->plan;
  const Container *container = output->container;
  gboolean hls = container->sink == SINK_HLS;
  g_autofree gchar *pattern =
      number_path (output->target, hls ? ".ts" : find_extension (output->target));

  if (hls && !branches->programme->live)
    plan_add (plan, "! clocksync");
  output->sink_name = g_strdup_printf ("hub%u", hub);
  plan_add (plan, "! hub%u.video %s", hub, hls ? "hlssink2" : "splitmuxsink");
  plan_call (plan, output->sink_name);
  plan_set (plan, "location", pattern);
  if (hls) {
    plan_set (plan, "playlist-location", output->target);
    plan_add (plan, "target-duration=%d", HLS_SECONDS);
    return;
  }

  g_autofree gchar *muxer = g_strjoin (" ", container->muxer, container->seekable, NULL);

  plan_run (plan, "muxer=\"%s\" sink=\"filesink buffer-mode=unbuffered sync=false\"", muxer);
  plan_show_property (plan, "muxer", muxer);
  plan_add (plan, "send-keyframe-requests=true max-size-time=%" G_GUINT64_FORMAT,
      (guint64) branches->options->segment * GST_SECOND);
}

/* With the length known, an MP4 needs no fragments: its index gets room at the start, and is
 * brought up to date as the file grows. What is left of the room takes the source's user data. */
static void
reserve_index (Branches *branches)
{
  const GstVideoInfo *video = &branches->video;
  const Mp4 *source = branches->input->mp4;
  guint64 seconds = branches->programme->duration / GST_SECOND + INDEX_SPARE_SECONDS;
  guint64 rate = (guint64) CLAMP (video->fps_n / video->fps_d, INDEX_LEAST_RATE, INDEX_MOST_RATE);
  guint64 user_data = source ? g_bytes_get_size (source->user_data) : INDEX_CHAPTER_BYTES;

  plan_add (branches->plan,
      "reserved-max-duration=%" G_GUINT64_FORMAT " reserved-bytes-per-sec=%" G_GUINT64_FORMAT
      " reserved-moov-update-period=%" G_GUINT64_FORMAT,
      (seconds + user_data / (rate * INDEX_SAMPLE_BYTES)) * GST_SECOND, rate * INDEX_SAMPLE_BYTES,
      MAX (seconds / INDEX_UPDATES, 1) * GST_SECOND);
}

static void
add_muxer (Branches *branches, Output *output, guint hub)
{
  Plan *plan = branches->plan;
  const Container *container = output->container;

  plan_add (plan, "! %s name=muxer_%u", container->muxer, hub);
  if (output->seekable && container_is_mp4 (container) &&
      GST_CLOCK_TIME_IS_VALID (branches->programme->duration))
    reserve_index (branches);
  else
    plan_add (plan, "%s", (output->seekable ? container->seekable : container->unseekable) ?: "");
  if (container->sink == SINK_FILE) {
    plan_add (plan, "! filesink buffer-mode=unbuffered %s", timing (branches, output));
    plan_show_property (plan, "location", output->target);
  } else if (container->sink == SINK_STANDARD_OUTPUT) {
    plan_add (plan, "! fdsink fd=%d %s", output->descriptor, timing (branches, output));
  } else {
    plan_add (plan, "! %s %s",
        container->sink == SINK_SRT ? "srtsink wait-for-connection=false" : "rtmp2sink",
        timing (branches, output));
    plan_set (plan, container->sink == SINK_SRT ? "uri" : "location", output->target);
  }
  name_sink (plan, &output->sink_name);
}

static void
add_raw_sink (Branches *branches, Output *output)
{
  Plan *plan = branches->plan;
  SinkKind kind = output->container->sink;

  if (kind == SINK_PICTURE) {
    plan_add (plan, "! appsink sync=false wait-on-eos=false");
  } else if (kind == SINK_WINDOW) {
    plan_add (plan, "! %s %s", output->target, timing (branches, output));
  } else if (kind == SINK_V4L2) {
    /* The loopback driver has few buffers, which upstream must not hold on to. */
    plan_add (plan, "! identity drop-allocation=true ! v4l2sink %s", timing (branches, output));
    plan_set (plan, "device", output->target);
  } else {
    g_autoptr (GstStructure) node = gst_structure_new ("properties", "media.class", G_TYPE_STRING,
        "Video/Source", "media.role", G_TYPE_STRING, "Camera", "node.name", G_TYPE_STRING,
        output->target, "node.description", G_TYPE_STRING, output->target, NULL);
    g_autofree gchar *properties = gst_structure_to_string (node);

    plan_add (plan, "! identity drop-allocation=true ! pipewiresink mode=provide %s",
        timing (branches, output));
    plan_set (plan, "stream-properties", properties);
  }
  name_sink (plan, &output->sink_name);
}

static gboolean
is_split (const Branches *branches, const Container *container)
{
  return container->sink == SINK_HLS ||
      (container->sink == SINK_FILE && branches->options->segment);
}

/* A queue takes anything, so it would otherwise be linked to a pad for video. */
static const gchar *
name_muxer_pad (const Container *container, gboolean subtitles)
{
  if (g_str_equal (container->muxer, "mpegtsmux"))
    return "";
  return subtitles ? "subtitle_%u" : container->sink == SINK_RTMP ? "audio" : "audio_%u";
}

/* A file keeps every track. Whatever is watched has the first sound, and no subtitles. */
static void
add_other_tracks (Branches *branches, Output *output, guint hub)
{
  Plan *plan = branches->plan;
  const Container *container = output->container;
  guint sounds = !container->sound ? 0 : is_timed (output) ? 1 : G_MAXUINT;

  for (guint i = 1; i < branches->programme->tracks->len; i++) {
    const Track *track = branches->programme->tracks->pdata[i];
    gboolean subtitles = track->kind == STREAM_SUBTITLES;

    if (subtitles &&
        (is_split (branches, container) || !container_takes (container, track->caps))) {
      if (container->sink == SINK_FILE)
        g_printerr ("Leaving out subtitles that %s cannot hold.\n", output->target);
      continue;
    }
    if (!subtitles && sounds == 0)
      continue;
    sounds -= !subtitles;
    plan_add (plan, "stream%u. ! " SOUND_QUEUE, i);
    plan_name (plan, "gate");
    if (track->kind == STREAM_SOUND)
      plan_add (plan, "! audioconvert ! audioresample ! %s", container->sound);
    if (container->sink == SINK_WINDOW) {
      plan_add (plan, "sync=%s", branches->programme->live ? "false" : "true");
    } else if (container->sink == SINK_RTSP) {
      plan_add (plan, "! appsink %s", timing (branches, output));
      name_sink (plan, &output->sound_sink_name);
    } else if (is_split (branches, container)) {
      plan_add (plan, "! hub%u.%s", hub, container->sink == SINK_HLS ? "audio" : "audio_%u");
    } else {
      plan_add (plan, "! muxer_%u.%s", hub, name_muxer_pad (container, subtitles));
    }
  }
}

static gboolean
add_output (Branches *branches, Output *output, GError **error)
{
  const Container *container = output->container;
  g_auto (Encoding) encoding = {};
  guint hub = branches->hubs++;

  if (!encoding_choose (&encoding, container, &branches->video, branches->options,
          branches->programme->live || is_timed (output), error))
    return FALSE;
  output->codec = encoding.codec;
  if (encoding.encoder)
    add_encoded (branches, output, &encoding);
  else
    add_conversion (branches, container, &encoding);
  if (!encoding.encoder) {
    add_raw_sink (branches, output);
  } else if (is_split (branches, container)) {
    add_splitter (branches, output, hub);
  } else if (container->muxer) {
    add_muxer (branches, output, hub);
  } else {
    plan_add (branches->plan, "! video/x-%s,stream-format=byte-stream,alignment=au ! appsink %s",
        encoding.codec, timing (branches, output));
    name_sink (branches->plan, &output->sink_name);
  }
  add_other_tracks (branches, output, hub);
  return TRUE;
}

/* The decoder stops at these. */
static void
show_kept_formats (Plan *plan, const Programme *programme)
{
  g_autoptr (GString) formats = g_string_new (NULL);

  for (guint i = 1; i < programme->tracks->len; i++) {
    const Track *track = programme->tracks->pdata[i];
    const GstStructure *fields = gst_caps_get_structure (track->caps, 0);

    if (track->kind != STREAM_SOUND)
      g_string_append_printf (formats, ";%s%s", gst_structure_get_name (fields),
          gst_structure_has_field (fields, "framed") ? ",framed=true" : "");
  }
  if (formats->len > 0)
    plan_show_property (plan, "caps", g_string_prepend (formats, "video/x-raw;audio/x-raw")->str);
}

Plan *
branches_plan (const Input *input, const Programme *programme, GPtrArray *outputs,
    const Options *options, GError **error)
{
  g_autoptr (Plan) plan = plan_new ();
  g_autoptr (GPtrArray) encodings = g_ptr_array_new_with_free_func (g_free);
  Branches branches = { plan, input, programme, options, programme->video, encodings,
    outputs->len };
  const Track *video = programme->tracks->pdata[0];

  input_show (input, plan);
  show_kept_formats (plan, programme);
  for (guint i = programme->tracks->len; i-- > 0;)
    add_source (&branches, i);
  filters_add (plan, options, &branches.video, video->tags);
  plan_add (plan, "! tee name=enhanced");
  if (!check_size (branches.video.width, branches.video.height, error))
    return NULL;
  for (guint i = 0; i < outputs->len; i++)
    if (!add_output (&branches, outputs->pdata[i], error))
      return NULL;
  return g_steal_pointer (&plan);
}
