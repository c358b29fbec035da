/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoisesamples.h"
#include "cpu/denoise.h"
#include "cpu/rows.h"

typedef struct {
  uint16_t low, high;
} Extremes;

EnhanceWindow
enhance_denoise_window (const EnhanceSheet *sheet, EnhanceRect area, float *spare)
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
enhance_denoise_halve (const EnhanceSheet *whole, const EnhanceSheet *half, int y)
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

void
enhance_denoise_import (const EnhanceDenoiseFrame *frame, int c, int y)
{
  const EnhanceComponent *component = &frame->field.components[c];
  const EnhancePlane *plane = &frame->in.planes[c];
  int rows = ENHANCE_BLOCK >> component->sub_y;
  Extremes extremes = { UINT16_MAX, 0 };

  if (plane->height == 0)
    return;
  for (int row = y * rows; row < (y + 1) * rows; row++) {
    float *to = enhance_sheet_row (&component->now[0], row);

    for (int x = 0; x < plane->width; x += ENHANCE_PIECE) {
      EnhanceRect piece = { x, enhance_mirror (row, plane->height),
        enhance_min (plane->width - x, ENHANCE_PIECE), 1 };

      import_piece (&frame->in, c, piece, to + x, &extremes);
    }
    for (int x = plane->width; x < component->now[0].width; x++)
      to[x] = to[enhance_mirror (x, plane->width)];

    /* With a past, chroma's smaller sheets are first needed after the blend. */
    int scales = c == 0 ? ENHANCE_SCALES : frame->has_past ? 1 : ENHANCE_SCALES - 1;

    for (int scale = 1; scale < scales && (row + 1) % (1 << scale) == 0; scale++)
      enhance_denoise_halve (&component->now[scale - 1], &component->now[scale], row >> scale);
  }
  raise_to (&component->noise->darkness, enhance_plane_max (plane) - extremes.low);
  raise_to (&component->noise->peak, extremes.high);
}

static void
export_rgb (const EnhanceDenoiseFrame *frame, int x, int y, int count)
{
  const uint16_t *staged[3];
  alignas (64) EnhanceRgbPiece rgb, fractions;

  for (int c = 0; c < 3; c++) {
    EnhancePlane stage = enhance_stage (frame, c);

    staged[c] = (const uint16_t *) enhance_plane_at (&stage, x, y);
  }
  if (frame->in.planes[ENHANCE_ALPHA].width)
    enhance_row_load_rgb (&frame->in, x, y, count, rgb);
  ENHANCE_UNROLL
  for (int c = 0; c < 3; c++) {
    const EnhanceNoise *noise = frame->field.components[c].noise;
    int low = (int) noise->low, high = (int) noise->high;

    for (int i = 0; i < count; i++) {
      int steps = enhance_to_rgb (c, staged[0][i], staged[1][i], staged[2][i], low, high);
      int sample = enhance_steps_sample (steps, enhance_dither (x + i, y));

      rgb[c][i] = (uint8_t) sample;
      fractions[c][i] = (uint8_t) enhance_steps_fraction (steps, sample);
    }
  }
  enhance_row_store_rgb (&frame->out, x, y, count, rgb);
  if (frame->fractions.colours) {
    memset (fractions[ENHANCE_ALPHA], 0, (size_t) count);
    enhance_row_store_rgb (&frame->fractions, x, y, count, fractions);
  }
}

void
enhance_denoise_export (const EnhanceDenoiseFrame *frame, int y)
{
  int width = frame->in.planes[0].width;

  if (frame->in.rgb)
    for (int x = 0; x < width; x += ENHANCE_PIECE)
      export_rgb (frame, x, y, enhance_min (width - x, ENHANCE_PIECE));
  else
    enhance_row_copy (&frame->in.planes[ENHANCE_ALPHA], &frame->out.planes[ENHANCE_ALPHA], y);
}
