/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise.h"

/* Without any forgetting, slow changes would never get in. */
#define LEAST_GAIN 0.02f

EnhanceSheet
enhance_sheet_over (void *memory, const EnhanceSheet *like)
{
  return (EnhanceSheet){ memory, like->width, like->height, like->stride };
}

static void *
take (EnhanceArena *arena, int columns, int rows, size_t size)
{
  return arena->take (arena, (size_t) enhance_max (columns * rows, 1) * size);
}

static EnhanceSheet
take_sheet (EnhanceArena *arena, int width, int height)
{
  int stride = enhance_div_up (width, 4) * 4;

  return (EnhanceSheet){ take (arena, stride, height, sizeof (float)), width, height, stride };
}

static EnhancePicture
field_of (const EnhancePicture *picture, int parity)
{
  EnhancePicture field = *picture;

  if (picture->interlaced)
    for (int c = 0; c <= ENHANCE_ALPHA; c++)
      field.planes[c] = enhance_plane_field (&picture->planes[c], parity);
  return field;
}

static void
open_component (EnhanceField *field, int c, const EnhancePicture *picture, EnhanceArena *arena)
{
  EnhanceComponent *component = &field->components[c];

  component->sub_x = c ? picture->sub_x : 0;
  component->sub_y = c ? picture->sub_y : 0;

  int width = field->blocks_x * ENHANCE_BLOCK >> component->sub_x;
  int height = field->blocks_y * ENHANCE_BLOCK >> component->sub_y;

  for (int scale = 0; scale < ENHANCE_SCALES - (c > 0); scale++) {
    component->now[scale] = take_sheet (arena, width >> scale, height >> scale);
    if (c == 0 || scale == 0)
      component->past[scale] = take_sheet (arena, width >> scale, height >> scale);
  }
  component->residual = take (arena, width, height, sizeof (EnhanceBrief));

  const EnhanceSheet *cells = &component->now[2];

  component->cells.fine = take (arena, cells->stride, cells->height, sizeof (EnhanceBrief));
  component->cells.middle = take (arena, cells->stride, cells->height, sizeof (EnhanceBrief));
  component->cells.mean = take (arena, cells->stride, cells->height, sizeof (EnhanceBrief));
  component->cells.doubt = take (arena, cells->stride, cells->height, sizeof (EnhanceBrief));
  component->doubt = take_sheet (arena, cells->width, cells->height);
  component->variance = take_sheet (arena, cells->width, cells->height);

  const EnhancePlane *plane = &picture->planes[c];

  component->patches_x = enhance_min (plane->width / ENHANCE_PATCH, ENHANCE_PATCHES_SIDE);
  component->patches_y = enhance_min (plane->height / ENHANCE_PATCH, ENHANCE_PATCHES_SIDE);
  component->patches =
      take (arena, component->patches_x, component->patches_y, sizeof (EnhancePatch));
  component->noise = take (arena, 1, 1, sizeof (EnhanceNoise));
}

static void
open_field (EnhanceField *field, const EnhancePicture *picture, EnhanceArena *arena)
{
  field->blocks_x = enhance_div_up (picture->planes[0].width, ENHANCE_BLOCK);
  field->blocks_y = enhance_div_up (picture->planes[0].height, ENHANCE_BLOCK);
  for (int c = 0; c < picture->colours; c++)
    open_component (field, c, picture, arena);
  for (int scale = 2; scale < ENHANCE_SCALES; scale++)
    field->guesses[scale] = take (arena, enhance_targets_along (field->blocks_x, scale),
        enhance_targets_along (field->blocks_y, scale), sizeof (EnhanceVector));
  field->fits = take (arena, field->blocks_x, field->blocks_y, sizeof (EnhanceFit));
  field->vectors = take (arena, field->blocks_x, field->blocks_y, sizeof (EnhanceVector));
}

void
enhance_denoiser_open (EnhanceDenoiser *denoiser, const EnhanceSetup *setup)
{
  denoiser->field_count = setup->in.interlaced && setup->in.planes[0].height > 1 ? 2 : 1;
  for (int parity = 0; parity < denoiser->field_count; parity++) {
    EnhancePicture picture = field_of (&setup->in, parity);

    open_field (&denoiser->fields[parity], &picture, setup->arena);
  }
}

/* The last scale stays: the blend writes its past directly, since it still reads its present. */
static void
swap_present_and_past (EnhanceField *field)
{
  for (int c = 0; c < 3; c++)
    for (int scale = 0; scale < (c ? 1 : ENHANCE_SCALES - 1); scale++) {
      EnhanceComponent *component = &field->components[c];
      EnhanceSheet past = component->past[scale];

      component->past[scale] = component->now[scale];
      component->now[scale] = past;
    }
}

static EnhanceDenoiseTuning
tune (const EnhanceWaveletSettings *settings, const EnhancePicture *picture, int c)
{
  /* What Y, Co and Cg get of equal, independent noise in R, G and B. */
  static const float rgb_shares[3] = { 0.375f, 0.5f, 0.375f };
  float strength = settings->strength * (c ? settings->chroma_strength : 1);
  float sigma = settings->sigma * enhance_picture_level (picture);
  float removal = enhance_minf (strength, 1);
  float forgetting = (1 - settings->temporal) * (1 - settings->temporal);

  return (EnhanceDenoiseTuning){
    .variance = sigma < 0 ? -1 : sigma * sigma * (picture->rgb ? rgb_shares[c] : 1),
    .caution = enhance_maxf (strength, 1),
    .removal = removal,
    .least_gain = 1 - removal * (1 - enhance_maxf (forgetting, LEAST_GAIN)),
    .lift = c ? 0 : settings->sharpen,
  };
}

int
enhance_denoiser_advance (
    EnhanceDenoiser *denoiser, const EnhanceJob *job, EnhanceDenoiseFrame frames[2])
{
  const EnhanceWaveletSettings *settings = job->settings;
  bool has_past = settings->temporal > 0 && !job->discont;

  for (int parity = 0; parity < denoiser->field_count; parity++) {
    EnhanceDenoiseFrame *frame = &frames[parity];

    if (has_past)
      swap_present_and_past (&denoiser->fields[parity]);
    *frame = (EnhanceDenoiseFrame){
      .field = denoiser->fields[parity],
      .in = field_of (job->in, parity),
      .report = parity == 0 ? job->report : NULL,
      .elapsed = job->elapsed,
      .levels = enhance_min (settings->levels, ENHANCE_DENOISE_LEVELS),
      .restart = job->restart,
      .temporal = settings->temporal > 0,
      .has_past = has_past,
      .follows = denoiser->searched,
    };
    if (job->out)
      frame->out = field_of (job->out, parity);
    if (job->out_fractions)
      frame->fractions = field_of (job->out_fractions, parity);
    for (int c = 0; c < job->in->colours; c++)
      frame->tuning[c] = tune (settings, job->in, c);
  }
  denoiser->searched = has_past;
  return denoiser->field_count;
}
