/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser's passes on the CPU. Each call does one piece that no other of its pass touches. */
#pragma once

#include "core/denoise.h"
#include "cpu/operation.h"

#include <string.h>

#define enhance_denoise_window ENHANCE_CPU_SYMBOL (enhance_denoise_window)
#define enhance_denoise_halve ENHANCE_CPU_SYMBOL (enhance_denoise_halve)
#define enhance_denoise_import ENHANCE_CPU_SYMBOL (enhance_denoise_import)
#define enhance_denoise_export ENHANCE_CPU_SYMBOL (enhance_denoise_export)
#define enhance_denoise_search ENHANCE_CPU_SYMBOL (enhance_denoise_search)
#define enhance_denoise_vote ENHANCE_CPU_SYMBOL (enhance_denoise_vote)
#define enhance_denoise_predict ENHANCE_CPU_SYMBOL (enhance_denoise_predict)
#define enhance_denoise_blend ENHANCE_CPU_SYMBOL (enhance_denoise_blend)
#define enhance_denoise_shrink ENHANCE_CPU_SYMBOL (enhance_denoise_shrink)

/* The spatial pass works on tiles whose rows in flight fit the first-level cache. */
#define ENHANCE_TILE_WIDTH 240
#define ENHANCE_TILE_HEIGHT 128
#define ENHANCE_TILE_STRIDE (ENHANCE_TILE_WIDTH + 48)

#define ENHANCE_LINE 16 /* floats in a cache line */
#define ENHANCE_AHEAD (4 * ENHANCE_LINE)

typedef struct {
  const float *data;
  ptrdiff_t stride;
} EnhanceWindow;

/* Copies @area to @spare, repeating the sheet's edges. */
EnhanceWindow enhance_denoise_window (const EnhanceSheet *sheet, EnhanceRect area, float *spare);

/* @area where it lies, if that is inside the sheet. */
ENHANCE_INLINE EnhanceWindow
enhance_window (const EnhanceSheet *sheet, EnhanceRect area, float *spare)
{
  if (area.x < 0 || area.y < 0 || area.x + area.width > sheet->width ||
      area.y + area.height > sheet->height)
    return enhance_denoise_window (sheet, area, spare);
  return (EnhanceWindow) { enhance_sheet_row (sheet, area.y) + area.x, sheet->stride };
}

/* Blocks and tiles read more rows at once than a processor's own prefetcher follows. This asks for
 * the cache line at (@x, @y) and those below it, as far as they are in the sheet. */
ENHANCE_INLINE void
enhance_prefetch_column (const EnhanceSheet *sheet, int x, int y, int rows)
{
  x = enhance_clamp (x, 0, sheet->width - 1);
  for (int row = enhance_max (y, 0); row < enhance_min (y + rows, sheet->height); row++)
    __builtin_prefetch (enhance_sheet_row (sheet, row) + x, 0, 2);
}

/* Makes row @y of @half. */
void enhance_denoise_halve (const EnhanceSheet *whole, const EnhanceSheet *half, int y);

/* These take a row of blocks. */
void enhance_denoise_import (const EnhanceDenoiseFrame *frame, int c, int y);
void enhance_denoise_vote (const EnhanceField *field, int y);
void enhance_denoise_predict (const EnhanceField *field, int c, int y);
void enhance_denoise_blend (const EnhanceDenoiseFrame *frame, int c, int y);

/* A row of targets. */
void enhance_denoise_search (const EnhanceDenoiseFrame *frame, int scale, int y);

/* A tile of @level, counted from 0; level 0 does level 1 as well, in @scratch, which holds
 * ENHANCE_TILE_HEIGHT + 1 rows of ENHANCE_TILE_STRIDE. */
void enhance_denoise_shrink (
    const EnhanceDenoiseFrame *frame, int c, int level, EnhanceRect tile, float *scratch);

/* What the spatial pass leaves undone of the picture's row @y: RGB, and alpha. */
void enhance_denoise_export (const EnhanceDenoiseFrame *frame, int y);
