// anydev for C++17: handles that own what they name, typed memory, and exceptions.
//
// It needs only the C library, whose headers have each call's contract. Every handle gives its C
// one with get(). A handle that was moved from is empty, and using it throws. Handles may be
// destroyed in any order, and only a queue's destructor waits. docs/cpp.md has a tour.
#ifndef ANYDEV_ANYDEV_HPP
#define ANYDEV_ANYDEV_HPP

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iterator>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "anydev.h"
#include "image.h"

namespace anydev {

// ---- Errors

class error : public std::runtime_error {
 public:
  error(anydev_status status, const std::string &message)
      : std::runtime_error(message), status_(status) {}

  anydev_status status() const noexcept {
    return status_;
  }

 private:
  anydev_status status_;
};

// Throws the failure of a call to the C API.
inline void check(anydev_status status) {
  if (status != ANYDEV_OK) throw error(status, anydev_last_error());
}

namespace detail {

[[noreturn]] inline void refuse(const std::string &message) {
  throw error(ANYDEV_ERROR_INVALID_ARGUMENT, message);
}

template <auto destroy>
struct deleter {
  template <typename T>
  void operator()(T *handle) const noexcept {
    destroy(handle);
  }
};

template <typename T, auto destroy>
using owner = std::unique_ptr<T, deleter<destroy>>;

// Calls a function of the C API whose last parameter receives a handle.
template <typename T, typename Function, typename... Args>
T *create(Function function, Args... args) {
  T *handle = nullptr;
  check(function(args..., &handle));
  return handle;
}

template <typename Struct>
Struct sized() {
  Struct result{};
  result.struct_size = sizeof result;
  return result;
}

template <typename T>
using if_integer = std::enable_if_t<std::is_integral_v<T>>;

template <typename Integer>
size_t to_size(Integer value) {
  if constexpr (std::is_signed_v<Integer>) {
    if (value < 0) refuse("a range cannot have the size or offset " + std::to_string(value));
  }
  return static_cast<size_t>(value);
}

template <typename T>
size_t bytes_in(size_t count) {
  if (count <= SIZE_MAX / sizeof(T)) return count * sizeof(T);
  throw error(ANYDEV_ERROR_TOO_LARGE,
              std::to_string(count) + " elements are more than an address space holds");
}

// Of anything that has std::data and std::size.
template <typename Elements>
using element_of = std::remove_pointer_t<decltype(std::data(std::declval<Elements &>()))>;

template <typename To, typename From>
constexpr bool can_copy =
    std::conjunction_v<std::is_same<element_of<To>, std::remove_const_t<element_of<From>>>,
                       std::is_trivially_copyable<element_of<To>>>;

// To the C API, a size of 0 means a C string.
inline const char *start_of(std::string_view text) {
  return text.empty() ? "" : text.data();
}

} // namespace detail

// ---- Devices

class queue;

// An entry of the device list, which lasts as long as the process. It can be copied.
class device {
 public:
  // This thread's current device.
  device() : device(anydev_get_device()) {}

  // The best match for a selector, such as "gpu".
  explicit device(const std::string &selector)
      : device(detail::create<anydev_device>(anydev_device_find, selector.c_str())) {}

  explicit device(anydev_device *handle) : handle_(handle) {
    if (!handle) check(anydev_set_device(nullptr)); // which gives the reason
  }

  static std::vector<device> all(const std::string &selector = "*", unsigned flags = 0) {
    int count = 0;
    check(anydev_device_count(&count));
    std::vector<anydev_device *> handles(static_cast<size_t>(count));
    check(anydev_device_select(selector.c_str(), flags, handles.data(), count, &count));
    return std::vector<device>(handles.begin(), handles.begin() + count);
  }

  anydev_device *get() const noexcept {
    return handle_;
  }
  const anydev_device_info &info() const noexcept {
    return *anydev_device_get_info(handle_);
  }
  void make_current() const {
    check(anydev_set_device(handle_));
  }
  void sync() const {
    check(anydev_device_sync(handle_));
  }
  void reset() const {
    check(anydev_device_reset(handle_));
  }
  const queue &default_queue() const;

