/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/predict.h"
#include "cpu/denoise/passes.h"

#define STRIP 256 /* samples across what is predicted at once */
#define REACH (ENHANCE_MACROBLOCK + ENHANCE_TAPS - 1)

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

/* Writes the prediction of @macroblock to @to, whose stride is STRIP. */
ENHANCE_INLINE void
move_macroblock (
    const EnhanceSheet *past, EnhanceRect macroblock, EnhanceShift shift, float *restrict to)
{
  float spare[REACH * REACH];
  alignas (64) float across[REACH * ENHANCE_MACROBLOCK];
  EnhanceRect area = { macroblock.x + shift.x, macroblock.y + shift.y, macroblock.width,
    macroblock.height };

  if (shift.phase_x == 0 && shift.phase_y == 0) {
    EnhanceWindow from = enhance_window (past, area, spare);

    for (ptrdiff_t y = 0; y < macroblock.height; y++)
      memcpy (
          to + y * STRIP, from.data + y * from.stride, (size_t) macroblock.width * sizeof (float));
    return;
  }
  area = (EnhanceRect){ area.x - ENHANCE_TAPS_BEFORE, area.y - ENHANCE_TAPS_BEFORE,
    area.width + ENHANCE_TAPS - 1, area.height + ENHANCE_TAPS - 1 };
  filter_rows (enhance_window (past, area, spare), 1, shift.phase_x, macroblock.width, area.height,
      across, macroblock.width);
  filter_rows ((EnhanceWindow){ across, macroblock.width }, macroblock.width, shift.phase_y,
      macroblock.width, macroblock.height, to, STRIP);
}

static void
predict_macroblock (const EnhanceComponent *component, EnhanceRect macroblock,
    EnhanceMotionVector vector, float *to)
{
  EnhanceShift shift = enhance_shift (component, vector);
  EnhanceSheet relative_variance = component->relative_variance;

  if (macroblock.x % ENHANCE_LINE == 0) {
    enhance_prefetch_column (
        &component->now.scales[0], macroblock.x, macroblock.y, macroblock.height);
    enhance_prefetch_column (&component->past.scales[0], macroblock.x + shift.x + ENHANCE_AHEAD,
        macroblock.y + shift.y + ENHANCE_TAPS / 2, macroblock.height);
  }
  /* Only a constant width vectorises well. */
  if (macroblock.width == ENHANCE_MACROBLOCK)
    move_macroblock (&component->past.scales[0],
        (EnhanceRect){ macroblock.x, macroblock.y, ENHANCE_MACROBLOCK, macroblock.height }, shift,
        to);
  else
    move_macroblock (&component->past.scales[0],
        (EnhanceRect){ macroblock.x, macroblock.y, ENHANCE_MACROBLOCK / 2, macroblock.height },
        shift, to);
  for (int y = macroblock.y / ENHANCE_CELL; y < (macroblock.y + macroblock.height) / ENHANCE_CELL;
      y++)
    for (int x = macroblock.x / ENHANCE_CELL; x < (macroblock.x + macroblock.width) / ENHANCE_CELL;
        x++)
      component->cells.relative_variance[y * relative_variance.stride + x] =
          enhance_carry_variance (&relative_variance, shift, x, y);
}

/* Turns the prediction of @area, in @strip, into its residual, and stores that. */
static void
subtract_strip (const EnhanceComponent *component, EnhanceRect area, float *strip)
{
  EnhanceCells cells = component->cells;

  for (ptrdiff_t y = 0; y < area.height; y++) {
    ptrdiff_t at = (area.y + y) * component->now.scales[0].stride + area.x;
    const float *now = component->now.scales[0].data + at;
    EnhanceBfloat16 *residual = component->residual + at;
    float *row = strip + y * STRIP;

#pragma omp simd
    for (int x = 0; x < area.width; x++) {
      row[x] = now[x] - row[x];
      residual[x] = enhance_to_bfloat16 (row[x]);
    }
  }
  for (ptrdiff_t y = 0; y < area.height; y += ENHANCE_CELL) {
    ptrdiff_t at =
        (area.y + y) / ENHANCE_CELL * component->relative_variance.stride + area.x / ENHANCE_CELL;

#pragma GCC ivdep
    for (ptrdiff_t x = 0; x < area.width / ENHANCE_CELL; x++)
      enhance_cells_set (
          &cells, at + x, enhance_cell_spectrum (strip + y * STRIP + x * ENHANCE_CELL, STRIP));
  }
}

void
enhance_denoise_predict (const EnhanceDenoiseFrame *frame, int c, int y)
{
  const EnhanceComponent *component = &frame->components[c];
  const EnhanceMotionVector *vector = frame->vectors +
      (ptrdiff_t) y * (frame->components[0].now.scales[0].width / ENHANCE_MACROBLOCK);
  int width = ENHANCE_MACROBLOCK >> component->now.sub_x,
      height = ENHANCE_MACROBLOCK >> component->now.sub_y;
  alignas (64) float strip[ENHANCE_MACROBLOCK * STRIP];

  for (int left = 0; left < component->now.scales[0].width; left += STRIP) {
    EnhanceRect area = { left, y * height,
      enhance_min (component->now.scales[0].width - left, STRIP), height };

    for (int x = 0; x < area.width; x += width)
      predict_macroblock (
          component, (EnhanceRect){ left + x, area.y, width, height }, *vector++, strip + x);
    subtract_strip (component, area, strip);
  }
}
