/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/memory/format.h"

gboolean
gst_enhance_caps_are_video (const GstCaps *caps)
{
  return gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw");
}

gboolean
gst_enhance_caps_are_on_device (const GstCaps *caps)
{
  const GstCapsFeatures *features = gst_caps_get_features (caps, 0);

  return !gst_caps_features_is_any (features) &&
      gst_caps_features_contains (features, GST_ENHANCE_CUDA_MEMORY);
}

static void
describe_component (GstEnhanceFormat *format, int component)
{
  const GstVideoInfo *video = &format->video;
  guint surface = GST_VIDEO_INFO_COMP_PLANE (video, component);
  EnhancePlane plane = {
    .step = GST_VIDEO_INFO_COMP_PSTRIDE (video, component),
    .width = GST_VIDEO_INFO_COMP_WIDTH (video, component),
    .height = GST_VIDEO_INFO_COMP_HEIGHT (video, component),
    .depth = (int) GST_VIDEO_INFO_COMP_DEPTH (video, component),
    .shift = (int) video->finfo->shift[component],
  };

  plane.swapped = plane.depth > 8 && !GST_VIDEO_FORMAT_INFO_IS_LE (video->finfo);
  format->picture.planes[component] = plane;
  format->row_bytes[surface] = MAX (format->row_bytes[surface], (gsize) plane.width * plane.step);
  format->rows[surface] = plane.height;
}

static gboolean
has_filler_byte (const GstVideoInfo *video)
{
  return GST_VIDEO_INFO_IS_RGB (video) && GST_VIDEO_INFO_N_COMPONENTS (video) == 3 &&
      GST_VIDEO_INFO_COMP_PSTRIDE (video, 0) == 4;
}

EnhanceTransfer
gst_enhance_transfer_of (const GstVideoColorimetry *colorimetry)
{
  switch (colorimetry->transfer) {
    case GST_VIDEO_TRANSFER_SMPTE2084:
      return ENHANCE_TRANSFER_PQ;
    case GST_VIDEO_TRANSFER_ARIB_STD_B67:
      return ENHANCE_TRANSFER_HLG;
    default:
      return ENHANCE_TRANSFER_SDR;
  }
}

gboolean
gst_enhance_has_bt2020_primaries (const GstVideoColorimetry *colorimetry)
{
  if (colorimetry->primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN)
    return gst_enhance_transfer_of (colorimetry) != ENHANCE_TRANSFER_SDR;
  return colorimetry->primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020;
}

static void
describe_picture (GstEnhanceFormat *format)
{
  const GstVideoInfo *video = &format->video;
  EnhancePicture *picture = &format->picture;
  GstVideoColorRange range = video->colorimetry.range;
  gdouble kr, kb;

  for (guint component = 0; component < GST_VIDEO_INFO_N_COMPONENTS (video); component++)
    describe_component (format, (int) component);
  if (has_filler_byte (video))
    picture->planes[ENHANCE_ALPHA] = picture->planes[0];

  picture->colours = GST_VIDEO_INFO_IS_GRAY (video) ? 1 : 3;
  picture->sub_x = (int) video->finfo->w_sub[1];
  picture->sub_y = (int) video->finfo->h_sub[1];
  picture->rgb = GST_VIDEO_INFO_IS_RGB (video);
  /* GStreamer 1.22 does not flag AV12 as having alpha. */
  picture->has_alpha = GST_VIDEO_INFO_N_COMPONENTS (video) == 4;
  picture->full_range = range == GST_VIDEO_COLOR_RANGE_UNKNOWN
      ? !GST_VIDEO_INFO_IS_YUV (video)
      : range == GST_VIDEO_COLOR_RANGE_0_255;
  picture->interlaced = GST_VIDEO_INFO_IS_INTERLACED (video);
  if (picture->rgb || !gst_video_color_matrix_get_Kr_Kb (video->colorimetry.matrix, &kr, &kb))
    gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT709, &kr, &kb);
  picture->kr = (float) kr;
  picture->kb = (float) kb;
  picture->transfer = gst_enhance_transfer_of (&video->colorimetry);
  picture->bt2020 = gst_enhance_has_bt2020_primaries (&video->colorimetry);
}

