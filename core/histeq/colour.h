/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sample by sample: the cast is corrected, and the rest follows the luma. */
#pragma once

#include "core/base/ycbcr.h"
#include "core/histeq/state.h"

/* How much of the cast's correction is needed. The later ones give the same result, more slowly. */
typedef enum {
  ENHANCE_CORRECT_NOTHING,
  ENHANCE_CORRECT_TINT,
  ENHANCE_CORRECT_ALL,
} EnhanceCorrection;

typedef struct {
  EnhanceYcbcr in, out;
  float saturation;
  float knee; /* see enhance_colour_scale() */
  EnhanceHisteqCast cast;
  EnhanceCorrection correction;
} EnhanceColourMap;

ENHANCE_INLINE EnhanceColourMap
enhance_histeq_colour_map (const EnhanceHisteq *histeq)
{
  const EnhanceHisteqCast *cast = &histeq->scene->state.cast;
  EnhanceTransfer transfer = histeq->stretch ? histeq->in.transfer : ENHANCE_TRANSFER_SDR;
  EnhanceColourMap map = { histeq->in_ycbcr, histeq->out_ycbcr, histeq->saturation };

  map.knee = transfer == ENHANCE_TRANSFER_SDR ? 2.0f
      : transfer == ENHANCE_TRANSFER_PQ       ? 0.35f
                                              : 0.45f;
  map.cast.toe =
      (histeq->stretch ? cast->toe : 2.0f / 255) + (transfer == ENHANCE_TRANSFER_PQ ? 0.06f : 0.0f);
  for (int c = 0; c < 2; c++)
    map.cast.tint[c] = cast->tint[c] * histeq->strength;
  if (map.cast.tint[0] != 0 || map.cast.tint[1] != 0)
    map.correction = ENHANCE_CORRECT_TINT;
  if (cast->balances) {
    map.correction = ENHANCE_CORRECT_ALL;
    for (int i = 0; i < 6; i++)
      map.cast.balance[i / 3][i % 3] = cast->balance[i / 3][i % 3] * histeq->strength;
  }
  return map;
}

/* What to add to Cb (@c is 0) or Cr. Clipped highlights are white whatever the light. */
ENHANCE_INLINE float
enhance_colour_correction (const EnhanceHisteqCast *cast, EnhanceCorrection correction, int c,
    float luma, float cb, float cr)
{
  const float *row = cast->balance[c];
  float balance = row[0] * enhance_maxf (luma, 0.0f) + row[1] * cb + row[2] * cr;
  float tint = enhance_clampf (
      c ? cr : cb, enhance_minf (cast->tint[c], 0.0f), enhance_maxf (cast->tint[c], 0.0f));
  float taken =
      tint * enhance_ramp (luma, ENHANCE_HISTEQ_TINT_END / 255, ENHANCE_HISTEQ_TINT_END / 510);

  return correction == ENHANCE_CORRECT_ALL ? balance * enhance_ramp (luma, 1.0f, 0.88f) - taken
                                           : -taken;
}

/* How the chroma of one colour grows with its @luma. In SDR they grow in proportion. The HDR curves
 * turn logarithmic at a knee, from where chroma stays as it is. The toe keeps the noise in
 * near-black pixels from becoming colour. */
ENHANCE_INLINE float
enhance_colour_scale (const EnhanceColourMap *map, float luma)
{
  return enhance_clampf (luma, 0.0f, map->knee) + map->cast.toe;
}

/* By how much a colour's distance from grey grows when its luma goes from @before to @after. It is
 * less where a channel would leave the gamut and turn the hue. @above and @below are how far the
 * channels lie from the luma. All are shares of the range. */
ENHANCE_INLINE float
enhance_colour_gain (
    const EnhanceColourMap *map, float before, float after, float above, float below)
{
  float rise = map->saturation * enhance_colour_scale (map, after);
  float run = enhance_colour_scale (map, before);
  float headroom = enhance_maxf (before + above, 1.0f) - after;
  float footroom = after - enhance_minf (before - below, 0.0f);

  /* The least of three fractions, for one division. */
  bool too_high = headroom * run < rise * above;

  rise = too_high ? headroom : rise;
  run = too_high ? above : run;
  bool too_low = footroom * run < rise * below;

  return enhance_maxf (enhance_divide (too_low ? footroom : rise, too_low ? below : run), 0.0f);
}

/* @before and @after are the mean luma at this place. All are sample values. @correction is the
 * map's, apart so that a loop can be compiled for each case. */
ENHANCE_INLINE void
enhance_map_chroma (const EnhanceColourMap *map, EnhanceCorrection correction, float before,
    float after, float cb_sample, float cr_sample, int *cb_result, int *cr_result)
{
  float luma = enhance_ycbcr_luma (&map->in, before);
  float cb = enhance_ycbcr_chroma (&map->in, cb_sample);
  float cr = enhance_ycbcr_chroma (&map->in, cr_sample);

  if (correction != ENHANCE_CORRECT_NOTHING) {
    float more_cb = enhance_colour_correction (&map->cast, correction, 0, luma, cb, cr);

    cr += enhance_colour_correction (&map->cast, correction, 1, luma, cb, cr);
    cb += more_cb;
  }
  EnhanceRgb apart = enhance_ycbcr_differences (&map->in, cb, cr);
  float gain = map->out.chroma_span *
      enhance_colour_gain (map, luma, enhance_ycbcr_luma (&map->out, after),
          enhance_rgb_max (apart), -enhance_rgb_min (apart));

  *cb_result = enhance_ycbcr_chroma_sample (&map->out, cb * gain);
  *cr_result = enhance_ycbcr_chroma_sample (&map->out, cr * gain);
}

/* @colour has the luma @before, and gets the luma @after. All are sample values. */
ENHANCE_INLINE void
enhance_map_rgb (const EnhanceColourMap *map, EnhanceCorrection correction, float before,
    float after, EnhanceRgb colour, int *red, int *green, int *blue)
{
  const EnhanceYcbcr *in = &map->in;
  float scale = in->per_span, luma = enhance_ycbcr_luma (in, before);
  EnhanceRgb apart = { colour.red - before, colour.green - before, colour.blue - before };

  if (correction != ENHANCE_CORRECT_NOTHING) {
    float cb = apart.blue * (scale * in->cb_per_blue), cr = apart.red * (scale * in->cr_per_red);
    EnhanceRgb more = enhance_ycbcr_differences (in,
        in->span * enhance_colour_correction (&map->cast, correction, 0, luma, cb, cr),
        in->span * enhance_colour_correction (&map->cast, correction, 1, luma, cb, cr));

    apart.red += more.red;
    apart.green += more.green;
    apart.blue += more.blue;
  }
  float gain = enhance_colour_gain (map, luma, enhance_ycbcr_luma (in, after),
      enhance_rgb_max (apart) * scale, -enhance_rgb_min (apart) * scale);

  *red = enhance_round (enhance_clampf (after + apart.red * gain, 0.0f, 255.0f));
  *green = enhance_round (enhance_clampf (after + apart.green * gain, 0.0f, 255.0f));
  *blue = enhance_round (enhance_clampf (after + apart.blue * gain, 0.0f, 255.0f));
}
