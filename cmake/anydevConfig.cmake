# Defines anydev::anydev for applications, and anydev::plugin, the headers alone, for backends,
# and the function anydev_embed_bundle.
# The prefix is found by going up from here, which goes wrong through a link such as /lib -> usr/lib.
get_filename_component(_anydev_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${_anydev_folder}/anydevTargets.cmake")
include("${_anydev_folder}/Bundles.cmake")
include("${_anydev_folder}/Ship.cmake")
unset(_anydev_folder)
