#include "engine/blas_checks.h"

#include <algorithm>
#include <limits>

#include "core/real.h"
#include "overtone/error.h"

namespace overtone {
namespace {

using blas::Array;

/// In the order of BlasRoutine.
constexpr BlasSignature kSignatures[] = {
    {"asum", {"x"}},           {"dot", {"x", "y"}},       {"nrm2", {"x"}},
    {"iamax", {"x"}},          {"copy", {"x", "", "y"}},  {"", {}},
    {"axpy", {"x", "", "y"}},  {"scal", {"", "", "x"}},   {"cscal", {"", "", "x"}},
    {"swap", {"x", "", "y"}},  {"rot", {"x", "", "y"}},   {"rotm", {"x", "", "y"}},
    {"gemv", {"A", "x", "y"}}, {"symv", {"A", "x", "y"}}, {"trmv", {"A", "", "x"}},
    {"trsv", {"A", "", "x"}},  {"ger", {"x", "y", "A"}},  {"syr", {"x", "", "A"}},
    {"syr2", {"x", "y", "A"}}, {"gemm", {"A", "B", "C"}}, {"gemmtr", {"A", "B", "C"}},
    {"symm", {"A", "B", "C"}}, {"trmm", {"A", "", "B"}},  {"trsm", {"A", "", "B"}},
    {"syrk", {"A", "", "C"}},  {"syr2k", {"A", "B", "C"}}};

/// OpenBLAS and the GPU's kernels count a matrix's rows and columns in ints.
constexpr Index kLongestSide = std::numeric_limits<int>::max() - 1024;

using Sides = std::pair<Index, Index>;

Sides sides_of(const Array& a, blas::Trans trans = blas::Trans::kNo) {
  return trans == blas::Trans::kYes ? Sides{a.cols, a.rows} : Sides{a.rows, a.cols};
}

/// A stride that is never taken becomes one that tells the layout.
void settle_strides(Array& a) {
  if (a.rows == 0 || a.cols == 0) a.row_stride = a.col_stride = 1;
  if (a.rows == 1) a.row_stride = a.col_stride == 1 || a.cols == 1 ? a.cols : 1;
  if (a.cols == 1) a.col_stride = a.row_stride == 1 ? a.rows : 1;
}

void check_leading_dimension(std::string_view name, const Array& a) {
  require(a.row_stride == 1 || a.col_stride == 1, name,
          " needs a stride of one element along its rows or its columns; got ", a.row_stride,
          " and ", a.col_stride);
  const Index line = column_major(a) ? a.rows : a.cols;
  require(leading_dimension(a) >= line, name, " needs a leading dimension of at least ", line,
          "; got ", leading_dimension(a));
  require(std::max({a.rows, a.cols, leading_dimension(a)}) <= kLongestSide, name,
          " may have sides and a leading dimension of at most ", kLongestSide);
}

class RequestChecker {
 public:
  explicit RequestChecker(const BlasRequest& request)
      : request_(request), names_(signature_of(request.routine).arrays) {}

  BlasRequest run() {
    if (!names_[0].empty()) admit(names_[0], is_matrix(0), request_.a);
    if (!names_[1].empty()) admit(names_[1], is_matrix(1), request_.b);
    if (request_.c) admit(names_[2], is_matrix(2), *request_.c);
    const Sides result = result_sides();
    if (reduces(request_.routine)) request_.c = Array();
    if (reduces(request_.routine)) return request_;

    const Array c = request_.c.value_or(packed_like(
        {nullptr, *type_, Device::kCpu, result.first, result.second}, true, nullptr, Device::kCpu));
    expect(names_[2], c, result);
    request_.c = c;
    for (Array& out : request_.out) {
      admit("out", is_matrix(2), out);
      expect("out", out, result);
    }
    check_targets(c);
    return request_;
  }

 private:
  bool is(BlasRoutine routine) const { return request_.routine == routine; }
  bool is_matrix(int place) const { return names_.at(place) < "a"; }

  void check_type(std::string_view name, ElementType type) {
    const bool complex = type == ElementType::kComplex64;
    const bool real = type == ElementType::kFloat32 || type == ElementType::kFloat64;
    require(is(BlasRoutine::kCscal) ? complex : real || (complex && is(BlasRoutine::kCopy)), name,
            " must hold ", is(BlasRoutine::kCscal) ? "complex64" : "float32 or float64", "; got ",
            element_name(type));
    if (!type_) std::tie(type_, first_name_) = std::pair(type, name);
    require(type_ == type, name, " holds ", element_name(type), ", but ", first_name_, " holds ",
            element_name(type_.value_or(type)));
  }