  friend bool operator==(device a, device b) noexcept {
    return a.handle_ == b.handle_;
  }
  friend bool operator!=(device a, device b) noexcept {
    return a.handle_ != b.handle_;
  }

 private:
  anydev_device *handle_;
};

// ---- Memory

enum class memory {
  device = ANYDEV_MEMORY_DEVICE,
  host = ANYDEV_MEMORY_HOST,
  shared = ANYDEV_MEMORY_SHARED,
};

// Elements that something else owns, on the host or on a device.
template <typename T>
class span {
 public:
  span(T *data, size_t size) noexcept : data_(data), size_(size) {}

  T *data() const noexcept {
    return data_;
  }
  size_t size() const noexcept {
    return size_;
  }

  // By default, to the end.
  span subspan(size_t offset, size_t count = SIZE_MAX) const {
    if (offset > size_ || (count != SIZE_MAX && count > size_ - offset)) {
      detail::refuse("a part from element " + std::to_string(offset) + " passes the end of " +
                     std::to_string(size_));
    }
    return {data_ + offset, std::min(count, size_ - offset)};
  }

 private:
  T *data_;
  size_t size_;
};

// A span that the host may touch.
template <typename T>
class host_span : public span<T> {
 public:
  using span<T>::span;

  T *begin() const noexcept {
    return this->data();
  }
  T *end() const noexcept {
    return this->data() + this->size();
  }
  T &operator[](size_t index) const noexcept {
    return this->data()[index];
  }
};

// An allocation, whose elements start undefined. Like a pointer, a const one lets them change.
template <typename T>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>, "a device holds only plain data");
  static_assert(alignof(T) <= 256, "allocations are aligned to 256 bytes");

 public:
  buffer() = default;
  buffer(device on, size_t size, memory kind = memory::device)
      : data_(static_cast<T *>(detail::create<void>(anydev_alloc, on.get(),
                                                    static_cast<anydev_memory_kind>(kind),
                                                    detail::bytes_in<T>(size)))),
        size_(size),
        kind_(kind) {}

  T *data() const {
    if (size_ && !data_) detail::refuse("the buffer was moved from");
    return data_.get();
  }
  size_t size() const noexcept {
    return data_ ? size_ : 0;
  }
  memory kind() const noexcept {
    return kind_;
  }
  span<T> subspan(size_t offset, size_t count = SIZE_MAX) const {
    return span<T>(data(), size()).subspan(offset, count);
  }

  // The elements of host or shared memory, to touch once its work has been waited for.
  host_span<T> host() const {
    if (data_ && kind_ == memory::device) {
      detail::refuse("the host cannot touch memory::device; copy it, or allocate memory::shared");
    }
    return {data(), size()};
  }

 private:
  detail::owner<T, anydev_free> data_;
  size_t size_ = 0;
  memory kind_ = memory::device;
};

// ---- Images

class image {
 public:
  image() = default;
  image(device on, anydev_image_type type, anydev_channel_order order, anydev_channel_type channel,
        size_t width, size_t height = 1, size_t depth = 1) {
    anydev_image_desc desc = {sizeof desc, type, order, channel, width, height, depth};
    handle_.reset(detail::create<anydev_image>(anydev_image_create, on.get(), &desc));
  }

  anydev_image *get() const noexcept {
    return handle_.get();
  }
  anydev_image_info info() const {
    auto result = detail::sized<anydev_image_info>();
    check(anydev_image_get_info(get(), &result));
    return result;
  }

 private:
  detail::owner<anydev_image, anydev_image_destroy> handle_;
};

struct sampler {
  unsigned flags; // ANYDEV_SAMPLER_LINEAR and the rest
};

// ---- Programs and kernels

