/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/analysis/passes.h"
#include "cpu/runtime/rows.h"

typedef struct {
  uint16_t low, high;
} Extremes;

EnhanceWindow
enhance_sheet_copy_window (const EnhanceSheet *sheet, EnhanceRect area, float *spare)
{
  int before = enhance_clamp (-area.x, 0, area.width);
  int end = enhance_clamp (sheet->width - area.x, 0, area.width);

  for (int y = 0; y < area.height; y++) {
    const float *from = enhance_sheet_row (sheet, enhance_clamp (area.y + y, 0, sheet->height - 1));
    float *to = spare + (ptrdiff_t) y * area.width;

    for (int x = 0; x < before; x++)
      to[x] = from[0];
    if (end > before)
      memcpy (to + before, from + area.x + before, (size_t) (end - before) * sizeof (float));
    for (int x = end; x < area.width; x++)
      to[x] = from[sheet->width - 1];
  }
  return (EnhanceWindow){ spare, area.width };
}

void
enhance_sheet_halve (const EnhanceSheet *whole, const EnhanceSheet *half, int y)
{
  const float *top = enhance_sheet_row (whole, 2 * y), *bottom = top + whole->stride;
  float *restrict to = enhance_sheet_row (half, y);

#pragma omp simd
  for (ptrdiff_t x = 0; x < half->width; x++)
    to[x] = enhance_halve (top[2 * x], top[2 * x + 1], bottom[2 * x], bottom[2 * x + 1]);
}

static void
widen_extremes (Extremes *extremes, const uint16_t *samples, int count)
{
  uint16_t low = extremes->low, high = extremes->high;

  for (int i = 0; i < count; i++) {
    low = samples[i] < low ? samples[i] : low;
    high = samples[i] > high ? samples[i] : high;
  }
  *extremes = (Extremes){ low, high };
}

static void
import_piece (
    const EnhancePicture *picture, int c, EnhanceRect piece, float *restrict to, Extremes *extremes)
{
  alignas (64) uint16_t samples[ENHANCE_PIECE];

  if (picture->rgb) {
    alignas (64) EnhanceRgbPiece rgb;

    enhance_row_load_rgb (picture, piece.x, piece.y, piece.width, rgb);
    for (int i = 0; i < piece.width; i++) {
      samples[i] = rgb[c][i];
      to[i] = enhance_from_rgb (c, rgb[0][i], rgb[1][i], rgb[2][i]);
    }
  } else {
    enhance_row_load (&picture->planes[c], piece.x, piece.y, piece.width, samples);
    for (int i = 0; i < piece.width; i++)
      to[i] = samples[i];
  }
  widen_extremes (extremes, samples, piece.width);
}

static void
raise_to (int *shared, int value)
{
  int seen = __atomic_load_n (shared, __ATOMIC_RELAXED);

  while (seen < value &&
      !__atomic_compare_exchange_n (shared, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
}

static void
import_macroblocks (const EnhancePyramids *pyramids, int c, int y)
{
  const EnhancePyramid *component = &pyramids->components[c];
  const EnhancePlane *plane = &pyramids->picture.planes[c];
  int rows = ENHANCE_MACROBLOCK >> component->sub_y;
  Extremes extremes = { UINT16_MAX, 0 };

  if (plane->height == 0)
    return;
  for (int row = y * rows; row < (y + 1) * rows; row++) {
    float *to = enhance_sheet_row (&component->scales[0], row);

    for (int x = 0; x < plane->width; x += ENHANCE_PIECE) {
      EnhanceRect piece = { x, enhance_mirror (row, plane->height),
        enhance_min (plane->width - x, ENHANCE_PIECE), 1 };

      import_piece (&pyramids->picture, c, piece, to + x, &extremes);
    }
    for (int x = plane->width; x < component->scales[0].width; x++)
      to[x] = to[enhance_mirror (x, plane->width)];

    int scales = c == 0 ? ENHANCE_SCALES : pyramids->halves_chroma ? ENHANCE_SCALES - 1 : 1;

    for (int scale = 1; scale < scales && (row + 1) % (1 << scale) == 0; scale++)
      enhance_sheet_halve (&component->scales[scale - 1], &component->scales[scale], row >> scale);
  }
  raise_to (&pyramids->extremes[c].darkness, enhance_plane_max (plane) - extremes.low);
  raise_to (&pyramids->extremes[c].peak, extremes.high);
}

void
enhance_pyramids_build (const EnhancePyramids *pyramids)
{
#pragma omp for schedule(dynamic)
  for (int y = 0; y < pyramids->components[0].scales[0].height / ENHANCE_MACROBLOCK; y++)
    for (int c = 0; c < pyramids->picture.colours; c++)
      import_macroblocks (pyramids, c, y);
}
