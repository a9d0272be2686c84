#include <algorithm>

#include "core/real.h"
#include "core/statistics.h"
#include "methods/shared/distance_step.h"

namespace overtone {
namespace {

struct Monitoring final : DistanceStep {
  double t2_limit = 0;
  double q_limit = 0;
  double t2_training_limit = 0;

  void learn(const Context& context, const Inputs& in) override {
    const Distances known = learn_space(context, in);
    t2_limit = limit_of(context, in, known, &Distances::t2);
    q_limit = limit_of(context, in, known, &Distances::q);
    const double n = real(in.X().rows);
    const double a = real(components());
    const double share = a == 0      ? 0
                         : a < n - 1 ? beta_quantile(confidence(), a / 2, (n - a - 1) / 2)
                                     : 1;
    t2_training_limit = (n - 1) * (n - 1) / n * share;
  }

  Vector t2(const Context& context, const Inputs& in) const { return space().t2(context, in.X()); }
  Vector q(const Context& context, const Inputs& in) const {
    return space().distances(context, in.X()).q;
  }
  Matrix t2_contributions(const Context& context, const Inputs& in) const {
    return space().t2_contributions(context, in.X());
  }
  Matrix q_contributions(const Context& context, const Inputs& in) const {
    return space().q_contributions(context, in.X());
  }

  Vector statistic(const Context& context, const Inputs& in) const {
    const auto ratio = [](double value, double limit) {
      return value > 0 ? std::min(value / limit, 1e300) : 0;
    };
    const Distances own = space().distances(context, in.X());
    Vector out;
    for (std::size_t i = 0; i < own.q.size(); ++i)
      out.push_back(std::max(ratio(own.t2[i], t2_limit), ratio(own.q[i], q_limit)));
    return out;
  }
  Indices mask(const Context& context, const Inputs& in) const {
    return within_limit(statistic(context, in), 1);
  }
  IntegerArray alarms(const Context& context, const Inputs& in) const {
    const Distances own = space().distances(context, in.X());
    IntegerArray out{{in.X().rows, 2}};
    for (std::size_t i = 0; i < own.q.size(); ++i)
      out.values.insert(out.values.end(),
                        {own.t2[i] > t2_limit ? 1 : 0, own.q[i] > q_limit ? 1 : 0});
    return out;
  }
};

}  // namespace

void declare_monitoring(Registry& registry) {
  Declaration<Monitoring> m(registry, "pls_monitoring", "Monitoring", Kind::kDiagnostic);
  m.describe(
      "Process monitoring by control charts of T2 and Q. The confidence holds for each chart, so "
      "one "
      "or the other raises up to twice as many false alarms.",
      "Kresta, MacGregor and Marlin (1991); Nomikos and MacGregor (1995)");
  DistanceStep::declare(m);
  m.state("t2_limit", &Monitoring::t2_limit, {}, "The limit on T2 for new samples.");
  m.state("q_limit", &Monitoring::q_limit, {}, "The limit on Q for new samples.");
  m.state("t2_training_limit", &Monitoring::t2_training_limit, {},
          "The limit on T2 for the training samples themselves, from the beta law.");
  m.operation("hotelling_t2", &Monitoring::t2, {"samples"}, "The first chart.");
  m.operation("q_residuals", &Monitoring::q, {"samples"}, "The second chart.");
  m.operation("alarms", &Monitoring::alarms, {"samples", "charts"},
              "Whether T2, and Q, is over its limit.");
  m.operation("statistic", &Monitoring::statistic, {"samples"},
              "The larger of the two over its limit.");
  m.operation("mask", &Monitoring::mask, {"samples"}, "Whether each sample raises no alarm.");
  m.operation("t2_contributions", &Monitoring::t2_contributions, {"samples", "features"},
              "Each channel's share of T2.");
  m.operation("q_contributions", &Monitoring::q_contributions, {"samples", "features"},
              "Each channel's share of Q.");
}

}  // namespace overtone
