/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/histeq/state.h"

#define AUTOMATIC_CLIP_LIMIT 1.0f

/* Planar, and of 16 bits where the input is deep. */
static EnhancePicture
take_picture_like (EnhanceArena *arena, const EnhancePicture *like)
{
  EnhancePicture picture = *like;
  int bytes = like->planes[0].depth > 8 ? 2 : 1;

  for (int c = 0; c < like->colours; c++) {
    int width = like->planes[c].width, height = like->planes[c].height;
    int stride = enhance_div_up (width * bytes, 64) * 64;

    picture.planes[c] = (EnhancePlane){ enhance_arena_take (arena, height, stride), stride, bytes,
      width, height, 8 * bytes };
  }
  return picture;
}

static void
lay_out_tiles (
    EnhanceHisteq *histeq, const EnhanceHisteqSettings *settings, const EnhancePlane *luma)
{
  bool global = settings->mode == ENHANCE_HISTEQ_GLOBAL;

  histeq->global = global;
  histeq->tiles_x = global ? 1 : enhance_min (settings->tiles_x, luma->width);
  histeq->tiles_y = global ? 1 : enhance_min (settings->tiles_y, luma->height);
  histeq->per_column = INT32_MAX / histeq->tiles_x + 1LL;
  histeq->per_row = INT32_MAX / histeq->tiles_y + 1LL;
  histeq->across = 256.0f * (float) histeq->tiles_x / (float) luma->width;
  histeq->down = 256.0f * (float) histeq->tiles_y / (float) luma->height;
}

void
enhance_histeq_open (EnhanceHisteq *histeq, const EnhanceSetup *setup)
{
  EnhanceArena *arena = setup->arena;

  lay_out_tiles (histeq, setup->settings, &setup->in.planes[0]);

  size_t entries = (size_t) histeq->tiles_x * histeq->tiles_y * ENHANCE_HISTEQ_BINS;

  histeq->survey = enhance_arena_take (arena, 1, sizeof *histeq->survey);
  histeq->scene = enhance_arena_take (arena, 1, sizeof *histeq->scene);
  histeq->histograms = enhance_arena_take (arena, entries, sizeof *histeq->histograms);
  histeq->curves = enhance_arena_take (arena, entries, sizeof *histeq->curves);
  /* The last knot has a next one too, which gets no weight. */
  histeq->tables = enhance_arena_take (arena, (entries + 1), sizeof (EnhanceDeepQuad));
  histeq->to_sdr = setup->in.transfer != setup->out.transfer;
  if (histeq->to_sdr)
    histeq->out = take_picture_like (arena, &setup->in);
  histeq->in_ycbcr = enhance_ycbcr (&setup->in);
  histeq->out_ycbcr = enhance_ycbcr (histeq->to_sdr ? &histeq->out : &setup->out);
  histeq->sdr_ycbcr = enhance_ycbcr (&setup->out);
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

static float
clip_limit (const EnhanceHisteq *histeq, const EnhanceHisteqSettings *settings)
{
  if (settings->clip_limit >= 0)
    return settings->clip_limit;
  return histeq->global && settings->max_gain == 0 ? 0 : AUTOMATIC_CLIP_LIMIT;
}

static void
take_pictures (EnhanceHisteq *histeq, const EnhanceJob *job, bool use_fractions)
{
  const EnhancePicture *out = job->out ? job->out : job->in;

  histeq->in = *job->in;
  histeq->has_output = job->out;
  histeq->has_fractions = use_fractions && job->in_fractions;
  if (histeq->has_fractions)
    histeq->fractions = *job->in_fractions;
  if (histeq->to_sdr) {
    histeq->sdr = *out;
    histeq->out.planes[ENHANCE_ALPHA] = out->planes[ENHANCE_ALPHA];
  } else {
    histeq->out = *out;
  }
}

void
enhance_histeq_prepare (EnhanceHisteq *histeq, const EnhanceJob *job)
{
  const EnhanceHisteqSettings *settings = job->settings;
  /* The textbook's result is that for the samples as they are. */
  bool textbook = !settings->stretch && settings->max_gain == 0;
  bool was_plain = histeq->plain;

  take_pictures (histeq, job, !textbook);
  histeq->report = job->report;
  histeq->frozen = settings->freeze && histeq->area.width > 0;
  if (!histeq->frozen)
    histeq->area = measured_area (settings->roi, &histeq->in.planes[0]);

  histeq->clip_limit = clip_limit (histeq, settings);
  histeq->automatic = settings->stretch && settings->clip_limit < 0 && histeq->clip_limit > 0;
  histeq->max_gain = settings->max_gain;
  histeq->strength = settings->strength;
  histeq->saturation = enhance_lerp (1.0f, settings->saturation, settings->strength);
  histeq->white_balance = settings->white_balance;
  histeq->stretch = settings->stretch;

  histeq->fresh = !histeq->frozen && (job->restart || settings->smoothing == 0);
  if (settings->smoothing > 0) {
    histeq->follow = -expm1f (-job->elapsed / settings->smoothing);
    histeq->patient_follow =
        -expm1f (-job->elapsed / (ENHANCE_HISTEQ_PATIENCE * settings->smoothing));
    histeq->slew = ENHANCE_HISTEQ_SLEW / 255.0f * job->elapsed / settings->smoothing;
  }
  histeq->plain =
      histeq->fresh && textbook && settings->white_balance == 0 && !enhance_histeq_is_deep (histeq);
  histeq->needs_survey = !histeq->plain || !was_plain || job->report;
}
