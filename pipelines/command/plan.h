/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A pipeline's description, kept twice: to run, and to show as a gst-launch-1.0 line.
 *
 * What runs holds constants only. Text from users and files is set as a property afterwards. */
#pragma once

#include "command.h"

typedef struct {
  GString *run, *shown;
  GPtrArray *settings; /* of string arrays: element, property, value */
  gchar *latest;       /* the name of the element last added, if it has one */
  guint names;
} Plan;

Plan *plan_new (void);
void plan_free (Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Plan, plan_free)

/* Appends words, none of which has a space in it. */
void plan_add (Plan *plan, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
/* The same, to only one of the two. */
void plan_run (Plan *plan, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
void plan_show (Plan *plan, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
void plan_show_property (Plan *plan, const gchar *property, const gchar *value);

/* Names the element last added, and returns the name, which lasts until the next addition. */
const gchar *plan_name (Plan *plan, const gchar *prefix);
/* The same with a @name that is shown too, since other words refer to it. */
void plan_call (Plan *plan, const gchar *name);
/* Sets a property of the element last added. "@preset" loads a preset. */
void plan_set (Plan *plan, const gchar *property, const gchar *value);
/* Appends a filter for @caps, and takes them. */
void plan_filter (Plan *plan, GstCaps *caps);

GstElement *plan_build (const Plan *plan, GError **error);
