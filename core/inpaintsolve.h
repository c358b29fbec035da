/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Conjugate gradients, preconditioned by one multigrid V-cycle.
 *
 * Levels are coarser in x and y only. Relaxation solves a whole column in time at once, red ones
 * then black ones, so the cycle works equally well for any weight of time. */
#pragma once

#include "core/inpaintweights.h"

/* Several times what the worst known holes need. */
#define ENHANCE_INPAINT_MAX_STEPS 60

/* The pull of the neighbours' corrections on a column. @fine must be a constant. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_pull (const EnhanceInpaintLevel *level, int column, bool fine)
{
  EnhanceInpaintFour links = level->links[column];
  EnhanceLine pulls[4];

  ENHANCE_FOR_FOUR (side) {
    pulls[side] = enhance_line_load (level->correction, links.to[side]);
    if (!fine)
      pulls[side] *= enhance_inpaint_weight (level, column, side);
  }
  return (pulls[0] + pulls[1]) + (pulls[2] + pulls[3]);
}

/* The correction that meets a column's own equations, given their @right side. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_settle (const EnhanceInpaintSystem *system, const EnhanceInpaintLevel *level,
    int column, EnhanceLine right, bool fine)
{
  EnhanceLine inverse = enhance_line_load (level->inverse, column);

  if (fine)
    return enhance_line_solve (right, inverse, system->to_newer, system->to_older);

  EnhanceLine to_older = enhance_inpaint_weight (level, column, ENHANCE_INPAINT_TO_OLDER);

  return enhance_line_solve (right, inverse, enhance_line_newer (to_older, 1), to_older);
}

ENHANCE_INLINE EnhanceLine
enhance_inpaint_relax (const EnhanceInpaintSystem *system, const EnhanceCrew *crew,
    const EnhanceInpaintLevel *level, int column, bool fine)
{
  EnhanceLine right =
      enhance_line_load (level->residual, column) + enhance_inpaint_pull (level, column, fine);
  EnhanceLine correction = enhance_inpaint_settle (system, level, column, right, fine);

  enhance_crew_store (crew, level->correction, column, correction);
  return correction;
}

/* Corrections start from zero, so a red column can relax as soon as it has its residual. */
ENHANCE_INLINE void
enhance_inpaint_pose (const EnhanceInpaintSystem *system, const EnhanceCrew *crew,
    const EnhanceInpaintLevel *level, int column, bool red, EnhanceLine residual, bool fine)
{
  enhance_crew_store (crew, level->residual, column, residual);
  if (enhance_squad_any (red))
    enhance_crew_store (crew, level->correction, column,
        enhance_inpaint_settle (system, level, column, residual, fine));
}

/* Relaxes level @l, and poses what is left to the next. Black columns have just met their
 * equations, and red ones miss theirs by the pull of the black. */
ENHANCE_INLINE void
enhance_inpaint_descend (const EnhanceInpaintSystem *system, EnhanceCrew *crew, int l, bool fine)
{
  const EnhanceInpaintLevel level = system->inpaint->levels[l];
  const EnhanceInpaintLevel coarser = system->inpaint->levels[l + 1];
  EnhanceRange black = enhance_inpaint_columns (crew, l, ENHANCE_BLACK);
  EnhanceRange blocks = enhance_inpaint_columns (crew, l + 1, ENHANCE_ALL);
  int end_of_red = enhance_inpaint_columns (crew, l + 1, ENHANCE_RED).end;

  ENHANCE_SWEEP (crew, i, black)
    enhance_inpaint_relax (system, crew, &level, i, fine);
  ENHANCE_SWEEP (crew, i, blocks) {
    EnhanceInpaintFour children = coarser.children[i];
    EnhanceLine residual = enhance_line_of (0);

    for (int c = 0; c < 4; c += 3) {
      EnhanceLine pull = enhance_inpaint_pull (&level, children.to[c], fine);

      residual += fine
          ? enhance_line_where (enhance_line_load (level.inverse, children.to[c]), pull)
          : pull;
    }
    enhance_inpaint_pose (system, crew, &coarser, i, i < end_of_red, residual, false);
  }
}

