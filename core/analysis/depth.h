/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The bits of a word that a picture really uses. A sensor may put fewer at either end of it. */
#pragma once

#include "core/analysis/tuning.h"
#include "core/base/block.h"
#include "core/base/picture.h"

/* The distance between values that the source can produce: 16 for 12 bits at the top of a word,
 * 257 for 8 bits repeated in both bytes. Only the @values from @low to @high count. */
ENHANCE_INLINE int
enhance_depth_step (
    const EnhancePicture *picture, const uint16_t *values, int count, int low, int high)
{
  int depth = picture->planes[0].depth, step = 1;
  uint32_t bits = 0, unlike_bytes = 0;

  if (depth == 8)
    return 1;
  ENHANCE_BLOCK_FOR (i, count) {
    int value = values[i];
    uint32_t inlier = value >= low && value <= high ? (uint32_t) value : 0;

    bits |= inlier;
    unlike_bytes |= (inlier ^ inlier >> 8) & 255;
  }
  if (depth == 16 && picture->full_range && !enhance_block_count (unlike_bytes))
    return 257;
  while (step < 1 << (depth - 8) && !enhance_block_count (bits & (uint32_t) step))
    step *= 2;
  return step;
}

/* Whether no more than outliers of @count means, which lie @spacing floats apart, pass @value. */
ENHANCE_INLINE bool
enhance_depth_holds (int value, const float *means, ptrdiff_t spacing, int count)
{
  uint32_t above = 0;

  ENHANCE_BLOCK_FOR (i, count)
    above += means[i * spacing] > (float) value;
  return (float) enhance_block_sum (above) <= ENHANCE_DEPTH_OUTLIERS * (float) count;
}

/* White in deep grey: the top of the fewest bits that hold the @means of its regions. It rises from
 * the previous frame's at once, and falls once it has two bits to spare. At first it is 0. */
ENHANCE_INLINE int
enhance_depth_white (int white, const float *means, ptrdiff_t spacing, int count)
{
  if (white < 255 || (white > 511 && enhance_depth_holds (white / 4, means, spacing, count)))
    white = 255;
  while (!enhance_depth_holds (white, means, spacing, count))
    white = 2 * white + 1;
  return white;
}
