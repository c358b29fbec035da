/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Inference on pixels, which places the edge that the lattice has found. A block takes one tile.
 *
 * Steps run over whole rows of the window, so what lies near its sides is wrong. The halo is wide
 * enough that none of that reaches the tile. */
#pragma once

#include "core/base/block.h"
#include "core/crf/model.h"

#define ENHANCE_CRF_GUARD 16 /* floats that a step may read before and after a window */

typedef struct {
  float before[ENHANCE_CRF_GUARD], at[ENHANCE_CRF_WINDOW_SIZE], after[ENHANCE_CRF_GUARD];
} EnhanceCrfLayer;

/* The back end fills the first four layers, and later finds the tile's result in @belief. */
typedef struct {
  EnhanceCrfLayer luma, stored_cb, stored_cr, belief;
  EnhanceCrfLayer block_luma, cb, cr;
} EnhanceCrfWindow;

/* Where a pixel's centre lies between two cells' centres, along one axis. */
typedef struct {
  int first;
  float weight; /* of the second */
} EnhanceCrfSpan;

/* A step visits runs of lanes in the tile's rows, and in @border rows above and below. */
ENHANCE_INLINE int
enhance_crf_run_start (int run, int border)
{
  return (ENHANCE_CRF_HALO - border) * ENHANCE_CRF_WINDOW_WIDTH + run * ENHANCE_LANES;
}

ENHANCE_INLINE int
enhance_crf_runs (int border)
{
  return (ENHANCE_CRF_TILE_HEIGHT + 2 * border) * ENHANCE_CRF_WINDOW_WIDTH / ENHANCE_LANES;
}

/* Where the tile's pixel number @pixel lies in the window. */
ENHANCE_INLINE int
enhance_crf_in_window (int pixel)
{
  return (pixel / ENHANCE_CRF_TILE_WIDTH + ENHANCE_CRF_HALO) * ENHANCE_CRF_WINDOW_WIDTH +
      pixel % ENHANCE_CRF_TILE_WIDTH + ENHANCE_CRF_HALO;
}

/* From the pixel's three samples. */
ENHANCE_INLINE void
enhance_crf_set_pixel (
    const EnhanceCrfField *field, EnhanceCrfWindow *window, int at, float a, float b, float c)
{
  window->luma.at[at] = enhance_crf_channel (field, 0, a, b, c);
  window->stored_cb.at[at] = enhance_crf_channel (field, 1, a, b, c);
  window->stored_cr.at[at] = enhance_crf_channel (field, 2, a, b, c);
}

ENHANCE_INLINE EnhanceCrfSpan
enhance_crf_span (const EnhanceCrfField *field, int pixel, int cells)
{
  float place =
      enhance_clampf (((float) pixel + 0.5f) / (float) field->cell - 0.5f, 0, (float) (cells - 1));

  return (EnhanceCrfSpan) { (int) place, place - (float) (int) place };
}

ENHANCE_INLINE float
enhance_crf_belief_in_row (const EnhanceCrfField *field, EnhanceCrfSpan across, int row)
{
  const float *cells = field->belief + row * field->stride + across.first;

  return enhance_lerp (cells[0], cells[1], across.weight);
}

/* 0 or 255 if all cells near the tile at pixel (@x, @y) are sure of that, or else -1. */
ENHANCE_INLINE int
enhance_crf_plain_alpha (const EnhanceCrfField *field, int x, int y)
{
  int left = enhance_crf_span (field, x - ENHANCE_CRF_SLACK, field->width).first;
  int top = enhance_crf_span (field, y - ENHANCE_CRF_SLACK, field->height).first;
  int right =
      enhance_crf_span (field, x + ENHANCE_CRF_TILE_WIDTH + ENHANCE_CRF_SLACK, field->width).first;
  int bottom =
      enhance_crf_span (field, y + ENHANCE_CRF_TILE_HEIGHT + ENHANCE_CRF_SLACK, field->height)
          .first;
  float label = field->belief[top * field->stride + left] > 0 ? 1.0f : -1.0f;
  uint32_t uncertain = 0;

  for (int row = top; row <= bottom + 1; row++)
    ENHANCE_BLOCK_FOR (i, right + 2 - left)
      uncertain += label * field->belief[row * field->stride + left + i] < ENHANCE_CRF_SURE;
  if (enhance_block_sum (uncertain) > 0)
    return -1;
  return label > 0 ? 255 : 0;
}

