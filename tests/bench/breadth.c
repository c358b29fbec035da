/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every element, mode, format, memory and a range of sizes, with the outliers flagged. */
#include "tests/bench/bench.h"

#include "gst/memory/format.h"

#include <string.h>

#define OUTLIER 2.0
#define SECONDS 0.08

/* An @ stands for the back end. */
static const char *const modes[] = { "@histeq", "@histeq mode=global", "@inpaint regions=8,8,96,32",
  "@crf", "@wavelet", "@wavelet temporal=0", "@wavelet mode=subbands",
  "@wavelet mode=forward ! @wavelet mode=inverse", "@wavelet mode=subbands levels=2 frames=4" };

static int outliers;

static double
samples_of (const GstVideoInfo *info)
{
  double samples = 0;

  for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++)
    samples += (double) GST_VIDEO_INFO_COMP_WIDTH (info, c) * GST_VIDEO_INFO_COMP_HEIGHT (info, c);
  return samples;
}

/* Nanoseconds per sample. */
static double
cost (const char *elements, Feed feed, double seconds)
{
  Outcome outcome = run_for (feed, elements, seconds);

  return 1e9 * outcome.seconds / outcome.frames / samples_of (&feed.info);
}

/* A short run is easily disturbed, so an outlier must also be one in a longer run. */
static double
print_cost (const char *label, const char *elements, Feed feed, double nanoseconds, double usual)
{
  double limit = usual > 0 ? OUTLIER * usual : INFINITY;

  if (nanoseconds > limit)
    nanoseconds = cost (elements, feed, 4 * SECONDS);
  g_print (" %s %.3g%s", label, nanoseconds, nanoseconds > limit ? " (!)" : "");
  outliers += nanoseconds > limit;
  return nanoseconds;
}

/* The planar format of the same depth and subsampling. */
static const char *
planar_equal (const GstVideoInfo *info)
{
  gboolean deep = GST_VIDEO_INFO_COMP_DEPTH (info, 0) > 8;

  if (info->finfo->h_sub[1] && GST_VIDEO_INFO_HAS_ALPHA (info))
    return "A420";
  if (GST_VIDEO_INFO_IS_GRAY (info))
    return deep ? "GRAY16_LE" : "GRAY8";
  if (info->finfo->h_sub[1])
    return deep ? "I420_10LE" : "I420";
  if (info->finfo->w_sub[1])
    return deep ? "I422_10LE" : "Y42B";
  return deep ? "Y444_16LE" : "Y444";
}

static gboolean
needs_alpha (const char *elements)
{
  return strstr (elements, "crf") != NULL;
}

/* To inpaint, half of our alpha would be holes: another task than in the other formats. */
static gboolean
suits (const char *elements, const char *format)
{
  if (g_strv_contains (alpha_formats, format))
    return !strstr (elements, "inpaint");
  return !needs_alpha (elements);
}

static void
sweep_formats (const char *elements, Memory memory)
{
  g_autoptr (GstCaps) device_caps = gst_caps_from_string ("x,format=" GST_ENHANCE_CUDA_FORMATS);
  double costs[GST_VIDEO_FORMAT_NV12_10LE40 + 64] = {};

  g_print ("\n  1080p:");
  for (const char *const *format = all_formats; *format; format++) {
    g_autoptr (GstCaps) caps = gst_caps_new_simple ("x", "format", G_TYPE_STRING, *format, NULL);

    if ((memory != MEMORY_DEVICE || gst_caps_can_intersect (caps, device_caps)) &&
        suits (elements, *format))
      costs[gst_video_format_from_string (*format)] =
          cost (elements, (Feed){ video_info (*format, 1920, 1080), memory }, SECONDS);
  }
  for (const char *const *format = all_formats; *format; format++) {
    GstVideoInfo info = video_info (*format, 1920, 1080);

    if (costs[GST_VIDEO_INFO_FORMAT (&info)] > 0)
      print_cost (*format, elements, (Feed){ info, memory }, costs[GST_VIDEO_INFO_FORMAT (&info)],
          costs[gst_video_format_from_string (planar_equal (&info))]);
  }
}

/* Small frames pay mostly for being frames, so each size is held against the one before. */
static void
sweep_sizes (const char *elements, Memory memory)
{
  static const int sizes[][2] = { { 160, 120 }, { 451, 302 }, { 1280, 720 }, { 1367, 768 },
    { 1920, 1080 }, { 3840, 2160 }, { 7680, 4320 } };
  const char *format = needs_alpha (elements) ? "RGBA" : "NV12";
  double before = 0;

  g_print ("\n  %s:", format);
  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autofree char *label = g_strdup_printf ("%dx%d", sizes[i][0], sizes[i][1]);
    Feed feed = { video_info (format, sizes[i][0], sizes[i][1]), memory };

    before = print_cost (label, elements, feed, cost (elements, feed, SECONDS), before);
  }
}

static void
sweep (const char *backend, Memory memory, const char *title)
{
  const char *only = g_getenv ("BENCH_ONLY");

  for (gsize m = 0; m < G_N_ELEMENTS (modes); m++) {
    g_autoptr (GString) elements = g_string_new (modes[m]);

    g_string_replace (elements, "@", backend, 0);
    g_autofree char *heading = g_strconcat (elements->str, ", ", title, NULL);

    if (only && !g_regex_match_simple (only, heading, 0, 0))
      continue;
    g_print ("%s", heading);
    sweep_formats (elements->str, memory);
    sweep_sizes (elements->str, memory);
    g_print ("\n");
  }
}

void
bench_breadth (void)
{
  g_print ("Nanoseconds per sample; (!) is over twice the planar equal, or the size before\n");
  sweep ("cpu", MEMORY_PAGEABLE, "pageable");
  if (have_gpu ()) {
    sweep ("cuda", MEMORY_PAGEABLE, "pageable");
    sweep ("cuda", MEMORY_OFFERED, "our pool");
#ifdef HAVE_GST_CUDA
    sweep ("cuda", MEMORY_DEVICE, "device");
#endif
  }
  g_print ("%d outliers\n", outliers);
}
