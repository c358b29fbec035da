/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/histeqcurve.h"
#include "cuda/histeq.h"
#include "cuda/runs.cuh"

#define RUN ENHANCE_HISTEQ_RUN
#define SHORT_RUN ENHANCE_HISTEQ_SHORT_RUN
#define ROWS ENHANCE_HISTEQ_MAP_ROWS

#define TEAM_KERNEL extern "C" __global__ void __launch_bounds__ (ENHANCE_HISTEQ_TEAM)
#define MAP_KERNEL                               \
  extern "C" __global__ void __launch_bounds__ ( \
      ENHANCE_HISTEQ_MAP_THREADS_X *ENHANCE_HISTEQ_MAP_THREADS_Y)

enum Input {
  BYTES,
  DEEP,
  RGB
};

TEAM_KERNEL
survey (const EnhanceCudaHisteq argument)
{
  __shared__ EnhanceSurvey work;

  enhance_histeq_survey (&argument.histeq, &work);
}

TEAM_KERNEL
report (const EnhanceCudaHisteq argument)
{
  enhance_histeq_write_report (&argument.histeq);
}

template <Input INPUT, int N>
ENHANCE_INLINE void
load_bins (const EnhancePicture *in, const EnhanceDeepMap *map, int x, int y, int (&bins)[N])
{
  enhance_run_load (&in->planes[0], x, y, bins);
  if constexpr (INPUT == DEEP) {
#pragma unroll
    for (int i = 0; i < N; i++)
      bins[i] = enhance_deep_bin (map, bins[i]);
  } else if constexpr (INPUT == RGB) {
    int green[N], blue[N];

    enhance_run_load (&in->planes[1], x, y, green);
    enhance_run_load (&in->planes[2], x, y, blue);
#pragma unroll
    for (int i = 0; i < N; i++)
      bins[i] = enhance_rgb_luma (bins[i], green[i], blue[i]);
  }
}

/* Counts this block's share of the tile's rows. */
template <Input INPUT, int N>
ENHANCE_INLINE void
count_rows (const EnhanceHisteq *histeq, uint32_t *counts)
{
  EnhanceRect tile = enhance_histeq_tile (histeq, blockIdx.y, blockIdx.z);
  int top = tile.y + tile.height * blockIdx.x / gridDim.x;
  int bottom = tile.y + tile.height * (blockIdx.x + 1) / gridDim.x;
  int left = tile.x / N * N, right = tile.x + tile.width, runs = enhance_div_up (right - left, N);
  EnhanceDeepMap map;

  if constexpr (INPUT == DEEP)
    map = enhance_histeq_deep_map (histeq);
  for (int run = threadIdx.x; run < runs * (bottom - top); run += ENHANCE_HISTEQ_TEAM) {
    int x = left + run % runs * N, bins[N];

    load_bins<INPUT> (&histeq->in, &map, x, top + run / runs, bins);
#pragma unroll
    for (int i = 0; i < N; i++)
      if (x + i >= tile.x && x + i < right)
        atomicAdd (&counts[bins[i]], 1);
  }
}

/* Adds this block's counts to the tile's. The last block to do so gets the totals, and true. */
ENHANCE_INLINE bool
gather_counts (const EnhanceCudaHisteq *argument, uint32_t *counts)
{
  int tile = blockIdx.z * gridDim.y + blockIdx.y;
  uint32_t *totals = argument->counts + tile * ENHANCE_HISTEQ_BINS;

  if (gridDim.x == 1)
    return true;
  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS) {
    if (counts[k])
      atomicAdd (&totals[k], counts[k]);
    __threadfence ();
  }
  __syncthreads ();
  if (!__syncthreads_or (enhance_team_leads () &&
          atomicInc (&argument->finished[tile], gridDim.x - 1) == gridDim.x - 1))
    return false;
  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
    counts[k] = atomicExch (&totals[k], 0);
  __syncthreads ();
  return true;
}

template <Input INPUT, int N>
ENHANCE_INLINE void
count_and_build (const EnhanceCudaHisteq *argument)
{
  __shared__ EnhanceCurveWork work;

  ENHANCE_TEAM_FOR (k, ENHANCE_HISTEQ_BINS)
    work.counts[k] = 0;
  __syncthreads ();
  count_rows<INPUT, N> (&argument->histeq, work.counts);
  __syncthreads ();
  if (gather_counts (argument, work.counts))
    enhance_histeq_build_table (&argument->histeq, &work, blockIdx.y, blockIdx.z);
}

