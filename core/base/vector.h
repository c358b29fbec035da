/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* ENHANCE_LANES floats on which + - * / work lane by lane: a vector on a CPU, and one float in a
 * CUDA thread. A CPU file gets the width of its registers, unless it has defined another. */
#pragma once

#include "core/base/portable.h"

#ifdef __CUDACC__
#define ENHANCE_LANES 1
#elif defined(ENHANCE_LANES)
#elif defined(__AVX512F__)
#define ENHANCE_LANES 16
#elif defined(__AVX2__)
#define ENHANCE_LANES 8
#else
#define ENHANCE_LANES 4
#endif

#ifdef __CUDACC__
#define ENHANCE_LANE(vector, i) (vector)
typedef float EnhanceFloats, EnhanceUnalignedFloats;
typedef int32_t EnhanceInts;
#else
#define ENHANCE_LANE(vector, i) (vector)[i]
typedef float EnhanceFloats [[gnu::vector_size (4 * ENHANCE_LANES)]];
typedef EnhanceFloats EnhanceUnalignedFloats [[gnu::aligned (4)]];
typedef int32_t EnhanceInts [[gnu::vector_size (4 * ENHANCE_LANES)]];
#endif

ENHANCE_INLINE EnhanceFloats
enhance_floats_all (float value)
{
  return value - (EnhanceFloats) {};
}

ENHANCE_INLINE EnhanceFloats
enhance_floats_load (const float *from)
{
  return *(const EnhanceUnalignedFloats *) from;
}

ENHANCE_INLINE void
enhance_floats_store (float *to, EnhanceFloats value)
{
  *(EnhanceUnalignedFloats *) to = value;
}

ENHANCE_INLINE EnhanceFloats
enhance_floats_from_ints (EnhanceInts values)
{
#ifdef __CUDACC__
  return (float) values;
#else
  return __builtin_convertvector (values, EnhanceFloats);
#endif
}

ENHANCE_INLINE EnhanceInts
enhance_floats_bits (EnhanceFloats value)
{
#ifdef __CUDACC__
  return __float_as_int (value);
#else
  return (EnhanceInts) value;
#endif
}

/* @a in the lanes where @test is positive, and @b in the others. */
ENHANCE_INLINE EnhanceFloats
enhance_floats_select (EnhanceFloats test, EnhanceFloats a, EnhanceFloats b)
{
#ifdef __CUDACC__
  return test > 0 ? a : b;
#else
  /* GCC compares a vector that is wider than a register lane by lane, but it splits arithmetic. */
  EnhanceInts mask =
      sizeof test <= __BIGGEST_ALIGNMENT__ ? test > 0 : (EnhanceInts) (0.0f - test) >> 31;

  return (EnhanceFloats) (((EnhanceInts) a & mask) | ((EnhanceInts) b & ~mask));
#endif
}

/* @value where @test is positive, and 0 elsewhere. */
ENHANCE_INLINE EnhanceFloats
enhance_floats_where (EnhanceFloats test, EnhanceFloats value)
{
  return enhance_floats_select (test, value, enhance_floats_all (0));
}

ENHANCE_INLINE EnhanceFloats
enhance_floats_positive (EnhanceFloats value)
{
  return enhance_floats_where (value, value);
}

ENHANCE_INLINE EnhanceFloats
enhance_floats_min (EnhanceFloats a, EnhanceFloats b)
{
  return enhance_floats_select (b - a, a, b);
}

/* The greater of @peak and the magnitude of @value. */
ENHANCE_INLINE EnhanceFloats
enhance_floats_peak (EnhanceFloats peak, EnhanceFloats value)
{
#ifdef __CUDACC__
  return fmaxf (peak, fabsf (value));
#else
  EnhanceFloats size = (EnhanceFloats) ((EnhanceInts) value & INT32_MAX);

  return enhance_floats_select (size - peak, size, peak);
#endif
}

ENHANCE_INLINE EnhanceFloats
enhance_floats_sqrt (EnhanceFloats value)
{
  EnhanceFloats root;

#pragma omp simd
  for (int i = 0; i < ENHANCE_LANES; i++)
    ENHANCE_LANE (root, i) = sqrtf (ENHANCE_LANE (value, i));
  return root;
}

/* log2 (a / b) to within 0.09, and the same on every back end. Both are positive. */
ENHANCE_INLINE EnhanceFloats
enhance_floats_log_ratio (EnhanceFloats a, EnhanceFloats b)
{
  return (enhance_floats_from_ints (enhance_floats_bits (a)) -
             enhance_floats_from_ints (enhance_floats_bits (b))) *
      (1.0f / (1 << 23));
}
