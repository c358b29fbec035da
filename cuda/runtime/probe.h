/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds out whether our kernels suit a GPU and its driver, before anything is promised. */
#pragma once

#include "cuda/runtime/context.h"

/* The context must be current. The error says what is too old, and what is needed. */
gboolean enhance_cuda_probe (EnhanceCudaContext *context, CUdevice device, GError **error);