TEAM_KERNEL
count_bytes (const EnhanceCudaHisteq argument)
{
  count_and_build<BYTES, RUN> (&argument);
}

TEAM_KERNEL
count_deep (const EnhanceCudaHisteq argument)
{
  count_and_build<DEEP, SHORT_RUN> (&argument);
}

TEAM_KERNEL
count_rgb (const EnhanceCudaHisteq argument)
{
  count_and_build<RGB, 4> (&argument);
}

/* A thread's run in each of its rows. */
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

template <int N> struct Columns {
  uint32_t table[N];   /* index of the cell's table in its row */
  uint32_t weights[N]; /* of the left tile, and above it of the right */
};

template <int N>
ENHANCE_INLINE Columns<N>
place_columns (const EnhanceHisteq *histeq, int x)
{
  Columns<N> columns;

#pragma unroll
  for (int i = 0; i < N; i++) {
    int place = enhance_histeq_column (histeq, x + i);

    columns.table[i] = place & ~255;
    columns.weights[i] = (place & 255) * 0xffff + 256;
  }
  return columns;
}

template <int N>
ENHANCE_INLINE void
map_run (const EnhanceHisteq *histeq, const Columns<N> &columns, int y, const int (&samples)[N],
    int (&results)[N])
{
  int place = enhance_histeq_row (histeq, y);
  const uint32_t *quads = enhance_histeq_table (histeq, 0, place >> 8);

#pragma unroll
  for (int i = 0; i < N; i++) {
    uint32_t quad = __ldg (&quads[columns.table[i] + samples[i]]);

    results[i] = enhance_histeq_mix_down (__dp2a_lo (columns.weights[i], quad, 0u),
        __dp2a_hi (columns.weights[i], quad, 0u), place & 255);
  }
}

template <int N>
ENHANCE_INLINE void
copy_alpha (const EnhanceHisteq *histeq, int x, int y)
{
  int alpha[N];

  if (histeq->in.planes[ENHANCE_ALPHA].width) {
    enhance_run_load (&histeq->in.planes[ENHANCE_ALPHA], x, y, alpha);
    enhance_run_store (&histeq->out.planes[ENHANCE_ALPHA], x, y, alpha);
  }
}

template <bool ONE_TILE>
ENHANCE_INLINE void
map_luma (const EnhanceHisteq *histeq)
{
  const EnhancePlane *in = &histeq->in.planes[0];
  int x = first_column<RUN> ();

  if (x >= in->width)
    return;
  Columns<RUN> columns = place_columns<RUN> (histeq, x);

#pragma unroll
  for (int n = 0; n < ROWS; n++) {
    int y = nth_row (n, ROWS), samples[RUN];

    if (y >= in->height)
      return;
    enhance_run_load (in, x, y, samples);
    if constexpr (ONE_TILE) {
#pragma unroll
      for (int i = 0; i < RUN; i++)
        samples[i] = __ldg ((const uint8_t *) &histeq->tables[samples[i]]);
    } else {
      map_run (histeq, columns, y, samples, samples);
    }
    enhance_run_store (&histeq->out.planes[0], x, y, samples);
    copy_alpha<RUN> (histeq, x, y);
  }
}

MAP_KERNEL
map_bytes (const EnhanceCudaHisteq argument)
{
  map_luma<false> (&argument.histeq);
}

MAP_KERNEL
map_bytes_globally (const EnhanceCudaHisteq argument)
{
  map_luma<true> (&argument.histeq);
}

MAP_KERNEL
map_rgb (const EnhanceCudaHisteq argument)
{
  const EnhanceHisteq *histeq = &argument.histeq;
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);
  int x = first_column<SHORT_RUN> ();

  if (x >= histeq->in.planes[0].width)
    return;
  Columns<SHORT_RUN> columns = place_columns<SHORT_RUN> (histeq, x);

  for (int n = 0; n < ROWS && nth_row (n, ROWS) < histeq->in.planes[0].height; n++) {
    int y = nth_row (n, ROWS), rgb[3][SHORT_RUN], before[SHORT_RUN], after[SHORT_RUN];

#pragma unroll
    for (int c = 0; c < 3; c++)
      enhance_run_load (&histeq->in.planes[c], x, y, rgb[c]);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++)
      before[i] = enhance_rgb_luma (rgb[0][i], rgb[1][i], rgb[2][i]);
    map_run (histeq, columns, y, before, after);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++)
      enhance_map_rgb (&map, before[i], after[i], &rgb[0][i], &rgb[1][i], &rgb[2][i]);
    enhance_run_store_rgb (&histeq->in, &histeq->out, x, y, rgb);
  }
}

