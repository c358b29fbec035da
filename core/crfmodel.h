/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The terms of the random field, for cells and pixels alike. Each adds to a site's evidence, which
 * is positive for the foreground. */
#pragma once

#include "core/crf.h"
#include "core/crflanes.h"

/* Squared differences of chroma count this many times as much as those of luma. */
#define ENHANCE_CRF_VOTE_CHROMA 20.0f
#define ENHANCE_CRF_LINK_CHROMA 3.0f
#define ENHANCE_CRF_SMEAR_TOLERANCE 300.0f /* a squared slope of chroma that quarters both */

#define ENHANCE_CRF_UNLIKELY 0.0013f /* the likelihood of a colour that no tap has */
#define ENHANCE_CRF_FEW_TAPS 0.15f   /* a label with fewer taps than this is absent */

#define ENHANCE_CRF_LINK_TOLERANCE 0.06f /* in tolerances */
#define ENHANCE_CRF_LINK_TEXTURE 0.05f   /* what the contrast all round adds to it */
#define ENHANCE_CRF_LINK_CROWDING 0.18f  /* how far many strong links weaken each other */

/* Masks come in limited range too, and networks rarely say 0 or 1. So alpha is certain from this
 * many levels off the middle. */
#define ENHANCE_CRF_CERTAIN_ALPHA 107.0f

typedef struct {
  EnhanceLanes luma, cb, cr;
} EnhanceCrfColour;

/* Sums over taps. */
typedef struct {
  EnhanceLanes taps, beliefs;
  EnhanceLanes alike, alike_beliefs; /* weighted by the likeness of colour */
} EnhanceCrfBallot;

ENHANCE_INLINE float
enhance_crf_channel (const EnhanceCrfField *field, int channel, float a, float b, float c)
{
  return field->matrix[channel][0] * a + field->matrix[channel][1] * b +
      field->matrix[channel][2] * c;
}

ENHANCE_INLINE EnhanceCrfColour
enhance_crf_colour (EnhanceCrfColours colours, int at)
{
  EnhanceCrfColour colour = { enhance_lanes_load (colours.luma + at),
    enhance_lanes_load (colours.cb + at), enhance_lanes_load (colours.cr + at) };

  return colour;
}

/* Squared. */
ENHANCE_INLINE EnhanceLanes
enhance_crf_distance (EnhanceCrfColour a, EnhanceCrfColour b, EnhanceLanes chroma_weight)
{
  EnhanceLanes luma = a.luma - b.luma, cb = a.cb - b.cb, cr = a.cr - b.cr;

  return luma * luma + (cb * cb + cr * cr) * chroma_weight;
}

/* 1 for equal colours. Its long tail lets the nearer of two far colours win. */
ENHANCE_INLINE EnhanceLanes
enhance_crf_likeness (EnhanceLanes distance, float tolerance)
{
  return tolerance / (tolerance + distance);
}

/* Cameras and codecs smear chroma, which gives the sites beside a coloured edge a colour of their
 * own. So @weight falls where chroma changes, until they look like one side or the other. */
ENHANCE_INLINE EnhanceLanes
enhance_crf_chroma_weight (EnhanceCrfColours colours, int at, int stride, float weight)
{
  EnhanceLanes slope = enhance_lanes_all (0);

  for (int i = 0; i < 4; i++) {
    const float *centre = (i < 2 ? colours.cb : colours.cr) + at;
    int step = i % 2 ? stride : 1;
    EnhanceLanes change = enhance_lanes_load (centre + step) - enhance_lanes_load (centre - step);

    slope += change * change;
  }
  EnhanceLanes trust = enhance_crf_likeness (slope, ENHANCE_CRF_SMEAR_TOLERANCE);

  return weight * trust * trust;
}

/* The mean-field update. Unlike tanh(), this sigmoid is rounded alike everywhere. */
ENHANCE_INLINE EnhanceLanes
enhance_crf_belief (EnhanceLanes evidence)
{
  return evidence / enhance_lanes_sqrt (1.0f + evidence * evidence);
}

