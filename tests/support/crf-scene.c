/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tests/support/crf-scene.h"

#include <math.h>

#define SUBSAMPLES 4 /* along the side of one sample of the mask */

/* A line with round ends. */
typedef struct {
  double x0, y0, x1, y1, radius;
} Limb;

static gboolean
limb_covers (Limb limb, double x, double y)
{
  double dx = limb.x1 - limb.x0, dy = limb.y1 - limb.y0;
  double along = ((x - limb.x0) * dx + (y - limb.y0) * dy) / (dx * dx + dy * dy);

  along = CLAMP (along, 0, 1);
  x -= limb.x0 + along * dx;
  y -= limb.y0 + along * dy;
  return x * x + y * y < limb.radius * limb.radius;
}

gboolean
shape_person (double x, double y)
{
  static const Limb limbs[] = {
    { 0, -0.37, 0, -0.34, 0.07 },        /* head */
    { 0, -0.17, 0, 0.05, 0.115 },        /* trunk */
    { -0.09, -0.21, -0.2, -0.05, 0.04 }, /* hanging arm */
    { -0.2, -0.05, -0.23, 0.13, 0.03 },  /* its forearm */
    { 0.09, -0.21, 0.26, -0.16, 0.04 },  /* raised arm */
    { 0.26, -0.16, 0.34, -0.35, 0.028 }, /* its forearm */
    { -0.055, 0.1, -0.11, 0.55, 0.055 }, /* legs */
    { 0.055, 0.1, 0.13, 0.55, 0.055 },
  };

  for (gsize i = 0; fabs (x) < 0.4 && i < G_N_ELEMENTS (limbs); i++)
    if (limb_covers (limbs[i], x, y))
      return TRUE;
  return FALSE;
}

gboolean
shape_disc (double x, double y)
{
  return x * x + y * y < 0.3 * 0.3;
}

gboolean
shape_wheel (double x, double y)
{
  double distance = sqrt (x * x + y * y);

  return distance < 0.42 &&
      (distance > 0.36 || distance < 0.08 ||
          distance * fabs (remainder (atan2 (y, x) - 0.2, 2 * G_PI / 7)) < 0.5 / 60);
}

static gboolean
covers (const Scene *scene, int number, double x, double y)
{
  double height = scene->info.height;

  return scene->shape (
      (x - scene->speed * number - 0.4 * scene->info.width) / height, y / height - 0.5);
}

gboolean
scene_covers (const Scene *scene, int number, int x, int y)
{
  return covers (scene, number, x + 0.5, y + 0.5);
}

typedef struct {
  const Scene *scene;
  int number;
} Moment;

static Colour
paint_moment (int x, int y, gconstpointer data)
{
  const Moment *moment = data;
  const Scene *scene = moment->scene;
  gboolean in_front = scene_covers (scene, moment->number, x, y);
  Painter painter = in_front ? scene->front : scene->back;
  int seed = 2 * scene->seed + in_front;
  Colour colour = (painter ? painter : paint_scene) (
      in_front ? x + 1007 - scene->speed * moment->number : x, in_front ? y + 7 : y, &seed);

  if (scene->noise > 0)
    colour.luma += scene->noise * noise_at (x, y, moment->number);
  return colour;
}

/* The share of foreground in each square of the mask, with one more square on every side. */
static double *
sample_mask (const Scene *scene, int number, int columns, int rows)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1000 * scene->seed + number);
  double dx = scene->jitter * g_rand_double_range (random, -1, 1);
  double dy = scene->jitter * g_rand_double_range (random, -1, 1);
  double *shares = g_new0 (double, (gsize) columns *rows);
  int fine = MIN (SUBSAMPLES, scene->coarseness);

  for (int y = 0; y < rows * fine; y++)
    for (int x = 0; x < columns * fine; x++)
      if (covers (scene, number, ((x + 0.5) / fine - 1) * scene->coarseness + dx,
              ((y + 0.5) / fine - 1) * scene->coarseness + dy))
        shares[y / fine * columns + x / fine] += 1.0 / (fine * fine);
  return shares;
}

Image *
scene_frame (const Scene *scene, int number)
{
  Image *image = image_paint (scene->info, paint_moment, &(Moment){ scene, number });
  int columns = scene->info.width / scene->coarseness + 3;
  int rows = scene->info.height / scene->coarseness + 3;
  g_autofree double *shares = sample_mask (scene, number, columns, rows);

  for (int y = 0; y < scene->info.height; y++)
    for (int x = 0; x < scene->info.width; x++) {
      double u = (x + 0.5) / scene->coarseness + 0.5, v = (y + 0.5) / scene->coarseness + 0.5;
      const double *at = &shares[(int) v * columns + (int) u];
      double right = u - (int) u, down = v - (int) v;
      double above = at[0] + right * (at[1] - at[0]);
      double below = at[columns] + right * (at[columns + 1] - at[columns]);

      *image_at (image, 3, x, y) = (int) (255 * (above + down * (below - above)) + 0.5);
    }
  return image;
}

gboolean
is_opaque (const Image *image, int x, int y)
{
  return *image_at (image, 3, x, y) > 127;
}

int
count_wrong (const Scene *scene, int number, const Image *image)
{
  int wrong = 0;

  for (int y = 0; y < image->info.height; y++)
    for (int x = 0; x < image->info.width; x++)
      wrong += is_opaque (image, x, y) != scene_covers (scene, number, x, y);
  return wrong;
}

int
count_flips (const Image *a, const Image *b)
{
  int flips = 0;

  for (int y = 0; y < a->info.height; y++)
    for (int x = 0; x < a->info.width; x++)
      flips += is_opaque (a, x, y) != is_opaque (b, x, y);
  return flips;
}
