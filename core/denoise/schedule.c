/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/state.h"

void
enhance_denoise_schedule (const EnhanceDenoiser *denoiser, EnhanceDenoiseRunner run, void *context)
{
  for (int parity = 0; parity < denoiser->field_count; parity++) {
    const EnhanceDenoiseField *field = &denoiser->fields[parity];
    const EnhancePicture *out = &field->frame.out;

    run (context, field, ENHANCE_DENOISE_PYRAMID, 0);
    if (field->frame.has_past) {
      for (int scale = ENHANCE_SCALES - 1; scale > 0; scale--)
        run (context, field, ENHANCE_DENOISE_SEARCH, scale);
      run (context, field, ENHANCE_DENOISE_VOTE, 0);
      run (context, field, ENHANCE_DENOISE_PREDICT, 0);
    }
    run (context, field, ENHANCE_DENOISE_MEASURE, 0);
    run (context, field, ENHANCE_DENOISE_DECIDE, 0);
    if (field->frame.infers) {
      run (context, field, ENHANCE_DENOISE_ENCODE, 0);
      run (context, field, ENHANCE_DENOISE_INFER, 0);
    }
    run (context, field, ENHANCE_DENOISE_BLEND, 0);
    for (int level = field->frame.levels - 1; out->colours && level >= 0; level--)
      run (context, field, ENHANCE_DENOISE_SHRINK, level);
    if (out->rgb || out->planes[ENHANCE_ALPHA].width)
      run (context, field, ENHANCE_DENOISE_EXPORT, 0);
  }
}
