/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Shares the denoiser's passes among threads. All of them run average() and shrink(). */
#include "cpu/denoise.h"

#include "core/denoisenoise.h"
#include "core/denoisespatial.h"

#include <omp.h>

#define SCRATCH ((size_t) (ENHANCE_TILE_HEIGHT + 1) * ENHANCE_TILE_STRIDE)

typedef struct {
  EnhanceDenoiser denoiser;
  float *scratch;
} State;

/* The cells of a patch side by side, so that one loop transforms them all. */
typedef float Cells[ENHANCE_CELL][ENHANCE_PATCH_CELLS * ENHANCE_CELL];

static void
transform_cells (Cells cells, EnhanceSpectrum *restrict spectra)
{
  float bands[ENHANCE_LEVEL_3][ENHANCE_PATCH_CELLS], means[ENHANCE_PATCH_CELLS];

  for (ptrdiff_t i = 0; i < ENHANCE_PATCH_CELLS; i++) {
    EnhanceSpectrum spectrum = enhance_cell_spectrum (
        (float *) cells + i * ENHANCE_CELL, sizeof cells[0] / sizeof (float));

    for (int band = 0; band < ENHANCE_LEVEL_3; band++)
      bands[band][i] = spectrum.bands[band];
    means[i] = spectrum.mean;
  }
  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    spectra[i] =
        (EnhanceSpectrum){ { bands[0][i], bands[1][i], bands[2][i], bands[3][i] }, means[i] };
}

static void
measure_patch (const EnhanceDenoiseFrame *frame, int c, int column, int row)
{
  const EnhanceComponent *component = &frame->field.components[c];
  int x = enhance_patch_cell (column, component->patches_x, frame->in.planes[c].width);
  int y = enhance_patch_cell (row, component->patches_y, frame->in.planes[c].height);
  EnhancePatchCells cells;
  Cells own, residual;
  int next = enhance_patch_cell (enhance_min (column + 2, component->patches_x - 1),
      component->patches_x, frame->in.planes[c].width);

  for (ptrdiff_t line = 0; line < ENHANCE_PATCH; line++) {
    ptrdiff_t from = (y * ENHANCE_CELL + line) * component->now[0].stride + x * ENHANCE_CELL;
    ptrdiff_t to = line / ENHANCE_CELL * ENHANCE_PATCH;

    __builtin_prefetch (component->now[0].data + from + (next - x) * ENHANCE_CELL);
    if (frame->has_past)
      __builtin_prefetch (component->residual + from + (next - x) * ENHANCE_CELL);
    memcpy (own[line % ENHANCE_CELL] + to, component->now[0].data + from,
        ENHANCE_PATCH * sizeof (float));
    for (int i = 0; frame->has_past && i < ENHANCE_PATCH; i++)
      residual[line % ENHANCE_CELL][to + i] = enhance_from_brief (component->residual[from + i]);
  }
  transform_cells (own, cells.own);
  if (frame->has_past)
    transform_cells (residual, cells.residual);
  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    enhance_patch_look_up (frame, c, x, y, i, &cells);
  enhance_patch_judge (frame, c, &cells, row * component->patches_x + column);
}

static void
measure_noise (const EnhanceDenoiseFrame *frame)
{
  for (int c = 0; c < frame->in.colours; c++) {
#pragma omp for nowait
    for (int row = 0; row < frame->field.components[c].patches_y; row++)
      for (int column = 0; column < frame->field.components[c].patches_x; column++)
        measure_patch (frame, c, column, row);
  }
#pragma omp barrier
#pragma omp for
  for (int c = 0; c < frame->in.colours; c++) {
    EnhanceNoiseCensus census;

    enhance_noise_decide (frame, c, &census);
  }
}

static void
predict (const EnhanceDenoiseFrame *frame)
{
  const EnhanceField *field = &frame->field;

  for (int scale = ENHANCE_SCALES - 1; scale > 0; scale--) {
#pragma omp for schedule(dynamic)
    for (int y = 0; y < enhance_targets_along (field->blocks_y, scale); y++)
      enhance_denoise_search (frame, scale, y);
  }
#pragma omp for schedule(dynamic)
  for (int y = 0; y < field->blocks_y; y++) {
    enhance_denoise_vote (field, y);
    for (int c = 0; c < frame->in.colours; c++)
      enhance_denoise_predict (field, c, y);
  }
}

static void
shrink_level (const EnhanceDenoiseFrame *frame, int level, float *scratch)
{
  for (int c = 0; c < frame->in.colours; c++) {
    const EnhanceSheet *sheet = &frame->field.components[c].now[enhance_level_scale (level)];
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

static void
average (const EnhanceDenoiseFrame *frame)
{
#pragma omp for schedule(dynamic)
  for (int y = 0; y < frame->field.blocks_y; y++)
    for (int c = 0; c < frame->in.colours; c++)
      enhance_denoise_import (frame, c, y);
  if (frame->has_past)
    predict (frame);
  measure_noise (frame);
#pragma omp for schedule(dynamic)
  for (int y = 0; y < frame->field.blocks_y; y++)
    for (int c = 0; c < frame->in.colours; c++)
      enhance_denoise_blend (frame, c, y);
}

static void
shrink (const EnhanceDenoiseFrame *frame, float *scratch)
{
  for (int level = frame->levels - 1; level > 1; level--)
    shrink_level (frame, level, scratch);
  shrink_level (frame, 0, scratch);
  if (frame->in.rgb || frame->in.planes[ENHANCE_ALPHA].width) {
#pragma omp for nowait
    for (int y = 0; y < frame->in.planes[0].height; y++)
      enhance_denoise_export (frame, y);
  }
}

static void
denoise_open (void *memory, const EnhanceSetup *setup)
{
  State *state = memory;

  enhance_denoiser_open (&state->denoiser, setup);
  state->scratch =
      setup->arena->take (setup->arena, ENHANCE_MAX_THREADS * SCRATCH * sizeof (float));
}

static void
denoise_process (void *memory, const EnhanceJob *job, int threads)
{
  State *state = memory;
  EnhanceDenoiseFrame frames[2];
  int count = enhance_denoiser_advance (&state->denoiser, job, frames);

#pragma omp parallel num_threads(threads)
  for (int i = 0; i < count; i++) {
    average (&frames[i]);
    if (job->out)
      shrink (&frames[i], state->scratch + (size_t) omp_get_thread_num () * SCRATCH);
  }
}

const EnhanceCpuOperation ENHANCE_CPU_SYMBOL (enhance_denoise_cpu) = {
  .state_size = sizeof (State),
  .open = denoise_open,
  .process = denoise_process,
};
