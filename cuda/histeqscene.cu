/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Surveys a frame, and finds its scene. */
/* The survey's teams are smaller, but have no loop longer than themselves. */
#define ENHANCE_TEAM_SIZE 256

#include "core/histeqscene.h"
#include "cuda/fetch.cuh"
#include "cuda/histeq.h"
#include "cuda/overlap.cuh"

static_assert (ENHANCE_HISTEQ_SCENE_TEAM == ENHANCE_TEAM_SIZE);

extern "C" __global__ void
survey (const __grid_constant__ EnhanceCudaHisteq argument)
{
  __shared__ EnhanceSurveyWork work;

  enhance_admit_next ();
  enhance_histeq_survey_cell (&argument.histeq, argument.survey, blockIdx.x, &work);
}

extern "C" __global__ void
__launch_bounds__ (ENHANCE_TEAM_SIZE)
    find_scene (const __grid_constant__ EnhanceCudaHisteq argument)
{
  __shared__ __align__ (16) EnhanceSurvey probes;
  __shared__ EnhanceHisteqScene scene;
  __shared__ EnhanceSceneWork work;

  __builtin_assume (blockDim.x == ENHANCE_TEAM_SIZE);
  enhance_admit_next ();
  enhance_fetch<4> (&scene, argument.histeq.scene);
  enhance_await_previous ();
  enhance_fetch<16> (&probes, argument.survey);
  enhance_finish_fetches ();
  enhance_histeq_update_scene (&argument.histeq, &probes, &work, &scene);
  __syncthreads ();
  ENHANCE_TEAM_FOR (i, (int) (sizeof scene / sizeof (int)))
    ((int *) argument.histeq.scene)[i] = ((const int *) &scene)[i];
}
