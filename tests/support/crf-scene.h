/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A cut-out of one picture over another, with the mask that a segmentation network might give. */
#pragma once

#include "tests/support/image.h"

/* Whether a point is foreground. Its coordinates are in frame heights from the shape's centre. */
typedef gboolean (*Shape) (double x, double y);

gboolean shape_person (double x, double y);
gboolean shape_disc (double x, double y);
/* Its spokes are a sixtieth of the frame's height wide. */
gboolean shape_wheel (double x, double y);

typedef struct {
  GstVideoInfo info;
  Shape shape;
  Painter front, back; /* NULL: a textured scene */
  int seed;
  double noise;   /* levels */
  int speed;      /* pixels per frame, to the right */
  int coarseness; /* pixels along the side of one sample of the mask */
  double jitter;  /* pixels by which the mask may be off, along each axis */
} Scene;

Image *scene_frame (const Scene *scene, int number);
gboolean scene_covers (const Scene *scene, int number, int x, int y);

gboolean is_opaque (const Image *image, int x, int y);
/* Pixels whose alpha is on the wrong side of half. */
int count_wrong (const Scene *scene, int number, const Image *image);
/* Pixels whose alpha is on different sides of half. */
int count_flips (const Image *a, const Image *b);
