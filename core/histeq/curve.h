/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One block per tile turns its histogram into a curve, and the curve into a table. */
#pragma once

#include "core/histeq/map.h"
#include "core/histeq/outliers.h"
#include "core/histeq/textbook.h"

/* How many samples knot @k's bin has that count. Bars and white text are not the picture. */
ENHANCE_INLINE int
enhance_curve_count (const EnhanceHisteq *histeq, const EnhanceHisteqScene *scene,
    const EnhanceCurveWork *work, int k)
{
  bool clipped = (scene->inputs[k] == 0.0f) | (scene->inputs[k] == 1.0f);

  return histeq->stretch & clipped ? 0 : (int) work->counts[k];
}

/* What a tile's counts are shares of. A tile with little picture in it bends its curve little. */
ENHANCE_INLINE float
enhance_curve_total (
    const EnhanceHisteq *histeq, const EnhanceHisteqScene *scene, const EnhanceCurveWork *work)
{
  const EnhancePlane *luma = &histeq->in.planes[0];
  int tiles = histeq->tiles_x * histeq->tiles_y;
  uint32_t counted = 0;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    counted += (uint32_t) enhance_curve_count (histeq, scene, work, k);
  return enhance_maxf ((float) enhance_block_sum (counted),
      tiles > 1 ? (float) (luma->width * luma->height) / (float) (4 * tiles) : 1.0f);
}

/* Each segment rises by its share of the samples, but by at most clip_limit times the base curve's
 * rise. What is clipped is spread along the base curve. */
ENHANCE_INLINE void
enhance_curve_equalise (const EnhanceHisteq *histeq, const EnhanceHisteqScene *scene,
    EnhanceCurveWork *work, float total)
{
  float limit = histeq->clip_limit > 0 ? histeq->clip_limit : 1e12f;
  uint32_t kept = 0;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    int count = enhance_curve_count (histeq, scene, work, enhance_max (k - 1, 0)) +
        enhance_curve_count (histeq, scene, work, k);

    work->rises[k] = enhance_curve_fixed (
        enhance_minf ((float) count / (2.0f * total), limit * enhance_curve_rise (scene->base, k)));
    kept += work->rises[k];
  }
  float clipped = enhance_maxf (1.0f - (float) enhance_block_sum (kept) / ENHANCE_HISTEQ_WHOLE, 0);

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] += enhance_curve_fixed (clipped * enhance_curve_rise (scene->base, k));
}

/* The tile's histogram after the base curve, as a few bands with a share and a mean each. */
ENHANCE_INLINE void
enhance_curve_find_bands (const EnhanceHisteq *histeq, const EnhanceHisteqScene *scene,
    EnhanceCurveWork *work, float total)
{
  float scale = 65536.0f / total;

  ENHANCE_BLOCK_FOR (band, ENHANCE_HISTEQ_BANDS)
    work->band_shares[band] = work->band_moments[band] = 0;
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    int share = enhance_round ((float) enhance_curve_count (histeq, scene, work, k) * scale);
    int tone = (int) enhance_clampf (scene->base[k] * 16384.0f, 0.0f, 16383.0f);
    int band = tone / (16384 / ENHANCE_HISTEQ_BANDS);

    if (share) {
      enhance_block_add (&work->band_shares[band], (uint32_t) share);
      enhance_block_add (&work->band_moments[band], (uint32_t) (share * tone));
    }
  }
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (band, ENHANCE_HISTEQ_BANDS) {
    int share = (int) work->band_shares[band];

    work->shares[band] = (float) share / 65536.0f;
    work->means[band] =
        (float) (int) work->band_moments[band] / (16384.0f * (float) enhance_max (share, 1));
  }
  enhance_block_sync ();
}

/* Moves each tone away from the mean of the similar ones in its tile: Durand and Dorsey's bilateral
 * detail layer, worked out on the histogram. A surface keeps the brightness that the base curve
 * gave it, whatever lies beside it, so there are no halos. */
ENHANCE_INLINE void
enhance_curve_add_contrast (const EnhanceHisteq *histeq, const EnhanceHisteqScene *scene,
    EnhanceCurveWork *work, float total)
{
  const float per_reach = 1.0f / (ENHANCE_HISTEQ_BOOST_REACH * ENHANCE_HISTEQ_BOOST_REACH);

  enhance_curve_find_bands (histeq, scene, work, total);
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    float tone = scene->base[k], pull = 0.0f, weights = 0.0f;

    ENHANCE_UNROLL
    for (int band = 0; band < ENHANCE_HISTEQ_BANDS; band++) {
      float apart = tone - work->means[band];
      float nearness = enhance_maxf (1.0f - apart * apart * per_reach, 0.0f);
      float weight = work->shares[band] * nearness * nearness;

      pull += weight * apart;
      weights += weight;
    }
    /* Tones that the tile has little of move little. */
    work->curve[k] = tone + scene->boost[k] * 1.5f * pull / (weights + 0.5f);
  }
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] = enhance_curve_fixed (enhance_curve_rise (work->curve, k));
}

/* Whether the tile's curve is OpenCV's. That needs the whole tile, or the only one. */
ENHANCE_INLINE bool
enhance_curve_is_textbook (const EnhanceHisteq *histeq, EnhanceHisteqBins bins)
{
  const EnhancePlane *luma = &histeq->in.planes[0];
  bool whole = histeq->area.width == luma->width && histeq->area.height == luma->height;

  return !histeq->stretch && histeq->max_gain == 0 && histeq->in.full_range && bins.origin == 0 &&
      bins.width * 255 == enhance_plane_max (luma) &&
      (whole || histeq->tiles_x * histeq->tiles_y == 1);
}

