/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Launches the wavelet transform: one kernel for each batch of passes. */
#include "cuda/transform.h"

#include "cuda/operation.h"
#include "cuda/transform.fatbin.h"

#include <limits.h>

typedef struct {
  EnhanceTransform transform;
  EnhanceCudaQueue *queue;
  int launches; /* in this job */
  EnhanceCudaKernel kernels[ENHANCE_PASS_SHOW + 1];
} State;

static void
open_transform (void *state, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  State *self = state;

  enhance_transform_open (&self->transform, setup);

  bool is_short = self->transform.taps.radius == ENHANCE_SHORT_RADIUS;
  const char *names[] = {
    [ENHANCE_PASS_ANALYSE] = is_short ? "analyse_short" : "analyse_long",
    [ENHANCE_PASS_SYNTHESISE] = is_short ? "synthesise_short" : "synthesise_long",
    [ENHANCE_PASS_KEEP] = "keep",
    [ENHANCE_PASS_SHOW] = "show",
  };

  self->queue = queue;
  for (int kind = 0; kind <= ENHANCE_PASS_SHOW; kind++)
    self->kernels[kind] = enhance_cuda_kernel (queue, transform_fatbin, names[kind]);
}

static void
launch_passes (void *state, EnhancePassKind kind, const EnhancePass *passes, int count)
{
  State *self = state;
  bool filters = kind == ENHANCE_PASS_ANALYSE || kind == ENHANCE_PASS_SYNTHESISE;
  int tile_width = ENHANCE_TRANSFORM_RUN * (filters ? ENHANCE_TRANSFORM_FILTER_LANES : 32);
  EnhanceCudaPasses argument = { .taps = self->transform.taps };
  EnhanceCudaGrid grid = { { 0, passes[0].count }, { 32, ENHANCE_TRANSFORM_WARPS } };

  for (int i = 0; i < count; i++) {
    int width = filters ? passes[i].width : passes[i].fine.plane.width;
    int height = filters ? passes[i].height : passes[i].fine.plane.height;

    argument.passes[i] = passes[i];
    argument.first_tile[i] = grid.blocks[0];
    argument.tiles_across[i] = enhance_div_up (width, tile_width);
    grid.blocks[0] += argument.tiles_across[i] *
        enhance_div_up (height, ENHANCE_TRANSFORM_ROWS * ENHANCE_TRANSFORM_WARPS);
  }
  for (int i = count; i < ENHANCE_PASS_BATCH; i++)
    argument.first_tile[i] = INT_MAX;
  grid.early = self->launches++ > 0;
  enhance_cuda_launch (self->queue, self->kernels[kind], grid, &argument);
}

static void
process (void *state, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *self = state;

  self->launches = 0;
  enhance_transform_process (&self->transform, job, launch_passes, self);
}

const EnhanceCudaOperation enhance_transform_cuda = { sizeof (State), open_transform, process };