/* The curve of one column of tiles at this height, at a knot and at the next. */
ENHANCE_INLINE int2
blend_pairs (const uint32_t *upper, const uint32_t *lower, int index, int weight)
{
  uint32_t a = __ldg (&upper[index]), b = __ldg (&lower[index]);

  return make_int2 (
      enhance_blend (a & 0xffff, b & 0xffff, weight), enhance_blend (a >> 16, b >> 16, weight));
}

MAP_KERNEL
map_deep (const EnhanceCudaHisteq argument)
{
  const EnhanceHisteq *histeq = &argument.histeq;
  const EnhanceDeepMap map = enhance_histeq_deep_map (histeq);
  int x = first_column<SHORT_RUN> (), last_table = (histeq->tiles_x - 1) * ENHANCE_HISTEQ_BINS;

  if (x >= histeq->in.planes[0].width)
    return;
  Columns<SHORT_RUN> columns = place_columns<SHORT_RUN> (histeq, x);

  for (int n = 0; n < ROWS && nth_row (n, ROWS) < histeq->in.planes[0].height; n++) {
    int y = nth_row (n, ROWS), down = enhance_histeq_row (histeq, y), samples[SHORT_RUN];
    const uint32_t *upper = enhance_histeq_table (histeq, 0, down >> 8);
    const uint32_t *lower =
        enhance_histeq_table (histeq, 0, enhance_min ((down >> 8) + 1, histeq->tiles_y - 1));

    enhance_run_load (&histeq->in.planes[0], x, y, samples);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++) {
      int place = enhance_deep_place (&map, samples[i]), across = columns.weights[i] >> 16;
      int next_table = enhance_min (columns.table[i] + ENHANCE_HISTEQ_BINS, last_table);
      int2 left = blend_pairs (upper, lower, columns.table[i] + (place >> 8), down & 255);
      int2 right = blend_pairs (upper, lower, next_table + (place >> 8), down & 255);

      samples[i] = enhance_deep_result (&map, samples[i],
          enhance_blend (enhance_blend (left.x, right.x, across),
              enhance_blend (left.y, right.y, across), place & 255));
    }
    enhance_run_store (&histeq->out.planes[0], x, y, samples);
  }
}

/* For each chroma sample of a run, the sum of four luma samples there. */
ENHANCE_INLINE void
sum_luma (const EnhancePicture *picture, int x, int y, int (&sums)[SHORT_RUN])
{
  const EnhancePlane *luma = &picture->planes[0];
  int rows[2];

  enhance_luma_rows (picture, y, rows);
  if (!picture->sub_x) {
    enhance_run_load (luma, x, y, sums);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++)
      sums[i] *= 4;
    return;
  }

  int upper[2 * SHORT_RUN], lower[2 * SHORT_RUN];

  enhance_run_load (luma, 2 * x, rows[0], upper);
  enhance_run_load (luma, 2 * x, rows[1], lower);
#pragma unroll
  for (int i = 0; i < SHORT_RUN; i++) {
    int left = upper[2 * i] + lower[2 * i];

    sums[i] = left + (2 * (x + i) + 1 < luma->width ? upper[2 * i + 1] + lower[2 * i + 1] : left);
  }
}

MAP_KERNEL
map_chroma (const EnhanceCudaHisteq argument)
{
  const EnhancePicture *in = &argument.histeq.in, *out = &argument.histeq.out;
  const EnhanceColourMap map = enhance_histeq_colour_map (&argument.histeq);
  int x = first_column<SHORT_RUN> (), y = nth_row (0, 1);
  int before[SHORT_RUN], after[SHORT_RUN], cb[SHORT_RUN], cr[SHORT_RUN];

  if (x >= in->planes[1].width || y >= in->planes[1].height)
    return;
  sum_luma (in, x, y, before);
  sum_luma (out, x, y, after);
  enhance_run_load (&in->planes[1], x, y, cb);
  enhance_run_load (&in->planes[2], x, y, cr);
#pragma unroll
  for (int i = 0; i < SHORT_RUN; i++)
    enhance_map_chroma (&map, before[i], after[i], &cb[i], &cr[i]);
  enhance_run_store_chroma (out, x, y, cb, cr);
}
