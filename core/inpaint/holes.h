/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Marks the holes of the newest frame, and decides how many frames the window has. */
#pragma once

#include "core/analysis/cut.h"
#include "core/analysis/depth.h"
#include "core/inpaint/line.h"
#include "core/inpaint/state.h"

#define ENHANCE_INPAINT_PROBES 8 /* along a side of a zone */

#ifdef __CUDACC__
#define enhance_count_bits(word) __popc (word)
#define enhance_lowest_bit(word) (__ffs (word) - 1)
#else
#define enhance_count_bits(word) __builtin_popcount (word)
#define enhance_lowest_bit(word) __builtin_ctz (word)
#endif

typedef struct {
  int frames;
  float level;       /* sample values per level, at the depth that the picture really has */
  bool follows;      /* the frame before shows the same scene, even if it is not in the window */
  bool as_before;    /* its equations are those of the frame before, but for the samples */
  uint32_t contents; /* the records' united, but ENHANCE_INPAINT_HAS_HOLE is the newest's */
} EnhanceInpaintWindow;

/* The bits of word @k that stand for an x below @end. */
ENHANCE_INLINE uint32_t
enhance_bits_below (int end, int k)
{
  int count = end - 32 * k;

  return count >= 32 ? ~0u : (1u << enhance_max (count, 0)) - 1;
}

/* Bit i of the result tells whether bit 2i or 2i + 1 is set. */
ENHANCE_INLINE uint32_t
enhance_bits_halve (uint32_t word)
{
  word = (word | word >> 1) & 0x55555555;
  word = (word | word >> 1) & 0x33333333;
  word = (word | word >> 2) & 0x0f0f0f0f;
  word = (word | word >> 4) & 0x00ff00ff;
  return (word | word >> 8) & 0xffff;
}

ENHANCE_INLINE uint32_t *
enhance_inpaint_holes (const EnhanceInpaint *inpaint, int slot, int row)
{
  return inpaint->holes + slot * inpaint->slot_words + row * inpaint->levels[0].pitch;
}

ENHANCE_INLINE bool
enhance_inpaint_is_hole (const EnhanceInpaint *inpaint, int slot, int row, int x)
{
  return enhance_inpaint_holes (inpaint, slot, row)[x >> 5] >> (x & 31) & 1;
}

typedef uint32_t __attribute__ ((may_alias)) EnhanceFourBytes;

/* Which of 32 pixels have alpha below half. Most runs have none, which whole words show. */
ENHANCE_INLINE uint32_t
enhance_inpaint_transparent (const uint8_t *alpha, int step)
{
  int offset = (int) ((uintptr_t) alpha % 4);
  const EnhanceFourBytes *fours =
      (const EnhanceFourBytes *) __builtin_assume_aligned (alpha - offset, 32);
  uint32_t all = ~0u, word = 0;

  for (int i = 0; i < 8 * step; i++)
    all &= fours[i];
  if (step == 1 ? (all & 0x80808080) == 0x80808080 : ((const uint8_t *) &all)[offset] >= 128)
    return 0;
  for (int i = 0; i < 32; i++)
    word |= (uint32_t) (alpha[i * step] < 128) << i;
  return word;
}