/* Relaxes one colour of level @l, and adds the result to the red children. The black ones are
 * about to be overwritten. */
ENHANCE_INLINE void
enhance_inpaint_ascend (const EnhanceInpaintSystem *system, EnhanceCrew *crew, int l, int colour)
{
  const EnhanceInpaintLevel level = system->inpaint->levels[l];
  const EnhanceInpaintLevel finer = system->inpaint->levels[l - 1];
  EnhanceRange range = enhance_inpaint_columns (crew, l, colour);

  ENHANCE_SWEEP (crew, i, range) {
    EnhanceInpaintFour children = level.children[i];
    EnhanceLine old[2], inverse[2];

    for (int c = 0; c < 2; c++) {
      old[c] = enhance_line_load (finer.correction, children.to[3 * c]);
      inverse[c] = enhance_line_load (finer.inverse, children.to[3 * c]);
    }
    EnhanceLine correction = enhance_inpaint_relax (system, crew, &level, i, false);

    for (int c = 0; c < 2; c++)
      if (children.to[3 * c] >= ENHANCE_INPAINT_FIRST_COLUMN)
        enhance_crew_store (crew, finer.correction, children.to[3 * c],
            old[c] + enhance_line_where (inverse[c], correction));
  }
}

/* Turns the residual into a correction, which estimates the error. Returns their dot product, and
 * the greatest correction. */
ENHANCE_INLINE EnhanceTally
enhance_inpaint_cycle (const EnhanceInpaintSystem *system, EnhanceCrew *crew)
{
  const EnhanceInpaintLevel fine = system->inpaint->levels[0];

  if (system->depth > 1)
    enhance_inpaint_descend (system, crew, 0, true);
  for (int l = 1; l + 1 < system->depth; l++)
    enhance_inpaint_descend (system, crew, l, false);
  for (int l = system->depth - 1; l > 0; l--)
    for (int colour = ENHANCE_BLACK; colour >= ENHANCE_RED; colour--)
      enhance_inpaint_ascend (system, crew, l, colour);

  for (int colour = ENHANCE_BLACK; colour >= ENHANCE_RED; colour--) {
    EnhanceRange range = enhance_inpaint_columns (crew, 0, colour);

    ENHANCE_SUMMING_SWEEP (crew, i, range) {
      EnhanceLine residual = enhance_line_load (fine.residual, i);
      EnhanceLine correction = enhance_inpaint_relax (system, crew, &fine, i, true);

      enhance_crew_add (crew, correction * residual);
      crew->peak = enhance_line_peak (crew->peak, correction);
    }
  }
  return enhance_crew_tally (crew);
}

