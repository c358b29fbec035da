/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/crf/passes.h"

#include "core/crf/lattice.h"

#include <string.h>

/* Loops are inlined once per common step, since only a constant step vectorises. */

ENHANCE_INLINE void
add_samples (const uint8_t *restrict from, ptrdiff_t step, int count, int *restrict sums)
{
  for (int i = 0; i < count; i++)
    sums[i] += from[i * step];
}

/* Sums each column of samples over the pixel rows of a row of cells. */
static void
sum_down (const EnhanceCrfField *field, int component, int row, int *sums)
{
  const EnhancePlane *plane = &field->in[component];

  memset (sums, 0, plane->width * sizeof *sums);
  for (int y = row * field->cell; y < (row + 1) * field->cell; y++) {
    const uint8_t *from = enhance_crf_sample (field, component, 0, y);

    if (plane->step == 1)
      add_samples (from, 1, plane->width, sums);
    else if (plane->step == 2)
      add_samples (from, 2, plane->width, sums);
    else
      add_samples (from, 4, plane->width, sums);
  }
}

ENHANCE_INLINE void
sum_across (const int *restrict columns, ptrdiff_t cell, int count, int *restrict sums)
{
  for (int i = 0; i < count; i++) {
    int sum = 0;

    for (int k = 0; k < cell; k++)
      sum += columns[i * cell + k];
    sums[i] = sum;
  }
}

/* @scratch holds two ints for each column of pixels under the cells. */
static void
sum_cells (const EnhanceCrfField *field, int component, int row, int *scratch, int *sums)
{
  int width = field->out.width, covered = field->width * field->cell;
  int *restrict columns = scratch;

  if (field->in[component].width < width) {
    int *restrict halves = scratch + covered;

    sum_down (field, component, row, halves);
    for (ptrdiff_t i = 0; i < width / 2; i++)
      columns[2 * i] = columns[2 * i + 1] = halves[i];
    columns[width - 1] = halves[(width - 1) / 2];
  } else {
    sum_down (field, component, row, columns);
  }
  for (int x = width; x < covered; x++)
    columns[x] = columns[width - 1];

  if (field->cell == 1)
    sum_across (columns, 1, field->width, sums);
  else if (field->cell == 2)
    sum_across (columns, 2, field->width, sums);
  else if (field->cell == 3)
    sum_across (columns, 3, field->width, sums);
  else
    sum_across (columns, field->cell, field->width, sums);
}

ENHANCE_INLINE EnhanceCrfCell
cell_at (const EnhanceCrfField *field, const int *sums, int x)
{
  ptrdiff_t width = field->width;

  return enhance_crf_cell (
      field, sums[x], sums[width + x], sums[2 * width + x], sums[3 * width + x]);
}

void
enhance_crf_gather_row (const EnhanceCrfField *field, int row, int *scratch)
{
  /* A copy, which the compiler can see that no store changes. */
  const EnhanceCrfField own = *field;
  int *sums = scratch, start = row * own.stride;

  for (int component = 0; component < 4; component++)
    sum_cells (field, component, enhance_clamp (row, 0, own.height - 1), scratch + 4 * own.width,
        sums + component * own.width);

  EnhanceCrfCell first = cell_at (&own, sums, 0), last = cell_at (&own, sums, own.width - 1);

  for (int x = -own.margin; x < 0; x++)
    enhance_crf_set_cell (&own, start + x, first);
#pragma GCC ivdep
  for (int x = 0; x < own.width; x++)
    enhance_crf_set_cell (&own, start + x, cell_at (&own, sums, x));
  for (int x = own.width; x < enhance_crf_columns_end (&own); x++)
    enhance_crf_set_cell (&own, start + x, last);
}
