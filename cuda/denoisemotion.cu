/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A group of 8 lanes matches a target, a column each. Spare groups repeat the last target, so that
 * whole warps reach every shuffle. */
#include "core/denoisemotion.h"
#include "cuda/denoise.h"

#define LANES ENHANCE_TARGET
#define GROUPS (ENHANCE_DENOISE_THREADS / LANES)

struct EnhanceTarget {
  float column[ENHANCE_TARGET];
  EnhanceSheet past;
  int x, y; /* of the column's top */
};

ENHANCE_INLINE float
sum_columns (float value)
{
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync (~0u, value, distance);
  return value;
}

/* A sheet has fewer than 2^31 samples. */
ENHANCE_INLINE float
sample_at (const EnhanceSheet *sheet, int x, int y)
{
  return sheet->data[enhance_clamp (y, 0, sheet->height - 1) * sheet->stride +
      enhance_clamp (x, 0, sheet->width - 1)];
}

ENHANCE_INLINE float
enhance_target_error (const EnhanceTarget *target, int dx, int dy)
{
  float sum = 0;

#pragma unroll
  for (int row = 0; row < ENHANCE_TARGET; row++) {
    float difference =
        target->column[row] - sample_at (&target->past, target->x + dx, target->y + dy + row);

    sum += difference * difference;
  }
  return sum_columns (sum);
}

ENHANCE_INLINE EnhanceTarget
load_target (const EnhanceField *field, int scale, int x, int y)
{
  const EnhanceComponent *luma = &field->components[0];
  EnhanceTarget target = { {}, luma->past[scale], x * ENHANCE_TARGET + (int) threadIdx.x % LANES,
    y * ENHANCE_TARGET };

#pragma unroll
  for (int row = 0; row < ENHANCE_TARGET; row++)
    target.column[row] = sample_at (&luma->now[scale], target.x, target.y + row);
  return target;
}

/* A block shares out the scan of one target. */
ENHANCE_DENOISE_KERNEL (search_eighth, ENHANCE_DENOISE_THREADS)
{
  __shared__ EnhanceSearch found[GROUPS];
  const EnhanceField *field = &argument.frame.field;
  int columns = enhance_targets_along (field->blocks_x, 3), group = threadIdx.x / LANES;
  int x = blockIdx.x % columns, y = blockIdx.x / columns;
  EnhanceTarget target = load_target (field, 3, x, y);
  EnhanceSearch search = enhance_search_begin (&argument.frame, &target, 3, x, y);

  enhance_search_scan (&search, ENHANCE_SCAN_RADIUS, group, GROUPS);
  if (threadIdx.x % LANES == 0) {
    found[group].x = search.x;
    found[group].y = search.y;
    found[group].cost = search.cost;
    found[group].error = search.error;
  }
  __syncthreads ();
  if (threadIdx.x >= 32)
    return;

  int best = 0;

  for (int other = 1; other < GROUPS; other++)
    best = found[other].cost < found[best].cost ? other : best;
  search.x = found[best].x;
  search.y = found[best].y;
  search.error = found[best].error;

  EnhanceVector guess = enhance_search_end (&search);

  if (threadIdx.x == 0)
    field->guesses[3][blockIdx.x] = guess;
}

typedef struct {
  int index, x, y;
  bool writes;
} Turn;

ENHANCE_INLINE Turn
take_turn (const EnhanceField *field, int scale)
{
  int columns = enhance_targets_along (field->blocks_x, scale);
  int count = columns * enhance_targets_along (field->blocks_y, scale);
  int group = blockIdx.x * GROUPS + threadIdx.x / LANES, index = min (group, count - 1);

  return { index, index % columns, index / columns, group < count && threadIdx.x % LANES == 0 };
}

ENHANCE_INLINE EnhanceVector
search_near_parents (const EnhanceDenoiseFrame *frame, int scale, Turn turn)
{
  EnhanceTarget target = load_target (&frame->field, scale, turn.x, turn.y);
  EnhanceSearch search = enhance_search_begin (frame, &target, scale, turn.x, turn.y);

  enhance_search_scan (&search, 1, 0, 1);
  return enhance_search_end (&search);
}

ENHANCE_DENOISE_KERNEL (search_quarter, ENHANCE_DENOISE_THREADS)
{
  Turn turn = take_turn (&argument.frame.field, 2);
  EnhanceVector guess = search_near_parents (&argument.frame, 2, turn);

  if (turn.writes)
    argument.frame.field.guesses[2][turn.index] = guess;
}

ENHANCE_INLINE void
fit_column (const EnhanceComponent *luma, int x, int y, int rows, int dx, int dy, float *sums)
{
  const EnhanceSheet *now = &luma->now[0], *past = &luma->past[0];
  EnhanceCross n = {}, p = {};

  n.below = sample_at (now, x, y);
  p.here = sample_at (past, x + dx, y + dy - 1);
  p.below = sample_at (past, x + dx, y + dy);
#pragma unroll
  for (int row = 0; row < ENHANCE_BLOCK; row++) {
    n = { n.below, sample_at (now, x + 1, y + row), sample_at (now, x, y + row + 1) };
    p = { p.below, sample_at (past, x + dx + 1, y + dy + row),
      sample_at (past, x + dx, y + dy + row + 1), sample_at (past, x + dx - 1, y + dy + row),
      p.here };
    if (row < rows)
      enhance_fit_add (sums, 1, n, p);
  }
}

ENHANCE_DENOISE_KERNEL (search_half, ENHANCE_DENOISE_THREADS)
{
  const EnhanceField *field = &argument.frame.field;
  Turn turn = take_turn (field, 1);
  EnhanceVector guess = search_near_parents (&argument.frame, 1, turn);
  int dx = enhance_nearest (guess.x), dy = enhance_nearest (guess.y);
  int x = turn.x * ENHANCE_BLOCK + threadIdx.x % LANES, y = turn.y * ENHANCE_BLOCK;
  int rows = enhance_fit_rows (&argument.frame, turn.y);
  float sums[ENHANCE_SUMS] = { 0 }, right[ENHANCE_SUMS] = { 0 };

  fit_column (&field->components[0], x, y, rows, dx, dy, sums);
  fit_column (&field->components[0], x + LANES, y, rows, dx, dy, right);
#pragma unroll
  for (int i = 0; i < ENHANCE_SUMS; i++)
    sums[i] = sum_columns (sums[i] + right[i]);
  if (turn.writes)
    field->fits[turn.index] = enhance_fit (field, sums, dx, dy);
}

ENHANCE_DENOISE_KERNEL (vote, ENHANCE_DENOISE_THREADS)
{
  const EnhanceField *field = &argument.frame.field;
  int index = blockIdx.x * ENHANCE_DENOISE_THREADS + threadIdx.x;

  if (index < field->blocks_x * field->blocks_y)
    field->vectors[index] = enhance_vote (field, index % field->blocks_x, index / field->blocks_x);
}
