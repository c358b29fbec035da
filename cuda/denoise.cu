/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser's passes in which a thread has a cell, and those that measure the noise. */
#include "core/denoisesamples.h"
#include "core/denoisetemporal.h"
#include "cuda/denoise.h"
#include "cuda/runs.cuh"

#define CELL ENHANCE_CELL

typedef float Cell[CELL][CELL];

ENHANCE_INLINE EnhancePlace
cell_place (const EnhanceShares *shares)
{
  EnhancePlace block = enhance_block_place (shares);

  return { block.c, block.x * ENHANCE_DENOISE_CELLS_X + (int) threadIdx.x,
    block.y * ENHANCE_DENOISE_CELLS_Y + (int) threadIdx.y };
}

ENHANCE_INLINE bool
is_inside (const EnhanceComponent *component, EnhancePlace at)
{
  return at.x < component->doubt.width && at.y < component->doubt.height;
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
residual_row (const EnhanceComponent *component, int x, int y, int row)
{
  return (ushort4 *) (component->residual +
             (ptrdiff_t) (y * CELL + row) * component->now[0].stride) +
      x;
}

/* Stores the cell at half and quarter size, and returns the latter. */
ENHANCE_INLINE float
store_halves (const EnhanceComponent *component, int x, int y, const Cell cell)
{
  float2 half[2];

#pragma unroll
  for (int row = 0; row < 2; row++) {
    const float *top = cell[2 * row], *bottom = cell[2 * row + 1];

    half[row] = make_float2 (enhance_halve (top[0], top[1], bottom[0], bottom[1]),
        enhance_halve (top[2], top[3], bottom[2], bottom[3]));
    ((float2 *) enhance_sheet_row (&component->now[1], 2 * y + row))[x] = half[row];
  }
  return enhance_sheet_row (&component->now[2], y)[x] =
             enhance_halve (half[0].x, half[0].y, half[1].x, half[1].y);
}

/* A warp has two rows of cells, and luma has whole groups of 2x2. */
ENHANCE_INLINE void
store_eighth (const EnhanceSheet *sheet, EnhancePlace at, bool inside, float quarter)
{
  float right = __shfl_down_sync (~0u, quarter, 1);
  float below = __shfl_down_sync (~0u, quarter, ENHANCE_DENOISE_CELLS_X);
  float corner = __shfl_down_sync (~0u, right, ENHANCE_DENOISE_CELLS_X);

  if (inside && at.x % 2 == 0 && at.y % 2 == 0)
    enhance_sheet_row (sheet, at.y / 2)[at.x / 2] = enhance_halve (quarter, right, below, corner);
}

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

/* Puts each warp's greatest @value in its own @slot. */
ENHANCE_INLINE void
gather_greatest (int *slot, int value)
{
#if __CUDA_ARCH__ >= 800
  value = __reduce_max_sync (~0u, value);
#else
  for (int distance = 16; distance > 0; distance /= 2)
    value = max (value, __shfl_xor_sync (~0u, value, distance));
#endif
  if (threadIdx.x == 0 && threadIdx.y % 2 == 0)
    slot[threadIdx.y / 2] = value;
}

ENHANCE_INLINE void
note_extremes (EnhanceNoise *noise, int darkness, int peak)
{
  __shared__ int slots[2][ENHANCE_DENOISE_WARPS];

  gather_greatest (slots[0], darkness);
  gather_greatest (slots[1], peak);
  __syncthreads ();
  if (threadIdx.x < 2 && threadIdx.y == 0) {
    int greatest = 0;

    for (int warp = 0; warp < ENHANCE_DENOISE_WARPS; warp++)
      greatest = max (greatest, slots[threadIdx.x][warp]);
    atomicMax (threadIdx.x ? &noise->peak : &noise->darkness, greatest);
  }
}

ENHANCE_DENOISE_KERNEL (import_frame, ENHANCE_DENOISE_THREADS, 7)
{
  const EnhanceDenoiseFrame *frame = &argument.frame;
  EnhancePlace at = cell_place (&argument.shares);
  const EnhanceComponent *component = &frame->field.components[at.c];
  const EnhancePlane *plane = &frame->in.planes[at.c];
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
    if (frame->in.rgb) {
      load_samples (&frame->in.planes[(at.c + 1) % 3], at.x, at.y, next);
      load_samples (&frame->in.planes[(at.c + 2) % 3], at.x, at.y, last);
#pragma unroll
      for (int i = 0; i < CELL * CELL; i++) {
        int a = own[i / CELL][i % CELL], b = next[i / CELL][i % CELL], c = last[i / CELL][i % CELL];

        cell[i / CELL][i % CELL] = at.c == 0 ? enhance_from_rgb (0, a, b, c)
            : at.c == 1                      ? enhance_from_rgb (1, c, a, b)
                                             : enhance_from_rgb (2, b, c, a);
      }
    }
    store_cell (&component->now[0], at.x, at.y, cell);
    if (at.c == 0 || !frame->has_past)
      quarter = store_halves (component, at.x, at.y, cell);
  }
  if (at.c == 0)
    store_eighth (&component->now[3], at, inside, quarter);
  note_extremes (component->noise, enhance_plane_max (plane) - low, high);
}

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

