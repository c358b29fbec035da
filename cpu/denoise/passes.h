/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser's passes on the CPU. Each call does one piece that no other of its pass touches. */
#pragma once

#include "core/denoise/state.h"
#include "cpu/analysis/passes.h"

#define enhance_denoise_predict ENHANCE_CPU_SYMBOL (enhance_denoise_predict)
#define enhance_denoise_blend ENHANCE_CPU_SYMBOL (enhance_denoise_blend)
#define enhance_denoise_shrink ENHANCE_CPU_SYMBOL (enhance_denoise_shrink)
#define enhance_denoise_export ENHANCE_CPU_SYMBOL (enhance_denoise_export)

#define enhance_network_encode ENHANCE_CPU_SYMBOL (enhance_network_encode)
#define enhance_network_infer ENHANCE_CPU_SYMBOL (enhance_network_infer)

/* The spatial pass works on tiles whose rows in flight fit the first-level cache. */
#define ENHANCE_TILE_WIDTH 240
#define ENHANCE_TILE_HEIGHT 128
#define ENHANCE_TILE_STRIDE (ENHANCE_TILE_WIDTH + 48)

/* These take a component. */
void enhance_network_encode (const EnhanceDenoiseField *field, int c);
void enhance_network_infer (const EnhanceDenoiseField *field, int c);

/* These take a row of macroblocks. */
void enhance_denoise_predict (const EnhanceDenoiseFrame *frame, int c, int y);
void enhance_denoise_blend (const EnhanceDenoiseFrame *frame, int c, int y);

/* A tile of @level, counted from 0; level 0 does level 1 as well, in @scratch, which holds
 * ENHANCE_TILE_HEIGHT + 1 rows of ENHANCE_TILE_STRIDE. */
void enhance_denoise_shrink (
    const EnhanceDenoiseFrame *frame, int c, int level, EnhanceRect tile, float *scratch);

/* What the spatial pass leaves undone of the picture's row @y: RGB, and alpha. */
void enhance_denoise_export (const EnhanceDenoiseFrame *frame, int y);
