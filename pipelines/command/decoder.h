/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One connection to the input: a pipeline that decodes it, and hands over each stream's buffers
 * with running times and true caps. Callbacks come on streaming threads. */
#pragma once

#include "input.h"

typedef enum {
  STREAM_VIDEO,
  STREAM_SOUND,      /* decoded, and in one format from start to end */
  STREAM_KEPT_SOUND, /* as it was stored */
  STREAM_SUBTITLES,
} StreamKind;

typedef struct Decoder Decoder;

typedef struct {
  Decoder *decoder;
  StreamKind kind;
  GstPad *pad;         /* at which its buffers arrive */
  GstCaps *caps;       /* the latest */
  GstCaps *offered;    /* as the decoder gave them, before they were corrected */
  GstClockTime origin; /* the container's time at which its running time is 0 */
  gpointer owner;      /* for the callbacks' use */
  gboolean heard;      /* the caller's too: a buffer or the end has come */
} Stream;

typedef struct {
  /* Whether a stream of sound or subtitles in these @caps, from a @container, can be copied. */
  gboolean (*can_keep) (gpointer data, GstCaps *caps, const gchar *container);
  /* Before the stream's first buffer. It may replace the caps of decoded sound. */
  void (*stream_added) (gpointer data, Stream *stream);
  void (*all_added) (gpointer data);
  /* Takes @buffer, which is NULL at the stream's end. */
  void (*buffer) (gpointer data, Stream *stream, GstBuffer *buffer);
} DecoderCallbacks;

struct Decoder {
  GstElement *pipeline;
  const DecoderCallbacks *callbacks;
  gpointer data;

  GMutex lock; /* for the rest */
  GPtrArray *streams;
  gchar *container;            /* its media type, or NULL */
  GstVideoColorimetry claimed; /* by the container */
  gboolean decodes_sound;
  gboolean adaptive;  /* it is HLS or DASH */
  gboolean unstamped; /* it is a camera's MJPEG over HTTP, which has no times */
};

/* The pipeline is not yet started. */
Decoder *decoder_new (
    Input *input, const DecoderCallbacks *callbacks, gpointer data, GError **error);
void decoder_free (Decoder *decoder);

gboolean decoder_is_live (Decoder *decoder, const Stream *stream);
/* The duration that the container states, or GST_CLOCK_TIME_NONE. With @guess, an estimate too. */
GstClockTime decoder_duration (Decoder *decoder, gboolean guess);
/* What the stream has been told of itself or, with @scope, of the whole input. May be NULL. */
GstTagList *stream_tags (const Stream *stream, GstTagScope scope);
GstToc *stream_chapters (const Stream *stream);
