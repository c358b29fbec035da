/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A picture as floats, and at half, quarter and eighth size. RGB becomes Y, Co and Cg. */
#pragma once

#include "core/analysis/haar.h"
#include "core/base/picture.h"
#include "core/base/sheet.h"

#define ENHANCE_SCALES 4
#define ENHANCE_MACROBLOCK 16 /* luma samples along the side of what has one motion vector */

/* One component, mirrored out to whole macroblocks. Only luma has the last scale. */
typedef struct {
  EnhanceSheet scales[ENHANCE_SCALES];
  int sub_x, sub_y;
} EnhancePyramid;

/* How far a component's samples reach from either end. Whoever reads these sets them back to 0. */
typedef struct {
  int darkness, peak;
} EnhanceExtremes;

/* The stage's input and result. All pointers are to the back end's memory. */
typedef struct {
  EnhancePicture picture; /* a progressive frame, or one field */
  bool halves_chroma;     /* otherwise chroma gets only its full size */
  EnhancePyramid components[3];
  EnhanceExtremes *extremes; /* per component */
} EnhancePyramids;

/* The first so many @scales of @picture's component @c. */
EnhancePyramid enhance_pyramid_take (
    EnhanceArena *arena, const EnhancePicture *picture, int c, int scales);
EnhancePyramids enhance_pyramids_open (EnhanceArena *arena, const EnhancePicture *picture);

/* Co and Cg are raised by 128, so that no component is negative. */
ENHANCE_INLINE float
enhance_from_rgb (int c, int red, int green, int blue)
{
  int quarters = c == 0 ? red + 2 * green + blue
      : c == 1          ? 2 * (red - blue) + 512
                        : 2 * green - red - blue + 512;

  return 0.25f * (float) quarters;
}

/* The luma over cell (@x, @y) of @component. */
ENHANCE_INLINE float
enhance_cell_brightness (const EnhancePyramid *luma, const EnhancePyramid *component, int x, int y)
{
  if (component == luma)
    return enhance_sheet_row (&luma->scales[2], y)[x];
  return enhance_sheet_row (
      &luma->scales[3], y << component->sub_y >> 1)[x << component->sub_x >> 1];
}
