/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps the outputs' tracks fed from the input: it chooses the video, keeps time, fills in for
 * streams that stall, and connects again to a live input that has gone away. */
#pragma once

#include "track.h"

/* A video track's source must queue so much of the other tracks' lateness. */
#define RELAY_LIVE_LAG (500 * GST_MSECOND)
#define RELAY_STORED_LAG (10 * GST_SECOND)

#define DEFAULT_FRAME_DURATION (GST_SECOND / 25)

typedef struct Relay Relay;

/* What is known once the first frame has come. */
typedef struct {
  GPtrArray *tracks; /* the video first */
  GstVideoInfo video;
  gboolean live;
  GstClockTime duration; /* as the container states it, or GST_CLOCK_TIME_NONE */
  GstTagList *tags;      /* of the whole input; may be NULL, like the next */
  GstToc *chapters;
} Programme;

/* When it was recorded, or NULL. */
GDateTime *programme_date (const Programme *programme);

typedef struct {
  /* On a streaming thread; see DecoderCallbacks. */
  gboolean (*can_keep) (gpointer data, GstCaps *caps, const gchar *container);
  /* These two on the main thread. @ready is to attach the tracks, and then call relay_start(). */
  void (*ready) (gpointer data, const Programme *programme);
  /* Takes @error. The tracks have been ended. */
  void (*failed) (gpointer data, GError *error);
} RelayCallbacks;

Relay *relay_new (Input *input, gboolean reconnect, const RelayCallbacks *callbacks, gpointer data,
    GError **error);
/* Stop the tracks' sources first, in case a thread is blocked in one. */
void relay_free (Relay *relay);

/* @pipeline has a source named trackN for each track. */
void relay_start (Relay *relay, GstBin *pipeline);
/* Ends every track now. */
void relay_stop (Relay *relay);

/* From any thread. The time at which relay_stop() ended the video, or GST_CLOCK_TIME_NONE. */
GstClockTime relay_cut (Relay *relay);
/* From 0 to 1, or negative if the length is unknown. */
gdouble relay_progress (Relay *relay);
/* Fails if a live input has been away, and says for how long. */
gboolean relay_check_outages (Relay *relay, GError **error);
