/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoisetemporal.h"
#include "cpu/denoise.h"

#define STRIP 256 /* samples across what is predicted at once */
#define CELLS 512 /* cells across what is blended at once */
#define REACH (ENHANCE_BLOCK + ENHANCE_TAPS - 1)

ENHANCE_INLINE void
filter_rows (EnhanceWindow from, ptrdiff_t step, int phase, int width, int rows, float *restrict to,
    ptrdiff_t stride)
{
  float taps[ENHANCE_TAPS];

  enhance_taps (phase, taps);
  for (int y = 0; y < rows; y++) {
#pragma omp simd
    for (int x = 0; x < width; x++)
      to[y * stride + x] = enhance_interpolate (taps, from.data + y * from.stride + x, step);
  }
}

/* Writes the prediction of @block to @to, whose stride is STRIP. */
ENHANCE_INLINE void
move_block (const EnhanceSheet *past, EnhanceRect block, EnhanceShift shift, float *restrict to)
{
  float spare[REACH * REACH];
  alignas (64) float across[REACH * ENHANCE_BLOCK];
  EnhanceRect area = { block.x + shift.x, block.y + shift.y, block.width, block.height };

  if (shift.phase_x == 0 && shift.phase_y == 0) {
    EnhanceWindow from = enhance_window (past, area, spare);

    for (ptrdiff_t y = 0; y < block.height; y++)
      memcpy (to + y * STRIP, from.data + y * from.stride, (size_t) block.width * sizeof (float));
    return;
  }
  area = (EnhanceRect){ area.x - ENHANCE_TAPS_BEFORE, area.y - ENHANCE_TAPS_BEFORE,
    area.width + ENHANCE_TAPS - 1, area.height + ENHANCE_TAPS - 1 };
  filter_rows (enhance_window (past, area, spare), 1, shift.phase_x, block.width, area.height,
      across, block.width);
  filter_rows ((EnhanceWindow){ across, block.width }, block.width, shift.phase_y, block.width,
      block.height, to, STRIP);
}

static void
predict_block (
    const EnhanceComponent *component, EnhanceRect block, EnhanceVector vector, float *to)
{
  EnhanceShift shift = enhance_shift (component, vector);
  EnhanceSheet doubt = component->doubt;

  if (block.x % ENHANCE_LINE == 0) {
    enhance_prefetch_column (&component->now[0], block.x, block.y, block.height);
    enhance_prefetch_column (&component->past[0], block.x + shift.x + ENHANCE_AHEAD,
        block.y + shift.y + ENHANCE_TAPS / 2, block.height);
  }
  /* Only a constant width vectorises well. */
  if (block.width == ENHANCE_BLOCK)
    move_block (&component->past[0], (EnhanceRect){ block.x, block.y, ENHANCE_BLOCK, block.height },
        shift, to);
  else
    move_block (&component->past[0],
        (EnhanceRect){ block.x, block.y, ENHANCE_BLOCK / 2, block.height }, shift, to);
  for (int y = block.y / ENHANCE_CELL; y < (block.y + block.height) / ENHANCE_CELL; y++)
    for (int x = block.x / ENHANCE_CELL; x < (block.x + block.width) / ENHANCE_CELL; x++)
      component->cells.doubt[y * doubt.stride + x] = enhance_carry_doubt (&doubt, shift, x, y);
}

/* Turns the prediction of @area, in @strip, into its residual, and stores that. */
static void
subtract_strip (const EnhanceComponent *component, EnhanceRect area, float *strip)
{
  EnhanceCells cells = component->cells;

  for (ptrdiff_t y = 0; y < area.height; y++) {
    ptrdiff_t at = (area.y + y) * component->now[0].stride + area.x;
    const float *now = component->now[0].data + at;
    EnhanceBrief *residual = component->residual + at;
    float *row = strip + y * STRIP;

#pragma omp simd
    for (int x = 0; x < area.width; x++) {
      row[x] = now[x] - row[x];
      residual[x] = enhance_to_brief (row[x]);
    }
  }
  for (ptrdiff_t y = 0; y < area.height; y += ENHANCE_CELL) {
    ptrdiff_t at = (area.y + y) / ENHANCE_CELL * component->doubt.stride + area.x / ENHANCE_CELL;

#pragma GCC ivdep
    for (ptrdiff_t x = 0; x < area.width / ENHANCE_CELL; x++)
      enhance_cells_set (
          &cells, at + x, enhance_cell_spectrum (strip + y * STRIP + x * ENHANCE_CELL, STRIP));
  }
}

