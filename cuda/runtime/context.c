/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/runtime/context.h"

#include <string.h>

struct EnhanceCudaContext {
  CUcontext handle;
  gpointer owner;
  GDestroyNotify release_owner;
  int references;
  GHashTable *modules; /* fatbin to CUmodule */
};

/* Guards the list, and every context's references and modules. */
static GMutex lock;
static GSList *contexts;

EnhanceCudaContext *
enhance_cuda_context_wrap (CUcontext handle, gpointer owner, GDestroyNotify release_owner)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  EnhanceCudaContext *context;

  for (GSList *link = contexts; link; link = link->next) {
    context = link->data;
    if (context->handle == handle) {
      context->references++;
      release_owner (owner);
      return context;
    }
  }
  context = g_new (EnhanceCudaContext, 1);
  *context = (EnhanceCudaContext){ handle, owner, release_owner, 1, g_hash_table_new (NULL, NULL) };
  contexts = g_slist_prepend (contexts, context);
  return context;
}

static void
release_primary (gpointer device)
{
  enhance_cuda.cuDevicePrimaryCtxRelease (GPOINTER_TO_INT (device));
}

EnhanceCudaContext *
enhance_cuda_context_for_device (int device_id, GError **error)
{
  CUdevice device;
  CUcontext handle;

  if (!enhance_cuda_find_device (device_id, error) ||
      !ENHANCE_CUDA_CALL (error, cuDeviceGet, &device, device_id) ||
      !ENHANCE_CUDA_CALL (error, cuDevicePrimaryCtxRetain, &handle, device))
    return NULL;
  return enhance_cuda_context_wrap (handle, GINT_TO_POINTER (device), release_primary);
}

EnhanceCudaContext *
enhance_cuda_context_ref (EnhanceCudaContext *context)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  context->references++;
  return context;
}

static void
unload_module (gpointer fatbin, gpointer module, gpointer unused)
{
  enhance_cuda.cuModuleUnload (module);
}

void
enhance_cuda_context_unref (EnhanceCudaContext *context)
{
  g_autoptr (GError) ignored = NULL;

  g_mutex_lock (&lock);
  gboolean last = --context->references == 0;
  if (last)
    contexts = g_slist_remove (contexts, context);
  g_mutex_unlock (&lock);
  if (!last)
    return;

  if (enhance_cuda_context_push (context, &ignored)) {
    g_hash_table_foreach (context->modules, unload_module, NULL);
    enhance_cuda_context_pop ();
  }
  g_hash_table_unref (context->modules);
  context->release_owner (context->owner);
  g_free (context);
}

gboolean
enhance_cuda_context_push (EnhanceCudaContext *context, GError **error)
{
  return ENHANCE_CUDA_CALL (error, cuCtxPushCurrent, context->handle);
}

void
enhance_cuda_context_pop (void)
{
  CUcontext popped;

  enhance_cuda.cuCtxPopCurrent (&popped);
}

CUmodule
enhance_cuda_context_module (EnhanceCudaContext *context, const void *fatbin, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  CUmodule module = g_hash_table_lookup (context->modules, fatbin);

  if (!module && ENHANCE_CUDA_CALL (error, cuModuleLoadData, &module, fatbin))
    g_hash_table_insert (context->modules, (gpointer) fatbin, module);
  return module;
}

EnhancePinned *
enhance_pinned_new (EnhanceCudaContext *context, gsize size, GError **error)
{
  gpointer data = NULL;

  if (!enhance_cuda_context_push (context, error))
    return NULL;
  gboolean allocated = ENHANCE_CUDA_CALL (
      error, cuMemHostAlloc, &data, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  enhance_cuda_context_pop ();
  if (!allocated)
    return NULL;

  EnhancePinned *pinned = g_new (EnhancePinned, 1);
  *pinned = (EnhancePinned){ enhance_cuda_context_ref (context), memset (data, 0, size) };
  return pinned;
}

void
enhance_pinned_free (EnhancePinned *pinned)
{
  g_autoptr (GError) ignored = NULL;

  if (enhance_cuda_context_push (pinned->context, &ignored)) {
    enhance_cuda.cuMemFreeHost (pinned->data);
    enhance_cuda_context_pop ();
  }
  enhance_cuda_context_unref (pinned->context);
  g_free (pinned);
}
