/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A tile's curve while a block works on it, and the limits on its slope. */
#pragma once

#include "core/base/block.h"
#include "core/histeq/bins.h"

/* The output range in fixed point, in which sums are exact. */
#define ENHANCE_HISTEQ_WHOLE (1 << 24)
#define ENHANCE_HISTEQ_BANDS 16 /* of output, in which local contrast finds a tile's tones */

/* Shared by the block. */
typedef struct {
  /* The caller's input. */
  float previous[ENHANCE_HISTEQ_BINS];      /* the tile's curve so far */
  uint32_t counts[ENHANCE_HISTEQ_BINS + 1]; /* the last is a spare for the caller */

  uint32_t rises[ENHANCE_HISTEQ_BINS]; /* from the knot before; in the end, from the first */
  float curve[ENHANCE_HISTEQ_BINS];
  float spare[ENHANCE_HISTEQ_BINS];
  uint32_t band_shares[ENHANCE_HISTEQ_BANDS], band_moments[ENHANCE_HISTEQ_BANDS];
  float shares[ENHANCE_HISTEQ_BANDS], means[ENHANCE_HISTEQ_BANDS];
} EnhanceCurveWork;

ENHANCE_INLINE uint32_t
enhance_curve_fixed (float share)
{
  return (uint32_t) enhance_round (enhance_clampf (share, 0.0f, 1.0f) * ENHANCE_HISTEQ_WHOLE);
}

/* From the knot before @k. */
ENHANCE_INLINE float
enhance_curve_rise (const float *curve, int k)
{
  return curve[k] - curve[enhance_max (k - 1, 0)];
}

/* Whether the segment that ends at knot @k is for outliers. */
ENHANCE_INLINE bool
enhance_curve_is_outside (const EnhanceHisteqState *state, int k)
{
  return (k <= state->first_knot) | (k > state->last_knot);
}

/* Gives each segment the least rise that keeps its detail, at the cost of those that have more. */
ENHANCE_INLINE void
enhance_curve_keep_detail (const EnhanceHisteqScene *scene, EnhanceCurveWork *work)
{
  uint32_t needed = 0, extra = 0;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    float base = enhance_curve_rise (scene->base, k), run = enhance_curve_rise (scene->inputs, k);
    float kept = enhance_clampf (ENHANCE_HISTEQ_TILE_SLOPE * run, 0.25f * base, base);
    /* What gets no local contrast does not pay for it. */
    bool exempt = scene->state.equalises
        ? enhance_curve_is_outside (&scene->state, k)
        : scene->boost[k] + scene->boost[enhance_max (k - 1, 0)] == 0;
    int least = (int) enhance_curve_fixed (exempt ? base : kept);
    int more = enhance_max ((int) work->rises[k] - least, 0);

    needed += (uint32_t) least;
    extra += (uint32_t) more;
    work->rises[k] = (uint32_t) least;
    work->spare[k] = (float) more;
  }
  int whole = (int) enhance_curve_fixed (scene->base[ENHANCE_HISTEQ_BINS - 1] - scene->base[0]);
  float left = (float) enhance_max (whole - (int) enhance_block_sum (needed), 0);
  float scale = left / (float) enhance_max ((int) enhance_block_sum (extra), 1);

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] += (uint32_t) enhance_round (work->spare[k] * scale);
}

/* Moves the rise of segments that are too steep to those that have room. The base curve, which has
 * its own cap, is never too steep. */
ENHANCE_INLINE void
enhance_curve_cap_slope (const EnhanceHisteqScene *scene, EnhanceCurveWork *work)
{
  float steepest = scene->state.steepest;
  uint32_t excess = 0, room = 0;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    float most = enhance_maxf (
        steepest * enhance_curve_rise (scene->inputs, k), enhance_curve_rise (scene->base, k));
    int rise = (int) work->rises[k];
    int cap = enhance_curve_is_outside (&scene->state, k) ? rise : (int) enhance_curve_fixed (most);

    excess += (uint32_t) enhance_max (rise - cap, 0);
    room += (uint32_t) enhance_max (cap - rise, 0) >> 4;
    work->spare[k] = (float) enhance_max (cap - rise, 0);
    work->rises[k] = (uint32_t) enhance_min (rise, cap);
  }
  float moved = (float) enhance_block_sum (excess),
        space = 16.0f * (float) enhance_block_sum (room);
  float filled = moved < space ? moved / space : 1.0f;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] += (uint32_t) enhance_round (work->spare[k] * filled);
}

/* Turns the rises into the curve. */
ENHANCE_INLINE void
enhance_curve_integrate (EnhanceCurveWork *work)
{
  enhance_block_scan (work->rises, ENHANCE_HISTEQ_BINS);
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->curve[k] = enhance_minf ((float) (int) work->rises[k] / ENHANCE_HISTEQ_WHOLE, 1.0f);
}
