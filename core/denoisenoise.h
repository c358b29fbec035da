/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Measures the noise in a grid of patches.
 *
 * Detail only ever adds energy. So each patch gives the lesser of its own energy and that of its
 * residual, in which texture cancels, and the picture gives a low quantile of its patches. */
#pragma once

#include "core/denoise.h"
#include "core/team.h"

#define ENHANCE_PATCH_CELLS 16
#define ENHANCE_NO_NOISE 1e-6f /* a variance that is safe to divide by */

/* Histograms of variances have 8 bins per octave. */
#define ENHANCE_VARIANCE_BINS 256

#define ENHANCE_UNEVEN 6.0f /* quarters of a patch that differ by this factor are not just noise \
                             */
#define ENHANCE_SETTLING_SECONDS 0.3f

/* A patch is surprised if its residual keeps this share of its coarse energy, beyond that multiple
 * of the noise's. A cut is where most patches are. */
#define ENHANCE_SURPRISE_SHARE 0.25f
#define ENHANCE_SURPRISE_MARGIN 0.22f
#define ENHANCE_CUT_SHARE 0.6f

#define ENHANCE_MOST_RISE 6.0f /* from the finest diagonal band to the finest edge band */
#define ENHANCE_CHANCE 0.5f    /* over the root of their number: how much quantiles vary anyway */

/* How far the patches are believed. */
typedef struct {
  int reading;
  float edge_share; /* of the finest edge band in the curve, beside the diagonal one */
  float tone_slack; /* how much more noise a tone may have than a darker one and shot noise give */
  float tone_rise;  /* and how much more per step towards black, where gamma amplifies it */
  float suspicion;  /* of a band whose patches differ more than those of noise do */
  float band_slack; /* how far a band may pass what the finer ones imply */
} EnhanceTrust;

/* Without a past to cancel it, texture may be anywhere. */
ENHANCE_INLINE EnhanceTrust
enhance_trust (const EnhanceDenoiseFrame *frame, const EnhanceNoise *noise)
{
  EnhanceTrust with_past = { 1, 0.5f, 2, 1.6f, 0.3f, 2 }, without = { 0, 0.03f, 1.1f, 1.25f, 3, 1 };

  return frame->has_past && !noise->cut ? with_past : without;
}

/* The cells of a patch, in reading order. Without a past, they have no residual or doubt. */
typedef struct {
  EnhanceSpectrum own[ENHANCE_PATCH_CELLS], residual[ENHANCE_PATCH_CELLS];
  float doubt[ENHANCE_PATCH_CELLS], brightness[ENHANCE_PATCH_CELLS];
} EnhancePatchCells;

/* The team's shared memory. Rows are padded so that they start in different banks. */
typedef struct {
  uint32_t histograms[ENHANCE_TONES][ENHANCE_VARIANCE_BINS + 1];
  uint32_t counts[ENHANCE_TONES];                        /* of each row */
  float quartiles[ENHANCE_TONES], floors[ENHANCE_TONES]; /* the quantiles 1/4 and 1/16 */
  uint32_t tones[ENHANCE_TONES];                         /* patches of each */
  float curve[ENHANCE_TONES];
} EnhanceSurvey;

/* The first cell of patch @index of @patches, spread over @samples. */
ENHANCE_INLINE int
enhance_patch_cell (int index, int patches, int samples)
{
  return (2 * index + 1) * (samples / ENHANCE_PATCH) / (2 * patches) *
      (ENHANCE_PATCH / ENHANCE_CELL);
}

/* The frame's luma over cell (@x, @y) of component @c. */
ENHANCE_INLINE float
enhance_cell_brightness (const EnhanceField *field, int c, int x, int y)
{
  const EnhanceComponent *luma = &field->components[0], *own = &field->components[c];

  if (c == 0)
    return enhance_sheet_row (&luma->now[2], y)[x];
  return enhance_sheet_row (&luma->now[3], y << own->sub_y >> 1)[x << own->sub_x >> 1];
}

ENHANCE_INLINE int
enhance_tone (float brightness, float black, float tones_per_sample)
{
  return enhance_clamp (
      enhance_nearest ((brightness - black) * tones_per_sample), 0, ENHANCE_TONES - 1);
}

