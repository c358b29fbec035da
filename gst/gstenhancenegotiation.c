/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstenhanceelement.h"

#include "gstenhancefractions.h"

#include <string.h>

#define SIZES                                                                                   \
  "width = (int) [ 1, " G_STRINGIFY (ENHANCE_MAX_SIDE) " ], height = (int) [ 1, " G_STRINGIFY ( \
      ENHANCE_MAX_SIDE) " ], framerate = " GST_VIDEO_FPS_RANGE

static GstBaseTransformClass *parent_class;

static GstStaticCaps system_caps =
    GST_STATIC_CAPS ("video/x-raw, format = (string) " GST_ENHANCE_FORMATS ", " SIZES);

#ifdef HAVE_GST_CUDA
static GstStaticCaps device_caps =
    GST_STATIC_CAPS ("video/x-raw(" GST_ENHANCE_CUDA_MEMORY
                     "), format = (string) " GST_ENHANCE_CUDA_FORMATS ", " SIZES);
#else
static GstStaticCaps device_caps = GST_STATIC_CAPS_NONE;
#endif

GstCaps *
gst_enhance_template_caps (const GstEnhanceFilter *filter, GstEnhanceBackendKind backends)
{
  GstCaps *caps = gst_caps_new_empty ();

  if (backends & GST_ENHANCE_BACKEND_CUDA)
    gst_caps_append (caps, gst_static_caps_get (&device_caps));
  gst_caps_append (caps, gst_static_caps_get (&system_caps));
  if (filter->formats) {
    g_autofree char *text =
        g_strconcat ("video/x-raw(ANY), format = (string) ", filter->formats, NULL);
    g_autoptr (GstCaps) formats = gst_caps_from_string (text);

    gst_caps_take (&caps, gst_caps_intersect_full (caps, formats, GST_CAPS_INTERSECT_FIRST));
  }
  if (filter->other_caps)
    gst_caps_append (caps, gst_caps_from_string (filter->other_caps));
  return caps;
}

static GstCaps *
in_memory (const GstCaps *caps, const char *feature)
{
  GstCaps *copy = gst_caps_copy (caps);

  gst_caps_set_features_simple (copy, gst_caps_features_from_string (feature));
  return copy;
}

static GstCaps *
transform_caps (GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *wanted)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (trans);
  GstEnhanceElementClass *klass = GST_ENHANCE_ELEMENT_GET_CLASS (self);
  const GstEnhanceFilter *filter = klass->filter;

  GST_OBJECT_LOCK (self);
  g_autofree gpointer settings = g_memdup2 (self->settings, filter->settings_size);
  gboolean on_cpu = self->backend_kind == GST_ENHANCE_BACKEND_CPU;
  GST_OBJECT_UNLOCK (self);

  g_autoptr (GstCaps) usable =
      on_cpu ? gst_caps_ref (klass->cpu_caps) : gst_pad_get_pad_template_caps (trans->sinkpad);
  g_autoptr (GstCaps) ours = gst_caps_intersect_full (caps, usable, GST_CAPS_INTERSECT_FIRST);
  g_autoptr (GstCaps) plain = in_memory (ours, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
  GstCaps *other = filter->transform_caps ? filter->transform_caps (settings, direction, plain)
                                          : gst_caps_ref (plain);
  g_autoptr (GstCaps) anywhere = gst_caps_merge (in_memory (other, GST_ENHANCE_CUDA_MEMORY), other);
  g_autoptr (GstCaps) result = gst_caps_intersect_full (anywhere, usable, GST_CAPS_INTERSECT_FIRST);

  if (wanted)
    return gst_caps_intersect_full (wanted, result, GST_CAPS_INTERSECT_FIRST);
  return g_steal_pointer (&result);
}

/* The part of the peer's caps that names CUDAMemory. */
static GstCaps *
device_caps_of_peer (GstPad *pad)
{
  g_autoptr (GstCaps) peer = gst_pad_peer_query_caps (pad, NULL);
  GstCaps *named = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (peer); i++) {
    g_autoptr (GstCaps) one = gst_caps_copy_nth (peer, i);

    if (gst_enhance_caps_are_on_device (one))
      gst_caps_append (named, g_steal_pointer (&one));
  }
  return named;
}

/* Whether frames from @pad reach someone who does not ask for CUDAMemory. A sink that takes any
 * caps would write it out with its padding, and behind a tee such a sink leaves no trace in the
 * caps. So this follows every branch, through the elements that pass anything on. */
static gboolean
reaches_host_reader (GstPad *pad, gpointer unused)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  if (!peer)
    return FALSE;
  g_autoptr (GstCaps) named = device_caps_of_peer (pad);
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (peer);

  return gst_caps_is_empty (named) ||
      (gst_caps_is_any (template) && gst_pad_forward (peer, reaches_host_reader, NULL));
}

