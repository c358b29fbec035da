/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/element.h"

#define SIZES                                                                                   \
  "width = (int) [ 1, " G_STRINGIFY (ENHANCE_MAX_SIDE) " ], height = (int) [ 1, " G_STRINGIFY ( \
      ENHANCE_MAX_SIDE) " ], framerate = " GST_VIDEO_FPS_RANGE

static GstStaticCaps system_caps =
    GST_STATIC_CAPS ("video/x-raw, format = (string) " GST_ENHANCE_FORMATS ", " SIZES);

#ifdef HAVE_GST_CUDA
static GstStaticCaps device_caps =
    GST_STATIC_CAPS ("video/x-raw(" GST_ENHANCE_CUDA_MEMORY
                     "), format = (string) " GST_ENHANCE_CUDA_FORMATS ", " SIZES);
#else
static GstStaticCaps device_caps = GST_STATIC_CAPS_NONE;
#endif

GstCaps *
gst_enhance_template_caps (const GstEnhanceFilter *filter, GstEnhanceBackendKind backends)
{
  GstCaps *caps = gst_caps_new_empty ();

  if (backends & GST_ENHANCE_BACKEND_CUDA)
    gst_caps_append (caps, gst_static_caps_get (&device_caps));
  gst_caps_append (caps, gst_static_caps_get (&system_caps));
  if (filter->formats) {
    g_autofree char *text =
        g_strconcat ("video/x-raw(ANY), format = (string) ", filter->formats, NULL);
    g_autoptr (GstCaps) formats = gst_caps_from_string (text);

    gst_caps_take (&caps, gst_caps_intersect_full (caps, formats, GST_CAPS_INTERSECT_FIRST));
  }
  if (filter->other_caps)
    gst_caps_append (caps, gst_caps_from_string (filter->other_caps));
  return caps;
}

static GstCaps *
in_memory (const GstCaps *caps, const char *feature)
{
  GstCaps *copy = gst_caps_copy (caps);

  gst_caps_set_features_simple (copy, gst_caps_features_from_string (feature));
  return copy;
}

/* After a late fall-back, upstream may have chosen CUDAMemory already. Mapping it downloads it. */
static GstCaps *
usable_caps (GstEnhanceElement *self, gboolean for_input)
{
  GST_OBJECT_LOCK (self);
  gboolean on_host =
      self->backend_kind == GST_ENHANCE_BACKEND_CPU && !(for_input && self->offered_cuda);
  GST_OBJECT_UNLOCK (self);

  return on_host ? gst_caps_ref (GST_ENHANCE_ELEMENT_GET_CLASS (self)->cpu_caps)
                 : gst_pad_get_pad_template_caps (self->sinkpad);
}

GstCaps *
gst_enhance_caps_across (GstEnhanceElement *self, GstPadDirection direction, GstCaps *caps)
{
  const GstEnhanceFilter *filter = GST_ENHANCE_ELEMENT_GET_CLASS (self)->filter;

  GST_OBJECT_LOCK (self);
  g_autofree gpointer settings = g_memdup2 (self->settings, filter->settings_size);
  GST_OBJECT_UNLOCK (self);

  g_autoptr (GstCaps) usable = usable_caps (self, direction == GST_PAD_SINK);
  g_autoptr (GstCaps) usable_across = usable_caps (self, direction == GST_PAD_SRC);
  g_autoptr (GstCaps) ours = gst_caps_intersect_full (caps, usable, GST_CAPS_INTERSECT_FIRST);
  g_autoptr (GstCaps) plain = in_memory (ours, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
  GstCaps *other = filter->transform_caps ? filter->transform_caps (settings, direction, plain)
                                          : gst_caps_ref (plain);
  g_autoptr (GstCaps) anywhere = gst_caps_merge (in_memory (other, GST_ENHANCE_CUDA_MEMORY), other);

  return gst_caps_intersect_full (anywhere, usable_across, GST_CAPS_INTERSECT_FIRST);
}

/* The part of the peer's caps that names CUDAMemory. */
static GstCaps *
device_caps_of_peer (GstPad *pad)
{
  g_autoptr (GstCaps) peer = gst_pad_peer_query_caps (pad, NULL);
  GstCaps *named = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (peer); i++) {
    g_autoptr (GstCaps) one = gst_caps_copy_nth (peer, i);

    if (gst_enhance_caps_are_on_device (one))
      gst_caps_append (named, g_steal_pointer (&one));
  }
  return named;
}

/* Whether frames from @pad reach someone who does not ask for CUDAMemory. A sink that takes any
 * caps would write it out with its padding, and behind a tee such a sink leaves no trace in the
 * caps. So this follows every branch, through the elements that pass anything on. */
static gboolean
reaches_host_reader (GstPad *pad, gpointer unused)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  if (!peer)
    return FALSE;
  g_autoptr (GstCaps) named = device_caps_of_peer (pad);
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (peer);

  return gst_caps_is_empty (named) ||
      (gst_caps_is_any (template) && gst_pad_forward (peer, reaches_host_reader, NULL));
}

/* Narrows @caps to @preferred, unless nothing would be left. Takes both. */
static GstCaps *
prefer (GstCaps *caps, GstCaps *preferred)
{
  g_autoptr (GstCaps) both = gst_caps_intersect_full (caps, preferred, GST_CAPS_INTERSECT_FIRST);

  if (!gst_caps_is_empty (both))
    gst_caps_replace (&caps, both);
  gst_caps_unref (preferred);
  return caps;
}

GstCaps *
gst_enhance_choose_output_caps (GstEnhanceElement *self, GstCaps *caps)
{
  g_autoptr (GstCaps) possible = gst_enhance_caps_across (self, GST_PAD_SINK, caps);
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (self->srcpad, possible);
  int height = 0;

  if (!gst_caps_can_intersect (wanted, possible))
    return NULL;

  GstCaps *other = gst_caps_intersect_full (wanted, possible, GST_CAPS_INTERSECT_FIRST);

  other = prefer (other,
      gst_caps_merge (in_memory (caps, GST_ENHANCE_CUDA_MEMORY),
          in_memory (caps, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY)));
  /* In older releases, CUDAMemory of odd height is a chroma row short. */
  gst_structure_get_int (gst_caps_get_structure (caps, 0), "height", &height);
  if (height % 2 == 0 && !reaches_host_reader (self->srcpad, NULL))
    other = prefer (other, device_caps_of_peer (self->srcpad));
  other = prefer (other, in_memory (other, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY));
  return gst_caps_fixate (other);
}
