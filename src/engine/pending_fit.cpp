#include "engine/pending_fit.h"

#include "core/mirrors.h"
#include "core/pipeline_fit.h"

namespace overtone {
namespace {

void fit_step(const Context& context, Step& step, const Inputs& inputs, const PendingSpectra& x) {
  if (!step.info().learns && step.info().minimum_samples == 1) {
    const Matrix zeros(1, x.shape().cols);
    return step.fit(context, first_row(inputs).set("X", zeros));
  }
  const Inputs offered = x.offered_to(context, step, "fit", inputs);
  // What a selector sends to a GPU is still there for the model.
  const Unchanging held(context, offered.pending == nullptr ? offered.X() : MatrixView());
  step.fit(context, offered);
  x.spectra().keep_twin();
}

OwnedInputs with_spectra(const OwnedInputs& training, MatrixView x) {
  return OwnedInputs::borrowing_spectra(training.view().set("X", x));
}

}  // namespace

OwnedInputs fit_pending(const Context& context, Pipeline& pipeline, const Inputs& inputs,
                        PendingSpectra& x, Origins& origins) {
  OwnedInputs training = OwnedInputs::borrowing_spectra(Inputs(inputs).set("X", x.shape()));
  Index done = 0;
  for (; done < pipeline.size() && !changes_rows(pipeline, done, training.view()); ++done) {
    Step& step = *pipeline.steps()[done];
    fit_transformer(context, pipeline, done, training,
                    [&](const Inputs& own) { fit_step(context, step, own, x); });
    x.add(context, step);
    training = with_spectra(training, x.shape());
  }
  if (done == pipeline.size()) return training;

  // Messages about the new rows need their origins, so the other steps cannot wait.
  training =
      fit_steps_from(context, pipeline, done, with_spectra(training, x.on_host(context)), origins);
  x = PendingSpectra(std::make_shared<HeldSpectra>(training.take("X")));
  return with_spectra(training, x.shape());
}

}  // namespace overtone
