/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Colour that is not the scene's own: the light's, and an offset of the chroma in the dark. */
#pragma once

#include "core/analysis/survey.h"
#include "core/histeq/tuning.h"

typedef struct {
  float share; /* the mean weight */
  float luma, cb, cr;
} EnhanceCastMean;

/* @sums are each member's own. */
ENHANCE_INLINE EnhanceCastMean
enhance_cast_mean (EnhanceCastSums sums)
{
  EnhanceCastSums total = enhance_cast_total (sums);
  float weight = (float) total.weight / 65536.0f;
  float scale = 1.0f / (16 * ENHANCE_SURVEY_CHROMA * enhance_maxf (weight, 1e-3f));

  return (EnhanceCastMean) { weight / ENHANCE_SURVEY_PROBES, (float) (int) total.luma * scale,
    (float) (int) total.cb * scale, (float) (int) total.cr * scale };
}

/* What is nearly black has no colour of its own, so its mean chroma is an offset. The lift, whose
 * slope there is @toe, would turn that into a tint. */
ENHANCE_INLINE void
enhance_cast_find_tint (const EnhanceSurvey *survey, float toe, float *tint)
{
  EnhanceCastSums sums = {};

  ENHANCE_BLOCK_FOR (zone, ENHANCE_ZONES) {
    sums.weight += survey->darks[zone].weight;
    sums.cb += survey->darks[zone].cb;
    sums.cr += survey->darks[zone].cr;
  }
  EnhanceCastMean mean = enhance_cast_mean (sums);
  /* Errors of black level and of rounding give purple or green, for which this is 1. It is -1 for
   * blue and orange, the colours of real light. */
  float alignment =
      enhance_divide (2.0f * mean.cb * mean.cr, mean.cb * mean.cb + mean.cr * mean.cr + 1e-9f);
  /* Half as much again takes in the samples that were rounded up. */
  float amount = 1.5f * enhance_ramp (mean.share, 0.03f, 0.2f) * enhance_ramp (toe, 1.0f, 2.5f) *
      enhance_ramp (alignment, -0.8f, -0.3f);

  tint[0] = enhance_clampf (amount * mean.cb, -ENHANCE_SURVEY_TINT, ENHANCE_SURVEY_TINT);
  tint[1] = enhance_clampf (amount * mean.cr, -ENHANCE_SURVEY_TINT, ENHANCE_SURVEY_TINT);
}

/* The light's colour is that of the brighter surfaces: between the grey-world and the white-patch
 * assumptions, as in Finlayson and Trezzi's shades of grey. Clipped ones have lost it. */
ENHANCE_INLINE EnhanceCastMean
enhance_cast_find_light (const EnhanceSurvey *survey, const EnhanceYcbcr *ycbcr, float brightest)
{
  float scale = 1.0f / enhance_maxf (enhance_ycbcr_luma (ycbcr, brightest), 0.02f);
  EnhanceCastSums sums = {};

  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PROBES) {
    float luma = enhance_clampf (enhance_ycbcr_luma (ycbcr, (float) survey->values[i]), 0.0f, 1.0f);
    float relative = enhance_minf (luma * scale, 1.0f);
    float weight = relative * relative * enhance_ramp (luma, 0.97f, 0.9f);

    enhance_cast_add (&sums, enhance_probe_is_surface (survey, i) ? weight : 0.0f, luma,
        survey->chroma[0][i], survey->chroma[1][i]);
  }
  return enhance_cast_mean (sums);
}

/* Gains for red, green and blue, as von Kries had it, make the light grey. A channel that is nearly
 * gone, as red is under water, would need a gain that leaves only noise. It is made up from the
 * luma instead. */
ENHANCE_INLINE void
enhance_cast_find_balance (const EnhanceSurvey *survey, const EnhanceYcbcr *ycbcr, float brightest,
    float amount, float balance[2][3])
{
  EnhanceCastMean light = enhance_cast_find_light (survey, ycbcr, brightest);
  EnhanceRgb apart = enhance_ycbcr_differences (ycbcr, light.cb, light.cr);
  float luma = enhance_maxf (light.luma, 1e-3f), chroma[2] = { light.cb, light.cr };
  float low = luma / ENHANCE_HISTEQ_CHANNEL_GAIN, high = luma * ENHANCE_HISTEQ_CHANNEL_GAIN;
  EnhanceRgb more = { luma / enhance_clampf (luma + apart.red, low, high) - 1.0f,
    luma / enhance_clampf (luma + apart.green, low, high) - 1.0f,
    luma / enhance_clampf (luma + apart.blue, low, high) - 1.0f };

  amount *= enhance_ramp (light.share, 0.0f, 0.01f);
  for (int from = 0; from < 2; from++) {
    EnhanceRgb unit = enhance_ycbcr_differences (ycbcr, (float) (1 - from), (float) from);
    EnhanceRgb added = { unit.red * more.red, unit.green * more.green, unit.blue * more.blue };
    float grey = enhance_ycbcr_weigh (ycbcr, added);

    balance[0][1 + from] = amount * (added.blue - grey) * ycbcr->cb_per_blue;
    balance[1][1 + from] = amount * (added.red - grey) * ycbcr->cr_per_red;
  }
  for (int c = 0; c < 2; c++)
    balance[c][0] =
        -(amount * chroma[c] + balance[c][1] * light.cb + balance[c][2] * light.cr) / luma;
}