/* The noise curve at @brightness. */
ENHANCE_INLINE float
enhance_noise_at (const EnhanceNoise *noise, float black, float brightness)
{
  float tone =
      enhance_clampf ((brightness - black) * noise->tones_per_sample, 0, ENHANCE_TONES - 1.001f);
  int below = (int) tone;

  return enhance_lerp (noise->curve[below], noise->curve[below + 1], tone - (float) below);
}

typedef struct {
  float bands[ENHANCE_BANDS];
  float quarters[4]; /* the first level's energy in each */
  float mean, power; /* of the cells' means, and of their squares about that mean */
} EnhancePatchSpectrum;

ENHANCE_INLINE EnhancePatchSpectrum
enhance_patch_spectrum (const EnhanceSpectrum *cells)
{
  EnhancePatchSpectrum patch = { { 0 }, { 0 }, 0, 0 };
  float sums[4];

  ENHANCE_UNROLL
  for (int quarter = 0; quarter < 4; quarter++) {
    float means[4];

    ENHANCE_UNROLL
    for (int i = 0; i < 4; i++) {
      const EnhanceSpectrum *cell = &cells[quarter / 2 * 8 + quarter % 2 * 2 + i / 2 * 4 + i % 2];

      for (int band = 0; band < ENHANCE_LEVEL_3; band++)
        patch.bands[band] += cell->bands[band] / ENHANCE_PATCH_CELLS;
      patch.quarters[quarter] += enhance_level_mean (cell->bands, 0);
      means[i] = cell->mean;
    }

    EnhanceHaar haar = enhance_haar (means[0], means[1], means[2], means[3]);

    patch.bands[ENHANCE_LEVEL_3] +=
        (enhance_edge_energy (haar) + haar.diagonal * haar.diagonal) * (1.0f / 3);
    sums[quarter] = haar.sum;
  }

  EnhanceHaar haar = enhance_haar (sums[0], sums[1], sums[2], sums[3]);

  patch.mean = haar.sum / 16;
  patch.power = (enhance_edge_energy (haar) + haar.diagonal * haar.diagonal) / 256 +
      patch.bands[ENHANCE_LEVEL_3] * (3.0f / 64);
  return patch;
}

/* Fills in all but the spectra for cell @i of the patch whose first is (@x, @y). */
ENHANCE_INLINE void
enhance_patch_look_up (
    const EnhanceDenoiseFrame *frame, int c, int x, int y, int i, EnhancePatchCells *cells)
{
  const EnhanceComponent *component = &frame->field.components[c];

  x += i % 4;
  y += i / 4;
  cells->brightness[i] = enhance_cell_brightness (&frame->field, c, x, y);
  cells->doubt[i] = enhance_from_brief (component->cells.doubt[y * component->doubt.stride + x]);
}

ENHANCE_INLINE EnhanceReading
enhance_patch_reading (const EnhancePatchSpectrum *patch)
{
  float least = patch->quarters[0], most = patch->quarters[0];
  EnhanceReading reading = { { 0 }, false };

  for (int i = 1; i < 4; i++) {
    least = enhance_minf (least, patch->quarters[i]);
    most = enhance_maxf (most, patch->quarters[i]);
  }
  for (int band = 0; band < ENHANCE_BANDS; band++)
    reading.bands[band] = patch->bands[band];
  reading.even = most < ENHANCE_UNEVEN * least;
  return reading;
}

/* The share of the residual's noise that is the frame's. What comes from beyond the edge has a
 * doubt above 1, but may have no noise at all. */
ENHANCE_INLINE float
enhance_patch_share (const EnhancePatchCells *cells)
{
  float doubt = 0;

  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    doubt += cells->doubt[i] < 2 ? cells->doubt[i] : 0;
  return 1 / (1 + doubt / ENHANCE_PATCH_CELLS);
}

/* The noise may have grown since it was last measured, so the patch's own also counts. */
ENHANCE_INLINE bool
enhance_patch_is_surprised (const EnhanceNoise *noise, const EnhancePatchSpectrum *own,
    const EnhancePatchSpectrum *residual)
{
  float variance = enhance_maxf (
      noise->variance * noise->shape[ENHANCE_LEVEL_3], own->bands[ENHANCE_DIAGONAL_2]);

  return residual->power + residual->mean * residual->mean >
      ENHANCE_SURPRISE_SHARE * own->power + ENHANCE_SURPRISE_MARGIN * variance + 1;
}

