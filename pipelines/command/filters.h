/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The enhancing part of the pipeline, as the options ask for it. */
#pragma once

#include "plan.h"

/* Fails for a preset or a filter that does not exist. */
gboolean filters_check (const Options *options, GError **error);
/* Appends the filters for video like @source, and makes that a description of their result. */
void filters_add (Plan *plan, const Options *options, GstVideoInfo *source, const GstTagList *tags);
/* Appends what makes SDR of HDR. */
void filters_add_tone_map (Plan *plan);
/* Appends what lets a later videoconvert change the range. */
void filters_add_detour (Plan *plan);

void filters_list_presets (void);
/* Where the filters in @pipeline run. They know that only until they stop. */
gchar *filters_name_backends (GstBin *pipeline);
