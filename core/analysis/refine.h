/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Refines a macroblock's match by one Lucas-Kanade step at full size, and then by a vote among its
 * neighbours, each weighted by how sure it is. */
#pragma once

#include "core/analysis/motion.h"
#include "core/analysis/tuning.h"

/* The normal equations of a macroblock's Lucas-Kanade step. */
enum {
  ENHANCE_SUM_XX,
  ENHANCE_SUM_XY,
  ENHANCE_SUM_YY,
  ENHANCE_SUM_X,
  ENHANCE_SUM_Y,
  ENHANCE_SUM_ERROR,
  ENHANCE_SUMS
};

typedef struct {
  float here, right, below;
  float left, above; /* of the past only */
} EnhanceCross;

/* Adds one sample to @sums, which lie @spacing apart. The squares multiply the past's gradient by
 * the present's: their noises are independent, so noise does not pass for detail. */
ENHANCE_INLINE void
enhance_fit_add (float *sums, ptrdiff_t spacing, EnhanceCross now, EnhanceCross past)
{
  float error = now.here - past.here;
  float across = past.right - past.left, down = past.below - past.above;

  sums[ENHANCE_SUM_XX * spacing] += (past.right - past.here) * (now.right - now.here);
  sums[ENHANCE_SUM_XY * spacing] += across * down;
  sums[ENHANCE_SUM_YY * spacing] += (past.below - past.here) * (now.below - now.here);
  sums[ENHANCE_SUM_X * spacing] += error * across;
  sums[ENHANCE_SUM_Y * spacing] += error * down;
  sums[ENHANCE_SUM_ERROR * spacing] += error * error;
}

/* Rows of macroblock row @y that are not extension, which would move the wrong way. */
ENHANCE_INLINE int
enhance_fit_rows (const EnhanceMotion *motion, int y)
{
  return enhance_min (motion->height - y * ENHANCE_MACROBLOCK, ENHANCE_MACROBLOCK);
}

ENHANCE_INLINE EnhanceMotionVector
enhance_solve (float xx, float xy, float yy, float x, float y)
{
  float inverse = 1 / (xx * yy - xy * xy);

  return (EnhanceMotionVector) { (yy * x - xy * y) * inverse, (xx * y - xy * x) * inverse };
}

/* @sums were taken at the offset (@x, @y). */
ENHANCE_INLINE EnhanceFit
enhance_fit (const EnhanceMotion *motion, const float *sums, int x, int y)
{
  float weight = 1 /
      enhance_maxf (sums[ENHANCE_SUM_ERROR] / (ENHANCE_MACROBLOCK * ENHANCE_MACROBLOCK),
          enhance_motion_variance (motion, 0));
  float xx = enhance_maxf (sums[ENHANCE_SUM_XX] * weight, 0);
  float yy = enhance_maxf (sums[ENHANCE_SUM_YY] * weight, 0);
  float limit = 0.95f * sqrtf (xx * yy);
  /* Adding 0 drops the sign of a zero, on which a GPU's minimum and a CPU's differ. */
  float xy = enhance_clampf (0.25f * sums[ENHANCE_SUM_XY] * weight, -limit, limit) + 0.0f;
  EnhanceFit fit = { { 0, 0 }, xx + ENHANCE_FIT_PRIOR, xy, yy + ENHANCE_FIT_PRIOR };
  EnhanceMotionVector step = enhance_solve (fit.xx, fit.xy, fit.yy,
      0.5f * sums[ENHANCE_SUM_X] * weight, 0.5f * sums[ENHANCE_SUM_Y] * weight);

  fit.vector.x = (float) x + enhance_clampf (step.x, -1, 1);
  fit.vector.y = (float) y + enhance_clampf (step.y, -1, 1);
  return fit;
}

/* A macroblock that sees only an edge, or nothing, learns the rest from the neighbours that agree.
 */
ENHANCE_INLINE EnhanceMotionVector
enhance_vote (const EnhanceMotion *motion, int x, int y)
{
  EnhanceMotionVector own = motion->fits[y * motion->macroblocks_x + x].vector;
  float weights = 0, xx = 0, xy = 0, yy = 0, pull_x = 0, pull_y = 0;

  for (int i = 0; i < 9; i++) {
    int row = enhance_clamp (y + i / 3 - 1, 0, motion->macroblocks_y - 1);
    int column = enhance_clamp (x + i % 3 - 1, 0, motion->macroblocks_x - 1);
    EnhanceFit fit = motion->fits[row * motion->macroblocks_x + column];
    float dx = fit.vector.x - own.x, dy = fit.vector.y - own.y;
    float agreement = ENHANCE_VOTE_REACH / (ENHANCE_VOTE_REACH + dx * dx + dy * dy);
    float weight = i == 4 ? 1 : ENHANCE_VOTE_WEIGHT * agreement * agreement;

    weights += weight;
    xx += weight * fit.xx;
    xy += weight * fit.xy;
    yy += weight * fit.yy;
    pull_x += weight * (fit.xx * dx + fit.xy * dy);
    pull_y += weight * (fit.xy * dx + fit.yy * dy);
  }

  EnhanceMotionVector step = enhance_solve (xx, xy, yy, pull_x, pull_y), none = { 0, 0 };
  EnhanceMotionVector vector = { enhance_clampf (
                                     own.x + step.x, -ENHANCE_MAX_MOTION, ENHANCE_MAX_MOTION),
    enhance_clampf (own.y + step.y, -ENHANCE_MAX_MOTION, ENHANCE_MAX_MOTION) };
  /* Only detail is evidence of motion, and the fits' prior is none. */
  float prior = ENHANCE_FIT_PRIOR * weights;
  float evidence =
      ((xx - prior) * vector.x + 2 * xy * vector.y) * vector.x + (yy - prior) * vector.y * vector.y;

  return evidence < ENHANCE_STILL_BELOW ? none : vector;
}