ENHANCE_INLINE void
enhance_patch_judge (
    const EnhanceDenoiseFrame *frame, int c, const EnhancePatchCells *cells, int index)
{
  const EnhanceComponent *component = &frame->field.components[c];
  EnhancePatchSpectrum own = enhance_patch_spectrum (cells->own);
  EnhancePatch patch = { { enhance_patch_reading (&own) }, 0,
    own.mean + own.bands[ENHANCE_EDGE_1] };

  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    patch.brightness += cells->brightness[i] / ENHANCE_PATCH_CELLS;
  patch.changed = frame->restart || patch.fingerprint != component->patches[index].fingerprint;
  if (frame->has_past) {
    EnhancePatchSpectrum residual = enhance_patch_spectrum (cells->residual);
    float share = enhance_patch_share (cells);

    patch.surprised = enhance_patch_is_surprised (component->noise, &own, &residual);
    for (int band = 0; band < ENHANCE_BANDS; band++)
      own.bands[band] = enhance_minf (own.bands[band], residual.bands[band] * share);
    for (int i = 0; i < 4; i++)
      own.quarters[i] = enhance_minf (own.quarters[i], residual.quarters[i] * share);
    patch.readings[1] = enhance_patch_reading (&own);
  }
  component->patches[index] = patch;
}

/* The patch's variances, or NULL if they are not noise. Noise never repeats itself, so what does is
 * an overlay. */
ENHANCE_INLINE const float *
enhance_patch_noise (const EnhancePatch *patch, const EnhanceTrust *trust)
{
  const EnhanceReading *reading = &patch->readings[trust->reading];

  return reading->even && patch->changed ? reading->bands : NULL;
}

ENHANCE_INLINE void
enhance_survey_clear (EnhanceSurvey *survey, int rows)
{
  enhance_team_sync ();
  for (int row = 0; row < rows; row++)
    ENHANCE_TEAM_FOR (bin, ENHANCE_VARIANCE_BINS)
      survey->histograms[row][bin] = 0;
  ENHANCE_TEAM_FOR (row, rows)
    survey->counts[row] = 0;
  enhance_team_sync ();
}

/* @least is the variance of the first bin, and a power of 2. */
ENHANCE_INLINE void
enhance_survey_add (EnhanceSurvey *survey, int row, float variance, float least)
{
  int bin = (enhance_float_bits (variance) - enhance_float_bits (least)) >> 20;

  enhance_team_add (&survey->histograms[row][enhance_clamp (bin, 0, ENHANCE_VARIANCE_BINS - 1)], 1);
}

ENHANCE_INLINE void
enhance_survey_find_quantiles (EnhanceSurvey *survey, int rows, float least)
{
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (task, 2 * rows) {
    int row = task / 2;
    const uint32_t *histogram = survey->histograms[row];
    float wanted = (float) survey->counts[row] * (task % 2 ? 1.0f / 16 : 1.0f / 4);
    uint32_t rank = (uint32_t) wanted, sum = 0, below = 0;
    int bin = 0;

    for (int i = 0; i < ENHANCE_VARIANCE_BINS - 1; i++) {
      sum += histogram[i];
      bin += sum <= rank;
      below = sum <= rank ? sum : below;
    }

    float fraction = (wanted - (float) below) / (float) enhance_max ((int) histogram[bin], 1);

    (task % 2 ? survey->floors : survey->quartiles)[row] = enhance_bits_float (
        enhance_float_bits (least) + (bin << 20) + (int) (fraction * (1 << 20)));
  }
  enhance_team_sync ();
}

/* The most noise that @tone can have if @other has 1. */
ENHANCE_INLINE float
enhance_tone_ceiling (const EnhanceTrust *trust, int tone, int other)
{
  float ceiling = trust->tone_slack;

  if (tone > other)
    return ceiling * ((float) tone + 0.25f) / ((float) other + 0.25f);
  for (int step = tone; step < other; step++)
    ceiling *= trust->tone_rise;
  return ceiling;
}

