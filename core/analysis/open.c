/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Takes the memory of the analysis's stages. */
#include "core/analysis/noise.h"

EnhancePyramid
enhance_pyramid_take (EnhanceArena *arena, const EnhancePicture *picture, int c, int scales)
{
  EnhancePyramid pyramid = { .sub_x = c ? picture->sub_x : 0, .sub_y = c ? picture->sub_y : 0 };
  int width = enhance_round_up (picture->planes[0].width, ENHANCE_MACROBLOCK) >> pyramid.sub_x;
  int height = enhance_round_up (picture->planes[0].height, ENHANCE_MACROBLOCK) >> pyramid.sub_y;

  for (int scale = 0; scale < scales; scale++)
    pyramid.scales[scale] = enhance_sheet_take (arena, width >> scale, height >> scale);
  return pyramid;
}

EnhancePyramids
enhance_pyramids_open (EnhanceArena *arena, const EnhancePicture *picture)
{
  EnhancePyramids pyramids = { *picture,
    .extremes = enhance_arena_take (arena, 3, sizeof (EnhanceExtremes)) };

  for (int c = 0; c < picture->colours; c++)
    pyramids.components[c] = enhance_pyramid_take (arena, picture, c, ENHANCE_SCALES - (c > 0));
  return pyramids;
}

EnhanceMotion
enhance_motion_open (EnhanceArena *arena, const EnhancePicture *picture)
{
  int columns = enhance_div_up (picture->planes[0].width, ENHANCE_MACROBLOCK);
  int rows = enhance_div_up (picture->planes[0].height, ENHANCE_MACROBLOCK);
  EnhanceMotion motion = { .macroblocks_x = columns, rows, picture->planes[0].height };

  motion.variances = enhance_arena_take (arena, ENHANCE_SCALES, sizeof (float));
  motion.vectors = enhance_arena_take (arena, columns * rows, sizeof (EnhanceMotionVector));
  motion.fits = enhance_arena_take (arena, columns * rows, sizeof (EnhanceFit));
  for (int scale = 2; scale < ENHANCE_SCALES; scale++)
    motion.guesses[scale] = enhance_arena_take (arena,
        enhance_targets_along (columns, scale) * enhance_targets_along (rows, scale),
        sizeof (EnhanceMotionVector));
  return motion;
}

EnhanceNoiseMeter
enhance_noise_meter_open (
    EnhanceArena *arena, const EnhancePicture *picture, const EnhanceMotion *motion)
{
  EnhanceNoiseMeter meter = { enhance_pyramids_open (arena, picture), .vectors = motion->vectors,
    motion->variances };

  for (int c = 0; c < picture->colours; c++) {
    int columns = enhance_min (picture->planes[c].width / ENHANCE_PATCH, ENHANCE_PATCHES_SIDE);
    int rows = enhance_min (picture->planes[c].height / ENHANCE_PATCH, ENHANCE_PATCHES_SIDE);

    meter.components[c] = (EnhanceMeteredComponent){ .patches_x = columns, rows };
    meter.components[c].noise = enhance_arena_take (arena, 1, sizeof (EnhanceNoise));
    meter.components[c].patches = enhance_arena_take (arena, columns * rows, sizeof (EnhancePatch));
    meter.components[c].energies =
        enhance_arena_take (arena, columns * rows, sizeof (EnhancePatchEnergies));
  }
  return meter;
}
