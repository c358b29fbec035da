/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The two ends of crf on the CPU: from the picture to the lattice, and from the lattice to alpha.
 */
#pragma once

#include "core/crf/edge.h"
#include "cpu/runtime/operation.h"

#define enhance_crf_gather_row ENHANCE_CPU_SYMBOL (enhance_crf_gather_row)
#define enhance_crf_write_tiles ENHANCE_CPU_SYMBOL (enhance_crf_write_tiles)

/* Ints of scratch space for enhance_crf_gather_row(). */
ENHANCE_INLINE size_t
enhance_crf_gather_scratch (const EnhanceCrfField *field)
{
  return (size_t) field->width * (2 * field->cell + 4);
}

/* Sets a row of cells with its margins. @row may lie in the margin. */
void enhance_crf_gather_row (const EnhanceCrfField *field, int row, int *scratch);

/* Writes the alpha of a row of tiles. */
void enhance_crf_write_tiles (const EnhanceCrfField *field, int row, EnhanceCrfWindow *window);
