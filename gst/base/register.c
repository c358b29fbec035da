/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/base/element.h"

/* Upload, kernels and download, and one more to cover the wake-up of the threads. */
#define DEFAULT_FRAMES_IN_FLIGHT 4

enum {
  PROP_BACKEND = 1,
  PROP_TRANSFERS,
  PROP_FIRST_OF_TABLE,
};

static const GstEnhanceProperty common_properties[] = {
  { "qos", "QoS", "Drop frames that the sink reports as too late", GST_ENHANCE_BOOL,
      offsetof (GstEnhanceOptions, qos), .initial = TRUE },
  { NULL },
};

static const GstEnhanceProperty cuda_properties[] = {
  { "cuda-device-id", "CUDA device", "The GPU to use (-1: that of the neighbours, or the first)",
      GST_ENHANCE_INT, offsetof (GstEnhanceOptions, device_id), .initial = -1, .min = -1,
      .max = G_MAXINT, .takes_effect = GST_ENHANCE_NEXT_START },
  { "frames-in-flight", "Frames in flight",
      "Frames that may be uploading, computing or downloading at once (1: no overlap). A frame "
      "never waits for a later one",
      GST_ENHANCE_INT, offsetof (GstEnhanceOptions, frames_in_flight),
      .initial = DEFAULT_FRAMES_IN_FLIGHT, .min = 1, .max = 32 },
  { NULL },
};

static const GstEnhanceProperty cpu_properties[] = {
  { "n-threads", "Threads", "CPU threads per frame (0: as many idle cores as the work can use)",
      GST_ENHANCE_INT, offsetof (GstEnhanceOptions, threads), .max = ENHANCE_MAX_THREADS },
  { NULL },
};

static const GstEnhanceProperty report_properties[] = {
  { "post-messages", "Post messages", "Post each frame's measurements as an element message",
      GST_ENHANCE_BOOL, offsetof (GstEnhanceOptions, post_messages) },
  { NULL },
};

static GPrivate loading_preset; /* the element into which this thread is loading one */
static gboolean (*default_load_preset) (GstPreset *preset, const gchar *name);

static void preset_init (GstPresetInterface *preset);
GType gst_enhance_element_get_type (void);

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (GstEnhanceElement, gst_enhance_element, GST_TYPE_ELEMENT,
    G_IMPLEMENT_INTERFACE (GST_TYPE_PRESET, preset_init))

/* Needs the object lock. */
static gboolean
store_value (GstEnhanceElement *self, guint index, const GValue *value, GError **error)
{
  GstEnhanceElementClass *klass = GST_ENHANCE_ELEMENT_GET_CLASS (self);
  gpointer target = index < klass->n_filter_properties ? self->settings : &self->options;

  if (!gst_enhance_property_store (klass->properties->pdata[index], value, target, error))
    return FALSE;
  g_value_copy (value, &self->values[index]);
  /* A preset cannot hold NULL. */
  if (G_VALUE_HOLDS_STRING (value) && !g_value_get_string (value))
    g_value_set_static_string (&self->values[index], "");
  return TRUE;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (object);
  guint index = id - PROP_FIRST_OF_TABLE;
  const GstEnhanceProperty *property =
      GST_ENHANCE_ELEMENT_GET_CLASS (self)->properties->pdata[index];
  g_auto (GValue) unescaped = G_VALUE_INIT;
  g_autoptr (GError) error = NULL;

  /* GstPreset escapes a string twice when it saves, and unescapes it once when it loads. */
  if (g_private_get (&loading_preset) == self && G_VALUE_HOLDS_STRING (value) &&
      g_value_get_string (value)) {
    g_value_take_string (
        g_value_init (&unescaped, G_TYPE_STRING), g_strcompress (g_value_get_string (value)));
    value = &unescaped;
  }

  GST_OBJECT_LOCK (self);
  gboolean changed = g_param_values_cmp (pspec, value, &self->values[index]) != 0;
  gboolean replan = store_value (self, index, value, &error) && changed &&
      property->takes_effect == GST_ENHANCE_RENEGOTIATION;

  self->plan_is_stale |= replan;
  g_clear_error (&self->bad_values[index]);
  /* Before the start there may be no bus to complain on. */
  if (self->backend_kind == GST_ENHANCE_BACKEND_NONE)
    self->bad_values[index] = g_steal_pointer (&error);
  GST_OBJECT_UNLOCK (self);

  if (error)
    GST_ELEMENT_WARNING (
        self, LIBRARY, SETTINGS, ("%s. The old value stays.", error->message), (NULL));
  if (changed && g_str_equal (property->name, "frames-in-flight"))
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (object);
  GstEnhanceTransfers *transfers = &self->transfers;

  GST_OBJECT_LOCK (self);
  if (id == PROP_BACKEND)
    g_value_set_enum (value, self->backend_kind);
  else if (id == PROP_TRANSFERS)
    g_value_take_boxed (value,
        gst_structure_new ("transfers", "staged", G_TYPE_UINT,
            g_atomic_int_get (&transfers->staged), "uploaded", G_TYPE_UINT,
            g_atomic_int_get (&transfers->uploaded), "downloaded", G_TYPE_UINT,
            g_atomic_int_get (&transfers->downloaded), NULL));
  else
    g_value_copy (&self->values[id - PROP_FIRST_OF_TABLE], value);
  GST_OBJECT_UNLOCK (self);
}

