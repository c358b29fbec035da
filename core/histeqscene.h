/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Step 2: one team reads the survey, and moves the scene towards what it finds. */
#pragma once

#include "core/histeqsurvey.h"

/* Noise, or one step of the input, may grow to this many 8-bit levels. */
#define ENHANCE_HISTEQ_VISIBLE_NOISE 8.0f
/* Where a dark picture's mean is lifted towards, as a share of the range. */
#define ENHANCE_HISTEQ_MID_TONE 0.45f
#define ENHANCE_HISTEQ_MAX_LIFT 6.0f
/* The median change of the cells from frame to frame, in output levels, that is noise or a cut. */
#define ENHANCE_HISTEQ_STILL 3.0f
#define ENHANCE_HISTEQ_CUT 14.0f

/* Shared by the team. */
typedef struct {
  EnhanceSurvey survey;   /* the caller's input */
  uint32_t coarse[256];   /* running counts by the top 8 bits */
  uint32_t fine[2 * 256]; /* and by the rest, within two of those bins in turn */
  int cells[ENHANCE_HISTEQ_CELLS];
  uint32_t ranks[ENHANCE_HISTEQ_CELLS];
} EnhanceSceneWork;

ENHANCE_INLINE void
enhance_scene_count (EnhanceSceneWork *work, int depth)
{
  ENHANCE_TEAM_FOR (i, 256)
    work->coarse[i] = 0;
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_SAMPLES)
    enhance_team_add (&work->coarse[work->survey.samples[i] >> (depth - 8)], 1);
  enhance_team_accumulate (work->coarse, 256);
}

ENHANCE_INLINE int
enhance_scene_find (const uint32_t *running_counts, uint32_t rank)
{
  uint32_t before = 0;

  ENHANCE_TEAM_FOR (i, 256)
    before += running_counts[i] <= rank;
  return (int) enhance_team_count (before);
}

typedef struct {
  int low, high;
} EnhanceSampleRange;

/* The range of the samples, without the @darkest and the @brightest so many. */
ENHANCE_INLINE EnhanceSampleRange
enhance_scene_trim (EnhanceSceneWork *work, int depth, int darkest, int brightest)
{
  uint32_t first = (uint32_t) darkest, last = (uint32_t) (ENHANCE_SURVEY_SAMPLES - 1 - brightest);
  EnhanceSampleRange top = { enhance_scene_find (work->coarse, first),
    enhance_scene_find (work->coarse, last) };
  int shift = depth - 8;

  if (shift == 0)
    return top;
  ENHANCE_TEAM_FOR (i, 2 * 256)
    work->fine[i] = 0;
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_SAMPLES) {
    int sample = work->survey.samples[i], rest = sample & ((1 << shift) - 1);

    if (sample >> shift == top.low)
      enhance_team_add (&work->fine[rest], 1);
    if (sample >> shift == top.high)
      enhance_team_add (&work->fine[256 + rest], 1);
  }
  enhance_team_accumulate (work->fine, 2 * 256);
  first -= top.low ? work->coarse[top.low - 1] : 0;
  last += work->fine[255] - (top.high ? work->coarse[top.high - 1] : 0);

  EnhanceSampleRange range = { (top.low << shift) + enhance_scene_find (work->fine, first),
    (top.high << shift) + enhance_scene_find (work->fine + 256, last) };
  return range;
}

/* The middle 98% of the samples, and those that trail off from them. The rest are outliers. */
ENHANCE_INLINE EnhanceSampleRange
enhance_scene_range (EnhanceSceneWork *work, int depth)
{
  const int tail = ENHANCE_SURVEY_SAMPLES / 100;
  EnhanceSampleRange middle = enhance_scene_trim (work, depth, tail, tail);
  int reach = (middle.high - middle.low) / 5, low = middle.low - reach, high = middle.high + reach;
  uint32_t outliers = 0; /* those below in the low half, those above in the high half */

  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_SAMPLES)
    outliers += (work->survey.samples[i] < low) + ((work->survey.samples[i] > high) << 16);
  outliers = enhance_team_sum (outliers);

  /* The very last samples come and go with the noise. */
  return enhance_scene_trim (work, depth, enhance_min ((int) (outliers & 0xffff) + 2, tail),
      enhance_min ((int) (outliers >> 16) + 2, tail));
}

