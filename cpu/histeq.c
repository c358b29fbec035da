/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/histeq.h"

#include "core/histeqcurve.h"
#include "core/histeqscene.h"

#include <omp.h>
#include <string.h>

static void
histeq_open (void *state, const EnhanceSetup *setup)
{
  EnhanceCpuHisteq *self = state;
  EnhanceArena *arena = setup->arena;

  enhance_histeq_open (&self->histeq, setup);

  size_t columns = self->histeq.tiles_x, rows = self->histeq.tiles_y;

  self->parts = arena->take (arena, (rows + ENHANCE_MAX_THREADS) * columns * sizeof *self->parts);
  self->lanes =
      arena->take (arena, sizeof *self->lanes * ENHANCE_MAX_THREADS * ENHANCE_HISTEQ_LANES);
  self->weights = arena->take (arena, setup->in.planes[0].width * sizeof *self->weights);
  /* A byte per bin of each tile, or a word per pair of bins. */
  self->lookups = arena->take (arena,
      (size_t) enhance_max ((int) (rows * columns), 2 * ENHANCE_HISTEQ_BINS) * ENHANCE_HISTEQ_BINS);
}

/* Runs on all threads, which share @survey. */
static void
find_scene (const EnhanceHisteq *shared, EnhanceSurvey *restrict survey)
{
  const EnhanceHisteq histeq = *shared;
  EnhanceSurveyWork cell_work;
  EnhanceSceneWork scene_work;

#pragma omp for
  for (int cell = 0; cell < ENHANCE_HISTEQ_CELLS; cell++)
    enhance_histeq_survey_cell (&histeq, survey, cell, &cell_work);
#pragma omp single
  enhance_histeq_update_scene (&histeq, survey, &scene_work, histeq.scene);
}

/* Each row of tiles is cut into @parts, so that every thread has one. */
static void
count_part (const EnhanceCpuHisteq *self, int index, int parts)
{
  const EnhanceHisteq *histeq = &self->histeq;
  EnhanceRect tile = enhance_histeq_tile (histeq, 0, index / parts);
  ptrdiff_t columns = histeq->tiles_x;
  int part = index % parts;

  enhance_histeq_count (histeq, tile.y + tile.height * part / parts,
      tile.y + tile.height * (part + 1) / parts,
      self->lanes + (ptrdiff_t) omp_get_thread_num () * ENHANCE_HISTEQ_LANES,
      self->parts + index * columns);
}

static void
build_table (const EnhanceCpuHisteq *self, int column, int row, int parts)
{
  EnhanceHisteq histeq = self->histeq;
  EnhanceCurveWork work;

  memset (work.counts, 0, sizeof work.counts);
  memcpy (work.previous, histeq.curves + enhance_histeq_first_knot (&histeq, column, row),
      sizeof work.previous);
  for (int part = 0; part < parts; part++) {
    const uint32_t *counts = self->parts[(row * parts + part) * histeq.tiles_x + column];

    for (int k = 0; k < ENHANCE_HISTEQ_BINS; k++)
      work.counts[k] += counts[k];
  }
  enhance_histeq_build_table (&histeq, histeq.scene, &work, column, row);
}

static void
histeq_process (void *state, const EnhanceJob *job, int threads)
{
  EnhanceCpuHisteq *self = state;
  const EnhanceHisteq *histeq = &self->histeq;

  enhance_histeq_prepare (&self->histeq, job);

  EnhanceSurvey survey;
  bool deep = enhance_histeq_is_deep (histeq);
  int parts = enhance_div_up (threads, histeq->tiles_y), height = job->in->planes[0].height;
  int band = enhance_div_up (height, threads * ENHANCE_HISTEQ_ROW_GROUP) * ENHANCE_HISTEQ_ROW_GROUP;

#pragma omp parallel num_threads(threads)
  {
    /* The survey sets the bins of deep samples. For others it can wait until they are cached. */
    if (histeq->needs_survey && deep)
      find_scene (histeq, &survey);
#pragma omp for
    for (int i = 0; i < histeq->tiles_y * parts; i++)
      count_part (self, i, parts);
    if (histeq->needs_survey && !deep)
      find_scene (histeq, &survey);
#pragma omp for
    for (int row = 0; row < histeq->tiles_y; row++)
      for (int column = 0; column < histeq->tiles_x; column++)
        build_table (self, column, row, parts);
    if (job->out) {
#pragma omp single
      enhance_histeq_map_prepare (self);
#pragma omp for nowait
      for (int top = 0; top < height; top += band)
        enhance_histeq_map_rows (self, top, enhance_min (top + band, height));
    }
  }
  if (job->report)
    enhance_histeq_write_report (histeq);
}

const EnhanceCpuOperation ENHANCE_CPU_SYMBOL (enhance_histeq_cpu) = {
  .state_size = sizeof (EnhanceCpuHisteq),
  .open = histeq_open,
  .process = histeq_process,
};
