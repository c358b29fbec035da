/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps a run of chroma, given the luma that it belongs to. */
#pragma once

#include "core/histeqcolour.h"
#include "cuda/histeqmap.cuh"

/* Calls @body with the map's correction as a constant, so that each case is compiled apart. */
template <typename Body>
ENHANCE_INLINE void
with_correction (const EnhanceColourMap *map, Body body)
{
  if (map->correction == ENHANCE_CORRECT_NOTHING)
    body (ENHANCE_CORRECT_NOTHING);
  else if (map->correction == ENHANCE_CORRECT_TINT)
    body (ENHANCE_CORRECT_TINT);
  else
    body (ENHANCE_CORRECT_ALL);
}

/* For each chroma sample of a run, sums over the four luma samples there. */
struct LumaSums {
  int before[SHORT_RUN], fractions[SHORT_RUN], after[SHORT_RUN];
};

template <bool FINE>
ENHANCE_INLINE void
prefetch_chroma (const EnhanceHisteq *histeq, int x, int y)
{
#pragma unroll
  for (int c = 1; c < 3; c++) {
    enhance_prefetch (enhance_plane_at (&histeq->in.planes[c], x, y));
    if constexpr (FINE)
      enhance_prefetch (enhance_plane_at (&histeq->fractions.planes[c], x, y));
  }
}

/* With BYTES, the samples are known to be bytes that lie at most two apart. */
template <bool FINE, bool BYTES = false>
ENHANCE_INLINE void
map_chroma_run (const EnhanceHisteq *histeq, int x, int y, const LumaSums &luma)
{
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);
  int samples[2][SHORT_RUN], fractions[SHORT_RUN];
  float chroma[2][SHORT_RUN];
  auto load = [&] (EnhancePlane plane, int (&to)[SHORT_RUN]) {
    plane = BYTES ? enhance_known_bytes (plane) : plane;
    enhance_run_load (&plane, x, y, to);
  };

#pragma unroll
  for (int c = 0; c < 2; c++) {
    load (histeq->in.planes[1 + c], samples[c]);
    if constexpr (FINE)
      load (histeq->fractions.planes[1 + c], fractions);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++)
      chroma[c][i] =
          FINE ? enhance_fine_value (samples[c][i], fractions[i]) : (float) samples[c][i];
  }
  with_correction (&map, [&] (EnhanceCorrection correction) {
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++)
      enhance_map_chroma (&map, correction,
          FINE ? enhance_mean_of_four (luma.before[i], luma.fractions[i]) : 0.25f * luma.before[i],
          0.25f * luma.after[i], chroma[0][i], chroma[1][i], &samples[0][i], &samples[1][i]);
  });
  enhance_run_store_chroma (&histeq->out, x, y, samples[0], samples[1]);
}
