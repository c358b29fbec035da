/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/runtime/rows.h"

#include <string.h>

typedef uint32_t __attribute__ ((aligned (1), may_alias)) DoubleWord;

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
  enhance_row_prefetch_next (plane, x, y, count);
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
enhance_row_merge (const EnhancePlane *plane, int x, int y, int count, const uint16_t *samples)
{
  EnhanceWord *words = (EnhanceWord *) enhance_plane_at (plane, x, y);
  DoubleWord *doubles = (DoubleWord *) words;
  uint32_t others = plane->depth > 8 ? ~0xffffu : ~0xffu;
  int shift = plane->shift, done = 0;

  /* The bytes after the last sample may lie beyond the row. */
  if (plane->step == 2 && plane->depth == 8)
    for (; done < count - 1; done++)
      words[done] = (uint16_t) ((words[done] & 0xff00) | samples[done]);
  else if (plane->step == 4 && !plane->swapped)
    for (; done < count - 1; done++)
      doubles[done] = (doubles[done] & others) | (uint32_t) samples[done] << shift;
  enhance_row_store (plane, x + done, y, count - done, samples + done);
}

/* Returns the first byte of pixel (@x, @y), and the channel of each of its bytes in @channels. */
ENHANCE_INLINE uint8_t *
find_channels (const EnhancePlane *planes, ptrdiff_t step, int x, int y, EnhanceRgbPiece rgb,
    uint8_t *channels[4])
{
  const EnhancePlane *first = planes;

  for (int c = 1; c < step; c++)
    first = planes[c].data < first->data ? &planes[c] : first;
  for (int c = 0; c < step; c++)
    channels[planes[c].data - first->data] = rgb[c];
  return enhance_plane_at (first, x, y);
}

ENHANCE_INLINE void
load_pixels (
    const EnhancePlane *planes, ptrdiff_t step, int x, int y, int count, EnhanceRgbPiece rgb)
{
  uint8_t *channels[4];
  const uint8_t *from = find_channels (planes, step, x, y, rgb, channels);

#pragma GCC ivdep
  for (int i = 0; i < count; i++)
    for (int c = 0; c < step; c++)
      channels[c][i] = from[i * step + c];
}

void
enhance_row_load_rgb (const EnhancePicture *picture, int x, int y, int count, EnhanceRgbPiece rgb)
{
  if (picture->planes[0].step == 3)
    load_pixels (picture->planes, 3, x, y, count, rgb);
  else
    load_pixels (picture->planes, 4, x, y, count, rgb);
  enhance_row_prefetch_next (&picture->planes[0], x, y, count);
}

ENHANCE_INLINE void
store_pixels (
    const EnhancePlane *planes, ptrdiff_t step, int x, int y, int count, EnhanceRgbPiece rgb)
{
  uint8_t *channels[4], *to = find_channels (planes, step, x, y, rgb, channels);

#pragma GCC ivdep
  for (int i = 0; i < count; i++)
    for (int c = 0; c < step; c++)
      to[i * step + c] = channels[c][i];
}

void
enhance_row_store_rgb (const EnhancePicture *picture, int x, int y, int count, EnhanceRgbPiece rgb)
{
  if (picture->planes[0].step == 3)
    store_pixels (picture->planes, 3, x, y, count, rgb);
  else
    store_pixels (picture->planes, 4, x, y, count, rgb);
}

void
enhance_row_copy (const EnhancePlane *from, const EnhancePlane *to, int y)
{
  memcpy (enhance_plane_at (to, 0, y), enhance_plane_at (from, 0, y), (size_t) from->width);
}
