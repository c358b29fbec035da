/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What rounding took from a picture's samples, for a filter that is about to amplify them.
 *
 * The fractions are a second picture of the same format. Each of its samples, from 0 to 255, is 128
 * plus what the true value exceeds the rounded one by, in 128ths. Alpha has none. */
#pragma once

#include "core/base/picture.h"

#define ENHANCE_FRACTION_BITS 7
#define ENHANCE_FINE (1 << ENHANCE_FRACTION_BITS) /* fine values per sample value */
#define ENHANCE_NO_FRACTION ENHANCE_FINE

ENHANCE_INLINE int
enhance_fine (int sample, int fraction)
{
  return sample * ENHANCE_FINE + (fraction - ENHANCE_NO_FRACTION);
}

/* The inverse of enhance_fine(). */
ENHANCE_INLINE int
enhance_fraction (int sample, int fine)
{
  return enhance_clamp (fine - sample * ENHANCE_FINE + ENHANCE_NO_FRACTION, 0, 255);
}

/* In sample values. */
ENHANCE_INLINE float
enhance_fine_value (int sample, int fraction)
{
  return (float) enhance_fine (sample, fraction) * (1.0f / ENHANCE_FINE);
}

/* In sample values, from the sums of four samples and of their fractions. */
ENHANCE_INLINE float
enhance_mean_of_four (int samples, int fractions)
{
  return 0.25f * (float) samples +
      (float) (fractions - 4 * ENHANCE_NO_FRACTION) * (0.25f / ENHANCE_FINE);
}
