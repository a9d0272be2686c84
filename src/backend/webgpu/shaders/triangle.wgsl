// A small lower triangle times a column of c, or solved for it. A group has a column, and a lane has
// a row.

var<workgroup> known: array<Real, 64>;

fn work(group: i32, lane: i32) {
  let i = min(lane, p.order - 1);
  let start = mul(alpha(), c(i, group));
  let diagonal = select(a(i, i), one(), p.unit != 0);
#if Solves
  var own = start;
  for (var k = 0; k < p.order; k++) {
    if lane == k {
      own = div(own, diagonal);
      known[k] = own;
    }
    workgroupBarrier();
    own = select(own, madd(-a(i, k), known[k], own), lane > k);
  }
#else
  known[lane] = start;
  workgroupBarrier();
  var own = mul(diagonal, start);
  for (var k = 0; k < i; k++) { own = madd(a(i, k), known[k], own); }
#end
  if lane < p.order { set_c(lane, group, own); }
}
