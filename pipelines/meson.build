command_deps = [gst_base_dep, gst_video_dep]
foreach name : ['gstreamer-app-1.0', 'gstreamer-audio-1.0', 'gstreamer-rtsp-server-1.0', 'vips']
  command_deps += dependency(name, include_type: 'system', required: get_option('command'),
    disabler: true)
endforeach

command = executable('gst-enhance',
  'command/batch.c', 'command/branches.c', 'command/camera.c', 'command/compare.c',
  'command/container.c', 'command/decoder.c', 'command/encoder.c', 'command/filters.c',
  'command/input.c', 'command/job.c', 'command/main.c', 'command/mp4.c', 'command/output.c',
  'command/picture.c', 'command/plan.c', 'command/relay.c', 'command/server.c', 'command/text.c',
  'command/track.c',
  dependencies: command_deps,
  install: true,
)

if not is_disabler(command)
  install_man('command/gst-enhance.1')
  install_data('command/completion.bash', rename: 'gst-enhance',
    install_dir: get_option('datadir') / 'bash-completion/completions')
  configure_file(input: 'command/gst-enhance@.service.in', output: 'gst-enhance@.service',
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/system')
endif

example = executable('embed', 'examples/embed.c',
  dependencies: dependency('gstreamer-app-1.0', include_type: 'system'),
)
