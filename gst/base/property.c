/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/property.h"

GType
gst_enhance_enum_type (const char *name, const GEnumValue *values)
{
  GType type = g_type_from_name (name);

  if (!type) {
    type = g_enum_register_static (name, values);
    gst_type_mark_as_plugin_api (type, 0);
  }
  return type;
}

GParamSpec *
gst_enhance_property_spec (const GstEnhanceProperty *property)
{
  const char *name = property->name, *nick = property->nick, *blurb = property->blurb;
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;

  if (property->takes_effect == GST_ENHANCE_NEXT_START)
    flags |= GST_PARAM_MUTABLE_READY;
  else if (property->kind == GST_ENHANCE_TEXT)
    flags |= GST_PARAM_MUTABLE_PLAYING;
  else
    flags |= GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE;

  switch (property->kind) {
    case GST_ENHANCE_BOOL:
      return g_param_spec_boolean (name, nick, blurb, property->initial != 0, flags);
    case GST_ENHANCE_INT:
      return g_param_spec_int (name, nick, blurb, (int) property->min, (int) property->max,
          (int) property->initial, flags);
    case GST_ENHANCE_FLOAT:
      return g_param_spec_double (
          name, nick, blurb, property->min, property->max, property->initial, flags);
    case GST_ENHANCE_ENUM:
      return g_param_spec_enum (name, nick, blurb,
          gst_enhance_enum_type (property->enum_name, property->enum_values),
          (int) property->initial, flags);
    case GST_ENHANCE_TEXT:
      break;
  }
  return g_param_spec_string (name, nick, blurb, "", flags);
}

gboolean
gst_enhance_property_store (
    const GstEnhanceProperty *property, const GValue *value, gpointer settings, GError **error)
{
  gpointer field = G_STRUCT_MEMBER_P (settings, property->offset);

  switch (property->kind) {
    case GST_ENHANCE_BOOL:
      *(bool *) field = g_value_get_boolean (value);
      break;
    case GST_ENHANCE_INT:
      *(int *) field = g_value_get_int (value);
      break;
    case GST_ENHANCE_FLOAT:
      *(float *) field = (float) g_value_get_double (value);
      break;
    case GST_ENHANCE_ENUM:
      *(int *) field = g_value_get_enum (value);
      break;
    case GST_ENHANCE_TEXT:
      if (!property->parse (g_value_get_string (value), field)) {
        g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
            "%s=\"%s\" is not valid: it takes %s", property->name, g_value_get_string (value),
            property->form);
        return FALSE;
      }
  }
  return TRUE;
}
