#pragma once

#include <functional>

#include "engine/centred_data.h"

namespace overtone {

/// One PLS fit whose weight vectors the caller chooses, a component at a time.
///
/// E stands for X less the components so far. It is never formed: a weight vector w becomes the
/// rotation r with X r = E w, so a component costs one pass over X. Everything is in the scaled
/// units of the data until `fit`.
class PlsLoop {
 public:
  /// The context and the data must outlive it. `ridge` is added to the diagonal of X'X.
  PlsLoop(const Context& context, const CentredData& data, double ridge = 0);
  /// For responses that are known only by their Y'X.
  PlsLoop(const Context& context, const CentredData& data, Matrix cross, double ridge = 0);

  const CentredData& data() const { return *data_; }
  Index width() const { return cross_.cols(); }
  Index components() const { return std::ssize(found_); }
  /// Y'E: responses x channels.
  const Matrix& cross() const { return cross_; }
  /// What plain PLS would take next.
  Vector pls_weights() const;

  /// The r with X r = E w.
  Vector rotation_of(Vector w) const;
  /// E itself.
  Matrix rest() const;
  /// E w, for a w that is zero outside the columns from `first` on that it covers.
  Vector scores(Span w, Index first = 0) const;
  /// E't
  Vector back(Span t) const;
  /// E'E w. It leaves E w in `image`.
  Vector gram_times(Span w, Vector& image) const;
  /// Of each column of E; zero for one of which only rounding error is left.
  const Vector& squares();

  /// False, with nothing added, if w is zero or the rank is reached.
  bool add(Vector w);
  /// Adds an eigenvector of X'X without a pass over X. It has no scores, so only more of these and
  /// `fit` may follow.
  void add_axis(const Vector& axis, double squares);
  /// Adds what `rule` returns until there are `count` components, or `add` refuses.
  void run(Index count, const std::function<Vector()>& rule);

  struct Component {
    Vector weights;
    Vector rotation;
    Vector loading;
    Vector y_loading;
    Vector scores;
    double squares = 0;
  };
  const Component& operator[](Index a) const { return found_[a]; }
  PlsFit fit() const;

 private:
  void measure_squares();

  const Context* context_;
  const CentredData* data_;
  double ridge_;
  Matrix cross_;
  std::vector<Component> found_;
  /// E's sums of squares after `counted_` components, and as they were when last measured.
  Vector squares_;
  Vector measured_;
  Index counted_ = 0;
};

}  // namespace overtone
