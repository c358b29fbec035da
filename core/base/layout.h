/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Other views of a picture, for the host: its fields, and the surfaces in which it is stored. */
#pragma once

#include "core/base/picture.h"

/* 2 if the picture is interlaced, and 1 otherwise. */
int enhance_picture_fields (const EnhancePicture *picture);

/* The rows of one @parity, or a progressive picture itself. In a very short picture, the odd field
 * has no rows of chroma. */
EnhancePicture enhance_picture_field (const EnhancePicture *picture, int parity);

/* Which surface holds @component. Components that are interleaved share one. */
int enhance_picture_surface_of (const EnhancePicture *picture, int component);

/* Describes each surface as a plane of bytes, and returns their number. */
int enhance_picture_surfaces (const EnhancePicture *picture, EnhancePlane surfaces[4]);
