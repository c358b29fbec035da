/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/inpaint/fill.h"

#include <string.h>

#define MIN_LANES 2
/* The threads meet up to a hundred times a frame, which costs more than less work would. */
#define PIXELS_PER_THREAD 16384

/* For lines of 2, 4, 8 and 16. */
static EnhanceInpaintFill *const fills[] = {
#ifdef __AVX2__
  enhance_inpaint_fill_2_avx2,
  enhance_inpaint_fill_4_avx2,
  enhance_inpaint_fill_8_avx2,
#else
  enhance_inpaint_fill_2_baseline,
  enhance_inpaint_fill_4_baseline,
  enhance_inpaint_fill_8_baseline,
#endif
  ENHANCE_INPAINT_FILL (16, ENHANCE_ISA),
};

static void
inpaint_open (void *state, const EnhanceSetup *setup)
{
  const EnhanceInpaintSettings *settings = setup->settings;
  EnhanceInpaint *inpaint = state;

  enhance_inpaint_open (inpaint, setup, MIN_LANES);
  if (inpaint->mask)
    memcpy (inpaint->mask, settings->mask, enhance_inpaint_mask_bytes (&setup->in));
}

static void
inpaint_process (void *state, const EnhanceJob *job, int threads)
{
  const EnhanceInpaintSettings *settings = job->settings;
  const EnhanceInpaintRegions *regions = &settings->regions, *rois = &settings->rois;
  EnhanceInpaint *inpaint = state;
  int pixels = job->in->planes[0].width * job->in->planes[0].height;

  threads = enhance_min (threads, enhance_div_up (pixels, PIXELS_PER_THREAD));
  enhance_inpaint_prepare (inpaint, job);
  memcpy (inpaint->rects, regions->rects, regions->count * sizeof (EnhanceRect));
  memcpy (inpaint->rects + regions->count, rois->rects, rois->count * sizeof (EnhanceRect));
  fills[__builtin_ctz (inpaint->lanes / MIN_LANES)](inpaint, threads);
}

const EnhanceCpuOperation ENHANCE_CPU_SYMBOL (enhance_inpaint_cpu) = {
  sizeof (EnhanceInpaint),
  inpaint_open,
  inpaint_process,
};
