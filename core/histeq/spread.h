/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The base curve for equalising, and for raw counts: the occupied range is spread over most of the
 * output. What lies outside keeps a slope of its own. */
#pragma once

#include "core/analysis/range.h"
#include "core/histeq/bins.h"

/* The shares of the output below and above the spread range. */
typedef struct {
  float foot, head;
} EnhanceSpreadRoom;

ENHANCE_INLINE EnhanceSpreadRoom
enhance_spread_room (const EnhanceHisteq *histeq, EnhanceHisteqSpread spread, bool raw)
{
  float slope = histeq->stretch ? ENHANCE_HISTEQ_SPREAD_SLOPE : 0.0f;
  EnhanceSpreadRoom room = { slope * enhance_picture_share (&histeq->in, spread.low),
    slope * (1.0f - enhance_picture_share (&histeq->in, spread.high)) };
  EnhanceSpreadRoom for_tails = { ENHANCE_HISTEQ_FOOTROOM, ENHANCE_HISTEQ_HEADROOM };

  return raw ? for_tails : room;
}

/* Widens @spread to @span. A picture is centred in it. Bare noise keeps its place in the range, so
 * that a capped lens stays dark. */
ENHANCE_INLINE void
enhance_spread_widen (
    EnhanceHisteqSpread *spread, float span, float noise, float black, float white)
{
  float occupied = spread->high - spread->low;

  if (occupied >= span)
    return;
  float own_place = (spread->low - black) / enhance_maxf (white - black - occupied, 1.0f);
  float signal = enhance_ramp (occupied / noise, 6.0f, 9.0f);
  float low = spread->low - (span - occupied) * enhance_lerp (own_place, 0.5f, signal);

  spread->low = enhance_clampf (low, black, white - span);
  spread->high = spread->low + span;
}

/* Lifts a dark picture part of the way to the middle tone, which keeps its mood. With @both_ways, a
 * bright one is lowered likewise. */
ENHANCE_INLINE float
enhance_spread_bend (
    const EnhanceProbeSet *set, EnhanceHisteqSpread spread, float most, bool both_ways)
{
  float scale = 65536.0f / (spread.high - spread.low);
  uint32_t sum = 0;

  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PROBES)
    sum += enhance_probes_hold (set, i) *
        (uint32_t) (int) enhance_clampf (
            ((float) set->survey->values[i] - spread.low) * scale, 1.0f, 65535.0f);
  float mean = (float) enhance_block_sum (sum) / (65536.0f * (float) set->count);
  bool lower = both_ways && mean > 0.5f;
  float from_end = lower ? 1.0f - mean : mean;
  float whole_way =
      (ENHANCE_HISTEQ_SPREAD_TONE - from_end) / (from_end * (1.0f - ENHANCE_HISTEQ_SPREAD_TONE));
  float bend = enhance_maxf (enhance_minf (0.7f * whole_way, most), 0.0f);

  return lower ? -bend / (1.0f + bend) : bend;
}

/* The spread that this frame alone would get. @grain is the noise, or the step if that is more. */
ENHANCE_INLINE EnhanceHisteqSpread
enhance_spread_find (const EnhanceHisteq *histeq, const EnhanceProbeSet *set,
    const EnhanceHisteqState *state, float grain, int step, bool raw)
{
  float black = (float) enhance_picture_black (&histeq->in);
  float white = (float) enhance_picture_white (&histeq->in), nominal = white - black;
  EnhanceHisteqSpread spread = { enhance_clampf (state->low, black, white),
    enhance_clampf (state->high, black, white), 0.0f };
  const float kept = ENHANCE_HISTEQ_SPREAD_SLOPE;
  float least_share = 0.0f;

  /* The least share of the input that may fill what the room leaves of the output. */
  if (state->steepest > 0 && raw)
    least_share = (1.0f - ENHANCE_HISTEQ_FOOTROOM - ENHANCE_HISTEQ_HEADROOM) / state->steepest;
  else if (state->steepest > 0)
    least_share = (1.0f - kept) / (state->steepest - kept);
  enhance_spread_widen (
      &spread, enhance_maxf (least_share * nominal, (float) step), grain, black, white);
  if (!histeq->stretch)
    return spread;

  EnhanceSpreadRoom room = enhance_spread_room (histeq, spread, raw);
  float gain = (1.0f - room.foot - room.head) * nominal / (spread.high - spread.low);
  /* A bend steepens one end and flattens the other by the same factor. */
  float most = enhance_minf (ENHANCE_HISTEQ_MOST_BEND, gain / kept - 1.0f);

  if (state->steepest > 0)
    most = enhance_minf (most, state->steepest / gain - 1.0f);
  /* Nobody chose the brightness of raw counts. */
  spread.bend = enhance_spread_bend (set, spread, most, raw);
  return spread;
}

/* The share of a tail's room that lies within @knots of the spread range. */
ENHANCE_INLINE float
enhance_spread_tail (float knots, float all_knots)
{
  const float half = 24.0f;

  return knots * (all_knots + half) / ((knots + half) * enhance_maxf (all_knots, 1.0f));
}

/* The base curve at knot @k. */
ENHANCE_INLINE float
enhance_spread_at (const EnhanceHisteq *histeq, const EnhanceHisteqState *state, int k)
{
  EnhanceHisteqSpread spread = state->spread;
  EnhanceHisteqBins bins = state->bins;
  EnhanceSpreadRoom room = enhance_spread_room (histeq, spread, bins.tails);
  float value = enhance_bins_value (bins, k), bend = spread.bend;
  float x = enhance_clampf ((value - spread.low) / (spread.high - spread.low), 0.0f, 1.0f);
  float middle =
      room.foot + (1.0f - room.foot - room.head) * (x * (1.0f + bend) / (1.0f + bend * x));

  if (bins.tails) {
    float first = (spread.low - (float) bins.origin) / (float) bins.width;
    float last = (spread.high - (float) bins.origin) / (float) bins.width;

    return middle -
        room.foot * enhance_spread_tail (enhance_maxf (first - (float) k, 0.0f), first) +
        room.head *
        enhance_spread_tail (enhance_maxf ((float) k - last, 0.0f), ENHANCE_HISTEQ_BINS - 1 - last);
  }
  float share = enhance_clampf (enhance_picture_share (&histeq->in, value), 0.0f, 1.0f);
  float outside = share -
      enhance_clampf (share, enhance_picture_share (&histeq->in, spread.low),
          enhance_picture_share (&histeq->in, spread.high));

  return middle + (histeq->stretch ? ENHANCE_HISTEQ_SPREAD_SLOPE * outside : 0.0f);
}
