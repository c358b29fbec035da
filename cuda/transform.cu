/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The wavelet transform's kernels. A level stays in registers: each thread filters its own columns
 * along time and downwards as it loads them, then takes its neighbours' results by shuffles to
 * filter across. */
#include "cuda/overlap.cuh"
#include "cuda/runs.cuh"
#include "cuda/transform.h"

#define RUN ENHANCE_TRANSFORM_RUN
#define ROWS ENHANCE_TRANSFORM_ROWS
#define BLOCKS 8 /* per multiprocessor, which bounds the registers */
#define KERNEL(name)                                                                  \
  extern "C" __global__ void __launch_bounds__ (32 * ENHANCE_TRANSFORM_WARPS, BLOCKS) \
      name (const __grid_constant__ EnhanceCudaPasses argument)

/* A thread's pass, and its first column and row. */
struct Place {
  const EnhancePass *pass;
  int x, y;
};

template <int LANES>
ENHANCE_INLINE Place
find_place (const EnhanceCudaPasses &argument)
{
  int number = 0;

#pragma unroll
  for (int i = 1; i < ENHANCE_PASS_BATCH; i++)
    number += (int) blockIdx.x >= argument.first_tile[i];

  unsigned tile = blockIdx.x - argument.first_tile[number], across = argument.tiles_across[number];

  Place place = { &argument.passes[number],
    ((int) (tile % across * LANES + threadIdx.x) - (32 - LANES) / 2) * RUN,
    (int) (tile / across * ENHANCE_TRANSFORM_WARPS + threadIdx.y) * ROWS };

  enhance_admit_next ();
  enhance_await_previous ();
  return place;
}

/* Whether float4 reaches every fourth coefficient of every row. */
ENHANCE_INLINE bool
is_aligned (const EnhancePlane &plane)
{
  return ((uintptr_t) plane.data | plane.stride) % sizeof (float4) == 0;
}

ENHANCE_INLINE bool
bands_are_aligned (const EnhancePass *pass, const EnhanceQuadrants &slice)
{
  return pass->width % RUN == 0 && is_aligned (slice.low) && is_aligned (slice.bands);
}

/* Four coefficients, @SPACING apart in @values. */
template <int SPACING>
ENHANCE_INLINE void
load_four (const float *from, float *values)
{
  float4 four = *(const float4 *) from;

  values[0] = four.x;
  values[SPACING] = four.y;
  values[2 * SPACING] = four.z;
  values[3 * SPACING] = four.w;
}

template <int SPACING>
ENHANCE_INLINE void
store_four (float *to, const float *values)
{
  *(float4 *) to = { values[0], values[SPACING], values[2 * SPACING], values[3 * SPACING] };
}

/* Adds one term to @sums. load(y, values) gives the thread's part of a row. */
template <int RADIUS, typename Load>
ENHANCE_INLINE void
filter_columns (
    const EnhanceTaps &taps, Place place, float weight, float (&sums)[ROWS][RUN], Load load)
{
  int height = place.pass->height, y = enhance_wrap (place.y - RADIUS, height);

#pragma unroll
  for (int j = 0; j < ROWS + 2 * RADIUS; j++) {
    float values[RUN];

    /* Spelling out the parity lets the compiler choose the band. */
    load ((y & ~1) + j % 2, values);
    if (j % 2)
      y = y + 2 < height ? y + 2 : 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      int distance = j - RADIUS - row;

      if (distance < -RADIUS || distance > RADIUS)
        continue;
#pragma unroll
      for (int i = 0; i < RUN; i++)
        sums[row][i] = enhance_multiply_add (
            weight * taps.weights[row % 2][ENHANCE_MAX_RADIUS + distance], values[i], sums[row][i]);
    }
  }
}

template <int BYTES, int STEP>
ENHANCE_INLINE void
load_samples (const EnhancePlane &plane, int x, int y, float (&values)[RUN])
{
  /* A sample in the mantissa of 2^23 converts several times faster than by the instruction. */
  const unsigned bias = 0x4b000000;
  alignas (8) uint32_t words[RUN / 4];
  int samples[RUN];

  y = min (y, plane.height - 1);
  if constexpr (STEP == 1)
    enhance_words_load (plane.data + (ptrdiff_t) y * plane.stride + x, words);
  else
    enhance_run_unpack<RUN, BYTES, STEP> (&plane, x, y, samples);
#pragma unroll
  for (int i = 0; i < RUN; i++)
    values[i] = __uint_as_float (STEP == 1 ? __byte_perm (words[i / 4], bias, 0x7440 + i % 4)
                                           : samples[i] | bias) -
        __uint_as_float (bias);
}

