/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoisesamples.h"
#include "cpu/denoise.h"
#include "cpu/rows.h"

#define PIECE 2048 /* samples of a row that are converted at once */

typedef struct {
  uint16_t low, high;
} Extremes;

EnhanceWindow
enhance_denoise_window (const EnhanceSheet *sheet, EnhanceArea area, float *spare)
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
    const EnhancePicture *picture, int c, EnhanceArea piece, float *restrict to, Extremes *extremes)
{
  uint16_t samples[3][PIECE];

  if (picture->rgb) {
    for (int channel = 0; channel < 3; channel++)
      enhance_row_load (&picture->planes[channel], piece.x, piece.y, piece.width, samples[channel]);
    for (int i = 0; i < piece.width; i++)
      to[i] = enhance_from_rgb (c, samples[0][i], samples[1][i], samples[2][i]);
  } else {
    enhance_row_load (&picture->planes[c], piece.x, piece.y, piece.width, samples[c]);
    for (int i = 0; i < piece.width; i++)
      to[i] = samples[c][i];
  }
  widen_extremes (extremes, samples[c], piece.width);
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

    for (int x = 0; x < plane->width; x += PIECE) {
      EnhanceArea piece = { x, enhance_mirror (row, plane->height),
        enhance_min (plane->width - x, PIECE), 1 };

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
  uint16_t staged[3][PIECE], samples[PIECE];

  for (int c = 0; c < 3; c++) {
    EnhancePlane stage = enhance_stage (frame, c);

    enhance_row_load (&stage, x, y, count, staged[c]);
  }
  ENHANCE_UNROLL
  for (int c = 0; c < 3; c++) {
    const EnhanceNoise *noise = frame->field.components[c].noise;
    int low = (int) noise->low, high = (int) noise->high;

    for (int i = 0; i < count; i++)
      samples[i] = (uint16_t) enhance_to_rgb (
          c, staged[0][i], staged[1][i], staged[2][i], enhance_dither (x + i, y), low, high);
    enhance_row_store (&frame->out.planes[c], x, y, count, samples);
  }
}

void
enhance_denoise_export (const EnhanceDenoiseFrame *frame, int y)
{
  int width = frame->in.planes[0].width;

  for (int x = 0; frame->in.rgb && x < width; x += PIECE)
    export_rgb (frame, x, y, enhance_min (width - x, PIECE));
  if (frame->in.planes[ENHANCE_ALPHA].width)
    enhance_row_copy (&frame->in.planes[ENHANCE_ALPHA], &frame->out.planes[ENHANCE_ALPHA], y);
}
