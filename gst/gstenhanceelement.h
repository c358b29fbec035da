/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The one element: a filter times a back end. Its methods are spread over these files:
 *
 *   gstenhanceelement.c      types and properties
 *   gstenhancelifecycle.c    start, stop and the choice of back end
 *   gstenhancenegotiation.c  caps, plans and buffer pools
 *   gstenhancestream.c       frames
 *   gstenhancegroup.c        operations that take several frames before they give any
 *   gstenhanceevents.c       events and queries, in order with the frames
 */
#pragma once

#include "gstenhancebackend.h"
#include "gstenhanceflight.h"

#include <gst/base/gstbasetransform.h>

/* Marks the results with which a short last group was made whole. */
#define GST_ENHANCE_BUFFER_FLAG_FILLER GST_BUFFER_FLAG_GAP

typedef struct {
  GstBaseTransform parent;

  /* Guarded by the object lock. */
  GValue *values; /* by index into the class's properties */
  gpointer settings;
  GstEnhanceOptions options;
  gboolean plan_is_stale;
  GError **bad_values; /* by the same index; they fail the next start */
  GstEnhanceBackendKind backend_kind;
  GstContext *context;
  GstClockTime frame_duration; /* 0 if the caps have no frame rate */
  int group_size;

  GstEnhanceTransfers transfers;

  /* The streaming thread's. The output task reads the back end, the plan and the segment, which
   * change only while no frame is in flight. */
  GstEnhanceBackend *backend;
  GstEnhanceFlight *flight; /* NULL if the back end finishes frames in submit() */
  GstEnhancePlan plan;      /* has no operation until caps are set */
  gpointer frame_settings;  /* this and @frame_options: as they were when the frame arrived */
  GstEnhanceOptions frame_options;
  GQueue group; /* empty buffers with the metadata of the frames that the operation holds */
  GstClockTime last_timestamp;
  gboolean restart, dropped, refused, downstream_reads_layout, downstream_takes_fractions;
  guint64 processed;

  gboolean failed; /* the output task's; others touch it only after a drain */
} GstEnhanceElement;

typedef struct {
  GstBaseTransformClass parent_class;
  const GstEnhanceFilter *filter;
  GstEnhanceBackendKind backends;
  GstCaps *cpu_caps;     /* what is left of the pad templates on that back end */
  GPtrArray *properties; /* of GstEnhanceProperty: the filter's, then the options */
  guint n_filter_properties;
  GstDebugCategory *debug;
} GstEnhanceElementClass;

GType gst_enhance_element_get_type (void);
#define GST_ENHANCE_ELEMENT(object) ((GstEnhanceElement *) (object))
#define GST_ENHANCE_ELEMENT_GET_CLASS(object) \
  ((GstEnhanceElementClass *) G_OBJECT_GET_CLASS (object))

/* Each filter logs under its own name. */
#define GST_CAT_DEFAULT (GST_ENHANCE_ELEMENT_GET_CLASS (self)->debug)

/* Registers the filter's cuda, cpu and auto elements. */
gboolean gst_enhance_register_elements (GstPlugin *plugin, const GstEnhanceFilter *filter);

/* Posts @error on the bus. */
void gst_enhance_element_fail (GstEnhanceElement *self, const GError *error);

void gst_enhance_lifecycle_install (GstBaseTransformClass *klass);
/* Moves an auto element that cannot use CUDA to the CPU. No frame is in flight. */
gboolean gst_enhance_lifecycle_fall_back (GstEnhanceElement *self, const GError *cause);

void gst_enhance_events_install (GstBaseTransformClass *klass);

void gst_enhance_negotiation_install (GstBaseTransformClass *klass);
GstCaps *gst_enhance_template_caps (const GstEnhanceFilter *filter, GstEnhanceBackendKind backends);
/* Finishes the frames of the old plan, and opens the operation for these caps. */
gboolean gst_enhance_negotiation_plan (GstEnhanceElement *self, GstCaps *incaps, GstCaps *outcaps);

/* The plan may now be for caps that the pads never got. */
void gst_enhance_negotiation_failed (GstEnhanceElement *self);

void gst_enhance_stream_install (GstBaseTransformClass *klass);
gboolean gst_enhance_stream_start (GstEnhanceElement *self);
void gst_enhance_stream_stop (GstEnhanceElement *self);
/* The next frame is the first. */
void gst_enhance_stream_forget (GstEnhanceElement *self);
/* Waits until every submitted frame has been pushed. */
void gst_enhance_stream_drain (GstEnhanceElement *self);
/* Runs one job, after adding what the stream knows. Takes @in. With @like, the job has a result,
 * which gets the metadata of @like. */
GstFlowReturn gst_enhance_stream_run (
    GstEnhanceElement *self, GstBuffer *in, GstBuffer *like, EnhanceJob job);

/* Takes @buffer. */
GstFlowReturn gst_enhance_group_add (GstEnhanceElement *self, GstBuffer *buffer);
/* Gives the results of the frames that are held, even if their group is not whole. */
GstFlowReturn gst_enhance_group_finish (GstEnhanceElement *self);
void gst_enhance_group_discard (GstEnhanceElement *self);
