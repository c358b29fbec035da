/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* "sidebyside" pairs each frame with its enhanced self. compositor would resample both to a fixed
 * rate, and on a live source would not wait for the slower side. */

#include "compare.h"

#include <gst/base/gstaggregator.h>
#include <string.h>

#define SIDES 2
/* Without subsampling, the right half can start at an odd column. */
#define CAPS GST_STATIC_CAPS (GST_VIDEO_CAPS_MAKE ("Y444"))

static GstStaticPadTemplate templates[] = {
  GST_STATIC_PAD_TEMPLATE ("before", GST_PAD_SINK, GST_PAD_ALWAYS, CAPS),
  GST_STATIC_PAD_TEMPLATE ("after", GST_PAD_SINK, GST_PAD_ALWAYS, CAPS),
  GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, CAPS),
};

G_DECLARE_FINAL_TYPE (SideBySide, side_by_side, SIDE, BY_SIDE, GstAggregator)

struct _SideBySide {
  GstAggregator parent;
  GstAggregatorPad *pads[SIDES];
  GstVideoInfo sides[SIDES], joined;
};

G_DEFINE_TYPE (SideBySide, side_by_side, GST_TYPE_AGGREGATOR)

static gboolean
side_by_side_sink_event (GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
  SideBySide *self = SIDE_BY_SIDE (aggregator);
  GstCaps *caps;
  const GstSegment *segment;

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    gst_event_parse_caps (event, &caps);
    gst_video_info_from_caps (&self->sides[pad == self->pads[1]], caps);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT && pad == self->pads[1]) {
    gst_event_parse_segment (event, &segment);
    gst_aggregator_update_segment (aggregator, segment);
  }
  return GST_AGGREGATOR_CLASS (side_by_side_parent_class)->sink_event (aggregator, pad, event);
}

/* The caps follow from each pair of frames, in join(). */
static gboolean
side_by_side_negotiate (GstAggregator *aggregator)
{
  return TRUE;
}

static gboolean
copy_side (const GstVideoInfo *info, GstBuffer *buffer, GstVideoFrame *joined, int left)
{
  GstVideoFrame side;

  if (!gst_video_frame_map (&side, info, buffer, GST_MAP_READ))
    return FALSE;
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES (&side); plane++)
    for (gssize y = 0; y < MIN (info->height, joined->info.height); y++)
      memcpy ((guint8 *) joined->data[plane] + y * joined->info.stride[plane] + left,
          (guint8 *) side.data[plane] + y * side.info.stride[plane], (gsize) info->width);
  gst_video_frame_unmap (&side);
  return TRUE;
}

static GstFlowReturn
join (SideBySide *self, GstBuffer *before, GstBuffer *after)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&self->sides[1]);
  GstVideoInfo info;
  GstVideoFrame frame;

  gst_caps_set_simple (
      caps, "width", G_TYPE_INT, self->sides[0].width + self->sides[1].width, NULL);
  if (!gst_video_info_from_caps (&info, caps))
    return GST_FLOW_NOT_NEGOTIATED;
  if (!gst_video_info_is_equal (&info, &self->joined)) {
    self->joined = info;
    gst_aggregator_set_src_caps (GST_AGGREGATOR (self), caps);
  }

  g_autoptr (GstBuffer) joined = gst_buffer_new_allocate (NULL, info.size, NULL);

  gst_buffer_copy_into (joined, after, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  if (!gst_video_frame_map (&frame, &info, joined, GST_MAP_WRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
    return GST_FLOW_ERROR;

  gboolean copied = copy_side (&self->sides[0], before, &frame, 0) &&
      copy_side (&self->sides[1], after, &frame, self->sides[0].width);

  gst_video_frame_unmap (&frame);
  return copied ? gst_aggregator_finish_buffer (GST_AGGREGATOR (self), g_steal_pointer (&joined))
                : GST_FLOW_ERROR;
}

static GstFlowReturn
side_by_side_aggregate (GstAggregator *aggregator, gboolean timeout)
{
  SideBySide *self = SIDE_BY_SIDE (aggregator);
  g_autoptr (GstBuffer) before = gst_aggregator_pad_peek_buffer (self->pads[0]);
  g_autoptr (GstBuffer) after = gst_aggregator_pad_peek_buffer (self->pads[1]);

  if (!before || !after)
    return gst_aggregator_pad_is_eos (self->pads[before != NULL]) ? GST_FLOW_EOS
                                                                  : GST_AGGREGATOR_FLOW_NEED_DATA;

  /* A frame is alone if its twin was dropped for being late. A gap has no picture. */
  gboolean paired = GST_BUFFER_PTS (before) == GST_BUFFER_PTS (after) &&
      gst_buffer_get_size (before) > 0 && gst_buffer_get_size (after) > 0;
  GstFlowReturn flow = paired ? join (self, before, after) : GST_FLOW_OK;

  if (GST_BUFFER_PTS (before) <= GST_BUFFER_PTS (after))
    gst_aggregator_pad_drop_buffer (self->pads[0]);
  if (GST_BUFFER_PTS (after) <= GST_BUFFER_PTS (before))
    gst_aggregator_pad_drop_buffer (self->pads[1]);
  return flow;
}

static void
side_by_side_class_init (SideBySideClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "Side by side", "Filter/Editor/Video",
      "Joins two streams, frame by frame", "gst-enhance");
  for (guint i = 0; i < G_N_ELEMENTS (templates); i++)
    gst_element_class_add_static_pad_template_with_gtype (
        element_class, &templates[i], GST_TYPE_AGGREGATOR_PAD);

  aggregator_class->sink_event = side_by_side_sink_event;
  aggregator_class->negotiate = side_by_side_negotiate;
  aggregator_class->aggregate = side_by_side_aggregate;
}

static void
side_by_side_init (SideBySide *self)
{
  gst_video_info_init (&self->joined);
  for (int i = 0; i < SIDES; i++) {
    const gchar *name = templates[i].name_template;

    self->pads[i] = g_object_new (GST_TYPE_AGGREGATOR_PAD, "name", name, "direction", GST_PAD_SINK,
        "template", gst_element_get_pad_template (GST_ELEMENT (self), name), NULL);
    gst_element_add_pad (GST_ELEMENT (self), GST_PAD (self->pads[i]));
  }
}

void
compare_register (void)
{
  gst_element_register (NULL, "sidebyside", GST_RANK_NONE, side_by_side_get_type ());
}
