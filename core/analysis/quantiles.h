/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Low quantiles of variances, from histograms with 8 bins per octave. One block does all. */
#pragma once

#include "core/base/block.h"

#define ENHANCE_HISTOGRAMS 16
#define ENHANCE_BIN_GROUP 16
#define ENHANCE_VARIANCE_BINS (ENHANCE_BIN_GROUP * ENHANCE_BIN_GROUP)

/* Shared by the block. A spare entry puts each row in another bank of a GPU's shared memory. */
typedef struct {
  uint32_t histograms[ENHANCE_HISTOGRAMS][ENHANCE_VARIANCE_BINS + 1];
  uint32_t groups[ENHANCE_HISTOGRAMS][ENHANCE_BIN_GROUP + 1]; /* sums of bins, to search faster */
  uint32_t counts[ENHANCE_HISTOGRAMS];
  float quartiles[ENHANCE_HISTOGRAMS], floors[ENHANCE_HISTOGRAMS]; /* the quantiles 1/4 and 1/16 */
} EnhanceQuantiles;

ENHANCE_INLINE void
enhance_histograms_clear (EnhanceQuantiles *work, int rows)
{
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (i, rows * ENHANCE_VARIANCE_BINS)
    work->histograms[i / ENHANCE_VARIANCE_BINS][i % ENHANCE_VARIANCE_BINS] = 0;
  enhance_block_sync ();
}

/* @least is the variance of the first bin, and a power of 2. */
ENHANCE_INLINE void
enhance_histograms_add (EnhanceQuantiles *work, int row, float variance, float least)
{
  int bin = (enhance_float_bits (variance) - enhance_float_bits (least)) >> 20;

  enhance_block_add (&work->histograms[row][enhance_clamp (bin, 0, ENHANCE_VARIANCE_BINS - 1)], 1);
}

/* Which of a group of @counts holds @rank, given those @below, to which it adds the ones passed. */
ENHANCE_INLINE int
enhance_find_rank (const uint32_t *counts, uint32_t rank, uint32_t *below)
{
  uint32_t sum = *below;
  int found = 0;

  for (int i = 0; i < ENHANCE_BIN_GROUP - 1; i++) {
    sum += counts[i];
    found += sum <= rank;
    *below = sum <= rank ? sum : *below;
  }
  return found;
}

ENHANCE_INLINE void
enhance_histograms_find_quantiles (EnhanceQuantiles *work, int rows, float least)
{
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (task, rows * ENHANCE_BIN_GROUP) {
    int row = task % rows, group = task / rows;
    uint32_t sum = 0;

    for (int i = 0; i < ENHANCE_BIN_GROUP; i++)
      sum += work->histograms[row][group * ENHANCE_BIN_GROUP + i];
    work->groups[row][group] = sum;
  }
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (task, 2 * rows) {
    int row = task / 2;
    const uint32_t *histogram = work->histograms[row];
    uint32_t count = 0, below = 0;

    for (int i = 0; i < ENHANCE_BIN_GROUP; i++)
      count += work->groups[row][i];
    if (task % 2)
      work->counts[row] = count;

    float wanted = (float) count * (task % 2 ? 1.0f / 16 : 1.0f / 4);
    int bin = ENHANCE_BIN_GROUP * enhance_find_rank (work->groups[row], (uint32_t) wanted, &below);

    bin += enhance_find_rank (histogram + bin, (uint32_t) wanted, &below);

    float fraction = (wanted - (float) below) / (float) enhance_max ((int) histogram[bin], 1);

    (task % 2 ? work->floors : work->quartiles)[row] = enhance_bits_float (
        enhance_float_bits (least) + (bin << 20) + (int) (fraction * (1 << 20)));
  }
  enhance_block_sync ();
}
