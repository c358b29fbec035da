/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The CUDA back end: enqueues each frame's upload, kernels and download on three streams, ordered
 * by events, so that one frame uploads while the one before computes and a third downloads. */
#include "gst/base/backend.h"

#include "cuda/runtime/probe.h"
#include "cuda/runtime/queue.h"
#include "gst/memory/device.h"
#include "gst/memory/pinned-pool.h"
#include "gst/memory/transfer.h"

#include <nvtx3/nvToolsExt.h>
#include <string.h>

/* One buffer of a frame in flight. Each part is allocated when a frame first needs it. */
typedef struct {
  GstEnhanceDeviceMapping mapped;
  guint8 *device; /* for a buffer that the kernels cannot use; belongs to the queue */
  EnhancePinned *staging;
  GstEnhanceSurfaces surfaces; /* where the kernels read or write */
  EnhancePicture picture;      /* the same */
} Port;

enum {
  IN,
  IN_FRACTIONS,
  OUT,
  OUT_FRACTIONS,
  N_PORTS
};

/* What one frame in flight needs. */
typedef struct {
  Port ports[N_PORTS];
  EnhancePinned *report;
  CUevent handover, done;
} Slot;

typedef struct {
  GstEnhanceBackend parent;
  GstEnhanceDevice device;
  GstEnhanceTransfers *transfers;
  GstTaskPool *helpers;
  CUstream upload, download;

  const GstEnhancePlan *plan;
  EnhanceCudaQueue *queue;
  GAsyncQueue *free_slots;
} CudaBackend;

static void
slot_free (Slot *slot)
{
  for (int i = 0; i < N_PORTS; i++)
    g_clear_pointer (&slot->ports[i].staging, enhance_pinned_free);
  g_clear_pointer (&slot->report, enhance_pinned_free);
  g_clear_pointer (&slot->handover, enhance_cuda.cuEventDestroy);
  g_clear_pointer (&slot->done, enhance_cuda.cuEventDestroy);
  g_free (slot);
}

static Slot *
take_slot (CudaBackend *self, GError **error)
{
  Slot *slot = g_async_queue_try_pop (self->free_slots);

  if (slot)
    return slot;
  slot = g_new0 (Slot, 1);
  if (!ENHANCE_CUDA_CALL (error, cuEventCreate, &slot->handover, CU_EVENT_DISABLE_TIMING) ||
      !ENHANCE_CUDA_CALL (
          error, cuEventCreate, &slot->done, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC))
    g_clear_pointer (&slot, slot_free);
  return slot;
}

static void
return_slot (CudaBackend *self, Slot *slot)
{
  for (int i = 0; i < N_PORTS; i++)
    gst_enhance_device_unmap (&slot->ports[i].mapped);
  g_async_queue_push (self->free_slots, slot);
}

/* Makes later work on @next wait for the work now on @previous, which may be NULL. */
static gboolean
hand_over (Slot *slot, CUstream previous, CUstream next, GError **error)
{
  return !previous ||
      (ENHANCE_CUDA_CALL (error, cuEventRecord, slot->handover, previous) &&
          ENHANCE_CUDA_CALL (error, cuStreamWaitEvent, next, slot->handover, 0));
}

static gboolean
kernels_can_use (const GstEnhanceDeviceMapping *mapped, const GstEnhanceFormat *format)
{
  return mapped->place == GST_ENHANCE_ON_DEVICE &&
      gst_enhance_surfaces_are_aligned (format, &mapped->mapping.surfaces);
}

static gboolean
ensure_device_frame (
    CudaBackend *self, guint8 **memory, const GstEnhanceFormat *format, GError **error)
{
  if (!*memory)
    *memory = enhance_cuda_queue_alloc (self->queue, gst_enhance_device_size (format), error);
  return *memory != NULL;
}

/* The counts are of frames, so fractions add nothing. */
static void
count_transfer (int *count, int port)
{
  if (port == IN || port == OUT)
    g_atomic_int_inc (count);
}

