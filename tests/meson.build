gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system',
  required: get_option('tests'))
if not gst_check_dep.found()
  subdir_done()
endif

test_deps = [gst_check_dep, gst_video_dep, math_dep,
  dependency('gstreamer-controller-1.0', include_type: 'system')]
support_dep = declare_dependency(
  sources: get_option('b_sanitize') == 'thread' ? files('support/locks.c') : [],
  link_with: static_library('support',
    'support/crf-scene.c', 'support/denoise-clip.c', 'support/histeq-scene.c', 'support/image.c',
    'support/inpaint-clip.c', 'support/rig.c',
    # Painting the pictures would take as long as what is tested.
    c_args: ['-O2', '-fno-sanitize=address,undefined'], dependencies: test_deps, kwargs: internal),
  dependencies: test_deps,
)
# For the programs that reach inside the plugin.
inside_dep = declare_dependency(
  link_with: static_library('inside', objects: plugin.extract_all_objects(recursive: false)),
  dependencies: plugin_deps,
)

lab_dep = declare_dependency(dependencies: inside_dep,
  link_with: static_library('lab', 'support/lab.c', dependencies: [test_deps, plugin_deps],
    kwargs: internal))

subdir('support')

# KIND/NAME.c becomes the program test-NAME. The slowest start first.
programs = {
  'elements': ['property', 'stress', 'chain', 'dwt-stream', 'element', 'inpaint-stream', 'memory',
    'neighbours', 'output-queue', 'stored-presets', 'fake-driver'] + (nvcc.found() ? ['faults'] : []),
  'quality': ['histeq-exposure', 'histeq-picture', 'histeq-time', 'crf-quality', 'crf-cases',
    'denoise-cases', 'denoise-quality', 'denoise-real', 'histeq-harm', 'histeq-hdr'],
  'kernels': ['inpaint-reference', 'dwt-reference', 'denoise-reference', 'histeq-reference',
    'crf-passes', 'denoise-network', 'denoise-passes', 'histeq-passes', 'motion'],
}
more_deps = {'faults': inside_dep, 'output-queue': inside_dep, 'denoise-cases': inside_dep,
  'fake-driver': fake_driver_dep, 'motion': lab_dep}
foreach filter : ['crf', 'denoise', 'histeq']
  more_deps += {filter + '-passes': declare_dependency(dependencies: lab_dep,
    link_args: f'-Wl,--wrap=enhance_@filter@_schedule')}
endforeach
more_deps += {'denoise-network': more_deps['denoise-passes']}

# GStreamer's scanner cannot load a plugin that was built with a sanitizer. So it scans the stock
# plugins beforehand, and each test scans ours in its own process.
test_envs = {}
registries = []
foreach name, plugins : {'plugin': 'gst', 'standin': 'tests/elements'}
  registry = meson.current_build_dir() / name + '.registry'
  registries += custom_target(output: name + '.registry',
    command: ['gst-inspect-1.0', '--exists', 'fakesink'],
    env: {'GST_REGISTRY': registry, 'GST_PLUGIN_PATH': ''})
  test_envs += {name: {
    'ENHANCE_BUILD': meson.project_build_root(),
    'GST_PLUGIN_PATH': meson.project_build_root() / plugins,
    'GST_PRESET_PATH': meson.project_build_root() / 'pipelines/presets',
    'GST_REGISTRY': registry,
    'GST_REGISTRY_FORK': 'no',
    # Tests run side by side, so idle threads must not spin.
    'OMP_WAIT_POLICY': 'passive',
  }}
endforeach
tap = {'protocol': 'tap', 'timeout': 300}
subdir('elements')

cameras = shared_module('gstcameras', 'support/cameras.c', dependencies: gst_base_dep)
foreach name : ['live', 'files', 'video', 'pictures', 'manual', 'pipelines']
  test(name, files(f'command/@name@.sh'), suite: 'command', env: test_envs['plugin'],
    depends: [plugin, registries, cameras, command, example], kwargs: tap)
endforeach

foreach kind, names : programs
  foreach name : names
    program = executable('test-' + name, f'@kind@/@name@.c',
      dependencies: [support_dep, more_deps.get(name, [])], c_args: '-O1', kwargs: internal)
    test(name, program, suite: kind, env: test_envs['plugin'], depends: [plugin, registries],
      kwargs: tap)
    if name in ['element', 'neighbours', 'stress']
      test(name + '-standin', files('elements/standin.sh'), args: program, suite: kind,
        env: test_envs['standin'], depends: [standin, registries], kwargs: tap)
    endif
  endforeach
endforeach

bench_sources = files('bench/breadth.c', 'bench/cpu.c', 'bench/crf.c', 'bench/inpaint.c',
  'bench/main.c', 'bench/run.c', 'bench/soak.c', 'bench/source.c')
if nvcc.found()
  bench_sources += files('bench/device.c', 'bench/gpu.c')
endif
executable('bench-enhance', bench_sources, dependencies: [inside_dep, support_dep], kwargs: internal)
