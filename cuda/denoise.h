/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the denoiser's launcher and its kernels agree on. */
#pragma once

#include "core/denoise.h"

#define ENHANCE_DENOISE_THREADS 128 /* per block, in all kernels but the one that decides */
#define ENHANCE_DENOISE_TEAM 1024
#define ENHANCE_DENOISE_WARPS (ENHANCE_DENOISE_THREADS / 32)

/* Cells per block, where each has a thread. */
#define ENHANCE_DENOISE_CELLS_X 16
#define ENHANCE_DENOISE_CELLS_Y 8

/* Columns that a warp of the spatial pass finishes: 4 per lane, less a lane at each end. */
#define ENHANCE_DENOISE_STRIP 120
#define ENHANCE_DENOISE_SHRINK_BLOCKS 4 /* of that pass fit a multiprocessor */

/* One launch serves all components. Each has a range of blocks, which covers it row by row. */
typedef struct {
  int firsts[3];
  int columns[3];
} EnhanceShares;

typedef struct {
  EnhanceDenoiseFrame frame;
  EnhanceShares shares;

  /* The spatial pass's: */
  EnhanceSheet removed[3], coarser[3]; /* by this level and the next; no data if there is none */
  int rows;                            /* that a warp finishes */
} EnhanceCudaDenoise;

#ifdef __CUDACC__

#include "cuda/overlap.cuh"

/* Defines a kernel, with these launch bounds, whose launch overlaps the end of the one before; its
 * body follows, and starts only once that has ended. Only then may the next be launched: blocks
 * that wait any longer just take room. __grid_constant__ lets it take addresses in the argument. */
#define ENHANCE_DENOISE_KERNEL(name, ...)                               \
  ENHANCE_INLINE void name##_body (const EnhanceCudaDenoise &argument); \
  extern "C" __global__ void __launch_bounds__ (__VA_ARGS__)            \
      name (const __grid_constant__ EnhanceCudaDenoise argument)        \
  {                                                                     \
    enhance_await_previous ();                                          \
    enhance_admit_next ();                                              \
    name##_body (argument);                                             \
  }                                                                     \
  ENHANCE_INLINE void name##_body (const EnhanceCudaDenoise &argument)

typedef struct {
  int c, x, y;
} EnhancePlace;

ENHANCE_INLINE EnhancePlace
enhance_block_place (const EnhanceShares *shares)
{
  int c = ((int) blockIdx.x >= shares->firsts[1]) + ((int) blockIdx.x >= shares->firsts[2]);
  unsigned index = blockIdx.x - shares->firsts[c], columns = shares->columns[c];

  return { c, (int) (index % columns), (int) (index / columns) };
}

/* @x is a multiple of 4. */
ENHANCE_INLINE void
enhance_load_four (const float *row, int x, float *to)
{
  float4 four = *(const float4 *) (row + x);

  to[0] = four.x;
  to[1] = four.y;
  to[2] = four.z;
  to[3] = four.w;
}

ENHANCE_INLINE void
enhance_store_four (float *row, int x, const float *from)
{
  *(float4 *) (row + x) = make_float4 (from[0], from[1], from[2], from[3]);
}

#endif
