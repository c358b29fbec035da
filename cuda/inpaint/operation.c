/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/inpaint/launch.h"

#include "cuda/inpaint_kernels.fatbin.h"
#include "cuda/runtime/operation.h"

#include <string.h>

typedef struct {
  EnhanceCudaInpaint argument;
  EnhanceCudaKernel keep, fill;
  EnhanceCudaGrid keep_grid, fill_grid;
  EnhanceRect rects[2 * ENHANCE_INPAINT_MAX_REGIONS]; /* as on the device */
} State;

static EnhanceCudaGrid
keep_grid (const EnhanceInpaint *inpaint)
{
  EnhanceCudaGrid grid = { .threads = { 32, 8 } };

  for (int b = 0; b < inpaint->n_surfaces; b++) {
    const EnhancePlane *surface = &inpaint->kept_surfaces[b];

    grid.blocks[0] = enhance_max (grid.blocks[0],
        enhance_div_up (surface->width, grid.threads[0] * ENHANCE_CUDA_ROW_ALIGNMENT));
    grid.blocks[1] =
        enhance_max (grid.blocks[1], enhance_div_up (surface->height, grid.threads[1]));
  }
  grid.blocks[2] = inpaint->n_surfaces;
  return grid;
}

static void
inpaint_open (void *data, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  const EnhanceInpaintSettings *settings = setup->settings;
  State *state = data;
  EnhanceInpaint *inpaint = &state->argument.inpaint;
  EnhanceCudaGrid *grid = &state->fill_grid;

  enhance_inpaint_open (inpaint, setup, 1);
  if (inpaint->mask)
    enhance_cuda_upload (
        queue, inpaint->mask, settings->mask, enhance_inpaint_mask_bytes (&setup->in));
  state->keep = enhance_cuda_kernel (queue, inpaint_kernels_fatbin, "keep");
  state->fill = enhance_cuda_kernel (queue, inpaint_kernels_fatbin, "fill");
  state->keep_grid = keep_grid (inpaint);
  *grid = (EnhanceCudaGrid){
    .threads = { inpaint->lanes, ENHANCE_INPAINT_THREADS / inpaint->lanes },
    .cooperative = true,
  };
  /* A small frame leaves the rest of the GPU to other streams. */
  grid->blocks[0] = enhance_min (enhance_cuda_resident_blocks (queue, state->fill, *grid),
      enhance_div_up (setup->in.planes[0].width * setup->in.planes[0].height, grid->threads[1]));
  state->argument.partials =
      enhance_arena_take (setup->arena, 2 * grid->blocks[0], sizeof (EnhanceReduction));
}

/* Most rectangles stay from frame to frame. */
static void
update_rects (State *state, int first, const EnhanceInpaintRegions *list, EnhanceCudaQueue *queue)
{
  size_t bytes = list->count * sizeof (EnhanceRect);

  if (memcmp (state->rects + first, list->rects, bytes) == 0)
    return;
  memcpy (state->rects + first, list->rects, bytes);
  enhance_cuda_upload (queue, state->argument.inpaint.rects + first, list->rects, bytes);
}

static void
inpaint_process (void *data, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  const EnhanceInpaintSettings *settings = job->settings;
  State *state = data;

  enhance_inpaint_prepare (&state->argument.inpaint, job);
  update_rects (state, 0, &settings->regions, queue);
  update_rects (state, settings->regions.count, &settings->rois, queue);
  enhance_cuda_launch (queue, state->keep, state->keep_grid, &state->argument);
  enhance_cuda_launch (queue, state->fill, state->fill_grid, &state->argument);
}

const EnhanceCudaOperation enhance_inpaint_cuda = { sizeof (State), inpaint_open, inpaint_process };
