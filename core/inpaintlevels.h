/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the columns of every level, and numbers and links them. */
#pragma once

#include "core/inpaintholes.h"

typedef struct {
  const EnhanceInpaint *inpaint;
  EnhanceInpaintWindow window;
  int depth; /* levels that have columns */
  /* Per lane: 1 inside the window, and the ties in time there. */
  EnhanceLine present, to_newer, to_older;
  EnhanceLine usual_inverse; /* of a column that is a hole in every frame, away from the border */
  /* From slot 0 to the lane's. Lanes beyond the window repeat its oldest frame. */
  size_t ENHANCE_PER_LANE (sample_offset), ENHANCE_PER_LANE (hole_offset);
} EnhanceInpaintSystem;

typedef struct {
  int sheet, x, y;
} EnhanceInpaintPlace;

ENHANCE_INLINE uint32_t
enhance_inpaint_pack_place (int sheet, int x, int y)
{
  return (uint32_t) (sheet << 28 | y << 14 | x);
}

ENHANCE_INLINE EnhanceInpaintPlace
enhance_inpaint_place (const EnhanceInpaintLevel *level, int column)
{
  int packed = (int) level->places[column];
  EnhanceInpaintPlace place = { packed >> 28, packed & 0x3fff, packed >> 14 & 0x3fff };

  return place;
}

enum {
  ENHANCE_RED = 1,
  ENHANCE_BLACK = 2,
  ENHANCE_ALL = 3
};

ENHANCE_INLINE EnhanceRange
enhance_inpaint_columns (const EnhanceCrew *crew, int level, int colours)
{
  EnhanceCensus census = crew->census[level];
  int middle = ENHANCE_INPAINT_FIRST_COLUMN + census.red;
  EnhanceRange range = { colours & ENHANCE_RED ? (int) ENHANCE_INPAINT_FIRST_COLUMN : middle,
    colours & ENHANCE_BLACK ? middle + census.black : middle };

  return range;
}

/* The bits of a word in row @y that have this colour: 0 for red, 1 for black. */
ENHANCE_INLINE uint32_t
enhance_bits_of_colour (int y, int colour)
{
  return 0x55555555u << ((y + colour) & 1);
}

/* Where any frame of the window has a hole. A sheet that has nothing else stays as it is. */
ENHANCE_INLINE void
enhance_inpaint_unite_row (const EnhanceInpaintSystem *system, EnhanceInpaintRow row, int index)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  uint32_t *bits = inpaint->levels[0].bits + index * inpaint->levels[0].pitch;
  int words = enhance_inpaint_words (row.width);
  int frames = system->window.contents >> row.sheet & 1 ? system->window.frames : 0;

  ENHANCE_FOR_WORDS (k, 0, words)
    bits[k] = 0;
  for (int age = 0; age < frames; age++) {
    const uint32_t *holes =
        enhance_inpaint_holes (inpaint, enhance_inpaint_slot (inpaint, age), index);

    ENHANCE_FOR_WORDS (k, 0, words)
      bits[k] |= holes[k];
  }
}

