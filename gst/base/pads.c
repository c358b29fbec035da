/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/element.h"

#include <string.h>

/* A change between frames and fields needs a new plan, which forgets the past. To take a
 * progressive frame as fields costs less, so a mixed stream stays interlaced for so many frames. */
#define FRAMES_AS_FIELDS 60

/* Drops a frame that downstream would get too late, and says so. */
static gboolean
is_too_late (GstEnhanceElement *self, GstBuffer *in)
{
  GstClockTime running_time =
      gst_segment_to_running_time (&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (in));

  GST_OBJECT_LOCK (self);
  GstClockTime earliest = self->earliest_time;
  double proportion = self->proportion;
  GST_OBJECT_UNLOCK (self);

  /* To drop one frame of a group would spoil the rest. */
  if (!self->frame_options.qos || self->plan.group > 1 || !GST_CLOCK_TIME_IS_VALID (earliest) ||
      running_time > earliest)
    return FALSE;

  GstMessage *message = gst_message_new_qos (GST_OBJECT (self), FALSE, running_time,
      gst_segment_to_stream_time (&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (in)),
      GST_BUFFER_PTS (in), GST_BUFFER_DURATION (in));

  gst_message_set_qos_values (
      message, GST_CLOCK_DIFF (running_time, earliest), proportion, 1000000);
  gst_message_set_qos_stats (message, GST_FORMAT_BUFFERS, self->processed, ++self->dropped);
  gst_element_post_message (GST_ELEMENT (self), message);
  self->discont = TRUE;
  return TRUE;
}

/* Takes the settings for one frame, and negotiates again if they or downstream have changed. */
static gboolean
get_ready (GstEnhanceElement *self, gboolean has_frame)
{
  GST_OBJECT_LOCK (self);
  memcpy (self->frame_settings, self->settings,
      GST_ENHANCE_ELEMENT_GET_CLASS (self)->filter->settings_size);
  self->frame_options = self->options;
  gboolean stale = self->plan_is_stale;
  GST_OBJECT_UNLOCK (self);

  if (!stale && self->plan.operation && !gst_pad_needs_reconfigure (self->srcpad))
    return TRUE;

  g_autoptr (GstCaps) incaps = gst_pad_get_current_caps (self->sinkpad);

  return incaps && gst_enhance_negotiate (self, incaps, has_frame);
}

/* Returns FALSE if the plan could not follow. Wavelet coefficients know nothing of fields. */
static gboolean
follow_scan (GstEnhanceElement *self, GstBuffer *in)
{
  const GstEnhancePlan *plan = &self->plan;

  if (!plan->in.is_video || !plan->out.is_video ||
      plan->in.video.interlace_mode != GST_VIDEO_INTERLACE_MODE_MIXED)
    return TRUE;
  self->frames_as_fields = GST_BUFFER_FLAG_IS_SET (in, GST_VIDEO_BUFFER_FLAG_INTERLACED)
      ? FRAMES_AS_FIELDS
      : MAX (self->frames_as_fields - 1, 0);
  if (plan->in.picture.interlaced == (self->frames_as_fields > 0))
    return TRUE;
  GST_OBJECT_LOCK (self);
  self->plan_is_stale = TRUE;
  GST_OBJECT_UNLOCK (self);
  return get_ready (self, TRUE);
}

