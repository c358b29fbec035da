/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/support/denoise-clip.h"

#include <math.h>

#define NOISE_SIDE 256

typedef struct {
  double cosine, sine, x, y;
  int scene;
} View;

static Colour
paint_view (int column, int row, gconstpointer data)
{
  const View *view = data;
  double x = view->x + view->cosine * column - view->sine * row + 97 * view->scene;
  double y = view->y + view->sine * column + view->cosine * row + 61 * view->scene;
  double wave = sin (0.11 * x + 0.04 * y), swell = sin (0.035 * x - 0.09 * y);
  double patches = CLAMP (12 * wave * swell, -1, 1);
  double texture = sin (1.1 * x + 0.3 * y + 5 * swell) + sin (0.9 * y - 0.4 * x + 4 * wave);

  return (Colour){ 125 + 30 * patches + 35 * swell + 12 * MAX (wave, 0) * texture, 20 * patches,
    20 * wave };
}

Image *
clip_frame (const Clip *clip, GstVideoInfo info, int frame)
{
  double scale = pow (1 + clip->zoom, -frame), angle = clip->turn * frame + 0.5 * clip->scene;
  View view = { scale * cos (angle), scale * sin (angle), clip->pan_x * frame, clip->pan_y * frame,
    clip->scene };

  return image_paint (info, paint_view, &view);
}

/* From a table, since drawing every sample afresh would take most of the tests' time. */
static double
white_noise (int x, int y)
{
  static float table[NOISE_SIDE][NOISE_SIDE];

  if (table[0][0] == 0)
    for (int i = 0; i < NOISE_SIDE * NOISE_SIDE; i++)
      table[i / NOISE_SIDE][i % NOISE_SIDE] = (float) noise_at (i, 0, 0);
  return table[y % NOISE_SIDE][x % NOISE_SIDE];
}

static double
blotchy_noise (int x, int y)
{
  double sum = 0;

  for (int i = 0; i < 9; i++)
    sum += white_noise (x + i % 3, y + i / 3) * (1 + (i % 3 == 1)) * (1 + (i / 3 == 1));
  return sum / 6;
}

Image *
clip_spoil (const Clip *clip, const Image *clean, int seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  Image *image = image_copy (clean);
  int max = (1 << GST_VIDEO_INFO_COMP_DEPTH (&clean->info, 0)) - 1;

  for (int c = 0; c < MIN (image->components, 3); c++)
    for (int y = 0, left = 0, top = 0; y < image->height[c]; y++) {
      /* White noise takes each row from anywhere; blotches need their neighbours. */
      if (y == 0 || clip->kind != NOISE_BLOTCHY) {
        left = g_rand_int_range (random, 0, NOISE_SIDE);
        top = g_rand_int_range (random, 0, NOISE_SIDE);
      }
      for (int x = 0; x < image->width[c]; x++) {
        int *sample = image_at (image, c, x, y);
        double noise = clip->sigma * max / 255 *
            (clip->kind == NOISE_BLOTCHY ? blotchy_noise : white_noise) (left + x, top + y);

        if (clip->kind == NOISE_SHOT)
          noise *= sqrt ((double) *sample / max);
        *sample = CLAMP ((int) lround (*sample + noise), 0, max);
      }
    }
  return image;
}

Image *
clip_play (const Clip *clip, Rig *rig, int first, int last)
{
  gboolean moves = clip->pan_x != 0 || clip->pan_y != 0 || clip->turn != 0 || clip->zoom != 0;
  g_autoptr (Image) clean = NULL;
  Image *result = NULL;

  for (int frame = first; frame <= last; frame++) {
    if (moves || !clean) {
      g_clear_pointer (&clean, image_free);
      clean = clip_frame (clip, rig->info, frame);
    }
    g_autoptr (Image) noisy = clip_spoil (clip, clean, frame);

    g_clear_pointer (&result, image_free);
    result = rig_process (rig, noisy);
  }
  return result;
}

double
psnr (const Image *image, const Image *clean, int component, const Box *box)
{
  Box all = { 0, 0, image->width[component], image->height[component] };
  double max = (1 << GST_VIDEO_INFO_COMP_DEPTH (&clean->info, 0)) - 1, sum = 1e-9;

  box = box ? box : &all;
  for (int y = box->y; y < box->y + box->height; y++)
    for (int x = box->x; x < box->x + box->width; x++) {
      double error = *image_at (image, component, x, y) - *image_at (clean, component, x, y);

      sum += error * error;
    }
  return 10 * log10 (max * max * box->width * box->height / sum);
}

void
image_fill (Image *image, Box box, int value)
{
  for (int y = box.y; y < box.y + box.height; y++)
    for (int x = box.x; x < box.x + box.width; x++)
      *image_at (image, 0, x, y) = value;
}

double
last_report (Rig *rig, const char *field)
{
  GstMessage *message;
  double last = NAN;

  while ((message = gst_bus_pop_filtered (rig->bus, GST_MESSAGE_ELEMENT))) {
    const GValue *found = gst_structure_get_value (gst_message_get_structure (message), field);

    g_assert_true (gst_message_has_name (message, "wavelet"));
    g_assert_nonnull (found);
    last = G_VALUE_HOLDS_BOOLEAN (found) ? g_value_get_boolean (found) : g_value_get_double (found);
    gst_message_unref (message);
  }
  g_assert_false (isnan (last));
  return last;
}
