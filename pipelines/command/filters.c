/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters.h"

#include "encoder.h"

#include <string.h>

#define FILTERS " inpaint wavelet histeq "
#define QUEUE "queue max-size-buffers=2 max-size-bytes=0 max-size-time=0"

static const gchar *const with_presets[] = { "wavelet", "histeq" };

static GStrv
list_presets (const gchar *filter)
{
  g_autofree gchar *name = g_strconcat ("auto", filter, NULL);
  g_autoptr (GstElement) element = gst_element_factory_make (name, NULL);

  return (element ? gst_preset_get_preset_names (gst_object_ref_sink (element)) : NULL)
      ?: g_new0 (gchar *, 1);
}

static gboolean
has_preset (const gchar *filter, const gchar *preset)
{
  g_auto (GStrv) names = preset ? list_presets (filter) : NULL;

  return names && g_strv_contains ((const gchar *const *) names, preset);
}

void
filters_list_presets (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (with_presets); i++) {
    g_auto (GStrv) names = list_presets (with_presets[i]);

    for (GStrv name = names; *name; name++)
      g_print ("%s\t%s\n", *name, with_presets[i]);
  }
}

static gboolean
is_used (const Options *options, const gchar *filter)
{
  if (g_str_equal (filter, "wavelet"))
    return options->denoise;
  if (g_str_equal (filter, "histeq"))
    return options->tone;
  for (GStrv setting = options->settings; setting && *setting; setting++)
    if (g_str_has_prefix (*setting, "inpaint."))
      return TRUE;
  return options->rectangles != NULL;
}

/* Returns filter, property and value, or fewer. */
static GStrv
split_setting (const gchar *setting)
{
  return g_regex_match_simple ("^\\w+\\.[-\\w]+=", setting, G_REGEX_RAW, 0)
      ? g_strsplit_set (setting, ".=", 3)
      : g_new0 (gchar *, 1);
}

gboolean
filters_check (const Options *options, GError **error)
{
  if (options->preset && !has_preset ("wavelet", options->preset) &&
      !has_preset ("histeq", options->preset))
    return FAIL (
        error, "No filter has a preset named '%s'; --list-presets lists them", options->preset);
  for (GStrv setting = options->settings; setting && *setting; setting++) {
    g_auto (GStrv) parts = split_setting (*setting);

    if (!*parts || !is_one_of (*parts, FILTERS))
      return FAIL (error, "'%s' is not FILTER.PROPERTY=VALUE, for one of:" FILTERS, *setting);
    if (!is_used (options, *parts))
      return FAIL (error, "'%s' is for a filter that is switched off", *setting);
  }
  return TRUE;
}

/* Later settings override earlier ones. */
static void
add_filter (Plan *plan, const Options *options, const gchar *filter, gdouble most_strength)
{
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  if (!is_used (options, filter))
    return;
  plan_add (plan, "! auto%s", filter);
  if (has_preset (filter, options->preset))
    plan_set (plan, "@preset", options->preset);
  if (most_strength > 0 && options->strength >= 0)
    plan_set (plan, "strength",
        g_ascii_formatd (number, sizeof number, "%g", MIN (options->strength, most_strength)));
  if (options->rectangles && g_str_equal (filter, "inpaint")) {
    g_autofree gchar *regions = g_strjoinv (";", options->rectangles);

    plan_set (plan, "regions", regions);
  }
  for (GStrv setting = options->settings; setting && *setting; setting++) {
    g_auto (GStrv) parts = split_setting (*setting);

    if (g_str_equal (parts[0], filter))
      plan_set (plan, parts[1], parts[2]);
  }
}

/* Players then have nothing to turn, and rectangles are where the user sees them. */
static void
add_turn (Plan *plan, GstVideoInfo *video, const GstTagList *tags)
{
  static const gchar *const names[] = { "identity", "90r", "180", "90l", "horiz", "vert", "ul-lr",
    "ur-ll" };
  GstVideoOrientationMethod turn = GST_VIDEO_ORIENTATION_IDENTITY;

  if (!tags || !gst_video_orientation_from_tag ((GstTagList *) tags, &turn) ||
      turn == GST_VIDEO_ORIENTATION_IDENTITY)
    return;
  if (GST_VIDEO_INFO_IS_INTERLACED (video))
    plan_add (plan, "! deinterlace fields=top ! videoconvert");
  video->interlace_mode = GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  plan_add (plan, "! videoflip video-direction=%s ! videoconvert", names[turn]);
  if (is_one_of (names[turn], " 90r 90l ul-lr ur-ll ")) {
    GstVideoInfo before = *video;

    video->width = before.height;
    video->height = before.width;
    video->par_n = before.par_d;
    video->par_d = before.par_n;
  }
}

void
filters_add_tone_map (Plan *plan)
{
  plan_add (plan, "! autohisteq strength=0 ! video/x-raw,colorimetry=bt709");
}

/* From grey or YUV to YUV, videoconvert copies luma even if the ranges differ. By way of RGB, it
 * does not. */
void
filters_add_detour (Plan *plan)
{
  plan_add (plan, "! videoconvert ! video/x-raw,format=RGB");
}

static void
add_side (Plan *plan, const GstVideoInfo *video, const gchar *side)
{
  if (is_hdr (video))
    filters_add_tone_map (plan);
  if (GST_VIDEO_INFO_IS_GRAY (video))
    filters_add_detour (plan);
  plan_add (plan, "! videoconvert ! sides.%s", side);
}

void
filters_add (Plan *plan, const Options *options, GstVideoInfo *source, const GstTagList *tags)
{
  /* videoconvert hands on untouched what the next element takes. */
  plan_add (plan, "! videoconvert");
  add_turn (plan, source, tags);
  if (options->compare) {
    plan_add (plan, "! tee name=both ! " QUEUE);
    add_side (plan, source, "before");
    plan_add (plan, "both. ! " QUEUE);
  }
  add_filter (plan, options, "inpaint", 0);
  add_filter (plan, options, "wavelet", 4);
  add_filter (plan, options, "histeq", 1);
  if (!options->compare)
    return;
  add_side (plan, source, "after");
  plan_add (plan, "sidebyside name=sides");

  GstVideoInfo side = *source;

  gst_video_info_set_interlaced_format (source, GST_VIDEO_FORMAT_Y444, side.interlace_mode,
      2 * (guint) side.width, (guint) side.height);
  source->par_n = side.par_n;
  source->par_d = side.par_d;
  source->fps_n = side.fps_n;
  source->fps_d = side.fps_d;
  if (GST_VIDEO_INFO_IS_YUV (&side) && !is_hdr (&side))
    source->colorimetry = side.colorimetry;
  else
    gst_video_colorimetry_from_string (&source->colorimetry, GST_VIDEO_COLORIMETRY_BT709);
}

gchar *
filters_name_backends (GstBin *pipeline)
{
  gboolean used[3] = {};

  GST_OBJECT_LOCK (pipeline);
  for (GList *child = pipeline->children; child; child = child->next) {
    gint backend = 0;

    if (g_str_has_prefix (G_OBJECT_TYPE_NAME (child->data), "GstAuto") &&
        g_object_class_find_property (G_OBJECT_GET_CLASS (child->data), "backend"))
      g_object_get (child->data, "backend", &backend, NULL);
    used[backend] = TRUE;
  }
  GST_OBJECT_UNLOCK (pipeline);
  return g_strdup (used[1] && used[2] ? "cuda and cpu"
          : used[2]                   ? "cuda"
          : used[1]                   ? "cpu"
                                      : "none");
}
