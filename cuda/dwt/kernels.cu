/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The wavelet transform's kernels. A level stays in registers: each thread filters its own columns
 * along time and downwards as it loads them, then takes its neighbours' results by shuffles to
 * filter across. */
#include "cuda/dwt/launch.h"
#include "cuda/runtime/overlap.cuh"
#include "cuda/runtime/runs.cuh"

#define RUN ENHANCE_DWT_RUN
#define ROWS ENHANCE_DWT_ROWS

/* @blocks fit on a multiprocessor, which bounds the registers. */
#define KERNEL(name, blocks)                                                    \
  extern "C" __global__ void __launch_bounds__ (32 * ENHANCE_DWT_WARPS, blocks) \
      name (const __grid_constant__ EnhanceCudaPasses argument)

/* The bits of a sample, read as a float, are the sample times 2^-149. A GPU multiplies such
 * denormals exactly and at full speed, which saves converting them. The two filters undo that. */
#define SAMPLE_GAIN_DOWN 0x1p120f
#define SAMPLE_GAIN_ACROSS 0x1p29f

/* The distance of a filter's first weight. Four weights lie as in db2. */
template <int TAPS>
ENHANCE_INLINE constexpr int
first_tap (int parity)
{
  return TAPS == 4 ? -1 - parity : -TAPS / 2;
}

template <int TAPS>
ENHANCE_INLINE void
scale_weights (const EnhanceTaps &taps, float gain, float (&weights)[2][TAPS])
{
#pragma unroll
  for (int i = 0; i < 2 * TAPS; i++)
    weights[i % 2][i / 2] =
        gain * taps.weights[i % 2][ENHANCE_MAX_RADIUS + first_tap<TAPS> (i % 2) + i / 2];
}

/* A thread's pass and slice, and its first column and row. */
struct Place {
  const EnhancePass *pass;
  int slice, x, y;
  bool grouped; /* a constant in each kernel */
};

template <int LANES>
ENHANCE_INLINE Place
find_place (const EnhanceCudaPasses &argument, bool grouped = false)
{
  enhance_admit_next ();
  return { &argument.passes[argument.one_pass ? 0 : blockIdx.z],
    argument.one_pass ? (int) blockIdx.z : 0,
    ((int) (blockIdx.x * LANES + threadIdx.x) - (32 - LANES) / 2) * RUN,
    (int) (blockIdx.y * ENHANCE_DWT_WARPS + threadIdx.y) * ROWS, grouped };
}

/* Whether float4 reaches every fourth coefficient of every row. */
ENHANCE_INLINE bool
is_aligned (const EnhancePlane &plane)
{
  return ((uintptr_t) plane.data | plane.stride) % sizeof (float4) == 0;
}

