/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The network's second half: a block turns the pools into one component's noise. */
#pragma once

#include "core/base/block.h"
#include "core/denoise/variance.h"

/* What a group borrows of the whole component's patches, so that an empty one is like the rest. */
#define ENHANCE_GROUP_PRIOR (1.0f / 32)

/* Shared by the block. */
typedef struct {
  float sums[2 * ENHANCE_CHANNELS]; /* of this component, and of those of the other kind */
  /* The context, and then the descriptions of those two. */
  float whole[ENHANCE_CONTEXT + 2 * ENHANCE_CHANNELS];
  float wide[ENHANCE_WIDE];
  float bands[ENHANCE_NOISE_KINDS * ENHANCE_DENOISE_BANDS];
  struct {
    float inputs[ENHANCE_GROUP_INPUTS], hidden[ENHANCE_HIDDEN], factors[ENHANCE_NOISE_KINDS];
  } groups[ENHANCE_GROUPS];
} EnhanceInferWork;

/* Channel @k of @patches: the log of a head's share of them, or one of its weighted means. */
ENHANCE_INLINE float
enhance_describe (int k, float sum, float weights, float patches)
{
  float unit = 1 / (ENHANCE_POOL_ONE * patches), share = weights * unit + 1.0f / 1024;

  return k % ENHANCE_HEAD ? sum * unit / share : 0.25f * enhance_rough_log2 (share);
}

ENHANCE_INLINE int32_t
enhance_pool_total (const EnhancePool *pool, int k)
{
  int32_t total = 0;

  for (int tone = 0; tone < ENHANCE_TONES; tone++)
    total += pool->sums[tone][k];
  return total;
}

ENHANCE_INLINE float
enhance_patch_count (const EnhanceDenoiseField *field, int c)
{
  return (float) (field->meter.components[c].patches_x * field->meter.components[c].patches_y);
}

/* One warp. Luma looks at both chromas, and each of those at luma. */
ENHANCE_INLINE void
enhance_infer_context (const EnhanceDenoiseField *field, int c, EnhanceInferWork *work)
{
  const EnhanceComponent *components = field->frame.components;
  bool has_colour = field->frame.in.colours > 1;
  float counts[2] = { enhance_patch_count (field, c),
    c ? enhance_patch_count (field, 0) : 2 * enhance_patch_count (field, 1) };

  ENHANCE_WARP_FOR (k, 0, ENHANCE_CHANNELS) {
    int32_t others = 0;

    if (has_colour)
      others = c
          ? enhance_pool_total (components[0].pool, k)
          : enhance_pool_total (components[1].pool, k) + enhance_pool_total (components[2].pool, k);
    work->sums[k] = (float) enhance_pool_total (components[c].pool, k);
    work->sums[ENHANCE_CHANNELS + k] = (float) others;
  }
  enhance_warp_sync ();
  ENHANCE_WARP_FOR (k, 0, 2 * ENHANCE_CHANNELS)
    work->whole[ENHANCE_CONTEXT + k] = has_colour || k < ENHANCE_CHANNELS
        ? enhance_describe (k, work->sums[k], work->sums[k / ENHANCE_HEAD * ENHANCE_HEAD],
              k < ENHANCE_CHANNELS ? counts[0] : counts[1])
        : 0;
  ENHANCE_LAYER (field->network->context_1, true, work->whole + ENHANCE_CONTEXT, work->wide);
  ENHANCE_LAYER (field->network->context_2, true, work->wide, work->whole);
  ENHANCE_LAYER (field->network->bands, false, work->whole, work->bands);
}