template <int RADIUS>
ENHANCE_INLINE void
add_fine_term (
    const EnhanceTaps &taps, Place place, const EnhanceTerm &term, float (&sums)[ROWS][RUN])
{
  const EnhancePlane &plane = term.fine;
  int x = enhance_wrap (place.x, place.pass->width);
  bool whole = x % RUN == 0 && x + RUN <= plane.width;
  auto add = [&] (auto load) { filter_columns<RADIUS> (taps, place, term.weight, sums, load); };

  if (whole && plane.step == 1) {
    add ([&] (int y, auto &values) { load_samples<1, 1> (plane, x, y, values); });
  } else if (whole && plane.depth == ENHANCE_FLOAT_DEPTH) {
    add ([&] (int y, auto &values) {
      load_four<1> (enhance_coefficient_at (&plane, x, y), values);
      load_four<1> (enhance_coefficient_at (&plane, x + 4, y), values + 4);
    });
  } else if (whole && plane.step == 2 && plane.depth == 8) {
    add ([&] (int y, auto &values) { load_samples<1, 2> (plane, x, y, values); });
  } else if (whole && plane.step == 4 && plane.depth == 8) {
    add ([&] (int y, auto &values) { load_samples<1, 4> (plane, x, y, values); });
  } else if (whole && plane.step == 2) {
    add ([&] (int y, auto &values) { load_samples<2, 2> (plane, x, y, values); });
  } else if (whole && plane.step == 4) {
    add ([&] (int y, auto &values) { load_samples<2, 4> (plane, x, y, values); });
  } else {
    int offsets[RUN];

#pragma unroll
    for (int i = 0; i < RUN; i++, x = x + 1 < place.pass->width ? x + 1 : 0)
      offsets[i] = min (x, plane.width - 1) * plane.step;

    auto add_singly = [&] (auto get) {
      add ([&] (int y, auto &values) {
        const uint8_t *row = enhance_plane_at (&plane, 0, min (y, plane.height - 1));

#pragma unroll
        for (int i = 0; i < RUN; i++)
          values[i] = get (row + offsets[i]);
      });
    };

    if (plane.depth == ENHANCE_FLOAT_DEPTH)
      add_singly ([] (const uint8_t *at) { return *(const float *) at; });
    else if (plane.depth == 8)
      add_singly ([] (const uint8_t *at) { return *at; });
    else
      add_singly ([&] (const uint8_t *at) {
        return enhance_word_to_sample (&plane, *(const uint16_t *) at);
      });
  }
}

template <int RADIUS>
ENHANCE_INLINE void
add_band_term (
    const EnhanceTaps &taps, Place place, const EnhanceTerm &term, float (&sums)[ROWS][RUN])
{
  const EnhancePass *pass = place.pass;
  int x = enhance_wrap (place.x, pass->width) / 2;

  if (bands_are_aligned (pass, term.quadrants)) {
    filter_columns<RADIUS> (taps, place, term.weight, sums, [&] (int y, auto &values) {
      load_four<2> (enhance_band_row (pass, &term.quadrants, y, 0) + x, values);
      load_four<2> (enhance_band_row (pass, &term.quadrants, y, 1) + x, values + 1);
    });
    return;
  }

  int columns[RUN / 2];

#pragma unroll
  for (int i = 0; i < RUN / 2; i++, x = x + 1 < pass->width / 2 ? x + 1 : 0)
    columns[i] = x;
  filter_columns<RADIUS> (taps, place, term.weight, sums, [&] (int y, auto &values) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
      values[i] = enhance_band_row (pass, &term.quadrants, y, i % 2)[columns[i / 2]];
  });
}

/* Every lane of the warp must call this. */
template <int RADIUS>
ENHANCE_INLINE void
filter_row (const EnhanceTaps &taps, float (&values)[RUN])
{
  float window[RADIUS + RUN + RADIUS];

#pragma unroll
  for (int i = 0; i < RUN; i++)
    window[RADIUS + i] = values[i];
#pragma unroll
  for (int i = 0; i < RADIUS; i++) {
    window[i] = __shfl_up_sync (~0u, values[RUN - RADIUS + i], 1);
    window[RADIUS + RUN + i] = __shfl_down_sync (~0u, values[i], 1);
  }
#pragma unroll
  for (int i = 0; i < RUN; i++)
    values[i] = enhance_taps_apply (&taps, RADIUS, i % 2, window + i);
}

ENHANCE_INLINE void
store_bands (const EnhancePass *pass, int x, int y, const float (&values)[RUN])
{
  EnhanceQuadrants slice = { enhance_volume_slice (&pass->low, blockIdx.y), pass->bands.plane };

#pragma unroll
  for (int half = 0; half < 2; half++) {
    if (!(half || y & 1 ? slice.bands.data : slice.low.data))
      continue;

    float *to = enhance_band_row (pass, &slice, y, half) + x / 2;

    if (bands_are_aligned (pass, slice)) {
      store_four<2> (to, values + half);
      continue;
    }
#pragma unroll
    for (int i = 0; i < RUN / 2; i++)
      if (x + 2 * i < pass->width)
        to[i] = values[2 * i + half];
  }
}

