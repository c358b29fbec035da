/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/runner.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

#define ARENA_ALIGNMENT 64
/* With less to do, a thread costs more to start than it saves. */
#define PIXELS_PER_THREAD (1 << 18)
#define MAX_AUTOMATIC_THREADS 16
/* Seconds between frames beyond which ending the workers is cheaper than letting them spin. */
#define IDLE_GAP 0.001

typedef struct Block {
  struct Block *next;
} Block;

struct EnhanceCpuRunner {
  EnhanceArena arena;
  Block *blocks;
  bool out_of_memory;
  const EnhanceCpuOperation *operation;
  void *state;
  int cores, useful_threads;
  double last_finished;
};

/* Threads at work in all runners of the process. */
static atomic_int busy_threads;

static void *
take (EnhanceArena *arena, size_t bytes)
{
  EnhanceCpuRunner *runner = (EnhanceCpuRunner *) arena;
  Block *block = calloc (1, sizeof (Block) + ARENA_ALIGNMENT + bytes);

  if (!block) {
    runner->out_of_memory = true;
    return NULL;
  }
  block->next = runner->blocks;
  runner->blocks = block;

  uint8_t *start = (uint8_t *) (block + 1);
  return start + (-(uintptr_t) start & (ARENA_ALIGNMENT - 1));
}

EnhanceCpuRunner *
enhance_cpu_runner_new (const EnhanceCpuOperation *operation, EnhanceSetup setup)
{
  EnhanceCpuRunner *runner = calloc (1, sizeof *runner);
  const EnhancePlane *luma = &(setup.in.colours ? &setup.in : &setup.out)->planes[0];

  if (!runner)
    return NULL;
  runner->arena.take = take;
  runner->operation = operation;
  runner->cores = omp_get_num_procs ();
  runner->useful_threads = enhance_min (
      enhance_div_up (luma->width * luma->height, PIXELS_PER_THREAD), MAX_AUTOMATIC_THREADS);
  runner->state = take (&runner->arena, operation->state_size);
  setup.arena = &runner->arena;
  if (runner->state)
    operation->open (runner->state, &setup);
  if (runner->out_of_memory) {
    enhance_cpu_runner_free (runner);
    return NULL;
  }
  return runner;
}

void
enhance_cpu_runner_free (EnhanceCpuRunner *runner)
{
  while (runner->blocks) {
    Block *block = runner->blocks;

    runner->blocks = block->next;
    free (block);
  }
  free (runner);
}

static int
claim_threads (const EnhanceCpuRunner *runner, int wanted)
{
  int busy = atomic_load (&busy_threads), threads;

  do
    threads = wanted ? wanted : enhance_clamp (runner->cores - busy, 1, runner->useful_threads);
  while (!atomic_compare_exchange_weak (&busy_threads, &busy, busy + threads));
  return threads;
}

void
enhance_cpu_runner_process (EnhanceCpuRunner *runner, const EnhanceJob *job, int threads)
{
  bool was_idle = omp_get_wtime () - runner->last_finished > IDLE_GAP;

  threads = claim_threads (runner, threads);
  runner->operation->process (runner->state, job, threads);
  /* Idle OpenMP workers spin for milliseconds, and only the host's environment can forbid it. */
  if (was_idle && threads > 1)
    omp_pause_resource (omp_pause_soft, omp_get_initial_device ());
  atomic_fetch_sub (&busy_threads, threads);
  runner->last_finished = omp_get_wtime ();
}
