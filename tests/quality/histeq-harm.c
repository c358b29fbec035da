/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* With no property set, no detail is erased and nothing is newly clipped: in random scenes, under
 * changing light, with subjects that come and go.
 *
 * A failure prints its seed; --seed repeats it, and -m thorough runs many more cases. */
#include "tests/support/histeq-scene.h"

#include <math.h>

#define FRAMES 10
#define SUBJECTS 3
#define BLOCK 8

typedef struct {
  GstVideoRectangle place;
  double level, contrast;
  int first, last; /* frames */
} Subject;

typedef struct {
  int scene, frame, cut;
  double gain, change, offset, noise;
  Subject subjects[SUBJECTS];
} Film;

static Film
random_film (GRand *random)
{
  Film film = {};

  film.scene = g_rand_int_range (random, 0, 1000);
  film.cut = g_rand_int_range (random, 1, 2 * FRAMES);
  film.gain = exp (g_rand_double_range (random, log (0.03), 0));
  film.change = g_rand_boolean (random) ? 1 : g_rand_double_range (random, 0.8, 1.25);
  film.offset = g_rand_int_range (random, 0, 4) ? 0 : g_rand_double_range (random, 0, 150);
  film.noise = g_rand_double_range (random, 0, 2);
  for (Subject *subject = film.subjects; subject < film.subjects + SUBJECTS; subject++) {
    subject->place.x = g_rand_int_range (random, 0, WIDTH);
    subject->place.y = g_rand_int_range (random, 0, HEIGHT);
    subject->place.w = g_rand_int_range (random, BLOCK, WIDTH / 2);
    subject->place.h = g_rand_int_range (random, BLOCK, HEIGHT / 2);
    subject->level = g_rand_double_range (random, 0, 255);
    subject->contrast = g_rand_double_range (random, 8, 60);
    subject->first = g_rand_int_range (random, 0, FRAMES);
    subject->last = subject->first + g_rand_int_range (random, 0, FRAMES);
  }
  return film;
}

static Colour
paint_film (int x, int y, gconstpointer data)
{
  const Film *film = data;
  gboolean after_cut = film->frame >= film->cut;
  Colour lit = paint_scene (x, y, &(int){ film->scene + after_cut });
  double gain = (after_cut ? 0.03 / film->gain : film->gain) * pow (film->change, film->frame);

  for (const Subject *subject = film->subjects; subject < film->subjects + SUBJECTS; subject++) {
    int u = x - subject->place.x - 3 * film->frame, v = y - subject->place.y;

    if (film->frame >= subject->first && film->frame <= subject->last && u >= 0 &&
        u < subject->place.w && v >= 0 && v < subject->place.h)
      return (Colour){ subject->level + subject->contrast * sin (u * 0.8) * cos (v * 0.7), 0, 0 };
  }
  gain = fmin (gain, 1 - film->offset / 255);
  return (Colour){ lit.luma * gain + film->offset + film->noise * noise_at (x, y, film->frame),
    lit.cb * gain, lit.cr * gain };
}

static void
assert_no_harm (const Image *in, const Image *out)
{
  for (int y = 0; y < HEIGHT; y += BLOCK)
    for (int x = 0; x < WIDTH; x += BLOCK) {
      GstVideoRectangle block = { x, y, BLOCK, BLOCK };
      Statistics before = measure_part (in, block), after = measure_part (out, block);

      if (before.deviation >= 4)
        g_assert_cmpfloat (after.deviation, >, before.deviation / 3);
      if (before.high < 245)
        g_assert_cmpfloat (after.high, <, 253);
      if (before.low > 10)
        g_assert_cmpfloat (after.low, >, 2);
    }
}

static void
test_random_films (const char *backend)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (g_test_rand_int ());

  for (int i = 0; i < (g_test_thorough () ? 3000 : 30); i++) {
    const char *format =
        all_formats[g_rand_int_range (random, 0, g_strv_length ((GStrv) all_formats))];
    GstVideoInfo info = video_info (format, WIDTH, HEIGHT);
    Film film = random_film (random);

    /* At the slower rates, the mapping has time to follow. */
    info.fps_n = g_rand_int_range (random, 1, 31);
    g_autoptr (Rig) rig = rig_new (info, "%shisteq", backend);

    for (film.frame = 0; film.frame < FRAMES; film.frame++) {
      g_autoptr (Image) in = image_paint (info, paint_film, &film);

      round_deep_grey (in);
      g_autoptr (Image) out = rig_process (rig, in);

      assert_no_harm (in, out);
    }
  }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  test_add_twins ("/histeq/harm/random-films", test_random_films);
  return test_run ();
}
