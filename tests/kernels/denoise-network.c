/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The network against the PyTorch model that was trained. training/case.py writes the case. */
#include "core/denoise/state.h"
#include "tests/support/lab.h"

#define SIDE 96
#define OUTPUTS (ENHANCE_NOISE_KINDS * (ENHANCE_DENOISE_BANDS + ENHANCE_GROUPS))

typedef struct {
  guint8 i420[SIDE * SIDE * 3 / 2];
  float logs[3][OUTPUTS]; /* of each component's bands, and then of its factors */
} Frame;

static const union {
  guint8 bytes[2 * sizeof (Frame)];
  Frame frames[2];
} stored = { {
#embed "network.case"
} };

GST_ENHANCE_DECLARE_TWINS (denoise);
static const GstEnhanceOperation operation = { GST_ENHANCE_TWINS (denoise) };
static const EnhanceComponent *components;

typedef struct {
  EnhanceDenoiseRunner run;
  void *context;
} Backend;

/* Without the vote every vector stays 0, as the case has it. */
static void
run_still (void *context, const EnhanceDenoiseField *field, EnhanceDenoisePass pass, int level)
{
  const Backend *backend = context;

  if (pass != ENHANCE_DENOISE_VOTE)
    backend->run (backend->context, field, pass, level);
}

/* NOLINTNEXTLINE(readability-redundant-parentheses): typeof needs them */
typeof (enhance_denoise_schedule) __real_enhance_denoise_schedule, __wrap_enhance_denoise_schedule;

void
__wrap_enhance_denoise_schedule (
    const EnhanceDenoiser *denoiser, EnhanceDenoiseRunner run, void *context)
{
#pragma omp masked
  components = denoiser->fields[0].frame.components;
  __real_enhance_denoise_schedule (denoiser, run_still, &(Backend){ run, context });
}

static void
test_network (void)
{
  const GstVideoInfo info = video_info ("I420", SIDE, SIDE);
  const EnhanceDenoiseSettings settings = {
    .levels = 3, .strength = 1, .chroma_strength = 1, .sigma = -1, .temporal = 0.8f
  };

  lab_open (&operation, info, &settings);
  for (const Frame *frame = stored.frames; frame < stored.frames + 2; frame++) {
    g_autoptr (GstBuffer) buffer = gst_buffer_new_memdup (frame->i420, sizeof frame->i420);
    g_autoptr (Image) image = image_from_buffer (&info, buffer);

    lab_process (image);
    for (int c = 0; c < 3; c++) {
      float logs[OUTPUTS];

      /* The model's own sums are not in fixed point. */
      memcpy (logs, &components[c].inferred->logs, sizeof logs);
      for (int i = 0; i < OUTPUTS; i++)
        g_assert_cmpfloat_with_epsilon (MAX (logs[i], -20), frame->logs[c][i], 0.03);
    }
  }
  lab_close ();
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  lab_add ("/denoise/network", test_network);
  return test_run ();
}
