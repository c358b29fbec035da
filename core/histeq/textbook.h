/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A tile's curve as OpenCV's equalizeHist and CLAHE have it. */
#pragma once

#include "core/analysis/range.h"
#include "core/histeq/tile.h"

/* The darkest occupied level becomes black, and a constant picture stays as it is. */
ENHANCE_INLINE void
enhance_curve_textbook_global (EnhanceCurveWork *work, int pixels)
{
  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] = work->counts[k];
  enhance_block_scan (work->rises, ENHANCE_HISTEQ_BINS);

  int darkest = (int) work->counts[enhance_find_bin (work->rises, 0)];
  float scale = 255.0f / (float) enhance_max (pixels - darkest, 1);

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    float level = rintf ((float) enhance_max ((int) work->rises[k] - darkest, 0) * scale);

    work->curve[k] = (darkest == pixels ? (float) k : level) / 255.0f;
  }
}

/* CLAHE in whole samples, as OpenCV counts them: clipped samples are dealt out evenly, and the
 * remainder goes to equally spaced bins from the darkest up. */
ENHANCE_INLINE void
enhance_curve_textbook_clahe (const EnhanceHisteq *histeq, EnhanceCurveWork *work, int pixels)
{
  float share = enhance_minf (histeq->clip_limit / ENHANCE_HISTEQ_BINS, 1.0f);
  int limit = share > 0 ? enhance_max ((int) (share * (float) pixels), 1) : pixels;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS)
    work->rises[k] = (uint32_t) enhance_min ((int) work->counts[k], limit);
  enhance_block_scan (work->rises, ENHANCE_HISTEQ_BINS);

  int clipped = pixels - (int) work->rises[ENHANCE_HISTEQ_BINS - 1];
  int each = clipped / ENHANCE_HISTEQ_BINS, remainder = clipped % ENHANCE_HISTEQ_BINS;
  int spacing = ENHANCE_HISTEQ_BINS / enhance_max (remainder, 1);
  float scale = 255.0f / (float) pixels;

  ENHANCE_BLOCK_FOR (k, ENHANCE_HISTEQ_BINS) {
    int dealt = each * (k + 1) + enhance_min (k / spacing + 1, remainder);

    work->curve[k] = rintf ((float) ((int) work->rises[k] + dealt) * scale) / 255.0f;
  }
}
