/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pictures as plain arrays, read and written without the plugin's own code. */
#pragma once

#include <gst/video/video.h>

/* Every format that the filters take, then NULL. */
extern const char *const all_formats[];
/* Those of them that have alpha. */
extern const char *const alpha_formats[];

typedef struct {
  GstVideoInfo info;
  int components;
  int width[4], height[4];
  int *samples[4]; /* at the format's depth, in GStreamer's order of components */
} Image;

/* Luma from 0 (black) to 255 (white) and chroma from -127.5 to 127.5, whatever the format. */
typedef struct {
  double luma, cb, cr;
} Colour;

typedef Colour (*Painter) (int x, int y, gconstpointer data);

/* At 30 frames a second, with GStreamer's default colorimetry for that format and size. */
GstVideoInfo video_info (const char *format, int width, int height);
GstVideoInfo interlaced_info (const char *format, int width, int height);

Image *image_new (GstVideoInfo info);
Image *image_copy (const Image *image);
void image_free (Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Image, image_free)

/* Rounds and clips to the legal range. Alpha gets a pattern. */
Image *image_paint (GstVideoInfo info, Painter painter, gconstpointer data);
/* Any values that the samples can hold. */
Image *image_random (GstVideoInfo info, GRand *random);

int *image_at (const Image *image, int component, int x, int y);
Colour image_colour (const Image *image, int x, int y);
double image_mean_luma (const Image *image, int x, int y, int width, int height);
/* The largest difference between two images of one format, in sample values. */
int image_distance (const Image *a, const Image *b);

/* @padding bytes lie after each row, and before and after each plane; any but 0 adds a
 * GstVideoMeta. They hold GUARD_BYTE. */
#define GUARD_BYTE 0xa5
GstBuffer *image_to_buffer (const Image *image, int padding);
void image_write (const Image *image, GstBuffer *buffer);
Image *image_from_buffer (const GstVideoInfo *info, GstBuffer *buffer);

/* Gaussian, of deviation 1, and always the same for the same arguments. */
double noise_at (int x, int y, int seed);
/* A lit scene of coloured patches, shading and texture, without noise. @data points to an int that
 * picks one of many, or is NULL. */
Colour paint_scene (int x, int y, gconstpointer data);
