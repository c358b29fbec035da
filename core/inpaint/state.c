/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/inpaint/state.h"

#include "core/analysis/zones.h"
#include "core/base/layout.h"

/* Lets a bitmap word's 32 pixels be read at once, even at the end of a row. */
#define ROW_ALIGNMENT 128
/* Weaker ties than this vanish in a float beside the others. */
#define MIN_TIME_WEIGHT 1e-6f

/* Any place may become a column, so there is room for all. Returns how many that is. */
static size_t
lay_out_level (
    EnhanceInpaint *inpaint, const EnhancePicture *picture, int index, EnhanceArena *arena)
{
  EnhanceInpaintLevel *level = &inpaint->levels[index];
  size_t columns = ENHANCE_INPAINT_FIRST_COLUMN, line = inpaint->lanes * sizeof (float);

  for (int s = 0; s < inpaint->channels; s++) {
    EnhancePlane channel =
        enhance_picture_field (picture, s % inpaint->fields).planes[s / inpaint->fields];
    int height = channel.height ? enhance_inpaint_shrink (channel.height, index) : 0;

    level->first_row[s + 1] = level->first_row[s] + height;
    columns += (size_t) enhance_inpaint_shrink (channel.width, index) * height;
  }
  size_t rows = level->first_row[inpaint->channels];

  level->pitch = enhance_inpaint_words (enhance_inpaint_shrink (picture->planes[0].width, index));
  level->bits = enhance_arena_take (arena, rows * level->pitch, sizeof *level->bits);
  level->before = enhance_arena_take (arena, rows * level->pitch, sizeof *level->before);
  level->row_counts = enhance_arena_take (arena, rows, sizeof *level->row_counts);
  level->row_starts = enhance_arena_take (arena, 2 * rows, sizeof *level->row_starts);
  level->places = enhance_arena_take (arena, columns, sizeof *level->places);
  level->links = enhance_arena_take (arena, columns, sizeof *level->links);
  level->residual = enhance_arena_take (arena, columns, line);
  level->correction = enhance_arena_take (arena, columns, line);
  level->inverse = enhance_arena_take (arena, columns, line);
  if (index > 0) {
    level->children = enhance_arena_take (arena, columns, sizeof *level->children);
    level->weights = enhance_arena_take (arena, columns * ENHANCE_INPAINT_WEIGHTS, line);
  }
  return columns;
}

static void
lay_out (EnhanceInpaint *inpaint, const EnhanceSetup *setup, EnhanceArena *arena)
{
  const EnhanceInpaintSettings *settings = setup->settings;
  const EnhanceInpaintLevel *fine = &inpaint->levels[0];
  size_t columns = lay_out_level (inpaint, &setup->in, 0, arena);

  for (int l = 1; l < inpaint->n_levels; l++)
    lay_out_level (inpaint, &setup->in, l, arena);
  inpaint->counts = enhance_arena_take (arena, inpaint->n_levels, sizeof *inpaint->counts);
  inpaint->values = enhance_arena_take (arena, columns * inpaint->lanes, sizeof (float));
  inpaint->direction = enhance_arena_take (arena, columns * inpaint->lanes, sizeof (float));
  inpaint->product = enhance_arena_take (arena, columns * inpaint->lanes, sizeof (float));

  inpaint->slot_words = (size_t) fine->first_row[inpaint->channels] * fine->pitch;
  inpaint->ring = enhance_arena_take (arena, inpaint->slots, inpaint->slot_bytes);
  inpaint->holes =
      enhance_arena_take (arena, inpaint->slots * inpaint->slot_words, sizeof (uint32_t));
  inpaint->records = enhance_arena_take (arena, inpaint->slots, sizeof *inpaint->records);
  inpaint->zones = enhance_arena_take (arena, 3 * 2 * ENHANCE_ZONES, sizeof (float));
  inpaint->rects =
      enhance_arena_take (arena, 2 * ENHANCE_INPAINT_MAX_REGIONS, sizeof *inpaint->rects);
  if (settings->mask)
    inpaint->mask = enhance_arena_take (arena, 1, enhance_inpaint_mask_bytes (&setup->in));
}

