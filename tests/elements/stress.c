/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every element under random state changes, seeks, caps changes and relinking, while another
 * thread sets its properties. Each frame that was not flushed must come out once, in order.
 *
 * GStreamer's leak tracer is on. --seed repeats the actions, and -m thorough runs ten times as
 * long. */
#include "tests/support/rig.h"

#include <string.h>

#define CYCLES 1000
#define TIMEOUT (60 * G_TIME_SPAN_SECOND)

/* The source is the test's own: GStreamer's complain when a flush meets their negotiation. */
typedef struct {
  const char *filter;
  GstElement *pipeline, *element;
  GstPad *source, *src;
  int stop_meddling; /* atomic */
  guint32 meddler_seed;

  /* The source task's, while it runs. */
  GRand *random;
  GstVideoInfo info;
  GstBufferPool *pool;
  gboolean needs_segment;

  GMutex lock; /* guards the rest */
  GCond changed;
  gboolean wants_caps, wants_end;
  /* Frames are numbered as they enter; all before @left are out or flushed. */
  guint64 entered, left;
  guint64 delivered, relinks, ends;
} Stress;

static void
drop_pool (Stress *stress)
{
  if (stress->pool)
    gst_buffer_pool_set_active (stress->pool, FALSE);
  gst_clear_object (&stress->pool);
}

/* Half of the time, frames then come from the pool that the element offers. */
static void
send_random_caps (Stress *stress)
{
  GRand *random = stress->random;
  const char *format;

  do
    format = all_formats[g_rand_int_range (random, 0, g_strv_length ((GStrv) all_formats))];
  while (!filter_takes (stress->filter, format));
  stress->info =
      video_info (format, g_rand_int_range (random, 1, 70), g_rand_int_range (random, 1, 40));

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&stress->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  drop_pool (stress);
  gst_pad_push_event (stress->source, gst_event_new_caps (caps));
  if (g_rand_boolean (random) && gst_pad_peer_query (stress->source, query) &&
      gst_query_get_n_allocation_pools (query) > 0) {
    gst_query_parse_nth_allocation_pool (query, 0, &stress->pool, NULL, NULL, NULL);
    g_assert_true (gst_buffer_pool_set_active (stress->pool, TRUE));
  }
}

static GstBuffer *
random_frame (Stress *stress, guint64 number)
{
  g_autoptr (Image) image = image_random (stress->info, stress->random);
  GstBuffer *buffer = stress->pool ? NULL : image_to_buffer (image, (int) (number % 3));

  if (stress->pool) {
    g_assert_cmpint (gst_buffer_pool_acquire_buffer (stress->pool, &buffer, NULL), ==, GST_FLOW_OK);
    image_write (image, buffer);
  }
  GST_BUFFER_PTS (buffer) = number * GST_SECOND / 30;
  GST_BUFFER_OFFSET (buffer) = number;
  return buffer;
}

static void
feed (gpointer data)
{
  Stress *stress = data;
  gboolean starting = !gst_pad_has_current_caps (stress->source);
  GstSegment segment;

  g_mutex_lock (&stress->lock);
  gboolean wants_caps = stress->wants_caps, wants_end = stress->wants_end;
  guint64 number = wants_end ? 0 : stress->entered++;

  stress->wants_caps = stress->wants_end = FALSE;
  g_mutex_unlock (&stress->lock);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  if (starting)
    gst_pad_push_event (stress->source, gst_event_new_stream_start ("stress"));
  if (starting || wants_caps)
    send_random_caps (stress);
  if (starting || stress->needs_segment)
    gst_pad_push_event (stress->source, gst_event_new_segment (&segment));
  stress->needs_segment = FALSE;

  GstFlowReturn flow =
      wants_end ? GST_FLOW_FLUSHING : gst_pad_push (stress->source, random_frame (stress, number));

  if (wants_end)
    gst_pad_push_event (stress->source, gst_event_new_eos ());
  if (flow != GST_FLOW_OK) {
    /* A sink that is shutting down may answer with either. */
    if (flow != GST_FLOW_EOS)
      g_assert_cmpstr (gst_flow_get_name (flow), ==, "flushing");
    gst_pad_pause_task (stress->source);
  }
}

