/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/histeq/launch.h"

#include "cuda/histeq_colour.fatbin.h"
#include "cuda/histeq_count.fatbin.h"
#include "cuda/histeq_map.fatbin.h"
#include "cuda/histeq_scene.fatbin.h"
#include "cuda/runtime/operation.h"

#define PIXELS_PER_BLOCK (1 << 14) /* the fewest that are worth a block of their own */

typedef struct {
  EnhanceCudaHisteq argument;
  EnhanceCudaQueue *queue;
  EnhanceCudaKernel survey, find_scene, find_usual_scene, count, report, sdr_luma, sdr_chroma;
  EnhanceCudaKernel map[2], map_chroma[2]; /* without fractions, and with */
  int run;
  bool chroma_with_luma;
} State;

/* In the commonest video, a thread's luma is just what a run of chroma belongs to. */
static bool
maps_chroma_with_luma (const EnhancePicture *in)
{
  return in->sub_y && in->planes[0].depth == 8 && in->planes[0].width % 2 == 0 && !in->interlaced;
}

static void
histeq_open (void *data, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  State *state = data;
  EnhanceCudaHisteq *argument = &state->argument;
  EnhanceArena *arena = setup->arena;
  const char *count = "count_bytes", *map = "map_bytes", *map_fine = "map_fine";
  const void *map_fatbin = histeq_map_fatbin;

  enhance_histeq_open (&argument->histeq, setup);

  size_t tiles = (size_t) argument->histeq.tiles_x * argument->histeq.tiles_y;

  argument->totals = enhance_arena_take (
      arena, tiles * ENHANCE_HISTEQ_COPIES * ENHANCE_HISTEQ_BINS, sizeof *argument->totals);
  state->queue = queue;
  state->run = ENHANCE_HISTEQ_SHORT_RUN;
  if (setup->in.rgb) {
    count = "count_rgb";
    map = "map_rgb";
    map_fine = "map_fine_rgb";
    map_fatbin = histeq_colour_fatbin;
  } else if (setup->in.planes[0].depth > 8) {
    count = "count_deep";
    map = "map_deep";
    map_fine = "map_fine_deep";
  } else if (maps_chroma_with_luma (&setup->in)) {
    state->chroma_with_luma = true;
    map = "map_420";
    map_fine = "map_fine_420";
    state->run = ENHANCE_HISTEQ_RUN;
  } else {
    map = tiles == 1 ? "map_bytes_globally" : map;
    state->run = ENHANCE_HISTEQ_RUN;
  }
  state->survey = enhance_cuda_kernel (queue, histeq_scene_fatbin, "survey");
  state->find_scene = enhance_cuda_kernel (queue, histeq_scene_fatbin, "find_scene");
  state->find_usual_scene = enhance_cuda_kernel (queue, histeq_scene_fatbin, "find_usual_scene");
  state->count = enhance_cuda_kernel (queue, histeq_count_fatbin, count);
  state->report = enhance_cuda_kernel (queue, histeq_count_fatbin, "report");
  state->map[0] = enhance_cuda_kernel (queue, map_fatbin, map);
  state->map[1] = enhance_cuda_kernel (queue, map_fatbin, map_fine);
  state->map_chroma[0] = enhance_cuda_kernel (queue, histeq_colour_fatbin, "map_chroma");
  state->map_chroma[1] = enhance_cuda_kernel (queue, histeq_colour_fatbin, "map_fine_chroma");
  state->sdr_luma = enhance_cuda_kernel (queue, histeq_colour_fatbin, "sdr_luma");
  state->sdr_chroma = enhance_cuda_kernel (queue, histeq_colour_fatbin, "sdr_chroma");
}

/* Spreads the tiles over the multiprocessors. */
static EnhanceCudaGrid
count_grid (const EnhanceHisteq *histeq, const EnhanceCudaQueue *queue)
{
  const EnhancePlane *luma = &histeq->in.planes[0];
  int tiles = histeq->tiles_x * histeq->tiles_y;
  int useful = enhance_div_up (luma->width * luma->height / tiles, PIXELS_PER_BLOCK);

  return (EnhanceCudaGrid){
    .blocks = { enhance_clamp (enhance_cuda_multiprocessors (queue) / tiles, 1, useful),
        histeq->tiles_x, histeq->tiles_y },
    .threads = { ENHANCE_HISTEQ_THREADS },
    .early = histeq->needs_survey,
  };
}

static EnhanceCudaGrid
map_grid (const EnhancePlane *plane, int run, int rows, bool early)
{
  return (EnhanceCudaGrid){
    .blocks = { enhance_div_up (plane->width, run * ENHANCE_HISTEQ_MAP_THREADS_X),
        enhance_div_up (plane->height, rows * ENHANCE_HISTEQ_MAP_THREADS_Y) },
    .threads = { ENHANCE_HISTEQ_MAP_THREADS_X, ENHANCE_HISTEQ_MAP_THREADS_Y },
    .early = early,
  };
}

static void
launch (const State *state, EnhanceCudaKernel kernel, EnhanceCudaGrid grid)
{
  enhance_cuda_launch (state->queue, kernel, grid, &state->argument);
}

/* The kernel that builds the tables also counts, beside the search for the scene. */
static void
launch_pass (void *context, const EnhanceHisteq *histeq, EnhanceHisteqPass pass)
{
  const State *state = context;
  const EnhancePicture *in = &histeq->in;
  bool usual = histeq->automatic && !histeq->frozen && !enhance_histeq_is_deep (histeq) &&
      in->transfer == ENHANCE_TRANSFER_SDR;

  if (pass == ENHANCE_HISTEQ_SURVEY) {
    launch (
        state, state->survey, (EnhanceCudaGrid){ { ENHANCE_ZONES }, { ENHANCE_SURVEY_PER_ZONE } });
  } else if (pass == ENHANCE_HISTEQ_FIND_SCENE) {
    launch (state, usual ? state->find_usual_scene : state->find_scene,
        (EnhanceCudaGrid){ .threads = { ENHANCE_HISTEQ_THREADS }, .early = true });
  } else if (pass == ENHANCE_HISTEQ_BUILD_TABLES) {
    launch (state, state->count, count_grid (histeq, state->queue));
  } else if (pass == ENHANCE_HISTEQ_REPORT) {
    launch (state, state->report, (EnhanceCudaGrid){ .threads = { ENHANCE_HISTEQ_BINS } });
  } else if (pass == ENHANCE_HISTEQ_MAP) {
    launch (state, state->map[histeq->has_fractions],
        map_grid (&in->planes[0], state->run, ENHANCE_HISTEQ_MAP_ROWS, true));
    if (in->colours == 3 && !in->rgb && !state->chroma_with_luma)
      launch (state, state->map_chroma[histeq->has_fractions],
          map_grid (&in->planes[1], ENHANCE_HISTEQ_SHORT_RUN, 1, true));
  } else if (pass == ENHANCE_HISTEQ_TONE_MAP) {
    launch (state, state->sdr_luma, map_grid (&in->planes[0], 1, 1, false));
    launch (state, state->sdr_chroma, map_grid (&in->planes[1], 1, 1, false));
  }
}

static void
histeq_process (void *data, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
  State *state = data;

  enhance_histeq_prepare (&state->argument.histeq, job);
  enhance_histeq_schedule (&state->argument.histeq, launch_pass, state);
}

const EnhanceCudaOperation enhance_histeq_cuda = { sizeof (State), histeq_open, histeq_process };
