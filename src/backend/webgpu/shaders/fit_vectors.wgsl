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

var<workgroup> of_four: array<Real, 4 * $Team>;
var<workgroup> of_quarter: array<Real, 16>;

// x -= (a_k . x) b_k, for each k. Four at a time share their waits.
fn project_out(n: i32, count: i32, a: i32, b: i32, stride: i32, x: i32) {
  for (var first = 0; first < count; first += 4) {
#each k 4
    var sum$k = zero();
    let row$k = min(first + $k, count - 1) * stride;
#end
    for (var j = me; j < n; j += $Team) {
      let own = at(x + j);
#each k 4
      sum$k = madd(at(a + row$k + j), own, sum$k);
#end
    }
#each k 4
    of_four[4 * me + $k] = sum$k;
#end
    workgroupBarrier();
    if me < 16 {
      var part = zero();
#each k $Eighth
      part = add(part, add(of_four[me + 32 * $k], of_four[me + 32 * $k + 16]));
#end
      of_quarter[me] = part;
    }
    workgroupBarrier();
#each k 4
    sum$k = add(add(of_quarter[$k], of_quarter[4 + $k]), add(of_quarter[8 + $k], of_quarter[12 + $k]));
    sum$k = select(zero(), -sum$k, first + $k < count);
#end
    for (var j = me; j < n; j += $Team) {
      var own = at(x + j);
#each k 4
      own = madd(sum$k, at(b + row$k + j), own);
#end
      put(x + j, own);
    }
  }
}

// To unit length, unless it is zero.
fn normalise(n: i32, x: i32) -> bool {
  let squares = inner(n, x, x);
  assign(n, select(zero(), div(one(), root(squares)), positive(squares)), x, x);
  return positive(squares);
}
