/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps luma through the tables, and the chroma of 8-bit 4:2:0 with it. */
#include "cuda/histeq/colour.cuh"

ENHANCE_INLINE void
sum_squares (const uint32_t (&rows)[ROWS][RUN / 4], int (&sums)[SHORT_RUN])
{
  static_assert (ROWS == 2 && RUN == 2 * SHORT_RUN);
#pragma unroll
  for (int i = 0; i < SHORT_RUN; i++) {
    uint32_t pair = 0x0101u << i % 2 * 16;

    sums[i] = __dp4a (rows[0][i / 2], pair, __dp4a (rows[1][i / 2], pair, 0u));
  }
}

/* A run of Cb and one of Cr, four samples to a word while they wait for the luma. */
struct PackedChroma {
  alignas (8) uint32_t words[2][SHORT_RUN / 4];

  __device__ void load (const EnhancePicture *picture, int x, int y)
  {
#pragma unroll
    for (int c = 0; c < 2; c++) {
      const EnhancePlane plane = enhance_known_bytes (picture->planes[1 + c]);

      enhance_run_load_bytes<SHORT_RUN> (&plane, x, y, words[c]);
    }
  }

  __device__ void unpack (int (&samples)[2][SHORT_RUN]) const
  {
#pragma unroll
    for (int i = 0; i < 2 * SHORT_RUN; i++)
      samples[i % 2][i / 2] = __byte_perm (words[i % 2][i / 8], 0, 0x4440 + i / 2 % 4);
  }
};

/* Once the tables are ready, every thread calls prepare(). Then map_word(y, first, word, fractions)
 * maps the four samples from number @first of the thread's run in row @y. */
template <bool FINE, bool CHROMA, typename Prepare, typename MapWord>
ENHANCE_INLINE void
map_luma (const EnhanceHisteq *histeq, Prepare prepare, MapWord map_word)
{
  const EnhancePlane in = enhance_known_bytes (histeq->in.planes[0]);
  const EnhancePlane rest = enhance_known_bytes (histeq->fractions.planes[0]);
  const EnhancePlane out = enhance_known_bytes (histeq->out.planes[0]);
  const EnhancePlane *alpha = &histeq->in.planes[ENHANCE_ALPHA];
  int x = first_column<RUN> (), pair = nth_row (0, 1), rows[ROWS];
  alignas (16) uint32_t packed[ROWS][RUN / 4], fractions[ROWS][RUN / 4] = {};
  bool inside = x < in.width && ROWS * pair < in.height;
  LumaSums sums;
  PackedChroma chroma, chroma_fractions;

#pragma unroll
  for (int n = 0; n < ROWS; n++) {
    rows[n] = enhance_min (ROWS * pair + n, in.height - 1);
    enhance_run_load_bytes<RUN> (&in, x, rows[n], packed[n]);
    if constexpr (FINE)
      enhance_run_load_bytes<RUN> (&rest, x, rows[n], fractions[n]);
  }
  if constexpr (CHROMA)
    chroma.load (&histeq->in, x / 2, pair);
  if constexpr (CHROMA && FINE)
    chroma_fractions.load (&histeq->fractions, x / 2, pair);
  sum_squares (packed, sums.before);
  sum_squares (fractions, sums.fractions);
  enhance_await_previous ();
  prepare ();
  if constexpr (CHROMA)
    enhance_prefetch (&histeq->scene->state.cast);
#pragma unroll
  for (int n = 0; n < ROWS; n++)
#pragma unroll
    for (int i = 0; i < RUN / 4; i++)
      packed[n][i] = map_word (rows[n], 4 * i, packed[n][i], fractions[n][i]);
  if (!inside)
    return;
#pragma unroll
  for (int n = 0; n < ROWS; n++) {
    enhance_run_store_bytes<RUN> (&out, x, rows[n], packed[n]);
    if (alpha->width)
      *(uint4 *) enhance_plane_at (&histeq->out.planes[ENHANCE_ALPHA], x, rows[n]) =
          *(const uint4 *) enhance_plane_at (alpha, x, rows[n]);
  }
  if constexpr (CHROMA) {
    const EnhanceColourMap map = enhance_histeq_colour_map (histeq);
    ChromaRun run;

    chroma.unpack (run.samples);
    if constexpr (FINE)
      chroma_fractions.unpack (run.fractions);
    sum_squares (packed, sums.after);
    map_chroma_run<FINE> (histeq, &map, x / 2, pair, sums, run);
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

template <bool FINE, bool CHROMA>
ENHANCE_INLINE void
map_by_tiles (const EnhanceHisteq *histeq)
{
  enhance_admit_next ();
  const Columns<RUN> columns = place_columns<RUN> (histeq);

  map_luma<FINE, CHROMA> (
      histeq, [] {},
      [&] (int y, int first, uint32_t word, uint32_t fractions) {
        const RowMixer mix (histeq, y);
        uint32_t results[4];

#pragma unroll
        for (int i = 0; i < 4; i++) {
          uint32_t table = columns.table[first + i], across = columns.weights[first + i];
          int fine = enhance_fine (
              __byte_perm (word, 0, 0x4440 + i), __byte_perm (fractions, 0, 0x4440 + i));

          results[i] = FINE ? mix.fine (table, enhance_histeq_between (fine), across)
                            : mix (__byte_perm (word, table, 0x7650 + i), across);
        }
        return gather_bytes<FINE ? 0 : 2> (results);
      });
}

WIDE_KERNEL
map_bytes (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_by_tiles<false, false> (&argument.histeq);
}

WIDE_KERNEL
map_fine (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_by_tiles<true, false> (&argument.histeq);
}

WIDE_KERNEL
map_420 (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_by_tiles<false, true> (&argument.histeq);
}

FINE_KERNEL
map_fine_420 (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_by_tiles<true, true> (&argument.histeq);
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
  map_luma<false, false> (
      &argument.histeq, fetch_levels, [&] (int y, int first, uint32_t word, uint32_t) {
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
        fractions[SHORT_RUN], places[SHORT_RUN];
    uint32_t first = enhance_histeq_first_knot (histeq, 0, row >> 8);
    BlendDown down = blend_down (row & 255);

    enhance_run_load (&in, x, y, samples);
    if constexpr (FINE)
      enhance_run_load (&rest, x, y, fractions);
    enhance_place_run<FINE> (map, samples, fractions, places);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++) {
      int place = places[i], across = columns.weights[i] >> 16;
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
