/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pipelines on the CPU: instruction sets, threads, and how the threads behave when live. */
#include "tests/bench/bench.h"

#include "cpu/runtime/isa.h"

#define INSTANCES 16

static const char *const elements[] = { "cpuhisteq mode=global", "cpuhisteq",
  "cpuwavelet temporal=0", "cpuwavelet", "cpuwavelet mode=forward" };

static double
milliseconds (Feed feed, const char *element, int threads)
{
  g_autofree char *text = g_strdup_printf ("%s n-threads=%d", element, threads);
  Outcome outcome = run_for (feed, text, 0.5);

  return 1e3 * outcome.seconds / outcome.frames;
}

static void
compare_levels (void)
{
  Feed feed = { video_info ("NV12", 1920, 1080) };
  EnhanceIsa best = enhance_isa ();

  g_print ("NV12 1080p, one thread, ms per frame\n");
  for (gsize i = 0; i < G_N_ELEMENTS (elements); i++) {
    g_print ("  %-26s", elements[i]);
    for (EnhanceIsa level = ENHANCE_ISA_BASELINE; level <= best; level++) {
      g_setenv ("GST_ENHANCE_CPU", enhance_isa_name (level), TRUE);
      g_print (" %s %6.2f", enhance_isa_name (level), milliseconds (feed, elements[i], 1));
    }
    g_print ("\n");
  }
}

static void
compare_threads (void)
{
  Feed feed = { video_info ("NV12", 3840, 2160) };
  int threads = (int) MIN (g_get_num_processors (), 8);

  g_print ("NV12 4K, ms per frame\n");
  for (gsize i = 0; i < G_N_ELEMENTS (elements); i++) {
    double serial = milliseconds (feed, elements[i], 1);
    double parallel = milliseconds (feed, elements[i], threads);

    g_print ("  %-26s serial %6.2f, %d threads %6.2f: %.1f times\n", elements[i], serial, threads,
        parallel, serial / parallel);
  }
}

static double
live_cpu_milliseconds (const char *chain)
{
  Outcome outcome = run_for ((Feed){ video_info ("NV12", 1920, 1080), .live = TRUE }, chain, 2.0);

  return 1e3 * outcome.cpu_seconds / outcome.frames;
}

static double
crowd_rate (const char *chain)
{
  Run *runs[INSTANCES];
  double rate = 0;

  for (int i = 0; i < INSTANCES; i++)
    runs[i] = run_start ((Feed){ video_info ("NV12", 1920, 1080) }, chain);
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < INSTANCES; i++)
      run_begin_counting (runs[i]);
  g_usleep (2UL * G_USEC_PER_SEC);
  for (int i = 0; i < INSTANCES; i++) {
    Outcome outcome = run_stop_counting (runs[i]);

    rate += outcome.frames / outcome.seconds;
  }
  for (int i = 0; i < INSTANCES; i++)
    run_free (runs[i]);
  return rate;
}

void
bench_cpu (void)
{
  compare_levels ();
  compare_threads ();
}

void
bench_sharing (void)
{
  static const char *const automatic = "cpuwavelet ! cpuhisteq";
  static const char *const serial = "cpuwavelet n-threads=1 ! cpuhisteq n-threads=1";

  g_print ("%s, NV12 1080p\n", automatic);
  g_print ("  live at 30, CPU time per frame: %.2f ms", live_cpu_milliseconds (automatic));
  g_print (", and %.2f ms on one thread\n", live_cpu_milliseconds (serial));
  g_print ("  %d instances flat out: %.0f frames/s", INSTANCES, crowd_rate (automatic));
  g_print (", and %.0f on one thread each\n", crowd_rate (serial));
}
