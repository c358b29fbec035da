/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each of crf's passes against plain loops, one cell at a time. */
#define ENHANCE_LANES 1

#include "core/crf/edge.h"
#include "core/crf/lattice.h"
#include "tests/support/lab.h"

GST_ENHANCE_DECLARE_TWINS (crf);
static const GstEnhanceOperation operation = { GST_ENHANCE_TWINS (crf) };

static void
gather_and_blur (const EnhanceCrfField *field)
{
  for (int row = -field->margin; row < enhance_crf_rows_end (field); row++) {
    for (int column = -field->margin; column < enhance_crf_columns_end (field); column++) {
      int left = CLAMP (column, 0, field->width - 1) * field->cell,
          top = CLAMP (row, 0, field->height - 1) * field->cell;
      int at = row * field->stride + column, sums[4] = {};

      for (int i = 0; i < 4 * field->cell * field->cell; i++)
        sums[i % 4] += *enhance_crf_sample (
            field, i % 4, left + i / 4 % field->cell, top + i / 4 / field->cell);
      enhance_crf_set_cell (
          field, at, enhance_crf_cell (field, sums[0], sums[1], sums[2], sums[3]));
      lab_assert_same (field->colours.cb + at, 1);
      lab_assert_same (field->belief + at, 1);
    }
    for (int column = 0; column < field->patches_x * ENHANCE_CRF_PATCH_WIDTH; column++) {
      enhance_crf_blur_across (field, row * field->stride + column);
      lab_assert_same (field->half_blurred + row * field->stride + column, 1);
    }
  }
}

/* Runs @step on every cell, or on those in the band, and compares what it wrote to @lattice. */
static void
each_cell (const EnhanceCrfField *field, void (*step) (const EnhanceCrfField *, int),
    bool band_only, const float *lattice)
{
  for (int row = 0; row < field->patches_y * ENHANCE_CRF_PATCH_HEIGHT; row++)
    for (int column = 0; column < field->patches_x * ENHANCE_CRF_PATCH_WIDTH; column++) {
      bool *in_band = &field->in_band[row / ENHANCE_CRF_PATCH_HEIGHT * field->patches_x +
          column / ENHANCE_CRF_PATCH_WIDTH];
      int at = row * field->stride + column;

      if (*in_band || !band_only)
        step (field, at);
      if (!band_only)
        *in_band |= enhance_crf_is_uncertain (field, at);
      lab_assert_same (lattice + at, 1);
    }
}

static void
fit_colours (const EnhanceCrfField *field)
{
  if (field->iteration == 0) {
    for (int patch = 0; patch < field->patches_x * field->patches_y; patch++)
      field->in_band[patch] = false;
    each_cell (field, enhance_crf_blur_down, false, field->blurred);
    lab_assert_same (field->in_band, field->patches_x * field->patches_y);
    each_cell (field, enhance_crf_set_up, true, field->prior);
  }
  each_cell (field, enhance_crf_fit_colours, true, field->unary);
}

static void
write_tile (const EnhanceCrfField *field, int tile)
{
  static EnhanceCrfWindow window;
  int left = tile % field->tiles_x * ENHANCE_CRF_TILE_WIDTH,
      top = tile / field->tiles_x * ENHANCE_CRF_TILE_HEIGHT;
  int plain = enhance_crf_plain_alpha (field, left, top);

  for (int at = 0; plain < 0 && at < ENHANCE_CRF_WINDOW_SIZE; at++) {
    int x = left - ENHANCE_CRF_HALO + at % ENHANCE_CRF_WINDOW_WIDTH,
        y = top - ENHANCE_CRF_HALO + at / ENHANCE_CRF_WINDOW_WIDTH;
    EnhanceCrfSpan across = enhance_crf_span (field, x, field->width),
                   down = enhance_crf_span (field, y, field->height);

    enhance_crf_set_pixel (field, &window, at, *enhance_crf_sample (field, 0, x, y),
        *enhance_crf_sample (field, 1, x, y), *enhance_crf_sample (field, 2, x, y));
    window.belief.at[at] = enhance_lerp (enhance_crf_belief_in_row (field, across, down.first),
        enhance_crf_belief_in_row (field, across, down.first + 1), down.weight);
  }
  if (plain < 0)
    enhance_crf_refine (field, &window, &field->history[tile]);
  for (int pixel = 0; pixel < ENHANCE_CRF_TILE_SIZE; pixel++) {
    int x = left + pixel % ENHANCE_CRF_TILE_WIDTH, y = top + pixel / ENHANCE_CRF_TILE_WIDTH;

    if (x < field->out.width && y < field->out.height)
      enhance_plane_set (&field->out, x, y,
          plain < 0 ? enhance_crf_alpha (window.belief.at[enhance_crf_in_window (pixel)]) : plain);
  }
}

typedef struct {
  EnhanceCrfRunner run;
  void *context;
} Backend;

static int checked;

/* A back end may move work between the gathering and the blur, and between the search for the band
 * and the first fit. So each of those pairs is checked as one. */
static void
run_checked (void *context, const EnhanceCrfField *field, EnhanceCrfPass pass)
{
  const Backend *backend = context;

  if (pass != ENHANCE_CRF_BLUR && (pass != ENHANCE_CRF_FIT_COLOURS || field->iteration > 0))
    lab_mark ();
  backend->run (backend->context, field, pass);
  if (pass == ENHANCE_CRF_GATHER || pass == ENHANCE_CRF_FIND_BAND)
    return;
  if (lab_rewind ()) {
    checked++;
    if (pass == ENHANCE_CRF_BLUR) {
      gather_and_blur (field);
    } else if (pass == ENHANCE_CRF_FIT_COLOURS) {
      fit_colours (field);
    } else if (pass == ENHANCE_CRF_SWEEP) {
      each_cell (field, enhance_crf_sweep, true, field->next_belief);
    } else {
      for (int tile = 0; tile < field->tiles_x * field->tiles_y; tile++)
        write_tile (field, tile);
      lab_assert_same_plane (&field->out);
    }
  }
  lab_resume ();
}

/* NOLINTNEXTLINE(readability-redundant-parentheses): typeof needs them */
typeof (enhance_crf_schedule) __real_enhance_crf_schedule, __wrap_enhance_crf_schedule;

void
__wrap_enhance_crf_schedule (EnhanceCrf *crf, EnhanceCrfRunner run, void *context)
{
  __real_enhance_crf_schedule (crf, run_checked, &(Backend){ run, context });
}

static void
test_passes (void)
{
  const GstVideoInfo infos[] = { video_info ("A420", 261, 75), interlaced_info ("ARGB", 150, 83) };

  for (gsize i = 0; i < G_N_ELEMENTS (infos); i++) {
    EnhanceCrfSettings settings = {
      .iterations = 2, .radius = i ? 40 : -1, .color_sigma = 16, .temporal = 0.5f
    };

    lab_open (&operation, infos[i], &settings);
    for (int frame = 0; frame < 2; frame++) {
      g_autoptr (Image) in = image_paint (infos[i], paint_scene, NULL);

      for (int y = 0; y < in->height[3]; y++)
        for (int x = 0; x < in->width[3]; x++)
          *image_at (in, 3, x, y) = hypot (x - 60 - frame, y - 30) < 45 ? 255 : 0;
      checked = 0;
      lab_process (in);
      g_assert_cmpint (checked, >=, 2 + 2 * (1 + ENHANCE_CRF_SWEEPS));
    }
    lab_close ();
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  lab_add ("/crf/passes", test_passes);
  return test_run ();
}
