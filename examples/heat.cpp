// Spreads heat along a rod. A hundred steps are recorded once, and replayed until it is even.
#include <anydev/anydev.hpp>
#include <cstdio>

static const char source[] = R"(
kernel void step(global float *next, global const float *now, float rate) {
  size_t i = get_global_id(0);
  next[i] = now[i] + rate * (now[i - 1] - 2 * now[i] + now[i + 1]);
})";

int main() try {
  constexpr size_t length = 33;
  anydev::device device;
  anydev::queue queue(device);
  anydev::kernel step = anydev::program(device, source).kernel("step");

  // The ends are held at 0 and 100 degrees.
  anydev::buffer<float> a(device, length);
  anydev::buffer<float> b(device, length);
  queue.fill(a, 0);
  queue.fill(a.subspan(length - 1), 100);
  queue.copy(b, a);

  anydev::buffer<float> middle(device, 1, anydev::memory::host);
  std::vector<float> history = {-1};
  anydev::range inside = anydev::range(length - 2).offset(1);
  anydev::graph steps = queue.record_graph([&] {
    for (int i = 0; i < 50; i++) {
      queue.launch(step, inside, b, a, 0.4f);
      queue.launch(step, inside, a, b, 0.4f);
    }
    queue.copy(middle, a.subspan(length / 2, 1));
    queue.call([&history, seen = middle.host()] { history.push_back(seen[0]); });
  });

  do {
    queue.launch(steps);
    queue.sync();
  } while (history.back() - history[history.size() - 2] > 0.01f);
  std::printf("%s: the middle settles at %.0f degrees\n", device.info().id,
              static_cast<double>(history.back()));
} catch (const anydev::error &error) {
  std::fprintf(stderr, "heat: %s\n", error.what());
  return 1;
}
