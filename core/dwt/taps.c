/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The wavelets. */
#include "core/dwt/schedule.h"

#include <stdlib.h>

#define ROOT_HALF 0.70710678118654752

/* Analysis filters, in the order of EnhanceTaps.weights: the low pass is centred on an even sample
 * and the high pass on the odd one after it. Signs and phases are those of PyWavelets. */
/* clang-format off */
static const double wavelets[][2][ENHANCE_MAX_TAPS] = {
  [ENHANCE_WAVELET_HAAR] = {
    { 0, 0, 0, 0, ROOT_HALF, ROOT_HALF },
    { 0, 0, 0, ROOT_HALF, -ROOT_HALF },
  },
  [ENHANCE_WAVELET_DB2] = {
    { 0, 0, 0, 0.482962913145, 0.836516303738, 0.224143868042, -0.129409522551 },
    { 0, 0, -0.129409522551, -0.224143868042, 0.836516303738, -0.482962913145 },
  },
  [ENHANCE_WAVELET_CDF53] = {
    { 0, 0, -ROOT_HALF / 4, ROOT_HALF / 2, ROOT_HALF * 1.5, ROOT_HALF / 2, -ROOT_HALF / 4 },
    { 0, 0, 0, ROOT_HALF / 2, -ROOT_HALF, ROOT_HALF / 2 },
  },
  [ENHANCE_WAVELET_CDF97] = {
    { 0.037828455507, -0.023849465020, -0.110624404418, 0.377402855613, 0.852698679009,
      0.377402855613, -0.110624404418, -0.023849465020, 0.037828455507 },
    { 0, -0.064538882629, 0.040689417609, 0.418092273222, -0.788485616406,
      0.418092273222, 0.040689417609, -0.064538882629, 0 },
  },
};
/* clang-format on */

/* Synthesis follows from analysis: the other parity's weights at even distances, and a parity's own
 * weights, negated, at odd ones. The overall sign is the one that restores a flat picture. */
static void
turn_into_synthesis (EnhanceTaps *taps)
{
  EnhanceTaps analysis = *taps;
  float flat = 0;

  for (int parity = 0; parity < 2; parity++)
    for (int i = 0; i < ENHANCE_MAX_TAPS; i++) {
      bool odd = i % 2;

      taps->weights[parity][i] =
          odd ? -analysis.weights[parity][i] : analysis.weights[1 - parity][i];
      if (parity == 0 && !odd)
        flat += taps->weights[0][i];
    }
  for (int parity = 0; parity < 2; parity++)
    for (int i = 0; i < ENHANCE_MAX_TAPS; i++)
      taps->weights[parity][i] *= flat < 0 ? -1.0f : 1.0f;
}

EnhanceTaps
enhance_wavelet_taps (EnhanceWaveletKind kind, bool synthesis)
{
  EnhanceTaps taps = { .radius = ENHANCE_SHORT_RADIUS };

  for (int parity = 0; parity < 2; parity++)
    for (int i = 0; i < ENHANCE_MAX_TAPS; i++) {
      taps.weights[parity][i] = (float) wavelets[kind][parity][i];
      if (taps.weights[parity][i] != 0 && abs (i - ENHANCE_MAX_RADIUS) > ENHANCE_SHORT_RADIUS)
        taps.radius = ENHANCE_MAX_RADIUS;
    }
  if (synthesis)
    turn_into_synthesis (&taps);
  return taps;
}
