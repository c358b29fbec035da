/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The queue of frames in flight, with a slow stand-in for the GPU. */
#include "gst/gstenhanceflight.h"

typedef struct {
  int delivered; /* atomic */
  int refused_frame;
  GstFlowReturn refusal;
} Sink;

static GstFlowReturn
deliver (gpointer frame, gpointer data)
{
  Sink *sink = data;
  int number = GPOINTER_TO_INT (frame);

  g_usleep (number % 7 * 50UL);
  g_assert_cmpint (g_atomic_int_add (&sink->delivered, 1) + 1, ==, number);
  return number == sink->refused_frame ? sink->refusal : GST_FLOW_OK;
}

static void
test_order_and_depth (void)
{
  Sink sink = {};
  GstEnhanceFlight *flight = gst_enhance_flight_new ("test", deliver, &sink);

  for (int number = 1; number <= 500; number++) {
    int room = number % 5;

    gst_enhance_flight_wait (flight, room);
    g_assert_cmpint (g_atomic_int_get (&sink.delivered), >=, number - 1 - room);
    g_assert_cmpint (gst_enhance_flight_push (flight, GINT_TO_POINTER (number)), ==, GST_FLOW_OK);
  }
  gst_enhance_flight_free (flight);
  g_assert_cmpint (sink.delivered, ==, 500);
}

static void
test_error_outlives_later_frames (void)
{
  Sink sink = { .refused_frame = 6, .refusal = GST_FLOW_ERROR };
  GstEnhanceFlight *flight = gst_enhance_flight_new ("test", deliver, &sink);
  gboolean returned = FALSE;

  for (int number = 1; number <= 9; number++)
    returned |= gst_enhance_flight_push (flight, GINT_TO_POINTER (number)) == GST_FLOW_ERROR;
  g_assert_cmpint (gst_enhance_flight_settle (flight), ==, returned ? GST_FLOW_OK : GST_FLOW_ERROR);
  g_assert_cmpint (gst_enhance_flight_push (flight, GINT_TO_POINTER (10)), ==, GST_FLOW_OK);
  gst_enhance_flight_free (flight);
}

static void
test_recovers_when_relinked (void)
{
  static const GstFlowReturn expected[] = { GST_FLOW_OK, GST_FLOW_NOT_LINKED, GST_FLOW_OK };
  Sink sink = { .refused_frame = 1, .refusal = GST_FLOW_NOT_LINKED };
  GstEnhanceFlight *flight = gst_enhance_flight_new ("test", deliver, &sink);

  for (int i = 0; i < 3; i++) {
    g_assert_cmpint (gst_enhance_flight_push (flight, GINT_TO_POINTER (i + 1)), ==, expected[i]);
    gst_enhance_flight_wait (flight, 0);
  }
  gst_enhance_flight_free (flight);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (&argc, &argv);
  g_test_add_func ("/flight/order-and-depth", test_order_and_depth);
  g_test_add_func ("/flight/error", test_error_outlives_later_frames);
  g_test_add_func ("/flight/relink", test_recovers_when_relinked);
  return g_test_run ();
}
