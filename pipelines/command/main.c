/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "compare.h"
#include "filters.h"
#include "input.h"
#include "job.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>

#define SUMMARY                                                                                 \
  "Denoises video and pictures and brings out what is dark, on the GPU where there is one.\n\n" \
  "INPUT is a file, a URI, a camera such as /dev/video0, or - for standard input.\n"            \
  "Without it, a dark, noisy scene is shown. OUTPUT is one of these; without it, a window:\n"   \
  "  a video       .mp4 .mov .mkv .webm .ts .avi, or - for MPEG-TS on standard output\n"        \
  "  a picture     .png .jpg .webp .tif .heic .avif\n"                                          \
  "  a camera      /dev/videoN of v4l2loopback, or pipewire:NAME\n"                             \
  "  a stream      rtsp://[USER:PASSWORD@][ADDRESS]:PORT/NAME, NAME.m3u8, srt://..., rtmp://..."

typedef struct {
  Options options;
  GStrv names, outputs;
  gchar *folder;
  gboolean list_cameras, list_presets;
} Arguments;

static gboolean
parse (Arguments *arguments, GStrv *words, GError **error)
{
  Options *options = &arguments->options;
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  const GOptionFlags no = G_OPTION_FLAG_REVERSE;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->outputs,
        "Also write to this; may be repeated", "OUTPUT" },
    { "output-dir", 'd', 0, G_OPTION_ARG_FILENAME, &arguments->folder,
        "Take every name as an input, folders too, and write the results here", "FOLDER" },
    { "overwrite", 0, 0, G_OPTION_ARG_NONE, &options->overwrite,
        "Replace an existing file, once the new one is complete" },
    { "segment", 0, 0, G_OPTION_ARG_INT, &options->segment, "Start a new file so often",
        "SECONDS" },
    { "compare", 'c', 0, G_OPTION_ARG_NONE, &options->compare,
        "Put before and after side by side" },
    { "preset", 'p', 0, G_OPTION_ARG_STRING, &options->preset,
        "Load a preset of the filters, such as low-light or thermal", "NAME" },
    { "strength", 's', 0, G_OPTION_ARG_DOUBLE, &options->strength,
        "From 0 for no change to 1, the default; up to 4 denoises more", "NUMBER" },
    { "no-denoise", 0, no, G_OPTION_ARG_NONE, &options->denoise, "Only change the tones" },
    { "no-tone", 0, no, G_OPTION_ARG_NONE, &options->tone, "Only denoise" },
    { "inpaint", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->rectangles,
        "Fill in this rectangle; may be repeated", "X,Y,WIDTH,HEIGHT" },
    { "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->settings,
        "Set a property of wavelet, histeq or inpaint; may be repeated", "FILTER.PROPERTY=VALUE" },
    { "codec", 0, 0, G_OPTION_ARG_STRING, &options->codec, "h264, h265, vp8 or vp9", "NAME" },
    { "quality", 'q', 0, G_OPTION_ARG_INT, &options->quality,
        "From 1 to 100; by default 80 for files, 68 live, 95 for pictures", "NUMBER" },
    { "sdr", 0, 0, G_OPTION_ARG_NONE, &options->sdr, "Make SDR of HDR" },
    { "no-hardware", 0, no, G_OPTION_ARG_NONE, &options->hardware, "Use no hardware encoder" },
    { "no-reconnect", 0, no, G_OPTION_ARG_NONE, &options->reconnect,
        "End when a live input goes away" },
    { "print-pipeline", 0, 0, G_OPTION_ARG_NONE, &options->print,
        "Print the gst-launch-1.0 line that does the same, and end" },
    { "list-cameras", 0, 0, G_OPTION_ARG_NONE, &arguments->list_cameras,
        "List the cameras, and end" },
    { "list-presets", 0, 0, G_OPTION_ARG_NONE, &arguments->list_presets,
        "List the presets, and end" },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->names, NULL,
        "[INPUT [OUTPUT]]" },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_set_summary (context, SUMMARY);
  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_group (context, gst_init_get_option_group ());
  /* Numbers have a point in every locale, as they do in scripts and in pipelines. */
  (void) setlocale (LC_NUMERIC, "C");
  if (!g_option_context_parse_strv (context, words, error))
    return FALSE;
  hide_secrets_in_logs ();
  if (options->strength != -1 && !(options->strength >= 0 && options->strength <= 4))
    return FAIL (error, "--strength is from 0 to 4");
  if (options->quality < 0 || options->quality > 100)
    return FAIL (error, "--quality is from 1 to 100");
  if (options->codec &&
      !g_strv_contains ((const gchar *[]){ "h264", "h265", "vp8", "vp9", NULL }, options->codec))
    return FAIL (error, "--codec is h264, h265, vp8 or vp9");
  return options->segment >= 0 || FAIL (error, "--segment is a number of seconds");
}

static gboolean
run (const Arguments *arguments, GError **error)
{
  const gchar *const *names = (const gchar *const *) arguments->names ?: (const gchar *[]){ NULL };
  guint count = g_strv_length ((GStrv) names);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (arguments->list_cameras)
    camera_list ();
  if (arguments->list_presets)
    filters_list_presets ();
  if (arguments->list_cameras || arguments->list_presets)
    return TRUE;
  compare_register ();
  if (arguments->folder && arguments->outputs)
    return FAIL (error, "--output does not go with --output-dir");
  if (arguments->folder)
    return batch_run (names, arguments->folder, &arguments->options, error);
  if (count > 2)
    return FAIL (error,
        "Expected an input and an output, but got %u names; many inputs need --output-dir", count);

  g_strv_builder_addv (builder, (const gchar **) names + MIN (count, 1));
  if (arguments->outputs)
    g_strv_builder_addv (builder, (const gchar **) arguments->outputs);

  g_auto (GStrv) outputs = g_strv_builder_end (builder);

  return job_run (names[0], (const gchar *const *) outputs, &arguments->options, NULL, error);
}

int
main (int argc, char **argv)
{
  Arguments arguments = {
    { .denoise = TRUE, .tone = TRUE, .hardware = TRUE, .reconnect = TRUE, .strength = -1 }
  };
  g_auto (GStrv) words = g_strdupv (argv);
  g_autoptr (GError) error = NULL;

  /* Every user of the machine can read a process's arguments. */
  for (int i = 1; i < argc; i++)
    hide_secrets (argv[i]);
  hide_secrets_in_messages ();
  (void) setlocale (LC_ALL, "");
  /* Ctrl-C also ends a reader of our messages, such as tee. A limit on files' size is a full disk.
   */
  (void) signal (SIGPIPE, SIG_IGN);
  (void) signal (SIGXFSZ, SIG_IGN);
  if (!parse (&arguments, &words, &error) || !run (&arguments, &error))
    g_printerr ("gst-enhance: %s\n", error->message);

  g_strfreev (arguments.names);
  g_strfreev (arguments.outputs);
  g_strfreev (arguments.options.settings);
  g_strfreev (arguments.options.rectangles);
  g_free (arguments.folder);
  g_free (arguments.options.preset);
  g_free (arguments.options.codec);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
