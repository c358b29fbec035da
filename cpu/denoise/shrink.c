/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One level marches down a tile, keeping three rows of coefficients. Rows two apart never meet at
 * the coarser levels, so those march twice, over the even and the odd rows. */
#include "core/denoise/shrink.h"
#include "core/denoise/export.h"
#include "cpu/denoise/passes.h"
#include "cpu/runtime/rows.h"

#define LEAD 4      /* columns that are worked on before a tile; a whole cell, and at least 2 */
#define MULTIPLE 16 /* loops run on to a multiple of this, so that they have no remainder */

typedef float Row[ENHANCE_TILE_STRIDE] __attribute__ ((aligned (64)));

typedef struct {
  Row across, down, diagonal;
} Bands;

/* Index 0 is column (tile.x - LEAD), less one spacing in the first three. */
typedef struct {
  Row inputs[2];
  Bands coefficients[3];
  Bands energies;
  Row variances, coarser;
  Row lower_sums, lower_steps, lefts, rights;
  Row spare[3];
} March;

typedef struct {
  const EnhanceComponent *component;
  EnhanceShrink shrink;
  EnhanceRect tile;
  EnhanceSheet coarser; /* what the next level removed; no data if there is none */
  EnhanceWindow target; /* for what this level removes, from the tile's corner */
  EnhanceOutlet outlet; /* instead, at level 0 */
} Level;

static int
round_up (int count)
{
  return (count + MULTIPLE - 1) & -MULTIPLE;
}

/* @count samples from (@x, @y), where they lie or in @spare. */
static const float *
mirrored_row (const EnhanceSheet *sheet, int x, int y, int count, float *spare)
{
  const float *row = enhance_sheet_row (sheet, enhance_mirror (y, sheet->height));
  int before = enhance_max (-x, 0), end = enhance_min (sheet->width - x, count);

  if (before == 0 && end == count)
    return row + x;
  for (int i = 0; i < before; i++)
    spare[i] = row[enhance_mirror (x + i, sheet->width)];
  memcpy (spare + before, row + x + before, (size_t) (end - before) * sizeof (float));
  /* No result depends on what lies further out. */
  for (int i = end; i < enhance_min (end + 8, count); i++)
    spare[i] = row[enhance_mirror (x + i, sheet->width)];
  return spare;
}

ENHANCE_INLINE const float *
read_input (const Level *job, March *march, int level, int y, int count, float *restrict to)
{
  const EnhanceSheet *sheet = &job->component->now.scales[enhance_level_scale (level)];
  int x = job->tile.x - LEAD - enhance_level_spacing (level);

  if (level == 0)
    return mirrored_row (sheet, x, y, count, to);

  const float *ahead = enhance_sheet_row (sheet, enhance_clamp (y + 4, 0, sheet->height - 2));

  for (int i = enhance_max (x, 0); i < enhance_min (x + count, sheet->width); i += ENHANCE_LINE) {
    __builtin_prefetch (ahead + i, 0, 2);
    __builtin_prefetch (ahead + sheet->stride + i, 0, 2);
  }

  const float *top = mirrored_row (sheet, x, y, count + 1, march->spare[0]);
  const float *bottom = mirrored_row (sheet, x, y + 1, count + 1, march->spare[1]);

#pragma omp simd
  for (int i = 0; i < count; i++)
    to[i] = enhance_haar (top[i], top[i + 1], bottom[i], bottom[i + 1]).sum;
  return to;
}

/* Makes the coefficients of @below, and the column energies of the row before it. */
ENHANCE_INLINE void
analyse (March *march, int below, const float *top, const float *bottom, int spacing, int count)
{
  const Bands *above = &march->coefficients[(below + 1) % 3];
  const Bands *here = &march->coefficients[(below + 2) % 3];
  Bands *made = &march->coefficients[below % 3], *energies = &march->energies;

#pragma GCC ivdep
  for (int i = 0; i < count; i++) {
    EnhanceHaar haar = enhance_haar (top[i], top[i + spacing], bottom[i], bottom[i + spacing]);

    energies->across[i] = enhance_column_energy (above->across[i], here->across[i], haar.across);
    energies->down[i] = enhance_column_energy (above->down[i], here->down[i], haar.down);
    energies->diagonal[i] =
        enhance_column_energy (above->diagonal[i], here->diagonal[i], haar.diagonal);
    made->across[i] = haar.across;
    made->down[i] = haar.down;
    made->diagonal[i] = haar.diagonal;
  }
}

