/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstenhancetransform.h"

#include "core/wavelet.h"

const GEnumValue gst_enhance_wavelet_kinds[] = {
  { ENHANCE_WAVELET_HAAR, "Haar", "haar" },
  { ENHANCE_WAVELET_DB2, "Daubechies, four taps", "db2" },
  { ENHANCE_WAVELET_CDF53, "Cohen-Daubechies-Feauveau 5/3", "cdf53" },
  { ENHANCE_WAVELET_CDF97, "Cohen-Daubechies-Feauveau 9/7", "cdf97" },
  { 0 },
};

GstCaps *
gst_enhance_transform_caps (gconstpointer settings, GstPadDirection direction, GstCaps *caps)
{
  g_autoptr (GstCaps) video = gst_caps_new_empty_simple ("video/x-raw");

  return gst_caps_intersect (caps, video);
}

gboolean
gst_enhance_transform_plan (GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_NOT_IMPLEMENTED,
      "the wavelet transform is not implemented");
  return FALSE;
}
