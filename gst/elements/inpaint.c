/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-cudainpaint
 *
 * cudainpaint, cpuinpaint and autoinpaint remove dead pixels, burnt-in clocks and logos, glints and
 * dropouts, by filling them from their surroundings in space and time.
 *
 * |[
 * gst-launch-1.0 v4l2src ! autoinpaint regions=16,16,200,24 ! videoconvert ! autovideosink
 * ]|
 */
#include "gst/base/filter.h"

#include "core/inpaint/state.h"
#include "gst/elements/mask.h"
#include "gst/elements/rect.h"

#include <limits.h>

typedef struct {
  EnhanceInpaintSettings core; /* first, since operations read it */
  GQuark roi_type;
  char mask_location[PATH_MAX];
} Settings;

#define FIELD(name) offsetof (Settings, name)
#define MAX_REGIONS_TEXT G_STRINGIFY (ENHANCE_INPAINT_MAX_REGIONS)

static gboolean
parse_location (const char *text, gpointer field)
{
  if (text && strlen (text) >= PATH_MAX)
    return FALSE;
  g_strlcpy (field, text ? text : "", PATH_MAX);
  return TRUE;
}

static gboolean
parse_regions (const char *text, gpointer field)
{
  g_auto (GStrv) parts = g_strsplit (text ? text : "", ";", -1);
  EnhanceInpaintRegions regions = {};

  for (char **part = parts; *part; part++) {
    if (!*g_strstrip (*part))
      continue;
    if (regions.count == ENHANCE_INPAINT_MAX_REGIONS ||
        !gst_enhance_rect_parse (*part, &regions.rects[regions.count]))
      return FALSE;
    regions.count++;
  }
  *(EnhanceInpaintRegions *) field = regions;
  return TRUE;
}

static gboolean
parse_roi_type (const char *text, gpointer field)
{
  *(GQuark *) field = text && *text ? g_quark_from_string (text) : 0;
  return TRUE;
}

static const GstEnhanceProperty properties[] = {
  { "mask-location", "Mask location", "A picture of the frame's size, whose white pixels are holes",
      GST_ENHANCE_TEXT, FIELD (mask_location), .takes_effect = GST_ENHANCE_RENEGOTIATION,
      .parse = parse_location, .form = "a shorter file name" },
  { "regions", "Regions", "Rectangles that are holes, as \"x,y,width,height;x,y,...\" in pixels",
      GST_ENHANCE_TEXT, FIELD (core.regions), .parse = parse_regions,
      .form = "up to " MAX_REGIONS_TEXT " rectangles \"x,y,width,height\" in whole pixels, "
              "parted by semicolons, such as \"16,16,200,24;600,0,40,40\"" },
  { "roi-type", "ROI type", "Each GstVideoRegionOfInterestMeta of this type is a hole in its frame",
      GST_ENHANCE_TEXT, FIELD (roi_type), .parse = parse_roi_type },
  { "frames", "Frames",
      "How many of the latest frames are solved together; this adds no delay (1: each frame alone)",
      GST_ENHANCE_INT, FIELD (core.frames), .initial = 2, .min = 1,
      .max = ENHANCE_INPAINT_MAX_FRAMES, .takes_effect = GST_ENHANCE_RENEGOTIATION },
  { "time-weight", "Time weight",
      "How much a pixel follows itself in the frame before, against each of its four neighbours; "
      "more keeps still detail, less follows motion (0: each frame alone)",
      GST_ENHANCE_FLOAT, FIELD (core.time_weight), .initial = 2, .max = 100 },
  { NULL },
};

/* Past the limit, the last rectangle grows to cover the rest: no hole may stay. */
static void
add_roi (EnhanceInpaintRegions *rois, EnhanceRect rect)
{
  if (rois->count == ENHANCE_INPAINT_MAX_REGIONS) {
    EnhanceRect last = rois->rects[--rois->count];
    int x = MIN (last.x, rect.x), y = MIN (last.y, rect.y);

    rect = (EnhanceRect){ x, y, MAX (last.x + last.width, rect.x + rect.width) - x,
      MAX (last.y + last.height, rect.y + rect.height) - y };
  }
  rois->rects[rois->count++] = rect;
}

static void
read_metas (gpointer data, GstBuffer *buffer)
{
  Settings *settings = data;
  gpointer state = NULL;
  GstMeta *meta;

  while (settings->roi_type &&
      (meta = gst_buffer_iterate_meta_filtered (
           buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    const GstVideoRegionOfInterestMeta *roi = (const GstVideoRegionOfInterestMeta *) meta;

    /* Detectors store a box that starts left of or above the frame in these unsigned fields. */
    if (roi->roi_type == settings->roi_type)
      add_roi (
          &settings->core.rois, gst_enhance_rect ((gint) roi->x, (gint) roi->y, roi->w, roi->h));
  }
}

/* While a ROI may still come, a window of several frames needs this one. */
static gboolean
has_no_holes (gconstpointer data)
{
  const Settings *settings = data;

  return !settings->mask_location[0] && !settings->core.regions.count &&
      !settings->core.rois.count && (!settings->roi_type || settings->core.frames == 1);
}

GST_ENHANCE_DECLARE_TWINS (inpaint);

static const GstEnhanceOperation with_alpha = {
  GST_ENHANCE_TWINS (inpaint),
  .read_metas = read_metas,
};

static const GstEnhanceOperation without_alpha = {
  GST_ENHANCE_TWINS (inpaint),
  .read_metas = read_metas,
  .is_neutral = has_no_holes,
};

static gboolean
make_plan (GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error)
{
  Settings *settings = plan->settings;

  if (settings->mask_location[0]) {
    plan->data = gst_enhance_mask_load (
        settings->mask_location, plan->in.video.width, plan->in.video.height, error);
    if (!plan->data)
      return FALSE;
    settings->core.mask = g_bytes_get_data (plan->data, NULL);
    if (gst_enhance_mask_is_empty (plan->data))
      plan->warning = "The mask marks no hole: it has nothing white, and no 8-bit colour on black";
  }
  plan->operation = plan->in.picture.has_alpha ? &with_alpha : &without_alpha;
  return TRUE;
}

const GstEnhanceFilter gst_enhance_inpaint = {
  .name = "inpaint",
  .type_name = "Inpaint",
  .long_name = "Inpainter",
  .description = "Fills dead pixels, logos and dropouts from their surroundings in space and time",
  .properties = properties,
  .settings_size = sizeof (Settings),
  .plan = make_plan,
};
