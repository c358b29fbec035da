/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Neighbouring floats of a row that go through the same arithmetic: a vector register on a CPU,
 * and one float in a CUDA thread. No lane depends on another, so their number changes no result. */
#pragma once

#include "core/portable.h"

#ifdef __CUDACC__

#define ENHANCE_LANES 1
typedef float EnhanceLanes;

ENHANCE_INLINE EnhanceLanes
enhance_lanes_sqrt (EnhanceLanes value)
{
  return sqrtf (value);
}

ENHANCE_INLINE EnhanceLanes
enhance_lanes_bits (EnhanceLanes value)
{
  return (float) __float_as_int (value);
}

ENHANCE_INLINE EnhanceLanes
enhance_lanes_positive (EnhanceLanes value)
{
  return enhance_maxf (value, 0);
}

#else

#if defined(__AVX512F__)
#define ENHANCE_LANES 16
#elif defined(__AVX2__)
#define ENHANCE_LANES 8
#else
#define ENHANCE_LANES 4
#endif

typedef float EnhanceLanes __attribute__ ((vector_size (4 * ENHANCE_LANES), aligned (4)));
typedef int32_t EnhanceIntLanes __attribute__ ((vector_size (4 * ENHANCE_LANES)));

ENHANCE_INLINE EnhanceLanes
enhance_lanes_sqrt (EnhanceLanes value)
{
  EnhanceLanes root;

#pragma omp simd
  for (int i = 0; i < ENHANCE_LANES; i++)
    root[i] = sqrtf (value[i]);
  return root;
}

/* The value of a float's bits as an integer. */
ENHANCE_INLINE EnhanceLanes
enhance_lanes_bits (EnhanceLanes value)
{
  return __builtin_convertvector ((EnhanceIntLanes) value, EnhanceLanes);
}

/* Negative values become 0. */
ENHANCE_INLINE EnhanceLanes
enhance_lanes_positive (EnhanceLanes value)
{
  return (EnhanceLanes) ((EnhanceIntLanes) value & (value > 0));
}

#endif

ENHANCE_INLINE EnhanceLanes
enhance_lanes_all (float value)
{
  EnhanceLanes zero = {};

  return zero + value;
}

ENHANCE_INLINE EnhanceLanes
enhance_lanes_load (const float *from)
{
  return *(const EnhanceLanes *) from;
}

ENHANCE_INLINE void
enhance_lanes_store (float *to, EnhanceLanes value)
{
  *(EnhanceLanes *) to = value;
}

/* log2 (a / b) to within 0.09, and the same on every back end. Both are positive. */
ENHANCE_INLINE EnhanceLanes
enhance_lanes_log_ratio (EnhanceLanes a, EnhanceLanes b)
{
  return (enhance_lanes_bits (a) - enhance_lanes_bits (b)) * (1.0f / (1 << 23));
}
