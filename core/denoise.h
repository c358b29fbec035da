/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser's memory, and what its passes are told about a frame.
 *
 * A frame goes through these passes; those in brackets are skipped without a usable past.
 *
 *   import     the picture as floats, and at half, quarter and eighth size   denoisesamples.h
 *   [search]   one motion vector per block of luma                           denoisemotion.h
 *   [predict]  the frame less the running average, moved by those vectors    denoisetemporal.h
 *   measure    the noise, by scale and brightness                            denoisenoise.h
 *   blend      the new running average, and the noise left in it             denoisetemporal.h
 *   shrink     that noise taken out of its wavelet bands, coarsest first     denoisespatial.h
 *
 * Every pass fixes the order of its float operations, so all back ends give the same bytes. */
#pragma once

#include "core/job.h"
#include "core/wavelet.h"

#define ENHANCE_BLOCK 16 /* luma samples along the side of a block, which has one vector */
#define ENHANCE_CELL 4   /* samples along the side of a cell, which has one temporal gain */
#define ENHANCE_SCALES 4 /* full, half, quarter and eighth size */
#define ENHANCE_DENOISE_LEVELS 4
#define ENHANCE_SUBPIXELS 16

#define ENHANCE_PATCH 16        /* samples along the side of a patch, in which noise is measured */
#define ENHANCE_PATCHES_SIDE 32 /* at most this many are measured across and down */
#define ENHANCE_TONES 16        /* steps of brightness, from black to white */

/* The bands in which noise is measured. "Edge" stands for both the horizontal and the vertical. */
enum {
  ENHANCE_EDGE_1,
  ENHANCE_DIAGONAL_1,
  ENHANCE_EDGE_2,
  ENHANCE_DIAGONAL_2,
  ENHANCE_LEVEL_3,
  ENHANCE_BANDS
};

/* Rows of floats, each starting on a multiple of 16 bytes. */
typedef struct {
  float *data;
  int width, height, stride;
} EnhanceSheet;

/* The upper half of a float: enough for a difference or a statistic. */
typedef uint16_t EnhanceBrief;

/* From the present picture to the same place in the past one, in luma samples. */
typedef struct {
  float x, y;
} EnhanceVector;

/* A measured vector, and the inverse of its covariance. */
typedef struct {
  EnhanceVector vector;
  float xx, xy, yy;
} EnhanceFit;

typedef struct {
  float bands[ENHANCE_BANDS]; /* variances */
  bool even;                  /* like noise, and unlike an edge, a bar or a clipped area */
} EnhanceReading;

typedef struct {
  EnhanceReading readings[2]; /* of the frame alone, and with the help of the past */
  float brightness;
  float fingerprint;
  bool changed;   /* since the previous frame */
  bool surprised; /* the past does not predict it */
} EnhancePatch;

/* What the blend needs that is the same all over a component. */
typedef struct {
  float fine, middle, mean; /* turn a neighbourhood's sums into multiples of the noise curve */
  float drift;              /* the same for its mean, squared */
  float least_gain;
  float fall; /* the average keeps the noise that it had, whatever the camera's does */
  float news; /* 0 for a repeated frame, which has nothing to add; otherwise 1 */
} EnhanceScales;

/* What is known of one component. A band's noise variance is its @shape times the @curve. */
typedef struct {
  float curve[ENHANCE_TONES];
  float shape[ENHANCE_BANDS];
  float variance; /* the curve's mean over the picture */
  float latest;   /* @variance as the previous frame alone gave it */
  int frames;     /* measured since the estimate was last dropped */
  int white;
  float tones_per_sample;
  bool confirmed; /* the last measurement had a past to cancel the texture */
  bool cut, repeated;

  EnhanceScales scales;
  float low, high;    /* the output's range */
  int darkness, peak; /* gathered by the import: how far the samples reach from either end */
} EnhanceNoise;

/* Planes of cells, with the quarter-size sheet's size and stride, that describe the residual. */
typedef struct {
  EnhanceBrief *fine, *middle; /* mean energies of the first two levels */
  EnhanceBrief *mean;
  EnhanceBrief *doubt; /* that of the prediction */
} EnhanceCells;

typedef struct {
  /* The frame, then the running average that the blend makes of it; extended to whole blocks.
   * Only luma has the last scale, and a past for any but the first. */
  EnhanceSheet now[ENHANCE_SCALES], past[ENHANCE_SCALES];
  EnhanceBrief *residual; /* like now[0] */
  EnhanceCells cells;
  EnhanceSheet doubt;    /* per cell: the average's noise variance, as a share of a frame's */
  EnhanceSheet variance; /* per cell: the same, in the unit of EnhanceNoise.curve */
  EnhanceNoise *noise;
  EnhancePatch *patches;
  int patches_x, patches_y;
  int sub_x, sub_y;
} EnhanceComponent;

/* A frame, or one field of an interlaced one. All pointers are to the back end's memory. */
typedef struct {
  EnhanceComponent components[3];
  EnhanceVector *guesses[ENHANCE_SCALES]; /* per 8x8 samples of each scale but the first two */
  EnhanceFit *fits;                       /* per block */
  EnhanceVector *vectors;                 /* per block; kept as a guess for the next frame */
  int blocks_x, blocks_y;
} EnhanceField;

typedef struct {
  float sigma[3]; /* of each component, in 8-bit levels */
  int colours;
  bool cut;
} EnhanceDenoiseReport;