static gboolean
changes_nothing (GstEnhanceElement *self)
{
  const GstEnhancePlan *plan = &self->plan;

  return plan->operation->is_neutral && plan->operation->is_neutral (self->frame_settings) &&
      plan->in.video.finfo == plan->out.video.finfo &&
      plan->in.picture.transfer == plan->out.picture.transfer;
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (parent);
  g_autoptr (GstBuffer) in = buffer;
  gboolean timed = self->segment.format == GST_FORMAT_TIME;
  GstClockTime stream_time = timed
      ? gst_segment_to_stream_time (&self->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (in))
      : GST_CLOCK_TIME_NONE;

  if (GST_CLOCK_TIME_IS_VALID (stream_time))
    gst_object_sync_values (parent, stream_time);
  if (!get_ready (self, TRUE) || !follow_scan (self, in))
    return GST_PAD_IS_FLUSHING (self->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  if (timed && is_too_late (self, in))
    return GST_FLOW_OK;
  GST_LOG_OBJECT (self, "taking %" GST_PTR_FORMAT, in);
  self->processed++;
  if (self->plan.operation->read_metas)
    self->plan.operation->read_metas (self->frame_settings, in);
  if (self->plan.group > 1)
    return gst_enhance_group_add (self, g_steal_pointer (&in));
  if (changes_nothing (self))
    return gst_enhance_stream_bypass (self, g_steal_pointer (&in));
  return gst_enhance_stream_run (self, g_steal_pointer (&in), buffer, (EnhanceJob){ .count = 1 });
}

/* Sends out every frame. Upstream cannot learn their fate any more, so a failure is posted. */
static void
end_run_of_frames (GstEnhanceElement *self, gboolean for_good)
{
  GstFlowReturn flow = gst_enhance_group_finish (self);
  GstFlowReturn later = self->output ? gst_enhance_output_queue_settle (self->output) : GST_FLOW_OK;

  if (flow == GST_FLOW_OK)
    flow = later;
  if (flow == GST_FLOW_NOT_NEGOTIATED || (flow == GST_FLOW_NOT_LINKED && for_good))
    GST_ELEMENT_FLOW_ERROR (self, flow);
}

static gboolean
take_caps (GstEnhanceElement *self, GstEvent *event)
{
  g_autoptr (GstEvent) taken = event;
  GstCaps *caps;

  gst_event_parse_caps (taken, &caps);
  /* A flush is no refusal. The next frame tries again. */
  return gst_enhance_negotiate (self, caps, FALSE) || GST_PAD_IS_FLUSHING (self->srcpad);
}

static gboolean
sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (parent);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      if (self->output)
        gst_enhance_output_queue_settle (self->output);
      gst_enhance_group_discard (self);
      gst_enhance_stream_forget (self);
      break;
    case GST_EVENT_CAPS:
      return take_caps (self, event);
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
      end_run_of_frames (self, FALSE);
      self->last_timestamp = GST_CLOCK_TIME_NONE;
      if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT)
        gst_event_copy_segment (event, &self->segment);
      break;
    case GST_EVENT_GAP:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_EOS:
      end_run_of_frames (self, GST_EVENT_TYPE (event) == GST_EVENT_EOS);
      break;
    default:
      if (GST_EVENT_IS_SERIALIZED (event))
        gst_enhance_stream_drain (self);
  }
  return gst_pad_push_event (self->srcpad, event);
}

static gboolean
src_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (parent);
  GstClockTimeDiff lateness;

  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS) {
    GST_OBJECT_LOCK (self);
    gst_event_parse_qos (event, NULL, &self->proportion, &lateness, &self->earliest_time);
    if (GST_CLOCK_TIME_IS_VALID (self->earliest_time))
      self->earliest_time += lateness;
    GST_OBJECT_UNLOCK (self);
  }
  return gst_pad_push_event (self->sinkpad, event);
}

/* A frame waits for the rest of its group, but never for a later frame in flight. Those only add
 * room. The time that processing takes is covered by the sink's processing-deadline. */
static gboolean
add_latency (GstEnhanceElement *self, GstQuery *query)
{
  GstClockTime min, max;
  gboolean live;

  GST_OBJECT_LOCK (self);
  GstClockTime delay = self->frame_duration * (self->group_size - 1);
  GstClockTime room = self->backend_kind == GST_ENHANCE_BACKEND_CUDA
      ? self->frame_duration * self->options.frames_in_flight
      : 0;
  GST_OBJECT_UNLOCK (self);

  gst_query_parse_latency (query, &live, &min, &max);
  gst_query_set_latency (
      query, live, min + delay, GST_CLOCK_TIME_IS_VALID (max) ? max + delay + room : max);
  return TRUE;
}

