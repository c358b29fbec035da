/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sets up the equations of every level's columns. */
#pragma once

#include "core/inpaint/levels.h"

/* A column's equations, in the order of EnhanceInpaintLevel.weights. */
typedef struct {
  EnhanceLine of[ENHANCE_INPAINT_WEIGHTS];
} EnhanceInpaintWeights;

/* The ties in time of a column of level 0, whose @open lanes are 1 at holes and 0 elsewhere. */
ENHANCE_INLINE void
enhance_inpaint_weigh_time (
    const EnhanceInpaintSystem *system, EnhanceLine open, EnhanceInpaintWeights *weights)
{
  EnhanceLine older = enhance_line_older (open, 1), newer = enhance_line_newer (open, 1);

  weights->of[ENHANCE_INPAINT_TO_OLDER] = open * older * system->to_older;
  weights->of[ENHANCE_INPAINT_TIME_LEAK] =
      open * ((1.0f - older) * system->to_older + (1.0f - newer) * system->to_newer);
}

ENHANCE_INLINE EnhanceLine
enhance_inpaint_factor_fine (const EnhanceInpaintSystem *system, EnhanceLine open, int sides)
{
  EnhanceInpaintWeights weights;

  enhance_inpaint_weigh_time (system, open, &weights);
  return enhance_line_factor (open * (float) sides + weights.of[ENHANCE_INPAINT_TIME_LEAK],
      weights.of[ENHANCE_INPAINT_TO_OLDER]);
}

/* Gives a column of level 0 its links and its pivots. */
ENHANCE_INLINE void
enhance_inpaint_set_up_column (
    const EnhanceInpaintSystem *system, const EnhanceGrid *grid, int column)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel *fine = &inpaint->levels[0];
  EnhanceInpaintPlace place = enhance_inpaint_place (fine, column);
  EnhanceInpaintFour links = enhance_inpaint_link (inpaint, 0, place);
  const uint32_t *word =
      enhance_inpaint_holes (inpaint, 0, fine->first_row[place.channel] + place.y) + (place.x >> 5);
  EnhanceLine inverse = system->usual_inverse;
  EnhanceInts holes = {};
  int sides = 0, always = 1;

  ENHANCE_UNROLL
  for (int t = 0; t < ENHANCE_LANES; t++) {
    int hole = (int) (word[system->hole_offset[t]] >> (place.x & 31) & 1);

    ENHANCE_LANE (holes, t) = hole;
    always &= hole;
  }
  ENHANCE_UNROLL
  for (int side = 0; side < 4; side++)
    sides += links.to[side] != ENHANCE_INPAINT_OUTSIDE;
  if (enhance_warp_any (!always || sides < 4))
    inverse = enhance_inpaint_factor_fine (
        system, enhance_floats_from_ints (holes) * system->present, sides);
  if (enhance_line_writes_once (grid))
    fine->links[column] = links;
  enhance_line_store (grid, fine->inverse, column, inverse);
}

ENHANCE_INLINE EnhanceLine
enhance_inpaint_weight (const EnhanceInpaintLevel *level, int column, int which)
{
  return enhance_line_load (level->weights, (size_t) column * ENHANCE_INPAINT_WEIGHTS + which);
}

ENHANCE_INLINE EnhanceLine
enhance_inpaint_open_lanes (const EnhanceInpaintLevel *level, int column)
{
  return enhance_floats_where (enhance_line_load (level->inverse, column), enhance_floats_all (1));
}

