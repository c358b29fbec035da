/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns the patches into a noise model. Detail only adds energy, so this takes low quantiles. */
#pragma once

#include "core/analysis/depth.h"
#include "core/analysis/patch.h"
#include "core/analysis/quantiles.h"

#define ENHANCE_NO_NOISE 1e-6f /* a variance that is safe to divide by */

/* Without a past to cancel it, texture may be anywhere. Even texture such as gravel looks just like
 * blotchy noise then, so a first frame leaves that to the next, if that will have a past. */
ENHANCE_INLINE EnhanceTrust
enhance_trust (const EnhanceNoiseMeter *meter, const EnhanceNoise *noise)
{
  EnhanceTrust with_past = ENHANCE_TRUST_WITH_PAST, alone = ENHANCE_TRUST_ALONE;

  if (meter->expects_past && !meter->has_past)
    alone.first_rise = 1;
  return meter->has_past && !noise->cut ? with_past : alone;
}

/* The block's shared memory. */
typedef struct {
  EnhanceNoise noise; /* the working copy */
  EnhanceQuantiles found;
  float weights[ENHANCE_TONES][ENHANCE_TONES], shares[ENHANCE_TONES][ENHANCE_TONES];
  float ceilings[ENHANCE_TONES][ENHANCE_TONES];
  uint32_t tones[ENHANCE_TONES]; /* patches of each */
  float curve[ENHANCE_TONES];
} EnhanceNoiseWork;

ENHANCE_INLINE int
enhance_tone (float brightness, float black, float tones_per_sample)
{
  return enhance_clamp (
      enhance_nearest ((brightness - black) * tones_per_sample), 0, ENHANCE_TONES - 1);
}

/* The patch's variances, or NULL if they are not noise. Noise never repeats itself, so what does is
 * an overlay. */
