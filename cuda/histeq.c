/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/histeq.h"

#include "cuda/histeq.fatbin.h"
#include "cuda/operation.h"

typedef struct {
  EnhanceCudaHisteq argument;
  EnhanceCudaKernel survey, count, report, map, map_chroma;
  int run;
} State;

static void
histeq_open (void *data, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  State *state = data;
  EnhanceCudaHisteq *argument = &state->argument;
  EnhanceArena *arena = setup->arena;
  const char *count = "count_bytes", *map = "map_bytes";

  enhance_histeq_open (&argument->histeq, setup);

  size_t tiles = (size_t) argument->histeq.max_tiles_x * argument->histeq.max_tiles_y;

  argument->counts = arena->take (arena, tiles * ENHANCE_HISTEQ_BINS * sizeof *argument->counts);
  argument->finished = arena->take (arena, tiles * sizeof *argument->finished);

  state->run = ENHANCE_HISTEQ_SHORT_RUN;
  if (setup->in.rgb) {
    count = "count_rgb";
    map = "map_rgb";
  } else if (setup->in.planes[0].depth > 8) {
    count = "count_deep";
    map = "map_deep";
  } else {
    map = tiles == 1 ? "map_bytes_globally" : map;
    state->run = ENHANCE_HISTEQ_RUN;
  }
  state->survey = enhance_cuda_kernel (queue, histeq_fatbin, "survey");
  state->count = enhance_cuda_kernel (queue, histeq_fatbin, count);
  state->report = enhance_cuda_kernel (queue, histeq_fatbin, "report");
  state->map = enhance_cuda_kernel (queue, histeq_fatbin, map);
  state->map_chroma = enhance_cuda_kernel (queue, histeq_fatbin, "map_chroma");
}

/* A block per multiprocessor, as far as tiles can be shared out and still keep a block busy. */
static EnhanceCudaGrid
count_grid (const EnhanceHisteq *histeq, const EnhanceCudaQueue *queue)
{
  EnhanceRect tile = enhance_histeq_tile (histeq, 0, 0);
  int useful = enhance_div_up (tile.width * tile.height, ENHANCE_HISTEQ_TEAM * ENHANCE_HISTEQ_RUN);
  int parts = enhance_cuda_multiprocessors (queue) / (histeq->tiles_x * histeq->tiles_y);

  return (EnhanceCudaGrid){
    .blocks = { enhance_clamp (parts, 1, useful), histeq->tiles_x, histeq->tiles_y },
    .threads = { ENHANCE_HISTEQ_TEAM },
  };
}

static EnhanceCudaGrid
map_grid (const EnhancePlane *plane, int run, int rows)
{
  return (EnhanceCudaGrid){
    .blocks = { enhance_div_up (plane->width, run * ENHANCE_HISTEQ_MAP_THREADS_X),
        enhance_div_up (plane->height, rows * ENHANCE_HISTEQ_MAP_THREADS_Y) },
    .threads = { ENHANCE_HISTEQ_MAP_THREADS_X, ENHANCE_HISTEQ_MAP_THREADS_Y },
  };
}

static void
histeq_process (void *data, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *state = data;
  EnhanceCudaHisteq *argument = &state->argument;
  const EnhancePicture *in = job->in;
  EnhanceCudaGrid one_team = { .threads = { ENHANCE_HISTEQ_TEAM } };

  enhance_histeq_prepare (&argument->histeq, job);
  if (argument->histeq.needs_survey)
    enhance_cuda_launch (queue, state->survey, one_team, argument);
  enhance_cuda_launch (queue, state->count, count_grid (&argument->histeq, queue), argument);
  if (job->report)
    enhance_cuda_launch (queue, state->report, one_team, argument);
  if (!job->out)
    return;
  enhance_cuda_launch (
      queue, state->map, map_grid (&in->planes[0], state->run, ENHANCE_HISTEQ_MAP_ROWS), argument);
  if (in->colours == 3 && !in->rgb)
    enhance_cuda_launch (
        queue, state->map_chroma, map_grid (&in->planes[1], ENHANCE_HISTEQ_SHORT_RUN, 1), argument);
}

const EnhanceCudaOperation enhance_histeq_cuda = { sizeof (State), histeq_open, histeq_process };
