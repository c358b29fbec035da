/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define ENHANCE_BLOCK_SIZE 256 /* of the one kernel that shares work */

#include "cuda/crf/launch.h"

#include "core/crf/edge.h"
#include "core/crf/lattice.h"
#include "cuda/runtime/operation.h"
#include "cuda/runtime/overlap.cuh"

/* Every kernel after the first reads what the one before it wrote, or must not overtake it. */
ENHANCE_INLINE void
take_turn (void)
{
  enhance_admit_next ();
  enhance_await_previous ();
}

ENHANCE_INLINE int
own_column (void)
{
  return blockIdx.x * ENHANCE_CRF_PATCH_WIDTH + threadIdx.x;
}

ENHANCE_INLINE int
own_row (void)
{
  return blockIdx.y * ENHANCE_CRF_PATCH_HEIGHT + threadIdx.y;
}

ENHANCE_INLINE int
own_cell (const EnhanceCrfField *field)
{
  return own_row () * field->stride + own_column ();
}

/* The number of the block's patch or tile. */
ENHANCE_INLINE int
own_block (void)
{
  return blockIdx.y * gridDim.x + blockIdx.x;
}

extern "C" __global__ void
copy (const __grid_constant__ EnhanceCrfColourCopy colour)
{
  static_assert (sizeof (uint4) == ENHANCE_CUDA_ROW_ALIGNMENT);
  const EnhancePlane *from = &colour.from[blockIdx.y], *to = &colour.to[blockIdx.y];
  int across = enhance_div_up (from->width, sizeof (uint4));
  int piece = blockIdx.x * ENHANCE_CRF_THREADS + threadIdx.x, x = piece % across;
  ptrdiff_t y = piece / across;

  enhance_admit_next ();
  if (y < from->height)
    ((uint4 *) (to->data + y * to->stride))[x] =
        ((const uint4 *) (from->data + y * from->stride))[x];
}

extern "C" __global__ void
gather (const __grid_constant__ EnhanceCrfField argument)
{
  const EnhanceCrfField *field = &argument;
  int column = own_column () - field->margin, row = own_row () - field->margin;
  int left = enhance_clamp (column, 0, field->width - 1) * field->cell;
  int top = enhance_clamp (row, 0, field->height - 1) * field->cell;
  int sums[4] = {};

  take_turn ();
  if (column >= enhance_crf_columns_end (field) || row >= enhance_crf_rows_end (field))
    return;
  for (int y = top; y < top + field->cell; y++)
    for (int x = left; x < left + field->cell; x++)
#pragma unroll
      for (int component = 0; component < 4; component++)
        sums[component] += *enhance_crf_sample (field, component, x, y);
  enhance_crf_set_cell (field, row * field->stride + column,
      enhance_crf_cell (field, sums[0], sums[1], sums[2], sums[3]));
}

extern "C" __global__ void
blur (const __grid_constant__ EnhanceCrfField argument)
{
  const EnhanceCrfField *field = &argument;
  int row = own_row () - field->margin;

  take_turn ();
  if (row < enhance_crf_rows_end (field))
    enhance_crf_blur_across (field, row * field->stride + own_column ());
}

extern "C" __global__ void
find_band (const __grid_constant__ EnhanceCrfField argument)
{
  const EnhanceCrfField *field = &argument;

  take_turn ();
  enhance_crf_blur_down (field, own_cell (field));

  bool in_band = __syncthreads_or (enhance_crf_is_uncertain (field, own_cell (field)));

  if (threadIdx.x == 0 && threadIdx.y == 0)
    argument.in_band[own_block ()] = in_band;
  if (in_band)
    enhance_crf_set_up (field, own_cell (field));
}

extern "C" __global__ void
fit_colours (const __grid_constant__ EnhanceCrfField argument)
{
  take_turn ();
  if (argument.in_band[own_block ()])
    enhance_crf_fit_colours (&argument, own_cell (&argument));
}

extern "C" __global__ void
sweep (const __grid_constant__ EnhanceCrfField argument)
{
  take_turn ();
  if (argument.in_band[own_block ()])
    enhance_crf_sweep (&argument, own_cell (&argument));
}

ENHANCE_INLINE void
load_window (const EnhanceCrfField *field, int left, int top, EnhanceCrfWindow *window)
{
#pragma unroll
  for (int first = 0; first < ENHANCE_CRF_WINDOW_SIZE; first += ENHANCE_CRF_THREADS) {
    int at = first + threadIdx.x;
    int x = left + at % ENHANCE_CRF_WINDOW_WIDTH, y = top + at / ENHANCE_CRF_WINDOW_WIDTH;
    EnhanceCrfSpan across = enhance_crf_span (field, x, field->width);
    EnhanceCrfSpan down = enhance_crf_span (field, y, field->height);

    enhance_crf_set_pixel (field, window, at, *enhance_crf_sample (field, 0, x, y),
        *enhance_crf_sample (field, 1, x, y), *enhance_crf_sample (field, 2, x, y));
    window->belief.at[at] = enhance_lerp (enhance_crf_belief_in_row (field, across, down.first),
        enhance_crf_belief_in_row (field, across, down.first + 1), down.weight);
  }
  __syncthreads ();
}

extern "C" __global__ void
__launch_bounds__ (ENHANCE_CRF_THREADS, 4)
    write_tiles (const __grid_constant__ EnhanceCrfField argument)
{
  static_assert (ENHANCE_CRF_THREADS == ENHANCE_BLOCK_SIZE &&
      ENHANCE_CRF_WINDOW_SIZE % ENHANCE_CRF_THREADS == 0);
  __shared__ EnhanceCrfWindow window;
  const EnhanceCrfField *field = &argument;
  int left = blockIdx.x * ENHANCE_CRF_TILE_WIDTH, top = blockIdx.y * ENHANCE_CRF_TILE_HEIGHT;

  take_turn ();

  int plain = enhance_crf_plain_alpha (field, left, top);

  if (plain < 0) {
    load_window (field, left - ENHANCE_CRF_HALO, top - ENHANCE_CRF_HALO, &window);
    enhance_crf_refine (field, &window, &field->history[own_block ()]);
  }
  ENHANCE_BLOCK_FOR (pixel, ENHANCE_CRF_TILE_SIZE) {
    int x = left + pixel % ENHANCE_CRF_TILE_WIDTH, y = top + pixel / ENHANCE_CRF_TILE_WIDTH;

    if (x < field->out.width && y < field->out.height)
      *enhance_plane_at (&field->out, x, y) =
          plain < 0 ? enhance_crf_alpha (window.belief.at[enhance_crf_in_window (pixel)]) : plain;
  }
}