// OpenCL C, compiled ahead of time for devices that need not be here.
class bundle {
 public:
  // `targets` are such as "ptx,x86-64-v3", and by default all. `path` names the source in messages.
  explicit bundle(std::string_view source, const std::string &options = "",
                  const std::string &targets = "", const std::string &path = "") {
    anydev_compile_options request = {sizeof request, path.empty() ? nullptr : path.c_str(),
                                      options.c_str(), targets.empty() ? nullptr : targets.c_str()};
    handle_.reset(detail::create<anydev_bundle>(anydev_compile, detail::start_of(source),
                                                source.size(), &request));
  }

  const anydev_bundle *get() const noexcept {
    return handle_.get();
  }
  std::string_view bytes() const noexcept {
    if (!handle_) return {};
    return {static_cast<const char *>(handle_->data), handle_->size};
  }
  std::string_view log() const noexcept {
    return handle_ ? handle_->log : "";
  }

 private:
  detail::owner<anydev_bundle, anydev_bundle_destroy> handle_;
};

namespace detail {

// What the C API cannot check: an int where a float is wanted, or doubles behind a float pointer.
struct number_type {
  size_t size = 0; // 0 for anything that is not a number, or that may stand for one
  bool is_real = false;

  template <typename T>
  static constexpr number_type of() {
    return {std::is_arithmetic_v<T> ? sizeof(T) : 0, std::is_floating_point_v<T>};
  }

  // C++17 has no `half`, and a pointer to bytes may be given anything.
  static number_type named(std::string_view name) {
    static constexpr std::pair<std::string_view, number_type (*)()> types[] = {
        {"short", of<int16_t>},
        {"int", of<int32_t>},
        {"long", of<int64_t>},
        {"float", of<float>},
        {"double", of<double>}};
    name = name.substr(0, name.find_last_not_of("* ") + 1);
    for (std::string_view prefix : {"unsigned ", "u"}) {
      if (name.substr(0, prefix.size()) == prefix) name.remove_prefix(prefix.size());
    }
    // Any other number is part of a typedef, such as int64.
    for (std::string_view lanes : {"", "2", "3", "4", "8", "16"}) {
      for (const auto &[known, type] : types) {
        if (name.substr(0, known.size()) == known && name.substr(known.size()) == lanes) {
          return type();
        }
      }
    }
    return {};
  }

  bool suits(number_type given) const {
    return !size || !given.size || (size == given.size && is_real == given.is_real);
  }
};

} // namespace detail

// It keeps its program alive, and can be copied and shared between threads.
class kernel {
 public:
  kernel() = default;

  anydev_kernel *get() const noexcept {
    return handle_.get();
  }
  anydev_kernel_info info() const {
    auto result = detail::sized<anydev_kernel_info>();
    check(anydev_kernel_get_info(get(), &result));
    return result;
  }
  anydev_param_info param_info(size_t index) const {
    auto result = detail::sized<anydev_param_info>();
    check(anydev_kernel_get_param_info(get(), index, &result));
    return result;
  }

 private:
  friend class program;
  friend class queue;

  kernel(const std::shared_ptr<anydev_program> &owner, anydev_kernel *handle)
      : handle_(owner, handle) {
    anydev_kernel_info known = info();
    for (size_t i = 0; known.params && i < known.param_count; i++) {
      types_.push_back(detail::number_type::named(type_name(i)));
    }
  }

  // A driver's own compiler does not resolve typedefs.
  std::string_view type_name(size_t index) const {
    const char *resolved = param_info(index).resolved_type;
    const char *written = info().params[index].type_name;
    return *resolved || !written ? resolved : written;
  }

  void check_types(const detail::number_type *given, size_t count) const {
    for (size_t i = 0; types_.size() == count && i < types_.size(); i++) {
      if (types_[i].suits(given[i])) continue;
      detail::refuse("kernel \"" + std::string(info().name) + "\" argument " + std::to_string(i) +
                     " has " + std::to_string(given[i].size * 8) +
                     (given[i].is_real ? "-bit floating point" : "-bit integers") +
                     ", the kernel takes " + std::string(type_name(i)));
    }
  }

