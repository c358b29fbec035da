/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser's settings and memory. It is a motion-compensated Kalman filter, followed by wavelet
 * shrinkage; schedule.c has the order of passes.
 *
 * Every pass fixes the order of its float operations, so all back ends give the same bytes. */
#pragma once

#include "core/base/job.h"
#include "core/denoise/network.h"
#include "core/denoise/tuning.h"

/* gst/elements/wavelet.c describes each. */
typedef struct {
  int levels;
  float strength, chroma_strength, sigma, temporal, sharpen;
} EnhanceDenoiseSettings;

typedef struct {
  float sigma[3]; /* of each component, in 8-bit levels */
  int colours;
  bool cut;
} EnhanceDenoiseReport;

/* What the blend needs that is the same all over a component. */
typedef struct {
  float caution;
  float least_gain;
  float fall; /* the average keeps the noise that it had, whatever the camera's does */
  float news; /* 0 for a repeated frame, which has nothing to add; otherwise 1 */
} EnhanceScales;

typedef struct {
  EnhanceScales scales;
  float low, high; /* the output's range */
} EnhanceDecision;

/* Planes of cells, with the quarter-size sheet's size and stride, that describe the residual. */
typedef struct {
  EnhanceBfloat16 *fine, *middle; /* mean energies of the first two levels */
  EnhanceBfloat16 *mean;
  EnhanceBfloat16 *relative_variance; /* that of the prediction */
} EnhanceCells;

typedef struct {
  /* @now is the frame, and then the running average that the blend makes of it. Chroma has a past
   * only at full size. */
  EnhancePyramid now, past;
  EnhanceBfloat16 *residual; /* laid out like scale 0 */
  EnhanceCells cells;
  EnhanceSheet relative_variance; /* per cell: the average's noise, as a share of a frame's */
  /* Per cell and level: that noise's variances. The float is the edge bands', and its low half is
   * also the diagonal band's as a bfloat16. */
  EnhanceSheet variances[ENHANCE_DENOISE_LEVELS];
  const EnhanceNoise *noise;
  EnhancePool *pool;
  EnhanceInferredNoise *inferred; /* without the network, no noise and full belief in the meter */
  EnhanceDecision *decision;
} EnhanceComponent;

/* One component's settings. */
typedef struct {
  float caution;    /* multiplies the noise variance wherever it is compared with the signal */
  float removal;    /* the share of the noise that goes */
  float least_gain; /* of a new frame in the average */
  float lift;       /* of fine detail */
} EnhanceDenoiseTuning;

/* What the denoiser's own passes know of a frame, or of one field of an interlaced one. All
 * pointers are to the back end's memory. */
typedef struct {
  EnhanceComponent components[3];
  const EnhanceMotionVector *vectors;
  EnhancePicture in, out;   /* @out is all zero if only the report is wanted */
  EnhancePicture fractions; /* of @out; all zero if they are not wanted */
  EnhanceDenoiseTuning tuning[3];
  EnhanceDenoiseReport *report; /* or NULL */
  int levels;
  bool has_past;
  bool infers; /* the network is used */
} EnhanceDenoiseFrame;

typedef struct {
  EnhanceDenoiseFrame frame;
  EnhanceNoiseMeter meter;
  EnhanceMotion motion;
  const EnhanceNetwork *network;
} EnhanceDenoiseField;

typedef struct {
  EnhanceDenoiseField fields[2];
  int field_count;
} EnhanceDenoiser;

typedef enum {
  ENHANCE_DENOISE_PYRAMID, /* the first four are the analysis's */
  ENHANCE_DENOISE_SEARCH,
  ENHANCE_DENOISE_VOTE,
  ENHANCE_DENOISE_MEASURE,
  ENHANCE_DENOISE_PREDICT,
  ENHANCE_DENOISE_DECIDE,
  ENHANCE_DENOISE_ENCODE,
  ENHANCE_DENOISE_INFER,
  ENHANCE_DENOISE_BLEND,
  ENHANCE_DENOISE_SHRINK,
  ENHANCE_DENOISE_EXPORT,
} EnhanceDenoisePass;

/* @network is in the back end's memory. */
void enhance_denoiser_open (
    EnhanceDenoiser *denoiser, const EnhanceSetup *setup, const EnhanceNetwork *network);
void enhance_denoiser_prepare (EnhanceDenoiser *denoiser, const EnhanceJob *job);

/* Runs one pass, after all earlier ones. @level is the search's scale, or the shrinkage's level. */
typedef void (*EnhanceDenoiseRunner) (
    void *context, const EnhanceDenoiseField *field, EnhanceDenoisePass pass, int level);
void enhance_denoise_schedule (
    const EnhanceDenoiser *denoiser, EnhanceDenoiseRunner run, void *context);
