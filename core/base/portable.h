/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What lets one function serve both the C compiler and nvcc.
 *
 * Neither compiler may contract a multiplication and an addition, and both divide and take roots
 * to IEEE rules, so the same float expression gives the same bits on every back end. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __CUDACC__
#define ENHANCE_ON_GPU 1
#define ENHANCE_INLINE static __device__ __forceinline__
#define ENHANCE_UNROLL _Pragma ("unroll")
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/* With a check at every access, inlined and unrolled code takes minutes to compile. */
#define ENHANCE_ON_GPU 0
#define ENHANCE_INLINE static inline
#define ENHANCE_UNROLL
#else
#define ENHANCE_ON_GPU 0
#define ENHANCE_INLINE [[gnu::always_inline]] static inline
#define ENHANCE_UNROLL _Pragma ("GCC unroll 16")
#endif

/* For a loop that a CPU is to vectorise, and for one around it that only a GPU is to unroll. */
#ifdef __CUDACC__
#define ENHANCE_SIMD _Pragma ("unroll")
#define ENHANCE_UNROLL_ON_GPU _Pragma ("unroll 16")
#else
#define ENHANCE_SIMD _Pragma ("GCC ivdep")
#define ENHANCE_UNROLL_ON_GPU
#endif

#define ENHANCE_SWAP(a, b)  \
  ({                        \
    typeof (a) first = (a); \
    (a) = (b);              \
    (b) = first;            \
  })

ENHANCE_INLINE int
enhance_min (int a, int b)
{
  return a < b ? a : b;
}

ENHANCE_INLINE int
enhance_max (int a, int b)
{
  return a > b ? a : b;
}

ENHANCE_INLINE int
enhance_clamp (int value, int low, int high)
{
  return enhance_min (enhance_max (value, low), high);
}

/* One instruction, which fminf() and fmaxf() are only on a GPU. If @a is NaN they return @b. */
ENHANCE_INLINE float
enhance_minf (float a, float b)
{
#ifdef __CUDACC__
  return fminf (a, b);
#else
  return a < b ? a : b;
#endif
}

ENHANCE_INLINE float
enhance_maxf (float a, float b)
{
#ifdef __CUDACC__
  return fmaxf (a, b);
#else
  return a > b ? a : b;
#endif
}

/* NaN becomes @low. */
ENHANCE_INLINE float
enhance_clampf (float value, float low, float high)
{
  return enhance_minf (enhance_maxf (value, low), high);
}

/* The same bits as @a / @b, where neither they nor the result is near the ends of a float's range.
 * A GPU's division branches for those, which keeps it from overlapping with the next. */
ENHANCE_INLINE float
enhance_divide (float a, float b)
{
#ifdef __CUDACC__
  float inverse;

  asm ("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
  inverse = fmaf (inverse, fmaf (-b, inverse, 1.0f), inverse);

  float quotient = a * inverse;

  return fmaf (inverse, fmaf (-b, quotient, a), quotient);
#else
  return a / b;
#endif
}

ENHANCE_INLINE float
enhance_lerp (float from, float to, float weight)
{
  return from + (to - from) * weight;
}

/* 0 at @from, 1 at @to, and no further. @to may be the smaller. */
ENHANCE_INLINE float
enhance_ramp (float value, float from, float to)
{
  return enhance_clampf ((value - from) * (1.0f / (to - from)), 0.0f, 1.0f);
}

/* For a @value that is not negative. */
ENHANCE_INLINE int
enhance_round (float value)
{
  return (int) (value + 0.5f);
}

ENHANCE_INLINE int
enhance_div_up (int value, int divisor)
{
  return (value + divisor - 1) / divisor;
}

ENHANCE_INLINE int
enhance_round_up (int value, int multiple)
{
  return enhance_div_up (value, multiple) * multiple;
}

/* Reflects @index into 0 .. @count - 1. Far outside, it stops at the other end. */
ENHANCE_INLINE int
enhance_mirror (int index, int count)
{
  index = enhance_max (index, -1 - index);
  return enhance_max (enhance_min (index, 2 * count - 1 - index), 0);
}

typedef union {
  float value;
  int32_t bits;
} EnhanceFloatBits;

ENHANCE_INLINE int32_t
enhance_float_bits (float value)
{
  return (EnhanceFloatBits) { .value = value }.bits;
}

ENHANCE_INLINE float
enhance_bits_float (int32_t bits)
{
  return (EnhanceFloatBits) { .bits = bits }.value;
}

/* To the nearest integer, for magnitudes below 2^22. */
ENHANCE_INLINE int
enhance_nearest (float value)
{
  return enhance_float_bits (value + 12582912.0f) - enhance_float_bits (12582912.0f);
}
