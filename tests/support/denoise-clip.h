/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Generated footage for the denoiser's tests. */
#pragma once

#include "tests/support/rig.h"

typedef enum {
  NOISE_WHITE,
  NOISE_SHOT,    /* @sigma at white, and less towards black */
  NOISE_BLOTCHY, /* as after demosaicing or scaling */
} NoiseKind;

/* A camera's view of a scene with edges, shading and texture, which moves by fractions too. */
typedef struct {
  int scene;
  double pan_x, pan_y, turn, zoom; /* per frame: pixels, radians and a share */
  double sigma;                    /* in 8-bit levels */
  NoiseKind kind;
} Clip;

/* Without noise. */
Image *clip_frame (const Clip *clip, GstVideoInfo info, int frame);
/* A copy of @clean with the clip's noise, which differs with @seed. */
Image *clip_spoil (const Clip *clip, const Image *clean, int seed);

/* Sends frames @first to @last through @rig, and returns the last result. */
Image *clip_play (const Clip *clip, Rig *rig, int first, int last);

typedef struct {
  int x, y, width, height;
} Box;

/* In dB, of one component; a @box of NULL is all of it. */
double psnr (const Image *image, const Image *clean, int component, const Box *box);

/* Sets a box of component 0. */
void image_fill (Image *image, Box box, int value);

/* A field of the latest message on the rig's bus. */
double last_report (Rig *rig, const char *field);
