/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/crf.h"

#include "cuda/crf.fatbin.h"
#include "cuda/operation.h"

typedef struct {
  EnhanceCrf crf;
  bool *in_band;
  EnhanceCudaKernel copy, gather, blur, find_band, fit_colours, sweep, write_tiles;
} State;

static void
crf_open (void *data, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  State *state = data;
  const EnhanceCrfField *larger = &state->crf.fields[0];

  enhance_crf_open (&state->crf, setup);
  state->in_band = setup->arena->take (
      setup->arena, (size_t) larger->patches_x * larger->patches_y * sizeof *state->in_band);
  state->copy = enhance_cuda_kernel (queue, crf_fatbin, "copy");
  state->gather = enhance_cuda_kernel (queue, crf_fatbin, "gather");
  state->blur = enhance_cuda_kernel (queue, crf_fatbin, "blur");
  state->find_band = enhance_cuda_kernel (queue, crf_fatbin, "find_band");
  state->fit_colours = enhance_cuda_kernel (queue, crf_fatbin, "fit_colours");
  state->sweep = enhance_cuda_kernel (queue, crf_fatbin, "sweep");
  state->write_tiles = enhance_cuda_kernel (queue, crf_fatbin, "write_tiles");
}

static void
copy_colour (const State *state, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  EnhanceCudaCrfCopies argument = {};
  int count = enhance_crf_plan_copies (job, argument.copies);
  const EnhanceCrfCopy *largest = &argument.copies[0];
  int pieces = enhance_div_up (largest->bytes, ENHANCE_CUDA_ROW_ALIGNMENT) * largest->rows;
  EnhanceCudaGrid grid = {
    .blocks = { enhance_div_up (pieces, ENHANCE_CRF_TEAM), count },
    .threads = { ENHANCE_CRF_TEAM },
  };

  enhance_cuda_launch (queue, state->copy, grid, &argument);
}

/* Covers the patches, and so many more cells beyond each side. */
static EnhanceCudaGrid
patch_grid (const EnhanceCrfField *field, int margin_x, int margin_y)
{
  return (EnhanceCudaGrid){
    .blocks = { field->patches_x + enhance_div_up (2 * margin_x, ENHANCE_CRF_PATCH_WIDTH),
        field->patches_y + enhance_div_up (2 * margin_y, ENHANCE_CRF_PATCH_HEIGHT) },
    .threads = { ENHANCE_CRF_PATCH_WIDTH, ENHANCE_CRF_PATCH_HEIGHT },
    .early = true,
  };
}

static void
refine_field (const State *state, EnhanceCrfField *kept, EnhanceCudaQueue *queue)
{
  EnhanceCudaCrf argument = { *kept, state->in_band };
  EnhanceCrfField *field = &argument.field;
  EnhanceCudaGrid patches = patch_grid (field, 0, 0);
  EnhanceCudaGrid tiles = {
    .blocks = { field->tiles_x, field->tiles_y },
    .threads = { ENHANCE_CRF_TEAM },
    .early = true,
  };

  enhance_cuda_launch (
      queue, state->gather, patch_grid (field, field->margin, field->margin), &argument);
  enhance_cuda_launch (queue, state->blur, patch_grid (field, 0, field->margin), &argument);
  enhance_cuda_launch (queue, state->find_band, patches, &argument);
  for (int iteration = 0; iteration < state->crf.iterations; iteration++) {
    enhance_crf_begin_iteration (field, iteration, state->crf.iterations);
    enhance_cuda_launch (queue, state->fit_colours, patches, &argument);
    for (int sweep = 0; sweep < ENHANCE_CRF_SWEEPS; sweep++) {
      enhance_cuda_launch (queue, state->sweep, patches, &argument);
      enhance_crf_end_sweep (field);
    }
  }
  enhance_cuda_launch (queue, state->write_tiles, tiles, &argument);
  *kept = *field;
}

static void
crf_process (void *data, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *state = data;

  enhance_crf_prepare (&state->crf, job);
  copy_colour (state, job, queue);
  for (int i = 0; i < state->crf.field_count; i++)
    refine_field (state, &state->crf.fields[i], queue);
}

const EnhanceCudaOperation enhance_crf_cuda = { sizeof (State), crf_open, crf_process };