static gboolean
answer_context_query (GstEnhanceElement *self, GstQuery *query)
{
  const char *type;

  gst_query_parse_context_type (query, &type);
  GST_OBJECT_LOCK (self);
  gboolean have = self->context && gst_context_has_context_type (self->context, type);

  if (have)
    gst_query_set_context (query, self->context);
  GST_OBJECT_UNLOCK (self);
  return have;
}

/* What the other pad's peer takes unchanged comes first. */
static void
answer_caps_query (GstEnhanceElement *self, GstPad *pad, GstQuery *query)
{
  GstPad *other = pad == self->sinkpad ? self->srcpad : self->sinkpad;
  GstCaps *filter;

  gst_query_parse_caps (query, &filter);

  g_autoptr (GstCaps) asked =
      filter ? gst_enhance_caps_across (self, GST_PAD_DIRECTION (pad), filter) : NULL;
  g_autoptr (GstCaps) peer = gst_pad_peer_query_caps (other, asked);
  GstCaps *all = gst_enhance_caps_across (self, GST_PAD_DIRECTION (other), peer);
  g_autoptr (GstCaps) caps =
      gst_caps_merge (gst_caps_intersect_full (peer, all, GST_CAPS_INTERSECT_FIRST), all);

  if (filter)
    gst_caps_take (&caps, gst_caps_intersect_full (filter, caps, GST_CAPS_INTERSECT_FIRST));
  gst_query_set_caps_result (query, caps);
}

static void
answer_accept_caps_query (GstEnhanceElement *self, GstPad *pad, GstQuery *query)
{
  GstCaps *caps;

  gst_query_parse_accept_caps (query, &caps);

  g_autoptr (GstCaps) across = gst_enhance_caps_across (self, GST_PAD_DIRECTION (pad), caps);

  gst_query_set_accept_caps_result (query, !gst_caps_is_empty (across));
}

static gboolean
query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (parent);

  if (pad == self->sinkpad && GST_QUERY_IS_SERIALIZED (query)) {
    /* Unlike events and buffers, queries also reach a stopped element. */
    if (!self->backend)
      return FALSE;
    gst_enhance_stream_drain (self);
  }
  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_CAPS:
      answer_caps_query (self, pad, query);
      return TRUE;
    case GST_QUERY_ACCEPT_CAPS:
      answer_accept_caps_query (self, pad, query);
      return TRUE;
    case GST_QUERY_ALLOCATION:
      return pad == self->sinkpad && get_ready (self, FALSE) &&
          gst_enhance_allocation_propose (self, query);
    case GST_QUERY_SCHEDULING:
      gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
      return TRUE;
    case GST_QUERY_CONTEXT:
      return answer_context_query (self, query) || gst_pad_query_default (pad, parent, query);
    case GST_QUERY_LATENCY:
      return gst_pad_query_default (pad, parent, query) && add_latency (self, query);
    default:
      return gst_pad_query_default (pad, parent, query);
  }
}

void
gst_enhance_add_pads (GstEnhanceElement *self, GstElementClass *klass)
{
  self->sinkpad =
      gst_pad_new_from_template (gst_element_class_get_pad_template (klass, "sink"), "sink");
  self->srcpad =
      gst_pad_new_from_template (gst_element_class_get_pad_template (klass, "src"), "src");
  gst_pad_set_chain_function (self->sinkpad, chain);
  gst_pad_set_event_function (self->sinkpad, sink_event);
  gst_pad_set_event_function (self->srcpad, src_event);
  gst_pad_set_query_function (self->sinkpad, query);
  gst_pad_set_query_function (self->srcpad, query);
  gst_element_add_pad (GST_ELEMENT (self), self->sinkpad);
  gst_element_add_pad (GST_ELEMENT (self), self->srcpad);
}
