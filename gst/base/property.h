/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Properties as rows of data, each bound to a field of a plain settings struct. */
#pragma once

#include <gst/gst.h>

typedef enum {
  GST_ENHANCE_BOOL,  /* a bool field */
  GST_ENHANCE_INT,   /* an int field */
  GST_ENHANCE_FLOAT, /* a float field, and a double to the user */
  GST_ENHANCE_ENUM,  /* an int-sized field */
  GST_ENHANCE_TEXT,  /* a string, empty by default, that @parse turns into the field */
} GstEnhancePropertyKind;

typedef enum {
  GST_ENHANCE_NEXT_FRAME,
  GST_ENHANCE_RENEGOTIATION, /* the operation is planned and opened anew */
  GST_ENHANCE_NEXT_START,
} GstEnhanceTakesEffect;

/* A table ends with a row that has no name. */
typedef struct {
  const char *name, *nick, *blurb;
  GstEnhancePropertyKind kind;
  gsize offset;
  double initial, min, max;
  GstEnhanceTakesEffect takes_effect;

  const char *enum_name; /* of the GType */
  const GEnumValue *enum_values;

  /* Leaves @field alone if it fails. @text may be NULL. */
  gboolean (*parse) (const char *text, gpointer field);
  const char *form; /* what the text must look like, for the error message */
} GstEnhanceProperty;

/* Registers the type on the first call, so that twins share it. */
GType gst_enhance_enum_type (const char *name, const GEnumValue *values);

GParamSpec *gst_enhance_property_spec (const GstEnhanceProperty *property);

gboolean gst_enhance_property_store (
    const GstEnhanceProperty *property, const GValue *value, gpointer settings, GError **error);