/* Moves the curve of the frame before, which may have had other bins, towards the wanted one. */
ENHANCE_INLINE void
enhance_curve_smooth (
    const EnhanceHisteq *histeq, const EnhanceHisteqState *state, EnhanceCurveWork *work)
{
  EnhanceHisteqBins bins = state->bins, before = state->previous_bins;
  const float *previous = work->previous;

  if (!enhance_bins_equal (bins, before)) {
    ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
      work->spare[k] = enhance_bins_look_up (before, work->previous, enhance_bins_value (bins, k));
    previous = work->spare;
  }
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->curve[k] = enhance_histeq_approach (histeq, state, previous[k], work->curve[k], 1.0f);
}

ENHANCE_INLINE void
enhance_curve_update (const EnhanceHisteq *histeq, const EnhanceHisteqScene *scene,
    EnhanceCurveWork *work, int pixels)
{
  const EnhanceHisteqState *state = &scene->state;
  bool textbook = enhance_curve_is_textbook (histeq, state->bins);
  float total = textbook ? 0.0f : enhance_curve_total (histeq, scene, work);

  if (textbook && histeq->global && histeq->clip_limit == 0) {
    enhance_curve_textbook_global (work, pixels);
  } else if (textbook) {
    enhance_curve_textbook_clahe (histeq, work, pixels);
  } else {
    if (state->equalises)
      enhance_curve_equalise (histeq, scene, work, total);
    else
      enhance_curve_add_contrast (histeq, scene, work, total);
    if (histeq->stretch)
      enhance_curve_keep_detail (scene, work);
    if (state->steepest > 0)
      enhance_curve_cap_slope (scene, work);
    enhance_curve_integrate (work);
  }
  if (state->bins.tails)
    enhance_outliers_make_room (scene, work, total);
  if (state->snap < 1.0f)
    enhance_curve_smooth (histeq, state, work);
  if (state->bins.tails)
    enhance_outliers_fit (scene, work, total);
}

/* A tile is a corner of up to four cells. Corners past the last row and column get no weight. */
ENHANCE_INLINE void
enhance_curve_write_table (
    const EnhanceHisteq *histeq, EnhanceHisteqBins bins, const float *curve, int column, int row)
{
  float black = (float) enhance_picture_black (&histeq->in);
  float white = (float) enhance_picture_white (&histeq->in);
  float strength = histeq->strength;
  float deep_white = enhance_histeq_deep_white (histeq);
  bool deep = enhance_histeq_is_deep (histeq);
  bool superwhite = enhance_histeq_keeps_superwhite (histeq) && !bins.tails;
  const int next_row = histeq->tiles_x * ENHANCE_HISTEQ_BINS, next_column = ENHANCE_HISTEQ_BINS;
  EnhanceDeepQuad *deep_quads = enhance_histeq_deep_quads (histeq, column, row);
  uint8_t (*quads)[4] = (uint8_t (*)[4]) enhance_histeq_quads (histeq, column, row);

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    float over =
        superwhite ? enhance_maxf ((float) (bins.origin + k * bins.width) - white, 0.0f) : 0.0f;
    float level = over +
        enhance_lerp (enhance_clampf ((float) k, black, white),
            enhance_lerp (black, white, curve[k]), strength);
    int value = enhance_round (deep ? (curve[k] + over / (white - black)) * deep_white : level);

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

/* Every member must already see the input. @scene is the frame's, or a copy of it. */
ENHANCE_INLINE void
enhance_histeq_build_table (const EnhanceHisteq *histeq, const EnhanceHisteqScene *scene,
    EnhanceCurveWork *work, int column, int row)
{
  EnhanceRect tile = enhance_histeq_tile (histeq, column, row);
  ptrdiff_t first = enhance_histeq_first_knot (histeq, column, row);

  if (!histeq->frozen) {
    enhance_curve_update (histeq, scene, work, tile.width * tile.height);
    ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
      histeq->curves[first + k] = work->curve[k];
  }
  enhance_curve_write_table (
      histeq, scene->state.bins, histeq->frozen ? work->previous : work->curve, column, row);
  if (histeq->report)
    ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
      histeq->histograms[first + k] = work->counts[k];
}

/* One block, after all tables are built. The report's bins are even, so its ends take the tails. */
ENHANCE_INLINE void
enhance_histeq_write_report (const EnhanceHisteq *histeq)
{
  const EnhanceHisteqState *state = &histeq->scene->state;
  EnhanceHisteqReport *report = histeq->report;
  float level = enhance_picture_level (&histeq->in);
  uint32_t below = 0, above = 0;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    int past = enhance_bins_past_even (state->bins, k);
    uint32_t count = 0;

    for (int tile = 0; tile < histeq->tiles_x * histeq->tiles_y; tile++)
      count += histeq->histograms[tile * ENHANCE_HISTEQ_BINS + k];
    report->histogram[k] = past ? 0 : count;
    below += past < 0 ? count : 0;
    above += past > 0 ? count : 0;
  }
  below = enhance_block_sum (below);
  above = enhance_block_sum (above);
  if (!enhance_block_leads ())
    return;
  if (state->bins.tails) {
    report->histogram[0] = below;
    report->histogram[ENHANCE_HISTEQ_BINS - 1] = above;
  }
  report->first_bin = (float) state->bins.origin / level;
  report->bin_width = (float) state->bins.width / level;
  report->low = state->low / level;
  report->high = state->high / level;
  report->noise = state->noise / level;
  report->gain = state->gain;
}
