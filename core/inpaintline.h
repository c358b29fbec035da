/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A line: one float for each frame of the window, on which + - * / work lane by lane.
 *
 * On the CPU it is a vector of ENHANCE_LANES floats, which the including file defines. On a GPU
 * each lane is a thread: threadIdx.x is time. Whole warps must make the calls that cross lanes. */
#pragma once

#include "core/portable.h"

#ifdef __CUDACC__

#define ENHANCE_LANES ((int) blockDim.x)
#define ENHANCE_FOR_LANES(t) for (int t = (int) threadIdx.x; t == (int) threadIdx.x; t++)
#define ENHANCE_LANE(line, t) (line)
#define ENHANCE_PER_LANE(name) name

typedef float EnhanceLine;
typedef int32_t EnhanceLineBits;

ENHANCE_INLINE EnhanceLine
enhance_line_from_integers (EnhanceLineBits integers)
{
  return (float) integers;
}

ENHANCE_INLINE EnhanceLine
enhance_line_of (float value)
{
  return value;
}

ENHANCE_INLINE EnhanceLine
enhance_line_load (const float *lines, size_t index)
{
  return lines[index * blockDim.x + threadIdx.x];
}

ENHANCE_INLINE void
enhance_line_store (float *lines, size_t index, EnhanceLine line)
{
  lines[index * blockDim.x + threadIdx.x] = line;
}

/* Gives each lane the value of the lane that is @distance frames newer, or 0. */
ENHANCE_INLINE EnhanceLine
enhance_line_newer (EnhanceLine line, int distance)
{
  float other = __shfl_up_sync (~0u, line, distance);

  return (int) threadIdx.x >= distance ? other : 0;
}

ENHANCE_INLINE EnhanceLine
enhance_line_older (EnhanceLine line, int distance)
{
  float other = __shfl_down_sync (~0u, line, distance);

  return threadIdx.x + distance < blockDim.x ? other : 0;
}

/* @line where @test is positive, and 0 elsewhere. */
ENHANCE_INLINE EnhanceLine
enhance_line_where (EnhanceLine test, EnhanceLine line)
{
  return test > 0 ? line : 0;
}

/* Only the preconditioner divides, so the last bits do not matter. */
ENHANCE_INLINE EnhanceLine
enhance_line_divide (EnhanceLine a, EnhanceLine b)
{
  return __fdividef (a, b);
}

ENHANCE_INLINE EnhanceLine
enhance_line_least (EnhanceLine a, EnhanceLine b)
{
  return fminf (a, b);
}

/* The greater of @peak and the magnitude of @line. */
ENHANCE_INLINE EnhanceLine
enhance_line_peak (EnhanceLine peak, EnhanceLine line)
{
  return fmaxf (peak, fabsf (line));
}

#else

#define ENHANCE_FOR_LANES(t) _Pragma ("GCC unroll 16") for (int t = 0; t < ENHANCE_LANES; t++)
#define ENHANCE_LANE(line, t) (line)[t]
#define ENHANCE_PER_LANE(name) name[ENHANCE_LANES]

typedef float EnhanceLine __attribute__ ((vector_size (4 * ENHANCE_LANES)));
typedef int32_t EnhanceLineBits __attribute__ ((vector_size (4 * ENHANCE_LANES)));

#define ENHANCE_RUN_2(i) (i), (i) + 1
#define ENHANCE_RUN_4(i) ENHANCE_RUN_2 (i), ENHANCE_RUN_2 ((i) + 2)
#define ENHANCE_RUN_8(i) ENHANCE_RUN_4 (i), ENHANCE_RUN_4 ((i) + 4)
#define ENHANCE_RUN_16(i) ENHANCE_RUN_8 (i), ENHANCE_RUN_8 ((i) + 8)
#define ENHANCE_RUN_OF(lanes, i) ENHANCE_RUN_##lanes (i)
#define ENHANCE_RUN(lanes, i) ENHANCE_RUN_OF (lanes, i)
/* The lanes from @start on, of @a followed by @b. @start must be a constant. */
#define ENHANCE_SLIDE(a, b, start) \
  __builtin_shufflevector (a, b, ENHANCE_RUN (ENHANCE_LANES, (start) & (ENHANCE_LANES - 1)))

ENHANCE_INLINE EnhanceLine
enhance_line_from_integers (EnhanceLineBits integers)
{
  return __builtin_convertvector (integers, EnhanceLine);
}

