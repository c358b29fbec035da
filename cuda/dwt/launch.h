/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the transform's launcher and its kernels share. */
#pragma once

#include "core/dwt/schedule.h"

/* A thread takes a run of columns in a few rows. A block's warps lie below each other. */
#define ENHANCE_DWT_RUN 8
#define ENHANCE_DWT_ROWS 4
#define ENHANCE_DWT_WARPS 4
/* In the filters, the first and last lane of a warp only serve their neighbours. */
#define ENHANCE_DWT_FILTER_LANES 30

typedef struct {
  bool one_pass; /* the grid's z runs over its slices, not over passes of one slice each */
  EnhanceTaps taps;
  EnhancePass passes[ENHANCE_PASS_BATCH];
} EnhanceCudaPasses;
