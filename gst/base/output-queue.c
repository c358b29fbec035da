/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/output-queue.h"

struct GstEnhanceOutputQueue {
  GstEnhanceDeliver deliver;
  gpointer user_data;
  GstPad *pad;

  GMutex lock; /* guards the rest */
  GCond pushed, delivered;
  GQueue frames; /* the head stays until it has been delivered */
  GstFlowReturn flow;
  gboolean flow_returned, stopping;
};

static void
deliver_next (gpointer data)
{
  GstEnhanceOutputQueue *queue = data;

  /* The task holds the stream lock, which a flush from downstream and a deactivation need. */
  GST_PAD_STREAM_UNLOCK (queue->pad);
  g_mutex_lock (&queue->lock);
  while (g_queue_is_empty (&queue->frames) && !queue->stopping)
    g_cond_wait (&queue->pushed, &queue->lock);
  gpointer frame = g_queue_peek_head (&queue->frames);
  g_mutex_unlock (&queue->lock);
  GST_PAD_STREAM_LOCK (queue->pad);
  if (!frame)
    return;

  GstFlowReturn flow = queue->deliver (frame, queue->user_data);

  g_mutex_lock (&queue->lock);
  g_queue_pop_head (&queue->frames);
  /* An error must reach upstream even if a later frame gets through. */
  if (flow != queue->flow && (queue->flow >= GST_FLOW_EOS || queue->flow_returned)) {
    queue->flow = flow;
    queue->flow_returned = FALSE;
  }
  g_cond_signal (&queue->delivered);
  g_mutex_unlock (&queue->lock);
}

GstEnhanceOutputQueue *
gst_enhance_output_queue_new (GstPad *pad, GstEnhanceDeliver deliver, gpointer user_data)
{
  GstEnhanceOutputQueue *queue = g_new0 (GstEnhanceOutputQueue, 1);

  queue->deliver = deliver;
  queue->user_data = user_data;
  queue->pad = pad;
  g_mutex_init (&queue->lock);
  g_cond_init (&queue->pushed);
  g_cond_init (&queue->delivered);
  if (!gst_pad_start_task (pad, deliver_next, queue, NULL))
    g_clear_pointer (&queue, gst_enhance_output_queue_free);
  return queue;
}

void
gst_enhance_output_queue_free (GstEnhanceOutputQueue *queue)
{
  gst_enhance_output_queue_wait (queue, 0);
  g_mutex_lock (&queue->lock);
  queue->stopping = TRUE;
  g_cond_signal (&queue->pushed);
  g_mutex_unlock (&queue->lock);
  gst_pad_stop_task (queue->pad);
  g_mutex_clear (&queue->lock);
  g_cond_clear (&queue->pushed);
  g_cond_clear (&queue->delivered);
  g_free (queue);
}

void
gst_enhance_output_queue_wait (GstEnhanceOutputQueue *queue, guint frames)
{
  g_mutex_lock (&queue->lock);
  while (queue->frames.length > frames)
    g_cond_wait (&queue->delivered, &queue->lock);
  g_mutex_unlock (&queue->lock);
}

GstFlowReturn
gst_enhance_output_queue_push (GstEnhanceOutputQueue *queue, gpointer frame)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);

  g_queue_push_tail (&queue->frames, frame);
  g_cond_signal (&queue->pushed);
  queue->flow_returned = TRUE;
  return queue->flow;
}

GstFlowReturn
gst_enhance_output_queue_settle (GstEnhanceOutputQueue *queue)
{
  gst_enhance_output_queue_wait (queue, 0);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&queue->lock);
  GstFlowReturn flow = queue->flow_returned ? GST_FLOW_OK : queue->flow;

  queue->flow = GST_FLOW_OK;
  return flow;
}