ENHANCE_INLINE bool
bands_are_aligned (const EnhancePass *pass)
{
  return pass->width % RUN == 0 && is_aligned (pass->low.plane) && is_aligned (pass->bands.plane);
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
store_four (float *to, const float *values, bool read_soon = true)
{
  float4 four = { values[0], values[SPACING], values[2 * SPACING], values[3 * SPACING] };

  if (read_soon)
    *(float4 *) to = four;
  else
    __stcs ((float4 *) to, four); /* leaves the cache to the next level's input */
}

/* Filters along time and downwards. load(term, y, values) gives the thread's part of a row.
 * AT_ONCE lets the loads of all slices overlap, for which only bytes leave enough registers. */
template <int TAPS, bool SYNTHESIS, bool AT_ONCE = false, typename Load>
ENHANCE_INLINE void
filter_columns (
    const EnhanceTaps &taps, Place place, float gain, float (&sums)[ROWS][RUN], Load load)
{
  constexpr int radius = TAPS / 2, span = ROWS + 2 * radius;
  const EnhancePass *pass = place.pass;
  int top = enhance_wrap (place.y - radius, pass->height);
  int first = place.grouped ? first_tap<TAPS> (pass->first & 1) : 0;
  float columns[RUN][span] = {}, weights[2][TAPS];

  enhance_await_previous ();
#pragma unroll(AT_ONCE ? TAPS : 1)
  for (int t = 0; t < (place.grouped ? TAPS : 1); t++) {
    EnhanceTerm term =
        enhance_pass_term (pass, &taps, SYNTHESIS, place.grouped, place.slice, first + t);
    int y = top;

    if (!AT_ONCE && term.weight == 0)
      continue;
#pragma unroll
    for (int j = 0; j < span; j++) {
      float values[RUN];

      /* Spelling out the parity lets the compiler choose the band. */
      load (term, (y & ~1) + j % 2, values);
      if (j % 2)
        y = y + 2 < pass->height ? y + 2 : 0;
#pragma unroll
      for (int i = 0; i < RUN; i++)
        columns[i][j] = place.grouped
            ? enhance_multiply_add (term.weight * gain, values[i], columns[i][j])
            : values[i];
    }
  }

  scale_weights (taps, place.grouped ? 1.0f : gain, weights);
#pragma unroll
  for (int row = 0; row < ROWS; row++)
#pragma unroll
    for (int i = 0; i < RUN; i++)
      sums[row][i] = enhance_weighted_sum (
          weights[row % 2], &columns[i][radius + row + first_tap<TAPS> (row % 2)], TAPS);
}

template <int BYTES, int STEP> struct LoadSamples {
  int x;

  __device__ void operator() (const EnhanceTerm &term, int y, float (&values)[RUN]) const
  {
    EnhancePlane plane = term.fine;
    int samples[RUN];

    plane.step = STEP;
    enhance_run_unpack<RUN, BYTES, STEP> (&plane, x, min (y, plane.height - 1), samples);
#pragma unroll
    for (int i = 0; i < RUN; i++)
      values[i] = __int_as_float (samples[i]);
  }
};

/* For runs that cross an edge, and for pixels of three bytes. */
template <typename Add>
ENHANCE_INLINE void
add_fine_singly (const EnhancePass *pass, int x, Add add)
{
  const EnhancePlane &plane = pass->fine.plane;
  int offsets[RUN];

#pragma unroll
  for (int i = 0; i < RUN; i++, x = x + 1 < pass->width ? x + 1 : 0)
    offsets[i] = min (x, plane.width - 1) * plane.step;

  auto add_bits = [&] (auto get) {
    add ([&] (const EnhanceTerm &term, int y, auto &values) {
      const uint8_t *row = enhance_plane_at (&term.fine, 0, min (y, plane.height - 1));

#pragma unroll
      for (int i = 0; i < RUN; i++)
        values[i] = __int_as_float (get (row + offsets[i]));
    });
  };

  if (plane.depth == ENHANCE_FLOAT_DEPTH)
    add_bits ([] (const uint8_t *at) { return *(const int *) at; });
  else if (plane.depth == 8)
    add_bits ([] (const uint8_t *at) { return *at; });
  else
    add_bits ([&] (const uint8_t *at) {
      return enhance_word_to_sample (&plane, *(const uint16_t *) at);
    });
}

template <int TAPS>
ENHANCE_INLINE void
add_fine (const EnhanceTaps &taps, Place place, float gain, float (&sums)[ROWS][RUN])
{
  const EnhancePlane &plane = place.pass->fine.plane;
  int x = enhance_wrap (place.x, place.pass->width);
  auto add = [&] (auto load) { filter_columns<TAPS, false> (taps, place, gain, sums, load); };

  if (x % RUN != 0 || x + RUN > plane.width || plane.step == 3)
    add_fine_singly (place.pass, x, add);
  else if (plane.step == 1)
    filter_columns<TAPS, false, TAPS == 4> (taps, place, gain, sums, LoadSamples<1, 1>{ x });
  else if (plane.depth == ENHANCE_FLOAT_DEPTH)
    add ([&] (const EnhanceTerm &term, int y, auto &values) {
      load_four<1> (enhance_coefficient_at (&term.fine, x, y), values);
      load_four<1> (enhance_coefficient_at (&term.fine, x + 4, y), values + 4);
    });
  else if (plane.depth == 8 && plane.step == 2)
    add (LoadSamples<1, 2>{ x });
  else if (plane.depth == 8)
    add (LoadSamples<1, 4>{ x });
  else if (plane.step == 2)
    add (LoadSamples<2, 2>{ x });
  else
    add (LoadSamples<2, 4>{ x });
}

template <int TAPS>
ENHANCE_INLINE void
add_bands (const EnhanceTaps &taps, Place place, float (&sums)[ROWS][RUN])
{
  const EnhancePass *pass = place.pass;
  int x = enhance_wrap (place.x, pass->width) / 2, columns[RUN / 2];
  auto add = [&] (auto load) { filter_columns<TAPS, true> (taps, place, 1.0f, sums, load); };

  if (bands_are_aligned (pass)) {
    add ([&] (const EnhanceTerm &term, int y, auto &values) {
      load_four<2> (enhance_band_row (pass, &term.quadrants, y, 0) + x, values);
      load_four<2> (enhance_band_row (pass, &term.quadrants, y, 1) + x, values + 1);
    });
    return;
  }
#pragma unroll
  for (int i = 0; i < RUN / 2; i++, x = x + 1 < pass->width / 2 ? x + 1 : 0)
    columns[i] = x;
  add ([&] (const EnhanceTerm &term, int y, auto &values) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
      values[i] = enhance_band_row (pass, &term.quadrants, y, i % 2)[columns[i / 2]];
  });
}

/* Every lane of the warp must call this. */
template <int TAPS>
ENHANCE_INLINE void
filter_rows (const EnhanceTaps &taps, float gain, float (&rows)[ROWS][RUN])
{
  constexpr int halo = (TAPS - 1) / 2;
  float weights[2][TAPS], window[halo + RUN + halo];

  scale_weights (taps, gain, weights);
#pragma unroll
  for (auto &values : rows) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
      window[halo + i] = values[i];
#pragma unroll
    for (int i = 0; i < halo; i++) {
      window[i] = __shfl_up_sync (~0u, values[RUN - halo + i], 1);
      window[halo + RUN + i] = __shfl_down_sync (~0u, values[i], 1);
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
      values[i] =
          enhance_weighted_sum (weights[i % 2], &window[halo + i + first_tap<TAPS> (i % 2)], TAPS);
  }
}

