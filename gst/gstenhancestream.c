/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstenhanceelement.h"

#include "gstenhancefractions.h"

#include <string.h>

/* For frames without timestamps, duration or frame rate. */
#define ASSUMED_FRAME_DURATION (GST_SECOND / 30)

static GstBaseTransformClass *parent_class;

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
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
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
  GstPad *srcpad = GST_BASE_TRANSFORM_SRC_PAD (self);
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

  return result ? gst_pad_push (srcpad, result) : GST_FLOW_OK;
}

static GstFlowReturn
new_output (GstEnhanceElement *self, GstBuffer *like, GstBuffer **out)
{
  GstFlowReturn flow = parent_class->prepare_output_buffer (GST_BASE_TRANSFORM (self), like, out);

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
    job->discont = self->restart || GST_BUFFER_IS_DISCONT (frame->in);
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
  if (self->flight)
    gst_enhance_flight_wait (self->flight, self->frame_options.frames_in_flight - 1);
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
  return self->flight ? gst_enhance_flight_push (self->flight, frame) : deliver (frame, self);
}

static void
mark_if_after_drop (GstEnhanceElement *self, GstBuffer **result)
{
  if (self->dropped) {
    *result = gst_buffer_make_writable (*result);
    GST_BUFFER_FLAG_SET (*result, GST_BUFFER_FLAG_DISCONT);
  }
  self->dropped = FALSE;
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

/* Passes the picture on unchanged: in its own buffer, if downstream can read that. */
static GstFlowReturn
bypass (GstEnhanceElement *self, GstBuffer *in)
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

static gboolean
changes_nothing (GstEnhanceElement *self)
{
  const GstEnhancePlan *plan = &self->plan;

  return plan->operation->is_neutral && plan->operation->is_neutral (self->frame_settings) &&
      plan->in.video.finfo == plan->out.video.finfo &&
      plan->in.picture.transfer == plan->out.picture.transfer;
}

/* Returns FALSE if the operation cannot be opened with them. */
static gboolean
take_settings (GstEnhanceElement *self)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);

  GST_OBJECT_LOCK (self);
  memcpy (self->frame_settings, self->settings,
      GST_ENHANCE_ELEMENT_GET_CLASS (self)->filter->settings_size);
  self->frame_options = self->options;
  gboolean stale = self->plan_is_stale;
  GST_OBJECT_UNLOCK (self);

  if (!stale)
    return self->plan.operation != NULL;

  /* The caps came out as before, so the parent class did not set them again. */
  g_autoptr (GstCaps) incaps = gst_pad_get_current_caps (trans->sinkpad);
  g_autoptr (GstCaps) outcaps = gst_pad_get_current_caps (trans->srcpad);

  return incaps && outcaps && gst_enhance_negotiation_plan (self, incaps, outcaps);
}

/* Results are pushed by deliver(), never returned to the parent class. */
static GstFlowReturn
generate_output (GstBaseTransform *trans, GstBuffer **unused)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (trans);
  GstBuffer *in = g_steal_pointer (&trans->queued_buf);

  if (!in)
    return GST_FLOW_OK;
  if (!take_settings (self)) {
    gst_buffer_unref (in);
    return GST_PAD_IS_FLUSHING (trans->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  }
  GST_LOG_OBJECT (self, "taking %" GST_PTR_FORMAT, in);
  self->processed++;
  if (GST_BUFFER_PTS_IS_VALID (in) && trans->segment.format == GST_FORMAT_TIME)
    trans->segment.position =
        GST_BUFFER_PTS (in) + (GST_BUFFER_DURATION_IS_VALID (in) ? GST_BUFFER_DURATION (in) : 0);

  if (self->plan.operation->read_metas)
    self->plan.operation->read_metas (self->frame_settings, in);
  if (self->plan.group > 1)
    return gst_enhance_group_add (self, in);
  if (changes_nothing (self))
    return bypass (self, in);
  return gst_enhance_stream_run (self, in, in, (EnhanceJob){ .count = 1 });
}

static GstFlowReturn
submit_input_buffer (GstBaseTransform *trans, gboolean is_discont, GstBuffer *buffer)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (trans);

  if (trans->segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID (buffer)) {
    GstClockTime stream_time =
        gst_segment_to_stream_time (&trans->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));

    if (GST_CLOCK_TIME_IS_VALID (stream_time))
      gst_object_sync_values (GST_OBJECT (self), stream_time);
  }
  /* The parent class is about to query downstream, and to drop frames that are too late. */
  if (gst_pad_needs_reconfigure (trans->srcpad))
    gst_enhance_stream_drain (self);

  GstFlowReturn flow = parent_class->submit_input_buffer (trans, is_discont, buffer);

  if (flow < GST_FLOW_OK)
    gst_enhance_negotiation_failed (self);
  self->dropped |= flow == GST_BASE_TRANSFORM_FLOW_DROPPED;
  return flow;
}

/* Corrects two of the parent class's messages. */
static gboolean
post_message (GstElement *element, GstMessage *message)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (element);
  g_autoptr (GError) warning = NULL;
  guint64 dropped;

  /* It counts only the frames that it pushes itself. */
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_QOS) {
    gst_message_parse_qos_stats (message, NULL, NULL, &dropped);
    gst_message_set_qos_stats (message, GST_FORMAT_BUFFERS, self->processed, dropped);
  }
  /* It warns "not negotiated" after our own error, and when a flush merely interrupts it. */
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING)
    gst_message_parse_warning (message, &warning, NULL);
  if (g_error_matches (warning, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT) &&
      (self->refused || GST_PAD_IS_FLUSHING (GST_BASE_TRANSFORM_SRC_PAD (self)))) {
    gst_message_unref (message);
    return TRUE;
  }
  return GST_ELEMENT_CLASS (parent_class)->post_message (element, message);
}

void
gst_enhance_stream_drain (GstEnhanceElement *self)
{
  if (self->flight)
    gst_enhance_flight_wait (self->flight, 0);
}

void
gst_enhance_stream_forget (GstEnhanceElement *self)
{
  gst_enhance_group_discard (self);
  self->last_timestamp = GST_CLOCK_TIME_NONE;
  self->restart = TRUE;
  self->dropped = FALSE;
  self->refused = FALSE;
  self->processed = 0;
}

gboolean
gst_enhance_stream_start (GstEnhanceElement *self)
{
  gst_enhance_stream_forget (self);
  self->failed = FALSE;
  if (!self->backend->finish)
    return TRUE;

  g_autofree char *name = g_strconcat (GST_OBJECT_NAME (self), ":src", NULL);

  self->flight = gst_enhance_flight_new (name, deliver, self);
  if (!self->flight)
    GST_ELEMENT_ERROR (self, CORE, THREAD, ("The output thread cannot start."), (NULL));
  return self->flight != NULL;
}

void
gst_enhance_stream_stop (GstEnhanceElement *self)
{
  g_clear_pointer (&self->flight, gst_enhance_flight_free);
  gst_enhance_group_discard (self);
}

/* Without a transform method the parent class would pass every buffer through. */
static GstFlowReturn
never_transform (GstBaseTransform *trans, GstBuffer *in, GstBuffer *out)
{
  g_return_val_if_reached (GST_FLOW_ERROR);
}

void
gst_enhance_stream_install (GstBaseTransformClass *klass)
{
  parent_class = g_type_class_peek_parent (klass);
  GST_ELEMENT_CLASS (klass)->post_message = post_message;
  klass->transform = never_transform;
  klass->submit_input_buffer = submit_input_buffer;
  klass->generate_output = generate_output;
}
