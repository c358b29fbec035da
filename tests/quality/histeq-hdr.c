/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* PQ and HLG, against BT.2100's formulas in doubles. */
#include "tests/support/histeq-scene.h"

#include <math.h>

#define DIFFUSE_WHITE 203.0 /* nits */
#define TO_BT709 " ! capsfilter caps=video/x-raw,colorimetry=bt709"

static const char *const transfers[] = { "bt2100-pq", "bt2100-hlg" };

static double
pq_signal (double nits)
{
  double root = pow (nits / 10000, 2610.0 / 16384);

  return pow ((3424 + 2413 * 32 * root) / (4096 + 2392 * 32 * root), 2523.0 / 32);
}

/* @luminance is the whole colour's, in nits. */
static double
hlg_signal (double nits, double luminance)
{
  double scene = nits / 1000 * pow (fmax (luminance, 1e-9) / 1000, -0.2 / 1.2);

  return scene <= 1.0 / 12 ? sqrt (3 * scene)
                           : 0.17883277 * log (12 * scene - 0.28466892) + 0.55991073;
}

static GstVideoInfo
hdr_info (const char *format, const char *colorimetry)
{
  GstVideoInfo info = video_info (format, WIDTH, HEIGHT);

  g_assert_true (gst_video_colorimetry_from_string (&info.colorimetry, colorimetry));
  return info;
}

/* From BT.709's channels, in nits. */
static Colour
hdr_colour (gboolean hlg, double red, double green, double blue)
{
  double wide[3] = { 0.6274 * red + 0.3293 * green + 0.0433 * blue,
    0.0691 * red + 0.9195 * green + 0.0114 * blue, 0.0164 * red + 0.0880 * green + 0.8956 * blue };
  double luminance = 0.2627 * wide[0] + 0.6780 * wide[1] + 0.0593 * wide[2];

  for (int c = 0; c < 3; c++)
    wide[c] = 255 * (hlg ? hlg_signal (wide[c], luminance) : pq_signal (wide[c]));
  double luma = 0.2627 * wide[0] + 0.6780 * wide[1] + 0.0593 * wide[2];

  return (Colour){ luma, (wide[2] - luma) / 1.8814, (wide[0] - luma) / 1.4746 };
}

static Colour
hdr_grey (gboolean hlg, double nits)
{
  return hdr_colour (hlg, nits, nits, nits);
}

typedef struct {
  gboolean hlg;
  Exposure exposure;
} HdrScene;

/* The light of the SDR scene, under two rows of highlights from diffuse white up. */
static Colour
paint_hdr (int x, int y, gconstpointer data)
{
  const HdrScene *scene = data;
  double tone = fmax (paint_exposed (x, y, &scene->exposure).luma, 0) / 255;

  return hdr_grey (scene->hlg, y < 2 ? DIFFUSE_WHITE + 5.0 * x : DIFFUSE_WHITE * pow (tone, 2.4));
}

static void
test_stays_hdr (const char *backend)
{
  static const GstVideoRectangle highlights = { 0, 0, WIDTH, 2 },
                                 rest = { 0, 2, WIDTH, HEIGHT - 2 };

  for (int i = 0; i < 4; i++) {
    gboolean hlg = i % 2, dark = i / 2;
    HdrScene scene = { hlg, dark ? (Exposure){ 0.15, 0, 0.3 } : (Exposure){ 0.8, 40, 0.3 } };
    g_autoptr (Image) in = image_paint (hdr_info ("P010_10LE", transfers[hlg]), paint_hdr, &scene);
    g_autoptr (Image) out = equalised (backend, "", in);
    double sdr_tone = measure_equalised (backend, "", "P010_10LE", scene.exposure).mean / 255;

    g_assert_true (gst_video_colorimetry_is_equal (&out->info.colorimetry, &in->info.colorimetry));
    g_assert_cmpfloat (luma_distance (in, out, highlights), <, 2);
    /* It is as bright as the same scene in SDR becomes. */
    g_assert_cmpfloat_with_epsilon (
        measure_part (out, rest).mean, hdr_grey (hlg, DIFFUSE_WHITE * pow (sdr_tone, 2.4)).luma, 6);
  }
}

static const double patches[][3] = { { 0, 0, 0 }, { 26, 26, 26 }, { 50, 20, 12 }, { 5, 40, 8 },
  { 4, 10, 55 }, { 203, 203, 203 }, { 500, 500, 500 }, { 1000, 1000, 1000 } };
#define PATCH_WIDTH (WIDTH / (int) G_N_ELEMENTS (patches))

static Colour
paint_patches (int x, int y, gconstpointer data)
{
  const double *nits = patches[x / PATCH_WIDTH];

  return hdr_colour (*(const gboolean *) data, nits[0], nits[1], nits[2]);
}

