/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A group of 8 lanes matches a target, a column each. */
#include "core/analysis/search.h"
#include "cuda/analysis/cells.cuh"

#define LANES ENHANCE_TARGET
#define GROUPS (ENHANCE_SHEET_THREADS / LANES)

struct EnhanceTarget {
  float column[1][ENHANCE_TARGET];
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

/* Loads COLUMNS x ROWS samples from (@x, @y), repeating the edges. */
template <int COLUMNS, int ROWS>
ENHANCE_INLINE void
load_area (const EnhanceSheet *sheet, int x, int y, float (&samples)[COLUMNS][ROWS])
{
  if (x >= 0 && y >= 0 && x + COLUMNS <= sheet->width && y + ROWS <= sheet->height) {
    int corner = y * sheet->stride + x;

#pragma unroll
    for (int i = 0; i < COLUMNS * ROWS; i++)
      samples[i % COLUMNS][i / COLUMNS] =
          (sheet->data + (corner + i / COLUMNS * sheet->stride))[i % COLUMNS];
    return;
  }
#pragma unroll
  for (int i = 0; i < COLUMNS * ROWS; i++)
    samples[i % COLUMNS][i / COLUMNS] =
        sheet->data[enhance_clamp (y + i / COLUMNS, 0, sheet->height - 1) * sheet->stride +
            enhance_clamp (x + i % COLUMNS, 0, sheet->width - 1)];
}

ENHANCE_INLINE float
error_of (const EnhanceTarget *target, const float *past)
{
  float first = target->column[0][0] - past[0], sum = first * first;

#pragma unroll
  for (int row = 1; row < ENHANCE_TARGET; row++) {
    float difference = target->column[0][row] - past[row];

    sum += difference * difference;
  }
  return sum_columns (sum);
}

/* Without a branch, so that the loads of several guesses can be in flight at once. */
ENHANCE_INLINE float
enhance_target_error (EnhanceTarget *target, int dx, int dy)
{
  const EnhanceSheet *sheet = &target->past;
  int column = enhance_clamp (target->x + dx, 0, sheet->width - 1);
  float past[ENHANCE_TARGET];

#pragma unroll
  for (int row = 0; row < ENHANCE_TARGET; row++)
    past[row] = sheet->data[column +
        enhance_clamp (target->y + dy + row, 0, sheet->height - 1) * sheet->stride];
  return error_of (target, past);
}

ENHANCE_INLINE void
enhance_target_errors (EnhanceTarget *target, int dx, int dy, float *errors)
{
  float past[3][ENHANCE_TARGET + 2];

  load_area (&target->past, target->x + dx - 1, target->y + dy - 1, past);
#pragma unroll
  for (int i = 0; i < 9; i++)
    errors[i] = error_of (target, past[i % 3] + i / 3);
}

ENHANCE_INLINE bool
enhance_target_any (bool condition)
{
  return __any_sync (~0u, condition);
}

ENHANCE_INLINE EnhanceTarget
load_target (const EnhanceMotion *motion, int scale, int x, int y)
{
  EnhanceTarget target = { {}, motion->past.scales[scale],
    x * ENHANCE_TARGET + (int) threadIdx.x % LANES, y * ENHANCE_TARGET };

  load_area (&motion->now.scales[scale], target.x, target.y, target.column);
  return target;
}

/* A block shares out the scan of one target. */
KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS)
    search_eighth (const __grid_constant__ EnhanceMotion argument)
{
  enhance_take_turn ();
  static_assert (GROUPS == ENHANCE_SCAN * ENHANCE_SCAN, "a square for each group");
  __shared__ EnhanceSearch found[GROUPS];
  const EnhanceMotion *motion = &argument;
  int columns = enhance_targets_along (motion->macroblocks_x, 3), group = threadIdx.x / LANES;
  int x = blockIdx.x % columns, y = blockIdx.x / columns;
  EnhanceTarget target = load_target (motion, 3, x, y);
  EnhanceSearch search = enhance_search_begin (&argument, &target, 3, x, y);

  enhance_search_scan (&search, search.x, search.y, group);
  if (threadIdx.x % LANES == 0) {
    found[group].x = search.x;
    found[group].y = search.y;
    found[group].cost = search.cost;
  }
  __syncthreads ();
  if (threadIdx.x >= 32)
    return;

  int best = 0;

  for (int other = 1; other < GROUPS; other++)
    best = found[other].cost < found[best].cost ? other : best;
  search.x = found[best].x;
  search.y = found[best].y;
  search.cost = found[best].cost;

  EnhanceMotionVector guess = enhance_search_end (&search);

  if (threadIdx.x == 0)
    motion->guesses[3][blockIdx.x] = guess;
}

