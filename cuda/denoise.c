/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/denoise.h"

#include <limits.h>

#include "core/denoisenoise.h"
#include "core/denoisespatial.h"
#include "cuda/denoise.fatbin.h"
#include "cuda/denoisemotion.fatbin.h"
#include "cuda/denoisespatial.fatbin.h"
#include "cuda/operation.h"

/* A warp of the spatial pass reads 4 rows more than it finishes, so long marches waste least: just
 * so short that the blocks fill the GPU once. */
#define MOST_ROWS 64
#define LEAST_ROWS 2

typedef struct {
  EnhanceDenoiser denoiser;
  EnhanceCudaKernel import, predict, measure, decide, blend, export;
  EnhanceCudaKernel search[ENHANCE_SCALES], vote;
  EnhanceCudaKernel shrink[ENHANCE_DENOISE_LEVELS];
} State;

/* Hands out pieces of one allocation, since the driver rounds each up by as much as 2 MiB. */
typedef struct {
  EnhanceArena arena;
  uint8_t *memory; /* NULL while it only counts */
  size_t used;
} Pieces;

static void *
take_piece (EnhanceArena *arena, size_t bytes)
{
  Pieces *pieces = (Pieces *) arena;
  size_t start = pieces->used;

  pieces->used += (bytes + 255) & ~(size_t) 255;
  return pieces->memory ? pieces->memory + start : NULL;
}

static void
open_denoiser (EnhanceDenoiser *denoiser, EnhanceSetup setup)
{
  EnhanceArena *device = setup.arena;
  Pieces pieces = { { take_piece } };

  setup.arena = &pieces.arena;
  enhance_denoiser_open (denoiser, &setup);
  pieces.memory = device->take (device, pieces.used);
  pieces.used = 0;
  enhance_denoiser_open (denoiser, &setup);
}

static void
denoise_open (void *memory, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  static const char *const searches[] = { NULL, "search_half", "search_quarter", "search_eighth" };
  static const char *const shrinks[] = { "shrink_0", "shrink_1", "shrink_2", "shrink_3" };
  State *state = memory;

  open_denoiser (&state->denoiser, *setup);
  state->import = enhance_cuda_kernel (queue, denoise_fatbin, "import_frame");
  state->predict = enhance_cuda_kernel (queue, denoise_fatbin, "predict");
  state->measure = enhance_cuda_kernel (queue, denoise_fatbin, "measure");
  state->decide = enhance_cuda_kernel (queue, denoise_fatbin, "decide");
  state->blend = enhance_cuda_kernel (queue, denoise_fatbin, "blend");
  state->export = enhance_cuda_kernel (queue, denoise_fatbin, "export_frame");
  state->vote = enhance_cuda_kernel (queue, denoisemotion_fatbin, "vote");
  for (int scale = 1; scale < ENHANCE_SCALES; scale++)
    state->search[scale] = enhance_cuda_kernel (queue, denoisemotion_fatbin, searches[scale]);
  for (int level = 0; level < ENHANCE_DENOISE_LEVELS; level++)
    state->shrink[level] = enhance_cuda_kernel (queue, denoisespatial_fatbin, shrinks[level]);
}

static void
launch (const State *state, EnhanceCudaQueue *queue, EnhanceCudaKernel kernel, EnhanceCudaGrid grid,
    const EnhanceCudaDenoise *argument)
{
  grid.early = kernel != state->import;
  enhance_cuda_launch (queue, kernel, grid, argument);
}

static EnhanceCudaGrid
grid_of_threads (int threads)
{
  return (EnhanceCudaGrid){ .blocks = { enhance_div_up (threads, ENHANCE_DENOISE_THREADS) },
    .threads = { ENHANCE_DENOISE_THREADS } };
}

/* Gives component @c the next @columns x @rows blocks of @grid. */
static void
share_out (EnhanceShares *shares, EnhanceCudaGrid *grid, int c, int columns, int rows)
{
  shares->firsts[c] = grid->blocks[0];
  shares->columns[c] = columns;
  grid->blocks[0] += columns * rows;
  for (int later = c + 1; later < 3; later++)
    shares->firsts[later] = INT_MAX;
}

static void
launch_on_cells (const State *state, EnhanceCudaQueue *queue, EnhanceCudaKernel kernel,
    EnhanceCudaDenoise *argument)
{
  EnhanceCudaGrid grid = { .threads = { ENHANCE_DENOISE_CELLS_X, ENHANCE_DENOISE_CELLS_Y } };

  for (int c = 0; c < argument->frame.in.colours; c++) {
    const EnhanceSheet *cells = &argument->frame.field.components[c].doubt;

    share_out (&argument->shares, &grid, c, enhance_div_up (cells->width, grid.threads[0]),
        enhance_div_up (cells->height, grid.threads[1]));
  }
  launch (state, queue, kernel, grid, argument);
}

