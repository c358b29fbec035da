/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "server.h"

#include <gst/app/app.h>
#include <gst/rtsp-server/rtsp-server.h>

#define DEFAULT_PORT 8554
#define ROLE "viewer"
#define SESSION_CHECK_SECONDS 10
#define SOURCE "appsrc is-live=true format=time max-bytes=20000000 leaky-type=upstream"

enum {
  VIDEO,
  SOUND,
  FEEDS
};

struct Server {
  GstRTSPServer *server;
  GstRTSPMediaFactory *factory;
  gchar *path;
  guint listener, cleaner;
  GstElement *sinks[FEEDS];
  GWeakRef sources[FEEDS]; /* of the media, which exists while there are clients */

  GMutex lock;             /* for the rest */
  gboolean begun;          /* the media has had a key frame */
  GstClockTimeDiff offset; /* from the outputs' times to the media's */
};

/* So that a new client need not wait for one. */
static void
ask_for_key_frame (Server *server)
{
  gst_element_send_event (server->sinks[VIDEO],
      gst_video_event_new_upstream_force_key_unit (GST_CLOCK_TIME_NONE, TRUE, 0));
}

static GstFlowReturn
on_sample (GstAppSink *sink, gpointer data)
{
  Server *server = data;
  gboolean is_video = GST_ELEMENT (sink) == server->sinks[VIDEO];
  g_autoptr (GstSample) sample = gst_app_sink_pull_sample (sink);
  g_autoptr (GstElement) source = g_weak_ref_get (&server->sources[is_video ? VIDEO : SOUND]);
  GstClockTime now = source ? gst_element_get_current_running_time (source) : GST_CLOCK_TIME_NONE;

  if (!sample || !GST_CLOCK_TIME_IS_VALID (now))
    return GST_FLOW_OK;

  g_autoptr (GstBuffer) buffer = gst_buffer_copy (gst_sample_get_buffer (sample));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&server->lock);
  GstClockTimeDiff time = (GstClockTimeDiff) gst_segment_to_running_time (
      gst_sample_get_segment (sample), GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));

  if (!server->begun && is_video && !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_DELTA_UNIT)) {
    server->offset = (GstClockTimeDiff) now - time;
    server->begun = TRUE;
  }
  if (!server->begun || time < 0 || time + server->offset < 0)
    return GST_FLOW_OK;
  GST_BUFFER_PTS (buffer) = GST_BUFFER_DTS (buffer) = (GstClockTime) (time + server->offset);

  g_autoptr (GstSample) timed = gst_sample_new (buffer, gst_sample_get_caps (sample), NULL, NULL);

  gst_app_src_push_sample (GST_APP_SRC (source), timed);
  return GST_FLOW_OK;
}

/* Packets are due as they come: the input has set their pace. */
static void
on_element (GstBin *pipeline, GstBin *parent, GstElement *element)
{
  if (GST_IS_BASE_SINK (element))
    gst_base_sink_set_sync (GST_BASE_SINK (element), FALSE);
}

static void
on_new_state (GstRTSPMedia *media, GstState state, Server *server)
{
  if (state == GST_STATE_PLAYING)
    ask_for_key_frame (server);
}

static void
on_media (GstRTSPMediaFactory *factory, GstRTSPMedia *media, Server *server)
{
  static const gchar *const names[FEEDS] = { "video", "sound" };
  g_autoptr (GstElement) bin = gst_rtsp_media_get_element (media);

  g_signal_connect (GST_OBJECT_PARENT (bin), "deep-element-added", G_CALLBACK (on_element), NULL);
  g_signal_connect (media, "new-state", G_CALLBACK (on_new_state), server);
  g_mutex_lock (&server->lock);
  server->begun = FALSE;
  g_mutex_unlock (&server->lock);
  for (int feed = 0; feed < FEEDS; feed++) {
    g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (bin), names[feed]);

    g_weak_ref_set (&server->sources[feed], source);
  }
}

static void
on_client (GstRTSPServer *rtsp, GstRTSPClient *client, Server *server)
{
  g_signal_connect_swapped (client, "play-request", G_CALLBACK (ask_for_key_frame), server);
}

/* A client that vanishes leaves its session behind. */
static gboolean
end_stale_sessions (gpointer data)
{
  g_autoptr (GstRTSPSessionPool) sessions = gst_rtsp_server_get_session_pool (data);

  gst_rtsp_session_pool_cleanup (sessions);
  return G_SOURCE_CONTINUE;
}

static void
require_password (Server *server, const gchar *user, const gchar *password)
{
  g_autoptr (GstRTSPAuth) guard = gst_rtsp_auth_new ();
  g_autoptr (GstRTSPToken) token =
      gst_rtsp_token_new (GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, ROLE, NULL);

  gst_rtsp_auth_set_supported_methods (guard, GST_RTSP_AUTH_DIGEST);
  gst_rtsp_auth_add_digest (guard, user, password, token);
  gst_rtsp_server_set_auth (server->server, guard);
  gst_rtsp_media_factory_add_role (server->factory, ROLE, GST_RTSP_PERM_MEDIA_FACTORY_ACCESS,
      G_TYPE_BOOLEAN, TRUE, GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT, G_TYPE_BOOLEAN, TRUE, NULL);
}

