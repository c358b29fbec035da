/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A warp is 32 CUDA threads in step, or one CPU thread. All of its lanes make every call here. */
#pragma once

#include "core/base/portable.h"

#ifdef __CUDACC__

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#define ENHANCE_WARP_SIZE 32

namespace cg = cooperative_groups;

ENHANCE_INLINE auto
enhance_warp (void)
{
  return cg::tiled_partition<ENHANCE_WARP_SIZE> (cg::this_thread_block ());
}

#define enhance_warp_lane() ((int) enhance_warp ().thread_rank ())
#define enhance_warp_sync() __syncwarp ()
#define enhance_warp_any(mine) __any_sync (~0u, mine)
#define enhance_warp_sum(mine) \
  cg::reduce (enhance_warp (), (uint32_t) (mine), cg::plus<uint32_t> ())
#define enhance_warp_max(mine) \
  cg::reduce (enhance_warp (), mine, cg::greater<decltype (+(mine))> ())
/* The sum over this lane and those before it. */
#define enhance_warp_scan(mine) cg::inclusive_scan (enhance_warp (), (uint32_t) (mine))

#else

#define ENHANCE_WARP_SIZE 1
#define enhance_warp_lane() 0
#define enhance_warp_sync() ((void) 0)
#define enhance_warp_any(mine) (mine)
#define enhance_warp_sum(mine) ((uint32_t) (mine))
#define enhance_warp_scan(mine) ((uint32_t) (mine))

#endif

/* Shares the indices from @first to before @end among the lanes. Each always gets the same ones. */
#define ENHANCE_WARP_FOR(k, first, end)                                                           \
  for (int k = (first) + ((enhance_warp_lane () - (first)) & (ENHANCE_WARP_SIZE - 1)); k < (end); \
      k += ENHANCE_WARP_SIZE)
