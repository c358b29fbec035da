/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "command.h"

#include <locale.h>
#include <stdlib.h>

static gboolean
run (Command *command, gchar **names, GError **error)
{
  guint count = names ? g_strv_length (names) : 0;

  if (count > 2)
    return FAIL (error, "Expected one input and one output at most, but got %u names", count);

  return input_parse (&command->input, count > 0 ? names[0] : NULL, error) &&
      output_open (&command->output, count > 1 ? names[1] : NULL, &command->input, error) &&
      branches_prepare (command, error) && playback_run (command, error);
}

int
main (int argc, char **argv)
{
  Command command = {};
  g_auto (GStrv) names = NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (GOptionContext) options = g_option_context_new (NULL);
  const GOptionEntry entries[] = {
    { "compare", 'c', 0, G_OPTION_ARG_NONE, &command.compare, "Put before and after side by side",
        NULL },
    { "preset", 'p', 0, G_OPTION_ARG_STRING, &command.preset,
        "Load a preset of the filters, such as low-light or thermal", "NAME" },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names, NULL, "[INPUT [OUTPUT]]" },
    G_OPTION_ENTRY_NULL,
  };

  setlocale (LC_ALL, "");
  g_option_context_set_summary (options,
      "Denoises and equalises video, on the GPU where there is one.\n\n"
      "INPUT is a file, a URI or a camera such as /dev/video0; without it, a dark, noisy scene.\n"
      "OUTPUT is a file (.mp4, .mkv, .webm, .mov, .avi, .ts, .png, .jpg); without it, a window.");
  g_option_context_add_main_entries (options, entries, NULL);
  g_option_context_add_group (options, gst_init_get_option_group ());

  if (!g_option_context_parse (options, &argc, &argv, &error) || !run (&command, names, &error))
    g_printerr ("gst-enhance: %s\n", error->message);

  branches_clear (&command);
  output_clear (&command.output);
  input_clear (&command.input);
  g_free (command.preset);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
