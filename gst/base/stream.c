/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/element.h"

#include "gst/memory/fractions.h"

/* For frames without timestamps, duration or frame rate. */
#define ASSUMED_FRAME_DURATION (GST_SECOND / 30)

void
gst_enhance_element_fail (GstEnhanceElement *self, const GError *error)
{
  gboolean from_gstreamer = error->domain == GST_STREAM_ERROR ||
      error->domain == GST_LIBRARY_ERROR || error->domain == GST_RESOURCE_ERROR;
  char *text = g_strdup_printf ("%s: %s.", GST_OBJECT_NAME (self), error->message);

  gst_element_message_full (GST_ELEMENT (self), GST_MESSAGE_ERROR,
      from_gstreamer ? error->domain : GST_RESOURCE_ERROR,
      from_gstreamer ? error->code : GST_RESOURCE_ERROR_FAILED, text, NULL, __FILE__, GST_FUNCTION,
      __LINE__);
}

static void
frame_free (GstEnhanceFrame *frame)
{
  gst_clear_buffer (&frame->in);
  gst_clear_buffer (&frame->out);
  gst_clear_buffer (&frame->in_fractions);
  gst_clear_buffer (&frame->out_fractions);
  gst_clear_buffer (&frame->bypass);
  g_free (frame->job.report);
  g_free (frame);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstEnhanceFrame, frame_free)

static void
post_report (GstEnhanceElement *self, const GstEnhanceFrame *frame)
{
  const GstSegment *segment = &self->segment;
  GstStructure *report = self->plan.operation->describe (frame->job.report);
  GstClockTime stream_time = GST_CLOCK_TIME_NONE, running_time = GST_CLOCK_TIME_NONE;

  if (segment->format == GST_FORMAT_TIME) {
    stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, frame->timestamp);
    running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, frame->timestamp);
  }
  gst_structure_set (report, "timestamp", G_TYPE_UINT64, frame->timestamp, "stream-time",
      G_TYPE_UINT64, stream_time, "running-time", G_TYPE_UINT64, running_time, "duration",
      G_TYPE_UINT64, frame->duration, NULL);
  gst_element_post_message (
      GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), report));
}

/* Runs on the output task, if there is one. */
static GstFlowReturn
deliver (gpointer data, gpointer user_data)
{
  GstEnhanceElement *self = user_data;
  g_autoptr (GstEnhanceFrame) frame = data;
  g_autoptr (GError) error = NULL;

  if (frame->ticket && !self->backend->finish (self->backend, frame, &error) && !self->failed) {
    self->failed = TRUE;
    gst_enhance_element_fail (self, error);
  }
  /* After a failure the operation's state is suspect, so later frames are too. */
  if (self->failed)
    return GST_FLOW_ERROR;

  gst_clear_buffer (&frame->in);
  gst_clear_buffer (&frame->in_fractions);
  if (frame->out_fractions)
    gst_enhance_fractions_attach (frame->out, g_steal_pointer (&frame->out_fractions));
  if (frame->job.report)
    post_report (self, frame);

  GstBuffer *result =
      frame->bypass ? g_steal_pointer (&frame->bypass) : g_steal_pointer (&frame->out);

  return result ? gst_pad_push (self->srcpad, result) : GST_FLOW_OK;
}

/* The picture keeps its size and place, so regions, crops and captions stay true. */
void
gst_enhance_copy_metadata (GstBuffer *from, GstBuffer *to)
{
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };
  gpointer state = NULL;

  gst_buffer_copy_into (to, from, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (from, &state));)
    if (meta->info->transform_func &&
        !gst_meta_api_type_has_tag (meta->info->api, g_quark_from_static_string ("memory")) &&
        !gst_meta_api_type_has_tag (
            meta->info->api, g_quark_from_static_string ("memory-reference")))
      meta->info->transform_func (to, meta, from, g_quark_from_static_string ("gst-copy"), &whole);
}

static GstFlowReturn
new_output (GstEnhanceElement *self, GstBuffer *like, GstBuffer **out)
{
  GstFlowReturn flow = gst_buffer_pool_set_active (self->pool, TRUE)
      ? gst_buffer_pool_acquire_buffer (self->pool, out, NULL)
      : GST_FLOW_ERROR;

  if (flow == GST_FLOW_OK)
    gst_enhance_copy_metadata (like, *out);
  if (flow == GST_FLOW_ERROR)
    GST_ELEMENT_ERROR (
        self, RESOURCE, NO_SPACE_LEFT, ("There is no memory left for an output frame."), (NULL));
  return flow;
}

static float
seconds_since_last_frame (GstEnhanceElement *self, GstBuffer *buffer)
{
  GstClockTime now = GST_BUFFER_PTS (buffer), before = self->last_timestamp;
  GstClockTime elapsed = self->frame_duration ? self->frame_duration : ASSUMED_FRAME_DURATION;

  if (GST_CLOCK_TIME_IS_VALID (now) && GST_CLOCK_TIME_IS_VALID (before) && now != before)
    elapsed = MAX (now, before) - MIN (now, before);
  else if (GST_BUFFER_DURATION_IS_VALID (buffer) && GST_BUFFER_DURATION (buffer) > 0)
    elapsed = GST_BUFFER_DURATION (buffer);
  self->last_timestamp = now;
  return (float) ((double) elapsed / GST_SECOND);
}