/* Subsampled chroma spills over edges. So each pixel takes it from those neighbours whose block of
 * pixels has a luma like its own. */
ENHANCE_INLINE void
enhance_crf_sharpen_chroma (const EnhanceCrfField *field, EnhanceCrfWindow *window)
{
  int across = field->sub_x, down = field->sub_y * ENHANCE_CRF_WINDOW_WIDTH;

  ENHANCE_BLOCK_FOR (row, ENHANCE_CRF_WINDOW_HEIGHT) {
    const float *luma = window->luma.at + (row & ~field->sub_y) * ENHANCE_CRF_WINDOW_WIDTH;
    float *block_luma = window->block_luma.at + row * ENHANCE_CRF_WINDOW_WIDTH;

    for (int x = 0; x < ENHANCE_CRF_WINDOW_WIDTH; x += 2) {
      float left = luma[x] + luma[x + down], right = luma[x + 1] + luma[x + 1 + down];

      block_luma[x] = 0.25f * (left + (across ? right : left));
      block_luma[x + 1] = 0.25f * (right + (across ? left : right));
    }
  }
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (run, enhance_crf_runs (ENHANCE_CRF_HALO - 1)) {
    int at = enhance_crf_run_start (run, ENHANCE_CRF_HALO - 1);
    EnhanceFloats luma = enhance_floats_load (window->luma.at + at);
    EnhanceFloats total = enhance_floats_all (0), cb = total, cr = total;

    for (int i = 0; i < 9; i++) {
      int other = at + (i / 3 - 1) * ENHANCE_CRF_WINDOW_WIDTH + i % 3 - 1;
      EnhanceFloats change = enhance_floats_load (window->block_luma.at + other) - luma;
      EnhanceFloats weight = enhance_crf_likeness (change * change, ENHANCE_CRF_CHROMA_TOLERANCE);

      total += weight;
      cb += weight * enhance_floats_load (window->stored_cb.at + other);
      cr += weight * enhance_floats_load (window->stored_cr.at + other);
    }
    enhance_floats_store (window->cb.at + at, cb / total);
    enhance_floats_store (window->cr.at + at, cr / total);
  }
  enhance_block_sync ();
}

ENHANCE_INLINE EnhanceFloats
enhance_crf_edge_unary (
    const EnhanceCrfField *field, EnhanceCrfColours colours, const float *beliefs, int at)
{
  EnhanceCrfSamples samples = enhance_crf_poll (enhance_crf_colour (colours, at),
      enhance_crf_chroma_weight (colours, at, ENHANCE_CRF_WINDOW_WIDTH, ENHANCE_CRF_VOTE_CHROMA),
      colours, beliefs, at, field->edge_taps, ENHANCE_CRF_EDGE_TAPS,
      field->tolerance * ENHANCE_CRF_EDGE_TOLERANCE);

  return ENHANCE_CRF_EDGE_LATTICE_WEIGHT *
      enhance_crf_evidence (
          enhance_floats_load (beliefs + at), ENHANCE_CRF_EDGE_LATTICE_SOFTENING) +
      ENHANCE_CRF_EDGE_VOTE_WEIGHT *
      enhance_crf_vote (enhance_crf_likelihood (samples, 1), enhance_crf_likelihood (samples, -1));
}