/* A preset is a look: it says nothing of devices, threads or messages. */
static gchar **
get_preset_property_names (GstPreset *preset)
{
  GstEnhanceElementClass *klass = GST_ENHANCE_ELEMENT_GET_CLASS (preset);
  gchar **names = g_new0 (gchar *, klass->n_filter_properties + 1);

  for (guint i = 0; i < klass->n_filter_properties; i++)
    names[i] = g_strdup (klass->filter->properties[i].name);
  return names;
}

static gboolean
load_preset (GstPreset *preset, const gchar *name)
{
  g_private_set (&loading_preset, preset);
  gboolean loaded = default_load_preset (preset, name);

  g_private_set (&loading_preset, NULL);
  return loaded;
}

static void
preset_init (GstPresetInterface *preset)
{
  default_load_preset = preset->load_preset;
  preset->load_preset = load_preset;
  preset->get_property_names = get_preset_property_names;
}

static void
finalize (GObject *object)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (object);

  for (guint i = 0; i < GST_ENHANCE_ELEMENT_GET_CLASS (self)->properties->len; i++) {
    g_value_unset (&self->values[i]);
    g_clear_error (&self->bad_values[i]);
  }
  g_free (self->values);
  g_free (self->bad_values);
  g_free (self->settings);
  g_free (self->frame_settings);
  g_free (self->plan.settings);
  G_OBJECT_CLASS (gst_enhance_element_parent_class)->finalize (object);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange change)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (element);

  if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !gst_enhance_lifecycle_start (self))
    return GST_STATE_CHANGE_FAILURE;

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_enhance_element_parent_class)->change_state (element, change);

  if (GST_STATE_TRANSITION_NEXT (change) <= GST_STATE_READY)
    gst_enhance_lifecycle_stop (self);
  return result;
}

static void
gst_enhance_element_class_init (GstEnhanceElementClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_type_mark_as_plugin_api (gst_enhance_element_get_type (), 0);
}

static void
gst_enhance_element_init (GstEnhanceElement *self)
{
  self->group_size = 1;
}

typedef struct {
  GstEnhanceBackendKind backends;
  const char *prefix, *type_prefix, *label, *classification;
} Twin;

typedef struct {
  const GstEnhanceFilter *filter;
  const Twin *twin;
} ClassData;

static void
install_table (GstEnhanceElementClass *klass, const GstEnhanceProperty *table)
{
  for (; table->name; table++) {
    g_object_class_install_property (G_OBJECT_CLASS (klass),
        PROP_FIRST_OF_TABLE + klass->properties->len, gst_enhance_property_spec (table));
    g_ptr_array_add (klass->properties, (gpointer) table);
  }
}

static GType
backend_enum_type (void)
{
  static const GEnumValue values[] = {
    { GST_ENHANCE_BACKEND_NONE, "Not started", "none" },
    { GST_ENHANCE_BACKEND_CPU, "The CPU", "cpu" },
    { GST_ENHANCE_BACKEND_CUDA, "An NVIDIA GPU", "cuda" },
    { 0 },
  };

  return gst_enhance_enum_type ("GstEnhanceBackend", values);
}

