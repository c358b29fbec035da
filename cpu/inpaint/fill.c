/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The solver for lines of ENHANCE_LANES, which the build defines. */

#include "cpu/inpaint/fill.h"
#include "core/inpaint/schedule.h"
#include "cpu/runtime/rows.h"

#include <omp.h>

static_assert (ENHANCE_MAX_THREADS <= ENHANCE_GRID_PARTS, "each thread needs a part");

void
ENHANCE_INPAINT_FILL (ENHANCE_LANES, ENHANCE_ISA) (const EnhanceInpaint *inpaint, int threads)
{
  EnhanceReduction partials[2 * ENHANCE_GRID_PARTS] = {};

#pragma omp parallel num_threads(threads)
  {
    /* A copy, so that the compiler knows that no store changes it. */
    const EnhanceInpaint own = *inpaint;
    EnhanceColumnCounts counts[ENHANCE_INPAINT_LEVELS];
    EnhanceGrid grid = { omp_get_thread_num (), omp_get_num_threads (), .partials = partials };

    for (int i = 0; i < own.n_surfaces; i++)
      ENHANCE_GRID_FOR_WARPS (&grid, y, own.in_surfaces[i].height) {
        enhance_row_copy (&own.in_surfaces[i], &own.out_surfaces[i], y);
        enhance_row_copy (&own.in_surfaces[i], &own.kept_surfaces[i], y);
      }
    enhance_inpaint_fill (&own, &grid, counts);
  }
}
