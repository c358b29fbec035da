/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/export.h"
#include "cuda/analysis/cells.cuh"
#include "cuda/denoise/launch.h"
#include "cuda/runtime/runs.cuh"

/* Four pixels of RGB, and their alpha if they have any. */
ENHANCE_INLINE void
export_rgb (const EnhanceDenoiseFrame *frame, int x, int y)
{
  int staged[3][4], samples[3][4], fractions[3][4];

#pragma unroll
  for (int c = 0; c < 3; c++) {
    EnhancePlane stage = enhance_stage (frame, c);

    enhance_run_unpack<4, 2, 2> (&stage, x, y, staged[c]);
  }
#pragma unroll
  for (int c = 0; c < 3; c++) {
    const EnhanceDecision *decision = frame->components[c].decision;

#pragma unroll
    for (int i = 0; i < 4; i++) {
      int steps = enhance_to_rgb (
          c, staged[0][i], staged[1][i], staged[2][i], (int) decision->low, (int) decision->high);

      samples[c][i] = enhance_steps_sample (steps, enhance_dither (x + i, y));
      fractions[c][i] = enhance_steps_fraction (steps, samples[c][i]);
    }
  }
  enhance_run_store_rgb (&frame->in, &frame->out, x, y, samples);
  if (frame->fractions.colours)
    enhance_run_store_rgb (&frame->in, &frame->fractions, x, y, fractions);
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS)
    export_frame (const __grid_constant__ EnhanceCudaDenoise argument)
{
  enhance_take_turn ();
  const EnhanceDenoiseFrame *frame = &argument.frame;
  int x = 4 * (blockIdx.x * ENHANCE_SHEET_THREADS + threadIdx.x), y = blockIdx.y, alpha[4];

  if (x >= frame->in.planes[0].width)
    return;
  if (frame->in.rgb) {
    export_rgb (frame, x, y);
  } else {
    enhance_run_load (&frame->in.planes[ENHANCE_ALPHA], x, y, alpha);
    enhance_run_store (&frame->out.planes[ENHANCE_ALPHA], x, y, alpha);
  }
}
