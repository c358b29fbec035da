/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The terms of the random field, for cells and pixels alike. Each adds to a site's evidence, which
 * is positive for the foreground. */
#pragma once

#include "core/base/vector.h"
#include "core/crf/state.h"

typedef struct {
  EnhanceFloats luma, cb, cr;
} EnhanceCrfColour;

/* Sums over taps. */
typedef struct {
  EnhanceFloats taps, beliefs;
  EnhanceFloats alike, alike_beliefs; /* weighted by the likeness of colour */
} EnhanceCrfSamples;

ENHANCE_INLINE float
enhance_crf_channel (const EnhanceCrfField *field, int channel, float a, float b, float c)
{
  return field->matrix[channel][0] * a + field->matrix[channel][1] * b +
      field->matrix[channel][2] * c;
}

ENHANCE_INLINE EnhanceCrfColour
enhance_crf_colour (EnhanceCrfColours colours, int at)
{
  return (EnhanceCrfColour) { enhance_floats_load (colours.luma + at),
    enhance_floats_load (colours.cb + at), enhance_floats_load (colours.cr + at) };
}

/* Squared. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_distance (EnhanceCrfColour a, EnhanceCrfColour b, EnhanceFloats chroma_weight)
{
  EnhanceFloats luma = a.luma - b.luma, cb = a.cb - b.cb, cr = a.cr - b.cr;

  return luma * luma + (cb * cb + cr * cr) * chroma_weight;
}

/* 1 for equal colours. Its long tail lets the nearer of two far colours win. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_likeness (EnhanceFloats distance, float tolerance)
{
  return tolerance / (tolerance + distance);
}

/* Cameras and codecs smear chroma, which gives the sites beside a coloured edge a colour of their
 * own. So @weight falls where chroma changes, until they look like one side or the other. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_chroma_weight (EnhanceCrfColours colours, int at, int stride, float weight)
{
  EnhanceFloats slope = enhance_floats_all (0);

  for (int i = 0; i < 4; i++) {
    const float *centre = (i < 2 ? colours.cb : colours.cr) + at;
    int step = i % 2 ? stride : 1;
    EnhanceFloats change =
        enhance_floats_load (centre + step) - enhance_floats_load (centre - step);

    slope += change * change;
  }
  EnhanceFloats trust = enhance_crf_likeness (slope, ENHANCE_CRF_SMEAR_TOLERANCE);

  return weight * trust * trust;
}

/* The mean-field update. Unlike tanh(), this sigmoid is rounded alike everywhere. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_belief (EnhanceFloats evidence)
{
  return evidence / enhance_floats_sqrt (1.0f + evidence * evidence);
}

/* The inverse, kept finite. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_evidence (EnhanceFloats belief, float softening)
{
  return belief / enhance_floats_sqrt (1.0f + softening - belief * belief);
}

/* Asks the sites at @taps from @at what they believe, and how much they look like @colour. */
ENHANCE_INLINE EnhanceCrfSamples
enhance_crf_poll (EnhanceCrfColour colour, EnhanceFloats chroma_weight, EnhanceCrfColours colours,
    const float *beliefs, int at, const int *taps, int count, float tolerance)
{
  EnhanceFloats zero = enhance_floats_all (0);
  EnhanceCrfSamples samples = { enhance_floats_all ((float) count), zero, zero, zero };

  for (int i = 0; i < count; i++) {
    EnhanceFloats belief = enhance_floats_load (beliefs + at + taps[i]);
    EnhanceFloats distance =
        enhance_crf_distance (colour, enhance_crf_colour (colours, at + taps[i]), chroma_weight);
    EnhanceFloats likeness = enhance_crf_likeness (distance, tolerance);

    likeness *= likeness;
    samples.beliefs += belief;
    samples.alike += likeness;
    samples.alike_beliefs += likeness * belief;
  }
  return samples;
}

/* How usual the colour is in the foreground (@label 1) or the background (-1). Each label is
 * measured by its own taps, so a thin part is not outvoted by all that lies around it. */
ENHANCE_INLINE EnhanceFloats
enhance_crf_likelihood (EnhanceCrfSamples samples, float label)
{
  return (samples.alike + label * samples.alike_beliefs) /
      (samples.taps + label * samples.beliefs + ENHANCE_CRF_FEW_TAPS);
}

ENHANCE_INLINE EnhanceFloats
enhance_crf_vote (EnhanceFloats foreground, EnhanceFloats background)
{
  return enhance_floats_log_ratio (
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
    EnhanceFloats links[ENHANCE_CRF_NEIGHBOURS])
{
  EnhanceCrfColour colour = enhance_crf_colour (colours, at);
  EnhanceFloats chroma_weight =
      enhance_crf_chroma_weight (colours, at, stride, ENHANCE_CRF_LINK_CHROMA);
  EnhanceFloats contrast = enhance_floats_all (0), total = contrast;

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

ENHANCE_INLINE EnhanceFloats
enhance_crf_pull (
    const EnhanceFloats links[ENHANCE_CRF_NEIGHBOURS], const float *beliefs, int at, int stride)
{
  EnhanceFloats pull = enhance_floats_all (0);

  for (int i = 0; i < ENHANCE_CRF_NEIGHBOURS; i++)
    pull += links[i] * enhance_floats_load (beliefs + at + enhance_crf_neighbour (i, stride));
  return pull;
}
