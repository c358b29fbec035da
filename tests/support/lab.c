/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/support/lab.h"

#ifdef HAVE_CUDA
#include "cuda/runtime/queue.h"
#endif

#include <omp.h>
#include <string.h>

#define ON_CUDA ENHANCE_ISAS
#define THREADS 3
#define REPORT_BYTES 4096

static struct {
  int backend; /* an EnhanceIsa, or ON_CUDA */
  const GstEnhanceOperation *operation;
  GstEnhanceFormat format;
  const void *settings;
  void *state, *report;
  EnhanceArena arena;
  GstEnhanceSurfaces in, out;
  guint8 *marked, *result;
  int frames;
} lab;

/* As on a device: each row starts on a multiple of 16 bytes. */
static GstEnhanceSurfaces
take_frame (void)
{
  GstEnhanceSurfaces frame = {};

  for (guint i = 0; i < lab.format.n_surfaces; i++) {
    frame.stride[i] = GST_ROUND_UP_16 ((gssize) lab.format.row_bytes[i]);
    frame.data[i] = enhance_arena_take (&lab.arena, lab.format.rows[i], frame.stride[i]);
  }
  return frame;
}

#ifdef HAVE_CUDA
static EnhanceCudaContext *context;
static EnhanceCudaQueue *queue;
static EnhancePinned *pinned;
static GError *cuda_error;

static void
open_nothing (void *state, const EnhanceSetup *setup, EnhanceCudaQueue *unused)
{
}

static void
start_device (void)
{
  static const EnhanceCudaOperation nothing = { .open = open_nothing };

  context = enhance_cuda_context_for_device (0, &cuda_error);
  g_assert_true (context && enhance_cuda_context_push (context, &cuda_error));
  queue = enhance_cuda_queue_new (context, &nothing, (EnhanceSetup){}, &cuda_error);
  g_assert_no_error (cuda_error);
}

static void
stop_device (void)
{
  g_clear_pointer (&queue, enhance_cuda_queue_free);
  enhance_cuda_context_pop ();
  enhance_cuda_context_unref (context);
}

/* Kernels reach pinned memory at the host's addresses. */
static void *
allocate_pinned (size_t bytes)
{
  pinned = enhance_pinned_new (context, bytes, &cuda_error);
  g_assert_no_error (cuda_error);
  return pinned->data;
}

static void
wait_for_device (void)
{
  if (!ENHANCE_CUDA_CALL (&cuda_error, cuStreamSynchronize, enhance_cuda_queue_stream (queue)))
    g_assert_no_error (cuda_error);
}
#else
static EnhanceCudaQueue *queue;
#define start_device() g_assert_not_reached ()
#define stop_device() g_assert_not_reached ()
#define wait_for_device() g_assert_not_reached ()
#define allocate_pinned(bytes) NULL
#endif

static void
open_in (void *memory)
{
  EnhanceSetup setup = { lab.format.picture, lab.format.picture, lab.settings, &lab.arena };
  const EnhanceCudaOperation *cuda = lab.operation->cuda;

  g_free (lab.state);
  lab.state = g_malloc0 (queue ? cuda->state_size : lab.operation->cpu[lab.backend]->state_size);
  lab.arena = (EnhanceArena){ memory };
  lab.in = take_frame ();
  lab.out = take_frame ();
  lab.report = enhance_arena_take (&lab.arena, 1, REPORT_BYTES);
  if (queue)
    cuda->open (lab.state, &setup, queue);
  else
    lab.operation->cpu[lab.backend]->open (lab.state, &setup);
}

void
lab_open (const GstEnhanceOperation *operation, GstVideoInfo info, const void *settings)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);

  g_test_message ("%s %dx%d", GST_VIDEO_INFO_NAME (&info), info.width, info.height);
  g_assert_true (gst_enhance_format_init_video (&lab.format, caps, NULL));
  lab.operation = operation;
  lab.settings = settings;
  lab.frames = 0;
  open_in (NULL);
  open_in (queue ? allocate_pinned (lab.arena.used)
                 : g_aligned_alloc0 (1, lab.arena.used, ENHANCE_ARENA_ALIGNMENT));
  lab.marked = g_malloc (lab.arena.used);
  lab.result = g_malloc (lab.arena.used);
}

