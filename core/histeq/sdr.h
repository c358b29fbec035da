/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* PQ or HLG becomes SDR. */
#pragma once

#include "core/base/transfer.h"
#include "core/base/ycbcr.h"
#include "core/histeq/state.h"

/* The light, in diffuse whites, from which highlights roll off. They never quite reach white. */
#define ENHANCE_SDR_KNEE 0.3f

typedef struct {
  EnhanceYcbcr in, out;
  float narrowing; /* 1 if the primaries change from BT.2020 to BT.709, otherwise 0 */
} EnhanceSdrMap;

ENHANCE_INLINE EnhanceSdrMap
enhance_histeq_sdr_map (const EnhanceHisteq *histeq)
{
  return (EnhanceSdrMap) { histeq->out_ycbcr, histeq->sdr_ycbcr,
    histeq->out.bt2020 && !histeq->sdr.bt2020 ? 1.0f : 0.0f };
}

ENHANCE_INLINE float
enhance_sdr_channel_light (bool pq, float signal)
{
  float bounded = enhance_clampf (signal, 0.0f, 1.0f);

  return pq ? enhance_pq_to_light (bounded) : enhance_hlg_to_scene (bounded);
}

ENHANCE_INLINE float
enhance_sdr_channel_signal (float light)
{
  return enhance_power (light, 1.0f / ENHANCE_DISPLAY_GAMMA);
}

/* The SDR channels, from 0 to 1, of a pixel with these sample values. */
ENHANCE_INLINE EnhanceRgb
enhance_sdr_pixel (const EnhanceSdrMap *map, bool pq, float luma_sample, int cb, int cr)
{
  float luma = enhance_ycbcr_luma (&map->in, luma_sample), n = map->narrowing;
  EnhanceRgb apart = enhance_ycbcr_differences (&map->in,
      enhance_ycbcr_chroma (&map->in, (float) cb), enhance_ycbcr_chroma (&map->in, (float) cr));
  EnhanceRgb wide = { enhance_sdr_channel_light (pq, luma + apart.red),
    enhance_sdr_channel_light (pq, luma + apart.green),
    enhance_sdr_channel_light (pq, luma + apart.blue) };
  float gain = pq ? 1.0f
                  : ENHANCE_HLG_PEAK *
          enhance_power (enhance_ycbcr_weigh (&map->in, wide), ENHANCE_HLG_GAMMA - 1.0f);
  /* The matrix of ITU-R BT.2407, written so that grey stays exactly grey. */
  EnhanceRgb light = {
    wide.red + n * (0.5876f * (wide.red - wide.green) + 0.0728f * (wide.red - wide.blue)),
    wide.green + n * (0.1246f * (wide.green - wide.red) + 0.0083f * (wide.green - wide.blue)),
    wide.blue + n * (0.0182f * (wide.blue - wide.red) + 0.1006f * (wide.blue - wide.green)),
  };
  /* One gain for all channels, chosen by the brightest, keeps the hue. */
  float peak = enhance_maxf (enhance_rgb_max (light) * gain, ENHANCE_SDR_KNEE);
  float over = peak - ENHANCE_SDR_KNEE, room = 1.0f - ENHANCE_SDR_KNEE;

  gain *= (ENHANCE_SDR_KNEE * (over + room) + room * over) / ((over + room) * peak);

  return (EnhanceRgb) { enhance_sdr_channel_signal (light.red * gain),
    enhance_sdr_channel_signal (light.green * gain),
    enhance_sdr_channel_signal (light.blue * gain) };
}

ENHANCE_INLINE int
enhance_sdr_luma (const EnhanceSdrMap *map, bool pq, int luma, int cb, int cr)
{
  float share = enhance_ycbcr_weigh (&map->out, enhance_sdr_pixel (map, pq, (float) luma, cb, cr));

  return enhance_round (map->out.black + map->out.span * enhance_clampf (share, 0.0f, 1.0f));
}

/* @luma is the mean at this place. */
ENHANCE_INLINE void
enhance_sdr_chroma (const EnhanceSdrMap *map, bool pq, float luma, int *cb, int *cr)
{
  const EnhanceYcbcr *out = &map->out;
  EnhanceRgb rgb = enhance_sdr_pixel (map, pq, luma, *cb, *cr);
  float grey = enhance_ycbcr_weigh (out, rgb);

  *cb =
      enhance_ycbcr_chroma_sample (out, (rgb.blue - grey) * (out->chroma_span * out->cb_per_blue));
  *cr = enhance_ycbcr_chroma_sample (out, (rgb.red - grey) * (out->chroma_span * out->cr_per_red));
}
