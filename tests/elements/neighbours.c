/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every element between awkward neighbours. */
#include "tests/support/rig.h"

#include <string.h>

#define FRAMES 12

typedef void (*FilterTest) (Rig *rig, const Image *image);

/* Every filter takes A420. */
static void
for_each_filter (const char *backend, GstVideoInfo info, FilterTest test)
{
  g_auto (GStrv) filters = list_filters ();
  g_autoptr (Image) image = image_paint (info, paint_scene, NULL);

  for (char **filter = filters; *filter; filter++) {
    g_autoptr (Rig) rig = rig_new (info, "%s%s", backend, *filter);

    g_test_message ("%s", *filter);
    test (rig, image);

    g_autoptr (GstMessage) complaint =
        gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);

    g_assert_null (complaint);
  }
}

static void
assert_all_came_out (Rig *rig, guint frames)
{
  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  g_assert_cmpuint (gst_harness_buffers_received (rig->harness), ==, frames);
}

/* With a limit of two buffers, holding on to inputs would stop the source for good. */
static void
feed_from_pool (Rig *rig, const Image *image, GstBufferPool *pool)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->info);
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, rig->info.size, 2, 2);
  g_assert_true (gst_buffer_pool_set_config (pool, config));
  g_assert_true (gst_buffer_pool_set_active (pool, TRUE));
  for (int i = 0; i < FRAMES; i++) {
    GstBuffer *buffer;

    g_assert_cmpint (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), ==, GST_FLOW_OK);
    image_write (image, buffer);
    g_assert_cmpint (gst_harness_push (rig->harness, buffer), ==, GST_FLOW_OK);
  }
  gst_buffer_pool_set_active (pool, FALSE);
}

static void
two_buffers (Rig *rig, const Image *image)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstBufferPool) own = gst_video_buffer_pool_new ();
  g_autoptr (GstBufferPool) offered = NULL;

  g_assert_true (gst_pad_peer_query (rig->harness->srcpad, query));
  if (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_parse_nth_allocation_pool (query, 0, &offered, NULL, NULL, NULL);
  feed_from_pool (rig, image, own);
  feed_from_pool (rig, image, offered ? offered : own);
  assert_all_came_out (rig, 2 * FRAMES);
}

static void
test_pool_of_two (const char *backend)
{
  for_each_filter (backend, video_info ("A420", 64, 48), two_buffers);
}

/* They are treated as 30 frames a second. */
static void
untimed (Rig *rig, const Image *image)
{
  g_autoptr (Rig) timed = rig_new (
      video_info ("A420", 64, 48), "%s", GST_OBJECT_NAME (gst_element_get_factory (rig->element)));

  for (int i = 0; i < FRAMES; i++) {
    g_autoptr (Image) in = image_copy (image);

    memset (in->samples[0], 0, sizeof (int) * 64 * i);
    g_autoptr (Image) expected = rig_process (timed, in);
    g_autoptr (GstBuffer) buffer = gst_harness_push_and_pull (rig->harness, rig_buffer (rig, in));
    g_autoptr (Image) out = image_from_buffer (&rig->info, buffer);

    g_assert_false (GST_BUFFER_PTS_IS_VALID (buffer));
    g_assert_cmpint (image_distance (out, expected), ==, 0);
  }
}

static void
test_no_timestamps_or_rate (const char *backend)
{
  GstVideoInfo info = video_info ("A420", 64, 48);

  info.fps_n = 0;
  for_each_filter (backend, info, untimed);
}

static void
gaps (Rig *rig, const Image *image)
{
  for (int i = 0; i < FRAMES; i++) {
    rig_push (rig, image);
    gst_harness_push_event (
        rig->harness, gst_event_new_gap (rig->frames++ * GST_SECOND / 30, GST_SECOND / 30));
    g_assert_cmpuint (gst_harness_buffers_received (rig->harness), ==, i + 1);
  }
}

static void
test_gaps (const char *backend)
{
  for_each_filter (backend, video_info ("A420", 64, 48), gaps);
}

static void
keeps_buffers (Rig *rig, const Image *image)
{
  g_autoptr (GstBuffer) kept = gst_harness_push_and_pull (rig->harness, rig_buffer (rig, image));
  g_autoptr (Image) before = image_from_buffer (&rig->info, kept);
  g_autoptr (Image) other = image_new (rig->info);

  for (int i = 0; i < FRAMES; i++)
    image_free (rig_process (rig, other));
  gst_element_set_state (rig->harness->element, GST_STATE_NULL);
  g_autoptr (Image) after = image_from_buffer (&rig->info, kept);

  g_assert_cmpint (image_distance (before, after), ==, 0);
}

static void
test_downstream_keeps_buffers (const char *backend)
{
  for_each_filter (backend, video_info ("A420", 64, 48), keeps_buffers);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/neighbours/pool-of-two", test_pool_of_two);
  test_add_twins ("/neighbours/untimed", test_no_timestamps_or_rate);
  test_add_twins ("/neighbours/gaps", test_gaps);
  test_add_twins ("/neighbours/keeps-buffers", test_downstream_keeps_buffers);
  return test_run ();
}
