#include "methods/shared/pls_step.h"

namespace overtone {
namespace {

struct Pls final : PlsStep {
  std::string algorithm = "auto";

  void learn(const Context& context, const Inputs& in) override {
    const Form form = algorithm == "nipals"        ? Form::kDeflation
                      : algorithm == "kernel"      ? Form::kGram
                      : algorithm == "wide_kernel" ? Form::kDual
                                                   : Form::kAuto;
    fit_model(context, in, in.y(), {.simpls = algorithm == "simpls", .form = form});
  }
};

}  // namespace

void declare_pls(Registry& registry) {
  Declaration<Pls> m(registry, "pls", "PLS", Kind::kRegressor);
  m.describe("Partial least squares regression. It centres, and scales only on request.",
             "Wold, Martens and Wold (1983); de Jong (1993); Rännar, Lindgren, Geladi and Wold "
             "(1994); Dayal and MacGregor (1997)");
  m.info.example = {{"n_components", 10}};
  PlsStep::declare_response(m, true);
  PlsStep::declare(m);
  m.parameter(
       "algorithm", &Pls::algorithm,
       "All give the same model but simpls, which differs for several responses. kernel works from "
       "X'X and wide_kernel from XX', each giving way to passes over X if it would lose accuracy "
       "or exhaust memory; nipals is the slow reference; auto takes the fastest.")
      .one_of({"auto", "nipals", "simpls", "kernel", "wide_kernel"});
  m.runs_on_device();
  m.takes_pending({"fit"});
}

}  // namespace overtone