ENHANCE_INLINE EnhanceLine
enhance_line_of (float value)
{
  return value - (EnhanceLine) { 0 };
}

ENHANCE_INLINE EnhanceLine
enhance_line_load (const float *lines, size_t index)
{
  return ((const EnhanceLine *) lines)[index];
}

ENHANCE_INLINE void
enhance_line_store (float *lines, size_t index, EnhanceLine line)
{
  ((EnhanceLine *) lines)[index] = line;
}

ENHANCE_INLINE EnhanceLine
enhance_line_newer (EnhanceLine line, int distance)
{
  EnhanceLine zero = {};

  if (distance <= 2)
    return distance == 1 ? ENHANCE_SLIDE (zero, line, -1) : ENHANCE_SLIDE (zero, line, -2);
  return distance == 4 ? ENHANCE_SLIDE (zero, line, -4) : ENHANCE_SLIDE (zero, line, -8);
}

ENHANCE_INLINE EnhanceLine
enhance_line_older (EnhanceLine line, int distance)
{
  EnhanceLine zero = {};

  if (distance <= 2)
    return distance == 1 ? ENHANCE_SLIDE (line, zero, 1) : ENHANCE_SLIDE (line, zero, 2);
  return distance == 4 ? ENHANCE_SLIDE (line, zero, 4) : ENHANCE_SLIDE (line, zero, 8);
}

/* All ones in the lanes above zero. GCC would compare a vector that is wider than the processor's
 * one lane at a time, but it does split arithmetic. */
ENHANCE_INLINE EnhanceLineBits
enhance_line_positive (EnhanceLine test)
{
  if (ENHANCE_LANES <= 4)
    return test > 0;
  return (EnhanceLineBits) (0.0f - test) >> 31;
}

ENHANCE_INLINE EnhanceLine
enhance_line_choose (EnhanceLineBits first, EnhanceLine a, EnhanceLine b)
{
  return (EnhanceLine) (((EnhanceLineBits) a & first) | ((EnhanceLineBits) b & ~first));
}

ENHANCE_INLINE EnhanceLine
enhance_line_where (EnhanceLine test, EnhanceLine line)
{
  return (EnhanceLine) (enhance_line_positive (test) & (EnhanceLineBits) line);
}

ENHANCE_INLINE EnhanceLine
enhance_line_divide (EnhanceLine a, EnhanceLine b)
{
  return a / b;
}

ENHANCE_INLINE EnhanceLine
enhance_line_least (EnhanceLine a, EnhanceLine b)
{
  return enhance_line_choose (enhance_line_positive (b - a), a, b);
}

ENHANCE_INLINE EnhanceLine
enhance_line_peak (EnhanceLine peak, EnhanceLine line)
{
  EnhanceLine size = (EnhanceLine) ((EnhanceLineBits) line & INT32_MAX);

  return enhance_line_choose (enhance_line_positive (size - peak), size, peak);
}

#endif

/* A column's own equations are tridiagonal: each lane is tied to the next by @to_older, and to
 * values that count as given by @given. Returns the inverses of their pivots. Nothing is
 * subtracted, since the ties in time may be a billion times the others. */
ENHANCE_INLINE EnhanceLine
enhance_line_factor (EnhanceLine given, EnhanceLine to_older)
{
  const float tiny = 1e-20f;
  EnhanceLine held = given;

  for (int t = 1; t < ENHANCE_LANES; t++)
    held = given +
        enhance_line_newer (enhance_line_divide (held * to_older, held + to_older + tiny), 1);
  return enhance_line_where (
      held + to_older, enhance_line_divide (enhance_line_of (1), held + to_older + tiny));
}

/* Solves those equations. Both substitutions are scans, with a step for each doubling. */
ENHANCE_INLINE EnhanceLine
enhance_line_solve (
    EnhanceLine right, EnhanceLine inverse, EnhanceLine to_newer, EnhanceLine to_older)
{
  EnhanceLine line = right * inverse, down = to_newer * inverse, up = to_older * inverse;

  for (int step = 0; step < 4 && 1 << step < ENHANCE_LANES; step++) {
    line += down * enhance_line_newer (line, 1 << step);
    down *= enhance_line_newer (down, 1 << step);
  }
  for (int step = 0; step < 4 && 1 << step < ENHANCE_LANES; step++) {
    line += up * enhance_line_older (line, 1 << step);
    up *= enhance_line_older (up, 1 << step);
  }
  return line;
}
