/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/memory/device.h"

#define GST_USE_UNSTABLE_API
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

#define MAX_DEVICES 64

static GstCudaContext *
unwrap (const GstContext *context)
{
  return g_value_get_object (
      gst_structure_get_value (gst_context_get_structure (context), GST_CUDA_CONTEXT_TYPE));
}

/* The context that the element has been given, if it is on the right device. */
static GstCudaContext *
given_context (GstElement *element, int device_id)
{
  g_autoptr (GstContext) context = gst_element_get_context (element, GST_CUDA_CONTEXT_TYPE);
  GstCudaContext *cuda = NULL;

  gst_cuda_handle_set_context (element, context, device_id, &cuda);
  return cuda;
}

static GstCudaContext *
neighbours_context (GstElement *element, const char *pad_name, int device_id)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_CONTEXT_TYPE);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);
  GstContext *context = NULL;
  GstCudaContext *cuda = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);
  gst_cuda_handle_set_context (element, context, device_id, &cuda);
  return cuda;
}

/* GStreamer's usual search. gst_cuda_ensure_element_context() would end it by creating a context
 * for each pipeline: half a gigabyte per camera, and kernels that cannot run side by side. */
static GstCudaContext *
find_context (GstElement *element, int device_id)
{
  GstCudaContext *cuda;

  if ((cuda = given_context (element, device_id)) ||
      (cuda = neighbours_context (element, "src", device_id)) ||
      (cuda = neighbours_context (element, "sink", device_id)))
    return cuda;
  gst_element_post_message (
      element, gst_message_new_need_context (GST_OBJECT (element), GST_CUDA_CONTEXT_TYPE));
  return given_context (element, device_id);
}

static GstCudaContext *
process_wide_context (int device_id)
{
  static GWeakRef contexts[MAX_DEVICES];
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (device_id >= MAX_DEVICES)
    return NULL;
  GstCudaContext *cuda = g_weak_ref_get (&contexts[device_id]);

  if (!cuda) {
    cuda = gst_cuda_context_new (device_id);
    g_weak_ref_set (&contexts[device_id], cuda);
  }
  return cuda;
}

gboolean
gst_enhance_device_open (
    GstEnhanceDevice *device, GstElement *element, int device_id, GError **error)
{
  if (!enhance_cuda_find_device (MAX (device_id, 0), error))
    return FALSE;
  if (!gst_cuda_load_library ()) {
    g_set_error (error, ENHANCE_CUDA_ERROR, CUDA_ERROR_NOT_FOUND,
        "GStreamer's CUDA library cannot use this NVIDIA driver");
    return FALSE;
  }
  gst_cuda_memory_init_once ();

  GstCudaContext *found = find_context (element, device_id);
  GstCudaContext *cuda = found ? found : process_wide_context (MAX (device_id, 0));

  if (!cuda) {
    g_set_error (error, ENHANCE_CUDA_ERROR, CUDA_ERROR_INVALID_CONTEXT,
        "GPU %d refuses a new context: it is out of memory or in exclusive use",
        MAX (device_id, 0));
    return FALSE;
  }
  device->shared = gst_context_new_cuda_context (cuda);
  device->cuda =
      enhance_cuda_context_wrap (gst_cuda_context_get_handle (cuda), cuda, gst_object_unref);
  if (!found)
    gst_element_post_message (element,
        gst_message_new_have_context (GST_OBJECT (element), gst_context_ref (device->shared)));
  return TRUE;
}

GstBufferPool *
gst_enhance_device_get_pool (GstEnhanceDevice *device, GstBufferPool *offered)
{
  GstCudaContext *cuda = unwrap (device->shared);

  if (GST_IS_CUDA_BUFFER_POOL (offered) && GST_CUDA_BUFFER_POOL (offered)->context == cuda)
    return gst_object_ref (offered);
  return gst_cuda_buffer_pool_new (cuda);
}

static GstCudaMemory *
cuda_memory_of (GstBuffer *buffer)
{
  GstMemory *memory = gst_buffer_n_memory (buffer) == 1 ? gst_buffer_peek_memory (buffer, 0) : NULL;

  return memory && gst_is_cuda_memory (memory) ? GST_CUDA_MEMORY_CAST (memory) : NULL;
}

gboolean
gst_enhance_device_map (GstEnhanceDevice *device, GstEnhanceDeviceMapping *mapped,
    const GstEnhanceFormat *format, GstBuffer *buffer, GstMapFlags flags, GError **error)
{
  GstCudaMemory *memory = cuda_memory_of (buffer);

  *mapped = (GstEnhanceDeviceMapping){ .place = GST_ENHANCE_ON_HOST };
  if (!memory)
    return gst_enhance_map (&mapped->mapping, format, buffer, flags, error);
  if (!gst_enhance_map (&mapped->mapping, format, buffer, flags | GST_MAP_CUDA, error))
    return FALSE;

  gboolean ours = memory->context == unwrap (device->shared);

  mapped->place = ours ? GST_ENHANCE_ON_DEVICE : GST_ENHANCE_IN_OTHER_CONTEXT;
  /* Before 1.24, elements finish their work before they push. */
#if GST_CHECK_VERSION(1, 24, 0)
  if (ours)
    mapped->busy_on = gst_cuda_stream_get_handle (gst_cuda_memory_get_stream (memory));
  else
    gst_cuda_memory_sync (memory);
#endif
  return TRUE;
}

void
gst_enhance_device_unmap (GstEnhanceDeviceMapping *mapped)
{
#if GST_CHECK_VERSION(1, 24, 0)
  const GstMapInfo *map = &mapped->mapping.frame.map[0];

  if (mapped->mapping.buffer && mapped->place != GST_ENHANCE_ON_HOST && map->flags & GST_MAP_WRITE)
    GST_MEMORY_FLAG_UNSET (map->memory, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC);
#endif
  gst_enhance_unmap (&mapped->mapping);
}
