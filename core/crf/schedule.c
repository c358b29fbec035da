/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/crf/state.h"

void
enhance_crf_schedule (EnhanceCrf *crf, EnhanceCrfRunner run, void *context)
{
  for (EnhanceCrfField *field = crf->fields; field < crf->fields + crf->field_count; field++) {
    run (context, field, ENHANCE_CRF_GATHER);
    run (context, field, ENHANCE_CRF_BLUR);
    run (context, field, ENHANCE_CRF_FIND_BAND);
    for (int i = 0, last = crf->iterations - 1; i <= last; i++) {
      field->iteration = i;
      field->progress = last > 0 ? (float) i / (float) last : ENHANCE_CRF_LONE_PROGRESS;
      enhance_crf_place_taps (field->taps, ENHANCE_CRF_TAPS,
          ENHANCE_CRF_REACH * (float) field->radius, ENHANCE_CRF_TURN * (float) i, field->stride);
      run (context, field, ENHANCE_CRF_FIT_COLOURS);
      for (int sweep = 0; sweep < ENHANCE_CRF_SWEEPS; sweep++) {
        run (context, field, ENHANCE_CRF_SWEEP);
        ENHANCE_SWAP (field->belief, field->next_belief);
      }
    }
    run (context, field, ENHANCE_CRF_WRITE_TILES);
  }
}
