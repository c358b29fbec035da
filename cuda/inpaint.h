/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the inpaint launcher and its kernels share. */
#pragma once

#include "core/inpaint.h"

#define ENHANCE_INPAINT_THREADS 1024 /* of a block that fills: frames along x, columns along y */

typedef struct {
  EnhanceInpaint inpaint;
  EnhanceTally *board; /* two per block */
} EnhanceCudaInpaint;
