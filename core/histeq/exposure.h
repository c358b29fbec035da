/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The base curve of a picture: a power law that lifts what is dark, and rolls off into white at a
 * slope that keeps the detail of anything lit. It depends on the scene's exposure, and not on its
 * extremes, so it suits a subject that has yet to appear. */
#pragma once

#include "core/analysis/probes.h"
#include "core/base/transfer.h"
#include "core/histeq/tuning.h"

/* Running counts of the probes by 8-bit level: what a camera saw in the low half of each word, and
 * what is flat in the high half. Shared by the block. */
typedef struct {
  uint32_t counts[256];
} EnhanceLevelWork;

typedef enum {
  ENHANCE_COUNT_SEEN = 1,
  ENHANCE_COUNT_FLAT = 2,
  ENHANCE_COUNT_BOTH = 3,
} EnhanceCounted;

/* The darkest level that holds much of the frame and no picture: a night sky, a fisheye's surround
 * or the background of a slide. It is not measured, and stays as it is. */
typedef struct {
  float level; /* that stays */
  float top;   /* the level up to which probes belong to it */
} EnhanceFloor;

/* In tones; see transfer.h. */
typedef struct {
  float black;           /* up to here, nothing is lifted */
  float scale, exponent; /* of the power law */
  float toe;             /* the slope at @black */
  float darkest, veil;   /* the darkest tone, and how far it is lowered */
  float lit;             /* from 0 to 1: how much of the scene needs no lift */
  float certainty;       /* from 0 to 1: that there is a camera's picture at all */
} EnhanceExposure;

ENHANCE_INLINE float
enhance_levels_through (const EnhanceLevelWork *work, EnhanceCounted which, int level)
{
  uint32_t both = level < 0 ? 0 : work->counts[enhance_min (level, 255)];

  return (float) ((which & ENHANCE_COUNT_SEEN ? both & 0xffff : 0) +
      (which & ENHANCE_COUNT_FLAT ? both >> 16 : 0));
}

/* Writes the running counts of what a camera saw from level @least up, and returns their total. */
ENHANCE_INLINE int
enhance_levels_from (const EnhanceLevelWork *work, int least, uint32_t *running_counts)
{
  int below = (int) enhance_levels_through (work, ENHANCE_COUNT_SEEN, least - 1);

  ENHANCE_BLOCK_FOR (k, 256)
    running_counts[k] = (uint32_t) enhance_max ((int) (work->counts[k] & 0xffff) - below, 0);
  enhance_block_sync ();
  return (int) (work->counts[255] & 0xffff) - below;
}

/* The probes up to @level, as if each level's were spread over its width. */
ENHANCE_INLINE float
enhance_levels_under (const EnhanceLevelWork *work, EnhanceCounted which, float level)
{
  int bin = enhance_round (level);

  return enhance_lerp (enhance_levels_through (work, which, bin - 1),
      enhance_levels_through (work, which, bin), level + 0.5f - (float) bin);
}

/* The mean level of the probes from rank @first to @last. Unlike a percentile, it never jumps. */
ENHANCE_INLINE float
enhance_levels_mean (const EnhanceLevelWork *work, EnhanceCounted which, float first, float last)
{
  float scale = enhance_divide (65536.0f, enhance_maxf (last - first, 1e-3f));
  uint32_t sum = 0;

  ENHANCE_BLOCK_FOR (k, 256) {
    float from = enhance_clampf (enhance_levels_through (work, which, k - 1), first, last);
    float to = enhance_clampf (enhance_levels_through (work, which, k), first, last);

    sum += (uint32_t) enhance_round ((to - from) * scale * (float) k);
  }
  return (float) enhance_block_sum (sum) / 65536.0f;
}

ENHANCE_INLINE void
enhance_levels_count (const EnhanceSurvey *survey, const EnhancePicture *in, EnhanceLevelWork *work)
{
  float per_level = 1.0f / enhance_picture_level (in);

  ENHANCE_BLOCK_FOR (k, 256)
    work->counts[k] = 0;
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PROBES) {
    int kind = survey->kinds[i];

    enhance_block_add (
        &work->counts[enhance_min (enhance_round ((float) survey->values[i] * per_level), 255)],
        (kind >= ENHANCE_PROBE_SMOOTH) + ((kind == ENHANCE_PROBE_FLAT) << 16));
  }
  enhance_block_scan (work->counts, 256);
}

