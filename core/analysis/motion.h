/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Motion between any two pictures of one size: a vector for each macroblock of luma.
 *
 * A back end runs search.h at scales 3, 2 and 1, and then the vote of refine.h. */
#pragma once

#include "core/analysis/pyramid.h"

#define ENHANCE_TARGET 8           /* samples along the side of what is matched at each scale */
#define ENHANCE_MAX_MOTION 1024.0f /* samples */

/* From the present picture to the same place in the past one, in luma samples. */
typedef struct {
  float x, y;
} EnhanceMotionVector;

/* A measured vector, and the inverse of its covariance. */
typedef struct {
  EnhanceMotionVector vector;
  float xx, xy, yy;
} EnhanceFit;

/* All pointers are to the back end's memory. */
typedef struct {
  EnhancePyramid now, past; /* the input, which the caller sets */
  bool follows;             /* @vectors are still those of the pair before, and serve as guesses */
  float *variances;         /* of the noise at each scale; 0 unless the noise meter writes them */

  EnhanceMotionVector *vectors; /* the result */
  int macroblocks_x, macroblocks_y;

  int height;                                   /* of the pictures, without their extension */
  EnhanceMotionVector *guesses[ENHANCE_SCALES]; /* per target of each scale but the first two */
  EnhanceFit *fits;                             /* per macroblock */
} EnhanceMotion;

EnhanceMotion enhance_motion_open (EnhanceArena *arena, const EnhancePicture *picture);

/* How many 8x8 targets of the motion search cover so many @macroblocks at @scale. */
ENHANCE_INLINE int
enhance_targets_along (int macroblocks, int scale)
{
  return (macroblocks + (1 << (scale - 1)) - 1) >> (scale - 1);
}

/* Of a field of @vectors over @component, the one at cell (@x, @y). */
ENHANCE_INLINE EnhanceMotionVector
enhance_cell_vector (
    const EnhanceMotionVector *vectors, const EnhancePyramid *component, int x, int y)
{
  int columns = (component->scales[0].width << component->sub_x) / ENHANCE_MACROBLOCK;

  return vectors[(y << component->sub_y >> 2) * columns + (x << component->sub_x >> 2)];
}

ENHANCE_INLINE float
enhance_motion_variance (const EnhanceMotion *motion, int scale)
{
  return motion->variances[scale] + 1e-3f;
}