/* Level 0 stores no weights: they follow from which lanes are holes. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_tie (const EnhanceInpaintSystem *system, int l, int column, int side)
{
  const EnhanceInpaintLevel *level = &system->inpaint->levels[l];

  if (l > 0)
    return enhance_inpaint_weight (level, column, side);
  return enhance_inpaint_open_lanes (level, column) *
      enhance_inpaint_open_lanes (level, level->links[column].to[side]);
}

ENHANCE_INLINE EnhanceInpaintWeights
enhance_inpaint_weights (const EnhanceInpaintSystem *system, int l, int column)
{
  const EnhanceInpaintLevel *level = &system->inpaint->levels[l];
  EnhanceInpaintWeights weights = {};

  if (l > 0) {
    ENHANCE_UNROLL
    for (int which = 0; which < ENHANCE_INPAINT_WEIGHTS; which++)
      weights.of[which] = enhance_inpaint_weight (level, column, which);
    return weights;
  }
  EnhanceLine open = enhance_inpaint_open_lanes (level, column);

  ENHANCE_UNROLL
  for (int side = 0; side < 4; side++) {
    weights.of[side] = enhance_inpaint_tie (system, 0, column, side);
    weights.of[ENHANCE_INPAINT_X_LEAK + side / 2] += (open - weights.of[side]) *
        (float) (level->links[column].to[side] != ENHANCE_INPAINT_OUTSIDE);
  }
  enhance_inpaint_weigh_time (system, open, &weights);
  return weights;
}

/* Adds to @sum the ties of the @child on level @l that lies in @corner of a square with @links,
 * but returns its leak in time.
 *
 * Ties in space now span a longer way, and weaken to match: the centre of a square lies half a link
 * behind each child that has a sibling. Halving them all would take twice the steps at a rim that
 * cuts through squares. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_merge_child (const EnhanceInpaintSystem *system, int l, int child, int corner,
    EnhanceInpaintFour links, EnhanceInpaintWeights *sum)
{
  EnhanceInpaintWeights weights = enhance_inpaint_weights (system, l, child);
  EnhanceLine half = enhance_floats_all (0.5f);

  ENHANCE_UNROLL
  for (int axis = 0; axis < 2; axis++) {
    int out = 2 * axis + (corner >> axis & 1);
    int across = system->inpaint->levels[l].links[child].to[out];
    EnhanceLine sibling = weights.of[out ^ 1];
    EnhanceLine far_sibling = enhance_inpaint_tie (system, l, across, out);
    EnhanceLine way =
        1.0f + enhance_floats_where (sibling, half) + enhance_floats_where (far_sibling, half);
    EnhanceLine leak = weights.of[ENHANCE_INPAINT_X_LEAK + axis];
    EnhanceLine kept = weights.of[out] * (float) (links.to[out] >= ENHANCE_INPAINT_FIRST_COLUMN);

    leak += weights.of[out] - kept;
    sum->of[out] += enhance_line_divide (kept, way);
    sum->of[ENHANCE_INPAINT_X_LEAK + axis] += enhance_line_divide (
        leak, 1.0f + enhance_floats_where (sibling, leak * ENHANCE_INPAINT_WAY_TO_RIM));
  }
  sum->of[ENHANCE_INPAINT_TO_OLDER] += weights.of[ENHANCE_INPAINT_TO_OLDER];
  return weights.of[ENHANCE_INPAINT_TIME_LEAK];
}

/* Ties to known frames add up as far as all @children have them. What one child has beyond that
 * reaches the others only through space. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_merge_time (
    const EnhanceInpaintLevel *finer, EnhanceInpaintFour children, const EnhanceLine leaks[4])
{
  const float never = 1e30f;
  EnhanceLine common = enhance_floats_all (never), sum = enhance_floats_all (0), open[4];

  ENHANCE_UNROLL
  for (int c = 0; c < 4; c++) {
    open[c] = enhance_inpaint_open_lanes (finer, children.to[c]);
    common = enhance_floats_min (common, leaks[c] + (1.0f - open[c]) * never);
  }
  ENHANCE_UNROLL
  for (int c = 0; c < 4; c++) {
    EnhanceLine shared = open[c] * common, excess = leaks[c] - shared;

    sum += shared + enhance_line_divide (excess, 1.0f + excess * ENHANCE_INPAINT_WAY_TO_PAST);
  }
  return sum;
}

ENHANCE_INLINE void
enhance_inpaint_merge_column (
    const EnhanceInpaintSystem *system, const EnhanceGrid *grid, int l, int column)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel *level = &inpaint->levels[l];
  EnhanceInpaintPlace place = enhance_inpaint_place (level, column);
  EnhanceInpaintFour links = enhance_inpaint_link (inpaint, l, place);
  EnhanceInpaintFour children = enhance_inpaint_children (inpaint, l, place);
  EnhanceInpaintWeights sum = {};
  EnhanceLine leaks[4];

  ENHANCE_UNROLL
  for (int c = 0; c < 4; c++)
    leaks[c] = enhance_inpaint_merge_child (system, l - 1, children.to[c], c, links, &sum);
  sum.of[ENHANCE_INPAINT_TIME_LEAK] = enhance_inpaint_merge_time (level - 1, children, leaks);
  EnhanceLine given = enhance_floats_all (0);

  for (int which = 0; which < ENHANCE_INPAINT_WEIGHTS; which++)
    if (which != ENHANCE_INPAINT_TO_OLDER)
      given += sum.of[which];
  if (enhance_line_writes_once (grid)) {
    level->links[column] = links;
    level->children[column] = children;
  }
  for (int which = 0; which < ENHANCE_INPAINT_WEIGHTS; which++)
    enhance_line_store (
        grid, level->weights, (size_t) column * ENHANCE_INPAINT_WEIGHTS + which, sum.of[which]);
  enhance_line_store (
      grid, level->inverse, column, enhance_line_factor (given, sum.of[ENHANCE_INPAINT_TO_OLDER]));
}

ENHANCE_INLINE EnhanceInpaintSystem
enhance_inpaint_build (const EnhanceInpaint *inpaint, EnhanceGrid *grid,
    EnhanceInpaintWindow window, EnhanceColumnCounts *counts)
{
  EnhanceInpaintSystem system = { inpaint, window, counts };

  ENHANCE_UNROLL
  for (int t = 0; t < ENHANCE_LANES; t++) {
    int slot =
        enhance_inpaint_slot (inpaint, enhance_min (ENHANCE_FIRST_AGE + t, window.frames - 1));

    ENHANCE_LANE (system.present, t) = ENHANCE_FIRST_AGE + t < window.frames;
    system.sample_offset[t] = slot * inpaint->slot_bytes;
    system.hole_offset[t] = slot * inpaint->slot_words;
  }
  system.to_older = inpaint->time_weight * enhance_line_older (system.present, 1);
  system.to_newer = enhance_line_newer (system.to_older, 1);
  system.usual_inverse = enhance_inpaint_factor_fine (&system, system.present, 4);
  if (window.as_before) {
    system.depth = enhance_inpaint_recall_columns (&system);
    return system;
  }

  system.depth = enhance_inpaint_find_columns (&system, grid);
  for (int l = 0; l < system.depth; l++) {
    EnhanceRange all = enhance_inpaint_columns (&system, l, ENHANCE_ALL);

    ENHANCE_GRID_FOR (grid, i, all) {
      if (l == 0)
        enhance_inpaint_set_up_column (&system, grid, i);
      else if (l == 1) /* two copies, so that neither has to branch on the level */
        enhance_inpaint_merge_column (&system, grid, 1, i);
      else
        enhance_inpaint_merge_column (&system, grid, l, i);
    }
  }
  return system;
}
