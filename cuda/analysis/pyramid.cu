/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/base/warp.h"
#include "cuda/analysis/cells.cuh"
#include "cuda/runtime/runs.cuh"

/* With no branch between the rows, their loads overlap. */
template <int STEP>
ENHANCE_INLINE void
load_bytes (const EnhancePlane *plane, int x, int y, int (&samples)[CELL][CELL])
{
#pragma unroll
  for (int row = 0; row < CELL; row++)
    enhance_run_unpack<CELL, 1, STEP> (plane, x * CELL, y * CELL + row, samples[row]);
}

ENHANCE_INLINE void
load_samples (const EnhancePlane *plane, int x, int y, int (&samples)[CELL][CELL])
{
  bool whole = (x + 1) * CELL <= plane->width && (y + 1) * CELL <= plane->height;

  if (whole && plane->depth == 8 && plane->step == 1)
    return load_bytes<1> (plane, x, y, samples);
  if (whole && plane->depth == 8 && plane->step == 2)
    return load_bytes<2> (plane, x, y, samples);
  if (whole && plane->depth == 8 && plane->step == 4)
    return load_bytes<4> (plane, x, y, samples);
#pragma unroll
  for (int row = 0; row < CELL; row++) {
    int line = enhance_mirror (y * CELL + row, plane->height);

    if ((x + 1) * CELL <= plane->width) {
      enhance_run_load (plane, x * CELL, line, samples[row]);
    } else {
#pragma unroll
      for (int i = 0; i < CELL; i++)
        samples[row][i] =
            enhance_plane_get (plane, enhance_mirror (x * CELL + i, plane->width), line);
    }
  }
}

ENHANCE_INLINE void
note_extremes (EnhanceExtremes *extremes, int darkness, int peak)
{
  __shared__ int slots[2][ENHANCE_SHEET_WARPS];

  darkness = enhance_warp_max (darkness);
  peak = enhance_warp_max (peak);
  if (enhance_warp_lane () < 2)
    slots[threadIdx.x][threadIdx.y / 2] = threadIdx.x ? peak : darkness;
  __syncthreads ();
  if (threadIdx.x < 2 && threadIdx.y == 0) {
    int greatest = 0;

    for (int slot : slots[threadIdx.x])
      greatest = max (greatest, slot);
    atomicMax (threadIdx.x ? &extremes->peak : &extremes->darkness, greatest);
  }
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS, 7)
    import_frame (const __grid_constant__ EnhanceCudaPyramids argument)
{
  enhance_take_turn ();
  const EnhancePyramids *pyramids = &argument.pyramids;
  EnhancePlace at = cell_place (&argument.shares);
  const EnhancePyramid *component = &pyramids->components[at.c];
  const EnhancePlane *plane = &pyramids->picture.planes[at.c];
  bool inside = is_inside (component, at) && plane->height > 0;
  int low = enhance_plane_max (plane), high = 0;
  float quarter = 0;

  if (inside) {
    int own[CELL][CELL], next[CELL][CELL], last[CELL][CELL];
    Cell cell;

    load_samples (plane, at.x, at.y, own);
#pragma unroll
    for (int i = 0; i < CELL * CELL; i++) {
      low = min (low, own[i / CELL][i % CELL]);
      high = max (high, own[i / CELL][i % CELL]);
      cell[i / CELL][i % CELL] = (float) own[i / CELL][i % CELL];
    }
    if (pyramids->picture.rgb) {
      load_samples (&pyramids->picture.planes[(at.c + 1) % 3], at.x, at.y, next);
      load_samples (&pyramids->picture.planes[(at.c + 2) % 3], at.x, at.y, last);
#pragma unroll
      for (int i = 0; i < CELL * CELL; i++) {
        int a = own[i / CELL][i % CELL], b = next[i / CELL][i % CELL], c = last[i / CELL][i % CELL];

        cell[i / CELL][i % CELL] = at.c == 0 ? enhance_from_rgb (0, a, b, c)
            : at.c == 1                      ? enhance_from_rgb (1, c, a, b)
                                             : enhance_from_rgb (2, b, c, a);
      }
    }
    store_cell (&component->scales[0], at.x, at.y, cell);
    if (at.c == 0 || pyramids->halves_chroma)
      quarter = store_halves (component, at.x, at.y, cell);
  }
  if (at.c == 0)
    store_eighth (&component->scales[3], at, inside, quarter);
  note_extremes (&pyramids->extremes[at.c], enhance_plane_max (plane) - low, high);
}
