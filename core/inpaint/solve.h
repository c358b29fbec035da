/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The steps of Hestenes and Stiefel's conjugate gradients, with the V-cycle as preconditioner. */
#pragma once

#include "core/inpaint/multigrid.h"

/* The 7-point Laplacian at a column's holes. As a sum of differences it stays exact for the smooth
 * errors of a large hole. */
ENHANCE_INLINE EnhanceLine
enhance_inpaint_laplacian (const EnhanceInpaintSystem *system, EnhanceLine inverse,
    EnhanceLine centre, const EnhanceLine beside[4])
{
  EnhanceLine flow = (enhance_line_older (centre, 1) - centre) * system->to_older;
  EnhanceLine sum = flow - enhance_line_newer (flow, 1);

  ENHANCE_UNROLL
  for (int side = 0; side < 4; side++)
    sum += beside[side] - centre;
  return enhance_floats_where (inverse, sum);
}

/* Beyond the border lies a column's mirror product. */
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
  EnhanceInts samples = {};

  if (format->depth > 8) {
    ENHANCE_UNROLL
    for (int t = 0; t < ENHANCE_LANES; t++) {
      const uint8_t *word = at + (ENHANCE_FIRST_AGE + t ? system->sample_offset[t] : newest_offset);

      ENHANCE_LANE (samples, t) = enhance_word_to_sample (format, *(const EnhanceWord *) word);
    }
  } else {
    ENHANCE_UNROLL
    for (int t = 0; t < ENHANCE_LANES; t++)
      ENHANCE_LANE (samples, t) =
          at[ENHANCE_FIRST_AGE + t ? system->sample_offset[t] : newest_offset];
  }
  return enhance_floats_from_ints (samples);
}

/* The first guess for a hole of the newest frame is what the frame before had there, or grey. */
ENHANCE_INLINE void
enhance_inpaint_guess (const EnhanceInpaintSystem *system, EnhanceGrid *grid)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel fine = inpaint->levels[0];
  EnhanceRange all = enhance_inpaint_columns (system, 0, ENHANCE_ALL);
  size_t now = inpaint->slot * inpaint->slot_bytes;
  size_t before = enhance_inpaint_slot (inpaint, 1) * inpaint->slot_bytes;

  ENHANCE_GRID_FOR (grid, i, all) {
    EnhanceInpaintPlace place = enhance_inpaint_place (&fine, i);
    const uint8_t *at = enhance_plane_at (&inpaint->kept[place.channel], place.x, place.y);
    EnhanceLine inverse = enhance_line_load (fine.inverse, i);
    EnhanceLine values =
        enhance_inpaint_samples (system, at, ENHANCE_LANE (inverse, 0) > 0 ? before : now);

    if (!system->window.follows)
      values += enhance_floats_where (inverse, 128 * system->window.level - values);
    enhance_line_store (grid, inpaint->values, i, values);
  }
}

ENHANCE_INLINE void
enhance_inpaint_first_residual (const EnhanceInpaintSystem *system, EnhanceGrid *grid)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel fine = inpaint->levels[0];
  EnhanceRange all = enhance_inpaint_columns (system, 0, ENHANCE_ALL);
  int end_of_red = enhance_inpaint_columns (system, 0, ENHANCE_RED).end;

  ENHANCE_GRID_FOR (grid, i, all) {
    EnhanceInpaintFour links = fine.links[i];
    EnhanceInpaintPlace place = enhance_inpaint_place (&fine, i);
    const EnhancePlane *channel = &inpaint->kept[place.channel];
    const uint8_t *at = enhance_plane_at (channel, place.x, place.y);
    EnhanceLine beside[4];

    ENHANCE_UNROLL
    for (int side = 0; side < 4; side++) {
      int way = (side % 2 ? 1 : -1) * (side < 2 ? channel->step : channel->stride);

      beside[side] = links.to[side] == ENHANCE_INPAINT_KNOWN
          ? enhance_inpaint_samples (system, at + way, inpaint->slot * inpaint->slot_bytes)
          : enhance_inpaint_follow (inpaint->values, i, links.to[side]);
    }
    enhance_inpaint_set_residual (system, grid, &fine, i, i < end_of_red,
        enhance_inpaint_laplacian (system, enhance_line_load (fine.inverse, i),
            enhance_line_load (inpaint->values, i), beside),
        true);
  }
}

