/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define ENHANCE_LANES 8 /* a row of a target */

#include "core/analysis/search.h"
#include "core/base/vector.h"
#include "cpu/analysis/passes.h"

struct EnhanceTarget {
  EnhanceFloats rows[ENHANCE_TARGET];
  EnhanceSheet past;
  EnhanceRect area;
  int last_dx, last_dy; /* most guesses are the same as the one before */
  float last_error;
};

ENHANCE_INLINE float
sum_row (const EnhanceFloats *row)
{
  auto half = __builtin_shufflevector (*row, *row, 0, 1, 2, 3) +
      __builtin_shufflevector (*row, *row, 4, 5, 6, 7);

  half += __builtin_shufflevector (half, half, 2, 3, 2, 3);
  return half[0] + half[1];
}

ENHANCE_INLINE float
error_at (const EnhanceTarget *target, const float *past, ptrdiff_t stride)
{
  EnhanceFloats sums = {};

  ENHANCE_UNROLL
  for (int y = 0; y < ENHANCE_TARGET; y++) {
    EnhanceFloats difference = target->rows[y] - enhance_floats_load (past + y * stride);

    sums += difference * difference;
  }
  return sum_row (&sums);
}

ENHANCE_INLINE float
enhance_target_error (EnhanceTarget *target, int dx, int dy)
{
  if (dx != target->last_dx || dy != target->last_dy) {
    float spare[ENHANCE_TARGET * ENHANCE_TARGET];
    EnhanceRect area = { target->area.x + dx, target->area.y + dy, ENHANCE_TARGET, ENHANCE_TARGET };
    EnhanceWindow past = enhance_window (&target->past, area, spare);

    target->last_dx = dx;
    target->last_dy = dy;
    target->last_error = error_at (target, past.data, past.stride);
  }
  return target->last_error;
}

ENHANCE_INLINE void
enhance_target_errors (EnhanceTarget *target, int dx, int dy, float *errors)
{
  enum {
    SIDE = ENHANCE_TARGET + 2
  };
  float spare[SIDE * SIDE];
  EnhanceRect area = { target->area.x + dx - 1, target->area.y + dy - 1, SIDE, SIDE };
  EnhanceWindow past = enhance_window (&target->past, area, spare);

  ENHANCE_UNROLL
  for (int i = 0; i < 9; i++)
    errors[i % 3 * 3 + i / 3] =
        error_at (target, past.data + i % 3 * past.stride + i / 3, past.stride);
}

ENHANCE_INLINE bool
enhance_target_any (bool condition)
{
  return condition;
}

ENHANCE_INLINE EnhanceMotionVector
search_target (const EnhanceMotion *motion, int scale, int x, int y)
{
  float spare[ENHANCE_TARGET * ENHANCE_TARGET];
  EnhanceTarget target;

  target.last_dx = target.last_dy = INT32_MAX;
  target.last_error = 0;
  target.past = motion->past.scales[scale];
  target.area =
      (EnhanceRect){ x * ENHANCE_TARGET, y * ENHANCE_TARGET, ENHANCE_TARGET, ENHANCE_TARGET };

  EnhanceWindow now = enhance_window (&motion->now.scales[scale], target.area, spare);

  for (int row = 0; row < ENHANCE_TARGET; row++)
    target.rows[row] = enhance_floats_load (now.data + row * now.stride);

  EnhanceSearch search = enhance_search_begin (motion, &target, scale, x, y);
  EnhanceSearch start = search;

  for (int i = 0; scale == ENHANCE_SCALES - 1 && i < ENHANCE_SCAN * ENHANCE_SCAN; i++)
    enhance_search_scan (&search, start.x, start.y, i);
  return enhance_search_end (&search);
}

static EnhanceFit
fit_macroblock (const EnhanceMotion *motion, int x, int y, EnhanceMotionVector guess)
{
  enum {
    SIDE = ENHANCE_MACROBLOCK + 2
  };
  int dx = enhance_nearest (guess.x), dy = enhance_nearest (guess.y);
  int left = x * ENHANCE_MACROBLOCK, top = y * ENHANCE_MACROBLOCK,
      rows = enhance_fit_rows (motion, y);
  float spare[2][SIDE * SIDE], columns[ENHANCE_SUMS][ENHANCE_MACROBLOCK] = {}, sums[ENHANCE_SUMS];
  EnhanceWindow now = enhance_window (
      &motion->now.scales[0], (EnhanceRect){ left, top, SIDE - 1, SIDE - 1 }, spare[0]);
  EnhanceWindow past = enhance_window (
      &motion->past.scales[0], (EnhanceRect){ left + dx - 1, top + dy - 1, SIDE, SIDE }, spare[1]);

  enhance_prefetch_column (&motion->now.scales[0], left + ENHANCE_AHEAD, top, SIDE - 1);
  enhance_prefetch_column (&motion->past.scales[0], left + dx + ENHANCE_AHEAD, top + dy - 1, SIDE);
  for (int row = 0; row < rows; row++) {
    const float *n = now.data + row * now.stride, *p = past.data + (row + 1) * past.stride + 1;

#pragma omp simd
    for (int i = 0; i < ENHANCE_MACROBLOCK; i++)
      enhance_fit_add (&columns[0][0] + i, ENHANCE_MACROBLOCK,
          (EnhanceCross){ n[i], n[i + 1], n[i + now.stride] },
          (EnhanceCross){ p[i], p[i + 1], p[i + past.stride], p[i - 1], p[i - past.stride] });
  }
  for (int i = 0; i < ENHANCE_SUMS; i++) {
    EnhanceFloats row =
        enhance_floats_load (columns[i]) + enhance_floats_load (columns[i] + ENHANCE_TARGET);

    sums[i] = sum_row (&row);
  }
  return enhance_fit (motion, sums, dx, dy);
}

ENHANCE_INLINE void
search_row (const EnhanceMotion *motion, int scale, int y)
{
  int columns = enhance_targets_along (motion->macroblocks_x, scale);

  for (int x = 0; x < columns; x++) {
    EnhanceMotionVector guess = search_target (motion, scale, x, y);

    if (scale > 1)
      motion->guesses[scale][y * columns + x] = guess;
    else
      motion->fits[y * columns + x].vector = guess;
  }
}

void
enhance_motion_search (const EnhanceMotion *motion, int scale)
{
#pragma omp for schedule(dynamic)
  for (int y = 0; y < enhance_targets_along (motion->macroblocks_y, scale); y++) {
    EnhanceFit *fits = motion->fits + (ptrdiff_t) y * motion->macroblocks_x;

    /* Each scale is compiled apart. */
    if (scale == 3)
      search_row (motion, 3, y);
    else if (scale == 2)
      search_row (motion, 2, y);
    else
      search_row (motion, 1, y);
    for (int x = 0; scale == 1 && x < motion->macroblocks_x; x++)
      fits[x] = fit_macroblock (motion, x, y, fits[x].vector);
  }
}

void
enhance_motion_vote (const EnhanceMotion *motion)
{
#pragma omp for
  for (int y = 0; y < motion->macroblocks_y; y++)
    for (int x = 0; x < motion->macroblocks_x; x++)
      motion->vectors[y * motion->macroblocks_x + x] = enhance_vote (motion, x, y);
}
