/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the columns of every level, and numbers and links them. */
#pragma once

#include "core/inpaint/holes.h"

typedef struct {
  const EnhanceInpaint *inpaint;
  EnhanceInpaintWindow window;
  EnhanceColumnCounts *counts; /* per level; the block's own copy */
  int depth;                   /* levels that have columns */
  /* Per lane: 1 inside the window, and the ties in time there. */
  EnhanceLine present, to_newer, to_older;
  EnhanceLine usual_inverse; /* of a column that is a hole in every frame, away from the border */
  /* From slot 0 to the lane's. Lanes beyond the window repeat its oldest frame. */
  size_t sample_offset[ENHANCE_LANES], hole_offset[ENHANCE_LANES];
} EnhanceInpaintSystem;

typedef struct {
  int channel, x, y;
} EnhanceInpaintPlace;

ENHANCE_INLINE uint32_t
enhance_inpaint_pack_place (int channel, int x, int y)
{
  return (uint32_t) (channel << 28 | y << 14 | x);
}

ENHANCE_INLINE EnhanceInpaintPlace
enhance_inpaint_place (const EnhanceInpaintLevel *level, int column)
{
  int packed = (int) level->places[column];

  return (EnhanceInpaintPlace) { packed >> 28, packed & 0x3fff, packed >> 14 & 0x3fff };
}

enum {
  ENHANCE_RED = 1,
  ENHANCE_BLACK = 2,
  ENHANCE_ALL = 3
};

ENHANCE_INLINE EnhanceRange
enhance_inpaint_columns (const EnhanceInpaintSystem *system, int level, int colours)
{
  EnhanceColumnCounts counts = system->counts[level];
  int middle = ENHANCE_INPAINT_FIRST_COLUMN + counts.red;

  return (EnhanceRange) { colours & ENHANCE_RED ? (int) ENHANCE_INPAINT_FIRST_COLUMN : middle,
    colours & ENHANCE_BLACK ? middle + counts.black : middle };
}

/* The bits of a word in row @y that have this colour: 0 for red, 1 for black. */
ENHANCE_INLINE uint32_t
enhance_bits_of_colour (int y, int colour)
{
  return 0x55555555u << ((y + colour) & 1);
}

/* Where any frame of the window has a hole. A channel that has nothing else stays as it is. */
ENHANCE_INLINE void
enhance_inpaint_unite_row (const EnhanceInpaintSystem *system, EnhanceInpaintRow row, int index)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  uint32_t *bits = inpaint->levels[0].bits + index * inpaint->levels[0].pitch;
  int words = enhance_inpaint_words (row.width);
  int frames = system->window.contents >> row.channel & 1 ? system->window.frames : 0;

  ENHANCE_WARP_FOR (k, 0, words)
    bits[k] = 0;
  for (int age = 0; age < frames; age++) {
    const uint32_t *holes =
        enhance_inpaint_holes (inpaint, enhance_inpaint_slot (inpaint, age), index);

    ENHANCE_WARP_FOR (k, 0, words)
      bits[k] |= holes[k];
  }
}

/* Drops the patches of columns that have no hole in the newest frame, since they cannot change it.
 * A flood by whole words; where it spills into another row or channel, it only drops less. */
ENHANCE_INLINE void
enhance_inpaint_drop_past (const EnhanceInpaint *inpaint)
{
  const EnhanceInpaintLevel *fine = &inpaint->levels[0];
  const uint32_t *newest = enhance_inpaint_holes (inpaint, inpaint->slot, 0);
  uint32_t *reached = fine->bits, *dry = fine->before, *stack = fine->places;
  int words = (int) inpaint->slot_words, height = 0;

  for (int at = 0; at < words; at++) {
    dry[at] = reached[at] & ~newest[at];
    reached[at] &= newest[at];
    if (reached[at])
      stack[height++] = at;
  }
  while (height > 0) {
    int at = (int) stack[--height];

    for (uint32_t more; (more = dry[at] & (reached[at] << 1 | reached[at] >> 1)); dry[at] ^= more)
      reached[at] |= more;
    int next[4] = { at - 1, at + 1, at - fine->pitch, at + fine->pitch };
    uint32_t touched[4] = { reached[at] << 31, reached[at] >> 31, reached[at], reached[at] };

    ENHANCE_UNROLL
    for (int side = 0; side < 4; side++) {
      uint32_t more = next[side] >= 0 && next[side] < words ? dry[next[side]] & touched[side] : 0;

      if (more) {
        reached[next[side]] |= more;
        dry[next[side]] ^= more;
        stack[height++] = next[side];
      }
    }
  }
}

