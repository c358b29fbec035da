/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/histeq.h"

#define AUTOMATIC_CLIP_LIMIT 1.0f
/* 8-bit levels by which the mapping may move per time constant: under one level a frame at the
 * default smoothing and 25 frames a second. */
#define SLEW_LEVELS 12.0f

void
enhance_histeq_open (EnhanceHisteq *histeq, const EnhanceSetup *setup)
{
  const EnhanceHisteqSettings *settings = setup->settings;
  EnhanceArena *arena = setup->arena;

  histeq->global = settings->mode == ENHANCE_HISTEQ_GLOBAL;
  histeq->max_tiles_x = histeq->global ? 1 : settings->tiles_x;
  histeq->max_tiles_y = histeq->global ? 1 : settings->tiles_y;

  size_t entries = (size_t) histeq->max_tiles_x * histeq->max_tiles_y * ENHANCE_HISTEQ_BINS;

  histeq->scene = arena->take (arena, sizeof *histeq->scene);
  histeq->histograms = arena->take (arena, entries * sizeof *histeq->histograms);
  histeq->curves = arena->take (arena, entries * sizeof *histeq->curves);
  /* The last knot has a next one too, which gets no weight. */
  histeq->tables = arena->take (arena, (entries + 1) * sizeof (EnhanceDeepQuad));
}

static EnhanceRect
measured_area (EnhanceRect roi, const EnhancePlane *luma)
{
  int left = enhance_max (roi.x, 0), top = enhance_max (roi.y, 0);
  int right = enhance_min (roi.x + roi.width, luma->width);
  int bottom = enhance_min (roi.y + roi.height, luma->height);

  if (left >= right || top >= bottom)
    return (EnhanceRect){ 0, 0, luma->width, luma->height };
  return (EnhanceRect){ left, top, right - left, bottom - top };
}

/* Returns whether the curves of the frame before still belong to the same tiles. */
static bool
lay_out_tiles (EnhanceHisteq *histeq, EnhanceRect roi)
{
  EnhanceRect area = measured_area (roi, &histeq->in.planes[0]);
  int tiles_x = enhance_min (histeq->max_tiles_x, area.width);
  int tiles_y = enhance_min (histeq->max_tiles_y, area.height);
  bool same = tiles_x == histeq->tiles_x && tiles_y == histeq->tiles_y;

  histeq->area = area;
  histeq->tiles_x = tiles_x;
  histeq->tiles_y = tiles_y;
  histeq->per_column = INT32_MAX / tiles_x + 1LL;
  histeq->per_row = INT32_MAX / tiles_y + 1LL;
  histeq->across = 256.0f * (float) tiles_x / (float) area.width;
  histeq->down = 256.0f * (float) tiles_y / (float) area.height;
  return same;
}

static float
clip_limit (const EnhanceHisteq *histeq, const EnhanceHisteqSettings *settings)
{
  if (settings->clip_limit >= 0)
    return settings->clip_limit;
  return histeq->global && settings->max_gain == 0 ? 0 : AUTOMATIC_CLIP_LIMIT;
}

void
enhance_histeq_prepare (EnhanceHisteq *histeq, const EnhanceJob *job)
{
  const EnhanceHisteqSettings *settings = job->settings;
  bool was_plain = histeq->plain;

  histeq->in = *job->in;
  histeq->out = job->out ? *job->out : *job->in;
  histeq->report = job->report;
  histeq->frozen = settings->freeze && histeq->tiles_x > 0;

  bool has_history = histeq->frozen || (lay_out_tiles (histeq, settings->roi) && !job->restart);

  histeq->clip_limit = clip_limit (histeq, settings);
  histeq->max_gain = settings->max_gain;
  histeq->strength = settings->strength;
  histeq->saturation = enhance_lerp (1.0f, settings->saturation, settings->strength);
  histeq->stretch = settings->stretch;

  histeq->fresh = !histeq->frozen && (!has_history || settings->smoothing == 0);
  if (settings->smoothing > 0) {
    histeq->follow = -expm1f (-job->elapsed / settings->smoothing);
    histeq->slew = SLEW_LEVELS / 255.0f * job->elapsed / settings->smoothing;
  }
  histeq->plain = histeq->fresh && !settings->stretch && settings->max_gain == 0 &&
      !enhance_histeq_is_deep (histeq);
  histeq->needs_survey = !histeq->plain || !was_plain || job->report;
}
