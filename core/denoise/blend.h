/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Blends a frame into the running average: a Kalman filter per cell. The average is never smoothed
 * in space, so its error stays noise of a known variance, which shrink.h then removes. */
#pragma once

#include "core/denoise/variance.h"

/* Indices of the cells around one, stopping at the edges. */
typedef struct {
  int rows[3], columns[3];
} EnhanceAround;

ENHANCE_INLINE EnhanceAround
enhance_around (const EnhanceSheet *cells, int x, int y)
{
  int stride = cells->stride;

  return (EnhanceAround) {
    { enhance_max (y - 1, 0) * stride, y * stride,
        enhance_min (y + 1, cells->height - 1) * stride },
    { enhance_max (x - 1, 0), x, enhance_min (x + 1, cells->width - 1) },
  };
}

/* Sums a plane's values, or their squares, weighting the middle row and column by @middle. */
ENHANCE_INLINE float
enhance_sum_around (const EnhanceBfloat16 *plane, EnhanceAround around, float middle, bool square)
{
  float sums[3];

  ENHANCE_UNROLL
  for (int i = 0; i < 3; i++) {
    const EnhanceBfloat16 *row = plane + around.rows[i];
    float a = enhance_from_bfloat16 (row[around.columns[0]]);
    float b = enhance_from_bfloat16 (row[around.columns[1]]);
    float c = enhance_from_bfloat16 (row[around.columns[2]]);

    sums[i] = square ? a * a + middle * b * b + c * c : a + middle * b + c;
  }
  return sums[0] + middle * sums[1] + sums[2];
}

/* The sums around a cell. */
typedef struct {
  float fine, middle, mean, means;
  float relative_variance; /* its own */
} EnhanceEvidence;

ENHANCE_INLINE EnhanceEvidence
enhance_evidence (const EnhanceCells *cells, EnhanceAround around)
{
  return (EnhanceEvidence) { enhance_sum_around (cells->fine, around, 2, false),
    enhance_sum_around (cells->middle, around, 2, false),
    enhance_sum_around (cells->mean, around, 1, false),
    enhance_sum_around (cells->mean, around, 1, true),
    enhance_from_bfloat16 (cells->relative_variance[around.rows[1] + around.columns[1]]) };
}

typedef struct {
  float kept;              /* the prediction's share of the new average */
  float drift;             /* added to the prediction first */
  float relative_variance; /* of the new average */
} EnhanceBlend;

ENHANCE_INLINE EnhanceBlend
enhance_weigh (EnhanceEvidence evidence, EnhanceScales scales, const EnhanceNoise *noise,
    const EnhanceNoiseTables *tables, EnhanceCellNoise cell)
{
  float relative_variance = evidence.relative_variance * scales.fall;
  float expected = 1 + relative_variance, units[3];

  /* Each turns a level's energy into a multiple of a frame's noise. */
  ENHANCE_UNROLL
  for (int level = 0; level < 3; level++)
    units[level] =
        enhance_divide (1, scales.caution * enhance_frame_variance (noise, tables, cell, level));

  float mean = evidence.mean * (1.0f / 9);
  float drifted = mean * mean * (16 * 9) * units[2];
  float drift_gain = scales.news *
      enhance_maxf (1 - ENHANCE_DRIFT_MARGIN * expected / (drifted + 1e-6f), ENHANCE_DRIFT_LEAST);
  float excused = ENHANCE_DRIFT_EXCUSE / 9 * drifted * drift_gain * (2 - drift_gain);

  float fine = evidence.fine * (1.0f / 16) * units[0];
  float middle = evidence.middle * (1.0f / 16) * units[1];
  float means = evidence.means * (16.0f / 9) * units[2] - excused;
  float mismatch = ENHANCE_FINE_WEIGHT * enhance_maxf (fine - ENHANCE_FINE_MARGIN * expected, 0) +
      ENHANCE_MIDDLE_WEIGHT * enhance_maxf (middle - ENHANCE_MIDDLE_MARGIN * expected, 0) +
      ENHANCE_MEAN_WEIGHT * enhance_maxf (means - ENHANCE_MEAN_MARGIN * expected, 0);

  float kept =
      enhance_minf (1 / (1 + scales.news * relative_variance + mismatch), 1 - scales.least_gain);
  float left = kept * kept * (relative_variance + ENHANCE_VARIANCE_MISMATCH * mismatch) +
      (1 - kept) * (1 - kept);

  return (EnhanceBlend) { kept, drift_gain * mean,
    enhance_clampf (left, (1 - scales.news) * relative_variance, 1) };
}

/* The last step rounds to 2^-15, or an average that fades to 0 would end in slow denormals. */
ENHANCE_INLINE float
enhance_blend_sample (float sample, EnhanceBfloat16 residual, float kept, float drift)
{
  return sample - kept * (enhance_from_bfloat16 (residual) - drift) + 256.0f - 256.0f;
}
