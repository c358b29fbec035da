/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/memory/fractions.h"

typedef struct {
  GstMeta parent;
  GstBuffer *fractions;
  /* The frame's, locked as a second buffer would lock it. So whoever draws on the frame gets a copy
   * of it, and is found out. */
  GstMemory *memory;
} FractionsMeta;

static const GstMetaInfo *meta_info (void);

GType
gst_enhance_fractions_api_type (void)
{
  static const char *tags[] = { GST_META_TAG_MEMORY_STR, NULL };
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, gst_meta_api_type_register ("GstEnhanceFractionsMetaAPI", tags));
  return type;
}

/* Takes @fractions. */
static void
add_meta (GstBuffer *frame, GstBuffer *fractions, GstMemory *memory)
{
  FractionsMeta *meta = (FractionsMeta *) gst_buffer_add_meta (frame, meta_info (), NULL);

  meta->fractions = fractions;
  meta->memory = gst_memory_ref (memory);
  gst_memory_lock (memory, GST_LOCK_FLAG_EXCLUSIVE);
}

static gboolean
meta_init (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  return TRUE;
}

static void
meta_free (GstMeta *data, GstBuffer *buffer)
{
  FractionsMeta *meta = (FractionsMeta *) data;

  gst_memory_unlock (meta->memory, GST_LOCK_FLAG_EXCLUSIVE);
  gst_memory_unref (meta->memory);
  gst_buffer_unref (meta->fractions);
}

static gboolean
describes (const FractionsMeta *meta, GstBuffer *frame)
{
  return gst_buffer_n_memory (frame) == 1 && gst_buffer_peek_memory (frame, 0) == meta->memory;
}

static gboolean
meta_transform (GstBuffer *to, GstMeta *data, GstBuffer *from, GQuark type, gpointer details)
{
  FractionsMeta *meta = (FractionsMeta *) data;

  if (describes (meta, to))
    add_meta (to, gst_buffer_ref (meta->fractions), meta->memory);
  return TRUE;
}

static const GstMetaInfo *
meta_info (void)
{
  static const GstMetaInfo *info;

  if (g_once_init_enter (&info))
    g_once_init_leave (&info,
        gst_meta_register (gst_enhance_fractions_api_type (), "GstEnhanceFractionsMeta",
            sizeof (FractionsMeta), meta_init, meta_free, meta_transform));
  return info;
}

void
gst_enhance_fractions_attach (GstBuffer *frame, GstBuffer *fractions)
{
  add_meta (frame, fractions, gst_buffer_peek_memory (frame, 0));
}

GstBuffer *
gst_enhance_fractions_get (GstBuffer *frame)
{
  FractionsMeta *meta =
      (FractionsMeta *) gst_buffer_get_meta (frame, gst_enhance_fractions_api_type ());

  return meta && describes (meta, frame) ? gst_buffer_ref (meta->fractions) : NULL;
}
