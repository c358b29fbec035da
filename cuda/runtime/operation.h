/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An operation on a GPU: a launcher in C that enqueues kernels and never waits for them. */
#pragma once

#include "core/base/job.h"

/* The compute stream of one element. It keeps the first error and ignores all later calls, so
 * launchers check nothing. */
typedef struct EnhanceCudaQueue EnhanceCudaQueue;
typedef struct CUfunc_st *EnhanceCudaKernel;

/* In a job's pictures, each row of memory starts on a multiple of this many bytes, and may be
 * read and written up to the next such multiple. */
#define ENHANCE_CUDA_ROW_ALIGNMENT 16

typedef struct {
  size_t state_size;
  /* @state is zeroed host memory, and the arena gives device memory. It is called twice; see
   * core/base/arena.h. */
  void (*open) (void *state, const EnhanceSetup *setup, EnhanceCudaQueue *queue);
  void (*process) (void *state, const EnhanceJob *job, EnhanceCudaQueue *queue);
} EnhanceCudaOperation;

typedef struct {
  int blocks[3]; /* 0 counts as 1 */
  int threads[2];
  int shared_bytes; /* dynamic shared memory, at most 48 KiB */
  /* The kernel may start before the one before it has finished, and calls enhance_await_previous()
   * from cuda/runtime/overlap.cuh before it depends on that. Never for the first kernel of a job.
   */
  bool early;
  /* All blocks run at once, and may wait for each other. See enhance_cuda_resident_blocks(). */
  bool cooperative;
} EnhanceCudaGrid;

/* Finds the extern "C" kernel @name in @fatbin, which is loaded once per context. The build turns
 * cuda/ROOM/NAME.cu into the array ROOM_NAME_fatbin in "cuda/ROOM_NAME.fatbin.h". */
EnhanceCudaKernel enhance_cuda_kernel (
    EnhanceCudaQueue *queue, const void *fatbin, const char *name);

/* A kernel has one parameter, a struct, which is copied from @argument before this returns. */
void enhance_cuda_launch (
    EnhanceCudaQueue *queue, EnhanceCudaKernel kernel, EnhanceCudaGrid grid, const void *argument);

/* Enqueues a copy from ordinary host memory, which may be reused as soon as this returns. */
void enhance_cuda_upload (EnhanceCudaQueue *queue, void *to, const void *from, size_t bytes);

/* How many blocks of @grid's shape the device runs at once. */
int enhance_cuda_resident_blocks (
    EnhanceCudaQueue *queue, EnhanceCudaKernel kernel, EnhanceCudaGrid grid);

int enhance_cuda_multiprocessors (const EnhanceCudaQueue *queue);
