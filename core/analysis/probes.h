/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The survey's probes: where they lie, and what each finds.
 *
 * A probe reads a small square for the noise, and two samples further off. The median of those two
 * and the centre is its value, so thin things such as text, dead pixels and telemetry never are. */
#pragma once

#include "core/analysis/tuning.h"
#include "core/analysis/zones.h"
#include "core/base/fractions.h"
#include "core/base/ycbcr.h"

#define ENHANCE_SURVEY_PER_ZONE 64
#define ENHANCE_SURVEY_PROBES (ENHANCE_ZONES * ENHANCE_SURVEY_PER_ZONE)
#define ENHANCE_SURVEY_CHROMA 16384.0f /* a probe's chroma per share of the range */

typedef struct {
  const EnhancePicture *picture, *fractions;
  const EnhanceYcbcr *ycbcr;
  EnhanceRect area;
  bool has_fractions;
  bool robust; /* otherwise a probe is just its centre, so that every sample counts alike */
} EnhanceSurveyInput;

typedef enum {
  ENHANCE_PROBE_BORDER, /* black or below, as bars and masks are */
  ENHANCE_PROBE_FLAT,   /* without any variation: drawn, clipped, or erased by a codec */
  ENHANCE_PROBE_EDGE,   /* of text, a graphic or a lamp */
  ENHANCE_PROBE_SMOOTH, /* this and the next are what a camera saw */
  ENHANCE_PROBE_TEXTURE,
} EnhanceProbeKind;

/* Weighted sums over probes, in fixed point. */
typedef struct {
  uint32_t weight, luma, cb, cr;
} EnhanceCastSums;

typedef struct {
  uint32_t counts;   /* of dark probes in the low half, and of those in blocks in the high half */
  uint32_t inverses; /* of the blocks' jumps, in 4096ths */
} EnhanceBlockSums;

typedef struct {
  uint16_t values[ENHANCE_SURVEY_PROBES];
  uint8_t kinds[ENHANCE_SURVEY_PROBES];
  /* 1 where one sample is far from two that agree. This finds bars, text and dead pixels in raw
   * counts, whose scale is unknown. */
  uint8_t strays[ENHANCE_SURVEY_PROBES];
  int16_t chroma[2][ENHANCE_SURVEY_PROBES];
  float means[ENHANCE_ZONES];   /* of the values */
  int roughness[ENHANCE_ZONES]; /* the squares' mean diagonal difference, in 64ths */
  EnhanceBlockSums blocks[ENHANCE_ZONES];
  EnhanceCastSums darks[ENHANCE_ZONES]; /* of what is nearly black */
} EnhanceSurvey;

/* A probe's samples: the square in reading order, then the two further off. */
enum {
  ENHANCE_PROBE_BEFORE = 4,
  ENHANCE_PROBE_AFTER,
  ENHANCE_PROBE_SAMPLES
};

typedef struct {
  int x[ENHANCE_PROBE_SAMPLES], y[ENHANCE_PROBE_SAMPLES];
} EnhanceProbePlaces;

/* Along one side of the area. Probes lie on a grid, each moved by a fixed odd amount so that no
 * pattern lines up with them. The square's far side is two away: in the same field, and beyond the
 * grain that demosaicing leaves. */
ENHANCE_INLINE void
enhance_probe_along (int first, int count, int position, int reach, int square_bit, int *places)
{
  int last = first + count - 1, apart = enhance_min (reach, (count - 1) / 2);
  int place = first + (position * count >> 14);
  int inside = enhance_clamp (place, first + apart, last - apart);
  /* Mirrored, or every probe near the rim would read the last row, where telemetry is. */
  int centre = enhance_clamp (2 * inside - place, first + apart, last - apart);
  int other = centre + 2 <= last ? centre + 2 : enhance_max (centre - 2, first);

  ENHANCE_UNROLL
  for (int i = 0; i < 4; i++)
    places[i] = i & square_bit ? other : centre;
  places[ENHANCE_PROBE_BEFORE] = centre - apart;
  places[ENHANCE_PROBE_AFTER] = centre + apart;
}

