# meson puts a library's folder on the search path of each test that needs it, so the fake driver
# must not share one with the stand-in plugin.

# What the plugin and GStreamer's CUDA library look up, beyond that which fake-driver.c defines.
fake_functions = {
  'handle': '''cuCtxCreate_v2 cuCtxPopCurrent_v2 cuDevicePrimaryCtxRetain cuEventCreate
    cuStreamCreate''',
  'succeed': '''cuCtxDestroy_v2 cuCtxDisablePeerAccess cuCtxEnablePeerAccess cuCtxGetLimit
    cuCtxPushCurrent_v2 cuCtxSetLimit cuCtxSynchronize cuDeviceCanAccessPeer cuDeviceGetUuid
    cuDevicePrimaryCtxRelease_v2 cuEventDestroy_v2 cuEventRecord cuEventSynchronize
    cuGLGetDevices_v2 cuGraphicsGLRegisterBuffer cuGraphicsGLRegisterImage cuGraphicsMapResources
    cuGraphicsResourceGetMappedPointer_v2 cuGraphicsResourceSetMapFlags_v2
    cuGraphicsSubResourceGetMappedArray cuGraphicsUnmapResources cuGraphicsUnregisterResource
    cuInit cuIpcCloseMemHandle cuIpcGetEventHandle cuIpcGetMemHandle cuIpcOpenEventHandle
    cuIpcOpenMemHandle cuLaunchKernel cuLaunchKernelEx cuMemcpyDtoDAsync_v2 cuMemcpyDtoD_v2
    cuMemcpyDtoHAsync_v2 cuMemcpyDtoH_v2 cuMemcpyHtoDAsync_v2 cuMemcpyHtoD_v2 cuMemsetD2D16Async
    cuMemsetD2D16_v2 cuMemsetD2D32Async cuMemsetD2D32_v2 cuMemsetD2D8Async cuMemsetD2D8_v2
    cuMemsetD8Async cuModuleUnload cuPointerGetAttributes cuStreamDestroy cuStreamDestroy_v2
    cuStreamSynchronize cuStreamWaitEvent cuTexObjectCreate cuTexObjectDestroy''',
}
aliases = []
foreach target, names : nvcc.found() ? fake_functions : {}
  foreach name : names.split()
    aliases += f'-Wl,--defsym=@name@=fake_@target@'
  endforeach
endforeach
toolkit_dep = nvcc.found() ? driver_dep : declare_dependency()
fake_driver_dep = declare_dependency(dependencies: toolkit_dep,
  link_with: shared_library('cuda', 'fake-driver.c', soversion: '1', link_args: aliases,
    include_directories: root_include, dependencies: toolkit_dep),
  link_args: '-Wl,--no-as-needed',
)
