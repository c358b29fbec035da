/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each of histeq's passes against plain loops, at sizes that cross pieces, tiles and threads. */
#include "core/histeq/colour.h"
#include "core/histeq/curve.h"
#include "core/histeq/scene.h"
#include "tests/support/lab.h"

#include <string.h>

GST_ENHANCE_DECLARE_TWINS (histeq);
static const GstEnhanceOperation operation = { GST_ENHANCE_TWINS (histeq) };

static int
luma_at (const EnhancePicture *picture, int x, int y)
{
  const EnhancePlane *planes = picture->planes;

  if (!picture->rgb)
    return enhance_plane_get (planes, MIN (x, planes->width - 1), y);
  return enhance_rgb_luma (enhance_plane_get (&planes[0], x, y),
      enhance_plane_get (&planes[1], x, y), enhance_plane_get (&planes[2], x, y));
}

static void
survey (const EnhanceHisteq *histeq)
{
  const EnhanceSurveyInput input = enhance_histeq_survey_input (histeq);
  EnhanceSurveyWork work;

  for (int zone = 0; zone < ENHANCE_ZONES; zone++)
    enhance_survey_zone (&input, histeq->survey, zone, &work);
  lab_assert_same (histeq->survey, 1);
}

static void
find_scene (const EnhanceHisteq *histeq)
{
  EnhanceHisteqScene *scene = histeq->scene;
  EnhanceSceneWork work;

  enhance_histeq_update_scene (histeq, histeq->survey, &work, scene);
  lab_assert_same (scene->base, ENHANCE_HISTEQ_BINS);
  lab_assert_same (scene->boost, ENHANCE_HISTEQ_BINS);
  lab_assert_same (&scene->state.noise, 1);
  lab_assert_same (&scene->state.snap, 1);
  lab_assert_same (scene->state.cast.tint, 2);
  lab_assert_same (scene->state.cast.balance, 2);
}

static void
count_and_build (const EnhanceHisteq *histeq, int column, int row)
{
  EnhanceDeepMap map = enhance_histeq_deep_map (histeq, histeq->scene->state.bins);
  EnhanceRect tile = enhance_histeq_tile (histeq, column, row);
  int first = enhance_histeq_first_knot (histeq, column, row);
  EnhanceCurveWork work = {};

  for (int y = tile.y; y < tile.y + tile.height; y++)
    for (int x = tile.x; x < tile.x + tile.width; x++) {
      int luma = luma_at (&histeq->in, x, y);

      work.counts[enhance_histeq_is_deep (histeq)
              ? enhance_place_bin (enhance_deep_place (&map, (float) luma))
              : luma]++;
    }
  memcpy (work.previous, histeq->curves + first, sizeof work.previous);
  enhance_histeq_build_table (histeq, histeq->scene, &work, column, row);
  lab_assert_same (histeq->histograms + first, ENHANCE_HISTEQ_BINS);
  lab_assert_same (histeq->curves + first, ENHANCE_HISTEQ_BINS);
}

static int
mapped_luma (const EnhanceHisteq *histeq, int x, int y)
{
  EnhanceDeepMap map = enhance_histeq_deep_map (histeq, histeq->scene->state.bins);
  int column = enhance_histeq_column (histeq, x), row = enhance_histeq_row (histeq, y);
  int luma = luma_at (&histeq->in, x, y), right = column & 255, values[2];

  if (!enhance_histeq_is_deep (histeq)) {
    const uint8_t *quad =
        (const uint8_t *) (enhance_histeq_quads (histeq, column >> 8, row >> 8) + luma);

    return enhance_histeq_mix_down (quad[0] * (256 - right) + quad[1] * right,
        quad[2] * (256 - right) + quad[3] * right, row & 255);
  }
  int place = enhance_deep_place (&map, (float) luma);

  for (int i = 0; i < 2; i++) {
    EnhanceDeepQuad quad =
        enhance_histeq_deep_quads (histeq, column >> 8, row >> 8)[(place >> 8) + i];

    values[i] = enhance_blend (enhance_blend (quad.sides[0][0], quad.sides[0][1], row & 255),
        enhance_blend (quad.sides[1][0], quad.sides[1][1], row & 255), right);
  }
  return enhance_deep_result (
      &map, (float) luma, enhance_blend (values[0], values[1], place & 255));
}

static float
luma_over (const EnhancePicture *picture, int x, int y)
{
  int rows[2], sum = 0;

  enhance_luma_rows (picture, y, rows);
  for (int i = 0; i < 4; i++)
    sum += luma_at (picture, (x << picture->sub_x) + i % 2 * picture->sub_x, rows[i / 2]);
  return 0.25f * (float) sum;
}

