/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts a frame's tiles and builds their tables. */
/* The report's block is smaller, but has no loop longer than itself. */
#define ENHANCE_BLOCK_SIZE 512

#include "core/histeq/curve.h"
#include "cuda/histeq/map.cuh"
#include "cuda/runtime/fetch.cuh"

#define COUNTERS ENHANCE_HISTEQ_THREADS
static_assert (COUNTERS == ENHANCE_BLOCK_SIZE);
#if __CUDA_ARCH__ >= 900
/* Bounds the registers, so that the next kernel's blocks fit beside a block. */
#define BLOCKS_AT_ONCE 3
#else
#define BLOCKS_AT_ONCE 2
#endif
#define COUNT_KERNEL extern "C" __global__ void __launch_bounds__ (COUNTERS, BLOCKS_AT_ONCE)
/* Runs that a thread asks for before it counts the first. */
#define RUNS_AHEAD 4

enum Input {
  BYTES,
  DEEP,
  RGB,
};

extern "C" __global__ void
report (const __grid_constant__ EnhanceCudaHisteq argument)
{
  enhance_histeq_write_report (&argument.histeq);
}

template <Input INPUT, int N>
ENHANCE_INLINE void
load_bins (const EnhancePicture *in, const EnhanceDeepMap *map, int x, int y, int (&bins)[N])
{
  if constexpr (INPUT == RGB) {
    int rgb[3][N];

    enhance_run_load_rgb (in, x, y, rgb);
#pragma unroll
    for (int i = 0; i < N; i++)
      bins[i] = enhance_rgb_luma (rgb[0][i], rgb[1][i], rgb[2][i]);
  } else {
    EnhancePlane luma = INPUT == DEEP ? enhance_known_deep_luma (in->planes[0])
                                      : enhance_known_bytes (in->planes[0]);

    enhance_run_load (&luma, x, y, bins);
  }
  if constexpr (INPUT == DEEP) {
    enhance_place_run<false> (*map, bins, bins, bins);
#pragma unroll
    for (int i = 0; i < N; i++)
      bins[i] = enhance_place_bin (bins[i]);
  }
}

/* For numbers up to 2^16, and many times shorter than an integer division. */
ENHANCE_INLINE int
quotient (int dividend, int divisor)
{
  return (int) __fdividef ((float) dividend + 0.5f, (float) divisor);
}

/* Walks a thread's runs through this block's share of the tile's rows. */
template <int N> struct Walk {
  int x, y, left, span, bottom, step_x, step_y;

  __device__ Walk (EnhanceRect tile)
  {
    left = tile.x & -N;
    int runs = enhance_max ((tile.x + tile.width - left + N - 1) / N, 1),
        row = quotient (threadIdx.x, runs);
    int rows = tile.width ? quotient (tile.height + gridDim.x - 1, gridDim.x) : 0;

    span = runs * N;
    step_y = quotient (COUNTERS, runs);
    step_x = (COUNTERS - step_y * runs) * N;
    x = left + (threadIdx.x - row * runs) * N;
    y = tile.y + rows * blockIdx.x + row;
    bottom = tile.y + enhance_min (rows * (blockIdx.x + 1), tile.height);
  }

  __device__ void advance (void)
  {
    bool wraps = x + step_x >= left + span;

    x += wraps ? step_x - span : step_x;
    y += step_y + wraps;
  }

  __device__ void prefetch_and_advance (const EnhancePlane *plane)
  {
    if (y < bottom)
      enhance_prefetch (enhance_plane_at (plane, x, y));
    advance ();
  }
};

ENHANCE_INLINE uint32_t *
tile_totals (const EnhanceCudaHisteq *argument, int copy)
{
  int tile = blockIdx.z * gridDim.y + blockIdx.y;

  return argument->totals + (tile * ENHANCE_HISTEQ_COPIES + copy) * ENHANCE_HISTEQ_BINS;
}

ENHANCE_INLINE void
hand_in_counts (const EnhanceCudaHisteq *argument, const uint32_t *counts)
{
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    if (counts[k])
      atomicAdd (tile_totals (argument, blockIdx.x % ENHANCE_HISTEQ_COPIES) + k, counts[k]);
}

