/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The noise in one cell. The meter is the more exact wherever its rules hold, and finds too little
 * where they do not. So each band gets the greater of its variance and the network's. */
#pragma once

#include "core/analysis/estimate.h"
#include "core/denoise/state.h"

/* What multiplies the bands of the meter's shape, and of the network's two kinds. */
typedef struct {
  float measured, fresh, lasting;
} EnhanceCellNoise;

/* The sectors' factors along a row of cells. */
typedef struct {
  float factors[ENHANCE_NOISE_KINDS][ENHANCE_SECTORS_ALONG];
  float per_cell; /* sectors */
} EnhanceSectorRow;

/* Interpolates between the centres of sectors whose @factors lie @step apart. */
ENHANCE_INLINE float
enhance_between_sectors (const float *factors, ptrdiff_t step, int cell, float per_cell)
{
  float place = ((float) cell + 0.5f) * per_cell, factor = 0;

  place = enhance_clampf (place - 0.5f, 0, ENHANCE_SECTORS_ALONG - 1);
  ENHANCE_UNROLL
  for (int i = 0; i < ENHANCE_SECTORS_ALONG; i++)
    factor += factors[i * step] * enhance_maxf (1 - fabsf (place - (float) i), 0);
  return factor;
}

ENHANCE_INLINE EnhanceSectorRow
enhance_sector_row (const EnhanceComponent *component, int y)
{
  const EnhanceSheet *cells = &component->relative_variance;
  float per_row = enhance_divide (ENHANCE_SECTORS_ALONG, (float) cells->height);
  EnhanceSectorRow row = { {}, enhance_divide (ENHANCE_SECTORS_ALONG, (float) cells->width) };

  ENHANCE_UNROLL
  for (int i = 0; i < ENHANCE_NOISE_KINDS * ENHANCE_SECTORS_ALONG; i++) {
    int kind = i / ENHANCE_SECTORS_ALONG, column = i % ENHANCE_SECTORS_ALONG;

    row.factors[kind][column] =
        enhance_between_sectors (&component->inferred->tables.factors[kind][ENHANCE_TONES + column],
            ENHANCE_SECTORS_ALONG, y, per_row);
  }
  return row;
}

/* The variances of one level. */
typedef struct {
  float edge, diagonal;
} EnhanceBands;

ENHANCE_INLINE float
enhance_bands_mean (EnhanceBands bands)
{
  return (2 * bands.edge + bands.diagonal) * (1.0f / 3);
}

/* The meter has one band for all that are coarser than two levels. */
ENHANCE_INLINE EnhanceBands
enhance_measured_bands (const EnhanceNoise *noise, int level)
{
  return (EnhanceBands) { noise->shape[level < 2 ? ENHANCE_EDGE_1 + 2 * level : ENHANCE_LEVEL_3],
    noise->shape[level < 2 ? ENHANCE_DIAGONAL_1 + 2 * level : ENHANCE_LEVEL_3] };
}

ENHANCE_INLINE EnhanceBands
enhance_inferred_bands (const EnhanceNoiseTables *tables, int kind, int level)
{
  const float *bands = &tables->bands[kind * ENHANCE_DENOISE_BANDS + 2 * level];

  return (EnhanceBands) { bands[0], bands[1] };
}

/* @light is the cell's brightness above black. */
ENHANCE_INLINE EnhanceCellNoise
enhance_cell_noise (const EnhanceNoise *noise, const EnhanceNoiseTables *tables,
    const EnhanceSectorRow *row, int x, float light)
{
  float fresh = enhance_at_tone (noise, tables->factors[ENHANCE_FRESH], light) *
      enhance_between_sectors (row->factors[ENHANCE_FRESH], 1, x, row->per_cell);
  float lasting = enhance_at_tone (noise, tables->factors[ENHANCE_LASTING], light) *
      enhance_between_sectors (row->factors[ENHANCE_LASTING], 1, x, row->per_cell);

  return (EnhanceCellNoise) { tables->belief * enhance_at_tone (noise, noise->curve, light), fresh,
    lasting };
}

/* The variance in one frame that the average can weaken, as the mean of a level's three bands. */
ENHANCE_INLINE float
enhance_frame_variance (
    const EnhanceNoise *noise, const EnhanceNoiseTables *tables, EnhanceCellNoise cell, int level)
{
  EnhanceBands fresh = enhance_inferred_bands (tables, ENHANCE_FRESH, level);

  return enhance_maxf (cell.measured * enhance_level_mean (noise->shape, level) + ENHANCE_NO_NOISE,
      enhance_minf (cell.fresh * enhance_bands_mean (fresh), tables->ceilings[level]));
}

/* What is left in the average, as an entry of EnhanceComponent.variances. */
ENHANCE_INLINE float
enhance_average_variances (const EnhanceNoise *noise, const EnhanceNoiseTables *tables,
    EnhanceCellNoise cell, float relative_variance, int level)
{
  EnhanceBands measured = enhance_measured_bands (noise, level);
  EnhanceBands fresh = enhance_inferred_bands (tables, ENHANCE_FRESH, level);
  EnhanceBands lasting = enhance_inferred_bands (tables, ENHANCE_LASTING, level);
  float measured_left = cell.measured * relative_variance;
  float fresh_left = cell.fresh * relative_variance;
  float edge = enhance_maxf (measured_left * measured.edge + ENHANCE_NO_NOISE,
      enhance_minf (
          fresh_left * fresh.edge + cell.lasting * lasting.edge, tables->ceilings[level]));
  float diagonal = enhance_maxf (measured_left * measured.diagonal,
      enhance_minf (
          fresh_left * fresh.diagonal + cell.lasting * lasting.diagonal, tables->ceilings[level]));

  int32_t low = enhance_to_bfloat16 (diagonal);

  /* The nearest float that has this low half. */
  return enhance_bits_float (((enhance_float_bits (edge) - low + 0x8000) & ~0xffff) | low);
}