  std::shared_ptr<anydev_kernel> handle_;
  std::vector<detail::number_type> types_;
};

class program {
 public:
  program() = default;
  program(device on, std::string_view source, const std::string &options = "")
      : program(on, ANYDEV_FORMAT_OPENCL_C, source, options) {}
  program(device on, const bundle &compiled)
      : program(on, ANYDEV_FORMAT_BUNDLE, compiled.bytes()) {}
  program(device on, anydev_format format, std::string_view bytes, const std::string &options = "")
      : handle_(
            detail::create<anydev_program>(anydev_program_create, on.get(), format,
                                           detail::start_of(bytes), bytes.size(), options.c_str()),
            anydev_program_destroy) {}
  program(program &&) = default;
  program &operator=(program &&) = default;

  anydev_program *get() const noexcept {
    return handle_.get();
  }

  anydev::kernel kernel(const std::string &name) const {
    return {handle_, detail::create<anydev_kernel>(anydev_kernel_get, get(), name.c_str())};
  }

  std::vector<anydev::kernel> kernels() const {
    size_t count = 0;
    check(anydev_program_get_kernels(get(), nullptr, 0, &count));
    std::vector<anydev_kernel *> handles(count);
    check(anydev_program_get_kernels(get(), handles.data(), count, &count));
    std::vector<anydev::kernel> result(count);
    for (size_t i = 0; i < count; i++) {
      result[i] = {handle_, handles[i]};
    }
    return result;
  }

  // To save, and to load as ANYDEV_FORMAT_NATIVE.
  std::string binary() const {
    const void *data = nullptr;
    size_t size = 0;
    check(anydev_program_get_binary(get(), &data, &size));
    return {static_cast<const char *>(data), size};
  }

 private:
  std::shared_ptr<anydev_program> handle_; // with its kernels
};

// ---- Launches

// One to three global sizes, as in `n`, `{width, height}` or `range(n).group(64).offset(8)`.
class range {
 public:
  template <typename... Sizes, typename = detail::if_integer<std::common_type_t<Sizes...>>>
  range(Sizes... sizes) : range_{sizeof...(sizes), {detail::to_size(sizes)...}, {}} {
    static_assert(sizeof...(sizes) <= 3, "a range has 1 to 3 dimensions");
  }
  range(const anydev_range &whole) : range_(whole) {}

  // The size of a work-group, which is otherwise chosen for you.
  template <typename... Sizes>
  [[nodiscard]] range group(Sizes... sizes) const {
    range result = *this;
    set(result.range_.local, "group size", range(sizes...));
    return result;
  }

  // Where the global ids start.
  template <typename... Sizes>
  [[nodiscard]] range offset(Sizes... sizes) const {
    range result = *this;
    set(result.offset_, "offset", range(sizes...));
    return result;
  }

 private:
  friend class queue;

  void set(size_t *field, const std::string &what, const range &given) const {
    if (given.range_.dims != range_.dims) {
      detail::refuse("the " + what + " has " + std::to_string(given.range_.dims) +
                     " dimensions, and the range " + std::to_string(range_.dims));
    }
    std::copy_n(given.range_.global, 3, field);
  }

  anydev_range range_;
  size_t offset_[3] = {};
};

// An argument that gives each work-group this many elements of local memory.
template <typename T>
struct local {
  explicit local(size_t count) : bytes(detail::bytes_in<T>(count)) {}
  size_t bytes;
};