ENHANCE_INLINE void
enhance_inpaint_mark_luma (const EnhanceInpaint *inpaint, int index)
{
  EnhanceInpaintRow row = enhance_inpaint_row (inpaint, 0, index);
  const EnhancePlane *alpha = &inpaint->kept_alpha[row.channel];
  uint32_t *holes = enhance_inpaint_holes (inpaint, inpaint->slot, index);
  int y = row.y * inpaint->fields + row.channel, words = inpaint->levels[0].pitch;
  const uint32_t *mask = inpaint->mask ? inpaint->mask + y * words : NULL;
  const uint8_t *alphas =
      alpha->data ? enhance_plane_at (alpha, 0, row.y) + inpaint->slot * inpaint->slot_bytes : NULL;

  ENHANCE_WARP_FOR (k, 0, words) {
    uint32_t word = mask ? mask[k] : 0;

    if (alphas)
      word |= alpha->step == 1 ? enhance_inpaint_transparent (alphas + 32 * k, 1)
                               : enhance_inpaint_transparent (alphas + 128 * k, 4);
    holes[k] = word & enhance_bits_below (row.width, k);
  }
  for (int r = 0; r < inpaint->n_rects; r++) {
    EnhanceRect rect = inpaint->rects[r];

    if (y < rect.y || y >= rect.y + rect.height)
      continue;
    int left = enhance_max (rect.x, 0), right = enhance_clamp (rect.x + rect.width, 0, row.width);

    ENHANCE_WARP_FOR (k, left / 32, enhance_inpaint_words (right))
      holes[k] |= enhance_bits_below (right, k) & ~enhance_bits_below (left, k);
  }
}

/* A chroma sample is a hole if any of its pixels is, since it holds some of that pixel's colour. */
ENHANCE_INLINE void
enhance_inpaint_mark_chroma (const EnhanceInpaint *inpaint, EnhanceInpaintRow row, uint32_t *holes)
{
  const EnhanceInpaintLevel *fine = &inpaint->levels[0];
  int field = row.channel % inpaint->fields, last = fine->first_row[field + 1] - 1;
  int top = enhance_min (fine->first_row[field] + (row.y << inpaint->sub_y), last);
  const uint32_t *upper = enhance_inpaint_holes (inpaint, inpaint->slot, top);
  const uint32_t *lower =
      enhance_inpaint_holes (inpaint, inpaint->slot, enhance_min (top + inpaint->sub_y, last));
  int pitch = fine->pitch, sub_x = inpaint->sub_x;

  ENHANCE_WARP_FOR (k, 0, enhance_inpaint_words (row.width)) {
    int first = k << sub_x;
    uint32_t left = upper[first] | lower[first];
    uint32_t right = sub_x && first + 1 < pitch ? upper[first + 1] | lower[first + 1] : 0;

    holes[k] = sub_x && (left | right)
        ? enhance_bits_halve (left) | enhance_bits_halve (right) << 16
        : left;
  }
}

/* Completes a row of the newest bitmap, and returns its share of the record's contents. */
ENHANCE_INLINE uint32_t
enhance_inpaint_finish_row (const EnhanceInpaint *inpaint, int index)
{
  EnhanceInpaintRow row = enhance_inpaint_row (inpaint, 0, index);
  uint32_t *holes = enhance_inpaint_holes (inpaint, inpaint->slot, index);
  const uint32_t *before =
      enhance_inpaint_holes (inpaint, enhance_inpaint_slot (inpaint, 1), index);
  uint32_t hole = 0, known = 0, moved = 0;

  if (row.channel >= inpaint->fields)
    enhance_inpaint_mark_chroma (inpaint, row, holes);
  ENHANCE_WARP_FOR (k, 0, enhance_inpaint_words (row.width)) {
    hole |= holes[k];
    moved |= holes[k] ^ before[k];
    known |= ~holes[k] & enhance_bits_below (row.width, k);
  }
  return (hole ? ENHANCE_INPAINT_HAS_HOLE : 0) | (moved ? ENHANCE_INPAINT_HOLES_MOVED : 0) |
      (known ? 1u << row.channel : 0);
}

/* A zone's means in the first field, over the samples that this frame and the one before both know.
 */
