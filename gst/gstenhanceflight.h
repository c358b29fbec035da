/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The frames in flight: a bounded queue, and an output task that delivers them in order.
 *
 * The task never pauses. During a flush or a shutdown the source pad refuses every frame at once,
 * so the queue empties and wakes its waiters by itself. One thread at a time makes these calls. */
#pragma once

#include <gst/gst.h>

typedef struct GstEnhanceFlight GstEnhanceFlight;

/* Runs on the output task, and owns @frame. */
typedef GstFlowReturn (*GstEnhanceDeliver) (gpointer frame, gpointer user_data);

GstEnhanceFlight *gst_enhance_flight_new (
    const char *name, GstEnhanceDeliver deliver, gpointer user_data);
/* Delivers the remaining frames first. */
void gst_enhance_flight_free (GstEnhanceFlight *flight);

/* Waits until at most @frames are undelivered. */
void gst_enhance_flight_wait (GstEnhanceFlight *flight, guint frames);

/* Returns the flow of the latest delivery, for upstream to act on. */
GstFlowReturn gst_enhance_flight_push (GstEnhanceFlight *flight, gpointer frame);

/* Waits for all deliveries and forgets their flow. Returns it if no push has. */
GstFlowReturn gst_enhance_flight_settle (GstEnhanceFlight *flight);
