gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system',
  required: get_option('tests'))
if not gst_check_dep.found()
  subdir_done()
endif

test_deps = [gst_check_dep, gst_video_dep, math_dep,
  dependency('gstreamer-controller-1.0', include_type: 'system')]
support_dep = declare_dependency(
  sources: get_option('b_sanitize') == 'thread' ? files('support/locks.c') : [],
  link_with: static_library('support', 'support/image.c', 'support/rig.c', dependencies: test_deps),
  dependencies: test_deps,
)

# NAME.c and the listed files become the program test-NAME.
suites = {
  'chain': ['histeq-scene.c'],
  'crf-cases': ['crf-scene.c'],
  'crf-quality': ['crf-scene.c'],
  'denoise-cases': ['denoise-clip.c', '../core/denoise.c'],
  'denoise-quality': ['denoise-clip.c'],
  'denoise-reference': ['denoise-clip.c'],
  'element': [],
  'flight': ['../gst/gstenhanceflight.c'],
  'histeq-exposure': ['histeq-scene.c'],
  'histeq-harm': ['histeq-scene.c'],
  'histeq-hdr': ['histeq-scene.c'],
  'histeq-picture': ['histeq-scene.c'],
  'histeq-reference': [],
  'histeq-time': [],
  'inpaint-reference': ['inpaint-clip.c'],
  'inpaint-stream': ['inpaint-clip.c'],
  'memory': [],
  'neighbours': [],
  'property': [],
  'stored-presets': [],
  'stress': [],
  'transform-stream': [],
  'transform-values': [],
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

subdir('standin')

# For command.sh.
shared_module('gstcameras', 'support/cameras.c', dependencies: gst_base_dep)

# These two have the plugin linked in, to reach inside it.
plugin_objects = plugin.extract_all_objects(recursive: false)
if nvcc.found()
  faults = executable('test-faults', 'faults.c',
    objects: plugin_objects,
    include_directories: root_include,
    dependencies: [plugin_deps, support_dep],
  )
  test('faults', faults, env: test_env, protocol: 'tap', timeout: 600)
endif

bench_sources = files('bench/breadth.c', 'bench/cpu.c', 'bench/inpaint.c', 'bench/main.c',
  'bench/run.c', 'bench/soak.c', 'bench/source.c', 'support/image.c')
bench_sources += files('bench/crf.c', 'crf-scene.c')
if nvcc.found()
  bench_sources += files('bench/device.c', 'bench/gpu.c')
endif
executable('bench-enhance', bench_sources,
  objects: plugin_objects,
  include_directories: root_include,
  dependencies: [plugin_deps, test_deps],
)
