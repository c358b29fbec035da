/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* histeq gives what it gets. Where downstream will not have that, deep video comes out at 8 bits,
 * and HDR as SDR. At 8 bits, deep HDR stays HDR only for those who ask for that by name. */
#include "gst/elements/histeq-caps.h"

#include "gst/memory/format.h"

/* A deep format, and the 8-bit one with the same components. */
static const char *const narrowings[][2] = {
  { "GRAY16_LE", "GRAY8" },
  { "GRAY16_BE", "GRAY8" },
  { "P010_10LE", "NV12" },
  { "P016_LE", "NV12" },
  { "I420_10LE", "I420" },
  { "I422_10LE", "Y42B" },
  { "Y444_16LE", "Y444" },
};

/* The formats that can be tone-mapped. */
static GstStaticCaps yuv_caps =
    GST_STATIC_CAPS ("video/x-raw, format = (string) " GST_ENHANCE_YUV_FORMATS);
/* BT.2100, in limited and in full range. */
static GstStaticCaps bt2100_caps = GST_STATIC_CAPS (
    "video/x-raw, colorimetry = (string) { bt2100-pq, bt2100-hlg, 1:6:14:7, 1:6:15:7 }");
static GstStaticCaps bt709_caps = GST_STATIC_CAPS ("video/x-raw, colorimetry = (string) bt709");

static GstCaps *
change_depth (GstCaps *caps, gboolean to_8_bits)
{
  GstCaps *result = gst_caps_new_empty ();

  for (gsize i = 0; i < G_N_ELEMENTS (narrowings); i++) {
    g_autoptr (GstCaps) format = gst_caps_new_simple (
        "video/x-raw", "format", G_TYPE_STRING, narrowings[i][!to_8_bits], NULL);
    GstCaps *other = gst_caps_make_writable (gst_caps_intersect (caps, format));

    gst_caps_set_simple (other, "format", G_TYPE_STRING, narrowings[i][to_8_bits], NULL);
    result = gst_caps_merge (result, other);
  }
  return result;
}

static GstCaps *
intersect_static (GstCaps *caps, GstStaticCaps *with)
{
  g_autoptr (GstCaps) other = gst_static_caps_get (with);

  return gst_caps_make_writable (gst_caps_intersect_full (caps, other, GST_CAPS_INTERSECT_FIRST));
}

/* What the HDR in @caps, which have one structure, becomes when it is tone-mapped. */
static GstCaps *
to_sdr (GstCaps *caps)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  const char *name = gst_structure_get_string (fields, "colorimetry");
  g_autoptr (GstCaps) bt2100 = gst_static_caps_get (&bt2100_caps);
  GstVideoColorimetry hdr, sdr;

  gst_video_colorimetry_from_string (&sdr, GST_VIDEO_COLORIMETRY_BT709);
  if (name && gst_video_colorimetry_from_string (&hdr, name) &&
      gst_enhance_transfer_of (&hdr) != ENHANCE_TRANSFER_SDR)
    sdr.primaries = gst_enhance_has_bt2020_primaries (&hdr) ? sdr.primaries : hdr.primaries;
  else if (!gst_structure_has_field (fields, "colorimetry") ||
      !gst_caps_can_intersect (caps, bt2100))
    return gst_caps_new_empty ();

  GstCaps *result = intersect_static (caps, &yuv_caps);
  g_autofree char *sdr_name = gst_video_colorimetry_to_string (&sdr);

  gst_caps_set_simple (result, "colorimetry", G_TYPE_STRING, sdr_name, NULL);
  for (guint i = 0; i < gst_caps_get_size (result); i++)
    gst_structure_remove_fields (
        gst_caps_get_structure (result, i), "mastering-display-info", "content-light-level", NULL);
  return result;
}

/* The HDR from which tone mapping gives something in @caps. */
static GstCaps *
from_sdr (GstCaps *caps)
{
  g_autoptr (GstCaps) yuv = intersect_static (caps, &yuv_caps);
  g_autoptr (GstCaps) sdr = intersect_static (yuv, &bt709_caps);

  for (guint i = 0; i < gst_caps_get_size (sdr); i++)
    gst_structure_remove_field (gst_caps_get_structure (sdr, i), "colorimetry");
  return intersect_static (sdr, &bt2100_caps);
}

GstCaps *
gst_enhance_histeq_transform_caps (gconstpointer settings, GstPadDirection direction, GstCaps *caps)
{
  GstCaps *result = gst_caps_copy (caps);

  if (direction == GST_PAD_SRC) {
    result = gst_caps_merge (result, change_depth (caps, FALSE));
    return gst_caps_merge (result, from_sdr (result));
  }
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    g_autoptr (GstCaps) one = gst_caps_copy_nth (caps, i);
    GstCaps *sdr = to_sdr (one), *narrow = change_depth (sdr, TRUE);

    result = gst_caps_merge (gst_caps_merge (result, sdr), narrow);
  }
  return gst_caps_merge (result, change_depth (caps, TRUE));
}