/* The columns of a word that have neighbours along both axes. Adds those that have all four to
 * @interior. The border counts as a neighbour, since it fixes nothing. */
ENHANCE_INLINE uint32_t
enhance_inpaint_broad (
    const EnhanceInpaintLevel *level, EnhanceInpaintRow row, int k, uint32_t *interior)
{
  int words = enhance_inpaint_words (row.width), pitch = level->pitch;

  if (k >= words || row.y >= row.height)
    return 0;
  const uint32_t *at = level->bits + (level->first_row[row.channel] + row.y) * pitch + k;
  uint32_t word = *at;

  if (!ENHANCE_ON_GPU && !word)
    return 0;
  uint32_t left = word << 1 | (k > 0 ? at[-1] >> 31 : 1);
  uint32_t right =
      word >> 1 | (k + 1 < words ? at[1] << 31 : ~enhance_bits_below (row.width - 1, k));
  uint32_t up = at[row.y > 0 ? -pitch : 0], down = at[row.y + 1 < row.height ? pitch : 0];

  *interior |= word & left & right & up & down;
  return word & (left | right) & (up | down);
}

/* Next to known samples, errors die by relaxation alone. So a square of 2x2 becomes a coarser
 * column only if it has a broad one. Returns whether the finer rows have an interior. */
ENHANCE_INLINE bool
enhance_inpaint_coarsen_row (
    const EnhanceInpaint *inpaint, int level, EnhanceInpaintRow row, int index)
{
  const EnhanceInpaintLevel *finer = &inpaint->levels[level - 1];
  uint32_t *bits = inpaint->levels[level].bits + index * inpaint->levels[level].pitch, interior = 0;
  int first = finer->first_row[row.channel] + 2 * row.y;
  EnhanceInpaintRow upper = enhance_inpaint_row (inpaint, level - 1, first), lower = upper;

  lower.y++;
  ENHANCE_WARP_FOR (k, 0, enhance_inpaint_words (row.width)) {
    uint32_t halves[2];

    for (int half = 0; half < 2; half++)
      halves[half] = enhance_inpaint_broad (finer, upper, 2 * k + half, &interior) |
          enhance_inpaint_broad (finer, lower, 2 * k + half, &interior);
    bits[k] = enhance_bits_halve (halves[0]) | enhance_bits_halve (halves[1]) << 16;
  }
  return interior;
}

ENHANCE_INLINE void
enhance_inpaint_count_row (
    const EnhanceInpaintLevel *level, EnhanceGrid *grid, EnhanceInpaintRow row, int index)
{
  int words = enhance_inpaint_words (row.width), start = index * level->pitch;
  uint32_t reds = enhance_bits_of_colour (row.y, 0), total = 0;

  for (int first = 0; first < words; first += ENHANCE_WARP_SIZE) {
    int k = first + enhance_warp_lane ();
    uint32_t word = k < words ? level->bits[start + k] : 0;

    if (!enhance_warp_any (word))
      continue;
    uint32_t counts = enhance_count_bits (word & reds) | enhance_count_bits (word & ~reds) << 16;
    uint32_t before = total + enhance_warp_scan (counts) - counts;

    if (word)
      level->before[start + k] = before;
    total += enhance_warp_sum (counts);
  }
  if (enhance_warp_lane () == 0) {
    level->row_counts[index] = total;
    grid->counts[0] += total & 0xffff;
    grid->counts[1] += total >> 16;
  }
}

