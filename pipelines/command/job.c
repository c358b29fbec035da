/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "job.h"

#include "branches.h"
#include "encoder.h"
#include "filters.h"

#include <glib-unix.h>
#include <string.h>
#include <unistd.h>

#define TICK_MS 250
#define TICKS_PER_LOG_LINE 20
#define TICKS_PER_FLUSH 8
#define FINISH_TIMEOUT_MS 20000
/* Once one output has failed, the pipeline never ends by itself. The others get so long. */
#define SALVAGE_TIMEOUT_MS 1000

typedef struct {
  const Options *options;
  Turn *turn;
  Input input;
  GPtrArray *outputs;
  Relay *relay;
  const Programme *programme; /* these two are NULL until the input's streams are known */
  GstElement *pipeline;

  GMainLoop *loop;
  GTimer *timer;
  GError *error; /* the first; later ones follow from it */
  guint ticks, deadline;
  gboolean terminal, interrupted, ended;
  gint frames, dropped; /* atomic */
  GThreadPool *flusher;
} Job;

static Output *
output_at (const Job *job, guint index)
{
  return job->outputs->pdata[index];
}

static gboolean
all_outputs_are (const Job *job, SinkKind kind)
{
  for (guint i = 0; i < job->outputs->len; i++)
    if (output_at (job, i)->container->sink != kind)
      return FALSE;
  return TRUE;
}

/* Takes @error. */
static void
note_error (Job *job, GError *error)
{
  if (job->error)
    g_error_free (error);
  else
    job->error = error;
}

static void
erase_progress (const Job *job)
{
  if (job->terminal)
    g_printerr ("\r\033[K");
}

static void
show_progress (const Job *job)
{
  gint frames = g_atomic_int_get (&job->frames);
  gdouble done = relay_progress (job->relay);
  g_autoptr (GString) line = g_string_new (NULL);

  if (job->turn)
    g_string_printf (line, "%3.0f%%, file %u of %u, ",
        100 * (job->turn->number + MAX (done, 0)) / job->turn->count, job->turn->number + 1,
        job->turn->count);
  else if (done >= 0)
    g_string_printf (line, "%3.0f%%, ", 100 * done);
  g_string_append_printf (
      line, "frame %d, %.1f fps", frames, frames / g_timer_elapsed (job->timer, NULL));
  erase_progress (job);
  g_printerr ("%s%s", line->str, job->terminal ? "" : "\n");
}

static void
flush_outputs (gpointer task, gpointer data)
{
  const Job *job = data;

  for (guint i = 0; i < job->outputs->len; i++)
    output_flush (output_at (job, i));
}

static gboolean
on_tick (gpointer data)
{
  Job *job = data;

  if (!job->pipeline || job->ended)
    return G_SOURCE_CONTINUE;
  /* A service would fill its journal. */
  if (job->terminal ||
      (job->ticks % TICKS_PER_LOG_LINE == 1 &&
          (!job->programme->live || job->ticks < 3 * TICKS_PER_LOG_LINE)))
    show_progress (job);
  if (++job->ticks % TICKS_PER_FLUSH == 0 && job->programme->live &&
      !g_thread_pool_unprocessed (job->flusher))
    g_thread_pool_push (job->flusher, job, NULL);
  return G_SOURCE_CONTINUE;
}

static void
give_up (gpointer data)
{
  Job *job = data;

  job->deadline = 0;
  note_error (job,
      g_error_new (COMMAND_ERROR, 0, "The output did not finish within %d seconds",
          FINISH_TIMEOUT_MS / 1000));
  g_main_loop_quit (job->loop);
}

/* Outputs with frames in them get time to end in order; anything else can simply stop. */
static void
finish (Job *job, guint timeout)
{
  relay_stop (job->relay);
  if (!job->pipeline || job->ended || all_outputs_are (job, SINK_WINDOW))
    g_main_loop_quit (job->loop);
  else if (!job->deadline)
    job->deadline = g_timeout_add_once (timeout, give_up, job);
}

