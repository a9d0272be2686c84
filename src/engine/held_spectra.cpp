#include "engine/held_spectra.h"

#include "core/mirrors.h"
#include "offload/plugins.h"
#include "offload/residency.h"

namespace overtone {
namespace {

std::shared_ptr<const double> values_of(const DeviceArray& array) {
  return std::static_pointer_cast<const double>(array.data);
}

}  // namespace

HeldSpectra::HeldSpectra(const DeviceArray& x) : rows_(x.shape.at(0)), cols_(x.shape.at(1)) {
  if (x.device == Device::kCuda) {
    twin_ = values_of(x);
  } else {
    host_array_ = x;
    host_ = {values_of(x).get(), rows_, cols_};
  }
}

HeldSpectra::HeldSpectra(Matrix x, const DeviceArray& twin)
    : rows_(x.rows()), cols_(x.cols()), own_(std::move(x)), host_(own_), twin_(values_of(twin)) {
  if (!twin_) return;
  host_array_ = as_mirror(array_of(host_), twin);
}

bool HeldSpectra::is_on_host() const {
  const std::lock_guard lock(mutex_);
  return host_.data != nullptr || !twin_;
}

std::shared_ptr<const double> HeldSpectra::twin() const {
  const std::lock_guard lock(mutex_);
  if (!twin_ && host_.stride == cols_) twin_ = twin_of(host_);
  return twin_;
}

MatrixView HeldSpectra::on_host(const Context& context) const {
  const std::lock_guard lock(mutex_);
  if (!is_on_host()) {
    host_array_ = mirror_on_host(context, {ElementType::kFloat64,
                                           {rows_, cols_},
                                           Device::kCuda,
                                           std::const_pointer_cast<double>(twin_)});
    host_ = {values_of(host_array_).get(), rows_, cols_};
  }
  return host_;
}

RowSource HeldSpectra::on_gpu(const Context& context) const {
  const std::lock_guard lock(mutex_);
  if (!twin() && host_.stride == cols_) {
    if (const DeviceArray copy = allocate_twin(context, {rows_, cols_}); copy.data) {
      required_gpu(Device::kCuda).copy(context, array_of(host_), copy);
      set_twin(host_, copy.data);
      twin_ = values_of(copy);
    }
  }
  return twin_ ? RowSource{{twin_.get(), rows_, cols_}, true} : RowSource{host_};
}

Matrix HeldSpectra::take(const Context& context) && {
  if (own_.empty()) return Matrix(on_host(context));
  host_array_ = {};
  return std::move(own_);
}

}  // namespace overtone
