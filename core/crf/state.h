/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Mask refinement by mean-field inference in a two-label conditional random field, after
 * Krähenbühl and Koltun, with GrabCut's refitted colour model. schedule.c has the order of passes.
 *
 * It runs on a lattice of cells (lattice.h), and then on the pixels along the edge that was found
 * (edge.h). A belief runs from -1 (background) to 1 (foreground). */
#pragma once

#include "core/base/job.h"
#include "core/crf/tuning.h"

#define ENHANCE_CRF_MAX_RADIUS 512 /* pixels */
#define ENHANCE_CRF_TAPS 32        /* cells that vote on a cell's colour in one iteration */
#define ENHANCE_CRF_EDGE_TAPS 24   /* and pixels on a pixel's */
#define ENHANCE_CRF_SWEEPS 3       /* per iteration */
#define ENHANCE_CRF_NEIGHBOURS 8

/* The band consists of patches of cells. */
#define ENHANCE_CRF_PATCH_WIDTH 16
#define ENHANCE_CRF_PATCH_HEIGHT 8

/* The output consists of tiles of pixels. One on the edge is refined in a window around it. */
#define ENHANCE_CRF_TILE_WIDTH 32
#define ENHANCE_CRF_TILE_HEIGHT 16
#define ENHANCE_CRF_TILE_SIZE (ENHANCE_CRF_TILE_WIDTH * ENHANCE_CRF_TILE_HEIGHT)
#define ENHANCE_CRF_HALO 8
#define ENHANCE_CRF_WINDOW_WIDTH (ENHANCE_CRF_TILE_WIDTH + 2 * ENHANCE_CRF_HALO)
#define ENHANCE_CRF_WINDOW_HEIGHT (ENHANCE_CRF_TILE_HEIGHT + 2 * ENHANCE_CRF_HALO)
#define ENHANCE_CRF_WINDOW_SIZE (ENHANCE_CRF_WINDOW_WIDTH * ENHANCE_CRF_WINDOW_HEIGHT)

/* gst/elements/crf.c describes each. */
typedef struct {
  int iterations, radius;
  float color_sigma, temporal;
} EnhanceCrfSettings;

typedef struct {
  float *luma, *cb, *cr;
} EnhanceCrfColours;

/* What a tile on the edge keeps for the next frame. */
typedef struct {
  float luma[ENHANCE_CRF_TILE_SIZE], belief[ENHANCE_CRF_TILE_SIZE];
  uint64_t frame;
} EnhanceCrfHistory;

/* All that the steps need for a progressive frame, or for one field. */
typedef struct {
  EnhancePlane in[4], out; /* @out is alpha */
  int sub_x, sub_y;
  float matrix[3][3]; /* from samples to luma and chroma in levels */

  int cell;   /* pixels along a cell's side */
  int radius; /* in cells, as are the next four */
  int margin; /* around the lattice, repeating its border */
  int stride;
  int width, height;
  int patches_x, patches_y, tiles_x, tiles_y;

  /* Lattices. Each points to the first cell inside the margin. */
  EnhanceCrfColours colours, last_colours;
  float *half_blurred, *blurred, *last_blurred;
  float *belief, *next_belief, *last_belief;
  float *prior, *unary; /* without and with the colour's vote */
  float *freedom, *likelihoods[2];
  float *links[ENHANCE_CRF_NEIGHBOURS];
  bool *in_band;              /* per patch */
  EnhanceCrfHistory *history; /* per tile */

  uint64_t frame;  /* follows the previous frame's number only if that frame counts */
  float temporal;  /* 0 if it does not */
  float tolerance; /* color-sigma squared, the unit of other tolerances */
  int edge_taps[ENHANCE_CRF_EDGE_TAPS]; /* offsets in a window */

  int iteration;
  float progress;             /* 0 in the first iteration, 1 in the last */
  int taps[ENHANCE_CRF_TAPS]; /* offsets in a lattice */
} EnhanceCrfField;

/* The surfaces that hold colour, and perhaps alpha between. A back end copies them first. */
typedef struct {
  EnhancePlane from[4], to[4];
  int count;
} EnhanceCrfColourCopy;

typedef struct {
  EnhanceCrfField fields[2];
  int field_count;
  int iterations;
  EnhanceCrfColourCopy colour;
} EnhanceCrf;

typedef enum {
  ENHANCE_CRF_GATHER,    /* averages the picture and the mask into the lattice */
  ENHANCE_CRF_BLUR,      /* blurs the mask along the rows */
  ENHANCE_CRF_FIND_BAND, /* blurs it down the columns, and sets up the uncertain patches */
  ENHANCE_CRF_FIT_COLOURS,
  ENHANCE_CRF_SWEEP,
  ENHANCE_CRF_WRITE_TILES,
  ENHANCE_CRF_PASSES,
} EnhanceCrfPass;

void enhance_crf_open (EnhanceCrf *crf, const EnhanceSetup *setup);
void enhance_crf_prepare (EnhanceCrf *crf, const EnhanceJob *job);
void enhance_crf_place_taps (int *taps, int count, float reach, float turn, int stride);

/* Runs one pass over @field, after all earlier ones. */
typedef void (*EnhanceCrfRunner) (void *context, const EnhanceCrfField *field, EnhanceCrfPass pass);
/* It changes @crf between passes, so each CPU thread needs a copy of its own. */
void enhance_crf_schedule (EnhanceCrf *crf, EnhanceCrfRunner run, void *context);

/* The sample of @component that covers the nearest pixel inside the picture. */
ENHANCE_INLINE const uint8_t *
enhance_crf_sample (const EnhanceCrfField *field, int component, int x, int y)
{
  const EnhancePlane *plane = &field->in[component];
  bool chroma = component == 1 || component == 2;

  x = enhance_clamp (x, 0, field->out.width - 1) >> (chroma ? field->sub_x : 0);
  y = enhance_clamp (y, 0, field->out.height - 1) >> (chroma ? field->sub_y : 0);
  /* An odd field may be a row of chroma short. */
  return enhance_plane_at (plane, x, enhance_max (enhance_min (y, plane->height - 1), 0));
}
