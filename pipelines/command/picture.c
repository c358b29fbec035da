/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "picture.h"

#include <string.h>
#include <vips/vips.h>

#define DEFAULT_QUALITY 95

/* Only newer releases of libvips have a cleanup for their own name. */
typedef VipsImage Raster;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Raster, g_object_unref)

struct Picture {
  VipsImage *upright;
  GstSample *sample;
};

static gboolean
fail_in_vips (GError **error)
{
  g_autofree gchar *reason = g_strstrip (vips_error_buffer_copy ());

  return FAIL (error, "%s", reason);
}

/* Replaces *@image with the result of @operation, which takes only options. */
#define APPLY(operation, image, ...)                                  \
  ({                                                                  \
    g_autoptr (Raster) before = g_steal_pointer (image);              \
    operation (before, image __VA_OPT__ (, ) __VA_ARGS__, NULL) == 0; \
  })

static gboolean
is_deep (VipsImage *image)
{
  return vips_image_get_format (image) == VIPS_FORMAT_USHORT;
}

static gint
count_colours (VipsImage *image)
{
  return vips_image_get_bands (image) < 3 ? 1 : 3;
}

/* Returns the pixels in memory: grey or RGB, of 8 or 16 bits, with any alpha last. */
static VipsImage *
decode (GBytes *file, VipsFailOn strictness, GError **error)
{
  g_autoptr (Raster) image = vips_image_new_from_buffer (
      g_bytes_get_data (file, NULL), g_bytes_get_size (file), "", "fail_on", strictness, NULL);

  if (image && !check_size (vips_image_get_width (image), vips_image_get_height (image), error))
    return NULL;

  gboolean done = image && APPLY (vips_autorot, &image);

  if (done && vips_image_get_interpretation (image) == VIPS_INTERPRETATION_CMYK)
    done = APPLY (vips_icc_transform, &image, "srgb", "embedded", TRUE, "input_profile", "cmyk");
  if (done && !is_deep (image) && vips_image_get_format (image) != VIPS_FORMAT_UCHAR)
    done = APPLY (vips_colourspace, &image, VIPS_INTERPRETATION_RGB16);

  VipsImage *decoded = done ? vips_image_copy_memory (image) : NULL;

  if (!decoded)
    fail_in_vips (error);
  /* The copy shares the metadata, which HEIF's loader frees with the original. */
  if (decoded && decoded != image)
    g_object_set_data_full (G_OBJECT (decoded), "original", g_object_ref (image), g_object_unref);
  return decoded;
}

static const gchar *
format_for (gboolean grey, gboolean deep)
{
  return grey ? (deep ? "GRAY16_LE" : "GRAY8") : (deep ? "Y444_16LE" : "RGB");
}

const gchar *
picture_format (const GstVideoInfo *source)
{
  gboolean grey = GST_VIDEO_INFO_IS_GRAY (source);

  return format_for (grey, GST_VIDEO_INFO_COMP_DEPTH (source, 0) > (grey ? 8 : 12));
}

/* Between deep RGB and full-range YCbCr of BT.709. videoconvert's matrix is a hundredth out. */
static gboolean
change_colours (VipsImage **image, gboolean to_rgb)
{
  static const double matrices[2][9] = {
    { 0.2126, 0.7152, 0.0722, -0.114572, -0.385428, 0.5, 0.5, -0.454153, -0.045847 },
    { 1, 0, 1.5748, 1, -0.187324, -0.468124, 1, 1.8556, 0 },
  };
  static const double ones[] = { 1, 1, 1 }, before_rgb[] = { 0, -32768, -32768 };
  /* The halves are for rounding. */
  static const double afterwards[2][3] = { { 0.5, 32768.5, 32768.5 }, { 0.5, 0.5, 0.5 } };
  g_autoptr (Raster) matrix = vips_image_new_matrix_from_array (3, 3, matrices[to_rgb], 9);

  return (!to_rgb || APPLY (vips_linear, image, ones, before_rgb, 3)) &&
      APPLY (vips_recomb, image, matrix) &&
      APPLY (vips_linear, image, ones, afterwards[to_rgb], 3) &&
      APPLY (vips_cast, image, VIPS_FORMAT_USHORT);
}

