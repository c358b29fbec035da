/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/runtime/queue.h"

#include <string.h>

struct EnhanceCudaQueue {
  EnhanceCudaContext *context;
  const EnhanceCudaOperation *operation;
  gpointer state;
  CUstream stream;
  int multiprocessors;
  gboolean kernels_can_await; /* they were compiled for a GPU that starts kernels early */
  GPtrArray *allocations;
  GError **error; /* the caller's, while the operation runs */
};

static void
free_device_memory (gpointer address)
{
  enhance_cuda.cuMemFree ((CUdeviceptr) address);
}

guint8 *
enhance_cuda_queue_alloc (EnhanceCudaQueue *queue, gsize bytes, GError **error)
{
  CUdeviceptr address;

  if (!ENHANCE_CUDA_CALL (error, cuMemAlloc, &address, MAX (bytes, 1)))
    return NULL;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers */
  guint8 *memory = (guint8 *) address;

  g_ptr_array_add (queue->allocations, memory);
  if (!ENHANCE_CUDA_CALL (error, cuMemsetD8Async, address, 0, bytes, queue->stream) ||
      !ENHANCE_CUDA_CALL (error, cuStreamSynchronize, queue->stream))
    return NULL;
  return memory;
}

/* One allocation serves it all, since the driver rounds each up by as much as 2 MiB. */
static void
open_operation (EnhanceCudaQueue *queue, EnhanceSetup setup)
{
  EnhanceArena arena = {};

  setup.arena = &arena;
  queue->operation->open (queue->state, &setup, queue);
  arena = (EnhanceArena){ enhance_cuda_queue_alloc (queue, arena.used, queue->error) };
  queue->operation->open (memset (queue->state, 0, queue->operation->state_size), &setup, queue);
}

EnhanceCudaQueue *
enhance_cuda_queue_new (EnhanceCudaContext *context, const EnhanceCudaOperation *operation,
    EnhanceSetup setup, GError **error)
{
  EnhanceCudaQueue *queue = g_new (EnhanceCudaQueue, 1);
  CUdevice device;

  *queue = (EnhanceCudaQueue){
    .context = context,
    .operation = operation,
    .state = g_malloc0 (operation->state_size),
    .allocations = g_ptr_array_new_with_free_func (free_device_memory),
    .error = error,
  };
  if (ENHANCE_CUDA_CALL (error, cuStreamCreate, &queue->stream, CU_STREAM_NON_BLOCKING) &&
      ENHANCE_CUDA_CALL (error, cuCtxGetDevice, &device) &&
      ENHANCE_CUDA_CALL (error, cuDeviceGetAttribute, &queue->multiprocessors,
          CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device))
    open_operation (queue, setup);
  if (*error)
    g_clear_pointer (&queue, enhance_cuda_queue_free);
  return queue;
}

void
enhance_cuda_queue_free (EnhanceCudaQueue *queue)
{
  if (queue->stream) {
    enhance_cuda.cuStreamSynchronize (queue->stream);
    enhance_cuda.cuStreamDestroy (queue->stream);
  }
  g_ptr_array_unref (queue->allocations);
  g_free (queue->state);
  g_free (queue);
}

CUstream
enhance_cuda_queue_stream (const EnhanceCudaQueue *queue)
{
  return queue->stream;
}

gboolean
enhance_cuda_queue_process (EnhanceCudaQueue *queue, const EnhanceJob *job, GError **error)
{
  queue->error = error;
  if (!*error)
    queue->operation->process (queue->state, job, queue);
  return !*error;
}

EnhanceCudaKernel
enhance_cuda_kernel (EnhanceCudaQueue *queue, const void *fatbin, const char *name)
{
  CUmodule module = enhance_cuda_context_module (queue->context, fatbin, queue->error);
  CUfunction kernel;
  int architecture;

  if (!ENHANCE_CUDA_CALL (queue->error, cuModuleGetFunction, &kernel, module, name) ||
      !ENHANCE_CUDA_CALL (
          queue->error, cuFuncGetAttribute, &architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel))
    return NULL;
  queue->kernels_can_await = architecture >= 90;
  return kernel;
}

void
enhance_cuda_launch (
    EnhanceCudaQueue *queue, EnhanceCudaKernel kernel, EnhanceCudaGrid grid, const void *argument)
{
  void *parameters[] = { (void *) argument };
  CUlaunchAttribute attribute = { CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1 };
  CUlaunchConfig config = {
    MAX (grid.blocks[0], 1),
    MAX (grid.blocks[1], 1),
    MAX (grid.blocks[2], 1),
    grid.threads[0],
    MAX (grid.threads[1], 1),
    1,
    grid.shared_bytes,
    queue->stream,
    &attribute,
    .numAttrs = grid.cooperative || (grid.early && queue->kernels_can_await),
  };

  if (!grid.cooperative)
    attribute = (CUlaunchAttribute){ CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
      .value.programmaticStreamSerializationAllowed = 1 };
  (void) ENHANCE_CUDA_CALL (queue->error, cuLaunchKernelEx, &config, kernel, parameters, NULL);
}

void
enhance_cuda_upload (EnhanceCudaQueue *queue, void *to, const void *from, size_t bytes)
{
  (void) ENHANCE_CUDA_CALL (
      queue->error, cuMemcpyAsync, (CUdeviceptr) to, (CUdeviceptr) from, bytes, queue->stream);
}

int
enhance_cuda_resident_blocks (
    EnhanceCudaQueue *queue, EnhanceCudaKernel kernel, EnhanceCudaGrid grid)
{
  int each = 0;

  (void) ENHANCE_CUDA_CALL (queue->error, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each,
      kernel, grid.threads[0] * MAX (grid.threads[1], 1), grid.shared_bytes);
  return each * queue->multiprocessors;
}

int
enhance_cuda_multiprocessors (const EnhanceCudaQueue *queue)
{
  return queue->multiprocessors;
}
