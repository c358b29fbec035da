/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A plugin with one source, which outranks the real ones for its URIs:
 *   v4l2://...  a live camera with the modes in $CAMERA_MODES, as raw video or MJPEG
 *   mjpeg://... an IP camera: multipart JPEG in real time, without timestamps, and not "live" */

#include <gst/gst.h>

#define PACKAGE "gst-enhance"
#define LIVE "videotestsrc is-live=true pattern=snow "

G_DECLARE_FINAL_TYPE (StandIn, stand_in, STAND, IN, GstBin)

struct _StandIn {
  GstBin parent;
  GstPad *pad;
};

static GstURIType
get_uri_type (GType type)
{
  return GST_URI_SRC;
}

static const gchar *const *
get_protocols (GType type)
{
  static const gchar *const protocols[] = { "v4l2", "mjpeg", NULL };

  return protocols;
}

static gchar *
get_uri (GstURIHandler *handler)
{
  return NULL;
}

static void
produce (StandIn *self, const gchar *description)
{
  GstElement *bin = gst_parse_bin_from_description (description, TRUE, NULL);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (bin, "src");

  gst_bin_add (GST_BIN (self), bin);
  gst_ghost_pad_set_target (GST_GHOST_PAD (self->pad), pad);
}

static gboolean
set_uri (GstURIHandler *handler, const gchar *uri, GError **error)
{
  if (gst_uri_has_protocol (uri, "mjpeg"))
    produce (STAND_IN (handler),
        "videotestsrc ! video/x-raw,width=64,height=48,framerate=10/1 ! jpegenc ! "
        "identity sleep-time=100000 ! multipartmux ! capssetter replace=true join=false "
        "caps=multipart/x-mixed-replace");
  return TRUE;
}

static void
uri_handler_init (GstURIHandlerInterface *handler)
{
  handler->get_type = get_uri_type;
  handler->get_protocols = get_protocols;
  handler->get_uri = get_uri;
  handler->set_uri = set_uri;
}

G_DEFINE_TYPE_WITH_CODE (
    StandIn, stand_in, GST_TYPE_BIN, G_IMPLEMENT_INTERFACE (GST_TYPE_URI_HANDLER, uri_handler_init))

static gboolean
answer_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_CAPS || GST_BIN_NUMCHILDREN (parent) > 0)
    return gst_pad_query_default (pad, parent, query);

  g_autoptr (GstCaps) modes = gst_caps_from_string (g_getenv ("CAMERA_MODES"));

  gst_query_set_caps_result (query, modes);
  return TRUE;
}

/* Like a driver, it takes the first of its modes that downstream allows. */
static void
start_camera (StandIn *self)
{
  g_autoptr (GstCaps) modes = gst_caps_from_string (g_getenv ("CAMERA_MODES"));
  g_autoptr (GstCaps) mode = gst_caps_fixate (gst_pad_peer_query_caps (self->pad, modes));
  g_autofree gchar *text = gst_caps_to_string (mode);
  g_autofree gchar *description = g_strdup_printf (LIVE "%s ! capsfilter caps=\"%s\"",
      g_str_has_prefix (text, "image/jpeg") ? "! video/x-raw,format=Y42B ! jpegenc" : "", text);

  produce (self, description);
}

static GstStateChangeReturn
stand_in_change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && GST_BIN_NUMCHILDREN (element) == 0)
    start_camera (STAND_IN (element));
  return GST_ELEMENT_CLASS (stand_in_parent_class)->change_state (element, transition);
}

static void
stand_in_class_init (StandInClass *klass)
{
  static GstStaticPadTemplate source =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_element_class_set_static_metadata (
      element_class, "Camera stand-in", "Source/Video", "For tests", PACKAGE);
  gst_element_class_add_static_pad_template (element_class, &source);
  element_class->change_state = stand_in_change_state;
}

static void
stand_in_init (StandIn *self)
{
  self->pad = gst_ghost_pad_new_no_target ("src", GST_PAD_SRC);
  gst_pad_set_query_function (self->pad, answer_query);
  gst_element_add_pad (GST_ELEMENT (self), self->pad);
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (plugin, "standinsrc", GST_RANK_PRIMARY + 1, stand_in_get_type ());
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cameras, "Cameras for tests", plugin_init,
    "1", "LGPL", PACKAGE, PACKAGE)