static void
upload_pageable (CudaBackend *self, Slot *slot, int index, GstBuffer **buffer, GError **error)
{
  const GstEnhanceFormat *format = &self->plan->in;
  Port *port = &slot->ports[index];

  if (!port->staging)
    port->staging = enhance_pinned_new (self->device.cuda, gst_enhance_device_size (format), error);

  GstEnhanceStagedUpload upload = { format, &port->mapped.mapping.surfaces, port->staging,
    port->device, self->upload };

  if (!port->staging || !gst_enhance_upload_staged (&upload, self->helpers, error))
    return;
  count_transfer (&self->transfers->staged, index);
  /* A camera has few buffers, and wants this one back. */
  gst_enhance_device_unmap (&port->mapped);
  gst_clear_buffer (buffer);
}

/* Brings an input within the kernels' reach. Returns NULL without one, and after any error. */
static const EnhancePicture *
provide_input (CudaBackend *self, Slot *slot, int index, GstBuffer **buffer, GError **error)
{
  const GstEnhanceFormat *format = &self->plan->in;
  Port *port = &slot->ports[index];
  GstEnhanceDeviceMapping *mapped = &port->mapped;
  const GstEnhanceSurfaces *source = &mapped->mapping.surfaces;
  CUstream compute = enhance_cuda_queue_stream (self->queue);

  if (!*buffer || *error ||
      !gst_enhance_device_map (&self->device, mapped, format, *buffer, GST_MAP_READ, error))
    return NULL;
  if (kernels_can_use (mapped, format)) {
    port->surfaces = *source;
    hand_over (slot, mapped->busy_on, compute, error);
  } else if (ensure_device_frame (self, &port->device, format, error)) {
    port->surfaces = gst_enhance_device_surfaces (format, port->device);
    if (mapped->place == GST_ENHANCE_ON_HOST)
      count_transfer (&self->transfers->uploaded, index);
    if (mapped->place == GST_ENHANCE_ON_HOST && !gst_enhance_surfaces_are_pinned (format, source))
      upload_pageable (self, slot, index, buffer, error);
    else if (hand_over (slot, mapped->busy_on, self->upload, error))
      gst_enhance_copy (format, source, &port->surfaces, self->upload, error);
    hand_over (slot, self->upload, compute, error);
  }
  if (*error)
    return NULL;
  port->picture = gst_enhance_format_picture (format, &port->surfaces);
  return &port->picture;
}

/* Says where the kernels write. Returns NULL without a @buffer, and after any error. */
static const EnhancePicture *
provide_output (CudaBackend *self, Slot *slot, int index, GstBuffer *buffer, GError **error)
{
  const GstEnhanceFormat *format = &self->plan->out;
  Port *port = &slot->ports[index];

  /* The last reader of a pooled buffer may still be at work on its stream. */
  if (!buffer || *error ||
      !gst_enhance_device_map (
          &self->device, &port->mapped, format, buffer, GST_MAP_WRITE, error) ||
      !hand_over (slot, port->mapped.busy_on, enhance_cuda_queue_stream (self->queue), error))
    return NULL;
  if (kernels_can_use (&port->mapped, format))
    port->surfaces = port->mapped.mapping.surfaces;
  else if (ensure_device_frame (self, &port->device, format, error))
    port->surfaces = gst_enhance_device_surfaces (format, port->device);
  else
    return NULL;
  port->picture = gst_enhance_format_picture (format, &port->surfaces);
  return &port->picture;
}

/* Copies an output to its buffer, unless the kernels wrote it there. @last is the stream on which
 * the frame's work ends. */
static void
collect_output (CudaBackend *self, Slot *slot, int index, CUstream *last, GError **error)
{
  const GstEnhanceFormat *format = &self->plan->out;
  Port *port = &slot->ports[index];

  if (!port->mapped.mapping.buffer || kernels_can_use (&port->mapped, format))
    return;
  nvtxRangePushA ("download");
  hand_over (slot, enhance_cuda_queue_stream (self->queue), self->download, error);
  gst_enhance_copy (format, &port->surfaces, &port->mapped.mapping.surfaces, self->download, error);
  nvtxRangePop ();
  count_transfer (&self->transfers->downloaded, index);
  *last = self->download;
}