  void admit(std::string_view name, bool matrix, Array& a) {
    check_type(name, a.type);
    require(a.device == Device::kCpu || is_gpu(a.device), name,
            " must lie on 'cpu', 'cuda' or 'webgpu'");
    require(a.rows >= 0 && a.cols >= 0, name, " has a negative size");
    require(matrix || a.cols == 1 || is(BlasRoutine::kCopy), name, " must be a vector; got ",
            a.rows, " x ", a.cols);
    settle_strides(a);
    if (a.rows == 0 || a.cols == 0) return;
    require(a.data != nullptr, name, " has no data");
    require(reinterpret_cast<std::uintptr_t>(a.data) % element_bytes(a.type) == 0, name,
            " must be aligned to its elements");
    require(a.row_stride != 0 && a.col_stride != 0, name, " has a stride of zero");
    require(
        real(a.rows) * std::abs(real(a.row_stride)) + real(a.cols) * std::abs(real(a.col_stride)) <
            0x1p56,
        name, " reaches beyond any memory");
    if (matrix) check_leading_dimension(name, a);
  }

  void expect(std::string_view name, const Array& a, Sides sides) const {
    if (sides_of(a) == sides) return;
    if (name >= "a" && a.cols == 1 && sides.second == 1)
      refuse(name, " must have ", sides.first, " elements; got ", a.rows);
    refuse(name, " must be ", sides.first, " x ", sides.second, "; got ", a.rows, " x ", a.cols);
  }

  /// Checks a and b.
  Sides result_sides() const {
    const Array &a = request_.a, &b = request_.b;
    const auto [m, k] = sides_of(a, request_.trans_a);
    if (names_[0].empty()) return sides_of(request_.c.value_or(Array()));
    if (has_square_a(request_.routine)) {
      require(m == k, "A must be square; got ", a.rows, " x ", a.cols);
      const Array other = names_[1].empty() ? request_.c.value_or(Array()) : b;
      const Sides sides =
          request_.side == blas::Side::kLeft ? Sides{m, other.cols} : Sides{other.rows, m};
      if (!names_[1].empty()) expect(names_[1], b, sides);
      return sides;
    }
    if (is(BlasRoutine::kGemv) || is(BlasRoutine::kGemm) || is(BlasRoutine::kGemmtr)) {
      const Index n = is(BlasRoutine::kGemmtr) ? m : sides_of(b, request_.trans_b).second;
      expect(names_[1], b, request_.trans_b == blas::Trans::kYes ? Sides{n, k} : Sides{k, n});
      return {m, n};
    }
    if (is(BlasRoutine::kGer)) return {m, b.rows};
    if (!names_[1].empty()) expect(names_[1], b, sides_of(a));
    return level_of(request_.routine) == 1 ? sides_of(a) : Sides{m, m};
  }

  /// A target may be the very array that it replaces. It shares nothing with any other.
  void check_targets(const Array& c) const {
    const bool two = writes_two(request_.routine);
    const std::array<const Array*, 3> arrays{&request_.a, &request_.b, &c};
    const std::vector<Array>& out = request_.out;
    require(out.empty() || std::ssize(out) == (two ? 2 : 1), "out must be ",
            two ? "a pair of arrays" : "one array");
    require(out.size() < 2 || !overlap(out[0], out[1]), "the two arrays of out overlap");
    for (int own = two ? 0 : 2; own <= 2 && (request_.in_place || !out.empty()); own += 2) {
      const Array& target = request_.in_place ? *arrays.at(own)
                            : own == 0        ? out.front()
                                              : out.back();
      const std::string_view name = request_.in_place ? names_.at(own) : "out";
      require(target.writable, name, " is read-only");
      const auto [near, far] = std::minmax({std::pair(std::abs(target.row_stride), target.rows),
                                            std::pair(std::abs(target.col_stride), target.cols)});
      require(std::min(target.rows, target.cols) <= 1 || far.first > near.first * (near.second - 1),
              name, " overlaps itself");
      for (int other = 0; other < 3; ++other) {
        const Array& read = *arrays.at(other);
        require(((other == own || is(BlasRoutine::kCopy)) && same_entries(target, read)) ||
                    !overlap(target, read),
                name, " overlaps ", names_.at(other));
      }
    }
  }

  BlasRequest request_;
  std::array<std::string_view, 3> names_;
  std::optional<ElementType> type_;
  std::string_view first_name_;
};

}  // namespace

const BlasSignature& signature_of(BlasRoutine routine) {
  return kSignatures[static_cast<int>(routine)];
}

BlasRoutine blas_routine(std::string_view name) {
  const auto* found = std::ranges::find(kSignatures, name, &BlasSignature::name);
  require(found != std::end(kSignatures) && !name.empty(), "there is no routine '", name, "'");
  return static_cast<BlasRoutine>(found - kSignatures);
}

BlasRequest checked_request(const BlasRequest& request) {
  try {
    const double flag = request.param[0];
    require(flag == -2 || flag == -1 || flag == 0 || flag == 1,
            "param must begin with a flag of -2, -1, 0 or 1; got ", flag);
    return RequestChecker(request).run();
  } catch (const InvalidInput& error) {
    refuse(signature_of(request.routine).name, ": ", error.what());
  }
}

}  // namespace overtone
