/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What every element promises as a GStreamer element, tried on histeq. */
#include "tests/support/rig.h"

#include <gst/controller/controller.h>
#include <string.h>

#define FRAME (GST_SECOND / 30)

static Rig *
small_rig (const char *backend, const char *settings)
{
  return rig_new (video_info ("NV12", 64, 48), "%shisteq %s", backend, settings);
}

static Image *
scene (const Rig *rig, int number)
{
  return image_paint (rig->info, paint_scene, &number);
}

static GstFlowReturn
push_scene (Rig *rig)
{
  g_autoptr (Image) image = scene (rig, rig->frames);

  return gst_harness_push (rig->harness, rig_buffer (rig, image));
}

/* Writes a letter for all that passes, and is slow, so that frames pile up behind it. */
static GstPadProbeReturn
take_minutes (GstPad *pad, GstPadProbeInfo *probe, gpointer minutes)
{
  if (probe->type & GST_PAD_PROBE_TYPE_BUFFER) {
    g_usleep (2000);
    g_string_append_c (minutes, 'b');
  } else if (probe->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM) {
    g_string_append_printf (minutes, " %s ", GST_EVENT_TYPE_NAME (probe->data));
  } else if (GST_QUERY_TYPE (probe->data) == GST_QUERY_DRAIN &&
      probe->type & GST_PAD_PROBE_TYPE_PUSH) {
    g_string_append (minutes, " drain ");
  }
  return GST_PAD_PROBE_OK;
}

static void
push_scenes (Rig *rig, int count)
{
  for (int i = 0; i < count; i++)
    g_assert_cmpint (push_scene (rig), ==, GST_FLOW_OK);
}

static void
test_order (const char *backend)
{
  g_autoptr (GString) minutes = g_string_new (NULL);
  g_autoptr (Rig) rig = small_rig (backend, "");
  g_autoptr (GstQuery) drain = gst_query_new_drain ();

  gst_pad_add_probe (rig->harness->sinkpad,
      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, take_minutes,
      minutes, NULL);
  push_scenes (rig, 3);
  gst_harness_push_event (rig->harness, gst_event_new_tag (gst_tag_list_new_empty ()));
  push_scenes (rig, 2);
  gst_pad_peer_query (rig->harness->srcpad, drain);
  push_scenes (rig, 6);
  rig_set_info (rig, video_info ("I420", 33, 17));
  push_scenes (rig, 2);
  g_object_set (rig->element, "strength", 0.0, NULL);
  push_scenes (rig, 1);
  gst_harness_push_event (rig->harness, gst_event_new_gap (14 * FRAME, FRAME));
  g_object_set (rig->element, "strength", 1.0, "tiles-x", 2, NULL);
  push_scenes (rig, 3);
  gst_harness_push_event (rig->harness, gst_event_new_eos ());

  g_assert_cmpstr (minutes->str, ==, "bbb tag bb drain bbbbbb caps  segment bbb gap bbb eos ");
  for (int i = 0; i < rig->frames; i++) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (rig->harness);

    g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, i * FRAME);
  }
}

