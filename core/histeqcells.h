/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the survey's 64 cells say: how noisy and blocky the picture is, and how much of it has
 * changed. */
#pragma once

#include "core/histeqprobes.h"

/* Shared by the team. */
typedef struct {
  int values[ENHANCE_HISTEQ_CELLS];
  uint32_t ranks[ENHANCE_HISTEQ_CELLS];
} EnhanceCellWork;

ENHANCE_INLINE void
enhance_cells_set (EnhanceCellWork *work, int cell, int value)
{
  /* The cell's number breaks ties. */
  work->values[cell] = value << 6 | cell;
  work->ranks[cell] = 0;
}

/* Of the cells' values, the one that has @larger others above it. */
ENHANCE_INLINE float
enhance_cells_select (EnhanceCellWork *work, int larger)
{
  const int parts = ENHANCE_ON_GPU ? 4 : 1, each = ENHANCE_HISTEQ_CELLS / parts;
  uint32_t found = 0;

  enhance_team_sync ();
  ENHANCE_TEAM_FOR (i, parts * ENHANCE_HISTEQ_CELLS) {
    int cell = i % ENHANCE_HISTEQ_CELLS, first = i / ENHANCE_HISTEQ_CELLS * each;
    uint32_t count = 0;

    for (int other = 0; other < each; other++)
      count += work->values[first + other] > work->values[cell];
    enhance_team_add (&work->ranks[cell], count);
  }
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (cell, ENHANCE_HISTEQ_CELLS)
    found += (int) work->ranks[cell] == larger ? (uint32_t) work->values[cell] >> 6 : 0;
  return (float) enhance_team_sum (found);
}

/* The noise's standard deviation, from the lower quartile of the cells, where there is little
 * texture. Cells without any noise are bars, overlays or clipped areas. */
ENHANCE_INLINE float
enhance_cells_noise (const EnhanceSurvey *survey, EnhanceCellWork *work)
{
  uint32_t noisy = 0;

  ENHANCE_TEAM_FOR (cell, ENHANCE_HISTEQ_CELLS) {
    enhance_cells_set (work, cell, survey->roughness[cell]);
    noisy += survey->roughness[cell] > 0;
  }
  /* On Gaussian noise, that quartile comes to 1.4 deviations. */
  return enhance_cells_select (work, (int) enhance_team_count (noisy) * 3 / 4) / (64 * 1.4f);
}

/* The levels between a codec's flat blocks in the dark; less where few are to be seen. */
ENHANCE_INLINE float
enhance_cells_block_step (const EnhanceSurvey *survey)
{
  uint32_t counts = 0, inverses = 0;

  ENHANCE_TEAM_FOR (cell, ENHANCE_HISTEQ_CELLS) {
    counts += survey->blocks[cell].counts;
    inverses += survey->blocks[cell].inverses;
  }
  counts = enhance_team_sum (counts);

  float seen = (float) (counts & 0xffff), blocks = (float) (counts >> 16);

  if (blocks == 0)
    return 0.0f;
  /* The harmonic mean, since the large jumps are edges in the picture. */
  float jump = 1024.0f * blocks / ((float) enhance_team_sum (inverses) + 1.0f);

  return jump * enhance_ramp (blocks / (seen + 64.0f), 0.1f, 0.4f);
}

/* The change of the cells' means from @before, in sample values, that so many @quarters of them
 * reach. @before then moves by @follow of the way to them. */
ENHANCE_INLINE float
enhance_cells_change (const EnhanceHisteq *histeq, const EnhanceSurvey *survey,
    EnhanceCellWork *work, int quarters, float *before, float follow)
{
  float bar = (float) enhance_picture_black (&histeq->in) + 0.5f;
  uint32_t voters = 0;

  ENHANCE_TEAM_FOR (cell, ENHANCE_HISTEQ_CELLS) {
    float mean = (float) survey->sums[cell] / ENHANCE_SURVEY_PER_CELL;

    enhance_cells_set (work, cell, (int) (64.0f * fabsf (mean - before[cell])));
    /* Black bars have no say. */
    voters += mean > bar || before[cell] > bar;
    before[cell] = enhance_lerp (before[cell], mean, follow);
  }
  return enhance_cells_select (
             work, enhance_max ((int) enhance_team_count (voters) * quarters / 4, 8)) /
      64;
}

/* Sets how fast the mapping follows. A lamp or a hand changes a part of the picture, and must not
 * move the rest. When most of it changes, nothing is left to keep steady: the mapping follows a cut
 * at once, and a pan or a slow change of light without the limit on its speed. */
ENHANCE_INLINE void
enhance_cells_pace (const EnhanceHisteq *histeq, const EnhanceSurvey *survey, EnhanceCellWork *work,
    EnhanceHisteqScene *scene, EnhanceHisteqState *state)
{
  const EnhancePicture *in = &histeq->in;
  float levels =
      255.0f * state->gain / (float) (enhance_picture_white (in) - enhance_picture_black (in));
  float sudden =
      enhance_ramp (levels * enhance_cells_change (histeq, survey, work, 2, scene->cells, 1.0f),
          ENHANCE_HISTEQ_STILL, ENHANCE_HISTEQ_CUT);

  state->snap = histeq->fresh ? 1.0f : sudden * sudden;

  float drift = levels *
      enhance_cells_change (histeq, survey, work, 3, scene->settled_cells,
          enhance_maxf (state->snap, histeq->follow));

  state->slew = histeq->slew * enhance_maxf (drift / ENHANCE_HISTEQ_STILL, 1.0f);
  state->exposure_follow = enhance_maxf (state->snap,
      enhance_lerp (histeq->patient_follow, enhance_minf (3.0f * histeq->follow, 1.0f),
          enhance_ramp (drift, ENHANCE_HISTEQ_STILL, ENHANCE_HISTEQ_CUT)));
}
