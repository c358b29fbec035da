/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Serves one encoded stream over RTSP, to any number of clients. */
#pragma once

#include "command.h"

typedef struct Server Server;

/* Listens where @text says: rtsp://[USER:PASSWORD@][ADDRESS][:PORT]/NAME. */
Server *server_new (const gchar *text, GError **error);
void server_free (Server *server);

/* Begins to serve what arrives at these appsinks. @sound is AAC, and may be NULL. */
void server_start (Server *server, const gchar *codec, GstElement *video, GstElement *sound);
