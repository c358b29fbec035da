/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the kernels that map samples share: which samples are a thread's, and the tables' blend.
 * Each kernel fetches its samples while the tables are still being built. */
#pragma once

#include "core/histeq/map.h"
#include "cuda/histeq/launch.h"
#include "cuda/runtime/overlap.cuh"
#include "cuda/runtime/runs.cuh"

#define RUN ENHANCE_HISTEQ_RUN
#define SHORT_RUN ENHANCE_HISTEQ_SHORT_RUN
#define ROWS ENHANCE_HISTEQ_MAP_ROWS
#define THREADS (ENHANCE_HISTEQ_MAP_THREADS_X * ENHANCE_HISTEQ_MAP_THREADS_Y)
#define MAP_KERNEL extern "C" __global__ void __launch_bounds__ (THREADS, 8)
/* Fewer blocks fit a multiprocessor, with more registers. */
#define WIDE_KERNEL extern "C" __global__ void __launch_bounds__ (THREADS, 6)
#define FINE_KERNEL extern "C" __global__ void __launch_bounds__ (THREADS, 5)

template <int N>
ENHANCE_INLINE int
first_column (void)
{
  return (blockIdx.x * ENHANCE_HISTEQ_MAP_THREADS_X + threadIdx.x) * N;
}

ENHANCE_INLINE int
nth_row (int n, int rows)
{
  return (blockIdx.y * rows + n) * ENHANCE_HISTEQ_MAP_THREADS_Y + threadIdx.y;
}

/* Returns whether this thread has any samples, once the tables are ready. */
template <int N>
ENHANCE_INLINE bool
await_tables (const EnhancePlane *plane)
{
  int x = first_column<N> ();

  enhance_admit_next ();
#pragma unroll
  for (int n = 0; n < ROWS; n++)
    if (x < plane->width && nth_row (n, ROWS) < plane->height)
      enhance_prefetch (enhance_plane_at (plane, x, nth_row (n, ROWS)));
  enhance_await_previous ();
  return x < plane->width;
}

template <int N> struct Columns {
  uint32_t table[N];   /* index of the cell's table in its row */
  uint32_t weights[N]; /* of the left tile, and above it of the right */
};

/* The block works out each of its columns once. Every thread must call this. */
template <int N>
ENHANCE_INLINE Columns<N>
place_columns (const EnhanceHisteq *histeq)
{
  __shared__ struct {
    Columns<N> columns;
    uint4 spare; /* puts the runs in different banks */
  } runs[ENHANCE_HISTEQ_MAP_THREADS_X];
  int i = threadIdx.y, place = enhance_histeq_column (histeq, first_column<N> () + i);

  static_assert (N <= ENHANCE_HISTEQ_MAP_THREADS_Y);
  if (i < N) {
    runs[threadIdx.x].columns.table[i] = place & ~255;
    runs[threadIdx.x].columns.weights[i] = (place & 255) * 0xffff + 256;
  }
  __syncthreads ();
  return runs[threadIdx.x].columns;
}

/* The places of deep samples among the bins. Only bins with tails pay for them. */
template <bool FINE, int N>
ENHANCE_INLINE void
enhance_place_run (
    EnhanceDeepMap map, const int (&samples)[N], const int (&fractions)[N], int (&places)[N])
{
  auto place_all = [&] (bool tails) {
    map.tails = tails;
#pragma unroll
    for (int i = 0; i < N; i++)
      places[i] = enhance_deep_place (
          &map, FINE ? enhance_fine_value (samples[i], fractions[i]) : (float) samples[i]);
  };

  if (map.tails)
    place_all (true);
  else
    place_all (false);
}

/* Mixes the quads of one row, as enhance_histeq_mix_down() does, in five instructions. */
struct RowMixer {
  const uint32_t *quads;
  uint32_t first; /* kept apart, since adding 32-bit indices is quicker than adding addresses */
  uint32_t weights, order;

  __device__ RowMixer (const EnhanceHisteq *histeq, int y)
  {
    int place = enhance_histeq_row (histeq, y), weight = place & 255;

    quads = enhance_histeq_quads (histeq, 0, 0);
    first = enhance_histeq_first_knot (histeq, 0, place >> 8);
    /* 256 fits no byte, so then the upper value counts twice. */
    weights = weight ? (256 - weight) | weight << 8 : 0x8080;
    order = weight ? 0x5410 : 0x1010;
  }

  /* The result is byte 2. */
  __device__ uint32_t operator() (uint32_t index, uint32_t across) const
  {
    uint32_t quad = quads[first + index];
    uint32_t both = __byte_perm (__dp2a_lo (across, quad, 0u), __dp2a_hi (across, quad, 0u), order);

    return __dp2a_lo (both & 0xfffefffe, weights, 0x8100u);
  }

  /* The level for a fine value, in the cell whose table starts at @table. */
  __device__ int fine (uint32_t table, int between, uint32_t across) const
  {
    return enhance_histeq_mix_levels (
        (*this) (table + (between >> ENHANCE_FRACTION_BITS), across) >> 16,
        (*this) (table + ((between + ENHANCE_FINE - 1) >> ENHANCE_FRACTION_BITS), across) >> 16,
        between);
  }
};
