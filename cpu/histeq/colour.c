/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps colour after the luma, and turns HDR into SDR. Each inlined loop is compiled once for each
 * value of its flags, so that it vectorises. */
#include "cpu/histeq/passes.h"

#include "core/histeq/colour.h"
#include "core/histeq/sdr.h"

#include <string.h>

typedef uint16_t ChromaPiece[2][ENHANCE_PIECE];

ENHANCE_INLINE void
map_pixels (const EnhanceColourMap *map, EnhanceCorrection correction, bool fine,
    const uint16_t *before, const uint8_t *after, EnhanceRgbPiece fractions, EnhanceRgbPiece rgb,
    int count)
{
  for (int i = 0; i < count; i++) {
    float channels[3];
    int red, green, blue;

    for (int c = 0; c < 3; c++)
      channels[c] = fine ? enhance_fine_value (rgb[c][i], fractions[c][i]) : (float) rgb[c][i];
    enhance_map_rgb (map, correction, (float) before[i] * (1.0f / ENHANCE_FINE), after[i],
        (EnhanceRgb){ channels[0], channels[1], channels[2] }, &red, &green, &blue);
    rgb[0][i] = (uint8_t) red;
    rgb[1][i] = (uint8_t) green;
    rgb[2][i] = (uint8_t) blue;
  }
}

ENHANCE_INLINE void
map_pixels_as_needed (const EnhanceColourMap *map, bool fine, const uint16_t *before,
    const uint8_t *after, EnhanceRgbPiece fractions, EnhanceRgbPiece rgb, int count)
{
  if (map->correction == ENHANCE_CORRECT_NOTHING)
    map_pixels (map, ENHANCE_CORRECT_NOTHING, fine, before, after, fractions, rgb, count);
  else
    map_pixels (map, ENHANCE_CORRECT_ALL, fine, before, after, fractions, rgb, count);
}

void
enhance_histeq_map_rgb (const EnhanceCpuHisteq *self, int x, int y, int count)
{
  const EnhanceHisteq *histeq = &self->histeq;
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);
  alignas (64) EnhanceRgbPiece rgb, fractions;
  alignas (64) uint16_t before[ENHANCE_PIECE];
  alignas (64) uint8_t levels[ENHANCE_PIECE] = {}, after[ENHANCE_PIECE];

  if (histeq->has_fractions) {
    enhance_row_load_rgb (&histeq->in, x, y, count, rgb);
    enhance_row_load_rgb (&histeq->fractions, x, y, count, fractions);
    for (int i = 0; i < count; i++)
      before[i] = (uint16_t) enhance_histeq_between (enhance_rgb_luma (
          enhance_fine (rgb[0][i], fractions[0][i]), enhance_fine (rgb[1][i], fractions[1][i]),
          enhance_fine (rgb[2][i], fractions[2][i])));
    enhance_histeq_map_fine (self, x, y, count, before, after);
  } else {
    enhance_histeq_load_rgb (&histeq->in, x, y, count, rgb, levels);
    enhance_histeq_map_bytes (self, x, y, count, levels, after);
    for (int i = 0; i < count; i++)
      before[i] = (uint16_t) (levels[i] * ENHANCE_FINE);
  }
  if (histeq->has_fractions)
    map_pixels_as_needed (&map, true, before, after, fractions, rgb, count);
  else
    map_pixels_as_needed (&map, false, before, after, fractions, rgb, count);
  enhance_row_store_rgb (&histeq->out, x, y, count, rgb);
}

/* As one word, so that vectors need no shuffling. */
ENHANCE_INLINE int
sum_of_two (const uint16_t *samples)
{
  uint32_t both;

  memcpy (&both, samples, sizeof both);
  return (int) ((both & 0xffff) + (both >> 16));
}

/* For each of @count chroma samples from (@x, @y), the sum of four luma samples there. */
static void
sum_luma (const EnhancePicture *picture, int x, int y, int count, int *restrict sums)
{
  const EnhancePlane *luma = &picture->planes[0];
  int sub_x = picture->sub_x, rows[2];
  int width = enhance_min (count << sub_x, luma->width - (x << sub_x));
  /* One more for an odd width, rounded up to a cache line. */
  alignas (64) uint16_t samples[2][2 * ENHANCE_PIECE + 32];

  enhance_luma_rows (picture, y, rows);
  const uint16_t *upper = samples[0], *lower = samples[rows[1] != rows[0]];

  for (int i = 0; i <= (rows[1] != rows[0]); i++) {
    enhance_row_load (luma, x << sub_x, rows[i], width, samples[i]);
    samples[i][width] = samples[i][width - 1];
  }
  if (sub_x)
    for (ptrdiff_t i = 0; i < count; i++)
      sums[i] = sum_of_two (upper + 2 * i) + sum_of_two (lower + 2 * i);
  else
    for (int i = 0; i < count; i++)
      sums[i] = 2 * (upper[i] + lower[i]);
}

static void
load_chroma (const EnhancePicture *picture, int x, int y, int count, ChromaPiece chroma)
{
  for (int c = 0; c < 2; c++)
    enhance_row_load (&picture->planes[1 + c], x, y, count, chroma[c]);
}

static void
store_chroma (const EnhancePicture *picture, int x, int y, int count, ChromaPiece chroma)
{
  for (int c = 0; c < 2; c++)
    enhance_row_merge (&picture->planes[1 + c], x, y, count, chroma[c]);
}

