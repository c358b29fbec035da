/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The transform as a stream: groups, timestamps, storage and bad input. */
#include "tests/support/rig.h"

#include <math.h>
#include <string.h>

#define THERE_AND_BACK "%swavelet mode=forward levels=2 frames=4 ! %s ! %swavelet mode=inverse"
#define SMALL video_info ("GRAY8", 8, 4)
#define SMALL_CAPS "video/x-wavelet,version=1,format=GRAY8,width=8,height=4,framerate=30/1,"
#define SMALL_SLICE (sizeof (float) * 8 * 4)
#define FRAME (GST_SECOND / 30)

/* Written by release 0.1.0 through gdppay: three frames of 3x3 I420, db2, in groups of two. Every
 * release must read it, so never write it anew. */
static const char version_1[] =
    "AQABAChOAAAAp///////////AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADBJAABHc3RFdmVu"
    "dFN0cmVhbVN0YXJ0LCBzdHJlYW0taWQ9KHN0cmluZyk3NmFiNGE2MmQ0NjBjNWNmNTY3ZDNmN2QwZmFiZGQ5NTdjOGM3"
    "YTBkOTZjYzc5Y2IyY2U0NTRhYzVmNDNiODAwLCBmbGFncz0oR3N0U3RyZWFtRmxhZ3MpR1NUX1NUUkVBTV9GTEFHX05P"
    "TkUsIGdyb3VwLWlkPSh1aW50KTE7AAEAAQAAAgAAAP8AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
    "AAAAAAAAAAAAAABV0AAAdmlkZW8veC13YXZlbGV0LCBmb3JtYXQ9KHN0cmluZylJNDIwLCB3aWR0aD0oaW50KTMsIGhl"
    "aWdodD0oaW50KTMsIGludGVybGFjZS1tb2RlPShzdHJpbmcpcHJvZ3Jlc3NpdmUsIHBpeGVsLWFzcGVjdC1yYXRpbz0o"
    "ZnJhY3Rpb24pMS8xLCBjaHJvbWEtc2l0ZT0oc3RyaW5nKWpwZWcsIGZyYW1lcmF0ZT0oZnJhY3Rpb24pMjUvMSwgdmVy"
    "c2lvbj0oaW50KTEsIHdhdmVsZXQ9KHN0cmluZylkYjIsIGxldmVscz0oaW50KTEsIGZyYW1lcz0oaW50KTIAAQABAEZO"
    "AAABR///////////AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAFClAABHc3RFdmVudFNlZ21l"
    "bnQsIHNlZ21lbnQ9KEdzdFNlZ21lbnQpInNlZ21lbnQsIGZsYWdzPShHc3RTZWdtZW50RmxhZ3MpR1NUX1NFR01FTlRf"
    "RkxBR19OT05FLCByYXRlPShkb3VibGUpMSwgYXBwbGllZC1yYXRlPShkb3VibGUpMSwgZm9ybWF0PShHc3RGb3JtYXQp"
    "dGltZSwgYmFzZT0oZ3VpbnQ2NCkwLCBvZmZzZXQ9KGd1aW50NjQpMCwgc3RhcnQ9KGd1aW50NjQpMCwgc3RvcD0oZ3Vp"
    "bnQ2NCkxODQ0Njc0NDA3MzcwOTU1MTYxNSwgdGltZT0oZ3VpbnQ2NCkwLCBwb3NpdGlvbj0oZ3VpbnQ2NCkwLCBkdXJh"
    "dGlvbj0oZ3VpbnQ2NCkxODQ0Njc0NDA3MzcwOTU1MTYxNTsiOwABAAEAAAEAAABgAAAAAAAAAAAAAAAAAmJaAAAAAAAA"
    "AAAA//////////8AQAAAAAAAAAAAAAAAAAAAmfwAAFIuFUP+WhtD9HVOwEN8lEBBpDZD7NA8Q9d1TsBBfJRAW3f4wF53"
    "+MAO78U1Z7S1tfRAr0H1QK9BvZtgtrgHWzY6sGND8AS1Py5GYkEAANC1RkWcQzgFtT9LRmJBRHlLNAEAAQAAAQAAAGAA"
    "AAAAAmJaAAAAAAACYloAAAAAAAAAACD//////////yAAAAAAAAJiWgAAAAAAAABGtAAA32uNQt9rjUJGLo42WOTiNN9r"
    "jULfa41C1I2+tUYujjZAjZm1p3zQNXDEHLZxxBw2H/KqNiDymjbr2c61AgCANN9rjUJY5OI0GkkntmRaWqnha41CFrkg"
    "Ngo3nzTzBDU2AQABAAABAAAAYAAAAAAExLQAAAAAAAJiWgAAAAAAAAAAQAAAAAAAAABgAAAAAAAABMS0AAAAAAAAAEJV"
    "AAAQqLRDZr63Q+Z1TsBRfJRABmPFQ1x5yEM6dk7AOHyUQFl3+MBtd/jAnI8KN2qfDbf0QK9B80CvQe8mWLf+NX02BOnb"
    "QykFtT8yRmJBgxc8NxcrA0R3BLU/S0ZiQYUt1DYBAAEAAAEAAABgAAAAAATEtAAAAAAAAAAAAP//////////////////"
    "//8oAP//////////AAAAAAAAUNUAAFxpezaoC5I2Dir2NPmrUzS8eyg2zgHANmlP8bW2pyQ2kEVvNdvIyDXBjQy1wo0M"
    "Nciih7WQ3Jw09myXtfZslzX//xw3/f9TtgAAODYBAIA2//9wNwAAMDUAANw2ll4lKg==";

