/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* In 2D, each level is one pass, and hands its approximation to the next.
 *
 * In 3D, a group's input is kept as it came. When the first result is asked for, the
 * approximations between levels are computed for the whole group; each result then follows from
 * those and the input. So the group's coefficients are never stored and copied again. */
#include "core/dwt/schedule.h"

#define ROW_ALIGNMENT 64

/* Collects passes that may run at once. */
typedef struct {
  const EnhanceDwt *transform;
  EnhancePassRunner run;
  void *context;
  EnhancePassKind kind;
  EnhancePass passes[ENHANCE_PASS_BATCH];
  int count;
} Batch;

static bool
is_3d (const EnhanceDwtSettings *settings)
{
  return settings->frames > 1;
}

static int
slices_at (const EnhanceDwtSettings *settings, int level)
{
  return is_3d (settings) ? settings->frames >> level : 1;
}

static EnhancePlane
plain_plane (int width, int height, int depth)
{
  int step = enhance_div_up (depth, 8);

  return (EnhancePlane){
    .stride = width * step, .step = step, .width = width, .height = height, .depth = depth
  };
}

static EnhanceVolume
take_volume (EnhanceArena *arena, EnhancePlane plane, int slices)
{
  plane.stride = enhance_round_up (plane.stride, ROW_ALIGNMENT);

  EnhanceVolume volume = { plane, (ptrdiff_t) plane.stride * plane.height };

  volume.plane.data = enhance_arena_take (arena, slices, volume.slice_bytes);
  return volume;
}

/* Returns the size of a buffer of coefficients. */
static size_t
lay_out (EnhanceDwt *self, const EnhancePicture *video, EnhanceArena *arena)
{
  const EnhanceDwtSettings *settings = &self->settings;
  size_t size = 0;

  for (int c = 0; c < settings->components; c++) {
    EnhanceDwtComponent *component = &self->components[c];
    const EnhancePlane *samples = &video->planes[c];
    int width = enhance_round_up (samples->width, 1 << settings->levels);
    int height = enhance_round_up (samples->height, 1 << settings->levels);

    *component = (EnhanceDwtComponent){ width, height, size };
    size += sizeof (float) * width * height;
    if (is_3d (settings))
      component->volumes[0] = take_volume (arena,
          settings->mode == ENHANCE_WAVELET_INVERSE
              ? plain_plane (width, height, ENHANCE_FLOAT_DEPTH)
              : plain_plane (samples->width, samples->height, samples->depth),
          settings->frames);
    for (int level = 1; level < settings->levels; level++)
      component->volumes[level] =
          take_volume (arena, plain_plane (width >> level, height >> level, ENHANCE_FLOAT_DEPTH),
              slices_at (settings, level));
  }
  if (settings->mode == ENHANCE_WAVELET_SUBBANDS)
    self->unseen = enhance_arena_take (arena, 1, size);
  return size;
}

size_t
enhance_dwt_slice_size (const EnhancePicture *video, const EnhanceDwtSettings *settings)
{
  return lay_out (&(EnhanceDwt){ *settings }, video, &(EnhanceArena){});
}

size_t
enhance_dwt_memory (const EnhancePicture *video, const EnhanceDwtSettings *settings)
{
  EnhanceArena arena = {};

  lay_out (&(EnhanceDwt){ *settings }, video, &arena);
  return arena.used;
}

void
enhance_dwt_open (EnhanceDwt *self, const EnhanceSetup *setup)
{
  self->settings = *(const EnhanceDwtSettings *) setup->settings;

  bool inverse = self->settings.mode == ENHANCE_WAVELET_INVERSE;

  self->taps = enhance_wavelet_taps (self->settings.wavelet, inverse);
  lay_out (self, inverse ? &setup->out : &setup->in, setup->arena);
}

static void
flush (Batch *batch)
{
  if (batch->count > 0)
    batch->run (batch->context, batch->kind, batch->passes, batch->count);
  batch->count = 0;
}

static void
add (Batch *batch, EnhancePassKind kind, const EnhancePass *pass)
{
  if (batch->count == ENHANCE_PASS_BATCH || kind != batch->kind)
    flush (batch);
  batch->kind = kind;
  batch->passes[batch->count++] = *pass;
}

static EnhanceVolume
coefficients_in (const EnhanceDwtComponent *component, uint8_t *buffer)
{
  EnhanceVolume volume = { plain_plane (component->width, component->height, ENHANCE_FLOAT_DEPTH) };

  volume.plane.data = buffer + component->offset;
  return volume;
}

/* The pass between volumes[level] and the level after it, for one slice. */
static EnhancePass
pass_at (const EnhanceDwt *self, int c, int level)
{
  const EnhanceDwtComponent *component = &self->components[c];
  EnhancePass pass = {
    .fine = component->volumes[level],
    .width = component->width >> level,
    .height = component->height >> level,
    .length = slices_at (&self->settings, level),
    .filled = slices_at (&self->settings, level),
    .count = 1,
  };

  if (level + 1 < self->settings.levels)
    pass.low = component->volumes[level + 1];
  return pass;
}