gboolean
gst_enhance_format_init_video (GstEnhanceFormat *format, const GstCaps *caps, GError **error)
{
  GstVideoInfo *video = &format->video;
  gsize used = 0;

  *format = (GstEnhanceFormat){};
  if (!gst_video_info_from_caps (video, caps)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "the caps are not valid video");
    return FALSE;
  }
  if (MIN (video->width, video->height) < 1 ||
      MAX (video->width, video->height) > ENHANCE_MAX_SIDE) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "the frame is %dx%d, but a side must be 1 to %d pixels", video->width, video->height,
        ENHANCE_MAX_SIDE);
    return FALSE;
  }
  if (video->interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS ||
      video->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "interlaced video must have its two fields interleaved");
    return FALSE;
  }

  describe_picture (format);
  format->is_video = TRUE;
  format->on_device = gst_enhance_caps_are_on_device (caps);
  format->n_surfaces = GST_VIDEO_INFO_N_PLANES (video);
  format->size = GST_VIDEO_INFO_SIZE (video);
  for (int i = 0; i < 4; i++) {
    const EnhancePlane *plane = &format->picture.planes[i];

    used += (gsize) plane->width * plane->height * (plane->depth > 8 ? 2 : 1);
  }
  format->padded = used < format->size;
  return TRUE;
}

void
gst_enhance_format_init_opaque (GstEnhanceFormat *format, gsize size)
{
  *format =
      (GstEnhanceFormat){ .n_surfaces = 1, .row_bytes = { size }, .rows = { 1 }, .size = size };
}

EnhancePicture
gst_enhance_format_picture (const GstEnhanceFormat *format, const GstEnhanceSurfaces *surfaces)
{
  const GstVideoInfo *video = &format->video;
  EnhancePicture picture = format->picture;

  if (!format->is_video) {
    picture.planes[0].data = surfaces->data[0];
    return picture;
  }
  for (guint component = 0; component < GST_VIDEO_INFO_N_COMPONENTS (video); component++) {
    guint surface = GST_VIDEO_INFO_COMP_PLANE (video, component);
    guint offset = GST_VIDEO_INFO_COMP_POFFSET (video, component);

    /* GStreamer 1.22 says that Cr starts one byte into P010's and P016's pair of words. */
    if (picture.planes[component].depth > 8)
      offset = GST_ROUND_UP_2 (offset);
    picture.planes[component].data = surfaces->data[surface] + offset;
    picture.planes[component].stride = (int) surfaces->stride[surface];
  }
  if (has_filler_byte (video)) {
    /* Green is byte 1 of RGBx and BGRx, and byte 2 of xRGB and xBGR. */
    gboolean last = GST_VIDEO_INFO_COMP_POFFSET (video, GST_VIDEO_COMP_G) == 1;

    picture.planes[ENHANCE_ALPHA].data = surfaces->data[0] + (last ? 3 : 0);
    picture.planes[ENHANCE_ALPHA].stride = (int) surfaces->stride[0];
  }
  return picture;
}

gboolean
gst_enhance_format_is_default_layout (const GstEnhanceFormat *format, GstBuffer *buffer)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  for (guint i = 0; meta && i < format->n_surfaces; i++)
    if (meta->offset[i] != format->video.offset[i] || meta->stride[i] != format->video.stride[i])
      return FALSE;
  return TRUE;
}

static gboolean
meta_matches (const GstEnhanceFormat *format, const GstVideoMeta *meta)
{
  return meta->format == GST_VIDEO_INFO_FORMAT (&format->video) &&
      meta->n_planes == format->n_surfaces && meta->width >= (guint) format->video.width &&
      meta->height >= (guint) format->video.height;
}

static gboolean
surface_fits (const GstEnhanceMapping *mapping, const GstEnhanceFormat *format, guint surface)
{
  const GstMapInfo *map = &mapping->frame.map[mapping->frame.meta ? surface : 0];
  gssize stride = mapping->surfaces.stride[surface],
         row_bytes = (gssize) format->row_bytes[surface];
  gssize first = mapping->surfaces.data[surface] - map->data;
  gssize last = first + stride * (format->rows[surface] - 1);

  return ABS (stride) >= row_bytes && ABS (stride) <= G_MAXINT / 2 && MIN (first, last) >= 0 &&
      MAX (first, last) + row_bytes <= (gssize) map->size;
}

/* The buffer from which alphacombine took the last of @buffer's memories, if it did. */
static GstBuffer *
find_mask (GstBuffer *buffer)
{
  guint memories = gst_buffer_n_memory (buffer);
  gpointer state = NULL;
  GstMeta *meta;

  while (memories > 1 &&
      (meta = gst_buffer_iterate_meta_filtered (buffer, &state, GST_PARENT_BUFFER_META_API_TYPE))) {
    GstBuffer *parent = ((GstParentBufferMeta *) meta)->buffer;

    if (gst_buffer_n_memory (parent) > 0 &&
        gst_buffer_peek_memory (parent, 0) == gst_buffer_peek_memory (buffer, memories - 1))
      return parent;
  }
  return NULL;
}