/* One warp. It sees how the group differs from the whole. */
ENHANCE_INLINE void
enhance_infer_group (const EnhanceDenoiseField *field, int c, int group, EnhanceInferWork *work)
{
  const EnhancePool *pool = field->frame.components[c].pool;
  float count = enhance_patch_count (field, c), members = (float) pool->members[group];
  float *inputs = work->groups[group].inputs, *about = inputs + ENHANCE_CONTEXT + ENHANCE_CHANNELS;

  ENHANCE_WARP_FOR (k, 0, ENHANCE_CONTEXT)
    inputs[k] = work->whole[k];
  ENHANCE_WARP_FOR (k, 0, ENHANCE_CHANNELS) {
    int head = k / ENHANCE_HEAD * ENHANCE_HEAD;
    float sum = (float) pool->sums[group][k] + ENHANCE_GROUP_PRIOR * work->sums[k];
    float weights = (float) pool->sums[group][head] + ENHANCE_GROUP_PRIOR * work->sums[head];

    inputs[ENHANCE_CONTEXT + k] =
        enhance_describe (k, sum, weights, members + ENHANCE_GROUP_PRIOR * count) -
        work->whole[ENHANCE_CONTEXT + k];
  }
  if (enhance_warp_lane () == 0) {
    about[0] = group < ENHANCE_TONES;
    about[1] = about[0] * (float) group / (ENHANCE_TONES - 1);
    about[2] = sqrtf (members / count);
  }
  ENHANCE_LAYER (field->network->group_1, true, inputs, work->groups[group].hidden);
  ENHANCE_LAYER (
      field->network->factors, false, work->groups[group].hidden, work->groups[group].factors);
}

/* A logarithm. Strong noise is all over a picture, and the meter finds a trace of it. Without both,
 * the network is not believed beyond a codec's faint blocks, which keeps graphics safe. */
ENHANCE_INLINE float
enhance_infer_ceiling (const EnhanceDenoiseField *field, int c, int scale)
{
  const EnhanceComponent *luma = field->frame.components, *component = luma + c;
  float level = enhance_picture_level (&field->frame.in);
  /* Chroma that was once subsampled has too little fine noise to go by. */
  float even = enhance_maxf ((float) component->pool->even / enhance_patch_count (field, c),
      (float) luma->pool->even / enhance_patch_count (field, 0));
  float measured = component->noise->variance + luma->noise->variance;
  float traced = enhance_rough_log2 (ENHANCE_NETWORK_LEAD * measured / (level * level));
  float strongest = (c ? ENHANCE_STRONG_CHROMA_OCTAVES : ENHANCE_STRONG_OCTAVES) +
      ENHANCE_OCTAVES_PER_LEVEL * (float) scale;

  return enhance_lerp (ENHANCE_FAINT_OCTAVES,
      enhance_clampf (traced, ENHANCE_FAINT_OCTAVES, strongest),
      enhance_ramp (even, ENHANCE_FAINT_SHARE, ENHANCE_STRONG_SHARE));
}

/* Moves @smoothed towards the logarithm @now, and returns what it then stands for. */
ENHANCE_INLINE float
enhance_infer_follow (float *smoothed, float now, float rate)
{
  *smoothed = rate < 1 ? enhance_lerp (*smoothed, now, rate) : now;
  return enhance_rough_exp2 (*smoothed);
}

/* The mean over a component's patches of one @kind of variance in a @level. The meter is judged by
 * it, and may rightly pass the lower ceilings, so only the highest applies. */
ENHANCE_INLINE float
enhance_inferred_mean (const EnhanceDenoiseField *field, int c, int kind, int level)
{
  const EnhanceComponent *component = &field->frame.components[c];
  const EnhanceNoiseTables *tables = &component->inferred->tables;
  float tones = 0, sectors = 0, count = enhance_patch_count (field, c);

  ENHANCE_UNROLL
  for (int i = 0; i < ENHANCE_TONES; i++) {
    tones += tables->factors[kind][i] * (float) component->pool->members[i];
    sectors += tables->factors[kind][ENHANCE_TONES + i] *
        (float) component->pool->members[ENHANCE_TONES + i];
  }
  return enhance_minf (enhance_bands_mean (enhance_inferred_bands (tables, kind, level)) * tones *
          sectors / (count * count),
      tables->ceilings[ENHANCE_DENOISE_LEVELS - 1]);
}

/* The meter takes small print and fine patterns for noise if it has no past, or if they scroll, so
 * the network may overrule it. The motion search would follow noise that the meter has missed, so
 * it is told of that. */
