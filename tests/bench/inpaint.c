/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The inpaint operation on its own, for holes of several shapes: on one core, and on a GPU. */
#include "tests/bench/bench.h"

#include "core/inpaint/state.h"
#include "cpu/runtime/runner.h"
#include "gst/base/filter.h"

#ifdef HAVE_CUDA
#include "cuda/runtime/queue.h"
#include "gst/memory/transfer.h"
#endif

#define FRAMES 16 /* played in a loop; the first time round fills the window and is not timed */
#define ROUNDS 3

GST_ENHANCE_DECLARE_TWINS (inpaint);
static const GstEnhanceOperation operation = { GST_ENHANCE_TWINS (inpaint) };

static gboolean
nothing (int x, int y, int t)
{
  return FALSE;
}

static gboolean
square (int x, int y, int t)
{
  return x >= 701 && x < 989 && y >= 101 && y < 389;
}

/* Strokes 7 pixels wide. */
static gboolean
lettering (int x, int y, int t)
{
  return x >= 99 && x < 1799 && y >= 99 && y < 252 && y % 80 < 57 && x % 41 < 32 &&
      (x % 41 % 25 < 7 || y % 80 % 50 < 7);
}

static gboolean
dead_pixels (int x, int y, int t)
{
  return noise_at (x, y, 1000) > 1.75;
}

static gboolean
moving_square (int x, int y, int t)
{
  return square (x - 8 * ABS (t - FRAMES / 2), y, t);
}

static gboolean
dropouts (int x, int y, int t)
{
  return noise_at (x / 16, y / 16, 1000 + t) > 1.75;
}

static gboolean
all_but_rim (int x, int y, int t)
{
  return x % 255 && y % 255;
}

typedef struct {
  const char *name;
  gboolean (*is_hole) (int x, int y, int t);
  gboolean volume; /* 256x256x16 and grey; otherwise 1080p with the defaults */
} Case;

typedef struct {
  GstEnhanceFormat format;
  GstBuffer *buffers[FRAMES + 1]; /* the last is for the output */
  GstEnhanceMapping mappings[FRAMES + 1];
  EnhancePicture pictures[FRAMES + 1];
  EnhanceInpaintSettings settings;
  double masked;
} Clip;

static void
add_frame (Clip *clip, const Case *test, int t)
{
  const GstVideoInfo *info = &clip->format.video;
  const EnhancePlane *alpha = &clip->pictures[t].planes[ENHANCE_ALPHA];

  clip->buffers[t] = gst_buffer_new_and_alloc (info->size);
  content_fill (CONTENT_NATURAL, info, t, clip->buffers[t]);
  gst_enhance_map (&clip->mappings[t], &clip->format, clip->buffers[t], GST_MAP_READWRITE, NULL);
  clip->pictures[t] = gst_enhance_format_picture (&clip->format, &clip->mappings[t].surfaces);
  for (int y = 0; t < FRAMES && y < info->height; y++)
    for (int x = 0; x < info->width; x++) {
      gboolean hole = test->is_hole (x, y, t);

      if (alpha->data)
        enhance_plane_set (alpha, x, y, hole ? 0 : 255);
      clip->masked += hole;
    }
}

static Clip *
clip_new (const Case *test)
{
  GstVideoInfo info =
      test->volume ? video_info ("GRAY8", 256, 256) : video_info ("A420", 1920, 1080);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  g_autoptr (GstElement) element = gst_element_factory_make ("cpuinpaint", NULL);
  Clip *clip = g_new0 (Clip, 1);
  double time_weight;

  g_object_get (element, "frames", &clip->settings.frames, "time-weight", &time_weight, NULL);
  clip->settings.time_weight = (float) time_weight;
  if (test->volume) {
    clip->settings.frames = 16;
    clip->settings.regions = (EnhanceInpaintRegions){ 1, { { 1, 1, 254, 254 } } };
  }
  gst_enhance_format_init_video (&clip->format, caps, NULL);
  for (int t = 0; t <= FRAMES; t++)
    add_frame (clip, test, t);
  clip->masked /= (double) FRAMES * info.width * info.height;
  return clip;
}

