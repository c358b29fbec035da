/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Random sizes, strides, formats and settings: however and wherever a filter runs, it gives the
 * picture of one plain CPU thread, and touches no byte that is not a sample.
 *
 * A failure prints its seed; --seed repeats it, and -m thorough runs many more cases. */
#include "tests/support/rig.h"

#include <string.h>

#define FRAMES 3
#define OUTPUT_PADDING 8

typedef struct {
  const char *name;
  char *(*random_settings) (GRand *random);
  int tolerance;              /* between the back ends, in 8-bit levels */
  const char *const *formats; /* NULL: all */
} Filter;

#define PICK(random, ...)                              \
  ((const char *[]){ __VA_ARGS__ })[g_rand_int_range ( \
      random, 0, G_N_ELEMENTS (((const char *[]){ __VA_ARGS__ })))]

static char *
histeq_settings (GRand *random)
{
  const char *mode = PICK (random, "", "", "mode=global");
  const char *tiles = PICK (random, "", "tiles-x=1 tiles-y=5", "tiles-x=64 tiles-y=3", "tiles-y=1");
  const char *clip = PICK (random, "", "clip-limit=0", "clip-limit=0.1", "clip-limit=256");
  const char *gain = PICK (random, "", "max-gain=0", "max-gain=3", "stretch=false max-gain=0");
  const char *time = PICK (random, "", "smoothing=0", "smoothing=0.02", "freeze=true");
  const char *roi = PICK (random, "", "", "roi=-3,1,20,9", "roi=17,0,1,999", "roi=9999,0,5,5");
  const char *look =
      PICK (random, "", "strength=0.3", "saturation=3", "white-balance=1", "post-messages=true");

  return g_strjoin (" ", mode, tiles, clip, gain, time, roi, look, NULL);
}

static char *
denoise_settings (GRand *random)
{
  const char *levels = PICK (random, "", "levels=1", "levels=2", "levels=8");
  const char *sigma = PICK (random, "", "", "sigma=4", "sigma=255");
  const char *time = PICK (random, "", "", "temporal=0", "temporal=1");
  const char *look = PICK (random, "", "strength=0.3", "chroma-strength=4", "sharpen=4");

  return g_strjoin (" ", levels, sigma, time, look, NULL);
}

static char *
crf_settings (GRand *random)
{
  const char *iterations = PICK (random, "", "", "iterations=1", "iterations=4");
  const char *radius = PICK (random, "", "", "radius=1", "radius=40", "radius=70", "radius=512");
  const char *sigma = PICK (random, "", "color-sigma=1", "color-sigma=255");
  const char *time = PICK (random, "", "temporal=0", "temporal=1");

  return g_strjoin (" ", iterations, radius, sigma, time, NULL);
}

static char *
inpaint_settings (GRand *random)
{
  const char *regions = PICK (random, "regions=0,0,1,1", "regions=1,1,999,999",
      "regions=0,0,999,999", "regions=\"-3,1,20,9;31,0,2,999;40,20,90,70\"");
  const char *frames = PICK (random, "", "frames=1", "frames=3", "frames=5", "frames=16");
  const char *weight = PICK (random, "", "time-weight=0", "time-weight=0.01", "time-weight=100");

  return g_strjoin (" ", regions, frames, weight, NULL);
}

static const Filter filters[] = {
  { "crf", crf_settings, 0, alpha_formats },
  { "histeq", histeq_settings, 0 },
  { "inpaint", inpaint_settings, 1 },
  { "wavelet", denoise_settings, 0 },
};

static GstVideoInfo
random_info (const char *const *formats, GRand *random)
{
  static const int limits[] = { 3, 20, 150 };
  const char *format = formats[g_rand_int_range (random, 0, g_strv_length ((GStrv) formats))];
  int width = g_rand_int_range (random, 1, limits[g_rand_int_range (random, 0, 3)]);
  int height = g_rand_int_range (random, 1, limits[g_rand_int_range (random, 0, 3)]);
  /* Now and then a side reaches over several tiles. */
  if (g_rand_int_range (random, 0, 12) == 0)
    *(g_rand_boolean (random) ? &width : &height) = g_rand_int_range (random, 230, 1100);
  GstVideoInfo info = g_rand_int_range (random, 0, 4) ? video_info (format, width, height)
                                                      : interlaced_info (format, width, height);
  if (GST_VIDEO_INFO_IS_YUV (&info) && g_rand_boolean (random))
    info.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
  return info;
}

