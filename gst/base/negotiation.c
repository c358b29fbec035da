/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/element.h"

#include <string.h>

static gboolean
init_format (GstEnhanceElement *self, GstEnhanceFormat *format, GstCaps *caps, GError **error)
{
  if (!gst_enhance_caps_are_video (caps))
    return TRUE;
  if (!gst_enhance_format_init_video (format, caps, error))
    return FALSE;
  if (format->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED)
    format->picture.interlaced = self->frames_as_fields > 0;
  return TRUE;
}

static gboolean
make_plan (GstEnhanceElement *self, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  const GstEnhanceFilter *filter = GST_ENHANCE_ELEMENT_GET_CLASS (self)->filter;
  GstEnhancePlan *plan = &self->plan;

  g_clear_pointer (&plan->data, g_bytes_unref);
  *plan =
      (GstEnhancePlan){ .settings = plan->settings, .group = 1, .memory = self->backend->memory };
  GST_OBJECT_LOCK (self);
  memcpy (plan->settings, self->settings, filter->settings_size);
  self->plan_is_stale = FALSE;
  GST_OBJECT_UNLOCK (self);

  return init_format (self, &plan->in, incaps, error) &&
      init_format (self, &plan->out, outcaps, error) && filter->plan (plan, incaps, outcaps, error);
}

static void
publish_timing (GstEnhanceElement *self)
{
  const GstEnhancePlan *plan = &self->plan;
  const GstVideoInfo *video = plan->in.is_video ? &plan->in.video : &plan->out.video;
  GstClockTime duration =
      video->fps_n > 0 ? gst_util_uint64_scale_int (GST_SECOND, video->fps_d, video->fps_n) : 0;

  GST_OBJECT_LOCK (self);
  gboolean changed =
      plan->group != self->group_size || (plan->group > 1 && duration != self->frame_duration);

  self->frame_duration = duration;
  self->group_size = plan->group;
  GST_OBJECT_UNLOCK (self);
  if (changed)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static gboolean
open_operation (GstEnhanceElement *self, GError **error)
{
  if (self->backend->configure (self->backend, &self->plan, error))
    return TRUE;
  if (!gst_enhance_lifecycle_fall_back (self, *error))
    return FALSE;
  g_clear_error (error);
  return self->backend->configure (self->backend, &self->plan, error);
}

static gboolean
replan (GstEnhanceElement *self, GstCaps *incaps, GstCaps *outcaps, gboolean may_wait)
{
  g_autoptr (GError) error = NULL;

  gst_enhance_group_finish (self);
  gst_enhance_stream_drain (self);
  GST_DEBUG_OBJECT (self, "planning %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, incaps, outcaps);
  gboolean planned = make_plan (self, incaps, outcaps, &error);

  if (planned && open_operation (self, &error)) {
    gst_caps_replace (&self->incaps, incaps);
    gst_caps_replace (&self->outcaps, outcaps);
    if (self->plan.warning)
      GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS, ("%s.", self->plan.warning), (NULL));
    self->refused = FALSE;
    self->restart = TRUE;
    publish_timing (self);
    return TRUE;
  }
  self->plan.operation = NULL;
  /* Sound video that does not suit the settings is only an error once a frame of it comes:
   * videoflip, for one, announces a size before it learns that it must turn it. */
  if (may_wait && !planned && self->plan.in.is_video && self->plan.out.is_video)
    return TRUE;
  /* Upstream tries again with each frame. */
  if (!self->refused)
    gst_enhance_element_fail (self, error);
  self->refused = TRUE;
  return FALSE;
}

static gboolean
plan_suits (GstEnhanceElement *self, GstCaps *incaps, GstCaps *outcaps)
{
  GST_OBJECT_LOCK (self);
  gboolean stale = self->plan_is_stale;
  GST_OBJECT_UNLOCK (self);

  return !stale && self->plan.operation && gst_caps_is_equal (incaps, self->incaps) &&
      gst_caps_is_equal (outcaps, self->outcaps);
}

/* Returns the output caps of a plan for @incaps, or NULL. */
static GstCaps *
plan_for (GstEnhanceElement *self, GstCaps *incaps, gboolean has_frame)
{
  g_autoptr (GstCaps) outcaps = gst_enhance_choose_output_caps (self, incaps);

  if (outcaps && (plan_suits (self, incaps, outcaps) || replan (self, incaps, outcaps, !has_frame)))
    return g_steal_pointer (&outcaps);
  return NULL;
}

gboolean
gst_enhance_negotiate (GstEnhanceElement *self, GstCaps *incaps, gboolean has_frame)
{
  gst_enhance_stream_drain (self);
  gst_pad_check_reconfigure (self->srcpad);

  g_autoptr (GstCaps) outcaps = plan_for (self, incaps, has_frame);

  /* Planning has made an auto element fall back, and the CPU cannot make CUDAMemory. */
  if (outcaps && self->plan.out.on_device && self->backend->kind == GST_ENHANCE_BACKEND_CPU)
    gst_caps_take (&outcaps, plan_for (self, incaps, has_frame));

  g_autoptr (GstCaps) current = gst_pad_get_current_caps (self->srcpad);
  gboolean agreed = outcaps &&
      ((current && gst_caps_is_equal (current, outcaps)) ||
          gst_pad_set_caps (self->srcpad, outcaps)) &&
      gst_enhance_allocation_decide (self, outcaps);

  if (!agreed)
    gst_pad_mark_reconfigure (self->srcpad);
  return agreed;
}