ENHANCE_INLINE void
enhance_inpaint_place_row (
    const EnhanceInpaintLevel *level, EnhanceInpaintRow row, int index, int colour, int start)
{
  if (enhance_warp_lane () == 0)
    level->row_starts[2 * index + colour] = start;
  ENHANCE_WARP_FOR (k, 0, enhance_inpaint_words (row.width)) {
    int at = index * level->pitch + k;
    uint32_t word = level->bits[at] & enhance_bits_of_colour (row.y, colour);

    if (!word)
      continue;
    uint32_t *place = level->places + start + (level->before[at] >> 16 * colour & 0xffff);

    for (; word; word &= word - 1)
      *place++ =
          enhance_inpaint_pack_place (row.channel, 32 * k + enhance_lowest_bit (word), row.y);
  }
}

/* A warp's rows rise, so it can keep a running sum of the rows before them. */
ENHANCE_INLINE void
enhance_inpaint_number_level (const EnhanceInpaintSystem *system, const EnhanceGrid *grid, int l)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel *level = &inpaint->levels[l];
  int red_start = enhance_inpaint_columns (system, l, ENHANCE_RED).begin;
  int black_start = enhance_inpaint_columns (system, l, ENHANCE_BLACK).begin, summed = 0;

  ENHANCE_GRID_FOR_WARPS (grid, index, level->first_row[inpaint->channels]) {
    EnhanceInpaintRow row = enhance_inpaint_row (inpaint, l, index);
    uint32_t red = 0, black = 0;

    if (!level->row_counts[index])
      continue;
    ENHANCE_WARP_FOR (r, summed, index) {
      red += level->row_counts[r] & 0xffff;
      black += level->row_counts[r] >> 16;
    }
    summed = index;
    red_start += (int) enhance_warp_sum (red);
    black_start += (int) enhance_warp_sum (black);
    enhance_inpaint_place_row (level, row, index, 0, red_start);
    enhance_inpaint_place_row (level, row, index, 1, black_start);
  }
}

ENHANCE_INLINE EnhanceColumnCounts
enhance_inpaint_mark_level (const EnhanceInpaintSystem *system, EnhanceGrid *grid, int l)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel *level = &inpaint->levels[l];
  int rows = level->first_row[inpaint->channels];

  ENHANCE_GRID_FOR_WARPS (grid, index, rows) {
    EnhanceInpaintRow row = enhance_inpaint_row (inpaint, l, index);

    if (l == 0)
      enhance_inpaint_unite_row (system, row, index);
    else
      grid->flags |= enhance_inpaint_coarsen_row (inpaint, l, row, index);
  }
  /* A GPU solves the needless columns sooner than it could find them. */
  if (!ENHANCE_ON_GPU && l == 0 && system->window.frames > 1) {
    enhance_grid_sync (grid, false);
    if (grid->rank == 0)
      enhance_inpaint_drop_past (inpaint);
    enhance_grid_sync (grid, false);
  }
  ENHANCE_GRID_FOR_WARPS (grid, index, rows)
    enhance_inpaint_count_row (level, grid, enhance_inpaint_row (inpaint, l, index), index);

  EnhanceReduction reduction = enhance_grid_reduce (grid);
  bool needed = l == 0 || reduction.flags;
  EnhanceColumnCounts counts = { needed * (int) reduction.counts[0],
    needed * (int) reduction.counts[1] };

  if (grid->rank == 0 && enhance_block_leads ())
    inpaint->counts[l] = counts;
  return counts;
}

/* Returns how many levels are needed: the last has no interior. */
ENHANCE_INLINE int
enhance_inpaint_find_columns (const EnhanceInpaintSystem *system, EnhanceGrid *grid)
{
  const EnhanceInpaint *inpaint = system->inpaint;

  enhance_grid_sync (grid, false);
  for (int l = 0; l < inpaint->n_levels; l++) {
    EnhanceColumnCounts counts = enhance_inpaint_mark_level (system, grid, l);

    if (counts.red + counts.black == 0)
      return l;
    if (enhance_block_leads ())
      system->counts[l] = counts;
    enhance_block_sync ();
    enhance_grid_sync (grid, false);
    enhance_inpaint_number_level (system, grid, l);
  }
  return inpaint->n_levels;
}

