/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One block reads the survey, and chooses the base curve, the bins and the colour. */
#pragma once

#include "core/analysis/depth.h"
#include "core/histeq/cast.h"
#include "core/histeq/exposure.h"
#include "core/histeq/pace.h"
#include "core/histeq/spread.h"

/* Shared by the block. */
typedef struct {
  EnhanceZoneWork zones;
  EnhanceLevelWork levels;
  EnhanceRangeWork range;
  float tones[ENHANCE_HISTEQ_BINS], lifted[ENHANCE_HISTEQ_BINS];
} EnhanceSceneWork;

/* Whether the source has more values than there are bins. */
ENHANCE_INLINE bool
enhance_scene_is_deep (const EnhancePicture *in, int step)
{
  return enhance_plane_max (&in->planes[0]) >= ENHANCE_HISTEQ_BINS * step;
}

/* Whether the input may be a sensor's raw counts, to which 8-bit levels mean nothing. */
ENHANCE_INLINE bool
enhance_scene_may_be_raw (const EnhanceHisteq *histeq)
{
  return histeq->stretch && histeq->in.colours == 1 && enhance_histeq_is_deep (histeq) &&
      histeq->in.transfer == ENHANCE_TRANSFER_SDR;
}

/* Deep grey is raw unless it has only 8 bits, or uses all 16 and reaches from dark to light. Only a
 * cut changes that last verdict, since a fire in a thermal frame looks the same. */
ENHANCE_INLINE bool
enhance_scene_decide_raw (const EnhanceHisteq *histeq, EnhanceHisteqState *state, int step)
{
  if (state->snap == 1.0f || !(state->bins.tails || state->fills_word))
    state->fills_word = step == 1 && state->high > 20000.0f && state->high > 3.0f * state->low;
  return enhance_scene_may_be_raw (histeq) && enhance_scene_is_deep (&histeq->in, step) &&
      state->low < state->high && !state->fills_word;
}

/* The cap on the slope, or 0 for none. */
ENHANCE_INLINE float
enhance_scene_steepest (
    const EnhanceHisteq *histeq, const EnhanceHisteqState *state, int step, bool raw)
{
  const EnhancePicture *in = &histeq->in;
  float nominal = (float) (enhance_picture_white (in) - enhance_picture_black (in));
  bool exposes = histeq->automatic && !raw;
  float visible =
      (exposes ? ENHANCE_HISTEQ_VISIBLE_DARK_NOISE : ENHANCE_HISTEQ_VISIBLE_NOISE) / 255 * nominal;

  /* A constant picture is left as it is. */
  if (state->low == state->high && (histeq->stretch || histeq->max_gain != 0))
    return 1.0f;
  if (histeq->max_gain >= 0)
    return histeq->max_gain > 0 ? enhance_maxf (histeq->max_gain, 1.0f) : 0.0f;
  if (raw || !histeq->stretch)
    return enhance_maxf (visible / enhance_maxf (state->noise, (float) step), 1.0f);

  float most = ENHANCE_HISTEQ_VISIBLE_BLOCKS /
      enhance_maxf (state->block_step, ENHANCE_HISTEQ_VISIBLE_BLOCKS / ENHANCE_HISTEQ_MOST_GAIN);
  /* Rounding is noise too. */
  float noise = enhance_maxf (state->noise, histeq->has_fractions ? 0.01f : 0.7f * (float) step);

  return enhance_clampf (visible / noise, 1.0f, enhance_maxf (most, 1.0f));
}

ENHANCE_INLINE EnhanceHisteqBins
enhance_scene_bins (
    const EnhanceHisteq *histeq, const EnhanceHisteqState *state, int step, bool raw)
{
  const EnhancePicture *in = &histeq->in;
  EnhanceHisteqBins by_step = { 0, step, false };
  EnhanceHisteqBins by_level = { 0, (int) ceilf (enhance_picture_level (in)), false };

  if (!enhance_scene_is_deep (in, step))
    return by_step;
  if (histeq->stretch && !raw)
    return by_level;
  return enhance_bins_over (state->spread.low, state->spread.high, step, raw);
}

