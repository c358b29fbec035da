/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Between sample values, luma and chroma, and red, green and blue. Luma and the channels run from 0
 * to 1, and chroma from -0.5 to 0.5. */
#pragma once

#include "core/base/picture.h"

typedef struct {
  float black, span;                        /* of luma, in sample values */
  float zero, chroma_span, lowest, highest; /* of chroma, likewise */
  float per_span, per_chroma_span;
  float kr, kb;
  float red_per_cr, blue_per_cb, green_per_cr, green_per_cb;
  float cr_per_red, cb_per_blue;
} EnhanceYcbcr;

ENHANCE_INLINE EnhanceYcbcr
enhance_ycbcr (const EnhancePicture *picture)
{
  float kg = 1.0f - picture->kr - picture->kb;
  EnhanceYcbcr ycbcr;

  ycbcr.black = (float) enhance_picture_black (picture);
  ycbcr.span = (float) enhance_picture_white (picture) - ycbcr.black;
  ycbcr.zero = (float) (1 << (picture->planes[0].depth - 1));
  ycbcr.chroma_span = (picture->full_range ? 255.0f : 224.0f) * enhance_picture_level (picture);
  ycbcr.lowest = enhance_maxf (floorf (ycbcr.zero - 0.5f * ycbcr.chroma_span), 0.0f);
  ycbcr.highest = floorf (ycbcr.zero + 0.5f * ycbcr.chroma_span);
  ycbcr.per_span = 1.0f / ycbcr.span;
  ycbcr.per_chroma_span = 1.0f / ycbcr.chroma_span;
  ycbcr.kr = picture->kr;
  ycbcr.kb = picture->kb;
  ycbcr.red_per_cr = 2.0f * (1.0f - picture->kr);
  ycbcr.blue_per_cb = 2.0f * (1.0f - picture->kb);
  ycbcr.green_per_cr = -ycbcr.red_per_cr * picture->kr / kg;
  ycbcr.green_per_cb = -ycbcr.blue_per_cb * picture->kb / kg;
  ycbcr.cr_per_red = 1.0f / ycbcr.red_per_cr;
  ycbcr.cb_per_blue = 1.0f / ycbcr.blue_per_cb;
  return ycbcr;
}

ENHANCE_INLINE float
enhance_ycbcr_luma (const EnhanceYcbcr *ycbcr, float sample)
{
  return (sample - ycbcr->black) * ycbcr->per_span;
}

ENHANCE_INLINE float
enhance_ycbcr_chroma (const EnhanceYcbcr *ycbcr, float sample)
{
  return (sample - ycbcr->zero) * ycbcr->per_chroma_span;
}

/* @offset is in sample values, from grey. */
ENHANCE_INLINE int
enhance_ycbcr_chroma_sample (const EnhanceYcbcr *ycbcr, float offset)
{
  return enhance_round (enhance_clampf (ycbcr->zero + offset, ycbcr->lowest, ycbcr->highest));
}

/* BT.709 */
ENHANCE_INLINE int
enhance_rgb_luma (int red, int green, int blue)
{
  return (54 * red + 183 * green + 19 * blue + 128) >> 8;
}

typedef struct {
  float red, green, blue;
} EnhanceRgb;

/* How far each channel lies from the luma. */
ENHANCE_INLINE EnhanceRgb
enhance_ycbcr_differences (const EnhanceYcbcr *ycbcr, float cb, float cr)
{
  return (EnhanceRgb) { cr * ycbcr->red_per_cr, cr * ycbcr->green_per_cr + cb * ycbcr->green_per_cb,
    cb * ycbcr->blue_per_cb };
}

ENHANCE_INLINE float
enhance_ycbcr_weigh (const EnhanceYcbcr *ycbcr, EnhanceRgb rgb)
{
  return rgb.green + ycbcr->kr * (rgb.red - rgb.green) + ycbcr->kb * (rgb.blue - rgb.green);
}

ENHANCE_INLINE float
enhance_rgb_max (EnhanceRgb rgb)
{
  return enhance_maxf (enhance_maxf (rgb.red, rgb.green), rgb.blue);
}

ENHANCE_INLINE float
enhance_rgb_min (EnhanceRgb rgb)
{
  return enhance_minf (enhance_minf (rgb.red, rgb.green), rgb.blue);
}
