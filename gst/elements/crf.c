/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-cudacrf
 *
 * cudacrf, cpucrf and autocrf snap a coarse, flickering mask to the picture's edges. The mask is
 * the frame's alpha.
 *
 * |[
 * gst-launch-1.0 v4l2src ! videoconvert ! alpha method=green ! autocrf ! compositor ! autovideosink
 * ]|
 */
#include "gst/base/filter.h"

#include "core/crf/state.h"

#define FIELD(name) offsetof (EnhanceCrfSettings, name)

static const GstEnhanceProperty properties[] = {
  { "iterations", "Iterations",
      "Rounds of inference; each refits the colour model and can move the edge further (0: "
      "passthrough)",
      GST_ENHANCE_INT, FIELD (iterations), .initial = 3, .max = 20 },
  { "radius", "Radius",
      "Pixels on each side of the mask's edge that are in doubt; about three times the mask's "
      "usual error (0: passthrough; -1: by the frame's size, 30 at 1080p)",
      GST_ENHANCE_INT, FIELD (radius), .initial = -1, .min = -1, .max = ENHANCE_CRF_MAX_RADIUS,
      .takes_effect = GST_ENHANCE_RENEGOTIATION },
  { "color-sigma", "Colour sigma",
      "Levels by which two colours may differ and still count as alike; lower follows fainter "
      "edges, higher ignores more noise",
      GST_ENHANCE_FLOAT, FIELD (color_sigma), .initial = 16, .min = 1, .max = 255 },
  { "temporal", "Temporal",
      "How firmly the last frame's result holds where nothing has moved (0: each frame alone)",
      GST_ENHANCE_FLOAT, FIELD (temporal), .initial = 0.5, .max = 1 },
  { NULL },
};

static gboolean
is_neutral (gconstpointer data)
{
  const EnhanceCrfSettings *settings = data;

  return settings->iterations == 0 || settings->radius == 0;
}

GST_ENHANCE_DECLARE_TWINS (crf);

static const GstEnhanceOperation operation = {
  GST_ENHANCE_TWINS (crf),
  .is_neutral = is_neutral,
};

static gboolean
make_plan (GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  plan->operation = &operation;
  return TRUE;
}

const GstEnhanceFilter gst_enhance_crf = {
  .name = "crf",
  .type_name = "Crf",
  .long_name = "Mask refiner",
  .description = "Snaps a coarse, flickering mask in the alpha channel to the picture's edges",
  .properties = properties,
  .settings_size = sizeof (EnhanceCrfSettings),
  .formats = "{ A420, AV12, RGBA, BGRA, ARGB, ABGR }",
  .plan = make_plan,
};