void
enhance_denoise_predict (const EnhanceField *field, int c, int y)
{
  const EnhanceComponent *component = &field->components[c];
  const EnhanceVector *vector = field->vectors + (ptrdiff_t) y * field->blocks_x;
  int width = ENHANCE_BLOCK >> component->sub_x, height = ENHANCE_BLOCK >> component->sub_y;
  alignas (64) float strip[ENHANCE_BLOCK * STRIP];

  for (int left = 0; left < component->now[0].width; left += STRIP) {
    EnhanceRect area = { left, y * height, enhance_min (component->now[0].width - left, STRIP),
      height };

    for (int x = 0; x < area.width; x += width)
      predict_block (
          component, (EnhanceRect){ left + x, area.y, width, height }, *vector++, strip + x);
    subtract_strip (component, area, strip);
  }
}

/* Sets the cells' variances to those of a single frame. */
static void
look_up_noise (const EnhanceDenoiseFrame *frame, int c, int y)
{
  const EnhanceComponent *component = &frame->field.components[c];
  EnhanceNoise noise = *component->noise;
  float black = (float) enhance_picture_black (&frame->in);
  float *restrict variance = enhance_sheet_row (&component->variance, y);
  int width = component->variance.width;

  for (int x = 0; x < width; x++)
    variance[x] = enhance_cell_brightness (&frame->field, c, x, y);
#pragma GCC ivdep
  for (int x = 0; x < width; x++)
    variance[x] = enhance_noise_at (&noise, black, variance[x]);
}

typedef struct {
  EnhanceCells cells;
  EnhanceScales scales;
  float *variance, *doubt; /* the row's */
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
  weights->doubt[x] = blend.doubt;
  weights->variance[x] *= blend.doubt;
}

/* Cells @left to @right of row @y. */
static void
blend_cells (const EnhanceDenoiseFrame *frame, int c, int left, int right, int y)
{
  const EnhanceComponent *component = &frame->field.components[c];
  int last = component->doubt.width - 1, end = enhance_min (right, last);
  EnhanceAround first = enhance_around (&component->doubt, 0, y);
  float kept[CELLS * ENHANCE_CELL], drift[CELLS * ENHANCE_CELL];
  Weights weights;

  weights.cells = component->cells;
  weights.scales = component->noise->scales;
  weights.variance = enhance_sheet_row (&component->variance, y);
  weights.doubt = enhance_sheet_row (&component->doubt, y);
  if (left == 0)
    weigh_cell (&weights, first, left);
#pragma GCC ivdep
  for (int x = enhance_max (left, 1); x < end; x++)
    weigh_cell (&weights,
        (EnhanceAround){ { first.rows[0], first.rows[1], first.rows[2] }, { x - 1, x, x + 1 } },
        left);
  if (right > last)
    weigh_cell (&weights, enhance_around (&component->doubt, last, y), left);

  for (int x = 0; x < right - left; x++)
    for (int i = 0; i < ENHANCE_CELL; i++) {
      kept[x * ENHANCE_CELL + i] = weights.kept[x];
      drift[x * ENHANCE_CELL + i] = weights.drift[x];
    }
  for (int row = 0; row < ENHANCE_CELL; row++) {
    ptrdiff_t at = ((ptrdiff_t) y * ENHANCE_CELL + row) * component->now[0].stride +
        (ptrdiff_t) left * ENHANCE_CELL;
    float *now = component->now[0].data + at;
    const EnhanceBrief *residual = component->residual + at;

#pragma omp simd
    for (int x = 0; x < (right - left) * ENHANCE_CELL; x++)
      now[x] = enhance_blend_sample (now[x], residual[x], kept[x], drift[x]);
  }
}

void
enhance_denoise_blend (const EnhanceDenoiseFrame *frame, int c, int y)
{
  const EnhanceComponent *component = &frame->field.components[c];
  int rows = ENHANCE_BLOCK / ENHANCE_CELL >> component->sub_y, width = component->doubt.width;

  for (int row = y * rows; row < (y + 1) * rows; row++) {
    look_up_noise (frame, c, row);
    if (frame->has_past && !component->noise->cut) {
      for (int x = 0; x < width; x += CELLS)
        blend_cells (frame, c, x, enhance_min (x + CELLS, width), row);
    } else {
      for (int x = 0; x < width; x++)
        enhance_sheet_row (&component->doubt, row)[x] = 1;
    }
    if (frame->has_past) {
      enhance_denoise_halve (&component->now[0], &component->now[1], 2 * row);
      enhance_denoise_halve (&component->now[0], &component->now[1], 2 * row + 1);
      enhance_denoise_halve (&component->now[1], &component->now[2], row);
    }
    if (c == 0 && row % 2)
      enhance_denoise_halve (&component->now[2], &component->past[3], row / 2);
  }
}
