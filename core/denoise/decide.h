/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns the noise meter's patches into what the later passes need to know of a component. */
#pragma once

#include "core/analysis/estimate.h"
#include "core/denoise/state.h"

ENHANCE_INLINE EnhanceScales
enhance_scales (const EnhanceNoise *noise, const EnhanceDenoiseTuning *tuning)
{
  return (EnhanceScales) { tuning->caution,
    noise->repeated && tuning->least_gain < 1 ? 0 : tuning->least_gain, noise->fall,
    noise->repeated ? 0.0f : 1.0f };
}

/* One block for each component @c. It also empties the network's pool. The output may leave the
 * nominal range as far as the input does. */
ENHANCE_INLINE void
enhance_denoise_decide (
    const EnhanceDenoiseFrame *frame, const EnhanceNoiseMeter *meter, int c, EnhanceNoiseWork *work)
{
  const EnhancePicture *in = &frame->in;
  const EnhanceNoise *noise = &work->noise;
  EnhanceExtremes extremes = meter->pyramids.extremes[c];
  int black = enhance_picture_black (in),
      darkest = enhance_plane_max (&in->planes[c]) - extremes.darkness;

  ENHANCE_BLOCK_FOR (i, (int) (sizeof (EnhancePool) / sizeof (int32_t)))
    ((int32_t *) frame->components[c].pool)[i] = 0;
  enhance_noise_update (meter, c, work);
  if (!enhance_block_leads ())
    return;
  if (!frame->infers)
    *frame->components[c].inferred = (EnhanceInferredNoise) { .tables = { .belief = 1 } };

  int top = c > 0 && !in->rgb && !in->full_range ? 15 * black : noise->white;

  *frame->components[c].decision = (EnhanceDecision) { enhance_scales (noise, &frame->tuning[c]),
    (float) enhance_min (black, darkest), (float) enhance_max (top, extremes.peak) };
  meter->pyramids.extremes[c] = (EnhanceExtremes) {};
  if (frame->report)
    frame->report->sigma[c] = sqrtf (noise->variance) / enhance_picture_level (in);
  if (frame->report && c == 0) {
    frame->report->colours = in->colours;
    frame->report->cut = noise->cut;
  }
}
