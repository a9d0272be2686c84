#include "backend/cuda/device.h"

namespace overtone::cuda {
namespace {

std::string version_text(int version) { return text(version / 1000, ".", version % 1000 / 10); }

int attribute(cudaDeviceAttr name) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, 0), "describe the GPU");
  return value;
}

void check_driver() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "ask for the driver's version");
  if (driver == 0) throw DeviceError("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceError(text("the NVIDIA driver is too old: it supports CUDA ", version_text(driver),
                           ", and overtone was built with CUDA ", version_text(CUDART_VERSION)));
  }
  if (status == cudaErrorNoDevice) throw DeviceError("the NVIDIA driver finds no GPU");
  check(status, "start");
}

/// Consumer cards run float64 at 1/32 or 1/64 of their float32 rate. The tensor cores of the A100
/// and H100 double theirs.
double float64_rate(const cudaDeviceProp& card) {
  const int capability = 10 * card.major + card.minor;
  const double lanes = capability <= 80 ? 64 : 128;
  const double tensor = capability == 80 || capability == 90 ? 2 : 1;
  return tensor * lanes * card.multiProcessorCount * 1e3 * attribute(cudaDevAttrClockRate) /
         attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio);
}

/// Mapping memory takes longer than many calls, so the pool keeps some of what is freed.
cudaMemPool_t make_pool(std::uint64_t kept_bytes) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "make a memory pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "make a memory pool");
  return pool;
}

Gpu open_gpu() {
  check_driver();
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, 0), "describe the GPU");
  const std::string capability = text("compute capability ", card.major, ".", card.minor);
  if (10 * card.major + card.minor < 75) {
    throw DeviceError(text("the ", card.name, " has ", capability, "; 7.5 or later is needed"));
  }
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "ask for the driver's version");
  const OnOurGpu selected;
  check(cudaFree(nullptr), "start");
  return {.description = text(card.name, ", ", card.totalGlobalMem >> 20, " MB, ", capability,
                              ", driver for CUDA ", version_text(driver)),
          .major = card.major,
          .processors = card.multiProcessorCount,
          .peak_rate = float64_rate(card),
          .memory_bytes = static_cast<Index>(card.totalGlobalMem),
          .cache_bytes = card.l2CacheSize,
          .pool = make_pool(card.totalGlobalMem / 8)};
}

}  // namespace

const Gpu& gpu() {
  static const Gpu opened = open_gpu();
  return opened;
}

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Left in place, it would be reported again by the next launch.
  cudaGetLastError();
  throw DeviceError(text("CUDA could not ", action, ": ", cudaGetErrorString(status)));
}

OnOurGpu::OnOurGpu() {
  check(cudaGetDevice(&previous_), "select the GPU");
  check(cudaSetDevice(0), "select the GPU");
}

OnOurGpu::~OnOurGpu() {
  if (previous_ != 0) cudaSetDevice(previous_);
}

}  // namespace overtone::cuda