Server *
server_new (const gchar *text, GError **error)
{
  g_autoptr (GUri) uri = g_uri_parse (text, G_URI_FLAGS_HAS_PASSWORD, NULL);

  if (!uri || !g_uri_get_host (uri) || !g_str_has_prefix (g_uri_get_path (uri), "/") ||
      !g_uri_get_path (uri)[1] || (g_uri_get_user (uri) && !g_uri_get_password (uri))) {
    g_set_error (
        error, COMMAND_ERROR, 0, "An RTSP output is rtsp://[USER:PASSWORD@][ADDRESS][:PORT]/NAME");
    return NULL;
  }

  const gchar *address = *g_uri_get_host (uri) ? g_uri_get_host (uri) : "127.0.0.1";
  g_autofree gchar *port =
      g_strdup_printf ("%d", g_uri_get_port (uri) < 0 ? DEFAULT_PORT : g_uri_get_port (uri));
  Server *server = g_new0 (Server, 1);

  *server = (Server){ gst_rtsp_server_new (), gst_rtsp_media_factory_new (),
    g_strdup (g_uri_get_path (uri)) };
  g_object_set (server->server, "address", address, "service", port, NULL);
  if (g_uri_get_user (uri))
    require_password (server, g_uri_get_user (uri), g_uri_get_password (uri));

  g_autoptr (GSource) listener = gst_rtsp_server_create_source (server->server, NULL, error);

  if (!listener) {
    g_prefix_error (error, "Cannot serve RTSP on %s port %s: ", address, port);
    server_free (server);
    return NULL;
  }
  server->listener = g_source_attach (listener, NULL);
  server->cleaner =
      g_timeout_add_seconds (SESSION_CHECK_SECONDS, end_stale_sessions, server->server);
  return server;
}

void
server_start (Server *server, const gchar *codec, GstElement *video, GstElement *sound)
{
  g_autoptr (GstRTSPMountPoints) mounts = gst_rtsp_server_get_mount_points (server->server);
  g_autofree gchar *address = gst_rtsp_server_get_address (server->server);
  g_autofree gchar *description = g_strdup_printf (
      "( " SOURCE
      " name=video ! rtp%spay name=pay0 pt=96 config-interval=-1 aggregate-mode=zero-latency %s )",
      codec, sound ? SOURCE " name=sound ! rtpmp4gpay name=pay1 pt=97" : "");

  g_set_object (&server->sinks[VIDEO], video);
  g_set_object (&server->sinks[SOUND], sound);
  for (int feed = 0; feed < FEEDS && server->sinks[feed]; feed++)
    gst_app_sink_set_callbacks (GST_APP_SINK (server->sinks[feed]),
        &(GstAppSinkCallbacks){ .new_sample = on_sample }, server, NULL);
  gst_rtsp_media_factory_set_launch (server->factory, description);
  gst_rtsp_media_factory_set_shared (server->factory, TRUE);
  g_signal_connect (server->factory, "media-configure", G_CALLBACK (on_media), server);
  g_signal_connect (server->server, "client-connected", G_CALLBACK (on_client), server);
  gst_rtsp_mount_points_add_factory (mounts, server->path, g_object_ref (server->factory));
  g_printerr ("Serving rtsp://%s:%d%s\n", address, gst_rtsp_server_get_bound_port (server->server),
      server->path);
}

static GstRTSPFilterResult
drop_client (GstRTSPServer *rtsp, GstRTSPClient *client, gpointer data)
{
  g_signal_handlers_disconnect_by_data (client, data);
  return GST_RTSP_FILTER_REMOVE;
}

static GstRTSPFilterResult
drop_session (GstRTSPSessionPool *sessions, GstRTSPSession *session, gpointer data)
{
  return GST_RTSP_FILTER_REMOVE;
}

void
server_free (Server *server)
{
  g_autoptr (GstRTSPSessionPool) sessions = gst_rtsp_server_get_session_pool (server->server);

  g_clear_handle_id (&server->listener, g_source_remove);
  g_clear_handle_id (&server->cleaner, g_source_remove);
  g_signal_handlers_disconnect_by_data (server->factory, server);
  gst_rtsp_session_pool_filter (sessions, drop_session, NULL);
  gst_rtsp_server_client_filter (server->server, drop_client, server);
  for (int feed = 0; feed < FEEDS; feed++) {
    gst_clear_object (&server->sinks[feed]);
    g_weak_ref_clear (&server->sources[feed]);
  }
  g_object_unref (server->factory);
  g_object_unref (server->server);
  g_mutex_clear (&server->lock);
  g_free (server->path);
  g_free (server);
}
