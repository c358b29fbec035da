/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Inpainting by Laplace's equation in x, y and time. A back end copies each frame to the output and
 * into a ring of recent frames, and schedule.h has the steps that follow.
 *
 * A channel is one colour of one field; channels do not touch. A column is a place in a channel
 * that is a hole in some frame of the window. Only columns are stored, so the work follows the
 * number of holes whatever their shape. A column's values are a line, with one lane per frame,
 * newest first. */
#pragma once

#include "core/base/job.h"
#include "core/inpaint/tuning.h"

#define ENHANCE_INPAINT_MAX_FRAMES 16
#define ENHANCE_INPAINT_MAX_REGIONS 1024
#define ENHANCE_INPAINT_CHANNELS 6
#define ENHANCE_INPAINT_LEVELS 15 /* take ENHANCE_MAX_SIDE down to 1 */

typedef struct {
  int count;
  EnhanceRect rects[ENHANCE_INPAINT_MAX_REGIONS];
} EnhanceInpaintRegions;

/* gst/elements/inpaint.c describes the properties. */
typedef struct {
  int frames;
  float time_weight;
  EnhanceInpaintRegions regions;
  EnhanceInpaintRegions rois; /* of this frame */
  const uint32_t *mask;       /* in the setup only: a bitmap of the frame's size, or NULL */
} EnhanceInpaintSettings;

/* In a bitmap, x is bit x % 32 of a row's word x / 32, and bits past the width are zero. */
ENHANCE_INLINE int
enhance_inpaint_words (int width)
{
  return (width + 31) >> 5;
}

/* Columns that exist at every level and hold zeros, for links that lead to no real one. */
enum {
  ENHANCE_INPAINT_KNOWN,
  ENHANCE_INPAINT_OUTSIDE,
  ENHANCE_INPAINT_FIRST_COLUMN,
};

/* Left, right, up and down; or a square of 2x2 in reading order. */
typedef struct {
  alignas (16) int to[4];
} EnhanceInpaintFour;

/* Level 0 has the samples' own size, and each further one half of it in x and y. Columns are
 * coloured like a chessboard, and numbered in reading order: first the red ones, then the black. */
typedef struct {
  int pitch;                                   /* words per row of the bitmap */
  int first_row[ENHANCE_INPAINT_CHANNELS + 1]; /* channels lie one below the other */
  uint32_t *bits;                              /* where the columns are */
  /* A row's columns before each word, and all of them: red in the low half, black in the high. */
  uint32_t *before, *row_counts;
  int *row_starts; /* the number of a row's first red and first black column */

  /* Per column. */
  uint32_t *places;
  EnhanceInpaintFour *links, *children;
  float *residual, *correction;
  float *inverse; /* of the pivots of the column's own equations; 0 in lanes that are known */
  float *weights; /* several lines each; level 0 needs none */
} EnhanceInpaintLevel;

/* What is known of a frame in the ring. */
typedef struct {
  /* Both stop at the window's length. */
  int window;        /* frames since the last restart, this one included */
  int steady;        /* frames before this one that had the same holes */
  int white;         /* see core/analysis/depth.h */
  uint32_t contents; /* bit s: channel s has a known sample; and the two below */
} EnhanceInpaintRecord;

#define ENHANCE_INPAINT_HAS_HOLE (1u << ENHANCE_INPAINT_CHANNELS)
#define ENHANCE_INPAINT_HOLES_MOVED (2u << ENHANCE_INPAINT_CHANNELS)

/* A level's columns. The first level that is not needed has none. */
typedef struct {
  int red, black;
} EnhanceColumnCounts;

/* All that the steps need for one frame. Pointers lead to the back end's memory. */
typedef struct {
  int frames, lanes;
  int colours, fields, channels; /* a channel's index is colour * fields + field */
  int sub_x, sub_y;
  float level; /* sample values per level, as the format has it */
  bool is_deep_grey;

  /* The ring. Filled holes are written back to it, as the next frame's first guess. */
  int slots;
  uint8_t *ring;
  size_t slot_bytes, slot_words;
  uint32_t *holes; /* per slot, a bitmap laid out like that of level 0 */
  EnhanceInpaintRecord *records;
  float *zones; /* per colour: their means in the newest frame, then in the one before */

  uint32_t *mask;     /* the back end fills these two */
  EnhanceRect *rects; /* the regions, then the ROIs */

  EnhanceInpaintLevel levels[ENHANCE_INPAINT_LEVELS];
  int n_levels;
  EnhanceColumnCounts *counts;         /* per level, as last built */
  float *values, *direction, *product; /* a line per column of level 0; the last is A * direction */

  int slot; /* of the newest frame */
  bool restart;
  float time_weight, previous_time_weight;
  int n_rects, n_surfaces;
  EnhancePlane in_surfaces[4], out_surfaces[4], kept_surfaces[4]; /* the last in @slot */
  EnhancePlane kept[ENHANCE_INPAINT_CHANNELS];                    /* in slot 0 */
  EnhancePlane out[ENHANCE_INPAINT_CHANNELS];
  EnhancePlane kept_alpha[2], out_alpha[2]; /* per field; without data if there is no alpha */
} EnhanceInpaint;

/* Lines get the fewest lanes that are a power of two, hold the window, and reach @min_lanes. */
void enhance_inpaint_open (EnhanceInpaint *inpaint, const EnhanceSetup *setup, int min_lanes);
void enhance_inpaint_prepare (EnhanceInpaint *inpaint, const EnhanceJob *job);
size_t enhance_inpaint_mask_bytes (const EnhancePicture *picture);

/* The lines of EnhanceInpaintLevel.weights. The first four tie a lane to the linked columns. */
enum {
  ENHANCE_INPAINT_TO_OLDER = 4, /* ties it to the next lane */
  ENHANCE_INPAINT_X_LEAK,       /* these tie it to what is fixed, along each axis */
  ENHANCE_INPAINT_Y_LEAK,
  ENHANCE_INPAINT_TIME_LEAK,
  ENHANCE_INPAINT_WEIGHTS,
};

ENHANCE_INLINE int
enhance_inpaint_shrink (int side, int level)
{
  return ((side - 1) >> level) + 1;
}

/* The slot of the frame that is @age frames older than the newest. */
ENHANCE_INLINE int
enhance_inpaint_slot (const EnhanceInpaint *inpaint, int age)
{
  return inpaint->slot - age + (age > inpaint->slot ? inpaint->slots : 0);
}

ENHANCE_INLINE EnhancePlane
enhance_inpaint_in_slot (const EnhanceInpaint *inpaint, const EnhancePlane *kept, int slot)
{
  EnhancePlane plane = *kept;

  plane.data += slot * inpaint->slot_bytes;
  return plane;
}

/* One row of a level's bitmap. */
typedef struct {
  int channel, y;
  int width, height; /* of the channel */
} EnhanceInpaintRow;

ENHANCE_INLINE EnhanceInpaintRow
enhance_inpaint_row (const EnhanceInpaint *inpaint, int level, int index)
{
  const int *first_row = inpaint->levels[level].first_row;
  EnhanceInpaintRow row = {};

  while (index >= first_row[row.channel + 1])
    row.channel++;
  row.y = index - first_row[row.channel];
  row.width = enhance_inpaint_shrink (inpaint->kept[row.channel].width, level);
  row.height = first_row[row.channel + 1] - first_row[row.channel];
  return row;
}
