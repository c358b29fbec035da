/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Still pictures, read and written by libvips, with their depth, alpha and metadata. */
#pragma once

#include "command.h"

#define PICTURE_INPUTS " png jpg jpeg webp tif tiff heic heif avif bmp pgm ppm "

/* The colorimetry of deep colour: sRGB as full-range YCbCr of BT.709. */
#define PICTURE_DEEP_COLOURS "1:3:7:1"

typedef struct Picture Picture;

/* For a file that is cut short, it returns what there is and sets @damage. */
Picture *picture_read (const gchar *path, GError **damage, GError **error);
void picture_free (Picture *picture);
/* Upright, and without alpha. */
GstSample *picture_sample (const Picture *picture);

/* The format in which picture_write() takes video like @source. */
const gchar *picture_format (const GstVideoInfo *source);
/* @name's extension chooses the kind of file. @original gives alpha and metadata, and may be NULL.
 * A @quality of 0 is the default. */
GBytes *picture_write (
    GstSample *sample, const Picture *original, const gchar *name, gint quality, GError **error);
