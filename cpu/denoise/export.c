/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/export.h"
#include "cpu/denoise/passes.h"
#include "cpu/runtime/rows.h"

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
    const EnhanceDecision *decision = frame->components[c].decision;
    int low = (int) decision->low, high = (int) decision->high;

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
