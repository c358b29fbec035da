/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One multigrid V-cycle, with red-black line relaxation.
 *
 * Levels are coarser in x and y only. Relaxation solves a whole column in time at once, so the
 * cycle works equally well for any weight of time. */
#pragma once

#include "core/inpaint/weights.h"

/* The pull of the neighbours' corrections on a column. @fine must be a constant. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_pull (const EnhanceInpaintLevel *level, int column, bool fine)
{
  EnhanceInpaintFour links = level->links[column];
  EnhanceLine pulls[4];

  ENHANCE_UNROLL
  for (int side = 0; side < 4; side++) {
    pulls[side] = enhance_line_load (level->correction, links.to[side]);
    if (!fine)
      pulls[side] *= enhance_inpaint_weight (level, column, side);
  }
  return (pulls[0] + pulls[1]) + (pulls[2] + pulls[3]);
}

/* The correction that meets a column's own equations, given their @right side. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_solve_column (const EnhanceInpaintSystem *system, const EnhanceInpaintLevel *level,
    int column, EnhanceLine right, bool fine)
{
  EnhanceLine inverse = enhance_line_load (level->inverse, column);

  if (fine)
    return enhance_line_solve (right, inverse, system->to_newer, system->to_older);

  EnhanceLine to_older = enhance_inpaint_weight (level, column, ENHANCE_INPAINT_TO_OLDER);

  return enhance_line_solve (right, inverse, enhance_line_newer (to_older, 1), to_older);
}

ENHANCE_INLINE EnhanceLine
enhance_inpaint_relax (const EnhanceInpaintSystem *system, const EnhanceGrid *grid,
    const EnhanceInpaintLevel *level, int column, bool fine)
{
  EnhanceLine right =
      enhance_line_load (level->residual, column) + enhance_inpaint_pull (level, column, fine);
  EnhanceLine correction = enhance_inpaint_solve_column (system, level, column, right, fine);

  enhance_line_store (grid, level->correction, column, correction);
  return correction;
}

/* Corrections start from zero, so a red column can relax as soon as it has its residual. */
ENHANCE_INLINE void
enhance_inpaint_set_residual (const EnhanceInpaintSystem *system, const EnhanceGrid *grid,
    const EnhanceInpaintLevel *level, int column, bool red, EnhanceLine residual, bool fine)
{
  enhance_line_store (grid, level->residual, column, residual);
  if (enhance_warp_any (red))
    enhance_line_store (grid, level->correction, column,
        enhance_inpaint_solve_column (system, level, column, residual, fine));
}

/* Relaxes level @l, and restricts its residual to the next. Black columns have just met their
 * equations, and red ones miss theirs by the pull of the black. */
ENHANCE_INLINE void
enhance_inpaint_restrict (const EnhanceInpaintSystem *system, EnhanceGrid *grid, int l, bool fine)
{
  const EnhanceInpaintLevel level = system->inpaint->levels[l];
  const EnhanceInpaintLevel coarser = system->inpaint->levels[l + 1];
  EnhanceRange black = enhance_inpaint_columns (system, l, ENHANCE_BLACK);
  EnhanceRange squares = enhance_inpaint_columns (system, l + 1, ENHANCE_ALL);
  int end_of_red = enhance_inpaint_columns (system, l + 1, ENHANCE_RED).end;

  ENHANCE_GRID_FOR (grid, i, black)
    enhance_inpaint_relax (system, grid, &level, i, fine);
  ENHANCE_GRID_FOR (grid, i, squares) {
    EnhanceInpaintFour children = coarser.children[i];
    EnhanceLine residual = enhance_floats_all (0);

    for (int c = 0; c < 4; c += 3) {
      EnhanceLine pull = enhance_inpaint_pull (&level, children.to[c], fine);

      residual += fine
          ? enhance_floats_where (enhance_line_load (level.inverse, children.to[c]), pull)
          : pull;
    }
    enhance_inpaint_set_residual (system, grid, &coarser, i, i < end_of_red, residual, false);
  }
}

/* Relaxes one colour of level @l, and adds the result to the red children. The black ones are
 * about to be overwritten. */
ENHANCE_INLINE void
enhance_inpaint_prolong (const EnhanceInpaintSystem *system, EnhanceGrid *grid, int l, int colour)
{
  const EnhanceInpaintLevel level = system->inpaint->levels[l];
  const EnhanceInpaintLevel finer = system->inpaint->levels[l - 1];
  EnhanceRange range = enhance_inpaint_columns (system, l, colour);

  ENHANCE_GRID_FOR (grid, i, range) {
    EnhanceInpaintFour children = level.children[i];
    EnhanceLine old[2], inverse[2];

    for (int c = 0; c < 2; c++) {
      old[c] = enhance_line_load (finer.correction, children.to[3 * c]);
      inverse[c] = enhance_line_load (finer.inverse, children.to[3 * c]);
    }
    EnhanceLine correction = enhance_inpaint_relax (system, grid, &level, i, false);

    for (int c = 0; c < 2; c++)
      if (children.to[3 * c] >= ENHANCE_INPAINT_FIRST_COLUMN)
        enhance_line_store (grid, finer.correction, children.to[3 * c],
            old[c] + enhance_floats_where (inverse[c], correction));
  }
}

/* Turns the residual into a correction, which estimates the error. Returns their dot product, and
 * the greatest correction. */
ENHANCE_INLINE EnhanceReduction
enhance_inpaint_v_cycle (const EnhanceInpaintSystem *system, EnhanceGrid *grid)
{
  const EnhanceInpaintLevel fine = system->inpaint->levels[0];

  if (system->depth > 1)
    enhance_inpaint_restrict (system, grid, 0, true);
  for (int l = 1; l + 1 < system->depth; l++)
    enhance_inpaint_restrict (system, grid, l, false);
  for (int l = system->depth - 1; l > 0; l--)
    for (int colour = ENHANCE_BLACK; colour >= ENHANCE_RED; colour--)
      enhance_inpaint_prolong (system, grid, l, colour);

  for (int colour = ENHANCE_BLACK; colour >= ENHANCE_RED; colour--) {
    EnhanceRange range = enhance_inpaint_columns (system, 0, colour);

    for (EnhanceRange parts = enhance_grid_parts (grid, range); parts.begin < parts.end;
        parts.begin++) {
      ENHANCE_GRID_FOR_PART (grid, i, range, parts.begin) {
        EnhanceLine residual = enhance_line_load (fine.residual, i);
        EnhanceLine correction = enhance_inpaint_relax (system, grid, &fine, i, true);

        if (grid->writes)
          grid->sum += correction * residual;
        grid->peak = enhance_floats_peak (grid->peak, correction);
      }
      enhance_grid_leave (grid, parts.begin);
    }
  }
  return enhance_grid_reduce (grid);
}
