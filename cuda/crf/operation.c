/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/crf/launch.h"

#include "cuda/crf_kernels.fatbin.h"
#include "cuda/runtime/operation.h"

typedef struct {
  EnhanceCrf crf;
  EnhanceCudaQueue *queue;
  EnhanceCudaKernel copy, kernels[ENHANCE_CRF_PASSES];
} State;

static void
crf_open (void *data, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  static const char *const names[ENHANCE_CRF_PASSES] = { "gather", "blur", "find_band",
    "fit_colours", "sweep", "write_tiles" };
  State *state = data;

  enhance_crf_open (&state->crf, setup);
  state->queue = queue;
  state->copy = enhance_cuda_kernel (queue, crf_kernels_fatbin, "copy");
  for (int pass = 0; pass < ENHANCE_CRF_PASSES; pass++)
    state->kernels[pass] = enhance_cuda_kernel (queue, crf_kernels_fatbin, names[pass]);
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
launch_pass (void *context, const EnhanceCrfField *field, EnhanceCrfPass pass)
{
  const State *state = context;
  EnhanceCudaGrid tiles = { { field->tiles_x, field->tiles_y }, { ENHANCE_CRF_THREADS },
    .early = true };
  EnhanceCudaGrid patches = patch_grid (field, pass == ENHANCE_CRF_GATHER ? field->margin : 0,
      pass <= ENHANCE_CRF_BLUR ? field->margin : 0);

  enhance_cuda_launch (
      state->queue, state->kernels[pass], pass == ENHANCE_CRF_WRITE_TILES ? tiles : patches, field);
}

static void
crf_process (void *data, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *state = data;
  const EnhanceCrfColourCopy *colour = &state->crf.colour;

  enhance_crf_prepare (&state->crf, job);

  int pieces =
      enhance_div_up (colour->from[0].width, ENHANCE_CUDA_ROW_ALIGNMENT) * colour->from[0].height;
  EnhanceCudaGrid grid = { { enhance_div_up (pieces, ENHANCE_CRF_THREADS), colour->count },
    { ENHANCE_CRF_THREADS } };

  enhance_cuda_launch (queue, state->copy, grid, colour);
  enhance_crf_schedule (&state->crf, launch_pass, state);
}

const EnhanceCudaOperation enhance_crf_cuda = { sizeof (State), crf_open, crf_process };
