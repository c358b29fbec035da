/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/memory/pinned-pool.h"

#include <gst/video/video.h>

G_DECLARE_FINAL_TYPE (
    GstEnhancePinnedAllocator, gst_enhance_pinned_allocator, GST_ENHANCE, ALLOCATOR, GstAllocator)
G_DECLARE_FINAL_TYPE (
    GstEnhancePinnedPool, gst_enhance_pinned_pool, GST_ENHANCE, POOL, GstVideoBufferPool)

struct _GstEnhancePinnedAllocator {
  GstAllocator parent;
  EnhanceCudaContext *context;
};

struct _GstEnhancePinnedPool {
  GstVideoBufferPool parent;
  GstAllocator *allocator;
};

G_DEFINE_TYPE (GstEnhancePinnedAllocator, gst_enhance_pinned_allocator, GST_TYPE_ALLOCATOR)
G_DEFINE_TYPE (GstEnhancePinnedPool, gst_enhance_pinned_pool, GST_TYPE_VIDEO_BUFFER_POOL)

static GstMemory *
allocator_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  g_autoptr (GError) error = NULL;
  gsize total = params->align + params->prefix + size + params->padding;
  EnhancePinned *pinned =
      enhance_pinned_new (GST_ENHANCE_ALLOCATOR (allocator)->context, total, &error);

  if (!pinned) {
    GST_ERROR_OBJECT (allocator, "cannot pin %" G_GSIZE_FORMAT " bytes: %s", total, error->message);
    return NULL;
  }
  gsize offset = (-(guintptr) pinned->data & params->align) + params->prefix;

  return gst_memory_new_wrapped (params->flags, pinned->data, total, offset, size, pinned,
      (GDestroyNotify) enhance_pinned_free);
}

static void
allocator_finalize (GObject *object)
{
  enhance_cuda_context_unref (GST_ENHANCE_ALLOCATOR (object)->context);
  G_OBJECT_CLASS (gst_enhance_pinned_allocator_parent_class)->finalize (object);
}

static void
gst_enhance_pinned_allocator_class_init (GstEnhancePinnedAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = allocator_alloc;
}

static void
gst_enhance_pinned_allocator_init (GstEnhancePinnedAllocator *self)
{
}

/* Sources and decoders name the default allocator when they configure a pool. */
static gboolean
pool_set_config (GstBufferPool *pool, GstStructure *config)
{
  GstAllocationParams params;

  gst_buffer_pool_config_get_allocator (config, NULL, &params);
  gst_buffer_pool_config_set_allocator (config, GST_ENHANCE_POOL (pool)->allocator, &params);
  return GST_BUFFER_POOL_CLASS (gst_enhance_pinned_pool_parent_class)->set_config (pool, config);
}

static void
pool_finalize (GObject *object)
{
  gst_object_unref (GST_ENHANCE_POOL (object)->allocator);
  G_OBJECT_CLASS (gst_enhance_pinned_pool_parent_class)->finalize (object);
}

static void
gst_enhance_pinned_pool_class_init (GstEnhancePinnedPoolClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = pool_finalize;
  GST_BUFFER_POOL_CLASS (klass)->set_config = pool_set_config;
}

static void
gst_enhance_pinned_pool_init (GstEnhancePinnedPool *self)
{
}

GstBufferPool *
gst_enhance_pinned_pool_new (EnhanceCudaContext *context, gboolean for_video)
{
  GstEnhancePinnedAllocator *allocator =
      gst_object_ref_sink (g_object_new (gst_enhance_pinned_allocator_get_type (), NULL));

  allocator->context = enhance_cuda_context_ref (context);
  if (for_video) {
    GstEnhancePinnedPool *pool =
        gst_object_ref_sink (g_object_new (gst_enhance_pinned_pool_get_type (), NULL));

    pool->allocator = GST_ALLOCATOR (allocator);
    return GST_BUFFER_POOL (pool);
  }

  GstBufferPool *pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_allocator (config, GST_ALLOCATOR (allocator), NULL);
  gst_buffer_pool_set_config (pool, config);
  gst_object_unref (allocator);
  return pool;
}
