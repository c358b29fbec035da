/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The decimated wavelet transform, as its back ends see it: passes, and their arithmetic.
 *
 * With low and high coefficients interleaved, analysis and synthesis are the same periodic filter,
 *
 *   out[n] = sum over d of weights[n % 2][ENHANCE_MAX_RADIUS + d] * in[n + d],
 *
 * along time, then columns, then rows. They differ in their weights, and in which side is stored
 * in separate bands. */
#pragma once

#include "core/base/picture.h"

#define ENHANCE_MAX_RADIUS 4
#define ENHANCE_SHORT_RADIUS 2
#define ENHANCE_MAX_TAPS (2 * ENHANCE_MAX_RADIUS + 1)
#define ENHANCE_FLOAT_DEPTH 32 /* EnhancePlane.depth of coefficients */
#define ENHANCE_DETAIL_GAIN 4.0f

/* Host buffers may put coefficients at any address. */
#ifdef __CUDACC__
typedef float EnhanceCoefficient;
#else
typedef float __attribute__ ((aligned (1), may_alias)) EnhanceCoefficient;
#endif

typedef struct {
  float weights[2][ENHANCE_MAX_TAPS];
  int radius; /* ENHANCE_SHORT_RADIUS or ENHANCE_MAX_RADIUS; the weights beyond are 0 */
} EnhanceTaps;

typedef struct {
  EnhancePlane plane; /* the first slice; without data if the pass leaves this volume out */
  ptrdiff_t slice_bytes;
} EnhanceVolume;

typedef enum {
  ENHANCE_PASS_ANALYSE,    /* @fine to @low and @bands */
  ENHANCE_PASS_SYNTHESISE, /* @low and @bands to @fine */
  ENHANCE_PASS_KEEP,       /* copies a slice of @fine to @low, which is planar */
  ENHANCE_PASS_SHOW,       /* draws @bands on @fine; without them, fills it with @white */
} EnhancePassKind;

/* One level of one component. */
typedef struct {
  EnhanceVolume fine;  /* samples, or the approximation of the level before */
  EnhanceVolume low;   /* this level's approximation */
  EnhanceVolume bands; /* whole slices in Mallat layout, for this level's details */

  /* The extended size of @fine. Beyond its plane and its @filled slices, the edge repeats. */
  int width, height, length;
  int filled;

  /* The pass writes @count slices, from the first of its target volumes. Analysis gives those at
   * times first, first + 2 and so on; synthesis those at first, first + 1 and so on. */
  int first, count;

  int levels, black, white; /* for showing */
} EnhancePass;

/* Fused where the processor can, so back ends differ in the last bits. */
ENHANCE_INLINE float
enhance_multiply_add (float a, float b, float sum)
{
#if defined(__CUDACC__) || defined(__FP_FAST_FMAF)
  return fmaf (a, b, sum);
#else
  return a * b + sum;
#endif
}

ENHANCE_INLINE float
enhance_weighted_sum (const float *weights, const float *values, int count)
{
  float sum = weights[0] * values[0];

  for (int i = 1; i < count; i++)
    sum = enhance_multiply_add (weights[i], values[i], sum);
  return sum;
}

/* For an @index within a few steps of the range. */
ENHANCE_INLINE int
enhance_wrap (int index, int period)
{
  while (index < 0)
    index += period;
  while (index >= period)
    index -= period;
  return index;
}

/* The same without a loop, across which loads could not overlap. A radius spans at most two of the
 * shortest groups. */
ENHANCE_INLINE int
enhance_wrap_time (int time, int length)
{
  for (int turn = 0; turn < ENHANCE_MAX_RADIUS / 2; turn++)
    time += time < 0 ? length : time >= length ? -length : 0;
  return time;
}

/* Where the coefficient at an interleaved @index lies in Mallat layout. */
ENHANCE_INLINE int
enhance_mallat (int index, int size)
{
  return (index >> 1) + (index & 1) * (size >> 1);
}

ENHANCE_INLINE EnhancePlane
enhance_volume_slice (const EnhanceVolume *volume, int slice)
{
  EnhancePlane plane = volume->plane;

  if (plane.data)
    plane.data += slice * volume->slice_bytes;
  return plane;
}

