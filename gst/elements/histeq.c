/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-cudahisteq
 *
 * cudahisteq, cpuhisteq and autohisteq bring out what is dark in video, and what is flat in
 * thermal video, without flicker and with its colour.
 *
 * |[
 * gst-launch-1.0 v4l2src ! autohisteq ! videoconvert ! autovideosink
 * ]|
 */
#include "gst/base/filter.h"

#include "core/histeq/state.h"
#include "gst/elements/histeq-caps.h"
#include "gst/elements/rect.h"

#define FIELD(name) offsetof (EnhanceHisteqSettings, name)

static gboolean
parse_roi (const char *text, gpointer field)
{
  if (text && *text)
    return gst_enhance_rect_parse (text, field);
  *(EnhanceRect *) field = (EnhanceRect){};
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
      "Equalise, adding at most this much contrast, in OpenCV's 8-bit units (0: no limit; -1: only "
      "lift what is dark, or no limit for mode=global with max-gain=0)",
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
      "Set the exposure first, and let no part of the range lose its detail (false: only equalise)",
      GST_ENHANCE_BOOL, FIELD (stretch), .initial = TRUE },
  { "max-gain", "Maximum gain",
      "Cap on the whole mapping's slope, at least 1 (0: no cap; -1: as much as the measured noise "
      "and codec blocks allow)",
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
  { "white-balance", "White balance",
      "How much of the light's colour to take away (0: none; 1: all of it)", GST_ENHANCE_FLOAT,
      FIELD (white_balance), .max = 1 },
  { NULL },
};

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
  .description = "Lights up dark, backlit, hazy and thermal video",
  .properties = properties,
  .settings_size = sizeof (EnhanceHisteqSettings),
  .reports = TRUE,
  .takes_fractions = TRUE,
  .transform_caps = gst_enhance_histeq_transform_caps,
  .plan = make_plan,
};