/* Drops the patches of columns that have no hole in the newest frame, since they cannot change it.
 * A flood by whole words; where it spills into another row or sheet, it only drops less. */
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

    ENHANCE_FOR_FOUR (side) {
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
  const uint32_t *at = level->bits + (level->first_row[row.sheet] + row.y) * pitch + k;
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

/* Next to known samples, errors die by relaxation alone. So a block of 2x2 becomes a coarser column
 * only if it has a broad one. Returns whether the finer rows have an interior. */
ENHANCE_INLINE bool
enhance_inpaint_coarsen_row (
    const EnhanceInpaint *inpaint, int level, EnhanceInpaintRow row, int index)
{
  const EnhanceInpaintLevel *finer = &inpaint->levels[level - 1];
  uint32_t *bits = inpaint->levels[level].bits + index * inpaint->levels[level].pitch, interior = 0;
  int first = finer->first_row[row.sheet] + 2 * row.y;
  EnhanceInpaintRow upper = enhance_inpaint_row (inpaint, level - 1, first), lower = upper;

  lower.y++;
  ENHANCE_FOR_WORDS (k, 0, enhance_inpaint_words (row.width)) {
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
    const EnhanceInpaintLevel *level, EnhanceCrew *crew, EnhanceInpaintRow row, int index)
{
  int words = enhance_inpaint_words (row.width), start = index * level->pitch;
  uint32_t reds = enhance_bits_of_colour (row.y, 0), total = 0;

  for (int first = 0; first < words; first += ENHANCE_SQUAD) {
    int k = first + enhance_squad_member ();
    uint32_t word = k < words ? level->bits[start + k] : 0;

    if (!enhance_squad_any (word))
      continue;
    uint32_t counts = enhance_count_bits (word & reds) | enhance_count_bits (word & ~reds) << 16;
    uint32_t before = total + enhance_squad_before (counts);

    if (word)
      level->before[start + k] = before;
    total += enhance_squad_sum (counts);
  }
  if (enhance_squad_member () == 0) {
    level->row_counts[index] = total;
    crew->red += total & 0xffff;
    crew->black += total >> 16;
  }
}

ENHANCE_INLINE void
enhance_inpaint_place_row (
    const EnhanceInpaintLevel *level, EnhanceInpaintRow row, int index, int colour, int start)
{
  if (enhance_squad_member () == 0)
    level->row_starts[2 * index + colour] = start;
  ENHANCE_FOR_WORDS (k, 0, enhance_inpaint_words (row.width)) {
    int at = index * level->pitch + k;
    uint32_t word = level->bits[at] & enhance_bits_of_colour (row.y, colour);

    if (!word)
      continue;
    uint32_t *place = level->places + start + (level->before[at] >> 16 * colour & 0xffff);

    for (; word; word &= word - 1)
      *place++ = enhance_inpaint_pack_place (row.sheet, 32 * k + enhance_lowest_bit (word), row.y);
  }
}

/* A squad's rows rise, so it can keep a running sum of the rows before them. */
ENHANCE_INLINE void
enhance_inpaint_number_level (const EnhanceInpaint *inpaint, const EnhanceCrew *crew, int l)
{
  const EnhanceInpaintLevel *level = &inpaint->levels[l];
  int red_start = enhance_inpaint_columns (crew, l, ENHANCE_RED).begin;
  int black_start = enhance_inpaint_columns (crew, l, ENHANCE_BLACK).begin, summed = 0;

  ENHANCE_FOR_ROWS (crew, index, level->first_row[inpaint->sheets]) {
    EnhanceInpaintRow row = enhance_inpaint_row (inpaint, l, index);
    uint32_t red = 0, black = 0;

    if (!level->row_counts[index])
      continue;
    ENHANCE_FOR_WORDS (r, summed, index) {
      red += level->row_counts[r] & 0xffff;
      black += level->row_counts[r] >> 16;
    }
    summed = index;
    red_start += (int) enhance_squad_sum (red);
    black_start += (int) enhance_squad_sum (black);
    enhance_inpaint_place_row (level, row, index, 0, red_start);
    enhance_inpaint_place_row (level, row, index, 1, black_start);
  }
}

ENHANCE_INLINE EnhanceCensus
enhance_inpaint_mark_level (const EnhanceInpaintSystem *system, EnhanceCrew *crew, int l)
{
  const EnhanceInpaint *inpaint = system->inpaint;
  const EnhanceInpaintLevel *level = &inpaint->levels[l];
  int rows = level->first_row[inpaint->sheets];

  ENHANCE_FOR_ROWS (crew, index, rows) {
    EnhanceInpaintRow row = enhance_inpaint_row (inpaint, l, index);

    if (l == 0)
      enhance_inpaint_unite_row (system, row, index);
    else
      crew->flags |= enhance_inpaint_coarsen_row (inpaint, l, row, index);
  }
  /* A GPU solves the needless columns sooner than it could find them. */
  if (!ENHANCE_ON_GPU && l == 0 && system->window.frames > 1) {
    enhance_crew_meet (crew, false);
    if (crew->rank == 0)
      enhance_inpaint_drop_past (inpaint);
    enhance_crew_meet (crew, false);
  }
  ENHANCE_FOR_ROWS (crew, index, rows)
    enhance_inpaint_count_row (level, crew, enhance_inpaint_row (inpaint, l, index), index);

  EnhanceTally tally = enhance_crew_tally (crew);
  bool needed = l == 0 || tally.flags;
  EnhanceCensus census = { needed * (int) tally.red, needed * (int) tally.black };

  ENHANCE_FOR_ROWS (crew, only, 1)
    inpaint->census[l] = census;
  return census;
}

/* Returns how many levels are needed: the last has no interior. */
ENHANCE_INLINE int
enhance_inpaint_find_columns (const EnhanceInpaintSystem *system, EnhanceCrew *crew)
{
  const EnhanceInpaint *inpaint = system->inpaint;

  enhance_crew_meet (crew, false);
  for (int l = 0; l < inpaint->n_levels; l++) {
    EnhanceCensus census = enhance_inpaint_mark_level (system, crew, l);

    if (census.red + census.black == 0)
      return l;
    enhance_crew_note (crew, l, census);
    enhance_crew_meet (crew, false);
    enhance_inpaint_number_level (inpaint, crew, l);
  }
  return inpaint->n_levels;
}

/* The same, for the columns of the frame before. */
ENHANCE_INLINE int
enhance_inpaint_recall_columns (const EnhanceInpaint *inpaint, EnhanceCrew *crew)
{
  int depth = 0;

  enhance_crew_note_all (crew, inpaint->census, inpaint->n_levels);
  while (depth < inpaint->n_levels && crew->census[depth].red + crew->census[depth].black > 0)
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

/* A sheet's last place on one level, and its first row in the bitmap. */
typedef struct {
  int x, y, first_row;
} EnhanceInpaintBounds;

ENHANCE_INLINE EnhanceInpaintBounds
enhance_inpaint_bounds (const EnhanceInpaint *inpaint, int l, int sheet)
{
  const int *first_row = inpaint->levels[l].first_row + sheet;
  EnhanceInpaintBounds bounds = { (inpaint->kept[sheet].width - 1) >> l,
    first_row[1] - first_row[0] - 1, first_row[0] };

  return bounds;
}

/* Every place is looked up, clamped to the sheet, so that a GPU waits for all loads at once. */
ENHANCE_INLINE EnhanceInpaintFour
enhance_inpaint_link (const EnhanceInpaint *inpaint, int l, EnhanceInpaintPlace place)
{
  const EnhanceInpaintLevel *level = &inpaint->levels[l];
  EnhanceInpaintBounds last = enhance_inpaint_bounds (inpaint, l, place.sheet);
  int x = place.x, y = place.y, row = last.first_row + y;
  int inside[4] = { x > 0, (x < last.x), y > 0, (y < last.y) };
  int right = enhance_inpaint_rank (level, row, x, y, ~(x + y) & 1);
  EnhanceInpaintFour links = { {
      enhance_inpaint_if_column (level, row, x - inside[0], right - 1),
      enhance_inpaint_if_column (level, row, x + inside[1], right),
      enhance_inpaint_column_at (level, row - inside[2], x, y - 1),
      enhance_inpaint_column_at (level, row + inside[3], x, y + 1),
  } };

  ENHANCE_FOR_FOUR (side)
    links.to[side] = inside[side] ? links.to[side] : (int) ENHANCE_INPAINT_OUTSIDE;
  return links;
}

/* The columns in the block that is @place on level @l. */
ENHANCE_INLINE EnhanceInpaintFour
enhance_inpaint_children (const EnhanceInpaint *inpaint, int l, EnhanceInpaintPlace place)
{
  EnhanceInpaintBounds last = enhance_inpaint_bounds (inpaint, l - 1, place.sheet);
  EnhanceInpaintFour children;

  ENHANCE_FOR_FOUR (c) {
    int x = 2 * place.x + c % 2, y = 2 * place.y + c / 2;
    int child = enhance_inpaint_column_at (&inpaint->levels[l - 1],
        last.first_row + enhance_min (y, last.y), enhance_min (x, last.x), y);

    children.to[c] = child & -((x <= last.x) & (y <= last.y));
  }
  return children;
}