/* The level of the large flat areas in the dark, and from 0 to 1 how large they are. */
ENHANCE_INLINE float
enhance_floor_of_flats (const EnhanceLevelWork *work, float black, float total, float *weight)
{
  uint32_t weights = 0, levels = 0;

  ENHANCE_BLOCK_FOR (k, 256) {
    float flat = enhance_levels_through (work, ENHANCE_COUNT_FLAT, k) -
        enhance_levels_through (work, ENHANCE_COUNT_FLAT, k - 1);
    /* A wall may be flat too, but its shading spreads it over several levels. */
    float share =
        enhance_divide (flat, total) - 0.15f * enhance_ramp ((float) k - black, 6.0f, 12.0f);
    uint32_t large = (uint32_t) (int) (1024.0f * enhance_ramp (share, 0.1f, 0.3f) *
        enhance_ramp ((float) k - black, 96.0f, 64.0f));

    weights += large;
    levels += large * (uint32_t) k;
  }
  weights = enhance_block_sum (weights);
  *weight = enhance_minf ((float) weights / 1024.0f, 1.0f);
  return weights ? (float) enhance_block_sum (levels) / (float) weights : 0.0f;
}

/* @noise is in levels. */
ENHANCE_INLINE EnhanceFloor
enhance_floor_find (const EnhancePicture *in, const EnhanceLevelWork *work, float noise)
{
  float black = in->full_range ? 0.0f : 16.0f, width = 1.0f + 3.0f * noise, flatness;
  float total = enhance_maxf (enhance_levels_through (work, ENHANCE_COUNT_BOTH, 255), 1.0f);
  float darkest = enhance_maxf (
      enhance_levels_mean (work, ENHANCE_COUNT_BOTH, 0.005f * total, 0.025f * total), black);
  float share = enhance_levels_under (work, ENHANCE_COUNT_BOTH, darkest + width) / total;
  float nearness = enhance_ramp (darkest - black, 16.0f, 8.0f);
  float flats = enhance_floor_of_flats (work, black, total, &flatness);
  EnhanceFloor floor = {
    enhance_lerp (black, darkest, nearness * enhance_ramp (share, 0.3f, 0.55f)),
    enhance_lerp (black, darkest + width, nearness * enhance_ramp (share, 0.1f, 0.25f)),
  };

  floor.level = enhance_lerp (floor.level, enhance_maxf (flats, floor.level), flatness);
  floor.top = enhance_lerp (floor.top, enhance_maxf (flats + 1.0f, floor.top), flatness);
  return floor;
}

ENHANCE_INLINE float
enhance_level_to_tone (const EnhancePicture *in, float level)
{
  float share = enhance_picture_share (in, level * enhance_picture_level (in));

  return enhance_signal_to_tone (in->transfer, enhance_clampf (share, 0.0f, 1.0f));
}

ENHANCE_INLINE float
enhance_tone_to_level (const EnhancePicture *in, float tone)
{
  float share = enhance_tone_to_signal (in->transfer, tone);

  return in->full_range ? 255.0f * share : 16.0f + 219.0f * share;
}

/* Text has more edges than texture, and a drawn background has neither. */
ENHANCE_INLINE float
enhance_exposure_certainty (
    const EnhanceSurvey *survey, const EnhancePicture *in, EnhanceFloor floor)
{
  int top = (int) (floor.top * enhance_picture_level (in));
  uint32_t counts = 0;

  ENHANCE_BLOCK_FOR (i, ENHANCE_SURVEY_PROBES)
    counts +=
        (uint32_t) (((survey->kinds[i] == ENHANCE_PROBE_TEXTURE) & (survey->values[i] > top)) +
            ((survey->kinds[i] == ENHANCE_PROBE_EDGE) << 16));
  counts = enhance_block_sum (counts);

  float texture = (float) (counts & 0xffff), edges = (float) (counts >> 16);

  return enhance_ramp (texture / ENHANCE_SURVEY_PROBES, 0.003f, 0.02f) *
      enhance_ramp (texture / (edges + 1.0f), 0.5f, 1.0f);
}

/* Where a @tone is lifted to, on its way to @target. */
ENHANCE_INLINE float
enhance_exposure_aim (float tone, float target)
{
  float shortfall = enhance_minf (enhance_divide (ENHANCE_HISTEQ_FULL_GAIN * tone, target), 1.0f);

  return enhance_maxf (target * enhance_power (shortfall, ENHANCE_HISTEQ_MOOD), tone);
}

