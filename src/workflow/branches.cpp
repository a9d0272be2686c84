#include "workflow/branches.h"

#include <algorithm>

#include "core/checks.h"
#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {
namespace {

void check_width(const Branch& branch, Index width) {
  require(branch.coefficients.cols() == width, "a branch has ", branch.coefficients.cols(),
          " coefficients for ", width, " channels");
}

/// Where a branch's coefficients lie: on the model's axis, or else among its channels, counted from
/// zero. Empty if its steps give something other than channels.
Vector branch_axis(const Branch& branch, Span axis, Index channels) {
  return branch.steps.output_axis(axis_or_places(axis, channels));
}

Matrix stored_coefficients(const Value& stored, Index responses) {
  if (responses > 1) return stored.as<Matrix>();
  const auto values = stored.as<Vector>();
  Matrix row(1, std::ssize(values));
  std::ranges::copy(values, row.data());
  return row;
}

}  // namespace

void Branches::add(const Preparation& preparation, double weight, const LinearModel& model,
                   Index response) {
  const Pipeline& start = preparation.start();
  const Index width = std::ssize(model.coefficients);
  auto branch = std::ranges::find(list, start.line(), &Branch::line);
  if (branch == list.end()) {
    branch = list.insert(branch, {Pipeline(), Matrix(std::ssize(intercepts), width), start.line()});
    for (const auto& step : start.steps()) {
      if (!acts_on_training_only(*step)) branch->steps.add(restore_step(step->store()));
    }
  }
  for (Index j = 0; j < width; ++j)
    branch->coefficients[response][j] += weight * model.coefficients[j];
  intercepts[response] += weight * model.intercept;
}

Matrix Branches::predict(const Context& context, MatrixView spectra, Index channels) const {
  require(spectra.cols == channels, "the spectra have ", spectra.cols,
          " channels, but the model has ", channels);
  check_finite(context, spectra, "X");
  const VectorOps ops(context);
  Matrix values = Matrix::unset(spectra.rows, std::ssize(intercepts));
  for (Index i = 0; i < spectra.rows; ++i) std::ranges::copy(intercepts, values[i]);
  Matrix own = Matrix::unset(values.rows(), values.cols());
  for (const Branch& branch : list) {
    branch.steps.transform_blocks(context, spectra, [&](Index first, MatrixView seen) {
      check_width(branch, seen.cols);
      for (Index i = 0; i < seen.rows; ++i) {
        for (Index r = 0; r < values.cols(); ++r)
          own[first + i][r] = ops.dot(seen.row(i), branch.coefficients.row(r));
      }
    });
    ops.add(1, Span(own.data(), own.size()), values.data());
  }
  return values;
}

std::optional<LinearForm> Branches::linear_form(Index channels) const {
  if (intercepts.size() != 1) return {};
  LinearForm form{intercepts[0], Vector(channels), Vector(channels)};
  for (const Branch& branch : list) {
    const std::string line = branch.steps.line();
    if ((!line.empty() && line != "snv") || branch.coefficients.cols() != channels) return {};
    VectorOps({}).add(1, branch.coefficients.row(0),
                      (line.empty() ? form.raw : form.scaled).data());
  }
  return form;
}

List Branches::store(Span axis, Index channels) const {
  List out;
  for (const Branch& branch : list) {
    List steps;
    for (const auto& step : branch.steps.steps()) steps.push_back(step->store());
    const Matrix& all = branch.coefficients;
    out.emplace_back(Record{
        {"steps", steps},
        {"coefficients", all.rows() > 1 ? Value(all) : Value(Vector(all[0], all[0] + all.cols()))},
        {"line", branch.line},
        {"axis", branch_axis(branch, axis, channels)}});
  }
  return out;
}

Branches Branches::restore(const List& stored, Vector intercepts, Span axis, Index channels) {
  Branches out{.intercepts = std::move(intercepts)};
  const Index responses = std::ssize(out.intercepts);
  for (const Value& entry : stored) {
    const Record& record = entry.record();
    Branch branch{.coefficients = stored_coefficients(record.at("coefficients"), responses)};
    require(branch.coefficients.rows() == responses, "a branch has coefficients for ",
            branch.coefficients.rows(), " responses, not ", responses);
    for (const Value& step : record.at("steps").list()) branch.steps.add(restore_step(step));
    // A calibration of version 1 has no lines.
    const Value* line = record.find("line");
    branch.line = line != nullptr ? line->as<std::string>() : branch.steps.line();
    const Vector places = branch_axis(branch, axis, channels);
    if (!places.empty()) check_width(branch, std::ssize(places));
    out.list.push_back(std::move(branch));
  }
  return out;
}

}  // namespace overtone
