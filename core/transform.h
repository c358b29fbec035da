/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The wavelet transform's memory and its order of passes, for both back ends. */
#pragma once

#include "core/job.h"
#include "core/transformpass.h"
#include "core/wavelet.h"

#define ENHANCE_TRANSFORM_LEVELS 8
#define ENHANCE_TRANSFORM_FRAMES 1024
#define ENHANCE_PASS_BATCH 4

typedef struct {
  int width, height; /* extended */
  size_t offset;     /* bytes into a buffer of coefficients */
  /* The approximations between levels. The first is the group's input, in 3D only. */
  EnhanceVolume volumes[ENHANCE_TRANSFORM_LEVELS];
} EnhanceTransformComponent;

typedef struct {
  EnhanceWaveletSettings settings;
  EnhanceTaps taps;
  EnhanceTransformComponent components[4];
  uint8_t *unseen; /* in mode=subbands, the coefficients of one slice */
} EnhanceTransform;

/* Runs up to ENHANCE_PASS_BATCH independent passes of equal count, after all earlier ones. */
typedef void (*EnhancePassRunner) (
    void *context, EnhancePassKind kind, const EnhancePass *passes, int count);

/* Bytes in one buffer of coefficients. */
size_t enhance_transform_slice_size (
    const EnhancePicture *video, const EnhanceWaveletSettings *settings);

/* Bytes that enhance_transform_open() takes from the arena. */
size_t enhance_transform_memory (
    const EnhancePicture *video, const EnhanceWaveletSettings *settings);

void enhance_transform_open (EnhanceTransform *self, const EnhanceSetup *setup);
void enhance_transform_process (
    const EnhanceTransform *self, const EnhanceJob *job, EnhancePassRunner run, void *context);

/* transformtaps.c */
EnhanceTaps enhance_wavelet_taps (EnhanceWaveletKind kind, bool synthesis);
