/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The noise meter: a model of a frame's noise, by scale and brightness. It measures patches
 * (patch.h), and then takes low quantiles over them (estimate.h), as Ponomarenko's method does. */
#pragma once

#include "core/analysis/motion.h"
#include "core/base/bfloat16.h"

#define ENHANCE_PATCH 16 /* samples along the side of a patch */
#define ENHANCE_PATCH_CELLS 16
#define ENHANCE_PATCHES_SIDE 32 /* at most this many are measured across and down */
#define ENHANCE_TONES 16        /* steps of brightness, from black to white */

typedef struct {
  float bands[ENHANCE_BANDS]; /* variances */
  bool even;                  /* like noise, and unlike an edge, a bar or a clipped area */
} EnhanceReading;

typedef struct {
  EnhanceReading readings[2]; /* of the frame alone, and with the help of the past */
  float brightness;
  float fingerprint;
  float surprise; /* see cut.h */
  bool changed;   /* since the previous frame */
} EnhancePatch;

/* What was measured in a patch, before any rule judged it. */
#define ENHANCE_OWN_ENERGIES (ENHANCE_BANDS + 3)
#define ENHANCE_PATCH_ENERGIES (2 * ENHANCE_OWN_ENERGIES + 1)
typedef struct {
  /* The bands, the power of the cells' means, and the least and the most of the quarters. With a
   * past, the same of the residual follow, and then its squared mean. */
  float energies[ENHANCE_PATCH_ENERGIES];
  float share; /* of the residual's noise that is the frame's */
  bool moved;
} EnhancePatchEnergies;

/* The result for one component. A band's noise variance is its @shape times the @curve. */
typedef struct {
  float curve[ENHANCE_TONES];
  float shape[ENHANCE_BANDS];
  float variance; /* the curve's mean over the picture */
  float latest;   /* @variance as the previous frame alone gave it */
  float fall;     /* the factor by which @variance has just fallen, or 1 */
  int frames;     /* measured since the estimate was last dropped */
  int white;      /* see depth.h */
  float tones_per_sample;
  bool confirmed; /* the last measurement had a past to cancel the texture */
  bool cut, repeated;
} EnhanceNoise;

typedef struct {
  EnhanceNoise *noise;
  EnhancePatch *patches;
  EnhancePatchEnergies *energies;
  int patches_x, patches_y;
  float given_variance; /* of white noise; negative if the noise is to be measured */

  /* With a past: the frame less its prediction, laid out like scale 0; and for each cell, laid out
   * like scale 2, the prediction's noise variance as a share of a frame's. */
  const EnhanceBfloat16 *residual, *relative_variance;
} EnhanceMeteredComponent;

/* All pointers are to the back end's memory. */
typedef struct {
  EnhancePyramids pyramids;
  EnhanceMeteredComponent components[3];
  const EnhanceMotionVector *vectors; /* of the prediction */
  float *motion_variances;            /* written for the next search */
  float elapsed;                      /* this and the next are as in EnhanceJob */
  bool restart;
  bool has_past, expects_past; /* this frame has a prediction; the next will */
} EnhanceNoiseMeter;

EnhanceNoiseMeter enhance_noise_meter_open (
    EnhanceArena *arena, const EnhancePicture *picture, const EnhanceMotion *motion);

/* Interpolates in a @curve of ENHANCE_TONES, at @light sample values above black. */
ENHANCE_INLINE float
enhance_at_tone (const EnhanceNoise *noise, const float *curve, float light)
{
  float tone = enhance_clampf (light * noise->tones_per_sample, 0, ENHANCE_TONES - 1.001f);
  int below = (int) tone;

  return enhance_lerp (curve[below], curve[below + 1], tone - (float) below);
}
