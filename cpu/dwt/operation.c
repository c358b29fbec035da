/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The wavelet transform on the CPU. A tile slides down through a ring of input rows, so that a
 * level reads and writes memory once. Rows are held as their even and their odd columns, which
 * gives every loop unit stride. */
#include "core/dwt/schedule.h"

#include "cpu/runtime/rows.h"

#include <string.h>

#define TILE_PAIRS 512 /* of columns */
#define TILE_ROWS 96
#define HALO_PAIRS (ENHANCE_MAX_RADIUS / 2)
#define LEAD 16 /* floats before a tile's first pair: the halo, aligned to a cache line */

typedef struct {
  alignas (64) float halves[2][LEAD + TILE_PAIRS + LEAD];
} Row;

typedef struct {
  const EnhancePass *pass;
  const EnhanceTaps *taps;
  bool synthesis;
  int x, y; /* in pairs, and in rows */
  int pairs, rows;
  EnhanceTerm terms[ENHANCE_MAX_TAPS];
  int n_terms;
  EnhancePlane fine;          /* what synthesis writes */
  EnhanceQuadrants quadrants; /* what analysis writes */
} Tile;

typedef struct {
  const EnhanceTaps *taps;
  int threads;
} Context;

static void
load_fine_pairs (
    const EnhancePlane *plane, int x, int y, int pairs, float *restrict even, float *restrict odd)
{
  uint16_t samples[2 * TILE_PAIRS + 4 * HALO_PAIRS];

  if (plane->depth == ENHANCE_FLOAT_DEPTH) {
    const EnhanceCoefficient *from = enhance_coefficient_at (plane, 2 * x, y);

    for (ptrdiff_t i = 0; i < pairs; i++) {
      even[i] = from[2 * i];
      odd[i] = from[2 * i + 1];
    }
    return;
  }

  int real = enhance_clamp (plane->width - 2 * x, 0, 2 * pairs);

  if (real > 0)
    enhance_row_load (plane, 2 * x, y, real, samples);
  for (int i = real; i < 2 * pairs; i++)
    samples[i] = (uint16_t) enhance_plane_get (plane, plane->width - 1, y);
  for (ptrdiff_t i = 0; i < pairs; i++) {
    uint32_t pair;

    memcpy (&pair, &samples[2 * i], sizeof pair);
    even[i] = (float) (int) (pair & 0xffff);
    odd[i] = (float) (int) (pair >> 16);
  }
}

/* Row @y of one term, with the halo. */
static void
load_term (const Tile *tile, const EnhanceTerm *term, int y, Row *row)
{
  const EnhancePass *pass = tile->pass;
  int period = pass->width / 2, end = tile->pairs + HALO_PAIRS;

  for (int i = -HALO_PAIRS, run; i < end; i += run) {
    int x = enhance_wrap (tile->x + i, period);

    run = enhance_min (end - i, period - x);
    if (!tile->synthesis) {
      load_fine_pairs (&term->fine, x, enhance_min (y, term->fine.height - 1), run,
          &row->halves[0][LEAD + i], &row->halves[1][LEAD + i]);
      continue;
    }
    for (int half = 0; half < 2; half++)
      memcpy (&row->halves[half][LEAD + i], enhance_band_row (pass, &term->quadrants, y, half) + x,
          sizeof (float) * run);
  }
}

/* Row @y, filtered along time. */
static void
load_row (const Tile *tile, int y, Row *restrict row)
{
  int end = LEAD + tile->pairs + HALO_PAIRS;
  Row term;

  y = enhance_wrap (y, tile->pass->height);
  if (tile->pass->length == 1) {
    load_term (tile, &tile->terms[0], y, row);
    return;
  }
  memset (row, 0, sizeof *row);
  for (int t = 0; t < tile->n_terms; t++) {
    float weight = tile->terms[t].weight;

    load_term (tile, &tile->terms[t], y, &term);
    for (int half = 0; half < 2; half++)
      for (int i = LEAD - HALO_PAIRS; i < end; i++)
        row->halves[half][i] =
            enhance_multiply_add (weight, term.halves[half][i], row->halves[half][i]);
  }
}

/* @window holds in[n - radius] to in[n + radius]. */
ENHANCE_INLINE float
apply_taps (const EnhanceTaps *taps, int radius, int parity, const float *window)
{
  return enhance_weighted_sum (
      &taps->weights[parity][ENHANCE_MAX_RADIUS - radius], window, 2 * radius + 1);
}

