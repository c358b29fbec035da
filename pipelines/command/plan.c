/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "plan.h"

#include <string.h>

Plan *
plan_new (void)
{
  Plan plan = { g_string_new (NULL), g_string_new ("gst-launch-1.0 -e"),
    g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev) };

  return g_memdup2 (&plan, sizeof plan);
}

void
plan_free (Plan *plan)
{
  g_string_free (plan->run, TRUE);
  g_string_free (plan->shown, TRUE);
  g_ptr_array_unref (plan->settings);
  g_free (plan->latest);
  g_free (plan);
}

static void
show_word (Plan *plan, const gchar *word)
{
  gboolean plain = g_regex_match_simple ("^(!|[-\\w=.,:/@+%]+)$", word, G_REGEX_RAW, 0);
  g_autofree gchar *quoted = plain ? g_strdup (word) : g_shell_quote (word);

  g_string_append_printf (plan->shown, " %s", quoted);
}

static void
append (Plan *plan, gboolean run, gboolean show, const gchar *format, va_list arguments)
{
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  g_auto (GStrv) words = g_strsplit (text, " ", -1);

  if (run) {
    g_string_append_printf (plan->run, " %s", text);
    g_clear_pointer (&plan->latest, g_free);
  }
  for (GStrv word = words; show && *word; word++)
    if (**word)
      show_word (plan, *word);
}

#define DEFINE_APPEND(name, run, show)             \
  void name (Plan *plan, const gchar *format, ...) \
  {                                                \
    va_list arguments;                             \
                                                   \
    va_start (arguments, format);                  \
    append (plan, run, show, format, arguments);   \
    va_end (arguments);                            \
  }

DEFINE_APPEND (plan_add, TRUE, TRUE)
DEFINE_APPEND (plan_run, TRUE, FALSE)
DEFINE_APPEND (plan_show, FALSE, TRUE)

void
plan_show_property (Plan *plan, const gchar *property, const gchar *value)
{
  g_autoptr (GString) word = g_string_new (value);

  if (!g_regex_match_simple ("^[-\\w.,:/]+$", value, G_REGEX_RAW, 0)) {
    g_string_replace (word, "\\", "\\\\", 0);
    g_string_replace (word, "\"", "\\\"", 0);
    g_string_append_c (g_string_prepend_c (word, '"'), '"');
  }
  g_string_prepend (g_string_prepend_c (word, '='), property);
  show_word (plan, word->str);
}

const gchar *
plan_name (Plan *plan, const gchar *prefix)
{
  if (!plan->latest) {
    plan->latest = g_strdup_printf ("%s_%u", prefix, plan->names++);
    g_string_append_printf (plan->run, " name=%s", plan->latest);
  }
  return plan->latest;
}

void
plan_call (Plan *plan, const gchar *name)
{
  plan_add (plan, "name=%s", name);
  plan->latest = g_strdup (name);
}

void
plan_set (Plan *plan, const gchar *property, const gchar *value)
{
  const gchar *setting[] = { plan_name (plan, "element"), property, value, NULL };

  g_ptr_array_add (plan->settings, g_strdupv ((GStrv) setting));
  plan_show_property (plan, property, value);
}

void
plan_filter (Plan *plan, GstCaps *caps)
{
  g_autofree gchar *text = gst_caps_to_string (caps);

  plan_add (plan, "! capsfilter");
  plan_set (plan, "caps", text);
  gst_caps_unref (caps);
}

static gboolean
set_property (GstElement *element, const gchar *name, const gchar *text, GError **error)
{
  const gchar *kind = GST_OBJECT_NAME (gst_element_get_factory (element));
  GParamSpec *property = g_object_class_find_property (G_OBJECT_GET_CLASS (element), name);
  g_auto (GValue) value = G_VALUE_INIT;

  if (!property || !(property->flags & G_PARAM_WRITABLE))
    return FAIL (error, "%s has no property '%s' to set; gst-inspect-1.0 lists them", kind, name);
  g_value_init (&value, property->value_type);
  if (G_VALUE_HOLDS_STRING (&value))
    g_value_set_string (&value, text);
  else if (!gst_value_deserialize (&value, text) || g_param_value_validate (property, &value))
    return FAIL (error, "The %s of %s cannot be '%s'", name, kind, text);
  g_object_set_property (G_OBJECT (element), name, &value);
  return TRUE;
}

GstElement *
plan_build (const Plan *plan, GError **error)
{
  g_autoptr (GstElement) pipeline =
      gst_parse_launch_full (plan->run->str, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  if (!pipeline)
    return NULL;
  gst_object_ref_sink (pipeline);
  for (guint i = 0; i < plan->settings->len; i++) {
    GStrv setting = plan->settings->pdata[i];
    g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), setting[0]);

    if (g_str_equal (setting[1], "@preset"))
      gst_preset_load_preset (GST_PRESET (element), setting[2]);
    else if (!set_property (element, setting[1], setting[2], error))
      return NULL;
  }
  return g_steal_pointer (&pipeline);
}
