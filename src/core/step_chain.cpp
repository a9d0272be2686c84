#include "core/step_chain.h"

#include <atomic>

#include "core/parallel.h"

namespace overtone {
namespace {

/// Notes a warning without passing it on.
class Listener final : public Observer {
 public:
  explicit Listener(Observer* outer) : outer_(outer) {}
  bool cancelled() override { return outer_ != nullptr && outer_->cancelled(); }
  void warning(const std::string& /*message*/) override { heard = true; }
  std::atomic<bool> heard = false;

 private:
  Observer* outer_;
};

}  // namespace

Matrix transform_by(const Context& context, StepChain steps, MatrixView spectra) {
  std::optional<Matrix> current;
  for (const Step* step : steps) {
    const Inputs inputs(current ? current->view() : spectra);
    current = step->apply("transform", context, inputs).take_matrix();
  }
  return current ? std::move(*current) : Matrix(spectra);
}

void transform_blocks_by(const Context& context, StepChain steps, MatrixView spectra,
                         const std::function<void(Index, MatrixView)>& take) {
  // Some steps work on up to 16 rows side by side.
  const Index grain = round_up(ceil_div(row_grain(spectra.cols), 8), 16);
  Listener listener(context.observer);
  Context own = context;
  own.observer = &listener;
  std::atomic<bool> refused = false;
  parallel_ranges(context, spectra.rows, grain, [&](Index first, Index last) {
    const MatrixView block = spectra.row_range(first, last - first);
    if (steps.empty()) return take(first, block);
    Matrix result;
    try {
      if (!refused) result = transform_by(own, steps, block);
    } catch (const InvalidInput&) {
      refused = true;
    }
    if (!refused) take(first, result);
  });
  // A message from a block would number and count that block's rows alone.
  if (refused || listener.heard) take(0, transform_by(context, steps, spectra));
}

}  // namespace overtone
