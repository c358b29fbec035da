/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The CPU back end: runs each job on the streaming thread and its OpenMP workers. */
#include "gstenhancebackend.h"

#include "cpu/runner.h"

#include <unistd.h>

typedef struct {
  GstEnhanceBackend parent;
  EnhanceCpuLevel level;
  const GstEnhancePlan *plan;
  EnhanceCpuRunner *runner;
} CpuBackend;

static gboolean
cpu_configure (GstEnhanceBackend *backend, const GstEnhancePlan *plan, GError **error)
{
  CpuBackend *self = (CpuBackend *) backend;
  EnhanceSetup setup = { plan->in.picture, plan->out.picture, plan->settings, NULL };

  g_clear_pointer (&self->runner, enhance_cpu_runner_free);
  self->plan = plan;
  self->runner = enhance_cpu_runner_new (plan->operation->cpu[self->level], setup);
  if (!self->runner)
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
        "there is not enough memory for frames of this size");
  return self->runner != NULL;
}

static gboolean
cpu_submit (GstEnhanceBackend *backend, GstEnhanceFrame *frame, const GstEnhanceOptions *options,
    GError **error)
{
  CpuBackend *self = (CpuBackend *) backend;
  const GstEnhancePlan *plan = self->plan;
  GstEnhanceMapping in = { 0 }, out = { 0 };
  EnhancePicture in_picture, out_picture;
  EnhanceJob job = frame->job;

  /* Padding would otherwise carry old heap contents into files. */
  if (frame->out && plan->out.padded &&
      gst_enhance_format_is_default_layout (&plan->out, frame->out))
    gst_buffer_memset (frame->out, 0, 0, plan->out.size);

  if (frame->in && gst_enhance_map (&in, &plan->in, frame->in, GST_MAP_READ, error)) {
    in_picture = gst_enhance_format_picture (&plan->in, &in.blocks);
    job.in = &in_picture;
  }
  if (frame->out && !*error &&
      gst_enhance_map (&out, &plan->out, frame->out, GST_MAP_WRITE, error)) {
    out_picture = gst_enhance_format_picture (&plan->out, &out.blocks);
    job.out = frame->unchanged ? NULL : &out_picture;
    if (frame->unchanged)
      gst_video_frame_copy (&out.frame, &in.frame);
  }
  if (!*error && (!frame->unchanged || job.report))
    enhance_cpu_runner_process (self->runner, &job, options->threads);
  gst_enhance_unmap (&in);
  gst_enhance_unmap (&out);
  return !*error;
}

static void
cpu_free (GstEnhanceBackend *backend)
{
  CpuBackend *self = (CpuBackend *) backend;

  g_clear_pointer (&self->runner, enhance_cpu_runner_free);
  g_free (self);
}

GstEnhanceBackend *
gst_enhance_cpu_backend_new (void)
{
  CpuBackend *self = g_new0 (CpuBackend, 1);

  self->parent = (GstEnhanceBackend){
    .kind = GST_ENHANCE_BACKEND_CPU,
    .memory = (gsize) sysconf (_SC_PHYS_PAGES) * sysconf (_SC_PAGESIZE),
    .configure = cpu_configure,
    .submit = cpu_submit,
    .free = cpu_free,
  };
  self->level = enhance_cpu_level ();
  g_snprintf (self->parent.description, sizeof self->parent.description, "cpu (%s)",
      enhance_cpu_level_name (self->level));
  return &self->parent;
}