ENHANCE_INLINE void
spread_variances (const Level *job, March *march, int level, int row, int count)
{
  int scale = enhance_level_scale (level), repeats = ENHANCE_CELL >> scale;
  EnhanceRect cells = { (job->tile.x - LEAD) / repeats + scale, row, count / repeats, 1 };
  const float *from =
      enhance_window (&job->component->variances[level], cells, march->spare[0]).data;

#pragma GCC ivdep
  for (int i = 0; i < cells.width; i++)
    for (int k = 0; k < repeats; k++)
      march->variances[i * repeats + k] = from[i];
}

ENHANCE_INLINE const float *
read_coarser (const Level *job, March *march, int level, int y, int count)
{
  if (!job->coarser.data)
    return march->coarser;
  if (level == 0)
    return enhance_sheet_row (&job->coarser, y - job->tile.y + 1);

  int x = (job->tile.x - LEAD) / 2;
  const float *top = mirrored_row (&job->coarser, x, y >> 1, count / 2 + 1, march->spare[0]);
  const float *bottom =
      mirrored_row (&job->coarser, x, (y + 1) >> 1, count / 2 + 1, march->spare[1]);

#pragma GCC ivdep
  for (ptrdiff_t i = 0; i < count / 2; i++) {
    march->coarser[2 * i] = enhance_enlarge (top[i], top[i], bottom[i], bottom[i]);
    march->coarser[2 * i + 1] = enhance_enlarge (top[i], top[i + 1], bottom[i], bottom[i + 1]);
  }
  return march->coarser;
}

ENHANCE_INLINE float
sum_of_three (const float *energies, int spacing)
{
  return energies[0] + energies[spacing] + energies[spacing + spacing];
}

ENHANCE_INLINE void
synthesise (March *march, const Bands *here, const float *coarser, EnhanceShrink shrink, bool plain,
    int spacing, int count)
{
  const Bands *energies = &march->energies;

#pragma GCC ivdep
  for (int i = 0; i < count; i++) {
    float edge = shrink.edge * march->variances[i];
    EnhanceHaar removed = {
      coarser[i],
      enhance_removed (&shrink, plain, here->across[i + spacing],
          sum_of_three (&energies->across[i], spacing), edge),
      enhance_removed (&shrink, plain, here->down[i + spacing],
          sum_of_three (&energies->down[i], spacing), edge),
      enhance_removed (&shrink, plain, here->diagonal[i + spacing],
          sum_of_three (&energies->diagonal[i], spacing),
          enhance_diagonal_threshold (&shrink, march->variances[i])),
    };
    EnhancePair upper = enhance_upper_part (removed), lower = enhance_lower_part (removed);
    EnhancePair from_above = { march->lower_sums[i], march->lower_steps[i] };

    march->lefts[i] = enhance_left_part (upper, from_above);
    march->rights[i] = enhance_right_part (upper, from_above);
    march->lower_sums[i] = lower.sum;
    march->lower_steps[i] = lower.step;
  }
}

static void
write_picture (const Level *job, March *march, int y)
{
  const EnhanceSheet *sheet = &job->component->now.scales[0];
  EnhanceOutlet outlet = job->outlet;
  int x = job->tile.x, width = job->tile.width;
  const float *source = enhance_sheet_row (sheet, y) + x;
  const float *lefts = march->lefts + LEAD, *rights = march->rights + LEAD - 1;
  float values[ENHANCE_TILE_WIDTH];
  uint16_t samples[ENHANCE_TILE_WIDTH];

  for (int i = 0; i < width; i++)
    values[i] = source[i] - enhance_join_parts (lefts[i], rights[i]);
  if (job->shrink.lift != 0) {
    const float *above = mirrored_row (sheet, x - 1, y - 1, width + 2, march->spare[0]);
    const float *here = mirrored_row (sheet, x - 1, y, width + 2, march->spare[1]);
    const float *below = mirrored_row (sheet, x - 1, y + 1, width + 2, march->spare[2]);

    for (int i = 0; i < width; i++)
      values[i] = enhance_contain (values[i], above + i, here + i, below + i);
  }
  for (int i = 0; i < width; i++)
    samples[i] = (uint16_t) enhance_outlet_sample (&outlet, values[i], enhance_dither (x + i, y));
  enhance_row_store (&outlet.plane, x, y, width, samples);
  if (!outlet.fractions)
    return;

  EnhancePlane fractions = enhance_outlet_fractions (&outlet);

  for (int i = 0; i < width; i++)
    samples[i] = (uint16_t) enhance_outlet_fraction (&outlet, values[i], samples[i]);
  enhance_row_store (&fractions, x, y, width, samples);
}

static void
write_removed (const Level *job, const March *march, int y)
{
  float *restrict to = (float *) job->target.data + (y - job->tile.y) * job->target.stride;

  for (int i = 0; i < job->tile.width; i++)
    to[i] = enhance_join_parts (march->lefts[LEAD + i], march->rights[LEAD + i - 2]);
}

