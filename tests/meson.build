gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system',
  required: get_option('tests'))
if not gst_check_dep.found()
  subdir_done()
endif

test_deps = [gst_check_dep, gst_video_dep, math_dep,
  dependency('gstreamer-controller-1.0', include_type: 'system')]
support_dep = declare_dependency(
  link_with: static_library('support', 'support/image.c', 'support/rig.c', dependencies: test_deps),
  dependencies: test_deps,
)

# NAME.c and the files beside its name become the program test-NAME.
suites = {
  'histeq-reference': [],
}

test_env = {
  'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
  'GST_PRESET_PATH': meson.project_build_root() / 'pipelines/presets',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
}

foreach name, more_sources : suites
  program = executable('test-' + name, name + '.c', more_sources,
    include_directories: root_include,
    dependencies: support_dep,
  )
  test(name, program, env: test_env, depends: plugin, protocol: 'tap', timeout: 600)
endforeach
