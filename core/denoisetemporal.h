/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The running average: a Kalman filter per cell, along the motion. It is never smoothed in space,
 * so its error stays noise of a known variance, which the spatial pass then removes. */
#pragma once

#include "core/denoisenoise.h"

#define ENHANCE_TAPS 6
#define ENHANCE_TAPS_BEFORE 2

/* The residual counts as a mismatch where its energy passes these multiples of what noise explains,
 * and then with these weights: in the first level, the second, and the cells' means. */
#define ENHANCE_FINE_MARGIN 1.3f
#define ENHANCE_FINE_WEIGHT 0.9f
#define ENHANCE_MIDDLE_MARGIN 1.6f
#define ENHANCE_MIDDLE_WEIGHT 0.4f
#define ENHANCE_MEAN_MARGIN 1.8f
#define ENHANCE_MEAN_WEIGHT 0.4f

/* Light changes more than detail does, so the residual's mean over 3x3 cells has its own gain. */
#define ENHANCE_DRIFT_MARGIN 6.0f
#define ENHANCE_DRIFT_LEAST 0.2f
#define ENHANCE_DRIFT_EXCUSE 0.5f /* the share of it that is no mismatch */

#define ENHANCE_DOUBT_MOVED 0.01f  /* added by moving the average */
#define ENHANCE_DOUBT_OUTSIDE 3.0f /* of what comes from beyond the edge */
#define ENHANCE_DOUBT_MISMATCH 0.2f

/* A vector in one component's samples. */
typedef struct {
  int x, y;
  int phase_x, phase_y; /* and so many ENHANCE_SUBPIXELS more */
} EnhanceShift;

ENHANCE_INLINE EnhanceShift
enhance_shift (const EnhanceComponent *component, EnhanceVector vector)
{
  int x = enhance_nearest (vector.x * (float) (ENHANCE_SUBPIXELS >> component->sub_x));
  int y = enhance_nearest (vector.y * (float) (ENHANCE_SUBPIXELS >> component->sub_y));
  EnhanceShift shift = { x >> 4, y >> 4, x & 15, y & 15 };

  return shift;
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

/* The doubt of the prediction of cell (@x, @y). */
ENHANCE_INLINE EnhanceBrief
enhance_carry_doubt (const EnhanceSheet *doubt, EnhanceShift shift, int x, int y)
{
  bool moved = shift.x | shift.y | shift.phase_x | shift.phase_y;

  x += (shift.x + shift.phase_x / 8 + ENHANCE_CELL / 2) >> 2;
  y += (shift.y + shift.phase_y / 8 + ENHANCE_CELL / 2) >> 2;
  if (x < 0 || y < 0 || x >= doubt->width || y >= doubt->height)
    return enhance_to_brief (ENHANCE_DOUBT_OUTSIDE);
  return enhance_to_brief (enhance_sheet_row (doubt, y)[x] + (moved ? ENHANCE_DOUBT_MOVED : 0));
}

ENHANCE_INLINE void
enhance_cells_set (const EnhanceCells *cells, ptrdiff_t at, EnhanceSpectrum residual)
{
  cells->fine[at] = enhance_to_brief (enhance_level_mean (residual.bands, 0));
  cells->middle[at] = enhance_to_brief (enhance_level_mean (residual.bands, 1));
  cells->mean[at] = enhance_to_brief (residual.mean);
}

/* Indices of the cells around one, stopping at the edges. */
typedef struct {
  int rows[3], columns[3];
} EnhanceAround;

ENHANCE_INLINE EnhanceAround
enhance_around (const EnhanceSheet *cells, int x, int y)
{
  int stride = cells->stride;
  EnhanceAround around = {
    { enhance_max (y - 1, 0) * stride, y * stride,
        enhance_min (y + 1, cells->height - 1) * stride },
    { enhance_max (x - 1, 0), x, enhance_min (x + 1, cells->width - 1) },
  };

  return around;
}

/* Sums a plane's values, or their squares, weighting the middle row and column by @middle. */
ENHANCE_INLINE float
enhance_sum_around (const EnhanceBrief *plane, EnhanceAround around, float middle, bool square)
{
  float sums[3];

  ENHANCE_UNROLL
  for (int i = 0; i < 3; i++) {
    const EnhanceBrief *row = plane + around.rows[i];
    float a = enhance_from_brief (row[around.columns[0]]);
    float b = enhance_from_brief (row[around.columns[1]]);
    float c = enhance_from_brief (row[around.columns[2]]);

    sums[i] = square ? a * a + middle * b * b + c * c : a + middle * b + c;
  }
  return sums[0] + middle * sums[1] + sums[2];
}

/* The sums around a cell. */
typedef struct {
  float fine, middle, mean, means;
  float doubt; /* its own */
} EnhanceEvidence;

ENHANCE_INLINE EnhanceEvidence
enhance_evidence (const EnhanceCells *cells, EnhanceAround around)
{
  EnhanceEvidence evidence = { enhance_sum_around (cells->fine, around, 2, false),
    enhance_sum_around (cells->middle, around, 2, false),
    enhance_sum_around (cells->mean, around, 1, false),
    enhance_sum_around (cells->mean, around, 1, true),
    enhance_from_brief (cells->doubt[around.rows[1] + around.columns[1]]) };

  return evidence;
}

typedef struct {
  float kept;  /* the prediction's share of the new average */
  float drift; /* added to the prediction first */
  float doubt; /* of the new average */
} EnhanceBlend;

/* @variance is the noise curve at the cell's brightness. */
ENHANCE_INLINE EnhanceBlend
enhance_weigh (EnhanceEvidence evidence, EnhanceScales scales, float variance)
{
  float doubt = evidence.doubt * scales.fall;
  float expected = 1 + doubt, unit = 1 / variance;
  float mean = evidence.mean * (1.0f / 9);
  float drifted = mean * mean * scales.drift * unit;
  float drift_gain = scales.news *
      enhance_maxf (1 - ENHANCE_DRIFT_MARGIN * expected / (drifted + 1e-6f), ENHANCE_DRIFT_LEAST);
  float excused = ENHANCE_DRIFT_EXCUSE / 9 * drifted * drift_gain * (2 - drift_gain);

  float fine = evidence.fine * scales.fine * unit;
  float middle = evidence.middle * scales.middle * unit;
  float means = evidence.means * scales.mean * unit - excused;
  float mismatch = ENHANCE_FINE_WEIGHT * enhance_maxf (fine - ENHANCE_FINE_MARGIN * expected, 0) +
      ENHANCE_MIDDLE_WEIGHT * enhance_maxf (middle - ENHANCE_MIDDLE_MARGIN * expected, 0) +
      ENHANCE_MEAN_WEIGHT * enhance_maxf (means - ENHANCE_MEAN_MARGIN * expected, 0);

  float kept = enhance_minf (1 / (1 + scales.news * doubt + mismatch), 1 - scales.least_gain);
  float left = kept * kept * (doubt + ENHANCE_DOUBT_MISMATCH * mismatch) + (1 - kept) * (1 - kept);
  EnhanceBlend blend = { kept, drift_gain * mean,
    enhance_clampf (left, (1 - scales.news) * doubt, 1) };

  return blend;
}

/* The last step rounds to 2^-15, or an average that fades to 0 would end in slow denormals. */
ENHANCE_INLINE float
enhance_blend_sample (float sample, EnhanceBrief residual, float kept, float drift)
{
  return sample - kept * (enhance_from_brief (residual) - drift) + 256.0f - 256.0f;
}
