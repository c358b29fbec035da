/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Hierarchical block matching, from eighth to half size, with a parabola for the fraction.
 *
 * No target waits for another of its own scale. Sums run down each column first, and then over the
 * columns by adding the right half to the left until one is left. */
#pragma once

#include "core/analysis/refine.h"

#define ENHANCE_SCAN 4 /* at eighth size, so many by so many squares of 3x3 offsets are tried */

/* The back end's copy of a target of the present, and its squared difference from the past: at an
 * offset, and at the 3x3 offsets around one. Both sheets repeat their edges. */
typedef struct EnhanceTarget EnhanceTarget;
ENHANCE_INLINE float enhance_target_error (EnhanceTarget *target, int dx, int dy);
ENHANCE_INLINE void enhance_target_errors (EnhanceTarget *target, int dx, int dy, float *errors);
/* Whether @condition holds for any of the targets that the back end searches in step. */
ENHANCE_INLINE bool enhance_target_any (bool condition);

typedef struct {
  EnhanceTarget *target;
  int scale;
  float variance;             /* of the noise at this scale */
  EnhanceMotionVector parent; /* in samples of this scale, like the best match so far: */
  int x, y;
  float cost;
} EnhanceSearch;

ENHANCE_INLINE void
enhance_search_consider (EnhanceSearch *search, int x, int y, float error)
{
  float strayed = fabsf ((float) x - search->parent.x) + fabsf ((float) y - search->parent.y);
  float price = search->scale == ENHANCE_SCALES - 1 ? ENHANCE_SCAN_COST : ENHANCE_STRAY_COST;
  /* Standing still is always plausible, whatever the parent says. */
  float cost =
      error + search->variance * (x || y ? price : 0) * enhance_minf (strayed, ENHANCE_STRAY_LIMIT);
  bool better = cost < search->cost;

  search->x = better ? x : search->x;
  search->y = better ? y : search->y;
  search->cost = better ? cost : search->cost;
}

ENHANCE_INLINE void
enhance_search_try (EnhanceSearch *search, int x, int y)
{
  enhance_search_consider (search, x, y, enhance_target_error (search->target, x, y));
}

ENHANCE_INLINE void
enhance_search_try_vector (EnhanceSearch *search, EnhanceMotionVector vector)
{
  float shrink = 1 / (float) (1 << search->scale);

  enhance_search_try (
      search, enhance_nearest (vector.x * shrink), enhance_nearest (vector.y * shrink));
}

/* The guess of the next coarser scale over target (@x, @y), or one of the 3 others nearest. */
ENHANCE_INLINE EnhanceMotionVector
enhance_parent_guess (const EnhanceMotion *motion, int scale, int x, int y, int which)
{
  int columns = enhance_targets_along (motion->macroblocks_x, scale + 1);
  int rows = enhance_targets_along (motion->macroblocks_y, scale + 1);

  x = enhance_clamp (x / 2 + (which & 1) * (x % 2 * 2 - 1), 0, columns - 1);
  y = enhance_clamp (y / 2 + (which >> 1) * (y % 2 * 2 - 1), 0, rows - 1);
  return motion->guesses[scale + 1][y * columns + x];
}

/* Tries what is known already: the coarser scale, no motion, and the previous frame's. */
ENHANCE_INLINE EnhanceSearch
enhance_search_begin (const EnhanceMotion *motion, EnhanceTarget *target, int scale, int x, int y)
{
  EnhanceSearch search = { target, scale, enhance_motion_variance (motion, scale), { 0, 0 }, 0, 0,
    INFINITY };

  if (scale < ENHANCE_SCALES - 1) {
    EnhanceMotionVector parent = enhance_parent_guess (motion, scale, x, y, 0);

    search.parent.x = parent.x / (float) (1 << scale);
    search.parent.y = parent.y / (float) (1 << scale);
    ENHANCE_UNROLL
    for (int which = 0; which < 4; which++)
      enhance_search_try_vector (&search, enhance_parent_guess (motion, scale, x, y, which));
  }
  enhance_search_try (&search, 0, 0);
  if (motion->follows) {
    int block_x = enhance_min ((2 * x + 1) << scale >> 2, motion->macroblocks_x - 1);
    int block_y = enhance_min ((2 * y + 1) << scale >> 2, motion->macroblocks_y - 1);

    enhance_search_try_vector (&search, motion->vectors[block_y * motion->macroblocks_x + block_x]);
  }
  return search;
}

/* Tries the 3x3 offsets around (@x, @y), and leaves their @errors. */
ENHANCE_INLINE void
enhance_search_square (EnhanceSearch *search, int x, int y, float *errors)
{
  enhance_target_errors (search->target, x, y, errors);
  ENHANCE_UNROLL
  for (int i = 0; i < 9; i++)
    enhance_search_consider (search, x + i % 3 - 1, y + i / 3 - 1, errors[i]);
}

/* Square @index of the scan around (@x, @y). Among equal costs, the earliest try wins. */
ENHANCE_INLINE void
enhance_search_scan (EnhanceSearch *search, int x, int y, int index)
{
  int first = 1 - 3 * ENHANCE_SCAN / 2;
  float errors[9];

  enhance_search_square (
      search, x + first + index % ENHANCE_SCAN * 3, y + first + index / ENHANCE_SCAN * 3, errors);
}

/* The lowest point of a parabola through three errors, drawn towards the parent. */
ENHANCE_INLINE float
enhance_search_refine (
    const EnhanceSearch *search, int at, float parent, float before, float here, float after)
{
  float pull = search->variance * ENHANCE_PARENT_PULL;
  float bend = enhance_maxf (before + after - 2 * here, 0) + pull;
  float slope = 0.5f * (before - after) + pull * enhance_clampf (parent - (float) at, -1, 1);
  float refined = (float) at + enhance_clampf (slope / bend, -0.5f, 0.5f);

  return enhance_clampf (
      refined * (float) (1 << search->scale), -ENHANCE_MAX_MOTION, ENHANCE_MAX_MOTION);
}

/* Takes one more step if that pays, and finds the fraction. */
ENHANCE_INLINE EnhanceMotionVector
enhance_search_end (EnhanceSearch *search)
{
  int x = search->x, y = search->y;
  float errors[9];

  enhance_search_square (search, x, y, errors);
  if (enhance_target_any (search->x != x || search->y != y))
    enhance_target_errors (search->target, search->x, search->y, errors);

  return (EnhanceMotionVector) {
    enhance_search_refine (search, search->x, search->parent.x, errors[3], errors[4], errors[5]),
    enhance_search_refine (search, search->y, search->parent.y, errors[1], errors[4], errors[7]),
  };
}
