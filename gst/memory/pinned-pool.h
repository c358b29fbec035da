/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Buffers in pinned host memory, which a GPU reads and writes without a staging copy. */
#pragma once

#include "cuda/runtime/context.h"

#include <gst/gst.h>

/* The pool is not configured yet. If @for_video, it keeps its allocator whatever it is told. */
GstBufferPool *gst_enhance_pinned_pool_new (EnhanceCudaContext *context, gboolean for_video);
