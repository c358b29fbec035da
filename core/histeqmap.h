/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Steps 3 and 5, sample by sample: which bin it counts in, and what it becomes.
 *
 * A cell lies between the centres of four tiles, and has the index of the upper left one. Its table
 * holds a quad for each knot: the four tiles' values there. */
#pragma once

#include "core/histeq.h"

#define ENHANCE_HISTEQ_DEEP_WHITE 32767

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

/* BT.709 */
ENHANCE_INLINE int
enhance_rgb_luma (int red, int green, int blue)
{
  return (54 * red + 183 * green + 19 * blue + 128) >> 8;
}

/* These give a pixel's cell times 256, plus the weight of the tiles at the cell's far side. */
ENHANCE_INLINE int
enhance_histeq_column (const EnhanceHisteq *histeq, int x)
{
  return (int) enhance_clampf ((float) (x - histeq->area.x) * histeq->across - 127.5f, 0.0f,
      256.0f * (float) (histeq->tiles_x - 1));
}

ENHANCE_INLINE int
enhance_histeq_row (const EnhanceHisteq *histeq, int y)
{
  return (int) enhance_clampf ((float) (y - histeq->area.y) * histeq->down - 127.5f, 0.0f,
      256.0f * (float) (histeq->tiles_y - 1));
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

/* How deep samples become knots, and how curve values become output samples. */
typedef struct {
  float origin, knots_per_value;
  float curve_scale, sample_scale, offset;
  float black, white;
} EnhanceDeepMap;

ENHANCE_INLINE EnhanceDeepMap
enhance_histeq_deep_map (const EnhanceHisteq *histeq, EnhanceHisteqBins bins)
{
  float in_black = (float) enhance_picture_black (&histeq->in);
  float in_span = (float) enhance_picture_white (&histeq->in) - in_black;
  EnhanceDeepMap map;

  map.origin = (float) bins.origin;
  map.knots_per_value = 256.0f / (float) bins.width;
  map.black = (float) enhance_picture_black (&histeq->out);
  map.white = (float) enhance_picture_white (&histeq->out);
  map.curve_scale = histeq->strength * (map.white - map.black) / ENHANCE_HISTEQ_DEEP_WHITE;
  map.sample_scale = (1.0f - histeq->strength) * (map.white - map.black) / in_span;
  map.offset = map.black - in_black * map.sample_scale + 0.5f;
  return map;
}

/* The knot before @sample times 256, plus the weight of the next. */
ENHANCE_INLINE int
enhance_deep_place (const EnhanceDeepMap *map, int sample)
{
  return (int) enhance_clampf (((float) sample - map->origin) * map->knots_per_value + 0.5f, 0.0f,
      256.0f * (ENHANCE_HISTEQ_BINS - 1));
}

ENHANCE_INLINE int
enhance_deep_bin (const EnhanceDeepMap *map, int sample)
{
  return (enhance_deep_place (map, sample) + 128) >> 8;
}

ENHANCE_INLINE int
enhance_deep_result (const EnhanceDeepMap *map, int sample, int curve)
{
  return (int) enhance_clampf (
      (float) curve * map->curve_scale + ((float) sample * map->sample_scale + map->offset),
      map->black, map->white);
}

/* By how much a colour's distance from grey grows when its luma goes from @before to @after. That
 * is the luma's own gain, but less where a channel would leave the gamut and turn the hue. @above
 * and @below are how far the channels lie from the luma. All are shares of the range. */
ENHANCE_INLINE float
enhance_colour_gain (float before, float after, float above, float below, float saturation)
{
  /* Keeps the noise in near-black pixels from becoming colour. */
  const float offset = 2.0f / 255;
  float rise = saturation * (after + offset), run = enhance_maxf (before, 0.0f) + offset;
  float headroom = enhance_maxf (before + above, 1.0f) - after;
  float footroom = after - enhance_minf (before - below, 0.0f);

  /* The least of three fractions, for one division. */
  bool too_high = headroom * run < rise * above;

  rise = too_high ? headroom : rise;
  run = too_high ? above : run;
  bool too_low = footroom * run < rise * below;

  return enhance_maxf ((too_low ? footroom : rise) / (too_low ? below : run), 0.0f);
}

/* Sample values to shares of the range, and back. */
typedef struct {
  float in_black, in_luma_scale, out_black, out_luma_scale; /* for sums of four luma samples */
  float in_zero, in_scale, out_zero, out_scale, out_low, out_high;
  float red_per_cr, blue_per_cb, green_per_cr, green_per_cb;
  float saturation;
} EnhanceColourMap;

ENHANCE_INLINE float
enhance_chroma_span (const EnhancePicture *picture)
{
  return (picture->full_range ? 255.0f : 224.0f) * enhance_picture_level (picture);
}

ENHANCE_INLINE EnhanceColourMap
enhance_histeq_colour_map (const EnhanceHisteq *histeq)
{
  const EnhancePicture *in = &histeq->in, *out = &histeq->out;
  float kr = in->kr, kb = in->kb, kg = 1.0f - kr - kb;
  EnhanceColourMap map;

  map.in_black = 4.0f * (float) enhance_picture_black (in);
  map.in_luma_scale = 1.0f / (4.0f * (float) enhance_picture_white (in) - map.in_black);
  map.out_black = 4.0f * (float) enhance_picture_black (out);
  map.out_luma_scale = 1.0f / (4.0f * (float) enhance_picture_white (out) - map.out_black);
  map.in_zero = (float) (1 << (in->planes[0].depth - 1));
  map.in_scale = 1.0f / enhance_chroma_span (in);
  map.out_zero = (float) (1 << (out->planes[0].depth - 1));
  map.out_scale = enhance_chroma_span (out);
  map.out_low = enhance_maxf (floorf (map.out_zero - 0.5f * map.out_scale), 0.0f);
  map.out_high = floorf (map.out_zero + 0.5f * map.out_scale);
  map.red_per_cr = 2.0f * (1.0f - kr);
  map.blue_per_cb = 2.0f * (1.0f - kb);
  map.green_per_cr = -map.red_per_cr * kr / kg;
  map.green_per_cb = -map.blue_per_cb * kb / kg;
  map.saturation = histeq->saturation;
  return map;
}

/* The two luma rows that chroma row @y belongs to. They are the same if there is only one. */
ENHANCE_INLINE void
enhance_luma_rows (const EnhancePicture *picture, int y, int rows[2])
{
  int apart = picture->sub_y * (picture->interlaced ? 2 : 1);

  rows[0] = apart == 2 ? 2 * y - y % 2 : y << picture->sub_y;
  rows[1] = rows[0] + apart < picture->planes[0].height ? rows[0] + apart : rows[0];
}

/* @before and @after are sums of the four luma samples at this place. */
ENHANCE_INLINE void
enhance_map_chroma (const EnhanceColourMap *map, int before, int after, int *cb, int *cr)
{
  float u = ((float) *cb - map->in_zero) * map->in_scale;
  float v = ((float) *cr - map->in_zero) * map->in_scale;
  float red = v * map->red_per_cr, blue = u * map->blue_per_cb;
  float green = v * map->green_per_cr + u * map->green_per_cb;
  float gain = map->out_scale *
      enhance_colour_gain (((float) before - map->in_black) * map->in_luma_scale,
          ((float) after - map->out_black) * map->out_luma_scale,
          enhance_maxf (enhance_maxf (red, green), blue),
          -enhance_minf (enhance_minf (red, green), blue), map->saturation);

  *cb = enhance_round (enhance_clampf (map->out_zero + u * gain, map->out_low, map->out_high));
  *cr = enhance_round (enhance_clampf (map->out_zero + v * gain, map->out_low, map->out_high));
}

ENHANCE_INLINE void
enhance_map_rgb (
    const EnhanceColourMap *map, int before, int after, int *red, int *green, int *blue)
{
  float scale = 4.0f * map->in_luma_scale, black = 0.25f * map->in_black;
  float r = (float) (*red - before), g = (float) (*green - before), b = (float) (*blue - before);
  float gain = enhance_colour_gain (((float) before - black) * scale,
      ((float) after - black) * scale, enhance_maxf (enhance_maxf (r, g), b) * scale,
      -enhance_minf (enhance_minf (r, g), b) * scale, map->saturation);

  *red = enhance_round (enhance_clampf ((float) after + r * gain, 0.0f, 255.0f));
  *green = enhance_round (enhance_clampf ((float) after + g * gain, 0.0f, 255.0f));
  *blue = enhance_round (enhance_clampf ((float) after + b * gain, 0.0f, 255.0f));
}
