/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decides, and then blends. */
#include "core/denoise/blend.h"
#include "core/denoise/decide.h"
#include "cuda/analysis/cells.cuh"
#include "cuda/denoise/launch.h"

KERNEL
__launch_bounds__ (ENHANCE_DENOISE_DECIDING_THREADS)
    decide (const __grid_constant__ EnhanceDenoiseField argument)
{
  enhance_take_turn ();
  __shared__ EnhanceNoiseWork work;

  __builtin_assume (blockDim.y == 1 && threadIdx.y == 0);
  enhance_denoise_decide (&argument.frame, &argument.meter, blockIdx.x, &work);
}

/* Returns the cell at quarter size. */
ENHANCE_INLINE float
blend_cell (const EnhanceDenoiseFrame *frame, EnhancePlace at)
{
  const EnhanceComponent *component = &frame->components[at.c];
  const EnhanceNoise *noise = component->noise;
  const EnhanceNoiseTables *tables = &component->inferred->tables;
  EnhanceSectorRow sectors = enhance_sector_row (component, at.y);
  float black = (float) enhance_picture_black (&frame->in);
  float quarter = enhance_cell_brightness (&frame->components[0].now, &component->now, at.x, at.y);
  EnhanceBlend blend = { 0, 0, 1 };
  EnhanceCellNoise here;

  /* All loads come before the first branch that depends on one. */
  if (frame->has_past) {
    EnhanceBfloat16 residual[CELL * CELL];
    Cell cell;

    load_cell (&component->now.scales[0], at.x, at.y, cell);
    load_residual (component->residual, component->now.scales[0].stride, at.x, at.y, residual);

    EnhanceEvidence evidence = enhance_evidence (
        &component->cells, enhance_around (&component->relative_variance, at.x, at.y));

    here = enhance_cell_noise (noise, tables, &sectors, at.x, quarter - black);
    if (!noise->cut) {
      blend = enhance_weigh (evidence, component->decision->scales, noise, tables, here);
#pragma unroll
      for (int i = 0; i < CELL * CELL; i++)
        cell[i / CELL][i % CELL] =
            enhance_blend_sample (cell[i / CELL][i % CELL], residual[i], blend.kept, blend.drift);
      store_cell (&component->now.scales[0], at.x, at.y, cell);
    }
    quarter = store_halves (&component->now, at.x, at.y, cell);
  } else {
    here = enhance_cell_noise (noise, tables, &sectors, at.x, quarter - black);
  }
  enhance_sheet_row (&component->relative_variance, at.y)[at.x] = blend.relative_variance;
  float variances[ENHANCE_DENOISE_LEVELS];

#pragma unroll
  for (int level = 0; level < ENHANCE_DENOISE_LEVELS; level++)
    variances[level] =
        enhance_average_variances (noise, tables, here, blend.relative_variance, level);
#pragma unroll
  for (int level = 0; level < ENHANCE_DENOISE_LEVELS; level++)
    enhance_sheet_row (&component->variances[level], at.y)[at.x] = variances[level];
  return quarter;
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS, 7)
    blend (const __grid_constant__ EnhanceCudaDenoise argument)
{
  enhance_take_turn ();
  EnhancePlace at = cell_place (&argument.shares);
  const EnhanceComponent *component = &argument.frame.components[at.c];
  bool inside = is_inside (&component->now, at);
  float quarter = inside ? blend_cell (&argument.frame, at) : 0;

  if (at.c == 0)
    store_eighth (&component->past.scales[3], at, inside, quarter);
}
