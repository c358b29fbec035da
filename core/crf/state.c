/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/crf/state.h"

#include "core/base/layout.h"

#include <string.h>

#define MAX_RADIUS_IN_CELLS 32

/* The rest of the halo serves one step for chroma and two sweeps. */
#define EDGE_REACH (ENHANCE_CRF_HALO - 3)
#define GOLDEN_ANGLE 2.39996f

#define LATTICES (17 + ENHANCE_CRF_NEIGHBOURS)
#define CACHE_LINE 16 /* floats */

/* Opposite pairs on a spiral, a little denser near the centre. */
void
enhance_crf_place_taps (int *taps, int count, float reach, float turn, int stride)
{
  for (int i = 0; i < count; i += 2) {
    float distance = reach * powf ((float) (i + 1) / (float) count, 0.6f);
    float angle = turn + (float) i * GOLDEN_ANGLE / 4;

    taps[i] =
        (int) lroundf (distance * sinf (angle)) * stride + (int) lroundf (distance * cosf (angle));
    taps[i + 1] = -taps[i];
  }
}

static void
set_matrix (EnhanceCrfField *field, const EnhancePicture *picture)
{
  float kr = picture->kr, kb = picture->kb, kg = 1 - kr - kb;
  float luma = picture->full_range ? 1 : 255.0f / 219;
  float chroma = picture->full_range ? 1 : 255.0f / 224;
  float blue = chroma / (2 - 2 * kb), red = chroma / (2 - 2 * kr);
  const float from_yuv[3][3] = { { luma, 0, 0 }, { 0, chroma, 0 }, { 0, 0, chroma } };
  const float from_rgb[3][3] = {
    { luma * kr, luma * kg, luma * kb },
    { -blue * kr, -blue * kg, blue * (1 - kb) },
    { red * (1 - kr), -red * kg, -red * kb },
  };

  memcpy (field->matrix, picture->rgb ? from_rgb : from_yuv, sizeof field->matrix);
}

static void
set_scale (EnhanceCrfField *field, const EnhancePlane *frame, int radius)
{
  float scale = sqrtf (
      enhance_maxf ((float) (frame->width * frame->height) / ENHANCE_CRF_REFERENCE_PIXELS, 1));

  if (radius < 0)
    radius = enhance_round (ENHANCE_CRF_REFERENCE_RADIUS * scale);
  field->cell = enhance_max (enhance_round (scale), enhance_div_up (radius, MAX_RADIUS_IN_CELLS));
  field->radius = enhance_max (enhance_div_up (radius, field->cell), 1);
  field->margin = (int) ceilf (ENHANCE_CRF_REACH * (float) field->radius);
}

static void
take_lattices (EnhanceCrfField *field, EnhanceArena *arena)
{
  float **lattices[LATTICES] = { &field->colours.luma, &field->colours.cb, &field->colours.cr,
    &field->last_colours.luma, &field->last_colours.cb, &field->last_colours.cr,
    &field->half_blurred, &field->blurred, &field->last_blurred, &field->belief,
    &field->next_belief, &field->last_belief, &field->prior, &field->unary, &field->freedom,
    &field->likelihoods[0], &field->likelihoods[1] };
  int left = enhance_round_up (field->margin, CACHE_LINE);

  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++)
    lattices[LATTICES - 1 - i] = &field->links[i];
  /* Odd numbers of cache lines keep rows, and lattices, out of each other's cache sets. */
  field->stride = (field->patches_x * ENHANCE_CRF_PATCH_WIDTH + 2 * left) | CACHE_LINE;

  size_t rows = field->patches_y * ENHANCE_CRF_PATCH_HEIGHT + 2 * field->margin;
  size_t size = (rows * field->stride) | CACHE_LINE;
  float *memory = enhance_arena_take (arena, LATTICES * size, sizeof *memory);

  for (int i = 0; memory && i < LATTICES; i++)
    *lattices[i] = memory + i * size + field->margin * field->stride + left;
}

static void
open_field (EnhanceCrfField *field, const EnhanceSetup *setup, int height)
{
  const EnhanceCrfSettings *settings = setup->settings;
  const EnhancePlane *frame = &setup->in.planes[0];

  field->sub_x = setup->in.sub_x;
  field->sub_y = setup->in.sub_y;
  set_matrix (field, &setup->in);
  set_scale (field, frame, settings->radius);
  field->width = enhance_div_up (frame->width, field->cell);
  field->height = enhance_div_up (height, field->cell);
  field->patches_x = enhance_div_up (field->width, ENHANCE_CRF_PATCH_WIDTH);
  field->patches_y = enhance_div_up (field->height, ENHANCE_CRF_PATCH_HEIGHT);
  field->tiles_x = enhance_div_up (frame->width, ENHANCE_CRF_TILE_WIDTH);
  field->tiles_y = enhance_div_up (height, ENHANCE_CRF_TILE_HEIGHT);
  enhance_crf_place_taps (
      field->edge_taps, ENHANCE_CRF_EDGE_TAPS, EDGE_REACH, 0, ENHANCE_CRF_WINDOW_WIDTH);
  take_lattices (field, setup->arena);
  field->in_band =
      enhance_arena_take (setup->arena, field->patches_x * field->patches_y, sizeof (bool));
  field->history =
      enhance_arena_take (setup->arena, field->tiles_x * field->tiles_y, sizeof *field->history);
}

void
enhance_crf_open (EnhanceCrf *crf, const EnhanceSetup *setup)
{
  crf->field_count = enhance_picture_fields (&setup->in);
  for (int i = 0; i < crf->field_count; i++)
    open_field (&crf->fields[i], setup, enhance_picture_field (&setup->in, i).planes[0].height);
}

void
enhance_crf_prepare (EnhanceCrf *crf, const EnhanceJob *job)
{
  const EnhanceCrfSettings *settings = job->settings;

  crf->iterations = settings->iterations;
  enhance_picture_surfaces (job->in, crf->colour.from);
  crf->colour.count = enhance_picture_surfaces (job->out, crf->colour.to) - !job->out->rgb;
  for (int i = 0; i < crf->field_count; i++) {
    EnhanceCrfField *field = &crf->fields[i];

    memcpy (field->in, enhance_picture_field (job->in, i).planes, sizeof field->in);
    field->out = enhance_picture_field (job->out, i).planes[ENHANCE_ALPHA];
    field->frame += job->restart ? 2 : 1;
    field->temporal = job->restart ? 0 : settings->temporal;
    field->tolerance = settings->color_sigma * settings->color_sigma;
    ENHANCE_SWAP (field->colours, field->last_colours);
    ENHANCE_SWAP (field->blurred, field->last_blurred);
    ENHANCE_SWAP (field->belief, field->last_belief);
  }
}
