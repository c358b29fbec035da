/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Haar's transform of 2x2 samples, and the energies of a cell's bands. */
#pragma once

#include "core/base/portable.h"

#define ENHANCE_CELL 4 /* samples along the side of a cell */

/* The bands in which noise is measured. "Edge" stands for both the horizontal and the vertical. */
enum {
  ENHANCE_EDGE_1,
  ENHANCE_DIAGONAL_1,
  ENHANCE_EDGE_2,
  ENHANCE_DIAGONAL_2,
  ENHANCE_LEVEL_3,
  ENHANCE_BANDS
};

/* The Haar transform of four samples, unscaled. */
typedef struct {
  float sum, across, down, diagonal;
} EnhanceHaar;

ENHANCE_INLINE EnhanceHaar
enhance_haar (float top_left, float top_right, float bottom_left, float bottom_right)
{
  float top = top_left + top_right, bottom = bottom_left + bottom_right;
  float top_step = top_left - top_right, bottom_step = bottom_left - bottom_right;

  return (
      EnhanceHaar) { top + bottom, top_step + bottom_step, top - bottom, top_step - bottom_step };
}

/* One sample of the next scale. */
ENHANCE_INLINE float
enhance_halve (float top_left, float top_right, float bottom_left, float bottom_right)
{
  return 0.25f * enhance_haar (top_left, top_right, bottom_left, bottom_right).sum;
}

/* A cell's mean, and the mean energy of its orthonormal Haar coefficients in each band. */
typedef struct {
  float bands[ENHANCE_LEVEL_3];
  float mean;
} EnhanceSpectrum;

ENHANCE_INLINE EnhanceHaar
enhance_haar_at (const float *at, ptrdiff_t stride)
{
  return enhance_haar (at[0], at[1], at[stride], at[stride + 1]);
}

ENHANCE_INLINE float
enhance_edge_energy (EnhanceHaar haar)
{
  return haar.across * haar.across + haar.down * haar.down;
}

ENHANCE_INLINE EnhanceSpectrum
enhance_cell_spectrum (const float *cell, ptrdiff_t stride)
{
  EnhanceHaar a = enhance_haar_at (cell, stride), b = enhance_haar_at (cell + 2, stride);
  EnhanceHaar c = enhance_haar_at (cell + 2 * stride, stride);
  EnhanceHaar d = enhance_haar_at (cell + 2 * stride + 2, stride);
  EnhanceHaar coarse = enhance_haar (a.sum, b.sum, c.sum, d.sum);
  float edges = (enhance_edge_energy (a) + enhance_edge_energy (b)) +
      (enhance_edge_energy (c) + enhance_edge_energy (d));
  float diagonals = (a.diagonal * a.diagonal + b.diagonal * b.diagonal) +
      (c.diagonal * c.diagonal + d.diagonal * d.diagonal);

  return (EnhanceSpectrum) { { edges / 32, diagonals / 16, enhance_edge_energy (coarse) / 32,
                                 coarse.diagonal * coarse.diagonal / 16 },
    coarse.sum / 16 };
}

/* The mean over the three bands of @level, counted from 0. Coarser levels count as the third. */
ENHANCE_INLINE float
enhance_level_mean (const float *bands, int level)
{
  if (level >= 2)
    return bands[ENHANCE_LEVEL_3];
  return (2 * bands[ENHANCE_EDGE_1 + 2 * level] + bands[ENHANCE_DIAGONAL_1 + 2 * level]) *
      (1.0f / 3);
}