static void
map_component (const EnhanceHisteq *histeq, int c)
{
  const EnhanceColourMap map = enhance_histeq_colour_map (histeq);
  const EnhancePlane *in = histeq->in.planes;

  for (int y = 0; y < in[c].height; y++)
    for (int x = 0; x < in[c].width; x++) {
      int results[3] = { histeq->in.rgb || c == 0 ? mapped_luma (histeq, x, y) : 0 };

      if (histeq->in.rgb)
        enhance_map_rgb (&map, map.correction, luma_at (&histeq->in, x, y), results[0],
            (EnhanceRgb){ enhance_plane_get (&in[0], x, y), enhance_plane_get (&in[1], x, y),
                enhance_plane_get (&in[2], x, y) },
            &results[0], &results[1], &results[2]);
      else if (c > 0)
        enhance_map_chroma (&map, map.correction, luma_over (&histeq->in, x, y),
            luma_over (&histeq->out, x, y), enhance_plane_get (&in[1], x, y),
            enhance_plane_get (&in[2], x, y), &results[1], &results[2]);
      enhance_plane_set (&histeq->out.planes[c], x, y, results[c]);
    }
  lab_assert_same_plane (&histeq->out.planes[c]);
}

typedef struct {
  EnhanceHisteqRunner run;
  void *context;
} Backend;

static int checked;

static void
run_checked (void *context, const EnhanceHisteq *histeq, EnhanceHisteqPass pass)
{
  const Backend *backend = context;

  lab_mark ();
  backend->run (backend->context, histeq, pass);
  if (lab_rewind ()) {
    checked |= 1 << pass;
    if (pass == ENHANCE_HISTEQ_SURVEY)
      survey (histeq);
    if (pass == ENHANCE_HISTEQ_FIND_SCENE)
      find_scene (histeq);
    for (int i = 0; pass == ENHANCE_HISTEQ_BUILD_TABLES && i < histeq->tiles_x * histeq->tiles_y;
        i++)
      count_and_build (histeq, i % histeq->tiles_x, i / histeq->tiles_x);
    for (int c = 0; pass == ENHANCE_HISTEQ_MAP && c < histeq->in.colours; c++)
      map_component (histeq, c);
  }
  lab_resume ();
}

/* NOLINTNEXTLINE(readability-redundant-parentheses): typeof needs them */
typeof (enhance_histeq_schedule) __real_enhance_histeq_schedule, __wrap_enhance_histeq_schedule;

void
__wrap_enhance_histeq_schedule (const EnhanceHisteq *histeq, EnhanceHisteqRunner run, void *context)
{
  __real_enhance_histeq_schedule (histeq, run_checked, &(Backend){ run, context });
}

static Colour
paint_dim (int x, int y, gconstpointer data)
{
  Colour lit = paint_scene (x, y, NULL);

  return (Colour){ lit.luma / 5 + 2 * noise_at (x, y, *(const int *) data), lit.cb / 5 + 1,
    lit.cr / 5 + 1 };
}

static void
test_passes (void)
{
  const struct {
    GstVideoInfo info;
    int tiles;
    float clip_limit, white_balance;
  } cases[] = {
    { video_info ("NV12", 2090, 45), 8, -1 },
    { video_info ("GRAY8", 2051, 390), 1, -1 },
    { interlaced_info ("I420", 531, 70), 5, 2, 1 },
    { video_info ("UYVY", 302, 37), 3, -1 },
    { video_info ("BGRx", 2061, 21), 8, -1, 0.5f },
    { video_info ("P010_10LE", 531, 71), 8, -1 },
    { video_info ("GRAY16_BE", 2071, 37), 4, -1 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    EnhanceHisteqSettings settings = { .tiles_x = cases[i].tiles,
      .tiles_y = cases[i].tiles,
      .clip_limit = cases[i].clip_limit,
      .strength = 1,
      .max_gain = -1,
      .smoothing = 0.5f,
      .saturation = 1,
      .white_balance = cases[i].white_balance,
      .stretch = true };

    lab_open (&operation, cases[i].info, &settings);
    for (int frame = 0; frame < 1 + (cases[i].tiles > 1); frame++) {
      g_autoptr (Image) in = image_paint (cases[i].info, paint_dim, &frame);

      checked = 0;
      lab_process (in);
      g_assert_cmphex (checked, ==, (1 << ENHANCE_HISTEQ_TONE_MAP) - 1);
    }
    lab_close ();
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  lab_add ("/histeq/passes", test_passes);
  return test_run ();
}
