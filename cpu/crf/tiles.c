/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/crf/passes.h"

#include <string.h>

#define WIDTH ENHANCE_CRF_WINDOW_WIDTH

/* One component of a row of the window, whose first pixel is (@x, @y). */
ENHANCE_INLINE void
load_samples (const EnhanceCrfField *field, int component, int x, int y, float *restrict samples)
{
  const uint8_t *restrict from = enhance_crf_sample (field, component, x, y);
  ptrdiff_t step = field->in[component].step;

  if (x < 0 || x + WIDTH > field->out.width) {
    for (int i = 0; i < WIDTH; i++)
      samples[i] = *enhance_crf_sample (field, component, x + i, y);
  } else if (component > 0 && field->sub_x) {
    for (ptrdiff_t i = 0; i < WIDTH / 2; i++)
      samples[2 * i] = samples[2 * i + 1] = from[i * step];
  } else if (step == 1) {
    for (int i = 0; i < WIDTH; i++)
      samples[i] = from[i];
  } else {
    for (ptrdiff_t i = 0; i < WIDTH; i++)
      samples[i] = from[4 * i];
  }
}

static void
load_colours (
    const EnhanceCrfField *restrict field, int x, int y, EnhanceCrfWindow *restrict window)
{
  float *luma = window->luma.at, *cb = window->stored_cb.at, *cr = window->stored_cr.at;

  for (ptrdiff_t row = 0; row < ENHANCE_CRF_WINDOW_HEIGHT; row++) {
    load_samples (field, 0, x, y + row, luma + row * WIDTH);
    load_samples (field, 1, x, y + row, cb + row * WIDTH);
    load_samples (field, 2, x, y + row, cr + row * WIDTH);
  }
  for (int i = 0; i < ENHANCE_CRF_WINDOW_SIZE; i++)
    enhance_crf_set_pixel (field, window, i, luma[i], cb[i], cr[i]);
}

/* Widens each row of cells once, then blends pairs of them. */
static void
load_beliefs (const EnhanceCrfField *field, int x, int y, float *restrict beliefs)
{
  int top = enhance_crf_span (field, y, field->height).first;
  int bottom = enhance_crf_span (field, y + ENHANCE_CRF_WINDOW_HEIGHT - 1, field->height).first + 1;
  float wide[ENHANCE_CRF_WINDOW_HEIGHT + 1][WIDTH];

  for (int i = 0; i < WIDTH; i++) {
    EnhanceCrfSpan across = enhance_crf_span (field, x + i, field->width);

    for (int row = top; row <= bottom; row++)
      wide[row - top][i] = enhance_crf_belief_in_row (field, across, row);
  }
  for (int row = 0; row < ENHANCE_CRF_WINDOW_HEIGHT; row++) {
    EnhanceCrfSpan down = enhance_crf_span (field, y + row, field->height);
    const float *above = wide[down.first - top], *below = wide[down.first - top + 1];

    for (int i = 0; i < WIDTH; i++)
      beliefs[row * WIDTH + i] = enhance_lerp (above[i], below[i], down.weight);
  }
}

static void
store_tile (const EnhancePlane *out, int x, int y, const uint8_t *alpha, ptrdiff_t alpha_stride)
{
  int width = enhance_min (ENHANCE_CRF_TILE_WIDTH, out->width - x);
  int height = enhance_min (ENHANCE_CRF_TILE_HEIGHT, out->height - y);
  ptrdiff_t step = out->step;

  for (int row = 0; row < height; row++, alpha += alpha_stride) {
    uint8_t *to = enhance_plane_at (out, x, y + row);

    if (step == 1 && width == ENHANCE_CRF_TILE_WIDTH)
      memcpy (to, alpha, ENHANCE_CRF_TILE_WIDTH);
    else
#pragma GCC unroll 4
      for (int i = 0; i < width; i++)
        to[i * step] = alpha[i];
  }
}

static void
refine_tile (const EnhanceCrfField *field, int column, int row, EnhanceCrfWindow *window,
    uint8_t *restrict alpha)
{
  int left = column * ENHANCE_CRF_TILE_WIDTH - ENHANCE_CRF_HALO;
  int top = row * ENHANCE_CRF_TILE_HEIGHT - ENHANCE_CRF_HALO;

  load_colours (field, left, top, window);
  load_beliefs (field, left, top, window->belief.at);
  enhance_crf_refine (field, window, &field->history[row * field->tiles_x + column]);
  for (int start = 0; start < ENHANCE_CRF_TILE_SIZE; start += ENHANCE_CRF_TILE_WIDTH)
    for (int i = 0; i < ENHANCE_CRF_TILE_WIDTH; i++)
      alpha[start + i] = enhance_crf_alpha (window->belief.at[enhance_crf_in_window (start) + i]);
}

void
enhance_crf_write_tiles (const EnhanceCrfField *field, int row, EnhanceCrfWindow *window)
{
  for (int column = 0; column < field->tiles_x; column++) {
    int x = column * ENHANCE_CRF_TILE_WIDTH, y = row * ENHANCE_CRF_TILE_HEIGHT;
    int plain = enhance_crf_plain_alpha (field, x, y);
    uint8_t alpha[ENHANCE_CRF_TILE_SIZE];

    if (plain < 0)
      refine_tile (field, column, row, window, alpha);
    else
      memset (alpha, plain, ENHANCE_CRF_TILE_WIDTH);
    store_tile (&field->out, x, y, alpha, plain < 0 ? ENHANCE_CRF_TILE_WIDTH : 0);
  }
}