/* Also shows that a frame needs no later one to come out. */
static void
test_metadata (const char *backend)
{
  static const GstBufferFlags flags = GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_MARKER |
      GST_BUFFER_FLAG_GAP | (GstBufferFlags) GST_VIDEO_BUFFER_FLAG_TFF;
  g_autoptr (Rig) rig = small_rig (backend, "");
  g_autoptr (Image) image = scene (rig, 0);
  g_autoptr (GstCaps) reference = gst_caps_new_empty_simple ("timestamp/x-ntp");
  GstBuffer *in = rig_buffer (rig, image);

  GST_BUFFER_FLAG_SET (in, flags);
  GST_BUFFER_PTS (in) = 5;
  GST_BUFFER_DTS (in) = 4;
  GST_BUFFER_OFFSET (in) = 77;
  gst_buffer_add_video_region_of_interest_meta (in, "face", 1, 2, 3, 4);
  gst_buffer_add_reference_timestamp_meta (in, reference, 123, 1);
  g_autoptr (GstBuffer) out = gst_harness_push_and_pull (rig->harness, in);

  g_assert_cmphex (GST_BUFFER_FLAGS (out) & ~GST_BUFFER_FLAG_TAG_MEMORY, ==, flags);
  g_assert_cmpuint (GST_BUFFER_PTS (out), ==, 5);
  g_assert_cmpuint (GST_BUFFER_DTS (out), ==, 4);
  g_assert_cmpuint (GST_BUFFER_DURATION (out), ==, FRAME);
  g_assert_cmpuint (GST_BUFFER_OFFSET (out), ==, 77);
  g_assert_cmpuint (gst_buffer_get_video_region_of_interest_meta_id (out, 0)->h, ==, 4);
  g_assert_cmpuint (gst_buffer_get_reference_timestamp_meta (out, reference)->timestamp, ==, 123);

  g_autoptr (GstBuffer) next = gst_harness_push_and_pull (rig->harness, rig_buffer (rig, image));

  g_assert_false (GST_BUFFER_IS_DISCONT (next));
}

static gpointer
push_until_refused (gpointer rig)
{
  GstFlowReturn flow;

  while ((flow = push_scene (rig)) == GST_FLOW_OK)
    continue;
  return GINT_TO_POINTER (flow);
}

static GstPadProbeReturn
block_and_tell (GstPad *pad, GstPadProbeInfo *probe, gpointer told)
{
  g_async_queue_push (told, pad);
  return GST_PAD_PROBE_OK;
}

static void
test_flush_while_blocked (const char *backend)
{
  g_autoptr (GAsyncQueue) told = g_async_queue_new ();
  g_autoptr (Rig) rig = small_rig (backend, "");
  gulong probe = gst_pad_add_probe (rig->harness->sinkpad,
      GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, block_and_tell, told, NULL);
  GThread *source = g_thread_new ("source", push_until_refused, rig);

  g_async_queue_pop (told);
  gst_harness_push_event (rig->harness, gst_event_new_flush_start ());
  g_assert_cmpint (GPOINTER_TO_INT (g_thread_join (source)), ==, GST_FLOW_FLUSHING);
  gst_pad_remove_probe (rig->harness->sinkpad, probe);
  rig_flush (rig);

  push_scenes (rig, 2);
  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  g_assert_cmpuint (gst_harness_buffers_received (rig->harness), ==, 2);
}

static GstPadProbeReturn
refuse (GstPad *pad, GstPadProbeInfo *probe, gpointer flow)
{
  gst_buffer_unref (probe->data);
  GST_PAD_PROBE_INFO_FLOW_RETURN (probe) = GPOINTER_TO_INT (flow);
  return GST_PAD_PROBE_HANDLED;
}

static void
test_flow_reaches_upstream (const char *backend)
{
  static const GstFlowReturn flows[] = { GST_FLOW_EOS, GST_FLOW_NOT_LINKED, GST_FLOW_ERROR };
  g_autoptr (Rig) rig = small_rig (backend, "");

  for (gsize i = 0; i < G_N_ELEMENTS (flows); i++) {
    gulong probe = gst_pad_add_probe (
        rig->harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, refuse, GINT_TO_POINTER (flows[i]), NULL);

    g_assert_cmpint (GPOINTER_TO_INT (push_until_refused (rig)), ==, flows[i]);
    g_assert_cmpint (rig->frames, <=, 5);
    rig_flush (rig);
    gst_pad_remove_probe (rig->harness->sinkpad, probe);
  }
  push_scenes (rig, 6);
}

/* No later frame carries the refusal upstream, so the element must speak up. */
static void
test_last_frame_refused (void)
{
  g_autoptr (Rig) rig = small_rig ("cuda", "");

  gst_pad_add_probe (rig->harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, refuse,
      GINT_TO_POINTER (GST_FLOW_NOT_NEGOTIATED), NULL);
  push_scenes (rig, 1);
  gst_harness_push_event (rig->harness, gst_event_new_eos ());
  g_autofree char *error = pop_complaint (rig->bus, GST_MESSAGE_ERROR);

  assert_contains (error, "stream error");
}