static gboolean
enqueue_frame (CudaBackend *self, Slot *slot, GstEnhanceFrame *frame, GError **error)
{
  const GstEnhancePlan *plan = self->plan;
  CUstream last = enhance_cuda_queue_stream (self->queue);
  EnhanceJob job = frame->job;

  nvtxRangePushA ("upload");
  job.in = provide_input (self, slot, IN, &frame->in, error);
  job.in_fractions = provide_input (self, slot, IN_FRACTIONS, &frame->in_fractions, error);
  nvtxRangePop ();
  job.out = provide_output (self, slot, OUT, frame->out, error);
  job.out_fractions = provide_output (self, slot, OUT_FRACTIONS, frame->out_fractions, error);
  if (*error)
    return FALSE;
  if (job.report) {
    if (!slot->report)
      slot->report = enhance_pinned_new (self->device.cuda, plan->operation->report_size, error);
    job.report = slot->report ? slot->report->data : NULL;
  }

  nvtxRangePushA ("compute");
  if (frame->unchanged && job.out) {
    gst_enhance_copy (
        &plan->in, &slot->ports[IN].surfaces, &slot->ports[OUT].surfaces, last, error);
    job.out = NULL;
  }
  if (!frame->unchanged || job.report)
    enhance_cuda_queue_process (self->queue, &job, error);
  nvtxRangePop ();

  collect_output (self, slot, OUT, &last, error);
  collect_output (self, slot, OUT_FRACTIONS, &last, error);
  return ENHANCE_CUDA_CALL (error, cuEventRecord, slot->done, last);
}

/* After a failure, so that no buffer is released while the device still uses it. */
static void
wait_for_streams (CudaBackend *self)
{
  enhance_cuda.cuStreamSynchronize (self->upload);
  enhance_cuda.cuStreamSynchronize (enhance_cuda_queue_stream (self->queue));
  enhance_cuda.cuStreamSynchronize (self->download);
}

static gboolean
cuda_submit (GstEnhanceBackend *backend, GstEnhanceFrame *frame, const GstEnhanceOptions *options,
    GError **error)
{
  CudaBackend *self = (CudaBackend *) backend;

  if (!enhance_cuda_context_push (self->device.cuda, error))
    return FALSE;
  Slot *slot = take_slot (self, error);

  if (slot && enqueue_frame (self, slot, frame, error)) {
    frame->ticket = slot;
  } else if (slot) {
    wait_for_streams (self);
    return_slot (self, slot);
  }
  enhance_cuda_context_pop ();
  return !*error;
}

static gboolean
cuda_finish (GstEnhanceBackend *backend, GstEnhanceFrame *frame, GError **error)
{
  CudaBackend *self = (CudaBackend *) backend;
  Slot *slot = frame->ticket;

  nvtxRangePushA ("wait");
  if (!ENHANCE_CUDA_CALL (error, cuEventSynchronize, slot->done))
    wait_for_streams (self);
  else if (frame->job.report)
    memcpy (frame->job.report, slot->report->data, self->plan->operation->report_size);
  nvtxRangePop ();
  return_slot (self, slot);
  return !*error;
}

static void
close_operation (CudaBackend *self)
{
  Slot *slot;

  g_clear_pointer (&self->queue, enhance_cuda_queue_free);
  while ((slot = g_async_queue_try_pop (self->free_slots)))
    slot_free (slot);
}

/* Finds a lack of memory while an auto element can still turn to the CPU. */
static void
prepare_first_slot (CudaBackend *self, GError **error)
{
  const GstEnhancePlan *plan = self->plan;
  Slot *slot = take_slot (self, error);

  if (!slot)
    return;
  if (!plan->in.on_device)
    ensure_device_frame (self, &slot->ports[IN].device, &plan->in, error);
  if (!plan->out.on_device)
    ensure_device_frame (self, &slot->ports[OUT].device, &plan->out, error);
  return_slot (self, slot);
}

