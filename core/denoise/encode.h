/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The network's first half: a warp turns a patch's energies into channels, and pools those. */
#pragma once

#include "core/analysis/estimate.h"
#include "core/denoise/state.h"

/* Shared by the warp. */
typedef struct {
  float inputs[ENHANCE_FEATURES + ENHANCE_HIDDEN]; /* the features, and then the second layer */
  float hidden[ENHANCE_HIDDEN];
  float channels[ENHANCE_CHANNELS];
} EnhanceEncodeWork;

/* The features that need a past come last, and are 0 without one. */
ENHANCE_INLINE void
enhance_patch_features (const EnhanceNoiseMeter *meter, int c, int index, float *features)
{
  const EnhanceMeteredComponent *component = &meter->components[c];
  const EnhancePatchEnergies *patch = &component->energies[index];
  const EnhancePicture *picture = &meter->pyramids.picture;
  float level = enhance_picture_level (picture), per_level = 1 / (level * level);
  bool has_past = meter->has_past && !component->noise->cut;

  ENHANCE_WARP_FOR (i, 0, ENHANCE_PATCH_ENERGIES)
    features[3 + i] = has_past || i < ENHANCE_OWN_ENERGIES
        ? 0.25f * enhance_rough_log2 (patch->energies[i] * per_level + 1.0f / 256)
        : 0;
  if (enhance_warp_lane () > 0)
    return;

  float tone = (component->patches[index].brightness - (float) enhance_picture_black (picture)) *
      component->noise->tones_per_sample;
  float *past = features + 3 + ENHANCE_PATCH_ENERGIES;

  features[0] = enhance_ramp (tone, 0, ENHANCE_TONES - 1);
  features[1] = c > 0;
  features[2] = c > 0 && picture->sub_x;
  past[0] = has_past ? 2 * patch->share - 1 : 0;
  past[1] = has_past && patch->moved;
  past[2] = has_past && component->patches[index].changed;
  past[3] = has_past;
}

/* On a CPU, one thread takes all patches of a component. */
ENHANCE_INLINE void
enhance_denoise_encode (const EnhanceDenoiseField *field, int c, int index, EnhanceEncodeWork *work)
{
  const EnhanceMeteredComponent *metered = &field->meter.components[c];
  const EnhanceNetwork *network = field->network;
  EnhancePool *pool = field->frame.components[c].pool;
  int across = index % metered->patches_x * ENHANCE_SECTORS_ALONG / metered->patches_x;
  int down = index / metered->patches_x * ENHANCE_SECTORS_ALONG / metered->patches_y;
  int sector = ENHANCE_TONES + down * ENHANCE_SECTORS_ALONG + across;

  enhance_patch_features (&field->meter, c, index, work->inputs);
  ENHANCE_LAYER (network->patch_1, true, work->inputs, work->hidden);
  ENHANCE_LAYER (network->patch_2, true, work->hidden, work->inputs + ENHANCE_FEATURES);
  ENHANCE_LAYER (network->channels, false, work->inputs, work->channels);

  int tone = enhance_nearest (work->inputs[0] * (ENHANCE_TONES - 1));

  ENHANCE_WARP_FOR (k, 0, ENHANCE_CHANNELS)
    work->hidden[k] = work->channels[k / ENHANCE_HEAD * ENHANCE_HEAD];
  ENHANCE_SIMD
  for (int k = enhance_warp_lane (); k < ENHANCE_CHANNELS; k += ENHANCE_WARP_SIZE) {
    float weight = ENHANCE_POOL_ONE / (1 + enhance_rough_exp2 (-4 * work->hidden[k]));
    float value = enhance_clampf (work->channels[k], -7, 7);
    int32_t share = enhance_nearest (k % ENHANCE_HEAD ? weight * value : weight);

    enhance_block_add (&pool->sums[tone][k], share);
    enhance_block_add (&pool->sums[sector][k], share);
  }
  if (enhance_warp_lane () == 0) {
    enhance_block_add (&pool->members[tone], 1);
    enhance_block_add (&pool->members[sector], 1);
    enhance_block_add (&pool->even, metered->patches[index].readings[0].even);
  }
}
