/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/state.h"

#include "core/base/layout.h"

static EnhanceBfloat16 *
take_halves (EnhanceArena *arena, const EnhanceSheet *like)
{
  return enhance_arena_take (arena, (size_t) like->stride * like->height, sizeof (EnhanceBfloat16));
}

static void
open_component (EnhanceDenoiseField *field, int c, EnhanceArena *arena)
{
  EnhanceComponent *component = &field->frame.components[c];
  EnhanceMeteredComponent *metered = &field->meter.components[c];
  const EnhanceSheet *cells = &component->now.scales[2];

  component->now = field->meter.pyramids.components[c];
  component->past =
      enhance_pyramid_take (arena, &field->meter.pyramids.picture, c, c ? 1 : ENHANCE_SCALES);
  metered->residual = component->residual = take_halves (arena, &component->now.scales[0]);
  component->cells.fine = take_halves (arena, cells);
  component->cells.middle = take_halves (arena, cells);
  component->cells.mean = take_halves (arena, cells);
  metered->relative_variance = component->cells.relative_variance = take_halves (arena, cells);
  component->relative_variance = enhance_sheet_take (arena, cells->width, cells->height);
  for (int level = 0; level < ENHANCE_DENOISE_LEVELS; level++)
    component->variances[level] = enhance_sheet_take (arena, cells->width, cells->height);
  component->pool = enhance_arena_take (arena, 1, sizeof (EnhancePool));
  component->inferred = enhance_arena_take (arena, 1, sizeof (EnhanceInferredNoise));
  component->noise = metered->noise;
  component->decision = enhance_arena_take (arena, 1, sizeof (EnhanceDecision));
}

void
enhance_denoiser_open (
    EnhanceDenoiser *denoiser, const EnhanceSetup *setup, const EnhanceNetwork *network)
{
  denoiser->field_count = enhance_picture_fields (&setup->in);
  for (int parity = 0; parity < denoiser->field_count; parity++) {
    EnhanceDenoiseField *field = &denoiser->fields[parity];
    EnhancePicture picture = enhance_picture_field (&setup->in, parity);

    field->network = network;
    field->motion = enhance_motion_open (setup->arena, &picture);
    field->meter = enhance_noise_meter_open (setup->arena, &picture, &field->motion);
    field->frame.vectors = field->motion.vectors;
    for (int c = 0; c < picture.colours; c++)
      open_component (field, c, setup->arena);
  }
}

static void
prepare_component (EnhanceDenoiseField *field, int c, const EnhanceDenoiseSettings *settings)
{
  /* What Y, Co and Cg get of equal, independent noise in R, G and B. */
  static const float rgb_shares[3] = { 0.375f, 0.5f, 0.375f };
  EnhanceComponent *component = &field->frame.components[c];
  float strength = settings->strength * (c ? settings->chroma_strength : 1);
  float sigma = settings->sigma * enhance_picture_level (&field->frame.in);
  float removal = enhance_minf (strength, 1);
  float forgetting = (1 - settings->temporal) * (1 - settings->temporal);

  /* The last scale stays: the blend writes its past directly, since it still reads its present. */
  for (int scale = 0; field->frame.has_past && scale < (c ? 1 : ENHANCE_SCALES - 1); scale++)
    ENHANCE_SWAP (component->now.scales[scale], component->past.scales[scale]);
  field->meter.pyramids.components[c] = component->now;
  field->meter.components[c].given_variance =
      sigma < 0 ? -1 : sigma * sigma * (field->frame.in.rgb ? rgb_shares[c] : 1);
  field->frame.tuning[c] = (EnhanceDenoiseTuning){
    .caution = enhance_maxf (strength, 1),
    .removal = removal,
    .least_gain = 1 - removal * (1 - enhance_maxf (forgetting, ENHANCE_LEAST_GAIN)),
    .lift = c ? 0 : settings->sharpen,
  };
}

void
enhance_denoiser_prepare (EnhanceDenoiser *denoiser, const EnhanceJob *job)
{
  const EnhanceDenoiseSettings *settings = job->settings;
  const EnhancePicture none = {};

  for (int parity = 0; parity < denoiser->field_count; parity++) {
    EnhanceDenoiseField *field = &denoiser->fields[parity];
    EnhanceDenoiseFrame *frame = &field->frame;
    EnhanceNoiseMeter *meter = &field->meter;

    field->motion.follows = frame->has_past;
    meter->expects_past = settings->temporal > 0;
    meter->has_past = frame->has_past = meter->expects_past && !job->restart;
    meter->restart = job->restart;
    meter->elapsed = job->elapsed;
    /* With a past, chroma's smaller sheets are first needed after the blend, which makes them. */
    meter->pyramids.halves_chroma = !frame->has_past;
    meter->pyramids.picture = frame->in = enhance_picture_field (job->in, parity);
    frame->out = enhance_picture_field (job->out ? job->out : &none, parity);
    frame->fractions =
        enhance_picture_field (job->out_fractions ? job->out_fractions : &none, parity);
    frame->report = parity == 0 ? job->report : NULL;
    /* Deep grey is a sensor's own counts, of a scale that the network cannot know. */
    frame->infers = settings->sigma < 0 && !enhance_picture_is_deep_grey (&frame->in) &&
        enhance_min (frame->in.planes[0].width, frame->in.planes[0].height) >=
            ENHANCE_LEAST_INFERRED_SIDE;
    frame->levels = enhance_min (settings->levels, ENHANCE_DENOISE_LEVELS);
    for (int c = 0; c < frame->in.colours; c++)
      prepare_component (field, c, settings);
    field->motion.now = frame->components[0].now;
    field->motion.past = frame->components[0].past;
  }
}
