#include <algorithm>

#include "backend/blas_split.h"
#include "engine/blas_checks.h"
#include "offload/array_moves.h"
#include "offload/blas_work.h"
#include "offload/placement.h"
#include "offload/plugins.h"
#include "offload/residency.h"
#include "overtone/error.h"

namespace overtone {
namespace {

using blas::Array;

std::array<double, 4> rotation_of(const BlasRequest& request) {
  if (request.routine == BlasRoutine::kRot)
    return {request.alpha, request.beta, -request.beta, request.alpha};
  const auto [flag, h11, h21, h12, h22] = request.param;
  if (flag == 0) return {1, h12, h21, 1};
  return flag == 1 ? std::array{h11, 1.0, -1.0, h22} : std::array{h11, h12, h21, h22};
}

bool has_triangle(BlasRoutine routine) {
  return level_of(routine) > 1 && routine != BlasRoutine::kGemv && routine != BlasRoutine::kGer &&
         routine != BlasRoutine::kGemm;
}

/// Folds the options into the arrays.
BlasCall folded(const BlasRequest& request) {
  const BlasRoutine routine = request.routine;
  BlasCall call{routine,       request.a,   request.b, request.c.value_or(Array()),
                request.alpha, request.beta};
  if (has_triangle(routine))
    call.part = request.uplo == blas::Uplo::kLower ? Part::kLower : Part::kUpper;
  call.unit = request.diag == blas::Diag::kUnit;
  call.h = rotation_of(request);
  call.kernel = request.kernel;
  const bool right = request.side == blas::Side::kRight;
  const bool trans_a = request.trans_a == blas::Trans::kYes;
  if (trans_a != right) {
    call.a = call.a.transposed();
    if (has_square_a(routine)) call.part = flipped(call.part);
  }
  if (right || request.trans_b == blas::Trans::kYes || (trans_a && routine == BlasRoutine::kSyr2k))
    call.b = call.b.transposed();
  if (right) call.c = call.c.transposed();
  if (call.type() == ElementType::kFloat32) {
    call.alpha = static_cast<float>(call.alpha);
    call.beta = static_cast<float>(call.beta);
  }
  return call;
}

Part written_part(const BlasCall& call) {
  return has_square_a(call.routine) ? Part::kAll : call.part;
}

/// What is left of a call whose product is zero, and so reads neither factor. None if it is idle.
std::optional<BlasCall> simplified(const BlasRequest& request) {
  BlasCall call = folded(request);
  const BlasRoutine routine = call.routine;
  if (routine == BlasRoutine::kCopy && same_entries(call.a, call.c)) return std::nullopt;
  if (span_of(reduces(routine) ? call.a : call.c) == 0) return std::nullopt;
  if (routine == BlasRoutine::kRotm && request.param[0] == -2) return std::nullopt;
  const bool product = level_of(routine) > 1 || routine == BlasRoutine::kAxpy;
  if (!product || (call.alpha != 0 && call.a.cols > 0)) return call;
  const double beta =
      routine == BlasRoutine::kTrmm || routine == BlasRoutine::kTrsm ? 0 : call.beta;
  if (beta == 1) return std::nullopt;
  return BlasCall{
      .routine = BlasRoutine::kRescale, .c = call.c, .beta = beta, .part = written_part(call)};
}

bool overwrites(const BlasCall& call) {
  return call.routine == BlasRoutine::kCopy ||
         (call.beta == 0 && (level_of(call.routine) > 1 || call.routine == BlasRoutine::kRescale));
}

/// A call's arrays in one device's memory, and in the layouts that its routine needs.
class StagedCall {
 public:
  StagedCall(const Context& context, const BlasCall& call, Device memory)
      : context_(context), given_(call), memory_(memory), call_(call) {
    const bool updates = call.routine >= BlasRoutine::kGer;
    const bool level3 = level_of(call.routine) == 3;
    stage(call_.a, level3 || (level_of(call.routine) == 2 && !updates), true);
    stage(call_.c, updates, !overwrites(call));
    const Array* partner = call.routine == BlasRoutine::kSymm    ? &call_.c
                           : call.routine == BlasRoutine::kSyr2k ? &call_.a
                                                                 : nullptr;
    if (partner != nullptr && column_major(*partner) != column_major(call.b)) {
      replace(call_.b, column_major(*partner), true);
    } else {
      stage(call_.b, level3, true);
    }
  }

  const BlasCall& call() const { return call_; }

  /// Under "auto" the CPU may yet have to start again, so the arrays change only once all is here.
  void write_back() {
    if (context_.device == Device::kAuto && memory_ != Device::kCpu && !overwrites(call_)) {
      memory_ = Device::kCpu;
      each_staged_result([&](Array& own, const Array& given) {
        if (given.device == memory_) replace(own, column_major(own), true);
      });
    }
    each_staged_result([&](const Array& own, const Array& given) {
      move_entries(context_, own, given, written_part(call_));
    });
  }

 private:
  void stage(Array& array, bool matrix, bool read) {
    if (array.device != memory_ && span_of(array) > 0)
      replace(array, (!matrix && array.cols == 1) || column_major(array), read);
  }
  void replace(Array& array, bool by_columns, bool read) {
    const Array& own = held_.emplace_back(make_packed(context_, array, by_columns, memory_)).array;
    if (read) move_entries(context_, array, own);
    array = own;
  }
  template <class Visit>
  void each_staged_result(Visit visit) {
    if (writes_two(call_.routine) && call_.a.data != given_.a.data) visit(call_.a, given_.a);
    if (call_.c.data != given_.c.data) visit(call_.c, given_.c);
  }