ENHANCE_INLINE void
enhance_scene_follow_spread (
    const EnhanceHisteq *histeq, EnhanceHisteqState *state, EnhanceHisteqSpread wanted)
{
  EnhanceHisteqSpread *spread = &state->spread;
  /* The curves are smoothed again, so these may move faster. */
  float span = 2.0f * (spread->high - spread->low);

  spread->low = enhance_histeq_approach (histeq, state, spread->low, wanted.low, span);
  spread->high = enhance_maxf (
      enhance_histeq_approach (histeq, state, spread->high, wanted.high, span), spread->low + 1.0f);
  spread->bend = enhance_histeq_approach (
      histeq, state, spread->bend, wanted.bend, 8.0f * (1.0f + spread->bend));
}

/* Outliers begin a little past the picture, since the survey misses its very ends. */
ENHANCE_INLINE void
enhance_scene_find_outliers (const EnhanceHisteq *histeq, EnhanceHisteqState *state)
{
  EnhanceHisteqBins bins = state->bins;
  float span = state->spread.high - state->spread.low;

  state->settled_low =
      enhance_histeq_approach (histeq, state, state->settled_low, state->low, span);
  state->settled_high =
      enhance_histeq_approach (histeq, state, state->settled_high, state->high, span);
  state->first_knot = 0;
  state->last_knot = ENHANCE_HISTEQ_BINS - 1;
  if (!bins.tails)
    return;

  float margin = ENHANCE_HISTEQ_OUTLIER_MARGIN * (state->settled_high - state->settled_low);
  float middle = state->spread.low + 0.5f * span, origin = (float) bins.origin;
  float low = enhance_clampf (state->settled_low, state->spread.low, middle) - margin;
  float high = enhance_clampf (state->settled_high, middle, state->spread.high) + margin;

  state->first_knot = (int) ((low - origin) / (float) bins.width);
  state->last_knot = (int) ((high - origin) / (float) bins.width) + 1;
}

/* Moves the base curve and the boost by @follow of the way, and returns the curve's slope at the
 * floor. */
ENHANCE_INLINE float
enhance_scene_expose (const EnhanceHisteq *histeq, EnhanceSceneWork *work,
    const EnhanceExposure *exposure, float steepest, float follow, EnhanceHisteqScene *scene)
{
  EnhanceTransfer transfer = histeq->in.transfer;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->tones[k] = enhance_signal_to_tone (transfer, scene->inputs[k]);
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->lifted[k] = work->tones[k] + enhance_exposure_lift (exposure, work->tones[k]);
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    int before = enhance_max (k - 1, 0), after = enhance_min (k + 1, ENHANCE_HISTEQ_BINS - 1);
    float tone = work->tones[k], lifted = work->lifted[k];
    float slope = (work->lifted[after] - work->lifted[before] + 1e-6f) /
        (work->tones[after] - work->tones[before] + 1e-6f);
    float boost = enhance_exposure_boost (exposure, tone, lifted, slope);
    float allowed = steepest > 0 ? enhance_clampf (steepest / slope - 1.0f, 0.0f, boost) : boost;
    /* As a difference, so that what is not lifted stays exactly. */
    float base = scene->inputs[k] +
        (enhance_tone_to_signal (transfer, lifted) - enhance_tone_to_signal (transfer, tone));

    scene->boost[k] = enhance_lerp (allowed, scene->boost[k], 1.0f - follow);
    scene->base[k] = enhance_lerp (base, scene->base[k], 1.0f - follow);
  }
  return enhance_lerp (1.0f, exposure->toe, exposure->certainty);
}

