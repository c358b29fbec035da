/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves pieces of rows between planes of any packing and plain arrays of samples. */
#pragma once

#include "core/picture.h"
#include "cpu/operation.h"

#define enhance_row_load ENHANCE_CPU_SYMBOL (enhance_row_load)
#define enhance_row_store ENHANCE_CPU_SYMBOL (enhance_row_store)
#define enhance_row_copy ENHANCE_CPU_SYMBOL (enhance_row_copy)

void enhance_row_load (const EnhancePlane *plane, int x, int y, int count, uint16_t *samples);

/* Writes no byte of another component, so threads may store the components of one row at once. */
void enhance_row_store (
    const EnhancePlane *plane, int x, int y, int count, const uint16_t *samples);

/* For alpha: row @y of an 8-bit plane, into a plane of the same packing. */
void enhance_row_copy (const EnhancePlane *from, const EnhancePlane *to, int y);
