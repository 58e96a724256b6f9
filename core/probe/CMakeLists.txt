target_sources(anydev PRIVATE answer.c cache.c inquiry.c probe.c request.c ../discovery/diagnose.c
               ../support/os_child.c ../support/os_surroundings.c)
add_subdirectory(../../tools/probe helper)
