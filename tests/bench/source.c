/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pictures to time, and a source that only hands them out. */
#include "tests/bench/bench.h"

#include <gst/base/gstpushsrc.h>
#include <string.h>

#define PATCH 256
#define PATCHES 8
/* More than a processor's cache, so that a pageable frame has to come from memory. */
#define PAGEABLE_BYTES (256 << 20)

typedef struct {
  Content content;
  int number;
} Patch;

static Colour
paint_patch (int x, int y, gconstpointer data)
{
  const Patch *patch = data;
  Colour lit = paint_scene (x + patch->number, y, &(int){ 11 });

  if (patch->content == CONTENT_FLAT)
    return (Colour){ 90, 0, 0 };
  if (patch->content == CONTENT_TWO_LEVELS)
    return (Colour){ noise_at (x, y, patch->number) > 0 ? 200 : 40, 0, 0 };
  return (Colour){ lit.luma + 5 * noise_at (x, y, patch->number),
    lit.cb + 3 * noise_at (x, y, 100 + patch->number),
    lit.cr + 3 * noise_at (x, y, 200 + patch->number) };
}

static GstBuffer *
patch_buffer (const GstVideoInfo *info, Patch patch)
{
  static GHashTable *patches;
  g_autofree char *key =
      g_strdup_printf ("%s %d %d", GST_VIDEO_INFO_NAME (info), patch.content, patch.number);

  if (!patches)
    patches = g_hash_table_new (g_str_hash, g_str_equal);
  if (!g_hash_table_contains (patches, key)) {
    g_autoptr (Image) image = image_paint (*info, paint_patch, &patch);

    g_hash_table_insert (patches, g_strdup (key), image_to_buffer (image, 0));
  }
  return g_hash_table_lookup (patches, key);
}

/* Repeats a small patch, since painting whole frames would take longer than timing them. */
void
content_fill (Content content, const GstVideoInfo *info, int number, GstBuffer *buffer)
{
  static GMutex lock;
  GstVideoInfo patch_info = video_info (GST_VIDEO_INFO_NAME (info), PATCH, PATCH);
  GstVideoFrame from, to;

  if (content == CONTENT_PERSON) {
    person_fill (info, number, buffer);
    return;
  }
  g_mutex_lock (&lock);
  GstBuffer *patch = patch_buffer (&patch_info, (Patch){ content, number % PATCHES });
  g_mutex_unlock (&lock);

  if (!gst_video_frame_map (&from, &patch_info, patch, GST_MAP_READ) ||
      !gst_video_frame_map (&to, info, buffer, GST_MAP_WRITE))
    fail ("a frame cannot be mapped");
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    gsize from_stride = from.info.stride[plane], to_stride = to.info.stride[plane];
    int components[GST_VIDEO_MAX_COMPONENTS];

    gst_video_format_info_component (info->finfo, (int) plane, components);
    for (gsize y = 0; y < (gsize) GST_VIDEO_INFO_COMP_HEIGHT (info, components[0]); y++)
      for (gsize x = 0; x < to_stride; x += from_stride)
        memcpy ((guint8 *) to.data[plane] + y * to_stride + x,
            (guint8 *) from.data[plane] +
                y % GST_VIDEO_FRAME_COMP_HEIGHT (&from, components[0]) * from_stride,
            MIN (from_stride, to_stride - x));
  }
  gst_video_frame_unmap (&to);
  gst_video_frame_unmap (&from);
}

static GPtrArray *pageable_frames;
static GstVideoInfo pageable_info;

void
source_forget_frames (void)
{
  g_clear_pointer (&pageable_frames, g_ptr_array_unref);
}

static GPtrArray *
get_pageable_frames (const GstVideoInfo *info)
{
  if (pageable_frames && gst_video_info_is_equal (info, &pageable_info))
    return g_ptr_array_ref (pageable_frames);
  source_forget_frames ();
  pageable_info = *info;
  pageable_frames = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  for (int i = 0; i < (int) CLAMP (PAGEABLE_BYTES / info->size, 2, 64); i++) {
    g_ptr_array_add (pageable_frames, gst_buffer_new_and_alloc (info->size));
    content_fill (CONTENT_NATURAL, info, i, pageable_frames->pdata[i]);
  }
  return g_ptr_array_ref (pageable_frames);
}

