/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the kernels that work on sheets share. In most of them a thread has one cell. */
#pragma once

#include "cuda/analysis/launch.h"
#include "cuda/runtime/overlap.cuh"

#define CELL ENHANCE_CELL
/* __launch_bounds__ follow. Every such kernel begins with enhance_take_turn(). */
#define KERNEL extern "C" __global__ void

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

typedef float Cell[CELL][CELL];

ENHANCE_INLINE EnhancePlace
cell_place (const EnhanceShares *shares)
{
  EnhancePlace block = enhance_block_place (shares);

  return { block.c, block.x * ENHANCE_CELLS_X + (int) threadIdx.x,
    block.y * ENHANCE_CELLS_Y + (int) threadIdx.y };
}

ENHANCE_INLINE bool
is_inside (const EnhancePyramid *pyramid, EnhancePlace at)
{
  return at.x < pyramid->scales[2].width && at.y < pyramid->scales[2].height;
}

ENHANCE_INLINE void
load_cell (const EnhanceSheet *sheet, int x, int y, Cell cell)
{
#pragma unroll
  for (int row = 0; row < CELL; row++)
    enhance_load_four (enhance_sheet_row (sheet, y * CELL + row), x * CELL, cell[row]);
}

ENHANCE_INLINE void
store_cell (const EnhanceSheet *sheet, int x, int y, const Cell cell)
{
#pragma unroll
  for (int row = 0; row < CELL; row++)
    enhance_store_four (enhance_sheet_row (sheet, y * CELL + row), x * CELL, cell[row]);
}

ENHANCE_INLINE ushort4 *
residual_row (const EnhanceBfloat16 *residual, int stride, int x, int y, int row)
{
  return (ushort4 *) (residual + (ptrdiff_t) (y * CELL + row) * stride) + x;
}

/* Stores the cell at half and quarter size, and returns the latter. */
ENHANCE_INLINE float
store_halves (const EnhancePyramid *pyramid, int x, int y, const Cell cell)
{
  float2 half[2];

#pragma unroll
  for (int row = 0; row < 2; row++) {
    const float *top = cell[2 * row], *bottom = cell[2 * row + 1];

    half[row] = make_float2 (enhance_halve (top[0], top[1], bottom[0], bottom[1]),
        enhance_halve (top[2], top[3], bottom[2], bottom[3]));
    ((float2 *) enhance_sheet_row (&pyramid->scales[1], 2 * y + row))[x] = half[row];
  }
  return enhance_sheet_row (&pyramid->scales[2], y)[x] =
             enhance_halve (half[0].x, half[0].y, half[1].x, half[1].y);
}

/* A warp has two rows of cells, and luma has whole groups of 2x2. */
ENHANCE_INLINE void
store_eighth (const EnhanceSheet *sheet, EnhancePlace at, bool inside, float quarter)
{
  float right = __shfl_down_sync (~0u, quarter, 1);
  float below = __shfl_down_sync (~0u, quarter, ENHANCE_CELLS_X);
  float corner = __shfl_down_sync (~0u, right, ENHANCE_CELLS_X);

  if (inside && at.x % 2 == 0 && at.y % 2 == 0)
    enhance_sheet_row (sheet, at.y / 2)[at.x / 2] = enhance_halve (quarter, right, below, corner);
}

ENHANCE_INLINE void
load_residual (
    const EnhanceBfloat16 *residual, int stride, int x, int y, EnhanceBfloat16 (&cell)[CELL * CELL])
{
#pragma unroll
  for (int row = 0; row < CELL; row++) {
    ushort4 four = *residual_row (residual, stride, x, y, row);

    cell[row * CELL] = four.x;
    cell[row * CELL + 1] = four.y;
    cell[row * CELL + 2] = four.z;
    cell[row * CELL + 3] = four.w;
  }
}