namespace detail {

struct argument {
  anydev_arg arg;
  number_type type;
};

template <typename T>
argument to_argument(const T &value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return {ANYDEV_PTR(value), {}};
  } else {
    static_assert(std::is_trivially_copyable_v<T>,
                  "a kernel takes a buffer, a span, a pointer, local memory, an image, a sampler "
                  "or plain data");
    return {anydev_arg_make(ANYDEV_ARG_VALUE, sizeof value, std::addressof(value)),
            number_type::of<T>()};
  }
}
template <typename T>
argument to_argument(const span<T> &elements) {
  return {ANYDEV_PTR(elements.data()), number_type::of<T>()};
}
template <typename T>
argument to_argument(const host_span<T> &elements) {
  return {ANYDEV_PTR(elements.data()), number_type::of<T>()};
}
template <typename T>
argument to_argument(const buffer<T> &elements) {
  return {ANYDEV_PTR(elements.data()), number_type::of<T>()};
}
template <typename T>
argument to_argument(const local<T> &elements) {
  return {ANYDEV_LOCAL(elements.bytes), number_type::of<T>()};
}
inline argument to_argument(const image &pixels) {
  return {ANYDEV_IMAGE(pixels.get()), {}};
}
inline argument to_argument(const sampler &how) {
  return {ANYDEV_SAMPLER(how.flags), {}};
}
inline argument to_argument(const anydev_arg &arg) {
  return {arg, {}};
}

} // namespace detail

// ---- Events

class event {
 public:
  event() = default;
  explicit event(anydev_event *owned) noexcept : handle_(owned) {}

  anydev_event *get() const noexcept {
    return handle_.get();
  }
  void wait() const {
    check(anydev_event_wait(get(), ANYDEV_FOREVER));
  }

  // Whether the work finished in time. Like the others, it throws a failure in that work.
  template <typename Rep, typename Period>
  [[nodiscard]] bool wait_for(std::chrono::duration<Rep, Period> timeout) const {
    double nanoseconds = std::max(0.0, std::chrono::duration<double, std::nano>(timeout).count());
    anydev_status status = anydev_event_wait(
        get(), nanoseconds < 1e19 ? static_cast<uint64_t>(nanoseconds) : ANYDEV_FOREVER);
    if (status != ANYDEV_ERROR_TIMEOUT) check(status);
    return status == ANYDEV_OK;
  }
  [[nodiscard]] bool done() const {
    return wait_for(std::chrono::seconds(0));
  }

  // Waits for two events of profiling queues, and gives the device's time between them.
  std::chrono::nanoseconds since(const event &start) const {
    uint64_t nanoseconds = 0;
    check(anydev_event_elapsed(start.get(), get(), &nanoseconds));
    return std::chrono::nanoseconds(nanoseconds);
  }

 private:
  detail::owner<anydev_event, anydev_event_destroy> handle_;
};

// ---- Callbacks and graphs

namespace detail {

// The functions of one call or one graph, and the first exception that one of them has thrown.
class callbacks {
 public:
  template <typename Function>
  void submit(anydev_queue *queue, Function function) {
    auto call = std::make_shared<closure<Function>>(closure<Function>{std::move(function), this});
    closures_.push_back(call);
    check(anydev_queue_call(queue, closure<Function>::run, call.get()));
  }

  bool empty() const noexcept {
    return closures_.empty();
  }

  std::exception_ptr take_exception() {
    std::lock_guard<std::mutex> guard(lock_);
    return std::exchange(exception_, nullptr);
  }

 private:
  template <typename Function>
  struct closure {
    Function function;
    callbacks *owner;

    static int run(void *address) noexcept {
      auto *self = static_cast<closure *>(address);
      try {
        self->function();
        return 0;
      } catch (...) {
        std::lock_guard<std::mutex> guard(self->owner->lock_);
        if (!self->owner->exception_) self->owner->exception_ = std::current_exception();
        return 1;
      }
    }
  };