/* A tone with few patches leans on those near it, and one with nothing but texture is capped by the
 * others. Black and the highlights cap nothing: clipping and a camera's knee hide their noise. */
ENHANCE_INLINE float
enhance_survey_tone (
    const EnhanceSurvey *survey, const EnhanceTrust *trust, int tone, uint32_t patches)
{
  float sum = 0, weights = 0, ceiling = INFINITY;

  for (int other = 0; other < ENHANCE_TONES; other++) {
    float apart = (float) ((tone - other) * (tone - other));
    float weight = (float) survey->counts[other] / (1 + 4 * apart * apart * apart);

    /* The harmonic mean takes little notice of texture. */
    sum += weight / survey->quartiles[other];
    weights += weight;
    if (other > 0 && other < ENHANCE_TONES - 3 && survey->counts[other] > 2 + patches / 50)
      ceiling = enhance_minf (
          ceiling, survey->quartiles[other] * enhance_tone_ceiling (trust, tone, other));
  }
  return enhance_minf (weights / sum, ceiling);
}

/* Leaves the curve in the survey, and the quantiles of each band's multiple of it. */
ENHANCE_INLINE void
enhance_survey_patches (
    EnhanceSurvey *survey, const EnhanceDenoiseFrame *frame, int c, uint32_t noisy)
{
  const EnhanceComponent *component = &frame->field.components[c];
  int count = component->patches_x * component->patches_y;
  float black = (float) enhance_picture_black (&frame->in);
  float tones_per_sample = component->noise->tones_per_sample;
  EnhanceTrust trust = enhance_trust (frame, component->noise);
  float least = frame->in.planes[0].depth > 12 ? 1.0f / 16 : 1.0f / 256;

  enhance_survey_clear (survey, ENHANCE_TONES);
  ENHANCE_TEAM_FOR (i, count) {
    const EnhancePatch *patch = &component->patches[i];
    const float *bands = enhance_patch_noise (patch, &trust);
    int tone = enhance_tone (patch->brightness, black, tones_per_sample);

    if (bands) {
      enhance_survey_add (survey, tone,
          bands[ENHANCE_DIAGONAL_1] + trust.edge_share * bands[ENHANCE_EDGE_1], least);
      enhance_team_add (&survey->counts[tone], 1);
    }
  }
  enhance_survey_find_quantiles (survey, ENHANCE_TONES, least);
  ENHANCE_TEAM_FOR (tone, ENHANCE_TONES) {
    survey->curve[tone] = enhance_survey_tone (survey, &trust, tone, noisy);
    survey->tones[tone] = survey->counts[tone];
  }

  enhance_survey_clear (survey, ENHANCE_BANDS);
  ENHANCE_TEAM_FOR (i, count) {
    const EnhancePatch *patch = &component->patches[i];
    const float *bands = enhance_patch_noise (patch, &trust);
    float unit = 1 / survey->curve[enhance_tone (patch->brightness, black, tones_per_sample)];

    if (bands)
      for (int band = 0; band < ENHANCE_BANDS; band++)
        enhance_survey_add (survey, band, bands[band] * unit, 1.0f / 256);
  }
  ENHANCE_TEAM_FOR (band, ENHANCE_BANDS)
    survey->counts[band] = noisy;
  enhance_survey_find_quantiles (survey, ENHANCE_BANDS, 1.0f / 256);
}

/* The patches of pure noise crowd together as the chi-squared law says. The further a band's
 * quantiles lie apart, the more texture there is, even in the lower one. */
ENHANCE_INLINE void
enhance_survey_bands (const EnhanceSurvey *survey, float suspicion, float *shape)
{
  const float quartiles[ENHANCE_BANDS] = { 0.913f, 0.876f, 0.822f, 0.745f, 0.703f };
  const float floors[ENHANCE_BANDS] = { 0.816f, 0.745f, 0.649f, 0.525f, 0.464f };
  float chance = 1 + ENHANCE_CHANCE / sqrtf ((float) survey->counts[0]), spreads[ENHANCE_BANDS];

  for (int band = 0; band < ENHANCE_BANDS; band++) {
    shape[band] = survey->quartiles[band] / quartiles[band];
    spreads[band] = enhance_maxf (shape[band] * floors[band] / survey->floors[band] / chance, 1);
  }
  for (int band = 0; band < ENHANCE_BANDS; band++) {
    float spread = enhance_maxf (spreads[band], spreads[ENHANCE_DIAGONAL_1]);

    shape[band] /= spreads[band] * (1 + suspicion * (spread * spread - 1));
  }
}

