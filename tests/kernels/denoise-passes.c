/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each pass of the denoiser and of its analysis against plain loops, at sizes that cross tiles.
 * denoise-reference.c has the shrinkage and the export. */
#include "core/analysis/search.h"
#include "core/denoise/blend.h"
#include "core/denoise/decide.h"
#include "core/denoise/encode.h"
#include "core/denoise/infer.h"
#include "core/denoise/predict.h"
#include "tests/support/denoise-clip.h"
#include "tests/support/lab.h"

GST_ENHANCE_DECLARE_TWINS (denoise);
static const GstEnhanceOperation operation = { GST_ENHANCE_TWINS (denoise) };

#define FOR_SHEET(sheet, x, y)              \
  for (int y = 0; y < (sheet)->height; y++) \
    for (int x = 0; x < (sheet)->width; x++)

/* Beyond the edges, they repeat. */
static float *
at (const EnhanceSheet *sheet, int x, int y)
{
  return enhance_sheet_row (sheet, CLAMP (y, 0, sheet->height - 1)) +
      CLAMP (x, 0, sheet->width - 1);
}

static void
assert_same_sheet (const EnhanceSheet *sheet)
{
  for (int y = 0; y < sheet->height; y++)
    lab_assert_same (at (sheet, 0, y), sheet->width);
}

static void
halve (const EnhanceSheet *whole, const EnhanceSheet *half)
{
  FOR_SHEET (half, x, y)
    *at (half, x, y) = 0.25f * enhance_haar_at (at (whole, 2 * x, 2 * y), whole->stride).sum;
  assert_same_sheet (half);
}

static void
build_pyramid (const EnhancePyramids *pyramids, int c)
{
  const EnhanceSheet *scales = pyramids->components[c].scales;
  const EnhancePlane *planes = pyramids->picture.planes;
  EnhanceExtremes *extremes = &pyramids->extremes[c];

  FOR_SHEET (scales, x, y) {
    int column = enhance_mirror (x, planes[c].width), row = enhance_mirror (y, planes[c].height),
        rgb[3];
    int sample = enhance_plane_get (&planes[c], column, row);

    for (int k = 0; pyramids->picture.rgb && k < 3; k++)
      rgb[k] = enhance_plane_get (&planes[k], column, row);
    *at (scales, x, y) =
        pyramids->picture.rgb ? enhance_from_rgb (c, rgb[0], rgb[1], rgb[2]) : sample;
    extremes->peak = MAX (extremes->peak, sample);
    extremes->darkness = MAX (extremes->darkness, enhance_plane_max (&planes[c]) - sample);
  }
  assert_same_sheet (scales);
  lab_assert_same (extremes, 1);
  for (int scale = 1; scale < (c == 0 ? 4 : pyramids->halves_chroma ? 3 : 1); scale++)
    halve (&scales[scale - 1], &scales[scale]);
}

/* In the order that core/analysis/search.h lays down. */
static float
sum_columns (float *sums, int count)
{
  for (int half = count / 2; half > 0; half /= 2)
    for (int i = 0; i < half; i++)
      sums[i] += sums[i + half];
  return sums[0];
}

struct EnhanceTarget {
  const EnhanceSheet *now, *past;
  int x, y;
};

ENHANCE_INLINE float
enhance_target_error (EnhanceTarget *target, int dx, int dy)
{
  float sums[ENHANCE_TARGET] = {};

  for (int i = 0; i < ENHANCE_TARGET * ENHANCE_TARGET; i++) {
    int x = target->x + i % ENHANCE_TARGET, y = target->y + i / ENHANCE_TARGET;
    float difference = *at (target->now, x, y) - *at (target->past, x + dx, y + dy);

    sums[i % ENHANCE_TARGET] += difference * difference;
  }
  return sum_columns (sums, ENHANCE_TARGET);
}

ENHANCE_INLINE void
enhance_target_errors (EnhanceTarget *target, int dx, int dy, float *errors)
{
  for (int i = 0; i < 9; i++)
    errors[i] = enhance_target_error (target, dx + i % 3 - 1, dy + i / 3 - 1);
}

ENHANCE_INLINE bool
enhance_target_any (bool condition)
{
  return condition;
}

static EnhanceCross
cross_at (const EnhanceSheet *sheet, int x, int y)
{
  return (EnhanceCross){ *at (sheet, x, y), *at (sheet, x + 1, y), *at (sheet, x, y + 1),
    *at (sheet, x - 1, y), *at (sheet, x, y - 1) };
}

