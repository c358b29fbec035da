/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Histogram equalisation. A frame takes five steps:
 *
 *   1. survey a few thousand samples                           (histeqsurvey.h)
 *   2. find the scene's range and noise, and any cut, in them  (histeqscene.h)
 *   3. count each tile's samples into bins                     (the back ends)
 *   4. turn each histogram into a curve, and that into tables  (histeqcurve.h)
 *   5. map every sample through the curves of its nearest tiles (histeqmap.h)
 *
 * Global equalisation is the case of one tile. */
#pragma once

#include "core/job.h"

#define ENHANCE_HISTEQ_BINS 256
#define ENHANCE_HISTEQ_MAX_TILES 64 /* along each side */
#define ENHANCE_HISTEQ_CELLS 64     /* of the thumbnail in which cuts are sought */

typedef enum {
  ENHANCE_HISTEQ_CLAHE,
  ENHANCE_HISTEQ_GLOBAL,
} EnhanceHisteqMode;

/* gst/gstenhancehisteq.c describes each. */
typedef struct {
  EnhanceHisteqMode mode;
  int tiles_x, tiles_y;
  float clip_limit, strength, max_gain, smoothing, saturation;
  bool stretch, freeze;
  EnhanceRect roi; /* empty: the whole frame */
} EnhanceHisteqSettings;

/* In 8-bit levels. */
typedef struct {
  uint32_t histogram[ENHANCE_HISTEQ_BINS];
  float first_bin, bin_width;
  float low, high, noise;
  float gain;
} EnhanceHisteqReport;

/* Bin k is centred on the sample value origin + k * width. Curves have a knot there. */
typedef struct {
  int origin, width;
} EnhanceHisteqBins;

/* What the survey has learnt, in sample values. It lives in the back end's memory. */
typedef struct {
  float low, high, noise; /* of the latest frame */

  /* The base curve, on which equalisation builds. These follow the scene smoothly. */
  float black, white; /* mapped to the ends of the output range */
  float lift;         /* extra slope at black; 0 for a straight line */
  float min_span;     /* the fewest sample values that may fill the output range; 0: no cap */

  EnhanceHisteqBins bins, previous_bins;
  float snap; /* the share of the way to this frame's mapping that is taken at once */
  int cell_sums[ENHANCE_HISTEQ_CELLS];
} EnhanceHisteqScene;

/* Curve values of 15 bits, by side (left, right) and then height (upper, lower). */
typedef struct {
  int16_t sides[2][2];
} EnhanceDeepQuad;

/* All that the steps need for one frame. A back end keeps it between frames. */
typedef struct {
  EnhanceHisteqScene *scene;
  uint32_t *histograms; /* these three have ENHANCE_HISTEQ_BINS entries per tile */
  float *curves;        /* 0 to 1 */
  void *tables;         /* of quads; see histeqmap.h */
  bool global;
  int max_tiles_x, max_tiles_y;

  EnhancePicture in, out;
  EnhanceHisteqReport *report;
  EnhanceRect area; /* what is measured, and what the tiles cover */
  int tiles_x, tiles_y;
  int64_t per_column, per_row; /* 2^31 over the number of tiles, rounded up */
  float across, down;          /* 256ths of a tile per pixel */
  float clip_limit, max_gain, strength, saturation;
  bool stretch;

  bool needs_survey;
  bool plain;   /* the scene does not depend on the picture */
  bool fresh;   /* earlier frames do not count */
  bool frozen;  /* this frame does not count */
  float follow; /* the share of the way to this frame's mapping that smoothing allows */
  float slew;   /* and the share of the output range */
} EnhanceHisteq;

void enhance_histeq_open (EnhanceHisteq *histeq, const EnhanceSetup *setup);
void enhance_histeq_prepare (EnhanceHisteq *histeq, const EnhanceJob *job);

ENHANCE_INLINE bool
enhance_histeq_is_deep (const EnhanceHisteq *histeq)
{
  return histeq->in.planes[0].depth > 8;
}

/* @size * @index / tiles, without a division. Exact, since the product is at most 2^20. */
ENHANCE_INLINE int
enhance_histeq_edge (int size, int index, int64_t per_tile)
{
  int product = size * index;

  return (int) (product * per_tile >> 31);
}

/* Tiles differ in size by a pixel at most. */
ENHANCE_INLINE EnhanceRect
enhance_histeq_tile (const EnhanceHisteq *histeq, int column, int row)
{
  EnhanceRect area = histeq->area;
  int left = enhance_histeq_edge (area.width, column, histeq->per_column);
  int top = enhance_histeq_edge (area.height, row, histeq->per_row);
  EnhanceRect tile = { area.x + left, area.y + top,
    enhance_histeq_edge (area.width, column + 1, histeq->per_column) - left,
    enhance_histeq_edge (area.height, row + 1, histeq->per_row) - top };

  return tile;
}
