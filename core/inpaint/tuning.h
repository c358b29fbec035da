/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* inpaint's tuned constants. */
#pragma once

/* The error that may remain, in levels. With rounding, that stays within one of the exact solution.
 * A thermal camera's whole scene may span a few levels, so a level counts as so many sample values
 * at most. */
#define ENHANCE_INPAINT_TOLERANCE 0.2f
#define ENHANCE_INPAINT_LARGEST_LEVEL 16.0f
/* Steps of conjugate gradients: several times what the worst known holes need. */
#define ENHANCE_INPAINT_MAX_STEPS 60

/* What a coarser column adds to the way to a known sample, in links. Geometry says a half; less
 * converges faster where known samples are few. The second is for one known in another frame. */
#define ENHANCE_INPAINT_WAY_TO_RIM 0.35f
#define ENHANCE_INPAINT_WAY_TO_PAST 0.1f