G_DECLARE_FINAL_TYPE (BenchSource, bench_source, BENCH, SOURCE, GstPushSrc)

struct _BenchSource {
  GstPushSrc parent;
  Feed feed;
  GPtrArray *frames; /* if pageable */
  guint first_frame, number;
  GstClockTime start;
};

G_DEFINE_TYPE (BenchSource, bench_source, GST_TYPE_PUSH_SRC)

static GstCaps *
get_caps (GstBaseSrc *base, GstCaps *filter)
{
  const Feed *feed = &BENCH_SOURCE (base)->feed;
  GstCaps *caps = gst_video_info_to_caps (&feed->info);

  if (feed->memory == MEMORY_DEVICE)
    gst_caps_set_features (caps, 0, gst_caps_features_from_string ("memory:CUDAMemory"));
  return caps;
}

static gboolean
decide_allocation (GstBaseSrc *base, GstQuery *query)
{
  if (BENCH_SOURCE (base)->frames) {
    while (gst_query_get_n_allocation_pools (query) > 0)
      gst_query_remove_nth_allocation_pool (query, 0);
  } else if (gst_query_get_n_allocation_pools (query) == 0) {
    fail ("the first element offers no pool");
  }
  return GST_BASE_SRC_CLASS (bench_source_parent_class)->decide_allocation (base, query);
}

static void
get_times (GstBaseSrc *base, GstBuffer *buffer, GstClockTime *start, GstClockTime *end)
{
  *start = gst_base_src_is_live (base) ? GST_BUFFER_PTS (buffer) : GST_CLOCK_TIME_NONE;
  *end = GST_CLOCK_TIME_NONE;
}

static GstFlowReturn
create (GstPushSrc *push, GstBuffer **buffer)
{
  BenchSource *self = BENCH_SOURCE (push);
  GQuark filled = g_quark_from_static_string ("filled");
  GstClockTime duration = GST_SECOND / self->feed.info.fps_n;

  if (self->frames) {
    *buffer = gst_buffer_copy (
        self->frames->pdata[(self->first_frame + self->number) % self->frames->len]);
  } else {
    g_autoptr (GstBufferPool) pool = gst_base_src_get_buffer_pool (GST_BASE_SRC (push));
    GstFlowReturn flow = gst_buffer_pool_acquire_buffer (pool, buffer, NULL);

    if (flow != GST_FLOW_OK)
      return flow;
    if (!gst_mini_object_get_qdata (GST_MINI_OBJECT (*buffer), filled))
      content_fill (CONTENT_NATURAL, &self->feed.info, (int) self->number, *buffer);
    gst_mini_object_set_qdata (GST_MINI_OBJECT (*buffer), filled, self, NULL);
  }
  if (self->number == 0 && self->feed.live)
    self->start = gst_element_get_current_running_time (GST_ELEMENT (self));
  GST_BUFFER_PTS (*buffer) = self->start + self->number * duration;
  GST_BUFFER_DURATION (*buffer) = duration;
  GST_BUFFER_OFFSET (*buffer) = self->number++;
  return GST_FLOW_OK;
}

static void
finalize (GObject *object)
{
  g_clear_pointer (&BENCH_SOURCE (object)->frames, g_ptr_array_unref);
  G_OBJECT_CLASS (bench_source_parent_class)->finalize (object);
}

static void
bench_source_class_init (BenchSourceClass *klass)
{
  static GstStaticPadTemplate template =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &template);
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_BASE_SRC_CLASS (klass)->get_caps = get_caps;
  GST_BASE_SRC_CLASS (klass)->decide_allocation = decide_allocation;
  GST_BASE_SRC_CLASS (klass)->get_times = get_times;
  GST_PUSH_SRC_CLASS (klass)->create = create;
}

static void
bench_source_init (BenchSource *self)
{
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
}

GstElement *
source_new (Feed feed)
{
  static guint sources;
  BenchSource *self = g_object_new (bench_source_get_type (), NULL);

  self->feed = feed;
  self->first_frame = 7 * sources++;
  if (feed.memory == MEMORY_PAGEABLE)
    self->frames = get_pageable_frames (&feed.info);
  gst_base_src_set_live (GST_BASE_SRC (self), feed.live);
  return GST_ELEMENT (self);
}
