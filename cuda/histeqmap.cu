/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps samples through the tables. Each kernel fetches its samples while the tables are still
 * being built. */
#include "cuda/histeq.h"
#include "cuda/overlap.cuh"
#include "cuda/runs.cuh"

#define RUN ENHANCE_HISTEQ_RUN
#define SHORT_RUN ENHANCE_HISTEQ_SHORT_RUN
#define ROWS ENHANCE_HISTEQ_MAP_ROWS
#define THREADS (ENHANCE_HISTEQ_MAP_THREADS_X * ENHANCE_HISTEQ_MAP_THREADS_Y)
#define MAP_KERNEL extern "C" __global__ void __launch_bounds__ (THREADS, 8)
#define COLOUR_KERNEL extern "C" __global__ void __launch_bounds__ (THREADS, 6)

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
  const uint32_t *quads = enhance_histeq_quads (histeq, 0, place >> 8);

#pragma unroll
  for (int i = 0; i < N; i++) {
    uint32_t quad = quads[columns.table[i] + samples[i]];

    results[i] = enhance_histeq_mix_down (__dp2a_lo (columns.weights[i], quad, 0u),
        __dp2a_hi (columns.weights[i], quad, 0u), place & 255);
  }
}

template <bool ONE_TILE>
ENHANCE_INLINE void
map_luma (const EnhanceHisteq *histeq)
{
  const EnhancePlane in = enhance_known_8_bit_luma (histeq->in.planes[0]);
  const EnhancePlane out = enhance_known_8_bit_luma (histeq->out.planes[0]);
  const EnhancePlane *alpha = &histeq->in.planes[ENHANCE_ALPHA];
  int x = first_column<RUN> ();
  Columns<RUN> columns = place_columns<RUN> (histeq, x);

  if (!await_tables<RUN> (&in))
    return;
#pragma unroll 1
  for (int n = 0; n < ROWS && nth_row (n, ROWS) < in.height; n++) {
    int y = nth_row (n, ROWS), samples[RUN];

    enhance_run_load (&in, x, y, samples);
    if constexpr (ONE_TILE) {
#pragma unroll
      for (int i = 0; i < RUN; i++)
        samples[i] = enhance_histeq_quads (histeq, 0, 0)[samples[i]];
    } else {
      map_run (histeq, columns, y, samples, samples);
    }
    enhance_run_store (&out, x, y, samples);
    if (alpha->width)
      *(uint4 *) enhance_plane_at (&histeq->out.planes[ENHANCE_ALPHA], x, y) =
          *(const uint4 *) enhance_plane_at (alpha, x, y);
  }
}

MAP_KERNEL
map_bytes (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_luma<false> (&argument.histeq);
}

MAP_KERNEL
map_bytes_globally (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_luma<true> (&argument.histeq);
}

COLOUR_KERNEL
map_rgb (const __grid_constant__ EnhanceCudaHisteq argument)
{
  const EnhanceHisteq *histeq = &argument.histeq;
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);
  int x = first_column<SHORT_RUN> ();
  Columns<SHORT_RUN> columns = place_columns<SHORT_RUN> (histeq, x);

  if (!await_tables<SHORT_RUN> (&histeq->in.planes[0]))
    return;
#pragma unroll 1
  for (int n = 0; n < ROWS && nth_row (n, ROWS) < histeq->in.planes[0].height; n++) {
    int y = nth_row (n, ROWS), rgb[3][SHORT_RUN], before[SHORT_RUN], after[SHORT_RUN];

    enhance_run_load_rgb (&histeq->in, x, y, rgb);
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

/* enhance_blend() between the two halves of a word, in two instructions. The weights are bytes, so
 * 256 and 0 are halved. */
struct BlendDown {
  uint32_t weights, half, shift;
};

ENHANCE_INLINE BlendDown
blend_down (uint32_t weight)
{
  return weight ? BlendDown{ (256 - weight) | weight << 8, 128, 8 } : BlendDown{ 128, 0, 7 };
}

ENHANCE_INLINE int
blend_quad (const EnhanceDeepQuad *quad, BlendDown down, int across)
{
  uint2 sides = *(const uint2 *) quad;

  return enhance_blend (__dp2a_lo (sides.x, down.weights, down.half) >> down.shift,
      __dp2a_lo (sides.y, down.weights, down.half) >> down.shift, across);
}

MAP_KERNEL
map_deep (const __grid_constant__ EnhanceCudaHisteq argument)
{
  const EnhanceHisteq *histeq = &argument.histeq;
  int x = first_column<SHORT_RUN> ();
  Columns<SHORT_RUN> columns = place_columns<SHORT_RUN> (histeq, x);
  const EnhancePlane in = enhance_known_deep_luma (histeq->in.planes[0]);

  if (!await_tables<SHORT_RUN> (&in))
    return;
  const EnhanceDeepMap map = enhance_histeq_deep_map (histeq, histeq->scene->bins);

#pragma unroll 1
  for (int n = 0; n < ROWS && nth_row (n, ROWS) < histeq->in.planes[0].height; n++) {
    int y = nth_row (n, ROWS), row = enhance_histeq_row (histeq, y), samples[SHORT_RUN];
    const EnhanceDeepQuad *quads = enhance_histeq_deep_quads (histeq, 0, row >> 8);
    BlendDown down = blend_down (row & 255);

    enhance_run_load (&in, x, y, samples);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++) {
      int place = enhance_deep_place (&map, samples[i]), across = columns.weights[i] >> 16;
      const EnhanceDeepQuad *quad = quads + (columns.table[i] + (place >> 8));

      samples[i] = enhance_deep_result (&map, samples[i],
          enhance_blend (
              blend_quad (quad, down, across), blend_quad (quad + 1, down, across), place & 255));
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

COLOUR_KERNEL
map_chroma (const __grid_constant__ EnhanceCudaHisteq argument)
{
  const EnhancePicture *in = &argument.histeq.in, *out = &argument.histeq.out;
  const EnhanceColourMap map = enhance_histeq_colour_map (&argument.histeq);
  int x = first_column<SHORT_RUN> (), y = nth_row (0, 1);
  int before[SHORT_RUN], after[SHORT_RUN], cb[SHORT_RUN], cr[SHORT_RUN];

  if (x >= in->planes[1].width || y >= in->planes[1].height)
    return;
  sum_luma (in, x, y, before);
  enhance_run_load (&in->planes[1], x, y, cb);
  enhance_run_load (&in->planes[2], x, y, cr);
  enhance_await_previous ();
  sum_luma (out, x, y, after);
#pragma unroll
  for (int i = 0; i < SHORT_RUN; i++)
    enhance_map_chroma (&map, before[i], after[i], &cb[i], &cr[i]);
  enhance_run_store_chroma (out, x, y, cb, cr);
}
