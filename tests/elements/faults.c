/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes each call to the driver fail in turn, as if memory had run out. The plugin is linked in,
 * so its table of driver functions can be replaced.
 *
 * -m slow also takes all of the GPU's memory, which would starve other programs. */
#include "tests/support/rig.h"

#include "cuda/runtime/context.h"

#include <string.h>

#define FRAMES 3

GST_PLUGIN_STATIC_DECLARE (enhance);

/* No function of the table has more arguments, and all pass in integer registers. */
typedef CUresult (*AnyFunction) (guintptr, guintptr, guintptr, guintptr);

static EnhanceCudaDriver real;
static GMutex lock; /* guards the next three */
static int calls, failing_call, held;
/* compute-sanitizer's racecheck can hang if one thread waits for a stream while another launches on
 * it. CUDA allows that, and it happens here when waiting for a frame fails. */
static GMutex stream_lock;

static gboolean
is_any_of (const char *name, const char *names)
{
  g_autofree char *pattern = g_strdup_printf ("^cu(%s)", names);

  return g_regex_match_simple (pattern, name, 0, 0);
}

typedef struct {
  gboolean known, may_fail, takes_stream_lock;
  int holds; /* 1 if it acquires something, -1 if it releases */
} Nature;

static CUresult
intercept (const char *name, Nature *nature, AnyFunction function, const guintptr *arguments)
{
  g_mutex_lock (&lock);
  if (!nature->known) {
    int holds = is_any_of (name, "MemAlloc|MemHostAlloc|.*Create|CtxPush") -
        is_any_of (name, "MemFree|.*Destroy|CtxPop");

    /* Releasing does not fail, and a pointer that cannot be looked up is simply staged. */
    *nature = (Nature){ TRUE,
      holds >= 0 && !is_any_of (name, "GetErrorString|Pointer|.*Release|ModuleUnload"),
      is_any_of (name, "Launch|StreamSynchronize"), holds };
  }
  gboolean fails = nature->may_fail && failing_call && ++calls == failing_call;

  held += fails ? 0 : nature->holds;
  g_mutex_unlock (&lock);
  if (fails) {
    g_test_message ("call %d fails: %s", failing_call, name);
    return CUDA_ERROR_OUT_OF_MEMORY;
  }

  g_autoptr (GMutexLocker) locker =
      nature->takes_stream_lock ? g_mutex_locker_new (&stream_lock) : NULL;

  return function (arguments[0], arguments[1], arguments[2], arguments[3]);
}

#define DEFINE_INTERCEPTOR(name)                                                          \
  static CUresult intercept_##name (guintptr a, guintptr b, guintptr c, guintptr d)       \
  {                                                                                       \
    static Nature nature;                                                                 \
    return intercept (                                                                    \
        #name, &nature, (AnyFunction) (GCallback) real.name, (guintptr[]){ a, b, c, d }); \
  }
#define INSTALL_INTERCEPTOR(name) \
  enhance_cuda.name = (typeof (name) *) (GCallback) intercept_##name;

ENHANCE_CUDA_FUNCTIONS (DEFINE_INTERCEPTOR)

typedef struct {
  int errors, warnings, frames;
  gboolean fault_happened;
} Outcome;

static void
count_complaints (GstBus *bus, Outcome *outcome)
{
  GstMessage *message;

  while ((message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))) {
    gboolean fatal = GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR;
    g_autoptr (GError) error = NULL;

    (fatal ? gst_message_parse_error : gst_message_parse_warning) (message, &error, NULL);
    assert_contains (error->message, "memory");
    *(fatal ? &outcome->errors : &outcome->warnings) += 1;
    gst_message_unref (message);
  }
}

static GPtrArray *
expected_frames (const char *filter, const Image *in)
{
  g_autoptr (Rig) cpu = rig_new (in->info, "cpu%s", filter);
  GPtrArray *frames = g_ptr_array_new_with_free_func ((GDestroyNotify) image_free);

  for (int i = 0; i < FRAMES; i++)
    g_ptr_array_add (frames, rig_process (cpu, in));
  return frames;
}

