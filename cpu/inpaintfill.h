/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the function ENHANCE_INPAINT_FILL for lines of ENHANCE_LANES. */
#pragma once

#include "core/portable.h"

/* As one inlined and instrumented function, the solver takes a minute to compile, twelve times. */
#ifdef __SANITIZE_ADDRESS__
#pragma GCC optimize("O1")
#undef ENHANCE_INLINE
#define ENHANCE_INLINE static __attribute__ ((unused))
#endif

#include "core/inpaintsolve.h"
#include "cpu/inpaint.h"

#include <omp.h>
#include <string.h>

static_assert (ENHANCE_MAX_THREADS <= ENHANCE_CREW_PARTS, "each thread needs a part");

ENHANCE_INLINE void
copy_block (EnhanceInpaintBlock block, const EnhanceCrew *crew)
{
  ENHANCE_FOR_ROWS (crew, y, block.rows) {
    const uint8_t *row = block.in + (ptrdiff_t) y * block.in_stride;

    memcpy (block.out + (ptrdiff_t) y * block.out_stride, row, block.bytes);
    memcpy (block.kept + (ptrdiff_t) y * block.kept_stride, row, block.bytes);
  }
}

void
ENHANCE_CPU_SYMBOL (ENHANCE_INPAINT_FILL) (const EnhanceInpaint *inpaint, int threads)
{
  EnhanceTally board[2 * ENHANCE_CREW_PARTS] = {};

#pragma omp parallel num_threads(threads)
  {
    /* A copy, so that the compiler knows that no store changes it. */
    const EnhanceInpaint own = *inpaint;
    EnhanceCensus census[ENHANCE_INPAINT_LEVELS];
    EnhanceCrew crew = { omp_get_thread_num (), omp_get_num_threads (), .board = board,
      .census = census };

    for (int b = 0; b < own.n_blocks; b++)
      copy_block (own.blocks[b], &crew);
    enhance_inpaint_fill (&own, &crew);
  }
}
