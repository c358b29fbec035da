/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs the pipeline on the main thread: messages, signals, progress and the summary. */

#include "command.h"

#include <glib-unix.h>
#include <string.h>
#include <unistd.h>

#define TICK_MS 250
#define TICKS_PER_LOG_LINE 20
#define FINISH_TIMEOUT_SECONDS 20

typedef struct {
  Command *command;
  GMainLoop *loop;
  GTimer *timer;
  GError *error; /* the first; later ones follow from it */
  guint ticks;
  gboolean terminal;
  gboolean finishing, ended;
} Playback;

static void
erase_progress (const Playback *playback)
{
  if (playback->terminal)
    g_printerr ("\r\033[K");
}

static gboolean
show_progress (gpointer data)
{
  Playback *playback = data;
  Command *command = playback->command;
  gint frames = g_atomic_int_get (&command->frames);
  g_autoptr (GString) line = g_string_new (NULL);
  gint64 position, duration;

  if (playback->ended || (!playback->terminal && playback->ticks++ % TICKS_PER_LOG_LINE != 1))
    return G_SOURCE_CONTINUE;

  if (frames > 0 && gst_element_query_position (command->filters, GST_FORMAT_TIME, &position) &&
      gst_element_query_duration (command->filters, GST_FORMAT_TIME, &duration) && duration > 0)
    g_string_printf (line, "%3.0f%%, ", 100.0 * (gdouble) MIN (position, duration) / duration);
  g_string_append_printf (
      line, "frame %d, %.1f fps", frames, frames / g_timer_elapsed (playback->timer, NULL));
  erase_progress (playback);
  g_printerr ("%s%s", line->str, playback->terminal ? "" : "\n");
  return G_SOURCE_CONTINUE;
}

static gboolean
give_up (gpointer data)
{
  Playback *playback = data;

  if (!playback->error)
    g_set_error (&playback->error, COMMAND_ERROR, 0, "The output did not finish within %d seconds",
        FINISH_TIMEOUT_SECONDS);
  g_main_loop_quit (playback->loop);
  return G_SOURCE_REMOVE;
}

/* A file with frames in it needs its index; anything else can simply stop. */
static gboolean
finish (gpointer data)
{
  Playback *playback = data;
  Command *command = playback->command;

  if (!command->output.container || g_atomic_int_get (&command->frames) == 0) {
    g_main_loop_quit (playback->loop);
  } else if (!playback->finishing) {
    branches_finish (command);
    g_timeout_add_seconds (FINISH_TIMEOUT_SECONDS, give_up, playback);
  }
  playback->finishing = TRUE;
  return G_SOURCE_CONTINUE;
}

static void
on_error (Playback *playback, GstMessage *message)
{
  const Output *output = &playback->command->output;
  gboolean from_sink = GST_MESSAGE_SRC (message) == GST_OBJECT (output->sink);
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;

  gst_message_parse_error (message, &error, &debug);
  if (from_sink && g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND)) {
    g_main_loop_quit (playback->loop); /* the window was closed */
    return;
  }

  /* The first line of @debug is a place in the source code. */
  const gchar *detail = debug ? strchr (debug, '\n') : NULL;

  if (!playback->error)
    playback->error = g_error_new (COMMAND_ERROR, 0, "%s%s", error->message, detail ? detail : "");
  if (from_sink)
    g_main_loop_quit (playback->loop);
  else
    finish (playback);
}

static void
on_end (Playback *playback)
{
  Command *command = playback->command;

  playback->ended = TRUE;
  g_timer_stop (playback->timer);
  if (command->output.container || g_atomic_int_get (&command->frames) != 1) {
    g_main_loop_quit (playback->loop);
    return;
  }
  erase_progress (playback);
  g_printerr ("Close the window or press Ctrl-C to end.\n");
}

