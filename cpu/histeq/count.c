/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts samples into the tiles' histograms. */
#include "cpu/histeq/passes.h"

#include <string.h>

/* Neighbouring samples are often equal, so they take turns over this many histograms. */
#define COPIES 4
static_assert (
    ENHANCE_HISTEQ_MAX_TILES <= ENHANCE_HISTEQ_SCRATCH / COPIES, "each tile has its copies");

/* From this many samples on, a histogram of pairs is worth clearing and folding. */
#define MANY_SAMPLES (1 << 18)

static void
count_bins (const uint8_t *bins, int count, EnhanceHistogram *restrict copies)
{
  int i = 0;

  for (; i + 8 <= count; i += 8)
#pragma GCC unroll 8
    for (int j = 0; j < 8; j++)
      copies[j % COPIES][bins[i + j]]++;
  for (; i < count; i++)
    copies[0][bins[i]]++;
}

/* Counting is bound by its stores, and this halves them. Copies are the pair's second bin. */
static void
count_pairs (const uint8_t *bins, int count, EnhanceHistogram *restrict copies, uint32_t *singles)
{
  uint32_t *pairs = (uint32_t *) copies;

#pragma GCC unroll 4
  for (int i = 0; i < count / 2; i++)
    pairs[((const EnhanceWord *) bins)[i]]++;
  if (count % 2)
    singles[bins[count - 1]]++;
}

/* Returns the bin of each sample, in @spare unless the picture itself has them. */
static const uint8_t *
load_bins (const EnhanceHisteq *histeq, int x, int y, int count, uint8_t *restrict spare)
{
  alignas (64) uint16_t samples[ENHANCE_PIECE], places[ENHANCE_PIECE];
  alignas (64) EnhanceRgbPiece rgb;

  if (histeq->in.rgb) {
    enhance_histeq_load_rgb (&histeq->in, x, y, count, rgb, spare);
    return spare;
  }
  if (!enhance_histeq_is_deep (histeq))
    return enhance_histeq_load_bytes (&histeq->in.planes[0], x, y, count, spare);

  EnhanceDeepMap map = enhance_histeq_deep_map (histeq, histeq->scene->state.bins);

  enhance_row_load (&histeq->in.planes[0], x, y, count, samples);
  enhance_histeq_place (&map, samples, NULL, count, places);
  for (int i = 0; i < count; i++)
    spare[i] = (uint8_t) enhance_place_bin (places[i]);
  return spare;
}

static void
count_one_large_tile (const EnhanceHisteq *histeq, int top, int bottom, EnhanceHistogram *copies,
    uint32_t *restrict histogram)
{
  int right = histeq->area.x + histeq->area.width;
  uint8_t spare[ENHANCE_PIECE];

  memset (copies, 0, sizeof *copies * ENHANCE_HISTEQ_BINS);
  memset (histogram, 0, sizeof (EnhanceHistogram));
  for (int y = top; y < bottom; y++)
    for (int x = histeq->area.x; x < right; x += ENHANCE_PIECE) {
      int count = enhance_min (right - x, ENHANCE_PIECE);

      count_pairs (load_bins (histeq, x, y, count, spare), count, copies, histogram);
    }
  for (int copy = 0; copy < ENHANCE_HISTEQ_BINS; copy++) {
    uint32_t total = 0;

    for (int k = 0; k < ENHANCE_HISTEQ_BINS; k++) {
      histogram[k] += copies[copy][k];
      total += copies[copy][k];
    }
    histogram[copy] += total;
  }
}

static void
count_tiles (const EnhanceHisteq *histeq, int top, int bottom, EnhanceHistogram *copies,
    EnhanceHistogram *histograms)
{
  int right = histeq->area.x + histeq->area.width, tile_ends[ENHANCE_HISTEQ_MAX_TILES] = {};
  uint8_t spare[ENHANCE_PIECE];

  for (int column = 0; column < histeq->tiles_x; column++)
    tile_ends[column] = enhance_histeq_tile (histeq, column + 1, 0).x;
  memset (copies, 0, sizeof *copies * histeq->tiles_x * COPIES);

  for (int y = top; y < bottom; y++) {
    ptrdiff_t column = 0;

    for (int start = histeq->area.x; start < right; start += ENHANCE_PIECE) {
      int end = enhance_min (start + ENHANCE_PIECE, right);
      const uint8_t *bins = load_bins (histeq, start, y, end - start, spare);

      for (int x = start; x < end;) {
        int stop = enhance_min (tile_ends[column], end);

        count_bins (bins + (x - start), stop - x, copies + column * COPIES);
        column += stop == tile_ends[column];
        x = stop;
      }
    }
  }

  for (int column = 0; column < histeq->tiles_x; column++)
    for (int k = 0; k < ENHANCE_HISTEQ_BINS; k++) {
      uint32_t count = 0;

      for (int copy = 0; copy < COPIES; copy++)
        count += copies[column * COPIES + copy][k];
      histograms[column][k] = count;
    }
}

void
enhance_histeq_count (const EnhanceHisteq *histeq, int top, int bottom, EnhanceHistogram *copies,
    EnhanceHistogram *histograms)
{
  if (histeq->tiles_x == 1 && histeq->area.width * (bottom - top) >= MANY_SAMPLES)
    count_one_large_tile (histeq, top, bottom, copies, histograms[0]);
  else
    count_tiles (histeq, top, bottom, copies, histograms);
}
