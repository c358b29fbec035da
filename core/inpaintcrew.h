/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A crew is all who work on one frame: the threads of a cooperative launch, or of an OpenMP region.
 * Every member makes every call here. Rows of bitmaps go to squads: a warp, or one CPU thread.
 *
 * ENHANCE_SWEEP waits until the crew has finished all earlier work, then shares out a range of
 * columns. A short range is left to one block or thread, which then waits for nobody else.
 * In ENHANCE_SUMMING_SWEEP, the body may add to the crew's @sum and raise its @peak.
 * ENHANCE_FOR_OWN is for small decisions that each block or CPU thread makes for itself. */
#pragma once

#include "core/inpaint.h"
#include "core/inpaintline.h"

#ifdef __CUDACC__
#include "core/team.h"

#include <cooperative_groups.h>
#else
#define ENHANCE_CREW_PARTS 64 /* sums are taken in these, however many threads there are */
#endif

typedef struct {
  int begin, end;
} EnhanceRange;

typedef struct {
  int rank, size;      /* of this block or thread */
  bool solo;           /* since the last meeting, only rank 0 has worked */
  bool met;            /* since the last meeting, nobody has */
  EnhanceTally *board; /* two rows, used in turn, with a tally per block or part */
  int turn;
  EnhanceCensus *census; /* per level; the block's or thread's own copy */

  /* This member's share of the next tally. */
  EnhanceLine sum, peak;
  uint32_t red, black, flags;

  /* On a GPU. A warp's threads past the block's last column repeat that one, and store nothing. */
  int end;
  bool writes;
} EnhanceCrew;

ENHANCE_INLINE EnhanceTally
enhance_tally_join (EnhanceTally a, EnhanceTally b)
{
  EnhanceTally both = { a.sum + b.sum, enhance_maxf (a.peak, b.peak), a.red + b.red,
    a.black + b.black, a.flags | b.flags };

  return both;
}

#ifdef __CUDACC__

#define ENHANCE_SQUAD 32
#define ENHANCE_SOLO_COLUMNS ((int) blockDim.y)

#define ENHANCE_FOR_ROWS(crew, row, count)                                            \
  for (int row = enhance_squad_index () * (crew)->size + (crew)->rank; row < (count); \
      row += enhance_squads () * (crew)->size)

#define ENHANCE_FOR_OWN(i, count) \
  for (int i = enhance_squad_index (); i < (count); i += enhance_squads ())

#define ENHANCE_SWEEP(crew, i, range)                                                      \
  for (int next = enhance_crew_start (crew, range), i; enhance_crew_take (crew, next, &i); \
      next += (int) blockDim.y)
#define ENHANCE_SUMMING_SWEEP ENHANCE_SWEEP

ENHANCE_INLINE int
enhance_squad_member (void)
{
  return (int) (threadIdx.y * blockDim.x + threadIdx.x) % 32;
}

ENHANCE_INLINE int
enhance_squad_index (void)
{
  return (int) (threadIdx.y * blockDim.x + threadIdx.x) / 32;
}

ENHANCE_INLINE int
enhance_squads (void)
{
  return (int) (blockDim.x * blockDim.y) / 32;
}

ENHANCE_INLINE uint32_t
enhance_squad_sum (uint32_t mine)
{
  return enhance_warp_sum (mine);
}

/* The sum over the members before this one. */
ENHANCE_INLINE uint32_t
enhance_squad_before (uint32_t mine)
{
  uint32_t sum = mine;

  for (int distance = 1; distance < 32; distance *= 2) {
    uint32_t other = __shfl_up_sync (~0u, sum, distance);

    sum += enhance_squad_member () >= distance ? other : 0;
  }
  return sum - mine;
}

ENHANCE_INLINE bool
enhance_squad_any (bool mine)
{
  return __any_sync (~0u, mine);
}

ENHANCE_INLINE bool
enhance_own_any (bool mine)
{
  return __syncthreads_or (mine);
}

ENHANCE_INLINE int
enhance_count_bits (uint32_t word)
{
  return __popc (word);
}

ENHANCE_INLINE int
enhance_lowest_bit (uint32_t word)
{
  return __ffs (word) - 1;
}

/* Whether this member writes what is the same in all lanes of a column. */
ENHANCE_INLINE bool
enhance_crew_writes_once (const EnhanceCrew *crew)
{
  return crew->writes && threadIdx.x == 0;
}

ENHANCE_INLINE void
enhance_crew_barrier (const EnhanceCrew *crew, bool solo)
{
  if (solo)
    __syncthreads ();
  else
    cooperative_groups::this_grid ().sync ();
}

