/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The motion search on its own, between two pictures whose motion is known. */
#include "cuda/analysis/launch.h"
#include "tests/support/lab.h"

static EnhancePyramids pictures[2]; /* the latest first */
static EnhanceMotion motion;

static void
open_pair (void *state, const EnhanceSetup *setup)
{
  pictures[0] = enhance_pyramids_open (setup->arena, &setup->in);
  pictures[1] = enhance_pyramids_open (setup->arena, &setup->in);
  motion = enhance_motion_open (setup->arena, &setup->in);
}

static void
take_picture (const EnhanceJob *job)
{
  ENHANCE_SWAP (pictures[0], pictures[1]);
  pictures[0].picture = *job->in;
  motion.now = pictures[0].components[0];
  motion.past = pictures[1].components[0];
}

typedef void Build (const EnhancePyramids *pyramids);
typedef void Search (const EnhanceMotion *motion, int scale);
typedef void Vote (const EnhanceMotion *motion);
Build ENHANCE_CPU_BUILDS (, enhance_pyramids_build);
Search ENHANCE_CPU_BUILDS (, enhance_motion_search);
Vote ENHANCE_CPU_BUILDS (, enhance_motion_vote);

static void
process_on_cpu (void *state, const EnhanceJob *job, int threads)
{
  Build *const build[] = { ENHANCE_CPU_BUILDS (, enhance_pyramids_build) };
  Search *const search[] = { ENHANCE_CPU_BUILDS (, enhance_motion_search) };
  Vote *const vote[] = { ENHANCE_CPU_BUILDS (, enhance_motion_vote) };

  take_picture (job);
#pragma omp parallel num_threads(threads)
  {
    build[lab_isa ()](pictures);
    for (int scale = ENHANCE_SCALES - 1; scale > 0; scale--)
      search[lab_isa ()](&motion, scale);
    vote[lab_isa ()](&motion);
  }
}

static void
open_on_gpu (void *state, const EnhanceSetup *setup, EnhanceCudaQueue *queue)
{
  open_pair (state, setup);
}

static void
process_on_gpu (void *state, const EnhanceJob *job, EnhanceCudaQueue *queue)
{
#ifdef HAVE_CUDA
  EnhanceCudaAnalysis analysis = enhance_cuda_analysis_open (queue);

  take_picture (job);
  enhance_cuda_build_pyramids (&analysis, pictures);
  for (int scale = ENHANCE_SCALES - 1; scale > 0; scale--)
    enhance_cuda_search (&analysis, &motion, scale);
  enhance_cuda_vote (&analysis, &motion);
#endif
}

static const EnhanceCpuOperation on_cpu = { 0, open_pair, process_on_cpu };
static const EnhanceCudaOperation on_gpu = { 0, open_on_gpu, process_on_gpu };
static const GstEnhanceOperation operation = { { &on_cpu, &on_cpu, &on_cpu }, &on_gpu };

/* Texture of several sizes, in which no place looks like another. */
static Colour
paint_moved (int x, int y, gconstpointer data)
{
  const EnhanceMotionVector *shift = data;
  double luma = 128;

  for (int i = 0; i < 12; i++)
    luma += 9 *
        sin (0.04 * pow (1.3, i) *
                (cos (2.4 * i) * (x + shift->x) + sin (2.4 * i) * (y + shift->y)) +
            i * i);
  return (Colour){ luma };
}

static void
test_known_vectors (void)
{
  static const EnhanceMotionVector shifts[] = { { 0, 0 }, { 1, 0 }, { -0.5f, 0.25f },
    { 7.3f, -4.6f }, { -31, 22.5f } };
  const GstVideoInfo info = video_info ("GRAY8", 341, 203);
  g_autoptr (Image) first = image_paint (info, paint_moved, &shifts[0]);

  for (const EnhanceMotionVector *shift = shifts; shift < shifts + G_N_ELEMENTS (shifts); shift++) {
    g_autoptr (Image) second = image_paint (info, paint_moved, shift);

    lab_open (&operation, info, NULL);
    lab_process (first);
    lab_process (second);
    /* Near the edges, the past does not hold what has come into view. */
    for (int y = 3; y < motion.macroblocks_y - 3; y++)
      for (int x = 3; x < motion.macroblocks_x - 3; x++) {
        EnhanceMotionVector found = motion.vectors[y * motion.macroblocks_x + x];

        g_assert_cmpfloat (
            hypotf (found.x - shift->x, found.y - shift->y), <=, shift == shifts ? 0 : 0.1);
      }
    lab_close ();
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  lab_add ("/motion/known-vectors", test_known_vectors);
  return test_run ();
}