/* A mask without a GstVideoMeta has the default layout of GRAY8, or else of I420 or NV12. */
static gboolean
could_be_mask_for (const GstVideoInfo *video, int stride, gsize size)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_I420,
    GST_VIDEO_FORMAT_NV12 };
  GstVideoInfo mask;

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (gst_video_info_set_format (&mask, formats[i], video->width, video->height) &&
        stride == mask.stride[0] && size >= mask.size && size < mask.size + stride)
      return TRUE;
  return FALSE;
}

/* alphacombine attaches a mask of any size, and describes it as if it had the frame's. */
static gboolean
check_alpha_size (const GstEnhanceFormat *format, GstBuffer *buffer, GError **error)
{
  const GstVideoInfo *video = &format->video;
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  GstBuffer *mask = meta && format->picture.has_alpha ? find_mask (buffer) : NULL;
  g_autofree char *size = NULL;

  if (!mask)
    return TRUE;
  const GstVideoMeta *own = gst_buffer_get_video_meta (mask);
  int stride = meta->stride[format->n_surfaces - 1];

  /* A decoder's metas may tell of a padded size. */
  if (own && (own->width != meta->width || own->height != meta->height) &&
      ((int) own->width != video->width || (int) own->height != video->height))
    size = g_strdup_printf ("is %ux%u", own->width, own->height);
  if (!own && !could_be_mask_for (video, stride, gst_buffer_get_size (mask)))
    size = g_strdup_printf (
        "has %" G_GSIZE_FORMAT " bytes in rows of %d", gst_buffer_get_size (mask), stride);
  if (size)
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "the alpha plane %s, but the frame is %dx%d: scale the mask to that size before "
        "alphacombine",
        size, video->width, video->height);
  return size == NULL;
}

static gboolean
check_meta (const GstEnhanceFormat *format, GstBuffer *buffer, GError **error)
{
  const GstVideoMeta *meta = format->is_video ? gst_buffer_get_video_meta (buffer) : NULL;

  if (!meta || meta_matches (format, meta))
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "a buffer does not hold the frame that its caps describe: they say %s of %dx%d, and its "
      "GstVideoMeta says %s of %ux%u",
      GST_VIDEO_INFO_NAME (&format->video), format->video.width, format->video.height,
      gst_video_format_to_string (meta->format), meta->width, meta->height);
  return FALSE;
}

static gboolean
map_video (GstEnhanceMapping *mapping, const GstEnhanceFormat *format, GstBuffer *buffer,
    GstMapFlags flags)
{
  if (!gst_video_frame_map (&mapping->frame, &format->video, buffer,
          flags | (GstMapFlags) GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
    return FALSE;
  mapping->buffer = buffer;
  for (guint i = 0; i < format->n_surfaces; i++) {
    mapping->surfaces.data[i] = GST_VIDEO_FRAME_PLANE_DATA (&mapping->frame, i);
    mapping->surfaces.stride[i] = GST_VIDEO_FRAME_PLANE_STRIDE (&mapping->frame, i);
    if (!surface_fits (mapping, format, i))
      return FALSE;
  }
  return TRUE;
}

static gboolean
map_opaque (GstEnhanceMapping *mapping, const GstEnhanceFormat *format, GstBuffer *buffer,
    GstMapFlags flags)
{
  GstMapInfo *map = &mapping->frame.map[0];

  if (!gst_buffer_map (buffer, map, flags))
    return FALSE;
  mapping->buffer = buffer;
  mapping->surfaces = (GstEnhanceSurfaces){ { map->data }, { (gssize) format->size } };
  return map->size == format->size;
}

gboolean
gst_enhance_map (GstEnhanceMapping *mapping, const GstEnhanceFormat *format, GstBuffer *buffer,
    GstMapFlags flags, GError **error)
{
  *mapping = (GstEnhanceMapping){ .is_video = format->is_video };
  if (!check_alpha_size (format, buffer, error) || !check_meta (format, buffer, error))
    return FALSE;
  if ((format->is_video ? map_video : map_opaque) (mapping, format, buffer, flags))
    return TRUE;

  gst_enhance_unmap (mapping);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "a buffer of %" G_GSIZE_FORMAT " bytes%s does not hold the frame that its caps describe "
      "(%" G_GSIZE_FORMAT " bytes)",
      gst_buffer_get_size (buffer),
      gst_buffer_get_video_meta (buffer) ? " with a GstVideoMeta" : "", format->size);
  return FALSE;
}

void
gst_enhance_unmap (GstEnhanceMapping *mapping)
{
  if (mapping->buffer && mapping->is_video)
    gst_video_frame_unmap (&mapping->frame);
  else if (mapping->buffer)
    gst_buffer_unmap (mapping->buffer, &mapping->frame.map[0]);
  mapping->buffer = NULL;
}
