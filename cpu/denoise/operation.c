/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Shares the denoiser's passes among threads. */
#include "cpu/denoise/passes.h"

#include "core/denoise/decide.h"
#include "core/denoise/shrink.h"

#include <omp.h>

#define SCRATCH ((size_t) (ENHANCE_TILE_HEIGHT + 1) * ENHANCE_TILE_STRIDE)

typedef struct {
  EnhanceDenoiser denoiser;
  float *scratch;
} State;

static void
shrink_level (const EnhanceDenoiseFrame *frame, int level, float *scratch)
{
  for (int c = 0; c < frame->in.colours; c++) {
    const EnhanceSheet *sheet = &frame->components[c].now.scales[enhance_level_scale (level)];
    int width = level ? sheet->width : frame->in.planes[c].width;
    int height = level ? sheet->height : frame->in.planes[c].height;
    int columns = enhance_div_up (width, ENHANCE_TILE_WIDTH);

    /* A thread gets runs of tiles, since each tile brings part of the next into its cache. */
#pragma omp for schedule(guided) nowait
    for (int i = 0; i < columns * enhance_div_up (height, ENHANCE_TILE_HEIGHT); i++) {
      int x = i % columns * ENHANCE_TILE_WIDTH, y = i / columns * ENHANCE_TILE_HEIGHT;
      EnhanceRect tile = { x, y, enhance_min (width - x, ENHANCE_TILE_WIDTH),
        enhance_min (height - y, ENHANCE_TILE_HEIGHT) };

      enhance_denoise_shrink (frame, c, level, tile, scratch);
    }
  }
#pragma omp barrier
}

/* Runs on all threads. Level 0 of the shrinkage does level 1 too, tile by tile. */
static void
run_pass (void *context, const EnhanceDenoiseField *field, EnhanceDenoisePass pass, int level)
{
  const EnhanceDenoiseFrame *frame = &field->frame;
  const State *state = context;
  EnhanceNoiseWork work;

  if (pass == ENHANCE_DENOISE_PYRAMID) {
    enhance_pyramids_build (&field->meter.pyramids);
  } else if (pass == ENHANCE_DENOISE_SEARCH) {
    enhance_motion_search (&field->motion, level);
  } else if (pass == ENHANCE_DENOISE_VOTE) {
    enhance_motion_vote (&field->motion);
  } else if (pass == ENHANCE_DENOISE_MEASURE) {
    enhance_noise_measure (&field->meter);
  } else if (pass == ENHANCE_DENOISE_DECIDE) {
#pragma omp for
    for (int c = 0; c < frame->in.colours; c++)
      enhance_denoise_decide (frame, &field->meter, c, &work);
  } else if (pass == ENHANCE_DENOISE_ENCODE || pass == ENHANCE_DENOISE_INFER) {
#pragma omp for
    for (int c = 0; c < frame->in.colours; c++)
      (pass == ENHANCE_DENOISE_ENCODE ? enhance_network_encode : enhance_network_infer) (field, c);
  } else if (pass == ENHANCE_DENOISE_PREDICT || pass == ENHANCE_DENOISE_BLEND) {
#pragma omp for schedule(dynamic)
    for (int y = 0; y < field->motion.macroblocks_y; y++)
      for (int c = 0; c < frame->in.colours; c++)
        (pass == ENHANCE_DENOISE_PREDICT ? enhance_denoise_predict : enhance_denoise_blend) (
            frame, c, y);
  } else if (pass == ENHANCE_DENOISE_SHRINK && level != 1) {
    shrink_level (frame, level, state->scratch + omp_get_thread_num () * SCRATCH);
  } else if (pass == ENHANCE_DENOISE_EXPORT) {
#pragma omp for nowait
    for (int y = 0; y < frame->in.planes[0].height; y++)
      enhance_denoise_export (frame, y);
  }
}

static void
denoise_open (void *memory, const EnhanceSetup *setup)
{
  State *state = memory;

  enhance_denoiser_open (&state->denoiser, setup, enhance_network_trained ());
  state->scratch = enhance_arena_take (setup->arena, ENHANCE_MAX_THREADS * SCRATCH, sizeof (float));
}

static void
denoise_process (void *memory, const EnhanceJob *job, int threads)
{
  State *state = memory;

  enhance_denoiser_prepare (&state->denoiser, job);
#pragma omp parallel num_threads(threads)
  enhance_denoise_schedule (&state->denoiser, run_pass, state);
}

const EnhanceCpuOperation ENHANCE_CPU_SYMBOL (enhance_denoise_cpu) = {
  .state_size = sizeof (State),
  .open = denoise_open,
  .process = denoise_process,
};