/* Gives an even and an odd row from the 2 * radius + 2 in @rows. */
ENHANCE_INLINE void
filter_columns (
    const EnhanceTaps *taps, int radius, Row *const *rows, int pairs, Row *restrict results)
{
  int end = (LEAD + pairs + HALO_PAIRS + LEAD - 1) / LEAD * LEAD;

  for (int half = 0; half < 2; half++)
#pragma GCC ivdep
    for (int i = 0; i < end; i++) {
      float window[ENHANCE_MAX_TAPS + 1];

      for (int j = 0; j < 2 * radius + 2; j++)
        window[j] = rows[j]->halves[half][i];
      results[0].halves[half][i] = apply_taps (taps, radius, 0, window);
      results[1].halves[half][i] = apply_taps (taps, radius, 1, window + 1);
    }
}

/* Gives the even or the odd columns. */
ENHANCE_INLINE void
filter_row (const EnhanceTaps *taps, int radius, int parity, const Row *row, int pairs,
    EnhanceCoefficient *restrict results)
{
  for (int i = 0; i < pairs; i++) {
    float window[ENHANCE_MAX_TAPS];

    for (int j = 0; j <= 2 * radius; j++)
      window[j] = row->halves[(j + parity) % 2][LEAD + i + (j + parity) / 2 - radius / 2];
    results[i] = apply_taps (taps, radius, parity, window);
  }
}

static void
store_fine_row (const Tile *tile, int y, const Row *row)
{
  const EnhancePlane *plane = &tile->fine;
  const float *even = &row->halves[0][LEAD], *odd = &row->halves[1][LEAD];
  int pairs = tile->pairs;

  if (plane->depth == ENHANCE_FLOAT_DEPTH) {
    EnhanceCoefficient *restrict to = enhance_coefficient_at (plane, 2 * tile->x, y);

    for (ptrdiff_t i = 0; i < pairs; i++) {
      to[2 * i] = even[i];
      to[2 * i + 1] = odd[i];
    }
    return;
  }

  int real = enhance_min (plane->width - 2 * tile->x, 2 * pairs), max = enhance_plane_max (plane);
  uint16_t samples[2 * TILE_PAIRS];

  if (real <= 0 || y >= plane->height)
    return;
  for (ptrdiff_t i = 0; i < pairs; i++) {
    samples[2 * i] = (uint16_t) enhance_coefficient_to_sample (even[i], 0, max);
    samples[2 * i + 1] = (uint16_t) enhance_coefficient_to_sample (odd[i], 0, max);
  }
  enhance_row_store (plane, 2 * tile->x, y, real, samples);
}

/* Returns NULL if the pass leaves that band out. */
static EnhanceCoefficient *
target_of (const Tile *tile, int y, int half, Row *fine)
{
  const EnhanceQuadrants *to = &tile->quadrants;

  if (tile->synthesis)
    return &fine->halves[half][LEAD];
  if (!(half || y % 2 ? to->bands.data : to->low.data))
    return NULL;
  return enhance_band_row (tile->pass, to, y, half) + tile->x;
}

ENHANCE_INLINE void
filter_tile (const Tile *tile, int radius)
{
  const EnhanceTaps taps = *tile->taps;
  int span = 2 * radius + 2;
  Row ring[ENHANCE_MAX_TAPS + 1], columns[2], fine, *rows[ENHANCE_MAX_TAPS + 1];

  /* filter_columns() works on whole cache lines, and must not meet slow, denormal leftovers. */
  memset (ring, 0, sizeof (Row) * span);
  for (int j = 0; j < span - 2; j++)
    load_row (tile, tile->y - radius + j, &ring[j]);

  for (int top = 0; top < tile->rows; top += 2) {
    for (int j = 0; j < span; j++)
      rows[j] = &ring[(top + j) % span];
    for (int j = span - 2; j < span; j++)
      load_row (tile, tile->y + top - radius + j, rows[j]);
    filter_columns (&taps, radius, rows, tile->pairs, columns);

    for (int j = 0; j < 2; j++) {
      int y = tile->y + top + j;
      EnhanceCoefficient *even = target_of (tile, y, 0, &fine),
                         *odd = target_of (tile, y, 1, &fine);

      if (even)
        filter_row (&taps, radius, 0, &columns[j], tile->pairs, even);
      if (odd)
        filter_row (&taps, radius, 1, &columns[j], tile->pairs, odd);
      if (tile->synthesis)
        store_fine_row (tile, y, &fine);
    }
  }
}