/* The distance between values that the source can produce: 16 for 12 bits at the top of a word,
 * 257 for 8 bits repeated in both bytes. */
ENHANCE_INLINE int
enhance_scene_step (
    const EnhanceSceneWork *work, const EnhancePicture *picture, EnhanceSampleRange range)
{
  int depth = picture->planes[0].depth, step = 1;
  uint32_t bits = 0, unlike_bytes = 0;

  if (depth == 8)
    return 1;
  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_SAMPLES) {
    int sample = work->survey.samples[i];
    uint32_t inlier = sample >= range.low && sample <= range.high ? (uint32_t) sample : 0;

    bits |= inlier;
    unlike_bytes |= (inlier ^ inlier >> 8) & 255;
  }
  if (depth == 16 && picture->full_range && !enhance_team_count (unlike_bytes))
    return 257;
  while (step < 1 << (depth - 8) && !enhance_team_count (bits & (uint32_t) step))
    step *= 2;
  return step;
}

/* Whether the source has more values than there are bins. */
ENHANCE_INLINE bool
enhance_scene_is_deep (const EnhancePlane *luma, int step)
{
  return enhance_plane_max (luma) >= ENHANCE_HISTEQ_BINS * step;
}

ENHANCE_INLINE void
enhance_scene_set_cell (EnhanceSceneWork *work, int cell, int value)
{
  /* The cell's number breaks ties. */
  work->cells[cell] = value << 6 | cell;
  work->ranks[cell] = 0;
}

/* Of the cells' values, the one that has @larger others above it. */
ENHANCE_INLINE float
enhance_scene_select_cell (EnhanceSceneWork *work, int larger)
{
  const int parts = ENHANCE_ON_GPU ? 8 : 1, each = ENHANCE_HISTEQ_CELLS / parts;
  uint32_t found = 0;

  ENHANCE_TEAM_FOR (i, parts * ENHANCE_HISTEQ_CELLS) {
    int cell = i % ENHANCE_HISTEQ_CELLS, first = i / ENHANCE_HISTEQ_CELLS * each;
    uint32_t count = 0;

    for (int other = 0; other < each; other++)
      count += work->cells[first + other] > work->cells[cell];
    enhance_team_add (&work->ranks[cell], count);
  }
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (cell, ENHANCE_HISTEQ_CELLS)
    found += (int) work->ranks[cell] == larger ? (uint32_t) work->cells[cell] >> 6 : 0;
  return (float) enhance_team_sum (found);
}

/* The noise's standard deviation, from the lower quartile of the cells, where there is little
 * texture. Cells without any noise are bars, overlays or clipped areas. */
ENHANCE_INLINE float
enhance_scene_noise (EnhanceSceneWork *work)
{
  uint32_t noisy = 0;

  ENHANCE_TEAM_FOR (cell, ENHANCE_HISTEQ_CELLS) {
    int mean = work->survey.roughness[cell];

    enhance_scene_set_cell (work, cell, mean);
    noisy += mean > 0;
  }
  /* On Gaussian noise, that quartile comes to 1.4 deviations. */
  return enhance_scene_select_cell (work, (int) enhance_team_count (noisy) * 3 / 4) / (64 * 1.4f);
}

typedef struct {
  float black, white, lift, min_span;
} EnhanceBaseCurve;

/* Widens the base curve to @span. A picture is centred in it. Bare noise keeps its place in the
 * range, so that a capped lens stays dark. */
