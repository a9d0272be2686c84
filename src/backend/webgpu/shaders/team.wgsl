// Sums over the $Team lanes of a group, in a fixed order. Every lane gets the same bits.

var<workgroup> of_lane: array<Real, $Team>;
var<workgroup> of_eighth: array<Real, 8>;

fn either(a: Real, b: Real, largest: bool) -> Real {
  return select(add(a, b), select(a, b, above(b, a)), largest);
}

fn gathered(lane: i32, own: Real, largest: bool) -> Real {
  of_lane[lane] = own;
  workgroupBarrier();
  if lane < 8 {
    var part = own;
#each k $Eighth
    if $k > 0 { part = either(part, of_lane[lane + 8 * $k], largest); }
#end
    of_eighth[lane] = part;
  }
  workgroupBarrier();
  var whole = of_eighth[0];
#each k 7
  whole = either(whole, of_eighth[1 + $k], largest);
#end
  return whole;
}

fn total(lane: i32, own: Real) -> Real { return gathered(lane, own, false); }
