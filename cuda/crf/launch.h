/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the crf launcher and its kernels share. */
#pragma once

#include "core/crf/state.h"

/* Threads that copy, or that write a tile. The other kernels have a thread for each cell, in blocks
 * of a patch's shape. */
#define ENHANCE_CRF_THREADS 256