ENHANCE_DENOISE_KERNEL (predict, ENHANCE_DENOISE_THREADS, 6)
{
  const EnhanceField *field = &argument.frame.field;
  EnhancePlace at = cell_place (&argument.shares);
  const EnhanceComponent *component = &field->components[at.c];

  if (!is_inside (component, at))
    return;

  EnhanceShift shift = enhance_shift (component, enhance_cell_vector (field, at.c, at.x, at.y));
  EnhanceBrief doubt = enhance_carry_doubt (&component->doubt, shift, at.x, at.y);
  ptrdiff_t index = (ptrdiff_t) at.y * component->doubt.stride + at.x;
  Cell cell, moved;

  load_cell (&component->now[0], at.x, at.y, cell);
  move_cell (&component->past[0], at, shift, moved);
#pragma unroll
  for (int row = 0; row < CELL; row++) {
    float *line = cell[row];

#pragma unroll
    for (int i = 0; i < CELL; i++)
      line[i] -= moved[row][i];
    *residual_row (component, at.x, at.y, row) = make_ushort4 (enhance_to_brief (line[0]),
        enhance_to_brief (line[1]), enhance_to_brief (line[2]), enhance_to_brief (line[3]));
  }
  enhance_cells_set (&component->cells, index, enhance_cell_spectrum (cell[0], CELL));
  component->cells.doubt[index] = doubt;
}

ENHANCE_INLINE void
load_residual (const EnhanceComponent *component, int x, int y, EnhanceBrief (&cell)[CELL * CELL])
{
#pragma unroll
  for (int row = 0; row < CELL; row++) {
    ushort4 four = *residual_row (component, x, y, row);

    cell[row * CELL] = four.x;
    cell[row * CELL + 1] = four.y;
    cell[row * CELL + 2] = four.z;
    cell[row * CELL + 3] = four.w;
  }
}

ENHANCE_INLINE void
measure_cell (const EnhanceDenoiseFrame *frame, EnhancePlace patch, int i, EnhancePatchCells *cells)
{
  const EnhanceComponent *component = &frame->field.components[patch.c];
  int x = enhance_patch_cell (patch.x, component->patches_x, frame->in.planes[patch.c].width);
  int y = enhance_patch_cell (patch.y, component->patches_y, frame->in.planes[patch.c].height);
  EnhanceBrief residual[CELL * CELL];
  Cell cell;

  load_cell (&component->now[0], x + i % 4, y + i / 4, cell);
  if (frame->has_past)
    load_residual (component, x + i % 4, y + i / 4, residual);
  enhance_patch_look_up (frame, patch.c, x, y, i, cells);
  cells->own[i] = enhance_cell_spectrum (cell[0], CELL);
  if (frame->has_past) {
#pragma unroll
    for (int k = 0; k < CELL * CELL; k++)
      cell[k / CELL][k % CELL] = enhance_from_brief (residual[k]);
    cells->residual[i] = enhance_cell_spectrum (cell[0], CELL);
  }
}

ENHANCE_DENOISE_KERNEL (measure, ENHANCE_DENOISE_THREADS)
{
  constexpr int PATCHES = ENHANCE_DENOISE_THREADS / ENHANCE_PATCH_CELLS;
  __shared__ EnhancePatchCells patches[PATCHES];
  EnhancePlace at = enhance_block_place (&argument.shares);
  const EnhanceComponent *component = &argument.frame.field.components[at.c];
  int slot = threadIdx.x / ENHANCE_PATCH_CELLS, i = threadIdx.x % ENHANCE_PATCH_CELLS;

  at.x = at.x * PATCHES + slot;
  if (at.x < component->patches_x)
    measure_cell (&argument.frame, at, i, &patches[slot]);
  __syncwarp ();
  if (at.x < component->patches_x && i == 0)
    enhance_patch_judge (&argument.frame, at.c, &patches[slot], at.y * component->patches_x + at.x);
}

