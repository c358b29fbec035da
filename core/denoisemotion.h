/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Motion: block matching from eighth to half size, one gradient step at full size for the
 * fraction, and a vote among neighbours weighted by how sure each is.
 *
 * No block waits for another of its own scale. Sums run down each column first, and then over the
 * columns by adding the right half to the left until one is left. */
#pragma once

#include "core/denoise.h"

#define ENHANCE_TARGET 8 /* samples along the side of what is matched at each scale */
#define ENHANCE_SCAN 4   /* at eighth size, so many by so many squares of 3x3 offsets are tried */
#define ENHANCE_MAX_MOTION 1024.0f

/* In noise variances: what a match pays per sample that it strays from its parent, for at most
 * ENHANCE_STRAY_LIMIT samples, and the pull of the parent on its fraction. */
#define ENHANCE_STRAY_COST 6.5f
#define ENHANCE_STRAY_LIMIT 4.0f
#define ENHANCE_PARENT_PULL 50.0f

#define ENHANCE_FIT_PRIOR 2.0f   /* the certainty of a block without any detail */
#define ENHANCE_VOTE_WEIGHT 0.6f /* of a neighbour that agrees */
/* The squared distance at which that weight is down to a quarter. */
#define ENHANCE_VOTE_REACH 10.0f
/* Squared standard errors within which a block counts as still. */
#define ENHANCE_STILL_BELOW 12.0f

/* The back end's copy of a block of the present, and its squared difference from the past: at an
 * offset, and at the 3x3 offsets around one. Both sheets repeat their edges. */
typedef struct EnhanceTarget EnhanceTarget;
ENHANCE_INLINE float enhance_target_error (EnhanceTarget *target, int dx, int dy);
ENHANCE_INLINE void enhance_target_errors (EnhanceTarget *target, int dx, int dy, float *errors);
/* Whether @condition holds for any of the targets that the back end searches in step. */
ENHANCE_INLINE bool enhance_target_any (bool condition);

typedef struct {
  EnhanceTarget *target;
  int scale;
  float variance;       /* of the noise at this scale */
  EnhanceVector parent; /* in samples of this scale, like the best match so far: */
  int x, y;
  float cost;
} EnhanceSearch;

/* As the previous frame had it. */
ENHANCE_INLINE float
enhance_motion_variance (const EnhanceField *field, int scale)
{
  const EnhanceNoise *noise = field->components[0].noise;

  return noise->variance * enhance_level_mean (noise->shape, scale) / (float) (1 << 2 * scale) +
      1e-3f;
}

