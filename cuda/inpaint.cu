/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/inpaintsolve.h"
#include "cuda/inpaint.h"

/* Copies the frame to the output and into the ring. The grid is x, y and block of memory. */
extern "C" __global__ void
keep (const __grid_constant__ EnhanceCudaInpaint argument)
{
  const EnhanceInpaintBlock *block = &argument.inpaint.blocks[blockIdx.z];
  int x = (blockIdx.x * blockDim.x + threadIdx.x) * sizeof (uint4);
  ptrdiff_t y = blockIdx.y * blockDim.y + threadIdx.y;

  if (x >= block->bytes || y >= block->rows)
    return;
  uint4 run = __ldg ((const uint4 *) (block->in + y * block->in_stride + x));

  *(uint4 *) (block->out + y * block->out_stride + x) = run;
  *(uint4 *) (block->kept + y * block->kept_stride + x) = run;
}

/* The whole solve is one cooperative launch, which itself decides how many steps it takes. Each
 * thread works on one cell (x, y, t) of the volume at a time: threadIdx.x is t, and the rest of its
 * index picks (x, y) from the list of columns. */
extern "C" __global__ void
__launch_bounds__ (ENHANCE_INPAINT_THREADS, 1)
    fill (const __grid_constant__ EnhanceCudaInpaint argument)
{
  __shared__ EnhanceCensus census[ENHANCE_INPAINT_LEVELS];
  EnhanceCrew crew = { (int) blockIdx.x, (int) gridDim.x };

  crew.met = true;
  crew.board = argument.board;
  crew.census = census;
  enhance_inpaint_fill (&argument.inpaint, &crew);
}