ENHANCE_INLINE const float *
enhance_patch_noise (const EnhancePatch *patch, const EnhanceTrust *trust)
{
  const EnhanceReading *reading = &patch->readings[trust->reading];

  return reading->even && patch->changed ? reading->bands : NULL;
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
enhance_noise_find_curve (EnhanceNoiseWork *work, const EnhanceTrust *trust, uint32_t patches)
{
  ENHANCE_BLOCK_FOR (pair, ENHANCE_TONES * ENHANCE_TONES) {
    int other = pair / ENHANCE_TONES, tone = pair % ENHANCE_TONES;
    float apart = (float) ((tone - other) * (tone - other)),
          variance = work->found.quartiles[other];
    float weight = (float) work->found.counts[other] / (1 + 4 * apart * apart * apart);
    bool caps =
        other > 0 && other < ENHANCE_TONES - 3 && work->found.counts[other] > 2 + patches / 50;

    work->weights[other][tone] = weight;
    work->shares[other][tone] = weight / variance;
    work->ceilings[other][tone] =
        caps ? variance * enhance_tone_ceiling (trust, tone, other) : INFINITY;
  }
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (tone, ENHANCE_TONES) {
    float shares = 0, weights = 0, ceiling = INFINITY;

    for (int other = 0; other < ENHANCE_TONES; other++) {
      shares += work->shares[other][tone];
      weights += work->weights[other][tone];
      ceiling = enhance_minf (ceiling, work->ceilings[other][tone]);
    }
    /* The harmonic mean takes little notice of texture. */
    work->curve[tone] = enhance_minf (weights / shares, ceiling);
    work->tones[tone] = work->found.counts[tone];
  }
}

/* Leaves the curve in the work, and the quantiles of each band's multiple of it. */
ENHANCE_INLINE void
enhance_noise_count_patches (
    EnhanceNoiseWork *work, const EnhanceNoiseMeter *meter, int c, uint32_t noisy)
{
  const EnhanceMeteredComponent *component = &meter->components[c];
  int count = component->patches_x * component->patches_y;
  float black = (float) enhance_picture_black (&meter->pyramids.picture);
  float tones_per_sample = work->noise.tones_per_sample;
  EnhanceTrust trust = enhance_trust (meter, &work->noise);
  float least = meter->pyramids.picture.planes[0].depth > 12 ? 1.0f / 16 : 1.0f / 256;

  enhance_histograms_clear (&work->found, ENHANCE_TONES);
  ENHANCE_BLOCK_FOR (i, count) {
    const EnhancePatch *patch = &component->patches[i];
    const float *bands = enhance_patch_noise (patch, &trust);
    int tone = enhance_tone (patch->brightness, black, tones_per_sample);

    if (bands)
      enhance_histograms_add (&work->found, tone,
          bands[ENHANCE_DIAGONAL_1] + trust.edge_share * bands[ENHANCE_EDGE_1], least);
  }
  enhance_histograms_find_quantiles (&work->found, ENHANCE_TONES, least);
  enhance_noise_find_curve (work, &trust, noisy);

  enhance_histograms_clear (&work->found, ENHANCE_BANDS);
  ENHANCE_BLOCK_FOR (i, count) {
    const EnhancePatch *patch = &component->patches[i];
    const float *bands = enhance_patch_noise (patch, &trust);
    float unit = 1 / work->curve[enhance_tone (patch->brightness, black, tones_per_sample)];

    if (bands)
      for (int band = 0; band < ENHANCE_BANDS; band++)
        enhance_histograms_add (&work->found, band, bands[band] * unit, 1.0f / 256);
  }
  enhance_histograms_find_quantiles (&work->found, ENHANCE_BANDS, 1.0f / 256);
}

/* The patches of pure noise crowd together as the chi-squared law says. The further a band's
 * quantiles lie apart, the more texture there is, even in the lower one. */
ENHANCE_INLINE void
enhance_noise_find_bands (const EnhanceNoiseWork *work, float unevenness, float *shape)
{
  const float quartiles[ENHANCE_BANDS] = { 0.913f, 0.876f, 0.822f, 0.745f, 0.703f };
  const float floors[ENHANCE_BANDS] = { 0.816f, 0.745f, 0.649f, 0.525f, 0.464f };
  float chance = unevenness + ENHANCE_CHANCE / sqrtf ((float) work->found.counts[0]),
        spreads[ENHANCE_BANDS];

  for (int band = 0; band < ENHANCE_BANDS; band++) {
    shape[band] = work->found.quartiles[band] / quartiles[band];
    spreads[band] =
        enhance_maxf (shape[band] * floors[band] / work->found.floors[band] / chance, 1);
  }
  for (int band = 0; band < ENHANCE_BANDS; band++) {
    float spread = enhance_maxf (spreads[band], spreads[ENHANCE_DIAGONAL_1]);

    shape[band] /= spreads[band] * (1 + ENHANCE_SUSPICION * (spread * spread - 1));
  }
}

/* Cameras and codecs only ever weaken fine noise. If its edge band is n times its diagonal one, it
 * is about n times stronger a level up; much more than that is texture. */
ENHANCE_INLINE void
enhance_noise_find_shape (const EnhanceNoiseWork *work, EnhanceTrust trust, float *shape)
{
  float slack = trust.band_slack;

  enhance_noise_find_bands (work, trust.unevenness, shape);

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
enhance_noise_follow (EnhanceNoise *noise, const EnhanceNoiseMeter *meter,
    const EnhanceNoiseWork *work, uint32_t noisy)
{
  float shape[ENHANCE_BANDS], variance = 0;

  enhance_noise_find_shape (work, enhance_trust (meter, noise), shape);

  float unit = enhance_shape_variance (shape), per_unit = 1 / unit;

  for (int tone = 0; tone < ENHANCE_TONES; tone++)
    variance += work->curve[tone] * (float) work->tones[tone];
  variance *= unit / (float) noisy;

  float rate = enhance_noise_rate (noise, variance, meter->elapsed), rest = 1 - rate;

  for (int tone = 0; tone < ENHANCE_TONES; tone++)
    noise->curve[tone] = rest * noise->curve[tone] + rate * work->curve[tone] * unit;
  for (int band = 0; band < ENHANCE_BANDS; band++)
    noise->shape[band] = rest * noise->shape[band] + rate * shape[band] * per_unit;
  noise->latest = variance;
  noise->variance = rest * noise->variance + rate * variance;
  noise->frames = enhance_min (noise->frames + 1, 1000);
  noise->confirmed = meter->has_past && !noise->cut;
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

/* Lays the tones out from black to white. An estimate for other tones is dropped. */
ENHANCE_INLINE void
enhance_noise_set_white (EnhanceNoise *noise, const EnhanceNoiseMeter *meter, int white)
{
  if (meter->restart || white != noise->white)
    noise->frames = 0;
  noise->white = white;
  noise->tones_per_sample =
      (ENHANCE_TONES - 1) / (float) (white - enhance_picture_black (&meter->pyramids.picture));
}

/* Luma speaks for all components. Coarse noise that is not yet known looks like a cut, so the frame
 * after one never is: it lets that noise be measured. */
ENHANCE_INLINE void
enhance_noise_notice_scene (EnhanceNoise *noise, const EnhanceNoiseMeter *meter)
{
  const EnhanceMeteredComponent *luma = &meter->components[0];
  int count = luma->patches_x * luma->patches_y;
  EnhanceCutVotes votes = {};

  ENHANCE_BLOCK_FOR (i, count)
    enhance_cut_vote (&votes, luma->patches[i].changed, luma->patches[i].surprise);

  EnhanceCut cut = enhance_cut_count (enhance_block_sum (votes.counts), 0, count);

  if (enhance_block_leads ()) {
    /* A clock may have been drawn on a repeat. But a clean, still picture looks the same, and
     * must not be stuck with what its first frame's texture suggested. */
    noise->repeated = count > 0 &&
        (cut.voters == 0 || (8 * cut.voters <= count && (noise->confirmed || !meter->has_past)));
    noise->cut = !noise->cut && cut.suddenness == 1;
    if (noise->cut)
      noise->frames = 0;
  }
}

/* Brings component @c's EnhanceNoise up to date, once every component's patches are judged. The
 * block's leader also has the result in @work. */
ENHANCE_INLINE void
enhance_noise_update (const EnhanceNoiseMeter *meter, int c, EnhanceNoiseWork *work)
{
  const EnhanceMeteredComponent *component = &meter->components[c];
  EnhanceNoise *noise = &work->noise;
  int count = component->patches_x * component->patches_y;
  int white = enhance_picture_white (&meter->pyramids.picture);
  uint32_t noisy = 0;

  if (enhance_picture_is_deep_grey (&meter->pyramids.picture))
    white = enhance_depth_white (meter->restart ? 0 : component->noise->white,
        &component->patches->brightness, sizeof (EnhancePatch) / sizeof (float), count);
  if (enhance_block_leads ()) {
    *noise = *component->noise;
    enhance_noise_set_white (noise, meter, white);
  }
  enhance_noise_notice_scene (noise, meter);
  enhance_block_sync ();

  EnhanceTrust trust = enhance_trust (meter, noise);

  ENHANCE_BLOCK_FOR (i, count)
    noisy += enhance_patch_noise (&component->patches[i], &trust) != NULL;
  noisy = enhance_block_sum (noisy);

  /* Noise is all over a picture; what is only here and there is detail. */
  bool measures = component->given_variance < 0 && 8 * (int) noisy > count;

  if (measures)
    enhance_noise_count_patches (work, meter, c, noisy);
  if (!enhance_block_leads ())
    return;

  float before = noise->frames > 1 ? noise->variance : 0;

  if (measures)
    enhance_noise_follow (noise, meter, work, noisy);
  else if (component->given_variance >= 0 || !noise->repeated)
    enhance_noise_assume (noise, component->given_variance);
  noise->fall = measures ? enhance_maxf (before / noise->variance, 1) : 1;
  *component->noise = *noise;
  for (int scale = 0; c == 0 && scale < ENHANCE_SCALES; scale++)
    meter->motion_variances[scale] =
        noise->variance * enhance_level_mean (noise->shape, scale) / (float) (1 << 2 * scale);
}
