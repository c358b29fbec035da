/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/crf/passes.h"

#include "core/crf/lattice.h"
#include "cpu/runtime/rows.h"

#include <omp.h>

typedef struct {
  EnhanceCrf crf;
  int *band; /* the first cell of each patch in the band */
  int band_size;
  int *scratch; /* these two are per thread */
  EnhanceCrfWindow *windows;
} State;

static void
crf_open (void *data, const EnhanceSetup *setup)
{
  State *state = data;
  EnhanceArena *arena = setup->arena;
  const EnhanceCrfField *larger = &state->crf.fields[0];

  enhance_crf_open (&state->crf, setup);
  state->band = enhance_arena_take (arena, larger->patches_x * larger->patches_y, sizeof (int));
  state->scratch = enhance_arena_take (
      arena, ENHANCE_MAX_THREADS * enhance_crf_gather_scratch (larger), sizeof (int));
  state->windows = enhance_arena_take (arena, ENHANCE_MAX_THREADS, sizeof *state->windows);
}

static int
patch_start (const EnhanceCrfField *field, int patch)
{
  return patch / field->patches_x * ENHANCE_CRF_PATCH_HEIGHT * field->stride +
      patch % field->patches_x * ENHANCE_CRF_PATCH_WIDTH;
}

ENHANCE_INLINE void
step_patch (const EnhanceCrfField *field, int start, void (*step) (const EnhanceCrfField *, int))
{
  for (int y = 0; y < ENHANCE_CRF_PATCH_HEIGHT; y++)
    for (int x = 0; x < ENHANCE_CRF_PATCH_WIDTH; x += ENHANCE_LANES)
      step (field, start + y * field->stride + x);
}

static bool
is_in_band (const EnhanceCrfField *field, int start)
{
  int uncertain = 0;

  for (int y = 0; y < ENHANCE_CRF_PATCH_HEIGHT; y++)
#pragma omp simd reduction(+ : uncertain)
    for (int x = 0; x < ENHANCE_CRF_PATCH_WIDTH; x++)
      uncertain += enhance_crf_is_uncertain (field, start + y * field->stride + x);
  return uncertain > 0;
}

static void
find_band (State *state, const EnhanceCrfField *field)
{
  int patches = field->patches_x * field->patches_y;

#pragma omp for
  for (int patch = 0; patch < patches; patch++) {
    step_patch (field, patch_start (field, patch), enhance_crf_blur_down);
    field->in_band[patch] = is_in_band (field, patch_start (field, patch));
  }
#pragma omp single
  {
    state->band_size = 0;
    for (int patch = 0; patch < patches; patch++)
      if (field->in_band[patch])
        state->band[state->band_size++] = patch_start (field, patch);
  }
}

/* Runs on all threads. The blur is done with the gathering, and the set-up with the first fit,
 * while their cells are in the cache. */
static void
run_pass (void *context, const EnhanceCrfField *shared, EnhanceCrfPass pass)
{
  const EnhanceCrfField own = *shared, *field = &own;
  State *state = context;
  int thread = omp_get_thread_num ();

  if (pass == ENHANCE_CRF_GATHER) {
#pragma omp for
    for (int row = -field->margin; row < enhance_crf_rows_end (field); row++) {
      enhance_crf_gather_row (
          field, row, state->scratch + thread * enhance_crf_gather_scratch (field));
      for (int x = 0; x < field->patches_x * ENHANCE_CRF_PATCH_WIDTH; x += ENHANCE_LANES)
        enhance_crf_blur_across (field, row * field->stride + x);
    }
  } else if (pass == ENHANCE_CRF_FIND_BAND) {
    find_band (state, field);
  } else if (pass == ENHANCE_CRF_FIT_COLOURS) {
#pragma omp for
    for (int i = 0; i < state->band_size; i++) {
      if (field->iteration == 0)
        step_patch (field, state->band[i], enhance_crf_set_up);
      step_patch (field, state->band[i], enhance_crf_fit_colours);
    }
  } else if (pass == ENHANCE_CRF_SWEEP) {
#pragma omp for
    for (int i = 0; i < state->band_size; i++)
      step_patch (field, state->band[i], enhance_crf_sweep);
  } else if (pass == ENHANCE_CRF_WRITE_TILES) {
#pragma omp for schedule(dynamic)
    for (int row = 0; row < field->tiles_y; row++)
      enhance_crf_write_tiles (field, row, &state->windows[thread]);
  }
}

static void
crf_process (void *data, const EnhanceJob *job, int threads)
{
  State *state = data;

  enhance_crf_prepare (&state->crf, job);
#pragma omp parallel num_threads(threads)
  {
    EnhanceCrf crf = state->crf;

    /* The first pass ends with a barrier, which puts this before any alpha is written. */
    for (int i = 0; i < crf.colour.count; i++)
#pragma omp for nowait
      for (int y = 0; y < crf.colour.from[i].height; y++)
        enhance_row_copy (&crf.colour.from[i], &crf.colour.to[i], y);
    enhance_crf_schedule (&crf, run_pass, state);
#pragma omp masked
    state->crf = crf;
  }
}

const EnhanceCpuOperation ENHANCE_CPU_SYMBOL (enhance_crf_cpu) = {
  sizeof (State),
  crf_open,
  crf_process,
};
