/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where the results are not video, a group is only of use whole. So a short one gets fillers, and
 * all but its first buffer are delta units, by which a reader finds the start of the next. */
#include "gst/base/element.h"

#define GROUP_FLAGS (GST_ENHANCE_BUFFER_FLAG_FILLER | GST_BUFFER_FLAG_DELTA_UNIT)

static gboolean
is_filler (gconstpointer buffer)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_ENHANCE_BUFFER_FLAG_FILLER);
}

static gboolean
is_delta (gconstpointer buffer)
{
  return buffer && GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT);
}

/* An empty buffer with the timestamps, flags and metas of @buffer. */
static GstBuffer *
metadata_of (GstEnhanceElement *self, GstBuffer *buffer)
{
  GstBuffer *metadata = gst_buffer_new ();

  gst_enhance_copy_metadata (buffer, metadata);
  if (!self->plan.out.is_video) {
    GST_BUFFER_FLAG_UNSET (metadata, GROUP_FLAGS);
    GST_BUFFER_FLAG_SET (metadata, self->group.length > 0 ? GST_BUFFER_FLAG_DELTA_UNIT : 0);
  }
  return metadata;
}

static GstBuffer *
filler_after (GstBuffer *last)
{
  GstBuffer *filler = gst_buffer_new ();

  GST_BUFFER_FLAG_SET (filler, GROUP_FLAGS);
  GST_BUFFER_PTS (filler) = GST_BUFFER_PTS (last);
  GST_BUFFER_DURATION (filler) = 0;
  return filler;
}

/* After joining a stream midway, or losing a buffer. Streams without the flags are taken as they
 * come. Returns whether @buffer belongs to a group that can still become whole. */
static gboolean
resynchronise (GstEnhanceElement *self, GstBuffer *buffer)
{
  if (!is_delta (buffer) && is_delta (g_queue_peek_tail (&self->group))) {
    GST_ELEMENT_WARNING (self, STREAM, DECODE,
        ("Dropping a group that has only %u of its %d slices.", self->group.length,
            self->plan.group),
        (NULL));
    gst_enhance_group_discard (self);
    self->discont = TRUE;
  }
  if (is_delta (buffer) && self->group.length == 0) {
    GST_INFO_OBJECT (self, "waiting for the start of a group");
    self->discont = TRUE;
    return FALSE;
  }
  return TRUE;
}

GstFlowReturn
gst_enhance_group_add (GstEnhanceElement *self, GstBuffer *buffer)
{
  if (!self->plan.in.is_video && !resynchronise (self, buffer)) {
    gst_buffer_unref (buffer);
    return GST_FLOW_OK;
  }

  EnhanceJob job = { .index = (int) self->group.length };

  g_queue_push_tail (&self->group, metadata_of (self, buffer));

  GstFlowReturn flow = gst_enhance_stream_run (self, buffer, NULL, job);

  /* The operation may lack this frame, so no result could be trusted. */
  if (flow == GST_FLOW_ERROR)
    gst_enhance_group_discard (self);
  if (self->group.length < (guint) self->plan.group)
    return flow;

  GstFlowReturn finished = gst_enhance_group_finish (self);

  return flow != GST_FLOW_OK ? flow : finished;
}

static GstFlowReturn
give_results (GstEnhanceElement *self)
{
  const GstEnhancePlan *plan = &self->plan;
  EnhanceJob job = { .count = (int) self->group.length };
  GstFlowReturn flow = GST_FLOW_OK;

  if (!plan->in.is_video && job.count < plan->group) {
    gst_enhance_stream_drain (self);
    GST_ELEMENT_ERROR (self, STREAM, DECODE,
        ("The stream ends after %d of a group's %d slices.", job.count, plan->group), (NULL));
    return GST_FLOW_ERROR;
  }
  while (!plan->out.is_video && self->group.length < (guint) plan->group)
    g_queue_push_tail (&self->group, filler_after (g_queue_peek_tail (&self->group)));

  for (GList *link = self->group.head; link; link = link->next, job.index++) {
    if (!plan->in.is_video && is_filler (link->data))
      break;
    if (!plan->in.is_video)
      GST_BUFFER_FLAG_UNSET (link->data, GROUP_FLAGS);
    flow = gst_enhance_stream_run (self, NULL, link->data, job);
    if (flow != GST_FLOW_OK)
      break;
  }
  return flow;
}

GstFlowReturn
gst_enhance_group_finish (GstEnhanceElement *self)
{
  GstFlowReturn flow = self->group.length > 0 ? give_results (self) : GST_FLOW_OK;

  gst_enhance_group_discard (self);
  return flow;
}

void
gst_enhance_group_discard (GstEnhanceElement *self)
{
  g_queue_clear_full (&self->group, (GDestroyNotify) gst_buffer_unref);
}
