/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Histogram equalisation on the CPU: what its files share. */
#pragma once

#include "core/histeq/map.h"
#include "cpu/runtime/rows.h"

#define enhance_histeq_count ENHANCE_CPU_SYMBOL (enhance_histeq_count)
#define enhance_histeq_map_prepare ENHANCE_CPU_SYMBOL (enhance_histeq_map_prepare)
#define enhance_histeq_map_bytes ENHANCE_CPU_SYMBOL (enhance_histeq_map_bytes)
#define enhance_histeq_map_fine ENHANCE_CPU_SYMBOL (enhance_histeq_map_fine)
#define enhance_histeq_map_rgb ENHANCE_CPU_SYMBOL (enhance_histeq_map_rgb)
#define enhance_histeq_map_chroma ENHANCE_CPU_SYMBOL (enhance_histeq_map_chroma)
#define enhance_histeq_sdr_luma ENHANCE_CPU_SYMBOL (enhance_histeq_sdr_luma)
#define enhance_histeq_sdr_chroma ENHANCE_CPU_SYMBOL (enhance_histeq_sdr_chroma)
#define enhance_histeq_map_luma ENHANCE_CPU_SYMBOL (enhance_histeq_map_luma)
#define enhance_histeq_map_deep_luma ENHANCE_CPU_SYMBOL (enhance_histeq_map_deep_luma)

/* Rows are mapped in multiples of this, which keeps luma with its chroma, in both fields. */
#define ENHANCE_HISTEQ_ROW_GROUP 4

typedef uint32_t EnhanceHistogram[ENHANCE_HISTEQ_BINS];

typedef struct {
  EnhanceHisteq histeq;
  EnhanceHistogram *parts;  /* per part of a tile row, per tile */
  EnhanceHistogram *copies; /* ENHANCE_HISTEQ_SCRATCH per thread */

  /* Set by enhance_histeq_map_prepare(). */
  uint16_t *weights;                             /* per column, towards the right-hand tile */
  int cell_starts[ENHANCE_HISTEQ_MAX_TILES + 1]; /* each cell's first column, then the width */
  void *lookups; /* the 8-bit tables, as the instruction set wants them */
} EnhanceCpuHisteq;

/* Histograms that a counting thread needs as scratch space. */
#define ENHANCE_HISTEQ_SCRATCH ENHANCE_HISTEQ_BINS

/* Counts rows @top to @bottom of the measured area into a histogram per tile. */
void enhance_histeq_count (const EnhanceHisteq *histeq, int top, int bottom,
    EnhanceHistogram *copies, EnhanceHistogram *histograms);

/* After the tables are built. */
void enhance_histeq_map_prepare (EnhanceCpuHisteq *self);

/* These work on a piece of a row: @count samples from (@x, @y). */
void enhance_histeq_map_bytes (const EnhanceCpuHisteq *self, int x, int y, int count,
    const uint8_t *restrict from, uint8_t *restrict to);
/* The same for fine values, which enhance_histeq_between() has bounded. */
void enhance_histeq_map_fine (const EnhanceCpuHisteq *self, int x, int y, int count,
    const uint16_t *restrict from, uint8_t *restrict to);
typedef void EnhanceMapPiece (const EnhanceCpuHisteq *self, int x, int y, int count);
EnhanceMapPiece enhance_histeq_map_luma, enhance_histeq_map_deep_luma, enhance_histeq_map_rgb;
/* After the luma of their rows. */
EnhanceMapPiece enhance_histeq_map_chroma, enhance_histeq_sdr_luma, enhance_histeq_sdr_chroma;

/* Loads the channels into @rgb, and their luma into @luma. */
ENHANCE_INLINE void
enhance_histeq_load_rgb (const EnhancePicture *picture, int x, int y, int count,
    EnhanceRgbPiece rgb, uint8_t *restrict luma)
{
  enhance_row_load_rgb (picture, x, y, count, rgb);
  for (int i = 0; i < count; i++)
    luma[i] = (uint8_t) enhance_rgb_luma (rgb[0][i], rgb[1][i], rgb[2][i]);
}

/* Returns the samples of an 8-bit plane side by side, in @spare if they do not lie so. */
ENHANCE_INLINE const uint8_t *
enhance_histeq_load_bytes (
    const EnhancePlane *plane, int x, int y, int count, uint8_t *restrict spare)
{
  const uint8_t *from = enhance_plane_at (plane, x, y);

  enhance_row_prefetch_next (plane, x, y, count);
  if (plane->step == 1)
    return from;
  for (ptrdiff_t i = 0; i < count; i++)
    spare[i] = from[2 * i];
  return spare;
}

ENHANCE_INLINE void
enhance_histeq_place_all (EnhanceDeepMap map, bool tails, const uint16_t *samples,
    const uint16_t *fractions, int count, uint16_t *restrict places)
{
  map.tails = tails;
  if (fractions)
    for (int i = 0; i < count; i++)
      places[i] =
          (uint16_t) enhance_deep_place (&map, enhance_fine_value (samples[i], fractions[i]));
  else
    for (int i = 0; i < count; i++)
      places[i] = (uint16_t) enhance_deep_place (&map, samples[i]);
}

/* The places of deep @samples among the bins. @fractions may be NULL. */
ENHANCE_INLINE void
enhance_histeq_place (const EnhanceDeepMap *map, const uint16_t *samples, const uint16_t *fractions,
    int count, uint16_t *restrict places)
{
  if (map->tails)
    enhance_histeq_place_all (*map, true, samples, fractions, count, places);
  else
    enhance_histeq_place_all (*map, false, samples, fractions, count, places);
}
