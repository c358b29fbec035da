/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoisemotion.h"
#include "cpu/denoise.h"

/* Compilers do not find these short vectors by themselves. */
typedef float Row __attribute__ ((vector_size (ENHANCE_TARGET * sizeof (float)), aligned (4)));
typedef float HalfRow __attribute__ ((vector_size (sizeof (Row) / 2), aligned (4)));

struct EnhanceTarget {
  Row rows[ENHANCE_TARGET];
  EnhanceSheet past;
  EnhanceArea area;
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
enhance_target_error (const EnhanceTarget *target, int dx, int dy)
{
  float spare[ENHANCE_TARGET * ENHANCE_TARGET];
  EnhanceArea area = { target->area.x + dx, target->area.y + dy, ENHANCE_TARGET, ENHANCE_TARGET };
  EnhanceWindow past = enhance_window (&target->past, area, spare);
  Row sums = { 0 };

  ENHANCE_UNROLL
  for (int y = 0; y < ENHANCE_TARGET; y++) {
    Row difference = target->rows[y] - *(const Row *) (past.data + y * past.stride);

    sums += difference * difference;
  }
  return sum_row (&sums);
}

ENHANCE_INLINE EnhanceVector
search_target (const EnhanceDenoiseFrame *frame, int scale, int x, int y)
{
  const EnhanceComponent *luma = &frame->field.components[0];
  float spare[ENHANCE_TARGET * ENHANCE_TARGET];
  EnhanceTarget target;

  target.past = luma->past[scale];
  target.area =
      (EnhanceArea){ x * ENHANCE_TARGET, y * ENHANCE_TARGET, ENHANCE_TARGET, ENHANCE_TARGET };

  EnhanceWindow now = enhance_window (&luma->now[scale], target.area, spare);

  for (int row = 0; row < ENHANCE_TARGET; row++)
    target.rows[row] = *(const Row *) (now.data + row * now.stride);

  EnhanceSearch search = enhance_search_begin (frame, &target, scale, x, y);

  enhance_search_scan (&search, scale == ENHANCE_SCALES - 1 ? ENHANCE_SCAN_RADIUS : 1, 0, 1);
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
  float spare[2][SIDE * SIDE], columns[ENHANCE_SUMS][ENHANCE_BLOCK] = { 0 }, sums[ENHANCE_SUMS];
  EnhanceWindow now =
      enhance_window (&luma->now[0], (EnhanceArea){ left, top, SIDE - 1, SIDE - 1 }, spare[0]);
  EnhanceWindow past = enhance_window (
      &luma->past[0], (EnhanceArea){ left + dx - 1, top + dy - 1, SIDE, SIDE }, spare[1]);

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