static EnhanceFit
fit (const EnhanceMotion *motion, int column, int row, EnhanceMotionVector guess)
{
  int dx = enhance_nearest (guess.x), dy = enhance_nearest (guess.y);
  float columns[ENHANCE_SUMS * ENHANCE_MACROBLOCK] = {}, sums[ENHANCE_SUMS];

  for (int i = 0; i < ENHANCE_MACROBLOCK * enhance_fit_rows (motion, row); i++) {
    int x = column * ENHANCE_MACROBLOCK + i % ENHANCE_MACROBLOCK,
        y = row * ENHANCE_MACROBLOCK + i / ENHANCE_MACROBLOCK;

    enhance_fit_add (columns + i % ENHANCE_MACROBLOCK, ENHANCE_MACROBLOCK,
        cross_at (motion->now.scales, x, y), cross_at (motion->past.scales, x + dx, y + dy));
  }
  for (ptrdiff_t i = 0; i < ENHANCE_SUMS; i++)
    sums[i] = sum_columns (columns + i * ENHANCE_MACROBLOCK, ENHANCE_MACROBLOCK);
  return enhance_fit (motion, sums, dx, dy);
}

static void
search (const EnhanceMotion *motion, int scale)
{
  int columns = enhance_targets_along (motion->macroblocks_x, scale);

  for (int i = 0; i < columns * enhance_targets_along (motion->macroblocks_y, scale); i++) {
    int x = i % columns, y = i / columns;
    EnhanceTarget target = { &motion->now.scales[scale], &motion->past.scales[scale],
      x * ENHANCE_TARGET, y * ENHANCE_TARGET };
    EnhanceSearch start = enhance_search_begin (motion, &target, scale, x, y), found = start;

    for (int square = 0; scale == 3 && square < ENHANCE_SCAN * ENHANCE_SCAN; square++)
      enhance_search_scan (&found, start.x, start.y, square);
    if (scale > 1) {
      motion->guesses[scale][i] = enhance_search_end (&found);
      lab_assert_same (&motion->guesses[scale][i], 1);
    } else {
      motion->fits[i] = fit (motion, x, y, enhance_search_end (&found));
      lab_assert_same (&motion->fits[i], 1);
    }
  }
}

static float
moved_sample (const EnhanceSheet *past, EnhanceShift shift, int x, int y)
{
  float across[ENHANCE_TAPS], down[ENHANCE_TAPS], row[ENHANCE_TAPS], rows[ENHANCE_TAPS];

  enhance_taps (shift.phase_x, across);
  enhance_taps (shift.phase_y, down);
  for (int j = 0; j < ENHANCE_TAPS; j++) {
    for (int i = 0; i < ENHANCE_TAPS; i++)
      row[i] =
          *at (past, x + shift.x + i - ENHANCE_TAPS_BEFORE, y + shift.y + j - ENHANCE_TAPS_BEFORE);
    rows[j] = enhance_interpolate (across, row, 1);
  }
  return enhance_interpolate (down, rows, 1);
}

static void
predict (const EnhanceDenoiseFrame *frame, const EnhanceComponent *component)
{
  const EnhanceSheet *now = component->now.scales;
  const EnhanceCells *cells = &component->cells;

  FOR_SHEET (&component->relative_variance, column, row) {
    EnhanceShift shift = enhance_shift (
        component, enhance_cell_vector (frame->vectors, &component->now, column, row));
    int index = row * component->relative_variance.stride + column;
    float residual[16];

    for (int i = 0; i < 16; i++) {
      int x = 4 * column + i % 4, y = 4 * row + i / 4;

      residual[i] = *at (now, x, y) - moved_sample (component->past.scales, shift, x, y);
      component->residual[y * now->stride + x] = enhance_to_bfloat16 (residual[i]);
      lab_assert_same (&component->residual[y * now->stride + x], 1);
    }
    enhance_cells_set (cells, index, enhance_cell_spectrum (residual, 4));
    cells->relative_variance[index] =
        enhance_carry_variance (&component->relative_variance, shift, column, row);
    lab_assert_same (&cells->fine[index], 1);
    lab_assert_same (&cells->middle[index], 1);
    lab_assert_same (&cells->mean[index], 1);
    lab_assert_same (&cells->relative_variance[index], 1);
  }
}

