/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs one pipeline and times its frames. */
#include "tests/bench/bench.h"

#include <string.h>
#include <time.h>

/* Enough for pools and slots to reach their size. */
#define WARM_FRAMES 12
#define MAX_IN_FLIGHT 1024

struct Run {
  Feed feed;
  GstElement *pipeline;
  GstPad *entry, *exit;
  gboolean gives_video;
  double entered[MAX_IN_FLIGHT];

  GMutex lock; /* guards the rest */
  GArray *delays;
  guint64 next_number;
  int late, lost;
  double first_exit, last_exit, cpu_start;
};

static double
seconds_on (clockid_t clock)
{
  struct timespec time;

  clock_gettime (clock, &time);
  return (double) time.tv_sec + (double) time.tv_nsec * 1e-9;
}

double
now (void)
{
  return seconds_on (CLOCK_MONOTONIC);
}

static GstPadProbeReturn
on_entry (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  ((Run *) data)->entered[GST_BUFFER_OFFSET (probe->data) % MAX_IN_FLIGHT] = now ();
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
on_exit_pad (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Run *run = data;
  GstBuffer *buffer = probe->data;
  double time = now (), delay = time - run->entered[GST_BUFFER_OFFSET (buffer) % MAX_IN_FLIGHT];
  gboolean late = run->feed.live &&
      gst_element_get_current_running_time (GST_PAD_PARENT (pad)) >
          GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer);

  g_mutex_lock (&run->lock);
  g_array_append_val (run->delays, delay);
  run->late += late;
  run->lost += (int) (GST_BUFFER_OFFSET (buffer) - run->next_number);
  run->next_number = GST_BUFFER_OFFSET (buffer) + 1;
  run->last_exit = time;
  g_mutex_unlock (&run->lock);
  return GST_PAD_PROBE_OK;
}

Run *
run_start (Feed feed, const char *elements)
{
  g_autoptr (GError) error = NULL;
  Run *run = g_new0 (Run, 1);
  gboolean gives_video = !strstr (elements, "forward") || strstr (elements, "inverse");
  g_autofree char *text =
      g_strdup_printf ("%s ! %s fakesink name=sink enable-last-sample=false", elements,
          feed.memory == MEMORY_DEVICE && gives_video ? "video/x-raw(memory:CUDAMemory) !" : "");
  GstElement *bin = gst_parse_bin_from_description (text, TRUE, &error);

  if (error)
    fail ("%s: %s", elements, error->message);
  GstElement *source = source_new (feed);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (bin), "sink");

  run->feed = feed;
  run->gives_video = gives_video;
  run->delays = g_array_sized_new (FALSE, FALSE, sizeof (double), 1 << 12);
  run->pipeline = gst_pipeline_new (NULL);
  gst_bin_add_many (GST_BIN (run->pipeline), source, bin, NULL);
  gst_element_link (source, bin);
  run->entry = gst_element_get_static_pad (source, "src");
  run->exit = gst_element_get_static_pad (sink, "sink");
  gst_pad_add_probe (run->entry, GST_PAD_PROBE_TYPE_BUFFER, on_entry, run, NULL);
  gst_pad_add_probe (run->exit, GST_PAD_PROBE_TYPE_BUFFER, on_exit_pad, run, NULL);
  gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
  return run;
}

static void
wait_for_frames (Run *run, guint count)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (run->pipeline);

  for (GstClockTime timeout = 0;; timeout = GST_MSECOND) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (bus, timeout, GST_MESSAGE_ERROR);
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&run->lock);

    if (message)
      fail ("%s", gst_structure_to_string (gst_message_get_structure (message)));
    if (run->delays->len >= count)
      return;
  }
}

void
run_begin_counting (Run *run)
{
  wait_for_frames (run, WARM_FRAMES);
  g_mutex_lock (&run->lock);
  g_array_set_size (run->delays, 0);
  run->late = run->lost = 0;
  run->first_exit = run->last_exit;
  run->cpu_start = seconds_on (CLOCK_PROCESS_CPUTIME_ID);
  g_mutex_unlock (&run->lock);
}

void
run_skip (Run *run, int frames)
{
  /* In small steps, so that the list of delays does not grow. */
  for (int left = frames; left > 0;) {
    wait_for_frames (run, MIN (left, 500));
    g_mutex_lock (&run->lock);
    left -= (int) run->delays->len;
    g_array_set_size (run->delays, 0);
    g_mutex_unlock (&run->lock);
  }
}

static void
assert_caps (const Run *run, GstPad *pad)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  gboolean on_device =
      gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:CUDAMemory");
  GstVideoInfo info;

  if (!gst_video_info_from_caps (&info, caps) ||
      !gst_video_info_is_equal (&info, &run->feed.info) ||
      on_device != (run->feed.memory == MEMORY_DEVICE))
    fail ("%s:%s has unexpected caps: %s", GST_DEBUG_PAD_NAME (pad), gst_caps_to_string (caps));
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

Outcome
run_stop_counting (Run *run)
{
  wait_for_frames (run, 3);
  assert_caps (run, run->entry);
  if (run->gives_video)
    assert_caps (run, run->exit);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&run->lock);
  double cpu_seconds = seconds_on (CLOCK_PROCESS_CPUTIME_ID) - run->cpu_start;
  const double *delays = (const double *) run->delays->data;
  int frames = (int) run->delays->len;

  g_array_sort (run->delays, compare_doubles);
  return (Outcome){ frames, run->lost, run->last_exit - run->first_exit, cpu_seconds,
    delays[frames / 2], delays[frames * 99 / 100], delays[frames - 1], run->late };
}

void
run_free (Run *run)
{
  gst_element_set_state (run->pipeline, GST_STATE_NULL);
  gst_object_unref (run->entry);
  gst_object_unref (run->exit);
  gst_object_unref (run->pipeline);
  g_array_unref (run->delays);
  g_free (run);
}

Outcome
run_for (Feed feed, const char *elements, double seconds)
{
  Run *run = run_start (feed, elements);

  run_begin_counting (run);
  g_usleep ((gulong) (seconds * G_USEC_PER_SEC));
  Outcome outcome = run_stop_counting (run);

  run_free (run);
  return outcome;
}
