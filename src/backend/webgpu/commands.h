#pragma once

#include <mutex>

#include "backend/webgpu/kernel.h"

namespace overtone::webgpu {

/// What this thread has moved and launched.
Traffic& traffic();

/// The most multiply-adds in one launch. A desktop resets a GPU that is busy for a few seconds.
double longest_launch();

/// The device's one queue, for one caller at a time. What it has not waited for when it ends may
/// not run.
class Commands {
 public:
  explicit Commands(const Context& context);
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;
  ~Commands();  // NOLINT(bugprone-exception-escape): the library has been loaded

  const Context& context() const { return context_; }

  /// `work` is a rough count of multiply-adds, which decides how often the host looks up.
  void run(const Kernel& kernel, Index groups, double work = 0);

  // Addresses on the device are multiples of four, and a copy to it rounds its length up to one.
  void upload(const void* from, void* to, Index bytes);
  void download(const void* from, void* to, Index bytes);
  void copy(const void* from, void* to, Index bytes);
  template <class T>
  Scratch upload(ElementType type, const std::vector<T>& values) {
    Scratch own(type, std::max<Index>(std::ssize(values), 1));
    upload(values.data(), own.data, std::ssize(values) * Index{sizeof(T)});
    return own;
  }
  /// Of an array with no gaps.
  template <class T>
  std::vector<T> download(const blas::Array& array) {
    std::vector<T> values(span_of(array) * element_bytes(array.type) / sizeof(T));
    download(array.data, values.data(), std::ssize(values) * Index{sizeof(T)});
    return values;
  }

  void wait();
  /// The device's own time for what `work` queues.
  double seconds(const std::function<void()>& work);

 private:
  Handle encoder();
  void begin_pass(const TimestampWrites* timestamps = nullptr);
  void end_pass();
  void submit();
  void read_back(Handle source, Index offset, void* to, Index bytes);

  const Context& context_;
  std::unique_lock<std::timed_mutex> lock_;
  Handle encoder_ = nullptr;
  Handle pass_ = nullptr;
  std::vector<Size> parameters_;
  double queued_work_ = 0;
  bool timing_ = false;
};

}  // namespace overtone::webgpu