/* An application can give the output thread a priority or a pool of its own. */
static void
test_stream_status (void)
{
  g_autoptr (Rig) rig = small_rig ("cuda", "");
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_STREAM_STATUS);
  GstStreamStatusType type;
  GstElement *owner;

  g_assert_nonnull (message);
  gst_message_parse_stream_status (message, &type, &owner);
  g_assert_cmpint (type, ==, GST_STREAM_STATUS_TYPE_CREATE);
  g_assert_true (owner == rig->element && GST_MESSAGE_SRC (message) == owner->srcpads->data);
}

static void
test_flush_from_downstream (const char *backend)
{
  g_autoptr (Rig) rig = small_rig (backend, "");

  push_scenes (rig, 1);
  image_free (rig_pull (rig));
  gst_harness_push_upstream_event (rig->harness, gst_event_new_flush_start ());
  gst_harness_push_upstream_event (rig->harness, gst_event_new_flush_stop (TRUE));
  rig_flush (rig);
  push_scenes (rig, 1);
  image_free (rig_pull (rig));
}

static GstPadProbeReturn
answer_latency (GstPad *pad, GstPadProbeInfo *probe, gpointer unused)
{
  if (GST_QUERY_TYPE (probe->data) != GST_QUERY_LATENCY)
    return GST_PAD_PROBE_OK;
  gst_query_set_latency (probe->data, TRUE, 10, 20);
  return GST_PAD_PROBE_HANDLED;
}

static void
test_latency (const char *backend)
{
  gboolean cuda = strcmp (backend, "cuda") == 0, live;
  g_autoptr (Rig) rig = small_rig (backend, cuda ? "frames-in-flight=3" : "");
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime min, max;

  gst_pad_add_probe (
      rig->harness->srcpad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, answer_latency, NULL, NULL);
  g_assert_true (gst_pad_peer_query (rig->harness->sinkpad, query));
  gst_query_parse_latency (query, &live, &min, &max);
  g_assert_true (live);
  g_assert_cmpuint (min, ==, 10);
  g_assert_cmpuint (max, ==, 20 + (cuda ? 3 * FRAME : 0));
}

static void
test_qos (const char *backend)
{
  g_autoptr (Rig) rig = small_rig (backend, "");
  guint64 processed, dropped;

  push_scenes (rig, 2);
  gst_harness_push_upstream_event (
      rig->harness, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1.5, FRAME / 4, FRAME * 2));
  push_scenes (rig, 3);
  for (int i = 0; i < 4; i++) {
    g_autoptr (GstBuffer) buffer = gst_harness_pull (rig->harness);

    g_assert_cmpuint (GST_BUFFER_PTS (buffer), ==, (i < 2 ? i : i + 1) * FRAME);
    g_assert_cmpint (GST_BUFFER_IS_DISCONT (buffer), ==, i == 2);
  }
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_QOS);

  gst_message_parse_qos_stats (message, NULL, &processed, &dropped);
  g_assert_cmpuint (processed, ==, 2);
  g_assert_cmpuint (dropped, ==, 1);
}

static void
test_controller (const char *backend)
{
  g_autoptr (Rig) rig = small_rig (backend, "");
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  g_autoptr (Image) in = scene (rig, 0);

  for (int frame = 0; frame < 6; frame++)
    gst_timed_value_control_source_set (
        GST_TIMED_VALUE_CONTROL_SOURCE (source), frame * FRAME, frame % 2);
  gst_object_add_control_binding (GST_OBJECT (rig->element),
      gst_direct_control_binding_new_absolute (GST_OBJECT (rig->element), "strength", source));
  for (int frame = 0; frame < 6; frame++)
    rig_push (rig, in);
  for (int frame = 0; frame < 6; frame++) {
    g_autoptr (Image) out = rig_pull (rig);

    g_assert_cmpint (image_distance (in, out) > 0, ==, frame % 2);
  }
}

