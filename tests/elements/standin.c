/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A slow stand-in for the CUDA back end. It computes on the CPU, but finishes frames on the output
 * task, so that machines without a GPU test the element with frames in flight. */
#include "gst/base/backend.h"

static gboolean (*cpu_submit) (
    GstEnhanceBackend *, GstEnhanceFrame *, const GstEnhanceOptions *, GError **);

static gboolean
submit (GstEnhanceBackend *backend, GstEnhanceFrame *frame, const GstEnhanceOptions *options,
    GError **error)
{
  frame->ticket = frame;
  return cpu_submit (backend, frame, options, error);
}

static gboolean
finish (GstEnhanceBackend *backend, GstEnhanceFrame *frame, GError **error)
{
  g_usleep (g_random_int_range (0, 400));
  return TRUE;
}

GstEnhanceBackend *
gst_enhance_cuda_backend_new (
    GstElement *element, int device_id, GstEnhanceTransfers *transfers, GError **error)
{
  GstEnhanceBackend *backend = gst_enhance_cpu_backend_new ();

  g_atomic_pointer_set (&cpu_submit, backend->submit);
  backend->kind = GST_ENHANCE_BACKEND_CUDA;
  backend->submit = submit;
  backend->finish = finish;
  return backend;
}