ENHANCE_INLINE void
enhance_scene_widen (
    EnhanceBaseCurve *base, float span, float noise, float nominal_black, float nominal_white)
{
  float occupied = base->white - base->black, nominal = nominal_white - nominal_black;

  if (occupied >= span)
    return;
  float own_place = (base->black - nominal_black) / enhance_maxf (nominal - occupied, 1.0f);
  float signal = enhance_clampf ((occupied / noise - 8.0f) / 4.0f, 0.0f, 1.0f);
  float black = base->black - (span - occupied) * enhance_lerp (own_place, 0.5f, signal);

  base->black = enhance_clampf (black, nominal_black, nominal_white - span);
  base->white = base->black + span;
}

/* Lifts a dark picture part of the way to the mid-tone, which keeps its mood. With @both_ways, a
 * bright one is lowered likewise. */
ENHANCE_INLINE float
enhance_scene_lift (const EnhanceSceneWork *work, const EnhanceBaseCurve *base, bool both_ways)
{
  float span = base->white - base->black, scale = 65536.0f / span;
  uint32_t sum = 0;

  ENHANCE_TEAM_FOR (i, ENHANCE_SURVEY_SAMPLES)
    sum += (uint32_t) (int) enhance_clampf (
        ((float) work->survey.samples[i] - base->black) * scale, 1.0f, 65535.0f);
  float mean = (float) enhance_team_sum (sum) / (65536.0f * ENHANCE_SURVEY_SAMPLES);
  bool lower = both_ways && mean > 0.5f;
  float from_end = lower ? 1.0f - mean : mean;
  float whole_way =
      (ENHANCE_HISTEQ_MID_TONE - from_end) / (from_end * (1.0f - ENHANCE_HISTEQ_MID_TONE));
  float most = base->min_span > 0 ? span / base->min_span - 1.0f : ENHANCE_HISTEQ_MAX_LIFT;
  float lift = enhance_maxf (
      enhance_minf (0.7f * whole_way, enhance_minf (most, ENHANCE_HISTEQ_MAX_LIFT)), 0.0f);

  return lower ? -lift / (1.0f + lift) : lift;
}

/* The base curve that this frame alone would get. */
ENHANCE_INLINE EnhanceBaseCurve
enhance_scene_base_curve (const EnhanceHisteq *histeq, const EnhanceSceneWork *work,
    EnhanceSampleRange range, float noise, int step)
{
  float black = (float) enhance_picture_black (&histeq->in);
  float white = (float) enhance_picture_white (&histeq->in);
  float grain = enhance_maxf (noise, (float) step);
  EnhanceBaseCurve base = { black, white, 0.0f, 0.0f };
  bool deep = enhance_scene_is_deep (&histeq->in.planes[0], step);
  /* Without any limit the curve is flat outside the occupied range, so bins are wasted there. */
  bool zoom = deep && histeq->clip_limit == 0 && histeq->max_gain == 0;

  if (histeq->max_gain > 0)
    base.min_span = (white - black) / enhance_maxf (histeq->max_gain, 1.0f);
  else if (histeq->max_gain < 0)
    base.min_span = enhance_minf (grain * (255.0f / ENHANCE_HISTEQ_VISIBLE_NOISE), white - black);

  if (range.low == range.high) {
    /* A flat picture is left as it is. */
    if (histeq->stretch || histeq->max_gain != 0)
      base.min_span = white - black;
  } else if (histeq->stretch || zoom) {
    base.black = enhance_clampf ((float) range.low, black, white);
    base.white = enhance_clampf ((float) range.high, black, white);
    enhance_scene_widen (&base, enhance_maxf (base.min_span, (float) step), grain, black, white);
    /* Deep grey is a sensor's raw count, whose brightness nobody chose. */
    if (histeq->stretch)
      base.lift = enhance_scene_lift (work, &base, deep && histeq->in.colours == 1);
  }
  return base;
}

/* A lamp or a hand changes a part of the picture, and must not move the rest. When most of it
 * changes, nothing is left to keep steady: the mapping follows a pan faster, and a cut at once. */
