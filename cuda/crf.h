/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the crf launcher and its kernels share. */
#pragma once

#include "core/crf.h"

#define ENHANCE_CRF_TEAM 256 /* threads that copy, or that write a tile */

/* The other kernels have a thread for each cell, in blocks of a patch's shape. */
typedef struct {
  EnhanceCrfField field;
  bool *in_band; /* per patch */
} EnhanceCudaCrf;

typedef struct {
  EnhanceCrfCopy copies[3];
} EnhanceCudaCrfCopies;
