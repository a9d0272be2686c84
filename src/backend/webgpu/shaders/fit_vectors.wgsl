// Vectors in one fit's memory. Each entry belongs to one lane, so only sums need a barrier.

var<private> fit: i32;
var<private> me: i32;

fn at(place: i32) -> Real { return memory(fit, place); }
fn put(place: i32, value: Real) { set_memory(fit, place, value); }
fn given(place: i32) -> Real { return known(place, 0); }

fn inner(n: i32, x: i32, y: i32) -> Real {
  var sum = zero();
  for (var j = me; j < n; j += $Team) { sum = madd(at(x + j), at(y + j), sum); }
  return total(me, sum);
}

fn weighted_squares(n: i32, x: i32, weights: i32) -> Real {
  var sum = zero();
  for (var j = me; j < n; j += $Team) { sum = madd(mul(at(weights + j), at(x + j)), at(x + j), sum); }
  return total(me, sum);
}

fn largest(n: i32, x: i32) -> Real {
  var own = zero();
  for (var j = me; j < n; j += $Team) { own = either(own, size_of(at(x + j)), true); }
  return gathered(me, own, true);
}

// y += a x
fn add_to(n: i32, a: Real, x: i32, y: i32) {
  for (var j = me; j < n; j += $Team) { put(y + j, madd(a, at(x + j), at(y + j))); }
}

// y = a x
fn assign(n: i32, a: Real, x: i32, y: i32) {
  for (var j = me; j < n; j += $Team) { put(y + j, mul(a, at(x + j))); }
}

// x -= (a_k . x) b_k, for each k.
fn project_out(n: i32, count: i32, a: i32, b: i32, stride: i32, x: i32) {
  for (var k = 0; k < count; k++) { add_to(n, -inner(n, a + k * stride, x), b + k * stride, x); }
}

// To unit length, unless it is zero.
fn normalise(n: i32, x: i32) -> bool {
  let squares = inner(n, x, x);
  assign(n, select(zero(), div(one(), root(squares)), positive(squares)), x, x);
  return positive(squares);
}
