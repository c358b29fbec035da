/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps luma, sample by sample.
 *
 * A cell lies between the centres of four tiles, and has the index of the upper left one. Its table
 * holds a quad for each knot: the four tiles' values there. */
#pragma once

#include "core/histeq/bins.h"

ENHANCE_INLINE int
enhance_histeq_first_knot (const EnhanceHisteq *histeq, int column, int row)
{
  return (row * histeq->tiles_x + column) * ENHANCE_HISTEQ_BINS;
}

/* For 8-bit input: output levels, one per byte, in reading order. */
ENHANCE_INLINE uint32_t *
enhance_histeq_quads (const EnhanceHisteq *histeq, int column, int row)
{
  return (uint32_t *) histeq->tables + enhance_histeq_first_knot (histeq, column, row);
}

ENHANCE_INLINE EnhanceDeepQuad *
enhance_histeq_deep_quads (const EnhanceHisteq *histeq, int column, int row)
{
  return (EnhanceDeepQuad *) histeq->tables + enhance_histeq_first_knot (histeq, column, row);
}

/* These give a pixel's cell times 256, plus the weight of the tiles at the cell's far side. */
ENHANCE_INLINE int
enhance_histeq_column (const EnhanceHisteq *histeq, int x)
{
  return (int) enhance_clampf (
      (float) x * histeq->across - 127.5f, 0.0f, 256.0f * (float) (histeq->tiles_x - 1));
}

ENHANCE_INLINE int
enhance_histeq_row (const EnhanceHisteq *histeq, int y)
{
  return (int) enhance_clampf (
      (float) y * histeq->down - 127.5f, 0.0f, 256.0f * (float) (histeq->tiles_y - 1));
}

/* Between two 15-bit values; @weight is in 256ths. */
ENHANCE_INLINE int
enhance_blend (int from, int to, int weight)
{
#ifdef __CUDACC__
  return from + (((to - from) * weight + 128) >> 8);
#else
  /* The same, in the form that compilers turn into one 16-bit multiplication. */
  int16_t rise = (int16_t) (to - from), share = (int16_t) (weight << 7);

  return (int16_t) (from + (int16_t) ((((rise * share) >> 14) + 1) >> 1));
#endif
}

/* @upper and @lower are 8-bit results, already weighted across in 256ths. */
ENHANCE_INLINE int
enhance_histeq_mix_down (int upper, int lower, int weight)
{
  return (uint16_t) (enhance_blend (upper >> 1, lower >> 1, weight) + 64) >> 7;
}

/* An 8-bit sample with its fraction lies between two levels, and is mapped between their results.
 * Returns the lower level times ENHANCE_FINE, plus the weight of the next, which is at most 255. */
ENHANCE_INLINE int
enhance_histeq_between (int fine)
{
  return enhance_clamp (fine, 0, 255 * ENHANCE_FINE);
}

ENHANCE_INLINE int
enhance_histeq_mix_levels (int lower, int upper, int between)
{
  int16_t rise = (int16_t) ((upper - lower) * (between & (ENHANCE_FINE - 1)) + ENHANCE_FINE / 2);

  return lower + (rise >> ENHANCE_FRACTION_BITS);
}

/* Cameras put highlights above limited range's white. Equalising proper has no place for them. */
ENHANCE_INLINE bool
enhance_histeq_keeps_superwhite (const EnhanceHisteq *histeq)
{
  return histeq->stretch && !histeq->in.full_range;
}

/* White's value in a deep table. */
ENHANCE_INLINE float
enhance_histeq_deep_white (const EnhanceHisteq *histeq)
{
  return enhance_histeq_keeps_superwhite (histeq) ? 219.0f * 128 : 32767.0f;
}

/* How deep samples become places, and how curve values become output samples. */
typedef struct {
  float origin, places_per_value;
  bool tails;
  float curve_scale, sample_scale, offset;
  float low, high;
} EnhanceDeepMap;

ENHANCE_INLINE EnhanceDeepMap
enhance_histeq_deep_map (const EnhanceHisteq *histeq, EnhanceHisteqBins bins)
{
  float in_black = (float) enhance_picture_black (&histeq->in);
  float in_span = (float) enhance_picture_white (&histeq->in) - in_black;
  float black = (float) enhance_picture_black (&histeq->out);
  float white = (float) enhance_picture_white (&histeq->out);
  EnhanceDeepMap map;

  map.origin = (float) bins.origin;
  map.places_per_value = 256.0f / (float) bins.width;
  map.tails = bins.tails;
  map.curve_scale = histeq->strength * (white - black) / enhance_histeq_deep_white (histeq);
  map.sample_scale = (1.0f - histeq->strength) * (white - black) / in_span;
  map.offset = black - in_black * map.sample_scale + 0.5f;
  map.low = black;
  map.high = enhance_histeq_keeps_superwhite (histeq)
      ? (float) enhance_plane_max (&histeq->out.planes[0])
      : white;
  return map;
}

ENHANCE_INLINE int
enhance_deep_place (const EnhanceDeepMap *map, float sample)
{
  return enhance_bins_place ((sample - map->origin) * map->places_per_value + 0.5f, map->tails);
}

ENHANCE_INLINE int
enhance_deep_result (const EnhanceDeepMap *map, float sample, int curve)
{
  return (int) enhance_clampf (
      (float) curve * map->curve_scale + (sample * map->sample_scale + map->offset), map->low,
      map->high);
}
