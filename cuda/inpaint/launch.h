/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the inpaint launcher and its kernels share. */
#pragma once

#include "core/base/grid.h"
#include "core/inpaint/state.h"

#define ENHANCE_INPAINT_THREADS 1024 /* of a block that fills: frames along x, columns along y */

typedef struct {
  EnhanceInpaint inpaint;
  EnhanceReduction *partials; /* see EnhanceGrid */
} EnhanceCudaInpaint;
