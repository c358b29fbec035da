/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The analysis on a GPU: its launchers, and what they and its kernels agree on. */
#pragma once

#include "core/analysis/noise.h"
#include "cuda/runtime/operation.h"

#define ENHANCE_SHEET_THREADS 128 /* per block, in the kernels that work on sheets */
#define ENHANCE_SHEET_WARPS (ENHANCE_SHEET_THREADS / 32)
#define ENHANCE_CELLS_X 16 /* per block, where each cell has a thread */
#define ENHANCE_CELLS_Y 8

/* One launch serves all components. Each has a range of blocks, which covers it row by row. */
typedef struct {
  int firsts[3];
  int columns[3];
} EnhanceShares;

typedef struct {
  EnhanceNoiseMeter meter;
  EnhanceShares shares;
} EnhanceCudaMeter;

typedef struct {
  EnhancePyramids pyramids;
  EnhanceShares shares;
} EnhanceCudaPyramids;

typedef struct {
  EnhanceCudaQueue *queue;
  EnhanceCudaKernel import, search[ENHANCE_SCALES], vote, measure;
} EnhanceCudaAnalysis;

/* Gives component @c the next @columns x @rows blocks of @grid. */
void enhance_share_out (EnhanceShares *shares, EnhanceCudaGrid *grid, int c, int columns, int rows);
/* A thread for each cell of these pyramids. */
EnhanceCudaGrid enhance_grid_of_cells (const EnhancePyramids *pyramids, EnhanceShares *shares);
EnhanceCudaGrid enhance_grid_of_threads (int threads);

EnhanceCudaAnalysis enhance_cuda_analysis_open (EnhanceCudaQueue *queue);
void enhance_cuda_build_pyramids (
    const EnhanceCudaAnalysis *analysis, const EnhancePyramids *pyramids);
/* These may start before the kernel before them has ended. */
void enhance_cuda_search (
    const EnhanceCudaAnalysis *analysis, const EnhanceMotion *motion, int scale);
void enhance_cuda_vote (const EnhanceCudaAnalysis *analysis, const EnhanceMotion *motion);
void enhance_cuda_measure (const EnhanceCudaAnalysis *analysis, const EnhanceNoiseMeter *meter);
