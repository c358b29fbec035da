/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/histeq/passes.h"

#include "core/histeq/curve.h"
#include "core/histeq/scene.h"

#include <omp.h>
#include <string.h>

static void
histeq_open (void *state, const EnhanceSetup *setup)
{
  EnhanceCpuHisteq *self = state;
  EnhanceArena *arena = setup->arena;

  enhance_histeq_open (&self->histeq, setup);

  size_t columns = self->histeq.tiles_x, rows = self->histeq.tiles_y;

  self->parts =
      enhance_arena_take (arena, (rows + ENHANCE_MAX_THREADS) * columns, sizeof *self->parts);
  self->copies = enhance_arena_take (
      arena, ENHANCE_MAX_THREADS * ENHANCE_HISTEQ_SCRATCH, sizeof *self->copies);
  self->weights = enhance_arena_take (arena, setup->in.planes[0].width, sizeof *self->weights);
  /* A byte per bin of each tile, or a word per pair of bins. */
  self->lookups = enhance_arena_take (
      arena, enhance_max ((int) (rows * columns), 2 * ENHANCE_HISTEQ_BINS), ENHANCE_HISTEQ_BINS);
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
      self->copies + (ptrdiff_t) omp_get_thread_num () * ENHANCE_HISTEQ_SCRATCH,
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
map_pieces (
    const EnhanceCpuHisteq *self, EnhanceMapPiece *map_piece, int width, int top, int bottom)
{
  for (int y = top; y < bottom; y++)
    for (int x = 0; x < width; x += ENHANCE_PIECE)
      map_piece (self, x, y, enhance_min (width - x, ENHANCE_PIECE));
}

static void
map_rows (const EnhanceCpuHisteq *self, int top, int bottom)
{
  const EnhancePicture *in = &self->histeq.in, *out = &self->histeq.out;
  EnhanceMapPiece *map_first = enhance_histeq_map_luma;

  if (in->rgb)
    map_first = enhance_histeq_map_rgb;
  else if (enhance_histeq_is_deep (&self->histeq))
    map_first = enhance_histeq_map_deep_luma;

  for (int y = top; y < bottom; y += ENHANCE_HISTEQ_ROW_GROUP) {
    int end = enhance_min (y + ENHANCE_HISTEQ_ROW_GROUP, bottom);
    int chroma_top = y >> in->sub_y, chroma_end = enhance_div_up (end, 1 << in->sub_y);

    map_pieces (self, map_first, in->planes[0].width, y, end);
    if (in->colours == 3 && !in->rgb)
      map_pieces (self, enhance_histeq_map_chroma, in->planes[1].width, chroma_top, chroma_end);
    if (self->histeq.to_sdr) {
      map_pieces (self, enhance_histeq_sdr_luma, in->planes[0].width, y, end);
      map_pieces (self, enhance_histeq_sdr_chroma, in->planes[1].width, chroma_top, chroma_end);
    }
    if (in->planes[ENHANCE_ALPHA].width && !in->rgb)
      for (int row = y; row < end; row++)
        enhance_row_copy (&in->planes[ENHANCE_ALPHA], &out->planes[ENHANCE_ALPHA], row);
  }
}

/* Runs on all threads. */
static void
run_pass (void *context, const EnhanceHisteq *shared, EnhanceHisteqPass pass)
{
  /* A copy, so that the compiler knows that no store changes it. */
  const EnhanceHisteq histeq = *shared;
  const EnhanceSurveyInput input = enhance_histeq_survey_input (&histeq);
  EnhanceCpuHisteq *self = context;
  int threads = omp_get_num_threads (), height = histeq.in.planes[0].height;
  int parts = enhance_div_up (threads, histeq.tiles_y);
  int band = enhance_round_up (enhance_div_up (height, threads), ENHANCE_HISTEQ_ROW_GROUP);
  EnhanceSurveyWork zone_work;
  EnhanceSceneWork scene_work;

  if (pass == ENHANCE_HISTEQ_SURVEY) {
#pragma omp for
    for (int zone = 0; zone < ENHANCE_ZONES; zone++)
      enhance_survey_zone (&input, histeq.survey, zone, &zone_work);
  } else if (pass == ENHANCE_HISTEQ_FIND_SCENE) {
#pragma omp single
    enhance_histeq_update_scene (&histeq, histeq.survey, &scene_work, histeq.scene);
  } else if (pass == ENHANCE_HISTEQ_COUNT) {
#pragma omp for
    for (int i = 0; i < histeq.tiles_y * parts; i++)
      count_part (self, i, parts);
  } else if (pass == ENHANCE_HISTEQ_BUILD_TABLES) {
#pragma omp for
    for (int i = 0; i < histeq.tiles_x * histeq.tiles_y; i++)
      build_table (self, i % histeq.tiles_x, i / histeq.tiles_x, parts);
  } else if (pass == ENHANCE_HISTEQ_REPORT) {
#pragma omp single nowait
    enhance_histeq_write_report (&histeq);
  } else if (pass == ENHANCE_HISTEQ_MAP) {
    /* This tone-maps too, while the rows are in the cache. */
#pragma omp single
    enhance_histeq_map_prepare (self);
#pragma omp for nowait
    for (int top = 0; top < height; top += band)
      map_rows (self, top, enhance_min (top + band, height));
  }
}

static void
histeq_process (void *state, const EnhanceJob *job, int threads)
{
  EnhanceCpuHisteq *self = state;

  enhance_histeq_prepare (&self->histeq, job);
#pragma omp parallel num_threads(threads)
  enhance_histeq_schedule (&self->histeq, run_pass, self);
}

const EnhanceCpuOperation ENHANCE_CPU_SYMBOL (enhance_histeq_cpu) = {
  .state_size = sizeof (EnhanceCpuHisteq),
  .open = histeq_open,
  .process = histeq_process,
};
