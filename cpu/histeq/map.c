/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps rows through the tables. Lookups have loops of their own, so that the rest vectorises. */
#include "cpu/histeq/passes.h"

#include <string.h>

#ifdef __AVX512VBMI__
#include <immintrin.h>
#endif

static bool
has_one_tile (const EnhanceHisteq *histeq)
{
  return histeq->tiles_x * histeq->tiles_y == 1;
}

/* With VBMI, a table fits four registers. Without, each lookup fetches as much as it can: the
 * levels of two samples, or the four corners of one. */
#ifdef __AVX512VBMI__
typedef uint8_t Corners[4][ENHANCE_PIECE];

static void
prepare_lookups (EnhanceCpuHisteq *self)
{
  const EnhanceHisteq *histeq = &self->histeq;
  const uint32_t *quads = histeq->tables;
  uint8_t *levels = self->lookups;

  for (int i = 0, n = histeq->tiles_x * histeq->tiles_y * ENHANCE_HISTEQ_BINS; i < n; i++)
    levels[i] = (uint8_t) quads[i];
}

ENHANCE_INLINE void
look_up_tile (const EnhanceCpuHisteq *self, int tile, const uint8_t *from, uint8_t *to, int count)
{
  __m512i quarters[4];

  memcpy (quarters, (const uint8_t *) self->lookups + tile * sizeof quarters, sizeof quarters);
  for (int i = 0; i < count; i += 64) {
    __mmask64 inside = _bzhi_u64 (~0ull, enhance_min (count - i, 64));
    __m512i index = _mm512_maskz_loadu_epi8 (inside, from + i);

    _mm512_mask_storeu_epi8 (to + i, inside,
        _mm512_mask_blend_epi8 (_mm512_movepi8_mask (index),
            _mm512_permutex2var_epi8 (quarters[0], index, quarters[1]),
            _mm512_permutex2var_epi8 (quarters[2], index, quarters[3])));
  }
}

ENHANCE_INLINE void
look_up_only_tile (const EnhanceCpuHisteq *self, const uint8_t *from, uint8_t *to, int count)
{
  look_up_tile (self, 0, from, to, count);
}

ENHANCE_INLINE void
look_up_corners (const EnhanceCpuHisteq *self, int column, int row, const uint8_t *from,
    Corners corners, int first, int end)
{
  const EnhanceHisteq *histeq = &self->histeq;

  for (int corner = 0; corner < 4; corner++) {
    int tile_x = enhance_min (column + corner % 2, histeq->tiles_x - 1);
    int tile_y = enhance_min (row + corner / 2, histeq->tiles_y - 1);

    look_up_tile (self, tile_y * histeq->tiles_x + tile_x, from + first, corners[corner] + first,
        end - first);
  }
}

ENHANCE_INLINE uint8_t
corner_of (Corners corners, int i, int corner)
{
  return corners[corner][i];
}
#else
typedef uint16_t Corners[ENHANCE_PIECE][2];

static void
prepare_lookups (EnhanceCpuHisteq *self)
{
  const uint32_t *quads = self->histeq.tables;
  uint16_t levels[ENHANCE_HISTEQ_BINS], (*pairs)[ENHANCE_HISTEQ_BINS] = self->lookups;

  if (!has_one_tile (&self->histeq))
    return;
  for (int k = 0; k < ENHANCE_HISTEQ_BINS; k++)
    levels[k] = (uint8_t) quads[k];
  for (int high = 0; high < ENHANCE_HISTEQ_BINS; high++)
    for (int low = 0; low < ENHANCE_HISTEQ_BINS; low++)
      pairs[high][low] = (uint16_t) (levels[high] << 8 | levels[low]);
}

ENHANCE_INLINE void
look_up_only_tile (const EnhanceCpuHisteq *self, const uint8_t *from, uint8_t *to, int count)
{
  const uint16_t *pairs = self->lookups;

#pragma GCC unroll 8
  for (int i = 0; i < count / 2; i++)
    ((EnhanceWord *) to)[i] = pairs[((const EnhanceWord *) from)[i]];
  to[count - 1] = (uint8_t) pairs[from[count - 1]];
}

ENHANCE_INLINE void
look_up_corners (const EnhanceCpuHisteq *self, int column, int row, const uint8_t *from,
    Corners corners, int first, int end)
{
  const uint32_t *quads = enhance_histeq_quads (&self->histeq, column, row);

#pragma GCC unroll 8
  for (int i = first; i < end; i++)
    memcpy (corners[i], &quads[from[i]], sizeof *quads);
}

ENHANCE_INLINE uint16_t
corner_of (Corners corners, int i, int corner)
{
  return corner % 2 ? corners[i][corner / 2] >> 8 : corners[i][corner / 2] & 255;
}
#endif

void
enhance_histeq_map_prepare (EnhanceCpuHisteq *self)
{
  const EnhanceHisteq *histeq = &self->histeq;
  int width = histeq->in.planes[0].width, cell = 0;

  for (int x = 0; x < width; x++) {
    int place = enhance_histeq_column (histeq, x);

    self->weights[x] = (uint16_t) (place & 255);
    while (cell <= place >> 8)
      self->cell_starts[cell++] = x;
  }
  while (cell <= histeq->tiles_x)
    self->cell_starts[cell++] = width;
  if (!enhance_histeq_is_deep (histeq))
    prepare_lookups (self);
}

/* The columns of cell @column that lie in the piece of @count from @x, relative to it. */
ENHANCE_INLINE bool
cell_span (const EnhanceCpuHisteq *self, int column, int x, int count, int *first, int *end)
{
  *first = enhance_max (self->cell_starts[column] - x, 0);
  *end = enhance_min (self->cell_starts[column + 1] - x, count);
  return *first < *end;
}

