// The C++ header, on the CPU plugin. Where work must stay pending, a callback holds the queue up.
#include <anydev/anydev.hpp>
#include <atomic>
#include <future>
#include <thread>

extern "C" {
#include "support/harness.h"
}

using namespace std::chrono_literals;
using anydev::buffer;
using anydev::memory;
using anydev::range;
using floats = std::vector<float>;
using ints = std::vector<int>;

#include "cpp_kernels.h"

namespace {

// The exception that `action` throws, as its status and then its message.
template <typename Action>
std::string failure_of(Action action) {
  try {
    action();
  } catch (const anydev::error &error) {
    return anydev_status_name(error.status()) + std::string(": ") + error.what();
  } catch (const std::exception &error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define ASSERT_THROWS(statement, text) ASSERT_CONTAINS(failure_of([&] { statement; }).c_str(), text)

struct rig {
  anydev::device device{"cpu:0"};
  anydev::queue queue{device};

  anydev::kernel kernel(const char *name) const {
    return anydev::program(device, OWN_KERNELS_FORMAT, {cpp_kernels, cpp_kernels_size})
        .kernel(name);
  }

  template <typename T>
  buffer<T> upload(const std::vector<T> &values, memory kind = memory::device) const {
    buffer<T> result(device, values.size(), kind);
    queue.copy(result, values);
    return result;
  }
};

// The queue's later work waits until the result is destroyed.
std::promise<void> hold_up(const anydev::queue &queue) {
  std::promise<void> gate;
  queue.call([opened = gate.get_future()] { opened.wait(); });
  return gate;
}

template <typename... Handles>
constexpr bool only_move = ((std::is_nothrow_move_constructible_v<Handles> &&
                             std::is_nothrow_move_assignable_v<Handles> &&
                             !std::is_copy_constructible_v<Handles>)&&...);
static_assert(only_move<buffer<int>, anydev::queue, anydev::event, anydev::program, anydev::bundle,
                        anydev::graph, anydev::image>);

} // namespace

// ---- Devices, memory and errors

TEST(devices_are_found_and_a_failure_has_its_status_and_message) {
  anydev::device cpu("cpu:*");
  cpu.make_current();
  ck_assert(anydev::device() == cpu && anydev::device::all("cpu:*").at(0) == cpu);
  ck_assert(anydev::device::all("hip:*").empty());
  ck_assert(cpu.default_queue().get() == anydev_default_queue(cpu.get()));
  ck_assert(cpu.default_queue().device() == cpu);
  ASSERT_THROWS(anydev::device("hip:*"), "ANYDEV_ERROR_NO_DEVICE: no device matches");
  ASSERT_THROWS(anydev::program(cpu, "kernel void k() { absent; }"), "absent");
  ASSERT_THROWS(buffer<double>(cpu, SIZE_MAX / 4), "ANYDEV_ERROR_TOO_LARGE");
}

TEST(a_failed_start_is_what_the_current_device_throws) {
  setenv("ANYDEV_BACKEND", "cppu", 1);
  ASSERT_THROWS(anydev::device(), "ANYDEV_ERROR_CONFIG");
}

// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
TEST(a_reset_outdates_an_isolated_devices_handles_and_they_still_go_quietly) {
  setenv("ANYDEV_ISOLATE", "cpu", 1);
  rig old;
  auto lost = old.upload(ints{1, 2});
  auto kept = old.upload(ints{3, 4}, memory::shared);
  old.queue.sync();
  old.device.reset();
  ASSERT_THROWS(old.queue.sync(), "DEVICE_LOST");
  rig fresh;
  ASSERT_THROWS((void)fresh.queue.read(lost), "DEVICE_LOST");
  ck_assert(fresh.queue.read(kept) == (ints{3, 4}));
}

TEST(a_handle_frees_what_it_owns_once_and_is_empty_after_a_move) {
  rig r;
  buffer<int> first(r.device, 4);
  buffer<int> second(r.device, 8);
  second = std::move(first);
  ck_assert(first.size() == 0 && second.size() == 4 && stats_of(r.device.get()).live_count == 1);
  ASSERT_THROWS(r.queue.fill(first, 1), "moved from");
  ASSERT_THROWS(r.queue.launch(anydev::kernel(), 1, first), "moved from");
  ASSERT_THROWS(first.host(), "moved from");
  second = {};
  ck_assert_uint_eq(stats_of(r.device.get()).live_count, 0);
  anydev::queue taken = std::move(r.queue);
  ASSERT_THROWS(r.queue.sync(), "moved from");
  ASSERT_THROWS(taken.launch(anydev::kernel(), 1), "INVALID_ARGUMENT");
  ASSERT_THROWS(taken.launch(anydev::graph()), "INVALID_ARGUMENT");
}
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)

TEST(copies_and_fills_take_any_elements_and_stay_inside_them) {
  rig r;
  const int values[] = {1, 2, 3, 4};
  buffer<int> x(r.device, 4, memory::shared);
  r.queue.copy(x, values);
  r.queue.fill(x.subspan(1, 2), 9);
  ck_assert(r.queue.read(x.subspan(2)) == (ints{9, 4}));
  ck_assert(ints(x.host().begin(), x.host().end()) == (ints{1, 9, 9, 4}));
  ck_assert(r.queue.read(buffer<int>(r.device, 0)).empty());
  ASSERT_THROWS(r.queue.copy(x, ints(5)), "cannot copy 5 elements to 4");
  ASSERT_THROWS(x.subspan(3, 2), "passes the end");
  ASSERT_THROWS(x.subspan(5), "passes the end");
  ASSERT_THROWS(buffer<int>(r.device, 1).host(), "memory::shared");
}

TEST(a_2d_copy_counts_elements_and_stays_inside_them) {
  rig r;
  auto x = r.upload(ints{0, 1, 2, 3, 4, 5, 6, 7, 8});
  ints corner(4);
  r.queue.copy_2d(corner, 2, x.subspan(4), 3, 2, 2);
  ck_assert(corner == (ints{4, 5, 7, 8}));
  ASSERT_THROWS(r.queue.copy_2d(corner, 3, x, 3, 2, 2), "end of the destination");
  ASSERT_THROWS(r.queue.copy_2d(corner, 2, x.subspan(5), 3, 2, 2), "end of the source");
  ASSERT_THROWS(r.queue.copy_2d(corner, 0, x, 3, 2, 2), "pitch");
}

// ---- Launches

TEST(a_launch_takes_buffers_pointers_numbers_and_structs) {
  rig r;
  struct record {
    char tag;
    int number;
  };
  auto x = r.upload(floats{1, 2, 3});
  anydev::kernel scale = r.kernel("scale");
  r.queue.launch(scale, x.size(), x, 2.0f);
  r.queue.launch(scale, 1, x.subspan(1), 10.0f);
  r.queue.launch(scale, anydev_range_1d(1), x.data() + 2, ANYDEV_VALUE(0.5f));
  ck_assert(r.queue.read(x) == (floats{2, 40, 3}));
  buffer<int> out(r.device, 1);
  r.queue.launch(r.kernel("sum"), 1, out, record{3, 40}, std::array<int, 2>{500, 0}, nullptr);
  r.queue.launch(r.kernel("idle"), 1);
  ck_assert_int_eq(r.queue.read(out)[0], 1543);
}

TEST(a_range_has_groups_and_an_offset) {
  rig r;
  auto x = r.upload(ints{0, 1, 2, 3, 4, 5, 6, 7});
  anydev::kernel mirror = r.kernel("mirror");
  int width = 4;
  r.queue.launch(mirror, range(2, 1).group(2, 1).offset(2, 1), x, width, anydev::local<int>(2));
  r.queue.launch(r.kernel("idle"), {width, size_t{2}, 1U});
  ck_assert(r.queue.read(x) == (ints{0, 1, 2, 3, 4, 5, 7, 6}));
  ASSERT_THROWS((void)range(4, 4).group(2), "the group size has 1 dimensions, and the range 2");
  ASSERT_THROWS(r.queue.launch(mirror, -width), "size or offset -4");
}

TEST(a_number_of_another_type_is_refused_and_nothing_runs) {
  rig r;
  auto x = r.upload(floats{1, 1});
  anydev::kernel scale = r.kernel("scale");
  ASSERT_THROWS(r.queue.launch(scale, 2, x, 2), "1 has 32-bit integers, the kernel takes float");
  ASSERT_THROWS(r.queue.launch(scale, 2, x, 2.0), "argument 1 has 64-bit floating point");
  ASSERT_THROWS(r.queue.launch(scale, 2, buffer<double>(r.device, 2), 2.0f), "takes float*");
  ASSERT_THROWS(r.queue.launch(scale, 2, x), "takes 2 arguments, not 1");
  ck_assert(r.queue.read(x) == (floats{1, 1}));
}

TEST(a_type_as_a_driver_spells_it_is_checked_unless_it_is_a_typedef) {
  rig r;
  auto taking = [&](const char *type_name) {
    anydev_param param = {ANYDEV_ARG_POINTER, 0, type_name, 0};
    anydev_host_function idle = [](const anydev_host_share *) { return 0; };
    anydev_host_kernel table = {sizeof table, "k", idle, &param, 1, nullptr};
    std::string_view bytes(reinterpret_cast<const char *>(&table), sizeof table);
    return anydev::program(r.device, ANYDEV_FORMAT_HOST, bytes).kernel("k");
  };
  buffer<int64_t> x(r.device, 1);
  for (const char *suited : {"int64*", "uint64 *", "ulong16*", "unsigned long*"}) {
    r.queue.launch(taking(suited), 1, x);
  }
  for (const char *unsuited : {"int16*", "uint4 *", "unsigned int*", "double*"}) {
    ASSERT_THROWS(r.queue.launch(taking(unsuited), 1, x), "has 64-bit integers");
  }
}

TEST(a_bundle_and_a_saved_program_run) {
  rig r;
  anydev::bundle bundle("#warning take care\nkernel void put(global int *x) { *x += N; }", "-DN=4",
                        "", "put.cl");
  ASSERT_CONTAINS(std::string(bundle.log()).c_str(), "put.cl:1");
  anydev::program program(r.device, bundle);
  anydev::program saved(r.device, ANYDEV_FORMAT_NATIVE, program.binary());
  auto x = r.upload(ints{1});
  r.queue.launch(program.kernel("put"), 1, x);
  r.queue.launch(saved.kernels().at(0), 1, x);
  ck_assert_int_eq(r.queue.read(x)[0], 9);
  ASSERT_THROWS(anydev::bundle("kernel void k() {}", "", "vax"), "vax");
}

TEST(an_image_is_written_sampled_and_read) {
  rig r;
  anydev::image image(r.device, ANYDEV_IMAGE_2D, ANYDEV_CHANNELS_R, ANYDEV_CHANNEL_FLOAT, 2, 2);
  r.queue.write_image(image, floats{1, 2, 3, 0});
  r.queue.write_image(image, {1, 1, 0, 1, 1, 0}, r.upload(floats{6}));
  buffer<float> middle(r.device, 1);
  anydev::sampler linear{ANYDEV_SAMPLER_LINEAR | ANYDEV_SAMPLER_CLAMP_TO_EDGE};
  r.queue.launch(r.kernel("look"), 1, image, linear, middle);
  ck_assert(r.queue.read(middle) == floats{3});
  floats pixels(4);
  r.queue.read_image(pixels, image);
  ck_assert(pixels == (floats{1, 2, 3, 6}));
  ASSERT_THROWS(r.queue.read_image(middle, image), "pixels have 16 bytes, and the elements 4");
}

// ---- Events and callbacks

TEST(an_event_is_polled_waited_for_and_timed) {
  rig r;
  anydev::queue timed(r.device, ANYDEV_QUEUE_PROFILING);
  anydev::event start = timed.record();
  auto gate = hold_up(r.queue);
  timed.wait_for(r.queue.record());
  anydev::event end = timed.record();
  ck_assert(!end.done() && !end.wait_for(-1s) && !end.wait_for(2ms));
  gate.set_value();
  ck_assert(end.wait_for(std::chrono::hours::max()) && end.done());
  ck_assert(end.since(start) >= 0ns);
}

TEST(a_callback_runs_in_order_and_is_destroyed_where_it_may_call_anydev) {
  rig r;
  const anydev::queue &queue = r.device.default_queue();
  float seen = 0;
  auto x = r.upload(floats{3}, memory::shared);
  auto gate = hold_up(queue);
  queue.launch(r.kernel("scale"), 1, x, 2.0f);
  queue.call([&seen, x = std::move(x)] { seen = x.host()[0]; });
  ck_assert_uint_eq(stats_of(r.device.get()).live_count, 1);
  gate.set_value();
  r.device.default_queue().sync();
  ck_assert(seen == 6 && stats_of(r.device.get()).live_count == 0);
}

TEST(a_sync_throws_what_the_first_callback_threw_once) {
  rig r;
  r.queue.call([] { throw std::range_error("the first"); });
  r.queue.call([] { throw std::range_error("the second"); });
  ASSERT_THROWS(r.queue.record().wait(), "ANYDEV_ERROR_BACKEND");
  r.queue.call([] {});
  ASSERT_THROWS(r.queue.sync(), "the first");
  r.queue.sync();
  r.queue.call([] { throw std::range_error("the third"); });
  ASSERT_THROWS(r.queue.sync(), "the third");
}

TEST(callbacks_are_not_hoarded_and_a_queue_that_goes_waits_for_them) {
  rig r;
  auto count = std::make_shared<int>(0);
  for (int i = 0; i < 10; i++) {
    r.queue.call([count] { ++*count; });
    r.queue.record().wait();
  }
  ck_assert_int_eq(count.use_count(), 2);
  r.queue.call([count] {
    std::this_thread::sleep_for(2ms);
    ++*count;
  });
  r.queue = anydev::queue(r.device);
  ck_assert(*count == 11 && count.use_count() == 1);
}

TEST(threads_share_a_queues_callbacks) {
  rig r;
  std::atomic<int> count{0};
  auto submit = [&] {
    for (int i = 0; i < 200; i++) {
      r.queue.call([&count] { count++; });
      if (i % 50 == 0) r.queue.sync();
    }
  };
  std::thread other(submit);
  submit();
  other.join();
  r.queue.sync();
  ck_assert_int_eq(count, 400);
}

// ---- Graphs

TEST(a_graph_replays_on_any_queue_and_is_updated) {
  rig r;
  auto x = r.upload(floats{1});
  auto graph = r.queue.record_graph([&] { r.queue.launch(r.kernel("scale"), 1, x, 2.0f); });
  ck_assert(r.queue.read(x) == floats{1});
  r.queue.launch(graph);
  r.queue.update_graph(graph, [&] { r.queue.launch(r.kernel("scale"), 1, x, 5.0f); });
  r.queue.sync();
  r.device.default_queue().launch(graph);
  ck_assert(r.device.default_queue().read(x) == floats{10});
}

TEST(a_graphs_callbacks_outlive_it_for_the_replays_that_are_pending) {
  rig r;
  anydev::queue other(r.device);
  auto total = std::make_shared<int>(0);
  auto gate = hold_up(other);
  auto graph = r.queue.record_graph([&] { r.queue.call([total] { *total += 1; }); });
  other.launch(graph);
  other.launch(graph);
  r.queue.update_graph(graph, [&] { r.queue.call([total] { *total += 10; }); });
  other.launch(graph);
  graph = {};
  r.queue = {};
  ck_assert_int_eq(total.use_count(), 3);
  gate.set_value();
  other.sync();
  ck_assert(*total == 12 && total.use_count() == 1);
}

TEST(each_replay_throws_what_its_callback_threw) {
  rig r;
  auto graph = r.queue.record_graph([&] {
    r.queue.call([count = 0]() mutable { throw std::range_error(std::to_string(++count)); });
  });
  for (const char *expected : {"1", "2"}) {
    r.device.default_queue().launch(graph);
    ck_assert(failure_of([&] { r.device.default_queue().sync(); }) == expected);
  }
}

TEST(an_exception_discards_the_recording_and_leaves_the_queue_and_the_graph) {
  rig r;
  auto x = r.upload(ints{0, 0});
  auto graph = r.queue.record_graph([&] { r.queue.fill(x.subspan(0, 1), 1); });
  auto unrecordable = [&] {
    r.queue.fill(x, 9);
    r.queue.sync();
  };
  ASSERT_THROWS((void)r.queue.record_graph(unrecordable), "anydev_queue_sync");
  ASSERT_THROWS(r.queue.update_graph(graph, unrecordable), "anydev_queue_sync");
  r.queue.launch(graph);
  ck_assert(r.queue.read(x) == (ints{1, 0}));
}
