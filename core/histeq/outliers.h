/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A tile's curve for what lies outside the range of most of a raw frame: an animal, a hand, a fire.
 */
#pragma once

#include "core/histeq/tile.h"

/* The rise that the segment that ends at knot @k would like, for @count samples in it. */
ENHANCE_INLINE uint32_t
enhance_outliers_rise (const EnhanceHisteqScene *scene, int k, uint32_t count, float total)
{
  const EnhanceHisteqState *state = &scene->state;
  float even_rise = (scene->base[state->last_knot] - scene->base[state->first_knot]) /
      (float) (state->last_knot - state->first_knot);
  float run = enhance_bins_value (state->bins, k) -
      enhance_bins_value (state->bins, enhance_max (k - 1, 0));
  float presence = (float) (int) count / ((float) (int) count + 1.0f + 0.003f * total);
  /* No steeper than the picture, so that the ends of its noise do not sparkle. */
  float earned = even_rise * enhance_minf (run / (float) state->bins.width, 12.0f) * presence;

  float rise = enhance_maxf (enhance_curve_rise (scene->base, k), earned);

  /* The tail reaches past 0, and bars must stay black. */
  return enhance_curve_fixed (scene->inputs[enhance_max (k - 1, 0)] > 0 ? rise : 0.0f) + (k > 0);
}

/* Where warm outliers want more room than they have, the upper half of the curve gives way. Stuck
 * pixels all have one value, and want none. */
ENHANCE_INLINE void
enhance_outliers_make_room (const EnhanceHisteqScene *scene, EnhanceCurveWork *work, float total)
{
  int last = scene->state.last_knot;
  uint32_t wanted = 0;

  enhance_block_sync ();

  float head = work->curve[last], middle = 0.5f * head;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    int count = 2 * enhance_min ((int) work->counts[enhance_max (k - 1, 0)], (int) work->counts[k]);
    bool subject = enhance_bins_value (scene->state.bins, k) <= (float) scene->state.warmest;

    wanted +=
        k > last ? enhance_outliers_rise (scene, k, subject ? (uint32_t) count : 0, total) : 0;
  }
  float lack = (float) enhance_block_sum (wanted) / ENHANCE_HISTEQ_WHOLE - (1.0f - head);
  float drop = enhance_clampf (lack, 0.0f, 0.4f * middle);

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->curve[k] -= drop * enhance_ramp (work->curve[k], middle, head + 1e-3f);
}

/* Shares the room at either end among the outliers that are there now. That moves nothing else, so
 * it need not wait, and a subject has its detail from its first frame. */
ENHANCE_INLINE void
enhance_outliers_fit (const EnhanceHisteqScene *scene, EnhanceCurveWork *work, float total)
{
  const int first = scene->state.first_knot, last = scene->state.last_knot;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    uint32_t count = work->counts[enhance_max (k - 1, 0)] + work->counts[k];

    work->rises[k] = enhance_curve_is_outside (&scene->state, k)
        ? enhance_outliers_rise (scene, k, count, total)
        : 0;
  }
  enhance_block_scan (work->rises, ENHANCE_HISTEQ_BINS);

  float below = (float) work->rises[first],
        above = (float) (work->rises[ENHANCE_HISTEQ_BINS - 1] - work->rises[first]);
  float foot = work->curve[first], head = work->curve[last];

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    if (k < first)
      work->curve[k] = foot * (float) work->rises[k] / below;
    else if (k > last)
      work->curve[k] = head + (1.0f - head) * (float) (work->rises[k] - work->rises[first]) / above;
}