void
enhance_histeq_map_bytes (const EnhanceCpuHisteq *self, int x, int y, int count,
    const uint8_t *restrict from, uint8_t *restrict to)
{
  const EnhanceHisteq *histeq = &self->histeq;
  const uint16_t *weights = self->weights + x;
  int place = enhance_histeq_row (histeq, y), first, end;
  alignas (64) Corners corners;

  if (has_one_tile (histeq)) {
    look_up_only_tile (self, from, to, count);
    return;
  }
  for (int column = 0; column < histeq->tiles_x; column++)
    if (cell_span (self, column, x, count, &first, &end))
      look_up_corners (self, column, place >> 8, from, corners, first, end);

  for (int i = 0; i < count; i++) {
    uint16_t right = weights[i], left = (uint16_t) (256 - right);
    uint16_t upper =
        (uint16_t) (corner_of (corners, i, 0) * left + corner_of (corners, i, 1) * right);
    uint16_t lower =
        (uint16_t) (corner_of (corners, i, 2) * left + corner_of (corners, i, 3) * right);

    to[i] = (uint8_t) enhance_histeq_mix_down (upper, lower, place & 255);
  }
}

void
enhance_histeq_map_fine (const EnhanceCpuHisteq *self, int x, int y, int count,
    const uint16_t *restrict from, uint8_t *restrict to)
{
  alignas (64) uint8_t levels[2][ENHANCE_PIECE] = {}, results[2][ENHANCE_PIECE];

  for (int i = 0; i < count; i++) {
    levels[0][i] = (uint8_t) (from[i] >> ENHANCE_FRACTION_BITS);
    levels[1][i] = (uint8_t) ((uint16_t) (from[i] + ENHANCE_FINE - 1) >> ENHANCE_FRACTION_BITS);
  }
  for (int side = 0; side < 2; side++)
    enhance_histeq_map_bytes (self, x, y, count, levels[side], results[side]);
  for (int i = 0; i < count; i++)
    to[i] = (uint8_t) enhance_histeq_mix_levels (results[0][i], results[1][i], from[i]);
}

void
enhance_histeq_map_luma (const EnhanceCpuHisteq *self, int x, int y, int count)
{
  const EnhanceHisteq *histeq = &self->histeq;
  const EnhancePlane *out = &histeq->out.planes[0];
  alignas (64) uint8_t spare[2][ENHANCE_PIECE], results[ENHANCE_PIECE];
  alignas (64) uint16_t samples[ENHANCE_PIECE];
  const uint8_t *from = enhance_histeq_load_bytes (&histeq->in.planes[0], x, y, count, spare[0]);
  uint8_t *to = out->step == 1 ? enhance_plane_at (out, x, y) : results;

  if (histeq->has_fractions) {
    const uint8_t *fractions =
        enhance_histeq_load_bytes (&histeq->fractions.planes[0], x, y, count, spare[1]);

    for (int i = 0; i < count; i++)
      samples[i] = (uint16_t) enhance_histeq_between (enhance_fine (from[i], fractions[i]));
    enhance_histeq_map_fine (self, x, y, count, samples, to);
  } else {
    enhance_histeq_map_bytes (self, x, y, count, from, to);
  }
  if (out->step != 1) {
    for (int i = 0; i < count; i++)
      samples[i] = results[i];
    enhance_row_merge (out, x, y, count, samples);
  }
}

/* Both sides of a cell at one height: for each knot, the left curve and then the right. One load
 * then fetches all that a sample needs. */
static void
blend_cell_down (const EnhanceHisteq *histeq, int column, int place, int16_t *restrict sides)
{
  const int16_t *corners = (const int16_t *) enhance_histeq_deep_quads (histeq, column, place >> 8);

  for (ptrdiff_t i = 0; i < (ptrdiff_t) 2 * ENHANCE_HISTEQ_BINS; i++)
    sides[i] = (int16_t) enhance_blend (corners[2 * i], corners[2 * i + 1], place & 255);
}

void
enhance_histeq_map_deep_luma (const EnhanceCpuHisteq *self, int x, int y, int count)
{
  const EnhanceHisteq *histeq = &self->histeq;
  const EnhanceDeepMap map = enhance_histeq_deep_map (histeq, histeq->scene->state.bins);
  const uint16_t *weights = self->weights + x;
  alignas (64) uint16_t samples[ENHANCE_PIECE], fractions[ENHANCE_PIECE], places[ENHANCE_PIECE];
  alignas (64) int16_t sides[2 * (ENHANCE_HISTEQ_BINS + 1)] = {}, near[ENHANCE_PIECE][4];
  int first, end;

  enhance_row_load (&histeq->in.planes[0], x, y, count, samples);
  if (histeq->has_fractions)
    enhance_row_load (&histeq->fractions.planes[0], x, y, count, fractions);
  enhance_histeq_place (&map, samples, histeq->has_fractions ? fractions : NULL, count, places);
  for (int column = 0; column < histeq->tiles_x; column++) {
    if (!cell_span (self, column, x, count, &first, &end))
      continue;
    blend_cell_down (histeq, column, enhance_histeq_row (histeq, y), sides);
#pragma GCC unroll 8
    for (int i = first; i < end; i++)
      memcpy (near[i], sides + (ptrdiff_t) 2 * (places[i] >> 8), sizeof near[i]);
  }
  for (int i = 0; i < count; i++)
    places[i] = (uint16_t) enhance_blend (enhance_blend (near[i][0], near[i][1], weights[i]),
        enhance_blend (near[i][2], near[i][3], weights[i]), places[i] & 255);
  for (int i = 0; i < count; i++)
    samples[i] = (uint16_t) enhance_deep_result (&map, samples[i], places[i]);
  enhance_row_store (&histeq->out.planes[0], x, y, count, samples);
}