ENHANCE_INLINE void
enhance_search_consider (EnhanceSearch *search, int x, int y, float error)
{
  float strayed = fabsf ((float) x - search->parent.x) + fabsf ((float) y - search->parent.y);
  float cost =
      error + search->variance * ENHANCE_STRAY_COST * enhance_minf (strayed, ENHANCE_STRAY_LIMIT);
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
enhance_search_try_vector (EnhanceSearch *search, EnhanceVector vector)
{
  float shrink = 1 / (float) (1 << search->scale);

  enhance_search_try (
      search, enhance_nearest (vector.x * shrink), enhance_nearest (vector.y * shrink));
}

/* The guess of the next coarser scale over target (@x, @y), or one of the 3 others nearest. */
ENHANCE_INLINE EnhanceVector
enhance_parent_guess (const EnhanceField *field, int scale, int x, int y, int which)
{
  int columns = enhance_targets_along (field->blocks_x, scale + 1);
  int rows = enhance_targets_along (field->blocks_y, scale + 1);

  x = enhance_clamp (x / 2 + (which & 1) * (x % 2 * 2 - 1), 0, columns - 1);
  y = enhance_clamp (y / 2 + (which >> 1) * (y % 2 * 2 - 1), 0, rows - 1);
  return field->guesses[scale + 1][y * columns + x];
}

/* Tries what is known already: the coarser scale, no motion, and the previous frame's. */
ENHANCE_INLINE EnhanceSearch
enhance_search_begin (
    const EnhanceDenoiseFrame *frame, EnhanceTarget *target, int scale, int x, int y)
{
  const EnhanceField *field = &frame->field;
  EnhanceSearch search = { target, scale, enhance_motion_variance (field, scale), { 0, 0 }, 0, 0,
    INFINITY };

  if (scale < ENHANCE_SCALES - 1) {
    EnhanceVector parent = enhance_parent_guess (field, scale, x, y, 0);

    search.parent.x = parent.x / (float) (1 << scale);
    search.parent.y = parent.y / (float) (1 << scale);
    ENHANCE_UNROLL
    for (int which = 0; which < 4; which++)
      enhance_search_try_vector (&search, enhance_parent_guess (field, scale, x, y, which));
  }
  enhance_search_try (&search, 0, 0);
  if (frame->follows) {
    int block_x = enhance_min ((2 * x + 1) << scale >> 2, field->blocks_x - 1);
    int block_y = enhance_min ((2 * y + 1) << scale >> 2, field->blocks_y - 1);

    enhance_search_try_vector (&search, field->vectors[block_y * field->blocks_x + block_x]);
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
ENHANCE_INLINE EnhanceVector
enhance_search_end (EnhanceSearch *search)
{
  int x = search->x, y = search->y;
  float errors[9];

  enhance_search_square (search, x, y, errors);
  if (enhance_target_any (search->x != x || search->y != y))
    enhance_target_errors (search->target, search->x, search->y, errors);

  EnhanceVector vector = {
    enhance_search_refine (search, search->x, search->parent.x, errors[3], errors[4], errors[5]),
    enhance_search_refine (search, search->y, search->parent.y, errors[1], errors[4], errors[7]),
  };

  return vector;
}

/* The normal equations of a block's gradient step. */
enum {
  ENHANCE_SUM_XX,
  ENHANCE_SUM_XY,
  ENHANCE_SUM_YY,
  ENHANCE_SUM_X,
  ENHANCE_SUM_Y,
  ENHANCE_SUM_ERROR,
  ENHANCE_SUMS
};

typedef struct {
  float here, right, below;
  float left, above; /* of the past only */
} EnhanceCross;

/* Adds one sample to @sums, which lie @spacing apart. The squares multiply the past's gradient by
 * the present's: their noises are independent, so noise does not pass for detail. */
ENHANCE_INLINE void
enhance_fit_add (float *sums, ptrdiff_t spacing, EnhanceCross now, EnhanceCross past)
{
  float error = now.here - past.here;
  float across = past.right - past.left, down = past.below - past.above;

  sums[ENHANCE_SUM_XX * spacing] += (past.right - past.here) * (now.right - now.here);
  sums[ENHANCE_SUM_XY * spacing] += across * down;
  sums[ENHANCE_SUM_YY * spacing] += (past.below - past.here) * (now.below - now.here);
  sums[ENHANCE_SUM_X * spacing] += error * across;
  sums[ENHANCE_SUM_Y * spacing] += error * down;
  sums[ENHANCE_SUM_ERROR * spacing] += error * error;
}

/* Rows of block row @y that are not extension, which would move the wrong way. */
ENHANCE_INLINE int
enhance_fit_rows (const EnhanceDenoiseFrame *frame, int y)
{
  return enhance_min (frame->in.planes[0].height - y * ENHANCE_BLOCK, ENHANCE_BLOCK);
}

ENHANCE_INLINE EnhanceVector
enhance_solve (float xx, float xy, float yy, float x, float y)
{
  float inverse = 1 / (xx * yy - xy * xy);
  EnhanceVector solution = { (yy * x - xy * y) * inverse, (xx * y - xy * x) * inverse };

  return solution;
}

/* @sums were taken at the offset (@x, @y). */
ENHANCE_INLINE EnhanceFit
enhance_fit (const EnhanceField *field, const float *sums, int x, int y)
{
  float weight = 1 /
      enhance_maxf (sums[ENHANCE_SUM_ERROR] / (ENHANCE_BLOCK * ENHANCE_BLOCK),
          enhance_motion_variance (field, 0));
  float xx = enhance_maxf (sums[ENHANCE_SUM_XX] * weight, 0);
  float yy = enhance_maxf (sums[ENHANCE_SUM_YY] * weight, 0);
  float limit = 0.95f * sqrtf (xx * yy);
  EnhanceFit fit = { { 0, 0 }, xx + ENHANCE_FIT_PRIOR,
    enhance_clampf (0.25f * sums[ENHANCE_SUM_XY] * weight, -limit, limit), yy + ENHANCE_FIT_PRIOR };
  EnhanceVector step = enhance_solve (fit.xx, fit.xy, fit.yy, 0.5f * sums[ENHANCE_SUM_X] * weight,
      0.5f * sums[ENHANCE_SUM_Y] * weight);

  fit.vector.x = (float) x + enhance_clampf (step.x, -1, 1);
  fit.vector.y = (float) y + enhance_clampf (step.y, -1, 1);
  return fit;
}

/* A block that sees only an edge, or nothing, learns the rest from the neighbours that agree. */
ENHANCE_INLINE EnhanceVector
enhance_vote (const EnhanceField *field, int x, int y)
{
  EnhanceVector own = field->fits[y * field->blocks_x + x].vector;
  float xx = 0, xy = 0, yy = 0, pull_x = 0, pull_y = 0;

  for (int i = 0; i < 9; i++) {
    int row = enhance_clamp (y + i / 3 - 1, 0, field->blocks_y - 1);
    int column = enhance_clamp (x + i % 3 - 1, 0, field->blocks_x - 1);
    EnhanceFit fit = field->fits[row * field->blocks_x + column];
    float dx = fit.vector.x - own.x, dy = fit.vector.y - own.y;
    float agreement = ENHANCE_VOTE_REACH / (ENHANCE_VOTE_REACH + dx * dx + dy * dy);
    float weight = i == 4 ? 1 : ENHANCE_VOTE_WEIGHT * agreement * agreement;

    xx += weight * fit.xx;
    xy += weight * fit.xy;
    yy += weight * fit.yy;
    pull_x += weight * (fit.xx * dx + fit.xy * dy);
    pull_y += weight * (fit.xy * dx + fit.yy * dy);
  }

  EnhanceVector step = enhance_solve (xx, xy, yy, pull_x, pull_y), none = { 0, 0 };
  EnhanceVector vector = { enhance_clampf (own.x + step.x, -ENHANCE_MAX_MOTION, ENHANCE_MAX_MOTION),
    enhance_clampf (own.y + step.y, -ENHANCE_MAX_MOTION, ENHANCE_MAX_MOTION) };
  float evidence = (xx * vector.x + 2 * xy * vector.y) * vector.x + yy * vector.y * vector.y;

  return evidence < ENHANCE_STILL_BELOW ? none : vector;
}
