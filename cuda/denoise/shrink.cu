/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A warp marches down a strip, four columns to a lane, with its recent rows in registers and its
 * neighbours' columns a shuffle away. Rows two apart never meet at the coarser levels, so there a
 * pair of warps takes the even and the odd ones. */
#include "core/denoise/export.h"
#include "core/denoise/shrink.h"
#include "cuda/analysis/cells.cuh"
#include "cuda/denoise/launch.h"
#include "cuda/runtime/runs.cuh"

struct Row {
  float at[4];
};

struct Bands {
  Row across, down, diagonal;
};

/* What a step needs from memory. It is fetched a step ahead, and only then worked on. */
struct Fetched {
  float top[5], bottom[5];
  float coarser[2][4];
  Row variances;
};

/* The columns that a lane reads, mirrored. */
struct Lane {
  int x;
  bool inside;
  int columns[5], coarser_columns[3], cells[4];
};

struct Job {
  EnhanceSheet sheet, coarser, variance;
  Lane lane;
};

/* The row moved so that each column holds what lay BY columns to its right. */
template <int BY>
ENHANCE_INLINE Row
shifted (Row row)
{
  Row result;

#pragma unroll
  for (int i = 0; i < 4; i++)
    result.at[i] = i + BY < 0 ? __shfl_up_sync (~0u, row.at[(i + BY) & 3], 1)
        : i + BY > 3          ? __shfl_down_sync (~0u, row.at[(i + BY) & 3], 1)
                              : row.at[(i + BY) & 3];
  return result;
}

/* A strip that is INSIDE the sheet needs no mirrored columns. The full-size sheet has whole groups
 * of four, so there a lane outside loads a group and leaves it to in_order() to turn it round. All
 * lanes take one path: two would wait for each other's loads. */
template <int LEVEL, bool INSIDE>
ENHANCE_INLINE void
fetch_four (const EnhanceSheet *sheet, const Lane *lane, int y, float *to, bool fifth)
{
  const float *row = sheet->data + enhance_mirror (y, sheet->height) * sheet->stride;

  if (INSIDE) {
    enhance_load_four (row, lane->x, to);
  } else if (enhance_level_scale (LEVEL) == 0) {
    enhance_load_four (row, lane->columns[0] & ~3, to);
  } else {
#pragma unroll
    for (int i = 0; i < 4; i++)
      to[i] = row[lane->columns[i]];
  }
  /* The other lanes get it from their neighbour. */
  if (fifth && threadIdx.x % 32 == 31)
    to[4] = row[INSIDE ? lane->x + 4 : lane->columns[4]];
}

/* For the step that finishes row @y. */
template <int LEVEL, bool INSIDE>
ENHANCE_INLINE Fetched
fetch (const Job *job, int y)
{
  const Lane *lane = &job->lane;
  int ahead = y + 2 * enhance_level_spacing (LEVEL);
  const float *variances = job->variance.data +
      enhance_level_cell (LEVEL, y, job->variance.height) * job->variance.stride;
  Fetched fetched = {};

  fetch_four<LEVEL, INSIDE> (&job->sheet, lane, ahead, fetched.top, LEVEL > 0);
  if (LEVEL > 0)
    fetch_four<LEVEL, INSIDE> (&job->sheet, lane, ahead + 1, fetched.bottom, true);
#pragma unroll
  for (int i = 0; i < 4; i++)
    fetched.variances.at[i] = i % (4 >> enhance_level_scale (LEVEL))
        ? fetched.variances.at[(i - 1) & 3]
        : variances[lane->cells[i]];
  if (LEVEL == 0 && job->coarser.data) {
    fetch_four<LEVEL, INSIDE> (&job->coarser, lane, y, fetched.coarser[0], false);
  } else if (LEVEL < ENHANCE_DENOISE_LEVELS - 1 && job->coarser.data) {
#pragma unroll
    for (int k = 0; k < 2; k++) {
      const float *row = job->coarser.data +
          enhance_mirror ((y + k) >> 1, job->coarser.height) * job->coarser.stride;

#pragma unroll
      for (int i = 0; i < 3; i++)
        fetched.coarser[k][i] =
            INSIDE ? (row + lane->coarser_columns[0])[i] : row[lane->coarser_columns[i]];
    }
  }
  return fetched;
}

