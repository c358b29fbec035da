/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-cudawavelet
 *
 * cudawavelet, cpuwavelet and autowavelet remove noise from video, or transform it to wavelet
 * coefficients and back.
 *
 * |[
 * gst-launch-1.0 v4l2src ! autowavelet ! videoconvert ! autovideosink
 * ]|
 */
#include "gst/base/filter.h"

#include "core/denoise/state.h"
#include "core/dwt/schedule.h"
#include "gst/elements/dwt.h"

#define FIELD(name) offsetof (GstEnhanceWaveletSettings, name)

static const GEnumValue modes[] = {
  { ENHANCE_WAVELET_DENOISE, "Remove noise", "denoise" },
  { ENHANCE_WAVELET_FORWARD, "Video to coefficients", "forward" },
  { ENHANCE_WAVELET_INVERSE, "Coefficients to video", "inverse" },
  { ENHANCE_WAVELET_SUBBANDS, "Show the coefficients as video", "subbands" },
  { 0 },
};

static const GstEnhanceProperty properties[] = {
  { "mode", "Mode", "What to do with the video", GST_ENHANCE_ENUM, FIELD (dwt.mode),
      .initial = ENHANCE_WAVELET_DENOISE, .takes_effect = GST_ENHANCE_RENEGOTIATION,
      .enum_name = "GstEnhanceWaveletMode", .enum_values = modes },
  { "levels", "Levels",
      "Scales of detail, each twice as coarse as the one before; denoising uses at most 4",
      GST_ENHANCE_INT, FIELD (denoise.levels), .initial = 3, .min = 1, .max = ENHANCE_DWT_LEVELS,
      .takes_effect = GST_ENHANCE_RENEGOTIATION },
  { "strength", "Strength",
      "Below 1, leaves some of the noise (0: all of it); above 1, takes fine detail with it",
      GST_ENHANCE_FLOAT, FIELD (denoise.strength), .initial = 1, .max = 4 },
  { "chroma-strength", "Chroma strength", "Multiplies the strength for colour (0: leave it alone)",
      GST_ENHANCE_FLOAT, FIELD (denoise.chroma_strength), .initial = 1, .max = 4 },
  { "sigma", "Sigma",
      "Standard deviation of white noise, in 8-bit levels (-1: measure the noise in the picture)",
      GST_ENHANCE_FLOAT, FIELD (denoise.sigma), .initial = -1, .min = -1, .max = 255 },
  { "temporal", "Temporal",
      "How long past frames count in the average (0: not at all, each frame is denoised alone)",
      GST_ENHANCE_FLOAT, FIELD (denoise.temporal), .initial = 0.8, .max = 1 },
  { "sharpen", "Sharpen", "Lifts the fine detail that stands above the noise", GST_ENHANCE_FLOAT,
      FIELD (denoise.sharpen), .max = 4 },
  { "wavelet", "Wavelet", "The wavelet of mode=forward and mode=subbands", GST_ENHANCE_ENUM,
      FIELD (dwt.wavelet), .initial = ENHANCE_WAVELET_CDF97,
      .takes_effect = GST_ENHANCE_RENEGOTIATION, .enum_name = "GstEnhanceWaveletKind",
      .enum_values = gst_enhance_wavelet_kinds },
  { "frames", "Frames",
      "Frames that mode=forward and mode=subbands transform together (1: 2D; otherwise a multiple "
      "of 2 to the power of levels)",
      GST_ENHANCE_INT, FIELD (dwt.frames), .initial = 1, .min = 1, .max = ENHANCE_DWT_FRAMES,
      .takes_effect = GST_ENHANCE_RENEGOTIATION },
  { NULL },
};

static gboolean
is_neutral (gconstpointer data)
{
  const EnhanceDenoiseSettings *settings = data;

  return (settings->strength == 0 || settings->sigma == 0) && settings->sharpen == 0;
}

static GstStructure *
describe (gconstpointer data)
{
  static const char *const names[] = { "sigma", "sigma-cb", "sigma-cr" };
  const EnhanceDenoiseReport *report = data;
  GstStructure *structure =
      gst_structure_new ("wavelet", "scene-cut", G_TYPE_BOOLEAN, (gboolean) report->cut, NULL);

  for (int c = 0; c < report->colours; c++)
    gst_structure_set (structure, names[c], G_TYPE_DOUBLE, (double) report->sigma[c], NULL);
  return structure;
}

GST_ENHANCE_DECLARE_TWINS (denoise);

static const GstEnhanceOperation denoise = {
  GST_ENHANCE_TWINS (denoise),
  .is_neutral = is_neutral,
  .describe = describe,
  .report_size = sizeof (EnhanceDenoiseReport),
  .gives_fractions = TRUE,
};

static gboolean
make_plan (GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  const GstEnhanceWaveletSettings *settings = plan->settings;

  if (!plan->in.is_video || !plan->out.is_video || settings->dwt.mode == ENHANCE_WAVELET_SUBBANDS)
    return gst_enhance_dwt_plan (plan, incaps, outcaps, error);
  plan->operation = &denoise;
  return TRUE;
}

const GstEnhanceFilter gst_enhance_wavelet = {
  .name = "wavelet",
  .type_name = "Wavelet",
  .long_name = "Wavelet denoiser and transform",
  .description = "Removes noise from video, or transforms it to wavelet coefficients and back",
  .properties = properties,
  .settings_size = sizeof (GstEnhanceWaveletSettings),
  .reports = TRUE,
  .other_caps = GST_ENHANCE_WAVELET_CAPS,
  .transform_caps = gst_enhance_dwt_caps,
  .plan = make_plan,
};