/* The new direction is the correction plus @beta times the old one. Returns its curvature, the
 * dot product of it with A times it. */
ENHANCE_INLINE float
enhance_inpaint_update_direction (const EnhanceInpaintSystem *system, EnhanceGrid *grid, float beta)
{
  const EnhanceInpaintLevel fine = system->inpaint->levels[0];
  float *directions = system->inpaint->direction, *products = system->inpaint->product;
  EnhanceRange all = enhance_inpaint_columns (system, 0, ENHANCE_ALL);

  for (EnhanceRange parts = enhance_grid_parts (grid, all); parts.begin < parts.end;
      parts.begin++) {
    ENHANCE_GRID_FOR_PART (grid, i, all, parts.begin) {
      EnhanceInpaintFour links = fine.links[i];
      EnhanceLine beside[4], correction = enhance_line_load (fine.correction, i);

      ENHANCE_UNROLL
      for (int side = 0; side < 4; side++)
        beside[side] = enhance_inpaint_follow (fine.correction, i, links.to[side]);
      EnhanceLine direction = correction + beta * enhance_line_load (directions, i);
      EnhanceLine product = beta * enhance_line_load (products, i) -
          enhance_inpaint_laplacian (
              system, enhance_line_load (fine.inverse, i), correction, beside);

      enhance_line_store (grid, directions, i, direction);
      enhance_line_store (grid, products, i, product);
      if (grid->writes)
        grid->sum += direction * product;
    }
    enhance_grid_leave (grid, parts.begin);
  }
  return enhance_grid_reduce (grid).sum;
}

ENHANCE_INLINE void
enhance_inpaint_take_step (const EnhanceInpaintSystem *system, EnhanceGrid *grid, float step_length)
{
  const EnhanceInpaintLevel fine = system->inpaint->levels[0];
  const float *directions = system->inpaint->direction, *products = system->inpaint->product;
  float *values = system->inpaint->values;
  EnhanceRange all = enhance_inpaint_columns (system, 0, ENHANCE_ALL);
  int end_of_red = enhance_inpaint_columns (system, 0, ENHANCE_RED).end;

  ENHANCE_GRID_FOR (grid, i, all) {
    EnhanceLine value =
        enhance_line_load (values, i) + step_length * enhance_line_load (directions, i);

    enhance_inpaint_set_residual (system, grid, &fine, i, i < end_of_red,
        enhance_line_load (fine.residual, i) - step_length * enhance_line_load (products, i), true);
    enhance_line_store (grid, values, i, value);
  }
}

/* Takes the last step, for the newest frame only, and writes its holes. */
ENHANCE_INLINE void
enhance_inpaint_write (const EnhanceInpaintSystem *system, EnhanceGrid *grid, float step_length)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel fine = inpaint->levels[0];
  EnhanceRange all = enhance_inpaint_columns (system, 0, ENHANCE_ALL);

  ENHANCE_GRID_FOR (grid, i, all) {
    size_t newest = (size_t) i * ENHANCE_LINE_LENGTH;

    if (!enhance_line_writes_once (grid) || fine.inverse[newest] == 0)
      continue;
    EnhanceInpaintPlace place = enhance_inpaint_place (&fine, i);
    EnhancePlane kept =
        enhance_inpaint_in_slot (inpaint, &inpaint->kept[place.channel], inpaint->slot);
    float value = inpaint->values[newest] + step_length * inpaint->direction[newest];
    int sample = enhance_round (enhance_clampf (value, 0, (float) enhance_plane_max (&kept)));

    enhance_plane_set (&kept, place.x, place.y, sample);
    enhance_plane_set (&inpaint->out[place.channel], place.x, place.y, sample);
    if (place.channel < inpaint->fields && inpaint->out_alpha[place.channel].data)
      *enhance_plane_at (&inpaint->out_alpha[place.channel], place.x, place.y) = 255;
  }
}