static void
find_motion (const State *state, EnhanceCudaQueue *queue, const EnhanceCudaDenoise *argument)
{
  const EnhanceField *field = &argument->frame.field;

  for (int scale = ENHANCE_SCALES - 1; scale > 0; scale--) {
    int targets = enhance_targets_along (field->blocks_x, scale) *
        enhance_targets_along (field->blocks_y, scale);
    int threads = scale == ENHANCE_SCALES - 1 ? ENHANCE_DENOISE_THREADS : 8;

    launch (state, queue, state->search[scale], grid_of_threads (targets * threads), argument);
  }
  launch (state, queue, state->vote, grid_of_threads (field->blocks_x * field->blocks_y), argument);
}

static void
measure_noise (const State *state, EnhanceCudaQueue *queue, EnhanceCudaDenoise *argument)
{
  EnhanceCudaGrid grid = { .threads = { ENHANCE_DENOISE_THREADS } };
  int colours = argument->frame.in.colours;

  for (int c = 0; c < colours; c++) {
    const EnhanceComponent *component = &argument->frame.field.components[c];

    share_out (&argument->shares, &grid, c,
        enhance_div_up (component->patches_x * ENHANCE_PATCH_CELLS, ENHANCE_DENOISE_THREADS),
        component->patches_y);
  }
  if (grid.blocks[0])
    launch (state, queue, state->measure, grid, argument);
  launch (state, queue, state->decide,
      (EnhanceCudaGrid){ .blocks = { colours }, .threads = { ENHANCE_DENOISE_TEAM } }, argument);
}

/* By now the past sheet is free for level 1, and the residual for the coarser ones. */
static EnhanceSheet
removed_by (const EnhanceDenoiseFrame *frame, int c, int level)
{
  const EnhanceComponent *component = &frame->field.components[c];
  float *memory = level == 1 ? component->past[0].data : (float *) component->residual;

  if (level == 0 || level >= frame->levels)
    return (EnhanceSheet){ NULL };
  if (level == 3)
    memory += (ptrdiff_t) component->now[1].stride * component->now[1].height;
  return enhance_sheet_over (memory, &component->now[level - 1]);
}

static EnhanceCudaGrid
shrink_grid (EnhanceCudaDenoise *argument, int level)
{
  EnhanceCudaGrid grid = { .threads = { ENHANCE_DENOISE_THREADS } };

  for (int c = 0; c < argument->frame.in.colours; c++) {
    const EnhanceSheet *sheet =
        &argument->frame.field.components[c].now[enhance_level_scale (level)];

    share_out (&argument->shares, &grid, c, enhance_div_up (sheet->width, ENHANCE_DENOISE_STRIP),
        enhance_div_up (sheet->height, argument->rows * ENHANCE_DENOISE_WARPS));
  }
  return grid;
}

static void
shrink (const State *state, EnhanceCudaQueue *queue, EnhanceCudaDenoise *argument, int level)
{
  int blocks = enhance_cuda_multiprocessors (queue) * ENHANCE_DENOISE_SHRINK_BLOCKS;

  for (int c = 0; c < argument->frame.in.colours; c++) {
    argument->removed[c] = removed_by (&argument->frame, c, level);
    argument->coarser[c] = removed_by (&argument->frame, c, level + 1);
  }
  argument->rows = LEAST_ROWS;
  while (shrink_grid (argument, level).blocks[0] > blocks && argument->rows < MOST_ROWS)
    argument->rows++;
  launch (state, queue, state->shrink[level], shrink_grid (argument, level), argument);
}

static void
denoise_field (const State *state, EnhanceCudaQueue *queue, EnhanceCudaDenoise *argument, bool out)
{
  const EnhancePicture *in = &argument->frame.in;

  launch_on_cells (state, queue, state->import, argument);
  if (argument->frame.has_past) {
    find_motion (state, queue, argument);
    launch_on_cells (state, queue, state->predict, argument);
  }
  measure_noise (state, queue, argument);
  launch_on_cells (state, queue, state->blend, argument);
  if (!out)
    return;
  for (int level = argument->frame.levels - 1; level >= 0; level--)
    shrink (state, queue, argument, level);
  if (in->rgb || in->planes[ENHANCE_ALPHA].width) {
    EnhanceCudaGrid grid = grid_of_threads (enhance_div_up (in->planes[0].width, 4));

    grid.blocks[1] = in->planes[0].height;
    launch (state, queue, state->export, grid, argument);
  }
}

static void
denoise_process (void *memory, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *state = memory;
  EnhanceDenoiseFrame frames[2];
  int count = enhance_denoiser_advance (&state->denoiser, job, frames);

  for (int i = 0; i < count; i++)
    denoise_field (state, queue, &(EnhanceCudaDenoise){ frames[i] }, job->out != NULL);
}

const EnhanceCudaOperation enhance_denoise_cuda = { sizeof (State), denoise_open, denoise_process };