void
lab_process (const Image *image)
{
  g_autoptr (GstBuffer) buffer = image_to_buffer (image, 0);
  EnhancePicture in = gst_enhance_format_picture (&lab.format, &lab.in);
  EnhancePicture out = gst_enhance_format_picture (&lab.format, &lab.out);
  EnhanceJob job = { &in, &out, .settings = lab.settings, lab.report, 1.0f / 30, lab.frames == 0 };

  for (guint i = 0; i < lab.format.n_surfaces; i++)
    for (gssize y = 0; y < lab.format.rows[i]; y++)
      gst_buffer_extract (buffer, image->info.offset[i] + y * image->info.stride[i],
          lab.in.data[i] + y * lab.in.stride[i], lab.format.row_bytes[i]);
  lab.frames++;
  if (queue) {
    lab.operation->cuda->process (lab.state, &job, queue);
    wait_for_device ();
  } else {
    lab.operation->cpu[lab.backend]->process (lab.state, &job, THREADS);
  }
}

void
lab_close (void)
{
#ifdef HAVE_CUDA
  g_clear_pointer (&pinned, enhance_pinned_free);
#endif
  if (!queue)
    g_aligned_free (lab.arena.memory);
  g_clear_pointer (&lab.state, g_free);
  g_free (lab.marked);
  g_free (lab.result);
}

EnhanceIsa
lab_isa (void)
{
  return lab.backend;
}

/* Waits for the back end, and returns TRUE on one of its threads. */
static gboolean
gather (void)
{
#pragma omp barrier
  if (queue)
    wait_for_device ();
  return omp_get_thread_num () == 0;
}

void
lab_mark (void)
{
  if (gather ())
    memcpy (lab.marked, lab.arena.memory, lab.arena.used);
  gather ();
}

gboolean
lab_rewind (void)
{
  if (!gather ())
    return FALSE;
  memcpy (lab.result, lab.arena.memory, lab.arena.used);
  memcpy (lab.arena.memory, lab.marked, lab.arena.used);
  return TRUE;
}

void
lab_resume (void)
{
  if (gather ())
    memcpy (lab.arena.memory, lab.result, lab.arena.used);
  gather ();
}

void
lab_assert_same_at (const void *start, size_t bytes, const char *what)
{
  const guint8 *plain = start, *result = lab.result + (plain - lab.arena.memory);

  if (memcmp (plain, result, bytes) != 0)
    g_error ("frame %d: %s differs from plain C's", lab.frames - 1, what);
}

void
lab_assert_same_plane (const EnhancePlane *plane)
{
  for (int y = 0; y < plane->height; y++)
    for (int x = 0; x < plane->width; x++)
      lab_assert_same (enhance_plane_at (plane, x, y), plane->depth > 8 ? 2 : 1);
}

typedef struct {
  GTestFunc test;
  int backend;
} Trial;

static void
run_trial (gconstpointer data)
{
  const Trial *trial = data;

  lab.backend = trial->backend;
  if (lab.backend == ON_CUDA && !have_gpu ()) {
    g_test_skip ("needs an NVIDIA GPU, and a build with CUDA");
  } else if (lab.backend == ON_CUDA) {
    start_device ();
    trial->test ();
    stop_device ();
  } else if (lab.backend > (int) enhance_isa ()) {
    g_test_skip_printf ("needs a processor with %s", enhance_isa_name (lab.backend));
  } else {
    trial->test ();
  }
}

void
lab_add (const char *path, GTestFunc test)
{
  static Trial trials[32];
  static gsize count;

  for (int backend = 0; backend <= ON_CUDA; backend++) {
    g_autofree char *name =
        g_strjoin ("/", path, backend == ON_CUDA ? "cuda" : enhance_isa_name (backend), NULL);

    g_assert_cmpuint (count, <, G_N_ELEMENTS (trials));
    trials[count] = (Trial){ test, backend };
    g_test_add_data_func (name, &trials[count++], run_trial);
  }
}
