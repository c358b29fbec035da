/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What is timed without a pipeline: the link, and operations on frames that are on the device. */
#include "tests/bench/bench.h"

#include "cuda/runtime/queue.h"
#include "gst/base/element.h"
#include "gst/memory/transfer.h"

#include <gst/check/gstharness.h>

/* Several times the second-level cache of any GPU so far. */
#define WORKING_SET ((gsize) 256 << 20)
#define LINK_BUFFERS 4
#define LINK_FRAMES 400
#define ROUNDS 5

#define CU(function, ...)                                    \
  G_STMT_START                                               \
  {                                                          \
    GError *error_ = NULL;                                   \
    if (!ENHANCE_CUDA_CALL (&error_, function, __VA_ARGS__)) \
      fail ("%s", error_->message);                          \
  }                                                          \
  G_STMT_END

EnhanceCudaContext *
device_context (void)
{
  static EnhanceCudaContext *primary;
  GError *error = NULL;

  if (!primary &&
      (!(primary = enhance_cuda_context_for_device (0, &error)) ||
          !enhance_cuda_context_push (primary, &error)))
    fail ("%s", error->message);
  return primary;
}

gsize
device_memory_used (void)
{
  size_t free_bytes, total;

  device_context ();
  CU (cuMemGetInfo, &free_bytes, &total);
  return total - free_bytes;
}

double
link_seconds (gsize bytes)
{
  double best = G_MAXDOUBLE;
  CUstream up, down;
  CUdeviceptr device;
  void *pinned;

  device_context ();
  CU (cuStreamCreate, &up, CU_STREAM_NON_BLOCKING);
  CU (cuStreamCreate, &down, CU_STREAM_NON_BLOCKING);
  CU (cuMemAlloc, &device, bytes * 2 * LINK_BUFFERS);
  CU (cuMemHostAlloc, &pinned, bytes * 2 * LINK_BUFFERS, 0);
  for (int round = 0; round < ROUNDS; round++) {
    double start = now ();

    for (gsize i = 0; i < LINK_FRAMES; i++) {
      gsize in = i % LINK_BUFFERS * 2 * bytes, out = in + bytes;

      CU (cuMemcpyAsync, device + in, (CUdeviceptr) pinned + in, bytes, up);
      CU (cuMemcpyAsync, (CUdeviceptr) pinned + out, device + out, bytes, down);
    }
    CU (cuStreamSynchronize, up);
    CU (cuStreamSynchronize, down);
    best = MIN (best, (now () - start) / LINK_FRAMES);
  }
  enhance_cuda.cuMemFreeHost (pinned);
  enhance_cuda.cuMemFree (device);
  enhance_cuda.cuStreamDestroy (up);
  enhance_cuda.cuStreamDestroy (down);
  return best;
}

/* Bytes read plus bytes written per second. */
static double
copy_bandwidth (void)
{
  gsize bytes = 4 * WORKING_SET;
  double best = G_MAXDOUBLE;
  CUdeviceptr device;

  CU (cuMemAlloc, &device, 2 * bytes);
  for (int round = 0; round < ROUNDS; round++) {
    double start = now ();

    CU (cuMemcpyAsync, device, device + bytes, bytes, NULL);
    CU (cuStreamSynchronize, NULL);
    best = MIN (best, now () - start);
  }
  enhance_cuda.cuMemFree (device);
  return 2 * (double) bytes / best;
}

typedef struct {
  const GstEnhancePlan *plan;
  EnhanceCudaQueue *queue;
  int frames;
  EnhancePicture *in, *out;
  GError *error;
} Workload;

static void
load_frames (Workload *work, Content content)
{
  const GstEnhanceFormat *in = &work->plan->in, *out = &work->plan->out;
  gsize in_size = GST_ROUND_UP_N (gst_enhance_device_size (in), (gsize) 256);
  gsize out_size = GST_ROUND_UP_N (gst_enhance_device_size (out), (gsize) 256);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_and_alloc (in->size);
  GstEnhanceMapping mapping;

  work->frames = GST_ROUND_UP_N ((int) (WORKING_SET / in_size), work->plan->group);
  work->in = g_new (EnhancePicture, work->frames);
  work->out = g_new (EnhancePicture, work->frames);
  guint8 *memory =
      enhance_cuda_queue_alloc (work->queue, (in_size + out_size) * work->frames, &work->error);

  for (int i = 0; i < work->frames && !work->error; i++, memory += in_size + out_size) {
    GstEnhanceSurfaces in_surfaces = gst_enhance_device_surfaces (in, memory);
    GstEnhanceSurfaces out_surfaces = gst_enhance_device_surfaces (out, memory + in_size);

    content_fill (content, &in->video, i, buffer);
    gst_enhance_map (&mapping, in, buffer, GST_MAP_READ, NULL);
    gst_enhance_copy (in, &mapping.surfaces, &in_surfaces, NULL, &work->error);
    CU (cuStreamSynchronize, NULL);
    gst_enhance_unmap (&mapping);
    work->in[i] = gst_enhance_format_picture (in, &in_surfaces);
    work->out[i] = gst_enhance_format_picture (out, &out_surfaces);
  }
}

