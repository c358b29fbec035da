/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A sparse survey of a frame. One block takes each zone, and sums whatever can be summed by zone.
 * Then one block finds the noise and the codec's steps from those sums. */
#pragma once

#include "core/analysis/probes.h"

ENHANCE_INLINE void
enhance_cast_add (EnhanceCastSums *sums, float weight, float luma, int cb, int cr)
{
  sums->weight += (uint32_t) (int) (weight * 65536.0f);
  sums->luma += (uint32_t) (int) (weight * luma * (16 * ENHANCE_SURVEY_CHROMA));
  sums->cb += (uint32_t) (int) (weight * 16.0f * (float) cb);
  sums->cr += (uint32_t) (int) (weight * 16.0f * (float) cr);
}

ENHANCE_INLINE EnhanceCastSums
enhance_cast_total (EnhanceCastSums sums)
{
  EnhanceCastSums total = { enhance_block_sum (sums.weight), 0, 0, 0 };

  if (total.weight) {
    total.luma = enhance_block_sum (sums.luma);
    total.cb = enhance_block_sum (sums.cb);
    total.cr = enhance_block_sum (sums.cr);
  }
  return total;
}

/* The colour of what is nearly black, over the zone whose probes begin at @first. */
ENHANCE_INLINE EnhanceCastSums
enhance_cast_sum_darks (const EnhanceSurvey *survey, const EnhanceYcbcr *ycbcr, int first)
{
  EnhanceCastSums sums = {};

  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PER_ZONE) {
    int cb = survey->chroma[0][first + i], cr = survey->chroma[1][first + i];
    float luma = enhance_ycbcr_luma (ycbcr, (float) survey->values[first + i]);
    float colour = (float) enhance_max (abs (cb), abs (cr)) / ENHANCE_SURVEY_CHROMA;
    float weight = enhance_ramp (luma, 10.0f / 255, 5.0f / 255) *
        enhance_ramp (colour, 2.0f * ENHANCE_SURVEY_TINT, ENHANCE_SURVEY_TINT);

    enhance_cast_add (
        &sums, enhance_probe_is_surface (survey, first + i) ? weight : 0.0f, 0.0f, cb, cr);
  }
  return enhance_cast_total (sums);
}

/* The mean difference, with edges and dead pixels cut down to the size of the rest. 0 for a zone
 * that is mostly flat. */
ENHANCE_INLINE int
enhance_survey_roughness (const EnhanceSurveyWork *work)
{
  uint32_t counts = 0, sum = 0, logarithms = 0, cut_down = 0;

  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PER_ZONE) {
    int difference = work->differences[i];

    counts += (difference >= 0) + ((difference > 0) << 16);
    sum += (uint32_t) enhance_max (difference, 0);
    logarithms += (uint32_t) enhance_float_bits ((float) enhance_max (difference, 0)) >> 8;
  }
  counts = enhance_block_sum (counts);

  uint32_t seen = counts & 0xffff, uneven = counts >> 16;

  if (seen < ENHANCE_SURVEY_PER_ZONE / 4 || uneven == 0)
    return 0;
  /* For Gaussian noise these two limits agree, but a few huge differences hardly move the second.
   */
  float geometric_mean =
      enhance_bits_float ((int32_t) (enhance_block_sum (logarithms) / uneven << 8));
  int limit =
      enhance_min ((int) (2 * enhance_block_sum (sum) / seen), (int) (3.2f * geometric_mean));

  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PER_ZONE)
    cut_down += (uint32_t) enhance_clamp (work->differences[i], 0, limit);
  return (int) (enhance_block_sum (cut_down) / seen);
}

ENHANCE_INLINE EnhanceBlockSums
enhance_survey_blocks (
    const EnhancePicture *in, const EnhanceSurvey *survey, int first, const EnhanceSurveyWork *work)
{
  int dark = enhance_picture_black (in) + (int) (96.0f * enhance_picture_level (in));
  EnhanceBlockSums sums = { 0, 0 };

  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PER_ZONE) {
    int jump = work->jumps[i];
    int seen =
        (survey->kinds[first + i] >= ENHANCE_PROBE_SMOOTH) & (survey->values[first + i] < dark);
    int block = seen & (jump > 0) & (jump <= 4 * ENHANCE_SURVEY_LARGEST_BLOCK_STEP);

    sums.counts += (uint32_t) (seen + (block << 16));
    sums.inverses += (uint32_t) (block * (int) (4096.0f / (float) enhance_max (jump, 1)));
  }
  sums.counts = enhance_block_sum (sums.counts);
  sums.inverses = enhance_block_sum (sums.inverses);
  return sums;
}

ENHANCE_INLINE void
enhance_survey_zone (
    const EnhanceSurveyInput *input, EnhanceSurvey *survey, int zone, EnhanceSurveyWork *work)
{
  int first = zone * ENHANCE_SURVEY_PER_ZONE;
  uint32_t sum = 0;

  enhance_survey_read (input, survey, first, work);
  enhance_survey_classify (input->picture, survey, first, work);
  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PER_ZONE)
    sum += survey->values[first + i];
  sum = enhance_block_sum (sum);

  int roughness = enhance_survey_roughness (work);
  EnhanceBlockSums blocks = enhance_survey_blocks (input->picture, survey, first, work);
  EnhanceCastSums darks = {};

  if (input->picture->colours == 3)
    darks = enhance_cast_sum_darks (survey, input->ycbcr, first);

  if (enhance_block_leads ()) {
    survey->means[zone] = (float) sum / ENHANCE_SURVEY_PER_ZONE;
    survey->roughness[zone] = roughness;
    survey->blocks[zone] = blocks;
    survey->darks[zone] = darks;
  }
}

/* The noise's standard deviation, from the lower quartile of the zones, where there is little
 * texture. Cells without any noise are bars, overlays or clipped areas. */
ENHANCE_INLINE float
enhance_survey_noise (const EnhanceSurvey *survey, EnhanceZoneWork *work)
{
  uint32_t noisy = 0;

  ENHANCE_BLOCK_FOR (zone, ENHANCE_ZONES) {
    enhance_zones_set (work, zone, survey->roughness[zone]);
    noisy += survey->roughness[zone] > 0;
  }
  /* On Gaussian noise, that quartile comes to 1.4 deviations. */
  return enhance_zones_select (work, (int) enhance_block_count (noisy) * 3 / 4) / (64 * 1.4f);
}

/* The levels between a codec's flat blocks in the dark; less where few are to be seen. */
ENHANCE_INLINE float
enhance_survey_block_step (const EnhanceSurvey *survey)
{
  uint32_t counts = 0, inverses = 0;

  ENHANCE_BLOCK_FOR (zone, ENHANCE_ZONES) {
    counts += survey->blocks[zone].counts;
    inverses += survey->blocks[zone].inverses;
  }
  counts = enhance_block_sum (counts);

  float seen = (float) (counts & 0xffff), blocks = (float) (counts >> 16);

  if (blocks == 0)
    return 0.0f;
  /* The harmonic mean, since the large jumps are edges in the picture. */
  float jump = 1024.0f * blocks / ((float) enhance_block_sum (inverses) + 1.0f);

  return jump * enhance_ramp (blocks / (seen + 64.0f), 0.1f, 0.4f);
}
