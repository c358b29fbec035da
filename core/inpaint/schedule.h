/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* inpaint's order of steps. A grid runs it whole, since it decides for itself how many it takes. */
#pragma once

#include "core/inpaint/solve.h"

/* @counts is room for ENHANCE_INPAINT_LEVELS that the block shares. */
ENHANCE_INLINE void
enhance_inpaint_fill (const EnhanceInpaint *inpaint, EnhanceGrid *grid, EnhanceColumnCounts *counts)
{
  EnhanceInpaintWindow window = enhance_inpaint_find_holes (inpaint, grid);

  if (!(window.contents & ENHANCE_INPAINT_HAS_HOLE))
    return;
  /* While the holes stay where they are, this only recalls the equations. */
  EnhanceInpaintSystem system = enhance_inpaint_build (inpaint, grid, window, counts);
  float tolerance =
      ENHANCE_INPAINT_TOLERANCE * enhance_minf (window.level, ENHANCE_INPAINT_LARGEST_LEVEL);
  EnhanceReduction last = {};

  if (system.depth == 0)
    return;
  enhance_inpaint_guess (&system, grid);
  enhance_inpaint_first_residual (&system, grid);
  for (int step = 1;; step++) {
    EnhanceReduction now = enhance_inpaint_v_cycle (&system, grid);
    float curvature =
        enhance_inpaint_update_direction (&system, grid, last.sum > 0 ? now.sum / last.sum : 0);
    float step_length = curvature > 0 ? now.sum / curvature : 0;
    /* The share of the error that this step leaves may be thrice what the one before left. */
    float share = step == 1 ? 1 : enhance_clampf (3 * now.peak / last.peak, 0.25f, 1);

    if (now.peak * share <= tolerance || step == ENHANCE_INPAINT_MAX_STEPS) {
      enhance_inpaint_write (&system, grid, step_length);
      return;
    }
    enhance_inpaint_take_step (&system, grid, step_length);
    last = now;
  }
}
