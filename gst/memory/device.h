/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A GPU as the pipeline shares it: its context, and frames in GStreamer's CUDAMemory.
 *
 * device.c implements this on gstreamer-cuda-1.0. Without that library, device-alone.c shares
 * nothing. */
#pragma once

#include "cuda/runtime/context.h"
#include "gst/memory/format.h"

typedef struct {
  EnhanceCudaContext *cuda;
  GstContext *shared; /* NULL without the library */
} GstEnhanceDevice;

gboolean gst_enhance_device_open (
    GstEnhanceDevice *device, GstElement *element, int device_id, GError **error);

/* Returns @offered if it allocates on this device, or else a new pool. */
GstBufferPool *gst_enhance_device_get_pool (GstEnhanceDevice *device, GstBufferPool *offered);

typedef enum {
  GST_ENHANCE_ON_HOST,
  GST_ENHANCE_ON_DEVICE,
  GST_ENHANCE_IN_OTHER_CONTEXT, /* copy engines reach it, but our kernels do not */
} GstEnhancePlace;

typedef struct {
  GstEnhanceMapping mapping;
  GstEnhancePlace place;
  CUstream busy_on; /* may still be working on the memory; or NULL */
} GstEnhanceDeviceMapping;

/* Maps CUDAMemory where it is, and anything else on the host. */
gboolean gst_enhance_device_map (GstEnhanceDevice *device, GstEnhanceDeviceMapping *mapped,
    const GstEnhanceFormat *format, GstBuffer *buffer, GstMapFlags flags, GError **error);

/* The device must have finished with the buffer. */
void gst_enhance_device_unmap (GstEnhanceDeviceMapping *mapped);