/* The same, for the columns of the frame before. */
ENHANCE_INLINE int
enhance_inpaint_recall_columns (const EnhanceInpaintSystem *system)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  int depth = 0;

  ENHANCE_BLOCK_FOR (l, inpaint->n_levels)
    system->counts[l] = inpaint->counts[l];
  enhance_block_sync ();
  while (depth < inpaint->n_levels && system->counts[depth].red + system->counts[depth].black > 0)
    depth++;
  return depth;
}

/* The number that a column of this @colour would have at @x, in a word that has some column. */
ENHANCE_INLINE int
enhance_inpaint_rank (const EnhanceInpaintLevel *level, int row, int x, int y, int colour)
{
  int at = row * level->pitch + (x >> 5);
  uint32_t earlier = level->bits[at] & enhance_bits_of_colour (y, colour) & ((1u << (x & 31)) - 1);

  return level->row_starts[2 * row + colour] + (int) (level->before[at] >> 16 * colour & 0xffff) +
      enhance_count_bits (earlier);
}

/* @column if the place has one, else ENHANCE_INPAINT_KNOWN, which is 0. */
ENHANCE_INLINE int
enhance_inpaint_if_column (const EnhanceInpaintLevel *level, int row, int x, int column)
{
  return column & -(int) (level->bits[row * level->pitch + (x >> 5)] >> (x & 31) & 1);
}

ENHANCE_INLINE int
enhance_inpaint_column_at (const EnhanceInpaintLevel *level, int row, int x, int y)
{
  return enhance_inpaint_if_column (
      level, row, x, enhance_inpaint_rank (level, row, x, y, (x + y) & 1));
}

/* A channel's last place on one level, and its first row in the bitmap. */
typedef struct {
  int x, y, first_row;
} EnhanceInpaintBounds;

ENHANCE_INLINE EnhanceInpaintBounds
enhance_inpaint_bounds (const EnhanceInpaint *inpaint, int l, int channel)
{
  const int *first_row = inpaint->levels[l].first_row + channel;

  return (EnhanceInpaintBounds) { (inpaint->kept[channel].width - 1) >> l,
    first_row[1] - first_row[0] - 1, first_row[0] };
}

/* Every place is looked up, clamped to the channel, so that a GPU waits for all loads at once. */
ENHANCE_INLINE EnhanceInpaintFour
enhance_inpaint_link (const EnhanceInpaint *inpaint, int l, EnhanceInpaintPlace place)
{
  const EnhanceInpaintLevel *level = &inpaint->levels[l];
  EnhanceInpaintBounds last = enhance_inpaint_bounds (inpaint, l, place.channel);
  int x = place.x, y = place.y, row = last.first_row + y;
  int inside[4] = { x > 0, (x < last.x), y > 0, (y < last.y) };
  int right = enhance_inpaint_rank (level, row, x, y, ~(x + y) & 1);
  EnhanceInpaintFour links = { {
      enhance_inpaint_if_column (level, row, x - inside[0], right - 1),
      enhance_inpaint_if_column (level, row, x + inside[1], right),
      enhance_inpaint_column_at (level, row - inside[2], x, y - 1),
      enhance_inpaint_column_at (level, row + inside[3], x, y + 1),
  } };

  ENHANCE_UNROLL
  for (int side = 0; side < 4; side++)
    links.to[side] = inside[side] ? links.to[side] : (int) ENHANCE_INPAINT_OUTSIDE;
  return links;
}

/* The columns in the square that is @place on level @l. */
ENHANCE_INLINE EnhanceInpaintFour
enhance_inpaint_children (const EnhanceInpaint *inpaint, int l, EnhanceInpaintPlace place)
{
  EnhanceInpaintBounds last = enhance_inpaint_bounds (inpaint, l - 1, place.channel);
  EnhanceInpaintFour children;

  ENHANCE_UNROLL
  for (int c = 0; c < 4; c++) {
    int x = 2 * place.x + c % 2, y = 2 * place.y + c / 2;
    int child = enhance_inpaint_column_at (&inpaint->levels[l - 1],
        last.first_row + enhance_min (y, last.y), enhance_min (x, last.x), y);

    children.to[c] = child & -((x <= last.x) & (y <= last.y));
  }
  return children;
}
