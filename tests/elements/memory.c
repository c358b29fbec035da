/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where frames live on their way through CUDA elements, and how often they are copied. */
#include "config.h"

#include "tests/support/rig.h"

#define FRAMES 24

static gboolean
can_use_cuda_memory (const char *stock_element)
{
#ifdef HAVE_GST_CUDA
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (stock_element);

  if (!factory)
    g_test_skip_printf ("needs GStreamer's %s", stock_element);
  return factory != NULL;
#else
  g_test_skip ("needs a build with gstreamer-cuda-1.0");
  return FALSE;
#endif
}

static void
assert_transfers (const Rig *rig, const char *name, guint staged, guint uploaded, guint downloaded)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->harness->element), name);
  g_autoptr (GstStructure) transfers = NULL;
  guint counts[3];

  g_object_get (element, "transfers", &transfers, NULL);
  g_assert_true (gst_structure_get (transfers, "staged", G_TYPE_UINT, &counts[0], "uploaded",
      G_TYPE_UINT, &counts[1], "downloaded", G_TYPE_UINT, &counts[2], NULL));
  g_assert_cmpuint (counts[0], ==, staged);
  g_assert_cmpuint (counts[1], ==, uploaded);
  g_assert_cmpuint (counts[2], ==, downloaded);
}

/* Pushes differing frames as fast as they go, so that a missing wait mixes them up. */
static void
assert_same_under_load (Rig *rig, const char *on_cpu)
{
  g_autoptr (Rig) cpu = rig_new (rig->info, "%s", on_cpu);
  g_autoptr (GPtrArray) scenes = g_ptr_array_new_with_free_func ((GDestroyNotify) image_free);
  GstBuffer *buffers[FRAMES];

  for (int i = 0; i < 5; i++)
    g_ptr_array_add (scenes, image_paint (rig->info, paint_scene, &i));
  for (int i = 0; i < FRAMES; i++)
    buffers[i] = rig_buffer (rig, scenes->pdata[i % 5]);
  for (int i = 0; i < FRAMES; i++)
    g_assert_cmpint (gst_harness_push (rig->harness, buffers[i]), ==, GST_FLOW_OK);
  for (int i = 0; i < FRAMES; i++) {
    g_autoptr (Image) out = rig_pull (rig);
    g_autoptr (Image) expected = rig_process (cpu, scenes->pdata[i % 5]);

    g_assert_cmpint (image_distance (out, expected), ==, 0);
  }

  /* The harness takes any caps, as fakesink, filesink and appsink do. */
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);

  g_assert_false (
      gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:CUDAMemory"));
}

#define ON_DEVICE "capsfilter caps=video/x-raw(memory:CUDAMemory)"

static void
test_four_combinations (void)
{
  for (int i = 0; i < 8 && can_use_cuda_memory ("cudaupload"); i++) {
    gboolean device_in = i & 1, device_out = i & 2, neutral = i & 4;
    const char *settings = neutral ? "strength=0" : "";
    g_autofree char *on_cpu = g_strconcat ("cpuhisteq ", settings, NULL);
    g_autoptr (Rig) rig = rig_new (video_info ("NV12", 1280, 720), "%s autohisteq name=it %s %s",
        device_in ? "cudaupload ! " ON_DEVICE " !" : "", settings,
        device_out ? "! cudadownload ! capsfilter caps=video/x-raw" : "");
    guint moved = neutral && device_in == device_out ? 0 : FRAMES;
    guint uploads = device_in ? 0 : moved;

    assert_same_under_load (rig, on_cpu);
    assert_transfers (rig, "it", uploads, uploads, device_out ? 0 : moved);
  }
}

static void
test_chain (void)
{
  for (int i = 0; i < 2 && can_use_cuda_memory ("queue"); i++) {
    g_autoptr (Rig) rig = rig_new (video_info ("I420", 1920, 1080),
        "cudahisteq name=first mode=global ! %s cudahisteq name=second", i ? "queue !" : "");

    assert_same_under_load (rig, "cpuhisteq mode=global ! cpuhisteq");
    assert_transfers (rig, "first", FRAMES, FRAMES, 0);
    assert_transfers (rig, "second", 0, 0, FRAMES);
  }
}

static void
test_tee_to_a_sink_for_any_caps (void)
{
  g_autoptr (Rig) rig = rig_new (video_info ("NV12", 322, 240),
      "cudahisteq name=it ! tee name=tee ! queue ! cudahisteq ! fakesink async=false tee. ! queue");

  assert_same_under_load (rig, "cpuhisteq");
  assert_transfers (rig, "it", FRAMES, FRAMES, FRAMES);
}

/* Formats and sizes that CUDAMemory lacks go from one element to the next in pinned memory. */
static void
test_chains_never_stage_twice (void)
{
  for (const char *const *format = all_formats; *format; format++)
    for (int height = 45; height <= 46; height++) {
      g_autoptr (Rig) rig = rig_new (
          video_info (*format, 83, height), "cudahisteq mode=global ! cudahisteq name=second");
      g_autoptr (GstElement) second =
          gst_bin_get_by_name (GST_BIN (rig->harness->element), "second");
      g_autoptr (GstPad) pad = gst_element_get_static_pad (second, "sink");
      g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
      gboolean on_device =
          gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:CUDAMemory");

      g_test_message ("%s, height %d", *format, height);
      assert_same_under_load (rig, "cpuhisteq mode=global ! cpuhisteq");
      assert_transfers (rig, "second", 0, on_device ? 0 : FRAMES, FRAMES);
    }
}

