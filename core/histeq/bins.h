/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where a sample lies among the bins. A place is a bin's number times 256, plus a part of the way
 * to the next.
 *
 * Raw counts occupy a narrow band of their word, yet anything may appear outside it. So their bins
 * have tails: at either end, bins grow, doubling with every fourth, until they span the word. */
#pragma once

#include "core/histeq/state.h"

#define ENHANCE_HISTEQ_TAIL 56 /* bins */
#define ENHANCE_HISTEQ_FIRST_EVEN ENHANCE_HISTEQ_TAIL
#define ENHANCE_HISTEQ_LAST_EVEN (ENHANCE_HISTEQ_BINS - 1 - ENHANCE_HISTEQ_TAIL)

ENHANCE_INLINE bool
enhance_bins_equal (EnhanceHisteqBins a, EnhanceHisteqBins b)
{
  return a.origin == b.origin && a.width == b.width && a.tails == b.tails;
}

/* How far into a tail knot @k lies: negative in the lower one, 0 in neither. */
ENHANCE_INLINE int
enhance_bins_past_even (EnhanceHisteqBins bins, int k)
{
  return bins.tails ? k - enhance_clamp (k, ENHANCE_HISTEQ_FIRST_EVEN, ENHANCE_HISTEQ_LAST_EVEN)
                    : 0;
}

/* The sample value at knot @k. */
ENHANCE_INLINE float
enhance_bins_value (EnhanceHisteqBins bins, int k)
{
  int past = enhance_bins_past_even (bins, k), depth = abs (past);
  int widths = ((4 + depth % 4) << depth / 4) - 4;

  return (float) (bins.origin + (k - past + (past < 0 ? -widths : widths)) * bins.width);
}

/* @even is the place that a sample would have without tails, plus a half. */
ENHANCE_INLINE int
enhance_bins_place (float even, bool tails)
{
  const float octave = 4 * 256;

  if (!tails)
    return (int) enhance_clampf (even, 0.0f, 256.0f * (ENHANCE_HISTEQ_BINS - 1));
  float inside =
      enhance_clampf (even, 256.0f * ENHANCE_HISTEQ_FIRST_EVEN, 256.0f * ENHANCE_HISTEQ_LAST_EVEN);
  /* A float's bits are its logarithm, in straight pieces. */
  int past = enhance_min (
      (enhance_float_bits (fabsf (even - inside) + octave) - enhance_float_bits (octave)) >> 13,
      256 * ENHANCE_HISTEQ_TAIL);

  return (int) inside + (even < inside ? -past : past);
}

ENHANCE_INLINE int
enhance_place_bin (int place)
{
  return (uint16_t) (place + 128) >> 8;
}

/* The value at @sample of a @curve that has a knot for each of @bins. */
ENHANCE_INLINE float
enhance_bins_look_up (EnhanceHisteqBins bins, const float *curve, float sample)
{
  float even = (sample - (float) bins.origin) * (256.0f / (float) bins.width) + 0.5f;
  int place = enhance_bins_place (even, bins.tails), before = place >> 8;

  return enhance_lerp (curve[before], curve[enhance_min (before + 1, ENHANCE_HISTEQ_BINS - 1)],
      (float) (place & 255) * (1.0f / 256));
}

/* Bins for the sample values from @low to @high. They are whole @steps wide, so that no bin is
 * favoured, and reach just past both ends. */
ENHANCE_INLINE EnhanceHisteqBins
enhance_bins_over (float low, float high, int step, bool tails)
{
  int first = tails ? ENHANCE_HISTEQ_TAIL : 0;
  float steps = (high - low) / (float) step;
  int width = step * ((int) (steps / (float) (ENHANCE_HISTEQ_BINS - 2 * first - 4)) + 1);
  /* With tails, the bins to spare are shared between the ends. */
  int spare = tails ? (ENHANCE_HISTEQ_BINS - 2 * first - (int) (high - low) / width) / 2 - 1 : 1;

  return (EnhanceHisteqBins) { ((int) low / width - spare - first) * width, width, tails };
}
