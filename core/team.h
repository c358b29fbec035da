/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Small decisions (a tone curve, a noise level) written once for both back ends.
 *
 * A team is a CUDA block of whole warps along x, or one CPU thread. Every member makes every call
 * here. Arrays that members share must be in shared or global memory. Reductions take integers,
 * so their results do not depend on the team's size; each is also a barrier. */
#pragma once

#include "core/portable.h"

#ifdef __CUDACC__

/* A file whose teams all have one size may say so before it includes this, for tighter loops. */
#ifdef ENHANCE_TEAM_SIZE
#define ENHANCE_TEAM_FOR(i, count)                                               \
  _Pragma ("unroll") for (int i##_base = 0, i = threadIdx.x; i##_base < (count); \
      i##_base += ENHANCE_TEAM_SIZE,                                             \
      i += ENHANCE_TEAM_SIZE) if ((count) % ENHANCE_TEAM_SIZE == 0 || i < (count))
#else
#define ENHANCE_TEAM_FOR(i, count) for (int i = threadIdx.x; i < (count); i += blockDim.x)
#endif

ENHANCE_INLINE bool
enhance_team_leads (void)
{
  return threadIdx.x == 0;
}

ENHANCE_INLINE void
enhance_team_sync (void)
{
  __syncthreads ();
}

ENHANCE_INLINE void
enhance_team_add (uint32_t *counter, uint32_t amount)
{
  atomicAdd (counter, amount);
}

ENHANCE_INLINE uint32_t
enhance_warp_sum (uint32_t value)
{
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync (~0u, value);
#else
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync (~0u, value, distance);
  return value;
#endif
}

/* Sums @value, which is the same across a warp, over the first @warps warps. */
ENHANCE_INLINE uint32_t
enhance_sum_of_warps (uint32_t value, unsigned warps)
{
  __shared__ uint32_t values[32];
  unsigned lane = threadIdx.x % 32;

  __syncthreads ();
  if (lane == 0)
    values[threadIdx.x / 32] = value;
  __syncthreads ();
  return enhance_warp_sum (lane < warps ? values[lane] : 0);
}

ENHANCE_INLINE uint32_t
enhance_team_sum (uint32_t mine)
{
  return enhance_sum_of_warps (enhance_warp_sum (mine), blockDim.x / 32);
}

/* Like the sum, and quicker; but on a GPU, whatever is not 0 counts as 1. */
ENHANCE_INLINE uint32_t
enhance_team_count (uint32_t mine)
{
  return __syncthreads_count (mine);
}

/* Replaces @values with their running sums. @count is at most the team's size on a GPU. */
ENHANCE_INLINE void
enhance_team_accumulate (uint32_t *values, int count)
{
  __syncthreads ();
  uint32_t sum = (int) threadIdx.x < count ? values[threadIdx.x] : 0;

  for (unsigned distance = 1; distance < 32; distance *= 2) {
    uint32_t before = __shfl_up_sync (~0u, sum, distance);

    if (threadIdx.x % 32 >= distance)
      sum += before;
  }
  sum += enhance_sum_of_warps (__shfl_sync (~0u, sum, 31), threadIdx.x / 32);
  if ((int) threadIdx.x < count)
    values[threadIdx.x] = sum;
  __syncthreads ();
}

#else

#define ENHANCE_TEAM_FOR(i, count) for (int i = 0; i < (count); i++)

ENHANCE_INLINE bool
enhance_team_leads (void)
{
  return true;
}

ENHANCE_INLINE void
enhance_team_sync (void)
{
}

ENHANCE_INLINE void
enhance_team_add (uint32_t *counter, uint32_t amount)
{
  *counter += amount;
}

ENHANCE_INLINE uint32_t
enhance_team_sum (uint32_t mine)
{
  return mine;
}

ENHANCE_INLINE uint32_t
enhance_team_count (uint32_t mine)
{
  return mine;
}

ENHANCE_INLINE void
enhance_team_accumulate (uint32_t *values, int count)
{
  for (int i = 1; i < count; i++)
    values[i] += values[i - 1];
}

#endif
