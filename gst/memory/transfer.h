/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copies frames to and from a device. The context must be current for every call. */
#pragma once

#include "cuda/runtime/context.h"
#include "gst/memory/format.h"

/* The device layout: surfaces one after another, their rows aligned as kernels need them. */
gsize gst_enhance_device_size (const GstEnhanceFormat *format);
GstEnhanceSurfaces gst_enhance_device_surfaces (const GstEnhanceFormat *format, guint8 *start);

gboolean gst_enhance_surfaces_are_aligned (
    const GstEnhanceFormat *format, const GstEnhanceSurfaces *surfaces);

/* Whether a copy engine can read these host surfaces. */
gboolean gst_enhance_surfaces_are_pinned (
    const GstEnhanceFormat *format, const GstEnhanceSurfaces *surfaces);

/* Enqueues a copy between pinned or device memory, unless *@error is set. */
gboolean gst_enhance_copy (const GstEnhanceFormat *format, const GstEnhanceSurfaces *from,
    const GstEnhanceSurfaces *to, CUstream stream, GError **error);

typedef struct {
  const GstEnhanceFormat *format;
  const GstEnhanceSurfaces *from;
  EnhancePinned *staging; /* this and @device have the device layout */
  guint8 *device;
  CUstream stream;
} GstEnhanceStagedUpload;

/* Copies a pageable frame into the staging memory, with the help of @helpers if it is large, and
 * enqueues each piece's upload as soon as it is there. The frame is not needed afterwards. */
gboolean gst_enhance_upload_staged (
    const GstEnhanceStagedUpload *upload, GstTaskPool *helpers, GError **error);

/* Returns a prepared pool of helpers. */
GstTaskPool *gst_enhance_staging_helpers_new (void);
