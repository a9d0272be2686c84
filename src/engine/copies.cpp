#include "engine/copies.h"

#include <algorithm>
#include <stdexcept>

#include "backend/cpu/random_kernels.h"
#include "core/parallel.h"

namespace overtone {

Copy::Copy(const Context& context, const DrawPlan& plan, Record& reports)
    : ops(context),
      generators_(cpu::table_for<cpu::RandomKernels>(context)),
      plan_(plan),
      reports_(reports) {}

void Copy::keep() {
  if (x.data() != out) ops.times(x, 1, out);
}

void Copy::use_stream(std::uint64_t stream) {
  random_ = Random(plan_.seed, plan_.items[row_], plan_.draw, stream);
}

double* Copy::scratch(Index count) {
  if (rooms_used_ == rooms_.size()) rooms_.emplace_back();
  Storage& room = rooms_[rooms_used_++];
  if (std::ssize(room) < count) room = Storage(count);
  return room.data();
}

void Copy::fetch_some() {
  if (fetched_ < size()) fetched_ = ops.expected().fetch_burst(fetched_);
}

double Copy::normal(double mean, double deviation) {
  fetch_some();
  return mean + deviation * random_.normal();
}

double Copy::uniform(Interval range) {
  fetch_some();
  return range.low + (range.high - range.low) * random_.uniform();
}

Index Copy::whole(WholeInterval range) {
  fetch_some();
  return range.low + random_.below(range.high - range.low + 1);
}

template <class Generator>
double* Copy::run(Generator generate, Index count) {
  const Index room = round_up(count, cpu::kRandomBlock);
  if (std::ssize(run_) < room) run_ = Storage(room);
  const std::uint64_t key = random_.word();
  generate(count, key, random_.word(), run_.data(), ops.expected());
  return run_.data();
}

double* Copy::uniforms(Index count, Interval range) {
  double* values = run(generators_.uniforms, count);
  ops.affine(Span(values, count), range.high - range.low, range.low, nullptr, {}, values);
  return values;
}

double* Copy::normals(Index count) { return run(generators_.normals, count); }

template <class Array>
auto* Copy::reported(const char* name, std::optional<Index> count) {
  if (row_ == 0) {
    Array array{{std::ssize(plan_.items)}};
    if (count) array.shape.push_back(*count);
    array.values.assign(plan_.items.size() * count.value_or(1), 0);
    reports_.set(name, std::move(array));
  }
  auto& array = std::get<Array>(reports_.values().at(reports_made_++).content());
  if (array.values.size() != plan_.items.size() * count.value_or(1)) {
    throw std::logic_error("spectra must report the same values");
  }
  return array.values.data() + row_ * count.value_or(1);
}

double Copy::report(const char* name, double value) {
  return *reported<RealArray>(name, std::nullopt) = value;
}

Index Copy::report_whole(const char* name, Index value) {
  return *reported<IntegerArray>(name, std::nullopt) = value;
}

double* Copy::report_row(const char* name, Index count) { return reported<RealArray>(name, count); }

Index* Copy::report_whole_row(const char* name, Index count) {
  return reported<IntegerArray>(name, count);
}

Record altered_copies(const Context& context, MatrixView x, const DrawPlan& plan, Index cost,
                      const Alteration& alter) {
  Record result;
  Matrix out = Matrix::unset(x.rows, x.cols);
  const auto make = [&](Index first, Index last) {
    Copy copy(context, plan, result);
    for (Index i = first; i < last; ++i) {
      const Index next = std::min(i + 1, x.rows - 1);
      copy.ops.expect({x[next], out[next]});
      copy.x = x.row(i);
      copy.out = out[i];
      copy.row_ = i;
      copy.fetched_ = 0;
      copy.random_ = plan.of_row(i);
      copy.reports_made_ = copy.rooms_used_ = 0;
      copy.fetch_some();
      copy.ops.check_row(x, i);
      alter(copy);
    }
  };
  // The first row makes the arrays of reported values, which the others then only fill.
  make(0, 1);
  parallel_ranges(context, x.rows - 1, row_grain(cost),
                  [&](Index first, Index last) { make(first + 1, last + 1); });
  result.set("parents", index_range(0, x.rows));
  result.set("X", std::move(out));
  return result;
}

}  // namespace overtone