static gboolean
is_planar (const GstVideoInfo *info)
{
  return GST_VIDEO_INFO_N_PLANES (info) > 1;
}

/* Copies between a frame and packed @pixels. */
static void
copy_pixels (GstVideoFrame *frame, guint8 *pixels, gboolean to_frame)
{
  gsize planes = GST_VIDEO_FRAME_N_PLANES (frame), width = (gsize) frame->info.width;
  gsize bytes = (gsize) GST_VIDEO_FRAME_COMP_PSTRIDE (frame, 0);
  gsize runs = planes > 1 ? width : 1, run = bytes * width / runs;

  for (gsize y = 0; y < (gsize) frame->info.height; y++)
    for (gsize x = 0; x < runs; x++)
      for (gsize plane = 0; plane < planes; plane++, pixels += run) {
        guint8 *place = (guint8 *) frame->data[plane] + y * frame->info.stride[plane] + x * run;

        memcpy (to_frame ? place : pixels, to_frame ? pixels : place, run);
      }
}

static GstSample *
to_sample (VipsImage *original)
{
  g_autoptr (Raster) image = g_object_ref (original);
  GstVideoInfo info;
  GstVideoFrame frame;

  gst_video_info_set_format (&info,
      gst_video_format_from_string (format_for (count_colours (image) == 1, is_deep (image))),
      (guint) vips_image_get_width (image), (guint) vips_image_get_height (image));
  if (is_planar (&info))
    gst_video_colorimetry_from_string (&info.colorimetry, PICTURE_DEEP_COLOURS);
  if (!APPLY (vips_extract_band, &image, 0, "n", count_colours (original)) ||
      (is_planar (&info) && !change_colours (&image, FALSE)))
    return NULL;

  g_autofree guint8 *pixels = vips_image_write_to_memory (image, NULL);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_allocate (NULL, info.size, NULL);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);

  if (!pixels || !gst_video_frame_map (&frame, &info, buffer, GST_MAP_WRITE))
    return NULL;
  copy_pixels (&frame, pixels, TRUE);
  gst_video_frame_unmap (&frame);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

/* Only pictures pay for starting the library. */
static void
start_vips (void)
{
  VIPS_INIT (g_get_prgname ());
  vips_cache_set_max (0);
  vips_error_clear ();
}

Picture *
picture_read (const gchar *path, GError **damage, GError **error)
{
  g_autoptr (GMappedFile) mapped = g_mapped_file_new (path, FALSE, error);
  g_autoptr (GBytes) file = mapped ? g_mapped_file_get_bytes (mapped) : NULL;
  g_autoptr (GError) flaw = NULL;

  if (!file)
    return NULL;
  start_vips ();

  g_autoptr (Raster) image = decode (file, VIPS_FAIL_ON_TRUNCATED, &flaw);

  if (!image && !(image = decode (file, VIPS_FAIL_ON_NONE, error)))
    return NULL;

  Picture picture = { NULL, to_sample (image) };

  if (!picture.sample) {
    fail_in_vips (error);
    return NULL;
  }
  if (flaw)
    g_set_error (damage, COMMAND_ERROR, 0, "Part of the picture is missing: %s", flaw->message);
  picture.upright = g_steal_pointer (&image);
  return g_memdup2 (&picture, sizeof picture);
}

void
picture_free (Picture *picture)
{
  g_object_unref (picture->upright);
  gst_sample_unref (picture->sample);
  g_free (picture);
}

GstSample *
picture_sample (const Picture *picture)
{
  return picture->sample;
}

static VipsImage *
from_frame (GstVideoFrame *frame)
{
  gint colours = (gint) GST_VIDEO_FRAME_N_COMPONENTS (frame);
  gboolean deep = GST_VIDEO_FRAME_COMP_DEPTH (frame, 0) > 8;
  gsize size = (gsize) frame->info.width * frame->info.height * colours * (deep ? 2 : 1);
  g_autofree guint8 *pixels = g_malloc (size);

  copy_pixels (frame, pixels, FALSE);
  return vips_image_new_from_memory_copy (pixels, size, frame->info.width, frame->info.height,
      colours, deep ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR);
}

