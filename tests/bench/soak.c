/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Memory over a long run. */
#include "tests/bench/bench.h"

#include <unistd.h>

#define FRAMES 1000000
#define STEPS 4

void
print_memory (gboolean on_device_too)
{
  g_autofree char *text = NULL;

#ifdef HAVE_CUDA
  /* First, since asking creates a context. */
  if (on_device_too)
    g_print (" %.0f MiB on the device,", (double) device_memory_used () / (1 << 20));
#endif
  g_file_get_contents ("/proc/self/statm", &text, NULL, NULL);
  g_auto (GStrv) pages = g_strsplit (text, " ", -1);

  g_print (" %.1f MiB resident\n",
      g_ascii_strtod (pages[1], NULL) * (double) sysconf (_SC_PAGESIZE) / (1 << 20));
}

void
bench_soak (void)
{
  const char *chain = have_gpu () ? "cudawavelet ! cudahisteq" : "cpuwavelet ! cpuhisteq";
  Run *run = run_start ((Feed){ video_info ("NV12", 64, 48) }, chain);

  g_print ("%s, NV12 64x48\n", chain);
  for (int step = 0; step <= STEPS; step++) {
    run_skip (run, step ? FRAMES / STEPS : 1000);
    g_print ("  after %7d frames:", step * (FRAMES / STEPS));
    print_memory (have_gpu ());
  }
  run_free (run);
}
