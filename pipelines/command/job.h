/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One input and its outputs, run on the main thread: messages, signals, progress and the summary.
 */
#pragma once

#include "command.h"

/* Where a job stands among those of a batch. */
typedef struct {
  guint number, count;
  gboolean interrupted; /* set by the job */
} Turn;

/* @input is NULL for the demonstration scene. With no @outputs, there is a window. @turn may be
 * NULL. */
gboolean job_run (const gchar *input, const gchar *const *outputs, const Options *options,
    Turn *turn, GError **error);

/* batch.c */

/* Enhances each file of @inputs, and those in each folder there, into @folder. */
gboolean batch_run (
    const gchar *const *inputs, const gchar *folder, const Options *options, GError **error);
