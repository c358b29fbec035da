/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Step 1: a sparse survey of the frame, taken by one team for each cell of an 8x8 grid. Whatever
 * can be summed by cell is summed here, since the next step has only one team. */
#pragma once

#include "core/histeqcast.h"

/* The mean difference, with edges and dead pixels cut down to the size of the rest. 0 for a cell
 * that is mostly flat. */
ENHANCE_INLINE int
enhance_survey_roughness (const EnhanceSurveyWork *work)
{
  uint32_t counts = 0, sum = 0, logarithms = 0, cut_down = 0;

  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_PER_CELL) {
    int difference = work->differences[i];

    counts += (difference >= 0) + ((difference > 0) << 16);
    sum += (uint32_t) enhance_max (difference, 0);
    logarithms += (uint32_t) enhance_float_bits ((float) enhance_max (difference, 0)) >> 8;
  }
  counts = enhance_team_sum (counts);

  uint32_t seen = counts & 0xffff, uneven = counts >> 16;

  if (seen < ENHANCE_SURVEY_PER_CELL / 4 || uneven == 0)
    return 0;
  /* For Gaussian noise these two limits agree, but a few huge differences hardly move the second.
   */
  float geometric_mean =
      enhance_bits_float ((int32_t) (enhance_team_sum (logarithms) / uneven << 8));
  int limit =
      enhance_min ((int) (2 * enhance_team_sum (sum) / seen), (int) (3.2f * geometric_mean));

  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_PER_CELL)
    cut_down += (uint32_t) enhance_clamp (work->differences[i], 0, limit);
  return (int) (enhance_team_sum (cut_down) / seen);
}

ENHANCE_INLINE EnhanceBlockSums
enhance_survey_blocks (
    const EnhancePicture *in, const EnhanceSurvey *survey, int first, const EnhanceSurveyWork *work)
{
  int dark = enhance_picture_black (in) + (int) (96.0f * enhance_picture_level (in));
  EnhanceBlockSums sums = { 0, 0 };

  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_PER_CELL) {
    int jump = work->jumps[i];
    int seen =
        (survey->kinds[first + i] >= ENHANCE_PROBE_SMOOTH) & (survey->values[first + i] < dark);
    int block = seen & (jump > 0) & (jump <= 4 * ENHANCE_HISTEQ_LARGEST_BLOCK_STEP);

    sums.counts += (uint32_t) (seen + (block << 16));
    sums.inverses += (uint32_t) (block * (int) (4096.0f / (float) enhance_max (jump, 1)));
  }
  sums.counts = enhance_team_sum (sums.counts);
  sums.inverses = enhance_team_sum (sums.inverses);
  return sums;
}

ENHANCE_INLINE void
enhance_histeq_survey_cell (
    const EnhanceHisteq *histeq, EnhanceSurvey *survey, int cell, EnhanceSurveyWork *work)
{
  int first = cell * ENHANCE_SURVEY_PER_CELL;
  uint32_t sum = 0;

  enhance_survey_read (histeq, survey, first, work);
  enhance_survey_classify (&histeq->in, survey, first, work);
  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_PER_CELL)
    sum += survey->values[first + i];
  sum = enhance_team_sum (sum);

  int roughness = enhance_survey_roughness (work);
  EnhanceBlockSums blocks = enhance_survey_blocks (&histeq->in, survey, first, work);
  EnhanceCastSums darks = {};

  if (histeq->in.colours == 3)
    darks = enhance_cast_sum_darks (survey, &histeq->in_ycbcr, first);

  if (enhance_team_leads ()) {
    survey->sums[cell] = (int) sum;
    survey->roughness[cell] = roughness;
    survey->blocks[cell] = blocks;
    survey->darks[cell] = darks;
  }
}