static void
stop_pacing (const GValue *item, gpointer data)
{
  GObject *element = g_value_get_object (item);

  if (g_object_class_find_property (G_OBJECT_GET_CLASS (element), "sync"))
    g_object_set (element, "sync", FALSE, NULL);
}

static gboolean
on_signal (gpointer data)
{
  Job *job = data;

  job->interrupted = TRUE;
  finish (job, FINISH_TIMEOUT_MS);
  /* A stored input is encoded many seconds ahead of what is being watched. */
  if (job->pipeline) {
    g_autoptr (GstIterator) elements = gst_bin_iterate_elements (GST_BIN (job->pipeline));

    gst_iterator_foreach (elements, stop_pacing, NULL);
  }
  return G_SOURCE_CONTINUE;
}

static void
on_input_failed (gpointer data, GError *error)
{
  note_error (data, error);
  finish (data, FINISH_TIMEOUT_MS);
}

static void
on_output_error (Job *job, GstMessage *message)
{
  g_autoptr (GError) error = error_from_message (message);
  gboolean closed = all_outputs_are (job, SINK_WINDOW) &&
      g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND);

  if (!closed)
    note_error (job, g_steal_pointer (&error));
  g_clear_handle_id (&job->deadline, g_source_remove);
  finish (job, job->outputs->len > 1 ? SALVAGE_TIMEOUT_MS : 0);
}

static void
on_end (Job *job)
{
  job->ended = TRUE;
  g_timer_stop (job->timer);
  if (job->interrupted || job->error || !all_outputs_are (job, SINK_WINDOW) ||
      g_atomic_int_get (&job->frames) != 1) {
    g_main_loop_quit (job->loop);
    return;
  }
  erase_progress (job);
  g_printerr ("Close the window or press Ctrl-C to end.\n");
}

static gboolean
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Job *job = data;
  g_autoptr (GError) warning = NULL;

  switch (GST_MESSAGE_TYPE (message)) {
    case GST_MESSAGE_ERROR:
      on_output_error (job, message);
      break;
    case GST_MESSAGE_WARNING:
      gst_message_parse_warning (message, &warning, NULL);
      erase_progress (job);
      g_printerr ("Warning: %s\n", warning->message);
      break;
    case GST_MESSAGE_EOS:
      on_end (job);
      break;
    default:
      break;
  }
  return G_SOURCE_CONTINUE;
}

static GstPadProbeReturn
count_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Job *job = data;

  g_atomic_int_inc (&job->frames);
  return GST_PAD_PROBE_OK;
}

static void
count_drop (Job *job)
{
  g_atomic_int_inc (&job->dropped);
}

