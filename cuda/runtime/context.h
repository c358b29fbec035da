/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A CUDA context with the kernels loaded into it, shared by all who use that context. */
#pragma once

#include "cuda/runtime/driver.h"

typedef struct EnhanceCudaContext EnhanceCudaContext;

/* Takes over the caller's reference to @owner, which keeps @handle alive. */
EnhanceCudaContext *enhance_cuda_context_wrap (
    CUcontext handle, gpointer owner, GDestroyNotify release_owner);
/* The device's primary context. */
EnhanceCudaContext *enhance_cuda_context_for_device (int device_id, GError **error);

EnhanceCudaContext *enhance_cuda_context_ref (EnhanceCudaContext *context);
void enhance_cuda_context_unref (EnhanceCudaContext *context);

/* Makes the context current on this thread. Pop only after a push that succeeded. */
gboolean enhance_cuda_context_push (EnhanceCudaContext *context, GError **error);
void enhance_cuda_context_pop (void);

/* The context must be current. The module lives as long as the context. */
CUmodule enhance_cuda_context_module (
    EnhanceCudaContext *context, const void *fatbin, GError **error);

/* Zeroed, pinned host memory, which keeps the context alive until it is freed. */
typedef struct {
  EnhanceCudaContext *context;
  gpointer data;
} EnhancePinned;

EnhancePinned *enhance_pinned_new (EnhanceCudaContext *context, gsize size, GError **error);
void enhance_pinned_free (EnhancePinned *pinned);
