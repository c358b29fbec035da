/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copies to shared memory that a block starts early and waits for late. */
#pragma once

#include "core/base/block.h"

#include <cuda_pipeline_primitives.h>

/* Starts a copy to shared memory, in pieces of PIECE bytes, which enhance_finish_fetches()
 * completes. */
template <int PIECE, typename T>
ENHANCE_INLINE void
enhance_fetch (T *to, const void *from)
{
  static_assert (sizeof (T) % PIECE == 0);
  ENHANCE_BLOCK_FOR (i, (int) sizeof (T) / PIECE)
    __pipeline_memcpy_async ((char *) to + i * PIECE, (const char *) from + i * PIECE, PIECE);
  __pipeline_commit ();
}

ENHANCE_INLINE void
enhance_finish_fetches (void)
{
  __pipeline_wait_prior (0);
  __syncthreads ();
}
