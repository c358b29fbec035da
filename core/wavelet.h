/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The settings of the wavelet filter, which its denoiser and its transform share. */
#pragma once

#include "core/portable.h"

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

/* gst/gstenhancewavelet.c describes each. */
typedef struct {
  EnhanceWaveletMode mode;
  int levels;

  float strength, chroma_strength;
  float sigma;
  float temporal;
  float sharpen;

  EnhanceWaveletKind wavelet;
  int frames;
  int components; /* from the caps, not a property; the padding byte of RGBx is none */
} EnhanceWaveletSettings;