ENHANCE_INLINE void
enhance_inpaint_measure_zone (const EnhanceInpaint *inpaint, int colour, int zone)
{
  const int probes = ENHANCE_INPAINT_PROBES, side = 2 * ENHANCE_ZONES_ALONG * probes;
  const int slots[2] = { inpaint->slot, enhance_inpaint_slot (inpaint, 1) };
  const EnhancePlane *channel = &inpaint->kept[colour * inpaint->fields];
  int sub_x = colour ? inpaint->sub_x : 0, sub_y = colour ? inpaint->sub_y : 0;
  uint32_t count = 0, sums[2] = {};

  ENHANCE_WARP_FOR (i, 0, probes * probes) {
    int x = (2 * (zone % ENHANCE_ZONES_ALONG * probes + i % probes) + 1) * channel->width / side;
    int y = (2 * (zone / ENHANCE_ZONES_ALONG * probes + i / probes) + 1) * channel->height / side;
    int known = !(enhance_inpaint_is_hole (inpaint, slots[0], y << sub_y, x << sub_x) ||
        enhance_inpaint_is_hole (inpaint, slots[1], y << sub_y, x << sub_x));

    count += known;
    for (int age = 0; age < 2; age++) {
      EnhancePlane plane = enhance_inpaint_in_slot (inpaint, channel, slots[age]);

      sums[age] += known * enhance_plane_get (&plane, x, y);
    }
  }
  count = enhance_warp_sum (count);
  for (int age = 0; age < 2; age++) {
    float sum = (float) enhance_warp_sum (sums[age]);

    if (enhance_warp_lane () == 0)
      inpaint->zones[(2 * colour + age) * ENHANCE_ZONES + zone] = count ? sum / (float) count : -1;
  }
}

ENHANCE_INLINE EnhanceInpaintWindow
enhance_inpaint_choose_window (
    const EnhanceInpaint *inpaint, const EnhanceGrid *grid, uint32_t contents)
{
  EnhanceInpaintRecord before = inpaint->records[enhance_inpaint_slot (inpaint, 1)];
  EnhanceInpaintRecord record = { .window = 1, .contents = contents };
  EnhanceInpaintWindow window = { 1, inpaint->level, !inpaint->restart, false, contents };

  if (inpaint->is_deep_grey) {
    record.white = enhance_depth_white (before.white, inpaint->zones, 1, ENHANCE_ZONES);
    window.level = (float) record.white / 255;
  }
  for (int colour = 0; colour < inpaint->colours; colour++) {
    const float *now = inpaint->zones + 2 * colour * ENHANCE_ZONES;

    window.follows &= enhance_cut_compare_zones (now, now + ENHANCE_ZONES, 0.5f, window.level) < 1;
  }
  if (window.follows)
    record.window = enhance_min (before.window + 1, inpaint->frames);
  if (!inpaint->restart && !(contents & ENHANCE_INPAINT_HOLES_MOVED))
    record.steady = enhance_min (before.steady + 1, inpaint->frames);
  if (grid->rank == 0 && enhance_block_leads ())
    inpaint->records[inpaint->slot] = record;

  window.frames = inpaint->time_weight > 0 ? record.window : 1;
  window.as_before = record.window == before.window && record.steady >= window.frames &&
      inpaint->time_weight == inpaint->previous_time_weight;
  for (int age = 1; age < window.frames; age++)
    window.contents |=
        inpaint->records[enhance_inpaint_slot (inpaint, age)].contents & ~ENHANCE_INPAINT_HAS_HOLE;
  return window;
}

ENHANCE_INLINE EnhanceInpaintWindow
enhance_inpaint_find_holes (const EnhanceInpaint *inpaint, EnhanceGrid *grid)
{
  const int *first_row = inpaint->levels[0].first_row;

  enhance_grid_sync (grid, false);
  ENHANCE_GRID_FOR_WARPS (grid, row, first_row[inpaint->fields])
    enhance_inpaint_mark_luma (inpaint, row);
  enhance_grid_sync (grid, false);
  ENHANCE_GRID_FOR_WARPS (grid, row, first_row[inpaint->channels])
    grid->flags |= enhance_inpaint_finish_row (inpaint, row);
  ENHANCE_GRID_FOR_WARPS (grid, i, inpaint->colours * ENHANCE_ZONES)
    enhance_inpaint_measure_zone (inpaint, i / ENHANCE_ZONES, i % ENHANCE_ZONES);
  return enhance_inpaint_choose_window (inpaint, grid, enhance_grid_reduce (grid).flags);
}
