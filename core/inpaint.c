/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/inpaint.h"

/* Lets a bitmap word's 32 pixels be read at once, even at the end of a row. */
#define ROW_ALIGNMENT 128
/* With the half level of rounding, this stays within one level of the exact solution. */
#define TOLERANCE 0.2f
/* A thermal camera's whole scene may span a few 8-bit levels, so 16 bits are solved to 12. */
#define MAX_LEVEL 16.0f
/* Weaker ties than this vanish in a float beside the others. */
#define MIN_TIME_WEIGHT 1e-6f

static size_t
round_up (size_t bytes)
{
  return (bytes + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
}

static bool
is_interleaved (const EnhancePlane *plane)
{
  return plane->step > (plane->depth > 8 ? 2 : 1);
}

/* Components that are interleaved share a block. */
static int
block_of (const EnhancePicture *picture, int component)
{
  int block = 0;

  for (int c = 1; c <= component; c++)
    block += !is_interleaved (&picture->planes[c]) || !is_interleaved (&picture->planes[c - 1]);
  return block;
}

static int
components_of (const EnhancePicture *picture)
{
  return picture->planes[ENHANCE_ALPHA].width ? 4 : picture->colours;
}

static void
lay_out_ring (EnhanceInpaint *inpaint, const EnhancePicture *picture)
{
  for (int c = 0; c < components_of (picture); c++) {
    const EnhancePlane *plane = &picture->planes[c];
    EnhanceInpaintBlock *block = &inpaint->blocks[block_of (picture, c)];

    block->bytes = enhance_max (block->bytes, plane->width * plane->step);
    block->kept_stride = (int) round_up (block->bytes);
    block->rows = plane->height;
    inpaint->n_blocks = block_of (picture, c) + 1;
  }
  for (int b = 0; b < inpaint->n_blocks; b++)
    inpaint->slot_bytes += (size_t) inpaint->blocks[b].kept_stride * inpaint->blocks[b].rows;
}

static EnhancePlane
field_of (const EnhanceInpaint *inpaint, const EnhancePlane *plane, int field)
{
  return inpaint->fields == 2 ? enhance_plane_field (plane, field) : *plane;
}

/* Deals out one allocation. Without @memory it only adds up the sizes. */
typedef struct {
  uint8_t *memory;
  size_t used;
} Dealer;

static void *
deal (Dealer *dealer, size_t count, size_t size)
{
  void *part = dealer->memory ? dealer->memory + dealer->used : NULL;

  dealer->used += round_up (count * size);
  return part;
}

/* Any place may become a column, so there is room for all. Returns how many that is. */
static size_t
lay_out_level (EnhanceInpaint *inpaint, const EnhancePicture *picture, int index, Dealer *dealer)
{
  EnhanceInpaintLevel *level = &inpaint->levels[index];
  size_t columns = ENHANCE_INPAINT_FIRST_COLUMN, line = inpaint->lanes * sizeof (float);

  for (int s = 0; s < inpaint->sheets; s++) {
    EnhancePlane sheet =
        field_of (inpaint, &picture->planes[s / inpaint->fields], s % inpaint->fields);
    int height = sheet.height ? enhance_inpaint_shrink (sheet.height, index) : 0;

    level->first_row[s + 1] = level->first_row[s] + height;
    columns += (size_t) enhance_inpaint_shrink (sheet.width, index) * height;
  }
  size_t rows = level->first_row[inpaint->sheets];

  level->pitch = enhance_inpaint_words (enhance_inpaint_shrink (picture->planes[0].width, index));
  level->bits = deal (dealer, rows * level->pitch, sizeof *level->bits);
  level->before = deal (dealer, rows * level->pitch, sizeof *level->before);
  level->row_counts = deal (dealer, rows, sizeof *level->row_counts);
  level->row_starts = deal (dealer, 2 * rows, sizeof *level->row_starts);
  level->places = deal (dealer, columns, sizeof *level->places);
  level->links = deal (dealer, columns, sizeof *level->links);
  level->residual = deal (dealer, columns, line);
  level->correction = deal (dealer, columns, line);
  level->inverse = deal (dealer, columns, line);
  if (index > 0) {
    level->children = deal (dealer, columns, sizeof *level->children);
    level->weights = deal (dealer, columns * ENHANCE_INPAINT_WEIGHTS, line);
  }
  return columns;
}

static void
lay_out (EnhanceInpaint *inpaint, const EnhanceSetup *setup, Dealer *dealer)
{
  const EnhanceInpaintSettings *settings = setup->settings;
  const EnhanceInpaintLevel *fine = &inpaint->levels[0];
  size_t columns = lay_out_level (inpaint, &setup->in, 0, dealer);

  for (int l = 1; l < inpaint->n_levels; l++)
    lay_out_level (inpaint, &setup->in, l, dealer);
  inpaint->census = deal (dealer, inpaint->n_levels, sizeof *inpaint->census);
  inpaint->values = deal (dealer, columns * inpaint->lanes, sizeof (float));
  inpaint->direction = deal (dealer, columns * inpaint->lanes, sizeof (float));
  inpaint->image = deal (dealer, columns * inpaint->lanes, sizeof (float));

  inpaint->slot_words = (size_t) fine->first_row[inpaint->sheets] * fine->pitch;
  inpaint->ring = deal (dealer, inpaint->slots, inpaint->slot_bytes);
  inpaint->holes = deal (dealer, inpaint->slots * inpaint->slot_words, sizeof (uint32_t));
  inpaint->records = deal (dealer, inpaint->slots, sizeof *inpaint->records);
  inpaint->cells =
      deal (dealer, 3 * ENHANCE_INPAINT_GRID * ENHANCE_INPAINT_GRID, sizeof *inpaint->cells);
  inpaint->rects = deal (dealer, 2 * ENHANCE_INPAINT_MAX_REGIONS, sizeof *inpaint->rects);
  if (settings->mask)
    inpaint->mask = deal (dealer, 1, enhance_inpaint_mask_bytes (&setup->in));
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
  Dealer dealer = {};

  inpaint->frames = settings->frames;
  inpaint->slots = enhance_max (settings->frames, 2);
  for (inpaint->lanes = min_lanes; inpaint->lanes < settings->frames;)
    inpaint->lanes *= 2;
  inpaint->colours = picture->colours;
  inpaint->fields = picture->interlaced ? 2 : 1;
  inpaint->sheets = inpaint->colours * inpaint->fields;
  inpaint->sub_x = picture->sub_x;
  inpaint->sub_y = picture->sub_y;
  inpaint->level = enhance_picture_level (picture);
  inpaint->tolerance = TOLERANCE * enhance_minf (inpaint->level, MAX_LEVEL);
  for (inpaint->n_levels = 1; enhance_inpaint_shrink (side, inpaint->n_levels - 1) > 1;)
    inpaint->n_levels++;

  lay_out_ring (inpaint, picture);
  lay_out (inpaint, setup, &dealer);
  dealer = (Dealer){ setup->arena->take (setup->arena, dealer.used) };
  lay_out (inpaint, setup, &dealer);
}

/* Points the blocks at the job's frames, and returns the picture in slot 0 of the ring. */
static EnhancePicture
locate_blocks (EnhanceInpaint *inpaint, const EnhancePicture *in, const EnhancePicture *out)
{
  EnhancePicture kept = *in;
  uint8_t *start = inpaint->ring;

  for (int b = 0, c = 0; b < inpaint->n_blocks; b++) {
    EnhanceInpaintBlock *block = &inpaint->blocks[b];
    int first = c, lowest = c;

    for (; c < components_of (in) && block_of (in, c) == b; c++)
      lowest = in->planes[c].data < in->planes[lowest].data ? c : lowest;
    block->in = in->planes[lowest].data;
    block->in_stride = in->planes[lowest].stride;
    block->out = out->planes[lowest].data;
    block->out_stride = out->planes[lowest].stride;
    block->kept = start + inpaint->slot * inpaint->slot_bytes;
    for (int k = first; k < c; k++) {
      kept.planes[k].data = start + (in->planes[k].data - block->in);
      kept.planes[k].stride = block->kept_stride;
    }
    start += (size_t) block->kept_stride * block->rows;
  }
  return kept;
}

void
enhance_inpaint_prepare (EnhanceInpaint *inpaint, const EnhanceJob *job)
{
  const EnhanceInpaintSettings *settings = job->settings;

  inpaint->slot = (inpaint->slot + 1) % inpaint->slots;
  inpaint->restart = job->restart;
  inpaint->cold = settings->cold;
  inpaint->previous_time_weight = inpaint->time_weight;
  inpaint->time_weight = settings->time_weight < MIN_TIME_WEIGHT ? 0 : settings->time_weight;
  inpaint->n_rects = settings->regions.count + settings->rois.count;

  EnhancePicture kept = locate_blocks (inpaint, job->in, job->out);

  for (int s = 0; s < inpaint->sheets; s++) {
    int colour = s / inpaint->fields, field = s % inpaint->fields;

    inpaint->kept[s] = field_of (inpaint, &kept.planes[colour], field);
    inpaint->out[s] = field_of (inpaint, &job->out->planes[colour], field);
  }
  for (int field = 0; kept.has_alpha && field < inpaint->fields; field++) {
    inpaint->kept_alpha[field] = field_of (inpaint, &kept.planes[ENHANCE_ALPHA], field);
    inpaint->out_alpha[field] = field_of (inpaint, &job->out->planes[ENHANCE_ALPHA], field);
  }
}