/* The share of the frame that is lit, and neither clipped nor drawn. */
ENHANCE_INLINE float
enhance_exposure_lit_share (const EnhancePicture *in, const EnhanceLevelWork *work)
{
  float from = enhance_tone_to_level (in, 0.35f), to = enhance_tone_to_level (in, 0.55f);
  float top = in->full_range ? 248.0f : 229.0f;
  float total = enhance_levels_through (work, ENHANCE_COUNT_BOTH, 255);
  uint32_t lit = 0;

  ENHANCE_BLOCK_FOR (k, 256) {
    float count = enhance_levels_through (work, ENHANCE_COUNT_SEEN, k) -
        enhance_levels_through (work, ENHANCE_COUNT_SEEN, k - 1);

    lit += (uint32_t) (int) ((float) k < top ? 256.0f * count * enhance_ramp ((float) k, from, to)
                                             : 0.0f);
  }
  return (float) enhance_block_sum (lit) / (256.0f * enhance_maxf (total, 1.0f));
}

/* The tones by which a picture is exposed. */
typedef struct {
  float darkest, shadows, middle, highlights;
  float span; /* from the darkest to the highlights, in levels */
} EnhanceKeys;

/* The mean level of the probes from share @from to @to of those between two levels. */
ENHANCE_INLINE float
enhance_levels_between (const EnhanceLevelWork *work, float bottom, float top, float from, float to)
{
  float first = enhance_levels_under (work, ENHANCE_COUNT_SEEN, bottom);
  float last = enhance_levels_under (work, ENHANCE_COUNT_SEEN, top);

  return enhance_levels_mean (
      work, ENHANCE_COUNT_SEEN, enhance_lerp (first, last, from), enhance_lerp (first, last, to));
}

ENHANCE_INLINE EnhanceKeys
enhance_keys_find (const EnhancePicture *in, const EnhanceLevelWork *work, EnhanceFloor floor)
{
  float middle = enhance_levels_between (work, floor.top, 256.0f, 0.3f, 0.8f);
  /* What is far brighter than the middle is a lamp, or stands in its light. */
  float lamps =
      enhance_tone_to_level (in, ENHANCE_HISTEQ_LAMP * enhance_level_to_tone (in, middle));
  float darkest = enhance_levels_between (work, floor.top, 256.0f, 0.0f, 0.02f);
  float highlights = enhance_levels_between (work, floor.top, lamps, 0.95f, 0.998f);
  float shadows = enhance_levels_between (work, floor.top, 256.0f, 0.1f, 0.4f);

  return (EnhanceKeys) { enhance_level_to_tone (in, darkest), enhance_level_to_tone (in, shadows),
    enhance_level_to_tone (in, middle), enhance_level_to_tone (in, highlights),
    highlights - darkest };
}

/* As a share of what lies between @black and white. */
ENHANCE_INLINE float
enhance_tone_above (float black, float tone)
{
  return enhance_clampf (enhance_divide (tone - black, 1.0f - black), 0.002f, 0.95f);
}

