/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a back end hands to an operation: a setup once per stream, then a job per frame. */
#pragma once

#include "core/base/arena.h"
#include "core/base/picture.h"

typedef struct {
  /* Sizes and depths, without data or strides. Where a side is not raw video, its picture is all
   * zero here, and a job's has only planes[0].data, the start of the buffer. */
  EnhancePicture in, out;
  const void *settings; /* the filter's; valid during the call only */
  EnhanceArena *arena;
} EnhanceSetup;

typedef struct {
  /* Never the same memory. The operation writes every sample of @out, alpha too.
   *
   * @out is NULL if only the report is wanted. An operation on groups of frames gets one job
   * without @out for each frame of the group, then one without @in for each result. */
  const EnhancePicture *in, *out;
  const EnhancePicture *in_fractions, *out_fractions; /* or NULL; see fractions.h */
  const void *settings;                               /* the filter's; valid during the call only */
  void *report; /* where to write measurements, or NULL; kernels can write to it */

  float elapsed; /* seconds since the previous frame */
  bool restart;  /* the first frame, or the first after a flush or a spell of passthrough */

  int index; /* of this frame or result in its group */
  int count; /* with a result: how many frames the group got; fewer at the end of a stream */
} EnhanceJob;