static gboolean
submit (GstEnhanceElement *self, GstEnhanceFrame *frame, GError **error)
{
  EnhanceJob *job = &frame->job;

  job->settings = self->frame_settings;
  if (frame->in) {
    job->elapsed = seconds_since_last_frame (self, frame->in);
    job->restart = self->restart;
    self->restart = FALSE;
  }
  return self->backend->submit (self->backend, frame, &self->frame_options, error);
}

static GstEnhanceFrame *
frame_new (GstEnhanceElement *self, GstBuffer *in, EnhanceJob job)
{
  const GstEnhanceOperation *operation = self->plan.operation;
  GstEnhanceFrame *frame = g_new0 (GstEnhanceFrame, 1);

  frame->in = in;
  frame->job = job;
  if (in && GST_ENHANCE_ELEMENT_GET_CLASS (self)->filter->takes_fractions)
    frame->in_fractions = gst_enhance_fractions_get (in);
  if (in && operation->describe && self->frame_options.post_messages) {
    frame->job.report = g_malloc0 (operation->report_size);
    frame->timestamp = GST_BUFFER_PTS (in);
    frame->duration = GST_BUFFER_DURATION (in);
  }
  if (self->output)
    gst_enhance_output_queue_wait (self->output, self->frame_options.frames_in_flight - 1);
  return frame;
}

/* Sends a frame on, or else its error, after the frames before it. Takes @frame. */
static GstFlowReturn
dispatch (GstEnhanceElement *self, GstEnhanceFrame *frame, const GError *error)
{
  if (error) {
    frame_free (frame);
    gst_enhance_stream_drain (self);
    if (!self->failed)
      gst_enhance_element_fail (self, error);
    /* A bad buffer spoils only itself. */
    self->failed |= error->domain != GST_STREAM_ERROR;
    return GST_FLOW_ERROR;
  }
  return self->output ? gst_enhance_output_queue_push (self->output, frame) : deliver (frame, self);
}

static void
mark_if_after_drop (GstEnhanceElement *self, GstBuffer **result)
{
  if (self->discont) {
    *result = gst_buffer_make_writable (*result);
    GST_BUFFER_FLAG_SET (*result, GST_BUFFER_FLAG_DISCONT);
  }
  self->discont = FALSE;
}

GstFlowReturn
gst_enhance_stream_run (GstEnhanceElement *self, GstBuffer *in, GstBuffer *like, EnhanceJob job)
{
  g_autoptr (GstEnhanceFrame) frame = frame_new (self, in, job);
  g_autoptr (GError) error = NULL;

  if (like) {
    GstFlowReturn flow = new_output (self, like, &frame->out);

    if (flow == GST_FLOW_OK && self->plan.operation->gives_fractions &&
        self->downstream_takes_fractions)
      flow = new_output (self, like, &frame->out_fractions);
    if (flow != GST_FLOW_OK)
      return flow;
    mark_if_after_drop (self, &frame->out);
  }
  submit (self, frame, &error);
  return dispatch (self, g_steal_pointer (&frame), error);
}

/* The picture stays in its own buffer, if downstream can read that. */
GstFlowReturn
gst_enhance_stream_bypass (GstEnhanceElement *self, GstBuffer *in)
{
  const GstEnhancePlan *plan = &self->plan;
  g_autoptr (GstEnhanceFrame) frame = frame_new (self, in, (EnhanceJob){});
  g_autoptr (GError) error = NULL;

  frame->unchanged = TRUE;
  if (plan->in.on_device == plan->out.on_device &&
      (self->downstream_reads_layout || gst_enhance_format_is_default_layout (&plan->in, in))) {
    frame->bypass = gst_buffer_ref (in);
  } else {
    GstFlowReturn flow = new_output (self, in, &frame->out);

    if (flow != GST_FLOW_OK)
      return flow;
  }
  mark_if_after_drop (self, frame->out ? &frame->out : &frame->bypass);
  if (frame->job.report || frame->out)
    submit (self, frame, &error);
  /* The operation has missed this frame. */
  self->restart |= !frame->job.report;
  return dispatch (self, g_steal_pointer (&frame), error);
}

void
gst_enhance_stream_drain (GstEnhanceElement *self)
{
  if (self->output)
    gst_enhance_output_queue_wait (self->output, 0);
}

void
gst_enhance_stream_forget (GstEnhanceElement *self)
{
  GST_OBJECT_LOCK (self);
  self->earliest_time = GST_CLOCK_TIME_NONE;
  GST_OBJECT_UNLOCK (self);
  self->last_timestamp = GST_CLOCK_TIME_NONE;
  self->restart = TRUE;
  self->discont = FALSE;
  self->refused = FALSE;
  self->processed = self->dropped = 0;
}

gboolean
gst_enhance_stream_start (GstEnhanceElement *self)
{
  self->failed = FALSE;
  if (!self->backend->finish)
    return TRUE;

  self->output = gst_enhance_output_queue_new (self->srcpad, deliver, self);
  if (!self->output)
    GST_ELEMENT_ERROR (self, CORE, THREAD, ("The output thread cannot start."), (NULL));
  return self->output != NULL;
}