  std::vector<std::shared_ptr<void>> closures_;
  std::mutex lock_; // for exception_
  std::exception_ptr exception_;
};

// Keeps a queue's callbacks until their work has ended. A callback cannot destroy itself, since its
// destructor may call anydev, and since a lost device may never run it.
class callback_keeper {
 public:
  // `submit` puts the callbacks on the queue. It may throw with some of them there.
  template <typename Submit>
  void keep(anydev_queue *queue, const std::shared_ptr<callbacks> &calls, Submit submit) {
    collect();
    std::list<entry> added;
    added.push_back({calls, event()});
    std::exception_ptr failure;
    try {
      submit();
    } catch (...) {
      failure = std::current_exception();
    }
    anydev_event *end = nullptr;
    anydev_event_record(queue, &end); // without one, they last as long as the queue
    added.front().end = event(end);
    std::lock_guard<std::mutex> guard(lock_);
    (end ? pending_ : unmarked_).splice((end ? pending_ : unmarked_).end(), added);
    if (failure) std::rethrow_exception(failure);
  }

  // After a sync: the first exception since the last one, if any.
  std::exception_ptr take_exception() {
    collect();
    std::lock_guard<std::mutex> guard(lock_);
    return std::exchange(exception_, nullptr);
  }

 private:
  struct entry {
    std::shared_ptr<callbacks> calls;
    event end;
  };

  void collect() {
    std::list<entry> ended; // destroyed after the lock is dropped
    std::lock_guard<std::mutex> guard(lock_);
    while (!pending_.empty()) {
      anydev_status status = anydev_event_wait(pending_.front().end.get(), 0);
      if (status == ANYDEV_ERROR_TIMEOUT) break;
      if (status != ANYDEV_OK) {
        std::exception_ptr thrown = pending_.front().calls->take_exception();
        if (!exception_) exception_ = thrown;
      }
      ended.splice(ended.end(), pending_, pending_.begin());
    }
  }

  std::mutex lock_; // for all the rest
  std::list<entry> pending_, unmarked_;
  std::exception_ptr exception_;
};

} // namespace detail

// Commands that queue::record_graph has recorded. It keeps all that they name.
class graph {
 public:
  anydev_graph *get() const noexcept {
    return handle_.get();
  }

 private:
  friend class queue;

  detail::owner<anydev_graph, anydev_graph_destroy> handle_;
  std::shared_ptr<detail::callbacks> calls_; // shared with the queues that are replaying it
};

// ---- Queues

// Where a method takes elements, they are a buffer, a span, or anything else that has std::data and
// std::size, such as a vector. The destructor waits, and ignores a failure: sync first to see one.
class queue {
 public:
  queue() = default;
  explicit queue(anydev::device on, unsigned flags = 0) : state_(std::make_unique<state>()) {
    state_->handle.reset(detail::create<anydev_queue>(anydev_queue_create, on.get(), flags));
  }

  // Takes over a queue, such as one from anydev_queue_import.
  explicit queue(anydev_queue *owned) : state_(std::make_unique<state>()) {
    state_->handle.reset(owned);
  }

  anydev_queue *get() const noexcept {
    return state_ ? state_->handle.get() : nullptr;
  }
  anydev::device device() const {
    return anydev::device(anydev_queue_device(own().handle.get()));
  }

  // Throws the first failure of its work, and clears it. That of a callback is what it threw.
  void sync() const {
    state &shared = own();
    anydev_status status = anydev_queue_sync(get());
    std::string message = status == ANYDEV_OK ? "" : anydev_last_error();
    if (status == ANYDEV_ERROR_INVALID_ARGUMENT) throw error(status, message); // it is recording
    std::exception_ptr thrown = shared.keeper.take_exception();
    if (thrown && status == ANYDEV_ERROR_BACKEND) std::rethrow_exception(thrown);
    if (status != ANYDEV_OK) throw error(status, message);
  }

  [[nodiscard]] event record() const {
    return event(detail::create<anydev_event>(anydev_event_record, get()));
  }
  void wait_for(const event &earlier) const {
    check(anydev_queue_wait_event(get(), earlier.get()));
  }

  template <typename... Args>
  void launch(const kernel &which, const range &over, const Args &...args) const {
    launch(which, over, std::index_sequence_for<Args...>(),
           std::array<detail::argument, sizeof...(args)>{{detail::to_argument(args)...}});
  }

