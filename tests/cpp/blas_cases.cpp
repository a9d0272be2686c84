#include "blas_cases.h"

#include <cmath>
#include <cstring>

#include "backends.h"

namespace overtone::testing {
namespace {

using Routine = BlasRoutine;

template <class T>
T one_of(Random& random, std::initializer_list<T> values) {
  return values.begin()[random.below(std::ssize(values))];
}

DeviceArray copied_to(Device device, const DeviceArray& array) {
  return to_device({.device = device}, array);
}

}  // namespace

Guarded::Guarded(Random& random, ElementType type, Index height, Index width, bool matrix)
    : rows(height), cols(width) {
  if (!matrix) {
    row_stride_ = one_of(random, {1, 1, 1, -1, 2, -3, 33});
  } else if (random.below(2) == 0) {
    col_stride_ = std::max<Index>(rows, 1) + one_of(random, {0, 0, 1, 7});
  } else {
    row_stride_ = std::max<Index>(cols, 1) + one_of(random, {0, 0, 1, 7});
  }
  first_ = one_of(random, {4, 4, 5}) + (row_stride_ < 0 ? rows * -row_stride_ : 0);
  const Index count = 40 + rows * std::abs(row_stride_) + cols * col_stride_;
  const std::vector<std::byte> ones(count * element_bytes(type), std::byte{0xff});
  original = copied_to(Device::kCpu, DeviceArray::borrow(ones.data(), type, {count}));
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) set(i, j, 2 * random.uniform() - 1);
  }
}

long double Guarded::at(const DeviceArray& memory, Index i, Index j) const {
  if (memory.type == ElementType::kFloat32)
    return static_cast<float*>(memory.data.get())[place(i, j)];
  return static_cast<double*>(memory.data.get())[place(i, j)];
}

long double Guarded::at(Index i, Index j) const { return at(original, i, j); }

void Guarded::set(Index i, Index j, long double value) {
  with_real(original.type, [&]<class T>(T) {
    static_cast<T*>(original.data.get())[place(i, j)] = static_cast<T>(value);
  });
}

blas::Array Guarded::within(const DeviceArray& memory) const {
  return {static_cast<std::byte*>(memory.data.get()) + first_ * element_bytes(memory.type),
          memory.type,
          memory.device,
          rows,
          cols,
          row_stride_,
          col_stride_};
}

void BlasCase::Exact::add(long double term) {
  value += term;
  size += std::abs(term);
}

BlasCase::BlasCase(Random& random, Routine routine, ElementType type, Index m, Index n, Index k)
    : type_(type), request_{routine} {
  const std::string name = signature_of(routine).name;
  const auto among = [&](std::string_view names) {
    return names.find(" " + name + " ") != names.npos;
  };
  const auto flag = [&](std::string_view names) { return among(names) ? random.below(2) : 0; };
  request_.uplo = blas::Uplo(flag(" symv syr syr2 trmv trsv gemmtr symm syrk syr2k trmm trsm "));
  request_.trans_a = blas::Trans(flag(" gemv trmv trsv gemm gemmtr syrk syr2k trmm trsm "));
  request_.trans_b = blas::Trans(flag(" gemm gemmtr "));
  request_.diag = blas::Diag(flag(" trmv trsv trmm trsm "));
  request_.side = blas::Side(flag(" symm trmm trsm "));
  if (!among(" trmv trsv ")) request_.alpha = one_of(random, {1.0, 0.75, -1.25, 0.75, 2.5, 0.0});
  if (among(" rot gemv symv gemm gemmtr symm syrk syr2k "))
    request_.beta = one_of(random, {0.0, 1.0, -0.625});
  if (is(Routine::kRotm))
    request_.param = {one_of(random, {-2.0, -1.0, 0.0, 1.0}), 0.5, -1.5, 0.25, 3};
  shape(random, m, n, k);
  spoil_what_is_unused();
}

void BlasCase::shape(Random& random, Index m, Index n, Index k) {
  const Routine routine = request_.routine;
  const auto& names = signature_of(routine).arrays;
  const auto make = [&](int array, Index rows, Index cols, blas::Trans op = blas::Trans::kNo) {
    if (op == blas::Trans::kYes) std::swap(rows, cols);
    if (!names.at(array).empty())
      arrays_.at(array) = {random, type_, rows, cols, names.at(array) < "a"};
  };
  const bool vector_result = routine < Routine::kGer;
  const bool square_result =
      !vector_result && !has_square_a(routine) && !is(Routine::kGer) && !is(Routine::kGemm);
  n = vector_result ? 1 : square_result ? m : n;
  if (has_square_a(routine)) k = request_.side == blas::Side::kLeft ? m : n;
  if (names[0] >= "a" || names[0].empty()) k = 1;
  depth_ = reduces(routine) ? m : k;
  make(0, has_square_a(routine) ? k : m, k, request_.trans_a);
  make(2, m, n);
  if (has_square_a(routine) || level_of(routine) == 1) {
    make(1, m, n);
  } else if (is(Routine::kGer) || is(Routine::kSyr2) || is(Routine::kSyr2k)) {
    make(1, n, k, request_.trans_a);
  } else {
    make(1, k, n, request_.trans_b);
  }
}

