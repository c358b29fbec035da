/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/crf.h"

#include <string.h>

/* Up to this size, a cell is a pixel and the automatic radius is this. Beyond, both grow with the
 * frame's side. */
#define REFERENCE_PIXELS (640.0f * 360.0f)
#define REFERENCE_RADIUS 10.0f
#define MAX_RADIUS_IN_CELLS 32

#define REACH 1.4f /* of the taps, in radii */
/* The rest of the halo serves one step for chroma and two sweeps. */
#define EDGE_REACH (ENHANCE_CRF_HALO - 3)
#define GOLDEN_ANGLE 2.39996f
#define TURN 1.1f /* radians, so that each iteration hears other cells */

#define LONE_PROGRESS 0.4f /* of an iteration that is both the first and the last */

#define GRIDS (17 + ENHANCE_CRF_NEIGHBOURS)
#define CACHE_LINE 16 /* floats */

static int
round_up (int value, int multiple)
{
  return enhance_div_up (value, multiple) * multiple;
}

/* Opposite pairs on a spiral, a little denser near the centre. */
static void
place_taps (int *taps, int count, float reach, float turn, int stride)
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
  float scale = sqrtf (enhance_maxf ((float) (frame->width * frame->height) / REFERENCE_PIXELS, 1));

  if (radius < 0)
    radius = enhance_round (REFERENCE_RADIUS * scale);
  field->cell = enhance_max (enhance_round (scale), enhance_div_up (radius, MAX_RADIUS_IN_CELLS));
  field->radius = enhance_max (enhance_div_up (radius, field->cell), 1);
  field->margin = (int) ceilf (REACH * (float) field->radius);
}

static void
take_grids (EnhanceCrfField *field, EnhanceArena *arena)
{
  float **grids[GRIDS] = { &field->colours.luma, &field->colours.cb, &field->colours.cr,
    &field->last_colours.luma, &field->last_colours.cb, &field->last_colours.cr,
    &field->half_blurred, &field->blurred, &field->last_blurred, &field->belief,
    &field->next_belief, &field->last_belief, &field->prior, &field->unary, &field->freedom,
    &field->likelihoods[0], &field->likelihoods[1] };
  int left = round_up (field->margin, CACHE_LINE);

  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++)
    grids[GRIDS - 1 - i] = &field->links[i];
  /* Odd numbers of cache lines keep rows, and grids, out of each other's cache sets. */
  field->stride = (field->patches_x * ENHANCE_CRF_PATCH_WIDTH + 2 * left) | CACHE_LINE;

  size_t rows = field->patches_y * ENHANCE_CRF_PATCH_HEIGHT + 2 * field->margin;
  size_t size = (rows * field->stride) | CACHE_LINE;
  float *memory = arena->take (arena, GRIDS * size * sizeof *memory);

  for (int i = 0; memory && i < GRIDS; i++)
    *grids[i] = memory + i * size + field->margin * field->stride + left;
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
  place_taps (field->edge_taps, ENHANCE_CRF_EDGE_TAPS, EDGE_REACH, 0, ENHANCE_CRF_WINDOW_WIDTH);
  take_grids (field, setup->arena);
  field->history = setup->arena->take (
      setup->arena, (size_t) field->tiles_x * field->tiles_y * sizeof *field->history);
}

void
enhance_crf_open (EnhanceCrf *crf, const EnhanceSetup *setup)
{
  int height = setup->in.planes[0].height;

  crf->field_count = setup->in.interlaced && height > 1 ? 2 : 1;
  for (int i = 0; i < crf->field_count; i++)
    open_field (&crf->fields[i], setup, enhance_div_up (height - i, crf->field_count));
}

static void
swap_grids (float **a, float **b)
{
  float *first = *a;

  *a = *b;
  *b = first;
}

static EnhancePlane
field_of (const EnhanceCrf *crf, const EnhancePlane *plane, int parity)
{
  return crf->field_count == 2 ? enhance_plane_field (plane, parity) : *plane;
}

void
enhance_crf_prepare (EnhanceCrf *crf, const EnhanceJob *job)
{
  const EnhanceCrfSettings *settings = job->settings;

  crf->iterations = settings->iterations;
  for (int i = 0; i < crf->field_count; i++) {
    EnhanceCrfField *field = &crf->fields[i];

    for (int component = 0; component < 4; component++)
      field->in[component] = field_of (crf, &job->in->planes[component], i);
    field->out = field_of (crf, &job->out->planes[ENHANCE_ALPHA], i);
    field->frame += job->restart ? 2 : 1;
    field->temporal = job->restart ? 0 : settings->temporal;
    field->tolerance = settings->color_sigma * settings->color_sigma;
    swap_grids (&field->colours.luma, &field->last_colours.luma);
    swap_grids (&field->colours.cb, &field->last_colours.cb);
    swap_grids (&field->colours.cr, &field->last_colours.cr);
    swap_grids (&field->blurred, &field->last_blurred);
    swap_grids (&field->belief, &field->last_belief);
  }
}

void
enhance_crf_begin_iteration (EnhanceCrfField *field, int iteration, int iterations)
{
  field->iteration = iteration;
  field->progress = iterations > 1 ? (float) iteration / (float) (iterations - 1) : LONE_PROGRESS;
  place_taps (field->taps, ENHANCE_CRF_TAPS, REACH * (float) field->radius,
      TURN * (float) iteration, field->stride);
}

void
enhance_crf_end_sweep (EnhanceCrfField *field)
{
  swap_grids (&field->belief, &field->next_belief);
}

int
enhance_crf_plan_copies (const EnhanceJob *job, EnhanceCrfCopy copies[3])
{
  /* RGBA has one block of rows, AV12 two with colour, and A420 three. */
  int count = job->in->rgb ? 1 : job->in->planes[1].step == 2 ? 2 : 3;

  for (int i = 0; i < count; i++) {
    const EnhancePlane *from = &job->in->planes[i], *to = &job->out->planes[i];
    ptrdiff_t skipped = 0; /* bytes of the pixel before this component */

    for (int other = 0; job->in->rgb && other < 4; other++)
      skipped += job->in->planes[other].data < from->data;
    copies[i] = (EnhanceCrfCopy){ from->data - skipped, to->data - skipped, from->stride,
      to->stride, from->width * from->step, from->height };
  }
  return count;
}