/* Does every spacing-th row of the tile, from row @first of the sheet. */
ENHANCE_INLINE void
march_down (const Level *job, March *march, int level, int first)
{
  int spacing = enhance_level_spacing (level), end = job->tile.y + job->tile.height, cell_row = -1;
  int count = round_up (LEAD + job->tile.width);
  int coefficients = round_up (LEAD + job->tile.width + 2 * spacing);
  int inputs = level ? round_up (LEAD + job->tile.width + 3 * spacing) : coefficients + 1;
  const float *top = read_input (job, march, level, first - 2 * spacing, inputs, march->inputs[1]);

  /* Each step reads ahead by two spacings and finishes row y. The first three only fill up. */
  for (int step = 0, y = first - 3 * spacing; y < end; step++, y += spacing) {
    const float *bottom =
        read_input (job, march, level, y + 2 * spacing, inputs, march->inputs[step % 2]);

    analyse (march, step, top, bottom, spacing, coefficients);
    top = bottom;
    if (step < 2)
      continue;

    int row = enhance_level_cell (level, y, job->component->variances[level].height);

    if (row != cell_row)
      spread_variances (job, march, level, row, count);
    cell_row = row;

    const float *coarser = read_coarser (job, march, level, y, count);
    const Bands *here = &march->coefficients[(step + 2) % 3];

    if (enhance_shrink_is_plain (&job->shrink))
      synthesise (march, here, coarser, job->shrink, true, spacing, count);
    else
      synthesise (march, here, coarser, job->shrink, false, spacing, count);
    if (step > 2 && level == 0)
      write_picture (job, march, y);
    else if (step > 2)
      write_removed (job, march, y);
  }
}

ENHANCE_INLINE void
run_level (const Level *job, March *march, int level)
{
  if (!job->coarser.data)
    memset (march->coarser, 0, sizeof march->coarser);
  for (int i = 0; i < enhance_level_spacing (level); i++)
    march_down (job, march, level, job->tile.y + i);
}

/* What levels 2 and 3 remove lies in the past sheet, which is free after the prediction. */
static EnhanceSheet
removed_by (const EnhanceDenoiseFrame *frame, int c, int level)
{
  const EnhanceComponent *component = &frame->components[c];
  float *memory = component->past.scales[0].data;

  if (level == 3)
    memory += (ptrdiff_t) component->now.scales[1].stride * component->now.scales[1].height;
  return enhance_sheet_over (memory, &component->now.scales[level - 1]);
}

static EnhanceSheet
coarser_than (const EnhanceDenoiseFrame *frame, int c, int level)
{
  return level + 1 < frame->levels ? removed_by (frame, c, level + 1) : (EnhanceSheet){ NULL };
}

/* Runs level 1 for the tile and for the row and LEAD columns before it. */
static EnhanceSheet
run_level_1 (
    const EnhanceDenoiseFrame *frame, int c, EnhanceRect tile, March *march, float *scratch)
{
  EnhanceSheet removed = { scratch, .stride = ENHANCE_TILE_STRIDE };
  int left = tile.x ? LEAD : 0, above = tile.y ? 1 : 0;
  Level job = { &frame->components[c], enhance_shrink (frame, c, 1),
    { tile.x - left, tile.y - above, tile.width + left, tile.height + above },
    coarser_than (frame, c, 1),
    { enhance_sheet_row (&removed, 1 - above) + LEAD - left, removed.stride } };

  run_level (&job, march, 1);
  for (int y = 0; !left && y <= tile.height; y++)
    enhance_sheet_row (&removed, y)[LEAD - 1] = enhance_sheet_row (&removed, y)[LEAD];
  if (!above)
    memcpy (scratch, enhance_sheet_row (&removed, 1), sizeof (Row));
  return removed;
}

void
enhance_denoise_shrink (
    const EnhanceDenoiseFrame *frame, int c, int level, EnhanceRect tile, float *scratch)
{
  Level job = { &frame->components[c], enhance_shrink (frame, c, level), tile };
  March march = {};

  if (level == 0) {
    if (frame->levels > 1)
      job.coarser = run_level_1 (frame, c, tile, &march, scratch);
    job.outlet = enhance_outlet (frame, c);
    run_level (&job, &march, 0);
    return;
  }

  EnhanceSheet removed = removed_by (frame, c, level);

  job.coarser = coarser_than (frame, c, level);
  job.target = (EnhanceWindow){ enhance_sheet_row (&removed, tile.y) + tile.x, removed.stride };
  if (level == 2)
    run_level (&job, &march, 2);
  else
    run_level (&job, &march, 3);
}
