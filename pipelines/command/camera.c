/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Picks the best of a camera's modes: the largest picture that still moves smoothly. */

#include "input.h"

#define SMOOTH_RATE 24.0
/* Faster modes expose for less time, so they are noisier. */
#define BEST_RATE 30

/* What makes a mode good, the weightiest first. More is better. */
enum {
  MERIT_WHOLE_FRAMES,
  MERIT_SMOOTHNESS,
  MERIT_PIXELS,
  MERIT_RATE,
  MERIT_FORMAT,
  MERITS
};

typedef enum {
  FORMAT_OTHER, /* H.264 and the like, which add delay */
  FORMAT_GREY,
  FORMAT_JPEG,
  FORMAT_COLOUR,
  FORMAT_DEEP, /* a thermal core's raw counts, beside its own 8-bit rendering */
} FormatMerit;

static FormatMerit
rate_format (const GstStructure *mode)
{
  const gchar *name = gst_structure_get_string (mode, "format");

  if (gst_structure_has_name (mode, "image/jpeg"))
    return FORMAT_JPEG;
  if (!gst_structure_has_name (mode, "video/x-raw") || !name)
    return FORMAT_OTHER;

  const GstVideoFormatInfo *format =
      gst_video_format_get_info (gst_video_format_from_string (name));

  if (GST_VIDEO_FORMAT_INFO_DEPTH (format, 0) > 8)
    return FORMAT_DEEP;
  return GST_VIDEO_FORMAT_INFO_IS_GRAY (format) ? FORMAT_GREY : FORMAT_COLOUR;
}

/* Also settles the ranges in @mode. */
static void
rate_mode (GstStructure *mode, gdouble *merits)
{
  gint width = 0, height = 0, frames = 0, seconds = 1;

  gst_structure_fixate_field_nearest_int (mode, "width", 1920);
  gst_structure_fixate_field_nearest_int (mode, "height", 1080);
  gst_structure_fixate_field_nearest_fraction (mode, "framerate", BEST_RATE, 1);
  gst_structure_get_int (mode, "width", &width);
  gst_structure_get_int (mode, "height", &height);
  gst_structure_get_fraction (mode, "framerate", &frames, &seconds);

  gdouble rate = (gdouble) frames / seconds;

  merits[MERIT_FORMAT] = rate_format (mode);
  merits[MERIT_WHOLE_FRAMES] = merits[MERIT_FORMAT] != FORMAT_OTHER;
  merits[MERIT_SMOOTHNESS] = MIN (rate, SMOOTH_RATE);
  merits[MERIT_PIXELS] = (gdouble) width * height;
  merits[MERIT_RATE] = -ABS (rate - BEST_RATE);
}

static gboolean
is_better (const gdouble *merits, const gdouble *rival)
{
  for (int i = 0; i < MERITS; i++)
    if (merits[i] != rival[i])
      return merits[i] > rival[i];
  return FALSE;
}

GstCaps *
camera_choose_mode (const GstCaps *modes)
{
  g_autoptr (GstCaps) singles = gst_caps_normalize (gst_caps_copy (modes));
  gdouble merits[MERITS], best_merits[MERITS] = { -1 };
  GstCaps *best = NULL;

  for (guint i = 0; i < gst_caps_get_size (singles); i++) {
    if (!gst_caps_features_is_equal (
            gst_caps_get_features (singles, i), GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY))
      continue;

    GstStructure *mode = gst_caps_get_structure (singles, i);

    /* Such as a whole transport stream. */
    if (!gst_structure_has_field (mode, "width") || !gst_structure_has_field (mode, "framerate"))
      continue;
    /* The driver knows which of these the mode really has. */
    gst_structure_remove_fields (mode, "colorimetry", "interlace-mode", NULL);
    rate_mode (mode, merits);
    if (is_better (merits, best_merits)) {
      gst_caps_take (&best, gst_caps_copy_nth (singles, i));
      rate_mode (mode, best_merits);
    }
  }
  return best;
}

void
camera_list (void)
{
  g_autoptr (GstDeviceProvider) provider =
      gst_device_provider_factory_get_by_name ("v4l2deviceprovider");
  g_autolist (GstDevice) devices = provider ? gst_device_provider_get_devices (provider) : NULL;
  gboolean any = FALSE;

  for (GList *device = devices; device; device = device->next) {
    g_autoptr (GstStructure) properties = gst_device_get_properties (device->data);
    g_autoptr (GstCaps) modes = gst_device_get_caps (device->data);
    g_autoptr (GstCaps) mode = camera_choose_mode (modes);
    g_autofree gchar *name = gst_device_get_display_name (device->data);
    g_autofree gchar *text = mode ? gst_caps_to_string (mode) : NULL;

    if (mode && gst_device_has_classes (device->data, "Source")) {
      g_print ("%s\t%s\t%s\n", gst_structure_get_string (properties, "device.path"), name, text);
      any = TRUE;
    }
  }
  if (!any)
    g_printerr ("There is no camera.\n");
}
