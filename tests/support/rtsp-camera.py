#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""rtsp-camera.py PORT [--hang-up] serves H.264 and G.711 on the loopback address, as a camera does.

It prints its port. SIGUSR1 stops its sound. With --hang-up it drops each client after some frames.
"""

import signal
import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

MEDIA = """( videotestsrc is-live=true ! video/x-raw,format=I420,width=96,height=64,framerate=25/1 !
    x264enc tune=zerolatency speed-preset=ultrafast key-int-max=25 ! rtph264pay name=pay0
    audiotestsrc is-live=true samplesperbuffer=160 ! valve name=sound ! alawenc !
    rtppcmapay name=pay1 )"""

Gst.init([])
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[1])
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(MEDIA)
server.get_mount_points().add_factory("/live", factory)

guard, token = GstRtspServer.RTSPAuth(), GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "admin")
guard.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", "s3cret"), token)
server.set_auth(guard)
role = "admin, media.factory.access=true, media.factory.construct=true"
factory.add_role_from_structure(Gst.Structure.new_from_string(role))

valves = []
factory.connect(
    "media-configure", lambda _, media: valves.append(media.get_element().get_by_name("sound"))
)
GLib.unix_signal_add(0, signal.SIGUSR1, lambda: valves[-1].set_property("drop", True))


def hang_up_soon(client, context):
    GLib.timeout_add(350, client.close)


if "--hang-up" in sys.argv:
    server.connect("client-connected", lambda _, c: c.connect("play-request", hang_up_soon))
server.attach()
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