static void
push_flat (Rig *rig, int level)
{
  g_autoptr (Image) image = image_new (rig->info);

  for (int i = 0; i < rig->info.width * rig->info.height; i++)
    image->samples[0][i] = level;
  rig_push (rig, image);
}

static void
pull_flat (Rig *rig, int level, int number)
{
  g_autoptr (GstBuffer) buffer = gst_harness_pull (rig->harness);
  guint8 sample;

  g_assert_nonnull (buffer);
  gst_buffer_extract (buffer, 0, &sample, 1);
  g_assert_cmpint (sample, ==, level);
  g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, number * FRAME);
  g_assert_cmpuint (GST_BUFFER_DURATION (buffer), ==, FRAME);
  g_assert_false (GST_BUFFER_FLAGS (buffer) & (GST_BUFFER_FLAG_GAP | GST_BUFFER_FLAG_DELTA_UNIT));
}

/* Returns how many buffers wait to be pulled. */
static int
end_stream (Rig *rig)
{
  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  return (int) gst_harness_buffers_in_queue (rig->harness);
}

static void
test_last_group_drains (const char *backend)
{
  for (int count = 0; count <= 9; count++) {
    g_autoptr (Rig) rig = rig_new (
        SMALL, THERE_AND_BACK, backend, count % 2 ? "gdppay ! gdpdepay" : "identity", backend);

    for (int i = 0; i < count; i++)
      push_flat (rig, 10 * i);
    g_assert_cmpint (end_stream (rig), ==, count);
    for (int i = 0; i < count; i++)
      pull_flat (rig, 10 * i, i);
  }
}

static void
test_caps_and_flags (const char *backend)
{
  g_autoptr (Rig) rig =
      rig_new (SMALL, "%swavelet mode=forward wavelet=db2 levels=2 frames=4", backend);
  g_autoptr (GstCaps) expected = gst_caps_from_string (SMALL_CAPS "wavelet=db2,levels=2,frames=4");

  for (int i = 0; i < 6; i++)
    push_flat (rig, i);
  g_assert_cmpint (end_stream (rig), ==, 8);

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);

  g_assert_true (gst_caps_is_subset (caps, expected));
  for (int i = 0; i < 8; i++) {
    g_autoptr (GstBuffer) slice = gst_harness_pull (rig->harness);

    g_assert_cmpuint (gst_buffer_get_size (slice), ==, SMALL_SLICE);
    g_assert_cmpuint (GST_BUFFER_PTS (slice), ==, MIN (i, 5) * FRAME);
    g_assert_cmpint (GST_BUFFER_FLAG_IS_SET (slice, GST_BUFFER_FLAG_GAP), ==, i >= 6);
    g_assert_cmpint (GST_BUFFER_FLAG_IS_SET (slice, GST_BUFFER_FLAG_DELTA_UNIT), ==, i % 4 > 0);
  }
}

