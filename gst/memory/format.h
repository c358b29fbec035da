/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The one place where GStreamer's formats and buffers become the planes that kernels see. */
#pragma once

#include "core/base/picture.h"

#include <gst/video/video.h>

#define GST_ENHANCE_YUV_NAMES                                                              \
  "NV12, I420, YV12, NV21, Y42B, NV16, YUY2, UYVY, Y444, A420, AV12, P010_10LE, P016_LE, " \
  "I420_10LE, I422_10LE, Y444_16LE"
#define GST_ENHANCE_YUV_FORMATS "{ " GST_ENHANCE_YUV_NAMES " }"
#define GST_ENHANCE_FORMATS                                                                 \
  "{ " GST_ENHANCE_YUV_NAMES ", RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGB, BGR, " \
  "GRAY16_LE, GRAY16_BE, GRAY8 }"

#define GST_ENHANCE_CUDA_MEMORY "memory:CUDAMemory"
/* Those of our formats that CUDAMemory can hold. */
#define GST_ENHANCE_CUDA_FORMATS                                                                 \
  "{ NV12, I420, YV12, NV21, Y42B, YUY2, UYVY, Y444, P010_10LE, P016_LE, I420_10LE, I422_10LE, " \
  "Y444_16LE, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, RGB, BGR }"

/* Frames consist of surfaces of rows: GStreamer's planes, in which components may be interleaved.
 */
typedef struct {
  gboolean is_video;  /* otherwise a frame is one surface of one row */
  gboolean on_device; /* the caps say CUDAMemory */
  GstVideoInfo video;
  EnhancePicture picture; /* without data and strides */
  guint n_surfaces;
  gsize row_bytes[GST_VIDEO_MAX_PLANES];
  guint rows[GST_VIDEO_MAX_PLANES];
  gsize size;      /* of a buffer in the default layout */
  gboolean padded; /* such a buffer has bytes that belong to no sample */
} GstEnhanceFormat;

/* Where one frame's surfaces lie, on the host or on a device. */
typedef struct {
  guint8 *data[GST_VIDEO_MAX_PLANES];
  gssize stride[GST_VIDEO_MAX_PLANES];
} GstEnhanceSurfaces;

typedef struct {
  GstBuffer *buffer; /* borrowed; NULL while nothing is mapped */
  GstEnhanceSurfaces surfaces;
  gboolean is_video;
  GstVideoFrame frame;
} GstEnhanceMapping;

gboolean gst_enhance_caps_are_video (const GstCaps *caps);
gboolean gst_enhance_caps_are_on_device (const GstCaps *caps);

EnhanceTransfer gst_enhance_transfer_of (const GstVideoColorimetry *colorimetry);
/* HDR that names no primaries has these. */
gboolean gst_enhance_has_bt2020_primaries (const GstVideoColorimetry *colorimetry);

/* @caps are fixed video/x-raw caps with one of GST_ENHANCE_FORMATS. */
gboolean gst_enhance_format_init_video (
    GstEnhanceFormat *format, const GstCaps *caps, GError **error);
void gst_enhance_format_init_opaque (GstEnhanceFormat *format, gsize size);

EnhancePicture gst_enhance_format_picture (
    const GstEnhanceFormat *format, const GstEnhanceSurfaces *surfaces);

/* Whether @buffer's pixels can be found without its GstVideoMeta. */
gboolean gst_enhance_format_is_default_layout (const GstEnhanceFormat *format, GstBuffer *buffer);

/* Fails unless every row of the format lies inside the buffer's memory. */
gboolean gst_enhance_map (GstEnhanceMapping *mapping, const GstEnhanceFormat *format,
    GstBuffer *buffer, GstMapFlags flags, GError **error);
void gst_enhance_unmap (GstEnhanceMapping *mapping);
