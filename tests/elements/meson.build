# The plugin once more, with standin.c in place of the CUDA back end.
standin = shared_module('gstenhance', 'standin.c',
  objects: plugin.extract_objects(plugin_sources),
  dependencies: plugin_deps,
  kwargs: internal,
)