static void
test_latency (const char *backend)
{
  for (int frames = 1; frames <= 8; frames += 7) {
    g_autoptr (Rig) rig = rig_new (SMALL, "%swavelet mode=forward frames=%d", backend, frames);

    push_flat (rig, 0);
    g_assert_cmpuint (gst_harness_query_latency (rig->harness), ==, (frames - 1) * FRAME);
  }
}

static void
test_flush_forgets_the_group (const char *backend)
{
  g_autoptr (Rig) rig = rig_new (SMALL, THERE_AND_BACK, backend, "identity", backend);

  for (int i = 0; i < 3; i++)
    push_flat (rig, 200);
  rig_flush (rig);
  push_flat (rig, 7);
  g_assert_cmpint (end_stream (rig), ==, 1);
  pull_flat (rig, 7, 0);
}

static void
test_changes_lose_no_frame (const char *backend)
{
  g_autoptr (Rig) rig = rig_new (SMALL, THERE_AND_BACK, backend, "identity", backend);

  for (int i = 0; i < 14; i++) {
    if (i == 2)
      rig_set_info (rig, video_info ("GRAY8", 5, 9));
    if (i == 5)
      gst_util_set_object_arg (G_OBJECT (rig->element), "wavelet", "haar");
    if (i == 7 || i == 10)
      g_object_set (rig->element, "frames", i == 7 ? 1 : 8, NULL);
    push_flat (rig, 10 * i);
  }
  g_assert_cmpint (end_stream (rig), ==, 14);
  for (int i = 0; i < 14; i++)
    pull_flat (rig, 10 * i, i);
}

static GstPadProbeReturn
lose_slices (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  guint64 number = GST_BUFFER_PTS (info->data) / FRAME;

  return number == 0 || number == 10 || number == 17 ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

static void
test_lost_slices_spoil_only_their_group (const char *backend)
{
  g_autoptr (Rig) rig = rig_new (SMALL, THERE_AND_BACK, backend, "identity", backend);

  gst_pad_add_probe (
      rig->element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, lose_slices, NULL, NULL);
  for (int i = 0; i < 20; i++)
    push_flat (rig, 10 * i);
  g_assert_cmpint (end_stream (rig), ==, 8);
  for (int i = 4; i < 16; i += i == 7 ? 5 : 1)
    pull_flat (rig, 10 * i, i);

  g_autofree char *warning = pop_complaint (rig->bus, GST_MESSAGE_WARNING);
  g_autofree char *error = pop_complaint (rig->bus, GST_MESSAGE_ERROR);

  assert_contains (warning, "only 3 of its 4 slices");
  assert_contains (error, "ends after 3 of a group's 4 slices");
}

static void
test_version_1_opens (const char *backend)
{
  g_autofree char *description = g_strdup_printf ("gdpdepay ! %swavelet mode=inverse", backend);
  GstHarness *harness = gst_harness_new_parse (description);
  GstVideoInfo info = video_info ("I420", 3, 3);
  gsize size;
  guchar *stream = g_base64_decode (version_1, &size);

  gst_harness_set_src_caps_str (harness, "application/x-gdp");
  g_assert_cmpint (
      gst_harness_push (harness, gst_buffer_new_wrapped (stream, size)), ==, GST_FLOW_OK);
  gst_harness_push_event (harness, gst_event_new_eos ());
  g_assert_cmpint (gst_harness_buffers_in_queue (harness), ==, 3);
  for (int t = 0; t < 3; t++) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (harness);
    g_autoptr (Image) image = image_from_buffer (&info, buffer);

    g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, t * GST_SECOND / 25);
    for (int k = 0; k < 3; k++)
      for (int y = 0; y < image->height[k]; y++)
        for (int x = 0; x < image->width[k]; x++)
          g_assert_cmpint (*image_at (image, k, x, y), ==, 20 + 50 * t + 30 * k + 10 * y + x * x);
  }
  gst_harness_teardown (harness);
}

/* Starts a wavelet element whose first caps are @caps. */
static Rig *
rig_for_caps (const char *backend, const char *properties, const char *caps)
{
  Rig *rig = g_new0 (Rig, 1);
  g_autofree char *description = g_strdup_printf ("%swavelet %s", backend, properties);

  rig->bus = gst_bus_new ();
  rig->harness = gst_harness_new_parse (description);
  gst_element_set_bus (rig->harness->element, rig->bus);
  gst_harness_set_src_caps_str (rig->harness, caps);
  return rig;
}

