/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Measures one patch: the lesser of its own energy and its residual's, in which texture cancels. */
#pragma once

#include "core/analysis/cut.h"
#include "core/analysis/noise.h"

/* The cells of a patch, in reading order. Without a past, they have no residual or variance. */
typedef struct {
  EnhanceSpectrum own[ENHANCE_PATCH_CELLS], residual[ENHANCE_PATCH_CELLS];
  float relative_variance[ENHANCE_PATCH_CELLS], brightness[ENHANCE_PATCH_CELLS];
  bool moved;
} EnhancePatchCells;

/* The first cell of patch @index of @patches, spread over @samples. */
ENHANCE_INLINE int
enhance_patch_cell (int index, int patches, int samples)
{
  return (2 * index + 1) * (samples / ENHANCE_PATCH) / (2 * patches) *
      (ENHANCE_PATCH / ENHANCE_CELL);
}

typedef struct {
  float bands[ENHANCE_BANDS];
  float quarters[4]; /* the first level's energy in each */
  float mean, power; /* of the cells' means, and of their squares about that mean */
} EnhancePatchSpectrum;

ENHANCE_INLINE EnhancePatchSpectrum
enhance_patch_spectrum (const EnhanceSpectrum *cells)
{
  EnhancePatchSpectrum patch = { { 0 }, { 0 }, 0, 0 };
  float sums[4];

  ENHANCE_UNROLL
  for (int quarter = 0; quarter < 4; quarter++) {
    float means[4];

    ENHANCE_UNROLL
    for (int i = 0; i < 4; i++) {
      const EnhanceSpectrum *cell = &cells[quarter / 2 * 8 + quarter % 2 * 2 + i / 2 * 4 + i % 2];

      for (int band = 0; band < ENHANCE_LEVEL_3; band++)
        patch.bands[band] += cell->bands[band] / ENHANCE_PATCH_CELLS;
      patch.quarters[quarter] += enhance_level_mean (cell->bands, 0);
      means[i] = cell->mean;
    }

    EnhanceHaar haar = enhance_haar (means[0], means[1], means[2], means[3]);

    patch.bands[ENHANCE_LEVEL_3] +=
        (enhance_edge_energy (haar) + haar.diagonal * haar.diagonal) * (1.0f / 3);
    sums[quarter] = haar.sum;
  }

  EnhanceHaar haar = enhance_haar (sums[0], sums[1], sums[2], sums[3]);

  patch.mean = haar.sum / 16;
  patch.power = (enhance_edge_energy (haar) + haar.diagonal * haar.diagonal) / 256 +
      patch.bands[ENHANCE_LEVEL_3] * (3.0f / 64);
  return patch;
}

/* Fills in all but the spectra for cell @i of the patch whose first is (@x, @y). */
ENHANCE_INLINE void
enhance_patch_look_up (
    const EnhanceNoiseMeter *meter, int c, int x, int y, int i, EnhancePatchCells *cells)
{
  const EnhancePyramid *pyramids = meter->pyramids.components;

  x += i % 4;
  y += i / 4;
  cells->brightness[i] = enhance_cell_brightness (&pyramids[0], &pyramids[c], x, y);
  if (!meter->has_past)
    return;
  if (i == 0) {
    EnhanceMotionVector vector = enhance_cell_vector (meter->vectors, &pyramids[c], x, y);

    cells->moved = vector.x != 0 || vector.y != 0;
  }
  cells->relative_variance[i] = enhance_from_bfloat16 (
      meter->components[c].relative_variance[y * pyramids[c].scales[2].stride + x]);
}

ENHANCE_INLINE float
enhance_least_quarter (const EnhancePatchSpectrum *patch)
{
  const float *quarters = patch->quarters;

  return enhance_minf (
      enhance_minf (quarters[0], quarters[1]), enhance_minf (quarters[2], quarters[3]));
}