static gboolean
cuda_configure (GstEnhanceBackend *backend, const GstEnhancePlan *plan, GError **error)
{
  CudaBackend *self = (CudaBackend *) backend;
  EnhanceSetup setup = { plan->in.picture, plan->out.picture, plan->settings, NULL };

  if (!enhance_cuda_context_push (self->device.cuda, error))
    return FALSE;
  close_operation (self);
  self->plan = plan;
  self->queue = enhance_cuda_queue_new (self->device.cuda, plan->operation->cuda, setup, error);
  if (self->queue)
    prepare_first_slot (self, error);
  enhance_cuda_context_pop ();
  return !*error;
}

static GstBufferPool *
cuda_get_pool (GstEnhanceBackend *backend, GstCaps *caps, GstBufferPool *offered)
{
  CudaBackend *self = (CudaBackend *) backend;

  if (gst_enhance_caps_are_on_device (caps))
    return gst_enhance_device_get_pool (&self->device, offered);
  return gst_enhance_pinned_pool_new (self->device.cuda, gst_enhance_caps_are_video (caps));
}

static void
cuda_free (GstEnhanceBackend *backend)
{
  CudaBackend *self = (CudaBackend *) backend;
  g_autoptr (GError) ignored = NULL;
  gboolean pushed = enhance_cuda_context_push (self->device.cuda, &ignored);

  close_operation (self);
  g_clear_pointer (&self->upload, enhance_cuda.cuStreamDestroy);
  g_clear_pointer (&self->download, enhance_cuda.cuStreamDestroy);
  if (pushed)
    enhance_cuda_context_pop ();
  gst_task_pool_cleanup (self->helpers);
  gst_object_unref (self->helpers);
  g_async_queue_unref (self->free_slots);
  enhance_cuda_context_unref (self->device.cuda);
  g_clear_pointer (&self->device.shared, gst_context_unref);
  g_free (self);
}

static gboolean
prepare_device (CudaBackend *self, GError **error)
{
  char name[128];
  CUdevice device;

  if (!enhance_cuda_context_push (self->device.cuda, error))
    return FALSE;
  if (ENHANCE_CUDA_CALL (error, cuStreamCreate, &self->upload, CU_STREAM_NON_BLOCKING) &&
      ENHANCE_CUDA_CALL (error, cuStreamCreate, &self->download, CU_STREAM_NON_BLOCKING) &&
      ENHANCE_CUDA_CALL (error, cuCtxGetDevice, &device) &&
      enhance_cuda_probe (self->device.cuda, device, error) &&
      ENHANCE_CUDA_CALL (error, cuMemGetInfo, &self->parent.memory, &(size_t){}) &&
      ENHANCE_CUDA_CALL (error, cuDeviceGetName, name, sizeof name, device))
    g_snprintf (self->parent.description, sizeof self->parent.description, "cuda (device %d, %s)",
        device, name);
  enhance_cuda_context_pop ();
  return !*error;
}

GstEnhanceBackend *
gst_enhance_cuda_backend_new (
    GstElement *element, int device_id, GstEnhanceTransfers *transfers, GError **error)
{
  GstEnhanceDevice device = {};

  if (!gst_enhance_device_open (&device, element, device_id, error)) {
    if (device_id < 0 && g_error_matches (*error, ENHANCE_CUDA_ERROR, CUDA_ERROR_NO_DEVICE))
      **error = (GError){ GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND, (*error)->message };
    return NULL;
  }

  CudaBackend *self = g_new0 (CudaBackend, 1);

  self->parent = (GstEnhanceBackend){
    .kind = GST_ENHANCE_BACKEND_CUDA,
    .context = device.shared,
    .configure = cuda_configure,
    .get_pool = cuda_get_pool,
    .submit = cuda_submit,
    .finish = cuda_finish,
    .free = cuda_free,
  };
  self->device = device;
  self->transfers = transfers;
  self->helpers = gst_enhance_staging_helpers_new ();
  self->free_slots = g_async_queue_new ();
  if (prepare_device (self, error))
    return &self->parent;
  cuda_free (&self->parent);
  return NULL;
}
