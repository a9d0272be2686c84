#include "workflow/nonlinear_model.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/blas.h"
#include "core/muted.h"
#include "core/shapes.h"
#include "engine/local_pls.h"
#include "engine/matrix_vector.h"
#include "engine/projector.h"
#include "engine/rows.h"

namespace overtone {
namespace {

using Member = NonlinearModel::Member;

/// Bounds the work that a model file can ask for.
constexpr Index kMostNeighbours = 1000;

double local_sum(const Context& context, const Member& member, Span squares, Span references) {
  const Index most =
      std::ranges::max(member.locals, {}, &NonlinearModel::Local::neighbours).neighbours;
  const Indices near = nearest_first(squares, index_range(0, std::ssize(squares)), most);
  Matrix between = Matrix::unset(std::ssize(near), std::ssize(near));
  cpu::syrk(take_rows(member.prepared, near), -2, 0, between.data(), between.cols());
  Vector own;
  Vector known;
  for (Index i = 0; i < between.rows(); ++i) {
    for (Index j = 0; j < i; ++j) {
      between[j][i] = between[i][j] += member.squares[near[i]] + member.squares[near[j]];
    }
    between[i][i] = 0;
    own.push_back(squares[near[i]]);
    known.push_back(references[near[i]]);
  }
  double total = 0;
  for (const NonlinearModel::Local& local : member.locals) {
    const Index k = std::min(local.neighbours, between.rows());
    total += local.weight * local_pls(context, {between.data(), k, k, between.cols()},
                                      Span(own).first(k), Span(known).first(k), local.components)
                                .back();
  }
  return total;
}

double member_sum(const Context& context, const Member& member, Span seen, Span products,
                  Span references) {
  const VectorOps ops(context);
  Vector gap = copy_of(seen);
  ops.add(-1, member.centre, gap.data());
  const double own = ops.dot(gap, gap);
  Vector squares(products.size());
  for (std::size_t j = 0; j < squares.size(); ++j)
    squares[j] = std::max(own + member.squares[j] - 2 * products[j], 0.0);

  double total = member.locals.empty() ? 0 : local_sum(context, member, squares, references);
  for (const NonlinearModel::Kernel& kernel : member.kernels) {
    Vector values(kernel.coefficients.size());
    ops.shift_and_scale(Span(squares).first(values.size()), 0, -kernel.gamma, values.data());
    ops.exp(values, values.data());
    total += ops.dot(values, kernel.coefficients);
  }
  return total;
}

Member restore_member(const Record& stored, Index rows) {
  Member member;
  for (const Value& step : stored.at("steps").list()) member.steps.add(restore_step(step));
  for (const Value& entry : stored.at("kernels").list()) {
    const NonlinearModel::Kernel kernel{entry.record().at("gamma").as<double>(),
                                        entry.record().at("coefficients").as<Vector>()};
    require(
        kernel.gamma > 0 && !kernel.coefficients.empty() && std::ssize(kernel.coefficients) <= rows,
        "a kernel model does not fit the ", rows, " stored spectra");
    member.kernels.push_back(kernel);
  }
  for (const Value& entry : stored.at("locals").list()) {
    const NonlinearModel::Local local{entry.record().at("n_neighbors").as<Index>(),
                                      entry.record().at("n_components").as<Index>(),
                                      entry.record().at("weight").as<double>()};
    require(local.neighbours <= kMostNeighbours && local.components >= 0 &&
                local.components < local.neighbours,
            "a local model has ", local.components, " components on ", local.neighbours,
            " neighbours");
    member.locals.push_back(local);
  }
  require(!member.kernels.empty() || !member.locals.empty(), "a non-linear member is empty");
  return member;
}

}  // namespace

void NonlinearModel::prepare() {
  const Context context;
  const VectorOps ops(context);
  for (Member& member : members) {
    Index rows = member.locals.empty() ? 0 : spectra.rows();
    for (const Kernel& kernel : member.kernels)
      rows = std::max(rows, std::ssize(kernel.coefficients));
    const Matrix seen = member.steps.transform(context, spectra.view().row_range(0, rows));
    member.centre = column_means(seen);
    member.prepared = centred(context, seen, member.centre);
    member.squares.resize(rows);
    for (Index i = 0; i < rows; ++i)
      member.squares[i] = ops.dot(member.prepared.row(i), member.prepared.row(i));
  }
}

Vector NonlinearModel::predict(const Context& context, MatrixView queries, Vector linear) const {
  if (members.empty()) return linear;
  for (double& value : linear) value = linear_share * value + intercept;
  const Muted muted(context);
  Vector own(linear.size());
  for (const Member& member : members) {
    member.steps.transform_blocks(muted.context(), queries, [&](Index top, MatrixView seen) {
      for_scores(muted.context(), seen, member.centre, member.prepared,
                 [&](Index first, MatrixView products) {
                   context.checkpoint();
                   for (Index i = 0; i < products.rows; ++i) {
                     own[top + first + i] = member_sum(context, member, seen.row(first + i),
                                                       products.row(i), references);
                   }
                 });
    });
    VectorOps(context).add(1, own, linear.data());
  }
  for (std::size_t i = 0; i < linear.size(); ++i)
    require(std::isfinite(linear[i]), "sample ", i, " is too far from the calibration to predict");
  return linear;
}

Value NonlinearModel::store() const {
  if (members.empty()) return {};
  List stored;
  for (const Member& member : members) {
    List steps;
    List kernels;
    List locals;
    for (const auto& step : member.steps.steps()) steps.push_back(step->store());
    for (const Kernel& kernel : member.kernels)
      kernels.emplace_back(Record{{"gamma", kernel.gamma}, {"coefficients", kernel.coefficients}});
    for (const Local& local : member.locals) {
      locals.emplace_back(Record{{"n_neighbors", local.neighbours},
                                 {"n_components", local.components},
                                 {"weight", local.weight}});
    }
    stored.emplace_back(Record{{"steps", steps}, {"kernels", kernels}, {"locals", locals}});
  }
  return Record{{"linear_share", linear_share},
                {"intercept", intercept},
                {"spectra", spectra},
                {"references", references},
                {"members", stored}};
}

NonlinearModel NonlinearModel::restore(const Value& stored, Index channels) {
  NonlinearModel model;
  if (stored.is_none()) return model;
  const Record& record = stored.record();
  ShapeChecker shapes;
  shapes.check("n_features", {"features"}, {channels});
  shapes.read(record, "linear_share", {}, model.linear_share);
  shapes.read(record, "intercept", {}, model.intercept);
  shapes.read(record, "spectra", {"samples", "features"}, model.spectra);
  shapes.read(record, "references", {"samples"}, model.references);
  require(!model.spectra.empty(), "the non-linear models have no spectra");
  for (const Value& member : record.at("members").list())
    model.members.push_back(restore_member(member.record(), model.spectra.rows()));
  model.prepare();
  return model;
}

}  // namespace overtone
