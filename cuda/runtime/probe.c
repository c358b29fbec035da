/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/runtime/probe.h"

#include "config.h"

#include "cuda/runtime_probe.fatbin.h"

static gboolean
check_capability (CUdevice device, GError **error)
{
  int major, minor;

  if (!ENHANCE_CUDA_CALL (error, cuDeviceGetAttribute, &major,
          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
      !ENHANCE_CUDA_CALL (error, cuDeviceGetAttribute, &minor,
          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))
    return FALSE;
  if (10 * major + minor < OLDEST_CUDA_ARCHITECTURE)
    g_set_error (error, ENHANCE_CUDA_ERROR, CUDA_ERROR_NO_BINARY_FOR_GPU,
        "the GPU has compute capability %d.%d, and this build needs %d.%d or later", major, minor,
        OLDEST_CUDA_ARCHITECTURE / 10, OLDEST_CUDA_ARCHITECTURE % 10);
  return !*error;
}

gboolean
enhance_cuda_probe (EnhanceCudaContext *context, CUdevice device, GError **error)
{
  CUfunction kernel;

  if (!check_capability (device, error))
    return FALSE;

  CUmodule module = enhance_cuda_context_module (context, runtime_probe_fatbin, error);

  if (ENHANCE_CUDA_CALL (error, cuModuleGetFunction, &kernel, module, "probe"))
    return TRUE;
  /* A driver somewhat older than the toolkit runs its machine code, so only a failure tells. */
  if ((*error)->code != CUDA_ERROR_OUT_OF_MEMORY)
    enhance_cuda_blame_old_driver (error);
  return FALSE;
}