static int
tiles_across (const EnhancePass *pass)
{
  return enhance_div_up (pass->width / 2, TILE_PAIRS);
}

static int
tiles_in_slice (const EnhancePass *pass)
{
  return tiles_across (pass) * enhance_div_up (pass->height, TILE_ROWS);
}

static void
run_tile (const EnhancePass *pass, const EnhanceTaps *taps, bool synthesis, int number)
{
  int result = number / tiles_in_slice (pass), place = number % tiles_in_slice (pass);
  int reach = pass->length > 1 ? taps->radius : 0;
  Tile tile = {
    .pass = pass,
    .taps = taps,
    .synthesis = synthesis,
    .x = place % tiles_across (pass) * TILE_PAIRS,
    .y = place / tiles_across (pass) * TILE_ROWS,
    .fine = enhance_volume_slice (&pass->fine, result),
    .quadrants = { enhance_volume_slice (&pass->low, result), pass->bands.plane },
  };

  tile.pairs = enhance_min (TILE_PAIRS, pass->width / 2 - tile.x);
  tile.rows = enhance_min (TILE_ROWS, pass->height - tile.y);
  for (int distance = -reach; distance <= reach; distance++) {
    tile.terms[tile.n_terms] =
        enhance_pass_term (pass, taps, synthesis, reach > 0, result, distance);
    tile.n_terms += tile.terms[tile.n_terms].weight != 0;
  }
  if (taps->radius == ENHANCE_SHORT_RADIUS)
    filter_tile (&tile, ENHANCE_SHORT_RADIUS);
  else
    filter_tile (&tile, ENHANCE_MAX_RADIUS);
}

static void
keep_row (const EnhancePass *pass, int y)
{
  const EnhancePlane *from = &pass->fine.plane, *to = &pass->low.plane;
  uint8_t *target = enhance_plane_at (to, 0, y);

  if (from->depth == ENHANCE_FLOAT_DEPTH || from->step == 1) {
    memcpy (target, enhance_plane_at (from, 0, y), (size_t) from->width * from->step);
    return;
  }

  uint16_t samples[ENHANCE_MAX_SIDE];

  enhance_row_load (from, 0, y, from->width, samples);
  enhance_row_store (to, 0, y, from->width, samples);
}

static void
show_row (const EnhancePass *shared, int y)
{
  const EnhancePass pass = *shared;
  uint16_t samples[ENHANCE_MAX_SIDE];
  int width = pass.fine.plane.width, x = 0;

  while (pass.bands.plane.data && x < width)
    for (EnhanceBandView view = enhance_band_view (&pass, x, y); x < view.end; x++)
      samples[x] = (uint16_t) enhance_band_sample (&pass, &view, x, y);
  for (; x < width; x++)
    samples[x] = (uint16_t) pass.white;
  enhance_row_store (&pass.fine.plane, 0, y, width, samples);
}

static void
run_passes (void *data, EnhancePassKind kind, const EnhancePass *passes, int count)
{
  const Context *context = data;

#pragma omp parallel num_threads(context->threads)
  for (const EnhancePass *pass = passes; pass < passes + count; pass++) {
    if (kind == ENHANCE_PASS_ANALYSE || kind == ENHANCE_PASS_SYNTHESISE) {
#pragma omp for schedule(dynamic) nowait
      for (int tile = 0; tile < tiles_in_slice (pass) * pass->count; tile++)
        run_tile (pass, context->taps, kind == ENHANCE_PASS_SYNTHESISE, tile);
    } else {
#pragma omp for nowait
      for (int y = 0; y < pass->fine.plane.height; y++)
        (kind == ENHANCE_PASS_KEEP ? keep_row : show_row) (pass, y);
    }
  }
}

static void
transform_open (void *state, const EnhanceSetup *setup)
{
  enhance_dwt_open (state, setup);
}

static void
transform_process (void *state, const EnhanceJob *job, int threads)
{
  const EnhanceDwt *transform = state;

  enhance_dwt_process (transform, job, run_passes, &(Context){ &transform->taps, threads });
}

const EnhanceCpuOperation ENHANCE_CPU_SYMBOL (enhance_dwt_cpu) = {
  .state_size = sizeof (EnhanceDwt),
  .open = transform_open,
  .process = transform_process,
};
