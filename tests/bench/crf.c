/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* crf on one core, and the frames that it is timed on. */
#include "tests/bench/bench.h"

#include "cpu/runtime/isa.h"
#include "tests/support/crf-scene.h"

#include <gst/check/gstharness.h>
#include <time.h>

#define POSES 3
#define FRAMES 31

/* The mask has 45 rows and is off by up to a third of one. */
void
person_fill (const GstVideoInfo *info, int number, GstBuffer *buffer)
{
  static Image *poses[POSES];
  Image **pose = &poses[number % POSES];
  Scene scene = { *info, shape_person, .noise = 2, .speed = info->height / 180,
    .coarseness = MAX (info->height / 45, 1), .jitter = info->height / 135.0 };

  if (*pose && !gst_video_info_is_equal (&(*pose)->info, info))
    g_clear_pointer (pose, image_free);
  if (!*pose)
    *pose = scene_frame (&scene, number % POSES);
  image_write (*pose, buffer);
}

static double
thread_seconds (void)
{
  struct timespec time;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &time);
  return (double) time.tv_sec + (double) time.tv_nsec * 1e-9;
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static double
median_seconds (const GstVideoInfo *info, Content content)
{
  GstHarness *harness = gst_harness_new_parse ("cpucrf n-threads=1");
  double seconds[FRAMES];

  gst_harness_set_src_caps (harness, gst_video_info_to_caps (info));
  for (int i = 0; i < FRAMES; i++) {
    GstBuffer *buffer = gst_buffer_new_and_alloc (info->size);

    content_fill (content, info, i, buffer);
    double start = thread_seconds ();

    if (gst_harness_push (harness, buffer) != GST_FLOW_OK)
      fail ("cpucrf refuses a frame");
    gst_buffer_unref (gst_harness_pull (harness));
    seconds[i] = thread_seconds () - start;
  }
  gst_harness_teardown (harness);
  qsort (seconds, FRAMES, sizeof *seconds, compare_doubles);
  return seconds[FRAMES / 2];
}

void
bench_crf (void)
{
  static const struct {
    const char *format, *mask;
    Content content;
  } rows[] = {
    { "A420", "a person", CONTENT_PERSON },
    { "AV12", "a person", CONTENT_PERSON },
    { "RGBA", "a person", CONTENT_PERSON },
    { "A420", "all in doubt", CONTENT_NATURAL },
  };
  EnhanceIsa best = enhance_isa ();

  g_print ("cpucrf, 1080p, one thread, median ms of CPU time per frame\n");
  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++) {
    GstVideoInfo info = video_info (rows[i].format, 1920, 1080);

    g_print ("  %s %-13s", rows[i].format, rows[i].mask);
    for (EnhanceIsa level = ENHANCE_ISA_BASELINE; level <= best; level++) {
      g_setenv ("GST_ENHANCE_CPU", enhance_isa_name (level), TRUE);
      g_print (
          " %s %6.2f", enhance_isa_name (level), 1e3 * median_seconds (&info, rows[i].content));
    }
    g_print ("\n");
  }
}
