// The middle of the Data form's step. A group has one fit, and its scores on every row. It hands
// the tested rows' on, weighs them all, and sums their squares.

#include team
#include fit_tables

fn work(group: i32, lane: i32) {
  if !positive(memory(group, p.status + kRunning)) { return; }
  let split = whole_data[p.fits + 2 * group + 1];
  for (var k = lane; k < whole_data[split + kTested]; k += $Team) {
    set_products(group, p.columns + k, scores(group, whole_data[whole_data[split + kTestedRows] + k]));
  }
  storageBarrier();
  let mean = memory(group, p.status + kMeanScore);
  var squares = zero();
  var sum = zero();
  for (var i = lane; i < p.rows; i += $Team) {
    let score = sub(scores(group, i), mean);
    let weighed = mul(known(whole_data[split + kRowWeights] + i, 0), score);
    set_scores(group, i, weighed);
    squares = madd(weighed, score, squares);
    sum = add(sum, weighed);
  }
  squares = total(lane, squares);
  sum = total(lane, sum);
  if lane == 0 {
    set_memory(group, p.status + kScoreSquares, squares);
    set_memory(group, p.status + kScoreSum, sum);
  }
}
