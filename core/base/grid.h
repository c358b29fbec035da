/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A grid is all who work on one frame, in steps that wait for each other: the blocks of a
 * cooperative launch, or the threads of an OpenMP region. All make every call here.
 *
 * On a GPU, threadIdx.y picks an item of a range, and the threads along x share that item. */
#pragma once

#include "core/base/block.h"
#include "core/base/vector.h"

/* On a CPU, floats are summed in so many parts, however many threads there are. */
#define ENHANCE_GRID_PARTS 64

typedef struct {
  int begin, end;
} EnhanceRange;

typedef struct {
  float sum, peak;
  uint32_t counts[2]; /* added up */
  uint32_t flags;     /* united */
} EnhanceReduction;

typedef struct {
  int rank, size;             /* of this block or CPU thread */
  bool solo;                  /* since the last barrier, only rank 0 has worked */
  bool idle;                  /* since the last barrier, nobody has */
  EnhanceReduction *partials; /* two rows, used in turn, with one per block or part; zeroed */
  int turn;

  /* This thread's share of the next reduction. */
  EnhanceFloats sum, peak;
  uint32_t counts[2], flags;

  int end;     /* of this block's items */
  bool writes; /* false in a GPU thread past the last item, which repeats that one */
} EnhanceGrid;

ENHANCE_INLINE EnhanceReduction
enhance_reduction_join (EnhanceReduction a, EnhanceReduction b)
{
  return (EnhanceReduction) { a.sum + b.sum, enhance_maxf (a.peak, b.peak),
    { a.counts[0] + b.counts[0], a.counts[1] + b.counts[1] }, a.flags | b.flags };
}

/* Waits for all earlier work. With @solo, only rank 0 works until the next call. */
ENHANCE_INLINE void
enhance_grid_sync (EnhanceGrid *grid, bool solo)
{
  if (!grid->idle && grid->solo && solo) {
    enhance_block_sync ();
  } else if (!grid->idle) {
#ifdef __CUDACC__
    cg::this_grid ().sync ();
#else
    if (grid->size > 1) {
#pragma omp barrier
    }
#endif
  }
  grid->idle = false;
  grid->solo = solo;
}

#ifdef __CUDACC__

#define ENHANCE_GRID_STEP ((int) blockDim.y)
#define ENHANCE_GRID_SOLO_ITEMS ENHANCE_GRID_STEP

/* Shares the indices below @count among the grid's warps. A warp's indices rise. */
#define ENHANCE_GRID_FOR_WARPS(grid, i, count)                                        \
  for (int i = enhance_block_rank () / 32 * (grid)->size + (grid)->rank; i < (count); \
      i += enhance_block_size () / 32 * (grid)->size)

/* Waits for all earlier work, and returns the parts of @range that this block sums. */
ENHANCE_INLINE EnhanceRange
enhance_grid_parts (EnhanceGrid *grid, EnhanceRange range)
{
  enhance_grid_sync (grid, range.end - range.begin <= ENHANCE_GRID_SOLO_ITEMS);
  return { grid->rank, grid->rank + 1 };
}

/* Returns this thread's first item in a @part of @range. */
ENHANCE_INLINE int
enhance_grid_enter (EnhanceGrid *grid, EnhanceRange range, int part, int cpu_parts)
{
  int count = range.end - range.begin;
  int run = grid->solo ? count : (int) ((unsigned) count / gridDim.x + 1);

  grid->end = enhance_min (range.begin + (part + 1) * run, range.end);
  return range.begin + part * run + (int) threadIdx.y;
}

ENHANCE_INLINE void
enhance_grid_leave (EnhanceGrid *grid, int part)
{
}

/* The first lane stores the join of all lanes' shares. */
ENHANCE_INLINE void
enhance_warp_reduce (EnhanceReduction mine, EnhanceReduction *to)
{
  for (int distance = 16; distance > 0; distance /= 2) {
    mine.sum += __shfl_xor_sync (~0u, mine.sum, distance);
    mine.peak = fmaxf (mine.peak, __shfl_xor_sync (~0u, mine.peak, distance));
    mine.flags |= __shfl_xor_sync (~0u, mine.flags, distance);
  }
  for (uint32_t &count : mine.counts)
    count = enhance_warp_sum (count);
  if (enhance_warp_lane () == 0)
    *to = mine;
}

/* The block's first warp joins @count partial results. */
ENHANCE_INLINE void
enhance_block_collect (const EnhanceReduction *partials, int count, EnhanceReduction *to)
{
  EnhanceReduction mine = {};

  if (enhance_block_rank () >= 32)
    return;
  ENHANCE_WARP_FOR (i, 0, count)
    mine = enhance_reduction_join (mine, partials[i]);
  enhance_warp_reduce (mine, to);
}

