/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/denoise/launch.h"

#include "core/denoise/shrink.h"
#include "cuda/denoise_blend.fatbin.h"
#include "cuda/denoise_export.fatbin.h"
#include "cuda/denoise_network.fatbin.h"
#include "cuda/denoise_predict.fatbin.h"
#include "cuda/denoise_shrink.fatbin.h"

/* A warp of the shrinkage reads 4 rows more than it finishes, so long marches waste least: just
 * so short that the blocks fill the GPU once. */
#define MOST_ROWS 64
#define LEAST_ROWS 2

typedef struct {
  EnhanceDenoiser denoiser;
  EnhanceCudaAnalysis analysis;
  EnhanceCudaKernel predict, decide, encode, infer, blend, shrink[ENHANCE_DENOISE_LEVELS], export;
} State;

static void
denoise_open (void *memory, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  static const char *const shrinks[] = { "shrink_0", "shrink_1", "shrink_2", "shrink_3" };
  State *state = memory;
  EnhanceNetwork *network = enhance_arena_take (setup->arena, 1, sizeof *network);

  if (network)
    enhance_cuda_upload (queue, network, enhance_network_trained (), sizeof *network);
  enhance_denoiser_open (&state->denoiser, setup, network);
  state->analysis = enhance_cuda_analysis_open (queue);
  state->predict = enhance_cuda_kernel (queue, denoise_predict_fatbin, "predict");
  state->decide = enhance_cuda_kernel (queue, denoise_blend_fatbin, "decide");
  state->encode = enhance_cuda_kernel (queue, denoise_network_fatbin, "encode");
  state->infer = enhance_cuda_kernel (queue, denoise_network_fatbin, "infer");
  state->blend = enhance_cuda_kernel (queue, denoise_blend_fatbin, "blend");
  for (int level = 0; level < ENHANCE_DENOISE_LEVELS; level++)
    state->shrink[level] = enhance_cuda_kernel (queue, denoise_shrink_fatbin, shrinks[level]);
  state->export = enhance_cuda_kernel (queue, denoise_export_fatbin, "export_frame");
}

/* By now the past sheet is free for level 1, and the residual for the coarser ones. */
static EnhanceSheet
removed_by (const EnhanceDenoiseFrame *frame, int c, int level)
{
  const EnhanceComponent *component = &frame->components[c];
  float *memory = level == 1 ? component->past.scales[0].data : (float *) component->residual;

  if (level == 0 || level >= frame->levels)
    return (EnhanceSheet){ NULL };
  if (level == 3)
    memory += (ptrdiff_t) component->now.scales[1].stride * component->now.scales[1].height;
  return enhance_sheet_over (memory, &component->now.scales[level - 1]);
}

static EnhanceCudaGrid
shrink_grid (EnhanceCudaDenoise *argument, int level)
{
  EnhanceCudaGrid grid = enhance_grid_of_threads (0);

  for (int c = 0; c < argument->frame.in.colours; c++) {
    const EnhanceSheet *sheet =
        &argument->frame.components[c].now.scales[enhance_level_scale (level)];

    enhance_share_out (&argument->shares, &grid, c,
        enhance_div_up (sheet->width, ENHANCE_DENOISE_STRIP),
        enhance_div_up (sheet->height, argument->rows * ENHANCE_SHEET_WARPS));
  }
  return grid;
}

static void
shrink (const State *state, EnhanceCudaDenoise *argument, int level)
{
  EnhanceCudaQueue *queue = state->analysis.queue;
  int blocks = enhance_cuda_multiprocessors (queue) * ENHANCE_DENOISE_SHRINK_BLOCKS;

  for (int c = 0; c < argument->frame.in.colours; c++) {
    argument->removed[c] = removed_by (&argument->frame, c, level);
    argument->coarser[c] = removed_by (&argument->frame, c, level + 1);
  }
  argument->rows = LEAST_ROWS;
  while (shrink_grid (argument, level).blocks[0] > blocks && argument->rows < MOST_ROWS)
    argument->rows++;
  enhance_cuda_launch (queue, state->shrink[level], shrink_grid (argument, level), argument);
}

static void
launch_pass (void *context, const EnhanceDenoiseField *field, EnhanceDenoisePass pass, int level)
{
  const State *state = context;
  const EnhancePicture *in = &field->frame.in;
  EnhanceCudaQueue *queue = state->analysis.queue;
  EnhanceCudaDenoise argument = { field->frame };
  EnhanceCudaGrid cells = enhance_grid_of_cells (&field->meter.pyramids, &argument.shares);
  EnhanceCudaGrid components = { { in->colours }, { ENHANCE_DENOISE_DECIDING_THREADS },
    .early = true };
  EnhanceCudaGrid rows = enhance_grid_of_threads (enhance_div_up (in->planes[0].width, 4));

  EnhanceCudaGrid patches = enhance_grid_of_threads (ENHANCE_SHEET_THREADS / ENHANCE_SHEET_WARPS *
      field->meter.components[0].patches_x * field->meter.components[0].patches_y);

  cells.early = patches.early = true;
  patches.blocks[1] = in->colours;
  rows.blocks[1] = in->planes[0].height;
  if (pass == ENHANCE_DENOISE_PYRAMID)
    enhance_cuda_build_pyramids (&state->analysis, &field->meter.pyramids);
  else if (pass == ENHANCE_DENOISE_SEARCH)
    enhance_cuda_search (&state->analysis, &field->motion, level);
  else if (pass == ENHANCE_DENOISE_VOTE)
    enhance_cuda_vote (&state->analysis, &field->motion);
  else if (pass == ENHANCE_DENOISE_MEASURE)
    enhance_cuda_measure (&state->analysis, &field->meter);
  else if (pass == ENHANCE_DENOISE_PREDICT)
    enhance_cuda_launch (queue, state->predict, cells, &argument);
  else if (pass == ENHANCE_DENOISE_DECIDE)
    enhance_cuda_launch (queue, state->decide, components, field);
  else if (pass == ENHANCE_DENOISE_ENCODE)
    enhance_cuda_launch (queue, state->encode, patches, field);
  else if (pass == ENHANCE_DENOISE_INFER)
    enhance_cuda_launch (queue, state->infer, components, field);
  else if (pass == ENHANCE_DENOISE_BLEND)
    enhance_cuda_launch (queue, state->blend, cells, &argument);
  else if (pass == ENHANCE_DENOISE_SHRINK)
    shrink (state, &argument, level);
  else
    enhance_cuda_launch (queue, state->export, rows, &argument);
}

static void
denoise_process (void *memory, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *state = memory;

  enhance_denoiser_prepare (&state->denoiser, job);
  enhance_denoise_schedule (&state->denoiser, launch_pass, state);
}

const EnhanceCudaOperation enhance_denoise_cuda = { sizeof (State), denoise_open, denoise_process };