/* A correction that fades comes to an end, and then costs nothing. */
ENHANCE_INLINE float
enhance_scene_approach_colour (const EnhanceHisteq *histeq, const EnhanceHisteqState *state,
    float value, float wanted, float unit)
{
  float moved = enhance_histeq_approach (histeq, state, value, wanted, unit);

  return wanted == 0 && fabsf (moved) < 1e-5f ? 0.0f : moved;
}

ENHANCE_INLINE void
enhance_scene_follow_cast (
    const EnhanceHisteq *histeq, const EnhanceSurvey *survey, float toe, EnhanceHisteqState *state)
{
  EnhanceHisteqCast wanted = {}, *cast = &state->cast;

  if (histeq->stretch)
    enhance_cast_find_tint (survey, toe, wanted.tint);
  if (histeq->white_balance > 0)
    enhance_cast_find_balance (
        survey, &histeq->in_ycbcr, state->high, histeq->white_balance, wanted.balance);
  cast->toe = enhance_histeq_approach (histeq, state, cast->toe,
      enhance_lerp (ENHANCE_HISTEQ_COLOUR_TOE, ENHANCE_HISTEQ_BLOCKY_COLOUR_TOE,
          enhance_minf (state->block_step, 1.0f)) /
          255,
      1.0f);
  for (int c = 0; c < 2; c++)
    cast->tint[c] =
        enhance_scene_approach_colour (histeq, state, cast->tint[c], wanted.tint[c], 1.0f);
  if (histeq->white_balance == 0 && !cast->balances)
    return;
  cast->balances = false;
  for (int c = 0; c < 2; c++)
    for (int i = 0; i < 3; i++) {
      cast->balance[c][i] = enhance_scene_approach_colour (
          histeq, state, cast->balance[c][i], wanted.balance[c][i], i ? 2.0f : 0.5f);
      cast->balances |= cast->balance[c][i] != 0;
    }
}

/* Measures the occupied range, and returns the probes that it is of. */
ENHANCE_INLINE EnhanceProbeSet
enhance_scene_measure_range (const EnhanceHisteq *histeq, const EnhanceSurvey *survey,
    EnhanceSceneWork *work, EnhanceFloor floor, bool raw, EnhanceHisteqState *state)
{
  const EnhancePicture *in = &histeq->in;
  const int shift = in->planes[0].depth - 8;
  const bool of_picture = histeq->stretch && !raw;
  EnhanceProbeSet set = { survey, raw ? ENHANCE_PROBE_EDGE : ENHANCE_PROBE_BORDER, 0, !raw, 0 };

  if (of_picture) {
    set.least_kind = ENHANCE_PROBE_SMOOTH;
    set.least_value = (int) (floor.top * enhance_picture_level (in));
  }
  /* At 8 bits these have been counted already. */
  if (of_picture && shift == 0)
    set.count = enhance_levels_from (&work->levels, set.least_value, work->range.coarse);
  if (set.count < ENHANCE_SURVEY_FEW)
    enhance_probes_count (&set, &work->range, shift);
  if (raw)
    state->warmest = (enhance_find_bin (work->range.coarse, (uint32_t) set.count - 1) + 1) << shift;

  EnhanceSampleRange range = enhance_range_find (&set, &work->range, shift);

  state->low = (float) range.low;
  state->high = (float) range.high;
  return set;
}

/* Moves the spread towards this frame's, and lays the bins out for it. */
ENHANCE_INLINE void
enhance_scene_spread (const EnhanceHisteq *histeq, const EnhanceProbeSet *set, int step, bool raw,
    EnhanceHisteqState *state)
{
  const EnhancePicture *in = &histeq->in;
  /* Without any limit the curve is flat outside the occupied range, so bins are wasted there. */
  bool zoom = enhance_scene_is_deep (in, step) && histeq->clip_limit == 0 && histeq->max_gain == 0;
  EnhanceHisteqSpread wanted = { (float) enhance_picture_black (in),
    (float) enhance_picture_white (in), 0.0f };

  if (state->low < state->high && (raw || (histeq->stretch ? !histeq->automatic : zoom)))
    wanted = enhance_spread_find (
        histeq, set, state, enhance_maxf (state->noise, (float) step), step, raw);
  if (raw == state->bins.tails)
    enhance_scene_follow_spread (histeq, state, wanted);
  else
    state->spread = wanted;
  state->bins = enhance_scene_bins (histeq, state, step, raw);
  enhance_scene_find_outliers (histeq, state);
}