static void
keep_input (Batch *batch, const EnhanceJob *job)
{
  const EnhanceDwt *self = batch->transform;

  for (int c = 0; c < self->settings.components; c++) {
    const EnhanceDwtComponent *component = &self->components[c];
    EnhancePass pass = {
      .fine = self->settings.mode == ENHANCE_WAVELET_INVERSE
          ? coefficients_in (component, job->in->planes[0].data)
          : (EnhanceVolume){ job->in->planes[c] },
      .low = { enhance_volume_slice (&component->volumes[0], job->index) },
      .count = 1,
    };

    add (batch, ENHANCE_PASS_KEEP, &pass);
  }
}

static void
analyse_frame (Batch *batch, const EnhancePicture *video, uint8_t *buffer)
{
  const EnhanceDwt *self = batch->transform;

  for (int level = 0; level < self->settings.levels; level++) {
    for (int c = 0; c < self->settings.components; c++) {
      EnhancePass pass = pass_at (self, c, level);

      if (level == 0)
        pass.fine.plane = video->planes[c];
      pass.bands = coefficients_in (&self->components[c], buffer);
      if (!pass.low.plane.data)
        pass.low = pass.bands;
      add (batch, ENHANCE_PASS_ANALYSE, &pass);
    }
    flush (batch);
  }
}

static EnhancePass
group_pass_at (const EnhanceDwt *self, const EnhanceJob *job, int c, int level)
{
  EnhancePass pass = pass_at (self, c, level);

  if (level == 0)
    pass.filled = job->count;
  return pass;
}

static void
approximate_group (Batch *batch, const EnhanceJob *job)
{
  const EnhanceDwt *self = batch->transform;

  for (int level = 0; level + 1 < self->settings.levels; level++) {
    for (int c = 0; c < self->settings.components; c++) {
      EnhancePass pass = group_pass_at (self, job, c, level);

      pass.count = pass.length / 2;
      add (batch, ENHANCE_PASS_ANALYSE, &pass);
    }
    flush (batch);
  }
}

static void
analyse_slice (Batch *batch, const EnhanceJob *job, uint8_t *buffer)
{
  const EnhanceDwt *self = batch->transform;
  const EnhanceDwtSettings *settings = &self->settings;

  if (job->index == 0)
    approximate_group (batch, job);
  for (int level = 0; level < settings->levels && job->index < slices_at (settings, level); level++)
    for (int c = 0; c < settings->components; c++) {
      EnhancePass pass = group_pass_at (self, job, c, level);
      bool high = job->index >= pass.length / 2;

      pass.first = 2 * job->index - (high ? pass.length - 1 : 0);
      pass.bands = coefficients_in (&self->components[c], buffer);
      /* Otherwise that corner belongs to the next level. */
      pass.low = high || level + 1 == settings->levels ? pass.bands : (EnhanceVolume){};
      add (batch, ENHANCE_PASS_ANALYSE, &pass);
    }
}

static void
synthesise (Batch *batch, const EnhanceJob *job)
{
  const EnhanceDwt *self = batch->transform;

  for (int level = job->index == 0 ? self->settings.levels - 1 : 0; level >= 0; level--) {
    flush (batch);
    for (int c = 0; c < self->settings.components; c++) {
      const EnhanceDwtComponent *component = &self->components[c];
      EnhancePass pass = pass_at (self, c, level);

      pass.bands =
          job->in ? coefficients_in (component, job->in->planes[0].data) : component->volumes[0];
      if (!pass.low.plane.data)
        pass.low = pass.bands;
      if (level == 0) {
        pass.fine = (EnhanceVolume){ job->out->planes[c] };
        pass.first = job->index;
      } else {
        pass.count = pass.length;
      }
      add (batch, ENHANCE_PASS_SYNTHESISE, &pass);
    }
  }
}

static void
show (Batch *batch, const EnhanceJob *job)
{
  const EnhanceDwt *self = batch->transform;

  for (int c = 0; c < self->settings.components; c++) {
    EnhancePass pass = pass_at (self, c, 0);

    pass.fine = (EnhanceVolume){ job->out->planes[c] };
    pass.bands = coefficients_in (&self->components[c], self->unseen);
    pass.first = job->index;
    pass.levels = self->settings.levels;
    pass.black = enhance_picture_black (job->out);
    pass.white = enhance_picture_white (job->out);
    add (batch, ENHANCE_PASS_SHOW, &pass);
  }
}

/* For a padding byte, or an alpha that has no coefficients. */
static void
make_opaque (Batch *batch, const EnhancePlane *alpha)
{
  EnhancePass pass = { .fine = { *alpha }, .count = 1, .white = enhance_plane_max (alpha) };

  add (batch, ENHANCE_PASS_SHOW, &pass);
}

void
enhance_dwt_process (
    const EnhanceDwt *self, const EnhanceJob *job, EnhancePassRunner run, void *context)
{
  Batch batch = { self, run, context };

  if (!job->out) {
    keep_input (&batch, job);
  } else if (self->settings.mode == ENHANCE_WAVELET_INVERSE) {
    synthesise (&batch, job);
  } else {
    uint8_t *buffer = self->unseen ? self->unseen : job->out->planes[0].data;

    if (job->in)
      analyse_frame (&batch, job->in, buffer);
    else
      analyse_slice (&batch, job, buffer);
    if (self->unseen)
      show (&batch, job);
  }
  if (job->out && job->out->planes[ENHANCE_ALPHA].width > 0 && self->settings.components < 4)
    make_opaque (&batch, &job->out->planes[ENHANCE_ALPHA]);
  flush (&batch);
}