  const Context& context_;
  const BlasCall& given_;
  Device memory_;
  BlasCall call_;
  std::vector<HeldArray> held_;
};

BlasResult run_on(const Context& context, const Placement& placement, const BlasCall& call) {
  if (call.routine == BlasRoutine::kCopy && call.a.device != call.c.device) {
    move_entries(context, call.a, call.c);
    return {0, "a transfer"};
  }
  BlasResult result;
  const auto run = [&](const BlasCall& piece) {
    StagedCall staged(context, piece, is_gpu(placement.device) ? placement.device : Device::kCpu);
    result = placement.backend->blas(context, staged.call());
    staged.write_back();
    return result.number;
  };
  // Under "auto" a failure must leave the arrays whole, so no call goes in pieces.
  const bool whole = !is_gpu(placement.device) || context.device == Device::kAuto;
  BlasLimits limits{std::numeric_limits<Index>::max()};
  for (const Array* array : {&call.a, &call.b, &call.c}) {
    if (whole || array->device == placement.device) continue;
    const Index most =
        required_gpu(placement.device).largest_array_bytes() / element_bytes(call.type());
    if (array->rows * array->cols > most / 2) limits.span = most / 2;
  }
  result.number = split_blas(call, limits, run);
  return result;
}

std::string routine_name(BlasRoutine routine, ElementType type) {
  std::string name = signature_of(routine).name;
  if (routine == BlasRoutine::kCscal) return name;
  const char* letter = type == ElementType::kFloat32   ? "s"
                       : type == ElementType::kFloat64 ? "d"
                                                       : "c";
  return routine == BlasRoutine::kIamax ? text("i", letter, "amax") : letter + name;
}

/// The arrays that a request out of place writes to, and what they start from.
class Targets {
 public:
  Targets(const Context& context, BlasRequest& request) {
    if (request.in_place || reduces(request.routine)) return;
    Array c = request.c.value_or(Array());
    for (const Array& array : {request.a, request.b, c}) {
      if (array.device != Device::kCpu) home_ = array.device;
    }
    const BlasCall call = folded(request);
    const bool scales = level_of(request.routine) == 3 || request.routine == BlasRoutine::kGemv ||
                        request.routine == BlasRoutine::kSymv;
    if (c.data == nullptr && scales) request.beta = 0;
    const bool fills = overwrites(folded(request));
    // A caller's own array keeps its other triangle if there is nothing to copy there.
    const bool bare =
        written_part(call) == Part::kAll || (c.data == nullptr && !request.out.empty());
    zeroed_ = request.out.empty() ? Part::kAll : written_part(call);
    if (writes_two(request.routine)) retarget(context, request, request.a, true);
    retarget(context, request, c, !(fills && bare));
    request.c = c;
  }

  void start(const Context& context) const {
    for (const auto& [from, to] : starts_) {
      if (from.data != nullptr) {
        move_entries(context, from, to);
      } else {
        (to.device == Device::kCpu ? cpu_backend() : required_gpu(to.device))
            .blas(context, {.routine = BlasRoutine::kRescale, .c = to, .part = zeroed_});
      }
    }
  }

  std::vector<DeviceArray> made;

 private:
  void retarget(const Context& context, const BlasRequest& request, Array& array,
                bool needs_start) {
    Array target;
    if (request.out.empty()) {
      target = Array::of(
          made.emplace_back(allocate_array(context, home_, array.type, {array.rows, array.cols})));
      if (target.cols == 1) target.col_stride = target.rows;
    } else {
      target = request.out[taken_++];
    }
    if (needs_start && span_of(target) > 0 && !same_entries(array, target))
      starts_.emplace_back(array, target);
    array = target;
  }

  Device home_ = Device::kCpu;
  Part zeroed_ = Part::kAll;
  std::size_t taken_ = 0;
  std::vector<std::pair<Array, Array>> starts_;
};

}  // namespace

BlasOutcome run_blas(const Context& context, const BlasRequest& given) {
  BlasRequest request = checked_request(given);
  Targets targets(context, request);
  const std::optional<BlasCall> call = simplified(request);
  const Work work = call ? blas_work("blas", *call) : Work{"blas"};
  Placement placement = place(context, work);
  targets.start(context);
  if (!call) return {request.routine == BlasRoutine::kIamax ? -1.0 : 0.0, std::move(targets.made)};

  BlasResult result;
  const auto detail = [&] {
    const Array& shown = span_of(call->a) > 0 ? call->a : call->c;
    return text(routine_name(request.routine, call->type()), " on ", shown.rows, " x ", shown.cols,
                ", ", result.kernel);
  };
  // WebGPU may fail between two launches, when an array that lies there cannot be had back.
  Context strict = context;
  if (placement.device == Device::kWebGpu && work.resident_written > 0)
    strict.device = placement.device;
  run_placed(strict, placement, work, detail, [&] { result = run_on(context, placement, *call); });
  const bool narrow =
      call->type() == ElementType::kFloat32 && request.routine != BlasRoutine::kIamax;
  return {narrow ? static_cast<float>(result.number) : result.number, std::move(targets.made)};
}

double time_blas(const Context& context, const BlasRequest& request, Index repeats) {
  const std::optional<BlasCall> call = simplified(checked_request(request));
  if (!call) return 0;
  const StagedCall staged(context, *call, context.device);
  return required_gpu(context.device).time_blas(context, staged.call(), repeats);
}

}  // namespace overtone
