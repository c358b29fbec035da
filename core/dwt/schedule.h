/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The wavelet transform's memory and its order of passes, for both back ends. */
#pragma once

#include "core/base/job.h"
#include "core/dwt/pass.h"
#include "core/dwt/settings.h"

#define ENHANCE_DWT_LEVELS 8
#define ENHANCE_DWT_FRAMES 1024
#define ENHANCE_PASS_BATCH 4

typedef struct {
  int width, height; /* extended */
  size_t offset;     /* bytes into a buffer of coefficients */
  /* The approximations between levels. The first is the group's input, in 3D only. */
  EnhanceVolume volumes[ENHANCE_DWT_LEVELS];
} EnhanceDwtComponent;

typedef struct {
  EnhanceDwtSettings settings;
  EnhanceTaps taps;
  EnhanceDwtComponent components[4];
  uint8_t *unseen; /* in mode=subbands, the coefficients of one slice */
} EnhanceDwt;

/* Runs up to ENHANCE_PASS_BATCH independent passes of equal count, after all earlier ones. */
typedef void (*EnhancePassRunner) (
    void *context, EnhancePassKind kind, const EnhancePass *passes, int count);

/* Bytes in one buffer of coefficients. */
size_t enhance_dwt_slice_size (const EnhancePicture *video, const EnhanceDwtSettings *settings);

/* Bytes that enhance_dwt_open() takes from the arena. */
size_t enhance_dwt_memory (const EnhancePicture *video, const EnhanceDwtSettings *settings);

void enhance_dwt_open (EnhanceDwt *self, const EnhanceSetup *setup);
void enhance_dwt_process (
    const EnhanceDwt *self, const EnhanceJob *job, EnhancePassRunner run, void *context);

/* taps.c */
EnhanceTaps enhance_wavelet_taps (EnhanceWaveletKind kind, bool synthesis);
