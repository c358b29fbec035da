/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/rows.h"

#include <string.h>

/* Each loop is inlined once per common step, since only a constant step vectorises. */

ENHANCE_INLINE void
load_bytes (const uint8_t *restrict from, ptrdiff_t step, int count, uint16_t *restrict samples)
{
  for (int i = 0; i < count; i++)
    samples[i] = from[i * step];
}

ENHANCE_INLINE void
load_words (EnhancePlane plane, const uint8_t *restrict from, ptrdiff_t step, int count,
    uint16_t *restrict samples)
{
  uint16_t max = (uint16_t) enhance_plane_max (&plane);

  for (int i = 0; i < count; i++)
    samples[i] = *(const EnhanceWord *) (from + i * step);
  if (plane.swapped)
    for (int i = 0; i < count; i++)
      samples[i] = enhance_swap_bytes (samples[i]);
  if (plane.depth < 16)
    for (int i = 0; i < count; i++) {
      uint16_t sample = (uint16_t) (samples[i] >> (plane.shift & 15));

      samples[i] = sample < max ? sample : max;
    }
}

void
enhance_row_load (const EnhancePlane *plane, int x, int y, int count, uint16_t *samples)
{
  const uint8_t *from = enhance_plane_at (plane, x, y);

  if (plane->depth > 8 && plane->step == 2)
    load_words (*plane, from, 2, count, samples);
  else if (plane->depth > 8)
    load_words (*plane, from, 4, count, samples);
  else if (plane->step == 1)
    load_bytes (from, 1, count, samples);
  else if (plane->step == 2)
    load_bytes (from, 2, count, samples);
  else if (plane->step == 3)
    load_bytes (from, 3, count, samples);
  else
    load_bytes (from, 4, count, samples);
}

ENHANCE_INLINE void
store_bytes (uint8_t *restrict to, ptrdiff_t step, int count, const uint16_t *restrict samples)
{
#pragma GCC unroll 4
  for (int i = 0; i < count; i++)
    to[i * step] = (uint8_t) samples[i];
}

ENHANCE_INLINE void
store_words (EnhancePlane plane, uint8_t *restrict to, ptrdiff_t step, int count,
    const uint16_t *restrict samples)
{
  for (int i = 0; i < count; i++)
    *(EnhanceWord *) (to + i * step) = enhance_sample_to_word (&plane, samples[i]);
}

void
enhance_row_store (const EnhancePlane *plane, int x, int y, int count, const uint16_t *samples)
{
  uint8_t *to = enhance_plane_at (plane, x, y);

  if (plane->depth > 8 && plane->step == 2)
    store_words (*plane, to, 2, count, samples);
  else if (plane->depth > 8)
    store_words (*plane, to, 4, count, samples);
  else if (plane->step == 1)
    store_bytes (to, 1, count, samples);
  else
    store_bytes (to, plane->step, count, samples);
}

void
enhance_row_copy (const EnhancePlane *from, const EnhancePlane *to, int y)
{
  const uint8_t *source = enhance_plane_at (from, 0, y);
  uint8_t *target = enhance_plane_at (to, 0, y);
  ptrdiff_t step = from->step, end = from->width * step;

  if (step == 1)
    memcpy (target, source, (size_t) end);
  else
    for (ptrdiff_t i = 0; i < end; i += step)
      target[i] = source[i];
}
