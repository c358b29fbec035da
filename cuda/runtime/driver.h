/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The NVIDIA driver, opened at run time so that the plugin loads without it. */
#pragma once

#include <cuda.h>
#include <glib.h>

/* clang-format off */
#define ENHANCE_CUDA_FUNCTIONS(X) \
  X (cuDriverGetVersion) /* first, so that it is there if another is missing */ \
  X (cuCtxGetDevice) \
  X (cuCtxPopCurrent) \
  X (cuCtxPushCurrent) \
  X (cuDeviceGet) \
  X (cuDeviceGetAttribute) \
  X (cuDeviceGetCount) \
  X (cuDeviceGetName) \
  X (cuDevicePrimaryCtxRelease) \
  X (cuDevicePrimaryCtxRetain) \
  X (cuEventCreate) \
  X (cuEventDestroy) \
  X (cuEventRecord) \
  X (cuEventSynchronize) \
  X (cuFuncGetAttribute) \
  X (cuGetErrorString) \
  X (cuInit) \
  X (cuLaunchKernelEx) \
  X (cuMemAlloc) \
  X (cuMemFree) \
  X (cuMemFreeHost) \
  X (cuMemGetInfo) \
  X (cuMemHostAlloc) \
  X (cuMemcpy2DAsync) \
  X (cuMemcpyAsync) \
  X (cuMemsetD8Async) \
  X (cuModuleGetFunction) \
  X (cuModuleLoadData) \
  X (cuModuleUnload) \
  X (cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X (cuPointerGetAttributes) \
  X (cuStreamCreate) \
  X (cuStreamDestroy) \
  X (cuStreamSynchronize) \
  X (cuStreamWaitEvent)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): declares a member */
#define ENHANCE_CUDA_MEMBER(name) typeof (name) *name;
typedef struct {
  ENHANCE_CUDA_FUNCTIONS (ENHANCE_CUDA_MEMBER)
} EnhanceCudaDriver;

/* Usable once enhance_cuda_find_device() has succeeded. */
extern EnhanceCudaDriver enhance_cuda;

/* Codes are CUresults. */
#define ENHANCE_CUDA_ERROR (g_quark_from_static_string ("enhance-cuda-error"))

/* Loads the driver. The error says whether it or the device is missing. */
gboolean enhance_cuda_find_device (int device_id, GError **error);

/* Adds both versions to *@error if the driver is older than the toolkit that built the kernels. */
void enhance_cuda_blame_old_driver (GError **error);

/* Calls a driver function unless *@error is set, and tells whether *@error is still unset. So a
 * sequence of calls needs one check, at its end. @error must not be NULL. */
#define ENHANCE_CUDA_CALL(error, function, ...) \
  (!*(error) && enhance_cuda_check (enhance_cuda.function (__VA_ARGS__), #function, error))

gboolean enhance_cuda_check (CUresult result, const char *function, GError **error);
