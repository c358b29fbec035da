/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The upper half of a float, which is enough for a difference or a statistic. */
#pragma once

#include "core/base/portable.h"

typedef uint16_t EnhanceBfloat16;

ENHANCE_INLINE EnhanceBfloat16
enhance_to_bfloat16 (float value)
{
  return (EnhanceBfloat16) (((uint32_t) enhance_float_bits (value) + 0x8000) >> 16);
}

ENHANCE_INLINE float
enhance_from_bfloat16 (EnhanceBfloat16 half)
{
  return enhance_bits_float ((int32_t) ((uint32_t) half << 16));
}
