/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How fast the mapping follows. A lamp or a hand changes a part of the picture, and must not move
 * the rest. When most of it changes, nothing is left to keep steady: the mapping follows a cut at
 * once, and a pan or a slow change of light without the limit on its speed. */
#pragma once

#include "core/analysis/cut.h"
#include "core/analysis/probes.h"
#include "core/histeq/state.h"

ENHANCE_INLINE void
enhance_histeq_set_pace (const EnhanceHisteq *histeq, const EnhanceSurvey *survey,
    EnhanceZoneWork *work, EnhanceHisteqScene *scene, EnhanceHisteqState *state)
{
  float black = (float) enhance_picture_black (&histeq->in), bar = black + 0.5f;
  float level = enhance_divide ((float) enhance_picture_white (&histeq->in) - black,
      255.0f * enhance_maxf (state->gain, 1e-3f));
  float sudden = enhance_cut_compare_zones (survey->means, scene->zones, bar, level);
  uint32_t voters = 0;

  state->snap = histeq->fresh ? 1.0f : sudden * sudden;
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (zone, ENHANCE_ZONES) {
    float mean = survey->means[zone], settled = scene->settled_zones[zone];

    enhance_zones_set (work, zone, (int) (64.0f * fabsf (mean - settled)));
    voters += mean > bar || settled > bar;
    scene->zones[zone] = mean;
    scene->settled_zones[zone] =
        enhance_lerp (settled, mean, enhance_maxf (state->snap, histeq->follow));
  }
  /* Three quarters of the zones have moved this far, in output levels. Black bars have no say. */
  float drift = enhance_divide (
      enhance_zones_select (work, enhance_max ((int) enhance_block_count (voters) * 3 / 4, 8)),
      64 * level);

  state->slew = histeq->slew * enhance_maxf (drift * (1 / ENHANCE_HISTEQ_STILL), 1.0f);
  state->exposure_follow = enhance_maxf (state->snap,
      enhance_lerp (histeq->patient_follow, enhance_minf (3.0f * histeq->follow, 1.0f),
          enhance_ramp (drift, ENHANCE_HISTEQ_STILL, ENHANCE_HISTEQ_DRIFTING)));
}
