/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The frames in flight: a bounded queue, from which the source pad's task delivers them in order.
 *
 * The task never pauses. During a flush or a shutdown the source pad refuses every frame at once,
 * so the queue empties and wakes its waiters by itself. One thread at a time makes these calls. */
#pragma once

#include <gst/gst.h>

typedef struct GstEnhanceOutputQueue GstEnhanceOutputQueue;

/* Runs on the output task, and owns @frame. */
typedef GstFlowReturn (*GstEnhanceDeliver) (gpointer frame, gpointer user_data);

GstEnhanceOutputQueue *gst_enhance_output_queue_new (
    GstPad *pad, GstEnhanceDeliver deliver, gpointer user_data);
/* Delivers the remaining frames first. */
void gst_enhance_output_queue_free (GstEnhanceOutputQueue *queue);

/* Waits until at most @frames are undelivered. */
void gst_enhance_output_queue_wait (GstEnhanceOutputQueue *queue, guint frames);

/* Returns the flow of the latest delivery, for upstream to act on. */
GstFlowReturn gst_enhance_output_queue_push (GstEnhanceOutputQueue *queue, gpointer frame);

/* Waits for all deliveries and forgets their flow. Returns it if no push has. */
GstFlowReturn gst_enhance_output_queue_settle (GstEnhanceOutputQueue *queue);
