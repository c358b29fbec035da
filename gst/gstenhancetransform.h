/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The wavelet filter's forward, inverse and subbands modes. */
#pragma once

#include "gstenhancefilter.h"

#define GST_ENHANCE_WAVELET_CAPS "video/x-wavelet, version = (int) 1"

extern const GEnumValue gst_enhance_wavelet_kinds[];

/* As GstEnhanceFilter.transform_caps, for every mode. */
GstCaps *gst_enhance_transform_caps (
    gconstpointer settings, GstPadDirection direction, GstCaps *caps);

/* As GstEnhanceFilter.plan, where a side holds coefficients or the mode is subbands. */
gboolean gst_enhance_transform_plan (
    GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error);