/* One component's settings. */
typedef struct {
  float variance;   /* of the noise; negative if it is to be measured */
  float caution;    /* multiplies the noise variance wherever it is compared with the signal */
  float removal;    /* the share of the noise that goes */
  float least_gain; /* of a new frame in the average */
  float lift;       /* of fine detail */
} EnhanceDenoiseTuning;

typedef struct {
  EnhanceField field;
  EnhancePicture in, out;
  EnhancePicture fractions; /* of @out; all zero if they are not wanted */
  EnhanceDenoiseTuning tuning[3];
  EnhanceDenoiseReport *report; /* or NULL */
  float elapsed;
  int levels;
  bool restart;
  bool temporal, has_past;
  bool follows; /* the vectors are those of the previous frame */
} EnhanceDenoiseFrame;

typedef struct {
  EnhanceField fields[2];
  int field_count;
  bool searched; /* the previous frame left vectors */
} EnhanceDenoiser;

#ifndef __CUDACC__
void enhance_denoiser_open (EnhanceDenoiser *denoiser, const EnhanceSetup *setup);

/* Moves on to the job's frame. Fills in one of @frames per field and returns their number. */
int enhance_denoiser_advance (
    EnhanceDenoiser *denoiser, const EnhanceJob *job, EnhanceDenoiseFrame frames[2]);

/* A sheet of the same size as @like. */
EnhanceSheet enhance_sheet_over (void *memory, const EnhanceSheet *like);
#endif

ENHANCE_INLINE float *
enhance_sheet_row (const EnhanceSheet *sheet, int y)
{
  return sheet->data + (ptrdiff_t) y * sheet->stride;
}

/* How many 8x8 targets of the motion search cover so many @blocks at @scale. */
ENHANCE_INLINE int
enhance_targets_along (int blocks, int scale)
{
  return (blocks + (1 << (scale - 1)) - 1) >> (scale - 1);
}

/* Reflects @index into 0 .. @count - 1. Far outside, it stops at the other end. */
ENHANCE_INLINE int
enhance_mirror (int index, int count)
{
  index = enhance_max (index, -1 - index);
  return enhance_max (enhance_min (index, 2 * count - 1 - index), 0);
}

ENHANCE_INLINE EnhanceBrief
enhance_to_brief (float value)
{
  return (EnhanceBrief) (((uint32_t) enhance_float_bits (value) + 0x8000) >> 16);
}

ENHANCE_INLINE float
enhance_from_brief (EnhanceBrief brief)
{
  return enhance_bits_float ((int32_t) ((uint32_t) brief << 16));
}

/* To the nearest integer, for magnitudes below 2^22. */
ENHANCE_INLINE int
enhance_nearest (float value)
{
  return enhance_float_bits (value + 12582912.0f) - enhance_float_bits (12582912.0f);
}

/* The Haar transform of four samples, unscaled. */
typedef struct {
  float sum, across, down, diagonal;
} EnhanceHaar;

ENHANCE_INLINE EnhanceHaar
enhance_haar (float top_left, float top_right, float bottom_left, float bottom_right)
{
  float top = top_left + top_right, bottom = bottom_left + bottom_right;
  float top_step = top_left - top_right, bottom_step = bottom_left - bottom_right;
  EnhanceHaar haar = { top + bottom, top_step + bottom_step, top - bottom, top_step - bottom_step };

  return haar;
}

/* One sample of the next scale. */
ENHANCE_INLINE float
enhance_halve (float top_left, float top_right, float bottom_left, float bottom_right)
{
  return 0.25f * enhance_haar (top_left, top_right, bottom_left, bottom_right).sum;
}

/* A cell's mean, and the mean energy of its orthonormal Haar coefficients in each band. */
typedef struct {
  float bands[ENHANCE_LEVEL_3];
  float mean;
} EnhanceSpectrum;

ENHANCE_INLINE EnhanceHaar
enhance_haar_at (const float *at, ptrdiff_t stride)
{
  return enhance_haar (at[0], at[1], at[stride], at[stride + 1]);
}

ENHANCE_INLINE float
enhance_edge_energy (EnhanceHaar haar)
{
  return haar.across * haar.across + haar.down * haar.down;
}

ENHANCE_INLINE EnhanceSpectrum
enhance_cell_spectrum (const float *cell, ptrdiff_t stride)
{
  EnhanceHaar a = enhance_haar_at (cell, stride), b = enhance_haar_at (cell + 2, stride);
  EnhanceHaar c = enhance_haar_at (cell + 2 * stride, stride);
  EnhanceHaar d = enhance_haar_at (cell + 2 * stride + 2, stride);
  EnhanceHaar coarse = enhance_haar (a.sum, b.sum, c.sum, d.sum);
  float edges = (enhance_edge_energy (a) + enhance_edge_energy (b)) +
      (enhance_edge_energy (c) + enhance_edge_energy (d));
  float diagonals = (a.diagonal * a.diagonal + b.diagonal * b.diagonal) +
      (c.diagonal * c.diagonal + d.diagonal * d.diagonal);
  EnhanceSpectrum spectrum = { { edges / 32, diagonals / 16, enhance_edge_energy (coarse) / 32,
                                   coarse.diagonal * coarse.diagonal / 16 },
    coarse.sum / 16 };

  return spectrum;
}

/* The mean over the three bands of @level, counted from 0. Coarser levels count as the third. */
ENHANCE_INLINE float
enhance_level_mean (const float *bands, int level)
{
  if (level >= 2)
    return bands[ENHANCE_LEVEL_3];
  return (2 * bands[ENHANCE_EDGE_1 + 2 * level] + bands[ENHANCE_DIAGONAL_1 + 2 * level]) *
      (1.0f / 3);
}