static void
clip_free (Clip *clip)
{
  for (int t = 0; t <= FRAMES; t++) {
    gst_enhance_unmap (&clip->mappings[t]);
    gst_buffer_unref (clip->buffers[t]);
  }
  g_free (clip);
}

static EnhanceSetup
setup_of (const Clip *clip)
{
  return (EnhanceSetup){ clip->format.picture, clip->format.picture, &clip->settings };
}

static EnhanceJob
job_of (const Clip *clip, int round, int t)
{
  return (EnhanceJob){ &clip->pictures[t], &clip->pictures[FRAMES], .settings = &clip->settings,
    .restart = round + t == 0 };
}

static double
cpu_seconds (const Clip *clip)
{
  EnhanceCpuRunner *runner =
      enhance_cpu_runner_new (operation.cpu[enhance_isa ()], setup_of (clip));
  double best = G_MAXDOUBLE;

  if (!runner)
    fail ("there is not enough memory");
  for (int round = 0; round <= ROUNDS; round++) {
    double start = now ();

    for (int t = 0; t < FRAMES; t++) {
      EnhanceJob job = job_of (clip, round, t);

      enhance_cpu_runner_process (runner, &job, 1);
    }
    best = round ? MIN (best, now () - start) : best;
  }
  enhance_cpu_runner_free (runner);
  return best / FRAMES;
}

#ifdef HAVE_CUDA
/* Leaves the clip's pictures pointing at the device. */
static double
gpu_seconds (Clip *clip)
{
  GError *error = NULL;
  EnhanceCudaQueue *queue =
      enhance_cuda_queue_new (device_context (), operation.cuda, setup_of (clip), &error);
  double best = G_MAXDOUBLE;

  for (int t = 0; t <= FRAMES && !error; t++) {
    GstEnhanceSurfaces surfaces = gst_enhance_device_surfaces (&clip->format,
        enhance_cuda_queue_alloc (queue, gst_enhance_device_size (&clip->format), &error));

    gst_enhance_copy (&clip->format, &clip->mappings[t].surfaces, &surfaces,
        enhance_cuda_queue_stream (queue), &error);
    clip->pictures[t] = gst_enhance_format_picture (&clip->format, &surfaces);
  }
  for (int round = 0; round <= ROUNDS && !error; round++) {
    double start = now ();

    for (int t = 0; t < FRAMES; t++) {
      EnhanceJob job = job_of (clip, round, t);

      enhance_cuda_queue_process (queue, &job, &error);
    }
    if (ENHANCE_CUDA_CALL (&error, cuStreamSynchronize, enhance_cuda_queue_stream (queue)) && round)
      best = MIN (best, now () - start);
  }
  if (error)
    fail ("%s", error->message);
  enhance_cuda_queue_free (queue);
  return best / FRAMES;
}
#endif

void
bench_inpaint (void)
{
  static const Case cases[] = {
    { "1080p, no hole", nothing },
    { "1080p, a square", square },
    { "1080p, lettering", lettering },
    { "1080p, dead pixels", dead_pixels },
    { "1080p, a moving square", moving_square },
    { "1080p, new dropouts in each frame", dropouts },
    { "256x256x16 but its rim", all_but_rim, TRUE },
  };
  const char *only = g_getenv ("BENCH_ONLY");

  g_print ("inpaint, ms per frame\n");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    if (only && !g_regex_match_simple (only, cases[i].name, 0, 0))
      continue;
    Clip *clip = clip_new (&cases[i]);

    g_print ("  %-34s %4.1f%% masked: one core %6.2f", cases[i].name, 100 * clip->masked,
        1e3 * cpu_seconds (clip));
#ifdef HAVE_CUDA
    if (have_gpu ())
      g_print (", GPU %.3f", 1e3 * gpu_seconds (clip));
#endif
    g_print ("\n");
    clip_free (clip);
  }
}