ENHANCE_INLINE void
enhance_crew_note (EnhanceCrew *crew, int level, EnhanceCensus census)
{
  if (threadIdx.x + threadIdx.y == 0)
    crew->census[level] = census;
  __syncthreads ();
}

ENHANCE_INLINE void
enhance_crew_note_all (EnhanceCrew *crew, const EnhanceCensus *census, int levels)
{
  if (enhance_squad_index () == 0 && enhance_squad_member () < levels)
    crew->census[enhance_squad_member ()] = census[enhance_squad_member ()];
  __syncthreads ();
}

ENHANCE_INLINE EnhanceTally
enhance_squad_tally (EnhanceTally mine)
{
  for (int distance = 16; distance > 0; distance /= 2) {
    mine.sum += __shfl_xor_sync (~0u, mine.sum, distance);
    mine.peak = fmaxf (mine.peak, __shfl_xor_sync (~0u, mine.peak, distance));
    mine.flags |= __shfl_xor_sync (~0u, mine.flags, distance);
  }
  mine.red = enhance_warp_sum (mine.red);
  mine.black = enhance_warp_sum (mine.black);
  return mine;
}

ENHANCE_INLINE EnhanceTally
enhance_squad_collect (const EnhanceTally *tallies, int count)
{
  EnhanceTally mine = {};

  for (int i = enhance_squad_member (); i < count; i += 32)
    mine = enhance_tally_join (mine, tallies[i]);
  return enhance_squad_tally (mine);
}

ENHANCE_INLINE void
enhance_squad_post (EnhanceTally *to, EnhanceTally tally)
{
  if (enhance_squad_member () == 0)
    *to = tally;
}

/* Hands in this member's share, waits for all others, and returns the whole. */
ENHANCE_INLINE EnhanceTally
enhance_crew_exchange (EnhanceCrew *crew)
{
  __shared__ EnhanceTally squads[32], whole;
  EnhanceTally *board = crew->board + crew->turn * crew->size;
  EnhanceTally tally = { crew->sum, crew->peak, crew->red, crew->black, crew->flags };

  enhance_squad_post (&squads[enhance_squad_index ()], enhance_squad_tally (tally));
  __syncthreads ();
  if (enhance_squad_index () == 0)
    enhance_squad_post (&board[crew->rank], enhance_squad_collect (squads, enhance_squads ()));
  enhance_crew_barrier (crew, false);
  if (enhance_squad_index () == 0)
    enhance_squad_post (&whole, enhance_squad_collect (board, crew->size));
  __syncthreads ();
  return whole;
}

#else

#define ENHANCE_SQUAD 1
#define ENHANCE_SOLO_COLUMNS 2048

#define ENHANCE_FOR_OWN(i, count) for (int i = 0; i < (count); i++)