/* Starts the element, pushes frames until one is refused, checks those that came out, and stops. */
static Outcome
run_once (GstElement *element, const Image *in, const GPtrArray *expected, int failing)
{
  g_autoptr (GstBus) bus = gst_bus_new ();
  Outcome outcome = {};

  gst_element_set_bus (element, bus);
  calls = 0;
  failing_call = failing;
  if (gst_element_set_state (element, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) {
    Rig rig = { gst_harness_new_with_element (element, "sink", "src"), .info = in->info };
    GstFlowReturn flow = GST_FLOW_OK;

    rig_set_info (&rig, in->info);
    while (rig.frames < FRAMES && flow == GST_FLOW_OK)
      flow = gst_harness_push (rig.harness, rig_buffer (&rig, in));
    gst_harness_push_event (rig.harness, gst_event_new_eos ());
    failing_call = 0;
    for (; gst_harness_buffers_in_queue (rig.harness) > 0; outcome.frames++) {
      g_autoptr (Image) out = rig_pull (&rig);

      g_assert_cmpint (image_distance (out, expected->pdata[outcome.frames]), <=, 1);
    }
    gst_harness_teardown (rig.harness);
  }
  failing_call = 0;
  gst_element_set_state (element, GST_STATE_NULL);
  outcome.fault_happened = failing && calls >= failing;
  /* First, since freeing a message can dispose of a pad, which posts another. */
  gst_element_set_bus (element, NULL);
  count_complaints (bus, &outcome);
  return outcome;
}

static void
fail_each_call (const char *backend, const char *filter)
{
  g_autofree char *name = g_strconcat (backend, filter, NULL);
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make (name, NULL));
  g_autoptr (Image) in = image_paint (video_info ("A420", 50, 34), paint_scene, NULL);
  g_autoptr (GPtrArray) expected = expected_frames (filter, in);
  int failing = 1, fallbacks = 0, held_before = held;

  for (;; failing++) {
    Outcome outcome = run_once (element, in, expected, failing);

    g_assert_cmpint (held, ==, held_before);
    if (!outcome.fault_happened) {
      /* This start follows a failure, and is also the proof that the next one works. */
      g_assert_cmpint (outcome.frames, ==, FRAMES);
      g_assert_cmpint (outcome.errors + outcome.warnings, ==, 0);
      break;
    }
    g_assert_cmpint (outcome.errors + outcome.warnings, <=, 1);
    g_assert_true (outcome.errors == 1 || outcome.frames == FRAMES);
    fallbacks += outcome.warnings;
  }
  g_assert_cmpint (failing, >, 30);
  g_assert_cmpint (fallbacks > 10, ==, strcmp (backend, "auto") == 0);
}

static void
test_each_call (const char *backend, const char *filter)
{
  real = enhance_cuda;
  ENHANCE_CUDA_FUNCTIONS (INSTALL_INTERCEPTOR)
  fail_each_call (backend, filter);
  enhance_cuda = real;
}

/* Returns the allocations. */
static GArray *
fill_device (void)
{
  GArray *taken = g_array_new (FALSE, FALSE, sizeof (CUdeviceptr));
  CUdeviceptr address;

  for (size_t bytes = (size_t) 1 << 36; bytes >= 1 << 20; bytes /= 2)
    while (enhance_cuda.cuMemAlloc (&address, bytes) == CUDA_SUCCESS)
      g_array_append_val (taken, address);
  return taken;
}

static void
run_on_full_device (const char *filter)
{
  g_autofree char *cuda_name = g_strconcat ("cuda", filter, NULL);
  g_autofree char *auto_name = g_strconcat ("auto", filter, NULL);
  g_autoptr (GstElement) cuda = gst_object_ref_sink (gst_element_factory_make (cuda_name, NULL));
  g_autoptr (GstElement) either = gst_object_ref_sink (gst_element_factory_make (auto_name, NULL));
  g_autoptr (Image) in = image_paint (video_info ("A420", 1280, 720), paint_scene, NULL);
  g_autoptr (GPtrArray) frames = expected_frames (filter, in);
  g_autoptr (GArray) taken = fill_device ();
  Outcome refused = run_once (cuda, in, frames, 0), on_cpu = run_once (either, in, frames, 0);

  for (guint i = 0; i < taken->len; i++)
    enhance_cuda.cuMemFree (g_array_index (taken, CUdeviceptr, i));
  Outcome afterwards = run_once (cuda, in, frames, 0);

  g_assert_cmpint (refused.errors, ==, 1);
  g_assert_cmpint (refused.warnings + refused.frames, ==, 0);
  g_assert_cmpint (on_cpu.errors, ==, 0);
  g_assert_cmpint (on_cpu.warnings, ==, 1);
  g_assert_cmpint (on_cpu.frames, ==, FRAMES);
  g_assert_cmpint (afterwards.errors + afterwards.warnings, ==, 0);
  g_assert_cmpint (afterwards.frames, ==, FRAMES);
}

static void
test_exhaustion (void)
{
  g_auto (GStrv) filters = list_filters ();
  g_autoptr (GError) error = NULL;
  EnhanceCudaContext *context = enhance_cuda_context_for_device (0, &error);

  g_assert_no_error (error);
  g_assert_true (enhance_cuda_context_push (context, &error));
  for (char **filter = filters; *filter; filter++)
    run_on_full_device (*filter);
  enhance_cuda_context_pop ();
  enhance_cuda_context_unref (context);
}

int
main (int argc, char **argv)
{
  /* The plugin's file must not be loaded as well. */
  g_unsetenv ("GST_PLUGIN_PATH");
  g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
  g_setenv ("GST_PLUGIN_SYSTEM_PATH", "", TRUE);
  gst_init (NULL, NULL);
  GST_PLUGIN_STATIC_REGISTER (enhance);

  test_init (&argc, &argv);
  test_add_gpu_filters ("/faults/each-call", test_each_call);
  if (g_test_slow ())
    test_add_gpu ("/faults/exhaustion", test_exhaustion);
  return test_run ();
}