ENHANCE_INLINE void
reverse_if (bool condition, float *four)
{
  Row before = { { four[0], four[1], four[2], four[3] } };

#pragma unroll
  for (int i = 0; i < 4; i++)
    four[i] = condition ? before.at[3 - i] : before.at[i];
}

template <int LEVEL, bool INSIDE>
ENHANCE_INLINE Fetched
in_order (const Lane *lane, Fetched fetched)
{
  if (!INSIDE && enhance_level_scale (LEVEL) == 0) {
    reverse_if (!lane->inside, fetched.top);
    reverse_if (!lane->inside, LEVEL ? fetched.bottom : fetched.coarser[0]);
  }
  return fetched;
}

ENHANCE_INLINE void
complete (float *five)
{
  float next = __shfl_down_sync (~0u, five[0], 1);

  five[4] = threadIdx.x % 32 == 31 ? five[4] : next;
}

template <int LEVEL>
ENHANCE_INLINE Row
input_of (Fetched fetched)
{
  float *top = fetched.top, *bottom = fetched.bottom;
  Row input;

  if (LEVEL > 0) {
    complete (top);
    complete (bottom);
  }
#pragma unroll
  for (int i = 0; i < 4; i++)
    input.at[i] = LEVEL ? enhance_haar (top[i], top[i + 1], bottom[i], bottom[i + 1]).sum : top[i];
  return input;
}

template <int LEVEL>
ENHANCE_INLINE float
coarser_of (const Fetched *fetched, int i)
{
  const float *top = fetched->coarser[0], *bottom = fetched->coarser[1];

  if (LEVEL == 0)
    return top[i];
  return enhance_enlarge (top[i / 2], top[(i + 1) / 2], bottom[i / 2], bottom[(i + 1) / 2]);
}

template <int SPACING>
ENHANCE_INLINE Row
energies (Row above, Row here, Row below)
{
  Row columns, sums;

#pragma unroll
  for (int i = 0; i < 4; i++)
    columns.at[i] = enhance_column_energy (above.at[i], here.at[i], below.at[i]);

  Row left = shifted<-SPACING> (columns), right = shifted<SPACING> (columns);

#pragma unroll
  for (int i = 0; i < 4; i++)
    sums.at[i] = left.at[i] + columns.at[i] + right.at[i];
  return sums;
}

struct March {
  Row input, input_right;
  Bands above, here, below;
  EnhancePair lower[4];
};

template <int SPACING>
ENHANCE_INLINE void
analyse (March *march, Row input)
{
  Row right = shifted<SPACING> (input);

  march->above = march->here;
  march->here = march->below;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    EnhanceHaar haar =
        enhance_haar (march->input.at[i], march->input_right.at[i], input.at[i], right.at[i]);

    march->below.across.at[i] = haar.across;
    march->below.down.at[i] = haar.down;
    march->below.diagonal.at[i] = haar.diagonal;
  }
  march->input = input;
  march->input_right = right;
}

/* What the level removes from the row of march->here. */
template <int LEVEL, bool PLAIN>
ENHANCE_INLINE Row
synthesise (March *march, const Fetched *fetched, const EnhanceShrink *shrink)
{
  constexpr int SPACING = LEVEL ? 2 : 1;
  const Bands *above = &march->above, *here = &march->here, *below = &march->below;
  Row across = energies<SPACING> (above->across, here->across, below->across);
  Row down = energies<SPACING> (above->down, here->down, below->down);
  Row diagonal = energies<SPACING> (above->diagonal, here->diagonal, below->diagonal);
  Row lefts, rights;

#pragma unroll
  for (int i = 0; i < 4; i++) {
    float variance = fetched->variances.at[i], edge = shrink->edge * variance;
    EnhanceHaar removed = {
      coarser_of<LEVEL> (fetched, i),
      enhance_removed (shrink, PLAIN, here->across.at[i], across.at[i], edge),
      enhance_removed (shrink, PLAIN, here->down.at[i], down.at[i], edge),
      enhance_removed (shrink, PLAIN, here->diagonal.at[i], diagonal.at[i],
          enhance_diagonal_threshold (shrink, variance)),
    };

    lefts.at[i] = enhance_left_part (enhance_upper_part (removed), march->lower[i]);
    rights.at[i] = enhance_right_part (enhance_upper_part (removed), march->lower[i]);
    march->lower[i] = enhance_lower_part (removed);
  }
  rights = shifted<-SPACING> (rights);
#pragma unroll
  for (int i = 0; i < 4; i++)
    lefts.at[i] = enhance_join_parts (lefts.at[i], rights.at[i]);
  return lefts;
}