#define ENHANCE_FOR_SHARE(i, range, part, parts)                   \
  for (int i = enhance_range_cut (range, part, parts),             \
           i##_end = enhance_range_cut (range, (part) + 1, parts); \
      i < i##_end; i++)

#define ENHANCE_FOR_ROWS(crew, row, count) \
  ENHANCE_FOR_SHARE (row, ((EnhanceRange) { 0, count }), (crew)->rank, (crew)->size)

#define ENHANCE_SWEEP(crew, i, range)                                            \
  enhance_crew_meet (crew, (range).end - (range).begin <= ENHANCE_SOLO_COLUMNS); \
  ENHANCE_FOR_SHARE (i, range, (crew)->rank, (crew)->solo ? 1 : (crew)->size)

#define ENHANCE_SUMMING_SWEEP(crew, i, range)                                     \
  enhance_crew_meet (crew, false);                                                \
  ENHANCE_FOR_ROWS (crew, part, ENHANCE_CREW_PARTS)                               \
    for (bool once = true; once; once = false, enhance_crew_hand_in (crew, part)) \
      ENHANCE_FOR_SHARE (i, range, part, ENHANCE_CREW_PARTS)

ENHANCE_INLINE int
enhance_range_cut (EnhanceRange range, int part, int parts)
{
  return range.begin +
      (int) ((int64_t) (range.end - range.begin) * enhance_min (part, parts) / parts);
}

ENHANCE_INLINE int
enhance_squad_member (void)
{
  return 0;
}

ENHANCE_INLINE uint32_t
enhance_squad_sum (uint32_t mine)
{
  return mine;
}

ENHANCE_INLINE uint32_t
enhance_squad_before (uint32_t mine)
{
  return 0;
}

ENHANCE_INLINE bool
enhance_squad_any (bool mine)
{
  return mine;
}

ENHANCE_INLINE bool
enhance_own_any (bool mine)
{
  return mine;
}

ENHANCE_INLINE int
enhance_count_bits (uint32_t word)
{
  return __builtin_popcount (word);
}

ENHANCE_INLINE int
enhance_lowest_bit (uint32_t word)
{
  return __builtin_ctz (word);
}

ENHANCE_INLINE bool
enhance_crew_writes_once (const EnhanceCrew *crew)
{
  return true;
}

ENHANCE_INLINE void
enhance_crew_barrier (const EnhanceCrew *crew, bool solo)
{
  if (!solo && crew->size > 1) {
#pragma omp barrier
  }
}

ENHANCE_INLINE void
enhance_crew_note (EnhanceCrew *crew, int level, EnhanceCensus census)
{
  crew->census[level] = census;
}

ENHANCE_INLINE void
enhance_crew_note_all (EnhanceCrew *crew, const EnhanceCensus *census, int levels)
{
  for (int l = 0; l < levels; l++)
    crew->census[l] = census[l];
}

ENHANCE_INLINE void
enhance_crew_hand_in (EnhanceCrew *crew, int part)
{
  EnhanceTally *tally = &crew->board[crew->turn * ENHANCE_CREW_PARTS + part];

  ENHANCE_FOR_LANES (t) {
    tally->sum += crew->sum[t];
    tally->peak = enhance_maxf (tally->peak, crew->peak[t]);
  }
  crew->sum = crew->peak = enhance_line_of (0);
}

/* The board starts as zeros. */
ENHANCE_INLINE EnhanceTally
enhance_crew_exchange (EnhanceCrew *crew)
{
  EnhanceTally *board = crew->board + crew->turn * ENHANCE_CREW_PARTS, whole = {};
  EnhanceTally *mine = &board[ENHANCE_CREW_PARTS * crew->rank / crew->size];

  *mine = enhance_tally_join (*mine, (EnhanceTally) { 0, 0, crew->red, crew->black, crew->flags });
  enhance_crew_barrier (crew, false);
  for (int part = 0; part < ENHANCE_CREW_PARTS; part++)
    whole = enhance_tally_join (whole, board[part]);
  ENHANCE_FOR_ROWS (crew, part, ENHANCE_CREW_PARTS)
    crew->board[!crew->turn * ENHANCE_CREW_PARTS + part] = (EnhanceTally) { 0 };
  return whole;
}

#endif

/* Of the words from @first to before @end, a member always gets the same ones. */
#define ENHANCE_FOR_WORDS(k, first, end)                                                         \
  for (int k = (first) + ((enhance_squad_member () - (first)) & (ENHANCE_SQUAD - 1)); k < (end); \
      k += ENHANCE_SQUAD)

/* Waits for all earlier work. With @solo, only rank 0 works until the next meeting. */
ENHANCE_INLINE void
enhance_crew_meet (EnhanceCrew *crew, bool solo)
{
  if (!crew->met)
    enhance_crew_barrier (crew, crew->solo && solo);
  crew->met = false;
  crew->solo = solo;
}

/* Waits for all earlier work, and returns what the crew has counted since the last tally. */
ENHANCE_INLINE EnhanceTally
enhance_crew_tally (EnhanceCrew *crew)
{
  EnhanceTally whole = enhance_crew_exchange (crew);

  crew->sum = crew->peak = enhance_line_of (0);
  crew->red = crew->black = crew->flags = 0;
  crew->turn = !crew->turn;
  crew->met = true;
  return whole;
}

#ifdef __CUDACC__

/* Gives each block an equal run of columns, and returns this thread's first. */
ENHANCE_INLINE int
enhance_crew_start (EnhanceCrew *crew, EnhanceRange range)
{
  int count = range.end - range.begin, run = count;

  enhance_crew_meet (crew, count <= ENHANCE_SOLO_COLUMNS);
  if (!crew->solo)
    run = (int) ((unsigned) count / gridDim.x + 1);
  int begin = range.begin + crew->rank * run;

  crew->end = enhance_min (begin + run, range.end);
  return begin + (int) threadIdx.y;
}

ENHANCE_INLINE bool
enhance_crew_take (EnhanceCrew *crew, int next, int *column)
{
  crew->writes = next < crew->end;
  *column = enhance_min (next, crew->end - 1);
  return enhance_squad_any (crew->writes);
}

#define ENHANCE_CREW_WRITES(crew) ((crew)->writes)
#else
#define ENHANCE_CREW_WRITES(crew) true
#endif

ENHANCE_INLINE void
enhance_crew_store (const EnhanceCrew *crew, float *lines, size_t index, EnhanceLine line)
{
  if (ENHANCE_CREW_WRITES (crew))
    enhance_line_store (lines, index, line);
}

ENHANCE_INLINE void
enhance_crew_add (EnhanceCrew *crew, EnhanceLine line)
{
  if (ENHANCE_CREW_WRITES (crew))
    crew->sum += line;
}
