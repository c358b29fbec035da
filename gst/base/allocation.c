/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/element.h"

#include "gst/memory/fractions.h"

typedef struct {
  guint bytes, min, max; /* of a pool's buffers, and their number */
} Sizes;

/* Returns the size of the pool's buffers, or 0 if it refuses. @offer may name an allocator. */
static guint
configure_pool (
    GstBufferPool *pool, GstCaps *caps, Sizes sizes, gboolean with_meta, GstQuery *offer)
{
  GstStructure *config = gst_buffer_pool_get_config (pool);
  g_autoptr (GstAllocator) allocator = NULL;
  GstAllocationParams params;

  gst_buffer_pool_config_set_params (config, caps, sizes.bytes, sizes.min, sizes.max);
  if (with_meta)
    gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (offer && gst_query_get_n_allocation_params (offer) > 0) {
    gst_query_parse_nth_allocation_param (offer, 0, &allocator, &params);
    gst_buffer_pool_config_set_allocator (config, allocator, &params);
  }
  /* A pool that refuses leaves a configuration that it would take. */
  gboolean taken = gst_buffer_pool_set_config (pool, config);

  config = gst_buffer_pool_get_config (pool);
  taken = taken ||
      (gst_buffer_pool_config_validate_params (config, caps, sizes.bytes, sizes.min, sizes.max) &&
          gst_buffer_pool_set_config (pool, gst_structure_copy (config)));
  gst_buffer_pool_config_get_params (config, NULL, &sizes.bytes, NULL, NULL);
  gst_structure_free (config);
  return taken ? sizes.bytes : 0;
}

static guint
frames_held (GstEnhanceElement *self)
{
  GST_OBJECT_LOCK (self);
  guint frames = self->output ? self->options.frames_in_flight : 0;
  GST_OBJECT_UNLOCK (self);

  return frames;
}

gboolean
gst_enhance_allocation_propose (GstEnhanceElement *self, GstQuery *query)
{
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
    guint size =
        pool ? configure_pool (pool, caps, (Sizes){ format.size }, FALSE, NULL) : format.size;

    if (!size)
      return FALSE;
    gst_query_add_allocation_pool (query, pool, size, frames_held (self), 0);
  }
  return TRUE;
}

/* On the CPU, downstream's own memory may save it a copy. Our pools grow as far as it needs. */
static gboolean
use_pool (GstEnhanceElement *self, GstQuery *query, GstBufferPool *offered, Sizes sizes)
{
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  gst_clear_object (&self->pool);
  if (self->backend->get_pool)
    self->pool = self->backend->get_pool (self->backend, caps, offered);
  else if (offered)
    self->pool = gst_object_ref (offered);
  else
    self->pool = self->plan.out.is_video ? gst_video_buffer_pool_new () : gst_buffer_pool_new ();
  sizes = self->pool == offered ? sizes : (Sizes){};
  sizes.bytes = MAX (sizes.bytes, self->plan.out.size);
  self->downstream_reads_layout =
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  /* Fractions take a second buffer for each frame, which a bounded pool may not have. */
  self->downstream_takes_fractions = sizes.max == 0 &&
      gst_query_find_allocation_meta (query, gst_enhance_fractions_api_type (), NULL);
  return configure_pool (self->pool, caps, sizes,
             self->plan.out.is_video && self->downstream_reads_layout,
             self->backend->get_pool ? NULL : query) > 0;
}

gboolean
gst_enhance_allocation_decide (GstEnhanceElement *self, GstCaps *caps)
{
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) offered = NULL;
  Sizes sizes = {};

  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  gst_pad_peer_query (self->srcpad, query);
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &offered, &sizes.bytes, &sizes.min, &sizes.max);
  return (offered && use_pool (self, query, offered, sizes)) || use_pool (self, query, NULL, sizes);
}