static void
ask_source (Stress *stress, gboolean *wish)
{
  g_mutex_lock (&stress->lock);
  *wish = TRUE;
  g_mutex_unlock (&stress->lock);
}

/* What a source does for a flushing seek. */
static void
flush (Stress *stress)
{
  gst_pad_push_event (stress->source, gst_event_new_flush_start ());
  gst_pad_pause_task (stress->source);
  gst_pad_push_event (stress->source, gst_event_new_flush_stop (TRUE));
  stress->needs_segment = TRUE;
  gst_pad_start_task (stress->source, feed, stress, NULL);
}

static GstPadProbeReturn
check_output (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Stress *stress = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&stress->lock);

  if (probe->type & GST_PAD_PROBE_TYPE_BUFFER) {
    g_assert_cmpuint (GST_BUFFER_OFFSET (probe->data), ==, stress->left);
    stress->left++;
    stress->delivered++;
  } else if (GST_EVENT_TYPE (probe->data) == GST_EVENT_FLUSH_STOP) {
    stress->left = stress->entered;
  } else if (GST_EVENT_TYPE (probe->data) == GST_EVENT_EOS) {
    g_assert_cmpuint (stress->left, ==, stress->entered);
    stress->ends++;
  }
  g_cond_signal (&stress->changed);
  return GST_PAD_PROBE_OK;
}

static GstBusSyncReply
refuse_complaints (GstBus *bus, GstMessage *message, gpointer unused)
{
  if (GST_MESSAGE_TYPE (message) & (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))
    g_error ("%s", gst_structure_to_string (gst_message_get_structure (message)));
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static void
wait_for (Stress *stress, const guint64 *counter, guint64 count)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&stress->lock);

  while (*counter < count)
    g_assert_true (
        g_cond_wait_until (&stress->changed, &stress->lock, g_get_monotonic_time () + TIMEOUT));
}

static void
wait_for_frames (Stress *stress, int frames)
{
  g_mutex_lock (&stress->lock);
  guint64 count = stress->delivered + frames;
  g_mutex_unlock (&stress->lock);

  wait_for (stress, &stress->delivered, count);
}

static void
set_state (Stress *stress, GstState state)
{
  gst_element_set_state (stress->pipeline, state);
  if (state <= GST_STATE_READY) {
    gst_pad_set_active (stress->source, FALSE);
    gst_pad_stop_task (stress->source);
    stress->left = stress->entered;
  } else if (!gst_pad_is_active (stress->source)) {
    gst_pad_set_active (stress->source, TRUE);
    gst_pad_start_task (stress->source, feed, stress, NULL);
  }
  g_assert_cmpint (gst_element_get_state (stress->pipeline, NULL, NULL, TIMEOUT * GST_USECOND), ==,
      GST_STATE_CHANGE_SUCCESS);
}

static GstPadProbeReturn
relink (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Stress *stress = data;
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  g_assert_true (gst_pad_unlink (pad, peer));
  g_assert_cmpint (gst_pad_link_full (pad, peer, GST_PAD_LINK_CHECK_NOTHING), ==, GST_PAD_LINK_OK);
  g_mutex_lock (&stress->lock);
  stress->relinks++;
  g_cond_signal (&stress->changed);
  g_mutex_unlock (&stress->lock);
  return GST_PAD_PROBE_REMOVE;
}

static void
act (Stress *stress, GRand *random)
{
  guint64 relinks = stress->relinks, ends = stress->ends;

  switch (g_rand_int_range (random, 0, 8)) {
    case 0:
      set_state (stress, g_rand_int_range (random, GST_STATE_NULL, GST_STATE_PLAYING));
      break;
    case 1:
      set_state (stress, GST_STATE_PAUSED);
      /* fall through */
    case 2:
      flush (stress);
      break;
    case 3:
      gst_pad_add_probe (
          stress->src, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, relink, stress, NULL);
      wait_for (stress, &stress->relinks, relinks + 1);
      break;
    case 4:
      ask_source (stress, &stress->wants_end);
      wait_for (stress, &stress->ends, ends + 1);
      gst_pad_pause_task (stress->source);
      set_state (stress, GST_STATE_READY);
      break;
    default:
      ask_source (stress, &stress->wants_caps);
      wait_for_frames (stress, 1);
  }
  set_state (stress, GST_STATE_PLAYING);
  wait_for_frames (stress, g_rand_int_range (random, 0, 3));
}

