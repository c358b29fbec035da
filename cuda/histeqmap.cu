/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps luma through the tables. */
#include "cuda/histeqmap.cuh"

/* Once the tables are ready, every thread calls prepare(). Then map_word(y, first, word, fractions)
 * maps the four samples from number @first of the thread's run in row @y. */
template <bool FINE, typename Prepare, typename MapWord>
ENHANCE_INLINE void
map_luma (const EnhanceHisteq *histeq, Prepare prepare, MapWord map_word)
{
  const EnhancePlane in = enhance_known_8_bit_luma (histeq->in.planes[0]);
  const EnhancePlane rest = enhance_known_8_bit_luma (histeq->fractions.planes[0]);
  const EnhancePlane out = enhance_known_8_bit_luma (histeq->out.planes[0]);
  const EnhancePlane *alpha = &histeq->in.planes[ENHANCE_ALPHA];
  int x = first_column<RUN> ();
  alignas (16) uint32_t packed[ROWS][RUN / 4], fractions[ROWS][RUN / 4] = {};

#pragma unroll
  for (int n = 0; n < ROWS; n++) {
    enhance_run_load_bytes<RUN> (&in, x, nth_row (n, ROWS), packed[n]);
    if constexpr (FINE)
      enhance_run_load_bytes<RUN> (&rest, x, nth_row (n, ROWS), fractions[n]);
  }
  enhance_await_previous ();
  prepare ();
#pragma unroll
  for (int n = 0; n < ROWS; n++)
#pragma unroll
    for (int i = 0; i < RUN / 4; i++)
      packed[n][i] = map_word (nth_row (n, ROWS), 4 * i, packed[n][i], fractions[n][i]);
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

  map_luma<false> (
      &argument.histeq, [] {},
      [&] (int y, int first, uint32_t word, uint32_t) {
        const RowMixer mix (&argument.histeq, y);
        uint32_t results[4];

#pragma unroll
        for (int i = 0; i < 4; i++)
          results[i] = mix (
              __byte_perm (word, columns.table[first + i], 0x7650 + i), columns.weights[first + i]);
        return gather_bytes<2> (results);
      });
}

WIDE_KERNEL
map_fine (const __grid_constant__ EnhanceCudaHisteq argument)
{
  enhance_admit_next ();
  const Columns<RUN> columns = place_columns<RUN> (&argument.histeq);

  map_luma<true> (
      &argument.histeq, [] {},
      [&] (int y, int first, uint32_t word, uint32_t fractions) {
        const RowMixer mix (&argument.histeq, y);
        uint32_t results[4];

#pragma unroll
        for (int i = 0; i < 4; i++) {
          int fine = enhance_fine (
              __byte_perm (word, 0, 0x4440 + i), __byte_perm (fractions, 0, 0x4440 + i));

          results[i] = mix.fine (
              columns.table[first + i], enhance_histeq_between (fine), columns.weights[first + i]);
        }
        return gather_bytes<0> (results);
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
  map_luma<false> (&argument.histeq, fetch_levels, [&] (int y, int first, uint32_t word, uint32_t) {
    uint32_t results[4];

#pragma unroll
    for (int i = 0; i < 4; i++)
      results[i] = levels[__byte_perm (word, 0, 0x4440 + i)];
    return gather_bytes<0> (results);
  });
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

template <bool FINE>
ENHANCE_INLINE void
map_deep_luma (const EnhanceHisteq *histeq)
{
  int x = first_column<SHORT_RUN> ();
  Columns<SHORT_RUN> columns = place_columns<SHORT_RUN> (histeq);
  const EnhancePlane in = enhance_known_deep_luma (histeq->in.planes[0]);
  const EnhancePlane rest = enhance_known_deep_luma (histeq->fractions.planes[0]);

  if (!await_tables<SHORT_RUN> (&in))
    return;
  const EnhanceDeepMap map = enhance_histeq_deep_map (histeq, histeq->scene->state.bins);

#pragma unroll 1
  for (int n = 0; n < ROWS && nth_row (n, ROWS) < histeq->in.planes[0].height; n++) {
    int y = nth_row (n, ROWS), row = enhance_histeq_row (histeq, y), samples[SHORT_RUN],
        fractions[SHORT_RUN];
    uint32_t first = enhance_histeq_first_knot (histeq, 0, row >> 8);
    BlendDown down = blend_down (row & 255);

    enhance_run_load (&in, x, y, samples);
    if constexpr (FINE)
      enhance_run_load (&rest, x, y, fractions);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++) {
      float value = FINE ? enhance_fine_value (samples[i], fractions[i]) : (float) samples[i];
      int place = enhance_deep_place (&map, value), across = columns.weights[i] >> 16;
      const EnhanceDeepQuad *quad =
          enhance_histeq_deep_quads (histeq, 0, 0) + (first + columns.table[i] + (place >> 8));

      samples[i] = enhance_deep_result (&map, samples[i],
          enhance_blend (
              blend_quad (quad, down, across), blend_quad (quad + 1, down, across), place & 255));
    }
    enhance_run_store (&histeq->out.planes[0], x, y, samples);
  }
}

MAP_KERNEL
map_deep (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_deep_luma<false> (&argument.histeq);
}

MAP_KERNEL
map_fine_deep (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_deep_luma<true> (&argument.histeq);
}
