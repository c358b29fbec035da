/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/runtime/driver.h"

#include <gmodule.h>

EnhanceCudaDriver enhance_cuda;

/* cuda.h maps many names to versioned symbols, so they are expanded before they are quoted. */
#define SYMBOL(name) { G_STRINGIFY (name), (gpointer *) &enhance_cuda.name },

void
enhance_cuda_blame_old_driver (GError **error)
{
  int version;

  if (enhance_cuda.cuDriverGetVersion &&
      enhance_cuda.cuDriverGetVersion (&version) == CUDA_SUCCESS && version < CUDA_VERSION)
    g_prefix_error (error,
        "the NVIDIA driver is for CUDA %d.%d, and this build needs %d.%d: ", version / 1000,
        version % 1000 / 10, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
}

/* Returns the GError that says why the driver is unusable, or NULL. */
static gpointer
load_driver (gpointer unused)
{
  static const struct {
    const char *name;
    gpointer *address;
  } symbols[] = { ENHANCE_CUDA_FUNCTIONS (SYMBOL) };
  GModule *library = g_module_open ("libcuda.so.1", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  GError *error = NULL;

  if (!library)
    return g_error_new (ENHANCE_CUDA_ERROR, CUDA_ERROR_NO_DEVICE,
        "the NVIDIA driver is not installed (libcuda.so.1 cannot be loaded)");
  for (gsize i = 0; !error && i < G_N_ELEMENTS (symbols); i++)
    if (!g_module_symbol (library, symbols[i].name, symbols[i].address)) {
      error = g_error_new (
          ENHANCE_CUDA_ERROR, CUDA_ERROR_NOT_FOUND, "libcuda.so.1 lacks %s", symbols[i].name);
      enhance_cuda_blame_old_driver (&error);
    }
  return error;
}

gboolean
enhance_cuda_find_device (int device_id, GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const GError *unusable = g_once (&once, load_driver, NULL);
  int count = 0;

  if (unusable) {
    g_propagate_error (error, g_error_copy (unusable));
    return FALSE;
  }
  if (!ENHANCE_CUDA_CALL (error, cuInit, 0) || !ENHANCE_CUDA_CALL (error, cuDeviceGetCount, &count))
    return FALSE;
  if (device_id >= count) {
    g_set_error (error, ENHANCE_CUDA_ERROR, CUDA_ERROR_INVALID_DEVICE,
        "there is no GPU with cuda-device-id=%d (this machine has %d, numbered from 0)", device_id,
        count);
    return FALSE;
  }
  return TRUE;
}

gboolean
enhance_cuda_check (CUresult result, const char *function, GError **error)
{
  const char *cause = NULL;

  if (result == CUDA_SUCCESS)
    return TRUE;
  enhance_cuda.cuGetErrorString (result, &cause);
  g_set_error (error, ENHANCE_CUDA_ERROR, (int) result, "%s (%s)",
      cause ? cause : "unknown CUDA error", function);
  return FALSE;
}
