/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Measures one patch: the lesser of its own energy and its residual's, in which texture cancels. */
#pragma once

#include "core/denoise.h"

#define ENHANCE_PATCH_CELLS 16
/* Quarters of a patch that differ by this factor are not just noise. */
#define ENHANCE_UNEVEN 6.0f

/* Moving a texture leaves an error. Where the patch has this many times its residual's fine energy,
 * the residual may be all that, and says nothing about noise. */
#define ENHANCE_TOO_DETAILED 7.0f

/* A patch is surprised if its residual keeps this share of its coarse energy, beyond that multiple
 * of the noise's. */
#define ENHANCE_SURPRISE_SHARE 0.25f
#define ENHANCE_SURPRISE_MARGIN 0.22f

/* The cells of a patch, in reading order. Without a past, they have no residual or doubt. */
typedef struct {
  EnhanceSpectrum own[ENHANCE_PATCH_CELLS], residual[ENHANCE_PATCH_CELLS];
  float doubt[ENHANCE_PATCH_CELLS], brightness[ENHANCE_PATCH_CELLS];
  bool moved;
} EnhancePatchCells;

/* The first cell of patch @index of @patches, spread over @samples. */
ENHANCE_INLINE int
enhance_patch_cell (int index, int patches, int samples)
{
  return (2 * index + 1) * (samples / ENHANCE_PATCH) / (2 * patches) *
      (ENHANCE_PATCH / ENHANCE_CELL);
}

ENHANCE_INLINE EnhanceVector
enhance_cell_vector (const EnhanceField *field, int c, int x, int y)
{
  const EnhanceComponent *component = &field->components[c];

  return field
      ->vectors[(y << component->sub_y >> 2) * field->blocks_x + (x << component->sub_x >> 2)];
}

/* The frame's luma over cell (@x, @y) of component @c. */
ENHANCE_INLINE float
enhance_cell_brightness (const EnhanceField *field, int c, int x, int y)
{
  const EnhanceComponent *luma = &field->components[0], *own = &field->components[c];

  if (c == 0)
    return enhance_sheet_row (&luma->now[2], y)[x];
  return enhance_sheet_row (&luma->now[3], y << own->sub_y >> 1)[x << own->sub_x >> 1];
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
    const EnhanceDenoiseFrame *frame, int c, int x, int y, int i, EnhancePatchCells *cells)
{
  const EnhanceComponent *component = &frame->field.components[c];

  x += i % 4;
  y += i / 4;
  if (i == 0) {
    EnhanceVector vector = enhance_cell_vector (&frame->field, c, x, y);

    cells->moved = vector.x != 0 || vector.y != 0;
  }
  cells->brightness[i] = enhance_cell_brightness (&frame->field, c, x, y);
  cells->doubt[i] = enhance_from_brief (component->cells.doubt[y * component->doubt.stride + x]);
}

ENHANCE_INLINE EnhanceReading
enhance_patch_reading (const EnhancePatchSpectrum *patch)
{
  float least = patch->quarters[0], most = patch->quarters[0];
  EnhanceReading reading = { { 0 }, false };

  for (int i = 1; i < 4; i++) {
    least = enhance_minf (least, patch->quarters[i]);
    most = enhance_maxf (most, patch->quarters[i]);
  }
  for (int band = 0; band < ENHANCE_BANDS; band++)
    reading.bands[band] = patch->bands[band];
  reading.even = most < ENHANCE_UNEVEN * least;
  return reading;
}

/* The share of the residual's noise that is the frame's. What comes from beyond the edge has a
 * doubt above 1, but may have no noise at all. */
ENHANCE_INLINE float
enhance_patch_share (const EnhancePatchCells *cells)
{
  float doubt = 0;

  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    doubt += cells->doubt[i] < 2 ? cells->doubt[i] : 0;
  return 1 / (1 + doubt / ENHANCE_PATCH_CELLS);
}

/* The noise may have grown since it was last measured, so the patch's own also counts. */
ENHANCE_INLINE bool
enhance_patch_is_surprised (const EnhanceNoise *noise, const EnhancePatchSpectrum *own,
    const EnhancePatchSpectrum *residual)
{
  float variance = enhance_maxf (
      noise->variance * noise->shape[ENHANCE_LEVEL_3], own->bands[ENHANCE_DIAGONAL_2]);

  return residual->power + residual->mean * residual->mean >
      ENHANCE_SURPRISE_SHARE * own->power + ENHANCE_SURPRISE_MARGIN * variance + 1;
}

ENHANCE_INLINE void
enhance_patch_judge (
    const EnhanceDenoiseFrame *frame, int c, const EnhancePatchCells *cells, int index)
{
  const EnhanceComponent *component = &frame->field.components[c];
  EnhancePatchSpectrum own = enhance_patch_spectrum (cells->own);
  EnhancePatch patch = { { enhance_patch_reading (&own) }, 0,
    own.mean + own.bands[ENHANCE_EDGE_1] };

  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    patch.brightness += cells->brightness[i] / ENHANCE_PATCH_CELLS;
  patch.changed = frame->restart || patch.fingerprint != component->patches[index].fingerprint;
  if (frame->has_past) {
    EnhancePatchSpectrum residual = enhance_patch_spectrum (cells->residual);
    float share = enhance_patch_share (cells);
    bool too_detailed = cells->moved &&
        enhance_level_mean (own.bands, 0) >
            ENHANCE_TOO_DETAILED * share * enhance_level_mean (residual.bands, 0);

    patch.surprised = enhance_patch_is_surprised (component->noise, &own, &residual);
    for (int band = 0; band < ENHANCE_BANDS; band++)
      own.bands[band] = enhance_minf (own.bands[band], residual.bands[band] * share);
    for (int i = 0; i < 4; i++)
      own.quarters[i] = enhance_minf (own.quarters[i], residual.quarters[i] * share);
    patch.readings[1] = enhance_patch_reading (&own);
    patch.readings[1].even &= !too_detailed;
  }
  component->patches[index] = patch;
}
