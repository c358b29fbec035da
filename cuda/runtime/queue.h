/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs one operation on a GPU: owns its state, its device memory and the compute stream.
 * The context must be current for every call. */
#pragma once

#include "cuda/runtime/context.h"
#include "cuda/runtime/operation.h"

/* Supplies the setup's arena. The caller keeps @context alive. */
EnhanceCudaQueue *enhance_cuda_queue_new (EnhanceCudaContext *context,
    const EnhanceCudaOperation *operation, EnhanceSetup setup, GError **error);
/* Waits for the kernels that are still running. */
void enhance_cuda_queue_free (EnhanceCudaQueue *queue);

CUstream enhance_cuda_queue_stream (const EnhanceCudaQueue *queue);

/* Zeroed device memory that is freed with the queue. Waits for the compute stream. */
guint8 *enhance_cuda_queue_alloc (EnhanceCudaQueue *queue, gsize bytes, GError **error);

/* Enqueues the job's kernels, unless *@error is set. */
gboolean enhance_cuda_queue_process (
    EnhanceCudaQueue *queue, const EnhanceJob *job, GError **error);
