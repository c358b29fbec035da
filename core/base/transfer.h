/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The HDR transfer functions of ITU-R BT.2100. Signals run from 0 to 1, and light is in units of
 * diffuse white, which ITU-R BT.2408 puts at 203 nits.
 *
 * Powers are worked out here, since those of libm and of CUDA differ in their last bits. */
#pragma once

#include "core/base/picture.h"

#define ENHANCE_DISPLAY_GAMMA 2.4f
#define ENHANCE_PQ_PEAK (10000.0f / 203)
#define ENHANCE_PQ_M1 0.1593017578125f
#define ENHANCE_PQ_M2 78.84375f
#define ENHANCE_PQ_C1 0.8359375f
#define ENHANCE_PQ_C2 18.8515625f
#define ENHANCE_PQ_C3 18.6875f
#define ENHANCE_HLG_PEAK (1000.0f / 203)
#define ENHANCE_HLG_GAMMA 1.2f                    /* the system gamma of a display with that peak */
#define ENHANCE_HLG_A (0.17883277f * 0.69314718f) /* for logarithms to base 2 */
#define ENHANCE_HLG_B 0.28466892f
#define ENHANCE_HLG_C 0.55991073f

/* Good to about 1e-7. Anything under 1e-30 counts as that. */
ENHANCE_INLINE float
enhance_log2 (float value)
{
  int32_t bits = enhance_float_bits (enhance_maxf (value, 1e-30f));
  int exponent = (bits - enhance_float_bits (0.70710678f)) >> 23;
  float mantissa = enhance_bits_float (bits - exponent * (1 << 23));
  float t = enhance_divide (mantissa - 1.0f, mantissa + 1.0f), tt = t * t;

  /* The series of the inverse hyperbolic tangent. */
  return (float) exponent +
      t * (2.88539008f + tt * (0.96179669f + tt * (0.57707802f + tt * 0.41219858f)));
}

ENHANCE_INLINE float
enhance_exp2 (float value)
{
  float bounded = enhance_clampf (value, -120.0f, 120.0f);
  int whole = (int) (bounded + 127.5f); /* biased, as a float's exponent is */
  float r = bounded - (float) (whole - 127);
  float high = 0.05550411f + r * (0.00961813f + r * (0.00133336f + r * 0.00015404f));

  return enhance_bits_float (whole << 23) *
      (1.0f + r * (0.69314718f + r * (0.24022651f + r * high)));
}

ENHANCE_INLINE float
enhance_power (float base, float exponent)
{
  return enhance_exp2 (enhance_log2 (base) * exponent);
}

ENHANCE_INLINE float
enhance_pq_to_light (float signal)
{
  float root = enhance_power (signal, 1.0f / ENHANCE_PQ_M2);

  return ENHANCE_PQ_PEAK *
      enhance_power (
          (root - ENHANCE_PQ_C1) / (ENHANCE_PQ_C2 - ENHANCE_PQ_C3 * root), 1.0f / ENHANCE_PQ_M1);
}

ENHANCE_INLINE float
enhance_light_to_pq (float light)
{
  float root = enhance_power (light / ENHANCE_PQ_PEAK, ENHANCE_PQ_M1);

  return enhance_power (
      (ENHANCE_PQ_C1 + ENHANCE_PQ_C2 * root) / (1.0f + ENHANCE_PQ_C3 * root), ENHANCE_PQ_M2);
}

/* The light in the scene, from 0 to 1, before the display's system gamma. */
ENHANCE_INLINE float
enhance_hlg_to_scene (float signal)
{
  float upper = enhance_exp2 ((signal - ENHANCE_HLG_C) * (1.0f / ENHANCE_HLG_A)) + ENHANCE_HLG_B;

  return (signal <= 0.5f ? 4.0f * signal * signal : upper) * (1.0f / 12);
}

ENHANCE_INLINE float
enhance_scene_to_hlg (float scene)
{
  return scene <= 1.0f / 12
      ? sqrtf (3.0f * scene)
      : ENHANCE_HLG_A * enhance_log2 (12.0f * scene - ENHANCE_HLG_B) + ENHANCE_HLG_C;
}

/* A tone is the SDR signal that would show a grey as bright as @signal does. It passes 1 in HDR
 * highlights. */
ENHANCE_INLINE float
enhance_signal_to_tone (EnhanceTransfer transfer, float signal)
{
  if (transfer == ENHANCE_TRANSFER_SDR)
    return signal;
  float light = transfer == ENHANCE_TRANSFER_PQ
      ? enhance_pq_to_light (signal)
      : ENHANCE_HLG_PEAK * enhance_power (enhance_hlg_to_scene (signal), ENHANCE_HLG_GAMMA);

  return enhance_power (light, 1.0f / ENHANCE_DISPLAY_GAMMA);
}

ENHANCE_INLINE float
enhance_tone_to_signal (EnhanceTransfer transfer, float tone)
{
  if (transfer == ENHANCE_TRANSFER_SDR)
    return tone;
  float light = enhance_power (tone, ENHANCE_DISPLAY_GAMMA);

  return transfer == ENHANCE_TRANSFER_PQ
      ? enhance_light_to_pq (light)
      : enhance_scene_to_hlg (enhance_power (light / ENHANCE_HLG_PEAK, 1.0f / ENHANCE_HLG_GAMMA));
}
