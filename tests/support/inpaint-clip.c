/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/support/inpaint-clip.h"

#include <math.h>

static Colour
paint_frame (int x, int y, gconstpointer data)
{
  int t = *(const int *) data;
  Colour lit = paint_scene (x + t / 2, y, NULL);

  return (Colour){ lit.luma + 4 * noise_at (x, y, t), lit.cb, lit.cr };
}

Image *
inpaint_clip_frame (GstVideoInfo info, int t)
{
  Image *image = image_paint (info, paint_frame, &t);

  for (int i = 0; image->components == 4 && i < info.width * info.height; i++)
    image->samples[3][i] = 128 + i % 128;
  return image;
}

/* Whether any pixel of a sample is a hole. In interlaced video, they are all of one field. */
static gboolean
sample_is_hole (const GstVideoInfo *info, Shape shape, int c, int x, int y, int t)
{
  int across = 1 << info->finfo->w_sub[c], down = 1 << info->finfo->h_sub[c];
  int fields = GST_VIDEO_INFO_IS_INTERLACED (info) ? 2 : 1;

  for (int j = 0; j < down; j++)
    for (int i = 0; i < across; i++) {
      int column = x * across + i, row = (y / fields * down + j) * fields + y % fields;

      if (column < info->width && row < info->height && shape (column, row, t))
        return TRUE;
    }
  return FALSE;
}

Image *
clip_damaged (GstVideoInfo info, int t, Shape shape)
{
  Image *image = inpaint_clip_frame (info, t);

  for (int c = 0; c < image->components; c++)
    for (int y = 0; y < image->height[c]; y++)
      for (int x = 0; x < image->width[c]; x++)
        if (sample_is_hole (&info, shape, c, x, y, t))
          *image_at (image, c, x, y) = (x * 37 + y * 91) % (c == 3 ? 128 : 256);
  return image;
}

/* One component of the window. */
typedef struct {
  int size[3], step[3], cells;
  double weight[3];
  double *values;
  gboolean *holes;
} Volume;

/* Minus the Laplacian of @in at the holes. Returns the dot product of the two. */
static double
apply (const Volume *volume, const double *in, double *out)
{
  double dot = 0;
  int strides[3] = { 1, volume->size[0], volume->size[0] * volume->size[1] }, at[3], i = 0;

  for (at[2] = 0; at[2] < volume->size[2]; at[2]++)
    for (at[1] = 0; at[1] < volume->size[1]; at[1]++)
      for (at[0] = 0; at[0] < volume->size[0]; at[0]++, i++) {
        double sum = 0;

        for (int axis = 0; axis < 3 && volume->holes[i]; axis++) {
          int step = volume->step[axis], way = step * strides[axis];

          if (at[axis] >= step)
            sum += volume->weight[axis] * (in[i] - in[i - way]);
          if (at[axis] + step < volume->size[axis])
            sum += volume->weight[axis] * (in[i] - in[i + way]);
        }
        out[i] = sum;
        dot += sum * in[i];
      }
  return dot;
}

/* Textbook conjugate gradients. */
static void
solve (const Volume *volume)
{
  g_autofree double *residual = g_new (double, volume->cells);
  g_autofree double *direction = g_new0 (double, volume->cells);
  g_autofree double *image = g_new (double, volume->cells);
  double last = INFINITY;

  apply (volume, volume->values, residual);
  for (;;) {
    double norm = 0;

    for (int i = 0; i < volume->cells; i++)
      norm += residual[i] * residual[i];
    if (norm < 1e-8)
      return;
    for (int i = 0; i < volume->cells; i++)
      direction[i] = residual[i] + norm / last * direction[i];
    double stride = norm / apply (volume, direction, image);

    for (int i = 0; i < volume->cells; i++) {
      volume->values[i] -= stride * direction[i];
      residual[i] -= stride * image[i];
    }
    last = norm;
  }
}

static void
check_component (const Image *out, const Window *window, GPtrArray *frames, int c, double tolerance)
{
  int width = out->width[c], area = width * out->height[c], cells = area * (int) frames->len;
  g_autofree double *values = g_new (double, cells);
  g_autofree gboolean *holes = g_new (gboolean, cells);
  Volume volume = { { width, out->height[c], (int) frames->len },
    { 1, GST_VIDEO_INFO_IS_INTERLACED (&window->info) ? 2 : 1, 1 }, cells,
    { 1, 1, window->time_weight }, values, holes };

  for (int i = 0; i < cells; i++) {
    const Image *frame = frames->pdata[i / area];

    values[i] = frame->samples[c][i % area];
    holes[i] = sample_is_hole (
        &window->info, window->shape, c, i % width, i % area / width, window->first + i / area);
  }
  if (c < 3)
    solve (&volume);
  for (int i = cells - area; i < cells; i++) {
    double expected = c == 3 && holes[i] ? 255 : values[i];
    int got = out->samples[c][i % area];

    if (fabs (got - expected) > (c < 3 && holes[i] ? tolerance : 0))
      g_error ("frame %d, component %d at %d,%d is %d and not %.2f", window->last, c, i % width,
          i % area / width, got, expected);
  }
}

void
assert_solves (const Image *out, Window window, double tolerance)
{
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func ((GDestroyNotify) image_free);

  for (int t = window.first; t <= window.last; t++)
    g_ptr_array_add (frames, clip_damaged (window.info, t, window.shape));
  for (int c = 0; c < out->components; c++)
    check_component (out, &window, frames, c, tolerance);
}
