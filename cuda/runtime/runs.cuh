/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves runs of N neighbouring samples between registers and planes of any packing, with the
 * widest accesses that the packing allows.
 *
 * N is 4, 8 or 16. A run starts inside the plane, at a multiple of N. Past the plane's right edge,
 * a load gives valid samples of no particular value, and a store may write only row padding. */
#pragma once

#include "core/base/picture.h"
#include "cuda/runtime/operation.h"

/* Reads WORDS words from an address aligned to their size, or to 16 bytes if that is less. */
template <int WORDS>
ENHANCE_INLINE void
enhance_words_load (const uint8_t *from, uint32_t (&words)[WORDS])
{
  if constexpr (WORDS % 4 == 0) {
#pragma unroll
    for (int i = 0; i < WORDS / 4; i++)
      ((uint4 *) words)[i] = ((const uint4 *) from)[i];
  } else if constexpr (WORDS == 2) {
    *(uint2 *) words = *(const uint2 *) from;
  } else {
    words[0] = *(const uint32_t *) from;
  }
}

template <int WORDS>
ENHANCE_INLINE void
enhance_words_store (uint8_t *to, const uint32_t (&words)[WORDS])
{
  if constexpr (WORDS % 4 == 0) {
#pragma unroll
    for (int i = 0; i < WORDS / 4; i++)
      ((uint4 *) to)[i] = ((const uint4 *) words)[i];
  } else if constexpr (WORDS == 2) {
    *(uint2 *) to = *(const uint2 *) words;
  } else {
    *(uint32_t *) to = words[0];
  }
}

/* These restate what is known of a plane, which spares a kernel the code for other packings. */
ENHANCE_INLINE EnhancePlane
enhance_known_bytes (EnhancePlane plane)
{
  plane.depth = 8;
  plane.step = plane.step == 1 ? 1 : 2;
  return plane;
}

ENHANCE_INLINE EnhancePlane
enhance_known_deep_luma (EnhancePlane luma)
{
  luma.depth = enhance_max (luma.depth, 9);
  luma.step = 2;
  return luma;
}

/* Whether wide accesses stay inside the row and its padding. */
template <int N>
ENHANCE_INLINE bool
enhance_run_fits (const EnhancePlane *plane, int x)
{
  return N * plane->step <= ENHANCE_CUDA_ROW_ALIGNMENT || x + N <= plane->width;
}

template <int N, int BYTES, int STEP>
ENHANCE_INLINE void
enhance_run_unpack (const EnhancePlane *plane, int x, int y, int (&samples)[N])
{
  /* A component may start part of the way into its pixel. */
  int skipped = STEP == BYTES ? 0 : (int) ((uintptr_t) plane->data % STEP);
  alignas (16) uint32_t words[N * STEP / 4];

  enhance_words_load (enhance_plane_at (plane, x, y) - skipped, words);
#pragma unroll
  for (int i = 0; i < N; i++) {
    int byte = i * STEP % 4 + skipped;

    if constexpr (BYTES == 1)
      samples[i] = (int) __byte_perm (words[i * STEP / 4], 0, 0x4440 + byte);
    else
      samples[i] = enhance_word_to_sample (plane, (uint16_t) (words[i * STEP / 4] >> 8 * byte));
  }
}

template <int N>
ENHANCE_INLINE void
enhance_run_load (const EnhancePlane *plane, int x, int y, int (&samples)[N])
{
  if (plane->step == 1) {
    enhance_run_unpack<N, 1, 1> (plane, x, y, samples);
  } else if (plane->step == 3 || !enhance_run_fits<N> (plane, x)) {
#pragma unroll
    for (int i = 0; i < N; i++)
      samples[i] = enhance_plane_get (plane, enhance_min (x + i, plane->width - 1), y);
  } else if (plane->depth > 8 && plane->step == 2) {
    enhance_run_unpack<N, 2, 2> (plane, x, y, samples);
  } else if (plane->depth > 8) {
    enhance_run_unpack<N, 2, 4> (plane, x, y, samples);
  } else if (plane->step == 2) {
    enhance_run_unpack<N, 1, 2> (plane, x, y, samples);
  } else {
    enhance_run_unpack<N, 1, 4> (plane, x, y, samples);
  }
}

