/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Frames with holes, and a plain solver that shares nothing with the plugin. */
#pragma once

#include "tests/support/rig.h"

/* Whether a pixel of frame @t is a hole. */
typedef gboolean (*Shape) (int x, int y, int t);

/* Frame @t of a noisy scene that pans slowly. It is opaque. */
Image *inpaint_clip_frame (GstVideoInfo info, int t);
/* The same, with nonsense in the holes; and transparent there, if the format has alpha. */
Image *clip_damaged (GstVideoInfo info, int t, Shape shape);

typedef struct {
  GstVideoInfo info;
  Shape shape;
  int first, last; /* frames */
  double time_weight;
} Window;

/* @out must be the window's last damaged frame, with opaque holes within @tolerance sample values
 * of the exact solution. */
void assert_solves (const Image *out, Window window, double tolerance);
