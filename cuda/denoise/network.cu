/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/encode.h"
#include "core/denoise/infer.h"
#include "cuda/analysis/cells.cuh"
#include "cuda/denoise/launch.h"

/* A row of blocks for each component, and a warp for each patch. */
KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS)
    encode (const __grid_constant__ EnhanceDenoiseField argument)
{
  enhance_take_turn ();
  __shared__ EnhanceEncodeWork work[ENHANCE_SHEET_WARPS];
  const EnhanceMeteredComponent *metered = &argument.meter.components[blockIdx.y];
  int warp = threadIdx.x / ENHANCE_WARP_SIZE, index = blockIdx.x * ENHANCE_SHEET_WARPS + warp;

  if (index < metered->patches_x * metered->patches_y)
    enhance_denoise_encode (&argument, blockIdx.y, index, &work[warp]);
}

KERNEL
__launch_bounds__ (ENHANCE_DENOISE_DECIDING_THREADS)
    infer (const __grid_constant__ EnhanceDenoiseField argument)
{
  __shared__ EnhanceInferWork work;

  /* One warp is about to read these one after the other. */
  for (size_t at = offsetof (EnhanceNetwork, context_1) + threadIdx.x * 32;
      at < sizeof (EnhanceNetwork); at += ENHANCE_DENOISE_DECIDING_THREADS * 32)
    enhance_prefetch ((const char *) argument.network + at);
  enhance_take_turn ();
  enhance_denoise_infer (&argument, blockIdx.x, &work);
}