/* Stores samples side by side, in the encoding of @plane. */
template <int N, int BYTES>
ENHANCE_INLINE void
enhance_run_pack (const EnhancePlane *plane, uint8_t *to, const int (&samples)[N])
{
  alignas (16) uint32_t words[N * BYTES / 4];

#pragma unroll
  for (int i = 0; i < N * BYTES / 4; i++)
    if constexpr (BYTES == 1)
      words[i] = __byte_perm (__byte_perm (samples[4 * i], samples[4 * i + 1], 0x40),
          __byte_perm (samples[4 * i + 2], samples[4 * i + 3], 0x40), 0x5410);
    else
      words[i] = __byte_perm (enhance_sample_to_word (plane, samples[2 * i]),
          enhance_sample_to_word (plane, samples[2 * i + 1]), 0x5410);
  enhance_words_store (to, words);
}

/* Writes no byte of another component. */
template <int N>
ENHANCE_INLINE void
enhance_run_store (const EnhancePlane *plane, int x, int y, const int (&samples)[N])
{
  if (plane->step == 1) {
    enhance_run_pack<N, 1> (plane, enhance_plane_at (plane, x, y), samples);
  } else if (plane->step == 2 && plane->depth > 8 && enhance_run_fits<N> (plane, x)) {
    enhance_run_pack<N, 2> (plane, enhance_plane_at (plane, x, y), samples);
  } else {
#pragma unroll
    for (int i = 0; i < N; i++)
      if (x + i < plane->width)
        enhance_plane_set (plane, x + i, y, samples[i]);
  }
}

/* Loads 8-bit samples, four to a word. A run outside the plane gives the plane's first. */
template <int N>
ENHANCE_INLINE void
enhance_run_load_bytes (const EnhancePlane *plane, int x, int y, uint32_t (&words)[N / 4])
{
  int samples[N];

  if (x >= plane->width || y >= plane->height)
    x = y = 0;
  if (plane->step == 1)
    return enhance_words_load (enhance_plane_at (plane, x, y), words);
  enhance_run_load (plane, x, y, samples);
  enhance_run_pack<N, 1> (plane, (uint8_t *) words, samples);
}

template <int N>
ENHANCE_INLINE void
enhance_run_store_bytes (const EnhancePlane *plane, int x, int y, const uint32_t (&words)[N / 4])
{
  if (plane->step == 1)
    return enhance_words_store (enhance_plane_at (plane, x, y), words);
#pragma unroll
  for (int i = 0; i < N; i++)
    if (x + i < plane->width)
      *enhance_plane_at (plane, x + i, y) = words[i / 4] >> i % 4 * 8;
}

/* Stores both chroma components, in whole words where they are interleaved. */
template <int N>
ENHANCE_INLINE void
enhance_run_store_chroma (
    const EnhancePicture *picture, int x, int y, const int (&cb)[N], const int (&cr)[N])
{
  const EnhancePlane *blue = &picture->planes[1], *red = &picture->planes[2];
  int bytes = blue->depth > 8 ? 2 : 1;

  if (blue->step != 2 * bytes || !enhance_run_fits<N> (blue, x)) {
    enhance_run_store (blue, x, y, cb);
    enhance_run_store (red, x, y, cr);
    return;
  }

  bool blue_first = blue->data < red->data;
  uint8_t *to = enhance_plane_at (blue, x, y) - (blue_first ? 0 : bytes);
  int pairs[2 * N];

#pragma unroll
  for (int i = 0; i < N; i++) {
    pairs[2 * i] = blue_first ? cb[i] : cr[i];
    pairs[2 * i + 1] = blue_first ? cr[i] : cb[i];
  }
  if (bytes == 1)
    enhance_run_pack<2 * N, 1> (blue, to, pairs);
  else
    enhance_run_pack<2 * N, 2> (blue, to, pairs);
}

