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
#include "gstenhancefilter.h"

#include "core/wavelet.h"
#include "gstenhancetransform.h"

#define FIELD(name) offsetof (EnhanceWaveletSettings, name)

static const GEnumValue modes[] = {
  { ENHANCE_WAVELET_DENOISE, "Remove noise", "denoise" },
  { ENHANCE_WAVELET_FORWARD, "Video to coefficients", "forward" },
  { ENHANCE_WAVELET_INVERSE, "Coefficients to video", "inverse" },
  { ENHANCE_WAVELET_SUBBANDS, "Show the coefficients as video", "subbands" },
  { 0 },
};

static const GstEnhanceProperty properties[] = {
  { "mode", "Mode", "What to do with the video", GST_ENHANCE_ENUM, FIELD (mode),
      .initial = ENHANCE_WAVELET_DENOISE, .takes_effect = GST_ENHANCE_RENEGOTIATION,
      .enum_name = "GstEnhanceWaveletMode", .enum_values = modes },
  { "levels", "Levels", "Scales of detail, each twice as coarse as the one before", GST_ENHANCE_INT,
      FIELD (levels), .initial = 3, .min = 1, .max = 8, .takes_effect = GST_ENHANCE_RENEGOTIATION },
  { "wavelet", "Wavelet", "The wavelet of mode=forward and mode=subbands", GST_ENHANCE_ENUM,
      FIELD (wavelet), .initial = ENHANCE_WAVELET_CDF97, .takes_effect = GST_ENHANCE_RENEGOTIATION,
      .enum_name = "GstEnhanceWaveletKind", .enum_values = gst_enhance_wavelet_kinds },
  { "frames", "Frames",
      "Frames that mode=forward and mode=subbands transform together (1: 2D; otherwise a multiple "
      "of 2 to the power of levels)",
      GST_ENHANCE_INT, FIELD (frames), .initial = 1, .min = 1, .max = 1024,
      .takes_effect = GST_ENHANCE_RENEGOTIATION },
  { NULL },
};

static gboolean
make_plan (GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  const EnhanceWaveletSettings *settings = plan->settings;

  if (!plan->in.is_video || !plan->out.is_video || settings->mode == ENHANCE_WAVELET_SUBBANDS)
    return gst_enhance_transform_plan (plan, incaps, outcaps, error);
  g_set_error (
      error, GST_STREAM_ERROR, GST_STREAM_ERROR_NOT_IMPLEMENTED, "denoising is not implemented");
  return FALSE;
}

const GstEnhanceFilter gst_enhance_wavelet = {
  .name = "wavelet",
  .type_name = "Wavelet",
  .long_name = "Wavelet denoiser and transform",
  .description = "Removes noise from video, or transforms it to wavelet coefficients and back",
  .properties = properties,
  .settings_size = sizeof (EnhanceWaveletSettings),
  .reports = TRUE,
  .other_caps = GST_ENHANCE_WAVELET_CAPS,
  .transform_caps = gst_enhance_transform_caps,
  .plan = make_plan,
};
