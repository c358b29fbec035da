/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pictures for histeq's tests, and measures of what becomes of them. */
#pragma once

#include "tests/support/rig.h"

#define WIDTH 160
#define HEIGHT 96
#define TO_GRAY8 " ! capsfilter caps=video/x-raw,format=GRAY8"

/* The lit scene, times @gain, plus @offset and noise. */
typedef struct {
  double gain, offset, noise;
} Exposure;

/* @data is an Exposure. */
Colour paint_exposed (int x, int y, gconstpointer data);
Image *exposed (const char *format, Exposure exposure);
/* One frame through a new element. */
Image *equalised (const char *backend, const char *settings, const Image *in);

typedef struct {
  double mean, deviation, low, high; /* of the luma */
  double colour;                     /* the mean distance from grey */
  double cb, cr;                     /* means */
} Statistics;

Statistics measure (const Image *image);
Statistics measure_part (const Image *image, GstVideoRectangle part);
Statistics measure_equalised (
    const char *backend, const char *settings, const char *format, Exposure exposure);
/* The largest difference in luma, in levels. */
double luma_distance (const Image *a, const Image *b, GstVideoRectangle part);

/* Deep grey that is dark or flat counts as a sensor's raw data. This makes it a picture of 8 bits.
 */
void round_deep_grey (Image *image);
gboolean is_grey (const char *format);
