/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Surveys a frame, and finds its scene. */
/* The survey's teams are smaller, but have no loop longer than themselves. */
#define ENHANCE_TEAM_SIZE 512

#include "core/histeqscene.h"
#include "cuda/fetch.cuh"
#include "cuda/histeq.h"
#include "cuda/overlap.cuh"

static_assert (ENHANCE_HISTEQ_TEAM == ENHANCE_TEAM_SIZE);
#define SCENE_KERNEL extern "C" __global__ void __launch_bounds__ (ENHANCE_TEAM_SIZE)

extern "C" __global__ void
survey (const __grid_constant__ EnhanceCudaHisteq argument)
{
  __shared__ EnhanceSurveyWork work;

  enhance_admit_next ();
  enhance_histeq_survey_cell (&argument.histeq, argument.survey, blockIdx.x, &work);
}

ENHANCE_INLINE void
update_scene (const EnhanceHisteq *histeq, const EnhanceSurvey *survey)
{
  __shared__ __align__ (16) EnhanceSurvey probes;
  __shared__ EnhanceHisteqScene scene;
  __shared__ EnhanceSceneWork work;

  __builtin_assume (blockDim.x == ENHANCE_TEAM_SIZE);
  enhance_admit_next ();
  enhance_fetch<4> (&scene, histeq->scene);
  enhance_await_previous ();
  enhance_fetch<16> (&probes, survey);
  enhance_finish_fetches ();
  enhance_histeq_update_scene (histeq, &probes, &work, &scene);
  __syncthreads ();
  ENHANCE_TEAM_FOR (i, (int) (sizeof scene / sizeof (int)))
    ((int *) histeq->scene)[i] = ((const int *) &scene)[i];
}

SCENE_KERNEL
find_scene (const __grid_constant__ EnhanceCudaHisteq argument)
{
  update_scene (&argument.histeq, argument.survey);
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
  update_scene (&histeq, argument.survey);
}