/* Where the first pixel of a run starts, whichever component comes first in it. */
ENHANCE_INLINE uint8_t *
enhance_rgb_pixel_at (const EnhancePicture *picture, int x, int y)
{
  return enhance_plane_at (&picture->planes[0], x, y) - (uintptr_t) picture->planes[0].data % 4;
}

template <int N>
ENHANCE_INLINE void
enhance_run_load_rgb (const EnhancePicture *picture, int x, int y, int (&rgb)[3][N])
{
  const EnhancePlane *planes = picture->planes;

  if (planes[0].step == 4 && enhance_run_fits<N> (&planes[0], x)) {
#pragma unroll
    for (int c = 0; c < 3; c++)
      enhance_run_unpack<N, 1, 4> (&planes[c], x, y, rgb[c]);
  } else if (x + N <= planes[0].width) {
    const uint32_t *words = (const uint32_t *) enhance_rgb_pixel_at (picture, x, y);
    bool red_first = planes[0].data < planes[2].data;

#pragma unroll
    for (int i = 0; i < N; i++) {
      int bytes[3];

#pragma unroll
      for (int c = 0; c < 3; c++)
        bytes[c] = words[(3 * i + c) / 4] >> (3 * i + c) % 4 * 8 & 255;
      rgb[0][i] = red_first ? bytes[0] : bytes[2];
      rgb[1][i] = bytes[1];
      rgb[2][i] = red_first ? bytes[2] : bytes[0];
    }
  } else {
#pragma unroll
    for (int i = 0; i < 3 * N; i++)
      rgb[i % 3][i / 3] =
          *enhance_plane_at (&planes[i % 3], enhance_min (x + i / 3, planes[0].width - 1), y);
  }
}

template <int N>
ENHANCE_INLINE void
enhance_run_pack_24_bits (const EnhancePicture *picture, int x, int y, const int (&rgb)[3][N])
{
  uint32_t *words = (uint32_t *) enhance_rgb_pixel_at (picture, x, y);
  bool red_first = picture->planes[0].data < picture->planes[2].data;

#pragma unroll
  for (int i = 0; i < 3 * N / 4; i++) {
    uint32_t word = 0;

#pragma unroll
    for (int byte = 4 * i; byte < 4 * i + 4; byte++)
      word |= (red_first ? rgb[byte % 3][byte / 3] : rgb[2 - byte % 3][byte / 3]) << byte % 4 * 8;
    words[i] = word;
  }
}

/* Stores red, green and blue, with the alpha of @in if there is any, in whole pixels. */
template <int N>
ENHANCE_INLINE void
enhance_run_store_rgb (
    const EnhancePicture *in, const EnhancePicture *out, int x, int y, const int (&rgb)[3][N])
{
  const EnhancePlane *planes = out->planes;
  int alpha[N];

  if (planes[0].step == 3 && x + N <= planes[0].width) {
    enhance_run_pack_24_bits (out, x, y, rgb);
    return;
  }
  if (planes[0].step == 4)
    enhance_run_load (&in->planes[ENHANCE_ALPHA], x, y, alpha);
  if (planes[0].step == 3 || !enhance_run_fits<N> (&planes[0], x)) {
#pragma unroll
    for (int c = 0; c < 3; c++)
      enhance_run_store (&planes[c], x, y, rgb[c]);
    if (planes[0].step == 4)
      enhance_run_store (&planes[ENHANCE_ALPHA], x, y, alpha);
    return;
  }

  /* Byte b of a pixel comes from the component in nibble b. */
  uint32_t order = 0;
  alignas (16) uint32_t pixels[N];

#pragma unroll
  for (int c = 0; c < 4; c++)
    order |= c << 4 * ((uintptr_t) planes[c].data % 4);
#pragma unroll
  for (int i = 0; i < N; i++)
    pixels[i] =
        __byte_perm (rgb[0][i] | rgb[1][i] << 8 | rgb[2][i] << 16 | alpha[i] << 24, 0, order);
  enhance_words_store (enhance_rgb_pixel_at (out, x, y), pixels);
}
