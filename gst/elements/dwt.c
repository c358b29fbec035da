/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/elements/dwt.h"

#include "core/dwt/schedule.h"

#define COEFFICIENTS "video/x-wavelet"
#define VIDEO "video/x-raw"

GST_ENHANCE_DECLARE_TWINS (dwt);
static const GstEnhanceOperation transform = { GST_ENHANCE_TWINS (dwt) };

const GEnumValue gst_enhance_wavelet_kinds[] = {
  { ENHANCE_WAVELET_HAAR, "Haar", "haar" },
  { ENHANCE_WAVELET_DB2, "Daubechies, four taps", "db2" },
  { ENHANCE_WAVELET_CDF53, "Cohen-Daubechies-Feauveau 5/3", "cdf53" },
  { ENHANCE_WAVELET_CDF97, "Cohen-Daubechies-Feauveau 9/7", "cdf97" },
  { 0 },
};

/* Renames the structures called @from, without the transform's own fields, and drops the rest. */
static GstCaps *
rename_caps (const GstCaps *caps, const char *from, const char *to)
{
  GstCaps *renamed = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *original = gst_caps_get_structure (caps, i);

    if (gst_structure_has_name (original, from)) {
      GstStructure *copy = gst_structure_copy (original);

      gst_structure_set_name (copy, to);
      gst_structure_remove_fields (copy, "version", "wavelet", "levels", "frames", NULL);
      renamed = gst_caps_merge_structure (renamed, copy);
    }
  }
  return renamed;
}

GstCaps *
gst_enhance_dwt_caps (gconstpointer settings, GstPadDirection direction, GstCaps *caps)
{
  const GstEnhanceWaveletSettings *both = settings;
  const EnhanceDwtSettings *chosen = &both->dwt;
  gboolean forward = chosen->mode == ENHANCE_WAVELET_FORWARD;

  if (!forward && chosen->mode != ENHANCE_WAVELET_INVERSE)
    return rename_caps (caps, VIDEO, VIDEO);
  if (forward != (direction == GST_PAD_SINK))
    return rename_caps (caps, COEFFICIENTS, VIDEO);

  GstCaps *coefficients = rename_caps (caps, VIDEO, COEFFICIENTS);

  if (forward)
    gst_caps_set_simple (coefficients, "version", G_TYPE_INT, 1, "wavelet", G_TYPE_STRING,
        gst_enhance_wavelet_kinds[chosen->wavelet].value_nick, "levels", G_TYPE_INT,
        both->denoise.levels, "frames", G_TYPE_INT, chosen->frames, NULL);
  return coefficients;
}

#define REFUSE(error, ...) \
  (g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, __VA_ARGS__), FALSE)

static gboolean
read_count (const GstStructure *fields, const char *name, int max, int *count, GError **error)
{
  return (gst_structure_get_int (fields, name, count) && *count >= 1 && *count <= max) ||
      REFUSE (error, "the caps " COEFFICIENTS " need a field %s from 1 to %d", name, max);
}

static gboolean
read_caps (const GstCaps *caps, EnhanceDwtSettings *settings, GError **error)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  const char *name = gst_structure_get_string (fields, "wavelet");
  const GEnumValue *kind = gst_enhance_wavelet_kinds;

  while (kind->value_nick && g_strcmp0 (kind->value_nick, name) != 0)
    kind++;
  if (!kind->value_nick)
    return REFUSE (
        error, "the caps " COEFFICIENTS " need a field wavelet: haar, db2, cdf53 or cdf97");
  settings->wavelet = (EnhanceWaveletKind) kind->value;
  return read_count (fields, "levels", ENHANCE_DWT_LEVELS, &settings->levels, error) &&
      read_count (fields, "frames", ENHANCE_DWT_FRAMES, &settings->frames, error);
}

static gboolean
check_frames (const EnhanceDwtSettings *settings, GError **error)
{
  int frames = settings->frames, unit = 1 << settings->levels;

  if (frames == 1 || frames % unit == 0)
    return TRUE;

  g_autofree char *fewer_levels =
      frames % 2 ? g_strdup ("") : g_strdup_printf (", or levels=%d", g_bit_nth_lsf (frames, -1));

  return REFUSE (error,
      "frames=%d does not suit levels=%d, which needs 1 or a multiple of %d: use frames=%d or "
      "frames=%d%s",
      frames, settings->levels, unit, MAX (frames / unit * unit, 1), (frames / unit + 1) * unit,
      fewer_levels);
}

/* A group may take half of the memory. The rest is for frames on their way, and for others. */
static gboolean
check_memory (const GstEnhancePlan *plan, const EnhancePicture *video, GError **error)
{
  const EnhanceDwtSettings *settings = plan->settings;
  EnhanceDwtSettings smaller = *settings;
  gsize limit = plan->memory / 2;

  if (enhance_dwt_slice_size (video, settings) > G_MAXUINT)
    return REFUSE (error, "a frame's coefficients would reach 4 GiB: use a smaller frame");
  while (smaller.frames > 1 && enhance_dwt_memory (video, &smaller) > limit)
    smaller.frames = MAX (smaller.frames - (1 << settings->levels), 1);
  if (smaller.frames == settings->frames)
    return TRUE;

  g_autofree char *needed = g_format_size (enhance_dwt_memory (video, settings));
  g_autofree char *allowed = g_format_size (limit);

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
      "a group of %d frames of %dx%d needs %s, and may take %s, half of the memory: use frames=%d "
      "at most, or a smaller frame",
      settings->frames, video->planes[0].width, video->planes[0].height, needed, allowed,
      smaller.frames);
  return FALSE;
}

gboolean
gst_enhance_dwt_plan (GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  const GstEnhanceWaveletSettings both = *(GstEnhanceWaveletSettings *) plan->settings;
  const GstEnhanceFormat *video = plan->in.is_video ? &plan->in : &plan->out;
  EnhanceDwtSettings *settings = plan->settings;

  /* The transform is opened with its own settings, and reads none after that. */
  *settings = both.dwt;
  settings->levels = both.denoise.levels;
  settings->components = (int) GST_VIDEO_INFO_N_COMPONENTS (&video->video);
  if (plan->in.is_video && plan->out.is_video) {
    settings->components = video->picture.colours;
  } else {
    settings->mode = plan->in.is_video ? ENHANCE_WAVELET_FORWARD : ENHANCE_WAVELET_INVERSE;
    if (!read_caps (plan->in.is_video ? outcaps : incaps, settings, error))
      return FALSE;
    gst_enhance_format_init_opaque (plan->in.is_video ? &plan->out : &plan->in,
        enhance_dwt_slice_size (&video->picture, settings));
  }
  plan->operation = &transform;
  plan->group = settings->frames;
  return check_frames (settings, error) && check_memory (plan, &video->picture, error);
}