/* @noise is in levels. @steepest is the cap on the slope, or 0. */
ENHANCE_INLINE EnhanceExposure
enhance_exposure_find (const EnhanceSurvey *survey, const EnhancePicture *in,
    const EnhanceLevelWork *work, EnhanceFloor floor, float noise, float steepest)
{
  EnhanceKeys keys = enhance_keys_find (in, work, floor);
  EnhanceExposure exposure;

  /* Bare noise spans about three of its deviations. */
  exposure.certainty = enhance_exposure_certainty (survey, in, floor) *
      enhance_ramp (keys.span / (noise + 0.01f), 4.0f, 6.0f);
  exposure.lit = enhance_ramp (enhance_exposure_lit_share (in, work), 0.015f, 0.1f);
  exposure.darkest = enhance_maxf (keys.darkest, 0.01f);
  /* A flat scene has no blacks to keep or to restore. In a dark one they are too near 0 to matter.
   */
  float depth = enhance_ramp (keys.middle - keys.darkest, 0.1f, 0.25f);

  exposure.veil = depth * enhance_minf (0.35f * exposure.darkest, ENHANCE_HISTEQ_VEIL);
  exposure.black = enhance_maxf (enhance_level_to_tone (in, floor.level),
      enhance_minf (depth * keys.darkest, 0.6f * keys.shadows));

  /* A picture whose shadows are bright enough is as its camera meant it. */
  float shadows_aim =
      enhance_lerp (keys.shadows, enhance_exposure_aim (keys.shadows, ENHANCE_HISTEQ_SHADOW_TONE),
          enhance_ramp (keys.shadows, 0.29f, 0.17f));
  float highlights_aim = enhance_lerp (keys.highlights,
      enhance_exposure_aim (keys.highlights, ENHANCE_HISTEQ_HIGHLIGHT_TONE),
      enhance_ramp (keys.shadows, 0.22f, 0.06f));
  /* To aim far past what the shoulder allows would only press the highlights flat against it. */
  highlights_aim = enhance_minf (highlights_aim,
      ENHANCE_HISTEQ_OVERSHOOT * (1.0f - ENHANCE_HISTEQ_BASE_SLOPE * (1.0f - keys.highlights)));

  float shadows = enhance_tone_above (exposure.black, keys.shadows);
  float highlights = enhance_tone_above (exposure.black, keys.highlights);

  exposure.exponent = enhance_maxf (
      enhance_log2 (enhance_tone_above (exposure.black, shadows_aim)) / enhance_log2 (shadows),
      ENHANCE_HISTEQ_EXPONENT);

  float scale = enhance_tone_above (exposure.black, highlights_aim) /
      enhance_power (highlights, exposure.exponent);
  float shadows_scale =
      enhance_tone_above (exposure.black, shadows_aim) / enhance_power (shadows, exposure.exponent);

  /* Where something is lit, the rest is its shadow, and should stay darker. */
  exposure.scale = enhance_maxf (
      enhance_lerp (scale, 1.0f, 0.7f * exposure.lit), sqrtf (enhance_maxf (shadows_scale, 1.0f)));
  exposure.toe =
      ENHANCE_HISTEQ_TOE * exposure.scale * enhance_power (shadows, exposure.exponent - 1.0f);
  if (steepest > 0)
    exposure.toe = enhance_minf (exposure.toe, steepest);
  return exposure;
}

/* The least of three amounts that are not negative, without a corner where they cross. Its slope is
 * never further from 0 than one of theirs. */
ENHANCE_INLINE float
enhance_soft_least (float a, float b, float c)
{
  float least = enhance_maxf (enhance_minf (enhance_minf (a, b), c), 0.0f), sum = 0.0f;
  float amounts[3] = { a, b, c };

  ENHANCE_UNROLL
  for (int i = 0; i < 3; i++) {
    float ratio = enhance_divide (least + 1e-9f, enhance_maxf (amounts[i], 0.0f) + 1e-9f),
          square = ratio * ratio;

    sum += (square * square) * (square * square);
  }
  return enhance_divide (least, sqrtf (sqrtf (sqrtf (sum))));
}

/* How far @tone is lifted. Black and white stay, and so do HDR's highlights beyond white. */
ENHANCE_INLINE float
enhance_exposure_lift (const EnhanceExposure *exposure, float tone)
{
  float span = 1.0f - exposure->black;
  float x = enhance_clampf (enhance_divide (tone - exposure->black, span), 0.0f, 1.0f),
        rest = 1.0f - x;
  float power_law = exposure->scale * enhance_power (x, exposure->exponent) - x;
  float shoulder = rest *
      enhance_lerp (
          1.0f - ENHANCE_HISTEQ_BASE_SLOPE, ENHANCE_HISTEQ_LIT_LIFT * rest, exposure->lit);
  float veil =
      exposure->veil * enhance_minf (enhance_divide (tone, exposure->darkest), rest * rest);

  return exposure->certainty *
      (span * enhance_soft_least ((exposure->toe - 1.0f) * x, power_law, shoulder) - veil);
}

/* The share of local contrast to add at @tone, which gives back what the shoulder took. */
ENHANCE_INLINE float
enhance_exposure_boost (const EnhanceExposure *exposure, float tone, float lifted, float slope)
{
  float gain = enhance_divide (lifted + 0.05f, tone + 0.05f);
  float boost = enhance_clampf (
      sqrtf (gain) / slope - 1.0f + ENHANCE_HISTEQ_LEAST_BOOST, 0.0f, ENHANCE_HISTEQ_MOST_BOOST);
  /* Contrast is taken from the tones nearby, so it needs slope to spare. */
  float affordable = 2.0f * (1.0f - ENHANCE_HISTEQ_TILE_SLOPE / slope);
  float inside =
      enhance_ramp (lifted - exposure->black, 0.0f, 0.15f) * enhance_ramp (lifted, 1.0f, 0.8f);

  return enhance_clampf (affordable, 0.0f, boost) * inside * exposure->certainty;
}
