/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Inference on the lattice. Each step takes the lanes from cell @at on, and all cells must have had
 * a step before any has the next. */
#pragma once

#include "core/crf/model.h"

typedef struct {
  float luma, cb, cr, mask;
} EnhanceCrfCell;

/* From the sums of each component's samples over the cell's pixels. */
ENHANCE_INLINE EnhanceCrfCell
enhance_crf_cell (const EnhanceCrfField *field, int first, int second, int third, int alpha)
{
  float share = 1.0f / (float) (field->cell * field->cell);
  float a = (float) first * share, b = (float) second * share, c = (float) third * share;
  float mask = ((float) alpha * share - 127.5f) * (1.0f / ENHANCE_CRF_CERTAIN_ALPHA);

  return (EnhanceCrfCell) { enhance_crf_channel (field, 0, a, b, c),
    enhance_crf_channel (field, 1, a, b, c), enhance_crf_channel (field, 2, a, b, c),
    enhance_clampf (mask, -1, 1) };
}

/* Cells outside the band keep this belief. */
ENHANCE_INLINE void
enhance_crf_set_cell (const EnhanceCrfField *field, int at, EnhanceCrfCell cell)
{
  field->colours.luma[at] = cell.luma;
  field->colours.cb[at] = cell.cb;
  field->colours.cr[at] = cell.cr;
  field->belief[at] = field->next_belief[at] = cell.mask;
}

/* Cells are set, and blurred along rows, this far down; and set this far across. */
ENHANCE_INLINE int
enhance_crf_rows_end (const EnhanceCrfField *field)
{
  return field->patches_y * ENHANCE_CRF_PATCH_HEIGHT + field->margin;
}

ENHANCE_INLINE int
enhance_crf_columns_end (const EnhanceCrfField *field)
{
  return field->patches_x * ENHANCE_CRF_PATCH_WIDTH + field->margin;
}

/* A triangular filter. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_blur (const float *centre, int step, int radius)
{
  EnhanceFloats box = enhance_floats_load (centre), sum = box;

  for (int i = 1; i <= radius; i++) {
    box += enhance_floats_load (centre - i * step) + enhance_floats_load (centre + i * step);
    sum += box;
  }
  return sum / (float) ((radius + 1) * (radius + 1));
}

ENHANCE_INLINE void
enhance_crf_blur_across (const EnhanceCrfField *field, int at)
{
  enhance_floats_store (
      field->half_blurred + at, enhance_crf_blur (field->belief + at, 1, field->radius));
}

ENHANCE_INLINE void
enhance_crf_blur_down (const EnhanceCrfField *field, int at)
{
  enhance_floats_store (field->blurred + at,
      enhance_crf_blur (field->half_blurred + at, field->stride, field->radius));
}

/* For the one cell @at. A patch with such a cell is in the band. */
ENHANCE_INLINE bool
enhance_crf_is_uncertain (const EnhanceCrfField *field, int at)
{
  return fabsf (field->blurred[at]) < ENHANCE_CRF_BAND;
}

/* From 1 where neither the picture nor the mask has moved since the last frame, to 0. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_stillness (const EnhanceCrfField *field, int at)
{
  EnhanceFloats change = enhance_crf_distance (enhance_crf_colour (field->colours, at),
      enhance_crf_colour (field->last_colours, at), enhance_floats_all (ENHANCE_CRF_VOTE_CHROMA));
  EnhanceFloats shift =
      (enhance_floats_load (field->blurred + at) - enhance_floats_load (field->last_blurred + at)) *
      (1.0f / ENHANCE_CRF_JITTER);

  return enhance_crf_likeness (change, field->tolerance * ENHANCE_CRF_STILL_TOLERANCE) *
      enhance_floats_positive (1.0f - shift * shift);
}

/* The weight of the colour's vote. It falls to 0 where the mask is sure here and all round, so
 * that a spot of the background's colour opens no hole in the subject. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_freedom (EnhanceFloats mask, EnhanceFloats blurred)
{
  EnhanceFloats uncertainty = 2.0f - mask * mask - blurred * blurred;

  return 1.0f - enhance_crf_likeness (uncertainty * uncertainty, ENHANCE_CRF_HALF_FREE);
}

/* Works out the terms that no iteration changes. It needs the blur of its own cells only. */
ENHANCE_INLINE void
enhance_crf_set_up (const EnhanceCrfField *field, int at)
{
  EnhanceFloats links[ENHANCE_CRF_NEIGHBOURS];
  EnhanceFloats mask = enhance_floats_load (field->belief + at);
  EnhanceFloats blurred = enhance_floats_load (field->blurred + at);
  EnhanceFloats prior = ENHANCE_CRF_MASK_WEIGHT * mask +
      ENHANCE_CRF_BLURRED_WEIGHT * enhance_crf_evidence (blurred, ENHANCE_CRF_BLURRED_SOFTENING);

  if (field->temporal > 0)
    prior += field->temporal * ENHANCE_CRF_LAST_WEIGHT * enhance_crf_stillness (field, at) *
        enhance_floats_load (field->last_belief + at);
  enhance_floats_store (field->prior + at, prior);
  enhance_floats_store (field->freedom + at, enhance_crf_freedom (mask, blurred));
  enhance_crf_weigh_links (field->colours, at, field->stride, field->tolerance, links);
  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++)
    enhance_floats_store (field->links[i] + at, links[i]);
}