static void
assert_tone_mapped (const Image *out, double tolerance)
{
  double last = 0;

  g_assert_true (gst_video_colorimetry_matches (&out->info.colorimetry, "bt709"));
  for (int i = 0; i < (int) G_N_ELEMENTS (patches); i++) {
    Colour seen = image_colour (out, i * PATCH_WIDTH + PATCH_WIDTH / 2, HEIGHT / 2);
    double rgb[3];

    for (int c = 0; c < 3; c++)
      rgb[c] = 255 * pow (patches[i][c] / DIFFUSE_WHITE, 1 / 2.4);
    double luma = 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2];

    /* Highlights roll off, and stay apart. */
    if (patches[i][0] < DIFFUSE_WHITE)
      g_assert_cmpfloat_with_epsilon (seen.luma, luma, tolerance);
    else
      g_assert_cmpfloat (seen.luma, >, fmax (last + 5, 200));
    g_assert_cmpfloat (seen.luma, <, 254);
    g_assert_cmpfloat_with_epsilon (seen.cb, (rgb[2] - luma) / 1.8556, tolerance);
    g_assert_cmpfloat_with_epsilon (seen.cr, (rgb[0] - luma) / 1.5748, tolerance);
    last = seen.luma;
  }
}

static void
test_sdr_on_request (const char *backend, const char *format)
{
  GstVideoInfo plain = video_info (format, WIDTH, HEIGHT);

  for (gboolean hlg = 0; hlg <= 1 && GST_VIDEO_INFO_IS_YUV (&plain); hlg++) {
    g_autoptr (Image) in = image_paint (hdr_info (format, transfers[hlg]), paint_patches, &hlg);
    g_autoptr (Image) out = equalised (backend, "strength=0" TO_BT709, in);

    g_assert_cmpstr (GST_VIDEO_INFO_NAME (&out->info), ==, format);
    assert_tone_mapped (out, GST_VIDEO_INFO_COMP_DEPTH (&plain, 0) > 8 ? 1.5 : 5);
    if (in->components == 4)
      g_assert_cmpmem (in->samples[3], sizeof (int) * WIDTH * HEIGHT, out->samples[3],
          sizeof (int) * WIDTH * HEIGHT);
  }
}

static void
test_8_bits_are_sdr (const char *backend)
{
  static const char *const cases[][3] = { { "P010_10LE", "bt2100-pq", "NV12" },
    { "I420_10LE", "bt2100-hlg", "I420" }, { "Y444_16LE", "1:6:14:7", "Y444" } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    GstVideoInfo info = hdr_info (cases[i][0], cases[i][1]);
    g_autoptr (Image) in = image_paint (info, paint_patches, &(gboolean){ i == 1 });
    g_autoptr (Rig) rig =
        rig_new (info, "%shisteq strength=0 ! queue ! capsfilter caps=video/x-raw,format=%s",
            backend, cases[i][2]);
    GstCaps *caps = gst_video_info_to_caps (&info);

    gst_caps_set_simple (caps, "content-light-level", G_TYPE_STRING, "1000:400", NULL);
    gst_harness_set_src_caps (rig->harness, caps);
    g_autoptr (Image) out = rig_process (rig, in);
    g_autoptr (GstCaps) result = gst_pad_get_current_caps (rig->harness->sinkpad);

    assert_tone_mapped (out, 1.5);
    g_assert_false (
        gst_structure_has_field (gst_caps_get_structure (result, 0), "content-light-level"));
  }
}

static void
test_twins (void)
{
  static const char *const outputs[] = { "", TO_BT709, "white-balance=1" TO_BT709 };

  for (const char *const *format = all_formats; *format; format++)
    for (int i = 0; i < 6; i++) {
      GstVideoInfo info =
          i % 3 == 2 ? interlaced_info (*format, 131, 70) : video_info (*format, 131, 71);

      info.colorimetry.transfer =
          i % 2 ? GST_VIDEO_TRANSFER_ARIB_STD_B67 : GST_VIDEO_TRANSFER_SMPTE2084;
      info.colorimetry.primaries = GST_VIDEO_COLOR_PRIMARIES_BT2020;
      const char *settings = GST_VIDEO_INFO_IS_YUV (&info) ? outputs[i % 3] : "";
      g_autoptr (Image) in =
          image_paint (info, paint_exposed, &(Exposure){ i < 3 ? 0.3 : 1, 0, 1 });
      g_autoptr (Image) cpu = equalised ("cpu", settings, in);
      g_autoptr (Image) cuda = equalised ("cuda", settings, in);

      g_assert_cmpint (image_distance (cpu, cuda), ==, 0);
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/histeq/hdr/stays", test_stays_hdr);
  test_add_formats ("/histeq/hdr/sdr-on-request", test_sdr_on_request);
  test_add_twins ("/histeq/hdr/8-bits", test_8_bits_are_sdr);
  test_add_gpu ("/histeq/hdr/twins", test_twins);
  return test_run ();
}
