#pragma once

// cuBLAS and cuSOLVER are large, slow to start and often absent, and only factorisations and some
// of BLAS need them. So they are loaded on first use, and neither they nor their headers are needed
// to build.

#include <mutex>

#include "backend/cuda/queue.h"

namespace overtone::cuda {

// Values of the libraries' enumerations.
inline constexpr int kUpperTriangle = 1;
inline constexpr int kRightSide = 1;
inline constexpr int kNonUnitDiagonal = 0;
inline constexpr int kWithVectors = 1;

enum class Library { kBlas, kSolver };

/// The sole use of a library for a scope, with its work going to a queue.
class LibraryCalls {
 public:
  /// Throws a DeviceError that says what to install, if the library is missing.
  LibraryCalls(Library library, const Queue& queue);

  /// Passes the library's handle and then the arguments, whose types must be exactly the routine's.
  template <class... Arguments>
  void call(const char* routine, Arguments... arguments) const {
    using Routine = int (*)(void*, Arguments...);
    check_status(reinterpret_cast<Routine>(find(routine))(loaded_.handle, arguments...), routine);
  }

 private:
  struct Loaded {
    std::mutex mutex;
    void* file = nullptr;
    void* handle = nullptr;
  };

  static Loaded& state_of(Library library);
  static void check_status(int status, const char* routine);
  void* find(const char* routine) const;

  Loaded& loaded_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace overtone::cuda
