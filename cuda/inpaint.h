/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the inpaint launcher and its kernels share. */
#pragma once

#include "core/inpaint.h"

#define ENHANCE_INPAINT_THREADS 1024 /* of a block that fills: frames along x, columns along y */
#define ENHANCE_INPAINT_TALLY_BYTES 20

typedef struct {
  EnhanceInpaint inpaint;
  void *board; /* two tallies per block */
} EnhanceCudaInpaint;
