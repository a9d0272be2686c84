#include "core/parallel.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace overtone {
namespace {

using namespace std::chrono_literals;

thread_local bool inside_loop = false;

/// Loops often follow one another within microseconds, far less than it takes to wake a thread.
template <class Done>
bool spin_until(Done done) {
  const auto deadline = std::chrono::steady_clock::now() + 200us;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

class Loop {
 public:
  Loop(const Context& context, Index count, const std::function<void(Index)>& task)
      : context_(context), count_(count), task_(task) {}

  void work() {
    for (Index i = next_++; i < count_; i = next_++) {
      attempt(i, [&] {
        context_.checkpoint();
        task_(i);
      });
    }
  }

  /// Some observers can only be asked on the calling thread, so it keeps asking while it waits.
  void poll() {
    attempt(count_, [&] { context_.checkpoint(); });
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Action>
  void attempt(Index i, Action action) {
    try {
      action();
    } catch (...) {
      next_ = count_;
      const std::lock_guard lock(mutex_);
      if (!failure_ || i < failed_task_) {
        failure_ = std::current_exception();
        failed_task_ = i;
      }
    }
  }

  const Context& context_;
  Index count_;
  const std::function<void(Index)>& task_;
  std::atomic<Index> next_{0};
  std::mutex mutex_;
  std::exception_ptr failure_;
  Index failed_task_ = 0;
};

/// Never destroyed: its detached workers sleep until the process ends.
class Pool {
 public:
  bool try_acquire() { return !taken_.exchange(true); }

  void run_and_release(Loop& loop, int helpers) {
    grow(helpers);
    loop_ = &loop;
    seats_ = helpers;
    {
      const std::lock_guard lock(mutex_);
      ++generation_;
    }
    started_.notify_all();
    loop.work();

    // Helpers that have not come by now are not waited for.
    seats_ = 0;
    const auto idle = [&] { return active_ == 0; };
    if (!spin_until(idle)) {
      std::unique_lock lock(mutex_);
      while (!finished_.wait_for(lock, 20ms, idle)) {
        lock.unlock();
        loop.poll();
        lock.lock();
      }
    }
    taken_ = false;
  }

 private:
  void grow(int helpers) {
    try {
      for (; workers_ < helpers; ++workers_) std::thread(&Pool::serve, this, workers_).detach();
    } catch (const std::system_error&) {
      // At the system's limit on threads the loop still completes, on those that exist.
    }
  }

  void serve(int seat) {
    inside_loop = true;
    bool took_part = false;
    for (Index seen = 0;;) {
      const auto called = [&] { return generation_ != seen; };
      if (!took_part || !spin_until(called)) {
        std::unique_lock lock(mutex_);
        started_.wait(lock, called);
      }
      seen = generation_;
      // Announcing itself before it looks keeps the loop alive for as long as it is used.
      ++active_;
      took_part = seat < seats_;
      if (took_part) loop_.load()->work();
      if (--active_ == 0) {
        const std::lock_guard lock(mutex_);
        finished_.notify_one();
      }
    }
  }

  std::atomic<bool> taken_{false};
  std::atomic<Loop*> loop_{nullptr};
  std::atomic<int> seats_{0};
  std::atomic<int> active_{0};
  std::atomic<Index> generation_{0};
  int workers_ = 0;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
};

Pool& shared_pool() {
  // A forked child has none of the workers and perhaps a locked mutex, so it starts afresh in the
  // same storage.
  alignas(Pool) static unsigned char storage[sizeof(Pool)];
  static Pool* const pool = [] {
    pthread_atfork(nullptr, nullptr, [] { new (storage) Pool; });
    return new (storage) Pool;
  }();
  return *pool;
}

}  // namespace

Index free_threads(const Context& context) { return inside_loop ? 1 : context.thread_count(); }

void parallel_for(const Context& context, Index count, const std::function<void(Index)>& task) {
  const Index threads = count < 2 ? 1 : std::min(count, free_threads(context));
  if (threads == 1 || !shared_pool().try_acquire()) {
    for (Index i = 0; i < count; ++i) {
      context.checkpoint();
      task(i);
    }
    return;
  }
  Loop loop(context, count, task);
  inside_loop = true;
  shared_pool().run_and_release(loop, static_cast<int>(threads - 1));
  inside_loop = false;
  loop.rethrow();
}

}  // namespace overtone
