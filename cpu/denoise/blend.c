/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/blend.h"
#include "cpu/denoise/passes.h"

#define CELLS 512 /* cells across what is blended at once */

/* Sets the cells' variances to those of a single frame. */
static void
look_up_noise (const EnhanceDenoiseFrame *frame, int c, int y)
{
  const EnhanceComponent *component = &frame->components[c];
  EnhanceNoise noise = *component->noise;
  float black = (float) enhance_picture_black (&frame->in);
  float *restrict variance = enhance_sheet_row (&component->variance, y);
  int width = component->variance.width;

  for (int x = 0; x < width; x++)
    variance[x] = enhance_cell_brightness (&frame->components[0].now, &component->now, x, y);
#pragma GCC ivdep
  for (int x = 0; x < width; x++)
    variance[x] = enhance_noise_at (&noise, black, variance[x]);
}

typedef struct {
  EnhanceCells cells;
  EnhanceScales scales;
  float *variance, *relative_variance; /* the row's */
  float kept[CELLS], drift[CELLS];
} Weights;

ENHANCE_INLINE void
weigh_cell (Weights *weights, EnhanceAround around, int left)
{
  int x = around.columns[1];
  EnhanceBlend blend = enhance_weigh (
      enhance_evidence (&weights->cells, around), weights->scales, weights->variance[x]);

  weights->kept[x - left] = blend.kept;
  weights->drift[x - left] = blend.drift;
  weights->relative_variance[x] = blend.relative_variance;
  weights->variance[x] *= blend.relative_variance;
}

/* Cells @left to @right of row @y. */
static void
blend_cells (const EnhanceDenoiseFrame *frame, int c, int left, int right, int y)
{
  const EnhanceComponent *component = &frame->components[c];
  int last = component->relative_variance.width - 1, end = enhance_min (right, last);
  EnhanceAround first = enhance_around (&component->relative_variance, 0, y);
  float kept[CELLS * ENHANCE_CELL], drift[CELLS * ENHANCE_CELL];
  Weights weights;

  weights.cells = component->cells;
  weights.scales = component->decision->scales;
  weights.variance = enhance_sheet_row (&component->variance, y);
  weights.relative_variance = enhance_sheet_row (&component->relative_variance, y);
  if (left == 0)
    weigh_cell (&weights, first, left);
#pragma GCC ivdep
  for (int x = enhance_max (left, 1); x < end; x++)
    weigh_cell (&weights,
        (EnhanceAround){ { first.rows[0], first.rows[1], first.rows[2] }, { x - 1, x, x + 1 } },
        left);
  if (right > last)
    weigh_cell (&weights, enhance_around (&component->relative_variance, last, y), left);

  for (int x = 0; x < right - left; x++)
    for (int i = 0; i < ENHANCE_CELL; i++) {
      kept[x * ENHANCE_CELL + i] = weights.kept[x];
      drift[x * ENHANCE_CELL + i] = weights.drift[x];
    }
  for (int row = 0; row < ENHANCE_CELL; row++) {
    ptrdiff_t at = ((ptrdiff_t) y * ENHANCE_CELL + row) * component->now.scales[0].stride +
        (ptrdiff_t) left * ENHANCE_CELL;
    float *now = component->now.scales[0].data + at;
    const EnhanceBfloat16 *residual = component->residual + at;

#pragma omp simd
    for (int x = 0; x < (right - left) * ENHANCE_CELL; x++)
      now[x] = enhance_blend_sample (now[x], residual[x], kept[x], drift[x]);
  }
}

void
enhance_denoise_blend (const EnhanceDenoiseFrame *frame, int c, int y)
{
  const EnhanceComponent *component = &frame->components[c];
  int rows = ENHANCE_MACROBLOCK / ENHANCE_CELL >> component->now.sub_y,
      width = component->relative_variance.width;

  for (int row = y * rows; row < (y + 1) * rows; row++) {
    look_up_noise (frame, c, row);
    if (frame->has_past && !component->noise->cut) {
      for (int x = 0; x < width; x += CELLS)
        blend_cells (frame, c, x, enhance_min (x + CELLS, width), row);
    } else {
      for (int x = 0; x < width; x++)
        enhance_sheet_row (&component->relative_variance, row)[x] = 1;
    }
    if (frame->has_past) {
      enhance_sheet_halve (&component->now.scales[0], &component->now.scales[1], 2 * row);
      enhance_sheet_halve (&component->now.scales[0], &component->now.scales[1], 2 * row + 1);
      enhance_sheet_halve (&component->now.scales[1], &component->now.scales[2], row);
    }
    if (c == 0 && row % 2)
      enhance_sheet_halve (&component->now.scales[2], &component->past.scales[3], row / 2);
  }
}
