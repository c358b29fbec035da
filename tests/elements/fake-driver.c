/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Falling back, and its messages, over a fake driver. No kernel runs: these are no GPU tests. */
#include "config.h"

#include "tests/support/fake-driver.h"
#include "tests/support/rig.h"

#ifdef HAVE_CUDA
#include <cuda.h>
#endif

#define FILTER "wavelet name=it sigma=10"
/* Only moves frames, as a decoder or an encoder would. */
#define MOVER "cudahisteq strength=0"
#define ON_DEVICE "video/x-raw(memory:CUDAMemory)"

static GstVideoInfo
small (void)
{
  return video_info ("NV12", 64, 48);
}

static void
assert_same_as_on_cpu (Rig *rig)
{
  g_autoptr (Rig) cpu = rig_new (rig->info, "cpu" FILTER);
  g_autoptr (Image) in = image_paint (rig->info, paint_scene, NULL);

  for (int frame = 0; frame < 3; frame++) {
    g_autoptr (Image) out = rig_process (rig, in);
    g_autoptr (Image) expected = rig_process (cpu, in);

    g_assert_cmpint (image_distance (out, in), >, 0);
    g_assert_cmpint (image_distance (out, expected), ==, 0);
    if (frame == 1)
      gst_harness_push_upstream_event (rig->harness, gst_event_new_reconfigure ());
  }
}

/* Returns whether the started element still offers CUDAMemory. */
static gboolean
start (const char *name, GstMessageType type, char **complaint)
{
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make (name, NULL));
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstCaps) on_device = gst_caps_from_string (ON_DEVICE);
  g_autoptr (GstBus) bus = gst_bus_new ();

  gst_element_set_bus (element, bus);
  g_assert_cmpint (gst_element_set_state (element, GST_STATE_PAUSED), ==,
      type == GST_MESSAGE_ERROR ? GST_STATE_CHANGE_FAILURE : GST_STATE_CHANGE_SUCCESS);

  g_autoptr (GstCaps) offered = gst_pad_query_caps (pad, on_device);

  gst_element_set_state (element, GST_STATE_NULL);
  gst_element_set_bus (element, NULL);
  *complaint = pop_complaint (bus, type);
  gst_bus_set_flushing (bus, TRUE);
  return !gst_caps_is_empty (offered);
}

/* A decoder asks for caps as soon as it starts, so the choice must be made by then. */
static void
assert_refused_at_start (const char *cause)
{
  g_autofree char *error = NULL, *warning = NULL;

  start ("cudahisteq", GST_MESSAGE_ERROR, &error);
  assert_contains (error, cause);
  g_assert_false (start ("autohisteq", GST_MESSAGE_WARNING, &warning));
  assert_contains (warning, cause);

  g_autoptr (Rig) rig = rig_new (small (), "auto" FILTER);

  assert_same_as_on_cpu (rig);
}

#ifndef HAVE_CUDA

static void
test_built_without_cuda (void)
{
  assert_refused_at_start ("built without CUDA");
}

#else

static const FakeDriver sound = { CUDA_VERSION, 120 };

static void
test_old_card (void)
{
  fake_driver = sound;
  fake_driver.capability = 52;
  assert_refused_at_start ("compute capability 5.2, and this build needs");
}

static void
test_old_driver (void)
{
  g_autofree char *cause = g_strdup_printf ("is for CUDA 11.4, and this build needs %d.%d",
      CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);

  fake_driver = sound;
  fake_driver.version = 11040;
  fake_driver.load_result = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  assert_refused_at_start (cause);
}

static void
test_kernels_do_not_load (void)
{
  fake_driver = sound;
  fake_driver.load_result = CUDA_ERROR_INVALID_IMAGE;
  assert_refused_at_start ("a fake error (cuModuleLoadData)");
}

/* The denoiser's kernels load when the caps are already agreed. */
static void
test_late_failure (gconstpointer description)
{
  fake_driver = sound;
  fake_driver.too_large = "predict";

  g_autoptr (Rig) rig = rig_new (small (), "%s", (const char *) description);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->harness->element), "it");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "src");
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autofree char *warning = pop_complaint (rig->bus, GST_MESSAGE_WARNING);

  g_assert_false (
      gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:CUDAMemory"));
  assert_same_as_on_cpu (rig);
  assert_contains (warning, "runs on the CPU: out of memory");
}

#endif

int
main (int argc, char **argv)
{
  /* Not test_init(): the element that it keeps would keep the kernels loaded. */
  g_test_init (&argc, &argv, NULL);
  gst_init (&argc, &argv);
#ifndef HAVE_CUDA
  g_test_add_func ("/fake-driver/built-without-cuda", test_built_without_cuda);
#else
  g_test_add_func ("/fake-driver/old-card", test_old_card);
  g_test_add_func ("/fake-driver/old-driver", test_old_driver);
  g_test_add_func ("/fake-driver/kernels-do-not-load", test_kernels_do_not_load);
  g_test_add_data_func ("/fake-driver/late-failure/alone", "auto" FILTER, test_late_failure);
#ifdef HAVE_GST_CUDA
  g_test_add_data_func ("/fake-driver/late-failure/behind-cuda-memory",
      MOVER " ! capsfilter caps=" ON_DEVICE " ! "
            "auto" FILTER,
      test_late_failure);
  g_test_add_data_func (
      "/fake-driver/late-failure/before-cuda-memory", "auto" FILTER " ! " MOVER, test_late_failure);
#endif
#endif
  return g_test_run ();
}
