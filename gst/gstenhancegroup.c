/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstenhanceelement.h"

/* An empty buffer with the timestamps, flags and metas of @buffer. */
static GstBuffer *
metadata_of (GstEnhanceElement *self, GstBuffer *buffer)
{
  GstBuffer *metadata = gst_buffer_new ();

  GST_BASE_TRANSFORM_GET_CLASS (self)->copy_metadata (GST_BASE_TRANSFORM (self), buffer, metadata);
  return metadata;
}

static GstBuffer *
filler_after (GstBuffer *last)
{
  GstBuffer *filler = gst_buffer_new ();

  GST_BUFFER_FLAG_SET (filler, GST_ENHANCE_BUFFER_FLAG_FILLER);
  GST_BUFFER_PTS (filler) = GST_BUFFER_PTS (last);
  GST_BUFFER_DURATION (filler) = 0;
  return filler;
}

GstFlowReturn
gst_enhance_group_add (GstEnhanceElement *self, GstBuffer *buffer)
{
  EnhanceJob job = { .index = (int) self->group.length };
  GstBuffer *metadata = metadata_of (self, buffer);

  if (self->plan.pads_group)
    GST_BUFFER_FLAG_UNSET (metadata, GST_ENHANCE_BUFFER_FLAG_FILLER);
  g_queue_push_tail (&self->group, metadata);

  GstFlowReturn flow = gst_enhance_stream_run (self, buffer, NULL, job);

  if (self->group.length < (guint) self->plan.group)
    return flow;
  GstFlowReturn finished = gst_enhance_group_finish (self);

  return flow != GST_FLOW_OK ? flow : finished;
}

GstFlowReturn
gst_enhance_group_finish (GstEnhanceElement *self)
{
  EnhanceJob job = { .count = (int) self->group.length };
  GstFlowReturn flow = GST_FLOW_OK;

  while (self->plan.pads_group && job.count > 0 && self->group.length < (guint) self->plan.group)
    g_queue_push_tail (&self->group, filler_after (g_queue_peek_tail (&self->group)));

  for (GList *link = self->group.head; link && flow == GST_FLOW_OK; link = link->next) {
    if (!self->plan.in.is_video &&
        GST_BUFFER_FLAG_IS_SET (link->data, GST_ENHANCE_BUFFER_FLAG_FILLER))
      break;
    flow = gst_enhance_stream_run (self, NULL, link->data, job);
    job.index++;
  }
  gst_enhance_group_discard (self);
  return flow;
}

void
gst_enhance_group_discard (GstEnhanceElement *self)
{
  g_queue_clear_full (&self->group, (GDestroyNotify) gst_buffer_unref);
}
