#include "backend/webgpu/fit_tables.h"

#include "backend/pls_recursion.h"

namespace overtone::webgpu {
namespace {

template <class Record>
std::span<const int> as_ints(const std::vector<Record>& records) {
  return {reinterpret_cast<const int*>(records.data()),
          records.size() * sizeof(Record) / sizeof(int)};
}

int narrow(Index value) { return static_cast<int>(value); }

}  // namespace

FitTables::FitTables(const ResidentProblem& problem, Form form, bool tests, Index job_count)
    : problem_(problem), form_(form), tests_(tests), job_places_(job_count, -1) {}

int FitTables::add_whole(std::span<const int> values) {
  whole.insert(whole.end(), values.begin(), values.end());
  return narrow(std::ssize(whole) - std::ssize(values));
}

int FitTables::add_known(Span values) {
  known.insert(known.end(), values.begin(), values.end());
  return narrow(std::ssize(known) - std::ssize(values));
}

void FitTables::add(FitRef fit, const Variant& variant) {
  if (job_places_[fit.job] < 0) job_places_[fit.job] = add_job(variant);
  if (!split_places_.contains(fit.split)) split_places_[fit.split] = add_split(fit.split);
  fits.insert(fits.end(), {job_places_[fit.job], split_places_[fit.split]});
}

int FitTables::add_job(const Variant& variant) {
  std::pair view{-1, -1};
  int stages = -1;
  Index limit = std::min({problem_.host().components, variant.width(), variant.view_width()});
  if (variant.has_view()) {
    const bool banked = variant.bank != nullptr;
    const std::vector<Band>& bands = banked ? variant.bank->bands() : variant.view->bands();
    if (!view_places_.contains(bands.data()))
      view_places_[bands.data()] = {
          add_whole(as_ints(bands)),
          add_known(banked ? variant.bank->taps() : variant.view->taps())};
    view = view_places_[bands.data()];
    stages = add_whole(
        as_ints(banked ? variant.stages
                       : std::vector<ViewStage>{{0, 0, narrow(std::ssize(bands)), 0, 0, 0}}));
    if (banked) limit = std::min(limit, std::ssize(variant.stages));
  }
  return add_whole(std::array{
      narrow(variant.width()), narrow(variant.view_width()), narrow(limit),
      narrow(variant.first_response), add_whole(variant.columns),
      variant.scale.empty() ? -1 : add_known(variant.scale), static_cast<int>(variant.rule),
      variant.rule == Rule::kNone ? 0 : add_known({&variant.threshold, 1}), view.first, view.second,
      stages, variant.bank != nullptr ? narrow(sizeof(ViewStage) / sizeof(int)) : 0});
}

int FitTables::add_column_figures(Moments moments) {
  const double unit = problem_.x_unit();
  // What is centred on the host keeps all its digits. Only its spread meets the pairs' rounding.
  const double coarseness = gpu().wide == Precision::kPaired ? 0x1p14 : 0;
  Matrix figures(4 + moments.responses, moments.p);
  for (Index j = 0; j < moments.p; ++j) {
    const double squares = moments.squares()[j];
    const double magnitude = squares + moments.weight() * moments.mean()[j] * moments.mean()[j];
    const double factor =
        squares > kNoiseFloor * magnitude ? unit * std::sqrt(moments.freedom() / squares) : 0;
    figures[0][j] = moments.spread()[j] / unit / unit;
    figures[1][j] = magnitude / unit / unit + coarseness * figures[0][j];
    figures[2][j] = problem_.host().autoscale_x ? factor : 1;
    figures[3][j] = moments.offset()[j] / unit;
  }
  for (int r = 0; r < moments.responses; ++r) {
    for (Index j = 0; response_varies(moments, r) && j < moments.p; ++j)
      figures[4 + r][j] = moments.cross(r)[j] / unit / problem_.y_unit();
  }
  return add_known(Span(figures.data(), figures.size()));
}

int FitTables::add_split(Index split) {
  const PlsProblem& problem = problem_.host();
  const Moments moments = problem_.moments(split);
  const double unit = problem_.y_unit();
  Vector responses;
  for (int r = 0; r < moments.responses; ++r) {
    const double scale =
        problem.autoscale_y ? unit * std::sqrt(moments.freedom() / moments.y_squares()[r]) : 1;
    responses.insert(responses.end(), {(moments.y_mean()[r] - problem.y_origin[r]) / unit,
                                       response_varies(moments, r) ? scale : 0});
  }
  std::vector<int> rows, ends;
  for (Index part = 0; tests_ && part < problem.plan.part_count(split); ++part) {
    for (const Index row : problem.plan.part_rows(split, part)) rows.push_back(narrow(row));
    ends.push_back(narrow(std::ssize(rows)));
  }
  Matrix values(1 + moments.responses, std::ssize(rows));
  for (Index i = 0; i < values.cols(); ++i) {
    values[0][i] = problem.sample_weight.empty() ? 1 : problem.sample_weight[rows[i]];
    for (Index r = 0; r < moments.responses; ++r)
      values[1 + r][i] = (problem.y[rows[i]][r] - problem.y_origin[r]) / unit;
  }
  return add_whole(std::array{
      static_cast<int>(moments.rows() - 1), add_column_figures(moments), add_known(responses),
      narrow(std::ssize(rows)), add_whole(rows), add_known(Span(values.data(), values.size())),
      narrow(std::ssize(ends)), add_whole(ends),
      form_ == Form::kData ? add_known(problem.plan.train_weights(split, problem.sample_weight))
                           : -1});
}

}  // namespace overtone::webgpu
