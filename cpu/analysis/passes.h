/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The analysis on the CPU, and the ways in which it reads sheets. */
#pragma once

#include "core/analysis/noise.h"
#include "cpu/runtime/operation.h"

#include <string.h>

#define enhance_sheet_copy_window ENHANCE_CPU_SYMBOL (enhance_sheet_copy_window)
#define enhance_sheet_halve ENHANCE_CPU_SYMBOL (enhance_sheet_halve)
#define enhance_pyramids_build ENHANCE_CPU_SYMBOL (enhance_pyramids_build)
#define enhance_motion_search ENHANCE_CPU_SYMBOL (enhance_motion_search)
#define enhance_motion_vote ENHANCE_CPU_SYMBOL (enhance_motion_vote)
#define enhance_noise_measure ENHANCE_CPU_SYMBOL (enhance_noise_measure)

#define ENHANCE_LINE 16 /* floats in a cache line */
#define ENHANCE_AHEAD (4 * ENHANCE_LINE)

typedef struct {
  const float *data;
  ptrdiff_t stride;
} EnhanceWindow;

/* Copies @area to @spare, repeating the sheet's edges. */
EnhanceWindow enhance_sheet_copy_window (const EnhanceSheet *sheet, EnhanceRect area, float *spare);

/* @area where it lies, if that is inside the sheet. */
ENHANCE_INLINE EnhanceWindow
enhance_window (const EnhanceSheet *sheet, EnhanceRect area, float *spare)
{
  if (area.x < 0 || area.y < 0 || area.x + area.width > sheet->width ||
      area.y + area.height > sheet->height)
    return enhance_sheet_copy_window (sheet, area, spare);
  return (EnhanceWindow) { enhance_sheet_row (sheet, area.y) + area.x, sheet->stride };
}

/* Macroblocks and tiles read more rows at once than a processor's own prefetcher follows. This asks
 * for the cache line at (@x, @y) and those below it, as far as they are in the sheet. */
ENHANCE_INLINE void
enhance_prefetch_column (const EnhanceSheet *sheet, int x, int y, int rows)
{
  x = enhance_clamp (x, 0, sheet->width - 1);
  for (int row = enhance_max (y, 0); row < enhance_min (y + rows, sheet->height); row++)
    __builtin_prefetch (enhance_sheet_row (sheet, row) + x, 0, 2);
}

/* Makes row @y of @half. */
void enhance_sheet_halve (const EnhanceSheet *whole, const EnhanceSheet *half, int y);

/* All threads of a parallel region call these, which end with a barrier. */
void enhance_pyramids_build (const EnhancePyramids *pyramids);
void enhance_motion_search (const EnhanceMotion *motion, int scale);
void enhance_motion_vote (const EnhanceMotion *motion);
void enhance_noise_measure (const EnhanceNoiseMeter *meter);
