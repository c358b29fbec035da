/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/memory/transfer.h"

#include "cuda/runtime/operation.h"

#include <string.h>

/* Smaller uploads waste the link; larger ones start late. */
#define PIECE_BYTES ((gsize) 1 << 20)
#define MAX_HELPERS 5

static gsize
device_stride (const GstEnhanceFormat *format, guint surface)
{
  return GST_ROUND_UP_N (format->row_bytes[surface], (gsize) ENHANCE_CUDA_ROW_ALIGNMENT);
}

gsize
gst_enhance_device_size (const GstEnhanceFormat *format)
{
  gsize size = 0;

  for (guint i = 0; i < format->n_surfaces; i++)
    size += device_stride (format, i) * format->rows[i];
  return size;
}

GstEnhanceSurfaces
gst_enhance_device_surfaces (const GstEnhanceFormat *format, guint8 *start)
{
  GstEnhanceSurfaces surfaces = {};

  for (guint i = 0; i < format->n_surfaces; i++) {
    surfaces.data[i] = start;
    surfaces.stride[i] = (gssize) device_stride (format, i);
    start += device_stride (format, i) * format->rows[i];
  }
  return surfaces;
}

gboolean
gst_enhance_surfaces_are_aligned (
    const GstEnhanceFormat *format, const GstEnhanceSurfaces *surfaces)
{
  for (guint i = 0; i < format->n_surfaces; i++)
    if (((guintptr) surfaces->data[i] | surfaces->stride[i]) % ENHANCE_CUDA_ROW_ALIGNMENT != 0)
      return FALSE;
  return TRUE;
}

gboolean
gst_enhance_surfaces_are_pinned (const GstEnhanceFormat *format, const GstEnhanceSurfaces *surfaces)
{
  for (guint i = 0; i < format->n_surfaces; i++) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    CUmemorytype type = 0;
    void *answer = &type;

    enhance_cuda.cuPointerGetAttributes (1, &attribute, &answer, (CUdeviceptr) surfaces->data[i]);
    if (type != CU_MEMORYTYPE_HOST || surfaces->stride[i] < 0)
      return FALSE;
  }
  return TRUE;
}

/* Whether both frames are one unbroken run of rows. */
static gboolean
are_contiguous (
    const GstEnhanceFormat *format, const GstEnhanceSurfaces *a, const GstEnhanceSurfaces *b)
{
  gsize offset = 0;

  for (guint i = 0; i < format->n_surfaces; i++) {
    if (a->data[i] != a->data[0] + offset || b->data[i] != b->data[0] + offset ||
        a->stride[i] != b->stride[i] || a->stride[i] != (gssize) format->row_bytes[i])
      return FALSE;
    offset += format->row_bytes[i] * format->rows[i];
  }
  return TRUE;
}

static gboolean
copy_bytes (const guint8 *from, guint8 *to, gsize count, CUstream stream, GError **error)
{
  return ENHANCE_CUDA_CALL (
      error, cuMemcpyAsync, (CUdeviceptr) to, (CUdeviceptr) from, count, stream);
}

gboolean
gst_enhance_copy (const GstEnhanceFormat *format, const GstEnhanceSurfaces *from,
    const GstEnhanceSurfaces *to, CUstream stream, GError **error)
{
  if (!format->is_video || are_contiguous (format, from, to)) {
    guint last = format->n_surfaces - 1;
    gsize size = from->data[last] - from->data[0] + format->row_bytes[last] * format->rows[last];

    return copy_bytes (from->data[0], to->data[0], size, stream, error);
  }
  for (guint i = 0; i < format->n_surfaces; i++) {
    CUDA_MEMCPY2D copy = {
      .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
      .srcDevice = (CUdeviceptr) from->data[i],
      .srcPitch = from->stride[i],
      .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
      .dstDevice = (CUdeviceptr) to->data[i],
      .dstPitch = to->stride[i],
      .WidthInBytes = format->row_bytes[i],
      .Height = format->rows[i],
    };

    if (!ENHANCE_CUDA_CALL (error, cuMemcpy2DAsync, &copy, stream))
      return FALSE;
  }
  return TRUE;
}

/* Fills bytes @begin to @end of the staging memory. */
static void
stage_range (const GstEnhanceStagedUpload *upload, gsize begin, gsize end)
{
  const GstEnhanceFormat *format = upload->format;
  guint8 *staging = upload->staging->data;
  gsize offset = 0;

  for (guint i = 0; i < format->n_surfaces; i++) {
    gsize stride = device_stride (format, i), length = format->row_bytes[i];
    gsize rows = format->rows[i], next_offset = offset + stride * rows;

    /* With equal strides the surface is one long row, which memcpy() moves much faster. */
    if (upload->from->stride[i] == (gssize) stride) {
      length += stride * (rows - 1);
      stride *= rows;
      rows = 1;
    }
    for (gsize row = (MAX (begin, offset) - offset) / stride;
        row < rows && offset + row * stride < end; row++) {
      const guint8 *source = upload->from->data[i] + (gssize) row * upload->from->stride[i];
      gsize start = offset + row * stride;
      gsize first = MAX (begin, start), last = MIN (end, start + length);

      if (first < last)
        memcpy (staging + first, source + (first - start), last - first);
    }
    offset = next_offset;
  }
}

typedef struct {
  const GstEnhanceStagedUpload *upload;
  int *next_piece; /* atomic, shared by all stagers */
  gpointer task;
  GError *error;
} Stager;

static void
stage_pieces (void *data)
{
  Stager *stager = data;
  const GstEnhanceStagedUpload *upload = stager->upload;
  gsize size = gst_enhance_device_size (upload->format), begin;

  if (!enhance_cuda_context_push (upload->staging->context, &stager->error))
    return;
  while ((begin = g_atomic_int_add (stager->next_piece, 1) * PIECE_BYTES) < size) {
    gsize end = MIN (begin + PIECE_BYTES, size);

    stage_range (upload, begin, end);
    copy_bytes ((guint8 *) upload->staging->data + begin, upload->device + begin, end - begin,
        upload->stream, &stager->error);
  }
  enhance_cuda_context_pop ();
}

gboolean
gst_enhance_upload_staged (
    const GstEnhanceStagedUpload *upload, GstTaskPool *helpers, GError **error)
{
  gsize wanted = (gst_enhance_device_size (upload->format) - 1) / PIECE_BYTES;
  gsize n_helpers =
      MIN (wanted, gst_shared_task_pool_get_max_threads (GST_SHARED_TASK_POOL (helpers)));
  Stager stagers[1 + MAX_HELPERS];
  int next_piece = 0;

  for (gsize i = 0; i <= n_helpers; i++) {
    stagers[i] = (Stager){ .upload = upload, .next_piece = &next_piece };
    if (i > 0)
      stagers[i].task = gst_task_pool_push (helpers, stage_pieces, &stagers[i], NULL);
  }
  stage_pieces (&stagers[0]);
  for (gsize i = 0; i <= n_helpers; i++) {
    if (stagers[i].task)
      gst_task_pool_join (helpers, stagers[i].task);
    if (!*error)
      *error = g_steal_pointer (&stagers[i].error);
    g_clear_error (&stagers[i].error);
  }
  return !*error;
}

GstTaskPool *
gst_enhance_staging_helpers_new (void)
{
  GstTaskPool *helpers = gst_shared_task_pool_new ();

  gst_shared_task_pool_set_max_threads (
      GST_SHARED_TASK_POOL (helpers), MIN (g_get_num_processors () - 1, MAX_HELPERS));
  gst_task_pool_prepare (helpers, NULL);
  return helpers;
}
