/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns the patches into a noise model. Detail only adds energy, so this takes low quantiles. */
#pragma once

#include "core/denoisepatch.h"
#include "core/team.h"

#define ENHANCE_NO_NOISE 1e-6f /* a variance that is safe to divide by */

/* Histograms of variances have 8 bins per octave. */
#define ENHANCE_BIN_GROUP 16
#define ENHANCE_VARIANCE_BINS (ENHANCE_BIN_GROUP * ENHANCE_BIN_GROUP)

#define ENHANCE_SETTLING_SECONDS 0.3f

#define ENHANCE_CUT_SHARE 0.6f /* of the patches that changed, which a cut surprises */

#define ENHANCE_SUSPICION 3.0f /* of a band whose patches differ too much */
#define ENHANCE_CHANCE 0.5f    /* over the root of their number: how much quantiles vary anyway */

/* How far the patches are believed. */
typedef struct {
  int reading;
  float edge_share; /* of the finest edge band in the curve, beside the diagonal one */
  float tone_slack; /* how much more noise a tone may have than a darker one and shot noise give */
  float tone_rise;  /* and how much more per step towards black, where gamma amplifies it */
  float unevenness; /* how much more a band's patches may differ than those of pure noise do */
  float first_rise; /* the most from the finest diagonal band to the finest edge band */
  float band_slack; /* how far a coarser band may pass what the finer ones imply */
} EnhanceTrust;

/* Without a past to cancel it, texture may be anywhere. Even texture such as gravel looks just like
 * blotchy noise then, so a first frame leaves that to the next, if that will have a past. */
ENHANCE_INLINE EnhanceTrust
enhance_trust (const EnhanceDenoiseFrame *frame, const EnhanceNoise *noise)
{
  EnhanceTrust with_past = { 1, 0.5f, 2, 1.6f, 1.7f, 12, 2 };
  EnhanceTrust without = { 0, 0.03f, 1.1f, 1.25f, 1,
    frame->temporal && !frame->has_past ? 1.0f : 6.0f, 1 };

  return frame->has_past && !noise->cut ? with_past : without;
}

/* The team's shared memory. */
typedef struct {
  EnhanceNoise noise; /* the working copy */

  /* A spare entry puts each row in another bank of a GPU's shared memory. */
  uint32_t histograms[ENHANCE_TONES][ENHANCE_VARIANCE_BINS + 1];
  uint32_t groups[ENHANCE_TONES][ENHANCE_BIN_GROUP + 1]; /* sums of bins, to search faster */
  uint32_t counts[ENHANCE_TONES];                        /* of each row */
  float quartiles[ENHANCE_TONES], floors[ENHANCE_TONES]; /* the quantiles 1/4 and 1/16 */

  float weights[ENHANCE_TONES][ENHANCE_TONES], shares[ENHANCE_TONES][ENHANCE_TONES];
  float ceilings[ENHANCE_TONES][ENHANCE_TONES];
  uint32_t tones[ENHANCE_TONES]; /* patches of each */
  float curve[ENHANCE_TONES];
} EnhanceNoiseCensus;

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

/* The patch's variances, or NULL if they are not noise. Noise never repeats itself, so what does is
 * an overlay. */
ENHANCE_INLINE const float *
enhance_patch_noise (const EnhancePatch *patch, const EnhanceTrust *trust)
{
  const EnhanceReading *reading = &patch->readings[trust->reading];

  return reading->even && patch->changed ? reading->bands : NULL;
}

ENHANCE_INLINE void
enhance_census_clear (EnhanceNoiseCensus *census, int rows)
{
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (i, rows * ENHANCE_VARIANCE_BINS)
    census->histograms[i / ENHANCE_VARIANCE_BINS][i % ENHANCE_VARIANCE_BINS] = 0;
  enhance_team_sync ();
}

