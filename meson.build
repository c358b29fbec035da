project('gst-enhance', 'c',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  # gnu2x is C23, under the name that meson 1.0 knows.
  default_options: ['c_std=gnu2x', 'warning_level=2', 'debug=true', 'optimization=3',
    # A distribution's GStreamer does not look in /usr/local.
    'prefix=/usr'],
)

cc = meson.get_compiler('c')
# Cross compilers lag by a release.
oldest_gcc = meson.is_cross_build() ? '15' : '16'
if cc.get_id() != 'gcc' or cc.version().version_compare('<' + oldest_gcc)
  error('This needs GCC @0@ or later, and found @1@ @2@. Name one in CC.'.format(
    oldest_gcc, cc.get_id(), cc.version()))
endif
add_project_arguments(
  '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wshadow', '-Wmissing-prototypes',
  # The same float expression must give the same bits on every back end.
  '-ffp-contract=off',
  # Neither changes a result; both let loops with roots and comparisons vectorise.
  '-fno-math-errno', '-fno-trapping-math',
  language: 'c',
)

root_include = include_directories('.')
internal = {
  'include_directories': root_include,
  'implicit_include_directories': false,
  'gnu_symbol_visibility': 'hidden',
}
gst_version = '>= 1.22'
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system')
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system')
math_dep = cc.find_library('m')

# pipelines/toolkit.sh fetches the last.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', 'build-toolkit/nvidia/cu13/bin/nvcc',
  required: get_option('cuda'))
gst_cuda_dep = dependency('gstreamer-cuda-1.0', version: gst_version, include_type: 'system',
  required: get_option('cuda-memory').require(nvcc.found(), error_message: 'it needs nvcc'))

# Machine code also serves the later GPUs of its family, but not Jetson's. The rest compile the PTX.
architectures = get_option('cuda-architectures')
if nvcc.found() and architectures == []
  known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  jetsons = host_machine.cpu_family() == 'aarch64' ? ['87', '101', '110'] : []
  foreach architecture : ['75', '80', '90', '100', '120'] + jetsons
    architectures += 'sm_' + architecture in known ? architecture : []
  endforeach
endif
oldest_architecture = 999
foreach architecture : architectures
  if architecture.to_int() < oldest_architecture
    oldest_architecture = architecture.to_int()
  endif
endforeach

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('VERSION', meson.project_version())
config.set('HAVE_CUDA', nvcc.found())
config.set('HAVE_GST_CUDA', gst_cuda_dep.found())
config.set('OLDEST_CUDA_ARCHITECTURE', oldest_architecture)
configure_file(output: 'config.h', configuration: config)

# GStreamer looks for one user's plugins in ~/.local/share, and for the system's in its libdir.
plugin_directory = get_option('libdir') / 'gstreamer-1.0'
if get_option('prefix').endswith('/.local')
  plugin_directory = get_option('datadir') / 'gstreamer-1.0/plugins'
endif

subdir('core')
subdir('cpu')
if nvcc.found()
  subdir('cuda')
endif
subdir('gst')
subdir('pipelines/presets')
subdir('pipelines')
subdir('tests')

meson.add_devenv({
  'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
  'GST_PRESET_PATH': meson.project_build_root() / 'pipelines/presets',
}, method: 'prepend')

summary({'CUDA': nvcc.found(), 'CUDAMemory': gst_cuda_dep.found(),
  'gst-enhance': not is_disabler(command)}, bool_yn: true)
