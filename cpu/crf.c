/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/crf.h"

#include "core/crfgrid.h"

#include <omp.h>
#include <string.h>

typedef struct {
  EnhanceCrf crf;
  bool *in_band; /* per patch */
  int *band;     /* the first cell of each patch in the band */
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

  size_t patches = (size_t) larger->patches_x * larger->patches_y;

  state->in_band = arena->take (arena, patches * sizeof *state->in_band);
  state->band = arena->take (arena, patches * sizeof *state->band);
  state->scratch = arena->take (
      arena, ENHANCE_MAX_THREADS * enhance_crf_gather_scratch (larger) * sizeof *state->scratch);
  state->windows = arena->take (arena, ENHANCE_MAX_THREADS * sizeof *state->windows);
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

/* Every thread of the team calls this and the next two. */
static void
find_band (State *state, const EnhanceCrfField *field)
{
  int *scratch = state->scratch + omp_get_thread_num () * enhance_crf_gather_scratch (field);
  int patches = field->patches_x * field->patches_y;

#pragma omp for
  for (int row = -field->margin; row < enhance_crf_rows_end (field); row++) {
    enhance_crf_gather_row (field, row, scratch);
    for (int x = 0; x < field->patches_x * ENHANCE_CRF_PATCH_WIDTH; x += ENHANCE_LANES)
      enhance_crf_blur_across (field, row * field->stride + x);
  }
#pragma omp for
  for (int patch = 0; patch < patches; patch++) {
    step_patch (field, patch_start (field, patch), enhance_crf_blur_down);
    state->in_band[patch] = is_in_band (field, patch_start (field, patch));
  }
#pragma omp single
  {
    state->band_size = 0;
    for (int patch = 0; patch < patches; patch++)
      if (state->in_band[patch])
        state->band[state->band_size++] = patch_start (field, patch);
  }
}

/* @field is the thread's own copy. */
static void
infer (const State *state, EnhanceCrfField *field)
{
  for (int iteration = 0; iteration < state->crf.iterations; iteration++) {
    enhance_crf_begin_iteration (field, iteration, state->crf.iterations);
#pragma omp for
    for (int i = 0; i < state->band_size; i++) {
      if (iteration == 0)
        step_patch (field, state->band[i], enhance_crf_set_up);
      step_patch (field, state->band[i], enhance_crf_fit_colours);
    }
    for (int sweep = 0; sweep < ENHANCE_CRF_SWEEPS; sweep++) {
#pragma omp for
      for (int i = 0; i < state->band_size; i++)
        step_patch (field, state->band[i], enhance_crf_sweep);
      enhance_crf_end_sweep (field);
    }
  }
}

static void
refine_field (State *state, EnhanceCrfField *shared)
{
  EnhanceCrfField field = *shared;

  find_band (state, &field);
  infer (state, &field);
#pragma omp for schedule(dynamic)
  for (int row = 0; row < field.tiles_y; row++)
    enhance_crf_write_tiles (&field, row, &state->windows[omp_get_thread_num ()]);
#pragma omp masked
  *shared = field;
}

static void
crf_process (void *data, const EnhanceJob *job, int threads)
{
  State *state = data;
  EnhanceCrfCopy copies[3];
  int count = enhance_crf_plan_copies (job, copies);

  enhance_crf_prepare (&state->crf, job);
#pragma omp parallel num_threads(threads)
  {
    /* The waits in find_band() put these before any alpha is written. */
    for (const EnhanceCrfCopy *copy = copies; copy < copies + count; copy++)
#pragma omp for nowait
      for (ptrdiff_t y = 0; y < copy->rows; y++)
        memcpy (copy->to + y * copy->to_stride, copy->from + y * copy->from_stride, copy->bytes);
    for (int i = 0; i < state->crf.field_count; i++)
      refine_field (state, &state->crf.fields[i]);
  }
}

const EnhanceCpuOperation ENHANCE_CPU_SYMBOL (enhance_crf_cpu) = {
  sizeof (State),
  crf_open,
  crf_process,
};
