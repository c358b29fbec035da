/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Shrinks an undecimated Haar transform of the average, after Cai and Silverman's NeighCoeff: each
 * coefficient loses the square of a threshold over the energy of the 3x3 around it. Only what is
 * removed is transformed back.
 *
 * Levels count from 0 here. Level 0 pairs neighbours of the full-size sheet. Each other level reads
 * the sheet of scale (level - 1), sums every 2x2 of it, and pairs sums that lie 2 apart; so the
 * coarse levels cost a quarter and a sixteenth. Every sheet is mirrored at its edges. */
#pragma once

#include "core/denoise/state.h"

typedef struct {
  float edge, diagonal; /* times a cell's variance, the thresholds for a sum of 9 energies */
  float removal, lift;
} EnhanceShrink;

ENHANCE_INLINE int
enhance_level_scale (int level)
{
  return enhance_max (level - 1, 0);
}

ENHANCE_INLINE int
enhance_level_spacing (int level)
{
  return level ? 2 : 1;
}

/* The cell under the middle of the coefficient at @position, out of @cells. */
ENHANCE_INLINE int
enhance_level_cell (int level, int position, int cells)
{
  int scale = enhance_level_scale (level);

  return enhance_clamp ((position >> (2 - scale)) + scale, 0, cells - 1);
}

ENHANCE_INLINE EnhanceShrink
enhance_shrink (const EnhanceDenoiseFrame *frame, int c, int level)
{

  const EnhanceDenoiseTuning *tuning = &frame->tuning[c];
  float threshold = level == 0 ? 4 * ENHANCE_THRESHOLD_1
      : level == 1             ? 16 * ENHANCE_THRESHOLD_2
      : level == 2             ? 4 * ENHANCE_THRESHOLD_3
                               : ENHANCE_THRESHOLD_3;
  float edge = 9 * threshold * tuning->caution;

  return (EnhanceShrink) {
    edge,
    edge * ENHANCE_THRESHOLD_DIAGONAL,
    tuning->removal,
    level < 2 ? tuning->lift / (float) (1 + level) : 0,
  };
}

/* @variances is an entry of EnhanceComponent.variances. */
ENHANCE_INLINE float
enhance_diagonal_threshold (const EnhanceShrink *shrink, float variances)
{
  return shrink->diagonal *
      enhance_from_bfloat16 ((EnhanceBfloat16) enhance_float_bits (variances));
}

/* Whether enhance_removed() may skip the settings. */
ENHANCE_INLINE bool
enhance_shrink_is_plain (const EnhanceShrink *shrink)
{
  return shrink->removal == 1 && shrink->lift == 0;
}

/* Down a column. A neighbourhood's energy is (left + middle) + right of these. */
ENHANCE_INLINE float
enhance_column_energy (float above, float here, float below)
{
  return above * above + here * here + below * below;
}

/* What to take from a coefficient. The bits of a float are nearly its logarithm, so subtracting
 * them divides to within 13%, which is all that a threshold needs. */
ENHANCE_INLINE float
enhance_removed (
    const EnhanceShrink *shrink, bool plain, float coefficient, float energy, float threshold)
{
  uint32_t one = (uint32_t) enhance_float_bits (1);
  uint32_t ratio =
      (uint32_t) enhance_float_bits (threshold) + one - (uint32_t) enhance_float_bits (energy);
  float share = enhance_bits_float ((int32_t) (ratio < one ? ratio : one));
  float noise = share * share, signal = 1 - share;

  if (plain)
    return coefficient * noise;
  return coefficient * (shrink->removal * noise - shrink->lift * signal * signal * signal);
}

/* The inverse transform, down the columns. A coefficient's upper part goes to its own row, and its
 * lower part to the row one spacing further on. */
typedef struct {
  float sum, step;
} EnhancePair;

ENHANCE_INLINE EnhancePair
enhance_upper_part (EnhanceHaar removed)
{
  return (EnhancePair) { removed.sum + removed.down, removed.across + removed.diagonal };
}

ENHANCE_INLINE EnhancePair
enhance_lower_part (EnhanceHaar removed)
{
  return (EnhancePair) { removed.sum - removed.down, removed.across - removed.diagonal };
}

/* Then along the rows. What a level removes at a place is the left part there and the right part
 * from one spacing before. It is the next finer level's EnhanceHaar.sum as it stands, or after
 * enhance_enlarge() where that level's sheet is larger. */
ENHANCE_INLINE float
enhance_left_part (EnhancePair upper, EnhancePair lower)
{
  return (upper.sum + lower.sum) + (upper.step + lower.step);
}

ENHANCE_INLINE float
enhance_right_part (EnhancePair upper, EnhancePair lower)
{
  return (upper.sum + lower.sum) - (upper.step + lower.step);
}

ENHANCE_INLINE float
enhance_join_parts (float left, float right)
{
  return (left + right) * (1.0f / 16);
}

/* For (x, y), the arguments lie at x / 2 and (x + 1) / 2 in rows y / 2 and (y + 1) / 2. */
ENHANCE_INLINE float
enhance_enlarge (float top_left, float top_right, float bottom_left, float bottom_right)
{
  return (top_left + bottom_left) + (top_right + bottom_right);
}

/* Keeps a sharpened @value between the extremes of the 3x3 samples around it, so that it cannot
 * ring. */
ENHANCE_INLINE float
enhance_contain (float value, const float *above, const float *here, const float *below)
{
  float low = here[1], high = here[1];

  ENHANCE_UNROLL
  for (int i = 0; i < 3; i++) {
    low = enhance_minf (enhance_minf (low, here[i]), enhance_minf (above[i], below[i]));
    high = enhance_maxf (enhance_maxf (high, here[i]), enhance_maxf (above[i], below[i]));
  }
  return enhance_clampf (value, low, high);
}