ENHANCE_INLINE EnhanceFloats
enhance_crf_edge_pull (
    const EnhanceCrfField *field, EnhanceCrfColours colours, const float *beliefs, int at)
{
  EnhanceFloats links[ENHANCE_CRF_NEIGHBOURS];

  enhance_crf_weigh_links (colours, at, ENHANCE_CRF_WINDOW_WIDTH, field->tolerance, links);
  return ENHANCE_CRF_EDGE_LINK_WEIGHT *
      enhance_crf_pull (links, beliefs, at, ENHANCE_CRF_WINDOW_WIDTH);
}

ENHANCE_INLINE EnhanceFloats
enhance_crf_recall (
    const EnhanceCrfField *field, const EnhanceCrfHistory *history, int pixel, EnhanceFloats luma)
{
  EnhanceFloats change = luma - enhance_floats_load (history->luma + pixel);

  return field->temporal * ENHANCE_CRF_EDGE_LAST_WEIGHT *
      enhance_crf_likeness (change * change, field->tolerance * ENHANCE_CRF_EDGE_STILL_TOLERANCE) *
      enhance_floats_load (history->belief + pixel);
}

/* Takes the stairs out of the edge: a pixel fades as far as its neighbours disagree, but never to
 * the other label. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_feather (EnhanceFloats belief, const float *centre)
{
  EnhanceFloats around = enhance_floats_all (0);

  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++)
    around += enhance_floats_load (centre + enhance_crf_neighbour (i, ENHANCE_CRF_WINDOW_WIDTH));
  return belief * (0.5f + belief * around * (0.5f / ENHANCE_CRF_NEIGHBOURS));
}

ENHANCE_INLINE void
enhance_crf_refine (
    const EnhanceCrfField *field, EnhanceCrfWindow *window, EnhanceCrfHistory *history)
{
  EnhanceCrfColours colours = { window->luma.at, window->cb.at, window->cr.at };
  /* These layers are free once chroma is sharp. */
  float *unary = window->block_luma.at, *first = window->stored_cb.at;
  float *second = window->stored_cr.at;
  bool recalls = field->temporal > 0 && history->frame + 1 == field->frame;

  enhance_crf_sharpen_chroma (field, window);
  ENHANCE_BLOCK_FOR (run, enhance_crf_runs (2)) {
    int at = enhance_crf_run_start (run, 2);
    EnhanceFloats evidence = enhance_crf_edge_unary (field, colours, window->belief.at, at);

    enhance_floats_store (unary + at, evidence);
    enhance_floats_store (first + at, enhance_crf_belief (evidence));
  }
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (run, enhance_crf_runs (1)) {
    int at = enhance_crf_run_start (run, 1);

    enhance_floats_store (second + at,
        enhance_crf_belief (
            enhance_floats_load (unary + at) + enhance_crf_edge_pull (field, colours, first, at)));
  }
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (run, ENHANCE_CRF_TILE_SIZE / ENHANCE_LANES) {
    int pixel = run * ENHANCE_LANES, at = enhance_crf_in_window (pixel);
    EnhanceFloats luma = enhance_floats_load (colours.luma + at);
    EnhanceFloats evidence =
        enhance_floats_load (unary + at) + enhance_crf_edge_pull (field, colours, second, at);

    if (recalls)
      evidence += enhance_crf_recall (field, history, pixel, luma);

    EnhanceFloats belief = enhance_crf_belief (evidence);

    enhance_floats_store (history->luma + pixel, luma);
    enhance_floats_store (history->belief + pixel, belief);
    enhance_floats_store (window->belief.at + at, enhance_crf_feather (belief, second + at));
  }
  if (enhance_block_leads ())
    history->frame = field->frame;
  enhance_block_sync ();
}

ENHANCE_INLINE uint8_t
enhance_crf_alpha (float belief)
{
  return (uint8_t) (int) enhance_clampf (128 + belief * (128 / ENHANCE_CRF_SURE), 0, 255);
}
