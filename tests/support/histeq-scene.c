/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/support/histeq-scene.h"

#include <math.h>

Colour
paint_exposed (int x, int y, gconstpointer data)
{
  const Exposure *exposure = data;
  Colour lit = paint_scene (x, y, NULL);

  return (
      Colour){ lit.luma * exposure->gain + exposure->offset + exposure->noise * noise_at (x, y, 0),
    lit.cb * exposure->gain, lit.cr * exposure->gain };
}

Image *
exposed (const char *format, Exposure exposure)
{
  return image_paint (video_info (format, WIDTH, HEIGHT), paint_exposed, &exposure);
}

Image *
equalised (const char *backend, const char *settings, const Image *in)
{
  g_autoptr (Rig) rig = rig_new (in->info, "%shisteq %s", backend, settings);

  return rig_process (rig, in);
}

Statistics
measure_part (const Image *image, GstVideoRectangle part)
{
  int pixels = part.w * part.h;
  Statistics result = { .low = G_MAXDOUBLE, .high = -G_MAXDOUBLE };

  for (int i = 0; i < pixels; i++) {
    Colour colour = image_colour (image, part.x + i % part.w, part.y + i / part.w);

    result.mean += colour.luma / pixels;
    result.deviation += colour.luma * colour.luma / pixels;
    result.low = MIN (result.low, colour.luma);
    result.high = MAX (result.high, colour.luma);
    result.colour += hypot (colour.cb, colour.cr) / pixels;
    result.cb += colour.cb / pixels;
    result.cr += colour.cr / pixels;
  }
  result.deviation = sqrt (MAX (result.deviation - result.mean * result.mean, 0));
  return result;
}

Statistics
measure (const Image *image)
{
  return measure_part (image, (GstVideoRectangle){ 0, 0, image->info.width, image->info.height });
}

Statistics
measure_equalised (const char *backend, const char *settings, const char *format, Exposure exposure)
{
  g_autoptr (Image) in = exposed (format, exposure);
  g_autoptr (Image) out = equalised (backend, settings, in);

  return measure (out);
}

double
luma_distance (const Image *a, const Image *b, GstVideoRectangle part)
{
  double worst = 0;

  for (int y = part.y; y < part.y + part.h; y++)
    for (int x = part.x; x < part.x + part.w; x++)
      worst = fmax (worst, fabs (image_colour (a, x, y).luma - image_colour (b, x, y).luma));
  return worst;
}

void
round_deep_grey (Image *image)
{
  if (image->components == 1 && GST_VIDEO_INFO_COMP_DEPTH (&image->info, 0) == 16)
    for (int i = 0; i < image->width[0] * image->height[0]; i++)
      image->samples[0][i] = (image->samples[0][i] + 128) / 257 * 257;
}

gboolean
is_grey (const char *format)
{
  return g_str_has_prefix (format, "GRAY");
}