static void
measure (const EnhanceNoiseMeter *meter, int c)
{
  const EnhanceMeteredComponent *component = &meter->components[c];
  const EnhancePlane *plane = &meter->pyramids.picture.planes[c];
  const EnhanceSheet *now = meter->pyramids.components[c].scales;

  for (int index = 0; index < component->patches_x * component->patches_y; index++) {
    int left =
        enhance_patch_cell (index % component->patches_x, component->patches_x, plane->width);
    int top =
        enhance_patch_cell (index / component->patches_x, component->patches_y, plane->height);
    const EnhancePatch *patch = &component->patches[index];
    EnhancePatchCells cells;

    for (int i = 0; i < ENHANCE_PATCH_CELLS; i++) {
      int x = 4 * (left + i % 4), y = 4 * (top + i / 4);
      float residual[16];

      for (int k = 0; k < 16; k++)
        residual[k] =
            enhance_from_bfloat16 (component->residual[(y + k / 4) * now->stride + x + k % 4]);
      cells.own[i] = enhance_cell_spectrum (at (now, x, y), now->stride);
      cells.residual[i] = enhance_cell_spectrum (residual, 4);
      enhance_patch_look_up (meter, c, left, top, i, &cells);
    }
    enhance_patch_judge (meter, c, &cells, index);
    for (int i = 0; i < 2; i++) {
      lab_assert_same (patch->readings[i].bands, ENHANCE_BANDS);
      lab_assert_same (&patch->readings[i].even, 1);
    }
    lab_assert_same (component->energies[index].energies, ENHANCE_PATCH_ENERGIES);
    lab_assert_same (&patch->brightness, 1);
    lab_assert_same (&patch->surprise, 1);
    lab_assert_same (&patch->changed, 1);
  }
}

static void
decide (const EnhanceDenoiseField *field, int c)
{
  const EnhanceComponent *component = &field->frame.components[c];
  EnhanceNoiseWork work;

  enhance_denoise_decide (&field->frame, &field->meter, c, &work);
  lab_assert_same_at (component->noise, offsetof (EnhanceNoise, repeated) + 1, "the noise");
  lab_assert_same (component->decision, 1);
}

static void
encode (const EnhanceDenoiseField *field, int c)
{
  const EnhanceMeteredComponent *metered = &field->meter.components[c];
  EnhanceEncodeWork work;

  for (int index = 0; index < metered->patches_x * metered->patches_y; index++)
    enhance_denoise_encode (field, c, index, &work);
  lab_assert_same (field->frame.components[c].pool, 1);
}

static void
infer (const EnhanceDenoiseField *field, int c)
{
  EnhanceInferWork work;

  enhance_denoise_infer (field, c, &work);
  lab_assert_same (field->frame.components[c].inferred, 1);
}

static void
blend (const EnhanceDenoiseFrame *frame, const EnhanceComponent *component)
{
  const EnhanceSheet *now = component->now.scales;
  const EnhanceNoiseTables *tables = &component->inferred->tables;
  bool blends = frame->has_past && !component->noise->cut;

  FOR_SHEET (&component->relative_variance, column, row) {
    EnhanceSectorRow sectors = enhance_sector_row (component, row);
    EnhanceCellNoise cell = enhance_cell_noise (component->noise, tables, &sectors, column,
        enhance_cell_brightness (&frame->components[0].now, &component->now, column, row) -
            (float) enhance_picture_black (&frame->in));
    EnhanceEvidence evidence = enhance_evidence (
        &component->cells, enhance_around (&component->relative_variance, column, row));
    EnhanceBlend weights = blends
        ? enhance_weigh (evidence, component->decision->scales, component->noise, tables, cell)
        : (EnhanceBlend){ 0, 0, 1 };

    for (int i = 0; blends && i < 16; i++) {
      int x = 4 * column + i % 4, y = 4 * row + i / 4;

      *at (now, x, y) = enhance_blend_sample (
          *at (now, x, y), component->residual[y * now->stride + x], weights.kept, weights.drift);
    }
    *at (&component->relative_variance, column, row) = weights.relative_variance;
    for (int level = 0; level < ENHANCE_DENOISE_LEVELS; level++)
      *at (&component->variances[level], column, row) = enhance_average_variances (
          component->noise, tables, cell, weights.relative_variance, level);
  }
  assert_same_sheet (now);
  assert_same_sheet (&component->relative_variance);
  for (int level = 0; level < ENHANCE_DENOISE_LEVELS; level++)
    assert_same_sheet (&component->variances[level]);
  halve (&now[0], &now[1]);
  halve (&now[1], &now[2]);
  if (component == frame->components)
    halve (&now[2], &component->past.scales[3]);
}

