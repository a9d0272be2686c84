#include "backend/cuda/libraries.h"

#include <dlfcn.h>

#include <array>

namespace overtone::cuda {
namespace {

constexpr int kCudaMajor = CUDART_VERSION / 1000;

struct Names {
  const char* title;
  /// Of the file, and of NVIDIA's package for pip.
  const char* stem;
  int version;
  const char* create;
  const char* set_stream;
};

constexpr std::array kNames{
    Names{"cuBLAS", "cublas", kCudaMajor, "cublasCreate_v2", "cublasSetStream_v2"},
    Names{"cuSOLVER", "cusolver", kCudaMajor - 1, "cusolverDnCreate", "cusolverDnSetStream"}};

/// Looks where the system does, then among the packages that pip put beside ours.
void* open_library(const Names& names) {
  const std::string file = text("lib", names.stem, ".so.", names.version);
  for (const std::string& path : {file, text("$ORIGIN/../nvidia/cu", kCudaMajor, "/lib/", file),
                                  text("$ORIGIN/../nvidia/", names.stem, "/lib/", file)}) {
    if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  }
  throw DeviceError(text("this work on the GPU needs ", names.title, ", and ", file,
                         " did not load; run 'pip install nvidia-", names.stem,
                         kCudaMajor == 12 ? "-cu12" : "", "', or put the libraries of CUDA ",
                         kCudaMajor, " on LD_LIBRARY_PATH"));
}

}  // namespace

LibraryCalls::LibraryCalls(Library library, const Queue& queue)
    : loaded_(state_of(library)), lock_(loaded_.mutex) {
  const Names& names = kNames.at(static_cast<int>(library));
  if (loaded_.file == nullptr) loaded_.file = open_library(names);
  if (loaded_.handle == nullptr) {
    void* handle = nullptr;
    check_status(reinterpret_cast<int (*)(void**)>(find(names.create))(&handle), names.create);
    loaded_.handle = handle;
  }
  call(names.set_stream, queue.stream());
}

LibraryCalls::Loaded& LibraryCalls::state_of(Library library) {
  static std::array<Loaded, kNames.size()> states;
  return states.at(static_cast<int>(library));
}

void LibraryCalls::check_status(int status, const char* routine) {
  if (status != 0) throw DeviceError(text(routine, " failed with status ", status));
}

void* LibraryCalls::find(const char* routine) const {
  void* address = dlsym(loaded_.file, routine);
  if (address == nullptr) throw DeviceError(text("the CUDA libraries lack ", routine));
  return address;
}

}  // namespace overtone::cuda