/* store(to, values, band) writes every second of @values. */
template <typename Store>
ENHANCE_INLINE void
store_bands_with (Place place, const float (&rows)[ROWS][RUN], Store store)
{
  const EnhancePass *pass = place.pass;
  EnhanceQuadrants slice = { enhance_volume_slice (&pass->low, place.slice), pass->bands.plane };

#pragma unroll
  for (int band = 0; band < 4; band++) {
    const EnhancePlane &plane = band ? slice.bands : slice.low;
    float *to = enhance_band_row (pass, &slice, (place.y & ~1) + band / 2, band % 2) + place.x / 2;

#pragma unroll
    for (int row = 0; row < ROWS; row += 2, to = (float *) ((uint8_t *) to + plane.stride))
      if (plane.data && (row == 0 || place.y + row < pass->height))
        store (to, rows[row + band / 2] + band % 2, band);
  }
}

ENHANCE_INLINE void
store_bands (Place place, const float (&rows)[ROWS][RUN])
{
  if (bands_are_aligned (place.pass))
    store_bands_with (place, rows,
        [] (float *to, const float *values, int band) { store_four<2> (to, values, band == 0); });
  else
    store_bands_with (place, rows, [&] (float *to, const float *values, int band) {
#pragma unroll
      for (int i = 0; i < RUN / 2; i++)
        if (place.x + 2 * i < place.pass->width)
          to[i] = values[2 * i];
    });
}

ENHANCE_INLINE void
store_fine (Place place, const float (&rows)[ROWS][RUN])
{
  EnhancePlane plane = enhance_volume_slice (&place.pass->fine, place.slice);
  int samples[RUN];

#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    int x = place.x, y = place.y + row;

    if (x >= plane.width || y >= plane.height)
      return;
    if (plane.depth == ENHANCE_FLOAT_DEPTH) {
      /* These are the transform's own rows, padded to whole runs. */
      store_four<1> (enhance_coefficient_at (&plane, x, y), rows[row]);
      store_four<1> (enhance_coefficient_at (&plane, x + 4, y), rows[row] + 4);
      continue;
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
      samples[i] = enhance_coefficient_to_sample (rows[row][i], 0, enhance_plane_max (&plane));
    enhance_run_store (&plane, x, y, samples);
  }
}

template <int TAPS, bool SYNTHESIS>
ENHANCE_INLINE void
filter (const EnhanceCudaPasses &argument, bool grouped)
{
  Place place = find_place<ENHANCE_DWT_FILTER_LANES> (argument, grouped);
  const EnhancePass *pass = place.pass;
  bool from_samples = !SYNTHESIS && pass->fine.plane.depth != ENHANCE_FLOAT_DEPTH;
  float sums[ROWS][RUN] = {};

  if (place.y >= pass->height || (int) blockIdx.x * ENHANCE_DWT_FILTER_LANES * RUN >= pass->width)
    return;
  if (place.x < pass->width + RUN) {
    if constexpr (SYNTHESIS)
      add_bands<TAPS> (argument.taps, place, sums);
    else
      add_fine<TAPS> (argument.taps, place, from_samples ? SAMPLE_GAIN_DOWN : 1.0f, sums);
  }
  filter_rows<TAPS> (argument.taps, from_samples ? SAMPLE_GAIN_ACROSS : 1.0f, sums);
  if (threadIdx.x - 1 < ENHANCE_DWT_FILTER_LANES && place.x < pass->width)
    (SYNTHESIS ? store_fine : store_bands) (place, sums);
}

#define FILTER_KERNELS(name, taps, synthesis, blocks_3d) \
  KERNEL (name##_##taps##_taps_2d, 6)                    \
  {                                                      \
    filter<taps, synthesis> (argument, false);           \
  }                                                      \
  KERNEL (name##_##taps##_taps_3d, blocks_3d)            \
  {                                                      \
    filter<taps, synthesis> (argument, true);            \
  }

FILTER_KERNELS (analyse, 4, false, 6);
FILTER_KERNELS (analyse, 5, false, 4);
FILTER_KERNELS (analyse, 9, false, 3);
FILTER_KERNELS (synthesise, 5, true, 4);
FILTER_KERNELS (synthesise, 9, true, 3);

/* All loads come before the first store, so they overlap. Rows past the end repeat the last. */
KERNEL (keep, 8)
{
  Place place = find_place<32> (argument);
  EnhancePlane from = place.pass->fine.plane, to = place.pass->low.plane;
  int words[ROWS][RUN], last = from.height - 1;

  enhance_await_previous ();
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

KERNEL (show, 8)
{
  Place place = find_place<32> (argument);
  const EnhancePass *pass = place.pass;
  const EnhancePlane *picture = &pass->fine.plane;

  enhance_await_previous ();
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