/* The inverse, kept finite. */
ENHANCE_INLINE EnhanceLanes
enhance_crf_evidence (EnhanceLanes belief, float doubt)
{
  return belief / enhance_lanes_sqrt (1.0f + doubt - belief * belief);
}

/* Asks the sites at @taps from @at what they believe, and how much they look like @colour. */
ENHANCE_INLINE EnhanceCrfBallot
enhance_crf_poll (EnhanceCrfColour colour, EnhanceLanes chroma_weight, EnhanceCrfColours colours,
    const float *beliefs, int at, const int *taps, int count, float tolerance)
{
  EnhanceLanes zero = enhance_lanes_all (0);
  EnhanceCrfBallot ballot = { enhance_lanes_all ((float) count), zero, zero, zero };

  for (int i = 0; i < count; i++) {
    EnhanceLanes belief = enhance_lanes_load (beliefs + at + taps[i]);
    EnhanceLanes distance =
        enhance_crf_distance (colour, enhance_crf_colour (colours, at + taps[i]), chroma_weight);
    EnhanceLanes likeness = enhance_crf_likeness (distance, tolerance);

    likeness *= likeness;
    ballot.beliefs += belief;
    ballot.alike += likeness;
    ballot.alike_beliefs += likeness * belief;
  }
  return ballot;
}

/* How usual the colour is in the foreground (@label 1) or the background (-1). Each label is
 * measured by its own taps, so a thin part is not outvoted by all that lies around it. */
ENHANCE_INLINE EnhanceLanes
enhance_crf_likelihood (EnhanceCrfBallot ballot, float label)
{
  return (ballot.alike + label * ballot.alike_beliefs) /
      (ballot.taps + label * ballot.beliefs + ENHANCE_CRF_FEW_TAPS);
}

ENHANCE_INLINE EnhanceLanes
enhance_crf_vote (EnhanceLanes foreground, EnhanceLanes background)
{
  return enhance_lanes_log_ratio (
      foreground + ENHANCE_CRF_UNLIKELY, background + ENHANCE_CRF_UNLIKELY);
}

/* The offset of neighbour @i, in reading order. */
ENHANCE_INLINE int
enhance_crf_neighbour (int i, int stride)
{
  int place = i < 4 ? i : i + 1;

  return (place / 3 - 1) * stride + place % 3 - 1;
}

/* How strongly a site follows each neighbour: least across its steepest edges. */
ENHANCE_INLINE void
enhance_crf_weigh_links (EnhanceCrfColours colours, int at, int stride, float tolerance,
    EnhanceLanes links[ENHANCE_CRF_NEIGHBOURS])
{
  EnhanceCrfColour colour = enhance_crf_colour (colours, at);
  EnhanceLanes chroma_weight =
      enhance_crf_chroma_weight (colours, at, stride, ENHANCE_CRF_LINK_CHROMA);
  EnhanceLanes contrast = enhance_lanes_all (0), total = contrast;

  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++) {
    links[i] = enhance_crf_distance (colour,
        enhance_crf_colour (colours, at + enhance_crf_neighbour (i, stride)), chroma_weight);
    contrast += links[i];
  }
  contrast = tolerance * ENHANCE_CRF_LINK_TOLERANCE + contrast * ENHANCE_CRF_LINK_TEXTURE;
  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++) {
    links[i] = contrast / (contrast + links[i]);
    total += links[i];
  }
  total = 1.0f / (1.0f + total * ENHANCE_CRF_LINK_CROWDING);
  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++)
    links[i] *= total;
}

ENHANCE_INLINE EnhanceLanes
enhance_crf_pull (
    const EnhanceLanes links[ENHANCE_CRF_NEIGHBOURS], const float *beliefs, int at, int stride)
{
  EnhanceLanes pull = enhance_lanes_all (0);

  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++)
    pull += links[i] * enhance_lanes_load (beliefs + at + enhance_crf_neighbour (i, stride));
  return pull;
}
