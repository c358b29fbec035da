/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Launches the wavelet transform: one kernel for each batch of passes. */
#include "cuda/dwt/launch.h"

#include "cuda/dwt_kernels.fatbin.h"
#include "cuda/runtime/operation.h"

#include <stdio.h>

typedef struct {
  EnhanceDwt transform;
  EnhanceCudaQueue *queue;
  int launches; /* in this job */
  EnhanceCudaKernel kernels[ENHANCE_PASS_SHOW + 1];
} State;

/* The shortest analysis kernel that has all the weights. */
static int
analysis_taps (const EnhanceTaps *taps)
{
  bool four_suffice = taps->radius == ENHANCE_SHORT_RADIUS &&
      taps->weights[0][ENHANCE_MAX_RADIUS - 2] == 0 &&
      taps->weights[1][ENHANCE_MAX_RADIUS + 2] == 0;

  return four_suffice ? 4 : 2 * taps->radius + 1;
}

static void
open_transform (void *state, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  State *self = state;
  const EnhanceDwtSettings *settings = setup->settings;
  const EnhanceTaps *taps = &self->transform.taps;
  bool inverse = settings->mode == ENHANCE_WAVELET_INVERSE;
  char filter[32];

  enhance_dwt_open (&self->transform, setup);
  snprintf (filter, sizeof filter, "%s_%d_taps_%dd", inverse ? "synthesise" : "analyse",
      inverse ? 2 * taps->radius + 1 : analysis_taps (taps), settings->frames > 1 ? 3 : 2);
  self->queue = queue;
  self->kernels[inverse ? ENHANCE_PASS_SYNTHESISE : ENHANCE_PASS_ANALYSE] =
      enhance_cuda_kernel (queue, dwt_kernels_fatbin, filter);
  self->kernels[ENHANCE_PASS_KEEP] = enhance_cuda_kernel (queue, dwt_kernels_fatbin, "keep");
  self->kernels[ENHANCE_PASS_SHOW] = enhance_cuda_kernel (queue, dwt_kernels_fatbin, "show");
}

static void
launch (State *self, EnhancePassKind kind, const EnhancePass *passes, int count)
{
  bool filters = kind == ENHANCE_PASS_ANALYSE || kind == ENHANCE_PASS_SYNTHESISE;
  int lanes = filters ? ENHANCE_DWT_FILTER_LANES : 32, width = 0, height = 0;
  EnhanceCudaPasses argument = { count == 1, self->transform.taps };

  for (int i = 0; i < count; i++) {
    argument.passes[i] = passes[i];
    width = enhance_max (width, filters ? passes[i].width : passes[i].fine.plane.width);
    height = enhance_max (height, filters ? passes[i].height : passes[i].fine.plane.height);
  }

  EnhanceCudaGrid grid = {
    .blocks = { enhance_div_up (width, ENHANCE_DWT_RUN * lanes),
        enhance_div_up (height, ENHANCE_DWT_ROWS * ENHANCE_DWT_WARPS), count * passes[0].count },
    .threads = { 32, ENHANCE_DWT_WARPS },
    .early = self->launches++ > 0,
  };

  enhance_cuda_launch (self->queue, self->kernels[kind], grid, &argument);
}

static void
launch_passes (void *state, EnhancePassKind kind, const EnhancePass *passes, int count)
{
  int together = passes[0].count == 1 ? count : 1;

  for (int i = 0; i < count; i += together)
    launch (state, kind, passes + i, together);
}

static void
process (void *state, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *self = state;

  self->launches = 0;
  enhance_dwt_process (&self->transform, job, launch_passes, self);
}

const EnhanceCudaOperation enhance_dwt_cuda = { sizeof (State), open_transform, process };
