/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/blend.h"
#include "cpu/denoise/passes.h"

#define CELLS 512 /* cells across what is blended at once */

/* A run of cells. It has copies of what is the same all over, which no store can then change. */
typedef struct {
  EnhanceCells cells;
  EnhanceScales scales;
  EnhanceNoise noise;
  EnhanceNoiseTables tables;
  float *relative_variance; /* the row's */
  float measured[CELLS], fresh[CELLS], lasting[CELLS];
  float kept[CELLS], drift[CELLS];
} Weights;

ENHANCE_INLINE EnhanceCellNoise
noise_of (const Weights *weights, int i)
{
  return (EnhanceCellNoise){ weights->measured[i], weights->fresh[i], weights->lasting[i] };
}

/* These take cells @left to @right of row @y. */
static void
look_up_noise (
    const EnhanceDenoiseFrame *frame, int c, int left, int right, int y, Weights *weights)
{
  const EnhanceComponent *component = &frame->components[c];
  EnhanceSectorRow sectors = enhance_sector_row (component, y);
  float black = (float) enhance_picture_black (&frame->in), light[CELLS];

  for (int x = left; x < right; x++)
    light[x - left] = enhance_cell_brightness (&frame->components[0].now, &component->now, x, y);
#pragma GCC ivdep
  for (int i = 0; i < right - left; i++) {
    EnhanceCellNoise cell = enhance_cell_noise (
        &weights->noise, &weights->tables, &sectors, left + i, light[i] - black);

    weights->measured[i] = cell.measured;
    weights->fresh[i] = cell.fresh;
    weights->lasting[i] = cell.lasting;
  }
}

static void
write_variances (
    const EnhanceComponent *component, int left, int right, int y, const Weights *weights)
{
  ENHANCE_UNROLL
  for (int level = 0; level < ENHANCE_DENOISE_LEVELS; level++) {
    float *variances = enhance_sheet_row (&component->variances[level], y) + left;
    const float *relative_variance = weights->relative_variance + left;

#pragma GCC ivdep
    for (int i = 0; i < right - left; i++)
      variances[i] = enhance_average_variances (
          &weights->noise, &weights->tables, noise_of (weights, i), relative_variance[i], level);
  }
}

ENHANCE_INLINE void
weigh_cell (Weights *weights, EnhanceAround around, int left)
{
  int x = around.columns[1];
  EnhanceBlend blend = enhance_weigh (enhance_evidence (&weights->cells, around), weights->scales,
      &weights->noise, &weights->tables, noise_of (weights, x - left));

  weights->kept[x - left] = blend.kept;
  weights->drift[x - left] = blend.drift;
  weights->relative_variance[x] = blend.relative_variance;
}

ENHANCE_INLINE void
blend_cells (const EnhanceComponent *component, int left, int right, int y, Weights *weights)
{
  int last = component->relative_variance.width - 1, end = enhance_min (right, last);
  EnhanceAround first = enhance_around (&component->relative_variance, 0, y);
  float kept[CELLS * ENHANCE_CELL], drift[CELLS * ENHANCE_CELL];

  if (left == 0)
    weigh_cell (weights, first, left);
#pragma GCC ivdep
  for (int x = enhance_max (left, 1); x < end; x++)
    weigh_cell (weights,
        (EnhanceAround){ { first.rows[0], first.rows[1], first.rows[2] }, { x - 1, x, x + 1 } },
        left);
  if (right > last)
    weigh_cell (weights, enhance_around (&component->relative_variance, last, y), left);

  for (int x = 0; x < right - left; x++)
    for (int i = 0; i < ENHANCE_CELL; i++) {
      kept[x * ENHANCE_CELL + i] = weights->kept[x];
      drift[x * ENHANCE_CELL + i] = weights->drift[x];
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
  Weights weights;

  weights.cells = component->cells;
  weights.scales = component->decision->scales;
  weights.noise = *component->noise;
  weights.tables = component->inferred->tables;
  for (int row = y * rows; row < (y + 1) * rows; row++) {
    weights.relative_variance = enhance_sheet_row (&component->relative_variance, row);
    for (int left = 0; left < width; left += CELLS) {
      int right = enhance_min (left + CELLS, width);

      look_up_noise (frame, c, left, right, row, &weights);
      if (frame->has_past && !component->noise->cut) {
        blend_cells (component, left, right, row, &weights);
      } else {
        for (int x = left; x < right; x++)
          weights.relative_variance[x] = 1;
      }
      write_variances (component, left, right, row, &weights);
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