ENHANCE_INLINE float
enhance_most_quarter (const EnhancePatchSpectrum *patch)
{
  const float *quarters = patch->quarters;

  return enhance_maxf (
      enhance_maxf (quarters[0], quarters[1]), enhance_maxf (quarters[2], quarters[3]));
}

ENHANCE_INLINE EnhanceReading
enhance_patch_reading (const EnhancePatchSpectrum *patch)
{
  EnhanceReading reading = { {},
    enhance_most_quarter (patch) < ENHANCE_UNEVEN * enhance_least_quarter (patch) };

  for (int band = 0; band < ENHANCE_BANDS; band++)
    reading.bands[band] = patch->bands[band];
  return reading;
}

ENHANCE_INLINE void
enhance_patch_record (const EnhancePatchSpectrum *patch, float *energies)
{
  for (int band = 0; band < ENHANCE_BANDS; band++)
    energies[band] = patch->bands[band];
  energies[ENHANCE_BANDS] = patch->power;
  energies[ENHANCE_BANDS + 1] = enhance_least_quarter (patch);
  energies[ENHANCE_BANDS + 2] = enhance_most_quarter (patch);
}

/* The share of the residual's noise that is the frame's. What comes from beyond the edge has a
 * relative variance above 1, but may have no noise at all. */
ENHANCE_INLINE float
enhance_patch_share (const EnhancePatchCells *cells)
{
  float relative_variance = 0;

  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    relative_variance += cells->relative_variance[i] < 2 ? cells->relative_variance[i] : 0;
  return 1 / (1 + relative_variance / ENHANCE_PATCH_CELLS);
}

/* The noise may have grown since it was last measured, so the patch's own also counts. */
ENHANCE_INLINE float
enhance_patch_surprise (const EnhanceNoise *noise, const EnhancePatchSpectrum *own,
    const EnhancePatchSpectrum *residual)
{
  float variance = enhance_maxf (
      noise->variance * noise->shape[ENHANCE_LEVEL_3], own->bands[ENHANCE_DIAGONAL_2]);

  return (residual->power + residual->mean * residual->mean) /
      enhance_cut_limit (own->power, ENHANCE_CUT_NOISE_MARGIN * variance + 1);
}

ENHANCE_INLINE void
enhance_patch_judge (
    const EnhanceNoiseMeter *meter, int c, const EnhancePatchCells *cells, int index)
{
  const EnhanceMeteredComponent *component = &meter->components[c];
  EnhancePatchEnergies *record = &component->energies[index];
  EnhancePatchSpectrum own = enhance_patch_spectrum (cells->own);
  EnhancePatch patch = { { enhance_patch_reading (&own) }, 0,
    own.mean + own.bands[ENHANCE_EDGE_1] };

  enhance_patch_record (&own, record->energies);
  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    patch.brightness += cells->brightness[i] / ENHANCE_PATCH_CELLS;
  patch.changed = meter->restart || patch.fingerprint != component->patches[index].fingerprint;
  if (meter->has_past) {
    EnhancePatchSpectrum residual = enhance_patch_spectrum (cells->residual);
    float share = enhance_patch_share (cells);
    bool too_detailed = cells->moved &&
        enhance_level_mean (own.bands, 0) >
            ENHANCE_TOO_DETAILED * share * enhance_level_mean (residual.bands, 0);

    enhance_patch_record (&residual, record->energies + ENHANCE_OWN_ENERGIES);
    record->energies[ENHANCE_PATCH_ENERGIES - 1] = residual.mean * residual.mean;
    record->share = share;
    record->moved = cells->moved;
    patch.surprise = enhance_patch_surprise (component->noise, &own, &residual);
    for (int band = 0; band < ENHANCE_BANDS; band++)
      own.bands[band] = enhance_minf (own.bands[band], residual.bands[band] * share);
    for (int i = 0; i < 4; i++)
      own.quarters[i] = enhance_minf (own.quarters[i], residual.quarters[i] * share);
    patch.readings[1] = enhance_patch_reading (&own);
    patch.readings[1].even &= !too_detailed;
  }
  component->patches[index] = patch;
}