typedef struct {
  int index, x, y;
  bool writes;
} Turn;

/* Spare groups repeat the last target, so that whole warps reach every shuffle. */
ENHANCE_INLINE Turn
take_turn (const EnhanceMotion *motion, int scale)
{
  int columns = enhance_targets_along (motion->macroblocks_x, scale);
  int count = columns * enhance_targets_along (motion->macroblocks_y, scale);
  int group = blockIdx.x * GROUPS + threadIdx.x / LANES, index = min (group, count - 1);

  return { index, index % columns, index / columns, group < count && threadIdx.x % LANES == 0 };
}

ENHANCE_INLINE EnhanceMotionVector
search_near_parents (const EnhanceMotion *motion, int scale, Turn turn)
{
  EnhanceTarget target = load_target (motion, scale, turn.x, turn.y);
  EnhanceSearch search = enhance_search_begin (motion, &target, scale, turn.x, turn.y);

  return enhance_search_end (&search);
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS)
    search_quarter (const __grid_constant__ EnhanceMotion argument)
{
  enhance_take_turn ();
  Turn turn = take_turn (&argument, 2);
  EnhanceMotionVector guess = search_near_parents (&argument, 2, turn);

  if (turn.writes)
    argument.guesses[2][turn.index] = guess;
}

/* Half a macroblock's column at a time keeps the registers few. */
ENHANCE_INLINE void
fit_column (const EnhanceMotion *motion, int x, int y, int rows, int dx, int dy, float *sums)
{
  constexpr int ROWS = ENHANCE_MACROBLOCK / 2;

#pragma unroll 1
  for (int top = 0; top < rows; top += ROWS) {
    float now[2][ROWS + 1], past[3][ROWS + 2];

    load_area (&motion->now.scales[0], x, y + top, now);
    load_area (&motion->past.scales[0], x + dx - 1, y + top + dy - 1, past);
#pragma unroll
    for (int i = 0; i < ROWS; i++)
      if (top + i < rows)
        enhance_fit_add (sums, 1, { now[0][i], now[1][i], now[0][i + 1] },
            { past[1][i + 1], past[2][i + 1], past[1][i + 2], past[0][i + 1], past[1][i] });
  }
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS, 4)
    search_half (const __grid_constant__ EnhanceMotion argument)
{
  enhance_take_turn ();
  const EnhanceMotion *motion = &argument;
  Turn turn = take_turn (motion, 1);
  EnhanceMotionVector guess = search_near_parents (&argument, 1, turn);
  int dx = enhance_nearest (guess.x), dy = enhance_nearest (guess.y);
  int x = turn.x * ENHANCE_MACROBLOCK + threadIdx.x % LANES, y = turn.y * ENHANCE_MACROBLOCK;
  int rows = enhance_fit_rows (&argument, turn.y);
  float sums[ENHANCE_SUMS] = {}, right[ENHANCE_SUMS] = {};

  fit_column (motion, x, y, rows, dx, dy, sums);
  fit_column (motion, x + LANES, y, rows, dx, dy, right);
#pragma unroll
  for (int i = 0; i < ENHANCE_SUMS; i++)
    sums[i] = sum_columns (sums[i] + right[i]);
  if (turn.writes)
    motion->fits[turn.index] = enhance_fit (motion, sums, dx, dy);
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS) vote (const __grid_constant__ EnhanceMotion argument)
{
  enhance_take_turn ();
  const EnhanceMotion *motion = &argument;
  int index = blockIdx.x * ENHANCE_SHEET_THREADS + threadIdx.x;

  if (index < motion->macroblocks_x * motion->macroblocks_y)
    motion->vectors[index] =
        enhance_vote (motion, index % motion->macroblocks_x, index / motion->macroblocks_x);
}