/* Adds the counts of the tile's other blocks. They are all there when they add up to its @pixels,
 * which needs no fence. Those blocks started before this one, and do not wait for it. */
ENHANCE_INLINE void
collect_counts (const EnhanceCudaHisteq *argument, uint32_t *counts, uint32_t pixels)
{
  volatile uint32_t *totals = tile_totals (argument, 0) + threadIdx.x;
  bool has_bin = threadIdx.x < ENHANCE_HISTEQ_BINS;
  uint32_t own = has_bin ? counts[threadIdx.x] : 0, all;

  do {
    all = own;
    if (has_bin)
      for (int copy = 0; copy < ENHANCE_HISTEQ_COPIES; copy++)
        all += totals[copy * ENHANCE_HISTEQ_BINS];
  } while (enhance_block_sum (all) < pixels);
  if (has_bin) {
    counts[threadIdx.x] = all;
    for (int copy = 0; copy < ENHANCE_HISTEQ_COPIES; copy++)
      totals[copy * ENHANCE_HISTEQ_BINS] = 0;
  }
  __syncthreads ();
}

template <Input INPUT, int N>
ENHANCE_INLINE void
count_and_build (const EnhanceCudaHisteq *argument)
{
  __shared__ EnhanceCurveWork work;
  __shared__ EnhanceHisteqScene scene;
  const EnhanceHisteq *histeq = &argument->histeq;
  EnhanceRect tile = enhance_histeq_tile (histeq, blockIdx.y, blockIdx.z);
  Walk<N> walk (tile), ahead = walk;
  EnhanceDeepMap map;

  __builtin_assume (blockDim.x == COUNTERS);
  enhance_admit_next ();
#pragma unroll
  for (int i = 0; i < RUNS_AHEAD; i++)
    ahead.prefetch_and_advance (&histeq->in.planes[0]);
  enhance_fetch<4> (
      &work.previous, histeq->curves + enhance_histeq_first_knot (histeq, blockIdx.y, blockIdx.z));
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work.counts[k] = 0;
  __syncthreads ();
  /* Only deep input's bins depend on the scene. Otherwise it is found beside the counting. */
  if constexpr (INPUT == DEEP) {
    enhance_await_previous ();
    map = enhance_histeq_deep_map (histeq, histeq->scene->state.bins);
  }

  for (; walk.y < walk.bottom; walk.advance ()) {
    int bins[N];

    ahead.prefetch_and_advance (&histeq->in.planes[0]);
    load_bins<INPUT> (&histeq->in, &map, walk.x, walk.y, bins);
    /* Samples of other tiles go to a bin past the end, which is cheaper than a branch. */
    if (walk.x < tile.x || walk.x + N > tile.x + tile.width) {
#pragma unroll
      for (int i = 0; i < N; i++)
        bins[i] = (unsigned) (walk.x + i - tile.x) < tile.width ? bins[i] : ENHANCE_HISTEQ_BINS;
    }
#pragma unroll
    for (int i = 0; i < N; i++)
      atomicAdd (&work.counts[bins[i]], 1);
  }
  enhance_finish_fetches ();
  /* The tile's last block builds its table. */
  if (blockIdx.x + 1 < gridDim.x)
    return hand_in_counts (argument, work.counts);

  if (gridDim.x > 1)
    collect_counts (argument, work.counts, tile.width * tile.height);
  enhance_await_previous ();
  enhance_fetch<4> (&scene, histeq->scene);
  enhance_finish_fetches ();
  enhance_histeq_build_table (histeq, &scene, &work, blockIdx.y, blockIdx.z);
}

COUNT_KERNEL
count_bytes (const __grid_constant__ EnhanceCudaHisteq argument)
{
  count_and_build<BYTES, ENHANCE_HISTEQ_RUN> (&argument);
}

COUNT_KERNEL
count_deep (const __grid_constant__ EnhanceCudaHisteq argument)
{
  count_and_build<DEEP, ENHANCE_HISTEQ_SHORT_RUN> (&argument);
}

COUNT_KERNEL
count_rgb (const __grid_constant__ EnhanceCudaHisteq argument)
{
  count_and_build<RGB, ENHANCE_HISTEQ_SHORT_RUN> (&argument);
}