ENHANCE_INLINE EnhanceCrfSamples
enhance_crf_poll_cells (
    const EnhanceCrfField *field, int at, EnhanceCrfColours colours, const float *beliefs)
{
  return enhance_crf_poll (enhance_crf_colour (field->colours, at),
      enhance_crf_chroma_weight (field->colours, at, field->stride, ENHANCE_CRF_VOTE_CHROMA),
      colours, beliefs, at, field->taps, ENHANCE_CRF_TAPS, field->tolerance);
}

/* The last frame's result knows the labels' colours better than this frame's mask does. It counts
 * less where it has fewer colours like this one than the @present frame has, as after a cut. */
ENHANCE_INLINE void
enhance_crf_poll_last_frame (
    const EnhanceCrfField *field, int at, EnhanceCrfSamples present, EnhanceFloats likelihoods[2])
{
  EnhanceCrfSamples last =
      enhance_crf_poll_cells (field, at, field->last_colours, field->last_belief);
  EnhanceFloats weight =
      field->temporal * ENHANCE_CRF_LAST_TAP_WEIGHT * last.alike / (last.alike + present.alike);

  for (int i = 0; i < 2; i++)
    likelihoods[i] += weight * enhance_crf_likelihood (last, i ? 1.0f : -1.0f);
}

/* Starts an iteration: adds the present beliefs to the local colour model. Colour rules the first
 * iterations, which frees the edge from the mask; links rule the last, which clears specks. */
ENHANCE_INLINE void
enhance_crf_fit_colours (const EnhanceCrfField *field, int at)
{
  EnhanceCrfSamples samples = enhance_crf_poll_cells (field, at, field->colours, field->belief);
  float weight =
      enhance_lerp (ENHANCE_CRF_FIRST_VOTE_WEIGHT, ENHANCE_CRF_FINAL_VOTE_WEIGHT, field->progress);
  EnhanceFloats likelihoods[2];

  for (int i = 0; i < 2; i++) {
    likelihoods[i] = enhance_crf_likelihood (samples, i ? 1.0f : -1.0f);
    if (field->iteration > 0)
      likelihoods[i] += enhance_floats_load (field->likelihoods[i] + at);
  }
  if (field->iteration == 0 && field->temporal > 0)
    enhance_crf_poll_last_frame (field, at, samples, likelihoods);
  for (int i = 0; i < 2; i++)
    enhance_floats_store (field->likelihoods[i] + at, likelihoods[i]);
  enhance_floats_store (field->unary + at,
      enhance_floats_load (field->prior + at) +
          weight * enhance_floats_load (field->freedom + at) *
              enhance_crf_vote (likelihoods[1], likelihoods[0]));
}

ENHANCE_INLINE void
enhance_crf_sweep (const EnhanceCrfField *field, int at)
{
  EnhanceFloats links[ENHANCE_CRF_NEIGHBOURS];

  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++)
    links[i] = enhance_floats_load (field->links[i] + at);
  enhance_floats_store (field->next_belief + at,
      enhance_crf_belief (enhance_floats_load (field->unary + at) +
          ENHANCE_CRF_LINK_WEIGHT * enhance_crf_pull (links, field->belief, at, field->stride)));
}
