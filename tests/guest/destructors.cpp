extern "C" {
#include "guest/destructors.h"
}

namespace {

struct Owner {
  void (*function)() = nullptr;
  ~Owner() {
    if (function) function();
  }
};

Owner global;

} // namespace

int from_global_destructor(void (*function)()) {
  global.function = function;
  return 0;
}

int from_local_static_destructor(void (*function)()) {
  static Owner owner;
  owner.function = function;
  return 0;
}

int from_thread_local_destructor(void (*function)()) {
  thread_local Owner owner;
  owner.function = function;
  return 0;
}
