/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Small decisions, such as a tone curve or a noise level, written once for both back ends.
 *
 * A block is a CUDA block of whole warps, or one CPU thread. All of its threads make every call
 * here. Arrays that they share must be in shared or global memory. Reductions take integers, so
 * their results do not depend on the block's size, and each is also a barrier. */
#pragma once

#include "core/base/warp.h"

#ifdef __CUDACC__

/* A file whose blocks are all one row of ENHANCE_BLOCK_SIZE threads may say so, for tighter loops.
 */
#ifdef ENHANCE_BLOCK_SIZE
#define enhance_block_rank() ((int) threadIdx.x)
#define enhance_block_size() ((int) blockDim.x)
#define ENHANCE_BLOCK_FOR(i, count)                                              \
  _Pragma ("unroll") for (int i##_base = 0, i = threadIdx.x; i##_base < (count); \
      i##_base += ENHANCE_BLOCK_SIZE,                                            \
      i += ENHANCE_BLOCK_SIZE) if ((count) % ENHANCE_BLOCK_SIZE == 0 || i < (count))
#else
#define enhance_block_rank() ((int) (threadIdx.y * blockDim.x + threadIdx.x))
#define enhance_block_size() ((int) (blockDim.x * blockDim.y))
#endif

#define enhance_block_sync() __syncthreads ()
#define enhance_block_add(counter, amount) atomicAdd (counter, amount)
/* Like the sum, and quicker; but each thread may count only 0 or 1. */
#define enhance_block_count(mine) ((uint32_t) __syncthreads_count (mine))

/* Sums @value, which is the same across a warp, over the first @warps warps. */
ENHANCE_INLINE uint32_t
enhance_sum_of_warps (uint32_t value, unsigned warps)
{
  __shared__ uint32_t values[32];
  unsigned rank = enhance_block_rank (), lane = rank % 32;

  __syncthreads ();
  if (lane == 0)
    values[rank / 32] = value;
  __syncthreads ();
  return enhance_warp_sum (lane < warps ? values[lane] : 0);
}

ENHANCE_INLINE uint32_t
enhance_block_sum (uint32_t mine)
{
  return enhance_sum_of_warps (enhance_warp_sum (mine), enhance_block_size () / 32);
}

/* Replaces @values with their running sums. @count is at most the block's size. */
ENHANCE_INLINE void
enhance_block_scan (uint32_t *values, int count)
{
  int rank = enhance_block_rank ();

  __syncthreads ();
  uint32_t sum = enhance_warp_scan (rank < count ? values[rank] : 0);

  sum += enhance_sum_of_warps (__shfl_sync (~0u, sum, 31), rank / 32);
  if (rank < count)
    values[rank] = sum;
  __syncthreads ();
}

#else

#define enhance_block_rank() 0
#define enhance_block_size() 1
#define enhance_block_sync() ((void) 0)
#define enhance_block_add(counter, amount) ((void) (*(counter) += (amount)))
#define enhance_block_count(mine) ((uint32_t) (mine))
#define enhance_block_sum(mine) ((uint32_t) (mine))

ENHANCE_INLINE void
enhance_block_scan (uint32_t *values, int count)
{
  for (int i = 1; i < count; i++)
    values[i] += values[i - 1];
}

#endif

#define enhance_block_leads() (enhance_block_rank () == 0)

/* Shares the indices below @count among the block's threads. */
#ifndef ENHANCE_BLOCK_FOR
#define ENHANCE_BLOCK_FOR(i, count) \
  for (int i = enhance_block_rank (); i < (count); i += enhance_block_size ())
#endif