/* The 7-point Laplacian at a column's holes. As a sum of differences it stays exact for the smooth
 * errors of a large hole. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_laplacian (const EnhanceInpaintSystem *system, EnhanceLine inverse,
    EnhanceLine centre, const EnhanceLine beside[4])
{
  EnhanceLine flow = (enhance_line_older (centre, 1) - centre) * system->to_older;
  EnhanceLine sum = flow - enhance_line_newer (flow, 1);

  ENHANCE_FOR_FOUR (side)
    sum += beside[side] - centre;
  return enhance_line_where (inverse, sum);
}

/* Beyond the border lies a column's mirror image. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_follow (const float *lines, int column, int link)
{
  return enhance_line_load (lines, link == ENHANCE_INPAINT_OUTSIDE ? column : link);
}

/* The samples of all frames at one place, which lies @at in slot 0. Lane 0 is read from the slot
 * at @newest_offset. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_samples (
    const EnhanceInpaintSystem *system, const uint8_t *at, size_t newest_offset)
{
  const EnhancePlane *format = &system->inpaint->kept[0];
  EnhanceLineBits samples = {};

  if (format->depth > 8) {
    ENHANCE_FOR_LANES (t) {
      const uint8_t *word = at + (t ? ENHANCE_LANE (system->sample_offset, t) : newest_offset);

      ENHANCE_LANE (samples, t) = enhance_word_to_sample (format, *(const EnhanceWord *) word);
    }
  } else {
    ENHANCE_FOR_LANES (t)
      ENHANCE_LANE (samples, t) = at[t ? ENHANCE_LANE (system->sample_offset, t) : newest_offset];
  }
  return enhance_line_from_integers (samples);
}

/* The first guess for a hole of the newest frame is what the frame before had there, or grey. */
ENHANCE_INLINE void
enhance_inpaint_guess (const EnhanceInpaintSystem *system, EnhanceCrew *crew)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel fine = inpaint->levels[0];
  EnhanceRange all = enhance_inpaint_columns (crew, 0, ENHANCE_ALL);
  size_t now = inpaint->slot * inpaint->slot_bytes;
  size_t before = enhance_inpaint_slot (inpaint, 1) * inpaint->slot_bytes;

  ENHANCE_SWEEP (crew, i, all) {
    EnhanceInpaintPlace place = enhance_inpaint_place (&fine, i);
    const uint8_t *at = enhance_plane_at (&inpaint->kept[place.sheet], place.x, place.y);
    EnhanceLine inverse = enhance_line_load (fine.inverse, i);
    EnhanceLine values =
        enhance_inpaint_samples (system, at, ENHANCE_LANE (inverse, 0) > 0 ? before : now);

    if (inpaint->cold || !system->window.follows)
      values += enhance_line_where (inverse, 128 * inpaint->level - values);
    enhance_crew_store (crew, inpaint->values, i, values);
  }
}

ENHANCE_INLINE void
enhance_inpaint_pose_first (const EnhanceInpaintSystem *system, EnhanceCrew *crew)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel fine = inpaint->levels[0];
  EnhanceRange all = enhance_inpaint_columns (crew, 0, ENHANCE_ALL);
  int end_of_red = enhance_inpaint_columns (crew, 0, ENHANCE_RED).end;

  ENHANCE_SWEEP (crew, i, all) {
    EnhanceInpaintFour links = fine.links[i];
    EnhanceInpaintPlace place = enhance_inpaint_place (&fine, i);
    const EnhancePlane *sheet = &inpaint->kept[place.sheet];
    const uint8_t *at = enhance_plane_at (sheet, place.x, place.y);
    EnhanceLine beside[4];

    ENHANCE_FOR_FOUR (side) {
      int way = (side % 2 ? 1 : -1) * (side < 2 ? sheet->step : sheet->stride);

      beside[side] = links.to[side] == ENHANCE_INPAINT_KNOWN
          ? enhance_inpaint_samples (system, at + way, inpaint->slot * inpaint->slot_bytes)
          : enhance_inpaint_follow (inpaint->values, i, links.to[side]);
    }
    enhance_inpaint_pose (system, crew, &fine, i, i < end_of_red,
        enhance_inpaint_laplacian (system, enhance_line_load (fine.inverse, i),
            enhance_line_load (inpaint->values, i), beside),
        true);
  }
}

/* The new direction is the correction plus @keep times the old one. Returns its energy. */
ENHANCE_INLINE float
enhance_inpaint_aim (const EnhanceInpaintSystem *system, EnhanceCrew *crew, float keep)
{
  const EnhanceInpaintLevel fine = system->inpaint->levels[0];
  float *directions = system->inpaint->direction, *images = system->inpaint->image;
  EnhanceRange all = enhance_inpaint_columns (crew, 0, ENHANCE_ALL);

  ENHANCE_SUMMING_SWEEP (crew, i, all) {
    EnhanceInpaintFour links = fine.links[i];
    EnhanceLine beside[4], correction = enhance_line_load (fine.correction, i);

    ENHANCE_FOR_FOUR (side)
      beside[side] = enhance_inpaint_follow (fine.correction, i, links.to[side]);
    EnhanceLine direction = correction + keep * enhance_line_load (directions, i);
    EnhanceLine image = keep * enhance_line_load (images, i) -
        enhance_inpaint_laplacian (system, enhance_line_load (fine.inverse, i), correction, beside);

    enhance_crew_store (crew, directions, i, direction);
    enhance_crew_store (crew, images, i, image);
    enhance_crew_add (crew, direction * image);
  }
  return enhance_crew_tally (crew).sum;
}

