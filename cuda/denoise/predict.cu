/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/predict.h"
#include "cuda/analysis/cells.cuh"
#include "cuda/denoise/launch.h"

/* Where a cell's prediction comes from. */
struct Source {
  const EnhanceSheet *sheet;
  int x, y;
};

/* COUNT samples of a row. Aligned loads and a shift in registers put far less strain on the cache
 * than single samples do, but only work INSIDE the sheet. */
template <bool INSIDE, int COUNT>
ENHANCE_INLINE void
load_shifted (Source from, int row, float (&samples)[COUNT])
{
  const EnhanceSheet *sheet = from.sheet;

  if constexpr (INSIDE) {
    constexpr int GROUPS = (COUNT + 6) / 4;
    const float *first = sheet->data + ((from.y + row) * sheet->stride + (from.x & ~3));
    float loaded[4 * GROUPS];

#pragma unroll
    for (int i = 0; i < GROUPS; i++)
      enhance_load_four (first, 4 * i, loaded + 4 * i);
#pragma unroll
    for (int i = 0; i <= COUNT; i++)
      loaded[i] = from.x & 2 ? loaded[i + 2] : loaded[i];
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      samples[i] = from.x & 1 ? loaded[i + 1] : loaded[i];
  } else {
    int start = enhance_clamp (from.y + row, 0, sheet->height - 1) * sheet->stride;

#pragma unroll
    for (int i = 0; i < COUNT; i++)
      samples[i] = sheet->data[start + enhance_clamp (from.x + i, 0, sheet->width - 1)];
  }
}

#define REACH (CELL + ENHANCE_TAPS - 1)

template <bool INSIDE>
ENHANCE_INLINE void
filter_rows (Source from, int phase, float across[REACH][CELL])
{
  float taps[ENHANCE_TAPS];

  enhance_taps (phase, taps);
#pragma unroll
  for (int row = 0; row < REACH; row++) {
    float samples[REACH];

    load_shifted<INSIDE> (from, row, samples);
#pragma unroll
    for (int i = 0; i < CELL; i++)
      across[row][i] = enhance_interpolate (taps, samples + i, 1);
  }
}

/* All paths give the same, so a warp takes the cheapest that suits all of its cells. */
ENHANCE_INLINE void
move_cell (const EnhanceSheet *past, EnhancePlace at, EnhanceShift shift, Cell cell)
{
  Source from = { past, at.x * CELL + shift.x - ENHANCE_TAPS_BEFORE,
    at.y * CELL + shift.y - ENHANCE_TAPS_BEFORE };
  bool inside = from.x >= 0 && from.y >= 0 && (from.x & ~3) + 3 * 4 <= past->width &&
      from.y + REACH <= past->height;
  unsigned warp = __activemask ();
  float taps[ENHANCE_TAPS], across[REACH][CELL];

  if (__all_sync (warp, inside && shift.phase_x == 0 && shift.phase_y == 0)) {
#pragma unroll
    for (int row = 0; row < CELL; row++)
      load_shifted<true> (
          { past, from.x + ENHANCE_TAPS_BEFORE, from.y + ENHANCE_TAPS_BEFORE }, row, cell[row]);
    return;
  }
  if (__all_sync (warp, inside))
    filter_rows<true> (from, shift.phase_x, across);
  else
    filter_rows<false> (from, shift.phase_x, across);
  enhance_taps (shift.phase_y, taps);
#pragma unroll
  for (int i = 0; i < CELL * CELL; i++)
    cell[i / CELL][i % CELL] = enhance_interpolate (taps, &across[0][0] + i, CELL);
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS, 6)
    predict (const __grid_constant__ EnhanceCudaDenoise argument)
{
  enhance_take_turn ();
  const EnhanceDenoiseFrame *frame = &argument.frame;
  EnhancePlace at = cell_place (&argument.shares);
  const EnhanceComponent *component = &frame->components[at.c];

  if (!is_inside (&component->now, at))
    return;

  EnhanceShift shift =
      enhance_shift (component, enhance_cell_vector (frame->vectors, &component->now, at.x, at.y));
  EnhanceBfloat16 relative_variance =
      enhance_carry_variance (&component->relative_variance, shift, at.x, at.y);
  ptrdiff_t index = (ptrdiff_t) at.y * component->relative_variance.stride + at.x;
  Cell cell, moved;

  load_cell (&component->now.scales[0], at.x, at.y, cell);
  move_cell (&component->past.scales[0], at, shift, moved);
#pragma unroll
  for (int row = 0; row < CELL; row++) {
    float *line = cell[row];

#pragma unroll
    for (int i = 0; i < CELL; i++)
      line[i] -= moved[row][i];
    *residual_row (component->residual, component->now.scales[0].stride, at.x, at.y, row) =
        make_ushort4 (enhance_to_bfloat16 (line[0]), enhance_to_bfloat16 (line[1]),
            enhance_to_bfloat16 (line[2]), enhance_to_bfloat16 (line[3]));
  }
  enhance_cells_set (&component->cells, index, enhance_cell_spectrum (cell[0], CELL));
  component->cells.relative_variance[index] = relative_variance;
}
