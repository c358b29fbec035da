/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* In 2D, each level is one pass, and hands its approximation to the next.
 *
 * In 3D, a group's input is kept as it came. When the first result is asked for, the
 * approximations between levels are computed for the whole group; each result then follows from
 * those and the input. So the group's coefficients are never stored and copied again. */
#include "core/transform.h"

#define ROW_ALIGNMENT 64

/* Collects passes that may run at once. */
typedef struct {
  const EnhanceTransform *transform;
  EnhancePassRunner run;
  void *context;
  EnhancePassKind kind;
  EnhancePass passes[ENHANCE_PASS_BATCH];
  int count;
} Batch;

/* Lays out memory, and without an arena only measures it. */
typedef struct {
  EnhanceArena *arena;
  size_t total;
} Allocator;

static int
round_up (int value, int multiple)
{
  return enhance_div_up (value, multiple) * multiple;
}

static bool
is_3d (const EnhanceWaveletSettings *settings)
{
  return settings->frames > 1;
}

static int
slices_at (const EnhanceWaveletSettings *settings, int level)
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

static uint8_t *
allocate (Allocator *allocator, size_t bytes)
{
  allocator->total += bytes;
  return allocator->arena ? allocator->arena->take (allocator->arena, bytes) : NULL;
}

static EnhanceVolume
allocate_volume (Allocator *allocator, EnhancePlane plane, int slices)
{
  plane.stride = round_up (plane.stride, ROW_ALIGNMENT);

  EnhanceVolume volume = { plane, (ptrdiff_t) plane.stride * plane.height };

  volume.plane.data = allocate (allocator, (size_t) volume.slice_bytes * slices);
  return volume;
}

/* Returns the size of a buffer of coefficients. */
static size_t
lay_out (EnhanceTransform *self, const EnhancePicture *video, Allocator *allocator)
{
  const EnhanceWaveletSettings *settings = &self->settings;
  size_t size = 0;

  for (int c = 0; c < settings->components; c++) {
    EnhanceTransformComponent *component = &self->components[c];
    const EnhancePlane *samples = &video->planes[c];
    int width = round_up (samples->width, 1 << settings->levels);
    int height = round_up (samples->height, 1 << settings->levels);

    *component = (EnhanceTransformComponent){ width, height, size };
    size += sizeof (float) * width * height;
    if (is_3d (settings))
      component->volumes[0] = allocate_volume (allocator,
          settings->mode == ENHANCE_WAVELET_INVERSE
              ? plain_plane (width, height, ENHANCE_FLOAT_DEPTH)
              : plain_plane (samples->width, samples->height, samples->depth),
          settings->frames);
    for (int level = 1; level < settings->levels; level++)
      component->volumes[level] = allocate_volume (allocator,
          plain_plane (width >> level, height >> level, ENHANCE_FLOAT_DEPTH),
          slices_at (settings, level));
  }
  if (settings->mode == ENHANCE_WAVELET_SUBBANDS)
    self->unseen = allocate (allocator, size);
  return size;
}

size_t
enhance_transform_slice_size (const EnhancePicture *video, const EnhanceWaveletSettings *settings)
{
  return lay_out (&(EnhanceTransform){ *settings }, video, &(Allocator){});
}

size_t
enhance_transform_memory (const EnhancePicture *video, const EnhanceWaveletSettings *settings)
{
  Allocator allocator = {};

  lay_out (&(EnhanceTransform){ *settings }, video, &allocator);
  return allocator.total;
}

void
enhance_transform_open (EnhanceTransform *self, const EnhanceSetup *setup)
{
  self->settings = *(const EnhanceWaveletSettings *) setup->settings;

  bool inverse = self->settings.mode == ENHANCE_WAVELET_INVERSE;

  self->taps = enhance_wavelet_taps (self->settings.wavelet, inverse);
  lay_out (self, inverse ? &setup->out : &setup->in, &(Allocator){ setup->arena });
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
coefficients_in (const EnhanceTransformComponent *component, uint8_t *buffer)
{
  EnhanceVolume volume = { plain_plane (component->width, component->height, ENHANCE_FLOAT_DEPTH) };

  volume.plane.data = buffer + component->offset;
  return volume;
}

/* The pass between volumes[level] and the level after it, for one slice. */
static EnhancePass
pass_at (const EnhanceTransform *self, int c, int level)
{
  const EnhanceTransformComponent *component = &self->components[c];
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
  const EnhanceTransform *self = batch->transform;

  for (int c = 0; c < self->settings.components; c++) {
    const EnhanceTransformComponent *component = &self->components[c];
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
  const EnhanceTransform *self = batch->transform;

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
group_pass_at (const EnhanceTransform *self, const EnhanceJob *job, int c, int level)
{
  EnhancePass pass = pass_at (self, c, level);

  if (level == 0)
    pass.filled = job->count;
  return pass;
}

static void
approximate_group (Batch *batch, const EnhanceJob *job)
{
  const EnhanceTransform *self = batch->transform;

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
  const EnhanceTransform *self = batch->transform;
  const EnhanceWaveletSettings *settings = &self->settings;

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
  const EnhanceTransform *self = batch->transform;

  for (int level = job->index == 0 ? self->settings.levels - 1 : 0; level >= 0; level--) {
    flush (batch);
    for (int c = 0; c < self->settings.components; c++) {
      const EnhanceTransformComponent *component = &self->components[c];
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
  const EnhanceTransform *self = batch->transform;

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
enhance_transform_process (
    const EnhanceTransform *self, const EnhanceJob *job, EnhancePassRunner run, void *context)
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
