/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scene cuts. The regions of a picture vote, each by how far it is from what the past predicted.
 * They are zones compared in place, or the noise meter's patches compared along the motion. */
#pragma once

#include "core/analysis/tuning.h"
#include "core/analysis/zones.h"

/* One thread's share. It starts zeroed. */
typedef struct {
  uint32_t counts;  /* the voters in the low half, and the surprised ones in the high half */
  uint32_t degrees; /* of surprise, in 256ths */
} EnhanceCutVotes;

/* The squared change that surprises a region, from its squared @contrast and the squared change
 * that it is allowed when it has none. */
ENHANCE_INLINE float
enhance_cut_limit (float contrast, float allowance)
{
  return ENHANCE_CUT_CONTRAST * ENHANCE_CUT_CONTRAST * contrast + allowance;
}

/* @surprise is a region's squared change over its limit. */
ENHANCE_INLINE void
enhance_cut_vote (EnhanceCutVotes *votes, bool takes_part, float surprise)
{
  float degree = enhance_ramp (surprise, ENHANCE_CUT_STILL * ENHANCE_CUT_STILL, 1.0f);

  votes->counts += takes_part ? 1 + ((uint32_t) (surprise > 1) << 16) : 0;
  votes->degrees += takes_part ? (uint32_t) (int) (255.0f * degree) : 0;
}

typedef struct {
  int voters;
  float suddenness; /* 1 at a cut, and 0 unless most of the picture has changed */
} EnhanceCut;

/* From the sums of all threads' votes. Of all the @regions, a quarter must be surprised. */
ENHANCE_INLINE EnhanceCut
enhance_cut_count (uint32_t counts, uint32_t degrees, int regions)
{
  int voters = (int) (counts & 0xffff), surprised = (int) (counts >> 16);
  float degree =
      enhance_divide ((float) degrees, 256.0f * (float) enhance_max (voters, regions / 2 + 1));
  bool cut = (float) surprised > ENHANCE_CUT_SHARE * (float) voters && 4 * surprised > regions;

  return (EnhanceCut) { voters, cut ? 1.0f : enhance_ramp (degree, 0.4f, 1.0f) };
}

/* Each warp finds the suddenness of the change in the zones' means. Those that stay under @black
 * are bars, or not known, and have no vote. @level is the sample values that the viewer will see as
 * one level. */
ENHANCE_INLINE float
enhance_cut_compare_zones (const float *now, const float *before, float black, float level)
{
  const float flat = ENHANCE_CUT_FLAT_LEVELS * level, obvious = ENHANCE_CUT_OBVIOUS_LEVELS * level;
  uint32_t steps = 0;
  EnhanceCutVotes votes = {};

  /* The contrast is the mean step from a zone to the next. */
  ENHANCE_WARP_FOR (zone, 0, ENHANCE_ZONES - 1)
    steps += (uint32_t) (int) (enhance_minf (now[zone], now[zone + 1]) < black
            ? 0
            : fabsf (now[zone + 1] - now[zone]));

  float contrast = (float) enhance_warp_sum (steps) / ENHANCE_ZONES;
  float limit =
      enhance_minf (enhance_cut_limit (contrast * contrast, flat * flat), obvious * obvious);

  ENHANCE_WARP_FOR (zone, 0, ENHANCE_ZONES) {
    float change = now[zone] - before[zone];

    enhance_cut_vote (&votes, enhance_maxf (now[zone], before[zone]) >= black,
        enhance_divide (change * change, limit));
  }
  return enhance_cut_count (
      enhance_warp_sum (votes.counts), enhance_warp_sum (votes.degrees), ENHANCE_ZONES)
      .suddenness;
}