/* From 1.24 on, cudaconvert pushes before its stream has finished. */
static void
test_neighbours_with_streams (void)
{
  if (!can_use_cuda_memory ("cudaconvert"))
    return;
  g_autoptr (Rig) rig = rig_new (video_info ("Y444", 1920, 1080),
      "cudaupload ! cudaconvert ! " ON_DEVICE ",format=Y444_16LE ! cudaconvert ! " ON_DEVICE
      ",format=Y444 ! cudahisteq name=it ! cudaconvert ! " ON_DEVICE
      ",format=Y444_16LE ! cudaconvert ! " ON_DEVICE
      ",format=Y444 ! cudadownload ! capsfilter caps=video/x-raw");

  assert_same_under_load (rig, "cpuhisteq");
  assert_transfers (rig, "it", 0, 0, 0);
}

static void
test_offered_pool_needs_no_staging (void)
{
  g_autoptr (Rig) rig = rig_new (video_info ("NV12", 322, 241), "cudahisteq name=it");
  g_autoptr (Rig) cpu = rig_new (rig->info, "cpuhisteq");
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  g_autoptr (Image) in = image_paint (rig->info, paint_scene, NULL);
  g_autoptr (Image) expected = rig_process (cpu, in);
  g_autoptr (GstBufferPool) pool = NULL;
  GstBuffer *buffer;
  guint size, min;

  g_assert_true (gst_pad_peer_query (rig->harness->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, &min, NULL);
  g_assert_cmpuint (min, ==, 4);

  /* As a decoder would have it. */
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_allocator (config, NULL, &(GstAllocationParams){ .align = 63 });
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
  gst_buffer_pool_config_set_video_alignment (config, &(GstVideoAlignment){ 16, 16, 32, 32 });
  g_assert_true (gst_buffer_pool_set_config (pool, config));
  g_assert_true (gst_buffer_pool_set_active (pool, TRUE));
  g_assert_cmpint (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), ==, GST_FLOW_OK);
  image_write (in, buffer);
  gst_harness_push (rig->harness, buffer);
  g_autoptr (Image) out = rig_pull (rig);

  g_assert_cmpint (image_distance (out, expected), ==, 0);
  assert_transfers (rig, "it", 0, 1, 1);
  gst_buffer_pool_set_active (pool, FALSE);
}

static gpointer
context_of (const Rig *rig)
{
  g_autoptr (GstQuery) query = gst_query_new_context ("gst.cuda.context");
  GstContext *context;

  g_assert_true (gst_pad_peer_query (rig->harness->srcpad, query));
  gst_query_parse_context (query, &context);
  return g_value_get_object (
      gst_structure_get_value (gst_context_get_structure (context), "gst.cuda.context"));
}

static void
test_pipelines_share_a_context (void)
{
  if (!can_use_cuda_memory ("queue"))
    return;
  g_autoptr (Rig) one = rig_new (video_info ("NV12", 64, 48), "cudahisteq");
  g_autoptr (Rig) other = rig_new (video_info ("NV12", 64, 48), "autohisteq cuda-device-id=0");

  g_assert_true (context_of (one) == context_of (other));
}

/* A cudaupload on its own creates a context of its own. */
static void
test_frame_from_another_context (void)
{
  if (!can_use_cuda_memory ("cudaupload"))
    return;
  GstVideoInfo info = video_info ("NV12", 322, 240);
  g_autoptr (Rig) uploader = rig_new (info, "cudaupload ! " ON_DEVICE);
  g_autoptr (Rig) rig = rig_new (info, "cudahisteq name=it");
  g_autoptr (Rig) cpu = rig_new (info, "cpuhisteq");
  g_autoptr (Image) in = image_paint (info, paint_scene, NULL);
  g_autoptr (Image) expected = rig_process (cpu, in);

  g_assert_true (context_of (uploader) != context_of (rig));
  rig_push (uploader, in);
  gst_harness_set_src_caps (rig->harness, gst_pad_get_current_caps (uploader->harness->sinkpad));
  gst_harness_push (rig->harness, gst_harness_pull (uploader->harness));
  g_autoptr (Image) out = rig_pull (rig);

  g_assert_cmpint (image_distance (out, expected), ==, 0);
  assert_transfers (rig, "it", 0, 0, 1);
}

static void
test_frames_outlive_the_element (void)
{
  GstVideoInfo info = video_info ("NV12", 64, 48);
  g_autoptr (Image) in = image_paint (info, paint_scene, NULL);
  Rig *rig = rig_new (info, "cudahisteq");
  g_autoptr (GstBuffer) kept = gst_harness_push_and_pull (rig->harness, rig_buffer (rig, in));
  g_autoptr (Image) before = image_from_buffer (&info, kept);

  rig_free (rig);
  g_autoptr (Image) after = image_from_buffer (&info, kept);

  g_assert_cmpint (image_distance (before, after), ==, 0);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_gpu ("/memory/offered-pool", test_offered_pool_needs_no_staging);
  test_add_gpu ("/memory/outlives-element", test_frames_outlive_the_element);
  test_add_gpu ("/memory/four-combinations", test_four_combinations);
  test_add_gpu ("/memory/chain", test_chain);
  test_add_gpu ("/memory/tee", test_tee_to_a_sink_for_any_caps);
  test_add_gpu ("/memory/chain-formats", test_chains_never_stage_twice);
  test_add_gpu ("/memory/streams", test_neighbours_with_streams);
  test_add_gpu ("/memory/shared-context", test_pipelines_share_a_context);
  test_add_gpu ("/memory/other-context", test_frame_from_another_context);
  return test_run ();
}