static double
pick (GRand *random, double min, double initial, double max)
{
  double choices[] = { min, initial, max, g_rand_double_range (random, min, max) };

  return choices[g_rand_int_range (random, 0, G_N_ELEMENTS (choices))];
}

static void
set_at_random (Stress *stress, GParamSpec *spec, GRand *random)
{
  gboolean wavelet = strcmp (stress->filter, "wavelet") == 0;

  /* Groups hold frames back and add some, and the inverse takes no video. */
  if (wavelet && strcmp (spec->name, "frames") == 0)
    return;
  if (G_IS_PARAM_SPEC_BOOLEAN (spec)) {
    g_object_set (stress->element, spec->name, g_rand_boolean (random), NULL);
  } else if (G_IS_PARAM_SPEC_DOUBLE (spec)) {
    GParamSpecDouble *range = G_PARAM_SPEC_DOUBLE (spec);

    g_object_set (stress->element, spec->name,
        pick (random, range->minimum, range->default_value, range->maximum), NULL);
  } else if (G_IS_PARAM_SPEC_INT (spec)) {
    GParamSpecInt *range = G_PARAM_SPEC_INT (spec);
    int most = strcmp (spec->name, "n-threads") == 0 ? 2 : MIN (range->maximum, 16);

    g_object_set (stress->element, spec->name,
        (int) pick (random, range->minimum, range->default_value, most), NULL);
  } else if (G_IS_PARAM_SPEC_ENUM (spec)) {
    GEnumClass *values = G_PARAM_SPEC_ENUM (spec)->enum_class;
    GEnumValue *value = &values->values[g_rand_int_range (random, 0, (int) values->n_values)];

    if (strcmp (value->value_nick, "inverse") != 0)
      g_object_set (stress->element, spec->name, value->value, NULL);
  }
}

static gpointer
meddle (gpointer data)
{
  Stress *stress = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (stress->meddler_seed);
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (stress->element), &count);

  while (!g_atomic_int_get (&stress->stop_meddling)) {
    GParamSpec *spec = specs[g_rand_int_range (random, 0, (int) count)];

    if (spec->flags & GST_PARAM_MUTABLE_PLAYING)
      set_at_random (stress, spec, random);
    g_usleep (500);
  }
  return NULL;
}

static void
test_cycles (const char *backend, const char *filter)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (g_test_rand_int ());
  g_autofree char *text = g_strdup_printf ("%s%s name=it ! fakesink", backend, filter);
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (gst_parse_launch (text, NULL));
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), "it");
  g_autoptr (GstPad) source = gst_object_ref_sink (gst_pad_new ("source", GST_PAD_SRC));
  g_autoptr (GstPad) sink = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstPad) src = gst_element_get_static_pad (element, "src");
  g_autoptr (GRand) source_random = g_rand_new_with_seed (g_rand_int (random));
  Stress stress = { filter, pipeline, element, source, src, .meddler_seed = g_rand_int (random),
    .random = source_random };

  gst_bus_set_sync_handler (GST_ELEMENT_BUS (pipeline), refuse_complaints, NULL, NULL);
  gst_pad_link_full (source, sink, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_add_probe (src, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
      check_output, &stress, NULL);
  set_state (&stress, GST_STATE_PLAYING);

  GThread *meddler = g_thread_new ("meddler", meddle, &stress);

  for (int cycle = 0; cycle < (g_test_thorough () ? 10 * CYCLES : CYCLES); cycle++)
    act (&stress, random);
  g_atomic_int_set (&stress.stop_meddling, TRUE);
  g_thread_join (meddler);
  set_state (&stress, GST_STATE_NULL);
  drop_pool (&stress);
  g_assert_cmpuint (stress.delivered, >, CYCLES);
}

int
main (int argc, char **argv)
{
  /* GStreamer leaks the tracer's own factory, and AddressSanitizer looks for leaks anyway. */
#ifndef __SANITIZE_ADDRESS__
  g_setenv ("GST_TRACERS", "leaks", TRUE);
#endif
  test_init (&argc, &argv);
  test_add_filters ("/stress", test_cycles);

  int status = test_run ();

  /* The tracer warns here of whatever is still alive, and warnings are fatal. */
  gst_deinit ();
  return status;
}
