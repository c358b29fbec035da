/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Sends an application's own frames through gst-enhance and reads them back.
 *
 *   cc embed.c -o embed $(pkg-config --cflags --libs gstreamer-app-1.0)
 *   ./embed [auto|cpu|cuda]
 */
#include <gst/app/app.h>

#define WIDTH 320
#define HEIGHT 240
#define FRAMES 20

/* A dark, noisy ramp behind a fence. */
static GstBuffer *
capture (int number)
{
  guint8 *pixels = g_malloc (WIDTH * HEIGHT);

  for (int i = 0; i < WIDTH * HEIGHT; i++)
    pixels[i] = (guint8) (2 + i % WIDTH / 8 + i / 8 % 2 * 6 + g_random_int_range (0, 5));
  GstBuffer *buffer = gst_buffer_new_wrapped (pixels, WIDTH * HEIGHT);

  GST_BUFFER_PTS (buffer) = number * GST_SECOND / 30;
  return buffer;
}

static double
mean_level (GstSample *sample)
{
  GstMapInfo map;
  double sum = 0;

  gst_buffer_map (gst_sample_get_buffer (sample), &map, GST_MAP_READ);
  for (gsize i = 0; i < map.size; i++)
    sum += map.data[i];
  gst_buffer_unmap (gst_sample_get_buffer (sample), &map);
  return sum / (WIDTH * HEIGHT);
}

static void
print_report (const GstStructure *report)
{
  const GValue *histogram = gst_structure_get_value (report, "histogram");
  guint pixels = 0;
  double gain = 0;

  for (guint bin = 0; bin < gst_value_array_get_size (histogram); bin++)
    pixels += g_value_get_uint (gst_value_array_get_value (histogram, bin));
  gst_structure_get_double (report, "gain", &gain);
  g_print ("histogram of %u pixels, gain %.1f\n", pixels, gain);
}

/* Returns FALSE after an error. */
static gboolean
read_bus (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  for (;;) {
    g_autoptr (GstMessage) message = gst_bus_pop (bus);
    g_autoptr (GError) error = NULL;

    if (!message)
      return TRUE;
    if (gst_message_has_name (message, "histeq"))
      print_report (gst_message_get_structure (message));
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      gst_message_parse_error (message, &error, NULL);
      g_printerr ("error: %s\n", error->message);
      return FALSE;
    }
  }
}

static gboolean
run (GstElement *pipeline)
{
  g_autoptr (GstElement) in = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) out = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  g_autoptr (GstElement) histeq = gst_bin_get_by_name (GST_BIN (pipeline), "histeq");

  if (!gst_preset_load_preset (GST_PRESET (histeq), "low-light"))
    g_printerr ("the presets are not installed\n");
  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    read_bus (pipeline);
    return FALSE;
  }
  for (int number = 0; number < FRAMES; number++) {
    g_autoptr (GstSample) sample = NULL;

    /* Any thread may set a property. It counts from the next frame. */
    if (number == FRAMES / 2)
      g_object_set (histeq, "strength", 0.5, NULL);
    gst_app_src_push_buffer (GST_APP_SRC (in), capture (number));
    while (!sample) {
      sample = gst_app_sink_try_pull_sample (GST_APP_SINK (out), 100 * GST_MSECOND);
      if (!read_bus (pipeline))
        return FALSE;
    }
    g_print ("frame %d: mean %.0f\n", number, mean_level (sample));
  }
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  gst_init (&argc, &argv);
  const char *backend = argc > 1 ? argv[1] : "auto";

  if (!g_strv_contains ((const char *[]){ "auto", "cpu", "cuda", NULL }, backend)) {
    g_printerr ("Usage: %s [auto|cpu|cuda]\n", argv[0]);
    return 2;
  }
  g_autofree char *description = g_strdup_printf (
      "appsrc name=in format=time caps=video/x-raw,format=GRAY8,width=%d,height=%d,framerate=30/1 "
      "! %swavelet ! %shisteq name=histeq post-messages=true ! appsink name=out sync=false",
      WIDTH, HEIGHT, backend, backend);
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, &error);

  if (error) {
    g_printerr ("error: %s\n", error->message);
    return 1;
  }
  gboolean succeeded = run (pipeline);

  gst_element_set_state (pipeline, GST_STATE_NULL);
  return succeeded ? 0 : 1;
}
