/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tone curves by tile, as in Pizer's and Zuiderveld's CLAHE; global equalisation is the case of one
 * tile. This holds the settings and the state, and schedule.c the order of passes. */
#pragma once

#include "core/analysis/probes.h"
#include "core/base/job.h"
#include "core/histeq/tuning.h"

#define ENHANCE_HISTEQ_BINS 256
#define ENHANCE_HISTEQ_MAX_TILES 64 /* along each side */

typedef enum {
  ENHANCE_HISTEQ_CLAHE,
  ENHANCE_HISTEQ_GLOBAL,
} EnhanceHisteqMode;

/* gst/elements/histeq.c describes each. */
typedef struct {
  EnhanceHisteqMode mode;
  int tiles_x, tiles_y;
  float clip_limit, strength, max_gain, smoothing, saturation, white_balance;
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

/* Bin k is centred on the sample value origin + k * width. Curves have a knot there. With @tails,
 * that holds only for the middle bins; see bins.h. */
typedef struct {
  int origin, width;
  bool tails;
} EnhanceHisteqBins;

/* The sample values that fill most of the output range, where the occupied range is spread. */
typedef struct {
  float low, high;
  float bend; /* extra slope at the low end; 0 for a straight line */
} EnhanceHisteqSpread;

/* What is done to chroma before it follows the luma's gain. Arrays are for Cb and then Cr. */
typedef struct {
  float balance[2][3]; /* added: so much of the luma, of Cb and of Cr */
  float tint[2];       /* taken away in the dark, from colours that have it */
  float toe;           /* the luma under which colour gains less than the luma does */
  bool balances;       /* @balance is not all 0 */
} EnhanceHisteqCast;

/* What the survey has learnt. It lives in the back end's memory. */
typedef struct {
  float low, high, noise; /* of the latest frame, in sample values */
  float block_step;       /* of the latest frame, in levels */
  float gain;             /* the base curve's mean slope from @low to @high */
  float steepest;         /* the cap on any slope; 0: none */
  bool equalises;         /* tiles equalise their histograms; otherwise they add local contrast */
  bool fills_word;        /* deep grey is a picture of 16 bits */
  EnhanceHisteqSpread spread;
  EnhanceHisteqBins bins, previous_bins;
  EnhanceHisteqCast cast;
  float settled_low, settled_high; /* @low and @high, smoothed */
  int first_knot, last_knot;       /* the curve beyond these is for the outliers of raw counts */
  int warmest; /* raw counts above this are only of thin things, such as telemetry */

  float snap;            /* the share of the way to this frame's mapping that is taken at once */
  float slew;            /* the most that it may move after that, as a share of the output range */
  float exposure_follow; /* the share of the way that an exposure's base curve goes */
} EnhanceHisteqState;

typedef struct {
  EnhanceHisteqState state;
  float inputs[ENHANCE_HISTEQ_BINS]; /* each knot's place from black (0) to white (1) */
  float base[ENHANCE_HISTEQ_BINS];   /* the curve on which the tiles build */
  float boost[ENHANCE_HISTEQ_BINS];  /* the share of local contrast that they may add */
  float zones[ENHANCE_ZONES], settled_zones[ENHANCE_ZONES]; /* mean sample values */
} EnhanceHisteqScene;

/* Curve values of 15 bits, by side (left, right) and then height (upper, lower). */
typedef struct {
  int16_t sides[2][2];
} EnhanceDeepQuad;

/* All that the passes need for one frame. A back end keeps it between frames. */
typedef struct {
  EnhanceSurvey *survey;
  EnhanceHisteqScene *scene;
  uint32_t *histograms; /* these three have ENHANCE_HISTEQ_BINS entries per tile */
  float *curves;        /* 0 to 1 */
  void *tables;         /* of quads; see map.h */
  bool global;
  int tiles_x, tiles_y;
  int64_t per_column, per_row; /* 2^31 over the number of tiles, rounded up */
  float across, down;          /* 256ths of a tile per pixel */

  EnhancePicture in, fractions;
  EnhancePicture out; /* what the mapping writes: the job's, unless @to_sdr */
  EnhancePicture sdr; /* what the tone mapping writes */
  EnhanceYcbcr in_ycbcr, out_ycbcr, sdr_ycbcr;
  bool has_fractions, has_output, to_sdr;
  EnhanceHisteqReport *report;
  EnhanceRect area; /* what is measured; empty before the first frame */
  float clip_limit, max_gain, strength, saturation, white_balance;
  bool stretch;
  bool automatic; /* no clip limit was chosen, so a picture is exposed and not equalised */

  bool needs_survey;
  bool plain;           /* the scene does not depend on the picture */
  bool fresh;           /* earlier frames do not count */
  bool frozen;          /* this frame does not count */
  float follow;         /* the share of the way to this frame's mapping that smoothing allows */
  float patient_follow; /* the same for the exposure, while most of the picture is still */
  float slew;           /* and the share of the output range, while most of the picture is still */
} EnhanceHisteq;

void enhance_histeq_open (EnhanceHisteq *histeq, const EnhanceSetup *setup);
void enhance_histeq_prepare (EnhanceHisteq *histeq, const EnhanceJob *job);

typedef enum {
  ENHANCE_HISTEQ_SURVEY,       /* core/analysis/survey.h */
  ENHANCE_HISTEQ_FIND_SCENE,   /* scene.h */
  ENHANCE_HISTEQ_COUNT,        /* bins.h */
  ENHANCE_HISTEQ_BUILD_TABLES, /* curve.h */
  ENHANCE_HISTEQ_REPORT,
  ENHANCE_HISTEQ_MAP,      /* map.h and colour.h */
  ENHANCE_HISTEQ_TONE_MAP, /* sdr.h */
} EnhanceHisteqPass;

/* Runs one pass, after all earlier ones. */
typedef void (*EnhanceHisteqRunner) (
    void *context, const EnhanceHisteq *histeq, EnhanceHisteqPass pass);
void enhance_histeq_schedule (const EnhanceHisteq *histeq, EnhanceHisteqRunner run, void *context);

ENHANCE_INLINE EnhanceSurveyInput
enhance_histeq_survey_input (const EnhanceHisteq *histeq)
{
  return (EnhanceSurveyInput) { &histeq->in, &histeq->fractions, &histeq->in_ycbcr, histeq->area,
    histeq->has_fractions, histeq->stretch };
}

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

/* The part of a tile that is measured, which may be empty. Tiles cover the frame, and differ in
 * size by a pixel at most. */
ENHANCE_INLINE EnhanceRect
enhance_histeq_tile (const EnhanceHisteq *histeq, int column, int row)
{
  const EnhancePlane *luma = &histeq->in.planes[0];
  EnhanceRect area = histeq->area;
  int xs[2], ys[2];

  for (int i = 0; i < 2; i++) {
    xs[i] = enhance_clamp (enhance_histeq_edge (luma->width, column + i, histeq->per_column),
        area.x, area.x + area.width);
    ys[i] = enhance_clamp (
        enhance_histeq_edge (luma->height, row + i, histeq->per_row), area.y, area.y + area.height);
  }

  return (EnhanceRect) { xs[0], ys[0], xs[1] - xs[0], ys[1] - ys[0] };
}

/* Moves @value towards @wanted. @unit is the change that would move the output by its range. */
ENHANCE_INLINE float
enhance_histeq_approach (const EnhanceHisteq *histeq, const EnhanceHisteqState *state, float value,
    float wanted, float unit)
{
  float most = state->slew * unit, snapped = enhance_lerp (value, wanted, state->snap);
  float moved = snapped + enhance_clampf ((wanted - snapped) * histeq->follow, -most, most);

  return state->snap == 1.0f ? wanted : moved;
}
