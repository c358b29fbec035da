/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A line holds one float for each frame of the window. On the CPU it is one vector, whose width the
 * including file defines. On a GPU it is spread over the threads along x, so whole warps must make
 * the calls that cross lanes. */
#pragma once

#include "core/base/grid.h"

typedef EnhanceFloats EnhanceLine;

#ifdef __CUDACC__

#define ENHANCE_LINE_LENGTH ((int) blockDim.x)
#define ENHANCE_FIRST_AGE ((int) threadIdx.x) /* of the frame in this thread's lane 0 */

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

/* Only the preconditioner divides, so the last bits do not matter. */
#define enhance_line_divide(a, b) __fdividef (a, b)

#else

#define ENHANCE_LINE_LENGTH ENHANCE_LANES
#define ENHANCE_FIRST_AGE 0

#define ENHANCE_RUN_2(i) (i), (i) + 1
#define ENHANCE_RUN_4(i) ENHANCE_RUN_2 (i), ENHANCE_RUN_2 ((i) + 2)
#define ENHANCE_RUN_8(i) ENHANCE_RUN_4 (i), ENHANCE_RUN_4 ((i) + 4)
#define ENHANCE_RUN_16(i) ENHANCE_RUN_8 (i), ENHANCE_RUN_8 ((i) + 8)
#define ENHANCE_RUN_OF(lanes, i) ENHANCE_RUN_##lanes (i)
#define ENHANCE_RUN(lanes, i) ENHANCE_RUN_OF (lanes, i)
/* The lanes from the constant @start on, of @a followed by @b. */
#define ENHANCE_SLIDE(a, b, start) \
  __builtin_shufflevector (a, b, ENHANCE_RUN (ENHANCE_LANES, (start) & (ENHANCE_LANES - 1)))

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

#define enhance_line_divide(a, b) ((a) / (b))

#endif

ENHANCE_INLINE EnhanceLine
enhance_line_load (const float *lines, size_t index)
{
  return ((const EnhanceLine *)
          lines)[ENHANCE_ON_GPU ? index * ENHANCE_LINE_LENGTH + ENHANCE_FIRST_AGE : index];
}

ENHANCE_INLINE void
enhance_line_store (const EnhanceGrid *grid, float *lines, size_t index, EnhanceLine line)
{
  if (grid->writes)
    ((EnhanceLine *)
            lines)[ENHANCE_ON_GPU ? index * ENHANCE_LINE_LENGTH + ENHANCE_FIRST_AGE : index] = line;
}

/* Whether this thread writes what is the same in all lanes of a column. */
ENHANCE_INLINE bool
enhance_line_writes_once (const EnhanceGrid *grid)
{
  return grid->writes && ENHANCE_FIRST_AGE == 0;
}

/* A column's own equations are tridiagonal: each lane is tied to the next by @to_older, and to
 * values that count as given by @given. Returns the inverses of their pivots, as in
 * Thomas's algorithm. Nothing is
 * subtracted, since the ties in time may be a billion times the others. */
ENHANCE_INLINE EnhanceLine
enhance_line_factor (EnhanceLine given, EnhanceLine to_older)
{
  const float tiny = 1e-20f;
  EnhanceLine held = given;

  for (int t = 1; t < ENHANCE_LINE_LENGTH; t++)
    held = given +
        enhance_line_newer (enhance_line_divide (held * to_older, held + to_older + tiny), 1);
  return enhance_floats_where (
      held + to_older, enhance_line_divide (enhance_floats_all (1), held + to_older + tiny));
}

/* Solves those equations. Both substitutions are scans, with a step for each doubling. */
ENHANCE_INLINE EnhanceLine
enhance_line_solve (
    EnhanceLine right, EnhanceLine inverse, EnhanceLine to_newer, EnhanceLine to_older)
{
  EnhanceLine line = right * inverse, down = to_newer * inverse, up = to_older * inverse;

  for (int step = 0; step < 4 && 1 << step < ENHANCE_LINE_LENGTH; step++) {
    line += down * enhance_line_newer (line, 1 << step);
    down *= enhance_line_newer (down, 1 << step);
  }
  for (int step = 0; step < 4 && 1 << step < ENHANCE_LINE_LENGTH; step++) {
    line += up * enhance_line_older (line, 1 << step);
    up *= enhance_line_older (up, 1 << step);
  }
  return line;
}
