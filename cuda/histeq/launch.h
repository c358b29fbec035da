/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the histeq launcher and its kernels share. */
#pragma once

#include "core/histeq/state.h"

#define ENHANCE_HISTEQ_THREADS 512 /* threads of a block that counts, or finds the scene */

/* Blocks that share a tile add to so many copies of its histogram, and queue less for each. */
#define ENHANCE_HISTEQ_COPIES 4

/* A thread maps a run of samples in each of a few rows. A warp is compact, to meet few tables. */
#define ENHANCE_HISTEQ_RUN 16
#define ENHANCE_HISTEQ_SHORT_RUN 8 /* where a sample needs more registers */
#define ENHANCE_HISTEQ_MAP_ROWS 2
#define ENHANCE_HISTEQ_MAP_THREADS_X 8
#define ENHANCE_HISTEQ_MAP_THREADS_Y 16

typedef struct {
  EnhanceHisteq histeq;
  uint32_t *totals; /* per tile and copy, what the builder has yet to collect; 0 between frames */
} EnhanceCudaHisteq;
