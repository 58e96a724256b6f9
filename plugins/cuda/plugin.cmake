# It declares what it needs of CUDA itself, so it is built everywhere.
anydev_add_plugin(cuda api.c bundle.c cubin.c discovery.c event.c launch.c memory.c nvrtc.c
                  nvrtc_search.c plugin.c program.c ptx.c queue.c symbol.c)
