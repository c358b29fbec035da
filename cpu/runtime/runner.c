/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/runtime/runner.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* With less to do, a thread costs more to start than it saves. */
#define SECONDS_PER_THREAD 0.0004
#define FIRST_GUESS 2e-9 /* seconds per pixel */
#define MAX_AUTOMATIC_THREADS 16
/* Frames on one thread after several threads were slower, as it is when other work has the cores.
 */
#define PENALTY_FRAMES 15
/* In a stream that keeps time, the streaming thread may be busy for this share of a period.
 * Hurrying beyond that only burns the CPU time that threads spend waiting for each other. A stream
 * that could go faster then does, and so no longer seems to keep time. */
#define PACED_SHARE 0.8
#define PACE_TOLERANCE 0.15
#define LONGEST_PERIOD (1.0 / 30) /* bounds the latency of slower streams */
/* Seconds between frames beyond which ending the workers is cheaper than letting them spin. */
#define IDLE_GAP 0.001

struct EnhanceCpuRunner {
  const EnhanceCpuOperation *operation;
  void *memory, *state;
  int cores;
  double work;   /* seconds that a frame takes on one thread */
  bool measured; /* or else @work is a guess */
  int penalty;
  double pace; /* seconds on the clock per second of video, smoothed */
  double rest; /* seconds of the calling thread's CPU time between two frames, smoothed */
  double last_started, last_finished, thread_time;
};

/* Threads at work in all runners of the process. */
static atomic_int busy_threads;
static pthread_mutex_t cores_lock = PTHREAD_MUTEX_INITIALIZER;

/* Measures the operation's memory, and opens it in that. Pages cost nothing until they are used. */
static bool
open_operation (EnhanceCpuRunner *runner, EnhanceSetup setup)
{
  size_t state_size = runner->operation->state_size;
  EnhanceArena arena = {};

  setup.arena = &arena;
  runner->operation->open (runner->state, &setup);
  runner->memory = calloc (1, arena.used + ENHANCE_ARENA_ALIGNMENT);
  if (!runner->memory)
    return false;
  arena =
      (EnhanceArena){ runner->memory, -(uintptr_t) runner->memory % ENHANCE_ARENA_ALIGNMENT, true };
  runner->operation->open (memset (runner->state, 0, state_size), &setup);
  return true;
}

EnhanceCpuRunner *
enhance_cpu_runner_new (const EnhanceCpuOperation *operation, EnhanceSetup setup)
{
  EnhanceCpuRunner *runner = calloc (1, sizeof *runner);
  const EnhancePlane *luma = &(setup.in.colours ? &setup.in : &setup.out)->planes[0];

  if (!runner)
    return NULL;
  runner->operation = operation;
  runner->pace = 1;
  runner->work = luma->width * luma->height * FIRST_GUESS;
  /* libgomp answers this in a buffer that all threads share. */
  pthread_mutex_lock (&cores_lock);
  runner->cores = omp_get_num_procs ();
  pthread_mutex_unlock (&cores_lock);
  runner->state = calloc (1, operation->state_size);
  if (!runner->state || !open_operation (runner, setup)) {
    enhance_cpu_runner_free (runner);
    return NULL;
  }
  return runner;
}

void
enhance_cpu_runner_free (EnhanceCpuRunner *runner)
{
  free (runner->memory);
  free (runner->state);
  free (runner);
}

static double
thread_time (void)
{
  struct timespec time;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &time);
  return (double) time.tv_sec + (double) time.tv_nsec * 1e-9;
}

/* The frame came @seconds after the one before, and is @period later in the video. */
static void
watch_stream (EnhanceCpuRunner *runner, double seconds, double period)
{
  /* The bounds are for a frame that comes on another thread. */
  double rest = fmin (fmax (thread_time () - runner->thread_time, 0), seconds);

  runner->pace += (fmin (seconds / period, 2) - runner->pace) / 4;
  runner->rest += (rest - runner->rest) / 4;
}

static int
useful_threads (const EnhanceCpuRunner *runner, const EnhanceJob *job)
{
  double threads = fmin (runner->work / SECONDS_PER_THREAD, MAX_AUTOMATIC_THREADS);
  double allowed = PACED_SHARE * fmin (job->elapsed, LONGEST_PERIOD) - runner->rest;

  if (job->in && fabs (runner->pace - 1) < PACE_TOLERANCE && allowed > 0)
    threads = fmin (threads, ceil (runner->work / allowed));
  return runner->penalty > 0 ? 1 : (int) threads;
}

static int
claim_threads (const EnhanceCpuRunner *runner, int wanted, int useful)
{
  int busy = atomic_load (&busy_threads), threads;
  do
    threads = wanted ? wanted : enhance_max (enhance_min (runner->cores - busy, useful), 1);
  while (!atomic_compare_exchange_weak (&busy_threads, &busy, busy + threads));
  return threads;
}

static void
learn (EnhanceCpuRunner *runner, double seconds, int threads)
{
  if (threads > 1 && runner->measured && seconds > 2 * runner->work)
    runner->penalty = PENALTY_FRAMES;
  else if (runner->penalty > 0)
    runner->penalty--;
  /* A threads's time includes its waiting, which must not call for an ever larger threads. */
  if (threads == 1 || !runner->measured)
    runner->work = seconds * threads;
  else
    runner->work = fmin (runner->work * 1.01, seconds * threads);
  runner->measured = true;
}

void
enhance_cpu_runner_process (EnhanceCpuRunner *runner, const EnhanceJob *job, int threads)
{
  double start = omp_get_wtime ();
  /* The jobs of a group differ too much to learn from: most only move a frame. */
  bool typical = job->in && job->out;

  if (typical && !job->restart)
    watch_stream (runner, start - runner->last_started, job->elapsed);
  runner->last_started = start;
  threads = claim_threads (runner, threads, useful_threads (runner, job));
  runner->operation->process (runner->state, job, threads);
  if (typical)
    learn (runner, omp_get_wtime () - start, threads);
  /* Idle OpenMP workers spin for milliseconds, and only the host's environment can forbid it. */
  if (threads > 1 && start - runner->last_finished > IDLE_GAP)
    omp_pause_resource (omp_pause_soft, omp_get_initial_device ());
  atomic_fetch_sub (&busy_threads, threads);
  runner->last_finished = omp_get_wtime ();
  runner->thread_time = thread_time ();
}