ENHANCE_INLINE EnhanceReduction
enhance_grid_exchange (EnhanceGrid *grid)
{
  __shared__ EnhanceReduction warps[32], whole;
  EnhanceReduction *partials = grid->partials + grid->turn * grid->size;

  enhance_warp_reduce ({ grid->sum, grid->peak, { grid->counts[0], grid->counts[1] }, grid->flags },
      &warps[enhance_block_rank () / 32]);
  __syncthreads ();
  enhance_block_collect (warps, enhance_block_size () / 32, &partials[grid->rank]);
  cg::this_grid ().sync ();
  enhance_block_collect (partials, grid->size, &whole);
  __syncthreads ();
  return whole;
}

#else

#define ENHANCE_GRID_STEP 1
#define ENHANCE_GRID_SOLO_ITEMS 2048

/* Where @part of so many @parts of @count begins. */
ENHANCE_INLINE int
enhance_part_start (int count, int part, int parts)
{
  return (int) ((int64_t) count * enhance_min (part, parts) / parts);
}

#define ENHANCE_GRID_FOR_WARPS(grid, i, count)                                   \
  for (int i = enhance_part_start (count, (grid)->rank, (grid)->size),           \
           i##_end = enhance_part_start (count, (grid)->rank + 1, (grid)->size); \
      i < i##_end; i++)

ENHANCE_INLINE EnhanceRange
enhance_grid_parts (EnhanceGrid *grid, EnhanceRange range)
{
  enhance_grid_sync (grid, false);
  return (EnhanceRange) { enhance_part_start (ENHANCE_GRID_PARTS, grid->rank, grid->size),
    enhance_part_start (ENHANCE_GRID_PARTS, grid->rank + 1, grid->size) };
}

ENHANCE_INLINE int
enhance_grid_enter (EnhanceGrid *grid, EnhanceRange range, int part, int cpu_parts)
{
  grid->end = range.begin + enhance_part_start (range.end - range.begin, part + 1, cpu_parts);
  return range.begin + enhance_part_start (range.end - range.begin, part, cpu_parts);
}

ENHANCE_INLINE void
enhance_grid_leave (EnhanceGrid *grid, int part)
{
  EnhanceReduction *partial = &grid->partials[grid->turn * ENHANCE_GRID_PARTS + part];

  for (int i = 0; i < ENHANCE_LANES; i++) {
    partial->sum += grid->sum[i];
    partial->peak = enhance_maxf (partial->peak, grid->peak[i]);
  }
  grid->sum = grid->peak = enhance_floats_all (0);
}

ENHANCE_INLINE EnhanceReduction
enhance_grid_exchange (EnhanceGrid *grid)
{
  EnhanceReduction *partials = grid->partials + grid->turn * ENHANCE_GRID_PARTS, whole = {};
  EnhanceReduction *mine = &partials[ENHANCE_GRID_PARTS * grid->rank / grid->size];

  *mine = enhance_reduction_join (
      *mine, (EnhanceReduction) { 0, 0, { grid->counts[0], grid->counts[1] }, grid->flags });
  grid->idle = false;
  enhance_grid_sync (grid, false);
  for (int part = 0; part < ENHANCE_GRID_PARTS; part++)
    whole = enhance_reduction_join (whole, partials[part]);
  ENHANCE_GRID_FOR_WARPS (grid, part, ENHANCE_GRID_PARTS)
    grid->partials[!grid->turn * ENHANCE_GRID_PARTS + part] = (EnhanceReduction) {};
  return whole;
}

#endif

/* Waits for all earlier work, and returns what the grid has gathered since the last reduction. */
ENHANCE_INLINE EnhanceReduction
enhance_grid_reduce (EnhanceGrid *grid)
{
  EnhanceReduction whole = enhance_grid_exchange (grid);

  grid->sum = grid->peak = enhance_floats_all (0);
  grid->counts[0] = grid->counts[1] = grid->flags = 0;
  grid->turn = !grid->turn;
  grid->idle = true;
  return whole;
}

/* A short range is left to rank 0, which then waits for nobody else. */
ENHANCE_INLINE int
enhance_grid_start (EnhanceGrid *grid, EnhanceRange range)
{
  enhance_grid_sync (grid, range.end - range.begin <= ENHANCE_GRID_SOLO_ITEMS);
  return enhance_grid_enter (grid, range, grid->rank, grid->solo ? 1 : grid->size);
}

ENHANCE_INLINE bool
enhance_grid_take (EnhanceGrid *grid, int next, int *item)
{
  grid->writes = next < grid->end;
  *item = ENHANCE_ON_GPU ? enhance_min (next, grid->end - 1) : next;
  return enhance_warp_any (grid->writes);
}

/* Waits for all earlier work, and shares out the items of @range. */
#define ENHANCE_GRID_FOR(grid, i, range)                                                   \
  for (int next = enhance_grid_start (grid, range), i; enhance_grid_take (grid, next, &i); \
      next += ENHANCE_GRID_STEP)

/* The items in one of enhance_grid_parts(). The body may add to the grid's @sum and raise its
 * @peak, and enhance_grid_leave() follows the loop. */
#define ENHANCE_GRID_FOR_PART(grid, i, range, part)                              \
  for (int next = enhance_grid_enter (grid, range, part, ENHANCE_GRID_PARTS), i; \
      enhance_grid_take (grid, next, &i); next += ENHANCE_GRID_STEP)
