/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstenhanceelement.h"

static GstBaseTransformClass *parent_class;

/* Sends out every frame. Upstream cannot learn their fate any more, so a failure is posted. */
static void
end_run_of_frames (GstEnhanceElement *self, gboolean for_good)
{
  GstFlowReturn flow = gst_enhance_group_finish (self);
  GstFlowReturn later = self->flight ? gst_enhance_flight_settle (self->flight) : GST_FLOW_OK;

  if (flow == GST_FLOW_OK)
    flow = later;
  if (flow == GST_FLOW_NOT_NEGOTIATED || (flow == GST_FLOW_NOT_LINKED && for_good))
    GST_ELEMENT_FLOW_ERROR (self, flow);
}

static gboolean
take_caps (GstEnhanceElement *self, GstEvent *event)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);

  gst_enhance_stream_drain (self);
  if (parent_class->sink_event (trans, event))
    return TRUE;
  gst_enhance_negotiation_failed (self);
  /* A flush is no refusal. The parent class tries again with the next frame. */
  return GST_PAD_IS_FLUSHING (trans->srcpad);
}

static gboolean
sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (trans);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      gst_enhance_stream_forget (self);
      if (self->flight)
        gst_enhance_flight_settle (self->flight);
      break;
    case GST_EVENT_CAPS:
      return take_caps (self, event);
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
      end_run_of_frames (self, FALSE);
      self->last_timestamp = GST_CLOCK_TIME_NONE;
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
  return parent_class->sink_event (trans, event);
}

static gboolean
src_event (GstBaseTransform *trans, GstEvent *event)
{
  GST_OBJECT_LOCK (trans);
  gboolean grouped = GST_ENHANCE_ELEMENT (trans)->group_size > 1;
  GST_OBJECT_UNLOCK (trans);

  /* Dropping one frame of a group would spoil the rest. */
  if (grouped && GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    return gst_pad_push_event (trans->sinkpad, event);
  return parent_class->src_event (trans, event);
}

/* A frame waits for the rest of its group, but never for a later frame in flight. Those only add
 * room. The time that processing takes is covered by the sink's processing-deadline. */
static void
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

static gboolean
query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (trans);

  if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED (query)) {
    /* Unlike events and buffers, queries also reach a stopped element. */
    if (!self->backend)
      return FALSE;
    gst_enhance_stream_drain (self);
  }
  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT && answer_context_query (self, query))
    return TRUE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_SCHEDULING) {
    gst_query_add_scheduling_mode (query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  if (!parent_class->query (trans, direction, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    add_latency (self, query);
  return TRUE;
}

void
gst_enhance_events_install (GstBaseTransformClass *klass)
{
  parent_class = g_type_class_peek_parent (klass);
  klass->sink_event = sink_event;
  klass->src_event = src_event;
  klass->query = query;
}
