/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/bench/bench.h"

#include <stdlib.h>

GST_PLUGIN_STATIC_DECLARE (enhance);

static const struct {
  const char *name, *help;
  void (*run) (void);
  gboolean needs_gpu;
} parts[] = {
#ifdef HAVE_CUDA
  { "overlap", "frames a second beside the link's limit", bench_overlap, TRUE },
  { "live", "a live frame's delay and CPU time", bench_live, TRUE },
  { "cameras", "128 cameras for BENCH_SECONDS (60)", bench_cameras, TRUE },
  { "kernels", "operations on device frames, those matching BENCH_ONLY", bench_kernels, TRUE },
#endif
  { "cpu", "instruction sets and threads", bench_cpu },
  { "sharing", "the threads of a live stream, and of many streams at once", bench_sharing },
  { "crf", "cpucrf on one core; cudacrf is among the kernels", bench_crf },
  { "inpaint", "holes of several shapes, on one core and on a GPU if there is one", bench_inpaint },
  { "breadth", "every mode, format, memory and size, those matching BENCH_ONLY", bench_breadth },
  { "soak", "memory over a million small frames", bench_soak },
};

static gboolean gpu;

gboolean
have_gpu (void)
{
  return gpu;
}

void
fail (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_printerr ("bench-enhance: %s\n", g_strdup_vprintf (format, arguments));
  va_end (arguments);
  _Exit (EXIT_FAILURE);
}

static void
run_part (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    if (g_str_equal (name, parts[i].name)) {
      if (parts[i].needs_gpu && !gpu)
        fail ("%s needs an NVIDIA GPU", name);
      parts[i].run ();
      source_forget_frames ();
      return;
    }
  fail ("there is no part called %s", name);
}

int
main (int argc, char **argv)
{
  /* The plugin is linked in, so that operations can be timed on their own. */
  g_unsetenv ("GST_PLUGIN_PATH");
  gst_init (&argc, &argv);
  GST_PLUGIN_STATIC_REGISTER (enhance);

  if (argc < 2) {
    g_print ("Usage: bench-enhance PART...\n");
    for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
      g_print ("  %-8s %s\n", parts[i].name, parts[i].help);
    return EXIT_FAILURE;
  }

  /* Stays started, so that all pipelines share one CUDA context. */
  g_autoptr (GstElement) keeper = gst_element_factory_make ("cudahisteq", NULL);

  gpu = gst_element_set_state (keeper, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE;
  for (int i = 1; i < argc; i++)
    run_part (argv[i]);
  gst_element_set_state (keeper, GST_STATE_NULL);
  return EXIT_SUCCESS;
}