/* Cameras and codecs only ever weaken fine noise. If its edge band is n times its diagonal one, it
 * is about n times stronger a level up; much more than that is texture. */
ENHANCE_INLINE void
enhance_survey_shape (const EnhanceSurvey *survey, EnhanceTrust trust, float *shape)
{
  float slack = trust.band_slack;

  enhance_survey_bands (survey, trust.suspicion, shape);

  float finest = shape[ENHANCE_DIAGONAL_1];
  float edge_1 = enhance_clampf (shape[ENHANCE_EDGE_1], finest, slack * ENHANCE_MOST_RISE * finest);
  float edge_2 = enhance_clampf (shape[ENHANCE_EDGE_2], edge_1, slack * edge_1 * edge_1 / finest);
  float diagonal_2 = enhance_clampf (shape[ENHANCE_DIAGONAL_2], edge_1, edge_2);

  shape[ENHANCE_EDGE_1] = edge_1;
  shape[ENHANCE_EDGE_2] = edge_2;
  shape[ENHANCE_DIAGONAL_2] = diagonal_2;
  shape[ENHANCE_LEVEL_3] =
      enhance_clampf (shape[ENHANCE_LEVEL_3], diagonal_2, slack * edge_2 * edge_2 / diagonal_2);
}

/* Of one sample, as a multiple of the curve. */
ENHANCE_INLINE float
enhance_shape_variance (const float *shape)
{
  return (12 * enhance_level_mean (shape, 0) + 3 * enhance_level_mean (shape, 1) +
             enhance_level_mean (shape, 2)) /
      16;
}

/* How far the estimate moves to a new measurement: slowly while that only jitters, and at once when
 * the camera's gain changes. One frame alone cannot pull it far down; it may be a near repeat. */
ENHANCE_INLINE float
enhance_noise_rate (const EnhanceNoise *noise, float variance, float elapsed)
{
  float change = variance > noise->variance
      ? variance / noise->variance
      : noise->variance / enhance_maxf (variance, noise->latest);
  float steady = elapsed / (elapsed + ENHANCE_SETTLING_SECONDS);

  if (noise->frames == 0)
    return 1;
  if (4 * variance < noise->variance && 4 * variance < noise->latest && noise->frames > 1)
    return 0;
  return enhance_clampf (2 * (change - 1.15f), enhance_maxf (steady, 1 / (float) noise->frames), 1);
}

ENHANCE_INLINE void
enhance_noise_follow (EnhanceNoise *noise, const EnhanceDenoiseFrame *frame,
    const EnhanceSurvey *survey, uint32_t noisy)
{
  float shape[ENHANCE_BANDS], variance = 0;

  enhance_survey_shape (survey, enhance_trust (frame, noise), shape);

  float unit = enhance_shape_variance (shape);

  for (int tone = 0; tone < ENHANCE_TONES; tone++)
    variance += survey->curve[tone] * (float) survey->tones[tone];
  variance *= unit / (float) noisy;

  float rate = enhance_noise_rate (noise, variance, frame->elapsed), rest = 1 - rate;

  for (int tone = 0; tone < ENHANCE_TONES; tone++)
    noise->curve[tone] = rest * noise->curve[tone] + rate * survey->curve[tone] * unit;
  for (int band = 0; band < ENHANCE_BANDS; band++)
    noise->shape[band] = rest * noise->shape[band] + rate * shape[band] / unit;
  noise->latest = variance;
  variance = rest * noise->variance + rate * variance;
  noise->fall = noise->frames > 1 ? enhance_maxf (noise->variance / variance, 1) : 1;
  noise->variance = variance;
  noise->frames = enhance_min (noise->frames + 1, 1000);
}

