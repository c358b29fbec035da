/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pictures as kernels see them: one plane per component, whatever the format's packing. */
#pragma once

#include "core/base/portable.h"

#define ENHANCE_MAX_SIDE 16384
#define ENHANCE_ALPHA 3 /* index into EnhancePicture.planes */

typedef struct {
  int x, y, width, height;
} EnhanceRect;

typedef struct {
  uint8_t *data; /* the first sample; a device address on the CUDA back end */
  int stride;    /* bytes from row to row */
  int step;      /* bytes from sample to sample */
  int width, height;
  int depth;    /* bits per sample; more than 8 lie in a 16-bit word */
  int shift;    /* unused bits below the sample */
  bool swapped; /* the word is big-endian */
} EnhancePlane;

typedef enum {
  ENHANCE_TRANSFER_SDR,
  ENHANCE_TRANSFER_PQ,
  ENHANCE_TRANSFER_HLG,
} EnhanceTransfer;

typedef struct {
  /* Y, Cb, Cr or R, G, B, then alpha. A component that the format lacks has width 0. The padding
   * byte of RGBx and its kin counts as alpha. */
  EnhancePlane planes[4];
  int colours;      /* 1 or 3 */
  int sub_x, sub_y; /* log2 of the chroma subsampling */
  bool rgb;
  bool has_alpha; /* and not just a padding byte */
  bool full_range;
  bool interlaced; /* even and odd rows of every plane are two fields */
  float kr, kb;    /* luma weights of red and blue; BT.709 for RGB */
  EnhanceTransfer transfer;
  bool bt2020; /* the primaries */
} EnhancePicture;

ENHANCE_INLINE int
enhance_plane_max (const EnhancePlane *plane)
{
  return (1 << plane->depth) - 1;
}

ENHANCE_INLINE uint8_t *
enhance_plane_at (const EnhancePlane *plane, int x, int y)
{
  return plane->data + (ptrdiff_t) y * plane->stride + (ptrdiff_t) x * plane->step;
}

ENHANCE_INLINE uint16_t
enhance_swap_bytes (uint16_t word)
{
  return (uint16_t) (word << 8 | word >> 8);
}

/* Stray bits above the depth saturate, so a sample is always safe as an index. */
ENHANCE_INLINE int
enhance_word_to_sample (const EnhancePlane *plane, uint16_t word)
{
  return enhance_min ((plane->swapped ? enhance_swap_bytes (word) : word) >> plane->shift,
      enhance_plane_max (plane));
}

ENHANCE_INLINE uint16_t
enhance_sample_to_word (const EnhancePlane *plane, int sample)
{
  uint16_t word = (uint16_t) (sample << plane->shift);

  return plane->swapped ? enhance_swap_bytes (word) : word;
}

/* Host buffers may put a word at an odd address; device frames never do. */
#ifdef __CUDACC__
typedef uint16_t EnhanceWord;
#else
typedef uint16_t __attribute__ ((aligned (1), may_alias)) EnhanceWord;
#endif

/* One sample at a time. Inner loops use cpu/runtime/rows.h or cuda/runtime/runs.cuh. */
ENHANCE_INLINE int
enhance_plane_get (const EnhancePlane *plane, int x, int y)
{
  const uint8_t *at = enhance_plane_at (plane, x, y);

  return plane->depth > 8 ? enhance_word_to_sample (plane, *(const EnhanceWord *) at) : *at;
}

ENHANCE_INLINE void
enhance_plane_set (const EnhancePlane *plane, int x, int y, int sample)
{
  uint8_t *at = enhance_plane_at (plane, x, y);

  if (plane->depth > 8)
    *(EnhanceWord *) at = enhance_sample_to_word (plane, sample);
  else
    *at = (uint8_t) sample;
}

/* Such a picture may hold fewer bits than its words, at either end of them. */
ENHANCE_INLINE bool
enhance_picture_is_deep_grey (const EnhancePicture *picture)
{
  return picture->colours == 1 && picture->full_range && picture->planes[0].depth > 8;
}

/* The sample value of black, in luma and in R, G and B. */
ENHANCE_INLINE int
enhance_picture_black (const EnhancePicture *picture)
{
  return picture->full_range ? 0 : 16 << (picture->planes[0].depth - 8);
}

ENHANCE_INLINE int
enhance_picture_white (const EnhancePicture *picture)
{
  const EnhancePlane *luma = &picture->planes[0];

  return picture->full_range ? enhance_plane_max (luma) : 235 << (luma->depth - 8);
}

/* Sample values per 8-bit level, the unit of every property. */
ENHANCE_INLINE float
enhance_picture_level (const EnhancePicture *picture)
{
  const EnhancePlane *luma = &picture->planes[0];

  return picture->full_range ? (float) enhance_plane_max (luma) / 255.0f
                             : (float) (1 << (luma->depth - 8));
}

/* Where @value lies from black (0) to white (1). */
ENHANCE_INLINE float
enhance_picture_share (const EnhancePicture *picture, float value)
{
  float black = (float) enhance_picture_black (picture);

  return enhance_divide (value - black, (float) enhance_picture_white (picture) - black);
}

/* The chroma row that luma row @y belongs to. */
ENHANCE_INLINE int
enhance_chroma_row (const EnhancePicture *picture, int y)
{
  int row = picture->interlaced && picture->sub_y ? y / 4 * 2 + y % 2 : y >> picture->sub_y;

  return enhance_min (row, picture->planes[1].height - 1);
}

/* The two luma rows that chroma row @y belongs to. They are the same if there is only one. */
ENHANCE_INLINE void
enhance_luma_rows (const EnhancePicture *picture, int y, int rows[2])
{
  int apart = picture->sub_y * (picture->interlaced ? 2 : 1);

  rows[0] = apart == 2 ? 2 * y - y % 2 : y << picture->sub_y;
  rows[1] = rows[0] + apart < picture->planes[0].height ? rows[0] + apart : rows[0];
}
