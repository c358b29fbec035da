/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/support/rig.h"

const char *const isa_names[] = { "baseline", "avx2", "avx512", NULL };

/* Stays started, so that the tests do not each create a CUDA context. */
static GstElement *gpu_keeper;
/* GLib would free only the data of the tests that it runs. */
static GSList *twins;

void
test_init (int *argc, char ***argv)
{
  g_test_init (argc, argv, NULL);
  gst_init (argc, argv);
  gpu_keeper = gst_element_factory_make ("cudahisteq", NULL);
  g_assert_nonnull (gpu_keeper);
  if (gst_element_set_state (gpu_keeper, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE) {
    gst_element_set_state (gpu_keeper, GST_STATE_NULL);
    gst_clear_object (&gpu_keeper);
  }
}

int
test_run (void)
{
  int status = g_test_run ();

  if (gpu_keeper)
    gst_element_set_state (gpu_keeper, GST_STATE_NULL);
  gst_clear_object (&gpu_keeper);
  g_slist_free_full (twins, g_free);
  return status;
}

gboolean
have_gpu (void)
{
  return gpu_keeper != NULL;
}

static void
skip_without_gpu (void)
{
  g_test_skip ("needs an NVIDIA GPU, and a build with CUDA");
}

void
test_add_gpu (const char *path, GTestFunc test)
{
  g_test_add_func (path, have_gpu () ? test : skip_without_gpu);
}

typedef struct {
  const char *backend;
  TwinTest twin_test;
  SubjectTest subject_test;
  const char *filter; /* or else every format */
} Twin;

static void
run_twin (gconstpointer data)
{
  const Twin *twin = data;

  if (!g_str_equal (twin->backend, "cpu") && !have_gpu ())
    skip_without_gpu ();
  else if (twin->twin_test)
    twin->twin_test (twin->backend);
  else if (twin->filter)
    twin->subject_test (twin->backend, twin->filter);
  else
    for (const char *const *format = all_formats; *format; format++) {
      g_test_message ("%s", *format);
      twin->subject_test (twin->backend, *format);
    }
}

static void
add_twins (const char *path, const char *beside_cuda, Twin twin)
{
  for (int i = 0; i < 2; i++) {
    twin.backend = i ? "cuda" : beside_cuda;
    g_autofree char *name = g_strconcat (path, "/", twin.backend, NULL);

    twins = g_slist_prepend (twins, g_memdup2 (&twin, sizeof twin));
    g_test_add_data_func (name, twins->data, run_twin);
  }
}

void
test_add_twins (const char *path, TwinTest test)
{
  add_twins (path, "cpu", (Twin){ .twin_test = test });
}

void
test_add_formats (const char *path, SubjectTest test)
{
  add_twins (path, "cpu", (Twin){ .subject_test = test });
}

static void
add_filters (const char *path, const char *beside_cuda, SubjectTest test)
{
  g_auto (GStrv) filters = list_filters ();

  g_assert_nonnull (filters[0]);
  for (char **filter = filters; *filter; filter++) {
    g_autofree char *name = g_strconcat (path, "/", *filter, NULL);

    add_twins (
        name, beside_cuda, (Twin){ .subject_test = test, .filter = g_intern_string (*filter) });
  }
}

void
test_add_filters (const char *path, SubjectTest test)
{
  add_filters (path, "cpu", test);
}

void
test_add_gpu_filters (const char *path, SubjectTest test)
{
  add_filters (path, "auto", test);
}

GStrv
list_filters (void)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  GList *features = gst_registry_get_feature_list_by_plugin (gst_registry_get (), "enhance");

  features = g_list_sort (features, gst_plugin_feature_rank_compare_func);
  for (GList *link = features; link; link = link->next)
    if (g_str_has_prefix (GST_OBJECT_NAME (link->data), "cpu"))
      g_strv_builder_add (names, GST_OBJECT_NAME (link->data) + 3);
  gst_plugin_feature_list_free (features);
  return g_strv_builder_end (names);
}

gboolean
filter_takes (const char *filter, const char *format)
{
  g_autofree char *name = g_strconcat ("cpu", filter, NULL);
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);
  g_autoptr (GstCaps) caps =
      gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, format, NULL);

  return gst_element_factory_can_sink_any_caps (factory, caps);
}

static GstElement *
first_of_bin (GstElement *bin)
{
  g_autoptr (GstPad) ghost = gst_element_get_static_pad (bin, "sink");
  g_autoptr (GstPad) pad = gst_ghost_pad_get_target (GST_GHOST_PAD (ghost));

  return GST_PAD_PARENT (pad);
}

Rig *
rig_new (GstVideoInfo info, const char *description, ...)
{
  g_autoptr (GError) error = NULL;
  Rig *rig = g_new0 (Rig, 1);
  va_list arguments;

  va_start (arguments, description);
  g_autofree char *text = g_strdup_vprintf (description, arguments);
  va_end (arguments);

  g_autoptr (GstElement) bin = gst_parse_bin_from_description (text, TRUE, &error);

  g_assert_no_error (error);
  gst_object_ref_sink (bin);
  rig->bus = gst_bus_new ();
  gst_element_set_bus (bin, rig->bus);
  rig->element = first_of_bin (bin);
  rig->harness = gst_harness_new_with_element (bin, "sink", "src");
  rig_set_info (rig, info);
  return rig;
}

void
rig_free (Rig *rig)
{
  gst_bus_set_flushing (rig->bus, TRUE);
  gst_harness_teardown (rig->harness);
  gst_object_unref (rig->bus);
  g_free (rig);
}

void
rig_set_info (Rig *rig, GstVideoInfo info)
{
  rig->info = info;
  gst_harness_set_src_caps (rig->harness, gst_video_info_to_caps (&info));
}

GstBuffer *
rig_buffer (Rig *rig, const Image *image)
{
  GstBuffer *buffer = image_to_buffer (image, rig->padding);

  if (rig->info.fps_n > 0) {
    GST_BUFFER_DURATION (buffer) = GST_SECOND * rig->info.fps_d / rig->info.fps_n;
    GST_BUFFER_PTS (buffer) = GST_BUFFER_DURATION (buffer) * rig->frames;
  }
  rig->frames++;
  return buffer;
}

void
rig_push (Rig *rig, const Image *image)
{
  g_assert_cmpint (gst_harness_push (rig->harness, rig_buffer (rig, image)), ==, GST_FLOW_OK);
}

Image *
rig_pull (Rig *rig)
{
  g_autoptr (GstBuffer) buffer = gst_harness_pull (rig->harness);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
  GstVideoInfo info;

  g_assert_nonnull (buffer);
  g_assert_true (gst_video_info_from_caps (&info, caps));
  return image_from_buffer (&info, buffer);
}

Image *
rig_process (Rig *rig, const Image *image)
{
  rig_push (rig, image);
  return rig_pull (rig);
}

void
rig_flush (Rig *rig)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (rig->harness, gst_event_new_flush_start ());
  g_assert_true (gst_harness_push_event (rig->harness, gst_event_new_flush_stop (TRUE)));
  g_assert_true (gst_harness_push_event (rig->harness, gst_event_new_segment (&segment)));
  rig->frames = 0;
}

char *
pop_complaint (GstBus *bus, GstMessageType type)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (bus, 30 * GST_SECOND, type);
  g_autoptr (GError) error = NULL;

  g_assert_nonnull (message);
  (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning) (
      message, &error, NULL);
  return g_strdup (error->message);
}