/* Sound is read far ahead of the video, and ends with it when the job is stopped. */
static GstPadProbeReturn
cut_with_video (GstPad *pad, GstPadProbeInfo *info, gpointer relay)
{
  return GST_BUFFER_PTS (info->data) >= relay_cut (relay) ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* A parser gives frames no duration unless their rate is steady, and an MP4 then hides its last. */
static GstPadProbeReturn
restore_duration (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (!GST_BUFFER_DURATION_IS_VALID (info->data))
    GST_BUFFER_DURATION (info->data = gst_buffer_make_writable (info->data)) =
        DEFAULT_FRAME_DURATION;
  return GST_PAD_PROBE_OK;
}

static void
annotate_muxer (GstElement *muxer, const Programme *programme)
{
  static const gchar *const kept[] = { GST_TAG_TITLE, GST_TAG_ARTIST, GST_TAG_COMMENT,
    GST_TAG_DESCRIPTION, GST_TAG_COPYRIGHT };
  g_autoptr (GDateTime) date = programme_date (programme);
  const GValue *value;

  for (gsize i = 0; programme->tags && GST_IS_TAG_SETTER (muxer) && i < G_N_ELEMENTS (kept); i++)
    if ((value = gst_tag_list_get_value_index (programme->tags, kept[i], 0)))
      gst_tag_setter_add_tag_value (GST_TAG_SETTER (muxer), GST_TAG_MERGE_REPLACE, kept[i], value);
  if (programme->chapters && GST_IS_TOC_SETTER (muxer))
    gst_toc_setter_set_toc (GST_TOC_SETTER (muxer), programme->chapters);
  if (date && g_object_class_find_property (G_OBJECT_GET_CLASS (muxer), "creation-time"))
    g_object_set (muxer, "creation-time", date, NULL);
}

/* branches.h has the names. */
static void
watch_element (const GValue *item, gpointer data)
{
  Job *job = data;
  GstElement *element = g_value_get_object (item);
  const gchar *name = GST_OBJECT_NAME (element);

  if (g_str_equal (name, "backlog"))
    g_signal_connect_swapped (element, "overrun", G_CALLBACK (count_drop), job);
  else if (g_str_equal (name, "enhanced"))
    gst_pad_add_probe (element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, count_frame, job, NULL);
  else if (g_str_has_prefix (name, "gate_"))
    gst_pad_add_probe (
        element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, cut_with_video, job->relay, NULL);
  else if (g_str_has_prefix (name, "parser_"))
    gst_pad_add_probe (
        element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, restore_duration, NULL, NULL);
  else if (g_str_has_prefix (name, "muxer_"))
    annotate_muxer (element, job->programme);
}

static gboolean
print_plan (const Job *job, const Plan *plan, GError **error)
{
  if (strstr (plan->shown->str, " appsink ") || job->options->compare)
    return FAIL (error,
        "gst-launch-1.0 has no equal of --compare, of a picture as output, or of the RTSP server");
  g_print ("%s\n", plan->shown->str);
  return TRUE;
}

static gboolean
start_outputs (Job *job, GError **error)
{
  g_autoptr (Plan) plan =
      branches_plan (&job->input, job->programme, job->outputs, job->options, error);
  g_autoptr (GstElement) pipeline = plan ? plan_build (plan, error) : NULL;

  if (!pipeline || job->options->print)
    return pipeline && print_plan (job, plan, error);
  for (guint i = 0; i < job->outputs->len; i++)
    if (!output_start (output_at (job, i), GST_BIN (pipeline), job->programme, error))
      return FALSE;

  g_autoptr (GstIterator) elements = gst_bin_iterate_elements (GST_BIN (pipeline));

  gst_iterator_foreach (elements, watch_element, job);
  job->pipeline = g_steal_pointer (&pipeline);
  gst_bus_add_watch (GST_ELEMENT_BUS (job->pipeline), on_message, job);
  g_timer_start (job->timer);
  /* A failure arrives as a message. */
  if (gst_element_set_state (job->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    relay_start (job->relay, GST_BIN (job->pipeline));
  else
    job->deadline = g_timeout_add_once (SALVAGE_TIMEOUT_MS, give_up, job);
  return TRUE;
}

static void
on_ready (gpointer data, const Programme *programme)
{
  Job *job = data;

  job->programme = programme;
  start_outputs (job, &job->error);
  if (!job->pipeline)
    g_main_loop_quit (job->loop);
}

/* A transport stream may change a stream's format midway, which only another one can follow. */
static gboolean
can_keep (gpointer data, GstCaps *caps, const gchar *from)
{
  const Job *job = data;

  for (guint i = 0; i < job->outputs->len; i++) {
    const Container *to = output_at (job, i)->container;

    if (to->sound &&
        (!container_takes (to, caps) ||
            (g_str_equal (from, "video/mpegts") && !g_str_equal (to->muxer, "mpegtsmux"))))
      return FALSE;
  }
  return TRUE;
}

static gboolean
prepare (Job *job, const gchar *input, const gchar *const *outputs, GError **error)
{
  static const RelayCallbacks callbacks = { can_keep, on_ready, on_input_failed };

  if (!filters_check (job->options, error) || !input_open (&job->input, input, error))
    return FALSE;
  for (guint i = 0; i == 0 || (outputs[0] && outputs[i]); i++) {
    Output *output = output_new (outputs[i], &job->input, job->options, error);

    if (!output)
      return FALSE;
    g_ptr_array_add (job->outputs, output);
    if (!check_codec (output->container, job->options, error))
      return FALSE;
  }
  job->relay = relay_new (&job->input, job->options->reconnect, &callbacks, job, error);
  return job->relay != NULL;
}

static void
run_loop (Job *job)
{
  guint sources[] = { g_timeout_add (TICK_MS, on_tick, job),
    g_unix_signal_add (SIGINT, on_signal, job), g_unix_signal_add (SIGTERM, on_signal, job),
    g_unix_signal_add (SIGHUP, on_signal, job) };

  job->flusher = g_thread_pool_new (flush_outputs, job, 1, FALSE, NULL);
  g_main_loop_run (job->loop);
  g_thread_pool_free (job->flusher, TRUE, TRUE);
  for (gsize i = 0; i < G_N_ELEMENTS (sources); i++)
    g_source_remove (sources[i]);
  g_clear_handle_id (&job->deadline, g_source_remove);
  erase_progress (job);
}

static gchar *
summarise (const Job *job)
{
  g_autofree gchar *backends = filters_name_backends (GST_BIN (job->pipeline));
  gint frames = g_atomic_int_get (&job->frames), dropped = g_atomic_int_get (&job->dropped);
  GString *text = g_string_new (NULL);

  if (all_outputs_are (job, SINK_PICTURE))
    frames = MIN (frames, 1);
  g_string_printf (text, "%d frame%s", frames, frames == 1 ? "" : "s");
  if (dropped > 0)
    g_string_append_printf (text, " (%d more dropped to keep up)", dropped);
  g_string_append_printf (text, ", %.1f frames per second, back end: %s",
      frames / g_timer_elapsed (job->timer, NULL), backends);
  return g_string_free (text, FALSE);
}

/* Stops the pipeline, and keeps whatever it has written. */
static void
conclude (Job *job)
{
  g_autofree gchar *summary = summarise (job);
  gboolean any = g_atomic_int_get (&job->frames) > 0;

  for (guint i = 0; any && i < job->outputs->len; i++) {
    if (output_at (job, i)->container->sink != SINK_PICTURE)
      continue;
    if (!job->input.picture)
      g_printerr ("A picture file holds only the first frame.\n");
    output_save_picture (output_at (job, i), &job->input, job->error ? NULL : &job->error);
  }
  gst_bus_remove_watch (GST_ELEMENT_BUS (job->pipeline));
  gst_element_set_state (job->pipeline, GST_STATE_NULL);

  /* Stopping is the natural end of a recording, but not of a file. */
  gboolean whole = job->ended && !job->error && (job->programme->live || !job->interrupted);

  for (guint i = 0; any && i < job->outputs->len; i++)
    output_keep (
        output_at (job, i), &job->input, job->programme, whole, job->error ? NULL : &job->error);
  if (any && !job->error && !job->turn)
    g_print ("%s\n", summary);
  if (!job->error)
    relay_check_outages (job->relay, &job->error);
}

gboolean
job_run (const gchar *input, const gchar *const *outputs, const Options *options, Turn *turn,
    GError **error)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GTimer) timer = g_timer_new ();
  Job job = { options, turn, .outputs = g_ptr_array_new_with_free_func (output_free), .loop = loop,
    .timer = timer, .terminal = isatty (STDERR_FILENO) };

  if (prepare (&job, input, outputs, &job.error))
    run_loop (&job);
  if (job.pipeline)
    conclude (&job);
  if (job.frames == 0 && !job.error && !options->print)
    g_set_error (&job.error, COMMAND_ERROR, 0, "Stopped before any frame");
  if (turn)
    turn->interrupted = job.interrupted;
  g_clear_pointer (&job.relay, relay_free);
  g_ptr_array_unref (job.outputs);
  gst_clear_object (&job.pipeline);
  input_clear (&job.input);
  if (job.error)
    g_propagate_error (error, job.error);
  return job.error == NULL;
}