bool BlasCase::in_triangle(Index i, Index j) const {
  return request_.uplo == blas::Uplo::kLower ? j <= i : j >= i;
}

bool BlasCase::written(int array, Index i, Index j) const {
  if (array < 2) return array == 0 && writes_two(request_.routine);
  return request_.routine <= Routine::kGer || is(Routine::kGemm) ||
         has_square_a(request_.routine) || in_triangle(i, j);
}

void BlasCase::spoil_what_is_unused() {
  const bool product = level_of(request_.routine) > 1 || is(Routine::kAxpy);
  const bool scales_b = is(Routine::kTrmm) || is(Routine::kTrsm);
  const bool no_factors = product && request_.alpha == 0;
  const bool no_start =
      is(Routine::kCopy) || (product && (scales_b ? no_factors : request_.beta == 0));
  for (int array = 0; array < 3; ++array) {
    Guarded& own = arrays_.at(array);
    const bool square = array == 0 && has_square_a(request_.routine);
    for (Index i = 0; i < own.rows; ++i) {
      for (Index j = 0; j < own.cols; ++j) {
        // That keeps a solution from overflowing.
        if (square && solves())
          own.set(i, j, i == j ? own.at(i, j) + 2 : own.at(i, j) / std::sqrt(depth_));
        const bool implied = i == j && request_.diag == blas::Diag::kUnit;
        if (array == 2 ? no_start || !written(2, i, j)
                       : no_factors || (square && (implied || !in_triangle(i, j))))
          own.set(i, j, NAN);
      }
    }
  }
}

long double BlasCase::op_a(Index i, Index j) const {
  if (request_.trans_a == blas::Trans::kYes) std::swap(i, j);
  if (!has_square_a(request_.routine)) return arrays_[0].at(i, j);
  if (i == j && request_.diag == blas::Diag::kUnit) return 1;
  if (in_triangle(i, j)) return arrays_[0].at(i, j);
  return is(Routine::kSymv) || is(Routine::kSymm) ? arrays_[0].at(j, i) : 0;
}

long double BlasCase::op_b(Index i, Index j) const {
  const blas::Trans op = is(Routine::kSyr2k) ? request_.trans_a : request_.trans_b;
  return op == blas::Trans::kYes ? arrays_[1].at(j, i) : arrays_[1].at(i, j);
}

BlasCase::Exact BlasCase::product(const Memories& after, Index i, Index j) const {
  const auto other = [&](Index row, Index col) {
    if (solves()) return arrays_[2].at(after[2], row, col);
    return is(Routine::kTrmv) || is(Routine::kTrmm) ? arrays_[2].at(row, col) : op_b(row, col);
  };
  Exact sum;
  for (Index l = 0; l < depth_; ++l) {
    if (is(Routine::kSyr) || is(Routine::kSyrk)) {
      sum.add(op_a(i, l) * op_a(j, l));
    } else if (is(Routine::kGer) || is(Routine::kSyr2) || is(Routine::kSyr2k)) {
      sum.add(op_a(i, l) * op_b(j, l));
      if (!is(Routine::kGer)) sum.add(op_b(i, l) * op_a(j, l));
    } else {
      sum.add(request_.side == blas::Side::kLeft ? op_a(i, l) * other(l, j)
                                                 : other(i, l) * op_a(l, j));
    }
  }
  return sum;
}

