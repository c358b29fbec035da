/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/support/image.h"

#include <math.h>
#include <string.h>

const char *const all_formats[] = { "GRAY8", "GRAY16_LE", "GRAY16_BE", "I420", "YV12", "Y42B",
  "Y444", "NV12", "NV21", "NV16", "YUY2", "UYVY", "A420", "AV12", "P010_10LE", "P016_LE",
  "I420_10LE", "I422_10LE", "Y444_16LE", "RGB", "BGR", "RGBA", "BGRA", "ARGB", "ABGR", "RGBx",
  "BGRx", "xRGB", "xBGR", NULL };

const char *const alpha_formats[] = { "A420", "AV12", "RGBA", "BGRA", "ARGB", "ABGR", NULL };

GstVideoInfo
video_info (const char *format, int width, int height)
{
  GstVideoInfo info;

  g_assert_true (
      gst_video_info_set_format (&info, gst_video_format_from_string (format), width, height));
  info.fps_n = 30;
  return info;
}

GstVideoInfo
interlaced_info (const char *format, int width, int height)
{
  GstVideoInfo info;

  g_assert_true (gst_video_info_set_interlaced_format (&info, gst_video_format_from_string (format),
      GST_VIDEO_INTERLACE_MODE_INTERLEAVED, width, height));
  info.fps_n = 30;
  return info;
}

Image *
image_new (GstVideoInfo info)
{
  Image *image = g_new0 (Image, 1);

  image->info = info;
  image->components = (int) GST_VIDEO_INFO_N_COMPONENTS (&info);
  for (int c = 0; c < image->components; c++) {
    image->width[c] = GST_VIDEO_INFO_COMP_WIDTH (&info, c);
    image->height[c] = GST_VIDEO_INFO_COMP_HEIGHT (&info, c);
    image->samples[c] = g_new0 (int, (gsize) image->width[c] * image->height[c]);
  }
  return image;
}

Image *
image_copy (const Image *image)
{
  Image *copy = image_new (image->info);

  for (int c = 0; c < copy->components; c++)
    memcpy (copy->samples[c], image->samples[c], sizeof (int) * copy->width[c] * copy->height[c]);
  return copy;
}

void
image_free (Image *image)
{
  for (int c = 0; c < image->components; c++)
    g_free (image->samples[c]);
  g_free (image);
}

int *
image_at (const Image *image, int component, int x, int y)
{
  return &image->samples[component][y * image->width[component] + x];
}

static int
depth_of (const Image *image)
{
  return (int) GST_VIDEO_INFO_COMP_DEPTH (&image->info, 0);
}

/* The sample value of level 0, and the values per level. */
static void
scale_of (const Image *image, int component, double *zero, double *scale)
{
  gboolean chroma = component > 0 && GST_VIDEO_INFO_IS_YUV (&image->info);
  int shift = depth_of (image) - 8;

  if (image->info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255) {
    *zero = chroma ? 128 << shift : 0;
    *scale = ((256 << shift) - 1) / 255.0;
  } else {
    *zero = (chroma ? 128 : 16) << shift;
    *scale = ((chroma ? 224 : 219) << shift) / 255.0;
  }
}

static double
level_of (const Image *image, Colour colour, int component)
{
  double red = colour.luma + 1.5748 * colour.cr, blue = colour.luma + 1.8556 * colour.cb;
  double rgb[] = { red, (colour.luma - 0.2126 * red - 0.0722 * blue) / 0.7152, blue };
  double chroma = component == 1 ? colour.cb : colour.cr;

  if (GST_VIDEO_INFO_IS_RGB (&image->info))
    return CLAMP (rgb[component], 0, 255);
  return component == 0 ? CLAMP (colour.luma, 0, 255) : CLAMP (chroma, -127.5, 127);
}

Image *
image_paint (GstVideoInfo info, Painter painter, gconstpointer data)
{
  Image *image = image_new (info);
  int colours = MIN (image->components, 3);
  double zero[3], scale[3];

  for (int c = 0; c < colours; c++)
    scale_of (image, c, &zero[c], &scale[c]);
  for (int y = info.height - 1; y >= 0; y--)
    for (int x = info.width - 1; x >= 0; x--) {
      Colour colour = painter (x, y, data);

      for (int c = 0; c < colours; c++)
        *image_at (image, c, x >> info.finfo->w_sub[c], y >> info.finfo->h_sub[c]) =
            (int) lround (zero[c] + scale[c] * level_of (image, colour, c));
      if (image->components == 4)
        *image_at (image, 3, x, y) = (x * 7 + y * 13) % 256;
    }
  return image;
}

Image *
image_random (GstVideoInfo info, GRand *random)
{
  Image *image = image_new (info);

  for (int c = 0; c < image->components; c++)
    for (int i = 0; i < image->width[c] * image->height[c]; i++)
      image->samples[c][i] = (int) (g_rand_int (random) >> (32 - depth_of (image)));
  return image;
}

