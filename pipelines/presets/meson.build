# GstPreset finds a file by the element's type name, so each twin gets a copy.
foreach filter : ['Histeq', 'Wavelet']
  foreach backend : ['Cuda', 'Cpu', 'Auto']
    type_name = 'Gst' + backend + filter
    configure_file(
      input: filter.to_lower() + '.prs.in',
      output: type_name + '.prs',
      configuration: {'TYPE_NAME': type_name, 'VERSION': meson.project_version()},
      install_dir: get_option('datadir') / 'gstreamer-1.0/presets',
    )
  endforeach
endforeach