ENHANCE_INLINE EnhanceProbePlaces
enhance_probe_places (const EnhanceSurveyInput *input, int index)
{
  EnhanceRect area = input->area;
  uint32_t scatter = (uint32_t) index * 0x9e3779b1u;
  int zone = index / ENHANCE_SURVEY_PER_ZONE, i = index % ENHANCE_SURVEY_PER_ZONE;
  int column = (zone & 7) << 3 | (i & 7), row = (zone & 56) | i >> 3;
  int reach = input->robust ? enhance_max (enhance_min (area.width, area.height) / 64, 4) : 0;
  EnhanceProbePlaces places;

  enhance_probe_along (area.x, area.width, column << 8 | (int) (scatter >> 24), reach, 1, places.x);
  enhance_probe_along (
      area.y, area.height, row << 8 | (int) (scatter >> 14 & 255), reach, 2, places.y);
  return places;
}

/* Adds @weight times the luma at each place to @sums. Loads overlap only within a branch. */
ENHANCE_INLINE void
enhance_probe_add_luma (
    const EnhancePicture *picture, const EnhanceProbePlaces *at, int weight, int *sums)
{
  const EnhancePlane *planes = picture->planes;

  if (picture->rgb) {
    ENHANCE_UNROLL
    for (int i = 0; i < ENHANCE_PROBE_SAMPLES; i++)
      sums[i] += enhance_rgb_luma (weight * *enhance_plane_at (&planes[0], at->x[i], at->y[i]),
          weight * *enhance_plane_at (&planes[1], at->x[i], at->y[i]),
          weight * *enhance_plane_at (&planes[2], at->x[i], at->y[i]));
  } else if (planes[0].depth > 8) {
    ENHANCE_UNROLL
    for (int i = 0; i < ENHANCE_PROBE_SAMPLES; i++)
      sums[i] += weight * enhance_plane_get (&planes[0], at->x[i], at->y[i]);
  } else {
    ENHANCE_UNROLL
    for (int i = 0; i < ENHANCE_PROBE_SAMPLES; i++)
      sums[i] += weight * *enhance_plane_at (&planes[0], at->x[i], at->y[i]);
  }
}

ENHANCE_INLINE void
enhance_probe_chroma (const EnhancePicture *in, const EnhanceYcbcr *ycbcr, int x, int y,
    EnhanceSurvey *survey, int index)
{
  float cb, cr;

  if (in->rgb) {
    EnhanceRgb rgb = { (float) *enhance_plane_at (&in->planes[0], x, y),
      (float) *enhance_plane_at (&in->planes[1], x, y),
      (float) *enhance_plane_at (&in->planes[2], x, y) };
    float luma = enhance_ycbcr_weigh (ycbcr, rgb);

    cb = (rgb.blue - luma) * (ycbcr->per_span * ycbcr->cb_per_blue);
    cr = (rgb.red - luma) * (ycbcr->per_span * ycbcr->cr_per_red);
  } else {
    int column = x >> in->sub_x, row = enhance_chroma_row (in, y);

    cb = enhance_ycbcr_chroma (ycbcr, (float) enhance_plane_get (&in->planes[1], column, row));
    cr = enhance_ycbcr_chroma (ycbcr, (float) enhance_plane_get (&in->planes[2], column, row));
  }
  survey->chroma[0][index] = (int16_t) (cb * ENHANCE_SURVEY_CHROMA);
  survey->chroma[1][index] = (int16_t) (cr * ENHANCE_SURVEY_CHROMA);
}

/* The samples of a zone's probes as fine values, side by side. Shared by the block. */
typedef struct {
  int samples[ENHANCE_PROBE_SAMPLES][ENHANCE_SURVEY_PER_ZONE];
  int differences[ENHANCE_SURVEY_PER_ZONE]; /* across the square, in 64ths */
  /* Where the square is flat, as in a codec's block: the quarter levels to the other two. */
  int jumps[ENHANCE_SURVEY_PER_ZONE];
} EnhanceSurveyWork;