BlasCase::Exact BlasCase::expected(const Memories& after, int array, Index i, Index j) const {
  const long double alpha = request_.alpha, beta = request_.beta, old = arrays_[2].at(i, j);
  Exact sum;
  if (level_of(request_.routine) > 1) {
    const bool replaced = is(Routine::kTrmv) || is(Routine::kTrmm) || solves();
    if (alpha != 0) sum = product(after, i, j);
    if (!solves()) sum = {alpha * sum.value, std::abs(alpha) * sum.size};
    if (solves() && alpha != 0) sum.add(-alpha * old);
    if (!replaced && beta != 0) sum.add(beta * old);
    return sum;
  }
  const auto [flag, h11, h21, h12, h22] = request_.param;
  std::array<long double, 4> h{0, 1, 1, 0};
  if (is(Routine::kAxpy)) h = {0, 0, alpha, 1};
  if (is(Routine::kScal)) h = {0, 0, 0, alpha};
  if (is(Routine::kRot)) h = {alpha, beta, -beta, alpha};
  if (is(Routine::kRotm) && flag == -2) h = {1, 0, 0, 1};
  if (is(Routine::kRotm) && flag == -1) h = {h11, h12, h21, h22};
  if (is(Routine::kRotm) && flag == 0) h = {1, h12, h21, 1};
  if (is(Routine::kRotm) && flag == 1) h = {h11, 1, -1, h22};
  if (h.at(array) != 0) sum.add(h.at(array) * arrays_[0].at(i, 0));
  if (h.at(array + 1) != 0) sum.add(h.at(array + 1) * old);
  return sum;
}

/// Higham's gamma for the number of roundings that a term meets, in any order of summation.
long double BlasCase::bound(long double size, long double roundoff) const {
  if (is(Routine::kCopy) || is(Routine::kSwap)) return 0;
  const Index roundings = (is(Routine::kSyr2) || is(Routine::kSyr2k) ? 2 : 1) * depth_ + 4;
  const long double share = roundings * roundoff;
  return size * share / (1 - share);
}

void BlasCase::check_number(double found, long double roundoff) const {
  Exact sum;
  Index largest = -1;
  for (Index i = 0; i < depth_; ++i) {
    const long double x = arrays_[0].at(i, 0);
    sum.add(is(Routine::kDot) ? x * op_b(i, 0) : is(Routine::kNrm2) ? x * x : std::abs(x));
    if (largest < 0 || std::abs(x) > std::abs(arrays_[0].at(largest, 0))) largest = i;
  }
  if (is(Routine::kNrm2)) sum.value = sum.size = std::sqrt(sum.value);
  if (is(Routine::kIamax)) sum = {static_cast<long double>(largest), 0};
  EXPECT_LE(std::abs(found - sum.value), bound(sum.size, roundoff));
}

void BlasCase::check_array(const Memories& after, int array, long double roundoff) const {
  const Guarded& own = arrays_.at(array);
  const Index size = element_bytes(type_);
  const auto* now = static_cast<const char*>(after.at(array).data.get());
  std::string wanted(static_cast<const char*>(own.original.data.get()), own.original.bytes());
  for (Index i = 0; i < own.rows; ++i) {
    for (Index j = 0; j < own.cols; ++j) {
      if (!written(array, i, j)) continue;
      const Exact exact = expected(after, array, i, j);
      const long double found = solves() && request_.alpha != 0 ? 0 : own.at(after.at(array), i, j);
      if (!(std::abs(found - exact.value) <= bound(exact.size, roundoff)))
        FAIL() << "entry " << i << ", " << j << " is " << found << ", not " << exact.value;
      std::memcpy(&wanted[own.place(i, j) * size], now + own.place(i, j) * size, size);
    }
  }
  EXPECT_EQ(std::memcmp(wanted.data(), now, wanted.size()), 0)
      << "array " << array << " was spoilt";
}

std::string BlasCase::check(const Context& context, const std::array<Device, 3>& memories,
                            BlasKernel kernel) const {
  BlasRequest request = request_;
  request.kernel = kernel;
  if (!reduces(request.routine)) request.c.emplace();
  const std::array slots{&request.a, &request.b, request.c ? &*request.c : nullptr};
  Memories held;
  for (int array = 0; array < 3; ++array) {
    if (arrays_.at(array).original.data == nullptr) continue;
    held.at(array) = copied_to(memories.at(array), arrays_.at(array).original);
    *slots.at(array) = arrays_.at(array).within(held.at(array));
  }
  const long double roundoff = type_ == ElementType::kFloat32 ? 0x1p-24L
                               : has_pairs(context.device)    ? 0x1p-45L
                                                              : 0x1p-53L;
  const double number = run_blas(context, request).number;
  if (reduces(request.routine)) check_number(number, roundoff);
  std::string bytes(reinterpret_cast<const char*>(&number), sizeof number);
  for (DeviceArray& own : held) {
    if (own.data != nullptr && own.device != Device::kCpu) own = to_host(context, own);
  }
  for (int array = 0; array < 3; ++array) {
    if (held.at(array).data == nullptr) continue;
    check_array(held, array, roundoff);
    bytes.append(static_cast<const char*>(held.at(array).data.get()), held.at(array).bytes());
  }
  return bytes;
}

}  // namespace overtone::testing
