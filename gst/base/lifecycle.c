/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/element.h"

static void
publish_backend (GstEnhanceElement *self, GstEnhanceBackend *backend)
{
  self->backend = backend;
  GST_OBJECT_LOCK (self);
  self->backend_kind = backend ? backend->kind : GST_ENHANCE_BACKEND_NONE;
  self->offered_cuda |= self->backend_kind == GST_ENHANCE_BACKEND_CUDA;
  gst_context_replace (&self->context, backend ? backend->context : NULL);
  GST_OBJECT_UNLOCK (self);
  if (GST_ENHANCE_ELEMENT_GET_CLASS (self)->backends == GST_ENHANCE_BACKEND_AUTO)
    g_object_notify (G_OBJECT (self), "backend");
}

static void
close_backend (GstEnhanceElement *self)
{
  GstEnhanceBackend *backend = self->backend;

  if (!backend)
    return;
  g_clear_pointer (&self->output, gst_enhance_output_queue_free);
  gst_enhance_group_discard (self);
  publish_backend (self, NULL);
  backend->free (backend);
}

static gboolean
use_backend (GstEnhanceElement *self, GstEnhanceBackend *backend)
{
  GST_INFO_OBJECT (self, "back end: %s", backend->description);
  publish_backend (self, backend);
  if (gst_enhance_stream_start (self))
    return TRUE;
  close_backend (self);
  return FALSE;
}

gboolean
gst_enhance_lifecycle_fall_back (GstEnhanceElement *self, const GError *cause)
{
  GstEnhanceElementClass *klass = GST_ENHANCE_ELEMENT_GET_CLASS (self);

  if (klass->backends != GST_ENHANCE_BACKEND_AUTO ||
      (self->backend && self->backend->kind == GST_ENHANCE_BACKEND_CPU))
    return FALSE;
  /* Having no GPU is what an auto element is for, and no reason to warn. */
  if (g_error_matches (cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND))
    GST_INFO_OBJECT (self, "not using CUDA: %s", cause->message);
  else
    GST_ELEMENT_WARNING (self, RESOURCE, FAILED,
        ("auto%s cannot use CUDA, and runs on the CPU: %s.", klass->filter->name, cause->message),
        (NULL));
  close_backend (self);
  return use_backend (self, gst_enhance_cpu_backend_new ());
}

static gboolean
open_backend (GstEnhanceElement *self, int device_id)
{
  GstEnhanceElementClass *klass = GST_ENHANCE_ELEMENT_GET_CLASS (self);
  const char *name = klass->filter->name;
  g_autoptr (GError) error = NULL;

  if (klass->backends == GST_ENHANCE_BACKEND_CPU)
    return use_backend (self, gst_enhance_cpu_backend_new ());

  GstEnhanceBackend *backend =
      gst_enhance_cuda_backend_new (GST_ELEMENT (self), device_id, &self->transfers, &error);

  if (backend)
    return use_backend (self, backend);
  if (gst_enhance_lifecycle_fall_back (self, error))
    return TRUE;
  GST_ELEMENT_ERROR (self, RESOURCE, NOT_FOUND,
      ("cuda%s cannot start: %s. cpu%s does the same without a GPU.", name, error->message, name),
      (NULL));
  return FALSE;
}

gboolean
gst_enhance_lifecycle_start (GstEnhanceElement *self)
{
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  int device_id = self->options.device_id;

  for (guint i = 0; !error && i < GST_ENHANCE_ELEMENT_GET_CLASS (self)->properties->len; i++)
    error = self->bad_values[i] ? g_error_copy (self->bad_values[i]) : NULL;
  self->offered_cuda = FALSE;
  self->transfers = (GstEnhanceTransfers){};
  GST_OBJECT_UNLOCK (self);
  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
  gst_enhance_stream_forget (self);
  if (error)
    gst_enhance_element_fail (self, error);
  return !error && open_backend (self, device_id);
}

void
gst_enhance_lifecycle_stop (GstEnhanceElement *self)
{
  close_backend (self);
  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  gst_clear_object (&self->pool);
  gst_clear_caps (&self->incaps);
  gst_clear_caps (&self->outcaps);
  self->plan.operation = NULL;
  g_clear_pointer (&self->plan.data, g_bytes_unref);
}
