/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The one element: a filter times a back end. It has two pads of its own, since frames leave on
 * another thread than they came on. Each of its files uses only those above it:
 *
 *   stream.c       frames
 *   group.c        operations that take several frames before they give any
 *   lifecycle.c    start, stop and the choice of back end
 *   caps.c         which caps go with which
 *   allocation.c   buffer pools
 *   negotiation.c  plans
 *   pads.c         buffers, events and queries, in order
 *   register.c     types and properties
 */
#pragma once

#include "gst/base/backend.h"
#include "gst/base/output-queue.h"

/* Marks the results with which a short last group was made whole. */
#define GST_ENHANCE_BUFFER_FLAG_FILLER GST_BUFFER_FLAG_GAP

typedef struct {
  GstElement parent;
  GstPad *sinkpad, *srcpad;

  /* Guarded by the object lock. */
  GValue *values; /* by index into the class's properties */
  gpointer settings;
  GstEnhanceOptions options;
  gboolean plan_is_stale;
  GError **bad_values; /* by the same index; they fail the next start */
  GstEnhanceBackendKind backend_kind;
  gboolean offered_cuda; /* since the start, even if the back end is now the CPU's */
  GstContext *context;
  GstClockTime frame_duration; /* 0 if the caps have no frame rate */
  int group_size;
  GstClockTime earliest_time; /* running time up to which frames are too late; may be NONE */
  double proportion;          /* of the same QoS event */

  GstEnhanceTransfers transfers;

  /* The streaming thread's. The output task reads the back end, the plan and the segment, which
   * change only while no frame is in flight. */
  GstEnhanceBackend *backend;
  GstEnhanceOutputQueue *output; /* NULL if the back end finishes frames in submit() */
  GstEnhancePlan plan;           /* has no operation until caps are set */
  GstCaps *incaps, *outcaps;     /* of the plan */
  GstBufferPool *pool;
  GstSegment segment;
  gpointer frame_settings; /* this and @frame_options: as they were when the frame arrived */
  GstEnhanceOptions frame_options;
  GQueue group; /* empty buffers with the metadata of the frames that the operation holds */
  GstClockTime last_timestamp;
  gboolean restart, discont, refused, downstream_reads_layout, downstream_takes_fractions;
  guint64 processed, dropped;
  int frames_as_fields; /* of a mixed stream, that are still to be taken as interlaced */

  gboolean failed; /* the output task's; others touch it only after a drain */
} GstEnhanceElement;

typedef struct {
  GstElementClass parent_class;
  const GstEnhanceFilter *filter;
  GstEnhanceBackendKind backends;
  GstCaps *cpu_caps;     /* what is left of the pad templates on that back end */
  GPtrArray *properties; /* of GstEnhanceProperty: the filter's, then the options */
  guint n_filter_properties;
  GstDebugCategory *debug;
} GstEnhanceElementClass;

#define GST_ENHANCE_ELEMENT(object) ((GstEnhanceElement *) (object))
#define GST_ENHANCE_ELEMENT_GET_CLASS(object) \
  ((GstEnhanceElementClass *) G_OBJECT_GET_CLASS (object))

/* Each filter logs under its own name. */
#define GST_CAT_DEFAULT (GST_ENHANCE_ELEMENT_GET_CLASS (self)->debug)

/* Posts @error on the bus. */
void gst_enhance_element_fail (GstEnhanceElement *self, const GError *error);

gboolean gst_enhance_stream_start (GstEnhanceElement *self);
/* The next frame is the first. */
void gst_enhance_stream_forget (GstEnhanceElement *self);
/* Waits until every submitted frame has been pushed. */
void gst_enhance_stream_drain (GstEnhanceElement *self);
/* Runs one job, after adding what the stream knows. Takes @in. With @like, the job has a result,
 * which gets the metadata of @like. */
GstFlowReturn gst_enhance_stream_run (
    GstEnhanceElement *self, GstBuffer *in, GstBuffer *like, EnhanceJob job);
/* Passes the picture on unchanged. Takes @in. */
GstFlowReturn gst_enhance_stream_bypass (GstEnhanceElement *self, GstBuffer *in);
/* Timestamps, flags, and the metas that do not describe memory. */
void gst_enhance_copy_metadata (GstBuffer *from, GstBuffer *to);

/* Takes @buffer. */
GstFlowReturn gst_enhance_group_add (GstEnhanceElement *self, GstBuffer *buffer);
/* Gives the results of the frames that are held, even if their group is not whole. */
GstFlowReturn gst_enhance_group_finish (GstEnhanceElement *self);
void gst_enhance_group_discard (GstEnhanceElement *self);

gboolean gst_enhance_lifecycle_start (GstEnhanceElement *self);
void gst_enhance_lifecycle_stop (GstEnhanceElement *self);
/* Moves an auto element that cannot use CUDA to the CPU. No frame is in flight. */
gboolean gst_enhance_lifecycle_fall_back (GstEnhanceElement *self, const GError *cause);

GstCaps *gst_enhance_template_caps (const GstEnhanceFilter *filter, GstEnhanceBackendKind backends);
/* What @caps on the pad of @direction allow on the other pad, best first. */
GstCaps *gst_enhance_caps_across (
    GstEnhanceElement *self, GstPadDirection direction, GstCaps *caps);
/* Returns NULL if downstream takes nothing that @incaps allow. */
GstCaps *gst_enhance_choose_output_caps (GstEnhanceElement *self, GstCaps *incaps);

gboolean gst_enhance_allocation_propose (GstEnhanceElement *self, GstQuery *query);
gboolean gst_enhance_allocation_decide (GstEnhanceElement *self, GstCaps *caps);

/* Agrees with downstream, and opens the operation anew if the caps or settings call for it. */
gboolean gst_enhance_negotiate (GstEnhanceElement *self, GstCaps *incaps, gboolean has_frame);

void gst_enhance_add_pads (GstEnhanceElement *self, GstElementClass *klass);

/* Registers the filter's cuda, cpu and auto elements. */
gboolean gst_enhance_register_elements (GstPlugin *plugin, const GstEnhanceFilter *filter);
