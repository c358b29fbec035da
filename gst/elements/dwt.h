/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The wavelet filter's forward, inverse and subbands modes. */
#pragma once

#include "core/denoise/state.h"
#include "core/dwt/settings.h"
#include "gst/base/filter.h"

/* The denoiser reads the start of these. Its @levels serve the transform too. */
typedef struct {
  EnhanceDenoiseSettings denoise;
  EnhanceDwtSettings dwt;
} GstEnhanceWaveletSettings;

#define GST_ENHANCE_WAVELET_CAPS "video/x-wavelet, version = (int) 1"

extern const GEnumValue gst_enhance_wavelet_kinds[];

/* As GstEnhanceFilter.transform_caps, for every mode. */
GstCaps *gst_enhance_dwt_caps (gconstpointer settings, GstPadDirection direction, GstCaps *caps);

/* As GstEnhanceFilter.plan, where a side holds coefficients or the mode is subbands. */
gboolean gst_enhance_dwt_plan (
    GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error);
