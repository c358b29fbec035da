/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-cudahisteq
 *
 * cudahisteq, cpuhisteq and autohisteq spread the brightness of dark, flat or thermal video over
 * the whole range, without flicker and with its colour.
 *
 * |[
 * gst-launch-1.0 v4l2src ! autohisteq ! videoconvert ! autovideosink
 * ]|
 */
#include "gstenhancefilter.h"

#include "core/histeq.h"
#include "gstenhancerect.h"

#define FIELD(name) offsetof (EnhanceHisteqSettings, name)

static gboolean
parse_roi (const char *text, gpointer field)
{
  if (text && *text)
    return gst_enhance_rect_parse (text, field);
  *(EnhanceRect *) field = (EnhanceRect){ 0 };
  return TRUE;
}

static const GEnumValue modes[] = {
  { ENHANCE_HISTEQ_CLAHE, "A curve for each tile, blended between them", "clahe" },
  { ENHANCE_HISTEQ_GLOBAL, "One curve for the whole picture", "global" },
  { 0 },
};

static const GstEnhanceProperty properties[] = {
  { "mode", "Mode", "Whether each part of the picture gets a curve of its own", GST_ENHANCE_ENUM,
      FIELD (mode), .initial = ENHANCE_HISTEQ_CLAHE, .takes_effect = GST_ENHANCE_RENEGOTIATION,
      .enum_name = "GstEnhanceHisteqMode", .enum_values = modes },
  { "clip-limit", "Clip limit",
      "How much contrast equalisation may add, in OpenCV's 8-bit units (0: no clipping; -1: a mild "
      "limit, or none for mode=global with max-gain=0)",
      GST_ENHANCE_FLOAT, FIELD (clip_limit), .initial = -1, .min = -1, .max = 256 },
  { "tiles-x", "Tiles across", "Columns of tiles in mode=clahe; more bring out smaller details",
      GST_ENHANCE_INT, FIELD (tiles_x), .initial = 8, .min = 1, .max = ENHANCE_HISTEQ_MAX_TILES,
      .takes_effect = GST_ENHANCE_RENEGOTIATION },
  { "tiles-y", "Tiles down", "Rows of tiles in mode=clahe; more bring out smaller details",
      GST_ENHANCE_INT, FIELD (tiles_y), .initial = 8, .min = 1, .max = ENHANCE_HISTEQ_MAX_TILES,
      .takes_effect = GST_ENHANCE_RENEGOTIATION },
  { "strength", "Strength", "Blend from the input (0: passthrough) to the full effect (1)",
      GST_ENHANCE_FLOAT, FIELD (strength), .initial = 1, .max = 1 },
  { "stretch", "Stretch",
      "First spread the occupied range, ignoring outliers, and lift a dark picture's mid-tones",
      GST_ENHANCE_BOOL, FIELD (stretch), .initial = TRUE },
  { "max-gain", "Maximum gain",
      "Cap on the whole mapping's slope, at least 1 (0: no cap; -1: as much as the measured noise "
      "and the input's own step allow)",
      GST_ENHANCE_FLOAT, FIELD (max_gain), .initial = -1, .min = -1, .max = 65535 },
  { "smoothing", "Smoothing",
      "Seconds over which the mapping follows the scene; a cut is followed at once (0: each frame "
      "alone)",
      GST_ENHANCE_FLOAT, FIELD (smoothing), .initial = 0.5, .max = 3600 },
  { "freeze", "Freeze", "Hold the present mapping", GST_ENHANCE_BOOL, FIELD (freeze) },
  { "roi", "Region of interest",
      "Measure only this rectangle, as \"x,y,width,height\" in pixels; the whole frame is mapped",
      GST_ENHANCE_TEXT, FIELD (roi), .parse = parse_roi,
      .form = "\"x,y,width,height\" in whole pixels, such as \"0,120,640,360\"" },
  { "saturation", "Saturation",
      "Scales the colour, after it has followed the luma's gain (0: grey)", GST_ENHANCE_FLOAT,
      FIELD (saturation), .initial = 1, .max = 4 },
  { NULL },
};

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

static GstCaps *
transform_caps (gconstpointer settings, GstPadDirection direction, GstCaps *caps)
{
  GstCaps *result = gst_caps_copy (caps);
  int here = direction == GST_PAD_SINK ? 0 : 1;

  for (gsize i = 0; i < G_N_ELEMENTS (narrowings); i++) {
    g_autoptr (GstCaps) format =
        gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, narrowings[i][here], NULL);
    GstCaps *other = gst_caps_make_writable (gst_caps_intersect (caps, format));

    gst_caps_set_simple (other, "format", G_TYPE_STRING, narrowings[i][1 - here], NULL);
    result = gst_caps_merge (result, other);
  }
  return result;
}

static gboolean
is_neutral (gconstpointer settings)
{
  return ((const EnhanceHisteqSettings *) settings)->strength == 0;
}

static GstStructure *
describe (gconstpointer data)
{
  const EnhanceHisteqReport *report = data;
  GstStructure *structure = gst_structure_new ("histeq", "first-bin", G_TYPE_DOUBLE,
      (double) report->first_bin, "bin-width", G_TYPE_DOUBLE, (double) report->bin_width, "low",
      G_TYPE_DOUBLE, (double) report->low, "high", G_TYPE_DOUBLE, (double) report->high, "noise",
      G_TYPE_DOUBLE, (double) report->noise, "gain", G_TYPE_DOUBLE, (double) report->gain, NULL);
  GValue histogram = G_VALUE_INIT, count = G_VALUE_INIT;

  gst_value_array_init (&histogram, ENHANCE_HISTEQ_BINS);
  g_value_init (&count, G_TYPE_UINT);
  for (int k = 0; k < ENHANCE_HISTEQ_BINS; k++) {
    g_value_set_uint (&count, report->histogram[k]);
    gst_value_array_append_value (&histogram, &count);
  }
  gst_structure_take_value (structure, "histogram", &histogram);
  return structure;
}

GST_ENHANCE_DECLARE_TWINS (histeq);

static const GstEnhanceOperation operation = {
  GST_ENHANCE_TWINS (histeq),
  .is_neutral = is_neutral,
  .describe = describe,
  .report_size = sizeof (EnhanceHisteqReport),
};

static gboolean
make_plan (GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  plan->operation = &operation;
  return TRUE;
}

const GstEnhanceFilter gst_enhance_histeq = {
  .name = "histeq",
  .type_name = "Histeq",
  .long_name = "Histogram equaliser",
  .description = "Spreads the brightness of dark, flat or thermal video over the whole range",
  .properties = properties,
  .settings_size = sizeof (EnhanceHisteqSettings),
  .reports = TRUE,
  .transform_caps = transform_caps,
  .plan = make_plan,
};