ENHANCE_INLINE void
enhance_survey_read (
    const EnhanceSurveyInput *input, EnhanceSurvey *survey, int first, EnhanceSurveyWork *work)
{
  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PER_ZONE) {
    EnhanceProbePlaces at = enhance_probe_places (input, first + i);
    int fine[ENHANCE_PROBE_SAMPLES] = {};

    enhance_probe_add_luma (input->picture, &at, ENHANCE_FINE, fine);
    if (input->has_fractions)
      enhance_probe_add_luma (input->fractions, &at, 1, fine);
    if (input->picture->colours == 3)
      enhance_probe_chroma (input->picture, input->ycbcr, at.x[0], at.y[0], survey, first + i);
    ENHANCE_UNROLL
    for (int n = 0; n < ENHANCE_PROBE_SAMPLES; n++)
      work->samples[n][i] = fine[n] - (input->has_fractions ? ENHANCE_NO_FRACTION : 0);
  }
}

/* Not a maximum of two differences: within a larger one, CUDA 13.0 drops a negation on Hopper. */
ENHANCE_INLINE int
enhance_distance (int a, int b)
{
  return abs (a - b);
}

ENHANCE_INLINE void
enhance_survey_classify (
    const EnhancePicture *in, EnhanceSurvey *survey, int first, EnhanceSurveyWork *work)
{
  const float level = enhance_picture_level (in) * ENHANCE_FINE, per_level = 1.0f / level;
  const int texture = (int) (ENHANCE_SURVEY_TEXTURE * level),
            edge = (int) (ENHANCE_SURVEY_EDGE * level);
  const int black = enhance_picture_black (in), max = enhance_plane_max (&in->planes[0]);

  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PER_ZONE) {
    int centre = work->samples[0][i], right = work->samples[1][i], below = work->samples[2][i];
    int across = work->samples[3][i];
    int before = work->samples[ENHANCE_PROBE_BEFORE][i],
        after = work->samples[ENHANCE_PROBE_AFTER][i];
    int low = enhance_min (before, after), high = enhance_max (before, after);
    int median = enhance_clamp (centre, low, high);
    int spread = enhance_max (high, centre) - enhance_min (low, centre);
    int value = enhance_clamp ((median + ENHANCE_FINE / 2) >> ENHANCE_FRACTION_BITS, 0, max);
    int difference = enhance_distance (centre + across, right + below);
    /* A denoiser's last bit does not count. */
    int unevenness = enhance_distance (centre, right) | enhance_distance (centre, below) |
        enhance_distance (centre, across);
    int nearest =
        enhance_min (enhance_max (high, centre) - median, median - enhance_min (low, centre));
    int kind = enhance_max (enhance_distance (before + after, 2 * centre), difference) >= texture
        ? ENHANCE_PROBE_TEXTURE
        : ENHANCE_PROBE_SMOOTH;
    int jump = (int) enhance_clampf (4.0f * per_level * (float) spread + 0.5f, 1.0f, 255.0f);

    kind = (unevenness | spread) <= 1 ? ENHANCE_PROBE_FLAT : kind;
    kind = enhance_max (spread, difference) >= edge ? ENHANCE_PROBE_EDGE : kind;
    kind = value <= black ? ENHANCE_PROBE_BORDER : kind;
    survey->values[first + i] = (uint16_t) value;
    survey->kinds[first + i] = (uint8_t) kind;
    survey->strays[first + i] = 2 * spread > enhance_max (16 * nearest, median);
    work->jumps[i] = unevenness <= 1 ? jump : 0;
    /* Negative where there is no noise to be seen. */
    work->differences[i] = (kind <= ENHANCE_PROBE_FLAT ? unevenness : 2) <= 1 ? -1 : difference / 2;
  }
}

/* Whether a probe has the colour of one surface. */
ENHANCE_INLINE bool
enhance_probe_is_surface (const EnhanceSurvey *survey, int i)
{
  return (survey->kinds[i] != ENHANCE_PROBE_BORDER) & (survey->kinds[i] != ENHANCE_PROBE_EDGE);
}
