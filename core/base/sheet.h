/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A sheet is one component as rows of floats, each starting on a multiple of 16 bytes. */
#pragma once

#include "core/base/arena.h"

typedef struct {
  float *data;
  int width, height, stride;
} EnhanceSheet;

static inline EnhanceSheet
enhance_sheet_take (EnhanceArena *arena, int width, int height)
{
  int stride = (width + 3) & ~3;

  return (EnhanceSheet) { (float *) enhance_arena_take (
                              arena, (size_t) stride * height, sizeof (float)),
    width, height, stride };
}

/* A sheet of the same size as @like. */
static inline EnhanceSheet
enhance_sheet_over (void *memory, const EnhanceSheet *like)
{
  return (EnhanceSheet) { (float *) memory, like->width, like->height, like->stride };
}

ENHANCE_INLINE float *
enhance_sheet_row (const EnhanceSheet *sheet, int y)
{
  return sheet->data + (ptrdiff_t) y * sheet->stride;
}
