/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Step 4: one team per tile turns its histogram into a curve, and the curve into a table. */
#pragma once

#include "core/histeqscene.h"

/* The output range in fixed point, in which sums are exact. */
#define ENHANCE_HISTEQ_WHOLE (1 << 24)

/* Shared by the team. */
typedef struct {
  /* The caller's input. */
  EnhanceHisteqScene scene;
  float previous[ENHANCE_HISTEQ_BINS];      /* the tile's curve so far */
  uint32_t counts[ENHANCE_HISTEQ_BINS + 1]; /* the last is a spare for the caller */

  uint32_t rises[ENHANCE_HISTEQ_BINS]; /* from the knot before; in the end, from the first */
  float curve[ENHANCE_HISTEQ_BINS];
} EnhanceCurveWork;

/* Where knot @k lies between the base curve's black and white, from 0 to 1. */
ENHANCE_INLINE float
enhance_curve_place (const EnhanceHisteqScene *scene, int k)
{
  float value = (float) (scene->bins.origin + k * scene->bins.width);

  return enhance_clampf ((value - scene->black) / (scene->white - scene->black), 0.0f, 1.0f);
}

ENHANCE_INLINE float
enhance_curve_base_rise (const EnhanceHisteqScene *scene, int k)
{
  float from = enhance_curve_place (scene, enhance_max (k - 1, 0));
  float to = enhance_curve_place (scene, k), lift = scene->lift;

  /* The base curve is x (1 + lift) / (1 + lift x). */
  return (to - from) * (1.0f + lift) / ((1.0f + lift * from) * (1.0f + lift * to));
}

ENHANCE_INLINE uint32_t
enhance_curve_fixed (float share)
{
  return (uint32_t) enhance_round (enhance_minf (share, 1.0f) * ENHANCE_HISTEQ_WHOLE);
}

/* Each segment rises by its share of the samples, but by at most clip_limit times the base curve's
 * rise. What is clipped is spread along the base curve. */
ENHANCE_INLINE void
enhance_curve_equalise (const EnhanceHisteq *histeq, EnhanceCurveWork *work, int pixels)
{
  const EnhanceHisteqScene *scene = &work->scene;
  float limit = histeq->clip_limit > 0 ? histeq->clip_limit : 1e12f;
  uint32_t kept = 0;

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS) {
    int count = (int) (work->counts[enhance_max (k - 1, 0)] + work->counts[k]);

    work->curve[k] = enhance_curve_base_rise (scene, k);
    work->rises[k] = enhance_curve_fixed (
        enhance_minf ((float) count / (float) (2 * pixels), limit * work->curve[k]));
    kept += work->rises[k];
  }
  float clipped = enhance_maxf (1.0f - (float) enhance_team_sum (kept) / ENHANCE_HISTEQ_WHOLE, 0);

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] += enhance_curve_fixed (clipped * work->curve[k]);
}

/* Moves the rise of segments that are too steep to those that have room. */
ENHANCE_INLINE void
enhance_curve_cap_slope (EnhanceCurveWork *work)
{
  const EnhanceHisteqScene *scene = &work->scene;
  float steepest = (scene->white - scene->black) / scene->min_span;
  uint32_t excess = 0, room = 0;

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS) {
    float run =
        enhance_curve_place (scene, k) - enhance_curve_place (scene, enhance_max (k - 1, 0));
    int cap = (int) enhance_curve_fixed (run * steepest), rise = (int) work->rises[k];

    excess += (uint32_t) enhance_max (rise - cap, 0);
    room += (uint32_t) enhance_max (cap - rise, 0);
    work->curve[k] = (float) enhance_max (cap - rise, 0);
    work->rises[k] = (uint32_t) enhance_min (rise, cap);
  }
  excess = enhance_team_sum (excess);
  room = enhance_team_sum (room);
  float filled = excess < room ? (float) excess / (float) room : 1.0f;

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] += (uint32_t) enhance_round (work->curve[k] * filled);
}

ENHANCE_INLINE void
enhance_curve_adaptive (const EnhanceHisteq *histeq, EnhanceCurveWork *work, int pixels)
{
  enhance_curve_equalise (histeq, work, pixels);
  if (work->scene.min_span > 0)
    enhance_curve_cap_slope (work);
  enhance_team_accumulate (work->rises, ENHANCE_HISTEQ_BINS);
  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
    work->curve[k] = enhance_minf ((float) (int) work->rises[k] / ENHANCE_HISTEQ_WHOLE, 1.0f);
}

/* The darkest occupied level becomes black, and a constant picture stays as it is. */
ENHANCE_INLINE void
enhance_curve_textbook_global (EnhanceCurveWork *work, int pixels)
{
  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] = work->counts[k];
  enhance_team_accumulate (work->rises, ENHANCE_HISTEQ_BINS);

  int darkest = (int) work->counts[enhance_scene_find (work->rises, 0)];
  float scale = 255.0f / (float) enhance_max (pixels - darkest, 1);

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS) {
    float level = rintf ((float) enhance_max ((int) work->rises[k] - darkest, 0) * scale);

    work->curve[k] = (darkest == pixels ? (float) k : level) / 255.0f;
  }
}

/* CLAHE in whole samples, as OpenCV counts them: clipped samples are dealt out evenly, and the
 * remainder goes to equally spaced bins from the darkest up. */