ENHANCE_INLINE void
store_fine (const EnhancePass *pass, int x, int y, const float (&values)[RUN])
{
  EnhancePlane plane = enhance_volume_slice (&pass->fine, blockIdx.y);
  int samples[RUN];

  if (x >= plane.width || y >= plane.height)
    return;
  if (plane.depth == ENHANCE_FLOAT_DEPTH) {
    /* These are the transform's own rows, padded to whole runs. */
    store_four<1> (enhance_coefficient_at (&plane, x, y), values);
    store_four<1> (enhance_coefficient_at (&plane, x + 4, y), values + 4);
    return;
  }
#pragma unroll
  for (int i = 0; i < RUN; i++)
    samples[i] = enhance_coefficient_to_sample (values[i], 0, enhance_plane_max (&plane));
  enhance_run_store (&plane, x, y, samples);
}

template <int RADIUS, bool SYNTHESIS>
ENHANCE_INLINE void
filter (const EnhanceCudaPasses &argument)
{
  Place place = find_place<ENHANCE_TRANSFORM_FILTER_LANES> (argument);
  const EnhancePass *pass = place.pass;
  int reach = enhance_pass_reach (pass, RADIUS);
  float sums[ROWS][RUN] = {};

  if (place.y >= pass->height)
    return;
#pragma unroll 1
  for (int distance = -reach; distance <= reach; distance++) {
    EnhanceTerm term = enhance_pass_term (pass, &argument.taps, SYNTHESIS, blockIdx.y, distance);

    if (term.weight == 0 || place.x >= pass->width + RUN)
      continue;
    if constexpr (SYNTHESIS)
      add_band_term<RADIUS> (argument.taps, place, term, sums);
    else
      add_fine_term<RADIUS> (argument.taps, place, term, sums);
  }

  bool stores = threadIdx.x - 1 < ENHANCE_TRANSFORM_FILTER_LANES && place.x < pass->width;

#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    int y = (place.y & ~1) + row;

    filter_row<RADIUS> (argument.taps, sums[row]);
    if (stores && y < pass->height)
      (SYNTHESIS ? store_fine : store_bands) (pass, place.x, y, sums[row]);
  }
}

KERNEL (analyse_short)
{
  filter<ENHANCE_SHORT_RADIUS, false> (argument);
}

KERNEL (analyse_long)
{
  filter<ENHANCE_MAX_RADIUS, false> (argument);
}

KERNEL (synthesise_short)
{
  filter<ENHANCE_SHORT_RADIUS, true> (argument);
}

KERNEL (synthesise_long)
{
  filter<ENHANCE_MAX_RADIUS, true> (argument);
}

/* All loads come before the first store, so that they overlap. Rows past the end repeat the last.
 */
KERNEL (keep)
{
  Place place = find_place<32> (argument);
  EnhancePlane from = place.pass->fine.plane, to = place.pass->low.plane;
  int words[ROWS][RUN], last = from.height - 1;

  if (from.depth == ENHANCE_FLOAT_DEPTH) {
    /* These rows have any alignment, so lanes take single coefficients in turn. */
    int x = place.x - threadIdx.x * (RUN - 1);

#pragma unroll
    for (int i = 0; i < ROWS * RUN; i++)
      words[i / RUN][i % RUN] = *(const int *) enhance_plane_at (
          &from, min (x + i % RUN * 32, from.width - 1), min (place.y + i / RUN, last));
#pragma unroll
    for (int i = 0; i < ROWS * RUN; i++)
      if (x + i % RUN * 32 < from.width && place.y + i / RUN <= last)
        *(int *) enhance_plane_at (&to, x + i % RUN * 32, place.y + i / RUN) =
            words[i / RUN][i % RUN];
  } else if (place.x < from.width) {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      if (from.step == 1)
        enhance_run_unpack<RUN, 1, 1> (&from, place.x, min (place.y + row, last), words[row]);
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      if (from.step != 1)
        enhance_run_load (&from, place.x, min (place.y + row, last), words[row]);
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      if (place.y + row <= last)
        enhance_run_store (&to, place.x, place.y + row, words[row]);
  }
}

KERNEL (show)
{
  Place place = find_place<32> (argument);
  const EnhancePass *pass = place.pass;
  const EnhancePlane *picture = &pass->fine.plane;

  for (int y = place.y; y < min (place.y + ROWS, picture->height); y++) {
    EnhanceBandView view = {};

    /* Lanes take single pixels in turn, as a band starts at any column. */
    for (int i = 0, x = place.x - threadIdx.x * (RUN - 1); i < RUN && x < picture->width;
         i++, x += 32) {
      if (x >= view.end)
        view = enhance_band_view (pass, x, y);
      enhance_plane_set (picture, x, y,
          pass->bands.plane.data ? enhance_band_sample (pass, &view, x, y) : pass->white);
    }
  }
}