static gboolean
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Playback *playback = data;
  g_autoptr (GError) warning = NULL;

  switch (GST_MESSAGE_TYPE (message)) {
    case GST_MESSAGE_ERROR:
      on_error (playback, message);
      break;
    case GST_MESSAGE_WARNING:
      gst_message_parse_warning (message, &warning, NULL);
      erase_progress (playback);
      g_printerr ("Warning: %s\n", warning->message);
      break;
    case GST_MESSAGE_ASYNC_DONE:
      gst_element_set_state (playback->command->pipeline, GST_STATE_PLAYING);
      break;
    case GST_MESSAGE_LATENCY:
      gst_bin_recalculate_latency (GST_BIN (playback->command->pipeline));
      break;
    case GST_MESSAGE_EOS:
      on_end (playback);
      break;
    default:
      break;
  }
  return G_SOURCE_CONTINUE;
}

/* The filters know their back end only while they run. */
static const gchar *
get_backend (const Command *command, const gchar *name)
{
  g_autoptr (GstElement) filter = gst_bin_get_by_name (GST_BIN (command->filters), name);
  GParamSpec *property = g_object_class_find_property (G_OBJECT_GET_CLASS (filter), "backend");
  gint backend;

  g_object_get (filter, "backend", &backend, NULL);
  return g_enum_get_value (G_PARAM_SPEC_ENUM (property)->enum_class, backend)->value_nick;
}

static gchar *
summarise (const Playback *playback)
{
  Command *command = playback->command;
  const gchar *denoiser = get_backend (command, "denoiser");
  const gchar *equaliser = get_backend (command, "equaliser");
  gint frames = g_atomic_int_get (&command->frames), dropped = g_atomic_int_get (&command->dropped);
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%d frame%s", frames, frames == 1 ? "" : "s");
  if (dropped > 0)
    g_string_append_printf (text, " (%d more dropped to keep up)", dropped);
  g_string_append_printf (text, ", %.1f frames per second, back end: %s",
      frames / g_timer_elapsed (playback->timer, NULL), denoiser);
  if (!g_str_equal (denoiser, equaliser))
    g_string_append_printf (text, " and %s", equaliser);
  return g_string_free (text, FALSE);
}

gboolean
playback_run (Command *command, GError **error)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GTimer) timer = g_timer_new ();
  g_autoptr (GstBus) bus = gst_element_get_bus (command->pipeline);
  Playback playback = { command, loop, timer, .terminal = isatty (STDERR_FILENO) };

  gst_bus_add_watch (bus, on_message, &playback);
  g_timeout_add (TICK_MS, show_progress, &playback);
  g_unix_signal_add (SIGINT, finish, &playback);
  g_unix_signal_add (SIGTERM, finish, &playback);
  g_unix_signal_add (SIGHUP, finish, &playback);
  /* Ctrl-C also ends a reader of our messages, such as tee. */
  signal (SIGPIPE, SIG_IGN);

  /* Branches that are added during preroll must not start playing before there is a base time.
   * A failure arrives as a message. */
  GstStateChangeReturn paused = gst_element_set_state (command->pipeline, GST_STATE_PAUSED);

  if (paused == GST_STATE_CHANGE_NO_PREROLL || paused == GST_STATE_CHANGE_SUCCESS)
    gst_element_set_state (command->pipeline, GST_STATE_PLAYING);
  g_main_loop_run (loop);
  gst_bus_remove_watch (bus);
  erase_progress (&playback);

  g_autofree gchar *summary = summarise (&playback);
  gboolean any = g_atomic_int_get (&command->frames) > 0;

  gst_element_set_state (command->pipeline, GST_STATE_NULL);
  if (playback.error) {
    if (any && playback.ended)
      output_keep (&command->output, FALSE, NULL);
    g_propagate_error (error, playback.error);
    return FALSE;
  }
  if (!any)
    return FAIL (error, playback.ended ? "The input has no frames" : "Stopped before any frame");
  if (!output_keep (&command->output, TRUE, error))
    return FALSE;
  g_print ("%s\n", summary);
  return TRUE;
}