static double
time_round (Workload *work, gboolean first)
{
  int group = work->plan->group, passes = group > 1 ? 2 : 1;
  double start = now ();

  for (int base = 0; base < work->frames; base += group)
    for (int step = 0; step < passes * group; step++) {
      int i = base + step % group;
      EnhanceJob job = {
        .in = step < group ? &work->in[i] : NULL,
        .out = step >= (passes - 1) * group ? &work->out[i] : NULL,
        .settings = work->plan->settings,
        .elapsed = 1.0f / 30,
        .restart = first && i == 0,
        .index = step % group,
        .count = group,
      };

      enhance_cuda_queue_process (work->queue, &job, &work->error);
    }
  if (work->error)
    fail ("%s", work->error->message);
  CU (cuStreamSynchronize, enhance_cuda_queue_stream (work->queue));
  return (now () - start) / work->frames;
}

/* Lets an element make the plan, then runs its operation back to back on a queue of our own. */
static double
operation_seconds (const char *description, GstVideoInfo info, Content content, gsize *bytes)
{
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_parse_launch (description, NULL));
  GstHarness *harness = gst_harness_new_with_element (element, "sink", "src");
  Workload work = { .plan = &GST_ENHANCE_ELEMENT (element)->plan };
  double best = G_MAXDOUBLE;

  gst_harness_set_src_caps (harness, gst_video_info_to_caps (&info));
  if (!work.plan->operation)
    fail ("%s refuses its caps", description);
  EnhanceSetup setup = { work.plan->in.picture, work.plan->out.picture, work.plan->settings };

  work.queue =
      enhance_cuda_queue_new (device_context (), work.plan->operation->cuda, setup, &work.error);
  if (!work.queue)
    fail ("%s", work.error->message);
  load_frames (&work, content);
  for (int round = 0; round < ROUNDS; round++)
    best = MIN (best, time_round (&work, round == 0));
  *bytes = work.plan->in.size + work.plan->out.size;
  enhance_cuda_queue_free (work.queue);
  g_free (work.in);
  g_free (work.out);
  gst_harness_teardown (harness);
  return best;
}

#define PLAIN " stretch=false max-gain=0 smoothing=0"

void
bench_kernels (void)
{
  static const struct {
    const char *element, *format;
    Content content;
  } rows[] = {
    { "cudahisteq mode=global" PLAIN, "GRAY8" },
    { "cudahisteq mode=global" PLAIN, "GRAY8", CONTENT_FLAT },
    { "cudahisteq mode=global" PLAIN, "GRAY8", CONTENT_TWO_LEVELS },
    { "cudahisteq mode=global", "GRAY8" },
    { "cudahisteq clip-limit=2" PLAIN, "GRAY8" },
    { "cudahisteq clip-limit=2" PLAIN, "GRAY8", CONTENT_FLAT },
    { "cudahisteq clip-limit=2" PLAIN, "GRAY8", CONTENT_TWO_LEVELS },
    { "cudahisteq", "GRAY8" },
    { "cudahisteq clip-limit=2" PLAIN, "GRAY16_LE" },
    { "cudahisteq", "GRAY16_LE" },
    { "cudahisteq", "NV12" },
    { "cudahisteq", "RGBA" },
    { "cudawavelet mode=forward wavelet=db2 levels=3", "GRAY8" },
    { "cudawavelet mode=forward wavelet=cdf97 levels=3", "GRAY8" },
    { "cudawavelet mode=forward wavelet=db2 levels=2 frames=64", "GRAY8" },
    { "cudawavelet temporal=0", "NV12" },
    { "cudawavelet", "NV12" },
    { "cudacrf", "A420", CONTENT_PERSON },
    { "cudacrf", "RGBA", CONTENT_PERSON },
    { "cudacrf", "A420" }, /* the whole mask is in doubt */
  };
  static const char *const contents[] = { "", "flat", "two levels", "person" };
  const char *only = g_getenv ("BENCH_ONLY");

  device_context ();
  double bandwidth = copy_bandwidth ();

  g_print (
      "Microseconds per frame at 1080p and 4K, and the share of the copy bandwidth (%.0f GB/s)\n",
      bandwidth / 1e9);
  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autofree char *name = g_strjoin (" ", rows[i].element, rows[i].format, NULL);

    if (only && !g_regex_match_simple (only, name, 0, 0))
      continue;
    g_print ("  %-62s %-9s %-10s", rows[i].element, rows[i].format, contents[rows[i].content]);
    for (int scale = 1; scale <= 2; scale++) {
      gsize bytes;
      double seconds = operation_seconds (rows[i].element,
          video_info (rows[i].format, 1920 * scale, 1080 * scale), rows[i].content, &bytes);

      g_print (" %7.1f (%2.0f%%)", seconds * 1e6, 100 * (double) bytes / seconds / bandwidth);
    }
    g_print ("\n");
  }
}