/* The base curve's mean slope over the occupied range. */
ENHANCE_INLINE float
enhance_scene_gain (const EnhancePicture *in, const EnhanceHisteqState *state, const float *base)
{
  float rise = enhance_bins_look_up (state->bins, base, state->high) -
      enhance_bins_look_up (state->bins, base, state->low);
  float run = enhance_picture_share (in, state->high) - enhance_picture_share (in, state->low);

  return run > 0 ? rise / run : 1.0f;
}

ENHANCE_INLINE void
enhance_scene_choose (const EnhanceHisteq *histeq, const EnhanceSurvey *survey,
    EnhanceSceneWork *work, EnhanceProbeSet set, EnhanceFloor floor, EnhanceHisteqScene *scene,
    EnhanceHisteqState *state)
{
  const EnhancePicture *in = &histeq->in;
  int step = enhance_depth_step (
      in, survey->values, ENHANCE_SURVEY_PROBES, (int) state->low, (int) state->high);
  bool was_exposed = !state->equalises;
  float toe = 0.0f;

  enhance_histeq_set_pace (histeq, survey, &work->zones, scene, state);

  bool raw = enhance_scene_decide_raw (histeq, state, step);

  state->equalises = raw || !histeq->automatic;
  if (state->equalises && !raw && enhance_scene_may_be_raw (histeq))
    set = enhance_scene_measure_range (histeq, survey, work, floor, false, state);
  state->steepest = enhance_scene_steepest (histeq, state, step, raw);
  enhance_scene_spread (histeq, &set, step, raw, state);

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    scene->inputs[k] = enhance_clampf (
        enhance_picture_share (in, enhance_bins_value (state->bins, k)), 0.0f, 1.0f);
  if (state->equalises) {
    ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
      scene->base[k] = enhance_spread_at (histeq, state, k);
  } else {
    EnhanceExposure exposure = enhance_exposure_find (survey, in, &work->levels, floor,
        state->noise / enhance_picture_level (in), state->steepest);
    bool has_past = was_exposed && enhance_bins_equal (state->bins, state->previous_bins);

    toe = enhance_scene_expose (
        histeq, work, &exposure, state->steepest, has_past ? state->exposure_follow : 1.0f, scene);
  }
  enhance_block_sync ();
  state->gain = enhance_scene_gain (in, state, scene->base);
  if (in->colours == 3)
    enhance_scene_follow_cast (histeq, survey, state->equalises ? state->gain : toe, state);
}

/* @scene is the frame before's, or a copy of it. */
ENHANCE_INLINE void
enhance_histeq_update_scene (const EnhanceHisteq *histeq, const EnhanceSurvey *survey,
    EnhanceSceneWork *work, EnhanceHisteqScene *scene)
{
  const EnhancePicture *in = &histeq->in;
  EnhanceHisteqState state = scene->state;

  state.noise = enhance_survey_noise (survey, &work->zones);
  state.block_step = enhance_survey_block_step (survey);
  enhance_levels_count (survey, in, &work->levels);

  EnhanceFloor floor =
      enhance_floor_find (in, &work->levels, state.noise / enhance_picture_level (in));
  EnhanceProbeSet set = enhance_scene_measure_range (
      histeq, survey, work, floor, enhance_scene_may_be_raw (histeq), &state);

  state.previous_bins = state.bins;
  if (!histeq->frozen)
    enhance_scene_choose (histeq, survey, work, set, floor, scene, &state);
  if (enhance_block_leads ())
    scene->state = state;
}
