# Random programs, whose results must be the same on cpu as on other implementations.
add_executable(run_launches run_launches.c)
target_link_libraries(run_launches PRIVATE anydev::anydev anydev_base)