ENHANCE_INLINE void
contain (const EnhanceSheet *sheet, int x, int y, Row *values)
{
  float around[3][6];

#pragma unroll
  for (int k = 0; k < 18; k++)
    around[k / 6][k % 6] = enhance_sheet_row (sheet,
        enhance_mirror (
            y + k / 6 - 1, sheet->height))[enhance_mirror (x + k % 6 - 1, sheet->width)];
#pragma unroll
  for (int i = 0; i < 4; i++)
    values->at[i] = enhance_contain (values->at[i], around[0] + i, around[1] + i, around[2] + i);
}

ENHANCE_INLINE void
store_samples (const EnhancePlane *plane, int x, int y, const int (&samples)[4])
{
  /* Interleaved bytes, such as NV12's chroma, are common enough to be spared the general case. */
  if (plane->step == 2 && plane->depth == 8 && x + 4 <= plane->width) {
#pragma unroll
    for (int i = 0; i < 4; i++)
      enhance_plane_at (plane, x, y)[2 * i] = (uint8_t) samples[i];
  } else {
    enhance_run_store (plane, x, y, samples);
  }
}

ENHANCE_INLINE void
write_picture (
    const Job *job, const EnhanceOutlet *outlet, bool sharpened, int y, Row source, Row removed)
{
  int samples[4];

#pragma unroll
  for (int i = 0; i < 4; i++)
    source.at[i] -= removed.at[i];
  if (sharpened)
    contain (&job->sheet, job->lane.x, y, &source);
#pragma unroll
  for (int i = 0; i < 4; i++)
    samples[i] = enhance_outlet_sample (outlet, source.at[i], enhance_dither (i, y));
  store_samples (&outlet->plane, job->lane.x, y, samples);
  if (!outlet->fractions)
    return;

  EnhancePlane fractions = enhance_outlet_fractions (outlet);

#pragma unroll
  for (int i = 0; i < 4; i++)
    samples[i] = enhance_outlet_fraction (outlet, source.at[i], samples[i]);
  store_samples (&fractions, job->lane.x, y, samples);
}

template <int LEVEL>
ENHANCE_INLINE Job
job_at (const EnhanceCudaDenoise *argument, EnhancePlace at)
{
  const EnhanceComponent *component = &argument->frame.components[at.c];
  Job job = { component->now.scales[enhance_level_scale (LEVEL)], argument->coarser[at.c],
    component->variances[LEVEL] };
  int x = at.x * ENHANCE_DENOISE_STRIP + 4 * ((int) threadIdx.x % 32 - 1);

  job.lane.x = x;
  job.lane.inside = x >= 0 && x + 4 <= job.sheet.width;
#pragma unroll
  for (int i = 0; i < 5; i++)
    job.lane.columns[i] = enhance_mirror (x + i, job.sheet.width);
#pragma unroll
  for (int i = 0; i < 4; i++)
    job.lane.cells[i] = enhance_level_cell (LEVEL, x + i, job.variance.width);
#pragma unroll
  for (int i = 0; i < 3; i++)
    job.lane.coarser_columns[i] = enhance_mirror (x / 2 + i, job.coarser.width);
  return job;
}

