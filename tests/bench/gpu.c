/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pipelines on a GPU: overlap beside the link's limit, latency, and many cameras. */
#include "tests/bench/bench.h"

#define CHAIN "cudawavelet ! cudahisteq"
/* Without the caps, it would pass system memory through. */
#define STOCK_PAIR \
  "cudaupload ! video/x-raw(memory:CUDAMemory) ! queue ! cudadownload ! video/x-raw"
#define CAMERAS 128

static double
print_rate (Feed feed, const char *elements, double limit)
{
  static const char *const memories[] = { "pageable", "our pool", "device" };
  Outcome outcome = run_for (feed, elements, 1.0);
  double rate = outcome.frames / outcome.seconds;

  g_print ("  %-9s %-33s %6.0f frames/s, %3.0f%% of the link, %3.0f%% of a core\n",
      memories[feed.memory],
      g_str_equal (elements, STOCK_PAIR) ? "cudaupload ! queue ! cudadownload" : elements, rate,
      100 * rate / limit, 100 * outcome.cpu_seconds / outcome.seconds);
  return rate;
}

void
bench_overlap (void)
{
  g_autoptr (GstElementFactory) stock = gst_element_factory_find ("cudaupload");

  for (int scale = 1; scale <= 2; scale++) {
    GstVideoInfo info = video_info ("NV12", 1920 * scale, 1080 * scale);
    Feed offered = { info, MEMORY_OFFERED }, pageable = { info, MEMORY_PAGEABLE };
    double limit = 1 / link_seconds (info.size);

    g_print ("NV12 %dx%d, system memory at both ends; the link carries %.0f frames/s both ways\n",
        info.width, info.height, limit);
    double overlapped = print_rate (offered, "cudahisteq", limit);
    double serial = print_rate (offered, "cudahisteq frames-in-flight=1", limit);
    double staged = print_rate (pageable, "cudahisteq", limit);

    print_rate (offered, CHAIN, limit);
    print_rate (pageable, CHAIN, limit);
    g_print ("  overlap gains %.2f times\n", overlapped / serial);
    if (stock)
      g_print ("  from pageable buffers, cudahisteq is %.2f times as fast as the stock pair\n",
          staged / print_rate (pageable, STOCK_PAIR, limit));
    else
      g_print ("  the stock pair was not timed: GStreamer has no cudaupload here\n");
  }
}

void
bench_live (void)
{
  for (Memory memory = MEMORY_PAGEABLE; memory <= MEMORY_OFFERED; memory++) {
    Feed feed = { video_info ("NV12", 3840, 2160), memory, TRUE };

    feed.info.fps_n = 60;
    Outcome outcome = run_for (feed, CHAIN, 5.0);

    g_print (
        "live 4K NV12 at 60, %s, %s: median %.2f ms, 99th percentile %.2f ms, %.1f%% of a core\n",
        memory == MEMORY_PAGEABLE ? "pageable" : "our pool", CHAIN, outcome.median * 1e3,
        outcome.p99 * 1e3, 100 * outcome.cpu_seconds / outcome.seconds);
  }
}

void
bench_cameras (void)
{
  const char *length = g_getenv ("BENCH_SECONDS");
  int seconds = length ? (int) g_ascii_strtoll (length, NULL, 10) : 60;
  Feed feed = { video_info ("NV12", 1920, 1080), MEMORY_PAGEABLE, TRUE };
  Outcome total = {};
  Run *runs[CAMERAS];

  g_print ("%d live 1080p30 cameras, pageable, %s\n", CAMERAS, CHAIN);
  for (int i = 0; i < CAMERAS; i++) {
    runs[i] = run_start (feed, CHAIN);
    g_usleep (G_USEC_PER_SEC / 30 + G_USEC_PER_SEC / 30 / CAMERAS);
  }
  g_usleep (2UL * G_USEC_PER_SEC);
  for (int i = 0; i < CAMERAS; i++)
    run_begin_counting (runs[i]);
  for (int part = 0; part <= 3; part++) {
    g_usleep (part ? (gulong) seconds * G_USEC_PER_SEC / 3 : 0);
    g_print ("  after %2d s:", seconds * part / 3);
    print_memory (TRUE);
  }
  for (int i = 0; i < CAMERAS; i++) {
    Outcome one = run_stop_counting (runs[i]);

    total = (Outcome){ total.frames + one.frames, total.lost + one.lost, one.seconds,
      one.cpu_seconds, total.median + one.median / CAMERAS, .worst = MAX (total.worst, one.worst),
      total.late + one.late };
  }
  g_print ("  %d frames, %d late, %d lost; median %.2f ms, worst %.2f ms; %.1f cores\n",
      total.frames, total.late, total.lost, total.median * 1e3, total.worst * 1e3,
      total.cpu_seconds / total.seconds);
  for (int i = 0; i < CAMERAS; i++)
    run_free (runs[i]);
}
