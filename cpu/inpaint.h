/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The solver, compiled once for each length of line. */
#pragma once

#include "core/inpaint.h"
#include "cpu/operation.h"

void ENHANCE_CPU_SYMBOL (enhance_inpaint_fill_2) (const EnhanceInpaint *inpaint, int threads);
void ENHANCE_CPU_SYMBOL (enhance_inpaint_fill_4) (const EnhanceInpaint *inpaint, int threads);
void ENHANCE_CPU_SYMBOL (enhance_inpaint_fill_8) (const EnhanceInpaint *inpaint, int threads);
void ENHANCE_CPU_SYMBOL (enhance_inpaint_fill_16) (const EnhanceInpaint *inpaint, int threads);