Colour
image_colour (const Image *image, int x, int y)
{
  const GstVideoFormatInfo *format = image->info.finfo;
  double levels[3] = {}, zero, scale;

  for (int c = 0; c < MIN (image->components, 3); c++) {
    scale_of (image, c, &zero, &scale);
    levels[c] = (*image_at (image, c, x >> format->w_sub[c], y >> format->h_sub[c]) - zero) / scale;
  }
  if (!GST_VIDEO_INFO_IS_RGB (&image->info))
    return (Colour){ levels[0], levels[1], levels[2] };

  double luma = 0.2126 * levels[0] + 0.7152 * levels[1] + 0.0722 * levels[2];

  return (Colour){ luma, (levels[2] - luma) / 1.8556, (levels[0] - luma) / 1.5748 };
}

double
image_mean_luma (const Image *image, int x, int y, int width, int height)
{
  double sum = 0;

  for (int i = 0; i < width * height; i++)
    sum += image_colour (image, x + i % width, y + i / width).luma;
  return sum / (width * height);
}

int
image_distance (const Image *a, const Image *b)
{
  int worst = 0;

  g_assert_true (a->info.finfo == b->info.finfo);
  g_assert_true (a->info.width == b->info.width && a->info.height == b->info.height);
  for (int c = 0; c < a->components; c++)
    for (int i = 0; i < a->width[c] * a->height[c]; i++)
      worst = MAX (worst, ABS (a->samples[c][i] - b->samples[c][i]));
  return worst;
}

static void
transfer (Image *image, GstBuffer *buffer, GstMapFlags direction)
{
  const GstVideoFormatInfo *format = image->info.finfo;
  gboolean wide = depth_of (image) > 8;
  int low = wide && !GST_VIDEO_FORMAT_INFO_IS_LE (format) ? 1 : 0;
  GstVideoFrame frame;

  g_assert_true (gst_video_frame_map (&frame, &image->info, buffer, direction));
  for (int c = 0; c < image->components; c++)
    for (gssize y = 0; y < image->height[c]; y++) {
      guint8 *at = GST_VIDEO_FRAME_COMP_DATA (&frame, c) +
          y * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c) +
          (wide ? format->poffset[c] % 2 : 0); /* 1.22 has P010's Cr at byte 1 */
      int *sample = image_at (image, c, 0, (int) y);

      for (int x = 0; x < image->width[c]; x++, sample++, at += format->pixel_stride[c])
        if (direction == GST_MAP_READ) {
          *sample = (at[low] | (wide ? at[1 - low] << 8 : 0)) >> format->shift[c];
        } else {
          at[low] = (guint8) (*sample << format->shift[c]);
          if (wide)
            at[1 - low] = (guint8) (*sample << format->shift[c] >> 8);
        }
    }
  gst_video_frame_unmap (&frame);
}

void
image_write (const Image *image, GstBuffer *buffer)
{
  transfer ((Image *) image, buffer, GST_MAP_WRITE);
}

GstBuffer *
image_to_buffer (const Image *image, int padding)
{
  GstVideoInfo layout = image->info;
  guint planes = GST_VIDEO_INFO_N_PLANES (&layout);

  if (padding) {
    layout.size = padding;
    for (guint i = 0; i < planes; i++) {
      int components[GST_VIDEO_MAX_COMPONENTS];

      gst_video_format_info_component (layout.finfo, (int) i, components);
      layout.stride[i] += padding;
      layout.offset[i] = layout.size;
      layout.size += (gsize) layout.stride[i] * image->height[components[0]] + padding;
    }
  }

  GstBuffer *buffer = gst_buffer_new_and_alloc (layout.size);

  gst_buffer_memset (buffer, 0, GUARD_BYTE, layout.size);
  if (padding)
    gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE,
        GST_VIDEO_INFO_FORMAT (&layout), layout.width, layout.height, planes, layout.offset,
        layout.stride);
  image_write (image, buffer);
  return buffer;
}

Image *
image_from_buffer (const GstVideoInfo *info, GstBuffer *buffer)
{
  Image *image = image_new (*info);

  transfer (image, buffer, GST_MAP_READ);
  return image;
}

static guint64
hash (int x, int y, int seed)
{
  guint64 bits = ((guint64) seed * 65537 + (guint64) y) * 65539 + (guint64) x + 1;

  for (int round = 0; round < 3; round++) {
    bits *= 0x9e3779b97f4a7c15u;
    bits ^= bits >> 29;
  }
  return bits;
}

double
noise_at (int x, int y, int seed)
{
  guint64 bits = hash (x, y, seed);

  return sqrt (-2 * log (((double) (bits >> 32) + 1) / 0x1p32)) *
      cos (2 * G_PI * (double) (guint32) bits / 0x1p32);
}

Colour
paint_scene (int x, int y, gconstpointer data)
{
  int seed = data ? *(const int *) data : 0;
  guint64 patch = hash ((x + y / 3) / 23, y / 19, -1 - seed);
  double luma = 35 + (double) (patch & 255) * 0.7 + 14 * sin (x * 0.05 + seed) * cos (y * 0.07) +
      9 * sin (x * 0.31 + y * 0.23);
  double colour = MIN (luma, 255 - luma) / 255 * 0.3;

  return (Colour){ luma, ((double) (patch >> 8 & 255) - 128) * colour,
    ((double) (patch >> 16 & 255) - 128) * colour };
}