static void
test_tiles_change_while_playing (const char *backend)
{
  g_autoptr (Rig) rig = small_rig (backend, "");
  g_autoptr (Rig) fresh = small_rig (backend, "tiles-x=13 tiles-y=2");
  g_autoptr (Image) in = scene (rig, 0);
  g_autoptr (Image) expected = rig_process (fresh, in);

  image_free (rig_process (rig, in));
  g_object_set (rig->element, "tiles-x", 13, "tiles-y", 2, NULL);
  g_autoptr (Image) out = rig_process (rig, in);

  g_assert_cmpint (image_distance (out, expected), ==, 0);
}

static void
test_passthrough (const char *backend)
{
  g_autoptr (Rig) rig = small_rig (backend, "strength=0");
  g_autoptr (Image) image = scene (rig, 0);
  g_autoptr (GstBuffer) plain = rig_buffer (rig, image);
  g_autoptr (GstBuffer) same = gst_harness_push_and_pull (rig->harness, gst_buffer_ref (plain));

  g_assert_true (same == plain);

  /* This downstream knows nothing of GstVideoMeta, so it must not get the padded buffer. */
  rig->padding = 12;
  g_autoptr (GstBuffer) copy = gst_harness_push_and_pull (rig->harness, rig_buffer (rig, image));
  g_autoptr (Image) out = image_from_buffer (&rig->info, copy);

  g_assert_cmpuint (gst_buffer_get_size (copy), ==, rig->info.size);
  g_assert_cmpint (image_distance (out, image), ==, 0);
}

typedef struct {
  const char *format;
  int width, height;
  gsize size, offsets[GST_VIDEO_MAX_PLANES];
  int strides[GST_VIDEO_MAX_PLANES];
} Layout;

static GstBuffer *
buffer_with_layout (const Layout *layout, const GstVideoInfo *info)
{
  GstBuffer *buffer = gst_buffer_new_and_alloc (layout->size);

  gst_buffer_memset (buffer, 0, GUARD_BYTE, layout->size);
  if (layout->format)
    gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE,
        gst_video_format_from_string (layout->format), layout->width, layout->height,
        GST_VIDEO_INFO_N_PLANES (info), (gsize *) layout->offsets, (int *) layout->strides);
  return buffer;
}

