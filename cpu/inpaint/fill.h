/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The solver is compiled for each length of line, with the instruction sets that help that length.
 * cpu/meson.build lists the same builds. */
#pragma once

#include "core/inpaint/state.h"
#include "cpu/runtime/operation.h"

#define ENHANCE_INPAINT_FILL_NAME(lanes, isa) enhance_inpaint_fill_##lanes##_##isa
#define ENHANCE_INPAINT_FILL(lanes, isa) ENHANCE_INPAINT_FILL_NAME (lanes, isa)

typedef void EnhanceInpaintFill (const EnhanceInpaint *inpaint, int threads);

EnhanceInpaintFill enhance_inpaint_fill_2_baseline, enhance_inpaint_fill_4_baseline,
    enhance_inpaint_fill_8_baseline, enhance_inpaint_fill_16_baseline;
EnhanceInpaintFill enhance_inpaint_fill_2_avx2, enhance_inpaint_fill_4_avx2,
    enhance_inpaint_fill_8_avx2, enhance_inpaint_fill_16_avx2, enhance_inpaint_fill_16_avx512;