ENHANCE_DENOISE_KERNEL (decide, ENHANCE_DENOISE_TEAM)
{
  __shared__ EnhanceNoiseCensus census;

  enhance_noise_decide (&argument.frame, blockIdx.x, &census);
}

/* Returns the cell at quarter size. */
ENHANCE_INLINE float
blend_cell (const EnhanceDenoiseFrame *frame, EnhancePlace at)
{
  const EnhanceComponent *component = &frame->field.components[at.c];
  const EnhanceNoise *noise = component->noise;
  float black = (float) enhance_picture_black (&frame->in), variance;
  float quarter = enhance_cell_brightness (&frame->field, at.c, at.x, at.y);
  EnhanceBlend blend = { 0, 0, 1 };

  /* All loads come before the first branch that depends on one. */
  if (frame->has_past) {
    EnhanceBrief residual[CELL * CELL];
    Cell cell;

    load_cell (&component->now[0], at.x, at.y, cell);
    load_residual (component, at.x, at.y, residual);

    EnhanceEvidence evidence =
        enhance_evidence (&component->cells, enhance_around (&component->doubt, at.x, at.y));

    variance = enhance_noise_at (noise, black, quarter);
    if (!noise->cut) {
      blend = enhance_weigh (evidence, noise->scales, variance);
#pragma unroll
      for (int i = 0; i < CELL * CELL; i++)
        cell[i / CELL][i % CELL] =
            enhance_blend_sample (cell[i / CELL][i % CELL], residual[i], blend.kept, blend.drift);
      store_cell (&component->now[0], at.x, at.y, cell);
    }
    quarter = store_halves (component, at.x, at.y, cell);
  } else {
    variance = enhance_noise_at (noise, black, quarter);
  }
  enhance_sheet_row (&component->doubt, at.y)[at.x] = blend.doubt;
  enhance_sheet_row (&component->variance, at.y)[at.x] = variance * blend.doubt;
  return quarter;
}

ENHANCE_DENOISE_KERNEL (blend, ENHANCE_DENOISE_THREADS, 7)
{
  EnhancePlace at = cell_place (&argument.shares);
  const EnhanceComponent *component = &argument.frame.field.components[at.c];
  bool inside = is_inside (component, at);
  float quarter = inside ? blend_cell (&argument.frame, at) : 0;

  if (at.c == 0)
    store_eighth (&component->past[3], at, inside, quarter);
}

/* Four pixels of RGB, and their alpha if they have any. */
ENHANCE_INLINE void
export_rgb (const EnhanceDenoiseFrame *frame, int x, int y)
{
  int staged[3][4], samples[3][4], fractions[3][4];

#pragma unroll
  for (int c = 0; c < 3; c++) {
    EnhancePlane stage = enhance_stage (frame, c);

    enhance_run_unpack<4, 2, 2> (&stage, x, y, staged[c]);
  }
#pragma unroll
  for (int c = 0; c < 3; c++) {
    const EnhanceNoise *noise = frame->field.components[c].noise;

#pragma unroll
    for (int i = 0; i < 4; i++) {
      int steps = enhance_to_rgb (
          c, staged[0][i], staged[1][i], staged[2][i], (int) noise->low, (int) noise->high);

      samples[c][i] = enhance_steps_sample (steps, enhance_dither (x + i, y));
      fractions[c][i] = enhance_steps_fraction (steps, samples[c][i]);
    }
  }
  enhance_run_store_rgb (&frame->in, &frame->out, x, y, samples);
  if (frame->fractions.colours)
    enhance_run_store_rgb (&frame->in, &frame->fractions, x, y, fractions);
}

ENHANCE_DENOISE_KERNEL (export_frame, ENHANCE_DENOISE_THREADS)
{
  const EnhanceDenoiseFrame *frame = &argument.frame;
  int x = 4 * (blockIdx.x * ENHANCE_DENOISE_THREADS + threadIdx.x), y = blockIdx.y, alpha[4];

  if (x >= frame->in.planes[0].width)
    return;
  if (frame->in.rgb) {
    export_rgb (frame, x, y);
  } else {
    enhance_run_load (&frame->in.planes[ENHANCE_ALPHA], x, y, alpha);
    enhance_run_store (&frame->out.planes[ENHANCE_ALPHA], x, y, alpha);
  }
}
