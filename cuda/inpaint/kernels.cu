/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/inpaint/schedule.h"
#include "cuda/inpaint/launch.h"

/* Copies the frame to the output and into the ring. The grid is x, y and surface. */
extern "C" __global__ void
keep (const __grid_constant__ EnhanceCudaInpaint argument)
{
  const EnhanceInpaint *inpaint = &argument.inpaint;
  const EnhancePlane *in = &inpaint->in_surfaces[blockIdx.z];
  int x = (blockIdx.x * blockDim.x + threadIdx.x) * sizeof (uint4);
  int y = blockIdx.y * blockDim.y + threadIdx.y;

  if (x >= in->width || y >= in->height)
    return;
  uint4 run = __ldg ((const uint4 *) enhance_plane_at (in, x, y));

  *(uint4 *) enhance_plane_at (&inpaint->out_surfaces[blockIdx.z], x, y) = run;
  *(uint4 *) enhance_plane_at (&inpaint->kept_surfaces[blockIdx.z], x, y) = run;
}

/* The whole solve is one cooperative launch, which itself decides how many steps it takes. Each
 * thread works on one cell (x, y, t) of the volume at a time: threadIdx.x is t, and the rest of its
 * index picks (x, y) from the list of columns. */
extern "C" __global__ void
__launch_bounds__ (ENHANCE_INPAINT_THREADS, 1)
    fill (const __grid_constant__ EnhanceCudaInpaint argument)
{
  __shared__ EnhanceColumnCounts counts[ENHANCE_INPAINT_LEVELS];
  EnhanceGrid grid = { (int) blockIdx.x, (int) gridDim.x, false, true, argument.partials };

  enhance_inpaint_fill (&argument.inpaint, &grid, counts);
}
