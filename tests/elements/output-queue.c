/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The queue of frames in queue, with a slow stand-in for the GPU. */
#include "gst/base/output-queue.h"

static GstPad *pad;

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
  GstEnhanceOutputQueue *queue = gst_enhance_output_queue_new (pad, deliver, &sink);

  for (int number = 1; number <= 500; number++) {
    int room = number % 5;

    gst_enhance_output_queue_wait (queue, room);
    g_assert_cmpint (g_atomic_int_get (&sink.delivered), >=, number - 1 - room);
    g_assert_cmpint (
        gst_enhance_output_queue_push (queue, GINT_TO_POINTER (number)), ==, GST_FLOW_OK);
  }
  gst_enhance_output_queue_free (queue);
  g_assert_cmpint (sink.delivered, ==, 500);
}

static void
test_error_outlives_later_frames (void)
{
  Sink sink = { .refused_frame = 6, .refusal = GST_FLOW_ERROR };
  GstEnhanceOutputQueue *queue = gst_enhance_output_queue_new (pad, deliver, &sink);
  gboolean returned = FALSE;

  for (int number = 1; number <= 9; number++)
    returned |= gst_enhance_output_queue_push (queue, GINT_TO_POINTER (number)) == GST_FLOW_ERROR;
  g_assert_cmpint (
      gst_enhance_output_queue_settle (queue), ==, returned ? GST_FLOW_OK : GST_FLOW_ERROR);
  g_assert_cmpint (gst_enhance_output_queue_push (queue, GINT_TO_POINTER (10)), ==, GST_FLOW_OK);
  gst_enhance_output_queue_free (queue);
}

static void
test_recovers_when_relinked (void)
{
  static const GstFlowReturn expected[] = { GST_FLOW_OK, GST_FLOW_NOT_LINKED, GST_FLOW_OK };
  Sink sink = { .refused_frame = 1, .refusal = GST_FLOW_NOT_LINKED };
  GstEnhanceOutputQueue *queue = gst_enhance_output_queue_new (pad, deliver, &sink);

  for (int i = 0; i < 3; i++) {
    g_assert_cmpint (
        gst_enhance_output_queue_push (queue, GINT_TO_POINTER (i + 1)), ==, expected[i]);
    gst_enhance_output_queue_wait (queue, 0);
  }
  gst_enhance_output_queue_free (queue);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (&argc, &argv);
  pad = gst_pad_new ("src", GST_PAD_SRC);
  g_test_add_func ("/output-queue/order-and-depth", test_order_and_depth);
  g_test_add_func ("/output-queue/error", test_error_outlives_later_frames);
  g_test_add_func ("/output-queue/relink", test_recovers_when_relinked);
  return g_test_run ();
}