ENHANCE_INLINE float
enhance_scene_snap (const EnhanceHisteq *histeq, EnhanceSceneWork *work, EnhanceHisteqScene *scene)
{
  int bar = enhance_picture_black (&histeq->in) * ENHANCE_SURVEY_PER_CELL + 32;
  uint32_t voters = 0;

  ENHANCE_TEAM_FOR (cell, ENHANCE_HISTEQ_CELLS) {
    int sum = work->survey.sums[cell], before = scene->cell_sums[cell];

    enhance_scene_set_cell (work, cell, enhance_max (sum - before, before - sum));
    scene->cell_sums[cell] = sum;
    /* Black bars have no say. */
    voters += sum > bar || before > bar;
  }
  float median =
      enhance_scene_select_cell (work, enhance_max ((int) enhance_team_count (voters) / 2, 8));
  float levels = median * (255.0f / ENHANCE_SURVEY_PER_CELL) /
      enhance_maxf (scene->white - scene->black, 1.0f);
  float share = enhance_clampf (
      (levels - ENHANCE_HISTEQ_STILL) / (ENHANCE_HISTEQ_CUT - ENHANCE_HISTEQ_STILL), 0.0f, 1.0f);

  return histeq->fresh ? 1.0f : share * share;
}

/* Moves @value towards @wanted. @unit is the change that would move the output by its range. */
ENHANCE_INLINE float
enhance_histeq_approach (
    const EnhanceHisteq *histeq, float snap, float value, float wanted, float unit)
{
  if (snap == 1.0f)
    return wanted;
  value = enhance_lerp (value, wanted, snap);
  return value +
      enhance_clampf ((wanted - value) * histeq->follow, -histeq->slew * unit, histeq->slew * unit);
}

/* Bins are whole steps wide, so no bin is favoured, and reach just past the base curve. */
ENHANCE_INLINE EnhanceHisteqBins
enhance_scene_bins (const EnhanceHisteqScene *scene, const EnhancePlane *luma, int step)
{
  EnhanceHisteqBins bins = { 0, step };

  if (enhance_scene_is_deep (luma, step)) {
    float steps = (scene->white - scene->black) / (float) step;

    bins.width = step * ((int) (steps / (ENHANCE_HISTEQ_BINS - 4)) + 1);
    bins.origin = ((int) scene->black / bins.width - 1) * bins.width;
  }
  return bins;
}

ENHANCE_INLINE void
enhance_histeq_update_scene (
    const EnhanceHisteq *histeq, EnhanceSceneWork *work, EnhanceHisteqScene *scene)
{
  enhance_scene_count (work, histeq->in.planes[0].depth);
  EnhanceSampleRange range = enhance_scene_range (work, histeq->in.planes[0].depth);
  int step = enhance_scene_step (work, &histeq->in, range);
  float noise = enhance_scene_noise (work);
  EnhanceBaseCurve base = enhance_scene_base_curve (histeq, work, range, noise, step);
  float snap = histeq->frozen ? 0.0f : enhance_scene_snap (histeq, work, scene);

  enhance_team_sync ();
  if (!enhance_team_leads ())
    return;
  scene->low = (float) range.low;
  scene->high = (float) range.high;
  scene->noise = noise;
  scene->previous_bins = scene->bins;
  if (histeq->frozen)
    return;

  /* The curves are smoothed again, so these may move faster. */
  float span = 2.0f * (scene->white - scene->black);

  scene->snap = snap;
  scene->black = enhance_histeq_approach (histeq, snap, scene->black, base.black, span);
  scene->white = enhance_histeq_approach (histeq, snap, scene->white, base.white, span);
  scene->white = enhance_maxf (scene->white, scene->black + 1.0f);
  scene->lift =
      enhance_histeq_approach (histeq, snap, scene->lift, base.lift, 8.0f * (1.0f + scene->lift));
  scene->min_span = enhance_histeq_approach (histeq, snap, scene->min_span, base.min_span, span);
  scene->bins = enhance_scene_bins (scene, &histeq->in.planes[0], step);
}