/* The thumbnail is left out, since it shows the picture as it was. */
static void *
copy_field (VipsImage *from, const char *name, GValue *value, void *to)
{
  if (g_str_has_prefix (name, "exif-") ||
      is_one_of (name, " icc-profile-data xmp-data iptc-data resolution-unit "))
    vips_image_set (to, name, value);
  return NULL;
}

/* In a comparison, both sides get the alpha. */
static gboolean
add_alpha (VipsImage **image, VipsImage *original)
{
  g_autoptr (Raster) colours = g_steal_pointer (image), alpha = g_object_ref (original);

  return APPLY (vips_extract_band, &alpha, count_colours (original)) &&
      APPLY (vips_replicate, &alpha,
          vips_image_get_width (colours) / vips_image_get_width (original), 1) &&
      APPLY (vips_cast, &alpha, vips_image_get_format (colours), "shift", TRUE) &&
      vips_bandjoin2 (colours, alpha, image, NULL) == 0;
}

static gboolean
encode (VipsImage *image, const gchar *name, gint quality, void **file, gsize *size)
{
  if (has_extension (name, " png "))
    return vips_pngsave_buffer (image, file, size, NULL) == 0;
  if (has_extension (name, " tif tiff "))
    return vips_tiffsave_buffer (
               image, file, size, "compression", VIPS_FOREIGN_TIFF_COMPRESSION_DEFLATE, NULL) == 0;
  if (has_extension (name, " heic heif avif "))
    return vips_heifsave_buffer (image, file, size, "Q", quality, "compression",
               has_extension (name, " avif ") ? VIPS_FOREIGN_HEIF_COMPRESSION_AV1
                                              : VIPS_FOREIGN_HEIF_COMPRESSION_HEVC,
               NULL) == 0;
  return (has_extension (name, " webp ") ? vips_webpsave_buffer : vips_jpegsave_buffer) (
             image, file, size, "Q", quality, NULL) == 0;
}

GBytes *
picture_write (
    GstSample *sample, const Picture *original, const gchar *name, gint quality, GError **error)
{
  static const VipsInterpretation meanings[2][2] = {
    { VIPS_INTERPRETATION_sRGB, VIPS_INTERPRETATION_RGB16 },
    { VIPS_INTERPRETATION_B_W, VIPS_INTERPRETATION_GREY16 },
  };
  GstVideoInfo info;
  GstVideoFrame frame;
  void *file;
  gsize size;

  if (!gst_video_info_from_caps (&info, gst_sample_get_caps (sample)) ||
      !gst_video_frame_map (&frame, &info, gst_sample_get_buffer (sample), GST_MAP_READ)) {
    g_set_error (error, COMMAND_ERROR, 0, "The enhanced frame cannot be read");
    return NULL;
  }
  start_vips ();

  g_autoptr (Raster) image = from_frame (&frame);
  VipsImage *source = original ? original->upright : NULL;
  gboolean done = image != NULL;

  gst_video_frame_unmap (&frame);
  if (done && is_planar (&info))
    done = change_colours (&image, TRUE);
  if (done && source && vips_image_hasalpha (source))
    done = add_alpha (&image, source);
  done = done &&
      APPLY (vips_copy, &image, "interpretation",
          meanings[GST_VIDEO_INFO_IS_GRAY (&info)][GST_VIDEO_INFO_COMP_DEPTH (&info, 0) > 8],
          "xres", source ? vips_image_get_xres (source) : 1.0, "yres",
          source ? vips_image_get_yres (source) : 1.0);
  if (done && source) {
    vips_image_map (source, copy_field, image);
    vips_image_set_int (image, VIPS_META_ORIENTATION, 1);
  }
  if (done && encode (image, name, quality ? quality : DEFAULT_QUALITY, &file, &size))
    return g_bytes_new_take (file, size);
  fail_in_vips (error);
  return NULL;
}
