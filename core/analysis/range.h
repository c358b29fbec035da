/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The range of values that the survey's probes occupy. */
#pragma once

#include "core/analysis/probes.h"

#define ENHANCE_SURVEY_FEW (ENHANCE_SURVEY_PROBES / 32)

/* Shared by the block. */
typedef struct {
  uint32_t coarse[256];   /* running counts by the top 8 bits */
  uint32_t fine[2 * 256]; /* and by the rest, within two of those bins in turn */
} EnhanceRangeWork;

/* The probes that count: those of this kind or a later one, and of this value or more. */
typedef struct {
  const EnhanceSurvey *survey;
  int least_kind, least_value;
  int most_strays; /* 0 or 1 */
  int count;
} EnhanceProbeSet;

typedef struct {
  int low, high;
} EnhanceSampleRange;

ENHANCE_INLINE bool
enhance_probes_hold (const EnhanceProbeSet *set, int i)
{
  return (set->survey->kinds[i] >= set->least_kind) & (set->survey->values[i] >= set->least_value) &
      (set->survey->strays[i] <= set->most_strays);
}

/* Makes the running counts of @set. Where it holds next to nothing, it becomes all probes. */
ENHANCE_INLINE void
enhance_probes_count (EnhanceProbeSet *set, EnhanceRangeWork *work, int shift)
{
  for (set->count = 0; set->count < ENHANCE_SURVEY_FEW;) {
    ENHANCE_BLOCK_FOR (i, 256)
      work->coarse[i] = 0;
    enhance_block_sync ();
    ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PROBES)
      enhance_block_add (
          &work->coarse[set->survey->values[i] >> shift], enhance_probes_hold (set, i));
    enhance_block_scan (work->coarse, 256);
    set->count = (int) work->coarse[255];
    enhance_block_sync ();
    if (set->count < ENHANCE_SURVEY_FEW) {
      set->least_kind = set->least_value = 0;
      set->most_strays = 1;
    }
  }
}

/* The bin, of 256, that holds @rank. */
ENHANCE_INLINE int
enhance_find_bin (const uint32_t *running_counts, uint32_t rank)
{
  uint32_t before = 0;

  ENHANCE_BLOCK_FOR (i, 256)
    before += running_counts[i] <= rank;
  return (int) enhance_block_count (before);
}

/* The range of the probes, without the @darkest and the @brightest so many. */
ENHANCE_INLINE EnhanceSampleRange
enhance_range_trim (
    const EnhanceProbeSet *set, EnhanceRangeWork *work, int shift, int darkest, int brightest)
{
  uint32_t first = (uint32_t) darkest, last = (uint32_t) (set->count - 1 - brightest);
  EnhanceSampleRange top = { enhance_find_bin (work->coarse, first),
    enhance_find_bin (work->coarse, last) };

  if (shift == 0)
    return top;
  ENHANCE_BLOCK_FOR (i, 2 * 256)
    work->fine[i] = 0;
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PROBES) {
    int value = set->survey->values[i], rest = value & ((1 << shift) - 1);

    if (value >> shift == top.low && enhance_probes_hold (set, i))
      enhance_block_add (&work->fine[rest], 1);
    if (value >> shift == top.high && enhance_probes_hold (set, i))
      enhance_block_add (&work->fine[256 + rest], 1);
  }
  enhance_block_scan (work->fine, 256);
  enhance_block_scan (work->fine + 256, 256);
  first -= top.low ? work->coarse[top.low - 1] : 0;
  last -= top.high ? work->coarse[top.high - 1] : 0;

  return (EnhanceSampleRange) { (top.low << shift) + enhance_find_bin (work->fine, first),
    (top.high << shift) + enhance_find_bin (work->fine + 256, last) };
}

/* The probes under @low in the low half of the result, and those over @high in the high half. */
ENHANCE_INLINE uint32_t
enhance_range_outside (
    const EnhanceProbeSet *set, const EnhanceRangeWork *work, int shift, int low, int high)
{
  const uint16_t *values = set->survey->values;
  uint32_t outside = 0;

  if (shift == 0)
    return (low > 0 ? work->coarse[low - 1] : 0) +
        ((work->coarse[255] - work->coarse[enhance_min (high, 255)]) << 16);
  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PROBES)
    outside += enhance_probes_hold (set, i) * ((values[i] < low) + ((values[i] > high) << 16));
  return enhance_block_sum (outside);
}

/* The middle 98% of the probes, and those that trail off from them. The rest are outliers. */
ENHANCE_INLINE EnhanceSampleRange
enhance_range_find (const EnhanceProbeSet *set, EnhanceRangeWork *work, int shift)
{
  const int tail = set->count / 100;
  EnhanceSampleRange middle = enhance_range_trim (set, work, shift, tail, tail);
  int reach = (middle.high - middle.low) / 5;
  uint32_t outliers =
      enhance_range_outside (set, work, shift, middle.low - reach, middle.high + reach);

  /* The very last probes come and go with the noise. */
  return enhance_range_trim (set, work, shift, enhance_min ((int) (outliers & 0xffff) + 2, tail),
      enhance_min ((int) (outliers >> 16) + 2, tail));
}
