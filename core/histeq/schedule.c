/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/histeq/state.h"

void
enhance_histeq_schedule (const EnhanceHisteq *histeq, EnhanceHisteqRunner run, void *context)
{
  /* The scene sets the bins of deep samples. Others are counted first, which brings them into a
   * CPU's cache for the survey. */
  bool deep = enhance_histeq_is_deep (histeq);

  if (!deep)
    run (context, histeq, ENHANCE_HISTEQ_COUNT);
  if (histeq->needs_survey) {
    run (context, histeq, ENHANCE_HISTEQ_SURVEY);
    run (context, histeq, ENHANCE_HISTEQ_FIND_SCENE);
  }
  if (deep)
    run (context, histeq, ENHANCE_HISTEQ_COUNT);
  run (context, histeq, ENHANCE_HISTEQ_BUILD_TABLES);
  if (histeq->report)
    run (context, histeq, ENHANCE_HISTEQ_REPORT);
  if (histeq->has_output)
    run (context, histeq, ENHANCE_HISTEQ_MAP);
  if (histeq->has_output && histeq->to_sdr)
    run (context, histeq, ENHANCE_HISTEQ_TONE_MAP);
}
