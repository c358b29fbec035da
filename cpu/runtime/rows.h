/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves pieces of rows between planes of any packing and plain arrays of samples. */
#pragma once

#include "core/base/picture.h"
#include "cpu/runtime/operation.h"

#define enhance_row_load ENHANCE_CPU_SYMBOL (enhance_row_load)
#define enhance_row_store ENHANCE_CPU_SYMBOL (enhance_row_store)
#define enhance_row_merge ENHANCE_CPU_SYMBOL (enhance_row_merge)
#define enhance_row_load_rgb ENHANCE_CPU_SYMBOL (enhance_row_load_rgb)
#define enhance_row_store_rgb ENHANCE_CPU_SYMBOL (enhance_row_store_rgb)
#define enhance_row_copy ENHANCE_CPU_SYMBOL (enhance_row_copy)

/* Samples to handle at a time, so that every intermediate stays in the first-level cache. */
#define ENHANCE_PIECE 2048

/* Red, green, blue, and the fourth byte if there is one. */
typedef uint8_t EnhanceRgbPiece[4][ENHANCE_PIECE];

/* A processor's own prefetcher rests while a piece is worked on. This asks for the piece below. */
ENHANCE_INLINE void
enhance_row_prefetch_next (const EnhancePlane *plane, int x, int y, int count)
{
  const uint8_t *next = enhance_plane_at (plane, x, enhance_min (y + 1, plane->height - 1));

  for (int i = 0; i < count * plane->step; i += 64)
    __builtin_prefetch (next + i, 0, 2);
}

void enhance_row_load (const EnhancePlane *plane, int x, int y, int count, uint16_t *samples);

/* Writes no byte of another component, so threads may store the components of one row at once. */
void enhance_row_store (
    const EnhancePlane *plane, int x, int y, int count, const uint16_t *samples);

/* Faster, for a thread that has the row to itself: it writes the bytes between samples back. */
void enhance_row_merge (
    const EnhancePlane *plane, int x, int y, int count, const uint16_t *samples);

void enhance_row_load_rgb (
    const EnhancePicture *picture, int x, int y, int count, EnhanceRgbPiece rgb);
void enhance_row_store_rgb (
    const EnhancePicture *picture, int x, int y, int count, EnhanceRgbPiece rgb);

/* Row @y of an 8-bit plane that is not interleaved, such as the alpha of YUV. */
void enhance_row_copy (const EnhancePlane *from, const EnhancePlane *to, int y);