/* As decoders and cameras lay frames out. The input is also held, and must not be written. */
static void
test_layouts (const char *backend)
{
  static const Layout layouts[] = {
    { "NV12", 1920, 1080, 2048 * 1632UL, { 0, 2048 * 1088UL }, { 2048, 2048 } },
    { "GRAY8", 1280, 40, 1282 * 40UL, { 0 }, { 1282 } },
    { "I420", 32, 8, 384, { 128, 64, 0 }, { 32, 16, 16 } },
    { "BGR", 20, 10, 600, { 540 }, { -60 } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (layouts); i++) {
    GstVideoInfo info = video_info (layouts[i].format, layouts[i].width, layouts[i].height);
    g_autoptr (Rig) rig = rig_new (info, "%shisteq smoothing=0", backend);
    g_autoptr (Image) image = scene (rig, 0);
    g_autoptr (Image) expected = rig_process (rig, image);
    g_autoptr (GstBuffer) in = buffer_with_layout (&layouts[i], &info);

    image_write (image, in);
    gst_harness_push (rig->harness, gst_buffer_ref (in));
    g_autoptr (Image) out = rig_pull (rig);
    g_autoptr (Image) afterwards = image_from_buffer (&info, in);

    g_assert_cmpint (image_distance (out, expected), ==, 0);
    g_assert_cmpint (image_distance (afterwards, image), ==, 0);
  }
}

static void
test_bad_buffers (const char *backend)
{
  static const Layout lies[] = {
    { NULL, .size = 4607 },
    { "NV12", 64, 48, 4608, { 0, 3073 }, { 64, 64 } },
    { "NV12", 64, 48, 4608, { 0, 3072 }, { 128, 64 } },
    { "NV12", 64, 48, 4608, { 0, 3072 }, { 64, -640 } },
    { "NV12", 64, 48, 4608, { 0, 3072 }, { 0, 64 } },
    { "NV12", 64, 48, 4608, { 0, 999999 }, { 64, 64 } },
    { "NV12", 32, 48, 4608, { 0, 3072 }, { 64, 64 } },
    { "NV16", 64, 48, 4608, { 0, 3072 }, { 64, 64 } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (lies); i++) {
    g_autoptr (Rig) rig = small_rig (backend, "");

    push_scenes (rig, 2);
    g_assert_cmpint (gst_harness_push (rig->harness, buffer_with_layout (&lies[i], &rig->info)), ==,
        GST_FLOW_ERROR);
    g_autofree char *error = pop_complaint (rig->bus, GST_MESSAGE_ERROR);

    assert_contains (error, "does not hold the frame");
    if (g_strcmp0 (lies[i].format, "NV16") == 0)
      assert_contains (error, "say NV12 of 64x48, and its GstVideoMeta says NV16 of 64x48");
    g_assert_cmpuint (gst_harness_buffers_received (rig->harness), ==, 2);
  }
}

static void
test_size_limit (const char *backend)
{
  g_autoptr (Rig) rig = rig_new (video_info ("GRAY8", 16384, 2), "%shisteq", backend);
  GstVideoInfo too_wide = video_info ("GRAY8", 16385, 2);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&too_wide);

  push_scenes (rig, 1);
  image_free (rig_pull (rig));
  g_assert_false (gst_pad_peer_query_accept_caps (rig->harness->srcpad, caps));
}

#define CAMERA_FRAMES 12

typedef struct {
  const char *backend;
  int number;
  Image *results[CAMERA_FRAMES];
} Camera;

static gpointer
run_camera (gpointer data)
{
  Camera *camera = data;
  g_autoptr (Rig) rig = rig_new (video_info ("I420", 160 + 2 * camera->number, 90),
      "%shisteq clip-limit=%d tiles-x=%d", camera->backend, camera->number, 2 + camera->number);

  push_scenes (rig, CAMERA_FRAMES);
  for (int i = 0; i < CAMERA_FRAMES; i++)
    camera->results[i] = rig_pull (rig);
  return NULL;
}

static void
test_instances_are_independent (const char *backend)
{
  Camera cameras[4];
  GThread *threads[4];

  for (int n = 0; n < 4; n++) {
    cameras[n] = (Camera){ backend, n };
    threads[n] = g_thread_new ("camera", run_camera, &cameras[n]);
  }
  for (int n = 0; n < 4; n++)
    g_thread_join (threads[n]);
  for (int n = 0; n < 4; n++) {
    Camera solo = { "cpu", n };

    run_camera (&solo);
    for (int i = 0; i < CAMERA_FRAMES; i++) {
      g_assert_cmpint (image_distance (solo.results[i], cameras[n].results[i]), ==, 0);
      image_free (solo.results[i]);
      image_free (cameras[n].results[i]);
    }
  }
}

static void
test_query_after_stop (const char *backend)
{
  g_autoptr (Rig) rig = small_rig (backend, "");
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  push_scenes (rig, 1);
  gst_element_set_state (rig->element, GST_STATE_READY);
  g_assert_false (gst_pad_query (rig->element->sinkpads->data, query));
}

static void
test_saved_preset (void)
{
  g_autoptr (GstElement) saved = gst_element_factory_make ("cpuhisteq", NULL);
  g_autoptr (GstElement) loaded = gst_element_factory_make ("cpuhisteq", NULL);
  g_autofree char *roi = NULL;
  double clip_limit;
  int threads;

  g_object_set (saved, "clip-limit", 2.1, "n-threads", 3, NULL);
  g_assert_true (gst_preset_save_preset (GST_PRESET (saved), "whole"));
  g_object_set (saved, "roi", "1,2,3,4", NULL);
  g_assert_true (gst_preset_save_preset (GST_PRESET (saved), "part"));

  g_assert_true (gst_preset_load_preset (GST_PRESET (loaded), "part"));
  g_object_get (loaded, "clip-limit", &clip_limit, "roi", &roi, "n-threads", &threads, NULL);
  g_assert_cmpfloat (clip_limit, ==, 2.1);
  g_assert_cmpstr (roi, ==, "1,2,3,4");
  g_assert_cmpint (threads, ==, 0);
  g_clear_pointer (&roi, g_free);
  g_assert_true (gst_preset_load_preset (GST_PRESET (loaded), "whole"));
  g_object_get (loaded, "roi", &roi, NULL);
  g_assert_cmpstr (roi, ==, "");
}

static void
test_cuda_names_cause_and_twin (void)
{
  g_autoptr (GstElement) element = gst_element_factory_make ("cudawavelet", NULL);
  g_autoptr (GstBus) bus = gst_bus_new ();

  gst_element_set_bus (element, bus);
  g_object_set (element, "cuda-device-id", 99, NULL);
  g_assert_cmpint (gst_element_set_state (element, GST_STATE_PAUSED), ==, GST_STATE_CHANGE_FAILURE);
  gst_element_set_state (element, GST_STATE_NULL);
  g_autofree char *error = pop_complaint (bus, GST_MESSAGE_ERROR);

  gst_bus_set_flushing (bus, TRUE);
  assert_contains (error, "cpuwavelet");
  if (have_gpu ())
    assert_contains (error, "no GPU with cuda-device-id=99");
  else
    g_assert_true (g_regex_match_simple ("driver|without CUDA|no CUDA-capable", error, 0, 0));
}

static void
assert_backend (const char *settings, const char *expected)
{
  g_autoptr (Rig) rig = small_rig ("auto", settings);
  g_auto (GValue) value = G_VALUE_INIT;

  push_scenes (rig, 1);
  image_free (rig_pull (rig));
  g_object_get_property (G_OBJECT (rig->element), "backend", &value);
  g_autofree char *name = gst_value_serialize (&value);

  g_assert_cmpstr (name, ==, expected);
}

static void
test_auto_says_its_backend (void)
{
  assert_backend ("", have_gpu () ? "cuda" : "cpu");
  assert_backend ("cuda-device-id=99", "cpu");
}

int
main (int argc, char **argv)
{
  /* Where saved presets go. */
  g_autofree char *data_home = g_dir_make_tmp (NULL, NULL);

  g_setenv ("XDG_DATA_HOME", data_home, TRUE);
  test_init (&argc, &argv);
  test_add_twins ("/element/order", test_order);
  test_add_twins ("/element/metadata", test_metadata);
  test_add_twins ("/element/flush-while-blocked", test_flush_while_blocked);
  test_add_twins ("/element/flow", test_flow_reaches_upstream);
  test_add_twins ("/element/flush-from-downstream", test_flush_from_downstream);
  test_add_gpu ("/element/last-frame-refused/cuda", test_last_frame_refused);
  test_add_gpu ("/element/stream-status/cuda", test_stream_status);
  test_add_twins ("/element/latency", test_latency);
  test_add_twins ("/element/qos", test_qos);
  test_add_twins ("/element/controller", test_controller);
  test_add_twins ("/element/tiles-change", test_tiles_change_while_playing);
  test_add_twins ("/element/passthrough", test_passthrough);
  test_add_twins ("/element/layouts", test_layouts);
  test_add_twins ("/element/bad-buffers", test_bad_buffers);
  test_add_twins ("/element/size-limit", test_size_limit);
  test_add_twins ("/element/instances", test_instances_are_independent);
  test_add_twins ("/element/query-after-stop", test_query_after_stop);
  g_test_add_func ("/element/cuda-error", test_cuda_names_cause_and_twin);
  g_test_add_func ("/element/saved-preset", test_saved_preset);
  g_test_add_func ("/element/auto", test_auto_says_its_backend);
  int status = test_run ();

  g_spawn_sync (NULL, (char *[]){ "rm", "-r", data_home, NULL }, NULL, G_SPAWN_SEARCH_PATH, NULL,
      NULL, NULL, NULL, NULL, NULL);
  return status;
}
