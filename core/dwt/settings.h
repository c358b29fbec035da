/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

typedef enum {
  ENHANCE_WAVELET_DENOISE,
  ENHANCE_WAVELET_FORWARD,
  ENHANCE_WAVELET_INVERSE,
  ENHANCE_WAVELET_SUBBANDS,
} EnhanceWaveletMode;

typedef enum {
  ENHANCE_WAVELET_HAAR,
  ENHANCE_WAVELET_DB2,
  ENHANCE_WAVELET_CDF53,
  ENHANCE_WAVELET_CDF97,
} EnhanceWaveletKind;

/* gst/elements/wavelet.c describes each. */
typedef struct {
  EnhanceWaveletMode mode;
  EnhanceWaveletKind wavelet;
  int levels, frames;
  int components; /* from the caps, not a property; the padding byte of RGBx is none */
} EnhanceDwtSettings;
