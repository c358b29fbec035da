/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps a run of chroma, given the luma that it belongs to. */
#pragma once

#include "core/histeq/colour.h"
#include "cuda/histeq/map.cuh"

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

/* Cb and then Cr. */
struct ChromaRun {
  int samples[2][SHORT_RUN], fractions[2][SHORT_RUN];
};

template <bool FINE>
ENHANCE_INLINE void
map_chroma_run (const EnhanceHisteq *histeq, const EnhanceColourMap *map, int x, int y,
    const LumaSums &luma, const ChromaRun &chroma)
{
  int results[2][SHORT_RUN];
  auto value = [&] (int c, int i) {
    return FINE ? enhance_fine_value (chroma.samples[c][i], chroma.fractions[c][i])
                : (float) chroma.samples[c][i];
  };

  with_correction (map, [&] (EnhanceCorrection correction) {
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++)
      enhance_map_chroma (map, correction,
          FINE ? enhance_mean_of_four (luma.before[i], luma.fractions[i]) : 0.25f * luma.before[i],
          0.25f * luma.after[i], value (0, i), value (1, i), &results[0][i], &results[1][i]);
  });
  enhance_run_store_chroma (&histeq->out, x, y, results[0], results[1]);
}
