/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/analysis/patch.h"
#include "cuda/analysis/cells.cuh"

ENHANCE_INLINE void
measure_cell (const EnhanceNoiseMeter *meter, EnhancePlace patch, int i, EnhancePatchCells *cells)
{
  const EnhanceMeteredComponent *component = &meter->components[patch.c];
  const EnhanceSheet *sheet = &meter->pyramids.components[patch.c].scales[0];
  int x = enhance_patch_cell (
      patch.x, component->patches_x, meter->pyramids.picture.planes[patch.c].width);
  int y = enhance_patch_cell (
      patch.y, component->patches_y, meter->pyramids.picture.planes[patch.c].height);
  EnhanceBfloat16 residual[CELL * CELL];
  Cell cell;

  load_cell (sheet, x + i % 4, y + i / 4, cell);
  if (meter->has_past)
    load_residual (component->residual, sheet->stride, x + i % 4, y + i / 4, residual);
  enhance_patch_look_up (meter, patch.c, x, y, i, cells);
  cells->own[i] = enhance_cell_spectrum (cell[0], CELL);
  if (meter->has_past) {
#pragma unroll
    for (int k = 0; k < CELL * CELL; k++)
      cell[k / CELL][k % CELL] = enhance_from_bfloat16 (residual[k]);
    cells->residual[i] = enhance_cell_spectrum (cell[0], CELL);
  }
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS)
    measure (const __grid_constant__ EnhanceCudaMeter argument)
{
  enhance_take_turn ();
  constexpr int PATCHES = ENHANCE_SHEET_THREADS / ENHANCE_PATCH_CELLS;
  __shared__ EnhancePatchCells patches[PATCHES];
  EnhancePlace at = enhance_block_place (&argument.shares);
  const EnhanceMeteredComponent *component = &argument.meter.components[at.c];
  int slot = threadIdx.x / ENHANCE_PATCH_CELLS, i = threadIdx.x % ENHANCE_PATCH_CELLS;

  at.x = at.x * PATCHES + slot;
  if (at.x < component->patches_x)
    measure_cell (&argument.meter, at, i, &patches[slot]);
  __syncwarp ();
  if (at.x < component->patches_x && i == 0)
    enhance_patch_judge (&argument.meter, at.c, &patches[slot], at.y * component->patches_x + at.x);
}