static void
assert_refused (const char *backend, const char *properties, const char *caps, const char *reason)
{
  g_autoptr (Rig) rig = rig_for_caps (backend, properties, caps);

  gst_harness_push (rig->harness, gst_buffer_new_wrapped (g_malloc0 (100), 100));
  g_autofree char *error = pop_complaint (rig->bus, GST_MESSAGE_ERROR);

  assert_contains (error, reason);
  g_assert_cmpint (gst_harness_buffers_received (rig->harness), ==, 0);
}

static void
test_refusals (const char *backend)
{
  const char *small = "video/x-raw,format=GRAY8,width=8,height=4,framerate=30/1";
  const char *huge = "video/x-raw,format=Y444_16LE,width=16384,height=16384,framerate=30/1";
  const char *inverse = "mode=inverse";

  assert_refused (backend, "mode=forward frames=12", small, "frames=8 or frames=16, or levels=2");
  assert_refused (backend, "mode=subbands frames=3", small, "frames=1 or frames=8");
  assert_refused (backend, "mode=forward frames=1024", huge, "half of the memory: use frames=");
  assert_refused (backend, "mode=forward",
      "video/x-raw,format=RGBA,width=16384,height=16384,framerate=30/1", "4 GiB");
  assert_refused (backend, inverse, SMALL_CAPS "wavelet=db9,levels=1,frames=1", "haar, db2");
  assert_refused (backend, inverse, SMALL_CAPS "levels=1,frames=1", "haar, db2");
  assert_refused (backend, inverse, SMALL_CAPS "wavelet=db2,levels=9,frames=1", "levels from 1");
  assert_refused (backend, inverse, SMALL_CAPS "wavelet=db2,levels=1,frames=-2", "frames from 1");
  assert_refused (backend, inverse, SMALL_CAPS "wavelet=db2,levels=2,frames=2", "does not suit");
  assert_refused (backend, inverse, SMALL_CAPS "wavelet=db2,levels=1,frames=1", "100 bytes");
  assert_refused (backend, inverse, SMALL_CAPS "wavelet=db2,levels=1,frames=2", "100 bytes");
}

/* At an odd address, as after a depayloader. */
static void
test_wild_coefficients (const char *backend)
{
  static const struct {
    float coefficient;
    int sample;
  } cases[] = { { NAN, 0 }, { -1e30f, 0 }, { 1e30f, 255 }, { 200, 100 }, { -INFINITY, 0 } };
  g_autoptr (Rig) rig =
      rig_for_caps (backend, "mode=inverse", SMALL_CAPS "wavelet=haar,levels=1,frames=1");

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    guint8 *bytes = g_malloc0 (SMALL_SLICE + 1), expected[8 * 4];

    for (int j = 0; j < 8; j++)
      memcpy (bytes + 1 + sizeof (float) * (j / 4 * 8 + j % 4), &cases[i].coefficient, 4);
    memset (expected, cases[i].sample, sizeof expected);

    g_autoptr (GstBuffer) picture = gst_harness_push_and_pull (rig->harness,
        gst_buffer_new_wrapped_full (0, bytes, SMALL_SLICE + 1, 1, SMALL_SLICE, bytes, g_free));

    g_assert_cmpint (gst_buffer_memcmp (picture, 0, expected, sizeof expected), ==, 0);
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/dwt/last-group-drains", test_last_group_drains);
  test_add_twins ("/dwt/caps-and-flags", test_caps_and_flags);
  test_add_twins ("/dwt/latency", test_latency);
  test_add_twins ("/dwt/flush", test_flush_forgets_the_group);
  test_add_twins ("/dwt/changes", test_changes_lose_no_frame);
  test_add_twins ("/dwt/lost-slices", test_lost_slices_spoil_only_their_group);
  test_add_twins ("/dwt/version-1", test_version_1_opens);
  test_add_twins ("/dwt/refusals", test_refusals);
  test_add_twins ("/dwt/wild-coefficients", test_wild_coefficients);
  return test_run ();
}
