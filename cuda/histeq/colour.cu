/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Maps colour after the luma, and turns HDR into SDR. */
#include "core/histeq/sdr.h"
#include "cuda/histeq/colour.cuh"

template <bool FINE>
ENHANCE_INLINE void
map_pixels (const EnhanceHisteq *histeq)
{
  int x = first_column<SHORT_RUN> ();
  Columns<SHORT_RUN> columns = place_columns<SHORT_RUN> (histeq);

  if (!await_tables<SHORT_RUN> (&histeq->in.planes[0]))
    return;
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);

#pragma unroll 1
  for (int n = 0; n < ROWS && nth_row (n, ROWS) < histeq->in.planes[0].height; n++) {
    int y = nth_row (n, ROWS), rgb[3][SHORT_RUN], fractions[3][SHORT_RUN], before[SHORT_RUN],
        after[SHORT_RUN];
    const RowMixer mix (histeq, y);
    const float unit = FINE ? 1.0f / ENHANCE_FINE : 1.0f;

    enhance_run_load_rgb (&histeq->in, x, y, rgb);
    if constexpr (FINE) {
      enhance_run_load_rgb (&histeq->fractions, x, y, fractions);
#pragma unroll
      for (int i = 0; i < 3 * SHORT_RUN; i++)
        rgb[i % 3][i / 3] = enhance_fine (rgb[i % 3][i / 3], fractions[i % 3][i / 3]);
    }
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++) {
      before[i] = enhance_rgb_luma (rgb[0][i], rgb[1][i], rgb[2][i]);
      if constexpr (FINE) {
        before[i] = enhance_histeq_between (before[i]);
        after[i] = mix.fine (columns.table[i], before[i], columns.weights[i]);
      } else {
        after[i] = mix (columns.table[i] + before[i], columns.weights[i]) >> 16;
      }
    }
    with_correction (&map, [&] (EnhanceCorrection correction) {
#pragma unroll
      for (int i = 0; i < SHORT_RUN; i++)
        enhance_map_rgb (&map, correction, unit * before[i], after[i],
            EnhanceRgb{ unit * rgb[0][i], unit * rgb[1][i], unit * rgb[2][i] }, &rgb[0][i],
            &rgb[1][i], &rgb[2][i]);
    });
    enhance_run_store_rgb (&histeq->in, &histeq->out, x, y, rgb);
  }
}

WIDE_KERNEL
map_rgb (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_pixels<false> (&argument.histeq);
}

FINE_KERNEL
map_fine_rgb (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_pixels<true> (&argument.histeq);
}

/* For each chroma sample of a run, the sum of four luma samples there. */
ENHANCE_INLINE void
sum_luma (const EnhancePicture *picture, int x, int y, int (&sums)[SHORT_RUN])
{
  const EnhancePlane *luma = &picture->planes[0];
  int rows[2];

  enhance_luma_rows (picture, y, rows);
  if (!picture->sub_x) {
    enhance_run_load (luma, x, y, sums);
#pragma unroll
    for (int i = 0; i < SHORT_RUN; i++)
      sums[i] *= 4;
    return;
  }

  int upper[2 * SHORT_RUN], lower[2 * SHORT_RUN];

  enhance_run_load (luma, 2 * x, rows[0], upper);
  enhance_run_load (luma, 2 * x, rows[1], lower);
#pragma unroll
  for (int i = 0; i < SHORT_RUN; i++) {
    int left = upper[2 * i] + lower[2 * i];

    sums[i] = left + (2 * (x + i) + 1 < luma->width ? upper[2 * i + 1] + lower[2 * i + 1] : left);
  }
}

template <bool FINE>
ENHANCE_INLINE void
map_sites (const EnhanceHisteq *histeq)
{
  int x = first_column<SHORT_RUN> (), y = nth_row (0, 1);
  LumaSums sums;
  ChromaRun chroma;

  if (x >= histeq->in.planes[1].width || y >= histeq->in.planes[1].height)
    return;
  sum_luma (&histeq->in, x, y, sums.before);
  if constexpr (FINE)
    sum_luma (&histeq->fractions, x, y, sums.fractions);
#pragma unroll
  for (int c = 0; c < 2; c++) {
    enhance_run_load (&histeq->in.planes[1 + c], x, y, chroma.samples[c]);
    if constexpr (FINE)
      enhance_run_load (&histeq->fractions.planes[1 + c], x, y, chroma.fractions[c]);
  }
  enhance_await_previous ();
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);

  sum_luma (&histeq->out, x, y, sums.after);
  map_chroma_run<FINE> (histeq, &map, x, y, sums, chroma);
}

WIDE_KERNEL
map_chroma (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_sites<false> (&argument.histeq);
}

FINE_KERNEL
map_fine_chroma (const __grid_constant__ EnhanceCudaHisteq argument)
{
  map_sites<true> (&argument.histeq);
}

MAP_KERNEL
sdr_luma (const __grid_constant__ EnhanceCudaHisteq argument)
{
  const EnhancePicture *hdr = &argument.histeq.out;
  const EnhanceSdrMap map = enhance_histeq_sdr_map (&argument.histeq);
  int x = first_column<1> (), y = nth_row (0, 1);

  if (x >= hdr->planes[0].width || y >= hdr->planes[0].height)
    return;
  int column = x >> hdr->sub_x, row = enhance_chroma_row (hdr, y);

  enhance_plane_set (&argument.histeq.sdr.planes[0], x, y,
      enhance_sdr_luma (&map, hdr->transfer == ENHANCE_TRANSFER_PQ,
          enhance_plane_get (&hdr->planes[0], x, y),
          enhance_plane_get (&hdr->planes[1], column, row),
          enhance_plane_get (&hdr->planes[2], column, row)));
}

MAP_KERNEL
sdr_chroma (const __grid_constant__ EnhanceCudaHisteq argument)
{
  const EnhancePicture *hdr = &argument.histeq.out, *sdr = &argument.histeq.sdr;
  const EnhanceSdrMap map = enhance_histeq_sdr_map (&argument.histeq);
  int x = first_column<1> (), y = nth_row (0, 1), rows[2], sum = 0;

  if (x >= hdr->planes[1].width || y >= hdr->planes[1].height)
    return;
  int cb = enhance_plane_get (&hdr->planes[1], x, y),
      cr = enhance_plane_get (&hdr->planes[2], x, y);

  enhance_luma_rows (hdr, y, rows);
#pragma unroll
  for (int i = 0; i < 4; i++)
    sum += enhance_plane_get (&hdr->planes[0],
        min ((x << hdr->sub_x) + (i & hdr->sub_x), hdr->planes[0].width - 1), rows[i / 2]);
  enhance_sdr_chroma (&map, hdr->transfer == ENHANCE_TRANSFER_PQ, 0.25f * sum, &cb, &cr);
  enhance_plane_set (&sdr->planes[1], x, y, cb);
  enhance_plane_set (&sdr->planes[2], x, y, cr);
}
