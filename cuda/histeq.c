/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/histeq.h"

#include "cuda/histeqcount.fatbin.h"
#include "cuda/histeqmap.fatbin.h"
#include "cuda/operation.h"

#define PIXELS_PER_BLOCK (1 << 14) /* the fewest that are worth a block of their own */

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

  argument->survey = arena->take (arena, sizeof *argument->survey);
  argument->earlier_scene = arena->take (arena, sizeof *argument->earlier_scene);
  argument->totals = arena->take (
      arena, tiles * ENHANCE_HISTEQ_COPIES * ENHANCE_HISTEQ_BINS * sizeof *argument->totals);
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
  state->survey = enhance_cuda_kernel (queue, histeqcount_fatbin, "survey");
  state->count = enhance_cuda_kernel (queue, histeqcount_fatbin, count);
  state->report = enhance_cuda_kernel (queue, histeqcount_fatbin, "report");
  state->map = enhance_cuda_kernel (queue, histeqmap_fatbin, map);
  state->map_chroma = enhance_cuda_kernel (queue, histeqmap_fatbin, "map_chroma");
}

/* Spreads the tiles over the multiprocessors. While there are enough, a tile's builder counts
 * nothing and works out the scene meanwhile, unless deep input's bins depend on that. It takes long
 * enough for fewer blocks to count in the time. */
static void
count (State *state, EnhanceCudaQueue *queue)
{
  const EnhanceHisteq *histeq = &state->argument.histeq;
  EnhanceRect tile = enhance_histeq_tile (histeq, 0, 0);
  int room = enhance_cuda_multiprocessors (queue) / (histeq->tiles_x * histeq->tiles_y);
  int useful = enhance_div_up (tile.width * tile.height, PIXELS_PER_BLOCK);
  bool builder_apart = room > 0 && histeq->needs_survey && !enhance_histeq_is_deep (histeq);
  int counters =
      builder_apart ? enhance_clamp (useful / 2, 1, 2 * room - 1) : enhance_clamp (room, 1, useful);
  EnhanceCudaGrid grid = {
    .blocks = { counters + builder_apart, histeq->tiles_x, histeq->tiles_y },
    .threads = { ENHANCE_HISTEQ_TEAM },
    .early = histeq->needs_survey,
  };

  state->argument.counters = counters;
  enhance_cuda_launch (queue, state->count, grid, &state->argument);
}

static EnhanceCudaGrid
map_grid (const EnhancePlane *plane, int run, int rows)
{
  return (EnhanceCudaGrid){
    .blocks = { enhance_div_up (plane->width, run * ENHANCE_HISTEQ_MAP_THREADS_X),
        enhance_div_up (plane->height, rows * ENHANCE_HISTEQ_MAP_THREADS_Y) },
    .threads = { ENHANCE_HISTEQ_MAP_THREADS_X, ENHANCE_HISTEQ_MAP_THREADS_Y },
    .early = true,
  };
}

static void
histeq_process (void *data, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *state = data;
  EnhanceCudaHisteq *argument = &state->argument;
  const EnhancePicture *in = job->in;

  enhance_histeq_prepare (&argument->histeq, job);
  if (argument->histeq.needs_survey) {
    EnhanceHisteqScene *latest = argument->histeq.scene;

    argument->histeq.scene = argument->earlier_scene;
    argument->earlier_scene = latest;
    enhance_cuda_launch (queue, state->survey,
        (EnhanceCudaGrid){ { ENHANCE_HISTEQ_CELLS }, { ENHANCE_SURVEY_PER_CELL } }, argument);
  }
  count (state, queue);
  if (job->report)
    enhance_cuda_launch (
        queue, state->report, (EnhanceCudaGrid){ .threads = { ENHANCE_HISTEQ_BINS } }, argument);
  if (!job->out)
    return;
  enhance_cuda_launch (
      queue, state->map, map_grid (&in->planes[0], state->run, ENHANCE_HISTEQ_MAP_ROWS), argument);
  if (in->colours == 3 && !in->rgb)
    enhance_cuda_launch (
        queue, state->map_chroma, map_grid (&in->planes[1], ENHANCE_HISTEQ_SHORT_RUN, 1), argument);
}

const EnhanceCudaOperation enhance_histeq_cuda = { sizeof (State), histeq_open, histeq_process };
