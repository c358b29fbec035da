/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Predicts a frame by moving the running average along the motion, and describes the residual. */
#pragma once

#include "core/denoise/state.h"

#define ENHANCE_SUBPIXELS 16
#define ENHANCE_TAPS 6
#define ENHANCE_TAPS_BEFORE 2

/* A vector in one component's samples. */
typedef struct {
  int x, y;
  int phase_x, phase_y; /* and so many ENHANCE_SUBPIXELS more */
} EnhanceShift;

ENHANCE_INLINE EnhanceShift
enhance_shift (const EnhanceComponent *component, EnhanceMotionVector vector)
{
  int x = enhance_nearest (vector.x * (float) (ENHANCE_SUBPIXELS >> component->now.sub_x));
  int y = enhance_nearest (vector.y * (float) (ENHANCE_SUBPIXELS >> component->now.sub_y));

  return (EnhanceShift) { x >> 4, y >> 4, x & 15, y & 15 };
}

/* Lanczos's three-lobed window. A softer filter would blur the average a little more each frame. */
ENHANCE_INLINE void
enhance_taps (int phase, float *taps)
{
  static const float table[ENHANCE_SUBPIXELS][ENHANCE_TAPS] = {
    { 0, 0, 256, 0, 0, 0 },
    { 3, -12, 254, 14, -3, 0 },
    { 5, -22, 249, 31, -8, 1 },
    { 7, -29, 240, 49, -12, 1 },
    { 8, -34, 228, 69, -17, 2 },
    { 8, -37, 214, 91, -23, 3 },
    { 8, -38, 197, 112, -27, 4 },
    { 7, -37, 177, 135, -31, 5 },
    { 6, -35, 157, 157, -35, 6 },
    { 5, -31, 135, 177, -37, 7 },
    { 4, -27, 112, 197, -38, 8 },
    { 3, -23, 91, 214, -37, 8 },
    { 2, -17, 69, 228, -34, 8 },
    { 1, -12, 49, 240, -29, 7 },
    { 1, -8, 31, 249, -22, 5 },
    { 0, -3, 14, 254, -12, 3 },
  };

  for (int i = 0; i < ENHANCE_TAPS; i++)
    taps[i] = table[phase][i] / 256;
}

/* Rows are interpolated before columns. Phase 0 gives the sample itself, so it may be skipped. */
ENHANCE_INLINE float
enhance_interpolate (const float *taps, const float *first, ptrdiff_t step)
{
  return (taps[0] * first[0] + taps[1] * first[step]) +
      (taps[2] * first[2 * step] + taps[3] * first[3 * step]) +
      (taps[4] * first[4 * step] + taps[5] * first[5 * step]);
}

/* The relative variance of the prediction of cell (@x, @y). */
ENHANCE_INLINE EnhanceBfloat16
enhance_carry_variance (const EnhanceSheet *relative_variance, EnhanceShift shift, int x, int y)
{
  bool moved = shift.x | shift.y | shift.phase_x | shift.phase_y;

  x += (shift.x + shift.phase_x / 8 + ENHANCE_CELL / 2) >> 2;
  y += (shift.y + shift.phase_y / 8 + ENHANCE_CELL / 2) >> 2;
  if (x < 0 || y < 0 || x >= relative_variance->width || y >= relative_variance->height)
    return enhance_to_bfloat16 (ENHANCE_VARIANCE_OUTSIDE);
  return enhance_to_bfloat16 (
      enhance_sheet_row (relative_variance, y)[x] + (moved ? ENHANCE_VARIANCE_MOVED : 0));
}

ENHANCE_INLINE void
enhance_cells_set (const EnhanceCells *cells, ptrdiff_t at, EnhanceSpectrum residual)
{
  cells->fine[at] = enhance_to_bfloat16 (enhance_level_mean (residual.bands, 0));
  cells->middle[at] = enhance_to_bfloat16 (enhance_level_mean (residual.bands, 1));
  cells->mean[at] = enhance_to_bfloat16 (residual.mean);
}