/* @least is the variance of the first bin, and a power of 2. */
ENHANCE_INLINE void
enhance_census_add (EnhanceNoiseCensus *census, int row, float variance, float least)
{
  int bin = (enhance_float_bits (variance) - enhance_float_bits (least)) >> 20;

  enhance_team_add (&census->histograms[row][enhance_clamp (bin, 0, ENHANCE_VARIANCE_BINS - 1)], 1);
}

/* Which of a group of @counts holds @rank, given those @below, to which it adds the ones passed. */
ENHANCE_INLINE int
enhance_find_rank (const uint32_t *counts, uint32_t rank, uint32_t *below)
{
  uint32_t sum = *below;
  int found = 0;

  for (int i = 0; i < ENHANCE_BIN_GROUP - 1; i++) {
    sum += counts[i];
    found += sum <= rank;
    *below = sum <= rank ? sum : *below;
  }
  return found;
}

ENHANCE_INLINE void
enhance_census_find_quantiles (EnhanceNoiseCensus *census, int rows, float least)
{
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (task, rows * ENHANCE_BIN_GROUP) {
    int row = task % rows, group = task / rows;
    uint32_t sum = 0;

    for (int i = 0; i < ENHANCE_BIN_GROUP; i++)
      sum += census->histograms[row][group * ENHANCE_BIN_GROUP + i];
    census->groups[row][group] = sum;
  }
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (task, 2 * rows) {
    int row = task / 2;
    const uint32_t *histogram = census->histograms[row];
    uint32_t count = 0, below = 0;

    for (int i = 0; i < ENHANCE_BIN_GROUP; i++)
      count += census->groups[row][i];
    if (task % 2)
      census->counts[row] = count;

    float wanted = (float) count * (task % 2 ? 1.0f / 16 : 1.0f / 4);
    int bin =
        ENHANCE_BIN_GROUP * enhance_find_rank (census->groups[row], (uint32_t) wanted, &below);

    bin += enhance_find_rank (histogram + bin, (uint32_t) wanted, &below);

    float fraction = (wanted - (float) below) / (float) enhance_max ((int) histogram[bin], 1);

    (task % 2 ? census->floors : census->quartiles)[row] = enhance_bits_float (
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
ENHANCE_INLINE void
enhance_census_curve (EnhanceNoiseCensus *census, const EnhanceTrust *trust, uint32_t patches)
{
  ENHANCE_TEAM_FOR (pair, ENHANCE_TONES * ENHANCE_TONES) {
    int other = pair / ENHANCE_TONES, tone = pair % ENHANCE_TONES;
    float apart = (float) ((tone - other) * (tone - other)), variance = census->quartiles[other];
    float weight = (float) census->counts[other] / (1 + 4 * apart * apart * apart);
    bool caps = other > 0 && other < ENHANCE_TONES - 3 && census->counts[other] > 2 + patches / 50;

    census->weights[other][tone] = weight;
    census->shares[other][tone] = weight / variance;
    census->ceilings[other][tone] =
        caps ? variance * enhance_tone_ceiling (trust, tone, other) : INFINITY;
  }
  enhance_team_sync ();
  ENHANCE_TEAM_FOR (tone, ENHANCE_TONES) {
    float shares = 0, weights = 0, ceiling = INFINITY;

    for (int other = 0; other < ENHANCE_TONES; other++) {
      shares += census->shares[other][tone];
      weights += census->weights[other][tone];
      ceiling = enhance_minf (ceiling, census->ceilings[other][tone]);
    }
    /* The harmonic mean takes little notice of texture. */
    census->curve[tone] = enhance_minf (weights / shares, ceiling);
    census->tones[tone] = census->counts[tone];
  }
}

/* Leaves the curve in the census, and the quantiles of each band's multiple of it. */
ENHANCE_INLINE void
enhance_census_patches (
    EnhanceNoiseCensus *census, const EnhanceDenoiseFrame *frame, int c, uint32_t noisy)
{
  const EnhanceComponent *component = &frame->field.components[c];
  int count = component->patches_x * component->patches_y;
  float black = (float) enhance_picture_black (&frame->in);
  float tones_per_sample = census->noise.tones_per_sample;
  EnhanceTrust trust = enhance_trust (frame, &census->noise);
  float least = frame->in.planes[0].depth > 12 ? 1.0f / 16 : 1.0f / 256;

  enhance_census_clear (census, ENHANCE_TONES);
  ENHANCE_TEAM_FOR (i, count) {
    const EnhancePatch *patch = &component->patches[i];
    const float *bands = enhance_patch_noise (patch, &trust);
    int tone = enhance_tone (patch->brightness, black, tones_per_sample);

    if (bands)
      enhance_census_add (census, tone,
          bands[ENHANCE_DIAGONAL_1] + trust.edge_share * bands[ENHANCE_EDGE_1], least);
  }
  enhance_census_find_quantiles (census, ENHANCE_TONES, least);
  enhance_census_curve (census, &trust, noisy);

  enhance_census_clear (census, ENHANCE_BANDS);
  ENHANCE_TEAM_FOR (i, count) {
    const EnhancePatch *patch = &component->patches[i];
    const float *bands = enhance_patch_noise (patch, &trust);
    float unit = 1 / census->curve[enhance_tone (patch->brightness, black, tones_per_sample)];

    if (bands)
      for (int band = 0; band < ENHANCE_BANDS; band++)
        enhance_census_add (census, band, bands[band] * unit, 1.0f / 256);
  }
  enhance_census_find_quantiles (census, ENHANCE_BANDS, 1.0f / 256);
}

/* The patches of pure noise crowd together as the chi-squared law says. The further a band's
 * quantiles lie apart, the more texture there is, even in the lower one. */
ENHANCE_INLINE void
enhance_census_bands (const EnhanceNoiseCensus *census, float unevenness, float *shape)
{
  const float quartiles[ENHANCE_BANDS] = { 0.913f, 0.876f, 0.822f, 0.745f, 0.703f };
  const float floors[ENHANCE_BANDS] = { 0.816f, 0.745f, 0.649f, 0.525f, 0.464f };
  float chance = unevenness + ENHANCE_CHANCE / sqrtf ((float) census->counts[0]),
        spreads[ENHANCE_BANDS];

  for (int band = 0; band < ENHANCE_BANDS; band++) {
    shape[band] = census->quartiles[band] / quartiles[band];
    spreads[band] = enhance_maxf (shape[band] * floors[band] / census->floors[band] / chance, 1);
  }
  for (int band = 0; band < ENHANCE_BANDS; band++) {
    float spread = enhance_maxf (spreads[band], spreads[ENHANCE_DIAGONAL_1]);

    shape[band] /= spreads[band] * (1 + ENHANCE_SUSPICION * (spread * spread - 1));
  }
}

/* Cameras and codecs only ever weaken fine noise. If its edge band is n times its diagonal one, it
 * is about n times stronger a level up; much more than that is texture. */
ENHANCE_INLINE void
enhance_census_shape (const EnhanceNoiseCensus *census, EnhanceTrust trust, float *shape)
{
  float slack = trust.band_slack;

  enhance_census_bands (census, trust.unevenness, shape);

  float finest = shape[ENHANCE_DIAGONAL_1];
  float edge_1 = enhance_clampf (shape[ENHANCE_EDGE_1], finest, trust.first_rise * finest);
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
    const EnhanceNoiseCensus *census, uint32_t noisy)
{
  float shape[ENHANCE_BANDS], variance = 0;

  enhance_census_shape (census, enhance_trust (frame, noise), shape);

  float unit = enhance_shape_variance (shape), per_unit = 1 / unit;

  for (int tone = 0; tone < ENHANCE_TONES; tone++)
    variance += census->curve[tone] * (float) census->tones[tone];
  variance *= unit / (float) noisy;

  float rate = enhance_noise_rate (noise, variance, frame->elapsed), rest = 1 - rate;

  for (int tone = 0; tone < ENHANCE_TONES; tone++)
    noise->curve[tone] = rest * noise->curve[tone] + rate * census->curve[tone] * unit;
  for (int band = 0; band < ENHANCE_BANDS; band++)
    noise->shape[band] = rest * noise->shape[band] + rate * shape[band] * per_unit;
  noise->latest = variance;
  noise->variance = rest * noise->variance + rate * variance;
  noise->frames = enhance_min (noise->frames + 1, 1000);
  noise->confirmed = frame->has_past && !noise->cut;
}

/* White noise of one @variance, which the next measurement replaces outright. */
ENHANCE_INLINE void
enhance_noise_assume (EnhanceNoise *noise, float variance)
{
  noise->variance = enhance_maxf (variance, ENHANCE_NO_NOISE);
  noise->frames = 0;
  noise->confirmed = false;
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

    /* A clock may have been drawn on a repeat. But a clean, still picture looks the same, and
     * must not be stuck with what its first frame's texture suggested. */
    noise->repeated = count > 0 &&
        (changed == 0 || (8 * changed <= count && (noise->confirmed || !frame->has_past)));
    noise->cut = !noise->cut && (float) surprised > ENHANCE_CUT_SHARE * (float) changed &&
        4 * surprised > count;
    if (noise->cut)
      noise->frames = 0;
  }
}

ENHANCE_INLINE EnhanceScales
enhance_scales (const EnhanceNoise *noise, const EnhanceDenoiseTuning *tuning, float fall)
{
  float coarse = enhance_level_mean (noise->shape, 2) * tuning->caution;
  EnhanceScales scales = { 1 / (16 * enhance_level_mean (noise->shape, 0) * tuning->caution),
    1 / (16 * enhance_level_mean (noise->shape, 1) * tuning->caution), 16 / (9 * coarse),
    16 * 9 / coarse, noise->repeated && tuning->least_gain < 1 ? 0 : tuning->least_gain, fall,
    noise->repeated ? 0.0f : 1.0f };

  return scales;
}

/* Brings component @c's EnhanceNoise up to date, once every component's patches are judged. */
ENHANCE_INLINE void
enhance_noise_decide (const EnhanceDenoiseFrame *frame, int c, EnhanceNoiseCensus *census)
{
  const EnhanceComponent *component = &frame->field.components[c];
  EnhanceNoise *noise = &census->noise;
  int count = component->patches_x * component->patches_y;
  uint32_t noisy = 0;

  if (enhance_team_leads ()) {
    *noise = *component->noise;
    enhance_noise_set_range (noise, frame, c);
  }
  enhance_noise_notice_scene (noise, frame);
  enhance_team_sync ();

  EnhanceTrust trust = enhance_trust (frame, noise);

  ENHANCE_TEAM_FOR (i, count)
    noisy += enhance_patch_noise (&component->patches[i], &trust) != NULL;
  noisy = enhance_team_sum (noisy);

  /* Noise is all over a picture; what is only here and there is detail. */
  bool measures = frame->tuning[c].variance < 0 && 8 * (int) noisy > count;

  if (measures)
    enhance_census_patches (census, frame, c, noisy);
  if (!enhance_team_leads ())
    return;

  float before = noise->frames > 1 ? noise->variance : 0;

  if (measures)
    enhance_noise_follow (noise, frame, census, noisy);
  else if (frame->tuning[c].variance >= 0 || !noise->repeated)
    enhance_noise_assume (noise, frame->tuning[c].variance);
  noise->scales = enhance_scales (
      noise, &frame->tuning[c], measures ? enhance_maxf (before / noise->variance, 1) : 1);
  *component->noise = *noise;
  if (frame->report) {
    frame->report->sigma[c] = sqrtf (noise->variance) / enhance_picture_level (&frame->in);
    if (c == 0) {
      frame->report->colours = frame->in.colours;
      frame->report->cut = noise->cut;
    }
  }
}