/* White noise of one @variance, which the next measurement replaces outright. */
ENHANCE_INLINE void
enhance_noise_assume (EnhanceNoise *noise, float variance)
{
  noise->variance = enhance_maxf (variance, ENHANCE_NO_NOISE);
  noise->frames = 0;
  for (int tone = 0; tone < ENHANCE_TONES; tone++)
    noise->curve[tone] = noise->variance;
  for (int band = 0; band < ENHANCE_BANDS; band++)
    noise->shape[band] = 1;
}

/* The output may leave the nominal range only as far as the input does. GRAY16 may hold fewer bits
 * than its word, so there white is the top of the fewest bits that have held every sample. */
ENHANCE_INLINE void
enhance_noise_set_range (EnhanceNoise *noise, const EnhanceDenoiseFrame *frame, int c)
{
  const EnhancePicture *picture = &frame->in;
  int max = enhance_plane_max (&picture->planes[c]), black = enhance_picture_black (picture);
  int white = enhance_picture_white (picture), top = white;

  if (picture->colours == 1 && picture->full_range) {
    white = frame->restart ? 255 : noise->white;
    while (white < noise->peak)
      white = 2 * white + 1;
    top = white;
  } else if (c > 0 && !picture->rgb && !picture->full_range) {
    top = 15 * black;
  }
  if (frame->restart || white != noise->white)
    noise->frames = 0;
  noise->white = white;
  noise->tones_per_sample = (ENHANCE_TONES - 1) / (float) (white - black);
  noise->low = (float) enhance_min (black, max - noise->darkness);
  noise->high = (float) enhance_max (top, noise->peak);
  noise->darkness = noise->peak = 0;
}

/* Luma speaks for all components. Coarse noise that is not yet known looks like a cut, so the frame
 * after one never is: it lets that noise be measured. */
ENHANCE_INLINE void
enhance_noise_notice_scene (EnhanceNoise *noise, const EnhanceDenoiseFrame *frame)
{
  const EnhanceComponent *luma = &frame->field.components[0];
  int count = luma->patches_x * luma->patches_y;
  uint32_t both = 0;

  ENHANCE_TEAM_FOR (i, count)
    both += luma->patches[i].changed ? 1 + ((uint32_t) luma->patches[i].surprised << 16) : 0;
  both = enhance_team_sum (both);

  if (enhance_team_leads ()) {
    int changed = (int) (both & 0xffff), surprised = (int) (both >> 16);

    noise->repeated = count > 0 && changed == 0;
    noise->cut = !noise->cut && (float) surprised > ENHANCE_CUT_SHARE * (float) changed &&
        4 * surprised > count;
    if (noise->cut)
      noise->frames = 0;
  }
}

/* Brings component @c's EnhanceNoise up to date, once every component's patches are judged. */
ENHANCE_INLINE void
enhance_noise_decide (const EnhanceDenoiseFrame *frame, int c, EnhanceSurvey *survey)
{
  const EnhanceComponent *component = &frame->field.components[c];
  EnhanceNoise *noise = component->noise;
  int count = component->patches_x * component->patches_y;
  uint32_t noisy = 0;

  if (enhance_team_leads ())
    enhance_noise_set_range (noise, frame, c);
  enhance_noise_notice_scene (noise, frame);
  enhance_team_sync ();

  EnhanceTrust trust = enhance_trust (frame, noise);

  ENHANCE_TEAM_FOR (i, count)
    noisy += enhance_patch_noise (&component->patches[i], &trust) != NULL;
  noisy = enhance_team_sum (noisy);

  /* Noise is all over a picture; what is only here and there is detail. */
  bool measures = frame->tuning[c].variance < 0 && 8 * (int) noisy > count;

  if (measures)
    enhance_survey_patches (survey, frame, c, noisy);
  if (!enhance_team_leads ())
    return;
  noise->fall = 1;
  if (measures)
    enhance_noise_follow (noise, frame, survey, noisy);
  else if (frame->tuning[c].variance >= 0 || !noise->repeated)
    enhance_noise_assume (noise, frame->tuning[c].variance);
  if (frame->report) {
    frame->report->sigma[c] = sqrtf (noise->variance) / enhance_picture_level (&frame->in);
    if (c == 0) {
      frame->report->colours = frame->in.colours;
      frame->report->cut = noise->cut;
    }
  }
}
