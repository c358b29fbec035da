/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the denoiser's launcher and its kernels agree on. */
#pragma once

#include "core/denoise/state.h"
#include "cuda/analysis/launch.h"

#define ENHANCE_DENOISE_DECIDING_THREADS 1024
/* Columns that a warp of the shrinkage finishes: 4 per lane, less a lane at each end. */
#define ENHANCE_DENOISE_STRIP 120
#define ENHANCE_DENOISE_SHRINK_BLOCKS 4 /* of that pass fit a multiprocessor */

typedef struct {
  EnhanceDenoiseFrame frame;
  EnhanceShares shares;

  /* The shrinkage's: */
  EnhanceSheet removed[3], coarser[3]; /* by this level and the next; no data if there is none */
  int rows;                            /* that a warp finishes */
} EnhanceCudaDenoise;
