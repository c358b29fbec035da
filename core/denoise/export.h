/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes the result: rounds it with a dither, keeps the fractions, and turns Y, Co and Cg into RGB.
 */
#pragma once

#include "core/base/fractions.h"
#include "core/denoise/state.h"

/* Denoised Y, Co and Cg wait for each other as 16-bit words with this many steps per level. */
#define ENHANCE_STAGE_STEPS 64

/* How the finest level writes a component. */
typedef struct {
  EnhancePlane plane;
  uint8_t *fractions; /* NULL if they are not wanted */
  int fractions_stride;
  float scale, low, high;
} EnhanceOutlet;

/* Bayer's 4x4 thresholds, 0 to 15. Rounding at them keeps the fractions of a level that denoising
 * wins. Plain rounding would leave bands, which show as soon as the picture is brightened. */
ENHANCE_INLINE int
enhance_dither (int x, int y)
{
  int across = x ^ y;

  return (across & 1) << 3 | (y & 1) << 2 | (across & 2) | (y & 2) >> 1;
}

/* Channel @c of RGB in steps, from staged words. */
ENHANCE_INLINE int
enhance_to_rgb (int c, int y, int co, int cg, int low, int high)
{
  int steps = c == 0 ? y + co - cg
      : c == 1       ? y + cg - 128 * ENHANCE_STAGE_STEPS
                     : y - co - cg + 256 * ENHANCE_STAGE_STEPS;

  return enhance_clamp (steps, low * ENHANCE_STAGE_STEPS, high * ENHANCE_STAGE_STEPS);
}

ENHANCE_INLINE int
enhance_steps_sample (int steps, int dither)
{
  return (int) ((uint32_t) (steps + (2 * dither + 1) * (ENHANCE_STAGE_STEPS / 32)) /
      ENHANCE_STAGE_STEPS);
}

ENHANCE_INLINE int
enhance_steps_fraction (int steps, int sample)
{
  return enhance_fraction (sample, steps * (ENHANCE_FINE / ENHANCE_STAGE_STEPS));
}

/* The residual is free by the time that the finest level runs. */
ENHANCE_INLINE EnhancePlane
enhance_stage (const EnhanceDenoiseFrame *frame, int c)
{
  const EnhanceComponent *component = &frame->components[c];

  return (EnhancePlane) { (uint8_t *) component->residual, 2 * component->now.scales[0].stride, 2,
    frame->in.planes[c].width, frame->in.planes[c].height, 16, 0, false };
}

ENHANCE_INLINE EnhanceOutlet
enhance_outlet (const EnhanceDenoiseFrame *frame, int c)
{
  const EnhanceDecision *decision = frame->components[c].decision;
  EnhanceOutlet staged = { enhance_stage (frame, c), NULL, 0, ENHANCE_STAGE_STEPS, 0, 65535 };
  EnhanceOutlet direct = { frame->out.planes[c], frame->fractions.planes[c].data,
    frame->fractions.planes[c].stride, 1, decision->low, decision->high };

  return frame->in.rgb ? staged : direct;
}

ENHANCE_INLINE int
enhance_outlet_sample (const EnhanceOutlet *outlet, float value, int dither)
{
  /* Under half a level, so that a whole value stays as it is. */
  float offset = (float) (2 * dither - 15) / 32;

  return enhance_nearest (
      enhance_clampf (value * outlet->scale + offset, outlet->low, outlet->high));
}

ENHANCE_INLINE EnhancePlane
enhance_outlet_fractions (const EnhanceOutlet *outlet)
{
  EnhancePlane fractions = outlet->plane;

  fractions.data = outlet->fractions;
  fractions.stride = outlet->fractions_stride;
  return fractions;
}

/* What @sample, made from @value, has lost. */
ENHANCE_INLINE int
enhance_outlet_fraction (const EnhanceOutlet *outlet, float value, int sample)
{
  float lost = enhance_clampf (value, outlet->low, outlet->high) - (float) sample;

  return enhance_fraction (0, enhance_nearest (lost * ENHANCE_FINE));
}