static Colour
paint_noisy (int x, int y, gconstpointer data)
{
  Colour lit = paint_scene (x, y, NULL);

  return (Colour){ lit.luma / 3 + 4 * noise_at (x, y, *(const int *) data), lit.cb, lit.cr };
}

/* Answers for downstream with a pool of one buffer, padded all round and full of guard bytes. */
static GstPadProbeReturn
offer_guarded_pool (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (probe);
  GstVideoAlignment padding = { OUTPUT_PADDING, OUTPUT_PADDING, OUTPUT_PADDING, OUTPUT_PADDING };
  GstCaps *caps;

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  g_autoptr (GstBufferPool) pool = gst_video_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_query_parse_allocation (query, &caps, NULL);
  gst_buffer_pool_config_set_params (config, caps, ((Rig *) data)->info.size, 1, 1);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
  gst_buffer_pool_config_set_video_alignment (config, &padding);
  g_assert_true (gst_buffer_pool_set_config (pool, config));
  gst_query_add_allocation_pool (query, pool, 0, 1, 1);
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

/* Counts the bytes that are not guard bytes, then fills @buffer with them for its next use. */
static gsize
count_and_guard (GstBuffer *buffer)
{
  GstMapInfo map;
  gsize written = 0;

  g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_READWRITE));
  for (gsize i = 0; i < map.size; i++)
    written += map.data[i] != GUARD_BYTE;
  memset (map.data, GUARD_BYTE, map.size);
  gst_buffer_unmap (buffer, &map);
  return written;
}

static gssize
stray_bytes (GstBuffer *buffer, const Image *image)
{
  g_autoptr (GstBuffer) only_samples = image_to_buffer (image, 0);

  return (gssize) (count_and_guard (buffer) - count_and_guard (only_samples));
}

static void
run_case (const char *backend, const Filter *filter, GRand *random)
{
  GstVideoInfo info = random_info (filter->formats ? filter->formats : all_formats, random);
  g_autofree char *settings = filter->random_settings (random);
  gboolean on_cpu = strcmp (backend, "cpu") == 0;
  int count = g_rand_int_range (random, 1, 6);
  int tolerance = on_cpu ? 0 : filter->tolerance << (GST_VIDEO_INFO_COMP_DEPTH (&info, 0) - 8);

  g_setenv ("GST_ENHANCE_CPU", isa_names[0], TRUE);
  g_autoptr (Rig) plain = rig_new (info, "cpu%s n-threads=1 %s", filter->name, settings);

  g_setenv ("GST_ENHANCE_CPU", isa_names[g_rand_int_range (random, 0, 3)], TRUE);
  g_autoptr (Rig) rig = rig_new (info, "%s%s %s=%d %s", backend, filter->name,
      on_cpu ? "n-threads" : "frames-in-flight", count, settings);

  rig->padding = g_rand_int_range (random, 0, 40);
  gst_pad_add_probe (
      rig->harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_guarded_pool, rig, NULL);
  gst_harness_push_upstream_event (rig->harness, gst_event_new_reconfigure ());
  for (int frame = 0; frame < FRAMES; frame++) {
    g_autoptr (Image) in = g_rand_int_range (random, 0, 4) ? image_paint (info, paint_noisy, &frame)
                                                           : image_random (info, random);
    g_autoptr (Image) expected = rig_process (plain, in);

    rig_push (rig, in);
    g_autoptr (GstBuffer) buffer = gst_harness_pull (rig->harness);
    g_autoptr (Image) out = image_from_buffer (&info, buffer);

    int distance = image_distance (out, expected);
    /* Only the CPU writes into downstream's buffer, which is guarded from the second frame on. */
    gssize stray = on_cpu ? stray_bytes (buffer, out) : 0;

    if (distance > tolerance || (stray && frame > 0))
      g_error ("%s %dx%d, interlace mode %d, padding %d, %s, count %d, frame %d: %d apart, %zd "
               "stray bytes",
          GST_VIDEO_INFO_NAME (&info), info.width, info.height, info.interlace_mode, rig->padding,
          settings, count, frame, distance, stray);
  }
}

static void
test_random_cases (const char *backend, const char *name)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (g_test_rand_int ());
  gsize f = 0;

  while (strcmp (filters[f].name, name) != 0)
    if (++f == G_N_ELEMENTS (filters))
      g_error ("%s needs a row in this file's table", name);
  for (int i = 0; i < (g_test_thorough () ? 10000 : 150); i++)
    run_case (backend, &filters[f], random);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_filters ("/property", test_random_cases);
  return test_run ();
}