  // Runs `function()` in the queue's order, on any thread. It must not call anydev. It is destroyed
  // in a later call to the queue, or with the queue; or, if it is recorded, with its graph.
  template <typename Function>
  void call(Function function) const {
    static_assert(std::is_void_v<std::invoke_result_t<Function &>>, "a callback fails by throwing");
    state &shared = own();
    if (shared.recording) return shared.recording->submit(get(), std::move(function));
    auto calls = std::make_shared<detail::callbacks>();
    shared.keeper.keep(get(), calls, [&] { calls->submit(get(), std::move(function)); });
  }

  // ---- Copies

  template <typename To, typename From>
  void copy(To &&to, const From &from) const {
    static_assert(detail::can_copy<To, const From>, "a copy is between plain data of one type");
    if (std::size(to) != std::size(from)) {
      detail::refuse("cannot copy " + std::to_string(std::size(from)) + " elements to " +
                     std::to_string(std::size(to)));
    }
    check(anydev_copy(get(), std::data(to), std::data(from), size_in_bytes(to)));
  }

  // Waits, and gives a copy.
  template <typename From>
  [[nodiscard]] auto read(const From &from) const {
    std::vector<std::remove_const_t<detail::element_of<const From>>> result(std::size(from));
    copy(result, from);
    return result;
  }

  // The pitches and the width count elements.
  template <typename To, typename From>
  void copy_2d(To &&to, size_t to_pitch, const From &from, size_t from_pitch, size_t width,
               size_t rows) const {
    static_assert(detail::can_copy<To, const From>, "a copy is between plain data of one type");
    constexpr auto bytes_in = detail::bytes_in<detail::element_of<To>>;
    check_rows("destination", std::size(to), to_pitch, width, rows);
    check_rows("source", std::size(from), from_pitch, width, rows);
    check(anydev_copy_2d(get(), std::data(to), bytes_in(to_pitch), std::data(from),
                         bytes_in(from_pitch), bytes_in(width), rows));
  }

  template <typename To>
  void fill(To &&to, const detail::element_of<To> &value) const {
    static_assert(128 % sizeof value == 0, "a pattern's size is a power of two up to 128");
    check(
        anydev_fill(get(), std::data(to), std::addressof(value), sizeof value, size_in_bytes(to)));
  }

  // The elements hold exactly the pixels of the image, or of the box, with no gaps.
  template <typename From>
  void write_image(const image &to, const From &from) const {
    write_image(to, whole(to), from);
  }
  template <typename From>
  void write_image(const image &to, const anydev_image_box &box, const From &from) const {
    check_pixels(to, box, size_in_bytes(from));
    check(anydev_image_write(get(), to.get(), &box, std::data(from), 0, 0));
  }
  template <typename To>
  void read_image(To &&to, const image &from) const {
    read_image(to, from, whole(from));
  }
  template <typename To>
  void read_image(To &&to, const image &from, const anydev_image_box &box) const {
    check_pixels(from, box, size_in_bytes(to));
    check(anydev_image_read(get(), from.get(), &box, std::data(to), 0, 0));
  }

  // ---- Graphs. No other thread may use a queue while it records.

  // Records what `commands()` submits to this queue. If that throws, the recording is discarded.
  template <typename Commands>
  [[nodiscard]] graph record_graph(Commands &&commands) const {
    graph result;
    record_into(result, commands);
    return result;
  }

  // The same, in place of what the graph held. Replays that were submitted are not affected.
  template <typename Commands>
  void update_graph(graph &existing, Commands &&commands) const {
    record_into(existing, commands);
  }

  void launch(const graph &recorded) const {
    auto submit = [&] { check(anydev_graph_launch(get(), recorded.get())); };
    if (!recorded.calls_ || own().recording) return submit();
    own().keeper.keep(get(), recorded.calls_, submit);
  }