/* Narrows @caps to @preferred, unless nothing would be left. Takes both. */
static GstCaps *
prefer (GstCaps *caps, GstCaps *preferred)
{
  g_autoptr (GstCaps) both = gst_caps_intersect_full (caps, preferred, GST_CAPS_INTERSECT_FIRST);

  if (!gst_caps_is_empty (both))
    gst_caps_replace (&caps, both);
  gst_caps_unref (preferred);
  return caps;
}

static GstCaps *
fixate_caps (GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *other)
{
  int height = 0;

  other = prefer (other,
      gst_caps_merge (in_memory (caps, GST_ENHANCE_CUDA_MEMORY),
          in_memory (caps, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY)));
  /* In older releases, CUDAMemory of odd height is a chroma row short. */
  gst_structure_get_int (gst_caps_get_structure (caps, 0), "height", &height);
  if (direction == GST_PAD_SINK && height % 2 == 0 && !reaches_host_reader (trans->srcpad, NULL))
    other = prefer (other, device_caps_of_peer (trans->srcpad));
  other = prefer (other, in_memory (other, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY));
  return gst_caps_fixate (other);
}

static gboolean
make_plan (GstEnhanceElement *self, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  const GstEnhanceFilter *filter = GST_ENHANCE_ELEMENT_GET_CLASS (self)->filter;
  GstEnhancePlan *plan = &self->plan;

  g_clear_pointer (&plan->data, g_bytes_unref);
  *plan =
      (GstEnhancePlan){ .settings = plan->settings, .group = 1, .memory = self->backend->memory };
  GST_OBJECT_LOCK (self);
  memcpy (plan->settings, self->settings, filter->settings_size);
  self->plan_is_stale = FALSE;
  GST_OBJECT_UNLOCK (self);

  return (!gst_enhance_caps_are_video (incaps) ||
             gst_enhance_format_init_video (&plan->in, incaps, error)) &&
      (!gst_enhance_caps_are_video (outcaps) ||
          gst_enhance_format_init_video (&plan->out, outcaps, error)) &&
      filter->plan (plan, incaps, outcaps, error);
}

static void
publish_timing (GstEnhanceElement *self)
{
  const GstEnhancePlan *plan = &self->plan;
  const GstVideoInfo *video = plan->in.is_video ? &plan->in.video : &plan->out.video;
  GstClockTime duration =
      video->fps_n > 0 ? gst_util_uint64_scale_int (GST_SECOND, video->fps_d, video->fps_n) : 0;

  GST_OBJECT_LOCK (self);
  gboolean changed =
      plan->group != self->group_size || (plan->group > 1 && duration != self->frame_duration);

  self->frame_duration = duration;
  self->group_size = plan->group;
  GST_OBJECT_UNLOCK (self);
  if (changed)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static gboolean
open_operation (GstEnhanceElement *self, GError **error)
{
  if (self->backend->configure (self->backend, &self->plan, error))
    return TRUE;
  if (!gst_enhance_lifecycle_fall_back (self, *error))
    return FALSE;
  g_clear_error (error);
  return self->backend->configure (self->backend, &self->plan, error);
}

static gboolean
replan (GstEnhanceElement *self, GstCaps *incaps, GstCaps *outcaps, gboolean may_wait)
{
  g_autoptr (GError) error = NULL;

  gst_enhance_group_finish (self);
  gst_enhance_stream_drain (self);
  GST_DEBUG_OBJECT (self, "planning %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, incaps, outcaps);
  gboolean planned = make_plan (self, incaps, outcaps, &error);

  if (planned && open_operation (self, &error)) {
    self->refused = FALSE;
    self->restart = TRUE;
    publish_timing (self);
    return TRUE;
  }
  self->plan.operation = NULL;
  /* Sound video that does not suit the settings is only an error once a frame of it comes:
   * videoflip, for one, announces a size before it learns that it must turn it. */
  if (may_wait && !planned && self->plan.in.is_video && self->plan.out.is_video) {
    gst_enhance_negotiation_failed (self);
    return TRUE;
  }
  /* The parent class tries again for each query and frame. */
  if (!self->refused)
    gst_enhance_element_fail (self, error);
  self->refused = TRUE;
  return FALSE;
}

gboolean
gst_enhance_negotiation_plan (GstEnhanceElement *self, GstCaps *incaps, GstCaps *outcaps)
{
  return replan (self, incaps, outcaps, FALSE);
}

void
gst_enhance_negotiation_failed (GstEnhanceElement *self)
{
  GST_OBJECT_LOCK (self);
  self->plan_is_stale = TRUE;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  return replan (GST_ENHANCE_ELEMENT (trans), incaps, outcaps, TRUE);
}

/* Returns the size of the pool's buffers, or 0 if it refuses. */
static guint
configure_pool (GstBufferPool *pool, GstCaps *caps, guint size, guint min, gboolean with_meta)
{
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, size, min, 0);
  if (with_meta)
    gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (!gst_buffer_pool_set_config (pool, config))
    return 0;
  config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_get_params (config, NULL, &size, NULL, NULL);
  gst_structure_free (config);
  return size;
}

static guint
frames_held (GstEnhanceElement *self)
{
  GST_OBJECT_LOCK (self);
  guint frames = self->flight ? self->options.frames_in_flight : 0;
  GST_OBJECT_UNLOCK (self);

  return frames;
}

static gboolean
propose_allocation (GstBaseTransform *trans, GstQuery *decided, GstQuery *query)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (trans);
  GstEnhanceFormat format = self->plan.in;
  gboolean need_pool;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, &need_pool);
  if (!caps ||
      (gst_enhance_caps_are_video (caps) && !gst_enhance_format_init_video (&format, caps, NULL)))
    return FALSE;
  if (format.is_video)
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  if (GST_ENHANCE_ELEMENT_GET_CLASS (self)->filter->takes_fractions)
    gst_query_add_allocation_meta (query, gst_enhance_fractions_api_type (), NULL);
  if (self->backend->get_pool) {
    g_autoptr (GstBufferPool) pool =
        need_pool ? self->backend->get_pool (self->backend, caps, NULL) : NULL;
    guint size = pool ? configure_pool (pool, caps, format.size, 0, FALSE) : format.size;

    if (!size)
      return FALSE;
    gst_query_add_allocation_pool (query, pool, size, frames_held (self), 0);
  }
  return TRUE;
}

