/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A small network that tells noise from detail where the noise meter's rules cannot: after a
 * camera's own filter, a codec, or a change of format. It treats the patches as a set, as Ilse,
 * Tomczak and Welling's attention pooling does: encode.h sums what each says, and infer.h draws
 * conclusions from the sums. training/network.py is the same in PyTorch. */
#pragma once

#include "core/analysis/noise.h"
#include "core/base/warp.h"

#define ENHANCE_FEATURES 24
#define ENHANCE_HIDDEN 32
#define ENHANCE_CHANNELS 32
#define ENHANCE_HEAD 8 /* channels: a weight, and the values that it weighs */
#define ENHANCE_WIDE 64
#define ENHANCE_CONTEXT 48
#define ENHANCE_GROUP_INPUTS (ENHANCE_CONTEXT + ENHANCE_CHANNELS + 3)

#define ENHANCE_DENOISE_LEVELS 4
#define ENHANCE_DENOISE_BANDS (2 * ENHANCE_DENOISE_LEVELS) /* edge and diagonal, finest first */

/* Patches are grouped by their tone, and again by the sector of the picture in which they lie. */
#define ENHANCE_SECTORS_ALONG 4
#define ENHANCE_GROUPS (ENHANCE_TONES + ENHANCE_SECTORS_ALONG * ENHANCE_SECTORS_ALONG)

/* Fresh noise is new in each frame, so the average weakens it. Lasting noise, such as the blocks
 * that a codec repeats, stays. */
enum {
  ENHANCE_FRESH,
  ENHANCE_LASTING,
  ENHANCE_NOISE_KINDS
};

/* Each layer is a row of biases, and a row of weights for each input. */
typedef struct {
  float patch_1[1 + ENHANCE_FEATURES][ENHANCE_HIDDEN];
  float patch_2[1 + ENHANCE_HIDDEN][ENHANCE_HIDDEN];
  float channels[1 + ENHANCE_FEATURES + ENHANCE_HIDDEN][ENHANCE_CHANNELS];
  float context_1[1 + 2 * ENHANCE_CHANNELS][ENHANCE_WIDE];
  float context_2[1 + ENHANCE_WIDE][ENHANCE_CONTEXT];
  float bands[1 + ENHANCE_CONTEXT + ENHANCE_CHANNELS][ENHANCE_NOISE_KINDS * ENHANCE_DENOISE_BANDS];
  float group_1[1 + ENHANCE_GROUP_INPUTS][ENHANCE_HIDDEN];
  float factors[1 + ENHANCE_HIDDEN][ENHANCE_NOISE_KINDS];
} EnhanceNetwork;

/* In host memory. */
const EnhanceNetwork *enhance_network_trained (void);

/* Sums over a component's patches, in fixed point so that their order does not matter. */
#define ENHANCE_POOL_ONE 131072.0f
typedef struct {
  int32_t sums[ENHANCE_GROUPS][ENHANCE_CHANNELS];
  int32_t members[ENHANCE_GROUPS];
  int32_t even; /* patches that look like noise; see EnhanceReading */
} EnhancePool;

/* A variance in squared levels is its band's, times the factors of its tone and of its sector. */
typedef struct {
  float bands[ENHANCE_NOISE_KINDS * ENHANCE_DENOISE_BANDS];
  float factors[ENHANCE_NOISE_KINDS][ENHANCE_GROUPS];
  float ceilings[ENHANCE_DENOISE_LEVELS]; /* of any such product */
  float belief;                           /* the share of the meter's variances that counts */
} EnhanceNoiseTables;

typedef struct {
  EnhanceNoiseTables tables; /* with bands and ceilings in squared sample values */
  EnhanceNoiseTables logs;   /* the network's outputs, smoothed over time */
  float measured;            /* the meter's variance in the previous frame */
  int frames;                /* since the smoothing began */
} EnhanceInferredNoise;

/* These two are exact at powers of 2 and straight in between, and the network was trained so. */
ENHANCE_INLINE float
enhance_rough_log2 (float value)
{
  return (float) (enhance_float_bits (value) - enhance_float_bits (1)) * 0x1p-23f;
}

ENHANCE_INLINE float
enhance_rough_exp2 (float value)
{
  return enhance_bits_float (
      (int32_t) (enhance_clampf (value, -20, 20) * 0x1p23f) + enhance_float_bits (1));
}

/* A warp works out a layer, with a rectifier if @rectify. @in and @out are shared by its lanes. */
ENHANCE_INLINE void
enhance_layer (
    const float *weights, int inputs, int outputs, bool rectify, const float *in, float *out)
{
  int lane = enhance_warp_lane (), each = enhance_div_up (outputs, ENHANCE_WARP_SIZE);
  float sums[ENHANCE_WIDE / ENHANCE_WARP_SIZE];

  enhance_warp_sync ();
  for (int k = 0; k < each; k++)
    sums[k] = weights[enhance_min (k * ENHANCE_WARP_SIZE + lane, outputs - 1)];
  ENHANCE_UNROLL_ON_GPU
  for (int i = 0; i < inputs; i++) {
    const float *row = weights + (i + 1) * outputs + lane;

    ENHANCE_SIMD
    for (int k = 0; k < each; k++)
      if (ENHANCE_WARP_SIZE == 1 || k * ENHANCE_WARP_SIZE + lane < outputs)
        sums[k] += row[k * ENHANCE_WARP_SIZE] * in[i];
  }
  for (int k = 0; k < each; k++)
    if (k * ENHANCE_WARP_SIZE + lane < outputs)
      out[k * ENHANCE_WARP_SIZE + lane] = rectify ? enhance_maxf (sums[k], 0) : sums[k];
  enhance_warp_sync ();
}

#define ENHANCE_LAYER(layer, rectify, in, out)                                  \
  enhance_layer ((const float *) (layer), sizeof (layer) / sizeof *(layer) - 1, \
      sizeof *(layer) / sizeof (float), rectify, in, out)
