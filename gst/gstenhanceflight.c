/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstenhanceflight.h"

struct GstEnhanceFlight {
  GstEnhanceDeliver deliver;
  gpointer user_data;
  GstTask *task;
  GRecMutex task_lock;

  GMutex lock; /* guards the rest */
  GCond pushed, delivered;
  GQueue frames; /* the head stays until it has been delivered */
  GstFlowReturn flow;
  gboolean flow_returned, stopping;
};

static void
deliver_next (gpointer data)
{
  GstEnhanceFlight *flight = data;

  g_mutex_lock (&flight->lock);
  while (g_queue_is_empty (&flight->frames) && !flight->stopping)
    g_cond_wait (&flight->pushed, &flight->lock);
  gpointer frame = g_queue_peek_head (&flight->frames);
  g_mutex_unlock (&flight->lock);
  if (!frame)
    return;

  GstFlowReturn flow = flight->deliver (frame, flight->user_data);

  g_mutex_lock (&flight->lock);
  g_queue_pop_head (&flight->frames);
  /* An error must reach upstream even if a later frame gets through. */
  if (flow != flight->flow && (flight->flow >= GST_FLOW_EOS || flight->flow_returned)) {
    flight->flow = flow;
    flight->flow_returned = FALSE;
  }
  g_cond_signal (&flight->delivered);
  g_mutex_unlock (&flight->lock);
}

GstEnhanceFlight *
gst_enhance_flight_new (const char *name, GstEnhanceDeliver deliver, gpointer user_data)
{
  GstEnhanceFlight *flight = g_new0 (GstEnhanceFlight, 1);

  flight->deliver = deliver;
  flight->user_data = user_data;
  g_rec_mutex_init (&flight->task_lock);
  g_mutex_init (&flight->lock);
  g_cond_init (&flight->pushed);
  g_cond_init (&flight->delivered);
  flight->task = gst_task_new (deliver_next, flight, NULL);
  gst_object_set_name (GST_OBJECT (flight->task), name);
  gst_task_set_lock (flight->task, &flight->task_lock);
  if (!gst_task_start (flight->task))
    g_clear_pointer (&flight, gst_enhance_flight_free);
  return flight;
}

void
gst_enhance_flight_free (GstEnhanceFlight *flight)
{
  gst_enhance_flight_wait (flight, 0);
  gst_task_stop (flight->task);
  g_mutex_lock (&flight->lock);
  flight->stopping = TRUE;
  g_cond_signal (&flight->pushed);
  g_mutex_unlock (&flight->lock);
  gst_task_join (flight->task);

  gst_object_unref (flight->task);
  g_rec_mutex_clear (&flight->task_lock);
  g_mutex_clear (&flight->lock);
  g_cond_clear (&flight->pushed);
  g_cond_clear (&flight->delivered);
  g_free (flight);
}

void
gst_enhance_flight_wait (GstEnhanceFlight *flight, guint frames)
{
  g_mutex_lock (&flight->lock);
  while (flight->frames.length > frames)
    g_cond_wait (&flight->delivered, &flight->lock);
  g_mutex_unlock (&flight->lock);
}

GstFlowReturn
gst_enhance_flight_push (GstEnhanceFlight *flight, gpointer frame)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&flight->lock);

  g_queue_push_tail (&flight->frames, frame);
  g_cond_signal (&flight->pushed);
  flight->flow_returned = TRUE;
  return flight->flow;
}

GstFlowReturn
gst_enhance_flight_settle (GstEnhanceFlight *flight)
{
  gst_enhance_flight_wait (flight, 0);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&flight->lock);
  GstFlowReturn flow = flight->flow_returned ? GST_FLOW_OK : flight->flow;

  flight->flow = GST_FLOW_OK;
  return flow;
}
