/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Surveys a frame, and finds its scene. */
/* The survey's blocks are smaller, but have no loop longer than themselves. */
#define ENHANCE_BLOCK_SIZE 512

#include "core/histeq/scene.h"
#include "cuda/histeq/launch.h"
#include "cuda/runtime/fetch.cuh"
#include "cuda/runtime/overlap.cuh"

static_assert (ENHANCE_HISTEQ_THREADS == ENHANCE_BLOCK_SIZE);
#define SCENE_KERNEL extern "C" __global__ void __launch_bounds__ (ENHANCE_BLOCK_SIZE)

extern "C" __global__ void
survey (const __grid_constant__ EnhanceCudaHisteq argument)
{
  __shared__ EnhanceSurveyWork work;
  const EnhanceSurveyInput input = enhance_histeq_survey_input (&argument.histeq);

  enhance_admit_next ();
  enhance_survey_zone (&input, argument.histeq.survey, blockIdx.x, &work);
}

ENHANCE_INLINE void
update_scene (const EnhanceHisteq *histeq)
{
  __shared__ __align__ (16) EnhanceSurvey probes;
  __shared__ EnhanceHisteqScene scene;
  __shared__ EnhanceSceneWork work;

  __builtin_assume (blockDim.x == ENHANCE_BLOCK_SIZE);
  enhance_admit_next ();
  enhance_fetch<4> (&scene, histeq->scene);
  enhance_await_previous ();
  enhance_fetch<16> (&probes, histeq->survey);
  enhance_finish_fetches ();
  enhance_histeq_update_scene (histeq, &probes, &work, &scene);
  __syncthreads ();
  ENHANCE_BLOCK_FOR (i, (int) (sizeof scene / sizeof (int)))
    ((int *) histeq->scene)[i] = ((const int *) &scene)[i];
}

SCENE_KERNEL
find_scene (const __grid_constant__ EnhanceCudaHisteq argument)
{
  update_scene (&argument.histeq);
}

/* For the defaults on 8-bit SDR. This code runs once, so each jump over another case would wait for
 * the instruction cache. */
SCENE_KERNEL
find_usual_scene (const __grid_constant__ EnhanceCudaHisteq argument)
{
  EnhanceHisteq histeq = argument.histeq;

  histeq.in.planes[0].depth = 8;
  histeq.in.transfer = ENHANCE_TRANSFER_SDR;
  histeq.automatic = histeq.stretch = true;
  histeq.frozen = false;
  update_scene (&histeq);
}