size_t
enhance_inpaint_mask_bytes (const EnhancePicture *picture)
{
  const EnhancePlane *luma = &picture->planes[0];

  return sizeof (uint32_t) * enhance_inpaint_words (luma->width) * luma->height;
}

void
enhance_inpaint_open (EnhanceInpaint *inpaint, const EnhanceSetup *setup, int min_lanes)
{
  const EnhanceInpaintSettings *settings = setup->settings;
  const EnhancePicture *picture = &setup->in;
  int side = enhance_max (picture->planes[0].width, picture->planes[0].height);

  inpaint->frames = settings->frames;
  inpaint->slots = enhance_max (settings->frames, 2);
  for (inpaint->lanes = min_lanes; inpaint->lanes < settings->frames;)
    inpaint->lanes *= 2;
  inpaint->colours = picture->colours;
  inpaint->fields = enhance_picture_fields (picture);
  inpaint->channels = inpaint->colours * inpaint->fields;
  inpaint->sub_x = picture->sub_x;
  inpaint->sub_y = picture->sub_y;
  inpaint->level = enhance_picture_level (picture);
  inpaint->is_deep_grey = enhance_picture_is_deep_grey (picture);
  for (inpaint->n_levels = 1; enhance_inpaint_shrink (side, inpaint->n_levels - 1) > 1;)
    inpaint->n_levels++;

  inpaint->n_surfaces = enhance_picture_surfaces (picture, inpaint->kept_surfaces);
  for (int i = 0; i < inpaint->n_surfaces; i++) {
    EnhancePlane *surface = &inpaint->kept_surfaces[i];

    surface->stride = enhance_round_up (surface->width, ROW_ALIGNMENT);
    inpaint->slot_bytes += (size_t) surface->stride * surface->height;
  }
  lay_out (inpaint, setup, setup->arena);
}

/* Finds the surfaces of the job's frames, and returns the picture in slot 0 of the ring. */
static EnhancePicture
locate_surfaces (EnhanceInpaint *inpaint, const EnhancePicture *in, const EnhancePicture *out)
{
  size_t slot_start = inpaint->slot * inpaint->slot_bytes;
  uint8_t *start = inpaint->ring + slot_start;
  EnhancePicture kept = *in;

  enhance_picture_surfaces (in, inpaint->in_surfaces);
  enhance_picture_surfaces (out, inpaint->out_surfaces);
  for (int i = 0; i < inpaint->n_surfaces; i++) {
    inpaint->kept_surfaces[i].data = start;
    start += (size_t) inpaint->kept_surfaces[i].stride * inpaint->kept_surfaces[i].height;
  }
  for (int c = 0; c < 4 && in->planes[c].width; c++) {
    int i = enhance_picture_surface_of (in, c);

    kept.planes[c].data = inpaint->kept_surfaces[i].data - slot_start +
        (in->planes[c].data - inpaint->in_surfaces[i].data);
    kept.planes[c].stride = inpaint->kept_surfaces[i].stride;
  }
  return kept;
}

void
enhance_inpaint_prepare (EnhanceInpaint *inpaint, const EnhanceJob *job)
{
  const EnhanceInpaintSettings *settings = job->settings;

  inpaint->slot = (inpaint->slot + 1) % inpaint->slots;
  inpaint->restart = job->restart;
  inpaint->previous_time_weight = inpaint->time_weight;
  inpaint->time_weight = settings->time_weight < MIN_TIME_WEIGHT ? 0 : settings->time_weight;
  inpaint->n_rects = settings->regions.count + settings->rois.count;

  EnhancePicture ring = locate_surfaces (inpaint, job->in, job->out);

  for (int field = 0; field < inpaint->fields; field++) {
    EnhancePicture kept = enhance_picture_field (&ring, field),
                   out = enhance_picture_field (job->out, field);

    for (int colour = 0; colour < inpaint->colours; colour++) {
      inpaint->kept[colour * inpaint->fields + field] = kept.planes[colour];
      inpaint->out[colour * inpaint->fields + field] = out.planes[colour];
    }
    if (kept.has_alpha) {
      inpaint->kept_alpha[field] = kept.planes[ENHANCE_ALPHA];
      inpaint->out_alpha[field] = out.planes[ENHANCE_ALPHA];
    }
  }
}
