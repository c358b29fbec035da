/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Step 1: a sparse survey of the frame, taken by one team for each cell of an 8x8 grid. */
#pragma once

#include "core/histeqmap.h"
#include "core/team.h"

#define ENHANCE_SURVEY_PER_CELL 64
#define ENHANCE_SURVEY_SAMPLES (ENHANCE_HISTEQ_CELLS * ENHANCE_SURVEY_PER_CELL)

typedef struct {
  uint16_t samples[ENHANCE_SURVEY_SAMPLES];
  int sums[ENHANCE_HISTEQ_CELLS];
  int roughness[ENHANCE_HISTEQ_CELLS]; /* the mean diagonal difference, in 64ths */
} EnhanceSurvey;

ENHANCE_INLINE int
enhance_survey_rgb (const EnhancePicture *picture, int x, int y)
{
  return enhance_rgb_luma (*enhance_plane_at (&picture->planes[0], x, y),
      *enhance_plane_at (&picture->planes[1], x, y), *enhance_plane_at (&picture->planes[2], x, y));
}

/* Two away: in the same field, and beyond the grain that demosaicing leaves. */
ENHANCE_INLINE int
enhance_survey_neighbour (int place, int first, int count)
{
  return place + 2 < first + count ? place + 2 : enhance_max (place - 2, first);
}

/* Samples lie on a grid, each moved by a fixed odd amount so that no pattern lines up with them.
 * @differences is shared by the team. */
ENHANCE_INLINE void
enhance_histeq_survey_cell (const EnhanceHisteq *histeq, EnhanceSurvey *survey, int cell,
    int differences[ENHANCE_SURVEY_PER_CELL])
{
  const EnhancePicture *in = &histeq->in;
  EnhanceRect area = histeq->area;
  uint32_t sum = 0, roughness = 0, without_edges = 0;

  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_PER_CELL) {
    int index = cell * ENHANCE_SURVEY_PER_CELL + i;
    uint32_t scatter = (uint32_t) index * 0x9e3779b1u;
    int column = (cell & 7) << 3 | (i & 7), row = (cell & 56) | i >> 3;
    int x = area.x + ((column << 8 | (int) (scatter >> 24)) * area.width >> 14);
    int y = area.y + ((row << 8 | (int) (scatter >> 14 & 255)) * area.height >> 14);
    int other_x = enhance_survey_neighbour (x, area.x, area.width);
    int other_y = enhance_survey_neighbour (y, area.y, area.height);
    int corners[4];

    /* Loads overlap only within a branch. */
    if (in->rgb)
      for (int c = 0; c < 4; c++)
        corners[c] = enhance_survey_rgb (in, c & 1 ? other_x : x, c & 2 ? other_y : y);
    else if (enhance_histeq_is_deep (histeq))
      for (int c = 0; c < 4; c++)
        corners[c] = enhance_plane_get (&in->planes[0], c & 1 ? other_x : x, c & 2 ? other_y : y);
    else
      for (int c = 0; c < 4; c++)
        corners[c] = *enhance_plane_at (&in->planes[0], c & 1 ? other_x : x, c & 2 ? other_y : y);
    int difference = corners[0] - corners[1] - corners[2] + corners[3];

    survey->samples[index] = (uint16_t) corners[0];
    differences[i] = enhance_max (difference, -difference);
    sum += (uint32_t) corners[0];
    roughness += (uint32_t) differences[i];
  }
  sum = enhance_team_sum (sum);

  int limit = 2 * (int) enhance_team_sum (roughness);

  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_PER_CELL)
    without_edges += (uint32_t) enhance_min (differences[i] * ENHANCE_SURVEY_PER_CELL, limit);
  without_edges = enhance_team_sum (without_edges);
  if (enhance_team_leads ()) {
    survey->sums[cell] = (int) sum;
    survey->roughness[cell] = (int) (without_edges / ENHANCE_SURVEY_PER_CELL);
  }
}