ENHANCE_INLINE EnhanceCoefficient *
enhance_coefficient_at (const EnhancePlane *plane, int x, int y)
{
  return (EnhanceCoefficient *) (plane->data + (ptrdiff_t) y * plane->stride) + x;
}

/* The four bands of one slice. */
typedef struct {
  EnhancePlane low, bands;
} EnhanceQuadrants;

/* The start of the band row that holds the even or the odd columns of interleaved row @y. */
ENHANCE_INLINE EnhanceCoefficient *
enhance_band_row (const EnhancePass *pass, const EnhanceQuadrants *slice, int y, int odd_columns)
{
  if (!odd_columns && !(y & 1))
    return enhance_coefficient_at (&slice->low, 0, y >> 1);
  return enhance_coefficient_at (
      &slice->bands, odd_columns * (pass->width >> 1), enhance_mallat (y, pass->height));
}

/* One of the slices whose weighted sum is filtered in space. */
typedef struct {
  float weight;
  EnhancePlane fine;          /* in analysis */
  EnhanceQuadrants quadrants; /* in synthesis */
} EnhanceTerm;

/* The term of the pass's slice number @result at @distance in time, which is at most the
 * radius either way. Unless the pass is @grouped (its length is over 1), the only term is at 0. */
ENHANCE_INLINE EnhanceTerm
enhance_pass_term (const EnhancePass *pass, const EnhanceTaps *taps, bool synthesis, bool grouped,
    int result, int distance)
{
  int time = pass->first + (synthesis ? result : 2 * result);
  int source = grouped ? enhance_wrap_time (time + distance, pass->length) : 0;
  EnhanceTerm term;

  term.weight = grouped ? taps->weights[time & 1][ENHANCE_MAX_RADIUS + distance] : 1.0f;
  if (synthesis) {
    int slice = enhance_mallat (source, pass->length);

    term.quadrants.bands = enhance_volume_slice (&pass->bands, slice);
    term.quadrants.low = enhance_volume_slice (source & 1 ? &pass->bands : &pass->low, slice);
  } else {
    term.fine =
        enhance_volume_slice (&pass->fine, grouped ? enhance_min (source, pass->filled - 1) : 0);
  }
  return term;
}

/* NaN becomes @low. */
ENHANCE_INLINE int
enhance_coefficient_to_sample (float value, int low, int high)
{
  return enhance_round (enhance_clampf (value, (float) low, (float) high));
}

/* The part of a row of mode=subbands that shows one band. The extension is not shown. */
typedef struct {
  int end;              /* the first column after it */
  int shift_x, shift_y; /* from a pixel to its coefficient */
  float scale, bias;
} EnhanceBandView;

ENHANCE_INLINE EnhanceBandView
enhance_band_view (const EnhancePass *pass, int x, int y)
{
  const EnhancePlane *picture = &pass->fine.plane;
  EnhanceBandView view = { picture->width, 0, 0, 1.0f, 0.0f };
  int width = picture->width, height = picture->height;

  for (int level = 1; level <= pass->levels; level++) {
    width = (width + 1) / 2;
    height = (height + 1) / 2;
    /* Each axis multiplies a flat picture by the root of 2. */
    view.scale *= pass->length > 1 ? 0.35355339f : 0.5f;
    if (x >= width)
      view.shift_x = (pass->width >> level) - width;
    else
      view.end = width;
    if (y >= height)
      view.shift_y = (pass->height >> level) - height;
    if (x >= width || y >= height || (pass->length > 1 && pass->first >= pass->length >> level)) {
      view.scale *= ENHANCE_DETAIL_GAIN;
      view.bias = (float) (1 << (picture->depth - 1));
      break;
    }
  }
  return view;
}

ENHANCE_INLINE int
enhance_band_sample (const EnhancePass *pass, const EnhanceBandView *view, int x, int y)
{
  float value = *enhance_coefficient_at (&pass->bands.plane, x + view->shift_x, y + view->shift_y);

  return enhance_coefficient_to_sample (value * view->scale + view->bias, pass->black, pass->white);
}