ENHANCE_INLINE void
enhance_curve_textbook_clahe (const EnhanceHisteq *histeq, EnhanceCurveWork *work, int pixels)
{
  float share = enhance_minf (histeq->clip_limit / ENHANCE_HISTEQ_BINS, 1.0f);
  int limit = share > 0 ? enhance_max ((int) (share * (float) pixels), 1) : pixels;

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] = (uint32_t) enhance_min ((int) work->counts[k], limit);
  enhance_team_accumulate (work->rises, ENHANCE_HISTEQ_BINS);

  int clipped = pixels - (int) work->rises[ENHANCE_HISTEQ_BINS - 1];
  int each = clipped / ENHANCE_HISTEQ_BINS, remainder = clipped % ENHANCE_HISTEQ_BINS;
  int spacing = ENHANCE_HISTEQ_BINS / enhance_max (remainder, 1);
  float scale = 255.0f / (float) pixels;

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS) {
    int dealt = each * (k + 1) + enhance_min (k / spacing + 1, remainder);

    work->curve[k] = rintf ((float) ((int) work->rises[k] + dealt) * scale) / 255.0f;
  }
}

/* The frame before may have had other bins. */
ENHANCE_INLINE float
enhance_curve_previous (const float *curve, EnhanceHisteqBins from, EnhanceHisteqBins to, int k)
{
  float place =
      enhance_clampf ((float) (to.origin + k * to.width - from.origin) / (float) from.width, 0.0f,
          ENHANCE_HISTEQ_BINS - 1);
  int before = (int) place;

  return enhance_lerp (curve[before], curve[enhance_min (before + 1, ENHANCE_HISTEQ_BINS - 1)],
      place - (float) before);
}

ENHANCE_INLINE void
enhance_curve_update (const EnhanceHisteq *histeq, EnhanceCurveWork *work, float *curve, int pixels)
{
  EnhanceHisteqBins bins = work->scene.bins, previous_bins = work->scene.previous_bins;
  float snap = work->scene.snap;
  bool textbook = !histeq->stretch && histeq->max_gain == 0 && histeq->in.full_range &&
      bins.origin == 0 && bins.width * 255 == enhance_plane_max (&histeq->in.planes[0]);

  if (!textbook)
    enhance_curve_adaptive (histeq, work, pixels);
  else if (histeq->global && histeq->clip_limit == 0)
    enhance_curve_textbook_global (work, pixels);
  else
    enhance_curve_textbook_clahe (histeq, work, pixels);

  if (snap < 1.0f)
    ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
      work->curve[k] = enhance_histeq_approach (histeq, snap,
          enhance_curve_previous (work->previous, previous_bins, bins, k), work->curve[k], 1.0f);
  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
    curve[k] = work->curve[k];
}

/* A tile is a corner of up to four cells. Corners past the last row and column get no weight. */
ENHANCE_INLINE void
enhance_curve_write_table (const EnhanceHisteq *histeq, const float *curve, int column, int row)
{
  float black = (float) enhance_picture_black (&histeq->in);
  float white = (float) enhance_picture_white (&histeq->in);
  float strength = histeq->strength;
  bool deep = enhance_histeq_is_deep (histeq);
  const int next_row = histeq->tiles_x * ENHANCE_HISTEQ_BINS, next_column = ENHANCE_HISTEQ_BINS;
  EnhanceDeepQuad *deep_quads = enhance_histeq_deep_quads (histeq, column, row);
  uint8_t (*quads)[4] = (uint8_t (*)[4]) enhance_histeq_quads (histeq, column, row);

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS) {
    float level = enhance_lerp (
        enhance_clampf ((float) k, black, white), enhance_lerp (black, white, curve[k]), strength);
    int value = enhance_round (deep ? curve[k] * ENHANCE_HISTEQ_DEEP_WHITE : level);

    for (int corner = 0; corner < 4; corner++) {
      int right = corner % 2, lower = corner / 2,
          index = k - right * next_column - lower * next_row;

      if (column >= right && row >= lower && deep)
        deep_quads[index].sides[right][lower] = (int16_t) value;
      else if (column >= right && row >= lower)
        quads[index][corner] = (uint8_t) value;
    }
  }
}

/* Every member must already see the input. */
ENHANCE_INLINE void
enhance_histeq_build_table (
    const EnhanceHisteq *histeq, EnhanceCurveWork *work, int column, int row)
{
  EnhanceRect tile = enhance_histeq_tile (histeq, column, row);
  ptrdiff_t first = enhance_histeq_first_knot (histeq, column, row);

  if (!histeq->frozen)
    enhance_curve_update (histeq, work, histeq->curves + first, tile.width * tile.height);
  enhance_curve_write_table (histeq, histeq->frozen ? work->previous : work->curve, column, row);
  if (histeq->report)
    ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
      histeq->histograms[first + k] = work->counts[k];
}

/* One team, after all tables are built. */
ENHANCE_INLINE void
enhance_histeq_write_report (const EnhanceHisteq *histeq)
{
  const EnhanceHisteqScene *scene = histeq->scene;
  EnhanceHisteqReport *report = histeq->report;
  float level = enhance_picture_level (&histeq->in);
  int nominal = enhance_picture_white (&histeq->in) - enhance_picture_black (&histeq->in);

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS) {
    uint32_t count = 0;

    for (int tile = 0; tile < histeq->tiles_x * histeq->tiles_y; tile++)
      count += histeq->histograms[tile * ENHANCE_HISTEQ_BINS + k];
    report->histogram[k] = count;
  }
  if (enhance_team_leads ()) {
    report->first_bin = (float) scene->bins.origin / level;
    report->bin_width = (float) scene->bins.width / level;
    report->low = scene->low / level;
    report->high = scene->high / level;
    report->noise = scene->noise / level;
    report->gain = (float) nominal / (scene->white - scene->black);
  }
}
