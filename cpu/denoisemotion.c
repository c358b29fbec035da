/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoisemotion.h"
#include "cpu/denoise.h"

/* Compilers do not find these short vectors by themselves. */
typedef float Row __attribute__ ((vector_size (ENHANCE_TARGET * sizeof (float)), aligned (4)));
typedef float HalfRow __attribute__ ((vector_size (sizeof (Row) / 2), aligned (4)));

struct EnhanceTarget {
  Row rows[ENHANCE_TARGET];
  EnhanceSheet past;
  EnhanceRect area;
  int last_dx, last_dy; /* most guesses are the same as the one before */
  float last_error;
};

ENHANCE_INLINE float
sum_row (const Row *row)
{
  HalfRow half = __builtin_shufflevector (*row, *row, 0, 1, 2, 3) +
      __builtin_shufflevector (*row, *row, 4, 5, 6, 7);

  half += __builtin_shufflevector (half, half, 2, 3, 2, 3);
  return half[0] + half[1];
}

ENHANCE_INLINE float
error_at (const EnhanceTarget *target, const float *past, ptrdiff_t stride)
{
  Row sums = {};

  ENHANCE_UNROLL
  for (int y = 0; y < ENHANCE_TARGET; y++) {
    Row difference = target->rows[y] - *(const Row *) (past + y * stride);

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

ENHANCE_INLINE EnhanceVector
search_target (const EnhanceDenoiseFrame *frame, int scale, int x, int y)
{
  const EnhanceComponent *luma = &frame->field.components[0];
  float spare[ENHANCE_TARGET * ENHANCE_TARGET];
  EnhanceTarget target;

  target.last_dx = target.last_dy = INT32_MAX;
  target.last_error = 0;
  target.past = luma->past[scale];
  target.area =
      (EnhanceRect){ x * ENHANCE_TARGET, y * ENHANCE_TARGET, ENHANCE_TARGET, ENHANCE_TARGET };

  EnhanceWindow now = enhance_window (&luma->now[scale], target.area, spare);

  for (int row = 0; row < ENHANCE_TARGET; row++)
    target.rows[row] = *(const Row *) (now.data + row * now.stride);

  EnhanceSearch search = enhance_search_begin (frame, &target, scale, x, y);
  EnhanceSearch start = search;

  for (int i = 0; scale == ENHANCE_SCALES - 1 && i < ENHANCE_SCAN * ENHANCE_SCAN; i++)
    enhance_search_scan (&search, start.x, start.y, i);
  return enhance_search_end (&search);
}

static EnhanceFit
fit_block (const EnhanceDenoiseFrame *frame, int x, int y, EnhanceVector guess)
{
  enum {
    SIDE = ENHANCE_BLOCK + 2
  };
  const EnhanceComponent *luma = &frame->field.components[0];
  int dx = enhance_nearest (guess.x), dy = enhance_nearest (guess.y);
  int left = x * ENHANCE_BLOCK, top = y * ENHANCE_BLOCK, rows = enhance_fit_rows (frame, y);
  float spare[2][SIDE * SIDE], columns[ENHANCE_SUMS][ENHANCE_BLOCK] = {}, sums[ENHANCE_SUMS];
  EnhanceWindow now =
      enhance_window (&luma->now[0], (EnhanceRect){ left, top, SIDE - 1, SIDE - 1 }, spare[0]);
  EnhanceWindow past = enhance_window (
      &luma->past[0], (EnhanceRect){ left + dx - 1, top + dy - 1, SIDE, SIDE }, spare[1]);

  enhance_prefetch_column (&luma->now[0], left + ENHANCE_AHEAD, top, SIDE - 1);
  enhance_prefetch_column (&luma->past[0], left + dx + ENHANCE_AHEAD, top + dy - 1, SIDE);
  for (int row = 0; row < rows; row++) {
    const float *n = now.data + row * now.stride, *p = past.data + (row + 1) * past.stride + 1;

#pragma omp simd
    for (int i = 0; i < ENHANCE_BLOCK; i++)
      enhance_fit_add (&columns[0][0] + i, ENHANCE_BLOCK,
          (EnhanceCross){ n[i], n[i + 1], n[i + now.stride] },
          (EnhanceCross){ p[i], p[i + 1], p[i + past.stride], p[i - 1], p[i - past.stride] });
  }
  for (int i = 0; i < ENHANCE_SUMS; i++) {
    Row row = *(const Row *) columns[i] + *(const Row *) (columns[i] + ENHANCE_TARGET);

    sums[i] = sum_row (&row);
  }
  return enhance_fit (&frame->field, sums, dx, dy);
}

ENHANCE_INLINE void
search_row (const EnhanceDenoiseFrame *frame, int scale, int y)
{
  const EnhanceField *field = &frame->field;
  int columns = enhance_targets_along (field->blocks_x, scale);

  for (int x = 0; x < columns; x++) {
    EnhanceVector guess = search_target (frame, scale, x, y);

    if (scale > 1)
      field->guesses[scale][y * columns + x] = guess;
    else
      field->fits[y * columns + x].vector = guess;
  }
}

void
enhance_denoise_search (const EnhanceDenoiseFrame *frame, int scale, int y)
{
  if (scale == 3) {
    search_row (frame, 3, y);
  } else if (scale == 2) {
    search_row (frame, 2, y);
  } else {
    EnhanceFit *fits = frame->field.fits + (ptrdiff_t) y * frame->field.blocks_x;

    search_row (frame, 1, y);
    for (int x = 0; x < frame->field.blocks_x; x++)
      fits[x] = fit_block (frame, x, y, fits[x].vector);
  }
}

void
enhance_denoise_vote (const EnhanceField *field, int y)
{
  for (int x = 0; x < field->blocks_x; x++)
    field->vectors[y * field->blocks_x + x] = enhance_vote (field, x, y);
}