ENHANCE_INLINE void
enhance_inpaint_advance (const EnhanceInpaintSystem *system, EnhanceCrew *crew, float stride)
{
  const EnhanceInpaintLevel fine = system->inpaint->levels[0];
  const float *directions = system->inpaint->direction, *images = system->inpaint->image;
  float *values = system->inpaint->values;
  EnhanceRange all = enhance_inpaint_columns (crew, 0, ENHANCE_ALL);
  int end_of_red = enhance_inpaint_columns (crew, 0, ENHANCE_RED).end;

  ENHANCE_SWEEP (crew, i, all) {
    EnhanceLine value = enhance_line_load (values, i) + stride * enhance_line_load (directions, i);

    enhance_inpaint_pose (system, crew, &fine, i, i < end_of_red,
        enhance_line_load (fine.residual, i) - stride * enhance_line_load (images, i), true);
    enhance_crew_store (crew, values, i, value);
  }
}

/* Takes the last step, for the newest frame only, and writes its holes. */
ENHANCE_INLINE void
enhance_inpaint_write (const EnhanceInpaint *inpaint, EnhanceCrew *crew, float stride)
{
  const EnhanceInpaintLevel fine = inpaint->levels[0];
  EnhanceRange all = enhance_inpaint_columns (crew, 0, ENHANCE_ALL);

  ENHANCE_SWEEP (crew, i, all) {
    size_t newest = (size_t) i * ENHANCE_LANES;

    if (!enhance_crew_writes_once (crew) || fine.inverse[newest] == 0)
      continue;
    EnhanceInpaintPlace place = enhance_inpaint_place (&fine, i);
    EnhancePlane kept =
        enhance_inpaint_in_slot (inpaint, &inpaint->kept[place.sheet], inpaint->slot);
    float value = inpaint->values[newest] + stride * inpaint->direction[newest];
    int sample = enhance_round (enhance_clampf (value, 0, (float) enhance_plane_max (&kept)));

    enhance_plane_set (&kept, place.x, place.y, sample);
    enhance_plane_set (&inpaint->out[place.sheet], place.x, place.y, sample);
    if (place.sheet < inpaint->fields && inpaint->out_alpha[place.sheet].data)
      *enhance_plane_at (&inpaint->out_alpha[place.sheet], place.x, place.y) = 255;
  }
}

/* Steps 2 to 5 of core/inpaint.h. */
ENHANCE_INLINE void
enhance_inpaint_fill (const EnhanceInpaint *inpaint, EnhanceCrew *crew)
{
  EnhanceInpaintWindow window = enhance_inpaint_find_holes (inpaint, crew);

  if (!(window.contents & ENHANCE_INPAINT_HAS_HOLE))
    return;
  EnhanceInpaintSystem system = enhance_inpaint_build (inpaint, crew, window);
  EnhanceTally last = {};

  if (system.depth == 0)
    return;
  enhance_inpaint_guess (&system, crew);
  enhance_inpaint_pose_first (&system, crew);
  for (int step = 1;; step++) {
    EnhanceTally now = enhance_inpaint_cycle (&system, crew);
    float energy = enhance_inpaint_aim (&system, crew, last.sum > 0 ? now.sum / last.sum : 0);
    float stride = energy > 0 ? now.sum / energy : 0;
    /* The share of the error that this step leaves may be thrice what the one before left. */
    float share = step == 1 ? 1 : enhance_clampf (3 * now.peak / last.peak, 0.25f, 1);

    if (now.peak * share <= inpaint->tolerance || step == ENHANCE_INPAINT_MAX_STEPS) {
      enhance_inpaint_write (inpaint, crew, stride);
      return;
    }
    enhance_inpaint_advance (&system, crew, stride);
    last = now;
  }
}