template <int LEVEL, bool PLAIN, bool INSIDE>
ENHANCE_INLINE void
march_down (const EnhanceCudaDenoise *argument, EnhancePlace at, EnhanceShrink shrink)
{
  constexpr int SPACING = LEVEL ? 2 : 1;
  Job job = job_at<LEVEL> (argument, at);
  EnhanceOutlet outlet = enhance_outlet (&argument->frame, at.c);
  /* The shuffle tells the compiler that the whole warp has the same rows. */
  int warp = at.y * ENHANCE_SHEET_WARPS + __shfl_sync (~0u, threadIdx.x / 32, 0);
  int lane = threadIdx.x % 32;
  int first = warp / SPACING * SPACING * argument->rows + warp % SPACING;
  int end = min (first + SPACING * argument->rows, LEVEL ? job.sheet.height : outlet.plane.height);
  bool writes =
      lane > 0 && lane < 31 && job.lane.x < (LEVEL ? job.sheet.width : outlet.plane.width);
  March march = {};
  Row source = {}; /* the input of the row that is finished */

  if (first >= end)
    return;
#pragma unroll
  for (int step = -4; step < -1; step++) {
    Fetched fetched = fetch<LEVEL, INSIDE> (&job, first + step * SPACING);

    source = march.input;
    analyse<SPACING> (&march, input_of<LEVEL> (in_order<LEVEL, INSIDE> (&job.lane, fetched)));
  }

  Fetched next = fetch<LEVEL, INSIDE> (&job, first - SPACING);

#pragma unroll(PLAIN ? 2 : 1)
  for (int y = first - SPACING; y < end; y += SPACING) {
    Fetched fetched = in_order<LEVEL, INSIDE> (&job.lane, next);
    Row next_source = march.input;

    next = fetch<LEVEL, INSIDE> (&job, y + SPACING);
    analyse<SPACING> (&march, input_of<LEVEL> (fetched));

    Row removed = synthesise<LEVEL, PLAIN> (&march, &fetched, &shrink);

    if (writes && y >= first && LEVEL == 0)
      write_picture (&job, &outlet, !PLAIN && shrink.lift != 0, y, source, removed);
    else if (writes && y >= first)
      enhance_store_four (enhance_sheet_row (&argument->removed[at.c], y), job.lane.x, removed.at);
    source = next_source;
  }
}

template <int LEVEL>
ENHANCE_INLINE void
shrink_level (const EnhanceCudaDenoise *argument)
{
  EnhancePlace at = enhance_block_place (&argument->shares);
  EnhanceShrink shrink = enhance_shrink (&argument->frame, at.c, LEVEL);
  int width = argument->frame.components[at.c].now.scales[enhance_level_scale (LEVEL)].width;
  /* A small sheet takes less time than fetching a second version of the code. */
  bool inside = enhance_level_scale (LEVEL) == 0 && at.x > 0 &&
      (at.x + 1) * ENHANCE_DENOISE_STRIP + 8 <= width;

  if (!enhance_shrink_is_plain (&shrink))
    march_down<LEVEL, false, false> (argument, at, shrink);
  else if (!inside)
    march_down<LEVEL, true, false> (argument, at, shrink);
  else
    march_down<LEVEL, true, true> (argument, at, shrink);
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS, ENHANCE_DENOISE_SHRINK_BLOCKS)
    shrink_0 (const __grid_constant__ EnhanceCudaDenoise argument)
{
  enhance_take_turn ();
  shrink_level<0> (&argument);
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS, ENHANCE_DENOISE_SHRINK_BLOCKS)
    shrink_1 (const __grid_constant__ EnhanceCudaDenoise argument)
{
  enhance_take_turn ();
  shrink_level<1> (&argument);
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS, ENHANCE_DENOISE_SHRINK_BLOCKS)
    shrink_2 (const __grid_constant__ EnhanceCudaDenoise argument)
{
  enhance_take_turn ();
  shrink_level<2> (&argument);
}

KERNEL
__launch_bounds__ (ENHANCE_SHEET_THREADS, ENHANCE_DENOISE_SHRINK_BLOCKS)
    shrink_3 (const __grid_constant__ EnhanceCudaDenoise argument)
{
  enhance_take_turn ();
  shrink_level<3> (&argument);
}
