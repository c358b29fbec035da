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
/* Fewer blocks fit a multiprocessor, with more registers. */
#define WIDE_KERNEL extern "C" __global__ void __launch_bounds__ (THREADS, 6)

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
};

/* Once the tables are ready, every thread calls prepare(). Then map_word(y, first, word) maps the
 * four samples from number @first of the thread's run in row @y. */
template <typename Prepare, typename MapWord>
ENHANCE_INLINE void
map_luma (const EnhanceHisteq *histeq, Prepare prepare, MapWord map_word)
{
  const EnhancePlane in = enhance_known_8_bit_luma (histeq->in.planes[0]);
  const EnhancePlane out = enhance_known_8_bit_luma (histeq->out.planes[0]);
  const EnhancePlane *alpha = &histeq->in.planes[ENHANCE_ALPHA];
  int x = first_column<RUN> ();
  alignas (16) uint32_t packed[ROWS][RUN / 4];

#pragma unroll
  for (int n = 0; n < ROWS; n++)
    enhance_run_load_bytes<RUN> (&in, x, nth_row (n, ROWS), packed[n]);
  enhance_await_previous ();
  prepare ();
#pragma unroll
  for (int n = 0; n < ROWS; n++)
#pragma unroll
    for (int i = 0; i < RUN / 4; i++)
      packed[n][i] = map_word (nth_row (n, ROWS), 4 * i, packed[n][i]);
#pragma unroll
  for (int n = 0; n < ROWS; n++) {
    int y = nth_row (n, ROWS);

    if (x >= in.width || y >= in.height)
      return;
    enhance_run_store_bytes<RUN> (&out, x, y, packed[n]);
    if (alpha->width)
      *(uint4 *) enhance_plane_at (&histeq->out.planes[ENHANCE_ALPHA], x, y) =
          *(const uint4 *) enhance_plane_at (alpha, x, y);
  }
}

/* Byte BYTE of each of four values. */
template <int BYTE>
ENHANCE_INLINE uint32_t
gather_bytes (const uint32_t (&values)[4])
{
  return __byte_perm (__byte_perm (values[0], values[1], 0x40 + 0x11 * BYTE),
      __byte_perm (values[2], values[3], 0x40 + 0x11 * BYTE), 0x5410);
}

WIDE_KERNEL
map_bytes (const __grid_constant__ EnhanceCudaHisteq argument)
{
  enhance_admit_next ();
  const Columns<RUN> columns = place_columns<RUN> (&argument.histeq);

  map_luma (
      &argument.histeq, [] {},
      [&] (int y, int first, uint32_t word) {
        const RowMixer mix (&argument.histeq, y);
        uint32_t results[4];

#pragma unroll
        for (int i = 0; i < 4; i++)
          results[i] = mix (
              __byte_perm (word, columns.table[first + i], 0x7650 + i), columns.weights[first + i]);
        return gather_bytes<2> (results);
      });
}

/* A table of bytes in shared memory serves a warp at once; the quads would take several turns. */
MAP_KERNEL
map_bytes_globally (const __grid_constant__ EnhanceCudaHisteq argument)
{
  __shared__ uint8_t levels[ENHANCE_HISTEQ_BINS];

  auto fetch_levels = [&] {
    const uint32_t *quads = enhance_histeq_quads (&argument.histeq, 0, 0);
    int thread = threadIdx.y * ENHANCE_HISTEQ_MAP_THREADS_X + threadIdx.x;

#pragma unroll
    for (int first = 0; first < ENHANCE_HISTEQ_BINS; first += THREADS)
      levels[first + thread] = (uint8_t) quads[first + thread];
    __syncthreads ();
  };

  enhance_admit_next ();
  map_luma (&argument.histeq, fetch_levels, [&] (int y, int first, uint32_t word) {
    uint32_t results[4];

#pragma unroll
    for (int i = 0; i < 4; i++)
      results[i] = levels[__byte_perm (word, 0, 0x4440 + i)];
    return gather_bytes<0> (results);
  });
}

WIDE_KERNEL
map_rgb (const __grid_constant__ EnhanceCudaHisteq argument)
{
  const EnhanceHisteq *histeq = &argument.histeq;
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);
  int x = first_column<SHORT_RUN> ();
  Columns<SHORT_RUN> columns = place_columns<SHORT_RUN> (histeq);

  if (!await_tables<SHORT_RUN> (&histeq->in.planes[0]))
    return;
#pragma unroll 1
  for (int n = 0; n < ROWS && nth_row (n, ROWS) < histeq->in.planes[0].height; n++) {
    int y = nth_row (n, ROWS), rgb[3][SHORT_RUN], before[SHORT_RUN], after[SHORT_RUN];
    const RowMixer mix (histeq, y);

    enhance_run_load_rgb (&histeq->in, x, y, rgb);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++) {
      before[i] = enhance_rgb_luma (rgb[0][i], rgb[1][i], rgb[2][i]);
      after[i] = mix (columns.table[i] + before[i], columns.weights[i]) >> 16;
    }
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
  Columns<SHORT_RUN> columns = place_columns<SHORT_RUN> (histeq);
  const EnhancePlane in = enhance_known_deep_luma (histeq->in.planes[0]);

  if (!await_tables<SHORT_RUN> (&in))
    return;
  const EnhanceDeepMap map = enhance_histeq_deep_map (histeq, histeq->scene->bins);

#pragma unroll 1
  for (int n = 0; n < ROWS && nth_row (n, ROWS) < histeq->in.planes[0].height; n++) {
    int y = nth_row (n, ROWS), row = enhance_histeq_row (histeq, y), samples[SHORT_RUN];
    uint32_t first = enhance_histeq_first_knot (histeq, 0, row >> 8);
    BlendDown down = blend_down (row & 255);

    enhance_run_load (&in, x, y, samples);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++) {
      int place = enhance_deep_place (&map, samples[i]), across = columns.weights[i] >> 16;
      const EnhanceDeepQuad *quad =
          enhance_histeq_deep_quads (histeq, 0, 0) + (first + columns.table[i] + (place >> 8));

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

WIDE_KERNEL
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
