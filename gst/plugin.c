/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/element.h"

static const GstEnhanceFilter *const filters[] = {
  &gst_enhance_crf,
  &gst_enhance_histeq,
  &gst_enhance_inpaint,
  &gst_enhance_wavelet,
};

static gboolean
plugin_init (GstPlugin *plugin)
{
  for (gsize i = 0; i < G_N_ELEMENTS (filters); i++)
    if (!gst_enhance_register_elements (plugin, filters[i]))
      return FALSE;
  return TRUE;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, enhance,
    "Denoising and contrast enhancement of live video, on CUDA or the CPU", plugin_init, VERSION,
    "LGPL", PACKAGE, "Unknown package origin")