typedef struct {
  alignas (64) int before[ENHANCE_PIECE], after[ENHANCE_PIECE], luma_fractions[ENHANCE_PIECE];
  alignas (64) ChromaPiece chroma, fractions;
} Sites;

ENHANCE_INLINE void
map_sites (
    const EnhanceColourMap *map, EnhanceCorrection correction, bool fine, Sites *sites, int count)
{
  for (int i = 0; i < count; i++) {
    float before = enhance_mean_of_four (
        sites->before[i], fine ? sites->luma_fractions[i] : 4 * ENHANCE_NO_FRACTION);
    float chroma[2];
    int cb, cr;

    for (int c = 0; c < 2; c++)
      chroma[c] = fine ? enhance_fine_value (sites->chroma[c][i], sites->fractions[c][i])
                       : (float) sites->chroma[c][i];
    enhance_map_chroma (
        map, correction, before, 0.25f * (float) sites->after[i], chroma[0], chroma[1], &cb, &cr);
    sites->chroma[0][i] = (uint16_t) cb;
    sites->chroma[1][i] = (uint16_t) cr;
  }
}

ENHANCE_INLINE void
map_sites_as_needed (const EnhanceColourMap *map, bool fine, Sites *sites, int count)
{
  if (map->correction == ENHANCE_CORRECT_NOTHING)
    map_sites (map, ENHANCE_CORRECT_NOTHING, fine, sites, count);
  else if (map->correction == ENHANCE_CORRECT_TINT)
    map_sites (map, ENHANCE_CORRECT_TINT, fine, sites, count);
  else
    map_sites (map, ENHANCE_CORRECT_ALL, fine, sites, count);
}

void
enhance_histeq_map_chroma (const EnhanceCpuHisteq *self, int x, int y, int count)
{
  const EnhanceHisteq *histeq = &self->histeq;
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);
  Sites sites;

  sum_luma (&histeq->in, x, y, count, sites.before);
  sum_luma (&histeq->out, x, y, count, sites.after);
  load_chroma (&histeq->in, x, y, count, sites.chroma);
  if (histeq->has_fractions) {
    sum_luma (&histeq->fractions, x, y, count, sites.luma_fractions);
    load_chroma (&histeq->fractions, x, y, count, sites.fractions);
    map_sites_as_needed (&map, true, &sites, count);
  } else {
    map_sites_as_needed (&map, false, &sites, count);
  }
  store_chroma (&histeq->out, x, y, count, sites.chroma);
}

ENHANCE_INLINE void
luma_to_sdr (
    const EnhanceSdrMap *map, bool pq, uint16_t *restrict luma, ChromaPiece chroma, int count)
{
  for (int i = 0; i < count; i++)
    luma[i] = (uint16_t) enhance_sdr_luma (map, pq, luma[i], chroma[0][i], chroma[1][i]);
}

void
enhance_histeq_sdr_luma (const EnhanceCpuHisteq *self, int x, int y, int count)
{
  const EnhancePicture *hdr = &self->histeq.out;
  const EnhanceSdrMap map = enhance_histeq_sdr_map (&self->histeq);
  alignas (64) uint16_t luma[ENHANCE_PIECE];
  alignas (64) ChromaPiece sited, doubled;
  int sites = enhance_div_up (count, 1 << hdr->sub_x);

  enhance_row_load (&hdr->planes[0], x, y, count, luma);
  load_chroma (hdr, x >> hdr->sub_x, enhance_chroma_row (hdr, y), sites, sited);
  for (int c = 0; hdr->sub_x && c < 2; c++)
    for (ptrdiff_t i = 0; i < sites; i++)
      doubled[c][2 * i] = doubled[c][2 * i + 1] = sited[c][i];
  if (hdr->transfer == ENHANCE_TRANSFER_PQ)
    luma_to_sdr (&map, true, luma, hdr->sub_x ? doubled : sited, count);
  else
    luma_to_sdr (&map, false, luma, hdr->sub_x ? doubled : sited, count);
  enhance_row_merge (&self->histeq.sdr.planes[0], x, y, count, luma);
}

ENHANCE_INLINE void
chroma_to_sdr (const EnhanceSdrMap *map, bool pq, const int *sums, ChromaPiece chroma, int count)
{
  for (int i = 0; i < count; i++) {
    int cb = chroma[0][i], cr = chroma[1][i];

    enhance_sdr_chroma (map, pq, 0.25f * (float) sums[i], &cb, &cr);
    chroma[0][i] = (uint16_t) cb;
    chroma[1][i] = (uint16_t) cr;
  }
}

void
enhance_histeq_sdr_chroma (const EnhanceCpuHisteq *self, int x, int y, int count)
{
  const EnhancePicture *hdr = &self->histeq.out;
  const EnhanceSdrMap map = enhance_histeq_sdr_map (&self->histeq);
  alignas (64) int sums[ENHANCE_PIECE];
  alignas (64) ChromaPiece chroma;

  sum_luma (hdr, x, y, count, sums);
  load_chroma (hdr, x, y, count, chroma);
  if (hdr->transfer == ENHANCE_TRANSFER_PQ)
    chroma_to_sdr (&map, true, sums, chroma, count);
  else
    chroma_to_sdr (&map, false, sums, chroma, count);
  store_chroma (&self->histeq.sdr, x, y, count, chroma);
}