static void
install_properties (GstEnhanceElementClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  klass->properties = g_ptr_array_new ();
  install_table (klass, klass->filter->properties);
  klass->n_filter_properties = klass->properties->len;
  install_table (klass, common_properties);
  if (klass->filter->reports)
    install_table (klass, report_properties);
  if (klass->backends & GST_ENHANCE_BACKEND_CPU)
    install_table (klass, cpu_properties);
  if (klass->backends & GST_ENHANCE_BACKEND_CUDA) {
    install_table (klass, cuda_properties);
    g_object_class_install_property (object_class, PROP_TRANSFERS,
        g_param_spec_boxed ("transfers", "Transfers",
            "Frames since the start that were staged in pinned memory, uploaded and downloaded",
            GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  }
  if (klass->backends == GST_ENHANCE_BACKEND_AUTO)
    g_object_class_install_property (object_class, PROP_BACKEND,
        g_param_spec_enum ("backend", "Back end", "Where the frames are processed",
            backend_enum_type (), GST_ENHANCE_BACKEND_NONE,
            G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
twin_class_init (gpointer g_class, gpointer class_data)
{
  GstEnhanceElementClass *klass = g_class;
  const ClassData *data = class_data;
  g_autoptr (GstCaps) caps = gst_enhance_template_caps (data->filter, data->twin->backends);
  g_autofree char *long_name =
      g_strdup_printf ("%s (%s)", data->filter->long_name, data->twin->label);

  klass->filter = data->filter;
  GST_DEBUG_CATEGORY_INIT (klass->debug, data->filter->name, 0, data->filter->long_name);
  klass->backends = data->twin->backends;
  install_properties (klass);
  gst_element_class_set_metadata (g_class, long_name, data->twin->classification,
      data->filter->description, "The gst-enhance developers");
  klass->cpu_caps = gst_enhance_template_caps (data->filter, GST_ENHANCE_BACKEND_CPU);
  GST_MINI_OBJECT_FLAG_SET (klass->cpu_caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      g_class, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template (
      g_class, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
}

static void
twin_init (GTypeInstance *instance, gpointer g_class)
{
  GstEnhanceElement *self = GST_ENHANCE_ELEMENT (instance);
  GstEnhanceElementClass *klass = g_class;

  gst_enhance_add_pads (self, g_class);
  self->settings = g_malloc0 (klass->filter->settings_size);
  self->frame_settings = g_malloc0 (klass->filter->settings_size);
  self->plan.settings = g_malloc0 (klass->filter->settings_size);
  self->values = g_new0 (GValue, klass->properties->len);
  self->bad_values = g_new0 (GError *, klass->properties->len);
  for (guint i = 0; i < klass->properties->len; i++) {
    const GstEnhanceProperty *property = klass->properties->pdata[i];
    GParamSpec *pspec = g_object_class_find_property (g_class, property->name);

    g_value_init (&self->values[i], pspec->value_type);
    store_value (self, i, g_param_spec_get_default_value (pspec), NULL);
  }
}

gboolean
gst_enhance_register_elements (GstPlugin *plugin, const GstEnhanceFilter *filter)
{
  static const Twin twins[] = {
    { GST_ENHANCE_BACKEND_CUDA, "cuda", "Cuda", "CUDA", "Filter/Effect/Video/Hardware" },
    { GST_ENHANCE_BACKEND_CPU, "cpu", "Cpu", "CPU", "Filter/Effect/Video" },
    { GST_ENHANCE_BACKEND_AUTO, "auto", "Auto", "CUDA or CPU", "Filter/Effect/Video" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (twins); i++) {
    g_autofree char *name = g_strconcat (twins[i].prefix, filter->name, NULL);
    g_autofree char *type_name = g_strconcat ("Gst", twins[i].type_prefix, filter->type_name, NULL);
    /* Only read by g_type_class_ref() below. */
    ClassData data = { filter, &twins[i] };
    GTypeInfo info = {
      .class_size = sizeof (GstEnhanceElementClass),
      .class_init = twin_class_init,
      .class_data = &data,
      .instance_size = sizeof (GstEnhanceElement),
      .instance_init = twin_init,
    };
    GType type = g_type_register_static (gst_enhance_element_get_type (), type_name, &info, 0);

    g_type_class_ref (type);
    if (!gst_element_register (plugin, name, GST_RANK_NONE, type))
      return FALSE;
  }
  return TRUE;
}
