/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The CPU back end: runs each job on the streaming thread and its OpenMP workers. */
#include "gst/base/backend.h"

#include "cpu/runtime/runner.h"

#include <unistd.h>

typedef struct {
  GstEnhanceBackend parent;
  EnhanceIsa level;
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

typedef struct {
  GstEnhanceMapping mapping;
  EnhancePicture picture;
} Mapped;

/* Returns NULL without a @buffer, and after any error. */
static const EnhancePicture *
map_picture (Mapped *mapped, const GstEnhanceFormat *format, GstBuffer *buffer, GstMapFlags flags,
    GError **error)
{
  if (!buffer || *error || !gst_enhance_map (&mapped->mapping, format, buffer, flags, error))
    return NULL;
  mapped->picture = gst_enhance_format_picture (format, &mapped->mapping.surfaces);
  return &mapped->picture;
}

static gboolean
cpu_submit (GstEnhanceBackend *backend, GstEnhanceFrame *frame, const GstEnhanceOptions *options,
    GError **error)
{
  CpuBackend *self = (CpuBackend *) backend;
  const GstEnhancePlan *plan = self->plan;
  Mapped in = {}, out = {}, in_fractions = {}, out_fractions = {};
  EnhanceJob job = frame->job;

  /* Padding would otherwise carry old heap contents into files. */
  if (frame->out && plan->out.padded &&
      gst_enhance_format_is_default_layout (&plan->out, frame->out))
    gst_buffer_memset (frame->out, 0, 0, plan->out.size);

  job.in = map_picture (&in, &plan->in, frame->in, GST_MAP_READ, error);
  job.in_fractions =
      map_picture (&in_fractions, &plan->in, frame->in_fractions, GST_MAP_READ, error);
  job.out = map_picture (&out, &plan->out, frame->out, GST_MAP_WRITE, error);
  job.out_fractions =
      map_picture (&out_fractions, &plan->out, frame->out_fractions, GST_MAP_WRITE, error);
  if (job.out && frame->unchanged) {
    gst_video_frame_copy (&out.mapping.frame, &in.mapping.frame);
    job.out = NULL;
  }
  if (!*error && (!frame->unchanged || job.report))
    enhance_cpu_runner_process (self->runner, &job, options->threads);
  gst_enhance_unmap (&in.mapping);
  gst_enhance_unmap (&in_fractions.mapping);
  gst_enhance_unmap (&out.mapping);
  gst_enhance_unmap (&out_fractions.mapping);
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
  self->level = enhance_isa ();
  g_snprintf (self->parent.description, sizeof self->parent.description, "cpu (%s)",
      enhance_isa_name (self->level));
  return &self->parent;
}
