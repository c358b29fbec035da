/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/analysis/patch.h"
#include "cpu/analysis/passes.h"

/* The cells of a patch side by side, so that one loop transforms them all. */
typedef float Cells[ENHANCE_CELL][ENHANCE_PATCH_CELLS * ENHANCE_CELL];

static void
transform_cells (Cells cells, EnhanceSpectrum *restrict spectra)
{
  float bands[ENHANCE_LEVEL_3][ENHANCE_PATCH_CELLS], means[ENHANCE_PATCH_CELLS];

  for (ptrdiff_t i = 0; i < ENHANCE_PATCH_CELLS; i++) {
    EnhanceSpectrum spectrum = enhance_cell_spectrum (
        (float *) cells + i * ENHANCE_CELL, sizeof cells[0] / sizeof (float));

    for (int band = 0; band < ENHANCE_LEVEL_3; band++)
      bands[band][i] = spectrum.bands[band];
    means[i] = spectrum.mean;
  }
  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    spectra[i] =
        (EnhanceSpectrum){ { bands[0][i], bands[1][i], bands[2][i], bands[3][i] }, means[i] };
}

static void
measure_patch (const EnhanceNoiseMeter *meter, int c, int column, int row)
{
  const EnhanceMeteredComponent *component = &meter->components[c];
  const EnhanceSheet *sheet = &meter->pyramids.components[c].scales[0];
  int x =
      enhance_patch_cell (column, component->patches_x, meter->pyramids.picture.planes[c].width);
  int y = enhance_patch_cell (row, component->patches_y, meter->pyramids.picture.planes[c].height);
  EnhancePatchCells cells;
  Cells own, residual;
  int next = enhance_patch_cell (enhance_min (column + 2, component->patches_x - 1),
      component->patches_x, meter->pyramids.picture.planes[c].width);

  for (ptrdiff_t line = 0; line < ENHANCE_PATCH; line++) {
    ptrdiff_t from = (y * ENHANCE_CELL + line) * sheet->stride + x * ENHANCE_CELL;
    ptrdiff_t to = line / ENHANCE_CELL * ENHANCE_PATCH;

    __builtin_prefetch (sheet->data + from + (next - x) * ENHANCE_CELL);
    if (meter->has_past)
      __builtin_prefetch (component->residual + from + (next - x) * ENHANCE_CELL);
    memcpy (own[line % ENHANCE_CELL] + to, sheet->data + from, ENHANCE_PATCH * sizeof (float));
    for (int i = 0; meter->has_past && i < ENHANCE_PATCH; i++)
      residual[line % ENHANCE_CELL][to + i] = enhance_from_bfloat16 (component->residual[from + i]);
  }
  transform_cells (own, cells.own);
  if (meter->has_past)
    transform_cells (residual, cells.residual);
  for (int i = 0; i < ENHANCE_PATCH_CELLS; i++)
    enhance_patch_look_up (meter, c, x, y, i, &cells);
  enhance_patch_judge (meter, c, &cells, row * component->patches_x + column);
}

void
enhance_noise_measure (const EnhanceNoiseMeter *meter)
{
  for (int c = 0; c < meter->pyramids.picture.colours; c++) {
#pragma omp for nowait
    for (int row = 0; row < meter->components[c].patches_y; row++)
      for (int column = 0; column < meter->components[c].patches_x; column++)
        measure_patch (meter, c, column, row);
  }
#pragma omp barrier
}
