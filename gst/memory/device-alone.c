/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/memory/device.h"

gboolean
gst_enhance_device_open (
    GstEnhanceDevice *device, GstElement *element, int device_id, GError **error)
{
  device->cuda = enhance_cuda_context_for_device (MAX (device_id, 0), error);
  return device->cuda != NULL;
}

/* The pad templates do not offer CUDAMemory. */
GstBufferPool *
gst_enhance_device_get_pool (GstEnhanceDevice *device, GstBufferPool *offered)
{
  g_return_val_if_reached (NULL);
}

gboolean
gst_enhance_device_map (GstEnhanceDevice *device, GstEnhanceDeviceMapping *mapped,
    const GstEnhanceFormat *format, GstBuffer *buffer, GstMapFlags flags, GError **error)
{
  *mapped = (GstEnhanceDeviceMapping){ .place = GST_ENHANCE_ON_HOST };
  return gst_enhance_map (&mapped->mapping, format, buffer, flags, error);
}

void
gst_enhance_device_unmap (GstEnhanceDeviceMapping *mapped)
{
  gst_enhance_unmap (&mapped->mapping);
}
