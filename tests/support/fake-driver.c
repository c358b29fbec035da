/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/support/fake-driver.h"

#include "config.h"

FakeDriver fake_driver;

/* A plugin without CUDA only looks whether the library is there. */
#ifdef HAVE_CUDA

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has its own style */

/* meson.build gives these two the names of the remaining functions. */
CUresult fake_succeed (void);
CUresult fake_handle (void **handle);

CUresult
fake_succeed (void)
{
  return CUDA_SUCCESS;
}

CUresult
fake_handle (void **handle)
{
  if (handle)
    *handle = &fake_driver;
  return CUDA_SUCCESS;
}

static CUresult
answer (int *place, int value)
{
  *place = value;
  return CUDA_SUCCESS;
}

CUresult
cuDriverGetVersion (int *version)
{
  return answer (version, fake_driver.version);
}

CUresult
cuDeviceGetCount (int *count)
{
  return answer (count, 1);
}

CUresult
cuDeviceGet (CUdevice *device, int ordinal)
{
  return answer (device, ordinal);
}

CUresult
cuCtxGetDevice (CUdevice *device)
{
  return answer (device, 0);
}

CUresult
cuDeviceGetAttribute (int *value, CUdevice_attribute attribute, CUdevice device)
{
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return answer (value, fake_driver.capability / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return answer (value, fake_driver.capability % 10);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
      return answer (value, 32);
    default:
      return answer (value, 0);
  }
}

CUresult
cuFuncGetAttribute (int *value, CUfunction_attribute attribute, CUfunction kernel)
{
  return answer (value, fake_driver.capability);
}

CUresult
cuOccupancyMaxActiveBlocksPerMultiprocessor (
    int *blocks, CUfunction kernel, int threads, size_t shared_bytes)
{
  return answer (blocks, 1);
}

CUresult
cuDeviceGetName (char *name, int size, CUdevice device)
{
  (void) snprintf (name, size, "a fake");
  return CUDA_SUCCESS;
}

CUresult
cuGetErrorString (CUresult result, const char **text)
{
  *text = result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "a fake error";
  return CUDA_SUCCESS;
}

CUresult
cuGetErrorName (CUresult result, const char **name)
{
  return cuGetErrorString (result, name);
}

CUresult
cuModuleLoadData (CUmodule *module, const void *image)
{
  return fake_driver.load_result ? (CUresult) fake_driver.load_result
                                 : fake_handle ((void **) module);
}

CUresult
cuModuleGetFunction (CUfunction *kernel, CUmodule module, const char *name)
{
  if (fake_driver.too_large && strcmp (name, fake_driver.too_large) == 0)
    return CUDA_ERROR_OUT_OF_MEMORY;
  return fake_handle ((void **) kernel);
}

CUresult
cuMemGetInfo (size_t *unused, size_t *total)
{
  *unused = *total = (size_t) 1 << 32;
  return CUDA_SUCCESS;
}

CUresult
cuMemAllocHost (void **memory, size_t bytes)
{
  *memory = calloc (1, bytes);
  return CUDA_SUCCESS;
}

CUresult
cuMemHostAlloc (void **memory, size_t bytes, unsigned flags)
{
  return cuMemAllocHost (memory, bytes);
}

CUresult
cuMemAlloc (CUdeviceptr *address, size_t bytes)
{
  return cuMemAllocHost ((void **) address, bytes);
}

CUresult
cuMemAllocPitch (CUdeviceptr *address, size_t *pitch, size_t width, size_t height, unsigned unit)
{
  *pitch = (width + 511) / 512 * 512;
  return cuMemAllocHost ((void **) address, *pitch * height);
}

static char *
on_host (CUdeviceptr address)
{
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers */
  return (char *) address;
}

CUresult
cuMemFreeHost (void *memory)
{
  free (memory);
  return CUDA_SUCCESS;
}

CUresult
cuMemFree (CUdeviceptr address)
{
  return cuMemFreeHost (on_host (address));
}

CUresult
cuMemcpyAsync (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
  memcpy (on_host (to), on_host (from), bytes);
  return CUDA_SUCCESS;
}

CUresult
cuMemcpy2DAsync (const CUDA_MEMCPY2D *copy, CUstream stream)
{
  const char *from =
      copy->srcMemoryType == CU_MEMORYTYPE_HOST ? copy->srcHost : on_host (copy->srcDevice);
  char *to = copy->dstMemoryType == CU_MEMORYTYPE_HOST ? copy->dstHost : on_host (copy->dstDevice);

  for (size_t y = 0; y < copy->Height; y++)
    memcpy (to + y * copy->dstPitch, from + y * copy->srcPitch, copy->WidthInBytes);
  return CUDA_SUCCESS;
}

CUresult
cuMemcpy2D (const CUDA_MEMCPY2D *copy)
{
  return cuMemcpy2DAsync (copy, NULL);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