/* On the CPU, downstream's own memory may save it a copy. */
static GstBufferPool *
choose_pool (GstEnhanceElement *self, GstCaps *caps, GstBufferPool *offered)
{
  if (self->backend->get_pool)
    return self->backend->get_pool (self->backend, caps, offered);
  if (offered)
    return gst_object_ref (offered);
  return self->plan.out.is_video ? gst_video_buffer_pool_new () : gst_buffer_pool_new ();
}

static gboolean
decide_allocation (GstBaseTransform *trans, GstQuery *query)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (trans);
  g_autoptr (GstBufferPool) offered = NULL;
  guint size = 0, min = 0, max = 0;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &offered, &size, &min, &max);
  else
    gst_query_add_allocation_pool (query, NULL, 0, 0, 0);
  self->downstream_reads_layout =
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);

  g_autoptr (GstBufferPool) pool = choose_pool (self, caps, offered);

  /* Our pools grow as far as downstream needs. */
  if (pool != offered)
    size = min = max = 0;
  /* Fractions take a second buffer for each frame, which a bounded pool may not have. */
  self->downstream_takes_fractions =
      max == 0 && gst_query_find_allocation_meta (query, gst_enhance_fractions_api_type (), NULL);
  size = MAX (size, self->plan.out.size);
  size = MAX (size,
      configure_pool (
          pool, caps, size, min, self->plan.out.is_video && self->downstream_reads_layout));
  gst_query_set_nth_allocation_pool (query, 0, pool, size, min, max);

  /* The parent class gives the query's first allocator to the pool. */
  if (self->backend->get_pool) {
    GstStructure *config = gst_buffer_pool_get_config (pool);
    GstAllocator *allocator;

    while (gst_query_get_n_allocation_params (query) > 0)
      gst_query_remove_nth_allocation_param (query, 0);
    gst_buffer_pool_config_get_allocator (config, &allocator, NULL);
    if (allocator)
      gst_query_add_allocation_param (query, allocator, NULL);
    gst_structure_free (config);
  }
  return parent_class->decide_allocation (trans, query);
}

/* The picture keeps its size and place, so regions, crops and captions stay true. */
static gboolean
transform_meta (GstBaseTransform *trans, GstBuffer *out, GstMeta *meta, GstBuffer *in)
{
  return TRUE;
}

void
gst_enhance_negotiation_install (GstBaseTransformClass *klass)
{
  parent_class = g_type_class_peek_parent (klass);
  klass->transform_caps = transform_caps;
  klass->fixate_caps = fixate_caps;
  klass->set_caps = set_caps;
  klass->propose_allocation = propose_allocation;
  klass->decide_allocation = decide_allocation;
  klass->transform_meta = transform_meta;
}