ENHANCE_INLINE void
enhance_infer_correct_meter (const EnhanceDenoiseField *field, int c)
{
  const EnhanceComponent *component = &field->frame.components[c];
  float level = enhance_picture_level (&field->frame.in);

  ENHANCE_BLOCK_FOR (scale, c == 0 ? ENHANCE_SCALES : 1) {
    float fresh = enhance_inferred_mean (field, c, ENHANCE_FRESH, enhance_min (scale, 2));
    float lasting = enhance_inferred_mean (field, c, ENHANCE_LASTING, 0);
    float measured = component->noise->variance * enhance_level_mean (component->noise->shape, 0);
    float lead = component->noise->confirmed ? ENHANCE_CONFIRMED_LEAD : ENHANCE_METER_LEAD;
    float *motion_variance = &field->meter.motion_variances[scale];

    if (scale == 0)
      component->inferred->tables.belief = enhance_minf (
          (lead * (fresh + lasting) + ENHANCE_FAINTEST * level * level) / measured, 1);
    if (c == 0)
      *motion_variance = enhance_maxf (*motion_variance, fresh / (float) (1 << 2 * scale));
  }
}

ENHANCE_INLINE void
enhance_denoise_infer (const EnhanceDenoiseField *field, int c, EnhanceInferWork *work)
{
  const EnhanceNoise *noise = field->frame.components[c].noise;
  EnhanceInferredNoise *inferred = field->frame.components[c].inferred;
  int warp = enhance_block_rank () / ENHANCE_WARP_SIZE;
  float level = enhance_picture_level (&field->frame.in);
  float measured = noise->variance + ENHANCE_FAINTEST * level * level;
  /* What one frame alone suggested gives way to the next, and a change of the camera's gain counts
   * at once. Otherwise smoothing keeps a codec's key frames from showing as a pulse. */
  bool afresh = !field->meter.has_past || noise->cut ||
      enhance_maxf (measured, inferred->measured) >
          ENHANCE_SUDDEN_CHANGE * enhance_minf (measured, inferred->measured);
  int frames = afresh ? 0 : inferred->frames;
  float rate = enhance_maxf (1 / (float) enhance_max (frames, 1),
      field->meter.elapsed / (field->meter.elapsed + ENHANCE_SETTLING_SECONDS));

  /* In one frame alone, a tone or sector that seems noisier than the rest may just have texture. */
  float most = c == 0 && !field->meter.has_past ? 1 : INFINITY;

  /* A repeated frame says nothing of the noise. */
  if (noise->repeated && frames > 0)
    return;
  if (warp == 0)
    enhance_infer_context (field, c, work);
  enhance_block_sync ();
  for (int group = warp; group < ENHANCE_GROUPS;
      group += enhance_block_size () / ENHANCE_WARP_SIZE) {
    enhance_infer_group (field, c, group, work);
    ENHANCE_WARP_FOR (kind, 0, ENHANCE_NOISE_KINDS)
      inferred->tables.factors[kind][group] = enhance_minf (most,
          enhance_infer_follow (
              &inferred->logs.factors[kind][group], 2 * work->groups[group].factors[kind], rate));
  }
  ENHANCE_BLOCK_FOR (i, ENHANCE_NOISE_KINDS * ENHANCE_DENOISE_BANDS)
    inferred->tables.bands[i] =
        level * level * enhance_infer_follow (&inferred->logs.bands[i], 4 * work->bands[i], rate);
  ENHANCE_BLOCK_FOR (i, ENHANCE_DENOISE_LEVELS)
    inferred->tables.ceilings[i] = level * level *
        enhance_infer_follow (
            &inferred->logs.ceilings[i], enhance_infer_ceiling (field, c, i), rate);
  if (enhance_block_leads ()) {
    inferred->measured = measured;
    inferred->frames = enhance_min (frames + 1, 1000);
  }
  enhance_block_sync ();
  enhance_infer_correct_meter (field, c);
}