static void
run_plain (const EnhanceDenoiseField *field, EnhanceDenoisePass pass, int level)
{
  const EnhanceMotion *motion = &field->motion;

  if (pass == ENHANCE_DENOISE_SEARCH)
    search (motion, level);
  for (int i = 0; pass == ENHANCE_DENOISE_VOTE && i < motion->macroblocks_x * motion->macroblocks_y;
      i++) {
    motion->vectors[i] =
        enhance_vote (motion, i % motion->macroblocks_x, i / motion->macroblocks_x);
    lab_assert_same (&motion->vectors[i], 1);
  }
  for (int c = 0; c < field->frame.in.colours; c++)
    if (pass == ENHANCE_DENOISE_PYRAMID)
      build_pyramid (&field->meter.pyramids, c);
    else if (pass == ENHANCE_DENOISE_PREDICT)
      predict (&field->frame, &field->frame.components[c]);
    else if (pass == ENHANCE_DENOISE_MEASURE)
      measure (&field->meter, c);
    else if (pass == ENHANCE_DENOISE_DECIDE)
      decide (field, c);
    else if (pass == ENHANCE_DENOISE_ENCODE)
      encode (field, c);
    else if (pass == ENHANCE_DENOISE_INFER)
      infer (field, c);
    else if (pass == ENHANCE_DENOISE_BLEND)
      blend (&field->frame, &field->frame.components[c]);
}

typedef struct {
  EnhanceDenoiseRunner run;
  void *context;
} Backend;

static const EnhanceDenoiseFrame *latest;

static void
run_checked (void *context, const EnhanceDenoiseField *field, EnhanceDenoisePass pass, int level)
{
  const Backend *backend = context;

  if (pass >= ENHANCE_DENOISE_SHRINK)
    return;
  lab_mark ();
  backend->run (backend->context, field, pass, level);
  if (lab_rewind ()) {
    latest = &field->frame;
    run_plain (field, pass, level);
  }
  lab_resume ();
}

/* NOLINTNEXTLINE(readability-redundant-parentheses): typeof needs them */
typeof (enhance_denoise_schedule) __real_enhance_denoise_schedule, __wrap_enhance_denoise_schedule;

void
__wrap_enhance_denoise_schedule (
    const EnhanceDenoiser *denoiser, EnhanceDenoiseRunner run, void *context)
{
  __real_enhance_denoise_schedule (denoiser, run_checked, &(Backend){ run, context });
}

static void
test_passes (void)
{
  const GstVideoInfo infos[] = { video_info ("NV12", 531, 141), video_info ("GRAY16_BE", 2071, 37),
    video_info ("BGR", 263, 70), interlaced_info ("YUY2", 270, 70) };
  const Clip clip = { .pan_x = 3.3, .pan_y = -1.6, .turn = 0.004, .sigma = 6 };
  const EnhanceDenoiseSettings settings = {
    .levels = 3, .strength = 1, .chroma_strength = 1, .sigma = -1, .temporal = 0.8f
  };

  for (gsize i = 0; i < G_N_ELEMENTS (infos); i++) {
    lab_open (&operation, infos[i], &settings);
    latest = NULL;
    for (int frame = 0; frame < 3; frame++) {
      g_autoptr (Image) clean = clip_frame (&clip, infos[i], frame);
      g_autoptr (Image) noisy = clip_spoil (&clip, clean, frame);

      lab_process (noisy);
    }
    g_assert_true (latest && latest->has_past);
    lab_close ();
  }
}

/* With nothing moving and nothing forgotten, a Kalman filter is the plain mean of the frames. */
static void
test_average_is_the_mean (void)
{
  const GstVideoInfo info = video_info ("GRAY8", 128, 64);
  const Clip clip = { .sigma = 5 };
  const EnhanceDenoiseSettings settings = { .levels = 3, .strength = 1, .sigma = 5, .temporal = 1 };
  g_autoptr (Image) clean = clip_frame (&clip, info, 0);
  g_autofree double *sums = g_new0 (double, 128 * 64);

  lab_open (&operation, info, &settings);
  for (int frames = 1; frames <= 8; frames++) {
    g_autoptr (Image) noisy = clip_spoil (&clip, clean, frames);
    double apart = 0, left = 0, claimed = 0;

    lab_process (noisy);
    FOR_SHEET (latest->components->now.scales, x, y) {
      double average = *at (latest->components->now.scales, x, y);

      sums[y * 128 + x] += *image_at (noisy, 0, x, y);
      apart += pow (average - sums[y * 128 + x] / frames, 2) / (128 * 64);
      left += pow (average - *image_at (clean, 0, x, y), 2) / (128 * 64);
      claimed += *at (&latest->components->variances[0], x / 4, y / 4) / (128.0 * 64);
    }
    g_assert_cmpfloat (apart, <, 0.15 * 25 / frames);
    g_assert_cmpfloat_with_epsilon (claimed / left, 1, 0.15);
  }
  lab_close ();
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  lab_add ("/denoise/passes", test_passes);
  lab_add ("/denoise/average", test_average_is_the_mean);
  return test_run ();
}