 private:
  // The handle is destroyed first, which waits for the callbacks.
  struct state {
    detail::callback_keeper keeper;
    std::shared_ptr<detail::callbacks> recording;
    detail::owner<anydev_queue, anydev_queue_destroy> handle;
  };

  state &own() const {
    if (!state_) detail::refuse("the queue is empty, or was moved from");
    return *state_;
  }

  template <size_t... index, size_t count>
  void launch(const kernel &which, const range &over, std::index_sequence<index...>,
              [[maybe_unused]] const std::array<detail::argument, count> &given) const {
    const std::array<detail::number_type, count> types{{given[index].type...}};
    which.check_types(types.data(), count);
    std::array<anydev_arg, count> args = {{given[index].arg...}};
    check(anydev_launch_offset(get(), which.get(), &over.range_, over.offset_, args.data(), count));
  }

  template <typename Commands>
  void record_into(graph &target, Commands &commands) const {
    state &shared = own();
    auto calls = std::make_shared<detail::callbacks>();
    check(anydev_graph_begin(get()));
    shared.recording = calls;
    try {
      commands();
      if (target.handle_) {
        check(anydev_graph_update(get(), target.get()));
      } else {
        target.handle_.reset(detail::create<anydev_graph>(anydev_graph_end, get()));
      }
    } catch (...) {
      anydev_graph *discarded = nullptr;
      anydev_graph_end(get(), &discarded);
      anydev_graph_destroy(discarded);
      shared.recording.reset();
      throw;
    }
    shared.recording.reset();
    target.calls_ = calls->empty() ? nullptr : calls;
  }

  template <typename Elements>
  static size_t size_in_bytes(const Elements &elements) {
    static_assert(std::is_trivially_copyable_v<detail::element_of<const Elements>>,
                  "the elements must be plain data");
    return std::size(elements) * sizeof(*std::data(elements));
  }

  static void check_rows(const char *side, size_t size, size_t pitch, size_t width, size_t rows) {
    if (!width || !rows || !pitch || (width <= size && rows - 1 <= (size - width) / pitch)) return;
    detail::refuse(std::to_string(rows) + " rows of " + std::to_string(width) + " at a pitch of " +
                   std::to_string(pitch) + " pass the end of the " + side + ", which has " +
                   std::to_string(size) + " elements");
  }

  static anydev_image_box whole(const image &pixels) {
    anydev_image_info info = pixels.info();
    return {0, 0, 0, info.width, info.height, info.depth};
  }

  // A box so large that this wraps is outside the image, which the C API refuses.
  static void check_pixels(const image &pixels, const anydev_image_box &box, size_t bytes) {
    anydev_image_info info = pixels.info();
    bool is_row = info.type == ANYDEV_IMAGE_1D || info.type == ANYDEV_IMAGE_1D_BUFFER;
    bool is_solid = info.type == ANYDEV_IMAGE_3D || info.type == ANYDEV_IMAGE_2D_ARRAY;
    size_t wanted =
        info.pixel_bytes * box.width * (is_row ? 1 : box.height) * (is_solid ? box.depth : 1);
    if (bytes == wanted) return;
    detail::refuse("the pixels have " + std::to_string(wanted) + " bytes, and the elements " +
                   std::to_string(bytes));
  }

  std::unique_ptr<state> state_;
};

// These are never destroyed, so that they serve the destructors of static objects too.
inline const queue &device::default_queue() const {
  struct defaults {
    std::mutex lock;
    std::map<anydev_device *, queue> queues;
  };
  static auto *const known = new defaults;
  void *nothing = nullptr;
  check(anydev_alloc(handle_, ANYDEV_MEMORY_DEVICE, 0, &nothing)); // says why it cannot be opened
  anydev_queue *handle = anydev_default_queue(handle_);
  if (!handle) check(ANYDEV_ERROR_BACKEND);
  std::lock_guard<std::mutex> guard(known->lock);
  return known->queues.try_emplace(handle_, handle).first->second;
}

} // namespace anydev

#endif // ANYDEV_ANYDEV_HPP
