// Row i of `results` is each operation on row i of `given`.

$Functions

fn work(group: i32, lane: i32) {
  if lane >= p.count { return; }
  let x = given(lane, 0);
  let y = given(lane, 1);
  set_results(lane, 0, x);
  set_results(lane, 1, add(x, y));
  set_results(lane, 2, mul(x, y));
  set_results(lane, 3, madd(x, y, x));
  set_results(lane, 4, div(x, y));
  set_results(lane, 5, root(x));
  set_results(lane, 6, floored(y));
  set_results(lane, 7, widened(f32(is_nan(sub(x, keep(x))))));
  set_results(lane, 8, exp_own(y));
  set_results(lane, 9, log_own(x));
}
