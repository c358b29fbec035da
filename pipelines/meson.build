command = executable('gst-enhance',
  'command/branches.c',
  'command/camera.c',
  'command/compare.c',
  'command/container.c',
  'command/input.c',
  'command/main.c',
  'command/output.c',
  'command/playback.c',
  dependencies: [gst_base_dep, gst_video_dep],
  install: true,
)

example = executable('embed', 'examples/embed.c',
  dependencies: dependency('gstreamer-app-1.0', include_type: 'system'),
)
